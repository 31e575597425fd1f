"""How often the check-up alarms a correct model, and how often it catches a planted fault.

python -m tests.benchmarks.check_up_rates [RUNS]
"""

import sys

import regdesk  # noqa: F401  # isort: skip  Sets the BLAS thread count before numpy loads.
import numpy as np

from regdesk.analyses.check_up import check_up
from regdesk.analyses.topics.checks.verdict import Verdict
from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from tests.support.models import fit

SIZES = (30, 100, 1000, 10_000, 100_000)


def model_of(formula, weights=None, **columns):
    def column(name, values):
        if values.dtype.kind == "i":
            return Column(name, Kind.CATEGORICAL, values.astype(np.int32), tuple("pqr"))
        return Column.numeric(name, values)

    return fit(Table.of([column(*item) for item in columns.items()]), formula, weights=weights)


def groups(random, n):
    """Unbalanced, but with each level present."""
    return random.permutation(np.append([0, 1, 2] * 2, random.choice(3, n - 6, p=[0.55, 0.3, 0.15])))


def plain(random, n):
    a, b, c, error = random.normal(size=(4, n))
    return model_of("y ~ a + b + c", y=1 + a - b + error, a=a, b=b + a / 2, c=c)


def with_factor(random, n):
    (a, error), g = random.normal(size=(2, n)), groups(random, n)
    return model_of("y ~ a * g", y=g + a * (1 + g / 2) + error, a=a, g=g)


def skewed(random, n):
    a, b = random.lognormal(size=n), random.exponential(size=n)
    return model_of("y ~ a + b", y=a + b + random.normal(size=n), a=a, b=b)


def weighted(random, n):
    a, g = random.uniform(1, 5, n), groups(random, n)
    return model_of("y ~ a + g", "w", y=2 * a + g + a * random.normal(size=n), a=a, g=g, w=a**-2)


def polynomial(random, n):
    a, b = random.uniform(10, 20, (2, n))
    return model_of("y ~ a + I(a^2) + b", y=a**2 / 10 + b + random.normal(size=n), a=a, b=b)


def _with_errors(random, n, errors):
    a, b = random.uniform(-1, 1, (2, n))
    return model_of("y ~ a + b", y=10 * a + b + errors(a, b, random.normal(size=n)), a=a, b=b)


def curved(random, n):
    """A parabola, four error SDs deep, in the weaker predictor."""
    return _with_errors(random, n, lambda a, b, error: 4 * b**2 + error)


def fanned(random, n):
    """The error's SD grows twentyfold from one end of a predictor to the other."""
    return _with_errors(random, n, lambda a, b, error: 20 ** (a / 2) / 3 * error)


def lopsided(random, n):
    """Log-normal errors, with an SD of 1.25 in their logarithm."""
    return _with_errors(random, n, lambda a, b, error: np.exp(1.25 * error))


def drifting(random, n):
    """Each error keeps 0.85 of the one before."""
    return _with_errors(random, n, lambda a, b, error: np.convolve(error, 0.85 ** np.arange(80))[:n])


def slipped(random, n):
    """One row in a hundred, and at least one, is off by eight error SDs."""
    return _with_errors(random, n, lambda a, b, error: error + 8 * (random.permutation(n) < max(1, n // 100)))


def overlapping(random, n):
    """Two predictors correlate 0.99."""
    a, b, error = random.normal(size=(3, n))
    return model_of("y ~ a + b", y=a + error, a=a, b=a + b / 7)


CORRECT = (plain, with_factor, skewed, weighted, polynomial)
FAULTS = {
    curved: "Linearity",
    fanned: "Constant variance",
    lopsided: "Normality",
    drifting: "Independence",
    slipped: "Influential rows",
    overlapping: "Collinearity",
}


def alarm_rate(make, n, runs):
    """For a fault, only the alarm of its own check counts."""
    random, count = np.random.default_rng([n, *make.__name__.encode()]), 0
    for _ in range(runs):
        alarms = {check.name for check in check_up(make(random, n)) if check.verdict is Verdict.ALARM}
        count += FAULTS[make] in alarms if make in FAULTS else bool(alarms)
    return count / runs


def main(runs=1000):
    counts = [runs if n <= 1000 else runs // 10 for n in SIZES]
    print("| rows |", " | ".join(f"{n:,}" for n in SIZES), "|")
    print("| runs |", " | ".join(f"{count:,}" for count in counts), "|")
    for make in (*CORRECT, *FAULTS):
        rates = (f"{100 * alarm_rate(make, n, count):.1f}%" for n, count in zip(SIZES, counts, strict=True))
        print(f"| {make.__name__} |", " | ".join(rates), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
