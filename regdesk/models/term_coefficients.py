"""Which coefficients belong to which term, in a model of any kind."""

from collections.abc import Sequence

from regdesk.formula.schema import Term
from regdesk.models.interfaces import HasTerms
from regdesk.models.model import Model


def has_predictors(model: Model) -> bool:
    """Its coefficients are those of a design, and not the parameters of a curve."""
    return isinstance(model, HasTerms) or list(model.names) == list(model.schema.names)


def coefficients_of(model: Model, term: Term) -> Sequence[int]:
    if isinstance(model, HasTerms):
        return model.coefficients_of(term)
    return term.columns if has_predictors(model) else ()


def term_of(model: Model, place: int) -> Term | None:
    """None for an intercept, a threshold or a curve's parameter."""
    return next((term for term in model.schema.terms if place in coefficients_of(model, term)), None)
