"""The Learn menu, and planning a study: windows that work with no data open."""

from functools import partial

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.learning import correct_model, f_distribution, noise_predictors, wrong_model
from regdesk.analyses.planning import power
from regdesk.ui.features.learn.slider_window import SliderWindow
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench


def _open(bench: Workbench, analysis: Analysis) -> None:
    SliderWindow(bench, analysis).show()


def install(bench: Workbench) -> None:
    lessons = enumerate((correct_model, wrong_model, noise_predictors, f_distribution))
    for menu, order, module in (
        *(("Learn", *each) for each in lessons),
        ("Analyse", power.ANALYSIS.order, power),
    ):
        analysis: Analysis = module.ANALYSIS
        run = partial(_open, bench, analysis)
        title = f"{analysis.title}…"
        bench.commands.add(
            Command(
                analysis.name, title, menu, order, run, tip=analysis.description, line_above=module is power
            )
        )
