"""Keeping Python's garbage collector off the worker threads, where it would destroy GUI objects."""

import gc

from PySide6.QtCore import QObject, QTimer


def collect_garbage_on_gui_thread(owner: QObject) -> None:
    gc.disable()
    timer = QTimer(owner, interval=500)
    timer.timeout.connect(_collect_what_is_due)
    timer.start()


def _collect_what_is_due() -> None:
    counts, limits = gc.get_count(), gc.get_threshold()
    if counts[0] > limits[0]:
        gc.collect(2 if counts[2] > limits[2] else 1 if counts[1] > limits[1] else 0)
