"""Weights as expressions, the weight of a new case, and rows that stand for several cases."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.analyses.predicting.profile import Profiler
from regdesk.data.column import Column
from regdesk.data.readers import read_table
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.edits.saved_values import with_saved_values
from regdesk.project.edits.variables import with_computed
from regdesk.results.result import Role
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, fault, fit, linear_analyses, table_of
from tests.helpers.paths import READING_FAULTS

STANDARDS = fault("standards.csv")
FROM_R = [[3628.817206, 5.850746], [4095.090630, 6.582986]]


def prediction_ends(table, weights, **at):
    result = analyse(
        "predict", table, ModelSpec("area ~ conc", weights=weights), at={"conc": [75, 0.1], **at}
    )
    return np.array([result.tables["predictions"][key] for key in ("pred.low", "pred.high")]), result.notes


def test_a_new_case_has_the_weight_that_the_expression_or_computed_variable_gives_it():
    document = with_computed(with_computed(Document(STANDARDS), "square", "conc^2"), "w", "1 / square")
    for weights in ("1/conc^2", "w", "100 * w"):
        np.testing.assert_allclose(prediction_ends(document.table, weights)[0], FROM_R, rtol=1e-6)
        model = fit(document.table, "area ~ conc", weights=weights)
        np.testing.assert_allclose(Profiler.of(model).at({"conc": 75}, []).here[3:], np.transpose(FROM_R)[0])


def test_weights_of_the_outcome_use_the_prediction():
    model = fit(STANDARDS, "area ~ conc", weights="1/area^2")
    found = analyse("predict", STANDARDS, model.spec, at={"conc": [75]}).tables["predictions"]
    widths = [found[f"{kind}.high"][0] - found["estimate"][0] for kind in ("pred", "conf")]
    scatter = model.sigma * found["estimate"][0] / found["std.error"][0]
    assert widths[0] / widths[1] == pytest.approx(np.hypot(1, scatter))


def test_an_unknown_weight_is_the_typical_one_and_says_so():
    weights = STANDARDS["conc"].data ** -2
    table = STANDARDS.with_column(Column.numeric("w", weights))
    ends, notes = prediction_ends(table, "w")
    assert any("typical (median) weight" in note and "Give w" in note for note in notes)
    np.testing.assert_allclose(ends, prediction_ends(table, "w", w=[float(np.median(weights))])[0])


def test_a_row_with_no_outcome_is_saved_with_the_interval_that_predict_gives():
    table = table_of(conc=[*STANDARDS["conc"].data, 75], area=[*STANDARDS["area"].data, np.nan])
    model = fit(table, "area ~ conc", weights="1/area^2")
    saved = with_saved_values(Document(table), model, ["prediction"]).table["M1_pred_upper"].data[-1]
    assert saved == pytest.approx(prediction_ends(table, "1/area^2")[0][1, 0])


@pytest.mark.parametrize(
    ("weights", "cause"),
    [("1/x", "infinite in row 1"), ("x - 2", "below zero in rows 1 and 2"), ("x > 1", "must be numbers")],
)
def test_impossible_weights_name_the_rows(weights, cause):
    with pytest.raises(UserError, match=cause):
        fit(table_of(y=[1, 2, 4, 3], x=[0, 1, 2, 3]), "y ~ x", weights=weights)


def test_a_weighted_standardised_slope_is_the_weighted_correlation():
    result = analyse("standardized", fault("weighted.csv"), ModelSpec("y ~ x", weights="w"))
    assert result.tables["coefficients"]["estimate"][0] == pytest.approx(0.9974973, abs=5e-8)


def study():
    random = np.random.default_rng(1)
    x, z, w = random.normal(size=40), random.normal(size=40), random.uniform(0.2, 4, 40)
    y = 2 + x + random.normal(size=40)
    y[3] = np.nan
    return table_of(y=y, x=x, z=z, g=list("abcd") * 10, w=w, count=random.integers(0, 5, 40))


def run(name, table, **settings):
    given = {"reps": 200, "seed": 1, "variables": ["y", "x", "z"], "controls": ["z"], "rows": [0, 1, 2]}
    keys = {option.key for option in catalogue()[name].options}
    formulas = ["y ~ x", "y ~ scale(x) * g + poly(z, 2)"][: 1 if name == "read-off" else 2]
    specs = [ModelSpec(text, f"M{id_}", id_, **settings) for id_, text in enumerate(formulas, start=1)]
    return analyse(name, table, *specs, **{key: given[key] for key in given.keys() & keys}).tables


@pytest.mark.parametrize("settings", [{}, {"se": "HC3"}])
@pytest.mark.parametrize(
    "name", [name for name, analysis in linear_analyses().items() if analysis.needs_model]
)
def test_multiplying_the_weights_changes_no_interval_or_test(name, settings):
    small, large = (run(name, study(), weights=weights, **settings) for weights in ("w", "100 * w"))
    for key, table in small.items():
        for field in table.fields:
            if field.role in (Role.P_VALUE, Role.STATISTIC, Role.BOUNDED) or field.key.endswith(
                ("low", "high")
            ):
                np.testing.assert_allclose(large[key][field.key], field.values, rtol=1e-8, atol=1e-12)


ROW_BY_ROW = {"influence", "without-rows", "check-up", "assumptions"}


@pytest.mark.parametrize("name", sorted(linear_analyses().keys() - ROW_BY_ROW))
def test_frequencies_give_the_results_of_the_expanded_table(name):
    table = study()
    rows = np.repeat(np.arange(40), table["count"].data.astype(int))
    expanded = Table.of(column.take(rows) for column in table.columns)
    counted, expected = (run(name, each, weights="w") for each in (table.counted_by("count"), expanded))
    assert counted.keys() == expected.keys()
    for key, found in counted.items():
        for field in found.fields:
            if field.role not in (Role.LABEL, Role.TEXT):
                np.testing.assert_allclose(field.values, expected[key][field.key], rtol=1e-9, atol=1e-12)


def test_rows_that_stand_for_several_cases_are_listed_once_and_left_out_whole():
    table = study().counted_by("count")
    listed = list(run("influence", table)["unusual"]["row"])
    assert listed and len(set(listed)) == len(listed)
    sizes = run("without-rows", table)["fit"]["nobs"]
    assert sizes[0] - sizes[1] == table["count"].data[:3].sum()


def test_a_computed_mean_follows_the_frequencies():
    table = table_of(x=[0, 10], count=[3, 1]).counted_by("count")
    assert with_computed(Document(table), "c", "x - mean(x)").table["c"].data.tolist() == [-2.5, 7.5]


def test_the_weight_that_an_spss_file_declares_is_applied_or_named():
    table = read_table(READING_FAULTS / "weighted.sav").table
    model = fit(table, "y ~ x")
    assert [model.coefficients[1], model.std_errors[1]] == pytest.approx([0.376746, 0.027528], abs=5e-7)
    assert any(
        "weights its rows by cnt" in n for n in analyse("summary", table.counted_by(None), "y ~ x").notes
    )
    with pytest.raises(UserError, match="already says how many cases"):
        fit(table, "y ~ x", weights="cnt")


@pytest.mark.parametrize(("count", "cause"), [(1.5, "does not in row 2"), (-1, "in row 2"), (1e9, "limit")])
def test_impossible_frequencies_are_refused(count, cause):
    table = table_of(y=[1, 2, 4], count=[1, count, 2])
    with pytest.raises(UserError, match=cause):
        fit(table.with_column(replace(table["count"], counts_cases=True)), "y ~ 1")
