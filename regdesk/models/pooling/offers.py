"""What to offer a model that loses rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.models.model import Model
from regdesk.models.pooling.grouped import hidden_groups
from regdesk.models.pooling.imputing import MOST_ROWS, names_in
from regdesk.models.pooling.limits import USUAL_IMPUTATIONS, obstacle
from regdesk.results.plots import Link
from regdesk.results.result import AddModel, Offer


def gap_offers(model: Model, is_grouped: bool) -> Iterator[Offer]:
    if len(model.frame.missing_rows) and not model.spec.imputations:
        yield Offer("See what is missing, and what it costs", Link("missing-cost", {"model": model.spec.id}))
        yield from () if is_grouped else imputation_offers(model)


def recoverable_count(model: Model) -> int:
    """Of the rows left out, those that have the outcome and lack a predictor. Only they hold information."""
    table = model.table
    outcome, *predictors = model.schema.formula.variables
    rows = model.frame.missing_rows
    lacks_outcome, lacks_predictor = (
        np.any([table[name].missing()[rows] for name in names_in(nodes, table)], axis=0)
        for nodes in ([outcome], predictors)
    )
    return int(np.count_nonzero(lacks_predictor & ~lacks_outcome))


def reason_against(model: Model) -> str:
    """Why imputation would be declined. Empty if it would not."""
    if reason := obstacle(model.kind, model.spec, model.table):
        return reason
    groups = hidden_groups(model)
    return groups.reason if groups else ""


def imputation_offers(model: Model) -> Iterator[Offer]:
    """It adds a model, so that the two answers can be set side by side."""
    table, spec = model.table, model.spec
    if recoverable_count(model) and table.case_count <= MOST_ROWS and not reason_against(model):
        imputed = replace(spec, imputations=USUAL_IMPUTATIONS)
        yield Offer("Keep the incomplete rows by multiple imputation", AddModel(imputed))
