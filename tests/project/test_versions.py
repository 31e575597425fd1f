"""A project saved by any release opens whole. Each file in versions/ has R's numbers for it alongside."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtri

from regdesk.analyses.analysis import catalogue
from regdesk.project.derived import refreshed
from regdesk.project.edits.reloading import reloaded
from regdesk.project.exports import current_results
from regdesk.project.file import open_project, save_project
from regdesk.project.results import compute_block, context_for
from regdesk.project.storage.contents import VERSION
from regdesk.report.items import Style, report_items
from regdesk.report.plain_text import items_text

FOLDER = Path(__file__).with_name("versions")


@pytest.fixture(params=range(1, VERSION + 1))
def path(request):
    return FOLDER / f"{request.param}.regdesk"


def holds(new, old):
    """Later releases may add fields, but lose none."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_every_setting_is_still_there_when_it_is_saved_again(path, tmp_path):
    project, again = open_project(path), tmp_path / path.name
    save_project(project.document, again, view=project.view)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(again) as new:
        for member in ("project.json", "data/1.json"):
            stored = json.loads(old.read(member))
            if member == "project.json":
                del stored["written_by"], stored["version"]
            assert holds(json.loads(new.read(member)), stored)


def test_the_data_and_models_give_rs_numbers(path):
    expected, document = json.loads(path.with_suffix(".json").read_text("utf-8")), open_project(path).document
    for table in (document.table, refreshed(document).table):
        assert (np.flatnonzero(table.included()) + 1).tolist() == expected["rows used"]
        for name, values in expected["numbers"].items():
            np.testing.assert_allclose(table[name].data, np.array(values, float), rtol=1e-13)
        for name, texts in expected["texts"].items():
            assert [table[name].text(row) for row in range(table.row_count)] == texts
    context = context_for(document)
    assert [spec.name for spec in document.models] == list(expected["models"])
    for spec in document.models:
        block = next(b for b in document.blocks if (b.analysis, b.model_ids) == ("confint", [spec.id]))
        (intervals,) = compute_block(document, block, context).result.tables.values()
        found = [field.values for field in intervals.fields[-2:]]
        np.testing.assert_allclose(found, expected["models"][spec.name], rtol=1e-9)


def test_every_result_is_still_worked_out_with_all_its_options(path):
    document = open_project(path).document
    context = context_for(document)
    for block in document.blocks:
        assert block.options.keys() <= {option.key for option in catalogue()[block.analysis].options}
        assert compute_block(document, block, context).error is None, block


def test_weights_that_version_1_gave_by_a_bare_name_still_apply():
    document = open_project(FOLDER / "1-weights.regdesk").document
    for spec in document.models:
        # The weights are 1 and 3, so the weighted mean of 0 and 8 is 6.
        assert context_for(document).fit(spec).fit.coefficients.tolist() == [6]
    assert [spec.weights for spec in document.models] == ["`1/y`", "`how many`"]


def test_other_kinds_of_model_keep_their_link_event_and_penalty():
    document = open_project(FOLDER / "2-kinds.regdesk").document
    # There are 2 noes and 6 yeses; 2, 4 and 2 of three categories; and a mean count of 4.
    expected = {
        "probit": [ndtri(2 / 8)],
        "firth": np.log([6.5 / 2.5]),
        "poisson": np.log([4]),
        "ordinal": np.log([2 / 6, 6 / 2]),
        "multinomial": np.log([2 / 4, 2 / 4]),
    }
    assert [spec.name for spec in document.models] == list(expected)
    for spec in document.models:
        np.testing.assert_allclose(context_for(document).fit(spec).coefficients, expected[spec.name])


def test_a_project_with_every_kind_of_reshaping_opens_and_can_be_run_again():
    document = open_project(FOLDER / "2-steps.regdesk").document
    kinds = ["add-rows", "add-variables", "stack", "summarise", "unstack"]
    assert [step.recipe.kind for step in document.steps] == kinds
    again = reloaded(document, document.steps[0].table, document.source.options).document
    # On a lean diet the mice weigh 10 and 30, then 13 and 35. The other weighs 20, then 24, which is
    # filtered out.
    for table in (document.table, again.table):
        assert table["diet"].levels == ("fat", "lean")
        np.testing.assert_array_equal(
            [table["day_1"].values, table["day_7"].values], [[20, 20], [24, np.nan]]
        )


def test_units_titles_digits_and_hidden_parts_still_apply():
    document = open_project(FOLDER / "2-presentation.regdesk").document
    text = items_text(report_items(current_results(document, context_for(document)), Style(publication=True)))
    # Yields of 1, 3, 2 and 6 at 10 to 40 minutes rise by 70/500 a minute from -0.5, which has an SE of 1.77.
    assert " ".join(text.split()).count("Intercept −0.500 1.8 ") == 1 and "0.140" in text
    assert all(each in text for each in ("Growth", "Slope", "t (minutes)", "Model fit", "Yield (t/ha)"))
    assert "coefficient of Intercept" in " ".join(text.split()) and "The model explained" not in text
