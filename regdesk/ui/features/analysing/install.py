"""A menu entry for every analysis."""

from functools import partial

from regdesk.analyses.analysis import Analysis, catalogue
from regdesk.analyses.calibrating.read_off import ANALYSIS as READ_OFF
from regdesk.formula.spec import ModelSpec
from regdesk.ui.features.analysing.analysis_form import open_form
from regdesk.ui.features.analysing.calibrating import open_read_off
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import literal

_AFTER_A_LINE = ("correlations", "rsq", "controlling", "vif", "without-rows", "by-group")


def _suits(bench: Workbench, analysis: Analysis) -> bool:
    """The selected model or, until there is one, a linear model."""
    return not (analysis.needs_model and analysis.refusal(bench.session.model or ModelSpec("")))


def install(bench: Workbench) -> None:
    for analysis in catalogue().values():
        if analysis.menu:
            command = Command(
                f"analysis-{analysis.name}",
                literal(analysis.title) + "…" * (not analysis.title.endswith("?")),
                analysis.menu,
                analysis.order,
                partial(open_read_off, bench)
                if analysis is READ_OFF
                else partial(open_form, bench, analysis.name),
                enabled=bench.has_model if analysis.needs_model else bench.has_data,
                listed=partial(_suits, bench, analysis),
                line_above=analysis.name in _AFTER_A_LINE,
                tip=analysis.description,
            )
            bench.commands.add(command)
