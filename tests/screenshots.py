"""Makes the manual's pictures in the real window. It needs ImageMagick.

QT_QPA_PLATFORM=xcb xvfb-run -s "-screen 0 1366x768x24" .venv/bin/python -m pytest tests/screenshots.py
"""

import subprocess

import pytest
from PySide6.QtCore import QPoint

from regdesk.data.readers import read_table
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.support.bundled import DOCS, RESOURCES
from tests.helpers.figures import fill_in
from tests.helpers.gaps import survey
from tests.helpers.output import pick, right_click, show
from tests.ui.conftest import home, user  # noqa: F401
from tests.ui.features.builder.test_groups import group_by
from tests.ui.test_tutorial import follow_the_tutorial

# Ruff takes each use of the imported fixture for a redefinition.
# ruff: noqa: F811


@pytest.fixture
def take(user):
    def picture(name, widget=None):
        user.wait()
        path = DOCS / "images" / f"{name}.png"
        assert (widget or user.dialog() or user.window).grab().save(str(path))
        # A palette makes the file a third of the size.
        subprocess.run(["mogrify", "-strip", "+dither", "-colors", "255", path], check=True)

    return picture


def example(name):
    return RESOURCES / "examples" / f"{name}.csv"


def fitted(name, spec, *results):
    return Document(read_table(example(name)).table).with_new_model(spec, results)


def start_building(user, name, *variables):
    user.open(example(name))
    user.choose("Model", "New model")
    add(user, *variables)


def add(user, *variables):
    for variable in variables:
        user.click_item(user.dialog().terms.variables.list, variable, double=True)


def use_apa_style(user):
    user.choose("View", "Results as APA tables")


def test_the_tutorial(user, take):
    follow_the_tutorial(user, take)


def test_the_import_preview(user, take, tmp_path):
    path = tmp_path / "visits.csv"
    rows = [f"P0{i};0{i}/0{i % 3 + 3}/2024;{60 + 3 * i},{i};{110 + i * i}" for i in range(1, 9)]
    path.write_text("\n".join(["Clinic visits", "", "patient;visit;weight;pressure", *rows]))
    user.open(path)
    take("import")


def test_computing(user, take):
    user.open(example("mtcars"))
    user.choose("Data", "Compute a variable")
    form = user.dialog()
    form.way.setCurrentIndex(form.way.count() - 1)
    user.type(form.expression, "235.2 / mpg")
    user.type(form.name, "litres_per_100km")
    take("compute")


def test_reading(user, take):
    user.open(example("mtcars"))
    user.build("mpg ~ wt")
    use_apa_style(user)
    take("reading")


def test_yes_or_no(user, take):
    start_building(user, "Titanic", "Survived", "Class", "Sex")
    take("yes-or-no")


def test_counts(user, take):
    start_building(user, "warpbreaks", "breaks", "wool", "tension")
    take("counts")


def test_groups(user, take):
    start_building(user, "ChickWeight", "weight", "Time", "Diet")
    user.press("Interaction")
    group_by(user, "Chick")
    take("groups")


def test_a_curve(user, take):
    show(user, fitted("Puromycin", ModelSpec("rate ~ conc + state", curve="michaelis-menten"), "summary"))
    user.choose("Plots", "Fit plot")
    take("curve")


def test_missing_values(user, take):
    show(user, Document(Table.of(survey().columns[:3])))
    user.choose("Analyse", "Explore the data", "Missing values")
    user.press("OK")
    take("missing")


def test_means(user, take):
    show(user, fitted("warpbreaks", ModelSpec("breaks ~ tension * wool"), "interaction-plot", "means"))
    take("means")


def test_steps(user, take):
    start_building(user, "swiss", "Fertility", "Education")
    user.press("Next step")
    add(user, "Catholic", "Infant.Mortality")
    user.press("OK")
    use_apa_style(user)
    user.output_pane.reveal(user.session.document.blocks[-1].id)
    take("comparing")


def test_the_profiler(user, take):
    show(user, fitted("mtcars", ModelSpec("mpg ~ wt * hp + factor(cyl)"), "summary"))
    user.choose("Analyse", "Predict", "What-if profiler")
    take("profiler")


def test_a_plots_form(user, take):
    show(user, fitted("ToothGrowth", ModelSpec("len ~ log(dose) * supp"), "fitted-curve"))
    pick(user, right_click(user, QPoint(200, 300)), "Change plot")
    fill_in(user, "Look", {"Preset": "APA"})
    fill_in(user, "Legend", {"Name 1": "Orange juice", "Name 2": "Ascorbic acid"})
    fill_in(user, "Y axis", {"Axis title": "Odontoblast length", "From": "0"})
    fill_in(user, "X axis", {"Axis title": "Vitamin C (mg/day)", "Logarithmic scale": True})
    take("change-plot")


def test_the_report_form(user, take):
    show(user, fitted("swiss", ModelSpec("Fertility ~ Education + Catholic"), "summary", "vif", "check-up"))
    user.press("Export report")
    take("report")


def test_learning(user, take):
    user.choose("Learn", "Sampling from a correct model")
    take("learn")
