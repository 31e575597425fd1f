"""From starting the program on a CSV file to its printed summary."""

import sys

import numpy as np

from tests.benchmarks import rivals
from tests.benchmarks.generalised import as_yes_or_no
from tests.benchmarks.inputs import csv_file, numbers, numbers_file, with_factor_and_gaps
from tests.benchmarks.timing import REPEATS, print_line, process

MILLION = 1_000_000


def _ours(path, *words, repeats=REPEATS):
    return process(sys.executable, "-m", "regdesk", "fit", path, *(words or ["y ~ ."]), repeats=repeats)


def _estimates(run):
    """The printed estimate and standard error of each numeric predictor."""
    rows = (line.split() for line in run.answer.splitlines() if line.startswith("x"))
    return [[float(cell) for cell in row[1:3]] for row in rows][:20]


def _compare(work, ours, peer, theirs, target):
    assert len(_estimates(ours)) == 20
    np.testing.assert_allclose(_estimates(ours), _estimates(theirs), rtol=2e-3, err_msg=work)
    ratio, memory = theirs.seconds / ours.seconds, ours.mebibytes / theirs.mebibytes
    figures, met = f"{ratio:.1f}×, in {memory:.2f} of the memory", ratio >= target and memory <= 2 / 3
    print_line(work, ours, {f"R with `fread` and {peer}": theirs}, figures, f"{target}×, in 0.67", met)


def _title(path):
    return f"Whole process, {path.stat().st_size / 1e6:.0f} MB CSV with a factor and gaps"


def command_line():
    path = csv_file("factor-and-gaps", lambda: with_factor_and_gaps(numbers(MILLION, 20)))
    theirs = rivals.whole_r_process(path, "lm(y ~ ., d)")
    _compare(f"{_title(path)}, to a linear summary", _ours(path), "`lm`", theirs, 3)


def command_line_logistic():
    path = csv_file("yes-or-no-and-gaps", lambda: with_factor_and_gaps(as_yes_or_no(numbers(MILLION, 20))))
    ours = _ours(path, "y ~ .", "--family", "binomial")
    theirs = rivals.whole_r_process(path, "glm(y ~ ., binomial, d)")
    _compare(f"{_title(path)}, to a logistic summary", ours, "`glm`", theirs, 5)


def command_line_mixed():
    def columns(rows=250_000, groups=5000):
        random, made = np.random.default_rng(3), numbers(rows, 20)
        g = random.integers(groups, size=rows)
        made["y"] = (made["y"] + random.normal(size=groups)[g]).round(5)
        return with_factor_and_gaps(made) | {"g": g}

    path, formula = csv_file("grouped-factor-and-gaps", columns), "y ~ . - g + (1 | g)"
    theirs = rivals.whole_r_process(path, f"lmerTest::lmer({formula}, d)", repeats=3)
    work = f"{_title(path)}, to a mixed summary of 250,000 rows in 5,000 groups"
    _compare(work, _ours(path, formula), "lmerTest", theirs, 10)


def ten_million():
    small, large = _ours(numbers_file(MILLION, 20)), _ours(numbers_file(10 * MILLION, 20), repeats=3)
    ratio, memory = large.seconds / small.seconds, large.mebibytes / (10 * MILLION * 21 * 8 / 2**20)
    figures = f"{ratio:.1f}× the time, {memory:.2f}× the raw numbers"
    peers = {"our own 1,000,000": small}
    print_line(
        "Whole process, 10,000,000 × 20",
        large,
        peers,
        figures,
        "at most 12× and 2.5×",
        ratio <= 12 and memory <= 2.5,
    )
