"""The correlation of two variables once any others are held constant."""

import math
from collections.abc import Sequence
from typing import Any

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import NUMBERS, VariableChoice, VariableChoices, model_columns
from regdesk.analyses.reading.added_variables import (
    correlations_code,
    correlations_in,
    correlations_table,
    partial_words,
    residual_plot,
)
from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.models.linear.kind import fit_linear
from regdesk.models.notes import model_notes
from regdesk.models.r_code import fit_code
from regdesk.results.result import RCall, Result
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class _Controls(VariableChoices):
    """At first, the selected model's other variables."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        names = model_columns(context, model_id)
        offered = set(self.offered(context))
        pair = {option.initial(context, model_id) for option in _PAIR}
        return [name for name in names if name in offered - pair]


def compute(table: Table, x: Column, y: Column, controls: Sequence[Column]) -> Result:
    if x is y:
        raise UserError(f"Choose two different variables: both are {x.name}.")
    names = [column.name for column in controls if column not in (x, y)]
    # With x last, it is the one to lose its estimate where the controls determine it.
    formula = f"{r_name(y.name)} ~ {' + '.join(map(r_name, [*names, x.name]))}"
    model = fit_linear(table, ModelSpec(formula, "both"))
    column, found = model.design.width - 1, correlations_in(model) if model.tss else None
    if found is None or math.isnan(found.partial[column]):
        lacking = x if model.tss and column not in model.estimable else y
        cause = "the controls leave no variation in it" if names else "it does not vary"
        raise UserError(
            f"{lacking.name} has no correlation in the {counted(model.n, 'complete row')}: {cause}."
        )

    parts = [
        RCall(f"{fit_code(model)}\n{correlations_code(model, column)}"),
        correlations_table(model, found, slice(column, None)),
        *model_notes(model),
        *partial_words(model, found, column, listed(names)),
        residual_plot(model, column, "the controls" if names else "its mean"),
    ]
    return Result(
        f"Correlation of {x.name} with {y.name}{f', given {listed(names, 6)}' * bool(names)}", parts
    )


_PAIR = (VariableChoice("x", "First variable", rank=1), VariableChoice("y", "Second variable"))

ANALYSIS = Analysis(
    "partial-pair",
    "Partial correlation",
    "The correlation of two variables after taking out of both whatever the controls account for.",
    "Analyse/Explore the data",
    120,
    (*_PAIR, _Controls("controls", "Controls", kinds=(*NUMBERS, Kind.CATEGORICAL))),
    compute,
)
