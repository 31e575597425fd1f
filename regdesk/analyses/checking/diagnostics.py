"""The diagnostic plots as a block of the output."""

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Choice, ModelChoice
from regdesk.data.table import Table
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.model import HasResiduals
from regdesk.models.r_code import model_name
from regdesk.results.result import Part, RCall, Result


def compute(table: Table, model: HasResiduals, plot: str) -> Result:
    parts: list[Part] = []
    for diagnostic in DIAGNOSTICS.values() if plot == "all" else [DIAGNOSTICS[plot]]:
        if not model.is_perfect:
            parts.append(RCall(diagnostic.r_code.format(model_name(model))))
        parts.append(diagnostic.plot(model))
    return Result(
        f"{'Diagnostic plots' if plot == 'all' else DIAGNOSTICS[plot].title} for {model.name}", parts
    )


ANALYSIS = Analysis(
    "diagnostics",
    "Diagnostic plots",
    "Put the plots that check a model's assumptions into the output.",
    "Plots",
    100,
    (
        ModelChoice(),
        Choice(
            "plot", "Plot", choices=(("all", "All five"), *((key, d.title) for key, d in DIAGNOSTICS.items()))
        ),
    ),
    compute,
    needs=HasResiduals,
)
