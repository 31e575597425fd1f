"""The legend and the caption: their size, and painting them. `layout` chooses where they go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter

from regdesk.results.figure_style import RichText, rich
from regdesk.results.plots import Bars, Boxes, Intervals, Line, Plot, Points
from regdesk.results.styling import kinds_in
from regdesk.support.phrases import counted
from regdesk.ui.plots.inks import Inks
from regdesk.ui.plots.lettering import LEFT, Face, Label
from regdesk.ui.plots.viewport import Viewport, unseen_points

MOST_GROUPS = 20


@dataclass(frozen=True)
class Key:
    box: QRectF
    labels: tuple[Label, ...]
    samples: tuple[QRectF, ...] = ()
    """Where each group's symbol and line are drawn."""

    def at(self, corner: QPointF) -> "Key":
        step = corner - self.box.topLeft()
        return Key(
            self.box.translated(step),
            tuple(replace(label, at=label.at + step) for label in self.labels),
            tuple(sample.translated(step) for sample in self.samples),
        )


def group_names(plot: Plot) -> list[RichText]:
    """As the legend gives them. Empty if it is hidden."""
    if plot.styling.extras.legend == "none":
        return []
    own = {colour: each.name for colour, each in plot.styling.series.items() if each.name is not None}
    notes = dict(enumerate(plot.legend_notes if plot.styling.extras.caption != "none" else ()))
    return [
        own.get(group, rich(name)) + rich(f": {notes[group]}" if group in notes else "")
        for group, name in enumerate(plot.legend)
    ]


def legend_of(plot: Plot, face: Face, room: float, in_rows: bool = False) -> Key | None:
    """No wider than `room`: one column, or else as many as fit."""
    if not (names := group_names(plot)):
        return None
    has_lines = any(isinstance(each, Line) and isinstance(each.colour, int) for each in plot.layers)
    sample = QSizeF((2.8 if has_lines else 1.2) * face.size, face.set("0").size.height())
    indent = sample.width() + face.gap
    texts = [face.set(name, room - indent, LEFT) for name in names[:MOST_GROUPS]]
    if len(names) > MOST_GROUPS:
        texts.append(face.set(f"and {len(names) - MOST_GROUPS:,} more", room - indent, LEFT))

    def widths(columns: int) -> list[float]:
        return [
            indent + max(text.size.width() for text in texts[place::columns]) + face.size
            for place in range(columns)
        ]

    fitting = (count for count in range(len(texts), 1, -1) if sum(widths(count)) - face.size <= room)
    columns = next(fitting, 1) if in_rows else 1
    lefts = [0, *accumulate(widths(columns))]
    heading = face.set(plot.styling.extras.legend_title, room, LEFT)
    labels, samples, top = [Label(heading, QPointF())] if heading.text else [], [], heading.size.height()
    for start in range(0, len(texts), columns):
        line = texts[start : start + columns]
        labels += [Label(text, QPointF(left + indent, top)) for left, text in zip(lefts, line, strict=False)]
        samples += [QRectF(QPointF(left, top), sample) for left in lefts[: len(line)]]
        top += max(sample.height(), *(text.size.height() for text in line)) + face.gap / 4
    box = QRectF(0, 0, max(lefts[-1] - face.size, heading.size.width()), top)
    return Key(box, tuple(labels), tuple(samples[:MOST_GROUPS]))


def caption_of(plot: Plot, view: Viewport, face: Face, room: float = math.inf) -> Key | None:
    extras = plot.styling.extras
    lines = [] if extras.caption == "none" else list(plot.caption)
    if extras.counts_unseen and (unseen := unseen_points(plot, view)):
        lines.append(f"{counted(unseen, 'point')} off the axes")
    if not lines:
        return None
    text = face.set("\n".join(lines), room, LEFT)
    return Key(QRectF(QPointF(), text.size), (Label(text, QPointF()),))


def paint_samples(painter: QPainter, plot: Plot, samples: Sequence[QRectF], inks: Inks) -> None:
    for group, box in enumerate(samples):
        kinds, middle = kinds_in(plot, group), box.center()
        if Line in kinds:
            painter.setPen(inks.line_pen(group))
            painter.drawLine(QLineF(box.left(), middle.y(), box.right(), middle.y()))
        if kinds & {Bars, Boxes}:
            swatch = QRectF(0, 0, 0.8 * box.height(), 0.8 * box.height())
            swatch.moveCenter(middle)
            inks.paint_fill(painter, swatch, group, 0.55 if Bars in kinds else 0.2)
        elif kinds & {Points, Intervals} or Line not in kinds or inks.dashes_are_taken:
            inks.paint_symbols(painter, [middle], group, min(inks.radius(group), box.height() / 2.6))
