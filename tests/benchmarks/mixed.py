"""Mixed models beside their peers. MIXEDLM_PYTHON names a Python that has mixedlm-rs."""

import os
import sys

import numpy as np

from regdesk.data.readers import read_table
from regdesk.formula.spec import ModelSpec
from regdesk.report.r_text import result_text
from tests.benchmarks import rivals
from tests.benchmarks.inputs import csv_file, stored
from tests.benchmarks.timing import REPEATS, report, self_timed, timed
from tests.helpers.models import analyse, fit
from tests.helpers.oracle import run_r

_SUMMARY = "s <- summary(lmerTest::lmer({}, d)); capture.output(print(s)); coef(s)[2, 1:2]"


def grouped_file(rows, groups, is_yes_no=False):
    def columns():
        random = np.random.default_rng(3)
        g, (x, z) = random.integers(groups, size=rows), random.normal(size=(2, rows))
        levels, slopes = random.normal(size=(2, groups))[:, g]
        y = x - z / 2 + levels
        if is_yes_no:
            return {"y": (random.logistic(size=rows) < y) * 1, "x": x, "z": z, "g": g}
        return {"y": y + slopes * x / 2 + random.normal(size=rows), "x": x, "z": z, "g": g}

    return csv_file(f"grouped-{rows}-{groups}-{is_yes_no}", columns)


def _fitted(table, formula):
    def work():
        model = fit(table, formula)
        return model.coefficients[1], model.std_errors[1]

    return timed(work)


def _summarised(table, formula, **settings):
    def work():
        result_text(result := analyse("summary", table, ModelSpec(formula, **settings)))
        return [result.tables["coefficients"][key][1] for key in ("estimate", "std.error")]

    return timed(work)


def _in_mixedlm(path):
    code = f"""import mixedlm_rs, pandas, statistics, timeit
d = pandas.read_csv({str(path)!r})
work = lambda: mixedlm_rs.mixedlm("y ~ x", d, groups="g", re_formula="~x").fit()
fit = work()
seconds = statistics.median(timeit.repeat(work, number=1, repeat={REPEATS}))
print("@@", seconds, list(fit.fe_params)[1], list(fit.bse)[1])"""
    return self_timed(os.environ.get("MIXEDLM_PYTHON", sys.executable), "-c", code)


def random_slopes():
    path, formula, work = (
        grouped_file(200_000, 5000),
        "y ~ x + (x | g)",
        "Random slopes, 200,000 rows in 5,000 groups",
    )
    table = read_table(path).table
    report(f"{work}: fit", _fitted(table, formula), {"mixedlm-rs": _in_mixedlm(path)}, 2, agree_within=1e-3)
    peer = rivals.in_r(path, _SUMMARY.format(formula))
    report(
        "The same, with the summary", _summarised(table, formula), {"lmerTest": peer}, 50, agree_within=1e-3
    )


def crossed():
    path = stored(
        "InstEval.csv", lambda path: run_r(f"write.csv(lme4::InstEval, {str(path)!r}, row.names = FALSE)")
    )
    table, formula = read_table(path).table, "y ~ service + (1 | s) + (1 | d)"
    peer = rivals.in_r(path, f"m <- lme4::lmer({formula}, d); c(lme4::fixef(m)[2], sqrt(vcov(m)[2, 2]))")
    report("Crossed groups, InstEval: fit", _fitted(table, formula), {"lmer": peer}, 2, agree_within=1e-3)
    peer = rivals.in_r(path, _SUMMARY.format(formula))
    report(
        "The same, with the summary", _summarised(table, formula), {"lmerTest": peer}, 3, agree_within=1e-3
    )


def logistic_mixed():
    path, formula = grouped_file(20_000, 500, is_yes_no=True), "y ~ x + z + (1 | g)"
    peers = {
        "glmmTMB": rivals.in_r(path, f"coef(summary(glmmTMB::glmmTMB({formula}, d, binomial)))$cond[2, 1:2]"),
        "glmer": rivals.in_r(path, f"coef(summary(lme4::glmer({formula}, d, binomial)))[2, 1:2]"),
    }
    ours = _summarised(read_table(path).table, formula, kind="binomial")
    # They use Laplace's approximation.
    report("Logistic, 20,000 rows in 500 groups, with the summary", ours, peers, 10, agree_within=0.01)
