"""The docks in which a plot, or a table of rows, from the output is explored."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from PySide6.QtCore import QObject, QPointF
from PySide6.QtWidgets import QDockWidget

from regdesk.project.results import labelled
from regdesk.results.plots import Plot, PlotGrid
from regdesk.results.result import Part, ResultTable
from regdesk.ui.features.output.dragging import Grip, RuleDragger, grip_on
from regdesk.ui.plots.parts import Picked
from regdesk.ui.shell.docks import Place
from regdesk.ui.shell.plot_view import PlotView
from regdesk.ui.shell.row_table import RowTable
from regdesk.ui.shell.session import Session
from regdesk.ui.shell.shown_figure import ShownFigure, figure_in
from regdesk.ui.shell.workbench import Workbench

_NOTHING = "Click a plot in the output to explore it here."

_Address = tuple[int, int, int]
"""A block, a part of its result, and a panel of that part."""


def _part_at(session: Session, address: _Address) -> Part | None:
    block_id, index, panel = address
    block, computed = session.document.block(block_id), session.results.latest(block_id)
    parts = (
        labelled(computed.result, block, look=session.document.figure_look).parts
        if block and computed
        else ()
    )
    part = parts[index] if index < len(parts) else None
    return part.plots[panel] if isinstance(part, PlotGrid) and panel < len(part.plots) else part


class _PartFollower(QObject):
    """Keeps a dock in step with one part of the output."""

    def __init__(
        self,
        session: Session,
        dock: QDockWidget,
        show: Callable[[Part | None], object],
        outdate: Callable[[], object],
    ) -> None:
        super().__init__(dock)
        self._session, self._dock, self._show, self._outdate = session, dock, show, outdate
        self.address: _Address | None = None
        self._shown: object = None
        session.results.changed.connect(self._refresh)
        session.opened.connect(self._forget)
        dock.visibilityChanged.connect(self._explain_if_empty)

    def follow(self, address: _Address) -> None:
        self.address = address
        self._refresh()

    def _explain_if_empty(self, in_sight: bool) -> None:
        if in_sight and self.address is None:
            self._show(None)

    def _forget(self) -> None:
        self.address = self._shown = None
        self._dock.hide()

    def _refresh(self) -> None:
        if self.address is None:
            return
        block_id, results = self.address[0], self._session.results
        block = self._session.document.block(block_id)
        current = block is None or results.is_current(block_id)
        state = self.address, block, results.latest(block_id), current, self._session.document.figure_look
        if state == self._shown:
            return
        self._shown = state
        if current:
            self._show(_part_at(self._session, self.address))
        else:
            self._outdate()


def install(bench: Workbench) -> None:
    session, docks = bench.session, bench.docks
    view, table = PlotView(bench, "Plot from the output"), RowTable(bench)

    def grip_at(at: QPointF) -> Grip | None:
        area = view.canvas.area
        origin = QPointF(view.canvas.mapFromScene(area.scenePos()))
        return plots.address and grip_on(session, plots.address[0], area.plot, area.viewport(), at, origin)

    @cache
    def allow_dragging() -> None:
        """Once, when the canvas is first needed."""
        RuleDragger(view.canvas.viewport(), grip_at)

    def figure_explored(picked: Picked) -> ShownFigure | None:
        block_id, index, panel = plots.address or (0, 0, 0)
        computed = session.results.latest(block_id)
        shown = figure_in(block_id, computed.result, index) if computed else None
        return shown and replace(
            shown, picked=replace(picked, panel=panel if isinstance(shown.figure, PlotGrid) else 0)
        )

    def show_plot(part: Part | None) -> None:
        if isinstance(part, Plot):
            allow_dragging()
            view.show_styled(part, figure_explored)
        else:
            view.show_message(_NOTHING)

    def show_rows(part: Part | None) -> None:
        table.show_table(part if isinstance(part, ResultTable) else None)

    plot_dock = docks.add("explorer", "Explore", view, Place.PLOTS, 200, shown=False)
    # Not among the plots, which must stay in sight while rows are picked.
    table_dock = docks.add("result-rows", "Rows", table, Place.UNDER_OUTPUT, 300, shown=False)
    plots = _PartFollower(session, plot_dock, show_plot, view.show_stale)
    rows = _PartFollower(session, table_dock, show_rows, lambda: table.setEnabled(False))

    def explore(block_id: int, index: int, panel: int) -> None:
        address = block_id, index, panel
        is_table = isinstance(_part_at(session, address), ResultTable)
        follower, dock = (rows, table_dock) if is_table else (plots, plot_dock)
        follower.follow(address)
        docks.reveal(dock.objectName())

    bench.detail_requested.connect(explore)
