"""A project saved by any release opens whole. Each file in versions/ has R's numbers for it alongside."""

import base64
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PySide6.QtGui import QColor, QImage
from scipy.special import ndtri

from regdesk.analyses.analysis import catalogue
from regdesk.data.reshaping.recipes import Recipe
from regdesk.models.kinds import kinds
from regdesk.project.derived import refreshed
from regdesk.project.edits.reloading import reloaded
from regdesk.project.exports import current_results
from regdesk.project.figure_styles import InPane
from regdesk.project.file import open_project, save_project
from regdesk.project.results import compute_block, context_for
from regdesk.project.storage.contents import VERSION
from regdesk.results.figure_style import PRESETS, SeriesStyle, Span, rich
from tests.helpers.paths import EVERYTHING, VERSIONS


@pytest.fixture(params=range(1, VERSION + 1))
def path(request):
    return VERSIONS / f"{request.param}.regdesk"


def holds(new, old):
    """Later releases may add fields, but lose none."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("path", [*(VERSIONS / f"{n + 1}.regdesk" for n in range(VERSION)), EVERYTHING])
def test_every_setting_is_still_there_when_it_is_saved_again(path, tmp_path):
    project, again = open_project(shutil.copy(path, tmp_path / path.name)), tmp_path / "again.regdesk"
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
    document = open_project(VERSIONS / "1-weights.regdesk").document
    for spec in document.models:
        # The weights are 1 and 3, so the weighted mean of 0 and 8 is 6.
        assert context_for(document).fit(spec).fit.coefficients.tolist() == [6]
    assert [spec.weights for spec in document.models] == ["`1/y`", "`how many`"]


def test_other_kinds_of_model_keep_their_link_event_and_penalty():
    document = open_project(VERSIONS / "2-kinds.regdesk").document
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
    document = open_project(VERSIONS / "2-steps.regdesk").document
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


def test_every_kind_of_model_gives_rs_estimates_after_every_reshaping_and_edit():
    document = open_project(EVERYTHING).document
    assert {spec.kind for spec in document.models} == set(kinds())
    assert {type(step.recipe) for step in document.steps} == set(get_args(Recipe))
    context = context_for(refreshed(document))
    models = {spec.name: context.fit(spec) for spec in document.models}
    imputed = models.pop("imputed")
    assert (imputed.spec.imputations, imputed.spec.imputation_seed, imputed.spec.helpers) == (5, 7, ("calm",))
    assert imputed.n == models["linear"].n
    expected = json.loads(EVERYTHING.with_suffix(".json").read_bytes())
    for name, model in models.items():
        assert sorted(model.coefficients) == pytest.approx(expected[name], rel=1e-3), name
    methods = [models[name].method for name in ("lines", "crossed", "cure", "counts")]
    assert methods == ["REML", "maximum likelihood", "adaptive quadrature", "Laplace's approximation"]
    assert not [each for block in document.blocks if (each := compute_block(document, block, context).error)]


def test_every_kind_of_figure_style_still_applies():
    document = open_project(EVERYTHING).document
    shown = tuple(b for b in document.blocks if b.analysis in ("scatter", "fitted-curve", "panels"))
    results = current_results(replace(document, blocks=shown), context_for(document))
    scatter, _, panels = (result.figures[0] for result in results)
    assert scatter.styling.look == PRESETS["Journal, one column"]
    assert scatter.x.logarithmic and scatter.x.style.title == (Span("t"), Span("50", "lowered"), Span(" (d)"))
    assert (scatter.y.style.low, scatter.y.style.high, scatter.y.style.step) == (0, 40, 5)
    assert scatter.styling.series[1] == SeriesStyle(rich("Lean diet"), "#6a3d9a", "cross", 6, "dotted", 3)
    assert (scatter.styling.extras.legend, scatter.styling.extras.bands) == ("above", "outlined")
    assert panels.lettered and panels.styling.look == PRESETS["Greyscale print"]
    assert InPane(1, "plot-qq").style(document).look.text_size == 18


def test_the_command_line_exports_with_the_saved_titles_digits_and_styles(tmp_path):
    out = tmp_path / "report.html"
    subprocess.run([sys.executable, "-m", "regdesk", "export", EVERYTHING, out, "--everything"], check=True)
    page = BeautifulSoup(out.read_text("utf-8"), "html.parser")
    text = " ".join(page.get_text(" ").split())
    assert all(
        each in text
        for each in ("Growth of mice", "A. Student", "Growth by diet", "Slope", "Time asleep (h)")
    )
    # R gives the lean diet -3.85566.
    assert "−3.856" in text
    images = [QImage.fromData(base64.b64decode(each["src"].partition(",")[2])) for each in page.select("img")]
    (styled,) = (image for image in images if not image.allGray())
    assert styled.width() == round(8.5 / 2.54 * 300) and len(images) > 1
    assert (np.frombuffer(styled.constBits(), np.uint32) == QColor("#6a3d9a").rgb()).sum() > 3000
