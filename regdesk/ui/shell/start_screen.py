"""The first screen: ways to get data in."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QShowEvent
from PySide6.QtWidgets import QCommandLinkButton, QVBoxLayout, QWidget

from regdesk.support.bundled import EXAMPLES, FIRST_EXAMPLES
from regdesk.ui.widgets.basics import STRETCH, column, holding, label, literal, remove_widgets, row, tooltip
from regdesk.ui.widgets.settings import recent_files
from regdesk.ui.widgets.theme import icon, theme

_WAYS_IN = (
    ("open", "open", "Open a file…", "CSV, Excel, SPSS, Stata, SAS, R or a saved project"),
    ("open-pasted", "paste", "Paste from a spreadsheet", "Copy the cells first, with their headings"),
    ("new-sheet", "table", "Type in data", "Start from an empty sheet"),
)
_COLUMN_WIDTH = 380
_RECENT_SHOWN = 4


class _Choice(QCommandLinkButton):
    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt draws no sign of the keyboard's place on these."""
        super().paintEvent(event)
        if self.hasFocus():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(theme.colours.accent)
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)


def _choice(
    icon_name: str, title: str, description: str, pressed: Callable[[], object]
) -> QCommandLinkButton:
    choice = _Choice(literal(title), literal(description))
    choice.setIcon(icon(icon_name))
    choice.setIconSize(QSize(22, 22))
    choice.setAutoDefault(True)
    choice.setCursor(Qt.CursorShape.PointingHandCursor)
    choice.setFixedSize(_COLUMN_WIDTH, max(choice.heightForWidth(_COLUMN_WIDTH), 58))
    choice.clicked.connect(lambda: pressed())
    return choice


class StartScreen(QWidget):
    command_chosen = Signal(str)
    file_chosen = Signal(Path)

    def __init__(self) -> None:
        super().__init__(autoFillBackground=True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        logo = label()
        logo.setPixmap(icon("regdesk").pixmap(64, 64))
        titles = column(
            label("regdesk", bold=True, scale=2.2),
            label("Regression by pointing, with R's output", faint=True),
            spacing=0,
        )
        start = column(label("Start", bold=True, scale=1.2), spacing=2)
        for command, *words in _WAYS_IN:
            start.addWidget(_choice(words[0], words[1], words[2], self._emitter(command)))
        start.addWidget(label("   Or drop a file anywhere on this window.", faint=True))
        self._recent = QVBoxLayout()
        examples = column(label("Try an example", bold=True, scale=1.2), spacing=2)
        for example in (each for each in EXAMPLES if each.name in FIRST_EXAMPLES):
            description = f"{example.question}\nData: {example.credit}"
            examples.addWidget(_choice("model", example.name, description, self._emitter(example.path)))
        ask = self._emitter("which-model")
        examples.addWidget(
            _choice("help", "Which model do I need?", "A few questions, then an example like yours", ask)
        )
        columns = row(column(start, self._recent, STRETCH, spacing=18), column(examples, STRETCH), spacing=40)
        page = holding(column(row(logo, titles, STRETCH, spacing=14), columns, spacing=22))
        self.setLayout(column(STRETCH, row(STRETCH, page, STRETCH), STRETCH, margin=8))

    def _emitter(self, choice: str | Path) -> Callable[[], None]:
        return lambda: (self.file_chosen if isinstance(choice, Path) else self.command_chosen).emit(choice)

    def showEvent(self, event: QShowEvent) -> None:
        remove_widgets(self._recent)
        self._recent.setSpacing(0)
        self._recent.addWidget(label("Recent files", bold=True, scale=1.2))
        paths = recent_files()[:_RECENT_SHOWN]
        for path in paths:
            folder = self.fontMetrics().elidedText(str(path.parent), Qt.TextElideMode.ElideMiddle, 300)
            choice = _choice("table", path.name, folder, self._emitter(path))
            choice.setToolTip(tooltip(str(path)))
            self._recent.addWidget(choice)
        if not paths:
            self._recent.addWidget(
                label("   Files that you open will be listed here.", faint=True, wrap=True)
            )
