"""A diff in colour under a banner's message, for as long as that message stays."""

from PySide6.QtCore import QEvent, QObject

from mcp_desk.ui.kit.notices import Banner
from mcp_desk.ui.viewer.block import Block


class BannerDiff(Block):
    def __init__(self, banner: Banner) -> None:
        super().__init__("Diff", most_rows=11, titled=False)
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and self._banner.accessibleDescription() != self._message:
            self.hide()
        return False
