"""The form that makes one score of a questionnaire's items, and shows how reliable it is."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QHeaderView, QSpinBox, QWidget

from regdesk.analyses.exploring.reliability import Reliability, figure_text, range_warning, reliability_of
from regdesk.data.column import Column, number_text
from regdesk.data.edits.shape import free_name
from regdesk.data.likely_codes import codes_text
from regdesk.data.ordinal import is_score
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.project.document import Document
from regdesk.project.edits.expressions import score_range, typed_ends
from regdesk.project.edits.recipes import Scale
from regdesk.project.edits.variables import reliability_blocks, with_scale
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass
from regdesk.ui.features.editing.code_question import CodeQuestion, doubtful_codes, require_no_doubt
from regdesk.ui.features.editing.edit_form import (
    EditForm,
    choice,
    fields,
    fixed_item,
    item_at,
    line,
    small_table,
    tick_item,
    tick_state,
)
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.widgets.basics import STRETCH, button, column, holding, label, named, row, tooltip
from regdesk.ui.widgets.tick_list import TickList

_ITEM, _REVERSED, _ITEM_REST, _WITHOUT = range(4)


@dataclass(frozen=True)
class _Outline:
    ends: tuple[float, float]
    codes: list[float]
    answer_counts: Ints
    """Of each row in use."""
    found: Reliability | UserError
    """A scale can be scored even where it has no reliability."""


def _outline(
    table: Table, items: Sequence[Column], turned: Sequence[str], accepted: Collection[float]
) -> _Outline:
    counts = np.sum([~item.missing() for item in items], axis=0)[table.cases(table.counted())]
    outline = partial(_Outline, score_range(items), doubtful_codes(items, accepted), counts)
    try:
        return outline(reliability_of(table, items, turned))
    except UserError as error:
        return outline(error)


class ScaleForm(EditForm):
    def __init__(self, editor: DataEditor, own: str = "", scale: Scale | None = None) -> None:
        """`scale` is how the variable called `own` is computed now."""
        super().__init__(editor, "Build a scale", "Building a scale")
        self._own, self._turned = own, set(scale.reversed if scale else ())
        self._backwards: list[str] = []
        self._ends_are_chosen = bool(scale and scale.ends and not self.table[own].ends_from)
        self._outline: _Outline | None = None
        self._chosen_fewest = scale.fewest if scale and scale.fewest < len(scale.items) else 0
        offered = [c for c in self.table.columns if is_score(c) and c.name != own]
        choices = [(c.name, " – ".join(filter(None, [c.name, c.label[:200]]))) for c in offered]
        self.variables = TickList("Items", choices, scale.items if scale else editor.several_names())
        self.variables.setFixedWidth(230)
        self.items = small_table("The scale's items", ["Item", "Reversed", "Item-rest r", "α without it"])
        for narrow in (_REVERSED, _ITEM_REST, _WITHOUT):
            self.items.horizontalHeader().setSectionResizeMode(
                narrow, QHeaderView.ResizeMode.ResizeToContents
            )
        self.figures, self.advice = label(bold=True, wrap=True), label(wrap=True)
        self.advice.setMinimumHeight(2 * self.fontMetrics().height())
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.turn = button("&Turn them round", self._turn)
        self.question = CodeQuestion(self)
        self.scored = label(faint=True)
        self.name = line("Name", own or free_name("scale", self.table.names))
        self.score = choice("Score", ["Mean of the items", "Sum, with a gap counted as the person's mean"])
        self.fewest = named(QSpinBox(minimum=1), "Fewest answers")
        self.lowest, self.highest = line("Lowest possible answer"), line("Highest possible answer")
        for end, value in zip((self.lowest, self.highest), (scale and scale.ends) or (), strict=False):
            end.setText(number_text(value))
        self._ends = self._range_fields()
        answering = holding(row(self.fewest, self.scored, STRETCH))
        answering.setFocusProxy(self.fewest)
        self._fields = fields(
            ("&Name", self.name),
            ("&Score", self.score),
            ("Must &answer at least", answering),
            ("Answers run &from", self._ends),
        )
        self.report = QCheckBox("Add its &reliability to the results")
        self.report.setChecked(not own)
        body = column(
            row(column(self.variables, STRETCH), self.items),
            self.figures,
            row(self.advice, self.turn, self.question),
            self._fields,
            self.report,
        )
        if scale:
            self.score.setCurrentIndex(scale.is_sum)
            self.report.setHidden(bool(reliability_blocks(editor.session.document, own)))
            body.addLayout(row(self.freezing_button(own), STRETCH))
        self.set_body(body)
        self.advice.setSizePolicy(
            self.items.sizePolicy().horizontalPolicy(), self.advice.sizePolicy().verticalPolicy()
        )
        self.setMinimumWidth(680)
        self.variables.changed.connect(self._list_items)
        self.question.declared.connect(self._measure)
        self.question.kept.connect(self._keep)
        self.items.itemChanged.connect(self._follow_ticks)
        self.fewest.valueChanged.connect(lambda count: setattr(self, "_chosen_fewest", count))
        self.fewest.valueChanged.connect(self._count_scored)
        self._list_items()

    def _range_fields(self) -> QWidget:
        for end in (self.lowest, self.highest):
            end.setMaximumWidth(70)
            end.textEdited.connect(lambda: setattr(self, "_ends_are_chosen", True))
        reminder = label("even if nobody chose the ends", faint=True)
        both = holding(row(self.lowest, label("to"), self.highest, reminder, STRETCH))
        both.setFocusProxy(self.lowest)
        return both

    def _reversed_names(self) -> list[str]:
        return [name for name in self.variables.ticked() if name in self._turned]

    def _list_items(self) -> None:
        names = self.variables.ticked()
        with QSignalBlocker(self.items):
            self.items.setRowCount(len(names))
            for place, name in enumerate(names):
                cells = fixed_item(name), tick_item(name in self._turned), fixed_item(""), fixed_item("")
                cells[_ITEM].setToolTip(tooltip(self.table[name].label))
                for at, cell in enumerate(cells):
                    self.items.setItem(place, at, cell)
        with QSignalBlocker(self.fewest):
            # A number that the user chose must outlast unticking and ticking items.
            self.fewest.setMaximum(max(len(names), 1))
            self.fewest.setEnabled(len(names) > 1)
            self.fewest.setSuffix(f" of {len(names)}")
            self.fewest.setValue(self._chosen_fewest or len(names))
        self._measure()

    def _follow_ticks(self) -> None:
        self._turned = {
            name
            for place, name in enumerate(self.variables.ticked())
            if item_at(self.items, place, _REVERSED).checkState() == tick_state(True)
        }
        self._measure()

    def _turn(self) -> None:
        self._turned ^= set(self._backwards)
        self._list_items()

    def _keep(self) -> None:
        assert self._outline
        if not self._ends_are_chosen:
            answers = (*self._outline.ends, *self.question.accepted)
            self._show_ends(min(answers), max(answers))
            self._ends_are_chosen = True
        self._measure()

    def _show_ends(self, lowest: float, highest: float) -> None:
        self.lowest.setText(number_text(lowest))
        self.highest.setText(number_text(highest))

    def _count_scored(self) -> None:
        text = ""
        if self._outline and not self._outline.codes:
            counts = self._outline.answer_counts
            scored = np.count_nonzero(counts >= self.fewest.value())
            text = f"gives a score to {scored:,} of {counted(len(counts), self.table.unit)}"
        self.scored.setText(text)

    def _measure(self) -> None:
        self._outline = None
        items = [self.table[name] for name in self.variables.ticked()]
        self._fields.setRowVisible(self._ends, bool(self._reversed_names()))
        self._show_nothing("")
        if len(items) < 2:
            self.editor.session.tasks.drop(self)
            self._show_nothing("Tick two or more items on the left.")
        else:
            work = partial(_outline, self.table, items, self._reversed_names(), self.question.accepted)
            self.preview(work, self._show, lambda error: self._show_nothing(str(error)))

    def _show_nothing(self, reason: str) -> None:
        self.figures.setText(" ")
        self.advice.setText(reason)
        self.turn.hide()
        self.question.hide()
        self._count_scored()
        self._show_items([("", "")] * self.items.rowCount())

    def _show_items(self, texts: Sequence[tuple[str, str]]) -> None:
        with QSignalBlocker(self.items):
            for place, pair in enumerate(texts):
                for at, text in zip((_ITEM_REST, _WITHOUT), pair, strict=True):
                    item_at(self.items, place, at).setText(text)

    def _show(self, outline: _Outline) -> None:
        self._outline, found = outline, outline.found
        self._count_scored()
        if not self._ends_are_chosen:
            self._show_ends(*outline.ends)
        if outline.codes:
            self.figures.setText(codes_text(outline.codes))
            self.advice.setText(
                "The other answers run from {} to {}.".format(*map(number_text, outline.ends))
            )
            self.question.ask(self.variables.ticked(), outline.codes)
            return
        if isinstance(found, UserError):
            self._show_nothing(str(found))
            return
        pairs = zip(found.item_rest, found.alpha_without, strict=True)
        self._show_items([(figure_text(r), figure_text(alpha)) for r, alpha in pairs])
        self.figures.setText(
            f"Cronbach's α = {figure_text(found.alpha)} (95% CI "
            f"{' to '.join(map(figure_text, found.interval))}),"
            f"  McDonald's ω = {figure_text(found.omega)},  from "
            f"{counted(len(found.rows), f'complete {self.table.unit}')}"
        )
        self._backwards = found.backwards
        advice = (
            "Check the wording: a high answer should mean more of what you measure, unless it is reversed."
        )
        if found.backwards:
            advice = f"Running against the other items: {listed(found.backwards)}. {advice}"
        self.advice.setText(range_warning(found) or advice)
        self.turn.setVisible(bool(found.backwards) and not range_warning(found))

    def submit(self) -> None:
        self.ok.setFocus()
        name, own, grid, bench = self.name.text(), self._own, self.editor.grid, self.editor.bench
        items, turned = tuple(self.variables.ticked()), tuple(self._reversed_names())
        typed = (self.lowest.text(), self.highest.text()) if self._ends_are_chosen else None
        accepted = self.question.accepted
        fewest = self.fewest.value()
        is_sum = bool(self.score.currentIndex())
        reported = self.report.isChecked()

        def change(document: Document) -> Document:
            columns, ends = [document.table[item] for item in items], None
            require_no_doubt(columns, accepted)
            if turned:
                ends = typed_ends(columns, *typed) if typed else score_range(columns)
            return with_scale(
                document, name, Scale(items, turned, ends, fewest, is_sum), own, reported, not typed
            )

        def show() -> None:
            if not own:
                grid.show_column(grid.table.names[-1])
            if reported:
                bench.reveal_requested.emit(bench.session.document.blocks[-1].id)

        self.apply(f"Build the scale {name}", change, show)
