"""A diff in colour under a banner's message, for as long as that message stays."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFontMetrics

from mcp_desk.ui.kit import theme
from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.viewer.text_view import TextView

_MOST_ROWS = 11


class BannerDiff(TextView):
    def __init__(self, banner: Banner) -> None:
        super().__init__("Diff")
        self._banner, self._message = banner, ""
        if layout := banner.layout():
            layout.addWidget(self)
        banner.installEventFilter(self)

    @classmethod
    def put(cls, banner: Banner, diff: str) -> None:
        """Call it after each `say`. With no diff it only takes the last one away."""
        if not (view := banner.findChild(cls) or (cls(banner) if diff else None)):
            return
        view._message = banner.accessibleDescription()
        view.set_text(diff, "diff")
        rows = min(sum(1 + len(line) // 100 for line in diff.split("\n")), _MOST_ROWS)
        view.setFixedHeight(rows * (QFontMetrics(theme.font("mono")).height() + 3) + 14)
        view.setVisible(bool(diff))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and self._banner.accessibleDescription() != self._message:
            self.hide()
        return False
