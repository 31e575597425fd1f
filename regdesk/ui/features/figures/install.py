"""The entries of every plot's menu."""

from functools import partial

from regdesk.ui.features.figures.saving import SavePlotForm, copy_plot
from regdesk.ui.features.figures.style_form import StyleForm
from regdesk.ui.shell.shown_figure import ShownFigure
from regdesk.ui.shell.workbench import Workbench


def install(bench: Workbench) -> None:
    def change(shown: ShownFigure) -> None:
        StyleForm(bench, shown).open()

    bench.figure_chosen.connect(change)
    bench.plot_commands += [
        ("Change plot…", change),
        ("Copy plot", partial(copy_plot, bench)),
        ("Save plot…", lambda shown: SavePlotForm(bench, shown.styled(bench.session.document)).open()),
    ]
