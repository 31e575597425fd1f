"""The textbook's printed output, and the awkward fits of tests/cases."""

import numpy as np
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.report.r_text import console_lines, result_text
from regdesk.results.result import RCall
from tests.helpers.models import (
    HAPPINESS,
    REFERENCE,
    REFERENCE_FIT,
    analyse,
    case,
    expected_output,
    fit,
    table_of,
    textbook,
)
from tests.helpers.oracle import r_prints


def printed(result):
    return [line for part in result.parts if not isinstance(part, RCall) for line in console_lines(part)]


def notes(table, model):
    return " ".join(analyse("summary", table, model).notes)


@pytest.mark.parametrize(
    ("name", "data", "spec"),
    [
        ("summary", "whr2024", ModelSpec(HAPPINESS)),
        ("confint", "whr2024", ModelSpec(HAPPINESS)),
        ("summary", "usarrests", ModelSpec("Murder ~ Assault + UrbanPop + Rape", "A3")),
    ],
)
def test_textbook_output_character_for_character(name, data, spec):
    assert printed(analyse(name, textbook(data), spec)) == expected_output(f"{name}({spec.name})")


def test_the_reference_fit():
    model = fit(case("clean.csv"), REFERENCE)
    assert model.names == ("(Intercept)", "dose", "mass", "groupLow", "groupNone")
    assert [*model.coefficients, model.sigma] == pytest.approx([*REFERENCE_FIT, 0.8714786155], rel=1e-9)


def test_unix_time():
    model = fit(case("unix-time.csv"), "temp ~ time")
    assert [model.coefficients[1], model.r_squared, model.df] == pytest.approx(
        [-0.00424009324, 0.9947131691, 10], rel=1e-9
    )


def test_huge_scale():
    table = case("huge-scale.csv")
    assert fit(table, "y ~ x").fit.coefficients == pytest.approx([160, -3e-13], rel=1e-15, abs=0)
    assert "essentially perfect" in notes(table, "y ~ x")


def test_dependent_columns():
    table, formula = case("dependent-columns.csv"), "yield ~ dose + mass + total"
    expected = [4.586457591805, 1.705404795449, 0.003999922283, np.nan]
    assert fit(table, formula).fit.coefficients == pytest.approx(expected, rel=1e-9, nan_ok=True)
    assert "total has no estimate (NA): it is determined by dose and mass." in notes(table, formula)


def test_weights():
    model = fit(case("weights.csv"), REFERENCE, weights="w")
    assert [*model.coefficients[:2], model.df] == pytest.approx(
        [6.015864956797, 1.730339915095, 10], rel=1e-11
    )
    tiny = list(model.rows).index(4)
    intercept, dose, mass, _, none = model.coefficients
    assert model.fit.residuals[tiny] == pytest.approx(
        17.802 - intercept - 4 * dose - 1970.8 * mass - none, rel=1e-11
    )
    assert "Weight zero" in notes(model.table, model.spec)


def test_rows_keep_their_numbers_past_gaps():
    model = fit(case("gaps-above-outlier.csv"), REFERENCE)
    assert (model.n, model.rows[np.abs(model.standardised_residuals).argmax()] + 1) == (16, 11)
    assert "2 rows left out for missing values: rows 2 and 3." in notes(model.table, REFERENCE)


def test_no_intercept():
    model = fit(case("clean.csv"), "yield ~ 0 + dose")
    test = model.overall_test
    assert [model.r_squared, test.statistic, test.df1, test.df2] == pytest.approx(
        [0.7381902728, 47.93265236, 1, 17]
    )
    assert "uncentred" in notes(model.table, model.spec)


@pytest.mark.parametrize(
    ("formula", "note"),
    [
        ("y ~ 1", "the intercept is the mean"),
        ("y ~ poly(x, 3)", "nothing is left"),
        ("y ~ x + same", "same has no estimate (NA): it does not vary"),
        ("y ~ sqrt(x - 2)", "sqrt(x - 2) is undefined in row 1"),
        ("y ~ 0", ""),
    ],
)
def test_unusual_models_print_as_in_r_with_a_note(formula, note):
    table = table_of(y=[1.5, 3, 2, 7], x=[1, 2, 4, 8], same=[0.1] * 4)
    assert note in notes(table, formula)
    result = analyse("summary", table, formula)
    assert printed(result) == r_prints(table, result)


@pytest.mark.parametrize("level", [0.1, 7.0, 1e9 + 0.1])
def test_a_constant_outcome_has_no_r_squared(level):
    table = table_of(y=[level] * 9, x=np.arange(9) / 7)
    assert np.isnan(fit(table, "y ~ x").r_squared)
    assert "y is the same in every row" in notes(table, "y ~ x")
    assert "R-squared:    NaN" in result_text(analyse("summary", table, "y ~ x"))


def test_an_offset_explains_nothing():
    table = case("clean.csv")
    assert fit(table, "yield ~ mass + offset(dose)").r_squared == pytest.approx(
        fit(table, "I(yield - dose) ~ mass").r_squared
    )


def test_too_few_clusters_give_na_and_not_rounding_noise():
    model = fit(case("clean.csv"), "yield ~ dose * group", cluster="group")
    assert np.isnan([*model.std_errors, model.overall_test.statistic]).all()


@pytest.mark.parametrize(
    ("predictors", "subject"),
    [
        ("x + z + I(z^2)", "z, as one part of a curve,"),
        ("z + I(z^2) + I(z^3) + x", "x was"),
        ("I(z^2)", "z²"),
    ],
)
def test_the_sentences_say_which_coefficients_are_parts_of_a_curve(predictors, subject):
    x, z, y = np.random.default_rng(1).normal(size=(3, 30))
    result = analyse("summary", table_of(x=x, z=z, y=y), f"y ~ {predictors}")
    runs = result.parts[result.keys.index("sentence:term")].runs
    assert f"coefficient of {subject}" in "".join(text for text, _ in runs)
