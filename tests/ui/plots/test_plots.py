import itertools
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QSizeF, Qt
from PySide6.QtGui import QColor, QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QToolTip

from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.results.plots import Axis, Plot, Points, Rule
from regdesk.support.progress import checkpoint
from regdesk.ui.plots.figure import figure_image
from regdesk.ui.plots.lettering import Label
from regdesk.ui.plots.picking import nearest_point
from regdesk.ui.widgets.theme import DARK, LIGHT, theme
from tests.helpers.models import REFERENCE, case, fit
from tests.helpers.paths import CASES, ROOT
from tests.helpers.window import CTRL, LEFT, PLAIN, User


def show(user, key):
    user.choose("Plots", DIAGNOSTICS[key].title)
    return user.bench.docks[f"plot-{key}"].widget()


def pixel(view, x, y):
    port = view.canvas.area.viewport()
    return view.canvas.mapFromScene(view.canvas.area.mapToScene(QPointF(port.page_x(x), port.page_y(y))))


def pixel_of_row(view, row):
    points = next(layer for layer in view.plot.layers if isinstance(layer, Points))
    index = list(points.rows).index(row)
    return pixel(view, points.x[index], points.y[index])


def drag(view, start, end, button=LEFT):
    QTest.mousePress(view.canvas.viewport(), button, PLAIN, start)
    QTest.mouseMove(view.canvas.viewport(), end)
    QTest.mouseRelease(view.canvas.viewport(), button, PLAIN, end)


def count_of(image, colour):
    pixels = np.frombuffer(image.constBits(), np.uint32) & 0xFFFFFF
    return int((pixels == QColor(colour).rgb() & 0xFFFFFF).sum())


@pytest.fixture
def fitted(user):
    user.open(CASES / "gaps-above-outlier.csv")
    user.build(REFERENCE)
    return user


def test_clicking_a_point_selects_its_row_everywhere(fitted):
    view = show(fitted, "residuals")
    QTest.mouseClick(view.canvas.viewport(), LEFT, PLAIN, pixel_of_row(view, 10))
    assert fitted.session.selected_rows.tolist() == [10]
    assert fitted.grid.model().index(10, 0).data(Qt.ItemDataRole.BackgroundRole) == QColor(LIGHT.selected_row)
    QTest.mouseClick(view.canvas.viewport(), LEFT, CTRL, pixel_of_row(view, 0))
    assert fitted.session.selected_rows.tolist() == [0, 10]
    for key in DIAGNOSTICS:
        assert count_of(show(fitted, key).grab().toImage(), LIGHT.selected) > 10


def test_dragging_selects_the_rows_inside(fitted):
    view = show(fitted, "residuals")
    (left, right), (_, top) = view.canvas.area.viewRange()
    model = fitted.session.context.model(1)
    # The edge runs well clear of every point, so that no pixel's rounding decides.
    edge = np.sort(model.fit.residuals)[3:5].mean()
    drag(view, pixel(view, left, edge), pixel(view, right, top))
    assert fitted.session.selected_rows.tolist() == model.rows[model.fit.residuals > edge].tolist()


def test_clicking_a_bar_selects_the_rows_that_it_counts(fitted):
    view = show(fitted, "histogram")
    bars = view.plot.layers[0]
    QTest.mouseClick(
        view.canvas.viewport(),
        LEFT,
        PLAIN,
        pixel(view, (bars.left[-1] + bars.right[-1]) / 2, bars.heights[-1] / 2),
    )
    assert fitted.session.selected_rows.tolist() == [10]


def test_a_row_chosen_in_the_grid_shows_in_the_plot(fitted):
    view, grid = show(fitted, "qq"), fitted.grid
    assert count_of(view.grab().toImage(), LIGHT.selected) == 0
    QTest.mouseClick(grid.viewport(), LEFT, PLAIN, grid.visualRect(grid.model().index(3, 0)).center())
    assert view.canvas.grab().toImage().pixelColor(pixel_of_row(view, 3)) == QColor(LIGHT.selected)


def test_hovering_names_the_row_for_as_long_as_the_pointer_rests(user):
    user.open(ROOT / "resources/examples/USArrests.csv")
    user.build("Murder ~ Assault")
    view = show(user, "residuals")
    at, surface = pixel_of_row(view, 9), view.canvas.viewport()
    QTest.mouseMove(surface, at)
    user.qtbot.waitUntil(lambda: "Georgia (row 10)" in QToolTip.text())
    QApplication.sendEvent(surface, QHelpEvent(QEvent.Type.ToolTip, at, surface.mapToGlobal(at)))
    user.qtbot.wait(400)
    assert QToolTip.isVisible()


