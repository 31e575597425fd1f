from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF, QSizeF

from regdesk.results.charts import forest_plot
from regdesk.results.figure_style import PRESETS, AxisStyle, FigureStyle
from regdesk.results.plots import Axis, Bars, Line, Plot, Points
from regdesk.results.styling import styled
from regdesk.ui.plots.figure import figure_image
from regdesk.ui.plots.layout import lay_out
from regdesk.ui.plots.painting import page_runs
from regdesk.ui.plots.picking import nearest_point
from regdesk.ui.widgets.theme import LIGHT
from tests.helpers.models import analyse, table_of


def panel_of(x, logarithmic=True, **style):
    x = np.array(x, float)
    plot = Plot(
        "", Axis(logarithmic=logarithmic, style=AxisStyle(**style)), Axis(), (Points(x, np.ones(len(x))),)
    )
    return lay_out(plot, QRectF(0, 0, 600, 400)).panels[0]


def texts(panel):
    return [label.lettering.text for label in panel.axes.x.labels]


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([0, 0.01, 100], "0 0.01 0.1 1 10 100"),
        ([2, 50], "2 5 10 20 50"),
        ([1e-9, 1e-6], "10⁻⁹ 10⁻⁸ 10⁻⁷ 10⁻⁶"),
    ],
)
def test_logarithmic_ticks(qapp, x, expected):
    assert texts(panel_of(x)) == expected.split()


@pytest.mark.parametrize("seed", range(30))
def test_every_logarithmic_tick_stands_at_the_value_that_it_names(qapp, seed):
    random = np.random.default_rng(seed)
    low = random.uniform(-40, 40) if seed % 2 else random.uniform(-3, 3)
    panel = panel_of([10**low, 10 ** (low + 10 ** random.uniform(-2, 2)), *[0] * (seed % 3)])
    assert len(texts(panel)) > 1
    for label, text in zip(panel.axes.x.labels, texts(panel), strict=True):
        plain = text.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-"))
        if plain != text.replace("−", "-"):
            factor, _, power = plain.rpartition("×")
            plain = f"{factor or 1}e{power[2:]}"
        assert label.at.x() == pytest.approx(panel.view.page_x(float(plain)), abs=0.01)


def test_zero_can_be_picked_and_no_line_crosses_the_break(qapp):
    panel = panel_of([0, 1, 10, 100])
    view = panel.view
    assert nearest_point(panel.plot, view, QPointF(view.page_x(0.0), view.page_y(1.0))).index == 0
    (stroke, _), (curve, _) = page_runs(view, np.array([0.0, 1, 10]), np.ones(3))
    assert stroke.max() < view.across(view.x_scale.gap) < curve.min()


@pytest.mark.parametrize("name", ["scatter", "fitted-curve"])
def test_a_fitted_line_reaches_the_lowest_dose_on_any_scale(name):
    dose = np.tile([0, 0.01, 0.1, 1, 10, 100], 2)
    result = analyse(name, table_of(y=np.sqrt(dose) + np.arange(12), dose=dose), "y ~ dose")
    (line,) = (layer for layer in result.figures[0].layers if isinstance(layer, Line))
    assert line.x[:2] == pytest.approx([0, 0.01]) and np.diff(np.log10(line.x[1:])).max() < 0.1


def test_points_that_cannot_be_seen_are_counted(qapp):
    assert panel_of([0, 1, 5, np.nan]).caption is None
    for panel in (panel_of([-1, -2, 0, 1, 5]), panel_of([0, 1, 2, 3, 9], False, low=1, high=3)):
        assert panel.caption.labels[0].lettering.text == "2 points off the axes"


def test_own_ticks_reach_both_ends(qapp):
    assert texts(panel_of([0.1], False, low=0, high=0.3, step=0.1)) == ["0", "0.1", "0.2", "0.3"]
    assert texts(panel_of([1, 100], ticks=(2.5, 40, -1, 1e9))) == ["2.5", "40"]


@pytest.mark.parametrize("kind", ["points", "line", "bars"])
def test_groups_differ_in_shape_even_when_they_have_one_colour(qapp, kind):
    ends, one = np.array([0.0, 1]), np.ones(2)
    layers = {
        "points": lambda group: Points(ends, one, groups=np.full(2, group)),
        "line": lambda group: Line(ends, one, group),
        "bars": lambda group: Bars(ends, ends + 0.8, one, colour=group),
    }
    black = replace(LIGHT, groups=("#000000",))
    style = FigureStyle(PRESETS["Standard"], replace(FigureStyle().extras, legend="none"))
    plots = (Plot("", Axis(), Axis(), (layers[kind](group),), tuple("abcdefg")) for group in range(7))
    images = [figure_image(styled(plot, style), QSizeF(300, 200), 2, black)[0] for plot in plots]
    assert len({bytes(image.constBits()) for image in images}) == 7


@pytest.mark.parametrize("ends", [(6.3, 20.5), (11, 45), (2.2, 9.5), (0.063, 0.205), (1.1, 9), (210, 1900)])
def test_a_short_logarithmic_axis_has_numbers_near_both_its_ends(qapp, ends):
    plot = Plot("", Axis(), Axis(logarithmic=True), (Points(np.ones(2), np.array(ends, float)),))
    panel = lay_out(plot, QRectF(0, 0, 320, 220)).panels[0]
    heights, area = [label.at.y() for label in panel.axes.y.labels], panel.view.rect
    assert max(min(heights) - area.top(), area.bottom() - max(heights)) <= area.height() / 4
    for label in panel.axes.y.labels:
        assert label.at.y() == pytest.approx(panel.view.page_y(float(label.lettering.text)))


@pytest.mark.parametrize("as_ratios", [False, True])
def test_an_interval_without_an_end_runs_to_the_edge(qapp, as_ratios):
    values = np.array([[1.0, 1], [-np.inf, 0.5], [np.inf, 1.5]])
    plot = forest_plot("", "", ["a", "b"], values, as_ratios)
    image, ((_, view),) = figure_image(styled(plot, FigureStyle(PRESETS["APA"])), QSizeF(400, 200), 2, LIGHT)
    for x in (view.rect.left() + 4, view.rect.right() - 4):
        inks = [image.pixelColor(int(2 * x), int(2 * view.down(place))).name() for place in (0.0, 1.0)]
        assert [ink == "#ffffff" for ink in inks] == [False, True]
