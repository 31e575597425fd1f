import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QDoubleSpinBox

from regdesk.ui.plots.canvas import PlotCanvas
from tests.helpers import mouse


@pytest.fixture
def classified(user):
    user.press("mtcars")
    user.build("vs ~ mpg")
    user.choose("Analyse", "Yes or no", "Classification table")
    user.press("OK")
    return user


def cutoff(user):
    user.wait()
    return user.session.document.blocks[-1].options["cutoff"]


def place_in_output(user, value):
    page = user.output_pane.page
    section = page.sections.of(user.session.document.blocks[-1].id)
    (slot,) = section.slots
    user.qtbot.waitUntil(lambda: page.pictures.of(slot, page.devicePixelRatio()) is not None)
    ((_, view),) = page.pictures.of(slot, page.devicePixelRatio())[1]
    corner = page.sections.slot_rect(section, slot).topLeft() - page.scrolled
    return (corner + QPointF(view.page_x(value), view.rect.center().y())).toPoint()


def test_the_cut_off_is_dragged_in_the_output_and_undone_in_one_step(classified):
    user = classified
    mouse.drag(user.output_pane.page.viewport(), place_in_output(user, 0.5), place_in_output(user, 0.2))
    assert cutoff(user) == pytest.approx(0.2, abs=0.005)
    assert f"classification_rates(M1, cutoff = {cutoff(user)})" in user.output
    user.choose("Edit", "Undo")
    assert cutoff(user) == 0.5


def test_it_is_dragged_in_the_explorer_and_stops_at_one(classified):
    user = classified
    mouse.click(user.output_pane.page.viewport(), place_in_output(user, 0.8))
    user.wait()
    (canvas,) = (
        c for c in user.window.findChildren(PlotCanvas) if c.accessibleName() == "Plot from the output"
    )
    view = canvas.area.viewport()
    start, end = (
        canvas.mapFromScene(canvas.area.mapToScene(QPointF(view.page_x(x), 30))) for x in (0.5, 1.03)
    )
    mouse.drag(canvas.viewport(), start, end)
    assert cutoff(user) == 1
    assert "does no better" in user.output


def test_it_can_be_typed(classified):
    user = classified
    user.press("Edit this block")
    user.type(user.dialog().findChild(QDoubleSpinBox), "0.25")
    user.press("OK")
    assert cutoff(user) == 0.25
