"""The form in which a result's tables, columns, figures and sentences are hidden, retitled and rounded."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem

from regdesk.project.presentation import Look, Presentation
from regdesk.report.cells import is_textual
from regdesk.report.publication import heading_of, plain
from regdesk.report.r_text import words_of
from regdesk.results.digits import Digits
from regdesk.results.plots import Plot, PlotGrid
from regdesk.results.result import Layout, Reading, Result, ResultTable, Role, Sentence
from regdesk.support.phrases import counted
from regdesk.support.records import dataclass
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import STRETCH, column, combo_box, label, named, row, tooltip
from regdesk.ui.widgets.dialogs import Form

_SHOWN, _TITLE, _DIGITS = range(3)
_CHOICES = (None, *(Digits(count) for count in range(7)), *(Digits(count, True) for count in range(1, 7)))
_MOST_COLUMNS = 40
_ADVICE = "Untick what should be left out. Titles, columns and digits are those of the APA tables."


def _digits_box(digits: Digits | None, name: str) -> QComboBox:
    def text(each: Digits | None) -> str:
        if each is None:
            return "Automatic"
        return counted(each.count, "significant figure" if each.significant else "decimal place")

    box = combo_box(enumerate(map(text, _CHOICES)), _CHOICES.index(digits) if digits in _CHOICES else 0)
    return named(box, name)


@dataclass(frozen=True)
class _Line:
    key: str
    column: str | None
    item: QTreeWidgetItem
    usually_hidden: bool
    before: Look
    title: QLineEdit | None
    digits: QComboBox | None

    @property
    def look(self) -> Look:
        hidden = self.item.checkState(_SHOWN) == Qt.CheckState.Unchecked
        chosen = None if hidden == self.usually_hidden else hidden
        return Look(
            self.title.text().strip() if self.title else "",
            self.before.hidden if hidden == self.before.hidden else chosen,
            _CHOICES[self.digits.currentIndex()] if self.digits else None,
        )


class PresentationForm(Form):
    def __init__(
        self,
        bench: Workbench,
        result: Result,
        presentation: Presentation,
        apply: Callable[[Presentation, Digits | None], object],
        chosen: str = "",
    ) -> None:
        """`result` is without the user's changes, and `chosen` is the key of the part to begin at."""
        super().__init__(
            bench.window,
            f"{result.title}: titles, digits and hidden parts",
            "Titles, digits and hidden parts",
        )
        self._presentation, self._apply, self._replaced = presentation, apply, result.replaced
        self.tree = named(QTreeWidget(), "Parts of the result")
        self.tree.setHeaderLabels(["Show", "Your own title", "Digits"])
        self.tree.setTextElideMode(Qt.TextElideMode.ElideRight)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(_SHOWN, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(_TITLE, 220)
        header.resizeSection(_DIGITS, 170)
        self.lines = list(self._lines(result))
        self.everywhere = _digits_box(bench.session.document.digits, "Digits throughout the project")
        shared = row(
            label("Where digits are automatic, throughout the project use"), self.everywhere, STRETCH
        )
        self.set_body(column(label(_ADVICE, wrap=True, faint=True), self.tree, shared))
        self.resize(800, 480)
        for line in self.lines:
            if (line.key, line.column) == (chosen, None):
                self.tree.setCurrentItem(line.item)
                line.item.setExpanded(True)

    def _lines(self, result: Result) -> Iterator[_Line]:
        for key, part in zip(result.keys, result.parts, strict=True):
            match part:
                case ResultTable() if part.layout is not Layout.HIDDEN and part.shown:
                    noun = "R's table" if key in self._replaced else "Table"
                    table = self._line(key, f"{noun}: {part.title}", titled=True, rounded=True)
                    yield table
                    for field in part.shown[:_MOST_COLUMNS]:
                        rounded = not is_textual(field) and field.role is not Role.COUNT
                        yield self._line(key, plain(heading_of(field)), True, rounded, (table, field.key))
                case Plot() | PlotGrid():
                    yield self._line(key, f"Figure: {part.title}")
                case Sentence() | Reading():
                    yield self._line(key, words_of(part))

    def _line(
        self,
        key: str,
        text: str,
        titled: bool = False,
        rounded: bool = False,
        within: tuple[_Line, str] | None = None,
    ) -> _Line:
        """A column is `within` its table's line, under its own key."""
        field = within[1] if within else None
        look = self._presentation.of(key, field)
        item = QTreeWidgetItem(within[0].item if within else self.tree, [text])
        item.setFirstColumnSpanned(not titled)
        item.setToolTip(_SHOWN, tooltip(text))
        usually_hidden = not within and key in self._replaced
        hidden = usually_hidden if look.hidden is None else look.hidden
        item.setCheckState(_SHOWN, Qt.CheckState.Unchecked if hidden else Qt.CheckState.Checked)
        title = named(QLineEdit(look.title), f"Title of {text}") if titled else None
        digits = _digits_box(look.digits, f"Digits of {text}") if rounded else None
        for place, widget in ((_TITLE, title), (_DIGITS, digits)):
            if widget:
                self.tree.setItemWidget(item, place, widget)
        return _Line(key, field, item, usually_hidden, look, title, digits)

    def submit(self) -> None:
        presentation = self._presentation
        for line in self.lines:
            presentation = presentation.with_look(line.key, line.column, line.look)
        self._apply(presentation, _CHOICES[self.everywhere.currentIndex()])
        self.accept()
