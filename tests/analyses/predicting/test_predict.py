import json
from dataclasses import replace

import numpy as np
import pytest

from regdesk.analyses.predicting.given_values import TypedValues
from regdesk.cli.main import main
from regdesk.data.column import Column, Kind
from regdesk.formula.spec import ModelSpec
from regdesk.results.result import Offer, Reading
from regdesk.support.errors import UserError
from tests.helpers.groups import assert_prints_alike, unbalanced
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, expected_output, fit, table_of, textbook
from tests.helpers.paths import CASES

TABLE = unbalanced()


def predictions(table, model, **options):
    return analyse("predict", table, model, **options).tables["predictions"]


def test_the_textbooks_predictions():
    ours = predictions(textbook(), HAPPINESS, at={"support": ["0.6", "0.8", "0.95"]})
    for interval, key in (("confidence", "conf"), ("prediction", "pred")):
        printed = expected_output(f'predict(M1, new, interval = "{interval}")')[1:]
        expected = np.array([line.split()[1:] for line in printed], dtype=float).T
        np.testing.assert_allclose(
            [ours["estimate"], ours[f"{key}.low"], ours[f"{key}.high"]], expected, atol=5e-7
        )


def test_the_reading_gives_both_intervals():
    result = analyse("predict", textbook(), HAPPINESS, at={"support": [0.8]})
    (reading,) = [part.text for part in result.parts if isinstance(part, Reading)]
    assert all(words in reading for words in ("support is 0.8", "is 5.54", "5.45 to 5.63", "4.54 to 6.55"))


def test_a_row_with_no_outcome_is_offered_and_predicted():
    table = case("gaps-above-outlier.csv")
    (offer,) = [part for part in analyse("predict", table, REFERENCE).parts if isinstance(part, Offer)]
    ours = predictions(table, REFERENCE, no_outcome=offer.step.options["no_outcome"])
    assert (list(ours["row"]), list(ours.rows)) == (["2"], [1])
    assert ours["estimate"][0] == pytest.approx(9.357618926, abs=1e-9)


def test_r_prints_the_same_for_every_kind_of_model():
    at = {"x": ["2", "7.5", "20"], "g": ["low", "mid-way"]}
    rows = {"x": [2.0, None, 3.0], "z": [0.5, 1.0, -9.0], "g": ["low", "high", "high"], "other": []}
    requests = [
        (ModelSpec("y ~ x * g + z + h"), {}),
        (ModelSpec("y ~ x * g + z + h", references=(("h", "yes"),), level=0.9), {"at": at}),
        (ModelSpec("log(y) ~ poly(x, 3) * g + scale(z) + factor(k)", coding="sum"), {"at": at}),
        (ModelSpec("log10(y + 1) ~ 0 + g + log(x) + offset(z/10)", weights="w0"), {"at": at}),
        (ModelSpec("y ~ x + g", weights="w"), {"at": {"w": [0.5, 4]}}),
        (ModelSpec("y ~ I(x - mean(x)) + I(scale(x, scale = FALSE)^2) + g + I(z > 0)"), {"at": at}),
        (ModelSpec("y ~ x + twin + g"), {"at": {"x": [2, 3], "twin": [5]}}),
        (ModelSpec("log2(y) ~ x * g + z + h", weights="w0", se="HC3", coding="sum"), {"new_rows": rows}),
        (ModelSpec("log(y) ~ sqrt(x) + twin + offset(z)", cluster="site"), {"at": {"x": [-1, 4]}}),
        (ModelSpec("y ~ x + z + g + b"), {"new_rows": rows, "at": {"b": [0, 1]}}),
        (ModelSpec("y ~ x + g"), {"no_outcome": True}),
        (ModelSpec("y ~ g + cut(x, c(0, 5, 30))"), {"at": at}),
        (ModelSpec("y ~ 1"), {}),
    ]
    assert_prints_alike(TABLE, [(analyse("predict", TABLE, spec, **asked), spec) for spec, asked in requests])


def test_awkward_names_reach_r_intact():
    table = table_of(**{"=1+1": [1, 3, 2, 7, 5, 9], "a<b & c": [1, 2, 3, 4, 5, 7], "if": list('a"b') * 2})
    spec = ModelSpec("`=1+1` ~ `a<b & c` + `if`")
    requests = [{"at": {"if": ['"']}}, {"new_rows": {"a<b & c": [2, 3]}}]
    assert_prints_alike(table, [(analyse("predict", table, spec, **asked), spec) for asked in requests])


def test_the_rest_are_held_at_their_means_and_reference_levels():
    spec = ModelSpec("y ~ x + g + factor(k) + b", references=(("g", "low"), ("factor(k)", "3")))
    held, rows = analyse("predict", TABLE, spec).tables["held"], fit(TABLE, spec.formula).rows
    assert [held[name][0] for name in ("g", "k")] == ["low", 3]
    assert [held[name][0] for name in "xb"] == pytest.approx([TABLE[name].data[rows].mean() for name in "xb"])


