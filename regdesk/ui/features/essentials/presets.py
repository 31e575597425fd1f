"""Reporting errors in the administrator's presets file."""

from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.settings import settings


def install(bench: Workbench) -> None:
    if problems := settings().presets.problems:
        bench.window.banner.warn(f"Please tell whoever looks after this computer. {problems[0]}")
