"""Exported scripts are run in real R, and must give each number of every table in its own row and column."""

import itertools
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from regdesk.data.column import Column, Kind
from regdesk.data.readers import read_table
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value
from regdesk.formula.spec import ModelSpec
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Filter
from regdesk.project.edits.variables import with_computed
from regdesk.project.file import open_project, save_project
from regdesk.project.r_script import data_path
from regdesk.project.results import compute_block, context_for
from regdesk.report.cells import numbers_of
from tests.helpers import categories
from tests.helpers.comparing import survey
from tests.helpers.models import case, table_of
from tests.helpers.oracle import floats, r_json
from tests.helpers.r_tables import compared_fields, disagreements
from tests.helpers.random_projects import random_project, with_every_analysis
from tests.helpers.scripts import exported, faults, run_scripts

BATCH_SIZE = 6
BATCHES = int(os.environ.get("REGDESK_PROJECTS", "18")) // BATCH_SIZE


def reproduced(document, folder, **settings):
    """By analysis and name, the tables of a project whose script runs and gives all their numbers."""
    ((errors, printed),) = run_scripts([document], folder)
    assert not faults(document, errors, printed, **settings)
    return {(each.block.analysis, each.table.name): each.table for each in printed}


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_projects_are_reproduced(batch, tmp_path):
    seeds = range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
    documents = [random_project(seed) for seed in seeds]
    runs = run_scripts(documents, tmp_path)
    found = {seed: faults(document, *run) for seed, document, run in zip(seeds, documents, runs, strict=True)}
    assert found == {seed: [] for seed in seeds}
    assert min(len(printed) for _, printed in runs) >= 35


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A project in which every analysis has a result, with R's errors and values for its script."""
    table = replace(survey(), excluded=None, name="b")
    table = table.with_column(
        replace(table["a"], values=np.r_[-99, table["a"].values[1:]], missing_codes=(-99,))
    )
    table = table.with_column(
        replace(table["c"], kind=Kind.DATE, values=19800 + np.round(30 * table["c"].values))
    )
    table = table.with_column(Column("z", Kind.NUMERIC, np.zeros(90), expression="scale(log(y))"))
    document = Document(
        table, filters=(Filter("z > -2.5"), Filter("a > 0", False)), excluded_ids=frozenset({5, 6, 9})
    )
    # These names are also variables of the analyses' R code, and the data frame's is a column.
    document = refreshed(document).with_new_model(ModelSpec("y ~ a + c", "m", weights="w"), ())
    document = document.with_new_model(ModelSpec("y ~ a * g + b + c", "fit", weights="w"), ())
    for name in ("pred", "new", "s", "v", "quantile"):
        document = document.with_new_model(ModelSpec("y ~ a", name, weights="w"), ())
    document = replace(document, models=(*document.models[2:], *document.models[:2]))
    choices = {"by-group": {"by": "h"}, "without-rows": {"rows": [12, 13]}, "compare": {"models": [3, 1, 2]}}
    choices["mediation"] = {"x": "c", "mediators": ["b"]}
    choices["read-off"] = {"model": 3, "response": "5, 6"}
    document = with_every_analysis(document, choices)
    return document, *run_scripts([document], tmp_path_factory.mktemp("prepared"))[0]


def test_every_analysis_is_reproduced_and_resampling_within_monte_carlo_error(prepared):
    document, context = prepared[0], context_for(prepared[0])
    assert not {b.analysis: e for b in document.blocks if (e := compute_block(document, b, context).error)}
    assert not faults(*prepared, seeds=12)


def swaps(table):
    """The table with two of its numbers exchanged: for each two neighbours, across and down, that differ."""
    columns = {field.key: numbers_of(field) for field in compared_fields(table)}
    across = [((a, row), (b, row)) for a, b in itertools.pairwise(columns) for row in range(len(table))]
    down = [((key, row), (key, row + 1)) for key in columns for row in range(len(table) - 1)]
    for (key, row), (other_key, other_row) in across + down:
        first, second = columns[key][row], columns[other_key][other_row]
        if abs(first - second) > 2e-3 * max(abs(first), abs(second), 1):
            swapped = {key: list(values) for key, values in columns.items()}
            swapped[key][row], swapped[other_key][other_row] = second, first
            yield replace(
                table, fields=tuple(replace(f, values=swapped.get(f.key, f.values)) for f in table.fields)
            )


