"""The steps of a hierarchical regression share one set of rows."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.data.column import Column
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.exports import current_results
from regdesk.project.hierarchy import earlier_steps, with_hierarchies_marked, with_steps
from regdesk.project.results import context_for
from tests.helpers.comparing import survey
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json, r_prints
from tests.helpers.random_projects import with_every_analysis
from tests.helpers.scripts import faults, run_scripts


def with_gaps(values, *rows):
    values[list(rows)] = np.nan
    return values


@pytest.fixture
def document():
    y, a, b, c, e = np.random.default_rng(3).uniform(1, 9, (5, 30))
    c[9] = -1
    table = table_of(y=y, a=a, g=list("pqr" * 10), b=with_gaps(b, 0, 1, 2), c=c, e=with_gaps(e, 20))
    spec = ModelSpec("y ~ a + g + b + log(c)")
    return with_steps(Document(table), spec, ["y ~ a + g", "y ~ a + g + b"], None)


def sizes(document):
    return [context_for(document).fit(spec).n for spec in document.models]


def test_one_r_squared_for_each_step_as_in_r(document):
    setup = f"d <- {r_data_frame(document.table)}[-c(1:3, 10), ]"
    fits = ", ".join(f"summary(lm({spec.formula}, d))$r.squared" for spec in document.models)
    expected = floats(r_json(setup, f"exact(c({fits}))"))
    results = current_results(document, context_for(document))
    summaries = [result for result in results if result.title.startswith("Summary")]
    assert [each.tables["fit"]["r.squared"][0] for each in summaries] == pytest.approx(expected)
    assert any("those that lack b and c" in note for note in summaries[0].notes)
    assert not any("in common" in note for note in results[-1].notes)


def test_the_r_code_fits_those_rows(document):
    step = document.models[0]
    model = context_for(document).fit(step)
    printed = "\n".join(r_prints(document.table, analyse("summary", document.table, step), model))
    assert "on 22 degrees of freedom" in printed
    assert "deleted due to missingness" not in printed
    means = analyse("means", document.table, step)
    printed = "\n".join(r_prints(document.table, means, model))
    assert f"{next(iter(means.tables.values()))['estimate'][0]:.3f}" in printed


def test_it_stays_so_through_edits(document):
    first, _, last = document.models
    assert sizes(document) == [26] * 3
    assert sizes(document.with_model(replace(first, formula="y ~ a + e", name="Base"))) == [25] * 3
    assert sizes(document.with_model(replace(last, formula="y ~ a + g + b + c", se="HC3"))) == [27] * 3
    assert sizes(with_variable_renamed(document, "b", "new name")) == [26] * 3
    filled = document.table.with_column(Column.numeric("b", np.arange(30.0)))
    assert sizes(replace(document, table=filled)) == [29] * 3
    assert sizes(document.without_model(last.id)) == [27] * 2
    assert sizes(document.with_new_model(replace(first, name="Copy"))) == [26, 26, 26, 30]


def test_a_spare_step_gets_its_own_rows_back(document):
    last = document.models[-1]
    assert sizes(with_steps(document, last, ["y ~ a"], earlier_steps(document, last))) == [26, 27, 26]


def test_a_step_that_cannot_be_fitted_does_not_stop_the_others(document):
    broken = document.with_model(replace(document.models[-1], formula="y ~ gone"))
    assert context_for(broken).fit(broken.models[0]).n == 27


def test_steps_saved_by_version_1_0_are_recognised(document):
    old = replace(document, models=tuple(replace(spec, hierarchy=0) for spec in document.models))
    assert sizes(old) == [30, 27, 26]
    assert sizes(with_hierarchies_marked(old)) == [26] * 3


@pytest.mark.parametrize("settings", [{}, {"weights": "w", "se": "HC1"}])
def test_every_analysis_of_an_early_step_is_reproduced_by_the_script(tmp_path, settings):
    spec = ModelSpec("y ~ a * g + b + c + `my var`", **settings)
    document = with_steps(Document(replace(survey(), excluded=None)), spec, ["y ~ a * g + b"], None)
    # The analyses are of the last model in the list.
    document = replace(document, models=document.models[::-1])
    document = with_every_analysis(document, {"by-group": {"group": "h"}, "without-rows": {"rows": [12, 13]}})
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert len(printed) > 30
    assert faults(document, errors, printed) == []
