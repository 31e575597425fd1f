import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.exports import current_results
from regdesk.results.figure_style import PRESETS, Span
from regdesk.results.plots import Band, Line, Points
from regdesk.ui.plots.viewport import Part
from tests.helpers import mouse
from tests.helpers.figures import field, fill_in
from tests.helpers.models import table_of
from tests.helpers.output import pick, show

PURPLE = "#6a3d9a"


@pytest.fixture
def plotted(user):
    dose = np.tile([0.0, 1, 3, 10, 30, 100], 4)
    noise = np.random.default_rng(1).normal(size=24)
    table = table_of(dose=dose, y=dose * np.repeat([0.2, 1], 12) + noise, z=noise, g=["a"] * 12 + ["b"] * 12)
    document = Document(table).with_new_block("scatter", {"x": "dose", "y": "y", "group": "g"})
    show(user, document.with_new_model(ModelSpec("y ~ dose + z"), ()))
    return user


def figures(user):
    results = current_results(user.session.document, user.session.context)
    return [figure for result in results for figure in result.figures]


def double_click(user, place):
    """`place` gives a point from the first picture's plot and view."""
    page = user.output_pane.page
    section = next(iter(page.sections))
    (slot,) = section.slots
    ((plot, view),) = page.pictures.of(slot, page.devicePixelRatio())[1]
    at = page.sections.slot_rect(section, slot).topLeft() - page.scrolled + place(plot, view)
    mouse.click(page.viewport(), at.toPoint(), double=True)
    user.wait()
    return user.dialog()


def region(part):
    return lambda _, view: next(box for box, each in view.regions if each is part).center()


def on_layer(kind, index):
    def place(plot, view):
        layer = [each for each in plot.layers if isinstance(each, kind)][-1]
        return QPointF(view.page_x(float(layer.x[index])), view.page_y(float(layer.y[index])))

    return place


def pixels_in(image, colour):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return int((np.frombuffer(image.constBits(), np.uint32) == QColor(colour).rgb()).sum())


def test_a_double_click_opens_the_part_under_it(plotted):
    for place, tab in (
        (region(Part.TITLE), "Title"),
        (region(Part.X), "X axis"),
        (region(Part.Y), "Y axis"),
        (region(Part.LEGEND), "Legend"),
        (on_layer(Points, 23), "Data"),
        (on_layer(Line, 50), "Data"),
        (lambda _, view: view.rect.center() - QPointF(40, 90), "Look"),
    ):
        tabs = double_click(plotted, place).tabs
        assert tabs.tabText(tabs.currentIndex()) == tab
        assert tab != "Data" or field(plotted, "Series").currentText() == "b"
        plotted.press("Cancel")
    assert plotted.session.history.undo_name is None


def test_changes_show_at_once_and_are_one_step_to_undo(plotted):
    form = double_click(plotted, on_layer(Line, 50))
    fill_in(plotted, "Data", {"Colour": "Purple", "Line type": "Solid", "Line width": "4", "Symbol": "Cross"})
    assert pixels_in(form.preview.pixmap().toImage(), PURPLE) > 1000
    fill_in(plotted, "X axis", {"Logarithmic scale": True, "Ticks at": "0 1 25"})
    fill_in(plotted, "Y axis", {"From": "-10", "To": "120"})
    fill_in(plotted, "Extras", {"Bands": "Hidden"})
    fill_in(plotted, "Legend", {"Place": "Right of the plot", "Name 2": "<b>Treated</b>"})
    ((plot, view),) = form.preview.panels
    assert view.y == (-10, 120) and view.x_scale.logarithmic
    assert region(Part.LEGEND)(plot, view).x() > view.rect.right()
    plotted.press("OK")
    (plot,) = figures(plotted)
    assert plot.styling.series[1].name == (Span("<b>Treated</b>"),) and plot.x.style.ticks == (0, 1, 25)
    assert not any(isinstance(layer, Band) for layer in plot.layers)
    assert pixels_in(plotted.output_pane.page.grab().toImage(), PURPLE) > 300
    plotted.choose("Edit", "Undo")
    assert pixels_in(plotted.output_pane.page.grab().toImage(), PURPLE) == 0
    assert plotted.session.history.undo_name is None


