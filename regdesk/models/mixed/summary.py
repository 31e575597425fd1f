"""lmerTest's `summary`, and lme4's for a generalised model."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import t_p_value
from regdesk.engine.quantiles import quantiles
from regdesk.formula.deparse import deparse
from regdesk.formula.syntax import Call, Constant, Node, call
from regdesk.models.coefficients import estimate_fields, term_field, wald_fields
from regdesk.models.few_groups import has_few_groups
from regdesk.models.glm.summary import event_parts, glm_call
from regdesk.models.mixed.generalised import GeneralisedMixedModel
from regdesk.models.mixed.linear import LinearMixedModel
from regdesk.models.mixed.model import MixedModel
from regdesk.models.r_blocks import intervals_code
from regdesk.models.r_code import fitting_call, model_name
from regdesk.models.random_words import simpler_models
from regdesk.models.ratios import ratio_parts
from regdesk.results import heads
from regdesk.results.result import Field, Layout, Note, Part, RCall, ResultTable, Role, Verbatim
from regdesk.support.phrases import capitalised

_CONSOLE_WIDTH = 80
_MOST_CORRELATED = 12
_SAME_ERROR = 1e-6
_WORST_CONDITION_FOR_R = 30
_FEW_GROUPS = (
    "With so few groups, R's z tests give p-values that are too small. Use the table under them, "
    "“Allowing for few groups”."
)
_HEADINGS = {
    "REML": "Linear mixed model fit by REML. t-tests use Satterthwaite's method [\nlmerModLmerTest]",
    "ML": "Linear mixed model fit by maximum likelihood . t-tests use Satterthwaite's\n"
    "  method [lmerModLmerTest]",
    "Laplace": "Generalized linear mixed model fit by maximum likelihood (Laplace\n"
    "  Approximation) [glmerMod]",
    "quadrature": "Generalized linear mixed model fit by maximum likelihood (Adaptive\n"
    "  Gauss-Hermite Quadrature, nAGQ = {}) [glmerMod]",
}
_CALL_LINES = {
    "formula": "Formula:",
    "data": "   Data:",
    "weights": "Weights:",
    "control": "Control:",
    "subset": " Subset:",
}


def lmer_call(model: LinearMixedModel) -> Call:
    method: dict[str, Node] = {"REML": Constant(False)} if model.spec.ml else {}
    return fitting_call(
        "lmerTest::lmer", model, **method, **_start(model, model.sigma), control=call("lmer_fully")
    )


def glmer_call(model: GeneralisedMixedModel) -> Call:
    plain = glm_call(model.plain.rebound(model.spec, model.table))
    named = {
        key: node
        for key, node in zip(plain.keywords, plain.arguments, strict=True)
        if key not in ("", "method")
    }
    nodes: dict[str, Node] = {"nAGQ": Constant(float(model.nodes))} if model.nodes > 1 else {}
    return call(
        "lme4::glmer", plain.arguments[0], **named, **nodes, **_start(model, 1.0), control=call("glmer_fully")
    )


def _start(model: MixedModel, sigma: float) -> dict[str, Node]:
    """lme4 goes astray where slopes are of predictors in awkward units, so it then starts at the answer."""
    sizes = np.concatenate([np.linalg.svd(part.columns.lines, compute_uv=False) for part in model.parts])
    if max(sizes.max(), 1 / sizes.min()) < _WORST_CONDITION_FOR_R:
        return {}
    values: list[float] = []
    for part in model.parts:
        upper = np.asarray(np.linalg.qr((part.columns.lines @ part.factor).T / sigma, mode="r"))
        upper *= np.where(upper.diagonal() < 0, -1, 1)[:, None]
        values += upper[np.triu_indices(len(upper))].tolist()
    return {"start": call("list", theta=call("c", *(Constant(float(f"{value:.12g}")) for value in values)))}


def summary_parts(model: MixedModel) -> Iterator[Part]:
    if isinstance(model, GeneralisedMixedModel):
        yield from event_parts(model.plain.rebound(model.spec, model.table))
    lacks_constants = (
        isinstance(model, GeneralisedMixedModel) and model.nodes > 1 and not model.plain.is_binary
    )
    code = f"{'summary_in_full' if lacks_constants else 'summary'}({model_name(model)})"
    # The correlations would stand between R's tests and those that replace them.
    is_corrected = has_few_groups(model)
    yield RCall(f"print({code}, correlation = FALSE)" if is_corrected else code)
    yield Verbatim("\n".join([_heading(model), *_call_lines(model), ""]))
    yield _fit_table(model)
    yield Verbatim("\nScaled residuals: ")
    labels = Field("statistic", "", ["Min", "1Q", "Median", "3Q", "Max"], Role.LABEL)
    quartiles = Field("value", "Residual", quantiles(model.scaled_residuals, [0, 0.25, 0.5, 0.75, 1]))
    yield ResultTable("residuals", "Scaled residuals", (labels, quartiles), Layout.QUARTILES, digits=4)
    yield Verbatim("\nRandom effects:")
    yield _random_table(model)
    counts = "; ".join(
        dict.fromkeys(f"{deparse(p.columns.term.groups)}, {p.grouping.count}" for p in model.parts)
    )
    yield Verbatim(f"Number of obs: {model.n}, groups:  {counts}")
    if is_corrected:
        yield Note(_FEW_GROUPS, about=("coefficients",), warns=True, published="")
    yield Verbatim(f"\n{'Fixed effects:' if model.rank else 'No fixed effects'}")
    if model.rank:
        title = f"{capitalised(model.kind.title)} model of {model.outcome_caption}"
        fields = _glmer_fields(model) if is_corrected else estimate_fields(model)
        yield ResultTable("coefficients", title, (term_field(model), *fields), Layout.COEFFICIENTS)
    if 1 < model.rank <= _MOST_CORRELATED:
        if is_corrected:
            yield replace(_correlation_table(model), layout=Layout.HIDDEN)
        else:
            yield from (Verbatim("\nCorrelation of Fixed Effects:"), _correlation_table(model))
    yield Verbatim("")
    if is_corrected:
        yield from _few_group_parts(model)
    yield from ratio_parts(model, model.confidence_intervals(), intervals_code(model), profiled=False)
    yield from simpler_models(model)


def _glmer_errors(model: MixedModel) -> Floats:
    errors = np.full(len(model.names), np.nan)
    errors[model.estimable] = np.linalg.norm(model.root_covariance, axis=1)
    return errors


def _glmer_fields(model: MixedModel) -> tuple[Field, ...]:
    errors = _glmer_errors(model)
    z_values = model.coefficients / errors
    return wald_fields(model.coefficients, errors, "z", z_values, t_p_value(z_values, np.inf))


def _few_group_parts(model: MixedModel) -> Iterator[Part]:
    changed = np.flatnonzero(model.std_errors > (1 + _SAME_ERROR) * _glmer_errors(model))
    fields = tuple(
        replace(field, values=[field.values[place] for place in changed.tolist()])
        for field in (term_field(model), *estimate_fields(model))
    )
    yield RCall(f"printCoefmat(few_group_tests({model_name(model)}, changed = TRUE))")
    yield Verbatim("Allowing for few groups (use these in place of the z tests above):")
    yield ResultTable("few.groups", "Tests that allow for few groups", fields, Layout.COEFFICIENTS)


def _heading(model: MixedModel) -> str:
    if not isinstance(model, GeneralisedMixedModel):
        return _HEADINGS["ML" if model.spec.ml else "REML"]
    heading = _HEADINGS["quadrature"].format(model.nodes) if model.nodes > 1 else _HEADINGS["Laplace"]
    return f"{heading}\n Family: {model.kind.name}  ( {model.plain.link.name} )"


def _call_lines(model: MixedModel) -> Iterator[str]:
    """Filled as R's `cat` fills them."""
    whole = model.kind.r_call(model)
    arguments = dict(zip(("formula", *whole.keywords[1:]), whole.arguments, strict=True))
    for key, line in _CALL_LINES.items():
        if key in arguments:
            for piece in deparse(arguments[key], cutoff=60).split("\n"):
                if len(line) + 1 + len(piece) > _CONSOLE_WIDTH:
                    yield f"{line} "
                    line = piece
                else:
                    line += f" {piece}"
            yield line