def test_extrapolation_is_flagged_even_where_each_value_is_in_range():
    a = np.arange(20.0)
    table = table_of(y=np.sin(a), a=a, b=a + np.cos(a))
    result = analyse("predict", table, "y ~ a + b", new_rows={"a": [10, 2, 25], "b": [10, 18, 19]})
    assert list(result.tables["predictions"]["extrapolation"]) == ["no", "hidden", "outside"]
    assert any("row 3: a is outside the range of the data (0 to 19)" in note for note in result.notes)
    own = predictions(table, "y ~ a + b", new_rows={name: table[name].data.tolist() for name in "ab"})
    assert set(own["extrapolation"]) == {"no"}


def test_only_rows_that_obey_the_aliasing_are_predicted():
    rows = {"dose": [2, 2], "mass": [1500, 1500], "total": [4506, 4507]}
    result = analyse("predict", case("dependent-columns.csv"), "yield ~ dose + mass + total", new_rows=rows)
    expected = 4.586457591805 + 2 * 1.705404795449 + 1500 * 0.003999922283
    assert list(result.tables["predictions"]["estimate"]) == pytest.approx([expected, np.nan], nan_ok=True)
    assert any("(NA) for row 2" in note and "total has no estimate" in note for note in result.notes)


def test_a_logged_outcome_is_also_given_as_a_median():
    table = table_of(y=[1, 100, 1000, 1000], g=list("aabb"))
    for outcome in ("log(y)", "log10(y)", "log(y, 3)"):
        assert analyse("predict", table, f"{outcome} ~ g").tables["original.units"]["median"][
            0
        ] == pytest.approx(10)


def test_dates_are_typed_and_shown_as_dates():
    days = Column("day", Kind.DATE, 19723.0 + np.arange(4))
    table = table_of(y=[1, 3.5, 4.5, 7]).with_column(days)
    ours = predictions(table, "y ~ day", at={"day": ["2024-01-11"]})
    assert (ours["day"][0], ours["estimate"][0]) == ("2024-01-11", pytest.approx(4 + 1.9 * 8.5))


def test_a_far_origin_costs_no_digit():
    table = case("unix-time.csv")
    model = fit(table, "temp ~ time")
    ours = predictions(table, "temp ~ time", at={"time": table["time"].data.tolist()})
    np.testing.assert_allclose(ours["estimate"], model.fitted, rtol=1e-13)


def test_excluded_rows_do_not_count_towards_the_mean():
    table = replace(table_of(y=[1, 2, 4, 9], x=[1, 2, 3, 100]), excluded=np.array([False] * 3 + [True]))
    assert predictions(table, "y ~ x")["x"][0] == 2


def test_with_no_residual_df_there_is_a_prediction_but_no_interval():
    ours = predictions(table_of(y=[1, 3], x=[0, 1]), "y ~ x")
    assert ours["estimate"][0] == pytest.approx(2) and np.isnan(ours["pred.low"][0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": {"g": ["lw"]}}, "never seen the level “lw” of g. Did you mean “low”"),
        ({"at": {"k": ["4"]}}, "never seen the level “4” of k. Its levels are 1, 2, 3, 5 and 10"),
        ({"new_rows": {"g": ["low", "none"]}}, r"“none” of g \(new row 2\)"),
        ({"at": {"x": ["lots"]}}, "x needs a number, and “lots” is not one"),
        ({"at": {"z": [1]}}, "z is not a predictor of M1"),
        ({"new_rows": {"z": [1]}}, "no column that M1 needs"),
        ({"at": {"x": list(range(100_000)), "k": [1, 2, 3]}}, "300,000 predictions"),
        ({"at": {"x": [[1]]}}, "cannot be read"),
        ({"new_rows": {"x": [1], "k": [1, 2]}}, "differ in length"),
    ],
)
def test_bad_values_are_named(options, message):
    with pytest.raises(UserError, match=message):
        analyse("predict", TABLE, "y ~ x + g + factor(k)", **options)


def test_stored_values_follow_renamed_variables_and_levels():
    renamed = TypedValues().with_levels_renamed(
        {"g": ["a", 2.0, None], "h": ["a"]}, "g", {"a": "A", "2": "two"}
    )
    assert TypedValues().with_variable_renamed(renamed, "h", "k") == {"g": ["A", "two", None], "k": ["a"]}


def test_what_the_reader_did_to_the_new_rows_is_said(tmp_path, capsys):
    (tmp_path / "new.csv").write_text("dose,mass\n" + "1,1000\n" * 30 + "<LOD,1000\n")
    flags = ["--show", "predict", "--at", "dose=1", "--new-rows", str(tmp_path / "new.csv")]
    main(["fit", str(CASES / "clean.csv"), REFERENCE, *flags])
    assert "Note: In the new rows: " in capsys.readouterr().err


def test_the_command_line_takes_values_and_a_file(tmp_path, capsys):
    (tmp_path / "new.csv").write_text("Dose,group,comment\n1,None,a\n2,Low,b\n")
    flags = ["--show", "predict", "--json", "--at", "MASS=0,1000", "--new-rows", str(tmp_path / "new.csv")]
    main(["fit", str(CASES / "clean.csv"), REFERENCE, *flags])
    printed = capsys.readouterr()
    rows = json.loads(printed.out)["predict"]["predictions"]
    at_zero = np.array(
        [5.69166677620 + 1.72412298047 - 4.48219056081, 5.69166677620 + 3.44824596094 - 1.8735475988]
    )
    assert [row["estimate"] for row in rows] == pytest.approx([*at_zero, *(at_zero + 4.60348836)])
    assert "not used from the new rows: comment" in printed.err
