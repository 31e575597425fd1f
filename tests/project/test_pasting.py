"""Rows pasted with their headings."""

import itertools

import numpy as np
import pytest

from regdesk.data.cells import Convention
from regdesk.project.document import Document
from regdesk.project.edits.cells import with_rows_pasted
from regdesk.support.errors import UserError
from tests.helpers.models import table_of


def pasted(*lines, top=2, left=0, table=None):
    document = Document(table or table_of(x=[1, 2], y=[3, 4], g=["a", "y"]))
    cells = list(zip(*(line.split(",") for line in lines), strict=True))
    table = with_rows_pasted(document, np.arange(top, top + len(lines)), left, cells, Convention()).table
    rows = [",".join(column.text(row) for column in table.columns) for row in range(table.row_count)]
    return [",".join(table.names), *rows]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_columns_in_any_order(order):
    lines = (",".join(line[place] for place in order) for line in (["X", " y ", "g"], "56b", "78a"))
    assert pasted(*lines) == ["x,y,g", "1,3,a", "2,4,y", "5,6,b", "7,8,a"]


def test_some_of_the_columns_wherever_the_cursor_is():
    assert pasted("g,x", "b,5", left=1)[3:] == ["5,,b"]


def test_a_further_heading_adds_a_variable():
    assert pasted("z,g,y,x", "9,b,6,5") == ["x,y,g,z", "1,3,a,", "2,4,y,", "5,6,b,9"]


def test_over_the_data():
    assert pasted("y,x", "6,5", top=0) == ["x,y,g", "5,6,a", "2,4,y"]


@pytest.mark.parametrize(
    ("headings", "message"),
    [("y,x (mg),g", "“x \\(mg\\)”.* headed x,"), ("x,x,g", "Two"), ("x,,g", "no heading")],
)
def test_headings_that_do_not_agree_are_refused(headings, message):
    with pytest.raises(UserError, match=message):
        pasted(headings, "5,6,b")


def test_values_that_happen_to_be_names_are_data():
    assert pasted("5,6,x", "7,8,a")[3:] == ["5,6,x", "7,8,a"]
    assert pasted("y", "a", left=2)[3:] == [",,y", ",,a"]
    assert pasted("2,1", "5,6", table=table_of(**{"1": [1, 2], "2": [3, 4]}))[3:] == ["2,1", "5,6"]
