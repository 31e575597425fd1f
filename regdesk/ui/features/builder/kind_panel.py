"""The kind of model: proposed from the outcome, said in plain words, and with only its own settings."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QWidget

from regdesk.data.column import Column, Kind, level_order
from regdesk.data.table import Table
from regdesk.formula.counts import counts_in, exposure_in, out_of, successes_of, trials_of
from regdesk.formula.deparse import deparse
from regdesk.formula.draft import Draft
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.formula.syntax import Name, Node
from regdesk.models.kinds import kind_of, kinds
from regdesk.models.model import ModelKind
from regdesk.models.proposal import Proposal
from regdesk.results.wording import plain_name
from regdesk.support.phrases import capitalised, with_article
from regdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    fill_combo_box,
    holding,
    label,
    named,
    row,
    tooltip,
)

_LONGEST_NAME = 24
_CURVE = "curve", "Curve: a dose-response, kinetics, growth or decay"


def _box(name: str, tip: str) -> QComboBox:
    box = named(combo_box(), name)
    box.setMinimumContentsLength(8)
    box.setToolTip(tooltip(tip))
    return box


class KindPanel(QWidget):
    edited = Signal()
    trials_chosen = Signal(object)
    exposure_chosen = Signal(object)
    """Each gives a variable's name, or None. Both belong to the formula, which the builder rewrites."""

    def __init__(self, saved: ModelSpec | None, table: Table) -> None:
        super().__init__()
        self._numbers = [each.name for each in table.columns if each.used_as is Kind.NUMERIC]
        self._outcome: Node | None = None
        self._proposal: Proposal | None = None
        self._draft = Draft()
        # What the user or a saved model chose holds for the outcome that it was chosen for.
        self._chosen = ModelSpec("")
        self._chosen_for: Node | None = None
        self._wants_curve = self._is_asked_for = False
        self._in_doubt = frozenset[ModelKind]()
        if saved:
            self.start_from(saved)
        self.kind = _box(
            "Kind of model", "Proposed from the outcome. The list has each kind that can explain it."
        )
        self.meaning = label()
        self.level = _box("Event", "Choose another to turn the question round.")
        self.reorder = QPushButton("Change the order…", autoDefault=False)
        self.reorder.setShortcut("F4")
        self.trials = _box(
            "Out of", "Where the outcome counts successes: the variable that counts the trials."
        )
        self.exposure = _box(
            "Exposure",
            "The time, area or population in which each count was made. The model then explains a rate.",
        )
        self.link = _box("Link", "The scale on which the predictors add up. The first is the usual one.")
        self.firth = QCheckBox("Firth")
        self.firth.setToolTip(
            tooltip(
                "Firth's penalty gives finite, less biased estimates where events are few or a predictor "
                "separates them."
            )
        )
        self._hint, self._offered = label(faint=True, wrap=True), list[ModelKind]()
        self.offer = button("", lambda: self._choose_kind(self._offered[0].name))
        hint_line = row(self._hint, self.offer)
        hint_line.setStretch(0, 1)
        self._offer_line = holding(hint_line)
        self._fields = {
            box: holding(row(label(box.accessibleName()), box))
            for box in (self.trials, self.exposure, self.link)
        }
        first = row(label("Kind of model", bold=True), self.kind)
        first.setStretch(1, 1)
        self._settings = holding(row(*self._fields.values(), self.firth, STRETCH, spacing=12))
        self._meaning_line = row(self.meaning, self.level, self.reorder, STRETCH)
        self.setLayout(column(first, self._meaning_line, self._offer_line, self._settings, spacing=4))
        self.kind.activated.connect(lambda: self._choose_kind(self.kind.currentData()))
        self.level.activated.connect(self._choose_settings)
        self.link.activated.connect(self._choose_settings)
        self.firth.clicked.connect(self._choose_settings)
        self.trials.activated.connect(lambda: self._choose_trials(self.trials.currentData()))
        self.exposure.activated.connect(lambda: self.exposure_chosen.emit(self.exposure.currentData()))
        self.hide()

    def start_from(self, spec: ModelSpec) -> None:
        self._chosen, self._chosen_for, self._wants_curve = spec, spec.outcome, bool(spec.curve)

    def ask_for(self, spec: ModelSpec) -> None:
        """Its kind is used for the first outcome that it can explain."""
        self._chosen, self._wants_curve, self._is_asked_for = spec, bool(spec.curve), True

    @property
    def is_curve(self) -> bool:
        """It is listed as a kind, and is a linear model of another shape."""
        return self._wants_curve and self.applied_to(self._chosen).kind == LINEAR

    def show_proposal(self, outcome: Node | None, proposal: Proposal | None) -> None:
        self._outcome, self._proposal, self._in_doubt = outcome, proposal, frozenset()
        if self._is_asked_for and proposal and kinds()[self._chosen.kind] in proposal.suitability:
            self._chosen_for, self._is_asked_for = outcome, False

    def show_doubts(self, in_doubt: frozenset[ModelKind]) -> None:
        self._in_doubt = in_doubt
        self.show_draft(self._draft)

    @property
    def _is_chosen(self) -> bool:
        return self._outcome is not None and self._outcome == self._chosen_for

    def _current(self) -> ModelKind | None:
        chosen = kinds().get(self._chosen.kind)
        if self._is_chosen or self._proposal is None:
            return chosen
        return self._proposal.kind(chosen if self._chosen_for else None)

    @property
    def fitted_as(self) -> ModelKind | None:
        """With groups, that is a mixed kind."""
        kind = self._current()
        return kind and kind_of(ModelSpec(self._draft.text(), kind=kind.name))

    @property
    def ordered_variable(self) -> Column | None:
        """The outcome, where the model rests on the order of its levels."""
        kind = self._current()
        if kind and "{order}" in kind.explains and self._proposal and isinstance(self._outcome, Name):
            return self._proposal.outcome if self._proposal.outcome.is_text else None
        return None

    @property
    def awaits_order(self) -> bool:
        """Nobody has said what it is, and the alphabet would give high < low < medium."""
        variable = self.ordered_variable
        if variable is None or variable.kind is Kind.ORDINAL or variable.expression:
            return False
        return variable.levels == level_order(variable.levels)

    def _events(self, kind: ModelKind) -> dict[str, str]:
        if self._proposal is None or self._outcome is None:
            return {}
        names = [plain_name(deparse(node)) for node in counts_in(self._outcome)]
        events = dict(zip(names, names, strict=True)) if names else self._proposal.events(kind)
        # A chosen event that the rows now lack stays, for the fit to say so.
        if self._is_chosen and (event := self._chosen.event):
            events.setdefault(event, event)
        return events

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        """The event is stored even where it is the usual one, so that no edit of the data can switch it."""
        kind, chosen = self._current(), self._chosen
        if kind is None:
            return replace(spec, kind=chosen.kind if self._is_chosen else LINEAR)
        link = chosen.link if chosen.link in kind.links[1:] else None
        event = chosen.event if self._is_chosen and chosen.event else next(iter(self._events(kind)), None)
        firth = chosen.firth and self._is_chosen and _takes_firth(kind, link)
        return replace(spec, kind=kind.name, link=link, event=event, firth=firth)

    def show_draft(self, draft: Draft) -> None:
        self._draft, kind, proposal = draft, self._current(), self._proposal
        self.setVisible(proposal is not None and bool(kind or proposal.suitability))
        if proposal is None or self._outcome is None:
            return
        listed = [each for each in dict.fromkeys([*proposal.suitability, kind]) if each]
        choices = [(k.name, f"{capitalised(k.title_with(self._chosen.link))}: {k.made_for}") for k in listed]
        choices += [_CURVE] * (kinds()[LINEAR] in listed)
        fill_combo_box(self.kind, choices, _CURVE[0] if self.is_curve else kind and kind.name)
        if kind is None:
            self.kind.setCurrentIndex(-1)
            return
        self._show_settings(kind, self._outcome)
        self._offered = [] if self.is_curve else proposal.instead_of(kind, self._in_doubt)
        self._offer_line.setVisible(bool(self._offered))
        for other in self._offered[:1]:
            of_trials = [each for each in listed if each.trials and other.takes_exposure]
            aside = "".join(
                f" If it is out of a total, choose {capitalised(each.title_with(None))}."
                for each in of_trials[:1]
            )
            self._hint.setText(f"It looks like {other.made_for}.{aside}")
            self.offer.setText(f"Use {with_article(other.title_with(None))} model")

    def _show_settings(self, kind: ModelKind, outcome: Node) -> None:
        spec, events, successes = self.applied_to(self._chosen), self._events(kind), successes_of(outcome)
        name = _short(plain_name(deparse(successes)))
        exposure = next(filter(None, (exposure_in(term[0]) for term in self._draft.terms)), None)
        if successes != outcome:
            self.meaning.setText("It explains the chance that a trial counts as")
        elif kind.trials and not events:
            self.meaning.setText(f"It explains {name} as a share of some trials.")
        else:
            order = _short(self._proposal.order, 2 * _LONGEST_NAME) if self._proposal else ""
            rate = f" per unit of {_short(exposure)}" if exposure and kind.takes_exposure else ""
            self.meaning.setText(
                f"It explains {kind.explains.format(outcome=name, order=order)}{rate}{'.' * (not events)}"
            )
        fill_combo_box(self.level, events.items(), spec.event)
        self.level.setVisible(bool(events))
        self.reorder.setVisible(self.ordered_variable is not None)
        # A sentence that ends in the box of events stays beside it. Any other may be long.
        self.meaning.setWordWrap(not events)
        self._meaning_line.setStretch(0, 0 if events else 1000)
        others = [(each, each) for each in self._numbers if each != plain_name(deparse(successes))]
        typed = successes != outcome and trials_of(outcome) is None
        fill_combo_box(
            self.trials, [(None, "As typed" if typed else "One trial"), *others], trials_of(outcome)
        )
        fill_combo_box(self.exposure, [(None, "None"), *others], exposure)
        fill_combo_box(self.link, zip(kind.links, kind.links, strict=True), spec.link)
        self.firth.setChecked(spec.firth)
        assert self._proposal is not None
        # What a mixed model cannot use shows only while it is chosen, so that it can be taken off.
        usable = self.fitted_as or kind
        shown = {
            self._fields[self.trials]: bool(kind.trials) and not self._proposal.outcome.is_text,
            self._fields[self.exposure]: kind.takes_exposure,
            self._fields[self.link]: len(usable.links) > 1 or bool(spec.link),
            self.firth: _takes_firth(usable, spec.link) or spec.firth,
        }
        for field, used in shown.items():
            field.setVisible(used)
        self._settings.setVisible(any(shown.values()))

    def _choose_kind(self, name: str) -> None:
        self._wants_curve = name == _CURVE[0]
        name = LINEAR if self._wants_curve else name
        old, new, chosen = self._current(), kinds()[name], self.applied_to(self._chosen)
        is_alike = old is not None and old.explains == new.explains
        self._keep(replace(chosen, kind=name, event=chosen.event if is_alike else None))
        if self._outcome and counts_in(self._outcome) and not new.trials:
            self._choose_trials(None)
        elif old and old.takes_exposure and not new.takes_exposure and self.exposure.currentData():
            self.exposure_chosen.emit(None)
        else:
            self.edited.emit()

    def _choose_settings(self) -> None:
        chosen = self.applied_to(self._chosen)
        self._keep(
            replace(
                chosen,
                event=self.level.currentData(),
                link=self.link.currentData(),
                firth=self.firth.isChecked(),
            )
        )
        self.edited.emit()

    def _choose_trials(self, name: str | None) -> None:
        assert self._outcome is not None
        self._chosen = replace(self.applied_to(self._chosen), event=None)
        self._chosen_for = out_of(successes_of(self._outcome), name)
        self.trials_chosen.emit(name)

    def _keep(self, chosen: ModelSpec) -> None:
        self._chosen, self._chosen_for, self._is_asked_for = chosen, self._outcome, False


def _takes_firth(kind: ModelKind, link: str | None) -> bool:
    return "firth" in kind.settings and link is None


def _short(name: str, most: int = _LONGEST_NAME) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"
