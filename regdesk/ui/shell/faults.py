"""Unexpected faults go to a log file, and the user gets a plain message and keeps working."""

import contextlib
import sys
from functools import cache
from types import TracebackType

import platformdirs

from regdesk.support.errors import UserError, explain_fault
from regdesk.support.folders import make_private
from regdesk.ui.shell.main_window import MainWindow

LOG_FILE = platformdirs.user_log_path("regdesk", appauthor=False) / "regdesk.log"


@cache
def open_log() -> None:
    """It is slow to load, so it waits for the start screen or the first fault."""
    import logging.handlers

    # An unwritable home folder must not stop the program.
    with contextlib.suppress(OSError):
        make_private(LOG_FILE.parent)
        handler = logging.handlers.RotatingFileHandler(LOG_FILE, "a", 1 << 20, 1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(name)s %(message)s"))
        logging.getLogger("regdesk").addHandler(handler)


def report_faults(window: MainWindow) -> None:
    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        open_log()
        where = "" if isinstance(error, UserError) else f" Details are in {LOG_FILE}."
        window.banner.warn(f"{explain_fault(error)}{where}")

    sys.excepthook = report
