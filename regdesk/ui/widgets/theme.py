"""Colours, fonts and icons, light and dark. Group colours are Okabe and Ito's, for colour-blind readers."""

from functools import cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from regdesk.support.bundled import RESOURCES
from regdesk.support.records import dataclass
from regdesk.ui.widgets.settings import setting, settings


@dataclass(frozen=True)
class Colours:
    window: str
    paper: str
    stripe: str
    text: str
    faint: str
    line: str
    accent: str
    fit: str
    alert: str
    selected: str
    selected_row: str
    note: str
    reading: str
    groups: tuple[str, ...]


_OKABE_ITO = ("#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#a89c10")
LIGHT = Colours(
    window="#f1f3f6", paper="#ffffff", stripe="#f7f9fb", text="#1c232b", faint="#626d7a", line="#d5dae1",
    accent="#1766b5", fit="#d55e00", alert="#b3261e", selected="#f2a900", selected_row="#ffeab3",
    note="#fff6df", reading="#edf4fc", groups=("#0072b2", *_OKABE_ITO, "#444444"),
)  # fmt: skip
DARK = Colours(
    window="#262b32", paper="#1a1e23", stripe="#1f242a", text="#e4e8ed", faint="#98a3b0", line="#3c444e",
    accent="#6cb2f5", fit="#ff8f4a", alert="#ff8a80", selected="#ffd23f", selected_row="#54461a",
    note="#383120", reading="#202d3c", groups=("#4d94e8", *_OKABE_ITO, "#cccccc"),
)  # fmt: skip

_PALE_WINDOW, _DIM_WINDOW = "#b4becb", "#4a535f"
_OUTLINED = (
    "QCheckBox", "QRadioButton", "QPushButton", "QToolButton", "QLineEdit", "QComboBox", "QAbstractSpinBox",
    "QListView", "QTreeView", "QTableWidget", "QPlainTextEdit", "RichLine", "QSlider",
)  # fmt: skip


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT


theme = _Theme()


def start_theme() -> None:
    QApplication.setStyle("Fusion")
    QApplication.setWindowIcon(icon("regdesk"))
    QApplication.styleHints().colorSchemeChanged.connect(_apply)
    _apply()


def choose_theme(name: str) -> None:
    """system, light or dark."""
    settings().setValue("theme", name)
    _apply()


def _apply() -> None:
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme.colours = {"light": LIGHT, "dark": DARK}.get(setting("theme"), DARK if system_is_dark else LIGHT)
    QApplication.setPalette(_palette(theme.colours))
    if theme.colours is DARK:
        _outline_controls()
    theme.changed.emit()


def _outline_controls() -> None:
    """Fusion draws edges in a darker shade of the window's colour, so controls are told of a paler window."""
    outlined, ruled = _edged(_PALE_WINDOW), _edged(_DIM_WINDOW)
    # The lines between a menu's entries are always black, and need a paler ground.
    menu = QPalette(outlined)
    menu.setColor(QPalette.ColorRole.Base, QColor(DARK.line).darker(115))
    for kind, palette in (dict.fromkeys(_OUTLINED, outlined) | {"QMenu": menu, "QTableView": ruled}).items():
        QApplication.setPalette(palette, kind)  # type: ignore[arg-type]


def _edged(window: str) -> QPalette:
    palette = _palette(DARK)
    # This brush has a colour but fills nothing, such as a drop-down list or a header's spare room.
    palette.setBrush(QPalette.ColorRole.Window, QBrush(QColor(window), Qt.BrushStyle.NoBrush))
    return palette


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.window), QColor(colours.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase, role.HighlightedText), colours.paper),
        ((role.AlternateBase,), colours.stripe),
        ((role.Highlight, role.Link, role.LinkVisited, role.Accent), colours.accent),
        ((role.PlaceholderText,), colours.faint),
        ((role.Mid,), colours.line),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, tinted(colours.text, 0.4))
    return palette


def tinted(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


@cache
def icon(name: str) -> QIcon:
    """Icons are drawn in middle tones, so one set serves both themes."""
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


@cache
def monospace_family() -> str:
    installed = QFontDatabase.families()
    preferred = (
        name for name in ("Consolas", "Menlo", "DejaVu Sans Mono", "Liberation Mono") if name in installed
    )
    return next(preferred, QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family())


def monospace(pixels: int = 12) -> QFont:
    font = QFont(monospace_family())
    font.setPixelSize(pixels)
    return font
