"""The icons of resources/icons, tinted when they are painted so that they follow the scheme at any scale."""

from functools import cache

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from mcp_desk.base.dirs import resource
from mcp_desk.ui.kit import theme


@cache
def icon(name: str, tone: str = "muted") -> QIcon:
    """`tone` is a field of `theme.Colors`, or "white"."""
    return QIcon(_Engine(name, tone))


def paint_icon(painter: QPainter, area: QRect, name: str, tone: str = "muted") -> None:
    """Paint an icon as the largest square in the middle of `area`."""
    side = min(area.width(), area.height())
    corner = area.topLeft() + QPoint((area.width() - side) // 2, (area.height() - side) // 2)
    painter.drawPixmap(corner, _tinted(name, _shade(tone), side, painter.device().devicePixelRatioF()))


def _shade(tone: str) -> str:
    return getattr(theme.colors(), tone, tone)


@cache
def _tinted(name: str, shade: str, side: int, scale: float) -> QPixmap:
    pixmap = QPixmap(QSize(side, side) * scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(resource("icons", f"{name}.svg").read_bytes()).render(painter, QRectF(pixmap.rect()))
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(pixmap.rect(), QColor(shade))
    pixmap.setDevicePixelRatio(scale)
    return pixmap


class _Engine(QIconEngine):
    def __init__(self, name: str, tone: str) -> None:
        super().__init__()
        self._name, self._tone = name, tone

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        paint_icon(painter, rect, self._name, self._tone_in(mode))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self.scaledPixmap(size, mode, state, 1)

    def scaledPixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State, scale: float) -> QPixmap:
        return _tinted(self._name, _shade(self._tone_in(mode)), min(size.width(), size.height()), scale)

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._tone)

    def _tone_in(self, mode: QIcon.Mode) -> str:
        return "border" if mode == QIcon.Mode.Disabled else self._tone
