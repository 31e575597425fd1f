"""A menu entry for every analysis."""

from functools import partial

from regdesk.analyses.analysis import Analysis, catalogue
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import literal


def _applies(bench: Workbench, analysis: Analysis) -> bool:
    """To any of the models. Its form says so if the chosen one is of the wrong kind."""
    if not analysis.needs_model:
        return bench.has_data()
    return not all(map(analysis.refusal, bench.session.document.models))


def install(bench: Workbench) -> None:
    for analysis in catalogue().values():
        if analysis.menu:
            command = Command(
                f"analysis-{analysis.name}",
                f"{literal(analysis.title)}…",
                analysis.menu,
                analysis.order,
                partial(open_form, bench, analysis.name),
                enabled=partial(_applies, bench, analysis),
                tip=analysis.description,
            )
            bench.commands.add(command)
