from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.data.cells import (
    Ambiguity,
    Convention,
    column_of,
    convention_for,
    date_of,
    label_of,
    number_of,
    split_range,
)
from regdesk.data.column import Column, Kind
from regdesk.data.letter_case import settle_case
from regdesk.data.table import Table


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.5", 1.5),
        ("1,5", 1.5),
        ("1.234", 1.234),
        ("0,125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("12,34,567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        (" −2.5e−3\u200b", -0.0025),
        ("+.5", 0.5),
        ("12.5 %", 0.125),
        ("17.3%", 0.173),
        ("$ -", 0),
        ("-   €", 0),
        ("(5)%", -0.05),
        ("5.%", 0.05),
        ("-$1,200.50", -1200.5),
        ("$-3", -3),
        ("2,30 €", 2.3),
        ("EUR 5", 5),
        ("($12.50)", -12.5),
        ("007", 7),
        ("1,200.5-", -1200.5),
        ("１２．５", 12.5),
        *[
            (text, None)
            for text in ("", "NA", "inf", "-Infinity", "1e999", "1,23,4", "1 2", "<5", "3g", "0x10")
        ],
    ],
)
def test_numbers(text, value):
    assert number_of(text) == value


def test_a_comma_that_reads_both_ways_is_asked_about():
    with pytest.raises(Ambiguity) as asked:
        number_of("2,664")
    assert asked.value.answers == {",": "2.664 (decimal comma)", ".": "2664 (thousands)"}
    assert number_of("2,664", Convention(decimal=",")) == 2.664
    assert number_of("2,664", convention_for([["2,664"], ["0.5"]])) == 2664


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_amounts_come_back(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert column_of("x", cells).values.tolist() == [amount / 100 for amount in cents]


@given(st.lists(st.text(), max_size=6), st.sampled_from([None, *Kind]))
def test_any_text_makes_a_column(cells, kind):
    column = column_of("x", cells, kind, Convention(".", "dmy", clock="h:mm", duration_unit="hours"))
    assert len(column) == len(cells)
    assert not np.isinf(column.values).any()


@given(
    st.dates(date(1930, 1, 1), date(2029, 12, 31)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y"]
    ),
)
def test_dates_come_back(day, spelling):
    assert date_of(day.strftime(spelling), Convention(date_order="dmy")) == (day - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    "text", ["2024-03-15 14:30", "3/15/2024 2:30:00 PM", "2024-03-15T09:00:00-05:30", "15. März 2024 14:30"]
)
def test_times(text):
    assert date_of(text) * 86400 == pytest.approx(
        (datetime(2024, 3, 15, 14, 30) - datetime(1970, 1, 1)).total_seconds(), abs=1e-3
    )


def test_one_date_settles_the_order_of_all():
    assert column_of("d", ["01/02/2024", "13/02/2024"]).text(0) == "2024-02-01"
    assert column_of("d", ["01/02/2024", "02/13/2024"]).text(0) == "2024-01-02"
    assert date_of("2023-02-29") is None
    with pytest.raises(Ambiguity, match="day and month"):
        column_of("d", ["01/02/2024", "03/02/2024"])


@pytest.mark.parametrize(
    ("cells", "kind", "missing"),
    [
        (["1", "2", "-", "n/a", "#DIV/0!"], Kind.NUMERIC, 3),
        (["1.5", "2.5", "Inf"], Kind.NUMERIC, 1),
        (["<LOD"] * 30 + [f"{x}.5" for x in range(20)], Kind.NUMERIC, 30),
        (["10", "20", "control"] * 4, Kind.CATEGORICAL, 0),
        (["007", "012", "100"], Kind.IDENTIFIER, 0),
        (["12345678901234567", "12345678901234568", "3"], Kind.IDENTIFIER, 0),
        (["None", "Low", "NA", "-", "Na"] * 2, Kind.CATEGORICAL, 2),
        (["EU", "NA", "AS"] * 2, Kind.CATEGORICAL, 0),
        (["M", "F", "NA"] * 2, Kind.CATEGORICAL, 2),
        (["2010-11", "2010-12", "2011-01"], Kind.DATE, 0),
        (["2009-10", "2010-11"] * 2, Kind.CATEGORICAL, 0),
        ([f" S{at}" for at in range(50_000)] + ["S1", "NA"], Kind.IDENTIFIER, 1),
        (["", "NA"], Kind.NUMERIC, 2),
    ],
)
def test_kinds(cells, kind, missing):
    column = column_of("x", cells)
    assert (column.kind, column.missing_count) == (kind, missing)


def test_stray_text_is_kept_and_missing_marks_are_not():
    column = column_of("x", ["1", " 3g", "NA", "-99.0", "2", "4"], convention=Convention(missing=("-99",)))
    assert column.stray_text == {1: "3g"}
    assert column.missing_count == 3


def test_labels_that_look_alike_are_one_level():
    assert column_of("x", ["café", "cafe\u0301", "\ufeffcafé\u00a0", "ca\u200bfé"]).levels == ("café",)
    assert label_of("a\u00a0 b") == "a b"


def test_a_pasted_range():
    assert split_range('a\t"b\n""c"""\r\n5" disk\r\n\t\r\n') == [["a", 'b\n"c"'], ['5" disk', ""], ["", ""]]


def test_merging_letter_case_keeps_the_commonest_spelling():
    table = Table.of([Column.of_text("g", ["low", "Low", None, "Low", "High"])])
    merged = settle_case(table, "g", merge=True)["g"]
    assert [merged.text(row) for row in range(5)] == ["Low", "Low", "", "Low", "High"]
    assert settle_case(table, "g", merge=False)["g"].keep_case
