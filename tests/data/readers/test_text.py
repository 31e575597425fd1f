"""Kinds of text file. Each is read both as a short file and, in many small blocks, as a long one."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from regdesk.data.column import Kind
from regdesk.data.convention import Ambiguity
from regdesk.data.readers import delimited, read_table, read_text, text_source
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.questions import Question
from regdesk.support.errors import UserError
from tests.helpers.paths import ROOT

ROWS = [[f"{1 + at * 0.25}", str(100 + at * 7), ["low", "high", "no dose"][at % 3]] for at in range(60)]
NAMES = ["y", "n", "g"]


def lines(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


HEAD, BODY = "y,n,g\n", lines(ROWS)


def cells(table):
    return [[column.text(row) for column in table.columns] for row in np.flatnonzero(table.included())]


def as_long_file(monkeypatch):
    monkeypatch.setattr(delimited, "SHORT_BYTES", 0)
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 0)
    monkeypatch.setattr(text_source, "BLOCK_BYTES", 24)


@pytest.fixture(params=["short", "long"])
def read(request, tmp_path, monkeypatch):
    if request.param == "long":
        as_long_file(monkeypatch)

    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ImportOptions(**options))

    return read


SAME_TABLE = {
    "plain": HEAD + BODY,
    "no last line break": (HEAD + BODY).rstrip(),
    "byte-order mark": "\ufeff" + HEAD + BODY,
    "Windows line ends": (HEAD + BODY).replace("\n", "\r\n"),
    "old Mac line ends": (HEAD + BODY).replace("\n", "\r"),
    "doubled line ends": (HEAD + BODY).replace("\n", "\r\r\n"),
    "UTF-16": (HEAD + BODY).encode("utf-16"),
    "tabs": lines([NAMES, *ROWS], "\t"),
    "bars": lines([NAMES, *ROWS], " | "),
    "semicolons and decimal commas": lines([NAMES, *ROWS], ";").replace(".", ","),
    "quoted decimal commas": lines([[f'"{cell}"' for cell in row] for row in [NAMES, *ROWS]]).replace(
        ".", ","
    ),
    "spaces before quotes": lines([[f'"{cell}"' for cell in row] for row in [NAMES, *ROWS]], ", "),
    "aligned": lines([NAMES, *([f"{y:>7}", f"{n:>5}", f'"{g}"'] for y, n, g in ROWS)], " "),
    "whole lines in quotes": "".join(f'"{line}"\n' for line in (HEAD + BODY).splitlines()),
    "declared separator": "sep=;\n" + lines([NAMES, *ROWS], ";"),
    "trailing separators": (HEAD + BODY).replace("\n", ",\n"),
    "title with a comma": "Trial 4, greenhouse B\n" + HEAD + BODY,
    "settings above": "Operator,Ann\nRun,12\nGain,2.5\n" + HEAD + BODY,
    "small table above": "part,serial\nlamp,12\npump,31\n\n" + HEAD + BODY,
    "comments": "# made by a, b, c\n" + HEAD + lines(ROWS[:50]) + "# recalibrated\n" + lines(ROWS[50:]),
    "header as a comment": "# " + HEAD + BODY,
    "units": HEAD + "mg/L,1/s,\n" + BODY,
    "rule under the names": HEAD + "---,---,---\n" + BODY,
    "dashes for units": HEAD + "-,-,-\n" + BODY,
    "dashes in brackets for units": HEAD + "[–],[–],\n" + BODY,
    "total on top": HEAD + "Total,18390,\n" + BODY,
    "sums with no label": "y,n,g\n" + BODY + "\n502.5,18390,\n",
    "survey header": HEAD
    + 'Yield?,How many?,Which?\n"{""ImportId"":""a""}","{""ImportId"":""b""}",x\n'
    + BODY,
    "empty rows": HEAD
    + "\n"
    + lines(ROWS[:40])
    + ",,\n"
    + lines(ROWS[40:55])
    + "\n"
    + lines(ROWS[55:])
    + "\n",
    "two files joined": HEAD + lines(ROWS[:45]) + HEAD + lines(ROWS[45:]),
    "totals": HEAD + BODY + "Total,18390,\nMean,306.5,\n",
    "source below": HEAD + BODY + "Source: field notes,,\n",
    "count below": HEAD + BODY + "(60 rows)",
    "notes below": HEAD + BODY + "\nMeasured by Ann, Bob and Cy\n",
}


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_the_same_table_however_it_is_written(read, kind):
    table = read(SAME_TABLE[kind]).table
    assert table.names == NAMES
    assert cells(table) == [[y.removesuffix(".0"), n, g] for y, n, g in ROWS]
    assert [column.kind for column in table.columns] == [Kind.NUMERIC, Kind.NUMERIC, Kind.CATEGORICAL]


@pytest.mark.parametrize(
    ("late", "kind", "shown"),
    [
        ("007", Kind.IDENTIFIER, "007"),
        ("12345678901234567", Kind.IDENTIFIER, "12345678901234567"),
        ("2.5", Kind.NUMERIC, "2.5"),
        ('"1,234"', Kind.NUMERIC, "1234"),
        ("−3", Kind.NUMERIC, "-3"),
        ("<5", Kind.NUMERIC, "<5"),
        ("inf", Kind.NUMERIC, "inf"),
        ("1e999", Kind.NUMERIC, "1e999"),
        ("N/A", Kind.NUMERIC, ""),
    ],
)
def test_what_shows_only_late(read, late, kind, shown):
    column = read(HEAD + BODY + f"1.5,{late},low\n" + "2.5,5,low\n").table["n"]
    assert (column.kind, column.text(60).casefold(), column.text(59)) == (kind, shown, "513")
    assert not np.isinf(column.values).any()


def test_a_decimal_mark_that_shows_only_late(read):
    start = "a;b\n" + "".join(f"{at};{at * 3}\n" for at in range(1, 70))
    assert read(start + "2,375;0,5\n").table["a"].values[-1] == 2.375
    assert read(start + "2.375;0,5\n").table["a"].values[-1] == 2375
    with pytest.raises(Ambiguity):
        read(start + "2.000;5\n")


def quoted_column(values):
    return "y,g\n" + "".join(f'"{value}",low\n' for value in values * 12)


@pytest.mark.parametrize(
    "values",
    [
        ["2,664", "3,185", "14,360"],
        ["1", "2", "3", "2,333", "1,667"],
        ["2,664", "3,185", "997", "998", "999"],
        ["1,659 €", "1,729 €", "1,699 €"],
        ["6.718", "776", "154", "988"],
    ],
)
def test_numbers_that_read_both_ways_are_asked_about_between_commas_too(read, values):
    with pytest.raises(Ambiguity):
        read(quoted_column(values))


@pytest.mark.parametrize("values", [["6,718", "776", "154", "988"], ["$6,718", "$1,200", "$3,100"]])
def test_a_column_can_show_that_its_commas_group_thousands(read, values):
    assert read(quoted_column(values)).table["y"].values[0] == 6718


def test_percentages_are_the_fractions_that_a_workbook_holds(read):
    column = read(quoted_column(["17,3%", "0", "120 %", "50%"]) + "15,low\n").table["y"]
    assert column.values[:4].tolist() == [0.173, 0, 1.2, 0.5]
    assert column.stray_text == {48: "15"}


def test_a_slip_of_the_decimal_mark_is_not_read_as_thousands(read):
    column = read(HEAD + BODY + '"3,125",5,low\n').table["y"]
    assert (column.stray_text, np.nanmax(column.values)) == ({60: "3,125"}, 15.75)


ASKS = None


def rows_in_use(read, text):
    try:
        return len(cells(read(text).table))
    except Question:
        return ASKS


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        (",7.5,16\n", 3),
        ("\n,,5.333\n", 3),
        ("Итого,7.5,16\n", 3),
        ("Mean,2.5,5.33\nSD,1,3.21\nn,3,3\n", 3),
        ("Alles,7.5,16\n", ASKS),
        ("Ø,2.5,5.33\nStreuung,1,3.21\n", ASKS),
        ("Total,8.25,11\n", ASKS),
        ("Total,7.5,16\nTotal,15,32\n", ASKS),
        ("d,2.5,5\n", 4),
        ("\nd,2.5,\n", 4),
        ("d,7.5,16\n", 4),
        ("Max,3.5,9\n", ASKS),
        ("Max,3.5,8\n", 4),
        ("\nSlope,0.5,\nR²,0.3,\n", ASKS),
        ("SD,2,7\n", 4),
        ("Total,8.25,11\nd,1,1\n", 5),
    ],
)
def test_a_row_is_excluded_only_where_label_and_arithmetic_agree(read, ending, rows):
    assert rows_in_use(read, "id,x,y\na,2.5,3\nb,3.5,4\nc,1.5,9\n" + ending) == rows


def test_a_spreadsheets_subtotals_are_excluded(read):
    text = "g,x\nFar N,2.5\nFar N,3.5\nFar N Total,6\nS,1\nS,2\nS Total,3\nGrand Total,9\n"
    table = read(text).table
    assert (table.set_aside, table["g"].text(2)) == ({2: "Total", 5: "Total", 6: "Total"}, "Far N Total")
    assert read(text, exclude_totals="none").table.excluded is None


@pytest.mark.parametrize(
    ("first", "rows"),
    [
        ("Total,8.5,17", 4),
        ("Total,99,", ASKS),
        ("World,8.5,17", ASKS),
        ("z,2.125,4.25", 5),
        ("Average,9,9", 5),
    ],
)
def test_a_total_on_top(read, first, rows):
    assert rows_in_use(read, f"id,x,y\n{first}\na,2.5,3\nb,3.5,4\nc,1.5,9\nd,1,1\n") == rows


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("g,x,y\na,1,2\na,2,4\na,7,9\n,3.33,5\nb,4,1\nb,5,3\nb,8,8\n,5.67,4\n", ASKS),
        ("land,pop,rate\nAsia,400,2\nEurope,100.5,1.5\nAfrica,100,4\nWorld,600.5,2.1\n", ASKS),
        ("r,sex,n\nA,Total,8\nA,M,3\nA,F,5\nB,Total,28\nB,M,13\nB,F,15\n", 4),
        ("q,y\nPoor,1\nGood,5\nAverage,3\nGood,4\nPoor,2\nAverage,5\nGood,5\nAverage,2\nPoor,1\n", 9),
        ("id,x,y\nP1,2,3\nP2,4,1\n\nP3,lost,spilt\nP4,5,5\n", 4),
        ("P1,ND,ND\nP2,4,1\nP3,5,5\nP4,2,7\n", 4),
        ("nd,nr\n1,2\n4,5\n3,3\n", 3),
        ("x\ty\nr1\t1.5\t2\nr2\t2\t7\nr3\t3\t1\n", ASKS),
    ],
)
def test_rows_that_look_like_something_else(read, text, rows):
    assert rows_in_use(read, text) == rows_in_use(read_text, text) == rows


def test_a_total_changes_no_type(read):
    text = "dose,y\n" + "".join(f"{dose},1.5\n{dose},2\nSubtotal,3.5\n" for dose in (10, 20, 50))
    imported = read(text)
    assert (imported.table["dose"].kind, len(imported.notices)) == (Kind.NUMERIC, 1)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2\n1.5,2,8\n4,3,1\n", [["0", "1", "2"], ["V1", "V2", "V3"]]),
        ("dose,10,20,50\nA,1.5,2.5,3\nB,2.5,1,3.5\n", [["dose", "10", "20", "50"], ["V1", "V2", "V3", "V4"]]),
        ("Trial 4, the greenhouse\nx,y\n1,2\n3,5\n4,4\n", [["x", "y"], *[["Trial 4", "the greenhouse"]] * 2]),
        ("x,y\nr1,1,2\nr2,3,5\nr3,4,4\n", [["V1", "x", "y"], ["x", "y", "V3"]]),
    ],
)
def test_each_answer_about_the_names_settles_it(read, text, names):
    with pytest.raises(Question) as asked:
        read(text)
    assert [read(text, **answer.choices).table.names for answer in asked.value.answers] == names


def test_a_column_that_is_mostly_missing_is_reported(read):
    notices = read("a,b,c\n1,,\n2,,5\n4,NA,\n").notices
    assert notices == ("Every value is missing in b.", "Most of the 3 values are missing in c (2).")


def test_totals_are_found_however_many_rows_there_are():
    groups = "".join(
        f"{g},1,2.5\n{g},2,3.5\n" * 15_000 + f"{g} Total,45000,90000\n" for g in ("North", "South")
    )
    text = "g,x,y\n" + groups + "Grand Total,90000,180000\n"
    for table in (read_text(text).table, read_text(text.replace("orth", "").replace("outh", "")).table):
        assert (table.set_aside.keys(), table.row_count) == ({30_000, 60_001, 60_002}, 60_003)


def test_a_dash_that_is_a_label_is_no_unit(read):
    assert read("g,y\n-,-\n+,2.5\n-,3.5\n+,1\n").table.row_count == 4


@pytest.mark.parametrize("head", ["", "x y\n", "A title of sorts\nx y\n"])
def test_a_space_that_may_group_thousands_is_asked_about(read, head):
    text = head + "1 200\n2 310\n3 450\n4 480\n"
    with pytest.raises(UserError, match="“1 200” could be one number"):
        read(text)
    assert cells(read(text, separator=" ").table)[-1] == ["4", "480"]


@pytest.mark.parametrize("text", ["pay\n1 200\n2 310\n3 450\n", "net pay\n1 200\n950\n3 450\n"])
def test_one_column_of_thousands_can_show_what_it_is(read, text):
    assert cells(read(text).table)[0] == ["1200"]


@pytest.mark.parametrize("between", ["\nu,v,w\n", ",,\nSecond run,,\nu,v,w\n", "\nu,v,w,z\n1,2,a,b\n"])
@pytest.mark.parametrize("block_bytes", [24, 2**21])
@pytest.mark.parametrize("body", [BODY * 2, "$1.50,2024-01-05,low\n" * 120], ids=["plain", "dressed"])
def test_a_second_table_in_a_long_file_is_asked_about(monkeypatch, between, block_bytes, body):
    as_long_file(monkeypatch)
    monkeypatch.setattr(text_source, "BLOCK_BYTES", block_bytes)
    text = HEAD + body + between + body
    with pytest.raises(Question, match="2 tables"):
        read_text(text)
    assert read_text(text, ImportOptions(table=1)).table.row_count == 120
    assert read_text(text, ImportOptions(table=2)).table.names[:3] == ["u", "v", "w"]
    assert read_text(text, ImportOptions(range="1:121")).table.row_count == 120


def test_numbers_that_turn_into_text(read):
    text = "y,code\n" + "".join(f"{at}.5,{at if at < 40 else f'B{at}'}\n" for at in range(200))
    assert read(text).table["code"].kind is Kind.IDENTIFIER


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1.5,2\n2.5,7\n3.5,1\n", ["V1", "V2"], 3),
        ("a,1.5\nb,2.5\na,3.5\n", ["V1", "V2"], 3),
        ("country,2019,2020\nChad,1.5,2\nPeru,3,9\nFiji,4,1\n", ["country", "2019", "2020"], 3),
        ("Trial\nx,y\n3,1\n2,1\n4,1\n3,4\n2,3\n\nSource: notes\n", ["x", "y"], 5),
        ("1,2,4,8,16,32,64,99\n" + "3,1,4,1,5,9,2,6\n" * 3, ["1", "2", "4", "8", "16", "32", "64", "99"], 3),
        ("x\n1,5\n2,25\n3\n", ["x"], 3),
        ("city\nNew York\nLos Angeles\nSan Jose\n", ["city"], 3),
        ("first name,home town\nAnn Lee,New York\nBob Ray,San Jose\n", ["first name", "home town"], 2),
        ("sample id\tmass\nrat 1\t3.4\nrat 2\t3.9\n", ["sample id", "mass"], 2),
        ("id,tags\n1,a;b\n2,c;d\n3,a;c\n", ["id", "tags"], 3),
        ("name,score\nBob,3\nCy,4\nMax,7\n", ["name", "score"], 3),
        ("name,score\nBob,3\nCy,4\nMin,3\nMax,4\n", ["name", "score"], 2),
        ('y,x,note\n1,2,"\n3,4,ok\n5,6,"\n7,8,z\n', ["y", "x", "note"], 4),
        ("#,mass\n1,3.4\n2,3.9\n", ["#", "mass"], 2),
        ("id,lead\nA1,<LOD\nA2,0.4\nA3,0.9\nA4,<LOD\n", ["id", "lead"], 4),
        ("id,lead\nA1,0.3\nA2,0.4\nA3,\n", ["id", "lead"], 3),
        ("stat,value\nmin,1\nmean,2\nmax,3\n", ["stat", "value"], 3),
        ("colour,n\n#ff0000,1\n#00ff00,5\n#0000ff,3\n", ["colour", "n"], 3),
        (",Pre,,Post,\nid,a,b,a,b\nx,1,2,3,5\ny,4,3,2,2\n", ["id", "Pre a", "Pre b", "Post a", "Post b"], 2),
        ("ID,Age,Rate,\n,Response,tea,milk\n1,30,2,3\n2,41,5,1\n", ["ID", "Age", "Rate tea", "Rate milk"], 2),
    ],
)
def test_where_the_names_are(read, text, names, rows):
    table = read(text).table
    assert (table.names, len(cells(table))) == (names, rows)


def test_numbers_with_a_unit_or_the_other_mark_are_read_on_request(read):
    text = "a;b;c\n0.5;2,5;12 mg\n1.5;3,5;14.5 mg\n2.25;3,5;3 mg\n"
    assert "Kept b as text" in read(text, decimal=".").notices[0]
    table = read(text, decimal=".", types=(("b", "numeric"), ("c", "numeric"))).table
    assert cells(table)[1] == ["1.5", "3.5", "14.5"]


def test_units_become_labels(read):
    assert read(SAME_TABLE["units"]).table["y"].label == "mg/L"


def test_line_breaks_and_quotes_inside_cells(read):
    text = "y,note\n" + "".join(f'{at}.5,"one\n""two"", {at % 2}"\n' for at in range(80)) + '3.5,5" disk\n'
    table = read(text).table
    assert table.row_count == 81
    assert table["note"].levels == ('5" disk', 'one "two", 0', 'one "two", 1')


def test_each_choice_can_be_made(read):
    table = read(HEAD + BODY, range="B3:C5", header=0).table
    assert cells(table) == [row[1:] for row in ROWS[1:4]]
    assert read("a,b,c\n" + HEAD + BODY, header=2).table.names == NAMES
    assert read(HEAD + BODY, header_rows=3).table.row_count == 58
    assert read(lines([NAMES, *ROWS], ":"), separator=":").table.names == NAMES
    assert read("ş,n\n1,2\n".encode("cp1254"), encoding="cp1254").table.names[0] == "ş"
    table = read(HEAD + BODY, missing=("107", "low"), types=(("y", "categorical"),)).table
    assert [column.missing_count for column in table.columns] == [0, 1, 20]
    assert table["y"].kind is Kind.CATEGORICAL
    assert read("g,y\nNA,1\nx,2\nx,3\n", not_missing=("NA",)).table["g"].levels == ("NA", "x")
    assert read("d,y\n01/02/2024,1\n", date_order="mdy").table["d"].text(0) == "2024-01-02"
    assert read("d,y\n45294,1\n20240104,2\n", types=(("d", "date"),)).table["d"].values.tolist() == [
        19725,
        19726,
    ]


def test_na_as_r_writes_it_is_missing_even_among_short_codes(read):
    assert read('"g","y"\n"WT",1.5\nNA,2\n"KO",3\n"KO",3\n').table["g"].levels == ("KO", "WT")
    assert read("g,y\nEU,1.5\nNA,2\nAS,3\nAS,3\n").table["g"].levels == ("AS", "EU", "NA")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + BODY + "3.5,1", "cut off.*line 62"),
        (HEAD + BODY + '3.5,1,"no do', "line 62 that is never closed"),
        (HEAD + BODY + "3,5,1,low\n" + BODY, "4 values on line 62"),
        ("name,height,mass\n" + "".join(f"P{at},1,{at + 50},70\n" for at in range(40)), "splits it in two"),
        ("x y z\n" + "1.5 2 3\n" * 40 + "2.5   4\n" + "1.5 2 3\n", "2 values on line 42"),
        (HEAD, "no rows of data"),
        ("\n \n", "is empty"),
        ("d,y\n01/02/2024,1\n", "day and month"),
    ],
)
def test_what_cannot_be_read_says_why(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_of_two_tables_the_larger_is_likelier(read):
    text = HEAD + lines(ROWS[:20]) + "\nSecond run\nu,v,w\n" + BODY
    with pytest.raises(Question) as asked:
        read(text)
    assert [answer.flags for answer in asked.value.answers] == ["--table 2", "--table 1", "--table all"]
    assert [read(text, table=number).table.row_count for number in (2, 1)] == [60, 20]
    with pytest.raises(UserError, match="no table 3"):
        read(text, table=3)


def test_pasted_cells():
    table = read_text('price\tsize\r\n$1,200.50\t5" disk\r\n$3.00\t"a" b\r\n').table
    assert cells(table) == [["1200.5", '5" disk'], ["3", '"a" b']]


@given(
    st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.integers(-999, 999)), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_every_number_comes_back_exactly(rows, separator, decimal, quoting):
    rows = [(0.5, 1), *rows]
    text = io.StringIO()
    written = [(repr(x).replace(".", decimal), n) for x, n in rows]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("x", "n"), *written])
    table = read_text(text.getvalue()).table
    assert list(zip(table["x"].values, table["n"].values, strict=True)) == rows


@given(st.text(',;\t"\n\r #a1.0-', max_size=40))
def test_any_text_gives_a_table_or_a_message(text):
    try:
        table = read_text(text).table
    except UserError as error:
        assert str(error)
    else:
        assert {len(column) for column in table.columns} == {table.row_count}


_ODD_CELLS = [
    "",
    "NA",
    "-",
    "007",
    "2.5",
    "-0",
    "1e3",
    '"1,234"',
    " 7 ",
    "x",
    "nan",
    "5%",
    '"a\nb"',
    "+4",
    "2024-01-05",
]


@given(st.lists(st.tuples(st.integers(35, 59), st.integers(0, 2), st.sampled_from(_ODD_CELLS)), max_size=6))
@example([(35, 0, ""), (35, 1, "")])
def test_a_long_file_reads_as_a_short_one_does(changes):
    rows = [list(row) for row in ROWS]
    for row, column, cell in changes:
        rows[row][column] = cell
    text = HEAD + lines(rows) + lines(ROWS[:30])
    short = read_text(text).table
    with pytest.MonkeyPatch.context() as patch:
        as_long_file(patch)
        long = read_text(text).table
    assert cells(long) == cells(short)
    assert [column.kind for column in long.columns] == [column.kind for column in short.columns]


def test_a_long_ordinary_file_loads_no_slow_library(tmp_path):
    (tmp_path / "long.csv").write_text(HEAD + (BODY + ",3,low\n") * 1000)
    script = (
        "import sys, pathlib; from regdesk.data.readers import read_table;"
        "print(read_table(pathlib.Path(sys.argv[1])).table.row_count,"
        "[name for name in ('pandas', 'pyarrow.compute', 'bs4') if name in sys.modules])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "long.csv"], cwd=ROOT, text=True
    )
    assert printed.strip() == "61000 []"


@pytest.mark.parametrize("late", ["(14.2)", "18-"])
def test_a_lone_sign_of_accounts_is_marked_however_late(read, late):
    assert read(HEAD + BODY + f"{late},5,low\n" + "2.5,5,low\n").table["y"].stray_text == {60: late}


def test_an_unlabelled_total_is_found_below_many_prices():
    text = "a,b\n" + "".join(f"${at}.50,${2 * at}.25\n" for at in range(60_000))
    with pytest.raises(Question, match="Row 60001 "):
        read_text(text + f"${60_000**2 // 2},${60_000 * 59_999 + 15_000}\n")
