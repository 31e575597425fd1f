"""The next steps from a curve."""

from collections.abc import Iterator
from dataclasses import replace

from regdesk.data.column import Column, Kind
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import TYPED
from regdesk.models.checks.steps import analysis_offer
from regdesk.models.curves.model import MOST_GROUPS, CurveModel
from regdesk.results.plots import Link
from regdesk.results.result import ChangeModel, Offer

_MOST_OFFERED = 2


def _holds_groups(column: Column) -> bool:
    return column.used_as is Kind.CATEGORICAL and len(column.levels) > 1


def grouping_offers(model: CurveModel) -> Iterator[Offer]:
    spec, room = model.spec, model.n // model.shape.size
    for column in [each for each in model.table.columns_where(_holds_groups) if len(each.levels) <= room][
        :_MOST_OFFERED
    ]:
        if len(column.levels) <= MOST_GROUPS // 2:
            formula = f"{spec.formula} {'|' if spec.curve == TYPED else '+'} {r_name(column.name)}"
            yield Offer(f"Fit a curve for each {column.name}", ChangeModel(replace(spec, formula=formula)))
        else:
            each = Link("each-curve", {"model": spec.id, "by": column.name})
            yield Offer(f"Fit the curve to each {column.name}", each)


def curve_offers(model: CurveModel) -> Iterator[Offer]:
    if model.is_perfect:
        return
    if model.levels:
        yield analysis_offer("Does a parameter differ between groups?", "parameter-tests", model)
    else:
        yield from grouping_offers(model)
    if model.equation.curve and model.equation.curve.rivals:
        yield analysis_offer("Which curve fits better?", "compare-curves", model)
