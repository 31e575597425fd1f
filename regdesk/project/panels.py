"""A block that shows plots of other blocks as the lettered panels of one figure."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from regdesk.project.document import Block, Document, Panel, Panels
from regdesk.project.figure_styles import styles_of
from regdesk.results.figure_names import ONLY_FIGURE, found_again, name_of
from regdesk.results.figure_style import TWO_COLUMNS, FigureLook, FigureStyle
from regdesk.results.plots import PANEL_LETTERS, Figure, Plot, PlotGrid, plots_of
from regdesk.results.readable import readable_plot
from regdesk.results.result import Result
from regdesk.results.styling import GRID_TITLE, panels_listed
from regdesk.support.errors import UserError

PANELS = "panels"
TITLE = "Combined figure"
MOST_COLUMNS = 4


def _separate(figure: Figure) -> list[Plot]:
    is_matrix = isinstance(figure, PlotGrid) and figure.shared_axes
    return [] if is_matrix else [plot for plot in plots_of(figure) if not plot.message]


def plots_in(result: Result) -> list[Plot]:
    """Those that can be a panel."""
    return [plot for figure in result.figures for plot in _separate(figure)]


def sources_of(document: Document, panels: Panels) -> dict[int, Block]:
    wanted = {panel.block_id for panel in panels.panels}
    return {block.id: block for block in document.blocks if block.id in wanted and block.panels is None}


def number_of(panel: Panel, result: Result) -> int | None:
    """Its place in `plots_in`."""
    return found_again([panel.plot], plots_in(result)).get(0)


def combined(document: Document, panels: Panels, compute: Callable[[Block], Result]) -> Result:
    if not (0 < len(panels.panels) <= len(PANEL_LETTERS) and 0 < panels.columns <= MOST_COLUMNS):
        raise UserError(f"A figure has up to {len(PANEL_LETTERS)} panels, in up to {MOST_COLUMNS} columns.")
    results = {key: compute(block) for key, block in sources_of(document, panels).items()}
    plots = []
    for letter, panel in zip(PANEL_LETTERS, panels.panels, strict=False):
        result = results.get(panel.block_id)
        if result is None or (number := number_of(panel, result)) is None:
            raise UserError(
                f"The plot of panel {letter}, “{panel.plot.title}”, is no longer in the output. Bring it "
                "back, or edit this block."
            )
        plots.append(readable_plot(plots_in(result)[number], result.terms))
    grid = PlotGrid(panels_listed(plots), tuple(plots), min(panels.columns, len(plots)), lettered=True)
    return Result(TITLE, [grid])


def with_panels(
    document: Document, chosen: Sequence[tuple[int, Result, int]], columns: int, replaced: int | None = None
) -> Document:
    """Each panel is a block's id, its result, and a place in `plots_in`. It keeps its present style."""
    old, style = document.block(replaced), FigureStyle()
    styles = [_style_of(document, *each) for each in chosen]
    styles[:0] = [each for _, each in old.figure_styles[-1:]] if old else []
    for each in reversed(styles):
        style = replace(
            style,
            titles={**style.titles, **each.titles},
            axes={**style.axes, **each.axes},
            series={**style.series, **each.series},
            extras=each.extras,
        )
    if old and old.figure_styles:
        style = replace(style, look=styles[0].look)
    else:
        look = next((each.look for each in styles if each.look), None)
        style = replace(style, look=look and _with_room(look, len(chosen), columns))
    panels = tuple(Panel(block_id, name_of(plots_in(result), number)) for block_id, result, number in chosen)
    # Its id is above those of its sources, so that none of theirs is given out again.
    block = Block(
        max(each.id for each in document.blocks) + 1,
        PANELS,
        panels=Panels(panels, columns),
        figure_styles=((ONLY_FIGURE, style),),
    )
    blocks = [block if each is old else each for each in document.blocks]
    return replace(document, blocks=tuple(blocks if old else [*blocks, block]))


def _with_room(look: FigureLook, count: int, columns: int) -> FigureLook:
    """Its size was chosen for one plot. Several side by side take both of a journal's columns."""
    width = max(look.width, TWO_COLUMNS) if look.width and columns > 1 else look.width
    return replace(look, width=width, height=look.height if count <= columns else None)


def _style_of(document: Document, block_id: int, result: Result, number: int) -> FigureStyle:
    if (block := document.block(block_id)) is None:
        return FigureStyle()
    styles = zip(result.figures, styles_of(block, result.figures), strict=True)
    style = [style for figure, style in styles for _ in _separate(figure)][number]
    return replace(style, titles={key: text for key, text in style.titles.items() if key != GRID_TITLE})
