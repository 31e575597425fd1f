"""Data and comparisons for the tests of checking and resampling."""

import re

import numpy as np

from regdesk.formula.spec import ModelSpec
from tests.helpers.models import table_of
from tests.helpers.r_output import r_texts

AWKWARD = [
    ModelSpec("y ~ a + b + g"),
    ModelSpec("y ~ a * g + b", weights="w"),
    ModelSpec("y ~ 0 + a + b"),
    ModelSpec("y ~ a + b + total + g"),
    ModelSpec("y ~ a + g + offset(b)", weights="w"),
    ModelSpec("y ~ 0 + g + a", weights="w"),
]


def unbalanced(n, seed=1):
    """With gaps, zero weights, a determined column, skewed errors and clusters of unequal size."""
    random = np.random.default_rng(seed)
    a, b = random.normal(5, 2, n), random.lognormal(size=n)
    g = random.choice(["p", "q", "r"], n, p=[0.45, 0.3, 0.25])
    y = 1 + a + 0.05 * a**2 - b + (g == "q") + random.gamma(4, size=n)
    w = random.uniform(0.3, 3, n)
    w[[3, 8]], y[1], a[5] = 0, np.nan, np.nan
    site = (random.uniform(size=n) ** 2 * (n // 4)).astype(int)
    return table_of(y=y, a=a, b=b, total=a + b, g=g.tolist(), w=w, site=site)


def numbers_printed(*runs):
    """For each pair of a model and its result, every number that the result's R calls print."""
    texts = r_texts([(model.table, [model], result) for model, result in runs], digits=10)
    return [np.array(re.findall(r"-?\d+\.?\d*(?:e[-+]\d+)?", text), dtype=float) for text in texts]


def assert_among(values, printed, rel=1e-3, margin=0.0):
    for value in np.ravel(values):
        assert np.isnan(value) or np.abs(printed - value).min() <= rel * abs(value) + margin, (value, printed)
