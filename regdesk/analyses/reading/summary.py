"""R's `summary`, with notes and words."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import CoefficientChoice, ModelChoice
from regdesk.analyses.reading.regression_table import with_regression_table
from regdesk.data.table import Table
from regdesk.models.checks.groups import ignored_groups
from regdesk.models.checks.weighting import relative_weights
from regdesk.models.model import Model
from regdesk.models.notes import formula_advice, model_notes
from regdesk.models.pooling.offers import gap_offers
from regdesk.models.proposal import kind_advice
from regdesk.models.r_code import fit_code
from regdesk.models.redundancy import redundancies
from regdesk.models.reused_labels import reuse_advice
from regdesk.models.scatter import HasScatter
from regdesk.models.standards import calibrated_number, sole_number
from regdesk.models.term_coefficients import has_predictors
from regdesk.results.audience import for_readers, has_readers
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import FormLink, Link, Plot
from regdesk.results.result import Offer, Part, RCall, Result
from regdesk.support.errors import UserError


def compute(table: Table, model: Model, term: str | None = None) -> Result:
    summary, on_term = with_regression_table(model, list(model.kind.summary(model)), term)
    on_groups = ignored_groups(model)
    offered = set(filter(None, map(_label, on_groups)))
    parts = [
        *reuse_advice(model),
        RCall(fit_code(model)),
        *summary,
        *(each.offer for each in redundancies(model)),
        *formula_advice(model),
        *kind_advice(model),
        *on_groups,
        *model_notes(model),
        *(relative_weights(model) if isinstance(model, HasScatter) and model.pull_of_weights else ()),
        *for_readers(partial(gap_offers, is_grouped=bool(on_groups)), model),
        *(part for part in for_readers(model.kind.fit_words, model) if _label(part) not in offered),
        *on_term,
        *for_readers(model.kind.effect_words, model),
        *_curve_plot(model),
        *for_readers(_one_predictor_offers, model),
    ]
    return Result(f"Summary of {model.name}", with_error_labels(parts, model.spec))


def _label(part: Part) -> str:
    return part.label if isinstance(part, Offer) else ""


def _curve_plot(model: Model) -> Iterator[Plot]:
    """A curve's parameters say little without it."""
    if has_readers() and not has_predictors(model) and sole_number(model):
        from regdesk.analyses.plotting.fit_plot import usual_fit_plot

        with suppress(UserError):
            yield usual_fit_plot(model)


def _one_predictor_offers(model: Model) -> Iterator[Offer]:
    if sole_number(model):
        yield Offer("Plot the fit over the data", Link("fitted-curve", {"model": model.spec.id}))
    if amount := calibrated_number(model):
        yield Offer(f"Read {amount.name} off this fit…", FormLink("read-off", {"model": model.spec.id}))


ANALYSIS = Analysis(
    "summary",
    "Model summary",
    "The coefficients with their tests, and how well the model fits.",
    "Analyse/Read the model",
    200,
    (ModelChoice(), CoefficientChoice("term", "Results sentence about", help="At first, every term.")),
    compute,
    pooled=compute,
)
