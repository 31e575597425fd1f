"""Many samples from a curved population, each fitted with straight lines."""

import math

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.learning.repeated_samples import (
    Population,
    coefficient_option,
    sampling_options,
)
from regdesk.data.table import Table
from regdesk.engine.simulation import X1_RANGE, X2_SHARE
from regdesk.results.plots import Ink
from regdesk.results.result import Reading, Result

_TO_NOTICE = (
    "The histograms look as tidy as those of a correct model, yet there is no true slope to mark: x1 acts "
    "along a curve where x2 is 1, and not at all where it is 0. The estimates centre on the best straight-"
    "line approximation. A larger sample pins that down more tightly, but does not make the model right."
)


def _best_linear(b1: float, b2: float) -> tuple[float, float, float]:
    """x1 and x2 are independent, so each slope is a simple one. For x ~ U(0, r), log x has slope 3/r."""
    x1_slope = b1 * X2_SHARE * 3 / X1_RANGE
    return b1 - x1_slope * X1_RANGE / 2, x1_slope, b2 + b1 * (math.log(X1_RANGE) - 2)


def compute(
    table: Table, b1: float, b2: float, noise: float, sample_size: int, reps: int, seed: int
) -> Result:
    code = f"{b2:g} * x2 + {b1:g} * log(x1)^x2".replace("+ -", "- ")
    population = Population(
        lambda x1, x2: b2 * x2 + b1 * np.log(x1) ** x2, code, _best_linear(b1, b2), "Best line", Ink.GUIDE
    )
    parts = population.sampled(noise, sample_size, reps, seed)
    return Result("Simulation: sampling from a wrong model", [*parts, Reading(_TO_NOTICE)])


ANALYSIS = Analysis(
    "wrong-model",
    "Sampling from a wrong model",
    "Draw many samples from the curve y = b2·x2 + b1·log(x1)^x2 + noise, where x1 runs from 0 to 5 and x2 "
    "is 0 or 1, but fit the straight y ~ x1 + x2 to each.",
    "",
    920,
    (
        coefficient_option("b1", "Strength of the curve (b1)", 2.0),
        coefficient_option("b2", "Step for x2 (b2)", 10.0),
        *sampling_options(samples=600),
    ),
    compute,
    place=Place.LESSONS,
)
