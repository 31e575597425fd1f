"""A slip in the administrator's presets is said, since a line that does nothing is easily missed."""

from regdesk.ui.settings import settings
from regdesk.ui.workbench import Workbench


def install(bench: Workbench) -> None:
    if problems := settings().presets.problems:
        bench.window.banner.warn(f"Please tell whoever looks after this computer. {problems[0]}")
