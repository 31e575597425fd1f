"""The outcome's categories: which kind of model suits them, and which of them a fit has."""

import numpy as np

from regdesk.data.column import NO_LEVEL, Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import Frame, column_value, refuse_case_conflicts
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import FormulaError, Node
from regdesk.formula.values import Factor, Matrix, Numbers, factor_of
from regdesk.models.model import Suitability
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.records import dataclass

FEWEST_CATEGORIES = 3
MOST_ORDINAL_CATEGORIES, MOST_MULTINOMIAL_CATEGORIES = 101, 30
_MOST_RATING_POINTS = 7
_ROWS_GLANCED_AT = 1000


def _distinct(outcome: Column) -> np.ndarray:
    """The values that occur. Of a measurement, only enough to show that they are too many."""
    if outcome.is_text:
        return np.flatnonzero(np.bincount(outcome.data[outcome.data != NO_LEVEL]))
    if outcome.used_as is not Kind.NUMERIC:
        return np.zeros(0)
    values = np.unique(outcome.data[:_ROWS_GLANCED_AT])
    values = values if len(values) > MOST_ORDINAL_CATEGORIES + 1 else np.unique(outcome.data)
    return np.asarray(values[~np.isnan(values)])


def suits_ordinal(outcome: Column) -> Suitability:
    values = _distinct(outcome)
    if outcome.kind is Kind.IDENTIFIER or not FEWEST_CATEGORIES <= len(values) <= MOST_ORDINAL_CATEGORIES:
        return Suitability.IMPOSSIBLE
    if outcome.kind is Kind.ORDINAL:
        return Suitability.PROPOSED if outcome.is_text else Suitability.OFFERED
    is_rating = not outcome.is_text and len(values) <= _MOST_RATING_POINTS and (np.diff(values) == 1).all()
    return Suitability.OFFERED if is_rating else Suitability.POSSIBLE


def suits_multinomial(outcome: Column) -> Suitability:
    count = len(_distinct(outcome))
    if outcome.kind is Kind.IDENTIFIER or not FEWEST_CATEGORIES <= count <= MOST_MULTINOMIAL_CATEGORIES:
        return Suitability.IMPOSSIBLE
    return Suitability.PROPOSED if outcome.kind is Kind.CATEGORICAL else Suitability.POSSIBLE


def _factor(scope: Scope, node: Node) -> Factor:
    value = column_value(scope, node)
    if isinstance(value, Matrix):
        message = f"The outcome must be one column of categories, and {deparse(node)} is not."
        raise FormulaError(message, node.span)
    return factor_of(value)


def code_outcome(spec: ModelSpec, scope: Scope, node: Node) -> Numbers:
    """Each row's place among all the outcome's levels."""
    codes = _factor(scope, node).codes
    return Numbers(np.where(codes == NO_LEVEL, np.nan, codes))


@dataclass(frozen=True, eq=False)
class Outcome:
    categories: tuple[str, ...]
    """Those that occur in the rows used: from the lowest up, or with the reference first."""
    codes: Ints
    """Each case's place in `categories`."""
    empty: tuple[str, ...]
    """The levels that no row used has."""


def outcome_of(table: Table, frame: Frame, most: int, reference: str | None = None) -> Outcome:
    variable = frame.design.schema.variables[0]
    label, levels = variable.label, _factor(Scope(table), variable.node).levels
    codes = frame.observed.astype(np.intp)
    counts = np.bincount(codes, minlength=len(levels))
    present = np.flatnonzero(counts).tolist()
    names = tuple(levels[code] for code in present)
    if len(names) == 1:
        raise UserError(f"{label} is “{names[0]}” in every row used, so there is nothing to explain.")
    if len(names) < FEWEST_CATEGORIES:
        raise UserError(
            f"{label} has only two categories in the rows used, “{names[0]}” and “{names[1]}”. "
            "Choose a logistic model, which is made for two."
        )
    if len(names) > most:
        raise UserError(
            f"{label} has {len(names):,} different values, and this kind of model takes up to {most} "
            "categories. Merge some, or choose a linear model if they are measurements."
        )
    refuse_case_conflicts(table, variable.node, names)
    if reference is not None:
        if reference not in names:
            raise UserError(
                f"No row used has {label} “{reference}”, so it cannot be the reference category. "
                f"The categories are {listed(names)}.{suggestion(reference, names)}"
            )
        present.insert(0, present.pop(names.index(reference)))
    places = np.zeros(len(levels), dtype=np.intp)
    places[present] = np.arange(len(present))
    declared_missing = table[label].missing_levels if label in table else ()
    empty = (levels[code] for code in np.flatnonzero(counts == 0))
    return Outcome(
        tuple(levels[code] for code in present),
        places[codes],
        tuple(level for level in empty if level not in declared_missing),
    )
