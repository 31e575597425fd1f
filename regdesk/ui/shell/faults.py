"""Unexpected faults go to a log file, and the user gets a plain message and keeps working."""

import contextlib
import logging
import logging.handlers
import sys
from types import TracebackType

import platformdirs

from regdesk.support.errors import UserError, explain_fault
from regdesk.support.folders import make_private
from regdesk.ui.shell.main_window import MainWindow

LOG_FILE = platformdirs.user_log_path("regdesk", appauthor=False) / "regdesk.log"


def report_faults(window: MainWindow) -> None:
    log = logging.getLogger("regdesk")
    # An unwritable home folder must not stop the program.
    with contextlib.suppress(OSError):
        make_private(LOG_FILE.parent)
        handler = logging.handlers.RotatingFileHandler(LOG_FILE, "a", 1 << 20, 1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(name)s %(message)s"))
        log.addHandler(handler)

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        where = "" if isinstance(error, UserError) else f" Details are in {LOG_FILE}."
        window.banner.warn(f"{explain_fault(error)}{where}")

    sys.excepthook = report
