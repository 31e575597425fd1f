"""The files and models of the wide benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.special import expit

from regdesk.data.writers import write_table
from regdesk.formula.spec import ModelSpec
from tests.benchmarks.inputs import csv_file, numbers, stored, with_factor_and_gaps
from tests.helpers.models import table_of

VISITS = 10


@dataclass(frozen=True)
class Case:
    file: Callable[[], Path]
    spec: ModelSpec | None
    """None for the reshaping steps."""
    whole: bool = False
    """With the steps that do not depend on the model: the grid, exploring and exporting the data."""


def study(rows):
    """People seen ten times each, with an outcome of every kind."""

    def columns():
        random, plain = np.random.default_rng(11), numbers(rows, 6, seed=11)
        person = np.arange(rows) // VISITS
        level = random.normal(size=person[-1] + 1)[person]
        lean = (plain["x3"] - plain["x4"] + 1) / 2 + level / 2
        dose = 10.0 ** (np.arange(rows) % VISITS / 2 - 2)
        choices = np.argmax(np.outer([0, 1, -1], lean) + random.gumbel(size=(3, rows)), axis=0)
        return {
            **with_factor_and_gaps({**plain, "y": (plain["y"] + level).round(5)}),
            "person": pa.array([f"p{number:06}" for number in range(person[-1] + 1)]).take(person),
            "visit": np.arange(rows) % VISITS,
            "rater": pa.array([f"r{number:02}" for number in range(40)]).take(random.integers(40, size=rows)),
            "passed": 1 * (random.random(rows) < expit(lean)),
            "count": random.poisson(random.gamma(3, np.exp(1 + lean / 3) / 3)),
            "rating": 1 + np.searchsorted([-1.5, 0, 1.5], lean + random.logistic(size=rows)),
            "choice": pa.array(["bus", "car", "train"]).take(choices),
            "dose": dose.round(4),
            "response": (5 + 90 / (1 + 2 / dose) + random.normal(0, 4, rows)).round(3),
        }

    return csv_file(f"study-{rows}", columns)


_TERMS = "x1 + x2 + x3 + x4 + group + x3:group"
KINDS = {
    "linear": ModelSpec(f"y ~ {_TERMS}"),
    "logistic": ModelSpec(f"passed ~ {_TERMS}", kind="binomial"),
    "negative binomial": ModelSpec(f"count ~ {_TERMS}", kind="negative-binomial"),
    "ordinal": ModelSpec(f"rating ~ {_TERMS}", kind="ordinal"),
    "multinomial": ModelSpec(f"choice ~ {_TERMS}", kind="multinomial"),
    "random slopes": ModelSpec(f"y ~ {_TERMS} + (1 + x3 | person)"),
    "crossed": ModelSpec(f"y ~ {_TERMS} + (1 | person) + (1 | rater)"),
    "mixed yes or no": ModelSpec(f"passed ~ {_TERMS} + (1 | person)", kind="binomial"),
    "curve": ModelSpec("response ~ dose", curve="logistic4"),
    # Imputation would refuse y, whose rows come in groups.
    "pooled": ModelSpec(f"x6 ~ {_TERMS}", imputations=5),
    "reshaping": None,
}


def kind_case(kind, rows):
    return Case(partial(study, rows), KINDS[kind], whole=kind == "linear")


def _linear(predictors, file):
    terms = [*(f"x{index + 1}" for index in range(predictors)), "group"]
    return Case(file, ModelSpec("y ~ " + " + ".join(terms)), whole=True)


def _csv(name, rows, predictors, levels=5):
    return lambda: csv_file(name, lambda: with_factor_and_gaps(numbers(rows, predictors, seed=7), levels))


def _in_format(suffix):
    def write(path):
        columns = numbers(100_000, 20, seed=7)
        write_table(table_of(**columns, group=[f"site{row % 5}" for row in range(100_000)]), path)

    return lambda: stored(f"survey.{suffix}", write)


SHAPES = {
    "131 rows": _linear(6, _csv("small", 131, 6)),
    "1,000,000 rows": _linear(20, _csv("long", 1_000_000, 20)),
    "3,000 columns": _linear(20, _csv("broad", 5000, 3000)),
    "200 levels": _linear(5, _csv("levels", 100_000, 5, 200)),
    "300 predictors": _linear(300, _csv("predictors", 20_000, 300)),
    "workbook": _linear(20, _in_format("xlsx")),
    "SPSS": _linear(20, _in_format("sav")),
}
