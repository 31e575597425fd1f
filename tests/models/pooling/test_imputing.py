"""What is imputed: no bias, honest intervals, the same draws for a seed, and a reason for each refusal."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.data.column import Column
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.results.result import AddModel, Offer, Refusal
from regdesk.support.errors import UserError
from tests.benchmarks.imputation_coverage import simulate
from tests.helpers.gaps import STUDIES, lose, survey
from tests.helpers.models import analyse, fit, table_of


@pytest.mark.parametrize("study", STUDIES)
def test_imputation_removes_the_bias_of_the_complete_rows(study):
    table, formula, settings, truth = STUDIES[study](np.random.default_rng(2), 4000)
    pooled, complete = fit(table, formula, imputations=5, **settings), fit(table, formula, **settings)
    assert pooled.n == 4000
    assert np.abs((pooled.coefficients - truth) / pooled.std_errors).max() < 3.5
    assert np.abs((complete.coefficients - truth) / complete.std_errors).max() > 3.5


def test_intervals_cover_the_truth():
    assert 0.88 <= simulate("plain", 40)[2].mean() < 1


def test_a_seed_fixes_the_imputations_and_another_barely_moves_the_tests():
    first, again, other = (fit(survey(), "y ~ x + g", imputations=100, imputation_seed=n) for n in (1, 1, 2))
    assert first.statistics.tolist() == again.statistics.tolist() != other.statistics.tolist()
    np.testing.assert_allclose(first.statistics, other.statistics, rtol=0.03, atol=0.15)


def test_with_nothing_missing_the_estimates_are_those_of_one_fit():
    pooled, plain = fit(survey(), "w ~ z", imputations=3), fit(survey(), "w ~ z")
    np.testing.assert_allclose(
        [pooled.coefficients, pooled.std_errors], [plain.coefficients, plain.std_errors]
    )


@pytest.mark.parametrize(("unit", "origin"), [(1e-6, 0), (1e6, 0), (1, -1e6)])
def test_a_predictors_unit_and_origin_change_nothing(unit, origin):
    table = survey()
    moved = table.with_column(Column.numeric("x", table["x"].data * unit + origin))
    before, after = (fit(each, "y ~ x + z", imputations=3) for each in (table, moved))
    np.testing.assert_allclose(before.statistics[1:], after.statistics[1:], rtol=1e-4)


def test_imputed_values_are_ones_that_the_model_can_use():
    model = fit(survey(), "visits ~ factor(dose) + log(days) + g", kind="poisson", imputations=5)
    values = {name: filling.values for name, filling in model.imputations.fillings.items()}
    assert set(values["dose"].ravel()) == {1, 2, 4}
    assert values["days"].min() > 0
    assert (values["visits"] % 1 == 0).all()
    assert model.n == 120


def test_blank_excluded_and_undefined_rows_stay_out():
    random = np.random.default_rng(0)
    x, y = random.uniform(1, 2, (2, 40))
    x[:8], y[0], x[8] = np.nan, np.nan, -1
    table = replace(table_of(y=y, x=x), excluded=np.arange(40) == 1)
    model = fit(table, "y ~ sqrt(x)", imputations=4)
    assert model.imputations.fillings["x"].rows.tolist() == [2, 3, 4, 5, 6, 7]
    assert model.frame.missing_rows.tolist() == [0, 8]


def test_a_computed_product_follows_what_is_imputed():
    table = survey()
    product = replace(Column.numeric("xz", table["x"].data * table["z"].data), expression="x * z")
    model = fit(table.with_column(product), "y ~ x + z + xz", imputations=3)
    completed = model.imputations.completed(2)
    np.testing.assert_allclose(completed["xz"].data, completed["x"].data * completed["z"].data)


def test_a_rare_category_that_settles_another_is_still_imputed():
    random = np.random.default_rng(0)
    x = random.normal(size=60)
    table = table_of(y=x + random.normal(size=60), x=x, g=lose(random, np.where(x > 1, "high", "low"), -x))
    assert np.isfinite(fit(table, "y ~ x + g", imputations=5).p_values).all()


@pytest.mark.parametrize(
    ("formula", "settings", "reason"),
    [
        ("y ~ x", {"cluster": "site"}, "clustered by site"),
        ("y ~ x + (1 | site)", {}, "come in groups"),
        ("y ~ x", {"se": "HC3"}, "robust errors"),
        ("g ~ x", {"kind": "multinomial"}, "this is a multinomial"),
        ("passed ~ x", {"kind": "binomial", "firth": True}, "Firth"),
        ("y ~ is.na(x)", {}, "is.na"),
        ("y ~ x + z + I(2 * z)", {}, "no estimate"),
        ("y ~ x", {"helpers": ("nothing",)}, "no variable called"),
        ("y ~ x", {"imputations": 5000}, "1,000 imputations"),
    ],
)
def test_what_cannot_be_imputed_is_declined_with_the_reason(formula, settings, reason):
    with pytest.raises(UserError, match=reason):
        fit(survey(), formula, **{"imputations": 3, **settings})


def test_a_variable_with_too_few_values_is_named():
    table = survey().with_column(Column.numeric("rare", [1, 2, 4] + [np.nan] * 117))
    with pytest.raises(UserError, match="rare has 3 values, too few"):
        fit(table, "y ~ x + rare", imputations=3)


def test_a_total_beside_its_parts_is_refused_although_gaps_hide_it():
    table = survey()
    total = np.where(table["y"].missing(), np.nan, table["x"].data + table["z"].data)
    with pytest.raises(UserError, match="total has no estimate"):
        fit(table.with_column(Column.numeric("total", total)), "cost ~ x + z + total", imputations=3)


@pytest.mark.parametrize(
    ("formula", "settings", "outcome"),
    [
        ("log(visits + 1) ~ z", {"imputations": 3}, ["visits"]),
        ("cbind(visits, dose) ~ z", {"kind": "binomial"}, ["visits", "dose"]),
    ],
)
def test_rows_that_lack_the_outcome_can_be_predicted(formula, settings, outcome):
    table = survey()
    found = analyse("predict", table, ModelSpec(formula, **settings), no_outcome=True).tables["predictions"]
    assert found.rows.tolist() == np.flatnonzero(sum(table[name].missing() for name in outcome)).tolist()


def offered_models(*arguments):
    steps = [part.step for part in analyse("summary", survey(), *arguments).parts if isinstance(part, Offer)]
    return [step.spec.imputations for step in steps if isinstance(step, AddModel) and step.spec.imputations]


def test_imputation_is_offered_only_where_it_can_help():
    assert offered_models("y ~ x") == [100]
    assert offered_models("y ~ z") == offered_models(ModelSpec("y ~ x", cluster="site")) == []


def test_the_cost_names_a_variable_on_which_the_rows_left_out_differ():
    table, formula, _, _ = STUDIES["plain"](np.random.default_rng(0), 400)
    result = analyse("missing-cost", table, formula)
    gaps = {name: table[name].missing() for name in "yxz"}
    assert result.tables["missing"]["only"].tolist()[1] == (gaps["x"] & ~gaps["z"]).sum()
    assert any("not like those used: y averages" in note for note in result.notes)


def assert_declined(table, formula, reason):
    with pytest.raises(Refusal, match=reason) as refusal:
        fit(table, formula, imputations=3)
    mixed = refusal.value.offers[0].step.spec
    assert "|" in mixed.formula and not mixed.imputations
    for name in ("summary", "missing-cost"):
        steps = [part.step for part in analyse(name, table, formula).parts if isinstance(part, Offer)]
        assert not any(step.spec.imputations for step in steps if isinstance(step, AddModel))


@pytest.mark.parametrize("rats", [np.arange(16), np.array([*"abcdefghijklmnop"])])
def test_what_belongs_to_an_animal_is_not_imputed_row_by_row(rats):
    diet = np.array([0, 1.0]).repeat(40)
    diet[:5] = np.nan
    table = table_of(y=np.random.default_rng(0).normal(size=80), diet=diet, rat=rats.repeat(5))
    assert_declined(table, "y ~ diet", "diet is the same in all rows of each rat")


def test_a_band_of_a_measurement_is_no_sign_of_groups():
    random = np.random.default_rng(0)
    age, y = random.integers(18, 30, 100), random.normal(size=100)
    table = table_of(y=y, older=lose(random, (age > 22) * 1.0, y), age=age)
    assert fit(table, "y ~ older", imputations=3).n == 100


def test_a_curve_is_not_imputed():
    with pytest.raises(UserError, match="Imputed values must follow"):
        fit(survey(), "y ~ x", curve="michaelis-menten", imputations=3)


def test_rows_that_turn_out_to_come_in_groups_are_not_imputed():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 12)).repeat(10, axis=1) + random.normal(size=(2, 120)) / 3
    table = table_of(y=y, x=lose(random, x, y, 0.1), site=np.array([*"abcdefghijkl"]).repeat(10))
    assert_declined(table, "y ~ x", "groups of site.*mixed model")


def test_compared_models_must_be_nested_and_the_largest_imputed():
    imputed = ModelSpec("y ~ x + g", "M2", 2, imputations=3)
    assert analyse("compare", survey(), "y ~ x", imputed).tables["anova"]["df"][1] == 2
    with pytest.raises(UserError, match="each have something"):
        analyse("compare", survey(), "y ~ z", imputed)
    with pytest.raises(UserError, match="M1 has none"):
        analyse("compare", survey(), "y ~ x * g", imputed)


def test_editing_an_unused_variable_does_not_impute_again():
    table, spec = survey(), ModelSpec("y ~ x", imputations=3, helpers=("z",))
    before = Context(table, (spec,))
    imputations = before.fit(spec).imputations
    for name, is_kept in (("w", True), ("z", False)):
        after = Context(table.with_column(Column.numeric(name, table["w"].data * 2)), (spec,), before)
        assert (after.fit(spec).imputations is imputations) == is_kept


def test_an_outcome_that_is_never_seen_in_a_range_is_said_to_be_extrapolated():
    age = np.arange(20.0, 90)
    wage = np.where(age < 66, age + np.random.default_rng(1).normal(size=70), np.nan)
    result = analyse("summary", table_of(wage=wage, age=age), ModelSpec("wage ~ age", imputations=5))
    assert any("never observed where age is above 65. Its 24 values" in note for note in result.notes)


@pytest.mark.parametrize("name", ["y", "x", "z", "helper"])
def test_extreme_values_are_imputed_with_or_refused_by_name(name):
    def pooled(change):
        columns = dict(
            zip(["y", "x", "z", "helper"], np.random.default_rng(1).uniform(1, 2, (4, 40)), strict=True)
        )
        columns["x"][:6] = np.nan
        return fit(
            table_of(**columns | {name: change(columns[name])}),
            "y ~ x * z",
            imputations=5,
            helpers=("helper",),
        )

    for change in (lambda values: np.append(values[:-1], 1e300), lambda values: values * 1e-300):
        with pytest.raises(UserError, match=f"values of {name} are too large or too small"):
            pooled(change)
    for unit in (1e-49, 1e49):
        assert np.isfinite(pooled(lambda values, unit=unit: values * unit).std_errors).all()
