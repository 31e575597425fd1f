"""The diagnostic plots as a block of the output."""

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import Choice, ModelChoice
from regdesk.data.table import Table
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.interfaces import HasDiagnostics
from regdesk.models.r_blocks import given_groups_code
from regdesk.results.advice import advice
from regdesk.results.result import Note, Part, RCall, Result


def compute(table: Table, model: HasDiagnostics, plot: str) -> Result:
    parts: list[Part] = []
    residuals, name, own = model.diagnostic_residuals, given_groups_code(model), model.kind.r_function
    for diagnostic in DIAGNOSTICS.values() if plot == "all" else [DIAGNOSTICS[plot]]:
        drawn = diagnostic.plot(model)
        if not (model.is_perfect or drawn.message):
            of_quantiles = f"r <- quantile_residuals({name})\n{diagnostic.quantile_r_code}"
            usual = diagnostic.r_code.format(
                model=name, plot=own("plot"), residuals=own("weighted.residuals")
            )
            parts.append(RCall(of_quantiles if residuals.is_quantile else usual))
        parts.append(drawn)
    if residuals.is_quantile:
        parts.append(
            Note(
                "Quantile residuals are normal if the model is right, and so look like a linear model's. "
                "For counts and categories each has a random part, drawn once."
                + advice(
                    " R draws its own, so single points differ there. No verdict of the check-up depends on "
                    "the draw."
                )
            )
        )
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
    needs=HasDiagnostics,
    place=Place.APPENDIX,
)
