"""The outcome against what the model predicts for it."""

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.models.model import HasResiduals
from regdesk.models.r_code import model_name
from regdesk.results.plots import Axis, Ink, Plot, Points, Rule
from regdesk.results.result import RCall, Reading, Result
from regdesk.results.wording import number


def compute(table: Table, model: HasResiduals) -> Result:
    name, label = model_name(model), model.outcome_label
    middle = float(model.fitted.mean())
    plot = Plot(
        f"Observed against predicted ({model.name})",
        Axis(f"Predicted {model.title_of(label)}"),
        Axis(f"Observed {model.title_of(label)}"),
        (Points(model.fitted, model.frame.observed, model.rows), Rule(middle, middle, 1.0, Ink.FIT)),
    )
    code = RCall(f"plot(fitted({name}), model.frame({name})[[1]]); abline(0, 1)")
    return Result(f"Observed against predicted for {model.name}", [code, plot, _reading(model)])


def _reading(model: HasResiduals) -> Reading:
    if model.is_perfect:
        return Reading("Every point is on the line: the model fits these rows exactly.")
    misses = np.abs(model.residuals)
    worst = int(misses.argmax())
    row = int(model.rows[worst])
    named = model.table.row_label(row)
    return Reading(
        f"A point on the line is predicted exactly; above it, {model.outcome_label} is higher than "
        f"predicted. On average the predictions miss by {number(float(misses.mean()))}. The largest miss is "
        f"row {row + 1}{'' if named == str(row + 1) else f' ({named})'}, which is {number(misses[worst])} "
        f"{'above' if model.residuals[worst] > 0 else 'below'} its prediction."
    )


ANALYSIS = Analysis(
    "observed-predicted",
    "Observed against predicted",
    "Each row's outcome against the model's prediction. The better the fit, the closer to the line.",
    "Plots",
    220,
    (ModelChoice(),),
    compute,
    needs=HasResiduals,
)
