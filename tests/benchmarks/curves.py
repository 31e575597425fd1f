"""384 dose-response curves beside R's `nls` with `SSfpl`, and scipy's `curve_fit`."""

import numpy as np

from regdesk.analyses.analysis import find_analysis
from tests.benchmarks import rivals
from tests.benchmarks.inputs import csv_file
from tests.benchmarks.timing import report, timed
from tests.helpers.curves import fit_curve
from tests.helpers.models import table_of

_CURVES = 384
_DOSES = np.logspace(-3, 2, 12).repeat(2)


def screen():
    """Twelve doses in duplicate. None is zero, which `SSfpl` cannot take."""
    random = np.random.default_rng(384)
    bottom, top, log_ec50, hill = random.uniform([0, 80, -1.8, 0.7], [15, 110, 0.8, 2], (_CURVES, 4)).T[
        ..., None
    ]
    y = (
        bottom
        + (top - bottom) / (1 + (10**log_ec50 / _DOSES) ** hill)
        + random.normal(0, 4, (_CURVES, len(_DOSES)))
    )
    return {
        "y": y.ravel(),
        "dose": np.tile(_DOSES, _CURVES),
        "well": np.arange(1.0, _CURVES + 1).repeat(len(_DOSES)),
    }


def _model(columns):
    return fit_curve(table_of(**columns), "y ~ dose", "logistic4")


def _each(model):
    """With the check for undetermined parameters, and the plots described."""
    result = find_analysis("each-curve").compute(model.table, model, model.table["well"])
    return np.median(result.tables["curves"]["estimate.EC50"])


def _in_scipy(columns):
    from scipy.optimize import curve_fit

    def logistic(x, bottom, top, middle, hill):
        return bottom + (top - bottom) / (1 + np.exp(hill * (middle - x)))

    found = []
    for x, y in zip(
        np.log(columns["dose"]).reshape(_CURVES, -1), columns["y"].reshape(_CURVES, -1), strict=True
    ):
        found.append(curve_fit(logistic, x, y, (y.min(), y.max(), np.median(x), 1))[0][2])
    return np.median(np.exp(found))


def curves():
    columns = screen()
    work = """median(sapply(split(d, d$well), function(one) tryCatch(error = function(e) NA,
        exp(coef(summary(nls(y ~ SSfpl(log(dose), A, B, xmid, scal), one)))[3, 1]))), na.rm = TRUE)"""
    peers = {
        "`nls`": rivals.in_r(csv_file("screen", lambda: columns), work),
        "`curve_fit`": timed(lambda: _in_scipy(columns)),
    }
    title, model = f"{_CURVES} dose-response curves", _model(columns)
    report(title, timed(lambda: _each(model)), peers, 3, agree_within=0.05)
    whole = timed(lambda: _each(_model(columns)))
    report(f"{title}, with the model of all rows that they start from", whole, peers, 3, agree_within=0.05)