def test_two_swapped_numbers_are_noticed_in_any_table(prepared):
    exact = [each for each in prepared[2] if not each.is_resampled]
    tried = [(each, table) for each in exact for table in swaps(each.table)]
    assert len(tried) > 500
    assert not [(each.block.analysis, t.name) for each, t in tried if not disagreements(t, each.columns)]


def test_markup_in_names_with_robust_errors_is_reproduced(tmp_path):
    document = Document(case("markup-in-names.csv"))
    document = document.with_new_model(ModelSpec("`a<b & c` ~ `if`", "<i>small</i>", se="HC3"), ())
    document = document.with_new_model(ModelSpec("`a<b & c` ~ `if` * group", 'x`"; stop()\n', se="HC3"), ())
    evil = {"text": 'Fine"\nstop("ran")\rstop("ran")\u2028\x0cstop("ran")'}
    choices = {"heading": evil, "note": evil, "by-group": {"by": "group"}, "without-rows": {"rows": [2]}}
    tables = reproduced(with_every_analysis(document, choices), tmp_path)
    assert "`if`:group=1+1" in tables["summary", "coefficients"]["term"]
    data = data_path(tmp_path / "0" / "my script.R").read_text(encoding="utf-8")
    assert not re.search(r'(^|,)"?=1', data, re.M)


def test_an_open_ended_bin_keeps_its_rows(tmp_path):
    table = read_table(Path(__file__).parents[1] / "faults" / "results" / "ages.csv").table
    document = with_computed(Document(table), "band", "cut(age, c(0, 18, 65, Inf))")
    tables = reproduced(document.with_new_model(ModelSpec("y ~ band")), tmp_path)
    assert tables["summary", "fit"]["r.squared"][0] == pytest.approx(0.5212753, abs=5e-8)
    assert tables["summary", "coefficients"]["term"][-1] == "band(65,Inf]"


def test_a_project_with_the_old_spelling_of_an_open_bin_keeps_its_filter_and_reference(tmp_path):
    band = Column.of_text("band", ["(0,65]", "(65, Inf]", "(65, Inf]"])
    table = table_of(age=[30, 70, 80]).with_column(replace(band, expression="cut(age, c(0, 65, Inf))"))
    old = Document(
        replace(table, excluded=np.array([1, 0, 0], bool)), filters=(Filter('band == "(65, Inf]"'),)
    )
    save_project(
        old.with_new_model(ModelSpec("age ~ band", references=(("band", "(65, Inf]"),))), tmp_path / "p"
    )
    document = refreshed(open_project(tmp_path / "p").document)
    assert document.table.included().tolist() == [False, True, True]
    assert document.models[0].references == (("band", document.table["band"].levels[1]),)


def test_poly_with_a_gap_and_a_column_of_three_dots_are_reproduced(tmp_path):
    table = replace(survey(), excluded=None)
    table = table.with_column(replace(table["b"], name="..."))
    document = Document(table).with_new_model(
        ModelSpec("y ~ poly(c, 2) + `...`"), ("summary", "predict", "vif")
    )
    assert len(reproduced(document, tmp_path)["summary", "coefficients"]) == 4


def test_r_keeps_the_cube_of_a_calendar_year(tmp_path):
    year = np.arange(1995.0, 2021)
    table = table_of(year=year, y=np.sin(year / 5) + np.cos(year**2))
    analyses = ("summary", "confint", "tidy", "anova", "rsq", "influence", "predict", "prediction-error")
    document = Document(table).with_new_model(ModelSpec("y ~ year + I(year^2) + I(year^3)"), analyses)
    # R works with the powers as they stand, and keeps fewer digits.
    tables = reproduced(document, tmp_path, precision=1e-5)
    assert np.isfinite(tables["summary", "coefficients"]["estimate"]).all()
    assert "Centre the variable" in (tmp_path / "0" / "my script.R").read_text(encoding="utf-8")


