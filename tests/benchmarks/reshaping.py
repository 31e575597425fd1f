"""Each reshaping of a million rows, beside opening them."""

import numpy as np
import pyarrow as pa

from regdesk.data.readers import read_table
from regdesk.data.reshaping.recipes import AddRows, AddVariables, Stack, Summarise, Unstack
from regdesk.project.document import Document
from tests.benchmarks.inputs import csv_file, numbers
from tests.benchmarks.timing import print_line, timed
from tests.helpers.reshaping import reshaped

DAYS = 4


def reshaping(rows=1_000_000):
    people = rows // DAYS
    names = pa.array([f"p{number:07}" for number in range(people)])

    def visits():
        order = np.random.default_rng(0).permutation(rows)
        return {"id": names.take(order // DAYS), "day": order % DAYS, **numbers(rows, 8)}

    path = csv_file(f"visits-{rows}", visits)
    about = read_table(
        csv_file(f"people-{people}", lambda: {"id": names, "age": np.arange(people) % 60})
    ).table
    document, opening = Document(read_table(path).table), timed(lambda: read_table(path), 3)
    for title, *step in (
        ("Stack 4 columns", Stack(("x1", "x2", "x3", "x4"), numbered=True)),
        ("Unstack", Unstack(("id",), "day", ("y",))),
        ("Summarise", Summarise(("id",), ("y", "x1"), ("mean", "sd"))),
        ("Add as many rows", AddRows("file"), read_table(path).table),
        ("Add variables", AddVariables((("id", "id"),)), about),
    ):
        ours = timed(lambda step=step: reshaped(document, *step), 3)
        ratio = ours.seconds / opening.seconds
        figures = f"{ratio:.1f}× the time"
        print_line(
            f"{title}, {rows:,} × 11", ours, {"opening": opening}, figures, "at most 1.5×", ratio <= 1.5
        )
