"""Least squares in exact rational arithmetic."""

import math
from fractions import Fraction

import numpy as np


def exact_fit(design, outcome, weights=None):
    """Coefficients and standard errors of a full-rank design (a line for each column), rounded once."""
    lines = [[Fraction(x) for x in line] for line in (*design.tolist(), outcome.tolist())]
    shares = [1] * len(outcome) if weights is None else [Fraction(w) for w in weights.tolist()]
    products = [[sum(w * a * b for w, a, b in zip(shares, u, v, strict=True)) for v in lines] for u in lines]
    return solve_products(products, len(outcome))


def solve_products(products, row_count):
    """The same from the exact cross-products of [design, outcome], by the sweep operator."""
    swept = [[Fraction(x) for x in row] for row in products]
    width = len(swept) - 1
    for k in range(width):
        pivot = swept[k][k]
        swept[k] = [x / pivot for x in swept[k]]
        swept[k][k] = 1 / pivot
        for i in range(width + 1):
            if i != k:
                multiple, swept[i][k] = swept[i][k], 0
                swept[i] = [a - multiple * b for a, b in zip(swept[i], swept[k], strict=True)]
    variance = swept[-1][-1] / (row_count - width) if row_count > width else math.nan
    errors = [math.sqrt(variance * swept[k][k]) for k in range(width)]
    return np.array([float(swept[k][-1]) for k in range(width)]), np.array(errors)


def correct_digits(values, truth):
    """Of the worst value; absolute where the truth is zero, as NIST counts them."""
    errors = np.abs(np.subtract(values, truth)) / np.where(np.equal(truth, 0), 1, np.abs(truth))
    return -math.log10(max(errors.max(), 1e-15))
