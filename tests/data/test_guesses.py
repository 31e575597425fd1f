"""Cells that could mean two things keep their text, or are asked about."""

import pytest

from regdesk.data.cells import Ambiguity, column_of
from regdesk.data.column import Kind
from regdesk.data.readers import read_table, read_text
from regdesk.data.readers.options import ImportOptions
from tests.helpers.models import fit
from tests.helpers.paths import ROOT

FILES = ROOT / "tests" / "faults" / "reading"


def read(name, **options):
    return read_table(FILES / name, ImportOptions(**options))


@pytest.mark.parametrize(("name", "text"), [("mixed-percent.csv", "0.7"), ("lone-bracket.csv", "(14.2)")])
def test_a_cell_spelt_unlike_its_column_is_marked(name, text):
    assert read(name).table["x"].stray_text == {2: text}


@pytest.mark.parametrize(
    ("cells", "marked"),
    [
        (["0.5", "0.8", "0.7%", "0"], ["0.7%"]),
        (["0.5%", "0.9%", "0.7"] * 4, ["0.7"]),
        (["12.5", "(13.1)", "(14.2)", "15.0", "11.9"], ["(13.1)", "(14.2)"]),
        (["1.5", "-3", "(14.2)", "(9)", "40"], ["(14.2)", "(9)"]),
        (["1.5", "20", "14.2-", "40"], ["14.2-"]),
        (["120", "(35)", "8", "(410)"], []),
        (["$1,200.50", "($35.00)", "$900.00"], []),
    ],
)
def test_signs_count_only_where_the_column_bears_them_out(cells, marked):
    assert list(dict.fromkeys(column_of("x", cells).stray_text.values())) == marked


def test_bands_and_bracketed_errors_are_no_negative_numbers():
    assert read("age-bands.csv").table["x"].levels == ("18-", "25-", "35-", "45-", "65+")
    assert column_of("se", ["(0.12)", "(0.3)", "(0.41)"]).is_text


def test_points_that_may_group_thousands_are_asked_about():
    with pytest.raises(Ambiguity, match=r"12\.500"):
        read("dotted-thousands.txt")
    with pytest.raises(Ambiguity):
        read_text("a\tb\n12.500\t1\n85\t2\n7.200\t3\n")
    assert read("dotted-thousands.txt", decimal=",").table["pop"].values.tolist() == [12500, 45300, 850, 7200]
    assert read_text("a\tb\n1.125\t1\n2\t2\n7.375\t3\n").table["a"].values[0] == 1.125


def test_na_among_labels_is_counted_and_can_be_a_level():
    imported = read("region-na.csv")
    assert imported.na_among_labels and "2 cells of x" in imported.notices[0]
    text = "region,smokes\n" + "NA,0\nEurope,NA\nAsia,1\n" * 3
    table = read_text(text, ImportOptions(not_missing=("NA",))).table
    assert table["region"].levels == ("Asia", "Europe", "NA")
    assert (table["smokes"].kind, table["smokes"].missing_count) == (Kind.NUMERIC, 3)


def test_one_padded_number_makes_no_codes():
    assert read("one-leading-zero.csv").table["x"].values[2] == 8
    assert column_of("site", [f"{site:02}" for site in range(1, 60)]).is_text
    assert column_of("zip", ["02134", "10001", "60601", "94105", "73301"]).is_text


def test_a_code_for_unknown_is_missing_in_every_column():
    model = fit(read("unknown-code.csv").table, "bp ~ smoker")
    assert (model.n, model.coefficients[1]) == (31, pytest.approx(2.979798))
    rows = [f"{['0', '1', 'QNS'][at % 3]},{at}.5" for at in range(20)]
    assert read_text("\n".join(["a,b", *rows])).table["a"].kind is Kind.CATEGORICAL
    table = read_text("\n".join(["a,b", *rows[:9], "0,QNS", *rows[9:]])).table
    assert (table["a"].kind, table["a"].missing_count) == (Kind.NUMERIC, 6)


def test_a_forms_scores_and_times_convert():
    table = read("form-scores.csv").table
    assert table["Total score"].values[[0, 3]].tolist() == [10, 3]
    assert table["Timestamp"].text(0) == "2024-03-13 12:05:00"
    assert column_of("bp", ["120 / 80", "135 / 80", "110 / 80"]).is_text
    assert column_of("hits", ["1 / 8", "3 / 9", "2 / 7"]).is_text
    assert column_of("quiz", ["7/10", "10/10"], Kind.NUMERIC).values.tolist() == [7, 10]
