"""Colours, fonts and spacing, in light and dark.

One style sheet over Fusion serves every system, so that the window that is tested is the window that users see.
Widgets choose a look with the `role` property; delegates and custom painting read `colors()` when they paint.
"""

import sys
from dataclasses import asdict, dataclass
from functools import cache
from string import Template
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from mcp_desk.base.dirs import resource

XS, S, M, L, XL = 4, 8, 12, 16, 24
BADGE_TINT = 0.13

Tone = Literal["text", "muted", "accent", "ok", "warning", "error"]


@dataclass(frozen=True)
class Colors:
    surface: str
    """Behind content."""
    panel: str
    """Behind the sidebar, bars and table headers."""
    field: str
    hover: str
    selected: str
    line: str
    border: str
    text: str
    muted: str
    faint: str
    """For hints, line numbers and lesser icons."""
    disabled: str
    accent: str
    accent_fill: str
    """Behind white text."""
    accent_pressed: str
    ok: str
    warning: str
    error: str


LIGHT = Colors(
    surface="#ffffff", panel="#f5f6f8", field="#ffffff", hover="#ebedf1", selected="#e2e9fd", line="#e3e5ea",
    border="#ccd0d8", text="#1b1e24", muted="#565e6b", faint="#69717e", disabled="#9299a5", accent="#2852d0",
    accent_fill="#2f5fe8", accent_pressed="#2650cc", ok="#136d36", warning="#885400", error="#b82424",
)  # fmt: skip
DARK = Colors(
    surface="#1b1d22", panel="#22252b", field="#16181c", hover="#2d3139", selected="#283759", line="#30343c",
    border="#434954", text="#e6e8ec", muted="#a6adba", faint="#878f9d", disabled="#6c7482", accent="#8aabff",
    accent_fill="#3867ea", accent_pressed="#2650cc", ok="#5ccb87", warning="#e8b14f", error="#ff8585",
)  # fmt: skip


def colors() -> Colors:
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


def color(name: str, alpha: float = 1) -> QColor:
    """A field of `Colors`, in the scheme now in use."""
    value = QColor(getattr(colors(), name))
    value.setAlphaF(alpha)
    return value


@cache
def font(kind: Literal["body", "strong", "small", "title", "mono"] = "body") -> QFont:
    """Shared: copy it before changing it."""
    body = QApplication.font()
    chosen = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont) if kind == "mono" else QFont(body)
    chosen.setFeature(QFont.Tag("calt"), 0)  # some fonts would draw != and -> as single signs
    if kind == "mono" and sys.platform == "win32":
        chosen.setFamilies(["Cascadia Mono", "Consolas", chosen.family()])  # Qt's own choice is Courier New
    chosen.setPointSizeF(body.pointSizeF() * {"small": 0.9, "mono": 0.93, "title": 1.2}.get(kind, 1))
    if kind in ("strong", "title"):
        chosen.setWeight(QFont.Weight.DemiBold)
    return chosen


def set_role(widget: QWidget, role: str) -> None:
    """Change which rule of the style sheet a widget follows."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def install(app: QApplication, wanted: str = "system") -> None:
    """Dress the application."""
    app.setStyle("Fusion")
    body = app.font()
    body.setPointSizeF(max(body.pointSizeF(), 9.75))
    app.setFont(body)
    choose(app, wanted)
    app.styleHints().colorSchemeChanged.connect(lambda: _follow(app))


def choose(app: QApplication, wanted: str) -> None:
    """Light, dark, or "system" to follow the system between them."""
    before = app.property("theme") or "system"
    app.setProperty("theme", wanted)
    if wanted != before:  # for the title bar and native dialogs; not every system takes the hint
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        app.styleHints().setColorScheme(schemes.get(wanted, Qt.ColorScheme.Unknown))
    _follow(app)


def _follow(app: QApplication) -> None:
    wanted, system_is_dark = app.property("theme"), app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    scheme = DARK if wanted == "dark" or (wanted == "system" and system_is_dark) else LIGHT
    if scheme.accent not in app.styleSheet():  # restyling every widget is slow
        apply(app, scheme)


def apply(app: QApplication, scheme: Colors) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(scheme.panel), QColor(scheme.surface))
    for value, roles in (
        (scheme.surface, (role.Window, role.Base)),
        (scheme.panel, (role.AlternateBase, role.Button, role.ToolTipBase)),
        (scheme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (scheme.faint, (role.PlaceholderText,)),
        (scheme.selected, (role.Highlight,)),
        (scheme.accent, (role.Link, role.LinkVisited, role.Accent)),
        (scheme.line, (role.Mid, role.Light, role.Dark)),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(scheme.disabled))
    app.setStyleSheet("")  # one sheet in the place of another restyles each widget once for each of its ancestors
    app.setPalette(palette)
    names = asdict(scheme) | {"icons": resource("icons").as_posix()}
    names |= {f"{tone}_tint": f"#1c{names[tone][1:]}" for tone in ("accent", "ok", "warning", "error", "muted")}
    app.setStyleSheet(Template(resource("style.qss").read_text(encoding="utf-8")).substitute(names))
