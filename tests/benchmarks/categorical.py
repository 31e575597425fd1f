"""Ordinal and multinomial regression beside R's packages ordinal, MASS and nnet."""

import numpy as np

from regdesk.formula.spec import ModelSpec
from regdesk.report.r_text import result_text
from tests.benchmarks import rivals
from tests.benchmarks.inputs import csv_file, formula_of, numbers
from tests.benchmarks.timing import report, timed
from tests.helpers.models import analyse, table_of

_ROWS, _PREDICTORS, _LEVELS = 100_000, 10, 5


def _ratings():
    """The columns, and their file."""
    columns = numbers(_ROWS, _PREDICTORS)
    latent = columns["y"] / 2 + np.random.default_rng(2).logistic(size=_ROWS)
    columns["y"] = 1.0 + np.searchsorted(np.quantile(latent, np.arange(1, _LEVELS) / _LEVELS), latent)
    return columns, csv_file(f"ratings-{_ROWS}-{_PREDICTORS}", lambda: columns)


def _aic(kind, columns):
    result = analyse("summary", table_of(**columns), ModelSpec(formula_of(columns), kind=kind))
    result_text(result, words=())
    return result.tables["fit"]["AIC"][0]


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
    ours = timed(lambda: _aic("ordinal", columns))
    report("Ordinal fit and summary, 100,000 × 10, five levels", ours, peers, 10, agree_within=1e-4)


def multinomial():
    columns, path = _ratings()
    peer = _in_r(path, "nnet::multinom(y ~ ., d, trace = FALSE, model = TRUE)")
    ours = timed(lambda: _aic("multinomial", columns))
    report("Multinomial fit and summary, the same", ours, {"multinom": peer}, 20, agree_within=1e-4)