def test_a_script_defines_the_functions_that_it_uses_once_and_no_others(tmp_path):
    document = Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ ."), ("rsq", "rsq"))
    code = exported(document, tmp_path)[1].read_text(encoding="utf-8")
    defined = re.findall(r"(?m)^(\w+) <- function", code)
    assert len(defined) == len(set(defined))
    assert {"r_squared_intervals", "ordinary_problem"} <= set(defined)
    assert "bootstrap_refits" not in defined


def test_the_data_arrive_in_r_as_the_analyses_see_them(tmp_path):
    levels = (
        "NA",
        "z",
        " pad ",
        "a,b",
        'say "hi"',
        "two\nlines",
        "cr\r\n",
        "back\\n",
        "=1+1",
        "'",
        "é\u202e",
        "007",
    )
    x = np.array([0.1, 1 / 3, -99, 1e-300, np.nan, 997, 1.7e9 + 0.25, 0, 5, 6, 7, -2])
    columns = [
        Column("level", Kind.CATEGORICAL, np.arange(12, dtype=np.int32), levels, missing_levels=("z",)),
        Column("later", Kind.NUMERIC, x, expression="logged - mean(logged) + (level == other)"),
        Column(
            "Größe `x`",
            Kind.NUMERIC,
            x,
            label="a\nstop()",
            missing_codes=(-99,),
            missing_ranges=((990, np.inf),),
        ),
        Column("day", Kind.DATE, 19800 + np.arange(12) / 2, stray_text={}),
        Column.of_text("other", ["NA", None, "q"] * 4),
        Column.of_text("row", [f"0{n}" for n in range(12)], Kind.IDENTIFIER),
        Column("logged", Kind.NUMERIC, x, expression="log(`Größe \\`x\\``) / sd(log(`Größe \\`x\\``))"),
        Column("band", Kind.CATEGORICAL, x, expression='cut(day, c(0, 19802, Inf), labels = c("z", "a"))'),
    ]
    filters = (Filter('day > as.Date("2024-03-18")'),)
    document = refreshed(Document(Table.of(columns, "d"), filters=filters, excluded_ids=frozenset({7})))
    document = document.with_new_model(ModelSpec("day ~ I(logged - mean(logged))"), ())
    _, script = exported(document, tmp_path)
    got = r_json(
        f'source({r_value(str(script))}, encoding = "UTF-8")',
        "list(rows = rownames(d), b = exact(coef(M1)), levels = lapply(d[c('level', 'band')], levels), "
        "values = lapply(d, \\(x) if (is.factor(x)) as.character(x) else exact(x)))",
    )
    table = document.table
    rows = np.flatnonzero(table.included())
    assert got["rows"] == [str(row + 1) for row in rows]
    assert list(got["values"]) == table.names
    assert got["levels"] == {"level": list(levels), "band": ["z", "a"]}
    for column in table.columns:
        if column.is_text:
            assert got["values"][column.name] == [
                column.levels[c] if c >= 0 else None for c in column.data[rows]
            ]
        else:
            np.testing.assert_allclose(floats(got["values"][column.name]), column.data[rows], rtol=1e-14)
    np.testing.assert_allclose(floats(got["b"]), context_for(document).model(1).fit.coefficients)


def test_a_model_that_cannot_be_fitted_is_only_mentioned(tmp_path):
    document = Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ gone"))
    _, script = exported(document, tmp_path)
    code = script.read_text(encoding="utf-8")
    assert "# M1 cannot be fitted. There is no variable called “gone”" in code
    assert "lm(" not in code


@pytest.mark.parametrize("kind", ["gaussian", "ordinal", "multinomial"])
def test_clustered_errors_of_a_polynomial_with_gaps_are_reproduced(kind, tmp_path):
    spec = ModelSpec("rating ~ poly(gappy, 2)", kind=kind, cluster="school")
    document = Document(categories.survey(1)).with_new_model(spec, ["summary", "tidy"])
    assert ("tidy", "coefficients") in reproduced(document, tmp_path)
