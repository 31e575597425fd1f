"""A forest plot of a model's slopes, or of their ratios."""

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.reading.intervals import ratio_reading, ratios_and_notes
from regdesk.data.table import Table
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.r_blocks import intervals_code
from regdesk.models.r_code import model_name
from regdesk.models.ratios import curved_notes
from regdesk.results.charts import forest_plot
from regdesk.results.error_labels import with_error_labels
from regdesk.results.result import Note, Part, RCall, Reading, Result
from regdesk.results.wording import level_text
from regdesk.support.errors import UserError


def compute(table: Table, model: Model) -> Result:
    slopes, ratio = model.slopes, model.ratio_name
    if not len(slopes):
        raise UserError(f"{model.name} has no slope to plot. Add a predictor that varies.")
    name, level = ratio or "Coefficient", level_text(model.spec.level)
    plural = name.replace("atio", "atios") if ratio else "Coefficients"
    plot = forest_plot(
        f"{plural} with {level} intervals{f', {model.direction}' * bool(model.direction)} ({model.name})",
        f"{name}, with {level} interval",
        [model.names[slope] for slope in slopes],
        np.array([model.coefficients, *model.confidence_intervals()])[:, slopes],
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
