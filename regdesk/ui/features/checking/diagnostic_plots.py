"""The five plot docks that follow the selected model."""

from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.model import HasDiagnostics, Model
from regdesk.models.requirements import offering
from regdesk.models.terms import terms_of
from regdesk.results.plots import Link, Plot
from regdesk.results.readable import readable_plot
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.docks import Place
from regdesk.ui.shell.following import ModelFollower
from regdesk.ui.shell.plot_view import PlotView
from regdesk.ui.shell.workbench import Workbench


def install(bench: Workbench) -> None:
    for order, key in enumerate(DIAGNOSTICS):
        _add_dock(bench, key, order)
    _raise_for_new_models(bench)
    bench.commands.add(
        Command(
            "tile-plots", "&Tile the plots", "Plots", 900, bench.docks.tile_plots, enabled=bench.has_model
        ),
        Command(
            "tab-plots",
            "Stack the plots in ta&bs",
            "Plots",
            910,
            bench.docks.tab_plots,
            enabled=bench.has_model,
        ),
    )


def _raise_for_new_models(bench: Workbench) -> None:
    """Show the plots once there is a model, and raise them when a model is added."""
    known = 0

    def notice() -> None:
        nonlocal known
        before, known = known, len(bench.session.document.models)
        bench.docks.put_plots_away(not known)
        if known > before and not bench.docks["explorer"].visibleRegion().isEmpty():
            bench.docks["plot-residuals"].raise_()

    bench.session.changed.connect(notice)


def _add_dock(bench: Workbench, key: str, order: int) -> None:
    diagnostic, name = DIAGNOSTICS[key], f"plot-{key}"
    view = PlotView(bench, diagnostic.title)
    view.setProperty("help_topic", "Diagnostic plots")

    def show(plot: Plot) -> None:
        view.source = Link("diagnostics", {"model": bench.session.model_id, "plot": key})
        view.show_plot(plot)

    def plot(model: Model) -> Plot:
        return readable_plot(
            diagnostic.plot(offering(HasDiagnostics, model, diagnostic.title)), terms_of([model])
        )

    dock = bench.docks.add(name, diagnostic.tab, view, Place.PLOTS, 100 + order)
    follower = ModelFollower(bench.session, dock, "A check", plot, show, view.show_message, view.show_stale)
    bench.commands.add(
        Command(name, diagnostic.title, "Plots", order, follower.reveal, enabled=bench.has_data)
    )
