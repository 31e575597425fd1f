import numpy as np
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.report.apa_numbers import apa_cells
from regdesk.report.r_text import words_of
from regdesk.results.glossary import explanation_at
from regdesk.results.result import Field, Layout, Note, Reading, ResultTable, Role, Sentence
from regdesk.results.wording import number
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, table_of, textbook
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.random_models import random_case


def words(table, model):
    parts = analyse("summary", table, model).parts
    return "\n".join(words_of(part) for part in parts if isinstance(part, Reading | Sentence))


def in_r(formula, expression):
    return floats(
        r_json(f"d <- {r_data_frame(case('clean.csv'))}; m <- lm({formula}, d)", f"exact({expression})")
    )


def test_the_textbook_model():
    text = words(textbook(), HAPPINESS)
    assert "F(6, 124) = 98.22, p < .001, R² = .83" in text
    assert "holding the other predictors constant" in text
    assert (
        "Where support is 0.1 higher, happiness is on average 0.379 higher (95% CI 0.258 to 0.500 higher).\n"
        in text
    )
    assert (
        "Where gdp is ten times as large (lgdp 1 higher), happiness is on average 0.328 higher "
        "(95% CI 0.0953 lower to 0.751 higher). The data are also compatible with no difference."
    ) in text


def test_a_factor_is_compared_with_its_reference():
    table = case("clean.csv")
    assert "Where group is Low, yield is on average 1.87 lower than for High" in words(table, REFERENCE)
    relevelled = ModelSpec(REFERENCE, references=(("group", "None"),))
    assert "Where group is High, yield is on average 4.48 higher than for None" in words(table, relevelled)


def test_logs_become_multiples_and_percentages():
    formula = "log(yield) ~ log(dose) + mass"
    rise, low, high = map(number, in_r(formula, "100 * (2^c(coef(m)[2], confint(m)[2, ]) - 1)"))
    expected = (
        f"Where dose is twice as large, the typical (median) yield is {rise}% higher (95% CI {low}% to "
        f"{high}% higher)."
    )
    assert expected in words(case("clean.csv"), formula)


def test_a_fall_that_would_round_to_100_percent_is_a_multiple():
    logs = np.array([9.0, 10, 11, -1, 0, 1])
    text = words(table_of(y=np.exp(logs), g=list("aaabbb")), "log(y) ~ g")
    assert f"is {number(np.exp(-10))} times as high as for a" in text and "% lower" not in text
    assert "compatible with no difference" not in text


@pytest.mark.parametrize("formula", ["yield ~ dose + I(dose^2) + mass", "yield ~ poly(dose, 2) + mass"])
def test_a_curve_is_read_in_steps(formula):
    doses = np.sort(case("clean.csv")["dose"].data)[[2, 8]]
    (rise,) = in_r(formula, f"diff(predict(m, data.frame(dose = c({doses[0]}, {doses[1]}), mass = 0)))")
    expected = f"From {doses[0]:g} to {doses[1]:g}, yield is on average {number(rise)} higher"
    assert expected in words(case("clean.csv"), formula)


def test_main_effects_hold_at_the_baseline_of_an_interaction():
    (extra,) = in_r("yield ~ dose * group", "coef(m)['dose:groupNone']")
    text = words(case("clean.csv"), "yield ~ dose * group")
    assert "is for when group is High: where dose" in text
    assert "for group holds only where dose is 0 (outside the data), so it says little" in text
    assert "Where group is" not in text
    direction = "higher" if extra > 0 else "lower"
    assert (
        f"dose is 1 higher. That difference is {number(abs(extra))} {direction} where group is None "
        "rather than High"
    ) in text
    assert "for when dose is at its mean" in words(
        case("clean.csv"), "yield ~ scale(dose, scale = FALSE) * group"
    )


def test_no_figure_is_read_at_a_zero_that_one_group_does_not_reach():
    years = np.concatenate([np.arange(10.0), np.arange(20.0, 30)])
    table = table_of(pay=years + np.sin(years), years=years, rank=["junior"] * 10 + ["senior"] * 10)
    assert "where years is 0 (outside the data of some groups)" in words(table, "pay ~ years * rank")


def test_a_table_s_note_gives_every_condition_of_an_interaction():
    parts = analyse("summary", case("clean.csv"), "yield ~ dose * group").parts
    (table,) = (part for part in parts if isinstance(part, ResultTable) and part.name == "regression")
    (note,) = (field.note for field in table.fields if field.key == "estimate")
    assert "dose holds where group is High; that of group holds where dose is 0" in note


