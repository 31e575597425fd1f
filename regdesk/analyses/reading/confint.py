"""R's `confint`."""

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.coefficients.intervals import ratio_reading, ratios_and_notes
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.models.coefficients import interval_fields, term_field
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.r_blocks import intervals_code, level_argument
from regdesk.models.r_code import model_name
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Link
from regdesk.results.result import Field, Layout, Offer, RCall, Reading, Result, ResultTable
from regdesk.results.wording import level_text


def compute(table: Table, model: Model) -> Result:
    level = model.spec.level
    arguments = model_name(model) + level_argument(model)
    code = intervals_code(model)
    if model.is_robust and model.has_aliases:
        # `coefci` leaves out the rows that `confint` shows as NA.
        name = model_name(model)
        usual = "confint.default" if model.link_scale else "confint"
        code = f"ci <- {usual}({arguments})\nci[!is.na(coef({name})), ] <- {code}\nci"
    ends = interval_fields(level, *model.confidence_intervals())
    title = f"{level_text(level)} {'profile' if model.has_profile_intervals else 'confidence'} intervals"
    intervals = ResultTable(
        "intervals",
        title,
        (term_field(model), Field("estimate", None, model.coefficients), *ends),
        Layout.MATRIX,
    )
    reading = Reading(
        "Each line gives the values of a coefficient that the data are compatible with. Intervals made "
        f"this way contain the true value in {level_text(level)} of samples, if the model is right. One "
        "that includes zero does not show that there is no effect."
    )
    parts = [RCall(code), intervals, *ratios_and_notes(model), *error_notes(model), reading]
    parts = with_error_labels([*parts, *ratio_reading(model)], model.spec)
    if len(model.slopes):
        parts.append(Offer("Draw them as a forest plot", Link("coefficient-plot", {"model": model.spec.id})))
    return Result(f"{title} for {model.name}", parts)


ANALYSIS = Analysis(
    "confint",
    "Confidence intervals",
    "For each coefficient, the range of values that the data are compatible with.",
    "Analyse/Read the model",
    210,
    (ModelChoice(),),
    compute,
    pooled=compute,
    repeats_summary=lambda model: model.summary_has_profiles or not model.has_profile_intervals,
)
