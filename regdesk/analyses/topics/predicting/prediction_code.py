"""The R code behind a table of predictions."""

import numpy as np

from regdesk.analyses.core.model import Model
from regdesk.analyses.core.r_blocks import level_argument
from regdesk.analyses.core.r_code import vcov_code
from regdesk.analyses.core.r_layout import r_vector, wrapped_call
from regdesk.analyses.topics.predicting.case_weights import CaseWeights
from regdesk.analyses.topics.predicting.new_data_code import predicting_model, spare_name, values_arguments
from regdesk.analyses.topics.predicting.prediction import Predictions
from regdesk.analyses.topics.predicting.scenarios import Scenarios
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_name, r_value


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
    if model.is_robust:
        lines += _robust_lines(model, fitted, new, weights)
    else:
        level = level_argument(model)
        weighted = weights and f", weights = {weights}"
        lines += [
            f'{conf} <- predict({fitted}, {new}, interval = "confidence"{level})',
            f'{pred} <- predict({fitted}, {new}, interval = "prediction"{level}{weighted})',
        ]
    if (unknown := np.isnan(predictions.values)).any():
        skip = spare_name("unknown", model)
        lines.append(wrapped_call(f"{skip} <- c", map(str, np.flatnonzero(unknown) + 1)))
        lines.append(f"{conf}[{skip}, ] <- {pred}[{skip}, ] <- NA")
    return lines


def _robust_lines(model: Model, fitted: str, new: str, weights: str) -> list[str]:
    v, x, fit, se, ends, conf, pred = (
        spare_name(name, model) for name in ("v", "X", "fit", "se", "ends", "conf", "pred")
    )
    predictors = f"delete.response(terms({fitted}))"
    return [
        f"{v} <- {vcov_code(model)}",
        f"{x} <- model.frame({predictors}, {new}, na.action = na.pass,",
        f"  xlev = {fitted}$xlevels)",
        f"{x} <- model.matrix(terms({x}), {x}, {fitted}$contrasts)[, colnames({v}), drop = FALSE]",
        f"{fit} <- predict({fitted}, {new}); {se} <- sqrt(rowSums({x} %*% {v} * {x}))",
        f"{ends} <- c(fit = 0, lwr = -1, upr = 1) * qt({r_value((1 + model.spec.level) / 2)}, "
        f"{model.test_df})",
        f"{conf} <- {fit} + {se} %o% {ends}",
        f"{pred} <- {fit} + sqrt({se}^2 + sigma({fitted})^2{weights and ' / ' + weights}) %o% {ends}",
    ]
