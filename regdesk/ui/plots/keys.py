"""The legend and the caption: their size, and painting them. `layout` chooses where they go."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter

from regdesk.results.figure_style import RichText, rich
from regdesk.results.plots import Bars, Boxes, Equation, Intervals, Line, Plot, Points
from regdesk.results.styling import kinds_in
from regdesk.support.phrases import counted
from regdesk.support.records import dataclass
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
    breaks_equation: bool = False

    def at(self, corner: QPointF) -> "Key":
        step = corner - self.box.topLeft()
        return Key(
            self.box.translated(step),
            tuple(replace(label, at=label.at + step) for label in self.labels),
            tuple(sample.translated(step) for sample in self.samples),
            self.breaks_equation,
        )


def _is_too_long(text: str, face: Face, room: float) -> bool:
    return isinstance(text, Equation) and face.set(text).size.width() > room


def _held_together(text: str, face: Face, room: float) -> str:
    """An equation longer than a whole line breaks after a sign, so that no part reads as the whole."""
    if not isinstance(text, Equation):
        return text
    whole = re.sub(r"(?<=[/^-])", "\N{WORD JOINER}", text.replace(" ", "\N{NO-BREAK SPACE}"))
    if not _is_too_long(text, face, room):
        return whole
    return re.sub("(?<=[+−×*])\N{NO-BREAK SPACE}", " ", whole).replace("/\N{WORD JOINER}", "/")


def _notes(plot: Plot) -> tuple[str, ...]:
    return plot.legend_notes if plot.styling.extras.caption != "none" else ()


def group_names(plot: Plot, face: Face, room: float = math.inf) -> list[RichText]:
    """As the legend gives them. Empty if it is hidden."""
    if plot.styling.extras.legend == "none":
        return []
    own = {colour: each.name for colour, each in plot.styling.series.items() if each.name is not None}
    notes = {group: _held_together(note, face, room) for group, note in enumerate(_notes(plot))}
    return [
        own.get(group, rich(name)) + rich(f": {notes[group]}" if group in notes else "")
        for group, name in enumerate(plot.legend)
    ]


def legend_of(plot: Plot, face: Face, room: float, in_rows: bool = False) -> Key | None:
    """No wider than `room`: one column, or else as many as fit."""
    has_lines = any(isinstance(each, Line) and isinstance(each.colour, int) for each in plot.layers)
    sample = QSizeF((2.8 if has_lines else 1.2) * face.size, face.set("0").size.height())
    indent = sample.width() + face.gap
    if not (names := group_names(plot, face, room - indent)):
        return None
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
    heading = face.set(plot.styling.extras.legend_title or plot.legend_title, room, LEFT)
    labels, samples, top = [Label(heading, QPointF())] if heading.text else [], [], heading.size.height()
    for start in range(0, len(texts), columns):
        line = texts[start : start + columns]
        labels += [Label(text, QPointF(left + indent, top)) for left, text in zip(lefts, line, strict=False)]
        samples += [QRectF(QPointF(left, top), sample) for left in lefts[: len(line)]]
        top += max(sample.height(), *(text.size.height() for text in line)) + face.gap / 4
    box = QRectF(0, 0, max(lefts[-1] - face.size, heading.size.width()), top)
    breaks = any(_is_too_long(note, face, room - indent) for note in _notes(plot))
    return Key(box, tuple(labels), tuple(samples[:MOST_GROUPS]), breaks)


def caption_of(plot: Plot, view: Viewport, face: Face, room: float = math.inf) -> Key | None:
    extras = plot.styling.extras
    lines = [] if extras.caption == "none" else list(plot.caption)
    if extras.counts_unseen and (unseen := unseen_points(plot, view)):
        lines.append(f"{counted(unseen, 'point')} off the axes")
    if not lines:
        return None
    text = face.set("\n".join(_held_together(line, face, room) for line in lines), room, LEFT)
    breaks = any(_is_too_long(line, face, room) for line in lines)
    return Key(QRectF(QPointF(), text.size), (Label(text, QPointF()),), breaks_equation=breaks)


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
