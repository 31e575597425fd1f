"""A figure that the user is looking at, for the commands that change, copy or save it."""

from dataclasses import field, replace

from regdesk.project.document import Document
from regdesk.project.figure_styles import Home, InBlock
from regdesk.results.plots import Figure, Plot, PlotGrid
from regdesk.results.readable import readable
from regdesk.results.result import Result
from regdesk.results.styling import styled
from regdesk.support.records import dataclass
from regdesk.ui.plots.parts import Picked


@dataclass(frozen=True)
class ShownFigure:
    figure: Figure
    """In a reader's terms, without its style."""
    home: Home
    picked: Picked = field(default_factory=Picked)

    def styled(self, document: Document) -> Figure:
        return styled(self.figure, self.home.style(document), document.figure_look)


def figure_in(block_id: int, result: Result, index: int) -> ShownFigure | None:
    """The part with this index, if it is a figure. `result` is as its analysis made it."""
    part = result.parts[index] if 0 <= index < len(result.parts) else None
    if not isinstance(part, Plot | PlotGrid):
        return None
    (figure,) = readable(replace(result, parts=[part])).figures
    return ShownFigure(figure, InBlock(block_id, result.figures, result.figures.index(part)))
