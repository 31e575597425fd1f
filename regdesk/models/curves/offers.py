"""The next steps from a curve."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import TYPED
from regdesk.models.checks.steps import analysis_offer
from regdesk.models.curves.model import CurveModel
from regdesk.models.curves.posing import MOST_GROUPS
from regdesk.results.plots import Link
from regdesk.results.result import ChangeModel, Offer

_MOST_OFFERED = 2
_MOST_MISSING = 0.1
_MOST_LOOKED_AT = 5


def _holds_groups(column: Column) -> bool:
    return column.used_as is Kind.CATEGORICAL and len(column.levels) > 1


def _splits_every_row(model: CurveModel, column: Column) -> bool:
    """Into groups that could each have the curve. A column that names only the unknowns does not."""
    if column.missing()[model.rows].mean() > _MOST_MISSING:
        return False
    codes = column.data[model.rows]
    x, sizes = model.problem.variables[0, 0], np.bincount(codes[codes >= 0])
    if not 2 <= np.count_nonzero(sizes) <= model.n // model.shape.size:
        return False
    # A label for each dose makes groups in which nothing varies.
    return any(np.ptp(x[codes == code]) for code in np.flatnonzero(sizes)[:_MOST_LOOKED_AT])


def grouping_offers(model: CurveModel) -> Iterator[Offer]:
    spec = model.spec
    suitable = (each for each in model.table.columns_where(_holds_groups) if _splits_every_row(model, each))
    for column in islice(suitable, _MOST_OFFERED):
        codes = column.data[model.rows]
        sizes = np.unique(codes[codes >= 0], return_counts=True)[1]
        if len(sizes) <= MOST_GROUPS // 2 and sizes.min() >= model.shape.size and codes.min() >= 0:
            formula = f"{spec.formula} {'|' if spec.curve == TYPED else '+'} {r_name(column.name)}"
            label = f"Add {column.name} to this model, to compare its groups"
            yield Offer(label, ChangeModel(replace(spec, formula=formula)))
        else:
            each = Link("each-curve", {"model": spec.id, "by": column.name})
            yield Offer(f"Fit the curve to each group of {column.name}", each)


def curve_offers(model: CurveModel) -> Iterator[Offer]:
    if model.is_perfect:
        return
    if model.levels:
        yield analysis_offer("Does a parameter differ between groups?", "parameter-tests", model)
    else:
        yield from grouping_offers(model)
    if model.equation.curve and model.equation.curve.rivals:
        yield analysis_offer("Which curve fits better?", "compare-curves", model)
