"""At every preset, no text is cut off or overprinted, and no legend or caption covers data."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF, QSizeF

from regdesk.analyses.analysis import catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.report.items import capped
from regdesk.results.figure_style import PRESETS, AxisStyle, Extras, FigureLook, FigureStyle, Span, plain
from regdesk.results.plots import (
    Axis,
    Band,
    Bars,
    Equation,
    Intervals,
    Line,
    Plot,
    PlotGrid,
    Points,
    plots_of,
)
from regdesk.results.readable import readable
from regdesk.results.styling import axis_key, styled
from regdesk.support.errors import UserError
from regdesk.ui.plots.figure import figure_image, natural_size
from regdesk.ui.plots.keys import group_names, legend_of
from regdesk.ui.plots.layout import CORNERS, lay_out
from regdesk.ui.plots.lettering import Face
from regdesk.ui.widgets.theme import LIGHT
from tests.helpers.models import analyse, table_of

LONG = "Hours of undisturbed sleep on a working night"
LEVELS = ["Placebo", "Low dose, taken in the morning", "High dose, taken in the evening"]


@cache
def gallery():
    random = np.random.default_rng(1)
    x, z, noise = random.normal(size=(3, 90))
    dose = np.repeat([0, 0.1, 1, 3, 10, 100], 15)
    table = table_of(
        dose=dose,
        response=5 + 90 * dose / (2 + dose) + noise,
        mouse=np.arange(90) // 15,
        gappy=np.where(np.arange(90) % 11, z, np.nan),
        y=1e4 * (x + z * np.tile([0, 1, 2], 30) + noise),
        event=(x + noise > 0) * 1.0,
        z=z,
        group=LEVELS * 30,
        **{LONG: x + 7},
    )
    linear = f"y ~ z * group + `{LONG}`"
    logistic = ModelSpec(f"event ~ `{LONG}` + group", kind="binomial")
    results = [
        analyse("scatter", table, x=LONG, y="y", group="group"),
        analyse("scatter", table, x="group", y="y"),
    ]
    mixed = f"y ~ `{LONG}` * group + (1 | mouse)"
    curve = ModelSpec("response ~ dose | group", curve="logistic4")
    pooled = ModelSpec("y ~ gappy * group", imputations=3)
    for model, names in (
        (mixed, ["fitted-curve", "interaction-plot"]),
        (curve, ["fitted-curve", "diagnostics"]),
        (ModelSpec("response ~ dose", curve="logistic4"), ["fitted-curve"]),
        (pooled, ["fitted-curve", "imputed"]),
        (mixed, ["caterpillar", "group-lines"]),
        (logistic, ["coefficient-plot"]),
    ):
        results += [analyse(name, table, model) for name in names]
    for name, analysis in catalogue().items():
        few = {
            key: value
            for key, value in (("reps", 100), ("seed", 1))
            if key in {o.key for o in analysis.options}
        }
        try:
            results.append(
                analyse(name, table, logistic if analysis.refusal(ModelSpec(linear)) else linear, **few)
            )
        except UserError:
            continue
    return [capped(figure) for result in results for figure in readable(result).figures] + [
        random_plot(n) for n in range(12)
    ]


def random_plot(seed):
    random = np.random.default_rng(seed)
    count, size = random.integers(2, 9), 10.0 ** random.integers(-7, 8)

    def words():
        return " ".join(random.choice(LONG.split(), random.integers(1, 7)))

    x, y = random.uniform(size=(2, random.choice([8, 300])))
    grid = np.linspace(0, 1, 9)
    lines = [Line(size * grid, size * grid ** (group + 1), group) for group in range(count)]
    layers = (Points(size * x, size * y, groups=random.integers(count, size=len(x))), *lines)
    legend = tuple(f"{words()} {group}" for group in range(count))
    axes = Axis(words(), logarithmic=seed % 3 == 0), Axis(words())
    return Plot(words(), *axes, layers, legend, caption=("y = 1.23 + 4.56x", "R² = .789")[: seed % 3])


def unspaced(text):
    return text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{WORD JOINER}", "")


def laid_out(figure, style):
    figure = styled(figure, style)
    page = QRectF(QPointF(), natural_size(figure, 600))
    return lay_out(figure, page), page


def marks_of(plot):
    """Places in the data's own units at which something is drawn, worked out apart from the painter."""
    along = np.linspace(0, 1, 40)[:, None]

    def between(starts, ends):
        return np.ravel(starts + along * (ends - starts))

    for layer in plot.layers:
        match layer:
            case Points(x, y):
                yield x, y
            case Line(x, y) if not plot.x.logarithmic:
                yield between(x[:-1], x[1:]), between(y[:-1], y[1:])
            case Line(x, y):
                yield x, y
            case Band(x, low, high):
                yield between(x, x), between(low, high)
            case Bars(left, right, heights):
                yield between(left, right), between(heights, heights)
            case Intervals(places, _, low, high, upright):
                yield (between(places, places), between(low, high))[:: 1 if upright else -1]


def assert_keys_cover_nothing(layout):
    for panel in layout.panels:
        for key in filter(None, (panel.legend, panel.caption, layout.legend)):
            for x, y in marks_of(panel.plot):
                assert not len(panel.view.points_in(x, y, key.box)), panel.plot.title


