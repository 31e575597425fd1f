from dataclasses import replace

import numpy as np
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Block, Document
from regdesk.project.edits.mentions import following_levels
from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.exports import current_results
from regdesk.project.figure_styles import InBlock, InPane, styles_of, with_options
from regdesk.project.file import open_project
from regdesk.project.panels import with_panels
from regdesk.project.results import compute_block, context_for, request_of
from regdesk.results.figure_names import name_of
from regdesk.results.figure_style import PRESETS, AxisStyle, FigureLook, FigureStyle, SeriesStyle, rich
from regdesk.results.plots import Axis, Plot
from regdesk.results.styling import axis_key, series_key
from tests.helpers.models import case, table_of
from tests.helpers.paths import VERSIONS


def results_of(document):
    return current_results(document, context_for(document))


def plot_of(document):
    return results_of(document)[0].figures[0]


def as_made(document, place=0):
    return compute_block(document, document.blocks[place], context_for(document)).result


def with_style(document, style):
    return InBlock(document.blocks[0].id, as_made(document).figures, 0).with_style(document, style)


def labelled(analysis, **options):
    document = Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ dose"), ())
    document = document.with_new_block(analysis, options)
    return with_style(
        document, FigureStyle(axes={axis_key(plot_of(document), False): AxisStyle(rich("Mine"))})
    )


@pytest.mark.parametrize("name", ["amount", "dose in mg"])
def test_a_label_outlasts_a_new_name(name):
    document = with_variable_renamed(labelled("scatter", x="dose", y="yield"), "dose", name)
    assert plot_of(document).x.label == "Mine"


def test_a_unit_reaches_the_axis_and_an_own_label_outlasts_it():
    document = labelled("scatter", x="dose", y="yield")
    table = document.table
    for name, unit in (("dose", "mg"), ("yield", "t/ha")):
        table = table.with_column(replace(table[name], given_unit=unit))
    plot = plot_of(replace(document, table=table))
    assert (plot.x.label, plot.y.label) == ("Mine", "yield (t/ha)")


def test_a_models_labels_go_with_its_outcome_and_not_its_predictors():
    document = labelled("diagnostics", model=1, plot="residuals")
    pane = InPane(1, "plot-residuals")
    document = pane.with_style(document, document.blocks[0].figure_styles[0][1])
    assert plot_of(document.with_model(ModelSpec("yield ~ mass"))).x.label == "Mine"
    changed = document.with_model(ModelSpec("log(yield) ~ dose"))
    assert plot_of(changed).x.label != "Mine" and not pane.style(changed).axes
    assert not pane.style(document.without_model(1).with_new_model(ModelSpec("mass ~ dose"))).axes


def test_a_label_from_version_1_0_stays_until_a_variable_changes():
    document = labelled("scatter", x="dose", y="yield")
    old = replace(document.blocks[0], figure_styles=(), figure_labels={"0": {"x": "Mine"}})
    for options, label in (({"line": "none"}, "Mine"), ({"x": "mass"}, "mass")):
        assert plot_of(document.with_block(with_options(old, {**old.options, **options}))).x.label == label


def test_a_label_from_version_2_applies_to_what_it_was_written_for():
    labels = {"0": {"x": "Mine", "x_for": "dose", "y": "Old", "y_for": "mass"}}
    block = Block(1, "scatter", {"x": "dose", "y": "yield"}, figure_labels=labels)
    table = case("clean.csv")
    document = Document(table.with_column(replace(table["dose"], label="Amount (mg)")), blocks=(block,))
    for each in (document, with_variable_renamed(document, "dose", "the dose")):
        assert (plot_of(each).x.label, plot_of(each).y.label) == ("Mine", "yield")


def test_labels_in_a_project_of_version_1_still_apply():
    document = open_project(VERSIONS / "1.regdesk").document
    document = replace(document, blocks=tuple(block for block in document.blocks if block.figure_labels))
    assert document.blocks
    for block, result in zip(document.blocks, results_of(document), strict=True):
        for number, labels in block.figure_labels.items():
            plot = result.figures[int(number)]
            shown = {"title": plot.title, "x": plot.x.label, "y": plot.y.label}
            assert all(shown[key] == labels[key] for key in shown.keys() & labels.keys())


