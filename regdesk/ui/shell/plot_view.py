"""A plot with its title and buttons, tied to the one selection."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QCursor, QPalette, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from regdesk.engine.arrays import Ints
from regdesk.results.plots import Link, Plot, message_plot
from regdesk.support.sharing import cached_property
from regdesk.ui.plots.canvas import PlotCanvas
from regdesk.ui.plots.picking import has_rows, link_at, nearest_point, rows_at, rows_in
from regdesk.ui.shell.commands import SELECTION_MENU
from regdesk.ui.shell.steps import take_step
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, icon_button, label, named, one_time_menu, row, tooltip

_NARROW = 300
_HOW = (
    "Click or drag to select rows. Scroll to zoom, drag with the right button to move, double-click to reset."
)


class PlotView(QWidget):
    def __init__(self, bench: Workbench, name: str) -> None:
        super().__init__(autoFillBackground=True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._bench, self._name = bench, name
        self.plot: Plot | None = None
        self.source: Link | None = None
        """The request that gives this plot as a block of the output, where it is not one already."""
        self._kept: Ints = np.empty(0, dtype=np.intp)
        self.title = label(bold=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons = (
            icon_button("zoom-in", "Zoom in", lambda: self.canvas.zoom(1.4)),
            icon_button("zoom-out", "Zoom out", lambda: self.canvas.zoom(1 / 1.4)),
            icon_button("zoom-reset", "Reset the zoom", lambda: self.canvas.reset_zoom()),
            icon_button("more", "Copy, save or add to the output", self._show_menu),
        )
        header = row(self.title, *self._buttons, spacing=0)
        header.setContentsMargins(8, 1, 2, 0)
        self._layout = column(header, spacing=0)
        self.setLayout(self._layout)
        self.setMinimumSize(120, 115)

    @cached_property
    def canvas(self) -> PlotCanvas:
        """Made when first needed, as most plots start out of sight."""
        canvas = named(PlotCanvas(), self._name)
        canvas.hovered.connect(self._hover)
        canvas.clicked.connect(self._click)
        canvas.brush_started.connect(self._start_selecting)
        canvas.brushed.connect(self._brush)
        canvas.menu_requested.connect(self._show_menu)
        self._bench.session.selection_changed.connect(self._show_selection)
        self._layout.addWidget(canvas, 1)
        return canvas

    def show_plot(self, plot: Plot) -> None:
        self.plot = plot
        self.title.setToolTip(tooltip(_HOW if has_rows(plot) else plot.title))
        self._fit_header()
        self.canvas.show_plot(plot)
        self._show_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def _fit_header(self) -> None:
        """In a narrow tile the title comes first: the wheel and the menu still zoom."""
        drawn = self.plot is not None and not self.plot.message
        shown = (self._buttons if self.width() > _NARROW else self._buttons[-1:]) if drawn else ()
        for each in self._buttons:
            each.setVisible(each in shown)
        room = self.width() - 12 - sum(each.sizeHint().width() for each in shown)
        title = "" if self.plot is None else self.plot.title
        self.title.setText(self.title.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, room))

    def show_message(self, message: str) -> None:
        self.show_plot(message_plot(message))

    def show_stale(self, text: str = "Updating…") -> None:
        """Grey the plot out until the next one is shown."""
        if self.plot is not None:
            self.canvas.show_stale(text)

    def _show_selection(self) -> None:
        self.canvas.area.selection = self._bench.session.selection
        self.canvas.area.update()

    def _hover(self, at: QPointF) -> None:
        plot, view = self.canvas.area.plot, self.canvas.area.viewport()
        hit = nearest_point(plot, view, at) if view.rect.contains(at) else None
        QToolTip.showText(
            QCursor.pos(), tooltip(hit.describe(plot, self._bench.session.table) if hit else ""), self.canvas
        )
        pointing = hit or link_at(plot, view, at)
        self.canvas.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if pointing else Qt.CursorShape.ArrowCursor
        )

    def _start_selecting(self, adding: bool) -> None:
        self._kept = self._bench.session.selected_rows if adding else self._kept[:0]

    def _click(self, at: QPointF, adding: bool) -> None:
        plot, view = self.canvas.area.plot, self.canvas.area.viewport()
        if link := link_at(plot, view, at):
            take_step(self._bench, link)
        elif has_rows(plot) and not self.canvas.area.stale_message:
            self._start_selecting(adding)
            self._bench.session.select(np.setxor1d(self._kept, rows_at(plot, view, at)), self)

    def _brush(self, box: QRectF) -> None:
        if not self.canvas.area.stale_message:
            inside = rows_in(self.canvas.area.plot, self.canvas.area.viewport(), box)
            self._bench.session.select(np.concatenate([self._kept, inside]), self)

    def _show_menu(self) -> None:
        if self.plot is None or self.plot.message or self.canvas.area.stale_message:
            return
        menu = one_time_menu(self)
        if source := self.source:
            menu.addAction("Add to the output", lambda: take_step(self._bench, source))
        for title, run in self._bench.plot_commands:
            menu.addAction(title, partial(run, self.plot))
        menu.addAction("Reset the zoom", self.canvas.reset_zoom)
        if has_rows(self.plot):
            menu.addSeparator()
            menu.addActions(self._bench.commands.menu(SELECTION_MENU).actions())
        menu.popup(QCursor.pos() if self.underMouse() else self.mapToGlobal(self.rect().center()))
