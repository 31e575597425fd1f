"""Which kind of model suits an outcome."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.quantiles import quantiles
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import column_value
from regdesk.formula.spec import LINEAR
from regdesk.formula.syntax import Call, Name, Node
from regdesk.formula.values import Factor, numbers_of
from regdesk.models.kinds import kinds
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model, ModelKind, Suitability
from regdesk.results.result import ChangeModel, Note, Offer
from regdesk.results.wording import plain_name
from regdesk.support.phrases import with_article

_SAMPLE_ROWS = 5000
_LONGER_TAIL = 1.3


def is_successes_and_failures(outcome: Node) -> bool:
    return isinstance(outcome, Call) and outcome.function == "cbind"


def outcome_column(table: Table, outcome: Node) -> Column:
    """A variable or an expression, on the rows that are not filtered out."""
    value = column_value(Scope(table), outcome)
    if isinstance(outcome, Name):
        column = table[outcome.name]
    elif isinstance(value, Factor):
        column = Column(deparse(outcome), Kind.CATEGORICAL, value.codes, value.levels)
    else:
        column = Column.numeric(deparse(outcome), numbers_of(value))
    return column.take(np.flatnonzero(table.included())) if table.excluded_count else column


def best_other_kind(outcome: Column) -> tuple[Suitability, ModelKind]:
    """Other than the linear one."""
    ranked = ((kind.suits(outcome), kind) for kind in kinds().values() if kind.name != LINEAR)
    return max(ranked, key=lambda pair: pair[0])


def kind_advice(model: Model) -> Iterator[Note | Offer]:
    """For a linear model of two values, or of skewed counts or amounts that leave its residuals skewed
    too.
    """
    if not isinstance(model, LinearModel) or not model.df or model.is_perfect:
        return
    step = 1 + model.n // _SAMPLE_ROWS
    # By quantiles, so that one wild value does not count as skew.
    low, middle, high = quantiles(model.weighted_residuals[::step], [0.05, 0.5, 0.95])
    is_skewed = high - middle > _LONGER_TAIL * (middle - low)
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
    title = with_article(kind.title)
    yield Note(
        f"{plain_name(model.outcome_label)} {reason}. It may suit {title} model better (--family "
        f"{kind.name})."
    )
    yield Offer(f"Use {title} model", ChangeModel(replace(model.spec, kind=kind.name)))
