"""A menu entry for every analysis."""

from functools import partial

from regdesk.analyses.core.analysis import catalogue
from regdesk.ui.commands import Command
from regdesk.ui.forms.analysis_form import open_form
from regdesk.ui.widgets import literal
from regdesk.ui.workbench import Workbench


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
