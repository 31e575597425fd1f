"""The R code behind a table of predictions."""

import math

import numpy as np

from regdesk.analyses.predicting.case_weights import CaseWeights
from regdesk.analyses.predicting.new_data_code import (
    error_arguments,
    predicting_model,
    spare_name,
    values_arguments,
)
from regdesk.analyses.predicting.prediction import Predictions
from regdesk.analyses.predicting.scenarios import Scenarios
from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.glm.links import Link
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
    if not (scenarios.rows or scenarios.implied) and scenarios.data_rows is None:
        arguments = values_arguments(predictors, scenarios.typed | scenarios.held)
        return wrapped_call(f"{name} <- expand.grid", arguments)
    arguments = values_arguments(predictors, scenarios.given() | scenarios.held)
    awkward = any(r_name(column) != column for column in predictors)
    return wrapped_call(f"{name} <- data.frame", arguments + ["check.names = FALSE"] * awkward)


MEANS_FROM_LINK = {
    "logit": "plogis({})",
    "probit": "pnorm({})",
    "cloglog": "1 - exp(-exp({}))",
    "log": "exp({})",
    "inverse": "reciprocal_interval({})",
}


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
    function = (
        "predict_with"
        if model.is_robust or (needs_lower_tolerance(model) and not model.spec.imputations)
        else model.kind.r_function("predict")
    )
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
    return lines + _blanking(model, np.isnan(predictions.values), conf, pred)


def linked_interval_code(model: Model, link: Link, predictions: Predictions) -> list[str]:
    """Makes `conf`, from an interval on the scale of the link."""
    new, conf, linear = (spare_name(name, model) for name in ("new", "conf", "link"))
    lines, fitted = predicting_model(model)
    if model.spec.imputations:
        lines.append(f'{linear} <- predict({fitted}, {new}, interval = "confidence"{level_argument(model)})')
        ends = linear
    elif model.is_robust:
        df = f"df = {r_value(model.test_df)}{level_argument(model)}"
        arguments = [fitted, new, '"confidence"', f"vcov = {vcov_code(model)}", df]
        lines.append(wrapped_call(f"{linear} <- predict_with", arguments))
        ends = linear
    else:
        tail = f"{(1 + model.spec.level) / 2:.12g}"
        critical = f"qt({tail}, {model.test_df})" if math.isfinite(model.test_df) else f"qnorm({tail})"
        lines += [
            f"{linear} <- predict({fitted}, {new}, se.fit = TRUE)",
            f"{conf} <- {linear}$fit + {linear}$se.fit %o% c(fit = 0, lwr = -1, upr = 1) * {critical}",
        ]
        ends = conf
    lines.append(f"{conf} <- {MEANS_FROM_LINK[link.name].format(ends)}")
    return lines + _blanking(model, np.isnan(predictions.values), conf)


def group_intervals_code(model: Model, predictions: Predictions, rule: CaseWeights) -> list[str]:
    """Makes `conf` and `pred`, for a mixed model."""
    new, conf, pred = (spare_name(name, model) for name in ("new", "conf", "pred"))
    lines, fitted = predicting_model(model)
    is_weighted = model.spec.weights and model.outcome_scale.is_linear
    weighted = f", weights = {_weights_code(rule, predictions.weights, new)}" if is_weighted else ""
    lines += [
        f'{conf} <- predict_groups({fitted}, {new}, "confidence"{level_argument(model)})',
        f'{pred} <- predict_groups({fitted}, {new}, "prediction"{level_argument(model)}{weighted})',
    ]
    return lines + _blanking(model, np.isnan(predictions.values), conf, pred)


def chances_code(model: Model, predictions: Predictions) -> list[str]:
    """Makes `conf`, with a row for each category of each new row."""
    lines, fitted = predicting_model(model)
    conf, arguments = spare_name("conf", model), [fitted, spare_name("new", model), *error_arguments(model)]
    arguments[-1] += level_argument(model)
    unknown = np.isnan(predictions.values).repeat(len(model.outcome_scale.categories))
    making = wrapped_call(f"{conf} <- category_chances", arguments)
    return [*lines, making, *_blanking(model, unknown, conf)]


def _blanking(model: Model, unknown: Mask, *tables: str) -> list[str]:
    """R gives a number even for what cannot be estimated."""
    if not unknown.any():
        return []
    skip = spare_name("unknown", model)
    return [
        wrapped_call(f"{skip} <- c", map(str, np.flatnonzero(unknown) + 1)),
        "".join(f"{table}[{skip}, ] <- " for table in tables) + "NA",
    ]
