"""Setting Python up so that worker threads neither harm nor hold up the GUI thread."""

import gc
import os
import sys

from PySide6.QtCore import QObject, QTimer

from regdesk.support.sharing import switch_threads_often


def prepare_for_workers(owner: QObject) -> None:
    # Painting enters Python thousands of times, and beside a busy worker each entry waits for a switch.
    switch_threads_often()
    # On a worker, the garbage collector would destroy GUI objects there.
    gc.disable()
    timer = QTimer(owner, interval=500)
    timer.timeout.connect(_collect_what_is_due)
    timer.start()


def give_way() -> None:
    """Call on a new worker, so that the window gets a core first. Threads that it starts inherit this."""
    # Elsewhere niceness is the whole process's, and the system already favours the window's thread.
    if sys.platform == "linux":
        os.nice(5)


def _collect_what_is_due() -> None:
    counts, limits = gc.get_count(), gc.get_threshold()
    if counts[0] > limits[0]:
        gc.collect(2 if counts[2] > limits[2] else 1 if counts[1] > limits[1] else 0)