def assert_text_is_whole(layout, page, title):
    labels = layout.labels
    for label in labels:
        assert page.contains(label.box), (title, label.lettering.text)
    for first, second in combinations(labels, 2):
        if first.box.intersects(second.box):
            shared = first.outline.intersected(second.outline).boundingRect()
            assert min(shared.width(), shared.height()) < 0.5, (
                title,
                first.lettering.text,
                second.lettering.text,
            )


@pytest.mark.parametrize("preset", PRESETS)
def test_no_label_is_cut_off_and_no_legend_covers_data(qapp, preset):
    assert len(gallery()) > 35
    for figure in gallery():
        layout, page = laid_out(figure, FigureStyle(PRESETS[preset]))
        assert_text_is_whole(layout, page, figure.title)
        assert_keys_cover_nothing(layout)
        written = {unspaced(label.lettering.text) for label in layout.labels}
        for plot in plots_of(figure):
            wanted = {
                *(unspaced(plain(name)) for name in group_names(plot, layout.panels[0].face)),
                *plot.y.categories,
                *plot.x.categories,
                plot.x.label,
                plot.y.label,
            }
            if not (plot.message or plot.diagram or getattr(figure, "shared_axes", False)):
                assert wanted - {""} <= written, figure.title


@pytest.mark.parametrize("place", [*CORNERS, "right", "above"])
def test_a_legend_goes_where_it_is_told_and_still_covers_nothing(qapp, place):
    plot = replace(random_plot(1), legend=tuple("abcd"))
    layout, page = laid_out(plot, FigureStyle(extras=Extras(legend=place)))
    assert_keys_cover_nothing(layout)
    assert_text_is_whole(layout, page, place)
    box, area = layout.panels[0].legend.box, layout.panels[0].view.rect
    if place in CORNERS:
        assert area.contains(box)
        assert (box.center().y() < area.center().y()) == place.startswith("top")
        assert (box.center().x() < area.center().x()) == place.endswith("left")
    else:
        assert box.left() > area.right() if place == "right" else box.bottom() < area.top()


def test_a_figure_that_leaves_panels_out_says_so_at_every_preset(qapp):
    grid = PlotGrid("Curves", (Plot("", Axis(), Axis(), ()),) * 30, 6)
    for look in PRESETS.values():
        (title,) = lay_out(capped(styled(grid, FigureStyle(look))), QRectF(0, 0, 600, 600)).titles
        assert "first 24 of 30" in title.lettering.text


@pytest.mark.parametrize("seed", range(4))
def test_any_style_draws_at_any_size(qapp, seed):
    random = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[random.integers(len(choices))]

    def number():
        return any_of(None, None, 0.0, -1.0, 0.5, 1e-320, 1e-9, 40.0, 1e299, 1e308, np.inf, np.nan)

    for figure in gallery()[seed::4]:
        text = (Span("<i>😀\n", "raised"), Span(any_of("", "x" * 900, LONG), italic=True))
        axes = {
            axis_key(plot, upright): AxisStyle(
                any_of(None, text),
                number(),
                number(),
                any_of(True, False),
                number(),
                any_of((), (0, 1e300, 0.5)),
            )
            for plot in plots_of(figure)
            for upright in (False, True)
        }
        extras = Extras(any_of(*CORNERS, "right", "above"), any_of((), text), any_of(*CORNERS, "above"))
        style = FigureStyle(FigureLook(text_size=any_of(5, 36), grey=any_of(True, False)), extras, axes=axes)
        size = QSizeF(any_of(120, 600), any_of(90, 400))
        _, panels = figure_image(styled(figure, style), size, 1, LIGHT)
        assert all(view.rect.isValid() and np.isfinite(view.x + view.y).all() for _, view in panels)


@pytest.mark.parametrize("preset", PRESETS)
def test_panels_of_one_variable_have_one_range_unless_it_would_flatten_one(qapp, preset):
    x, y = np.random.default_rng(1).uniform(size=(2, 2000))

    def ranges(name, size):
        plots = (
            Plot("", Axis("x"), Axis("y"), (Points(x, y),), caption=("R² = .5",)),
            Plot("", Axis("x"), Axis(name), (Line(x / 2, size * y),)),
        )
        layout, _ = laid_out(PlotGrid("", plots, 2, lettered=True), FigureStyle(PRESETS[preset]))
        assert_keys_cover_nothing(layout)
        return len({(each.view.x, each.view.y, each.view.rect.top()) for each in layout.panels})

    assert (ranges("y", 0.5), ranges("z", 0.5), ranges("y", 1000)) == (1, 2, 2)


@pytest.mark.parametrize("room", range(150, 300, 15))
def test_no_line_of_a_legend_reads_as_a_shorter_equation(qapp, room):
    note = Equation("y = 3.168 + 2.564x − 0.25x²")
    plot = Plot("", Axis(), Axis(), (), ("Sex = Female",), legend_notes=(note,))
    text = legend_of(plot, Face("", 12), room).labels[0].lettering
    starts = [text._layout.lineAt(line).textStart() for line in range(1, text.lines)]
    assert all(text.text[:start].endswith((": ", "+ ", "− ")) for start in starts)
    assert room < 220 or all(text.text[:start].endswith(": ") for start in starts)
