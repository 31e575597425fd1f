"""Importance, prediction error and search."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from regdesk.analyses.choosing.term_subsets import term_space
from regdesk.engine.cross_validation import folds
from regdesk.engine.shares import average_squares, sampled_squares
from regdesk.engine.subsets import every_subset, hierarchical
from regdesk.models.kinds import fit_model
from regdesk.models.notes import error_notes
from regdesk.results.result import Offer, RCall
from regdesk.support.errors import UserError
from tests.helpers.comparing import r_outputs, specs, survey, unprinted
from tests.helpers.models import analyse, fit, table_of, textbook
from tests.helpers.oracle import floats, r_json
from tests.helpers.r_output import our_lines, r_setup

MODELS = {
    "plain": specs("y ~ a + b + c + g + h + `my var`"),
    "interactions": specs("y ~ a * g + b * h + c", weights="w"),
    "three-way": specs("y ~ a * g * h + poly(b, 2)", references=(("g", "mid"),)),
    "offset": specs("log(y) ~ g + c + h + a + offset(b / 50)", weights="w", coding="sum"),
    "origin": specs("y ~ 0 + g + a + c", weights="w"),
    "one term": specs("y ~ h"),
}
REQUESTS = [
    ("importance", {}),
    ("prediction-error", {"folds": 7, "seed": 2**31 - 1}),
    *(
        ("search", {"method": method, "criterion": criterion})
        for method in ("backward", "forward", "best")
        for criterion in ("AIC", "BIC")
    ),
]


def chosen(result):
    return next(part.step.spec for part in result.parts if isinstance(part, Offer))


@pytest.fixture(scope="module")
def cases():
    table = survey()
    requests = [(name, models, *request) for name, models in MODELS.items() for request in REQUESTS]
    aliased = specs("y ~ a + b + total + c + g + I(g == 'low')")
    requests += [("aliased", aliased, *request) for request in REQUESTS[:4]]
    return {
        (name, analysis, *options.values()): (analyse(analysis, table, *models, **options), models)
        for name, models, analysis, options in requests
    }


def test_r_prints_the_same_numbers(cases):
    for key, output in r_outputs(survey(), cases, digits=12).items():
        assert unprinted(cases[key][0], output) == [], key


def test_r_prints_the_same_text(cases):
    # Dropping an aliased term changes RSS by rounding error in R, and by nothing here.
    tidy = {key: case for key, case in cases.items() if key[0] != "aliased"}
    for key, output in r_outputs(survey(), tidy).items():
        first = 3 if key == ("origin", "importance") else 1
        assert our_lines(cases[key][0], first, first + 1) == output.splitlines(), key


def test_unique_r_squared_is_type_two_and_errors_match_real_refits():
    table, formula = survey(), "y ~ a * g + b + c"
    model = fit(table, formula, weights="w")
    fold = np.empty(model.n, int)
    for index, rows in enumerate(folds(model.n, 10, 1)):
        fold[rows] = index
    setup = f"""{r_setup(table)}
    d <- subset(d, complete.cases(y, c) & w > 0); m <- lm({formula}, d, weights = w)
    error <- function(fold) sqrt(sum(sapply(unique(fold), function(f) with(d[fold == f, ],
      sum(w * (y - predict(lm({formula}, d[fold != f, ], weights = w), d[fold == f, ]))^2)))) / sum(d$w))"""
    unique = "head(car::Anova(m)[, 1], -1) / deviance(lm(y ~ 1, d, weights = w))"
    errors = f"error(1:nrow(d)), error(c({', '.join(map(str, fold))}))"
    expected = floats(r_json(setup, f"exact(c({unique}, {errors}))"))
    error = analyse("prediction-error", table, model.spec).tables["error"]
    ours = analyse("importance", table, model.spec).tables["importance"]["unique.r.squared"]
    assert [*ours, *error["rmse.loo"], *error["rmse.cv"]] == approx(expected, rel=1e-10)


def test_lmg_is_the_average_over_allowed_orders():
    table, labels = survey(), ["a", "b", "g", "a:g"]
    orders = [
        order for order in itertools.permutations(labels) if {"a", "g"} <= set(order[: order.index("a:g")])
    ]
    gains = dict.fromkeys(labels, 0.0)
    for order in orders:
        shares = [fit(table, f"y ~ {' + '.join(['1', *order[:size]])}").r_squared for size in range(5)]
        for label, gain in zip(order, np.diff(shares), strict=True):
            gains[label] += gain / len(orders)
    assert analyse("importance", table, "y ~ b + a * g").tables["importance"]["lmg"] == approx(
        [gains[label] for label in ("b", "a", "g", "a:g")]
    )


def test_sampled_orders_agree_with_all_orders():
    space = term_space(fit(survey(), "y ~ a * g * h + b + c"), "")
    samples = sampled_squares(space, 1500, 1)
    errors = samples.std(axis=0) / np.sqrt(len(samples))
    assert (np.abs(samples.mean(axis=0) - average_squares(space)) < 4 * errors).all()


def wide_table(count, n=80):
    columns = np.random.default_rng(3).normal(size=(count + 2, n))
    predictors = {f"x{index}": column + columns[1] for index, column in enumerate(columns[2:])}
    return table_of(y=columns[0] + predictors["x0"] - predictors["x1"] / 2, **predictors)


def test_a_large_model_is_sampled_repeatably_and_r_agrees():
    table, models = wide_table(16), specs("y ~ . + x0:x1")
    result, again = (analyse("importance", table, *models) for _ in range(2))
    ours = result.tables["importance"]
    assert ours["lmg"].tolist() == again.tables["importance"]["lmg"].tolist()
    assert ours["lmg"].sum() == approx(fit_model(table, models[0]).r_squared)
    assert any("2,000 random orders" in note for note in result.notes)
    result = replace(result, parts=[RCall(result.parts[0].code.replace("orders = 2000", "orders = 200"))])
    printed = r_outputs(table, {"": (result, models)})[""].splitlines()[1:]
    in_r = np.array([line.split()[2] for line in printed], dtype=float)
    assert (np.abs(in_r - ours["lmg"]) < 4 * np.sqrt(11) * ours["lmg.mc.error"] + 1e-4).all()


@given(st.integers(0, 2**7 - 1))
def test_every_subset_matches_a_refit(code):
    table = survey()
    model = fit(table, "y ~ a + total + b + g + factor(site %% 3) + I(g == 'low') + a:g", weights="w")
    space = term_space(model, "")
    code = max(allowed for allowed in np.flatnonzero(hierarchical(space.inside)) if allowed <= code)
    labels = [term.label for index, term in enumerate(model.schema.terms) if code >> index & 1]
    refit = fit(table, f"y ~ {' + '.join(['1', *labels])}", weights="w").fit
    rss, ranks = every_subset(space)
    assert (rss[code], ranks[code] + 1) == (approx(refit.rss, rel=1e-11), refit.rank)


@given(st.integers(2, 300), st.integers(2, 100), st.integers(0, 2**31 - 1))
def test_folds_deal_every_row_once_and_evenly(n, count, seed):
    dealt = folds(n, count, seed)
    assert sorted(np.concatenate(dealt)) == list(range(n))
    assert np.ptp([len(fold) for fold in dealt]) <= 1


@pytest.mark.parametrize("method", ["backward", "forward", "best"])
def test_the_chosen_model_warns_of_its_p_values(method):
    table = textbook()
    spec = chosen(analyse("search", table, "happiness ~ .", method=method, criterion="BIC"))
    assert "generosity" not in spec.formula and "support" in spec.formula
    assert "p-values are too small" in error_notes(fit_model(table, spec))[0].text


def test_a_lone_level_has_no_prediction_error():
    table = table_of(y=[1, 3, 2, 5, 4, 7], g=["a", "a", "b", "b", "b", "c"])
    result = analyse("prediction-error", table, "y ~ g")
    assert np.isnan([*result.tables["error"]["rmse.loo"], *result.tables["error"]["rmse.cv"]]).all()
    assert "row 6" in result.notes[0]


def test_refusals():
    with pytest.raises(UserError, match="up to 20 terms"):
        analyse("search", wide_table(21), "y ~ .", method="best")
    with pytest.raises(UserError, match="fits every row exactly"):
        analyse("search", wide_table(9, n=8), "y ~ .")
    with pytest.raises(UserError, match="lacks an intercept"):
        analyse("search", survey(), "y ~ 0 + g + h")
    with pytest.raises(UserError, match="M1 has none"):
        analyse("importance", survey(), "y ~ 1")
    with pytest.raises(UserError, match="the same in every row"):
        analyse("importance", table_of(y=[2, 2, 2], x=[1, 2, 4]), "y ~ x")


@pytest.mark.parametrize("count", [2, 20])
def test_folds_larger_and_smaller_than_the_model_give_the_errors_of_refits(count):
    y, *columns = np.random.default_rng(4).normal(size=(9, 60))
    design, errors = np.column_stack([np.ones(60), *columns]), np.empty(60)
    for fold in folds(60, count, 1):
        others = np.setdiff1d(np.arange(60), fold)
        errors[fold] = y[fold] - design[fold] @ np.linalg.lstsq(design[others], y[others])[0]
    table = table_of(y=y, **{f"x{index}": column for index, column in enumerate(columns)})
    result = analyse("prediction-error", table, "y ~ .", folds=count)
    assert result.tables["error"]["rmse.cv"][0] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-12)
