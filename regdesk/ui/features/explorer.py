"""The dock in which a plot or a table of rows from the output is explored."""

from PySide6.QtWidgets import QStackedWidget

from regdesk.analyses.core.plots import Plot, PlotGrid
from regdesk.analyses.core.result import Part, ResultTable
from regdesk.project.results import labelled
from regdesk.ui.docks import Place
from regdesk.ui.plots.view import PlotView
from regdesk.ui.row_table import RowTable
from regdesk.ui.workbench import Workbench

_NOTHING = "Click a plot in the output to explore it here."


class Explorer(QStackedWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._place: tuple[int, int, int] | None = None
        self._shown: object = None
        self.view = PlotView(bench, "Plot from the output")
        self.table = RowTable(bench)
        self.addWidget(self.view)
        self.addWidget(self.table)
        bench.detail_requested.connect(self._explore)
        bench.session.results.changed.connect(self._refresh)
        bench.session.opened.connect(self._forget)

    def _explore(self, block_id: int, part: int, panel: int) -> None:
        self._place = block_id, part, panel
        self._bench.docks.reveal("explorer")
        self._refresh()

    def explain_if_empty(self) -> None:
        if self._place is None:
            self._show(None, 0)

    def _forget(self) -> None:
        self._place = None
        self._bench.docks["explorer"].hide()

    def _refresh(self) -> None:
        if self._place is None:
            return
        session, (block_id, index, panel) = self._bench.session, self._place
        block, outcome = session.document.block(block_id), session.results.latest(block_id)
        current = block is None or session.results.is_current(block_id)
        if self._shown == (self._place, block, outcome, current):
            return
        self._shown = self._place, block, outcome, current
        self.table.setEnabled(current)
        if not current:
            self.view.show_stale()
            return
        parts = labelled(outcome.result, block).parts if block and outcome else ()
        self._show(parts[index] if index < len(parts) else None, panel)

    def _show(self, part: Part | None, panel: int) -> None:
        if isinstance(part, PlotGrid) and panel < len(part.plots):
            part = part.plots[panel]
        if isinstance(part, ResultTable) and part.rows is not None:
            self.table.show_table(part)
            self.setCurrentWidget(self.table)
            return
        self.setCurrentWidget(self.view)
        if isinstance(part, Plot):
            self.view.show_plot(part)
        else:
            self.view.show_message(_NOTHING)


def install(bench: Workbench) -> None:
    explorer = Explorer(bench)
    dock = bench.docks.add("explorer", "Explore", explorer, Place.PLOTS, 200, shown=False)
    dock.toggleViewAction().triggered.connect(explorer.explain_if_empty)
