"""A forest plot of a model's slopes, or of their ratios."""

import math

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.coefficients.intervals import ratio_reading, ratios_and_notes
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.r_blocks import intervals_code
from regdesk.models.r_code import model_name
from regdesk.models.ratios import curved_notes
from regdesk.models.term_coefficients import term_of
from regdesk.results.charts import forest_plot
from regdesk.results.error_labels import with_error_labels
from regdesk.results.result import Note, Part, RCall, Reading, Result
from regdesk.results.wording import level_text
from regdesk.support.errors import UserError

_MOST_SHRUNK = 30


def compute(table: Table, model: Model) -> Result:
    slopes, ratio = model.slopes, model.ratio_name
    if not len(slopes):
        raise UserError(f"{model.name} has no slope to plot. Add a predictor that varies.")
    name, level = ratio or "Coefficient", level_text(model.spec.level)
    plural = name.replace("atio", "atios") if ratio else "Coefficients"
    # A dot with no interval would look exact.
    values = np.array(
        [np.where(model.undetermined, np.nan, model.coefficients), *model.confidence_intervals()]
    )[:, slopes]
    steps = _steps(model, values)
    plot = forest_plot(
        f"{plural} with {level} intervals{f', {model.direction}' * bool(model.direction)} ({model.name})",
        f"{name}, with {level} interval",
        [
            model.names[slope] + f", per {step:,}" * (step > 1)
            for slope, step in zip(slopes, steps, strict=True)
        ],
        values * np.array(steps, float),
        as_ratios=bool(ratio),
    )
    code = f"plot_intervals({model_name(model)}, {intervals_code(model)}{', ratios = TRUE' * bool(ratio)})"
    parts: list[Part] = [
        RCall(code),
        plot,
        *(part for part in ratios_and_notes(model) if isinstance(part, Note) and (part.warns or not ratio)),
        *(curved_notes(model) if ratio else ()),
        *error_notes(model),
        Reading("Each is in the units of its own term, so one that lies further out need not matter more."),
        *ratio_reading(model),
    ]
    return Result(f"Coefficient plot of {model.name}", with_error_labels(parts, model.spec))


def _steps(model: Model, values: Floats) -> list[int]:
    """A slope for a small unit would sit on the line of no effect, so it is drawn for a larger unit."""
    reaches = np.where(np.isfinite(values), np.abs(values), 0).max(axis=0)
    steps = []
    for slope, reach in zip(model.slopes.tolist(), reaches.tolist(), strict=True):
        term = term_of(model, slope)
        has_unit = term and not all(model.schema.variables[index].levels for index in term.variables)
        is_lost = has_unit and 0 < reach < reaches.max() / _MOST_SHRUNK
        steps.append(10 ** int(math.log10(reaches.max() / reach)) if is_lost else 1)
    return steps


ANALYSIS = Analysis(
    "coefficient-plot",
    "Coefficient plot",
    "A forest plot: each slope or odds ratio as a dot, with its interval.",
    "Plots",
    235,
    (ModelChoice(),),
    compute,
    pooled=compute,
)
