from dataclasses import replace

import numpy as np
import pytest

from regdesk.data.column import Column
from regdesk.project.derived import refreshed, undefined_rows
from regdesk.project.document import Document, Filter
from regdesk.support.errors import UserError
from tests.helpers.models import table_of
from tests.helpers.oracle import floats, r_data_frame, r_json

NAN = np.nan
TABLE = table_of(
    x=[0.15, 0.25, 2.5, -1.35, NAN, 10, 0, 1234.5],
    y=[1, NAN, 3, 2, NAN, 2, 1, 3],
    g=["a", "b", None, "c", "a", "b", "c", "a"],
)
NUMBERS = [
    *("round(x)", "round(x, 1)", "round(x, -1)", "floor(x)", "ceiling(x)", "tan(x)", "asin(y/3)"),
    *("pmin(x, y)", "pmax(x, y, 2, na.rm = TRUE)", "x/sum(x, na.rm = TRUE)", "scale(x, scale = FALSE)"),
    *("rowMeans(cbind(x, y))", "rowMeans(cbind(x, y), na.rm = TRUE)", "rowSums(cbind(x, y), na.rm = TRUE)"),
    *("ifelse(y > 1, x, NA)", 'g == "a"', 'x + as.Date("2024-03-31")', "as.numeric(y > 1)"),
    'as.numeric(as.character(factor(g, levels = c("a", "b"), labels = c("1.5", "none"))))',
]
GROUPS = [
    *("cut(x, c(-Inf, 0, 2.5, 1234, Inf))", "cut(x, c(0, 0.25, 10), include.lowest = TRUE)"),
    "cut(x, c(0, 0.25, 10), right = FALSE, include.lowest = TRUE)",
    "cut(x, c(1234.4, 0, 1234.5), right = FALSE)",
    'cut(x, breaks = c(-2, 0, 5, 20), labels = c("out", "in", "out"))',
    'factor(g, levels = c("c", "a", "a", "b"), labels = c("Z", "A", "B", "Z"))',
    'factor(y, levels = c(3, 1), labels = c("high", "low"))',
    *('ifelse(x > 1, "big", as.character(g))', 'ifelse(y == 1, "one", NA)', 'ifelse(y == 1, "one", y)'),
]


def with_computed(table, **expressions):
    for name, expression in expressions.items():
        table = table.with_column(replace(Column.numeric(name, []), expression=expression))
    return refreshed(Document(table))


def edited(document, name, values):
    return refreshed(
        replace(document, table=document.table.with_column(Column.numeric(name, values))), document
    )


def test_every_function_means_what_it_does_in_r():
    numbers = ", ".join(f"exact({code})" for code in NUMBERS)
    groups = ", ".join(f"list(as.character({code}), levels(as.factor({code})))" for code in GROUPS)
    in_r = r_json(f"d <- {r_data_frame(TABLE)}", f"with(d, list(list({numbers}), list({groups})))")
    for code, expected in zip(NUMBERS, in_r[0], strict=True):
        np.testing.assert_allclose(
            with_computed(TABLE, z=code).table["z"].values, floats(expected), 1e-14, err_msg=code
        )
    for code, (cells, levels) in zip(GROUPS, in_r[1], strict=True):
        column = with_computed(TABLE, z=code).table["z"]
        assert [column.text(row) or None for row in range(8)] == cells, code
        assert code.startswith("ifelse") or list(column.levels) == levels, code


def test_only_what_depends_on_an_edit_is_recomputed():
    document = with_computed(table_of(a=[1, 2], b=[3, 4]), last="first + 1", first="a * 2", other="b + 1")
    document = refreshed(replace(document, filters=(Filter("other > 4"),)), document)
    after = edited(document, "a", [5, 2])
    assert after.table["last"].values.tolist() == [11, 5]
    assert after.table["other"] is document.table["other"]
    assert after.table.excluded is document.table.excluded
    assert refreshed(after) is after


def test_filters_and_exclusions_combine_and_a_gap_fails_a_filter():
    filters = (Filter("y < 3"), Filter("x > 100", active=False))
    document = refreshed(Document(TABLE, filters=filters, excluded_ids=frozenset({0})))
    assert np.flatnonzero(document.table.included()).tolist() == [3, 5, 6]


def test_undefined_values_are_gaps_and_are_told_from_missing_inputs():
    table = with_computed(TABLE, z="log(x)").table
    assert table["z"].missing_count == 3
    assert undefined_rows(table["z"], table).tolist() == [3, 6]


def test_too_little_data_does_not_block_an_edit():
    document = edited(with_computed(table_of(a=[1, 2]), z="scale(a)"), "a", [2, 2])
    assert document.table["z"].missing_count == 2


@pytest.mark.parametrize(
    ("expressions", "message"),
    [
        ({"p": "p + 1"}, "p would be computed from itself"),
        ({"p": "q", "q": "p"}, "from itself, through"),
        ({"p": "log(g)"}, "needs numbers"),
        ({"p": "poly(x, 2)"}, "several columns"),
        ({"p": "as.numeric(g)"}, "as.character"),
        ({"p": 'as.Date("31/12/2024")'}, "year, month and day"),
    ],
)
def test_refusals(expressions, message):
    with pytest.raises(UserError, match=message):
        with_computed(TABLE, **expressions)
