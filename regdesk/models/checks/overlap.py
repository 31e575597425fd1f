"""Do the predictors overlap so much that their separate effects are hard to tell?"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.formula.schema import Term
from regdesk.formula.syntax import variable_names
from regdesk.models.checks import steps
from regdesk.models.interfaces import HasTerms
from regdesk.models.model import Model
from regdesk.models.redundancy import redundancies
from regdesk.results.advice import advice
from regdesk.results.checks import Check, Verdict
from regdesk.results.plots import Axis, Ink, Intervals, Link, Plot, Rule
from regdesk.results.result import Offer
from regdesk.results.wording import number, plain_name
from regdesk.support.phrases import listed

_NAME = "Collinearity"
_TITLE = "Variance inflation"
_NOTICEABLE, _SEVERE = 5, 10
_MOST_PLOTTED = 10


def collinearity(model: HasTerms) -> Check:
    if model.has_aliases:
        return _redundant(model)
    terms = _first_order_terms(model)
    if len(terms) < 2:
        explanation = "Overlap needs at least two different predictors."
        return Check(_NAME, Verdict.FINE, "fewer than two predictors", explanation, _no_plot(explanation))
    whole = model.variance_inflations(terms)
    inflations = whole ** (1 / np.array([len(term.columns) for term in terms]))
    order = np.argsort(-inflations, kind="stable")
    terms, inflations = [terms[k] for k in order], inflations[order]
    worst, plot = float(inflations[0]), partial(_plot, model, terms, inflations)
    size = f"largest VIF {number(worst)}"
    if worst <= _NOTICEABLE:
        return Check(
            _NAME, Verdict.FINE, size, "The predictors overlap too little to blur their estimates much.", plot
        )
    if not model.schema.intercept:
        explanation = (
            "With no intercept, VIFs are large for any predictors far from zero, so they say little."
        )
        return Check(_NAME, Verdict.UNKNOWN, size, explanation, plot)
    explanation = (
        f"{plain_name(terms[0].label)} overlaps with the other predictors (VIF {number(worst)}), which "
        f"makes its standard error {number(math.sqrt(worst), 2)} times as large. That limits what the "
        "data can say about each one alone. It breaks no assumption, and is no reason to drop a "
        "predictor."
    )
    offers = [
        steps.analysis_offer("See every VIF", "vif", model),
        _joint_offer(model, terms[: max(2, int(np.count_nonzero(inflations > _NOTICEABLE)))]),
    ]
    return Check(
        _NAME, Verdict.ALARM if worst > _SEVERE else Verdict.SLIGHT, size, explanation, plot, offers=offers
    )


def _redundant(model: Model) -> Check:
    found = redundancies(model)
    explanation = " ".join(each.text + advice(f" {each.remedy}") for each in found)
    plot = _no_plot("A predictor that the others determine has no finite VIF.")
    offers = [each.offer for each in found]
    return Check(_NAME, Verdict.ALARM, "a predictor is redundant", explanation, plot, offers=offers)


def _joint_offer(model: HasTerms, terms: list[Term]) -> Offer:
    test = ", ".join(f"{model.names[column]} = 0" for term in terms for column in model.coefficients_of(term))
    label = f"Test {listed([plain_name(term.label) for term in terms], most=3)} together"
    return Offer(label, Link("joint-test", {"model": model.spec.id, "test": test}))


def _first_order_terms(model: Model) -> list[Term]:
    """A power or an interaction overlaps with its own parts by construction, which says nothing."""
    terms, seen = [], set[str]()
    for term in model.schema.terms:
        names = variable_names(model.schema.variables[term.variables[0]].node)
        if len(term.variables) == 1 and seen.isdisjoint(names):
            terms.append(term)
            seen.update(names)
    return terms


def _no_plot(message: str) -> Callable[[], Plot]:
    return partial(Plot, _TITLE, Axis(), Axis(), (), message=message)


def _plot(model: Model, terms: list[Term], inflations: Floats) -> Plot:
    shown = inflations[:_MOST_PLOTTED]
    labels = tuple(plain_name(term.label) for term in terms[:_MOST_PLOTTED])
    layers = (
        Rule(x=_NOTICEABLE, slope=math.inf),
        Rule(x=_SEVERE, slope=math.inf, colour=Ink.ALERT),
        Intervals(np.arange(len(shown), dtype=np.float64), shown, np.ones(len(shown)), shown),
    )
    return Plot(f"{_TITLE} ({model.name})", Axis("VIF"), Axis("", labels), layers)
