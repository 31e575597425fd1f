"""Makes the manual's pictures by following its tutorial in the real window.

QT_QPA_PLATFORM=xcb xvfb-run -s "-screen 0 1366x768x24" .venv/bin/python -m pytest tests/screenshots.py
"""

from PySide6.QtCore import QPoint

from regdesk.data.readers import read_table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.support.bundled import DOCS
from tests.helpers.figures import fill_in
from tests.helpers.output import pick, right_click, show
from tests.helpers.paths import ROOT
from tests.ui.conftest import home, user  # noqa: F401
from tests.ui.features.builder.test_groups import group_by
from tests.ui.test_tutorial import follow_the_tutorial


def test_make_the_pictures(user):  # noqa: F811
    def take(name, widget):
        user.wait()
        assert widget.grab().save(str(DOCS / "images" / f"{name}.png"))

    follow_the_tutorial(user, take)


def test_make_the_picture_of_a_plots_form(user):  # noqa: F811
    table = read_table(ROOT / "resources/examples/ToothGrowth.csv").table
    show(user, Document(table).with_new_model(ModelSpec("len ~ log(dose) * supp"), ["fitted-curve"]))
    pick(user, right_click(user, QPoint(200, 300)), "Change plot")
    fill_in(user, "Look", {"Preset": "APA"})
    fill_in(user, "Legend", {"Name 1": "Orange juice", "Name 2": "Ascorbic acid"})
    fill_in(user, "Y axis", {"Axis title": "Odontoblast length", "From": "0"})
    fill_in(user, "X axis", {"Axis title": "Vitamin C (mg/day)", "Logarithmic scale": True})
    assert user.dialog().grab().save(str(DOCS / "images" / "change-plot.png"))


def test_make_the_picture_of_groups(user):  # noqa: F811
    user.press("ChickWeight")
    user.choose("Model", "New model")
    for name in ("weight", "Time", "Diet"):
        user.click_item(user.dialog().terms.variables.list, name, double=True)
    user.press("Interaction")
    group_by(user, "Chick")
    assert user.dialog().grab().save(str(DOCS / "images" / "groups.png"))
