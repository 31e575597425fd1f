"""Where a document keeps the style of each figure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from regdesk.project.document import Block, Document
from regdesk.results.figure_names import ONLY_FIGURE, found_again, name_of
from regdesk.results.figure_style import AxisStyle, FigureLook, FigureStyle, rich
from regdesk.results.plots import Figure, Plot
from regdesk.results.styling import (
    GRID_TITLE,
    axes_key,
    axis_key,
    for_another_outcome,
    title_key,
    with_name_changed,
    with_variable_renamed,
)
from regdesk.support.records import dataclass

_FOR = "_for"


def styles_of(block: Block, figures: Sequence[Figure]) -> list[FigureStyle]:
    """For each figure of the block's result, as its analysis made them."""
    styles = [
        _of_labels(block.figure_labels.get(str(number), {}), each) for number, each in enumerate(figures)
    ]
    for place, number in found_again([name for name, _ in block.figure_styles], figures).items():
        styles[number] = block.figure_styles[place][1]
    return styles


def _of_labels(labels: Mapping[str, str], figure: Figure) -> FigureStyle:
    """Beside a label under `x`, `y` or `title`, the same key with `_for` may hold what it was written for."""
    if not isinstance(figure, Plot):
        return FigureStyle(titles={GRID_TITLE: rich(labels["title"])} if "title" in labels else {})
    subjects = {"x": figure.x.label, "y": figure.y.label, "title": axes_key(figure)}
    own = {
        key: rich(labels[key])
        for key, subject in subjects.items()
        if key in labels and labels.get(key + _FOR, subject).replace("`", "") == subject.replace("`", "")
    }
    return FigureStyle(
        titles={title_key(figure): own["title"]} if "title" in own else {},
        axes={axis_key(figure, key == "y"): AxisStyle(own[key]) for key in "xy" if key in own},
    )


@dataclass(frozen=True)
class InBlock:
    block_id: int
    figures: Sequence[Figure]
    """All those of its result, as the analysis made them."""
    number: int

    def style(self, document: Document) -> FigureStyle:
        block = document.block(self.block_id)
        return styles_of(block, self.figures)[self.number] if block else FigureStyle()

    def with_style(self, document: Document, style: FigureStyle) -> Document:
        if (block := document.block(self.block_id)) is None:
            return document
        name = name_of(self.figures, self.number)
        found = found_again([name for name, _ in block.figure_styles], self.figures)
        others = (each for place, each in enumerate(block.figure_styles) if found.get(place) != self.number)
        labels = {key: each for key, each in block.figure_labels.items() if key != str(self.number)}
        return document.with_block(
            replace(block, figure_styles=(*others, (name, style)), figure_labels=labels)
        )


@dataclass(frozen=True)
class InPane:
    """A plot that follows the selected model."""

    model_id: int
    pane: str

    def style(self, document: Document) -> FigureStyle:
        return document.pane_styles.get(self.model_id, {}).get(self.pane, FigureStyle())

    def with_style(self, document: Document, style: FigureStyle) -> Document:
        own = {**document.pane_styles.get(self.model_id, {}), self.pane: style}
        return replace(document, pane_styles={**document.pane_styles, self.model_id: own})


Home = InBlock | InPane


def with_first_style(document: Document, style: FigureStyle | None) -> Document:
    """For the one figure of the last block, which is still to be worked out."""
    if style is None or style == FigureStyle():
        return document
    return document.with_block(replace(document.blocks[-1], figure_styles=((ONLY_FIGURE, style),)))


def with_one_look(document: Document, look: FigureLook) -> Document:
    """For every figure, and for those still to come."""
    return replace(document.restyled(lambda style: replace(style, look=None)), figure_look=look)


def with_options(block: Block, options: Mapping[str, Any]) -> Block:
    """Titles go with the model. So they do with any variable, where it is not known what they were for."""
    changed = replace(block, options=options)
    before, after = (
        [name for option, value in each.given() for name in option.columns(value)]
        for each in (block, changed)
    )
    if changed.model_ids != block.model_ids:
        return replace(changed.restyled(lambda style: for_another_outcome(style, ())), figure_labels={})
    if before == after:
        return changed
    labels = {number: own for number, own in block.figure_labels.items() if any(_FOR in key for key in own)}

    def untitled(style: FigureStyle) -> FigureStyle:
        return replace(style, titles={key: text for key, text in style.titles.items() if key != GRID_TITLE})

    return replace(changed.restyled(untitled), figure_labels=labels)


def with_subject_renamed(document: Document, old: str, new: str) -> Document:
    def block(each: Block) -> Block:
        labels = {
            number: {
                key: with_name_changed(text, old, new) if key.endswith(_FOR) else text
                for key, text in own.items()
            }
            for number, own in each.figure_labels.items()
        }
        return each if labels == each.figure_labels else replace(each, figure_labels=labels)

    document = replace(document, blocks=tuple(map(block, document.blocks)))
    return document.restyled(lambda style: with_variable_renamed(style, old, new))
