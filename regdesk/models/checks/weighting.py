"""Weights to offer for a scatter that grows with the outcome."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from regdesk.data.column import Kind
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.formula.syntax import Name
from regdesk.models.kinds import fit_model
from regdesk.models.predictors import values_in
from regdesk.models.scatter import HasScatter
from regdesk.models.standards import sole_number
from regdesk.results.result import ChangeModel, Offer
from regdesk.support.errors import UserError

_STEEPEST_POWER = 3


def relative_weights(model: HasScatter) -> list[Offer]:
    """In place of none, or of weights that pull the fit down."""
    if model.spec.weights and not model.pull_of_weights:
        return []
    weights = _by_outcome(model) or _by_predictor(model)
    return [Offer(f"Weight by {weights}", ChangeModel(replace(model.spec, weights=weights)))] * bool(weights)


def _by_outcome(model: HasScatter) -> str:
    outcome = model.schema.formula.outcome
    if isinstance(outcome, Name) and model.frame.observed.min() > 0:
        weights = f"1/{deparse(outcome)}^2"
        with suppress(UserError):
            weighted = fit_model(model.table, replace(model.spec, weights=weights))
            if isinstance(weighted, HasScatter) and not weighted.pull_of_weights:
                return weights
    return ""


def _by_predictor(model: HasScatter) -> str:
    """The power of it that the squared residuals follow, to the nearest half."""
    if (number := sole_number(model)) is None or number.low < 0 or number.source.kind is Kind.DATE:
        return ""
    x, sizes = values_in(number.source, model.rows), np.abs(model.residuals)
    # A blank would have an infinite weight.
    shift = 0.0 if number.low else float(f"{x[x > 0].min():.1g}")
    slope = np.polyfit(np.log(x + shift), 2 * np.log(np.maximum(sizes, 1e-6 * sizes.mean())), 1)[0]
    power = float(np.clip(round(2 * slope) / 2, -_STEEPEST_POWER, _STEEPEST_POWER))
    base = f"({r_name(number.name)} + {r_value(shift)})" if shift else r_name(number.name)
    return f"{'1/' * (power > 0)}{base}{f'^{abs(power):g}' * (abs(power) != 1)}" if power else ""
