"""A style while it is being changed."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from regdesk.results.figure_style import AxisStyle, FigureLook, FigureStyle, RichText, SeriesStyle
from regdesk.results.plots import Figure, Plot, plots_of
from regdesk.results.styling import styled


class Draft(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, figure: Figure, style: FigureStyle, usual: FigureLook) -> None:
        super().__init__(parent)
        self.figure, self.style, self._usual = figure, style, usual
        self.panel = 0
        self.for_all = False
        """Its look is to become that of every figure."""

    @property
    def plot(self) -> Plot:
        return plots_of(self.figure)[self.panel]

    @property
    def look(self) -> FigureLook:
        return self.style.look or self._usual

    @property
    def styled(self) -> Figure:
        return styled(self.figure, self.style, self._usual)

    def take(self, style: FigureStyle) -> None:
        self.style = style
        self.changed.emit()

    def take_look(self, look: FigureLook) -> None:
        self.take(replace(self.style, look=None if look == self._usual else look))

    def set_look(self, field: str, value: Any) -> None:
        self.take_look(replace(self.look, **{field: value}))

    def set_extra(self, field: str, value: Any) -> None:
        self.take(replace(self.style, extras=replace(self.style.extras, **{field: value})))

    def set_title(self, key: str, text: RichText | None) -> None:
        others = {each: title for each, title in self.style.titles.items() if each != key}
        self.take(replace(self.style, titles=others if text is None else others | {key: text}))

    def axis(self, key: str) -> AxisStyle:
        return self.style.axes.get(key, AxisStyle())

    def set_axis(self, key: str, field: str, value: Any) -> None:
        self.take(
            replace(self.style, axes={**self.style.axes, key: replace(self.axis(key), **{field: value})})
        )

    def series(self, key: str) -> SeriesStyle:
        return self.style.series.get(key, SeriesStyle())

    def set_series(self, key: str, field: str, value: Any) -> None:
        changed = replace(self.series(key), **{field: value})
        self.take(replace(self.style, series={**self.style.series, key: changed}))
