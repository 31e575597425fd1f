"""Durations and ordinal variables through settings, filters, reloading, saving and the R script."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.analyses.predicting.given_values import read_values, stored_rows
from regdesk.data.cells import Convention
from regdesk.data.column import SECONDS_IN, Kind
from regdesk.data.readers import read_text
from regdesk.data.readers.options import ImportOptions
from regdesk.formula.deparse import r_value
from regdesk.formula.spec import ModelSpec
from regdesk.models.predictors import predictors_of
from regdesk.project.document import Document, Filter, Source
from regdesk.project.edits.expressions import condition
from regdesk.project.edits.reloading import reloaded
from regdesk.project.edits.rows import with_filters
from regdesk.project.edits.variables import Level, Settings, with_settings
from regdesk.project.file import open_project, save_project
from regdesk.results.result import Layout
from tests.helpers.models import analyse, fit
from tests.helpers.oracle import floats, r_json
from tests.project.test_r_script import exported

ANSWERS, SCORES = ("Never", "Rarely", "Sometimes", "Often"), (0, 1, 3, 7)
OPTIONS = ImportOptions()


def study(count=24):
    noise = np.random.default_rng(1).normal(size=40)
    lines = [f"{at + noise[at]:.2f},{2 * at}:{at:02}:00,{ANSWERS[at * 7 % 4]}" for at in range(count)]
    return read_text("\n".join(["y,t,q", *lines])).table


def prepared(as_scores):
    document = Document(study(), Source("d.csv", OPTIONS), models=(ModelSpec("y ~ t + q", "M1", 1),))
    document = with_filters(document, [Filter('q != "Rarely"')])
    levels = tuple(Level(each, each, score=str(at)) for each, at in zip(ANSWERS, SCORES, strict=True))
    for settings in (
        Settings("q", "", Kind.ORDINAL, levels, as_scores=as_scores),
        Settings("t", "", Kind.DURATION, unit="minutes"),
    ):
        document = with_settings(document, settings.name, settings, Convention())
    return document


@pytest.mark.parametrize("as_scores", [False, True])
def test_r_agrees_with_the_script_and_with_the_data_written_out(tmp_path, as_scores):
    document = prepared(as_scores)
    ours = fit(document.table, "y ~ t + q").fit.coefficients
    script = r_value(str(exported(document, tmp_path)[1]))
    q = "c(0, 1, 3, 7)[k]" if as_scores else "factor(k)"
    direct = f"at <- 0:23; k <- (at * 7) %% 4 + 1; coef(lm(y ~ I(121 * at) + {q}, subset = k != 2))"
    y = ", ".join(map(str, document.table["y"].values))
    found = r_json(f"source({script}); y <- c({y})", f"exact(c(coef(M1), {{{direct}}}))")
    assert floats(found) == pytest.approx([*ours, *ours])


@pytest.mark.parametrize("as_scores", [False, True])
def test_settings_outlast_saving_and_reloading(tmp_path, as_scores):
    document = prepared(as_scores)
    assert reloaded(document, study(), OPTIONS).document is document
    save_project(document, tmp_path / "p.regdesk")
    table = reloaded(open_project(tmp_path / "p.regdesk").document, study(28), OPTIONS).document.table
    assert (table["t"].data[27], table.excluded_count) == (27 * 121, 7)
    assert table["q"].text(25) == ("7" if as_scores else "Often")


def test_switching_back_to_groups_keeps_the_filter():
    document = with_settings(prepared(True), "q", Settings("q", "", Kind.ORDINAL), Convention())
    assert (document.table["q"].levels, document.table.excluded_count) == (ANSWERS, 6)


def test_a_filter_takes_a_duration_or_a_number_of_units():
    document = replace(prepared(False), filters=())
    for typed in ("4:02:00", "242"):
        chosen = Filter(condition(document.table["t"], "is at most", [typed]))
        filtered = with_filters(document, [chosen])
        for unit in SECONDS_IN:
            settings = Settings("t", "", Kind.DURATION, unit=unit)
            assert with_settings(filtered, "t", settings, Convention()).table.excluded_count == 21


def test_new_rows_are_read_in_the_models_unit_and_scores():
    table = prepared(True).table
    predictors = predictors_of(fit(table, "y ~ t + q"))
    new = stored_rows(read_text("t,q\n0:00:30,Sometimes\n0:01:00,often\n0:02:00,Never\n").table, table)
    assert read_values(predictors["t"], [*new["t"], 5.0, "7"]).tolist() == [0.5, 1, 2, 5, 7]
    assert read_values(predictors["q"], new["q"]).tolist() == [3, 7, 0]


@pytest.mark.parametrize("as_scores", [False, True])
def test_analyses_see_plain_numbers_and_groups(as_scores):
    table = prepared(as_scores).table
    plain = replace(table, columns=tuple(replace(c, kind=c.used_as, as_scores=False) for c in table.columns))
    # Correlations take an ordinal variable's scores, however it is used.
    for name in ("means", "slopes", "predict", "scatter", "standardized", *["correlations"] * as_scores):
        ours, theirs = (analyse(name, each, "y ~ t * q") for each in (table, plain))
        assert _numbers(ours) == _numbers(theirs) != []


def _numbers(result):
    # A paper's table also gives a duration's unit.
    tables = [table for table in result.tables.values() if table.layout is not Layout.PAPER]
    return [list(map(str, field.values)) for table in tables for field in table.fields]
