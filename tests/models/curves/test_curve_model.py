"""Curves against R and closed forms, and what the data cannot determine."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.data.column import Kind
from regdesk.data.readers import read_table
from regdesk.engine.curves.expression import OPERATIONS, Operation, Parameter, evaluate
from regdesk.formula.deparse import deparse
from regdesk.formula.spec import ParameterSetting as Setting
from regdesk.models.curves.gallery import GALLERY
from regdesk.results.result import Layout, Offer, Reading
from regdesk.support.bundled import RESOURCES
from regdesk.support.errors import UserError
from tests.analyses.test_contract import assert_every_view_can_show
from tests.helpers.curves import curve_spec, fit_curve, half_a_curve, shown_and_covering, simulated
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.oracle import r_json

PUROMYCIN = read_table(RESOURCES / "examples" / "Puromycin.csv").table
KINETICS = curve_spec("rate ~ conc + state", "michaelis-menten")
DOSES = np.append(0, np.logspace(-2, 2, 9)).repeat(2)


def response(seed, ec50=1.0, x=DOSES):
    return 5 + 90 * x / (x + ec50) + np.random.default_rng(seed).normal(0, 2, len(x))


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_derivative_matches_a_difference(name):
    values, step = np.array([0.3, 0.7]), 1e-6
    node = Operation(name, (Parameter(0), Parameter(1))[: len(OPERATIONS[name]) - 1])
    for index, partial in evaluate(node, values, (), (0, 1))[1].items():
        above, below = (evaluate(node, values + side * step * np.eye(2)[index], ())[0] for side in (1, -1))
        assert partial == pytest.approx((above - below) / (2 * step), abs=1e-8)


def test_estimates_intervals_and_tests_agree_with_r():
    expected = r_json(
        """
        tight <- list(tol = 1e-7); P <- Puromycin
        apart <- nls(rate ~ V[state] * conc / (K[state] + conc), P,
                     list(V = c(200, 160), K = c(.06, .05)), tight)
        shared <- nls(rate ~ V[state] * conc / (K + conc), P, list(V = c(200, 160), K = .06), tight)""",
        """list(table = unname(coef(summary(apart))[, 1:2]), ends = unname(suppressMessages(confint(apart))),
             f = anova(shared, apart)$F[2], aic = AIC(apart))""",
    )
    model = fit_curve(PUROMYCIN, KINETICS.formula, KINETICS.curve)
    np.testing.assert_allclose(np.transpose([model.coefficients, model.std_errors]), expected["table"], 1e-6)
    np.testing.assert_allclose(np.transpose(model.confidence_intervals()), expected["ends"], 1e-3)
    np.testing.assert_allclose(model.aic, expected["aic"])
    tables = analyse("parameter-tests", PUROMYCIN, KINETICS).tables
    np.testing.assert_allclose(tables["tests"]["statistic"][1], expected["f"], 1e-6)
    assert tables["ratios"]["estimate"][0] == pytest.approx(expected["table"][3][0] / expected["table"][2][0])


def test_a_typed_line_is_the_linear_model_with_its_weights_and_intervals():
    curve, line = (
        f(PUROMYCIN, text, weights="1/conc")
        for f, text in ((fit_curve, "rate ~ a + b * conc"), (fit, "rate ~ conc"))
    )
    np.testing.assert_allclose(curve.confidence_intervals(), line.confidence_intervals(), 1e-7)
    np.testing.assert_allclose(curve.standardised_residuals, line.standardised_residuals)
    assert curve.log_likelihood == pytest.approx(line.log_likelihood)


@pytest.mark.parametrize("curve", ["logistic3", "logistic4", "logistic5"])
@pytest.mark.parametrize("sign", [1, -1])
def test_ec90_is_nine_tenths_of_the_way_from_the_response_at_zero(curve, sign):
    table, spec = table_of(x=DOSES, y=sign * response(1)), curve_spec("y ~ x", curve)
    model, derived = fit_curve(table, "y ~ x", curve), analyse("summary", table, spec).tables["derived"]
    x = np.array([[0, derived["estimate"][0], model.coefficients[2], derived["estimate"][1], 1e100]])
    heights = model.shape.evaluated(model.solution.points[0], x, ())[0]
    np.testing.assert_allclose(
        (heights - heights[0]) / (heights[-1] - heights[0]), [0, 0.1, 0.5, 0.9, 1], atol=1e-9
    )
    assert curve == "logistic3" or model.coefficients[0] < model.coefficients[1]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from(sorted(GALLERY)), st.integers(-12, 12), st.integers(-12, 12))
def test_units_do_not_change_the_fit(curve, x_power, y_power):
    table = simulated(curve, np.random.default_rng(2), scales=0)[0]
    scaled = table_of(x=table["x"].data * 10.0**x_power, y=table["y"].data * 10.0**y_power)
    first, second = (fit_curve(each, "y ~ x", curve) for each in (table, scaled))
    assert second.sigma == pytest.approx(first.sigma * 10.0**y_power, rel=1e-7, abs=0)


@pytest.mark.parametrize(("bend", "has_estimate"), [(0.3, False), (-0.12, True)])
def test_a_plateau_never_reached_is_named_and_has_no_error(bend, has_estimate):
    x = np.arange(1.0, 9).repeat(2)
    table = table_of(x=x, y=x + bend * x**2 / 8 + np.tile([0.6, -0.6], 8))
    result = analyse("summary", table, curve_spec("y ~ x", "michaelis-menten"))
    assert np.isnan(result.tables["coefficients"]["std.error"]).all()
    assert np.isfinite(result.tables["coefficients"]["estimate"]).tolist() == [has_estimate] * 2
    assert any("cannot determine Vmax and Km" in note for note in result.notes)


def test_redundant_parameters_leave_the_others_and_the_predictions_right():
    whole, plain = (fit_curve(PUROMYCIN, f"rate ~ {top} * conc/(k + conc)") for top in ("a * b", "v"))
    assert whole.lost.tolist() == [True, True, False] and whole.df == plain.df
    np.testing.assert_allclose(
        [whole.coefficients[2], whole.std_errors[2]], [plain.coefficients[1], plain.std_errors[1]], 1e-4
    )


def test_a_bound_that_binds_gives_the_fit_with_the_parameter_fixed_there():
    table = table_of(x=DOSES, y=response(2))
    bounded, fixed = (
        fit_curve(table, "y ~ x", "logistic4", Setting("Top", **{key: 90})) for key in ("high", "fixed")
    )
    np.testing.assert_allclose(bounded.coefficients, np.insert(fixed.coefficients, 1, 90), 1e-8)
    assert bounded.confidence_intervals()[1][1] == 90


def test_a_half_life_takes_the_ends_of_its_rate():
    table, spec = (
        simulated("exponential-decay", np.random.default_rng(1))[0],
        curve_spec("y ~ x", "exponential-decay"),
    )
    derived, rates = (
        analyse("summary", table, spec).tables["derived"],
        analyse("confint", table, spec).tables["intervals"],
    )
    assert derived["conf.low"][0] * rates["conf.high"][2] == pytest.approx(math.log(2))


def test_only_a_special_case_gets_an_f_test_and_the_true_shape_is_offered():
    table = simulated("two-phase-decay", np.random.default_rng(1), noise=0.005)[0]
    spec = curve_spec("y ~ x", "exponential-decay")
    result = analyse("compare-curves", table, spec)
    assert result.tables["curves"]["p.value"][1] < 1e-6
    assert [part.step.spec.curve for part in result.parts if isinstance(part, Offer)] == ["two-phase-decay"]
    assert np.isnan(analyse("compare-curves", table, spec, rival="sine").tables["curves"]["p.value"]).all()


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ b + (t - b)/(1 + (EC50/x)^h)"])
def test_each_group_gets_its_own_fit_and_a_failure_stops_nothing(formula):
    wells = {f"w{k:02}": (DOSES, response(k, 10 ** (k / 10 - 1))) for k in range(18)}
    wells |= {
        "x few": (DOSES[:3], DOSES[:3]),
        "y flat": (DOSES, DOSES * 0 + 3),
        "z one dose": (DOSES * 0 + 1, response(1)),
    }
    x, y = np.hstack(list(wells.values()))
    table = table_of(x=x, y=y, well=[name for name, (own, _) in wells.items() for _ in own])
    curve = "logistic4" if formula == "y ~ x" else "typed"
    result = analyse("each-curve", table, curve_spec(formula, curve), by="well")
    alone = [
        fit_curve(table_of(x=own, y=found), "y ~ x", "logistic4")
        for own, found in list(wells.values())[:18:4]
    ]
    found = result.tables["curves"]
    np.testing.assert_allclose(found["estimate.EC50"][:18:4], [each.coefficients[2] for each in alone], 1e-4)
    np.testing.assert_allclose(found["std.error.EC50"][:18:4], [each.std_errors[2] for each in alone], 1e-4)
    assert np.isnan(found["estimate.EC50"][18:]).all() and len(result.figures[0].plots) == 21
    assert all(any(name in note for note in result.notes) for name in list(wells)[18:])


@pytest.mark.parametrize(
    ("formula", "curve", "setting", "reason"),
    [
        ("rate ~ log(conc)", "logistic4", None, "below zero"),
        ("rate ~ state", "hill", None, "one numeric predictor"),
        ("rate ~ conc", "hill", Setting("Khalf", fixed=0), "above zero"),
        ("rate ~ conc", "hill", Setting("KM", fixed=1), "no parameter called"),
        ("rate ~ conc", "hill", Setting("Hill", shared=True), "between groups"),
        ("rate ~ conc", "hill", Setting("Khalf", low=1e308), "from 1e-50 to 1e.50"),
        ("rate ~ a * cnoc", "typed", None, "no predictor"),
        ("rate ~ a * state", "typed", None, "holds categories"),
        ("rate ~ round(a * conc)", "typed", None, "cannot stand in"),
        ("rate ~ a * log(-conc)", "typed", None, "cannot be computed"),
        ("rate ~ b * sqrt(-conc - a^2)", "typed", None, "cannot be computed"),
    ],
)
def test_what_cannot_be_fitted_gets_its_reason(formula, curve, setting, reason):
    with pytest.raises(UserError, match=reason):
        fit_curve(PUROMYCIN, formula, curve, *filter(None, [setting]))


@pytest.mark.parametrize(
    ("formula", "curve"),
    [
        ("rate ~ conc + state", "substrate-inhibition"),
        ("rate ~ V * conc/(K + conc * (1 + conc/abs(Ki))) | state", "typed"),
    ],
)
def test_the_other_parameters_reach_their_best_values_while_one_runs_off(formula, curve):
    # With no inhibition in the data, Ki is infinite and the curve is Michaelis and Menten's.
    model, limit = (
        fit_curve(PUROMYCIN, formula, curve),
        fit_curve(PUROMYCIN, KINETICS.formula, KINETICS.curve),
    )
    assert model.lost.tolist() == [False] * 4 + [True] * 2
    np.testing.assert_allclose(model.coefficients[:4], limit.coefficients, 1e-4)


@pytest.mark.parametrize(
    ("origin", "formula", "curve"),
    [
        (2000, "y ~ {}", "exponential-decay"),
        (1.7e9, "y ~ {}", "exponential-decay"),
        (2000, "y ~ c + a * exp(-k * {})", "typed"),
    ],
)
def test_a_decay_too_far_from_zero_is_refused_with_a_way_out(origin, formula, curve):
    times = np.arange(8.0)
    table = table_of(x=origin + times, y=np.exp(-times / 2))
    with pytest.raises(UserError, match=r"write I\(x - ") as refusal:
        fit_curve(table, formula.format("x"), curve)
    counted = str(refusal.value).split("write ")[1].removesuffix(" in its place.")
    assert fit_curve(table, formula.format(counted), curve).coefficients[-1] == pytest.approx(0.5)


def test_a_curve_that_a_fixed_zero_flattens_determines_nothing():
    model = fit_curve(PUROMYCIN, "rate ~ a * conc/(b + conc)", "typed", Setting("a", fixed=0))
    assert np.isnan(model.coefficients).all() and model.least_own_share == 1


def weight_loss(days, noise):
    x = np.linspace(0, days, 12)
    return table_of(x=x, y=80 + 104 * np.exp(-x / 200) + noise * np.tile([1, -1, -1, 1], 3))


@pytest.mark.parametrize(
    ("formula", "curve", "names"),
    [("y ~ x", "exponential-decay", "Plateau and K"), ("y ~ c + a * exp(-k * x)", "typed", "c, a and k")],
)
def test_a_far_plateau_is_named_with_what_rests_on_it(formula, curve, names):
    def notes(days, noise):
        return " ".join(analyse("summary", weight_loss(days, noise), curve_spec(formula, curve)).notes)

    wide = fit_curve(weight_loss(60, 0.45), formula, curve)
    assert np.isfinite(wide.all_profile_ends(0.95)).all() and np.isnan(wide.p_values[1:]).all()
    assert f"cannot determine {names}" in notes(60, 0.45) and "misspelt" not in notes(60, 0.45)
    # 1 - exp(-60/200) is 26%.
    assert "go only 25.9% of the way" in notes(60, 0.001)
    assert not notes(600, 0.45)


def test_doses_that_stop_halfway_seldom_give_an_ec50_and_a_whole_curve_does():
    assert shown_and_covering(-2, 0, 1)[0].mean() <= 0.01
    shown, covers = shown_and_covering(-1.67, 1.67, 2)
    assert shown.mean() >= 0.98 and covers[shown].mean() >= 0.9


def test_one_low_point_makes_no_plateau():
    table = half_a_curve()
    model, spec = fit_curve(table, "y ~ x", "logistic4"), curve_spec("y ~ x", "logistic4")
    assert model.all_profile_ends(0.95)[1, 2] < 0.5
    assert model.undetermined.tolist() == [False, True, True, True]
    words = " ".join(part.text for part in analyse("summary", table, spec).parts if isinstance(part, Reading))
    assert "between the plateaus, is not determined." in words


def test_no_table_gives_two_ends_for_what_is_undetermined():
    spec = curve_spec("y ~ x", "logistic4")
    for name in ("confint", "tidy", "summary"):
        tables = analyse(name, half_a_curve(), spec).tables
        ends = [
            (table["conf.low"], table["conf.high"])
            for table in tables.values()
            if any(field.key == "conf.low" for field in table.fields)
        ]
        assert ends and not any(np.isfinite(np.subtract(*pair)[-3:]).any() for pair in ends), name
    each = analyse("each-curve", half_a_curve(copies=2), spec, by="run").tables["curves"]
    assert np.isnan([each["estimate.EC50"], each["conf.low"], each["conf.high"]]).all()


def test_what_is_undetermined_has_no_dot_no_published_estimate_and_no_bootstrap():
    table, spec = half_a_curve(), curve_spec("y ~ x", "logistic4")
    (plot,) = analyse("coefficient-plot", table, spec).figures
    parts = analyse("summary", table, spec).parts
    (paper,) = (each for each in parts if getattr(each, "layout", None) is Layout.PAPER)
    for estimates in (plot.layers[-1].estimates, paper["estimate"]):
        assert np.isnan(estimates).tolist() == [False, True, True, True]
    assert "The data cannot determine Top, EC50 and Hill." in [field.note for field in paper.fields]
    with pytest.raises(UserError, match="cannot determine Top, EC50 and Hill"):
        analyse("bootstrap", table, spec, reps=100)


def test_a_plot_of_nothing_determined_can_still_be_shown():
    x = np.arange(1.0, 9).repeat(2)
    table = table_of(x=x, y=x - 0.015 * x**2 + np.tile([0.6, -0.6], 8))
    for name in ("summary", "coefficient-plot"):
        assert_every_view_can_show(analyse(name, table, curve_spec("y ~ x", "michaelis-menten")))


def test_an_interval_that_is_open_on_one_side_is_kept():
    x = np.arange(1.0, 9).repeat(2)
    table = table_of(x=x, y=x - 0.015 * x**2 + np.tile([0.6, -0.6], 8))
    found = analyse("confint", table, curve_spec("y ~ x", "michaelis-menten")).tables["intervals"]
    assert np.isfinite(found["conf.low"]).all() and np.isinf(found["conf.high"]).all()


def test_reading_off_does_not_quote_an_undetermined_plateau():
    notes = " ".join(
        analyse("read-off", half_a_curve(), curve_spec("y ~ x", "logistic4"), response="90").notes
    )
    assert "do not show where it levels off" in notes and "no higher than" not in notes


def test_precise_data_determine_a_plateau_beyond_them():
    table = read_table(RESOURCES / "examples" / "DNase.csv").table
    for formula in ("density ~ conc", "density ~ conc + Run"):
        assert not fit_curve(table, formula, "logistic4").undetermined.any()


def logistic_squares(x, y, dose, multiple):
    """The least sum of squares with EC50 × multiple^(1/Hill) held at `dose`, over a fine grid of slopes."""
    hill = np.geomspace(0.1, 30, 4000)[:, None]
    z = x**hill / (x**hill + dose**hill / multiple)
    z, y = z - z.mean(axis=1, keepdims=True), y - y.mean()
    return (y @ y - (z @ y) ** 2 / (z * z).sum(axis=1)).min()


def test_ec90_and_each_curve_have_profile_intervals():
    x = np.append(0, np.geomspace(0.1, 12, 7)).repeat(3)
    y = [100 * x / (x + 3) + np.random.default_rng(seed).normal(0, 4, len(x)) for seed in (1, 3)]
    alone, spec = table_of(x=x, y=y[0]), curve_spec("y ~ x", "logistic4")
    derived = analyse("summary", alone, spec).tables["derived"]
    both = table_of(x=np.tile(x, 2), y=np.hstack(y), g=np.repeat(["a", "b"], len(x)).tolist())
    each = analyse("each-curve", both, spec, by="g").tables["curves"]
    # R: qf(0.95, 1, 20)
    limit = fit_curve(alone, "y ~ x", "logistic4").deviance * (1 + 4.351244 / 20)
    for table, row, multiple in ((derived, 0, 1 / 9), (derived, 1, 9), (each, 0, 1)):
        for end in ("conf.low", "conf.high"):
            assert logistic_squares(x, y[0], table[end][row], multiple) == pytest.approx(limit, rel=5e-4)


def test_a_slope_with_no_upper_limit_keeps_its_numbers_and_says_the_known_end():
    x = np.array([6.25, 12.5, 25, 50, 100, 200, 400]).repeat(4)
    table = table_of(x=x, y=28 / (1 + (45 / x) ** 3.5) + np.tile([4, -4, 3, -3], 7))
    result = analyse("summary", table, curve_spec("y ~ x", "logistic4"))
    assert np.isfinite(
        [*result.tables["coefficients"]["std.error"], *result.tables["derived"]["estimate"]]
    ).all()
    assert any("Hill is at least" in note for note in result.notes)
    # A step at the dose of 50 fits well enough, and there EC10 and EC90 are both 50.
    assert result.tables["derived"]["conf.high"][0] > 49.9 and result.tables["derived"]["conf.low"][1] < 50.1


@pytest.mark.parametrize(
    ("formula", "curve"), [("y ~ x", "logistic4"), ("y ~ b + (t - b)/(1 + (m/x)^h)", "typed")]
)
def test_a_screen_names_its_flat_wells_in_reading_order_on_a_log_axis(formula, curve):
    wells = {"w1": response(1), "w10": response(2), "w2": np.tile([4.0, 6.0], 10)}
    table = table_of(
        x=np.tile(DOSES, 3), y=np.hstack([*wells.values()]), well=np.repeat([*wells], 20).tolist()
    )
    result = analyse("each-curve", table, curve_spec(formula, curve), by="well")
    assert list(result.tables["curves"]["group"]) == ["w1", "w2", "w10"]
    assert result.notes[0] == "There is no clear response, and so no curve to describe, in w2."
    assert result.figures[0].plots[0].x.logarithmic


def test_a_plateau_that_runs_off_is_no_number():
    table = table_of(x=[1.0, 2, 3], y=[15.0, 32, 50.5])
    assert np.isnan(fit_curve(table, "y ~ x", "exponential-rise").coefficients[1:]).all()


def test_only_a_column_that_splits_the_fitted_rows_is_offered_as_groups():
    table = table_of(
        x=np.append(DOSES, [np.nan] * 4),
        y=np.append(response(1), [20, 21, 50, 51]),
        sample=[None] * 20 + ["a", "a", "b", "b"],
        plate=["p", "q"] * 12,
    )
    parts = analyse("summary", table, curve_spec("y ~ x", "logistic4")).parts
    specs = [part.step.spec for part in parts if isinstance(part, Offer) and hasattr(part.step, "spec")]
    assert [spec.formula for spec in specs] == ["y ~ x + plate"]


def test_e_to_a_power_of_the_data_is_eulers_number():
    table = weight_loss(600, 0)
    np.testing.assert_allclose(fit_curve(table, "y ~ c + a * e^(-k * x)").coefficients, [80, 104, 1 / 200])
    assert deparse(fit_curve(table, "y ~ c + a * e^(-k * x)").equation.right) == "c + a * exp(-k * x)"
    assert "e" in fit_curve(PUROMYCIN, "rate ~ v * conc^b/(e^b + conc^b)").names


def test_a_legend_multiplies_with_the_printer_s_sign():
    figures = repr(analyse("fitted-curve", PUROMYCIN, KINETICS).figures)
    assert "212.7 × x" in figures and " * " not in figures


def test_refusals_name_flags_only_on_the_command_line():
    x = np.tile(np.arange(1.0, 4), 21)
    table = table_of(x=x, y=np.sqrt(x), g=[f"g{k // 3}" for k in range(63)])
    ordinal = table.with_column(replace(table["g"], kind=Kind.ORDINAL))
    for data, formula, flags in (
        (table, "y ~ x + g", "--show each-curve"),
        (ordinal, "g ~ x", "--column-type g=numeric"),
    ):
        with pytest.raises(UserError) as refusal:
            fit_curve(data, formula, "power")
        assert "--" not in str(refusal.value) and flags in refusal.value.for_console()
