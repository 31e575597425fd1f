"""The pictures of the figures in view. Others are not drawn, and only the last few are kept."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QImage

from regdesk.results.plots import Figure
from regdesk.ui.features.output.typesetter import FigureSlot
from regdesk.ui.plots.figure import Panels, natural_size, reduced_image
from regdesk.ui.shell.tasks import Tasks
from regdesk.ui.widgets.theme import Colours, theme

_MOST_KEPT = 16


class _Key(NamedTuple):
    figure: Figure
    width: float
    height: float
    scale: float
    colours: Colours


class Pictures:
    def __init__(self, tasks: Tasks, repaint: Callable[[], object]) -> None:
        self._tasks, self._repaint = tasks, repaint
        self._drawn: dict[_Key, tuple[QImage, Panels]] = {}

    def __len__(self) -> int:
        return len(self._drawn)

    def of(self, slot: FigureSlot, scale: float) -> tuple[QImage, Panels] | None:
        """None until it is drawn. One is drawn at a time, and the repaint that follows asks for the next."""
        key = _Key(slot.figure, slot.size.width(), slot.size.height(), scale, theme.colours)
        if key in self._drawn:
            self._drawn[key] = self._drawn.pop(key)
        elif self not in self._tasks.running:
            self._draw(key)
        return self._drawn.get(key)

    def keep_only(self, slots: Iterable[FigureSlot]) -> None:
        wanted = {(slot.figure, slot.size.width()) for slot in slots}
        self._drawn = {key: drawn for key, drawn in self._drawn.items() if (key.figure, key.width) in wanted}

    def _draw(self, key: _Key) -> None:
        def keep(drawn: tuple[QImage, Panels]) -> None:
            self._drawn[key] = drawn
            if len(self._drawn) > _MOST_KEPT:
                del self._drawn[next(iter(self._drawn))]
            self._repaint()

        def give_up(error: Exception) -> None:
            keep((QImage(), []))
            self._tasks.failed.emit(error)

        def draw() -> tuple[QImage, Panels]:
            size = QSizeF(key.width, key.height)
            if key.figure.styling.look.width:
                size = natural_size(key.figure, key.width)
            return reduced_image(key.figure, size, key.width, key.scale, key.colours)

        self._tasks.start(self, "", draw, keep, give_up)
