"""What several analyses take from a fitted model."""

from dataclasses import replace

import numpy as np

from regdesk.analyses.core.model import Model
from regdesk.engine.arrays import Ints
from regdesk.engine.basis import Basis

_SAMPLE = 2000


def basis_of(model: Model, chosen: Ints | None = None) -> Basis:
    """Of all the model's rows, or those at the `chosen` places among them, in that order."""
    weights = model.frame.weights
    if chosen is None:
        return Basis(model.design, model.fit, weights)
    design = replace(model.design, rows=model.rows[chosen], whole=False)
    fit = replace(model.fit, residuals=model.fit.residuals[chosen])
    return Basis(design, fit, None if weights is None else weights[chosen])


def spans_constant(model: Model) -> bool:
    """It has an intercept, or one for each group as `y ~ 0 + g + x` has, so origins do not matter to it."""
    variables = model.schema.variables
    return model.schema.intercept or any(
        all(term.every_level) and all(variables[index].levels for index in term.variables)
        for term in model.schema.terms
    )


def sampled(model: Model) -> slice:
    """Enough of the rows used to judge a variable's spread."""
    return slice(0, model.n, max(1, model.n // _SAMPLE))


def estimable_names(model: Model) -> list[str]:
    return [model.schema.names[column] for column in model.fit.kept]


def aliased_names(model: Model) -> list[str]:
    return [model.schema.names[column] for column in np.flatnonzero(np.isnan(model.fit.coefficients))]
