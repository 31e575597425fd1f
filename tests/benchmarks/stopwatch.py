"""Timing steps in the window: their work, the stalls of the GUI thread, and Cancel."""

import faulthandler
import os
import time
from dataclasses import dataclass

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication


@dataclass
class Timing:
    seconds: float = 0.0
    work: float = 0.0
    """Processor time, of all threads."""
    stall: float = 0.0
    stall_work: float = 0.0
    """The most processor time in any stall. Where it is far below `stall`, other programs are to blame."""
    cancel: float | None = None

    def __str__(self):
        stopped = "" if self.cancel is None else f", cancelled in {self.cancel:.2f} s"
        stalls = f"stall {1000 * self.stall:4.0f} ms ({1000 * self.stall_work:3.0f} of work)"
        return f"{self.seconds:7.2f} s, work {self.work:6.2f} s, {stalls}{stopped}"


class Stopwatch:
    """A timer that should fire every 2 ms shows how long the GUI thread was away."""

    def __init__(self, bench):
        self.tasks, self.timings = bench.session.tasks, {}
        self._timing, self._last = Timing(), (time.perf_counter(), time.process_time())
        self._timer = QTimer(bench, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self):
        now, timing = (time.perf_counter(), time.process_time()), self._timing
        timing.stall = max(timing.stall, now[0] - self._last[0])
        timing.stall_work, self._last = max(timing.stall_work, now[1] - self._last[1]), now
        if os.environ.get("REGDESK_STALLS"):
            faulthandler.dump_traceback_later(0.09)

    def step(self, name, act, patience=600):
        """Work that passes `patience` seconds is cancelled, which times Cancel instead."""
        timing = self._timing = Timing()
        start, used = time.perf_counter(), time.process_time()
        self._last = start, used
        act()
        finished, spent = time.perf_counter(), time.process_time()
        # Work may start more work a moment later, as the output does when it draws.
        while time.perf_counter() < finished + 0.12:
            QApplication.processEvents()
            time.sleep(0.001)
            if self.tasks.running:
                finished, spent = time.perf_counter(), time.process_time()
                if finished - start > patience and timing.cancel is None:
                    timing.cancel = self._cancel()
        timing.seconds, timing.work = finished - start, spent - used
        self.timings[name], self._timing = timing, Timing()
        print(f"  {name:28}{timing}", flush=True)
        return timing

    def _cancel(self):
        """Until the workers have stopped using the processor."""
        start = time.perf_counter()
        self.tasks.cancel_all()
        while True:
            idle_from, used = time.perf_counter(), time.process_time() - time.thread_time()
            while time.perf_counter() < idle_from + 0.04:
                QApplication.processEvents()
                time.sleep(0.002)
            if time.process_time() - time.thread_time() - used < 0.004:
                return idle_from - start
