"""Many samples from a population that the model describes exactly."""

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.learning.repeated_samples import (
    Population,
    coefficient_option,
    sampling_options,
)
from regdesk.data.table import Table
from regdesk.results.plots import Ink
from regdesk.results.result import Reading, Result

_TO_NOTICE = (
    "No one sample gives the true coefficients, but each histogram centres on the truth: the estimates are "
    "unbiased. Their spread is what a standard error estimates. Four times the sample size, or half the "
    "noise, about halves it."
)


def compute(
    table: Table, b0: float, b1: float, b2: float, noise: float, sample_size: int, reps: int, seed: int
) -> Result:
    code = f"{b0:g} + {b1:g} * x1 + {b2:g} * x2".replace("+ -", "- ")
    population = Population(lambda x1, x2: b0 + b1 * x1 + b2 * x2, code, (b0, b1, b2), "Truth", Ink.FIT)
    parts = population.sampled(noise, sample_size, reps, seed)
    return Result("Simulation: sampling from a correct model", [*parts, Reading(_TO_NOTICE)])


ANALYSIS = Analysis(
    "correct-model",
    "Sampling from a correct model",
    "Draw many samples from y = b0 + b1·x1 + b2·x2 + noise, where x1 runs from 0 to 5 and x2 is 0 or 1, "
    "and fit y ~ x1 + x2 to each.",
    "",
    910,
    (
        coefficient_option("b0", "True intercept (b0)", 10.0),
        coefficient_option("b1", "True slope of x1 (b1)", 2.0),
        coefficient_option("b2", "True slope of x2 (b2)", -1.0),
        *sampling_options(samples=400),
    ),
    compute,
    place=Place.LESSONS,
)
