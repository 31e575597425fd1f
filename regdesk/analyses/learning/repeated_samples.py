"""What the two simulations of repeated sampling share."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regdesk.analyses.options import Number, Option, Seed
from regdesk.analyses.randomness import resampling_note, seed_code
from regdesk.engine.arrays import Floats
from regdesk.engine.simulation import X1_RANGE, X2_SHARE, sampled_estimates
from regdesk.formula.deparse import r_value
from regdesk.results import heads
from regdesk.results.charts import histogram
from regdesk.results.plots import Axis, Bars, Ink, Plot, PlotGrid, Rule
from regdesk.results.result import Field, Layout, Note, Part, RCall, ResultTable, Role
from regdesk.support.phrases import counted
from regdesk.support.records import dataclass

_TERMS = ("(Intercept)", "x1", "x2")
# Axes keep at least this reach, so that a larger sample visibly narrows the histograms.
_LEAST_REACH = (6.0, 1.8, 5.0)


def coefficient_option(key: str, label: str, default: float) -> Number:
    return Number(key, label, default=default, low=-20, high=20, decimals=1)


def sampling_options(samples: int) -> tuple[Option, ...]:
    return (
        Number("noise", "Noise (standard deviation)", default=3.0, low=0, high=10, decimals=1),
        Number("sample_size", "Sample size", default=30, low=5, high=1000),
        Number("reps", "Samples", default=samples, low=20, high=5000),
        Seed(),
    )


@dataclass(frozen=True)
class Population:
    mean: Callable[[Floats, Floats], Floats]
    mean_code: str
    targets: tuple[float, float, float]
    """What a straight-line fit to the whole population would give."""
    target_name: str
    target_colour: Ink

    def sampled(self, noise: float, sample_size: int, reps: int, seed: int) -> list[Part]:
        estimates = sampled_estimates(self.mean, noise, sample_size, reps, seed)
        fields = (
            Field("term", "", _TERMS, Role.LABEL),
            Field("target", self.target_name, self.targets),
            Field("mean", heads.head("Mean.estimate", "Mean estimate"), estimates.mean(axis=1)),
            Field("sd", heads.head("SD", "*SD*"), estimates.std(axis=1, ddof=1)),
        )
        parts: list[Part] = [
            seed_code(seed),
            self._code(noise, sample_size, reps),
            ResultTable("estimates", "Estimates over the samples", fields, Layout.MATRIX, decimals=3),
            resampling_note(f"{reps:,} samples of {sample_size:,} rows", seed),
        ]
        if lost := reps - estimates.shape[1]:
            parts.append(Note(f"Left out, because x2 was the same in every row: {counted(lost, 'sample')}."))
        plots = tuple(self._histogram(line, draws) for line, draws in enumerate(estimates))
        return [*parts, PlotGrid("The estimates of each sample", plots, len(plots))]

    def _histogram(self, line: int, draws: Floats) -> Plot:
        target = self.targets[line]
        mark = Rule(x=target, slope=math.inf, colour=self.target_colour, label=self.target_name)
        bars = _spanning(histogram(draws), target - _LEAST_REACH[line], target + _LEAST_REACH[line])
        return Plot(_TERMS[line], Axis("Estimate"), Axis("" if line else "Samples"), (bars, mark))

    def _code(self, noise: float, sample_size: int, reps: int) -> RCall:
        targets = ", ".join(r_value(round(target, 6)) for target in self.targets)
        return RCall(
            f"repeated_samples(function(x1, x2) {self.mean_code},\n"
            f"  target = c({targets}), noise = {r_value(float(noise))}, n = {sample_size}, times = {reps},\n"
            f"  x1_range = {X1_RANGE:g}, x2_share = {X2_SHARE})"
        )


def _spanning(bars: Bars, low: float, high: float) -> Bars:
    """With an empty bar at each of two places, which the axis then takes in."""
    left, right = (np.concatenate([[low], edges, [high]]) for edges in (bars.left, bars.right))
    return replace(bars, left=left, right=right, heights=np.pad(bars.heights, 1))
