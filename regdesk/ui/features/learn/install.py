"""The Learn menu."""

from functools import partial

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.learning import correct_model, noise_predictors, wrong_model
from regdesk.ui.features.learn.simulation_window import SimulationWindow
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench


def _open(bench: Workbench, analysis: Analysis) -> None:
    SimulationWindow(bench, analysis).show()


def install(bench: Workbench) -> None:
    for order, module in enumerate((correct_model, wrong_model, noise_predictors)):
        analysis: Analysis = module.ANALYSIS
        run = partial(_open, bench, analysis)
        title = f"{analysis.title}…"
        bench.commands.add(Command(analysis.name, title, "Learn", order, run, tip=analysis.description))
