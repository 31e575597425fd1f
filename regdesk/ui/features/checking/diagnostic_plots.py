"""The plot docks that follow the selected model."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout

from regdesk.analyses.plotting.fit_plot import ANALYSIS as FIT_PLOT
from regdesk.analyses.plotting.fit_plot import usual_fit_plot
from regdesk.data.table import Table
from regdesk.formula.parser import parse
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Call, Chain, variable_names, walk
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.interfaces import HasDiagnostics
from regdesk.models.model import Model
from regdesk.models.requirements import offering
from regdesk.models.terms import terms_of
from regdesk.results.plots import Link, Plot
from regdesk.results.readable import readable_plot
from regdesk.support.records import dataclass
from regdesk.ui.features.checking.complete_rows import complete_rows_button
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.docks import Place
from regdesk.ui.shell.following import ModelFollower
from regdesk.ui.shell.plot_view import PlotView
from regdesk.ui.shell.workbench import Workbench


@dataclass(frozen=True)
class _Dock:
    name: str
    tab: str
    title: str
    plot: Callable[[Model], Plot]
    source: Link
    """Gives the same plot in the output."""
    what: str = "A check"
    help_topic: str = "Diagnostic plots"
    shown: bool = True


def install(bench: Workbench) -> None:
    title, source = FIT_PLOT.title, Link(FIT_PLOT.name, {})
    _add_dock(bench, _Dock("plot-fit", "Fit", title, usual_fit_plot, source, "A plot", title, shown=False), 0)
    for order, key in enumerate(DIAGNOSTICS):
        _add_diagnostic(bench, key, order)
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
    """Show the plots once there is a model. A new one with one numeric predictor leads with its fit plot."""
    known = 0

    def notice() -> None:
        nonlocal known
        models = bench.session.document.models
        before, known = known, len(models)
        bench.docks.put_plots_away(not known)
        if not known:
            bench.docks["plot-fit"].hide()
        if known <= before:
            return
        if _has_one_number(models[-1], bench.session.table):
            bench.commands["plot-fit"].trigger()
        elif any(not bench.docks[name].visibleRegion().isEmpty() for name in ("explorer", "plot-fit")):
            bench.docks["plot-residuals"].raise_()

    bench.session.changed.connect(notice)


def _has_one_number(spec: ModelSpec, table: Table) -> bool:
    """Judged before the fit, from the formula alone."""
    tree = parse(spec.formula)
    names = {*variable_names(tree)} - {*variable_names(spec.outcome)}
    for node in walk(tree):
        match node:
            case Chain((_, groups), ("|" | "||",)) | Call("factor" | "as.factor", (groups, *_)):
                names -= {*variable_names(groups)}
    return sum(name in table and not table[name].is_text for name in names) == 1


def _add_diagnostic(bench: Workbench, key: str, order: int) -> None:
    diagnostic = DIAGNOSTICS[key]

    def plot(model: Model) -> Plot:
        return diagnostic.plot(offering(HasDiagnostics, model, diagnostic.title))

    source = Link("diagnostics", {"plot": key})
    view = _add_dock(bench, _Dock(f"plot-{key}", diagnostic.tab, diagnostic.title, plot, source), order + 1)
    cast(QBoxLayout, view.layout()).addWidget(
        complete_rows_button(bench.session), 0, Qt.AlignmentFlag.AlignHCenter
    )


def _add_dock(bench: Workbench, about: _Dock, order: int) -> PlotView:
    view = PlotView(bench, about.title)
    view.setProperty("help_topic", about.help_topic)

    def show(plot: Plot) -> None:
        view.source = Link(about.source.analysis, {"model": bench.session.model_id, **about.source.options})
        view.show_plot(plot)

    def plot(model: Model) -> Plot:
        return readable_plot(about.plot(model), terms_of([model]))

    dock = bench.docks.add(about.name, about.tab, view, Place.PLOTS, 100 + order, shown=about.shown)
    follower = ModelFollower(bench.session, dock, about.what, plot, show, view.show_message, view.show_stale)
    bench.commands.add(
        Command(about.name, about.title, "Plots", order, follower.reveal, enabled=bench.has_data)
    )
    return view