def test_zoom_pan_and_reset(fitted):
    view = show(fitted, "leverage")
    whole = np.array(view.canvas.area.viewRange())
    fitted.press("Zoom in", view)
    zoomed = np.array(view.canvas.area.viewRange())
    assert np.diff(zoomed) == pytest.approx(np.diff(whole) / 1.4)
    drag(view, QPoint(200, 100), QPoint(150, 100), Qt.MouseButton.RightButton)
    assert view.canvas.area.viewRange()[0][0] > zoomed[0, 0]
    fitted.press("Reset the zoom", view)
    assert np.array(view.canvas.area.viewRange()) == pytest.approx(whole)


def test_plots_follow_the_selected_model(fitted):
    fitted.build("yield ~ dose")
    assert show(fitted, "residuals").plot.title == "Residuals against fitted (M2)"
    fitted.choose("Model", "Delete model")
    assert show(fitted, "residuals").plot.title == "Residuals against fitted (M1)"


def test_one_view_shows_plots_of_wildly_different_sizes_in_turn(fitted):
    view = show(fitted, "residuals")
    for size in (1e300, 1.0, 1e-320, 1e18, 1.7e308, 2.0):
        values = np.array([0.5, 1.0]) * size
        view.show_plot(Plot("", Axis(), Axis(), (Points(values, values),)))
        view.grab()
    assert view.canvas.area.viewport().y == pytest.approx((0.95, 2.05))
    assert "1.4" in dict(view.canvas.area.ticks[1]).values()


def test_tiling_and_stacking_leave_the_side_panes_as_wide_as_they_were(fitted):
    for step in ("Tile the plots", "Stack the plots in tabs", "Tile the plots"):
        fitted.choose("Plots", step)
        assert [fitted.bench.docks[name].width() for name in ("variables", "output")] == [178, 630]


def test_a_floated_plot_leaves_its_place(fitted):
    dock = fitted.bench.docks["plot-residuals"]
    before = dock.mapToGlobal(QPoint())
    QTest.mouseClick(dock.findChild(QAbstractButton, "qt_dockwidget_floatbutton"), LEFT)
    assert dock.isFloating() and (dock.mapToGlobal(QPoint()) - before).manhattanLength() > 100


def explore(user, wanted):
    block = user.session.document.blocks[-1]
    parts = user.session.results.latest(block.id).result.parts
    user.bench.detail_requested.emit(block.id, next(i for i, part in enumerate(parts) if wanted(part)), 0)
    user.wait()


def test_unusual_rows_are_picked_with_the_plots_in_sight(fitted):
    fitted.choose("Analyse", "Check the model", "Unusual rows")
    fitted.press("OK")
    explore(fitted, lambda part: getattr(part, "rows", None) is not None)
    table = fitted.bench.docks["result-rows"].widget()
    QTest.mouseClick(table.viewport(), LEFT, pos=QPoint(10, 8))
    model = fitted.session.context.model(1)
    assert list(fitted.session.selected_rows) == [model.rows[model.cooks_distance.argmax()]]
    for name in ("result-rows", "plot-residuals", "output"):
        assert not fitted.bench.docks[name].visibleRegion().isEmpty()
    fitted.choose("Edit", "Undo")
    assert table.model().rowCount() == 0


def test_a_new_model_brings_its_plots_in_front_of_an_explored_one(fitted):
    fitted.choose("Plots", "Observed against predicted")
    fitted.press("OK")
    explore(fitted, lambda part: isinstance(part, Plot))
    assert fitted.bench.docks["plot-residuals"].visibleRegion().isEmpty()
    fitted.build("yield ~ dose")
    assert not fitted.bench.docks["plot-fit"].visibleRegion().isEmpty()
    fitted.build("yield ~ dose + mass")
    assert not fitted.bench.docks["plot-residuals"].visibleRegion().isEmpty()


def test_docks_tile_float_are_remembered_and_reset(fitted, qtbot):
    def in_sight(user):
        docks = [user.bench.docks[f"plot-{key}"] for key in DIAGNOSTICS]
        return sum(dock.isFloating() or not dock.visibleRegion().isEmpty() for dock in docks)

    assert in_sight(fitted) == 1
    fitted.choose("Plots", "Tile the plots")
    assert in_sight(fitted) == 5
    fitted.bench.docks["plot-qq"].setFloating(True)
    fitted.bench.before_leaving = lambda proceed: proceed()
    fitted.choose("File", "Quit")
    again = User(qtbot)
    again.open(CASES / "clean.csv")
    again.build(REFERENCE)
    assert (in_sight(again), again.bench.docks["plot-qq"].isFloating()) == (5, True)
    again.choose("View", "Reset the layout")
    assert (in_sight(again), again.bench.docks["plot-qq"].isFloating()) == (1, False)
    again.leave()


def test_the_dark_theme_reaches_the_plots(fitted):
    fitted.choose("View", "Theme", "Dark")
    assert theme.colours is DARK
    assert show(fitted, "residuals").canvas.grab().toImage().pixelColor(3, 3) == QColor(DARK.paper)


