"""Projects with reshaping steps, and their tables as real R makes them."""

import contextlib
import json
import random
import re
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.recipes import STATISTICS, AddRows, AddVariables, Stack, Summarise, Unstack
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value
from regdesk.project.document import Document, Source
from regdesk.project.edits.reshaping import run_step, with_step
from regdesk.support.errors import UserError
from tests.helpers.oracle import floats, run_r
from tests.helpers.random_edits import edited
from tests.helpers.scripts import exported

DAYS = ("Day 1", "Day 7", "Day 14")
_EDITS = ["type", "insert rows", "delete rows", "exclude", "filter", "rename", "compute", "settings"]
_TEXTS = ["", "1.5", "999", "a", 'é "b"', "NA.", "two words", "=x"]
_REPORT = """options(warn = 2)
described <- function(x) list(levels = as.character(levels(x)),
  cells = if (is.factor(x)) as.character(x) else exact(x))
report <- function(data) cat("@@", jsonlite::toJSON(na = "null",
  list(names = names(data), columns = unname(lapply(data, described)))))"""


def reshaped(document, recipe, other=None, source=None):
    return with_step(document, run_step(document, recipe, other, source))


def opened(table):
    return Document(table, Source("week1.csv", ImportOptions()), names_read=tuple(table.names))


def cells(table):
    return {column.name: [column.text(row) for row in range(table.row_count)] for column in table.columns}


def mice(seed, count=8, first=0):
    """A row for each mouse, with gaps and a missing code."""
    numbers = np.random.default_rng(seed)

    def weights(name):
        values = np.round(numbers.normal(20, 3, count), 1)
        values[numbers.random(count) < 0.15] = numbers.choice([np.nan, -99])
        return Column(name, Kind.NUMERIC, values, label="Weight", missing_codes=(-99.0,))

    diets = numbers.integers(0, 3, count).astype(np.int32)
    return Table.of(
        [
            Column.of_text("mouse", [f"m{first + n}" for n in range(count)], Kind.IDENTIFIER),
            Column("diet", Kind.CATEGORICAL, diets, ("low", "high", "?"), missing_levels=("?",)),
            Column.numeric("cage", numbers.integers(1, 4, count)),
            *map(weights, DAYS),
        ],
        "mice",
    )


def _random_step(document, chance):
    table = document.table
    numeric = [column.name for column in table.columns if column.used_as is Kind.NUMERIC]

    def some(names, most):
        return tuple(chance.sample(names, min(len(names), chance.randint(1, most))))

    match chance.randrange(5):
        case 0:
            columns = tuple(name for name in DAYS if name in table) or some(numeric, 3)
            return reshaped(
                document, Stack(columns, "day", "weight", chance.random() < 0.5, chance.choice(["", "r"]))
            )
        case 1:
            keys = (table.names[0],)
            names_from = "day" if "day" in table else chance.choice(table.names)
            return reshaped(document, Unstack(keys, names_from, some(table.names[2:], 2)))
        case 2:
            return reshaped(
                document, Summarise(some(table.names, 2), some(numeric, 2), some(list(STATISTICS), 7))
            )
        case 3:
            return reshaped(document, AddRows(chance.choice(["", "file"])), mice(chance.randrange(99), 3, 6))
    key = chance.choice(["mouse", "diet", "cage"])
    recipe = AddVariables(((key, key),), chance.choice(["refuse", "first", "all"]))
    return reshaped(document, recipe, mice(chance.randrange(99), 5, 5))


def random_reshaping(seed, edits=_EDITS):
    """Up to three steps, with edits before, between and after them."""
    chance, document = random.Random(seed), opened(mice(seed))
    if seed % 5 == 4:
        document = replace(document, table=document.table.counted_by("cage"))
    for _ in range(40):
        with contextlib.suppress(UserError):
            if chance.random() < 0.3 and len(document.steps) <= seed % 3:
                document = _random_step(document, chance)
            elif chance.random() < 0.4:
                changed = edited(document, chance.choice(edits), chance.randrange(8), chance.choice(_TEXTS))
                changed.table.counted()
                document = changed if changed.table.case_count else document
    return document


def assert_r_makes_the_tables(documents, folder):
    """Each exported script leaves our rows in use, with our names, values and order of levels."""
    runs = []
    for number, document in enumerate(documents):
        script = exported(document, folder / str(number))[1]
        data = re.search(r"(?m)^(\S+) <- read\.csv", script.read_text("utf-8"))[1]
        runs.append(f"local({{ source({r_value(str(script))}, local = TRUE); report({data}) }})")
    found = run_r("\n".join([_REPORT, *runs]), functions=False).split("@@")[1:]
    for number, (document, text) in enumerate(zip(documents, found, strict=True)):
        table, theirs = document.table, json.loads(text)
        rows = table.cases(table.counted())
        assert theirs["names"] == table.names, number
        for column, in_r in zip(table.columns, theirs["columns"], strict=True):
            where = f"{column.name} of project {number}"
            if column.is_text:
                assert in_r["cells"] == [[*column.levels, None][code] for code in column.data[rows]], where
                if column.kind is not Kind.IDENTIFIER and column.levels:
                    assert in_r["levels"] == list(column.levels), where
            else:
                np.testing.assert_allclose(
                    floats(in_r["cells"]), column.data[rows], 1e-12, 1e-12, err_msg=where
                )
