"""The check-up of a mixed model, and what is glaring enough to be said with every result."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.formula.deparse import deparse
from regdesk.models.checks import steps
from regdesk.models.checks.curvature import next_powers, power_gains, predictor_plot
from regdesk.models.checks.normality import normal_residuals
from regdesk.models.checks.overlap import collinearity
from regdesk.models.checks.spread import spread_trend
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.mixed.dispersion import dispersion, glaring_dispersion
from regdesk.models.mixed.generalised import GeneralisedMixedModel
from regdesk.models.mixed.group_checks import enough_groups, normal_groups, unusual_groups
from regdesk.models.mixed.model import MixedModel
from regdesk.models.mixed.slopes import differing_slopes, glaring_slope
from regdesk.models.r_code import model_name
from regdesk.results.charts import smooth
from regdesk.results.checks import Check, Verdict, qualified, weigh
from regdesk.results.plots import Axis, Plot, Points
from regdesk.results.result import AddModel, Offer
from regdesk.results.wording import percent, plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_CURVES_FITTED = 3
_SHARE_THAT_MATTERS = 0.01


def checks(model: MixedModel) -> list[Callable[[], Check]]:
    of_rows: list[Callable[[], Check]] = [
        partial(each, model) for each in (_spread, _normality, normal_groups)
    ]
    if isinstance(model, GeneralisedMixedModel):
        of_rows = [] if model.plain.is_binary else [partial(dispersion, model)]
    return [
        partial(differing_slopes, model),
        partial(_curvature, model),
        *of_rows,
        *(partial(each, model) for each in (unusual_groups, enough_groups, collinearity)),
    ]


def caveat(model: MixedModel) -> str:
    texts = [glaring_dispersion(model) if isinstance(model, GeneralisedMixedModel) else ""]
    if slope := glaring_slope(model):
        texts.insert(
            0,
            f"The {slope.text} clearly differs from one {slope.grouping.title} to another, and the model "
            "does not allow for that. So its p-value may be far too small, and its interval too narrow.",
        )
    return " ".join(filter(None, texts))


def _curvature(model: MixedModel) -> Check:
    """The fit without groups picks the likeliest predictors. A mixed model tests each one's power."""
    name, powers, found = "Curvature", next_powers(model), []
    plot = partial(DIAGNOSTICS["residuals"].plot, model)
    gains = dict(zip(powers, power_gains(model.plain, powers), strict=True)) if powers else {}
    tried = sorted((index for index in gains if not np.isnan(gains[index])), key=lambda index: -gains[index])
    if not tried:
        return Check(
            name,
            Verdict.FINE,
            "no line to bend",
            "No predictor enters as a plain line that could bend.",
            plot,
        )
    for index in tried[:_MOST_CURVES_FITTED]:
        node = model.schema.variables[index].node
        offer = steps.add_power(model, node, powers[index])
        assert isinstance(offer.step, AddModel)
        try:
            curved = model.refit(replace(offer.step.spec, name=f"{model.name}.curved"))
        except UserError:
            continue
        p_value = float(curved.p_values[curved.names.index(deparse(steps.raised(node, powers[index])))])
        if curved.n == model.n and not math.isnan(p_value):
            bend = float(np.var(curved.fixed_predictor - model.fixed_predictor))
            found.append((p_value, bend / model.residual_variance, index, offer))
    if not found:
        return Check(name, Verdict.UNKNOWN, "too few rows", "With a curve the model cannot be fitted.", plot)
    p_value, share, index, offer = min(found, key=lambda each: each[0])
    verdict = weigh(p_value * len(tried), share >= _SHARE_THAT_MATTERS)
    plot = partial(predictor_plot, model, index)
    labels = {each: plain_name(model.schema.variables[each].label) for each in tried}
    size = f"a curve explains {percent(min(share, 1))}"
    if verdict is Verdict.FINE:
        explanation = (
            f"The fit does not clearly improve with a further curve for {listed([*labels.values()])}."
        )
        return Check(name, verdict, size, f"{explanation} A missing interaction is not looked for.", plot)
    finding = f"The effect of {labels[index]} bends more than the model allows."
    consequence = (
        f"Predictions are off in some ranges of {labels[index]}, and its coefficient may hide a rise and a "
        "fall."
    )
    return Check(name, verdict, size, qualified(verdict, finding, consequence), plot, offers=[offer])


def _residuals_code(model: MixedModel) -> str:
    return f'residuals({model_name(model)}, "pearson")'


def _spread_plot(model: MixedModel) -> Plot:
    x, y = model.fitted, np.abs(model.scaled_residuals)
    axes = Axis("Fitted value, with the groups' effects"), Axis("Size of the standardised residual")
    return Plot(f"Spread of the residuals ({model.name})", *axes, (Points(x, y, model.rows), smooth(x, y)))


def _spread(model: MixedModel) -> Check:
    def offers(rises: bool) -> list[Offer]:
        return [
            *(steps.log_outcome(model) if rises else []),
            *[steps.bootstrap(model)] * (not model.is_crossed),
        ]

    code = f"cor.test(abs({_residuals_code(model)}), fitted({model_name(model)}))"
    fitted = model.fitted / math.sqrt(model.residual_variance)
    return spread_trend(model.scaled_residuals, fitted, code, partial(_spread_plot, model), offers)


def _normality(model: MixedModel) -> Check:
    return normal_residuals(model, model.scaled_residuals, _residuals_code(model), steps.log_outcome(model))
