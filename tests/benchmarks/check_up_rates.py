"""How often the check-up alarms a correct model, and how often it catches a planted fault.

python -m tests.benchmarks.check_up_rates [RUNS] [linear | other]
"""

import sys

import regdesk  # noqa: F401  # isort: skip  Sets the BLAS thread count before numpy loads.
import numpy as np

from regdesk.analyses.checking.check_up import check_up
from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.results.checks import Verdict
from regdesk.support.errors import UserError
from tests.benchmarks import other_kinds
from tests.helpers.models import fit

SIZES = (30, 100, 1000, 10_000, 100_000)
OTHER_SIZES = (40, 150, 1000, 10_000)


def model_of(formula, weights=None, **columns):
    def column(name, values):
        if values.dtype.kind == "U":
            return Column.of_text(name, values.tolist())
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


def useless_groupings(random, n):
    """Six variables that could group the rows, and do not."""
    a, b, error = random.normal(size=(3, n))
    site = random.integers(max(6, n // 10), size=n)
    return model_of(
        "y ~ a + b + treated",
        y=a - b + error,
        a=a,
        b=b,
        treated=site % 2.0,
        site=site.astype(str),
        pair=random.permutation(n) // 2.0,
        day=random.integers(7, size=n).astype(str),
        age=random.integers(18, 70, n).astype(float),
        answer=random.integers(1, 8, n).astype(float),
        batch=np.arange(n) // 5.0,
    )


def omitted_score(random, n):
    """A seven-point score that matters is left out. It is a missing predictor, and no grouping."""
    a, other, error = random.normal(size=(3, n))
    score = np.clip(np.round(4 + a + other), 1, 7)
    return model_of("y ~ a", y=a + score / 2 + error, a=a, score=score)


def _in_groups(random, n, share, slopes=0.0):
    """Groups of five, in shuffled rows, named by whole numbers. Half of the groups are treated."""
    group = random.permutation(n) // 5
    (level, slope), (a, error) = random.normal(size=(2, n))[:, group], random.normal(size=(2, n))
    y = a * (1 + slopes * slope) + share**0.5 * level + (1 - share) ** 0.5 * error
    return model_of("y ~ a + treated", y=y, a=a, treated=group % 2.0, animal=group + 1.0)


def grouped(random, n):
    """Rows of a group correlate 0.7."""
    return _in_groups(random, n, 0.7)


def mildly_grouped(random, n):
    """They correlate 0.25, which makes the treatment's standard error 1.4 times as large."""
    return _in_groups(random, n, 0.25)


def slopes_by_group(random, n):
    """The groups have the same level, and slopes that differ with an SD of 1."""
    return _in_groups(random, n, 0, slopes=1)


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


def mildly_curved(random, n):
    return _with_errors(random, n, lambda a, b, error: 1.5 * b**2 + error)


def mildly_fanned(random, n):
    return _with_errors(random, n, lambda a, b, error: 3 ** (a / 2) * error)


def mildly_lopsided(random, n):
    return _with_errors(random, n, lambda a, b, error: np.exp(0.4 * error))


def mildly_drifting(random, n):
    return _with_errors(random, n, lambda a, b, error: np.convolve(error, 0.4 ** np.arange(80))[:n])


def mildly_slipped(random, n):
    return _with_errors(
        random, n, lambda a, b, error: error + 4.5 * (random.permutation(n) < max(1, n // 100))
    )


CORRECT = (plain, with_factor, skewed, weighted, polynomial, useless_groupings, omitted_score)
FAULTS = {
    curved: "Linearity",
    fanned: "Constant variance",
    lopsided: "Normality",
    drifting: "Independence",
    slipped: "Influential rows",
    overlapping: "Collinearity",
}
SUBTLER_FAULTS = {
    grouped: "Independence",
    mildly_grouped: "Independence",
    slopes_by_group: "Independence",
    mildly_curved: "Linearity",
    mildly_fanned: "Constant variance",
    mildly_lopsided: "Normality",
    mildly_drifting: "Independence",
    mildly_slipped: "Influential rows",
}


# Too few events is a fact of the data, so its alarm is never false.
_FACTS = {"Number of events", "Number of cases"}


def alarms(make, n, runs):
    """The checks that need attention, for each data set that can be fitted."""
    random = np.random.default_rng([n, *make.__name__.encode()])
    for _ in range(runs):
        try:
            model = make(random, n)
        except UserError:
            continue
        yield {check.name for check in check_up(model) if check.verdict is Verdict.ALARM} - _FACTS


def alarm_rate(make, n, runs):
    """For a fault, only the alarm of its own check counts."""
    own = (FAULTS | SUBTLER_FAULTS | other_kinds.FAULTS).get(make)
    return np.mean([own in found if own else bool(found) for found in alarms(make, n, runs)])


def main(runs="400", kinds="linear"):
    sizes, makers = {
        "linear": (SIZES, (*CORRECT, *FAULTS, *SUBTLER_FAULTS)),
        "other": (OTHER_SIZES, (*other_kinds.CORRECT, *other_kinds.FAULTS)),
    }[kinds]
    counts = [int(runs) if n <= 1000 else int(runs) // 10 for n in sizes]
    print("| rows |", " | ".join(f"{n:,}" for n in sizes), "|")
    print("| runs |", " | ".join(f"{count:,}" for count in counts), "|")
    for make in makers:
        rates = (f"{100 * alarm_rate(make, n, count):.1f}%" for n, count in zip(sizes, counts, strict=True))
        print(f"| {make.__name__} |", " | ".join(rates), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