def _fit_table(model: MixedModel) -> ResultTable:
    """One row, with broom.mixed's `glance` names."""
    is_reml = isinstance(model, LinearMixedModel) and not model.spec.ml
    fields = (
        Field("method", "Method", [model.method], Role.TEXT),
        Field(
            "REMLcrit" if is_reml else "deviance",
            "REML criterion" if is_reml else "Deviance",
            [model.deviance],
        ),
        Field("AIC", None if is_reml else "AIC", [model.aic]),
        Field("BIC", None if is_reml else "BIC", [model.bic]),
        Field("logLik", None, [model.log_likelihood]),
        Field("df.residual", None, [model.n - model.parameter_count], Role.COUNT),
        Field("sigma", None, [model.sigma if isinstance(model, LinearMixedModel) else 1.0]),
        Field(
            "r.squared.marginal", heads.head("R2m", "Marginal *R*²"), [model.marginal_r_squared], Role.BOUNDED
        ),
        Field(
            "r.squared.conditional",
            heads.head("R2c", "Conditional *R*²"),
            [model.conditional_r_squared],
            Role.BOUNDED,
        ),
        Field("icc", "ICC", [model.icc], Role.BOUNDED),
        Field("nobs", heads.N, [model.n], Role.COUNT),
    )
    return ResultTable("fit", "Model fit", fields, Layout.MIXED_FIT)


def _random_table(model: MixedModel) -> ResultTable:
    """A line for each effect, with its correlations with the earlier ones of its term."""
    widest, lines = max(len(part.factor) for part in model.parts), []
    for part in model.parts:
        for place, name in enumerate(part.columns.names):
            earlier = part.correlations[place, :place].tolist() + [math.nan] * (widest - 1 - place)
            lines.append((part.columns.label, name, part.covariance[place, place], *earlier))
    if isinstance(model, LinearMixedModel):
        lines.append(("Residual", "", model.sigma**2, *[math.nan] * (widest - 1)))
    groups, names, variances, *correlations = zip(*lines, strict=True)
    fields = (
        Field("group", heads.head("Groups", "Groups"), groups, Role.TEXT),
        Field("term", heads.head("Name", "Effect"), names, Role.TEXT),
        Field("variance", "Variance", variances),
        Field("std.dev", heads.head("Std.Dev.", "*SD*"), np.sqrt(variances)),
        *(
            Field(
                f"correlation.{place}",
                heads.head("Corr" * (place == 1), "*r*" + f" with effect {place}" * (widest > 2)),
                each,
                Role.BOUNDED,
            )
            for place, each in enumerate(correlations, start=1)
        ),
    )
    return ResultTable("random", "Variances of the random effects", fields, Layout.RANDOM_EFFECTS)


def _correlation_table(model: MixedModel) -> ResultTable:
    units = model.root_covariance / np.linalg.norm(model.root_covariance, axis=1, keepdims=True)
    names = [model.names[column] for column in model.estimable]
    fields = (
        Field("term", "", names, Role.LABEL),
        *(Field(f"with.{at + 1}", name, units @ units[at], Role.BOUNDED) for at, name in enumerate(names)),
    )
    return ResultTable("correlations", "Correlations of the estimates", fields, Layout.FIXED_CORRELATIONS)
