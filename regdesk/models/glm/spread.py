"""Does the outcome vary as its family says: as widely, and with as many zeros?"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, total
from regdesk.engine.distributions import chi_squared_p_value, t_p_value
from regdesk.engine.glm.families import Gamma
from regdesk.engine.special import special
from regdesk.formula.syntax import Chain, Constant, Name, call
from regdesk.models.checks import steps
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.glm.model import GlmModel
from regdesk.models.glm.outcomes import as_kind
from regdesk.models.parts import sampled
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.checks import ALARM_LEVEL, Check, Verdict, qualified, tested, weigh
from regdesk.results.plots import Axis, Bars, Ink, Line, Plot
from regdesk.results.result import AddModel, ChangeModel, Offer, RCall
from regdesk.results.wording import number, plain_name

_DISPERSION, _ZEROS = "Dispersion", "Zeros"
_EXCESS_THAT_MATTERS, _LACK_THAT_MATTERS = 1.4, 0.6
_VARIANCE_RATIO_THAT_MATTERS = 1.7
_ZERO_SHARE_THAT_MATTERS = 0.05
_FEWEST_IN_HALF = 5
_MOST_COUNTS_PLOTTED = 20


def _cases(model: GlmModel) -> Floats:
    return np.ones(model.n) if model.case_weights is None else model.case_weights


def dispersion_ratio(model: GlmModel, leverage: Floats) -> tuple[float, float]:
    """The variance over the family's, and the df of the χ² that it follows when multiplied by them.

    It is Pearson's, with Farrington's correction, and with less say for rows whose tiny means would make it
    erratic. Where counts are large it is Pearson's own.
    """
    trials = 1.0 if model.trials is None else model.trials
    variances = trials * model.family.variance(model.fitted)
    misses, slopes = trials * model.residuals, 1.0 if model.trials is None else 1 - 2 * model.fitted
    pairs = 1.0 if model.trials is None else 1 - 1 / model.trials
    says, cases = (np.asarray(pairs) > 0) / (1 + variances), _cases(model)
    free = np.maximum(cases - leverage, 0) * says * variances
    expected, variance = float(free.sum()), float(free @ (says * variances * pairs))
    if variance < 1e-9:
        return math.nan, 0.0
    observed = float((cases * says) @ (misses * (misses - slopes)))
    return max(observed / expected, 0.0), expected**2 / variance


def fixed_dispersion(model: GlmModel) -> Check:
    """Of a Poisson model, or a binomial one of successes out of trials."""
    plot, (ratio, df) = partial(DIAGNOSTICS["qq"].plot, model), dispersion_ratio(model, model.leverage)
    if df < 1:
        explanation = "Too few rows or events are left to measure how much the outcome varies."
        return Check(_DISPERSION, Verdict.UNKNOWN, "too few rows", explanation, plot)
    above = float(chi_squared_p_value(ratio * df, df))
    p_value, family = 2 * min(above, 1 - above), model.kind.title
    code = RCall(f"dispersion_test({model_name(model)})")
    heading = heads.head("dispersion", "Dispersion")
    tests = [tested("dispersion", "Pearson's test, adjusted for small counts", code, heading, ratio, p_value)]
    verdict = weigh(p_value, not _LACK_THAT_MATTERS < ratio < _EXCESS_THAT_MATTERS)
    size = f"variance × {number(ratio, 2)}"
    if verdict is Verdict.FINE:
        explanation = f"The counts vary around the fit about as much as a {family} model expects."
        return Check(_DISPERSION, verdict, size, explanation, plot, tests)
    finding = (
        f"The counts have {number(ratio, 2)} times the variance that a {family} model expects "
        f"({'over' if ratio > 1 else 'under'}dispersion)."
    )
    if model.is_robust and verdict is not Verdict.SLIGHT:
        allowed = "The model's standard errors allow for that; its AIC and likelihood do not."
        return Check(_DISPERSION, Verdict.HANDLED, size, f"{finding} {allowed}", plot, tests)
    consequence = (
        f"Standard errors should be about {number(math.sqrt(ratio), 2)} times as large, so "
        f"{'p-values are too small and intervals too narrow' if ratio > 1 else 'tests miss real effects'}."
    )
    offers = _negative_binomial(model) if ratio > 1 else []
    # A quasi family takes a weight for a precision, and has no penalty.
    if model.case_weights is None and not model.spec.firth:
        quasi = ChangeModel(replace(model.spec, kind=f"quasi{model.kind.name}"))
        offers.append(Offer(f"Use a quasi-{family} model", quasi))
    elif model.case_weights is None:
        offers.append(steps.robust_errors(model))
    return Check(_DISPERSION, verdict, size, qualified(verdict, finding, consequence), plot, tests, offers)


def _negative_binomial(model: GlmModel) -> list[Offer]:
    """Only where it has a finite θ."""
    if model.event or model.kind.has_theta or model.spec.firth:
        return []
    if _cases(model) @ (np.square(model.residuals) - model.frame.observed) <= 0:
        return []
    return [Offer("Use a negative binomial model", as_kind(model.spec, "negative-binomial"))]


def estimated_dispersion(model: GlmModel) -> Check:
    """The amount of spread is estimated, but how it grows with the mean is still assumed."""
    plot, title = partial(DIAGNOSTICS["scale-location"].plot, model), model.kind.title
    allowed = f"A {title} model estimates how widely the outcome varies."
    middle = float(model.eta.mean())
    high, squares = model.eta > middle + 1e-9 * (1 + abs(middle)), np.square(model.weighted_residuals)
    halves = squares[high], squares[~high]
    if np.ptp(model.eta) < 1e-9:
        return Check(_DISPERSION, Verdict.HANDLED, "estimated by the model", allowed, plot)
    if min(map(len, halves)) < _FEWEST_IN_HALF or model.case_weights is not None:
        reason = "too few rows" if model.case_weights is None else "rows are weighted"
        explanation = f"{allowed} Whether that grows with the mean as it assumes was not tested: {reason}."
        return Check(_DISPERSION, Verdict.UNKNOWN, reason, explanation, plot)
    means = np.array([max(half.mean(), 1e-300) for half in halves])
    errors = np.array([half.var(ddof=1) / len(half) for half in halves]) / np.square(means)
    df = errors.sum() ** 2 / (np.square(errors) / [len(half) - 1 for half in halves]).sum()
    t = float(np.log(means[0] / means[1]) / np.sqrt(errors.sum()))
    code = RCall(f"spread_test({model_name(model)})")
    name = "Test of the spread at high and low fitted values"
    test = tested("spread", name, code, heads.head("t", "*t*"), t, t_p_value(t, df))
    ratio = float(means.max() / means.min())
    # Squared residuals are so skewed that the test is bolder than its p-value says.
    verdict = weigh(test.p_value * 10, ratio >= _VARIANCE_RATIO_THAT_MATTERS)
    if verdict is Verdict.FINE:
        verdict = verdict if isinstance(model.family, Gamma) else Verdict.HANDLED
        explanation = f"{allowed} The spread grows with the mean about as it assumes."
        return Check(_DISPERSION, verdict, "estimated by the model", explanation, plot, [test])
    size = f"spread differs {number(math.sqrt(ratio), 2)}-fold"
    finding = (
        f"Beyond what a {title} model expects, the residuals are {number(math.sqrt(ratio), 2)} times as "
        f"spread out at {'high fitted values as at low' if t > 0 else 'low fitted values as at high'} ones."
    )
    if model.is_robust and verdict is not Verdict.SLIGHT:
        explanation = f"{finding} The model's standard errors allow for that."
        return Check(_DISPERSION, Verdict.HANDLED, size, explanation, plot, [test])
    consequence = "That does not bias the estimates, but their standard errors and p-values may be wrong."
    offers = [] if model.is_robust or model.lone_units else [steps.robust_errors(model)]
    return Check(_DISPERSION, verdict, size, qualified(verdict, finding, consequence), plot, [test], offers)


def _zeros_expected(model: GlmModel) -> tuple[float, float]:
    """Their number, and its variance given that the fit has followed the same rows."""
    cases, mean, theta, basis = _cases(model), model.fitted, model.theta, model.basis()
    spread = 1 + mean / theta
    chances = np.exp(-theta * np.log1p(mean / theta) if model.kind.has_theta else -mean)
    pulls = chances * np.sqrt(cases * mean / spread)
    followed = np.square(total(in_parallel(lambda rows: basis.block(rows) @ pulls[rows], basis.blocks))).sum()
    if model.kind.has_theta:
        slope = cases @ (chances * (1 - 1 / spread - np.log(spread)))
        followed += np.nan_to_num(slope * model.theta_error) ** 2
    whole = float(cases @ (chances * (1 - chances)))
    return float(cases @ chances), max(whole - float(followed), whole / 20)


def zeros(model: GlmModel) -> Check:
    """Of a Poisson or negative binomial model."""
    cases, plot = _cases(model), partial(_counts_plot, model)
    observed, (expected, variance) = float(cases @ (model.frame.observed == 0)), _zeros_expected(model)
    excess = observed - expected
    # A Poisson tail with the same variance, since a normal one is too short where few zeros are in doubt.
    p_value = min(2 * float(special().gammainc(variance + abs(excess), variance)), 1) if excess else 1.0
    code, heading = RCall(f"zeros_test({model_name(model)})"), heads.head("excess", "Excess zeros")
    tests = [tested("zeros", "Score test of the number of zeros", code, heading, excess, p_value)]
    large = abs(excess) >= max(_ZERO_SHARE_THAT_MATTERS * (cases.sum() - expected), 2)
    verdict = weigh(p_value, large, ALARM_LEVEL)
    size = f"{observed:,.0f} seen, {expected:,.0f} expected"
    if verdict is Verdict.FINE:
        return Check(
            _ZEROS, verdict, size, "There are about as many zeros as the model expects.", plot, tests
        )
    outcome, label = model.schema.formula.outcome, plain_name(model.outcome_label)
    finding = f"{label} is 0 in {observed:,.0f} {model.table.unit}s, where the model expects {expected:,.0f}."
    offers = _negative_binomial(model) if excess > 0 else []
    if excess > 0 and isinstance(outcome, Name):
        spec = as_kind(model.spec, "binomial").spec
        any_at_all = call("I", Chain((outcome, Constant(0.0)), (">",)))
        offers.append(
            Offer(
                f"Explain whether {label} is above 0", AddModel(steps.with_outcome(model, spec, any_at_all))
            )
        )
    if model.is_robust and verdict is not Verdict.SLIGHT:
        allowed = (
            "The model's standard errors allow for that. It describes the mean, not the chance of a zero."
        )
        return Check(_ZEROS, Verdict.HANDLED, size, f"{finding} {allowed}", plot, tests, offers)
    if not (model.is_robust or model.lone_units) and model.case_weights is None:
        offers.append(steps.robust_errors(model))
    cause = (
        "Overdispersion does that, and so do cases that could never have had a count."
        if excess > 0
        else "Underdispersion does that, and so does a study in which zeros go unrecorded."
    )
    consequence = f"The model may still describe the mean, but its standard errors may be wrong. {cause}"
    return Check(_ZEROS, verdict, size, qualified(verdict, finding, consequence), plot, tests, offers)


def _counts_plot(model: GlmModel) -> Plot:
    cases, some = _cases(model), sampled(model)
    counts = np.arange(min(model.frame.observed.max() + 1, _MOST_COUNTS_PLOTTED) + 1)
    seen = np.array([cases @ (model.frame.observed == count) for count in counts])
    outcomes, etas = np.meshgrid(counts, model.eta[some], indexing="ij")
    chances = np.exp(model.family.log_density(outcomes, etas))
    expected = np.average(chances, axis=1, weights=cases[some]) * cases.sum()
    return Plot(
        f"Counts seen (bars) and expected (line) ({model.name})",
        Axis(plain_name(model.outcome_label)),
        Axis("Cases"),
        (Bars(counts - 0.4, counts + 0.4, seen), Line(counts, expected, Ink.FIT)),
    )
