"""Variance inflation factors, as `car::vif` gives them."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.reading.condition_indices import condition_parts
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.models.interfaces import HasTerms
from regdesk.models.projection import ProjectionModel
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_no_aliases
from regdesk.results import heads
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import number, percent
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_LIMITS = (5, 10)
_MARKS = ("up to 5", "above 5", "above 10")


def compute(table: Table, model: HasTerms) -> Result:
    terms = model.schema.terms
    if len(terms) < 2:
        raise UserError(
            f"A VIF measures how far a predictor overlaps with the others, so it needs at least two, and "
            f"{model.name} has {'only one' if terms else 'none'}."
        )
    require_no_aliases(model, "VIFs")
    whole = model.variance_inflations(terms)
    widths = np.array([len(term.columns) for term in terms])
    each = whole ** (1 / widths)
    labels = Field("term", "", [term.label for term in terms], Role.LABEL)
    parts = [*_tables(model, labels, whole, widths, each), *_notes(model, widths), _reading(model, each)]
    if isinstance(model, ProjectionModel):
        parts += condition_parts(model)
    return Result(f"Collinearity in {model.name}", parts)


def _tables(model: HasTerms, labels: Field, whole: Floats, widths: Floats, each: Floats) -> Iterator[Part]:
    generalised = widths.max() > 1
    fields = (
        labels,
        Field("vif", "GVIF" if generalised else "VIF", whole, unit_free=True),
        Field("df", heads.DF_CAPITAL if generalised else None, widths, Role.COUNT),
        Field(
            "se.factor",
            heads.head("GVIF^(1/(2*Df))", "*SE* factor") if generalised else None,
            np.sqrt(each),
            unit_free=True,
        ),
    )
    meaning = (
        labels,
        Field("tolerance", heads.word("tolerance"), 1 / each, Role.BOUNDED),
        Field("se.factor", heads.head("SE.factor", "*SE* factor"), np.sqrt(each), unit_free=True),
        Field("mark", "VIF", [_MARKS[passed] for passed in np.searchsorted(_LIMITS, each)], Role.TEXT),
    )
    # car works from the covariance of the estimates, which is zero or undefined where the fit is exact.
    exact = model.is_perfect
    name = model_name(model)
    code = (
        f"car::vif(replace({name}, c('residuals', 'df.residual'), list({name}$residuals + 1, 1)))"
        if exact
        else f"car::vif({name})"
    )
    yield RCall(code)
    yield ResultTable(
        "vif", "Variance inflation factors", fields, Layout.MATRIX if generalised else Layout.VECTOR
    )
    yield RCall(f"vif_tolerance({code})")
    yield ResultTable("tolerance", "Tolerance", meaning, digits=3)


def _notes(model: HasTerms, widths: Floats) -> Iterator[Note]:
    if widths.max() > 1:
        yield Note(
            "A term with several coefficients has a generalised VIF. Its tolerance and mark come from "
            "GVIF^(1/Df), which is on the scale of an ordinary VIF."
        )
    if not model.schema.intercept:
        yield Note(
            "With no intercept these VIFs are uncentred, and are large for any predictors far from zero.",
            under="vif",
        )
    if any(len(term.variables) > 1 for term in model.schema.terms):
        yield Note(
            "An interaction overlaps with its own variables by construction, which raises their VIFs.",
            under="vif",
        )


def _reading(model: HasTerms, each: Floats) -> Reading:
    terms, worst = model.schema.terms, int(each.argmax())
    label = terms[worst].label
    text = f"The largest VIF is {number(each[worst])}, for {label}"
    if len(terms[worst].columns) == 1:
        text += (
            ": the other predictors account for "
            f"{'about ' * bool(model.link_scale)}{percent(1 - 1 / each[worst])} of its variation"
        )
        text += ", with the rows weighted as in the fit." if model.link_scale else "."
    else:
        text += " (per coefficient)."
    text += (
        f" Its standard error is {'roughly ' * bool(model.link_scale)}{number(np.sqrt(each[worst]))} times "
        "what it would be with no overlap. "
    )
    marked = [term.label for term, value in zip(terms, each, strict=True) if value > _LIMITS[0]]
    if not marked:
        return Reading(f"{text}No VIF is above 5.")
    return Reading(
        f"{text}Above 5: {listed(marked)}. Collinearity breaks no assumption. It limits what these data can "
        "say about each predictor separately, and the intervals already allow for it."
    )


ANALYSIS = Analysis(
    "vif",
    "Collinearity (VIF)",
    "How far each predictor overlaps with the others, and how much that widens its standard error.",
    "Analyse/Check the model",
    540,
    (ModelChoice(),),
    compute,
    needs=HasTerms,
    place=Place.APPENDIX,
)
