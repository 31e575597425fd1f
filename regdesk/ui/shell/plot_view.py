"""A plot with its title and buttons, tied to the one selection."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QCursor, QMouseEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QDockWidget, QSizePolicy, QToolTip, QWidget

from regdesk.engine.arrays import Ints
from regdesk.project.figure_styles import InPane
from regdesk.results.figure_style import FigureStyle
from regdesk.results.plots import Link, Plot, message_plot
from regdesk.results.styling import styled_plot
from regdesk.support.sharing import cached_property
from regdesk.ui.plots.canvas import PlotCanvas
from regdesk.ui.plots.parts import Picked
from regdesk.ui.plots.picking import has_rows, link_at, nearest_point, rows_at, rows_in
from regdesk.ui.plots.viewport import Part
from regdesk.ui.shell.commands import SELECTION_MENU
from regdesk.ui.shell.shown_figure import ShownFigure
from regdesk.ui.shell.steps import add_result, take_step
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, icon_button, label, named, one_time_menu, row, tooltip

_NARROW = 300
_HOW = (
    "Click or drag to select rows. Scroll to zoom, and drag with the right button to move. Double-click a "
    "part of the plot to change it."
)


class PlotView(QWidget):
    def __init__(self, bench: Workbench, name: str) -> None:
        super().__init__(autoFillBackground=True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._bench, self._name = bench, name
        self.plot: Plot | None = None
        self.source: Link | None = None
        """The request that gives this plot as a block of the output, where it is not one already."""
        self._figure: Callable[[Picked], ShownFigure | None] = lambda _: None
        self._own: tuple[Plot, InPane] | None = None
        """The plot before it was styled, and where its style is kept, unless that is in a block."""
        self._styled_with: object = None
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
        canvas.double_clicked.connect(self._change)
        self._bench.session.changed.connect(self._restyle)
        self._bench.session.selection_changed.connect(self._show_selection)
        self._layout.addWidget(canvas, 1)
        return canvas

    def show_plot(self, plot: Plot) -> None:
        """One of the selected model."""
        pane: QWidget | None = self
        while pane and not isinstance(pane, QDockWidget):
            pane = pane.parentWidget()
        home = InPane(self._bench.session.model_id or 0, pane.objectName() if pane else "")
        self._own, self._figure = (plot, home), partial(ShownFigure, plot, home)
        self._show_own(plot, home)

    def show_styled(self, plot: Plot, figure: Callable[[Picked], ShownFigure | None]) -> None:
        """One of the output. `figure` gives what the plot's commands act on."""
        self._own, self._figure = None, figure
        self._show(plot)

    def _show_own(self, plot: Plot, home: InPane) -> None:
        document = self._bench.session.document
        self._styled_with = style, look = home.style(document), document.figure_look
        self._show(styled_plot(plot, style, look))

    def _restyle(self) -> None:
        document = self._bench.session.document
        if self._own and self._styled_with != (self._own[1].style(document), document.figure_look):
            stale = self.canvas.area.stale_message
            self._show_own(*self._own)
            self.canvas.show_stale(stale)

    def _is_current(self) -> bool:
        return self.plot is not None and not (self.plot.message or self.canvas.area.stale_message)

    def _change(self, picked: Picked) -> None:
        if self._is_current() and (shown := self._figure(picked)):
            self._bench.figure_chosen.emit(shown)

    def _add_to_output(self, source: Link) -> None:
        style = self._own[1].style(self._bench.session.document) if self._own else FigureStyle()
        add_result(self._bench, source.analysis, source.options, style)

    def _show(self, plot: Plot) -> None:
        self.plot = plot
        self.title.setToolTip(tooltip(_HOW if has_rows(plot) else plot.title))
        self._fit_header()
        self.canvas.show_plot(plot)
        self._show_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.title.geometry().contains(event.position().toPoint()):
            self._change(Picked(Part.TITLE))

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
        if not (self._is_current() and (shown := self._figure(Picked()))):
            return
        menu = one_time_menu(self)
        if source := self.source:
            menu.addAction("Add to the output", partial(self._add_to_output, source))
        for title, run in self._bench.plot_commands:
            menu.addAction(title, partial(run, shown))
        menu.addAction("Reset the zoom", self.canvas.reset_zoom)
        if has_rows(self.canvas.area.plot):
            menu.addSeparator()
            menu.addActions(self._bench.commands.menu(SELECTION_MENU).actions())
        menu.popup(QCursor.pos() if self.underMouse() else self.mapToGlobal(self.rect().center()))
