"""Reads the groups off the data in the builder: ticks the usual slopes, and asks about reused labels."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.data.table import Table
from regdesk.formula.bar_edits import groupings_in, names_of
from regdesk.formula.draft import Draft
from regdesk.formula.group_layout import GroupLayout, Reuse, reused_labels
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Node
from regdesk.models.kinds import kind_of
from regdesk.models.random_words import relations_text
from regdesk.models.reused_labels import asked_first, crossed_answer, nested_answer, reuse_question
from regdesk.support.records import dataclass
from regdesk.ui.features.builder.groups_box import NO_LAYOUT
from regdesk.ui.features.builder.terms_panel import TermsPanel
from regdesk.ui.widgets.basics import STRETCH, button, column, label, literal, remove_widgets, row

_Pair = tuple[Node, frozenset[Node]]
"""A grouping and a term."""


@dataclass(frozen=True)
class Survey:
    layout: GroupLayout
    reuses: list[Reuse]
    relations: str
    draft: Draft
    waiting: set[_Pair]
    """What gets its usual tick only once it is known what the labels stand for."""


def _pairs(draft: Draft) -> set[_Pair]:
    return {(groups, frozenset(term)) for groups in groupings_in(draft.bars) for term in draft.terms}


def survey(table: Table, spec: ModelSpec, draft: Draft, settled: frozenset[_Pair]) -> Survey:
    frame = kind_of(spec).frame_for(table, spec)
    layout = GroupLayout.of(table, frame, draft.bars)
    reuses = reused_labels(table, frame, layout.groupings, spec.crossed)
    waiting = {pair for pair in _pairs(draft) - settled if any(pair[0] == each.groups for each in reuses)}
    return Survey(
        layout,
        asked_first(reuses),
        relations_text([layout.groupings[groups] for groups in layout.units(draft.bars)]),
        replace(draft, bars=layout.with_usual_slopes(draft.bars, settled | waiting)),
        waiting,
    )


class GroupsGuide(QWidget):
    answered = Signal()

    def __init__(self, terms: TermsPanel, spec: ModelSpec) -> None:
        super().__init__()
        self._terms, self._crossed = terms, spec.crossed
        self._settled: set[_Pair] = set()
        self._typed: list[Node] = []
        self._reuses: list[Reuse] = []
        self._holds_ticks = False
        self.message, self._answers = label(wrap=True), row()
        self.setLayout(column(self.message, row(self._answers, STRETCH), spacing=4))
        terms.transformed.connect(self._follow_transformation)
        self.hide()

    @property
    def settled(self) -> frozenset[_Pair]:
        """The slopes that are ticked or not for good. Any other gets the usual choice."""
        return frozenset(self._settled)

    @property
    def awaits_answer(self) -> bool:
        """Of groups that were pointed at. Whoever types a formula has said what they mean."""
        return self._holds_ticks or any(each.groups not in self._typed for each in self._reuses)

    def take_as_typed(self, draft: Draft) -> None:
        self._settled, self._typed = _pairs(draft), groupings_in(draft.bars)

    def _follow_transformation(self, before: Draft, after: Draft) -> None:
        if _pairs(before) <= self._settled:
            self._settled = _pairs(after)

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        """An answer is forgotten with its grouping."""
        names = {names_of(groups)[0] for groups in groupings_in(self._terms.draft.bars)}
        self._crossed = tuple(pair for pair in self._crossed if pair[0] in names)
        return replace(spec, crossed=self._crossed)

    def show_survey(self, found: Survey | None) -> None:
        """None where there are no groups, or the model cannot be read."""
        self._terms.groups.layout_found = found.layout if found else NO_LAYOUT
        self._terms.show_draft(found.draft if found else self._terms.draft)
        pairs = _pairs(self._terms.draft)
        self._settled = pairs - found.waiting if found else self._settled & pairs
        self._reuses = reuses = found.reuses if found else []
        self._holds_ticks = bool(found and found.waiting)
        remove_widgets(self._answers)
        if reuses:
            self.message.setText(reuse_question(reuses))
            self._answers.addWidget(button(literal(crossed_answer(reuses)), self._keep_crossed))
            for reuse in reuses:
                self._answers.addWidget(button(literal(nested_answer(reuse)), partial(self._nest, reuse)))
        else:
            self.message.setText(found.relations if found else "")
        self.setVisible(bool(reuses or (found and found.relations)))

    def _keep_crossed(self) -> None:
        self._crossed += tuple(each.pair for each in self._reuses)
        self.answered.emit()

    def _nest(self, reuse: Reuse) -> None:
        draft = self._terms.draft
        nested = replace(draft, bars=reuse.nested(draft.bars))
        if reuse.groups in self._typed:
            self.take_as_typed(nested)
        self._terms.edit(nested)
