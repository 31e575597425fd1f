"""Descriptives, correlations and scatter plots."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from regdesk.cli.main import main
from regdesk.data.column import Column, Kind
from regdesk.engine.correlation import pearson, spearman
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text, table_lines
from regdesk.results.charts import histogram
from regdesk.results.plots import Band, Intervals, Line, Points
from regdesk.support.errors import UserError
from tests.helpers.models import HAPPINESS, analyse, case, expected_output, table_of, textbook
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.paths import CASES
from tests.helpers.r_output import our_lines
from tests.helpers.reading import study


def layers(result, kind):
    return [layer for layer in result.figures[0].layers if isinstance(layer, kind)]


def test_the_command_lists_every_column(capsys):
    main(["describe", str(CASES / "clean.csv"), "--json"])
    variables = json.loads(capsys.readouterr().out)["describe"]["variables"]
    assert [row["name"] for row in variables] == case("clean.csv").names
    assert {"type": "categorical", "n": 18, "missing": 0, "mean": None}.items() <= variables[-1].items()


def test_descriptives_leave_out_gaps_and_excluded_rows():
    table = table_of(
        x=[1, 2, np.nan, 6, 100], g=["a", "b", "b", None, "c"], big=[1e200, 3e200, 2e200, np.nan, 0]
    )
    result = analyse("describe", replace(table, excluded=np.arange(5) == 4))
    found = result_json(result)
    assert list(found["variables"][0].values()) == ["x", "numeric", 3, 1, 3, pytest.approx(7**0.5), 1, 2, 6]
    assert found["variables"][2]["sd"] == pytest.approx(1e200)
    assert [(row["level"], row["n"]) for row in found["levels"]] == [("a", 1), ("b", 2)]
    numbers, levels, _ = (plot.layers[0] for plot in result.figures[0].plots)
    assert (numbers.rows.tolist(), levels.heights.tolist()) == ([0, 1, 3], [1, 2, 0])


def test_descriptives_of_mixed_units_fit_the_console():
    lines = our_lines(analyse("describe", textbook()))
    assert len(lines) == 10
    assert lines[3].split() == ["gdp", "numeric", "131", "0", "22376", "22453", "1158", "13953", "115041"]


@given(st.lists(st.floats(-1e15, 1e15) | st.integers(-5, 5).map(lambda k: k / 10), min_size=1, max_size=40))
def test_a_histogram_counts_every_value(values):
    bars = histogram(np.array(values))
    assert bars.heights.sum() == len(values)
    assert len(bars.heights) < 200
    assert (bars.left < bars.right).all()


def test_the_textbook_correlations():
    result = analyse("correlations", textbook())
    assert table_lines(result.tables["matrix"]) == expected_output("round(cor(whr2024[-1]), 3)")
    heat = result.figures[0].layers[0]
    assert (heat.texts[0, 2], heat.texts[3, 7]) == (".80***", "-.26**")
    names = result.figures[0].x.categories
    clicked = analyse(heat.link.analysis, textbook(), **heat.link.options, x=names[2], y=names[0])
    assert clicked.tables["lines"]["r"][0] == pytest.approx(0.800, abs=5e-4)


cells = st.integers(-3, 3).map(float) | st.just(np.nan) | st.just(1e9)


@given(
    st.integers(1, 12).flatmap(
        lambda n: st.lists(st.lists(cells, min_size=n, max_size=n), min_size=2, max_size=4)
    )
)
def test_each_pair_is_correlated_on_its_own_rows(lists):
    columns = list(np.array(lists))
    for ours, theirs in ((pearson, stats.pearsonr), (spearman, stats.spearmanr)):
        matrix, counts = ours(columns)
        for i, j in np.ndindex(matrix.shape):
            x, y = (columns[k][~np.isnan(columns[i] + columns[j])] for k in (i, j))
            expected = theirs(x, y)[0] if min(len(set(x)), len(set(y))) > 1 else np.nan
            assert (matrix[i, j], counts[i, j]) == pytest.approx((expected, len(x)), abs=1e-11, nan_ok=True)


def test_variables_named_like_our_columns_keep_their_correlations():
    table = table_of(term=[1, 2, 4], estimate=[3, 2, 0], same=[1, 1, 1])
    result = analyse("correlations", table)
    assert result_json(result)["matrix"][0] == {
        ".term": "term",
        "term": 1,
        "estimate": pytest.approx(-1),
        "same": None,
    }
    assert "same" in result.notes[0]


def test_a_pair_given_the_models_other_variables():
    row = result_json(analyse("partial-pair", textbook(), HAPPINESS))["correlations"][0]
    assert (row["term"], row["n"], row["df"]) == ("lgdp", 131, 124)
    assert (row["estimate"], row["p.value"]) == pytest.approx((0.136, 0.128), abs=5e-4)


def test_bands_and_means_are_rs():
    table = study()
    result = analyse("scatter", table, x="b", y="y", group="h", line="prediction")
    band, dashed = layers(result, Band)[1], [line for line in layers(result, Line) if line.dashed][2:]
    means = layers(analyse("scatter", table, x="h", y="y"), Intervals)[0]
    setup = f"""d <- subset({r_data_frame(table)}, h == "yes"); m <- lm(y ~ b, d)
        at <- data.frame(b = range(m$model$b))"""
    ends = 'predict(m, at, interval = "c")[, -1], predict(m, at, interval = "p")[, -1], t.test(d$y)$conf.int'
    edges = [edge[[0, -1]] for edge in (band.low, band.high, dashed[0].y, dashed[1].y)]
    assert [*np.concatenate(edges), means.low[1], means.high[1]] == pytest.approx(
        floats(r_json(setup, f"exact(c({ends}))"))
    )


def test_a_line_far_from_the_origin():
    result = analyse("scatter", case("unix-time.csv"), x="time", y="temp")
    line = layers(result, Line)[0]
    assert np.diff(line.y) / np.diff(line.x) == pytest.approx(-0.00424009324)


def test_the_matrix_plots_each_row_variable_against_each_column_variable():
    table = study()
    grid = analyse("scatter-matrix", table, variables=["a", "w"], group="g").figures[0]
    points = grid.plots[1].layers[0]
    assert isinstance(points, Points)
    assert (points.x == table["w"].data[1:]).all()
    assert (points.y == table["a"].data[1:]).all()
    assert grid.plots[1].legend == ("high", "low", "mid")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("correlations", {"variables": ["y", "g"]}, "g is categorical"),
        ("correlations", {"variables": ["y"]}, "at least two"),
        ("scatter", {"group": "a"}, "told apart"),
        ("partial-pair", {"x": "y", "y": "y"}, "different"),
        ("partial-pair", {"x": "sum", "y": "y", "controls": ["a", "b"]}, "sum has no correlation"),
        ("partial-pair", {"x": "y", "y": "sum", "controls": ["a", "b"]}, "sum has no correlation"),
    ],
)
def test_what_cannot_apply_says_why(name, options, message):
    with pytest.raises(UserError, match=message):
        analyse(name, study(), **options)


@pytest.mark.parametrize("rows", [0, 1, 2, 5])
def test_awkward_columns_give_a_result_or_a_reason(rows):
    table = table_of(x=[1, 2, 4, 3, 9], same=[0.1] * 5, none=[np.nan] * 5, g=["a\nb", "c", "c", None, "d"])
    table = table.with_column(Column("day", Kind.DATE, np.array([2e4, 2e4 + 3, np.nan, 2e4 + 9, 2e4])))
    table = replace(table, excluded=np.arange(5) >= rows)
    requests = [("describe", {}), ("correlations", {}), ("correlations", {"method": "spearman"})]
    requests += [("scatter-matrix", {"variables": ["x", "same", "day"], "group": "g"})]
    for x in table.names:
        for y in table.names:
            requests += [("scatter", {"x": x, "y": y, "group": group}) for group in (None, "g")]
            requests += [("partial-pair", {"x": x, "y": y, "controls": chosen}) for chosen in ([], ["g"])]
    for name, options in requests:
        try:
            text = result_text(analyse(name, table, **options))
        except UserError:
            continue
        assert " nan" not in text, (name, options)
        assert "a\nb" not in text, (name, options)
