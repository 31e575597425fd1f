"""R's `summary(glm)` and `summary(glm.nb)`, and after it the ratios and pseudo-R²."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.engine.glm.links import LOG
from regdesk.formula.syntax import Call, Chain, Constant, Name, Node, call
from regdesk.models.coefficients import coefficient_parts
from regdesk.models.glm.model import CHANCE_MODELS, GlmModel
from regdesk.models.marginal_effects import exposure_name
from regdesk.models.r_blocks import robust_arguments
from regdesk.models.r_code import call_heading, fitting_call, model_name, rows_deleted_by_r
from regdesk.models.ratios import summary_ratio_parts
from regdesk.models.residual_table import residual_table
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import (
    ChangeModel,
    Field,
    Layout,
    Note,
    Offer,
    Part,
    RCall,
    ResultTable,
    Role,
    Verbatim,
)
from regdesk.results.wording import bounded, plain_name
from regdesk.support.phrases import listed

_WIDEST_LOG_EXPOSURE = 10


def glm_call(model: GlmModel) -> Call:
    """R's own fitters stop early, so the call names one of ours."""
    kind = model.kind
    if kind.has_theta:
        return fitting_call("glm_nb", model)
    family: Node = Name(kind.r_family)
    if model.link.name not in ("logit", "inverse") and len(kind.links) > 1:
        family = call(kind.r_family, link=Constant(model.link.name))
    shared = fitting_call("glm", model)
    formula, named = shared.arguments[0], dict(zip(shared.keywords[1:], shared.arguments[1:], strict=True))
    if model.event:
        assert isinstance(formula, Chain)
        formula = replace(formula, operands=(model.event.r_outcome, *formula.operands[1:]))
    # R prints the arguments in the order that `glm` declares them.
    last = {"contrasts": named.pop("contrasts")} if "contrasts" in named else {}
    method = Constant("fit_firth" if model.spec.firth else "fit_fully")
    return call("glm", formula, family=family, **named, method=method, **last)


def model_title(model: GlmModel) -> str:
    """'Logistic regression'."""
    title = CHANCE_MODELS.get(model.link.name, model.kind.title)
    title = f"Firth's {title}" if model.spec.firth else title
    title = f"{model.kind.title} {title}" if model.event and model.kind.is_quasi else title
    return f"{title[0].upper()}{title[1:]} regression"


def summary_parts(model: GlmModel) -> Iterator[Part]:
    function = "summary_with" if model.is_robust else "summary"
    arguments = robust_arguments(model)
    outcome = f"whether {model.event.text}" if model.event and model.is_binary else model.outcome_caption
    yield from event_parts(model)
    yield RCall(wrapped_call(function, [model_name(model), *arguments]))
    yield call_heading(model)
    yield Verbatim("Deviance Residuals: ")
    residuals = residual_table(model, "Deviance residuals", model.deviance_residuals)
    yield replace(residuals, layout=Layout.QUARTILES, gap=2)
    per = f" per unit of {exposure}" if (exposure := exposure_name(model)) else ""
    yield from coefficient_parts(model, f"{model_title(model)} of {outcome}{per}")
    yield _fit_table(model)
    if math.isfinite(model.dispersion) and not model.is_perfect:
        yield from summary_ratio_parts(model, model.summary_has_profiles)
    if shares := model.pseudo_r_squared:
        yield RCall(f"pseudo_r_squared({model_name(model)})")
        fields = (
            Field("measure", "", list(shares), Role.LABEL),
            Field("pseudo.r.squared", heads.head("R²", "*R*²"), list(shares.values()), Role.BOUNDED),
        )
        yield ResultTable("pseudo.r.squared", "Pseudo-R²", fields, Layout.VECTOR, decimals=4)


