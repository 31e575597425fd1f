"""Seeded data for the benchmarks, kept in the system's temporary folder between runs."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

FOLDER = Path(tempfile.gettempdir()) / "regdesk-benchmarks"


def numbers(rows, predictors, seed=0):
    """`y` and `x1`...: correlated, away from zero, and with the few decimals of measured data."""
    random = np.random.default_rng(seed)
    common, y, columns = random.normal(size=rows), random.normal(size=rows), {}
    for index in range(1, predictors + 1):
        columns[f"x{index}"] = x = (0.5 * common + random.normal(size=rows) + 1 + index % 5).round(5)
        y += x * (index % 4) / 10
    return {"y": y.round(5), **columns}


def with_factor_and_gaps(columns, levels=5):
    random = np.random.default_rng(1)
    rows = len(columns["y"])
    names = pa.array([f"site{level:03}" for level in range(levels)])
    gappy = {name: pa.array(columns[name], mask=random.random(rows) < 0.01) for name in ("y", "x1", "x2")}
    return {**columns, **gappy, "group": names.take(random.integers(levels, size=rows))}


def formula_of(columns):
    return "y ~ " + " + ".join(name for name in columns if name != "y")


def stored(name, write):
    """The file's path, after `write(path)` if it is not there yet."""
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        unfinished = path.with_stem(f"unfinished-{path.stem}")
        write(unfinished)
        unfinished.rename(path)
    return path


def csv_file(name, make_columns):
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    return stored(f"{name}.csv", lambda path: pyarrow.csv.write_csv(pa.table(make_columns()), path, options))


def numbers_file(rows, predictors):
    return csv_file(f"numbers-{rows}-{predictors}", lambda: numbers(rows, predictors))
