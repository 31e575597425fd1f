"""Logistic regression beside its peers. GLUM_PYTHON and FASTGLM_RSCRIPT name programs that have those two."""

import os
import sys
import tracemalloc

import numpy as np
from scipy.special import expit

from tests.benchmarks import rivals
from tests.benchmarks.inputs import csv_file, numbers
from tests.benchmarks.summaries import report_summary, shown
from tests.benchmarks.timing import REPEATS, print_line, report, self_timed, timed


def as_yes_or_no(columns):
    chances = expit((columns["y"] - columns["y"].mean()) / 2)
    return columns | {"y": (np.random.default_rng(2).random(len(chances)) < chances).astype(float)}


def _yes_or_no(rows, predictors):
    """The columns, and their file."""
    columns = as_yes_or_no(numbers(rows, predictors))
    return columns, csv_file(f"yes-or-no-{rows}-{predictors}", lambda: columns)


def _in_glum(path):
    code = f"""import glum, pandas, statistics, timeit
d = pandas.read_csv({str(path)!r}, engine="pyarrow")
y, X = d.pop("y").to_numpy(float), d.to_numpy()
work = lambda: glum.GeneralizedLinearRegressor(family="binomial", alpha=0).fit(X, y).coef_[0]
answer = work()
print("@@", statistics.median(timeit.repeat(work, number=1, repeat={REPEATS})), answer)"""
    return self_timed(os.environ.get("GLUM_PYTHON", sys.executable), "-c", code)


def logistic():
    columns, path = _yes_or_no(1_000_000, 20)

    peers = {
        "glum (no standard errors)": _in_glum(path),
        "fastglm": rivals.in_r(
            path,
            "coef(fastglm::fastglm(X, y, family = binomial(), method = 2))[2]",
            setup="X <- model.matrix(y ~ ., d); y <- as.numeric(d$y)",
            program=os.environ.get("FASTGLM_RSCRIPT", "Rscript"),
        ),
        "R": rivals.in_r(
            path, "s <- summary(glm(y ~ ., binomial, d)); capture.output(print(s)); coef(s)[2, 1]"
        ),
    }
    # glum stops at a gradient of 1e-4.
    ours = report_summary(
        "Logistic fit and summary, 1,000,000 × 20",
        columns,
        "binomial",
        lambda tables: tables["coefficients"]["estimate"][1],
        peers,
        2,
        agree_within=0.02,
    )
    tracemalloc.start()
    shown("summary", columns, "binomial", in_words=True)
    share = 1 + tracemalloc.get_traced_memory()[1] / sum(column.nbytes for column in columns.values())
    tracemalloc.stop()
    print_line(
        "Its memory, with the data", ours, {}, f"{share:.2f}× the raw numbers", "at most 2×", share <= 2
    )


def profiles():
    columns, path = _yes_or_no(10_000, 10)

    def work():
        intervals = shown("confint", columns, "binomial")["intervals"]
        return intervals["conf.low"][3], intervals["conf.high"][3]

    peer = rivals.in_r(path, "suppressMessages(confint(glm(y ~ ., binomial, d)))[4, ]")
    report("Logistic fit and profile intervals, 10,000 × 10", timed(work), {"R": peer}, 10, agree_within=1e-3)
