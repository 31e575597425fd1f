"""How often pooled 95% intervals hold the truth, with values missing at random.

python -m tests.benchmarks.imputation_coverage [SAMPLES] [STUDY...]
"""

import sys

import numpy as np

from tests.helpers.gaps import STUDIES
from tests.helpers.models import fit

ROWS, IMPUTATIONS = 200, 10


def simulate(study, samples):
    """For each coefficient: its bias, that of the complete rows, and the share of intervals that cover."""
    lines = []
    for seed in range(samples):
        table, formula, settings, truth = STUDIES[study](np.random.default_rng(seed), ROWS)
        model = fit(table, formula, imputations=IMPUTATIONS, imputation_seed=seed + 10**6, **settings)
        low, high = model.confidence_intervals()
        complete = fit(table, formula, **settings).coefficients
        lines.append([model.coefficients - truth, complete - truth, (low <= truth) & (truth <= high)])
    return np.mean(lines, axis=0)


if __name__ == "__main__":
    for name in sys.argv[2:] or STUDIES:
        bias, complete, covered = simulate(name, int(sys.argv[1]) if sys.argv[1:] else 1000).round(3)
        print(f"{name}: cover {covered}, bias {bias}, bias of complete rows {complete}", flush=True)
