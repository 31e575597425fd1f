"""No row or value changes on a guess. With `-s`, the tests print how often the reader asks."""

import os
import random

import numpy as np
import pytest
import xlsxwriter

from regdesk.data.readers import delimited, read_table, read_text, text_source
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.questions import Question
from tests.helpers.untidy import LABELS, PLAIN_LABELS, as_text, clean_table, untidy

TABLES = int(os.environ.get("REGDESK_TABLES", "100"))
UNTIDINESS = [
    *("titles", "units", "totals", "subtotals", "remarks", "footnotes", "blank lines", "repeated header"),
    "second table",
]


@pytest.fixture(params=["short", "long", "pasted", "workbook"])
def opened(request, tmp_path, monkeypatch):
    """Saves rows in one form, and gives the function that reads them."""
    if request.param == "long":
        monkeypatch.setattr(delimited, "SHORT_BYTES", 0)
        monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 0)
        monkeypatch.setattr(text_source, "BLOCK_BYTES", 200)

    def opened(rows, rng):
        if request.param == "pasted":
            return lambda options: read_text(as_text(rows, "\t", padded=True), options)
        path = tmp_path / ("t.xlsx" if request.param == "workbook" else "t.csv")
        if request.param == "workbook":
            with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
                sheet = book.add_worksheet()
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        else:
            path.write_text(as_text(rows, padded=rng.random() < 0.5), encoding="utf-8")
        return lambda options: read_table(path, options)

    return opened


def readings(read, options):
    """The table for each way of answering."""
    try:
        return [read(options).table]
    except Question as question:
        return [table for answer in question.answers for table in readings(read, answer.given(options))]


def content(table, rows):
    def cell(column, row):
        return column.text(row) if column.is_text or np.isnan(column.values[row]) else column.values[row]

    return table.names, [[cell(column, row) for column in table.columns] for row in rows]


def test_a_clean_table_never_loses_or_changes_a_cell(opened):
    asked, excluded = [], 0
    for seed in range(TABLES):
        rng = random.Random(seed)
        clean = clean_table(rng, LABELS if seed % 2 else PLAIN_LABELS)
        tables = readings(opened([clean.names, *clean.rows], rng), ImportOptions())
        found = [content(table, range(table.row_count)) for table in tables]
        assert (clean.names, clean.rows) in found, f"seed {seed}"
        asked.append(len(tables) > 1)
        excluded += all(table.excluded_count for table in tables)
    plain, awkward = np.mean(asked[::2]), np.mean(asked[1::2])
    print(
        f"\nClean tables asked about: {plain:.1%} with plain labels, {awkward:.1%} with ones such as Total."
    )
    assert plain <= 0.02
    assert awkward <= 0.25
    assert excluded <= 0.01 * TABLES


def test_an_untidy_table_gives_the_clean_result_or_a_question(opened):
    asked = []
    for seed in range(TABLES):
        rng = random.Random(seed)
        clean, kinds = clean_table(rng, PLAIN_LABELS, fewest=4), rng.sample(UNTIDINESS, rng.randint(1, 3))
        tables = readings(opened(untidy(rng, clean, kinds), rng), ImportOptions())
        found = [content(table, np.flatnonzero(table.included())) for table in tables]
        assert (clean.names, clean.rows) in found, f"seed {seed}: {kinds}"
        if "second table" not in kinds:
            asked.append(len(tables) > 1)
    print(f"\nOf {len(asked)} untidy files with one table, {sum(asked)} were asked about.")
    assert sum(asked) <= 0.25 * len(asked)
