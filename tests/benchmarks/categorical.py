"""Ordinal and multinomial regression beside R's packages ordinal, MASS and nnet."""

import numpy as np

from tests.benchmarks import rivals
from tests.benchmarks.inputs import csv_file, numbers
from tests.benchmarks.summaries import report_summary

_ROWS, _PREDICTORS, _LEVELS = 100_000, 10, 5


def _ratings():
    """The columns, and their file."""
    columns = numbers(_ROWS, _PREDICTORS)
    latent = columns["y"] / 2 + np.random.default_rng(2).logistic(size=_ROWS)
    columns["y"] = 1.0 + np.searchsorted(np.quantile(latent, np.arange(1, _LEVELS) / _LEVELS), latent)
    return columns, csv_file(f"ratings-{_ROWS}-{_PREDICTORS}", lambda: columns)


def _aic(tables):
    return tables["fit"]["AIC"][0]


def _in_r(path, fit):
    """The fits are compared by AIC: `polr` can stop with a slope over 1% short."""
    work = f"m <- {fit}; capture.output(print(summary(m))); AIC(m)"
    return rivals.in_r(path, work, setup="d$y <- factor(d$y)")


def ordinal():
    columns, path = _ratings()
    peers = {
        "clm": _in_r(path, "ordinal::clm(y ~ ., data = d)"),
        "polr": _in_r(path, "MASS::polr(y ~ ., d, Hess = TRUE)"),
    }
    report_summary(
        "Ordinal fit and summary, 100,000 × 10, five levels",
        columns,
        "ordinal",
        _aic,
        peers,
        10,
        agree_within=1e-4,
    )


def multinomial():
    columns, path = _ratings()
    peer = _in_r(path, "nnet::multinom(y ~ ., d, trace = FALSE, model = TRUE)")
    report_summary(
        "Multinomial fit and summary, the same rows",
        columns,
        "multinomial",
        _aic,
        {"multinom": peer},
        20,
        agree_within=1e-4,
    )
