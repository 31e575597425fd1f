"""One model on parts of the data: by group, and without some rows."""

import numpy as np
import pytest
from pytest import approx

from regdesk.results.result import Offer
from regdesk.support.errors import UserError
from tests.helpers.comparing import r_outputs, specs, survey, unprinted, words
from tests.helpers.models import REFERENCE, analyse, case, fit, table_of

CASES = {
    "groups": ("by-group", specs("y ~ a + c + h"), {"by": "g"}),
    "in the model": ("by-group", specs("y ~ 0 + h + a:h + offset(b)", weights="w", se="HC3"), {"by": "h"}),
    "numeric codes": ("by-group", specs("y ~ scale(a)"), {"by": "site"}),
    "clustered groups": ("by-group", specs("y ~ a + c", cluster="site"), {"by": "g"}),
    "rows": ("without-rows", specs("y ~ a + c + g"), {"rows": [0, 1, 3, 4, 5, 6, 60, 89]}),
    "weighted rows": (
        "without-rows",
        specs("y ~ a + c", weights="w", se="HC1"),
        {"rows": list(range(0, 60, 3))},
    ),
    "clustered rows": ("without-rows", specs("y ~ a + c", cluster="site"), {"rows": [70]}),
}


def test_r_prints_the_same_numbers():
    table = survey()
    cases = {
        name: (analyse(kind, table, *models, **given), models)
        for name, (kind, models, given) in CASES.items()
    }
    for name, output in r_outputs(table, cases, digits=12).items():
        assert unprinted(cases[name][0], output) == [], name


def test_groups_get_their_own_lines():
    table = table_of(y=[1, 3, 5.5, 9, 8, 6, 2], x=[0, 1, 2, 0, 1, 2, 5], g=[*"aaabbb", None])
    result = analyse("by-group", table, "y ~ x * g")
    assert result.tables["coefficients"]["estimate"] == approx([11 / 12, 2.25, 55 / 6, -1.5])
    assert "x from -1.50 (b) to 2.25 (a)" in words(result)
    assert [part.step.spec.formula for part in result.parts if isinstance(part, Offer)] == ["y ~ (x) * g"]


def test_a_group_that_cannot_be_fitted_is_named_and_the_rest_are_shown():
    table = table_of(y=[1, 3, 5, 9, 8, 6, 2], h=[*"uvuuuuv"], g=[*"aaabbcc"])
    result = analyse("by-group", table, "y ~ h", by="g")
    assert result.tables["fit"]["group"] == ["a", "c"]
    assert any("“b”" in note and "nothing to compare" in note for note in result.notes)
    assert any("no standard errors: c" in note for note in result.notes)


def test_rows_keep_the_grid_s_numbers():
    table = case("gaps-above-outlier.csv")
    result = analyse("without-rows", table, REFERENCE, rows=[1, 10])
    assert result.tables["fit"]["nobs"] == [16, 15]
    assert "row 11." in result.notes[0] and "1 row" in result.notes[1]
    assert result.tables["side.by.side"]["With.estimate"] == approx(fit(table, REFERENCE).fit.coefficients)


def test_losing_the_reference_level_is_pointed_out():
    table = survey()
    result = analyse("without-rows", table, "y ~ a + g", rows=np.flatnonzero(table["g"].data == 0).tolist())
    assert any("different reference levels" in note for note in result.notes)
    assert words(result) == ""


@pytest.mark.parametrize(
    ("analysis", "options", "message"),
    [
        ("without-rows", {"rows": []}, "Select some points"),
        ("without-rows", {"rows": [4]}, "none of the rows"),
        ("without-rows", {"rows": list(range(90))}, "every one of the rows"),
        ("by-group", {"by": "y"}, "is the outcome"),
    ],
)
def test_refusals(analysis, options, message):
    with pytest.raises(UserError, match=message):
        analyse(analysis, survey(), "y ~ a", **options)


def test_too_many_groups_are_refused():
    with pytest.raises(UserError, match="from 2 to 200 groups"):
        analyse("by-group", survey(300), "y ~ a", by="b")


def test_coefficients_that_share_a_name_each_keep_their_line():
    table = table_of(y=[1, 3, 5, 9, 8, 6], x=[*"010101"], x1=[2, 4, 3, 8, 9, 1])
    shown = analyse("without-rows", table, "y ~ x + x1", rows=[0]).tables["side.by.side"]
    assert shown["With.estimate"] == approx(fit(table, "y ~ x + x1").fit.coefficients)


def test_the_reading_names_what_changes():
    table = table_of(y=[5, 4.1, 3, 2.1, 1, 30], x=[1, 2, 3, 4, 5, 20])
    assert "The sign changes for x." in words(analyse("without-rows", table, "y ~ x", rows=[5]))
