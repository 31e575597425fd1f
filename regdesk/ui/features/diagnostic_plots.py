"""The five plot docks that follow the selected model."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDockWidget

from regdesk.analyses.core.plots import Link
from regdesk.analyses.diagnostics import DIAGNOSTICS
from regdesk.ui.commands import Command
from regdesk.ui.docks import Place
from regdesk.ui.plots.view import PlotView
from regdesk.ui.workbench import Workbench

_NO_MODEL = "Plots that check your model will appear here.\nClick New model to build one."


class DiagnosticView(PlotView):
    """Computes its plot only while it can be seen."""

    def __init__(self, bench: Workbench, key: str) -> None:
        super().__init__(bench, DIAGNOSTICS[key].title)
        self.setProperty("help_topic", "Diagnostic plots")
        self._key, self._session = key, bench.session
        self._in_sight = False
        self._inputs: object = None
        self._session.changed.connect(self._refresh)
        self._session.model_chosen.connect(self._refresh)

    def set_in_sight(self, in_sight: bool) -> None:
        self._in_sight = in_sight
        # Tabs flick in and out of sight while docks are being arranged.
        QTimer.singleShot(0, self, self._refresh)

    def _refresh(self) -> None:
        context, spec = self._session.context, self._session.model
        if self._inputs == (context.table, spec):
            return
        if self.plot is not None:
            self.show_stale()
        self._session.tasks.drop(self)
        self._inputs = (context.table, spec) if self._in_sight else None
        if not self._in_sight:
            return
        if spec is None:
            self.show_message(_NO_MODEL)
            return
        self.source = Link("diagnostics", {"model": spec.id, "plot": self._key})
        self._session.tasks.start(
            self,
            "Drawing plots",
            lambda: DIAGNOSTICS[self._key].plot(context.fit(spec)),
            self.show_plot,
            lambda error: self.show_message(f"{spec.name} cannot be fitted. {error}"),
            cancelled=self._cancelled,
            patience=0.01,
        )

    def _cancelled(self) -> None:
        self._inputs = None
        self.show_message("Cancelled. Choose this plot in the Plots menu to draw it.")


def install(bench: Workbench) -> None:
    for order, (key, diagnostic) in enumerate(DIAGNOSTICS.items()):
        view = DiagnosticView(bench, key)
        dock = bench.docks.add(f"plot-{key}", diagnostic.tab, view, Place.PLOTS, 100 + order)
        dock.visibilityChanged.connect(view.set_in_sight)

        def reveal(dock: QDockWidget = dock, view: DiagnosticView = view) -> None:
            bench.docks.reveal(dock.objectName())
            view.set_in_sight(True)

        bench.commands.add(
            Command(f"plot-{key}", diagnostic.title, "Plots", order, reveal, enabled=bench.has_data)
        )
    bench.commands.add(
        Command(
            "tile-plots", "&Tile the plots", "Plots", 900, bench.docks.tile_plots, enabled=bench.has_data
        ),
        Command(
            "tab-plots",
            "Stack the plots in ta&bs",
            "Plots",
            910,
            bench.docks.tab_plots,
            enabled=bench.has_data,
        ),
    )
