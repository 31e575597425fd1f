"""How often few groups give a false positive, and noise a false plateau.

python -m tests.benchmarks.error_rates [SAMPLES]
"""

import sys
from contextlib import suppress
from itertools import product

import numpy as np
from scipy.special import expit

from regdesk.support.errors import UserError
from tests.helpers.curves import shown_and_covering
from tests.helpers.models import fit, table_of

COVERED = {"half": (-2, 0, 1), "three quarters": (-2, 0.5, 1), "both plateaus": (-2, 2, 3)}
"""The logs of the first and last dose, and the replicates."""


def rejections(kind, groups, slopes_differ, samples):
    """The shares that our test and z reject, of a treatment of groups or a mean slope that is truly zero."""
    random, size, found = np.random.default_rng(groups), 30 if kind == "binomial" else 8, []
    g, x = np.repeat(np.arange(groups), size), np.tile(np.linspace(-1, 1, size), groups)
    formula = "y ~ x + (x | g)" if slopes_differ else "y ~ arm + x + (1 | g)"
    for _ in range(samples):
        levels, slopes = random.normal(0, 0.7, (2, groups))[:, g]
        eta = levels + slopes_differ * slopes * x
        y = random.binomial(1, expit(eta)) if kind == "binomial" else random.poisson(np.exp(1 + eta))
        with suppress(UserError):
            model = fit(table_of(y=y, x=x, arm=g % 2, g=[f"g{each}" for each in g]), formula, kind=kind)
            z = model.coefficients[1] / np.linalg.norm(model.root_covariance[1])
            found.append((model.p_values[1] < 0.05, abs(z) > 1.96))
    return *np.mean(found, axis=0), len(found)


if __name__ == "__main__":
    samples = int(sys.argv[1]) if sys.argv[1:] else 600
    for name, design in COVERED.items():
        shown, covers = shown_and_covering(*design, 5 * samples)
        print(f"{name}: EC50 shown in {shown.sum()} of {len(shown)}, and missed in {(shown & ~covers).sum()}")
    for slopes_differ, kind, groups in product((False, True), ("binomial", "poisson"), (6, 12, 30)):
        ours, by_z, count = rejections(kind, groups, slopes_differ, samples)
        tested = "a slope that differs" if slopes_differ else "between groups"
        print(f"{kind}, {groups} groups, {tested}: {ours:.1%} of {count}; by z {by_z:.1%}", flush=True)