def event_parts(model: GlmModel) -> Iterator[Part]:
    """Before the numbers, since their signs cannot be read without it."""
    if not (event := model.event) or not event.others:
        return
    chance = f"a trial counts as {event.text}"
    if model.is_binary:
        chance = f"{event.text} ({int(model.frame.observed.sum()):,} of {model.n:,} {model.table.unit}s)"
    count = (
        f"The event occurred in {int(model.frame.observed.sum()):,} {model.table.unit}s." * model.is_binary
    )
    yield Note(
        f"The model is of the chance that {chance}, rather than {listed(event.others)}.", published=count
    )
    if len(event.others) == 1:
        other = event.others[0]
        yield Offer(f"Make {other} the event instead", ChangeModel(replace(model.spec, event=other)))


def _fit_table(model: GlmModel) -> ResultTable:
    """One row, with broom's `glance` names."""
    has_theta = model.kind.has_theta
    fields = [
        Field("family", None, [model.kind.r_family], Role.TEXT),
        Field("link", None, [model.link.name], Role.TEXT),
        Field("event", None, [model.event and model.event.level], Role.TEXT),
        Field(
            "dispersion", None if model.known_dispersion else "Dispersion", [model.dispersion], unit_free=True
        ),
        Field("null.deviance", "Null deviance", [model.null_deviance]),
        Field("df.null", None, [model.null_df], Role.COUNT),
        Field("deviance", "Residual deviance", [model.deviance]),
        Field("df.residual", heads.head("Resid. Df", "Residual *df*"), [model.df], Role.COUNT),
        Field("logLik", None, [model.log_likelihood]),
        Field("AIC", None if model.kind.is_quasi else "AIC", [model.aic]),
        Field("BIC", None, [model.bic]),
        *[
            Field("theta", "θ", [model.theta], unit_free=True),
            Field("SE.theta", heads.head("SE", "*SE* of θ"), [model.theta_error], unit_free=True),
        ]
        * has_theta,
        Field("nobs", heads.N, [model.n], Role.COUNT),
        Field("n.missing", None, [rows_deleted_by_r(model)], Role.COUNT),
        Field("iterations", None, [model.solution.steps], Role.COUNT),
    ]
    return ResultTable("fit", "Model fit", tuple(fields), Layout.DEVIANCES)


def headline(model: GlmModel) -> str:
    """Named, since no pseudo-R² can be set beside a linear model's R²."""
    if not model.event and math.isfinite(model.aic):
        # The share of deviance falls when an exposure or a better family improves the null model too.
        return f"AIC {model.aic:,.1f}"
    for name, share in model.pseudo_r_squared.items():
        return f"{name} R² {bounded(share, 3)}"
    return "no predictors" if model.schema.intercept else "no intercept"


def fit_notes(model: GlmModel) -> Iterator[str]:
    for index in model.schema.formula.offsets if model.link is LOG else ():
        match model.schema.variables[index].node:
            case Call(_, (Name(name),)) if np.ptp(model.design.variable(index)) > _WIDEST_LOG_EXPOSURE:
                yield (
                    f"An offset is on the log scale. If {name} is an exposure, such as a time or a "
                    "population, the model needs its logarithm" + advice(": choose it as the exposure") + "."
                )
    if model.settles_every_row:
        yield (
            "The predictors settle the outcome in every row, so the sizes of these estimates come from "
            "Firth's penalty and not from the data."
            + advice(" Check that no predictor is a consequence of the outcome.")
        )
    if model.kind.is_quasi and model.is_binary and model.frame.weights is None:
        yield "A single yes or no cannot be overdispersed, so a binomial model suits this outcome better."
    if not model.df:
        undefined = "" if model.known_dispersion else " Standard errors, tests and intervals are undefined."
        yield f"There are as many coefficients as rows, so nothing is left to test the fit with.{undefined}"
    elif model.is_perfect:
        outcome = plain_name(model.outcome_label)
        yield (
            f"The model gives {outcome} exactly: the residuals are only rounding, so the tests mean nothing."
        )
