"""Which kind of model suits an outcome."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind, present_levels
from regdesk.data.table import Table
from regdesk.engine.quantiles import quantiles
from regdesk.formula.counts import out_of, successes_of
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import column_value
from regdesk.formula.parser import parse
from regdesk.formula.spec import LINEAR
from regdesk.formula.syntax import Call, Chain, Name, Node
from regdesk.formula.values import Factor, Truths, numbers_of
from regdesk.models.kinds import kinds
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model, ModelKind, Suitability
from regdesk.results.result import ChangeModel, Note, Offer
from regdesk.results.wording import plain_name
from regdesk.support.phrases import with_article
from regdesk.support.records import dataclass

_TRUTHS = {0.0: "FALSE", 1.0: "TRUE"}
_SAMPLE_ROWS = 5000
_LONGER_TAIL = 1.3
_LEFT_BY_A_CLOSE_FIT = 0.1


@dataclass(frozen=True, eq=False)
class Proposal:
    outcome: Column
    """On the rows in use. Of successes and failures, the successes."""
    suitability: dict[ModelKind, Suitability]
    """Of the kinds that can explain it, the best first."""

    @staticmethod
    def of(table: Table, node: Node) -> Proposal:
        successes = successes_of(node)
        outcome = outcome_column(table, successes)
        found = {kind: _suitability(kind, outcome, successes != node) for kind in kinds().values()}
        best_first = sorted(found, key=lambda kind: -found[kind])
        return Proposal(outcome, {kind: found[kind] for kind in best_first if found[kind]})

    @property
    def order(self) -> str:
        """Completes 'in the order …'."""
        return " < ".join(present_levels(self.outcome)[:9]) if self.outcome.is_text else "of its values"

    def kind(self, preferred: ModelKind | None = None) -> ModelKind | None:
        """`preferred` was chosen for another outcome, and stays if it suits this one too."""
        best = max(self.suitability.values(), default=Suitability.IMPOSSIBLE)
        enough = best if best is Suitability.PROPOSED else Suitability.OFFERED
        if preferred and self.suitability.get(preferred, Suitability.IMPOSSIBLE) >= enough:
            return preferred
        return next(iter(self.suitability), None)

    def events(self, kind: ModelKind) -> dict[str, str]:
        """What `ModelSpec.event` may be, the usual choice first, each with the text to show for it."""
        events, labels = kind.events(self.outcome), self.outcome.value_labels
        if self.outcome.is_text:
            return dict(zip(events, events, strict=True))
        if labels is _TRUTHS:
            return {labels[float(code)]: labels[float(code)] for code in events}
        return {code: f"{code} ({labels[float(code)]})" if float(code) in labels else code for code in events}

    def instead_of(self, kind: ModelKind, in_doubt: Collection[ModelKind]) -> list[ModelKind]:
        """The kinds to offer, where this one is in use without being made for the outcome."""
        if self.suitability.get(kind) in (Suitability.PROPOSED, Suitability.OFFERED):
            return []
        own = self.suitability.get(kind, Suitability.IMPOSSIBLE)
        return [
            other
            for other, how in self.suitability.items()
            # One model of chances is as much made for the outcome as another.
            if (how is Suitability.PROPOSED and not (kind.trials and other.trials))
            or (how is Suitability.OFFERED and own is Suitability.USUAL and other in in_doubt)
        ]


def _suitability(kind: ModelKind, outcome: Column, out_of_trials: bool) -> Suitability:
    own = kind.suits(outcome)
    if out_of_trials:
        # The other kinds can explain the successes alone.
        return kind.trials or min(own, Suitability.POSSIBLE)
    if not own and kind.trials and not outcome.is_text:
        # Counts may be successes whose trials are yet to be chosen.
        known = outcome.data[~outcome.missing()]
        return Suitability(bool((known >= 0).all() and (known == np.rint(known)).all()))
    return own


def is_successes_and_failures(outcome: Node) -> bool:
    return isinstance(outcome, Call) and outcome.function == "cbind"


def outcome_column(table: Table, outcome: Node) -> Column:
    """A variable or an expression, on the rows that are not filtered out. A condition is 0 or 1."""
    value = column_value(Scope(table), outcome)
    if isinstance(outcome, Name):
        column = table[outcome.name]
    elif isinstance(value, Factor):
        column = Column(deparse(outcome), Kind.CATEGORICAL, value.codes, value.levels)
    elif isinstance(value, Truths):
        column = Column(deparse(outcome), Kind.NUMERIC, value.data, value_labels=_TRUTHS)
    else:
        column = Column.numeric(deparse(outcome), numbers_of(value))
    return column.take(np.flatnonzero(table.included())) if table.excluded_count else column


def best_other_kind(outcome: Column) -> tuple[Suitability, ModelKind]:
    """Other than the linear one."""
    ranked = ((kind.suits(outcome), kind) for kind in kinds().values() if kind.name != LINEAR)
    return max(ranked, key=lambda pair: pair[0])


def _share_advice(model: Model) -> list[Note | Offer]:
    """For an outcome such as `dead / n`, where both are counts."""
    formula = parse(model.spec.formula)
    match model.schema.formula.outcome, formula:
        case (
            (
                Chain((Name() as successes, Name(trials)), ("/",))
                | Call("I", (Chain((Name() as successes, Name(trials)), ("/",)),))
            ),
            Chain((_, right)),
        ):
            counts = np.array([model.table[name].data[model.rows] for name in (successes.name, trials)])
        case _:
            return []
    if not ((counts == np.rint(counts)).all() and ((counts[0] >= 0) & (counts[0] <= counts[1])).all()):
        return []
    kind = max(kinds().values(), key=lambda kind: kind.trials)
    title = with_article(kind.title_with(None))
    text = deparse(replace(formula, operands=(out_of(successes, trials), right)))
    advice = f"If {successes.name} counts successes out of {trials} trials, {title} model suits it better"
    return [
        Note(
            f"{advice}: {text}.",
            warns=True,
            published=f"{advice}.",
        ),
        Offer(
            f"Use {title} model", ChangeModel(replace(model.spec, kind=kind.name, formula=text, weights=None))
        ),
    ]


def _fits_closely(model: LinearModel) -> bool:
    """Then a skewed outcome only mirrors its predictors, as in a dilution series."""
    return bool(np.var(model.residuals) < _LEFT_BY_A_CLOSE_FIT * np.var(model.frame.observed))


def _leaves_skew(model: LinearModel) -> bool:
    # By quantiles, so that one wild value does not count as skew.
    low, middle, high = quantiles(model.weighted_residuals[:: 1 + model.n // _SAMPLE_ROWS], [0.05, 0.5, 0.95])
    return bool(high - middle > _LONGER_TAIL * (middle - low)) and not _fits_closely(model)


def kinds_in_doubt(model: Model) -> frozenset[ModelKind]:
    """Those that a linear fit does not rule out. Skew is judged by residuals, so it needs a predictor."""
    if not isinstance(model, LinearModel) or not model.df or _fits_closely(model):
        return frozenset()
    is_skewed = model.model_df > 0 and _leaves_skew(model)
    return frozenset(kind for kind in kinds().values() if is_skewed or kind.takes_exposure)


def kind_advice(model: Model) -> Iterator[Note | Offer]:
    """For a linear model of two values, or of skewed counts or amounts with skewed residuals."""
    if not isinstance(model, LinearModel) or not model.df or model.is_perfect:
        return
    if advice := _share_advice(model):
        yield from advice
        return
    step = 1 + model.n // _SAMPLE_ROWS
    is_skewed = _leaves_skew(model)
    if not (is_skewed or len(np.unique(model.frame.observed[::step])) <= 2):
        return
    node = model.schema.formula.outcome
    suitability, kind = best_other_kind(outcome_column(model.table, node))
    if suitability is Suitability.PROPOSED:
        reason = "has only two values, and a straight line can predict chances below 0 or above 1"
    elif suitability is Suitability.OFFERED and is_skewed and isinstance(node, Name):
        reason = "is skewed and never negative, and the residuals are skewed too"
    else:
        return
    title = with_article(kind.title_with(None))
    text = f"{plain_name(model.outcome_label)} {reason}. It may suit {title} model better."
    yield Note(text, warns=True, flags=f"--family {kind.name}")
    yield Offer(f"Use {title} model", ChangeModel(replace(model.spec, kind=kind.name)))
