"""The samples' amounts, each with what stands against trusting it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum

import numpy as np

from regdesk.analyses.calibrating.samples import Sample, on_model_scale
from regdesk.analyses.calibrating.standard_curve import StandardCurve
from regdesk.engine.arrays import Floats, ratio, sums_by
from regdesk.engine.distributions import f_p_value
from regdesk.results.advice import advice
from regdesk.results.wording import number, number_range
from regdesk.support.phrases import capitalised, listed
from regdesk.support.records import dataclass

_DISCORDANT_LEVEL = 0.001


class Doubt(StrEnum):
    """The gravest first."""

    NO_CURVE = "no standards"
    ONE_AMOUNT = "one standard"
    UNDEFINED = "undefined"
    NEVER = "never reached"
    TWICE = "reached twice"
    NO_DILUTION = "no dilution"
    DISCORDANT = "replicates disagree"
    ABOVE = "above range"
    BELOW = "below range"
    UNDETECTED = "below LOD"
    UNQUANTIFIED = "below LOQ"
    NONE = ""


@dataclass(frozen=True, eq=False)
class Unknown:
    sample: Sample
    mean: float
    """Of its responses, on the model's scale."""
    doubt: Doubt
    amount: float = np.nan
    low: float = np.nan
    high: float = np.nan
    """All three as measured, before the dilution is undone."""
    crossings: tuple[float, float] = (np.nan, np.nan)


def read_unknowns(curves: Sequence[StandardCurve], samples: Sequence[Sample]) -> list[Unknown]:
    counts = np.array([len(each.responses) for each in samples])
    scaled = on_model_scale(curves[0].model, np.concatenate([each.responses for each in samples]))
    owners = np.arange(len(samples)).repeat(counts)
    means = sums_by(owners, scaled) / counts
    squares = sums_by(owners, (scaled - means[owners]) ** 2)
    found = [Unknown(each, mean, Doubt.NO_CURVE) for each, mean in zip(samples, means, strict=True)]
    for place, curve in enumerate(curves):
        if own := [k for k, each in enumerate(samples) if each.curve == place]:
            read = _off_one_curve(
                curve, [samples[k] for k in own], means[own], counts[own].astype(np.float64), squares[own]
            )
            for k, each in zip(own, read, strict=True):
                found[k] = each
    return found


def _off_one_curve(
    curve: StandardCurve, samples: Sequence[Sample], y: Floats, counts: Floats, squares: Floats
) -> Iterator[Unknown]:
    times, first, last = curve.crossings(y)
    x = np.where(times == 1, first, np.nan)
    low, high = curve.interval(x, y, counts)
    rounding = 1e-10 * np.ptp(curve.amounts)
    excess = ratio(squares, (counts - 1) * curve.scatter_at(x) ** 2)
    applies = {
        Doubt.ONE_AMOUNT: np.full(len(y), len(curve.amounts) == 1),
        Doubt.UNDEFINED: np.isnan(y),
        Doubt.NEVER: times == 0,
        Doubt.TWICE: times > 1,
        Doubt.NO_DILUTION: np.isnan([each.dilution for each in samples]),
        Doubt.DISCORDANT: f_p_value(excess, counts - 1, curve.model.test_df) < _DISCORDANT_LEVEL,
        Doubt.ABOVE: x > curve.amounts[-1] + rounding,
        Doubt.BELOW: x < curve.amounts[0] - rounding,
        Doubt.UNDETECTED: x < curve.limits[0],
        Doubt.UNQUANTIFIED: x < curve.limits[1],
    }
    for k, sample in enumerate(samples):
        doubt = next((doubt for doubt, where in applies.items() if where[k]), Doubt.NONE)
        yield Unknown(sample, y[k], doubt, x[k], low[k], high[k], (first[k], last[k]))


def doubt_notes(curves: Sequence[StandardCurve], unknowns: Sequence[Unknown]) -> Iterator[str]:
    for doubt in Doubt:
        if doubt and (members := [each for each in unknowns if each.doubt is doubt]):
            labels = listed([*dict.fromkeys(each.sample.label for each in members)])
            yield f"{capitalised(doubt)} ({labels}): {_reason(doubt, curves, members)}"
    if any(each.sample.dilution < 1 for each in unknowns):
        yield (
            "A dilution below 1 makes the amount smaller, as for a concentrated sample."
            + advice(" For a tenfold dilution, give 10.")
        )
    if any(np.isinf([each.low, each.high]).any() for each in unknowns):
        yield "An interval has no end where the curve is too flat, or too uncertain, for the data to set one."


def _reason(doubt: Doubt, curves: Sequence[StandardCurve], members: Sequence[Unknown]) -> str:
    first = members[0]
    curve = curves[first.sample.curve or 0]
    name, outcome = curve.name, curve.model.outcome_label
    match doubt:
        case Doubt.NO_CURVE:
            return f"no standard has the same {listed(list(curve.group))}."
        case Doubt.ONE_AMOUNT:
            return f"its group's standards all have the same {name}, so there is no range to read in."
        case Doubt.UNDEFINED:
            return f"{outcome} has no value for such a response."
        case Doubt.NEVER if curve.model.undetermined.any():
            return "the fitted curve does not get there, but the standards do not show where it levels off."
        case Doubt.NEVER:
            bounds = {
                f"{outcome} goes no lower than about {number(span[0])}"
                if each.mean <= span[0]
                else f"{outcome} goes no higher than about {number(span[1])}"
                if each.mean >= span[1]
                else f"{outcome} skips that value"
                for each in members
                for span in [curves[each.sample.curve or 0].span]
            }
            return f"on the fitted curve {listed(sorted(bounds), 3)}, so no {name} gives that response."
        case Doubt.TWICE:
            return (
                f"the curve turns, so that for {first.sample.label} {name} could be "
                f"{number(first.crossings[0])} or {number(first.crossings[1])}."
                + advice(" Measure another dilution, or fit only one side of the turn.")
            )
        case Doubt.NO_DILUTION:
            return "the dilution is missing or not above 0." + advice(" Enter 1 for an undiluted sample.")
        case Doubt.DISCORDANT:
            ends = number_range(float(first.sample.responses.min()), float(first.sample.responses.max()))
            return (
                f"they differ far more than the standards do ({first.sample.label}: {ends}), so their mean "
                "may be wrong and its interval is too narrow." + advice(" Look for a slip, or measure again.")
            )
        case Doubt.ABOVE:
            return f"{name} is extrapolated beyond the highest standard." + advice(
                " Add standards that reach further or, if it is a concentration, dilute the sample."
            )
        case Doubt.BELOW:
            return f"{name} is extrapolated below the lowest standard." + advice(
                " Report it as less than that."
            )
        case Doubt.UNDETECTED:
            return "the response cannot be told from that of a blank."
    return "it is detected, but too near a blank for the amount to be reliable."