def test_long_work_shows_progress_and_can_be_cancelled(fitted):
    stopped = threading.Event()

    def endless():
        try:
            while not stopped.wait(0.01):
                checkpoint(0.5)
        finally:
            stopped.set()

    fitted.session.tasks.start("test", "Working", endless, pytest.fail)
    cancel = fitted.window.statusBar().cancel
    fitted.qtbot.waitUntil(cancel.isVisible)
    QTest.mouseClick(cancel, LEFT)
    assert stopped.wait(10)


def test_a_dense_plot_keeps_its_outlier_and_it_can_be_picked(qapp):
    x, y = np.random.default_rng(1).normal(size=(2, 300_000))
    x[777], y[777] = 20, 20
    plot = Plot("", Axis(), Axis(), (Points(x, y, np.arange(len(x))),))
    image, [(_, view)] = figure_image(plot, QSizeF(500, 300), 1, LIGHT)
    at = QPointF(view.page_x(20.0), view.page_y(20.0))
    assert image.pixelColor(at.toPoint()).lightness() < 200
    assert nearest_point(plot, view, at).index == 777


@pytest.mark.parametrize(
    ("name", "formula"), [("unix-time.csv", "temp ~ time"), ("clean.csv", "yield ~ group")]
)
@pytest.mark.parametrize("key", ["residuals", "histogram", "qq", "scale-location"])
def test_the_line_is_drawn(qapp, name, formula, key):
    image, _ = figure_image(DIAGNOSTICS[key].plot(fit(case(name), formula)), QSizeF(500, 300), 2, LIGHT)
    assert count_of(image, LIGHT.fit) > 300


def test_the_grid_has_the_plots_room_until_there_is_a_model(user, qtbot):
    user.open(CASES / "clean.csv")
    assert user.grid.height() > 600
    user.choose("File", "Quit")
    again = User(qtbot)
    again.open(CASES / "clean.csv")
    assert again.grid.height() > 600
    again.build("yield ~ dose")
    dock = again.bench.docks["plot-fit"]
    assert dock.height() > 330 and not dock.visibleRegion().isEmpty()
    assert not any(again.bench.docks[f"plot-{key}"].isHidden() for key in DIAGNOSTICS)
    again.choose("Edit", "Undo")
    assert again.grid.height() > 600
    again.leave()


def test_a_plot_explored_before_any_model_has_room(user):
    user.open(CASES / "clean.csv")
    user.choose("Plots", "Scatter plot")
    user.press("OK")
    explore(user, lambda part: isinstance(part, Plot))
    assert user.bench.docks["explorer"].height() > 330
    user.build("yield ~ dose")
    assert not user.bench.docks["plot-fit"].visibleRegion().isEmpty()


def test_tiles_come_back_at_their_sizes(fitted):
    fitted.choose("Plots", "Tile the plots")
    docks = [fitted.bench.docks[f"plot-{key}"] for key in DIAGNOSTICS]
    sizes = [dock.size() for dock in docks]
    fitted.choose("Edit", "Undo")
    assert all(dock.isHidden() for dock in docks)
    fitted.choose("Edit", "Redo")
    assert [dock.size() for dock in docks] == sizes


def test_a_points_name_keeps_off_the_label_of_a_rule(qtbot, monkeypatch):
    boxes, paint = [], Label.paint
    monkeypatch.setattr(
        Label, "paint", lambda label, painter: (boxes.append(label.box), paint(label, painter))
    )
    for height in np.linspace(0.95, 1, 6):
        boxes.clear()
        points = Points(np.array([0, 0.49, 1]), np.array([0, height, 1.0]), names={1: "Cadillac Fleetwood"})
        plot = Plot("", Axis("x"), Axis("y"), (points, Rule(x=0.5, slope=np.inf, label="2p/n")))
        figure_image(plot, QSizeF(400, 300), 1, LIGHT)
        assert not any(one.intersects(other) for one, other in itertools.combinations(boxes, 2))


def test_a_saved_layout_comes_back_from_any_other(fitted, qtbot):
    docks, saved = fitted.bench.docks, {}

    def seen():
        fitted.wait()
        qtbot.wait(30)
        placed = (
            dock for dock in docks.all() if not dock.isFloating() and not dock.visibleRegion().isEmpty()
        )
        floating = [dock.objectName() for dock in docks.all() if dock.isFloating() and dock.isVisible()]
        return {dock.objectName(): dock.geometry() for dock in placed}, floating

    for change in (
        docks.tile_plots,
        fitted.bench.commands["profiler"].trigger,
        lambda: docks["plot-qq"].setFloating(True),
        docks["output"].close,
        lambda: None,
    ):
        docks.reset()
        change()
        saved[docks.layout_text()] = seen()
    for first, second in itertools.permutations(saved, 2):
        docks.restore_layout(first)
        docks.restore_layout(second)
        assert seen() == saved[second]
    docks.tile_plots()
    docks.restore_layout("damaged")
    assert seen()[0].keys() == saved[next(reversed(saved))][0].keys()