def test_greek_letters_and_scripts_need_no_markup(plotted):
    form = double_click(plotted, region(Part.X))
    line = field(plotted, "Axis title")
    plotted.type(line, "K")
    plotted.press("Subscript")
    QTest.keyClicks(line, "d")
    plotted.press("Subscript")
    QTest.keyClicks(line, " ")
    menu = form.tabs.currentWidget().findChild(QMenu)
    menu.popup(form.pos())
    plotted.press("Greek small letter mu", menu)
    plotted.press("Superscript")
    QTest.keyClicks(line, "-1")
    QTest.keyClick(line, Qt.Key.Key_Return)
    plotted.wait()
    (plot,) = figures(plotted)
    assert plot.x.style.title == (Span("K"), Span("d", "lowered"), Span(" μ"), Span("-1", "raised"))
    assert plot.x.label == "Kd μ⁻¹"


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        ({"From": "ten"}, "Type a number"),
        ({"From": "50", "To": "5"}, "lower value to a higher"),
        ({"From": "500"}, "lower value to a higher"),
        ({"Logarithmic scale": True, "From": "-1"}, "above zero"),
        ({"A tick every": "0.0001"}, "more than 200 ticks"),
    ],
)
def test_an_impossible_axis_is_refused(plotted, entries, complaint):
    form = double_click(plotted, region(Part.X))
    fill_in(plotted, "X axis", entries)
    plotted.press("OK")
    assert complaint in form.error.text()


def test_a_docks_style_stays_with_its_model_and_goes_along_to_the_output(plotted):
    plotted.choose("Plots", "Residuals against fitted")
    view = plotted.bench.docks["plot-residuals"].widget()
    mouse.click(
        view.canvas.viewport(), view.canvas.area.panel.axes.y.labels[-1].box.center().toPoint(), double=True
    )
    plotted.wait()
    plotted.type(field(plotted, "Axis title"), "Left over")
    plotted.press("OK")
    assert view.plot.y.label == "Left over"
    plotted.press("Copy, save or add to the output", view)
    pick(plotted, next(menu for menu in view.findChildren(QMenu) if menu.isVisible()), "Add to the output")
    assert figures(plotted)[-1].y.label == "Left over"
    plotted.build("z ~ dose + y")
    assert view.plot.y.label == "Residual"


def test_the_preview_says_when_text_had_to_be_reduced(plotted):
    form = double_click(plotted, region(Part.TITLE))
    fill_in(plotted, "Look", {"Preset": "Slides", "Height in cm": "14"})
    assert form.preview.measures.text() == "25.0 × 14.0 cm. The text is 18 pt."
    fill_in(plotted, "Look", {"Width in cm": "5", "Height in cm": "4"})
    assert "reduced to" in form.preview.measures.text()


def test_a_preset_for_every_figure_reaches_the_docks(plotted):
    double_click(plotted, region(Part.TITLE))
    fill_in(plotted, "Look", {"Preset": "Greyscale print", "Use this look for every figure": True})
    plotted.press("OK")
    assert figures(plotted)[0].styling.look == PRESETS["Greyscale print"]
    plotted.choose("Plots", "Residuals against fitted")
    image = plotted.bench.docks["plot-residuals"].widget().canvas.area._pictures[False][1]
    red, green, blue = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4).T[:3]
    assert red.any() and (red == green).all() and (green == blue).all()


def test_plots_are_lettered_in_the_order_ticked(plotted):
    plotted.session.edit("Add", lambda old: old.with_new_block("diagnostics", {"model": 1, "plot": "qq"}))
    plotted.wait()
    plotted.choose("Plots", "Combine plots")
    mouse.click_tick(plotted.dialog().plots.list, 1)
    plotted.press("OK")
    assert "Tick from 2" in plotted.dialog().error.text()
    mouse.click_tick(plotted.dialog().plots.list, 0)
    plotted.press("OK")
    scatter, qq, grid = figures(plotted)
    assert [plot.title for plot in grid.plots] == [qq.title, scatter.title]
    plotted.choose("Edit", "Output", "Edit block")
    plotted.type(plotted.dialog().columns, "1")
    plotted.press("OK")
    assert [(plot.title, grid.columns) for grid in figures(plotted)[2:] for plot in grid.plots[:1]] == [
        (qq.title, 1)
    ]