def test_a_simple_slope_of_a_logged_outcome_is_read_as_a_multiple():
    (times,) = in_r("log(yield) ~ dose * group", "exp(coef(m)['dose'])")
    parts = analyse("slopes", case("clean.csv"), "log(yield) ~ dose * group").parts
    first = next(words_of(part) for part in parts if isinstance(part, Reading))
    assert f"makes the median of yield {times:.3f} times as large" in first


def test_a_huge_value_in_a_row_left_out_does_not_disturb_the_words():
    table = table_of(y=[1, 2.1, 2.9, 4.2, np.nan], x=[1, 2, 3, 4, 1e300])
    assert "Where x is 1 higher, y is on average 1.04 higher" in words(table, "y ~ x")


def test_a_quantity_left_out_is_not_taken_for_groups():
    rng = np.random.default_rng(3)
    years = rng.gamma(3, 7, 400).round() + 1
    service = np.maximum(years - rng.poisson(2, 400), 0)
    pay = np.sin(years / 8 + 5.3) ** 2 + rng.normal(0, 0.2, 400)
    parts = analyse("summary", table_of(pay=pay, years=years, service=service), "pay ~ log(years)").parts
    assert not any("resemble" in part.text for part in parts if isinstance(part, Note))


def test_a_huge_ratio_is_not_taken_for_rounding_noise():
    ratio = Field("ratio", "Odds ratio", [1.6e155], Role.RATIO)
    ends = Field("ratio.interval", "95% CI", [7.4e57], Role.RATIO, upper=[1e253])
    table = ResultTable("regression", "", (ratio, ends), Layout.PAPER)
    assert [apa_cells(each, table) for each in table.fields] == [["1.60e+155"], ["[7.40e+57, 1.00e+253]"]]


def test_predictors_tied_up_with_an_aliased_one_get_no_reading():
    assert "Where dose" not in words(case("dependent-columns.csv"), "yield ~ dose + mass + total")


def test_a_fall_has_its_limits_as_falls():
    fall, near, far = map(number, in_r(REFERENCE, "-c(coef(m)['groupNone'], confint(m)['groupNone', 2:1])"))
    assert f"{fall} lower than for High (95% CI {near} to {far} lower)." in words(
        case("clean.csv"), REFERENCE
    )


@pytest.mark.parametrize("outcome", ["log1p(yield)", "log(yield + 1)", "log10(1 + yield)"])
def test_a_shifted_logarithm_multiplies_the_shifted_variable(outcome):
    (rise,) = in_r("log1p(yield) ~ log1p(dose)", "100 * (2^coef(m)[2] - 1)")
    expected = f"Where dose + 1 is twice as large, the typical (median) yield + 1 is {number(rise)}% higher"
    assert expected in words(case("clean.csv"), f"{outcome} ~ log(dose + 1)")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("I(dose - 3) * group", "for when dose is 3: where group"),
        ("I(dose - mean(dose)) * group", "for when dose is at its mean: where group"),
        ("dose * group", "only where dose is 0 (outside the data), so"),
        ("poly(dose, 2) * mass", "for when dose is averaged over its values: where mass"),
        ("0 + group + log(dose)", "for that level, where dose is 1"),
        ("0 + group", "each coefficient of group is the predicted"),
        ("mass + offset(dose)", "variation in yield beyond the offset"),
        ("dose + offset(dose)", "dose is in the offset too"),
        ("dose + log(dose):group", "The coefficients that use dose cannot be read one at a time."),
    ],
)
def test_a_reading_says_where_it_holds(formula, expected):
    assert expected in words(case("clean.csv"), f"yield ~ {formula}")


def test_any_model_can_be_put_into_words():
    for seed in range(150):
        assert "nan" not in words(*random_case(seed))


def test_hovering_explains_the_term_under_the_pointer():
    heading = "            Estimate Std. Error t value Pr(>|t|)"
    assert explanation_at(heading, 44).startswith("The p-value")
    assert explanation_at(heading, 23).startswith("The standard error")
    assert explanation_at(heading, 3) == ""
    assert "one new case" in explanation_at("lwr pred.lwr", 10)
    assert "square root" in explanation_at("  VIF", 3)
    assert "9 places to the left" in explanation_at("8.05e-09 ***", 2)
