"""Standard errors and intervals from refitting the model to resamples of its rows."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.comparing.hypotheses import RestrictionText, restrictions_on
from regdesk.analyses.options import (
    Choice,
    CoefficientChoice,
    Flag,
    ModelChoice,
    Seed,
    coefficient_index,
)
from regdesk.analyses.randomness import Resamples, resampling_note, seed_code
from regdesk.analyses.resampling.bootstrap_joint import (
    JointTest,
    joint_code,
    joint_parts,
    joint_plot,
    joint_test,
)
from regdesk.analyses.resampling.bootstrapped import (
    Bootstrapped,
    bootstrap_fields,
    bootstrapped,
    lost_notes,
    refits_code,
    tail_levels,
    units_text,
)
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import r_value
from regdesk.formula.restrictions import zero_restrictions
from regdesk.models.coefficients import interval_fields
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.notes import error_notes, lone_units_text
from regdesk.models.parts import estimable_names, scale_text
from regdesk.models.r_blocks import intervals_code, level_argument, tests_code
from regdesk.models.r_code import model_name
from regdesk.models.random_effects import HasGroups
from regdesk.models.requirements import offering
from regdesk.models.term_coefficients import has_predictors
from regdesk.results import heads
from regdesk.results.charts import histogram
from regdesk.results.plots import Axis, Ink, Plot, PlotGrid, Rule
from regdesk.results.r_layout import r_vector
from regdesk.results.result import (
    Field,
    Layout,
    Note,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
    Verbatim,
)
from regdesk.results.wording import level_text, number_range
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_HISTOGRAMS = 12
_SIGMA = "Include the residual standard error (σ)"
_INTERVALS = {"percentile": "Percentile", "bca": "BCa"}


def compute(
    table: Table,
    model: Model,
    reps: int,
    seed: int,
    interval: str,
    sigma: bool,
    first: str | None,
    second: str | None,
    test: str,
) -> Result:
    linear = offering(LinearModel, model, _SIGMA) if sigma else None
    pair = _pair(model, first, second)
    # A lone slope is tested alone, since an intercept far from zero would make any pair significant.
    zeroed = model.estimable[pair] if pair or not has_predictors(model) else model.slopes
    hypotheses = [zero_restrictions(model.names, zeroed.tolist())] if len(zeroed) else []
    hypotheses += [restrictions_on(model, test)] if test.strip() else []
    boot = bootstrapped(model, reps, seed)
    spread = _classical_sigma(linear) if linear else None
    ends = boot.intervals(bca=interval == "bca")
    tests = [joint_test(boot, restrictions) for restrictions in hypotheses]
    parts: list[Part] = [
        _model_code(model, sigma),
        seed_code(seed),
        _resampling_code(model, reps, interval, sigma, tests),
        _coefficients(boot, ends, interval, spread),
        *_derived(boot, interval),
        _settings(boot, reps, seed, interval),
        *_notes(boot, ends[: model.rank + sigma], reps, seed, interval),
        Reading(_reading(boot, ends)),
        _histograms(boot, ends, pair, sigma),
    ]
    if tests:
        parts += [Verbatim("\nBootstrap joint test:"), *joint_parts(model, tests)]
    if pair:
        parts.append(joint_plot(boot, pair, tests[0]))
    kind = "bias-corrected and accelerated (BCa)" if interval == "bca" else "percentile"
    method = f"Bootstrap {kind} intervals came from {_drawn(model, reps)}."
    return Result(f"Bootstrap of {model.name}", parts, method=method)


def _derived(boot: Bootstrapped, interval: str) -> Iterator[Part]:
    if not has_predictors(boot.model):
        from regdesk.analyses.resampling.bootstrap_derived import derived_parts

        yield from derived_parts(boot, bca=interval == "bca")


def _drawn(model: Model, reps: int) -> str:
    if isinstance(model, HasGroups) and model.is_crossed:
        return f"{reps:,} outcomes simulated from the model"
    return f"{reps:,} resamples of the {units_text(model)}"


def _pair(model: Model, first: str | None, second: str | None) -> list[int]:
    """Places among the estimable coefficients; the first two slopes unless chosen. A curve has no slopes,
    and nobody supposes its parameters to be zero.
    """
    kept = model.estimable.tolist()
    chosen = {}
    for axis, name in enumerate((first, second)):
        if name:
            if (column := coefficient_index(model.names, name)) not in kept:
                raise UserError(f"{name} has no estimate (NA), so it cannot be plotted. Choose another.")
            chosen[axis] = kept.index(column)
    if len(set(chosen.values())) < len(chosen):
        raise UserError(f"The joint plot needs two different coefficients, and both are {first}.")
    if len(kept) < 2 or not (chosen or (has_predictors(model) and model.model_df > 1)):
        return []
    usual = np.flatnonzero(np.isin(kept, model.slopes)).tolist() if model.model_df > 1 else range(len(kept))
    others = (line for line in usual if line not in chosen.values())
    return [chosen[axis] if axis in chosen else next(others) for axis in range(2)]


def _classical_sigma(model: LinearModel) -> list[float]:
    """With its large-sample standard error, and its χ² interval. Both hold only for normal errors."""
    from scipy.special import chdtri

    tail = (1 - model.spec.level) / 2
    ends = (math.sqrt(model.fit.rss / chdtri(model.df, share)) for share in (tail, 1 - tail))
    return [model.sigma, model.sigma / math.sqrt(2 * model.df), *ends]


def _coefficients(boot: Bootstrapped, ends: Floats, interval: str, sigma: list[float] | None) -> ResultTable:
    model, names = boot.model, [*boot.model.names, *(["sigma"] if sigma else [])]
    classical = np.array([model.coefficients, model.std_errors, *model.confidence_intervals()])
    estimate, error, low, high = np.column_stack([classical, sigma]) if sigma else classical
    places = [*model.estimable, *range(len(model.names), len(names))]
    boot_error, boot_low, boot_high = resampled = np.full((3, len(names)), np.nan)
    resampled[:, places] = np.array([boot.std_errors, *ends.T])[:, : len(places)]
    own = tuple(interval_fields(model.spec.level, low, high))
    spread = Field("std.error", heads.head("Boot SE", "Bootstrap *SE*"), boot_error)
    fields = (
        Field("term", "", names, Role.LABEL),
        Field("estimate", heads.COEFFICIENT, estimate),
        Field("model.std.error", heads.SE, error),
        *bootstrap_fields(model, own, boot_low, boot_high, interval == "bca", [spread]),
    )
    title = f"Formula-based and bootstrap standard errors and {level_text(model.spec.level)} intervals"
    return ResultTable("coefficients", title, fields, Layout.MATRIX, digits=3)


def _settings(boot: Bootstrapped, reps: int, seed: int, interval: str) -> ResultTable:
    fields = (
        Field("reps", None, [reps], Role.COUNT),
        Field("lost", None, [boot.refits.lost], Role.COUNT),
        Field("seed", None, [seed], Role.COUNT),
        Field("units", None, [boot.model.unit_count], Role.COUNT),
        Field("interval", None, [interval], Role.TEXT),
    )
    return ResultTable("resamples", "Resamples", fields, Layout.HIDDEN)


def _model_code(model: Model, sigma: bool) -> RCall:
    name, level = model_name(model), level_argument(model)
    lines = [tests_code(model), intervals_code(model), *[f"sigma_interval({name}{level})"] * sigma]
    return RCall("\n".join(lines))


def _resampling_code(model: Model, reps: int, interval: str, sigma: bool, tests: list[JointTest]) -> RCall:
    level = level_argument(model)
    if isinstance(model, HasGroups):
        level = f", level = {r_vector(map(r_value, tail_levels(model).tolist()))}"
    settings = level + ", bca = TRUE" * (interval == "bca") + ", sigma = TRUE" * sigma
    lines = [refits_code(model, reps), f"bootstrap_intervals(refits{settings})", *joint_code(model, tests)]
    return RCall("\n".join(lines))


def _notes(boot: Bootstrapped, ends: Floats, reps: int, seed: int, interval: str) -> Iterator[Note]:
    model, lost = boot.model, boot.refits.lost
    yield resampling_note(f"{_INTERVALS[interval]} intervals from {_drawn(model, reps)}", seed, reps)
    if isinstance(model, HasGroups):
        yield Note(
            "Resamples of few groups vary too little, so the intervals are widened as t widens z. The "
            "bootstrap's standard errors and joint tests are not, and with under 30 groups are too hopeful."
        )
    if model.link_scale:
        yield Note(scale_text(model))
    yield from lost_notes(model, lost, reps)
    if np.isnan(boot.std_errors).any():
        yield Note(f"What rests on {lone_units_text(model)} alone has no bootstrap error or interval (NA).")
    if (np.isnan(ends[:, 0]) & ~np.isnan(boot.std_errors[: len(ends)])).any():
        yield Note("A BCa interval is undefined where nearly all resamples lie to one side of the estimate.")
    if model.rank > _MOST_HISTOGRAMS:
        yield Note(
            f"Histograms are drawn for {_MOST_HISTOGRAMS} coefficients, among them any in a joint plot."
        )
    yield from error_notes(model)


def _reading(boot: Bootstrapped, ends: Floats) -> str:
    model, kept = boot.model, boot.model.estimable
    names = np.array(estimable_names(model), dtype=object)
    errors, resampled, ends = model.std_errors[kept], boot.std_errors[: model.rank], ends[: model.rank]
    clarity = np.nan_to_num(np.abs(model.statistics[kept] + 0 * ends[:, 0]))
    line = int(np.where(np.isin(kept, model.slopes), clarity, -1).argmax())
    assumed = (
        "normal errors or equal variance" if isinstance(model, LinearModel) else "the model's own variance"
    )
    premise = f"The bootstrap does not assume {assumed}."
    if isinstance(model, HasGroups) and model.is_crossed:
        premise = (
            "Crossed groups cannot be drawn whole, so this bootstrap takes the model to be right, and "
            "cannot check it."
        )
    texts = [
        f"{premise} Its {level_text(model.spec.level)} interval for "
        f"the coefficient of {names[line]} runs from {number_range(*ends[line])}."
    ]
    if np.isnan(errors + resampled).any():
        return texts[0]
    larger, smaller = resampled > 1.2 * errors, resampled < 0.8 * errors
    for which, word in ((larger, "larger"), (smaller, "smaller")):
        if which.any():
            named = listed(names[which].tolist(), most=4)
            texts.append(f"Its standard error is over 20% {word} than the formula's for {named}.")
    if not (larger | smaller).any() and not (isinstance(model, HasGroups) and model.is_crossed):
        texts.append("Its standard errors are all within 20% of the formula's, which supports them.")
    low, high = (end[kept] for end in model.confidence_intervals())
    differ = ((low > 0) | (high < 0)) != ((ends[:, 0] > 0) | (ends[:, 1] < 0))
    if (differ := differ & ~np.isnan(ends[:, 0])).any():
        named = listed(names[differ].tolist(), most=4)
        texts.append(f"For {named}, only one of the two intervals includes zero, so draw no firm conclusion.")
    return " ".join(texts)


def _histograms(boot: Bootstrapped, ends: Floats, pair: list[int], sigma: bool) -> PlotGrid:
    model = boot.model
    names = [*estimable_names(model), "sigma"]
    lines = sorted(list(dict.fromkeys([*pair, *range(model.rank)]))[:_MOST_HISTOGRAMS])
    plots = []
    for line in [*lines, model.rank] if sigma else lines:
        limits = (Rule(x=end, slope=math.inf) for end in ends[line] if not math.isnan(end))
        estimate = Rule(x=boot.estimates[line], slope=math.inf, colour=Ink.FIT)
        plots.append(
            Plot(names[line], Axis(), Axis(), (histogram(boot.known_draws(line)), *limits, estimate))
        )
    title = f"Resampled estimates, with the estimate and its interval ({model.name})"
    return PlotGrid(title, tuple(plots), min(len(plots), 2 if len(plots) == 4 else 3))


ANALYSIS = Analysis(
    "bootstrap",
    "Bootstrap",
    "Refit the model to many resamples of its rows, for standard errors and intervals that assume less.",
    "Analyse/Resample",
    600,
    (
        ModelChoice(),
        Resamples(),
        Seed(),
        Choice(
            "interval", "Intervals", choices=tuple(_INTERVALS.items()), help="BCa corrects for bias and skew."
        ),
        Flag("sigma", _SIGMA, default=False, needs=LinearModel),
        CoefficientChoice("first", "Joint plot, across"),
        CoefficientChoice("second", "Joint plot, up"),
        RestrictionText(
            label="Also test", help="Optional restrictions to test together, such as: a = 0, b = c"
        ),
    ),
    compute,
)
