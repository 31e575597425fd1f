"""A menu entry for every analysis."""

from functools import partial

from regdesk.analyses.analysis import catalogue
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import literal


def install(bench: Workbench) -> None:
    for analysis in catalogue().values():
        if analysis.menu:
            command = Command(
                f"analysis-{analysis.name}",
                f"{literal(analysis.title)}…",
                analysis.menu,
                analysis.order,
                partial(open_form, bench, analysis.name),
                enabled=bench.has_model if analysis.needs_model else bench.has_data,
                tip=analysis.description,
            )
            bench.commands.add(command)
