"""The R code behind a table of predictions."""

import numpy as np

from regdesk.analyses.predicting.case_weights import CaseWeights
from regdesk.analyses.predicting.new_data_code import predicting_model, spare_name, values_arguments
from regdesk.analyses.predicting.prediction import Predictions
from regdesk.analyses.predicting.scenarios import Scenarios
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.models.model import Model
from regdesk.models.r_blocks import level_argument
from regdesk.models.r_code import df_argument, needs_lower_tolerance, vcov_code
from regdesk.results.r_layout import r_vector, wrapped_call


def new_rows_code(model: Model, scenarios: Scenarios) -> str:
    """Makes `new`, with the given columns first."""
    name, predictors = spare_name("new", model), scenarios.predictors
    if not scenarios.everything():
        return f"{name} <- data.frame(row.names = 1:{scenarios.count})"
    if not scenarios.rows and scenarios.data_rows is None:
        arguments = values_arguments(predictors, scenarios.typed | scenarios.held)
        return wrapped_call(f"{name} <- expand.grid", arguments)
    arguments = values_arguments(predictors, scenarios.given() | scenarios.held)
    awkward = any(r_name(column) != column for column in predictors)
    return wrapped_call(f"{name} <- data.frame", arguments + ["check.names = FALSE"] * awkward)


def _weights_code(weights: CaseWeights, own: Floats, new: str) -> str:
    """The rule itself where R can follow it, and else the numbers that it gives."""
    if (
        weights.rule
        and not (weights.uses_outcome or weights.has_calls)
        and ((own > 0) & (own < np.inf)).all()
    ):
        return f"with({new}, {deparse(weights.rule)})"
    if np.isnan(own).all():
        return r_value(weights.model.typical_weight)
    own = np.where(np.isnan(own), weights.model.typical_weight, own)
    return r_vector(map(r_value, np.where((own > 0) & (own < np.inf), own, np.nan).tolist()))


def intervals_code(model: Model, predictions: Predictions, rule: CaseWeights) -> list[str]:
    """Makes `conf` and `pred`, as `predict` does."""
    new, conf, pred = (spare_name(name, model) for name in ("new", "conf", "pred"))
    lines, fitted = predicting_model(model)
    weights = _weights_code(rule, predictions.weights, new) if model.spec.weights else ""
    function = "predict_with" if model.is_robust or needs_lower_tolerance(model) else "predict"
    given, level = f"{fitted}, {new}", level_argument(model)
    if model.is_robust:
        covariance = spare_name("v", model)
        lines.append(f"{covariance} <- {vcov_code(model)}")
        given += f", vcov = {covariance}{df_argument(model)}"
    weighted = weights and f", weights = {weights}"
    lines += [
        f'{conf} <- {function}({given}, interval = "confidence"{level})',
        f'{pred} <- {function}({given}, interval = "prediction"{level}{weighted})',
    ]
    if (unknown := np.isnan(predictions.values)).any():
        skip = spare_name("unknown", model)
        lines.append(wrapped_call(f"{skip} <- c", map(str, np.flatnonzero(unknown) + 1)))
        lines.append(f"{conf}[{skip}, ] <- {pred}[{skip}, ] <- NA")
    return lines