def test_a_group_keeps_its_style_as_others_come_and_go_and_when_it_is_renamed():
    def table(*levels):
        return table_of(x=np.arange(12), y=np.arange(12) ** 2, g=[*levels] * (12 // len(levels)))

    red = SeriesStyle(colour="#ff0000")
    document = Document(table("b", "c")).with_new_block("scatter", {"x": "x", "y": "y", "group": "g"})
    document = with_style(document, FigureStyle(series={"= b": red}))
    assert plot_of(document).styling.series == {0: red}
    assert plot_of(replace(document, table=table("a", "b", "c"))).styling.series == {1: red}
    assert plot_of(replace(document, table=table("a", "c"))).styling.series == {}
    renamed = following_levels(replace(document, table=table("c", "z")), "g", {"b": "z"})
    assert plot_of(renamed).styling.series == {1: red}


@pytest.mark.parametrize(
    ("analysis", "formula", "options"),
    [
        ("interaction-plot", "y ~ x * z", {}),
        ("fitted-curve", "y ~ x * z", {"by": "z"}),
        ("fitted-curve", "y ~ x * g", {}),
    ],
)
def test_a_lines_own_name_outlasts_new_data_and_freezes_no_result(analysis, formula, options):
    def table(seed):
        x, y, z = np.random.default_rng(seed).normal(size=(3, 60))
        return table_of(x=x, y=y, z=z, g=["a", "b"] * 30)

    document = Document(table(1)).with_new_model(ModelSpec(formula), ())
    document = document.with_new_block(analysis, {"model": 1, **options})
    before, low = plot_of(document), SeriesStyle(rich("Low"))
    document = with_style(document, FigureStyle(series={series_key(before, 0): low}))
    after = plot_of(replace(document, table=table(2)))
    assert (after.legend, after.legend_notes) != (before.legend, before.legend_notes)
    assert after.styling.series == {0: low}


@pytest.mark.parametrize("seed", range(20))
def test_a_style_follows_its_figure_as_others_come_and_go(seed):
    random = np.random.default_rng(seed)
    every = [Plot(f"Plot {number}", Axis(f"x{number % 3}"), Axis("y"), ()) for number in range(6)]
    before, after = (
        [every[n] for n in random.permutation(6)[:count]] for count in (4, random.choice([3, 5]))
    )
    styles = {plot: FigureStyle(FigureLook(text_size=6 + every.index(plot))) for plot in before}
    block = Block(
        1, "", figure_styles=tuple((name_of(before, n), styles[plot]) for n, plot in enumerate(before))
    )
    for plot, style in zip(after, styles_of(block, after), strict=True):
        assert plot not in styles or style == styles[plot]


def test_sizes_from_a_file_are_kept_within_reason():
    look = FigureLook(text_size=float("nan"), line_width=1e300, width=-1)
    assert (look.text_size, look.line_width, look.width) == (5, 8, 4)


def with_two_panels():
    document = labelled("scatter", x="dose", y="yield").with_new_block(
        "diagnostics", {"model": 1, "plot": "qq"}
    )
    return with_panels(document, [(2, as_made(document, 1), 0), (1, as_made(document), 0)], 2)


def test_panels_start_in_their_styles_and_follow_their_sources():
    document = with_two_panels()
    assert results_of(document)[-1].figures[0].plots[1].x.label == "Mine"
    changed = document.with_block(replace(document.blocks[0], options={"x": "mass", "y": "yield"}))
    assert results_of(changed)[-1].figures[0].plots[1].x.label == "mass"
    for other in (changed, document.with_model(ModelSpec("yield ~ mass"))):
        assert request_of(other, other.blocks[-1]) != request_of(document, document.blocks[-1])


def test_a_panel_whose_plot_is_removed_says_so_and_takes_no_other():
    document = with_two_panels().without_block(2).with_new_block("scatter", {"x": "mass", "y": "yield"})
    assert "panel A" in results_of(document)[1].notes[0]


@pytest.mark.parametrize(("columns", "width"), [(1, 8.5), (2, 17.5)])
def test_panels_keep_a_journals_look_and_side_by_side_take_two_columns(columns, width):
    look = PRESETS["Journal, one column"]
    document = with_style(labelled("scatter", x="dose", y="yield"), FigureStyle(look))
    document = with_panels(document, [(1, as_made(document), 0)] * 2, columns)
    assert results_of(document)[-1].figures[0].styling.look == replace(look, width=width)
