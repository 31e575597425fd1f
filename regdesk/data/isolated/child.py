"""The child process: it answers requests until its parent closes the pipe or ends."""

import faulthandler
import gc
import importlib
import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from regdesk.data.isolated.frames import read_frame, write_frame

_BEAT_SECONDS = 0.1


class _Child:
    """A library's module has a class `Source`, made from a path, whose methods yield frames."""

    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        # Libraries print their complaints, which must not get among the replies.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._writing, self._busy = threading.Lock(), threading.Event()
        self._source: Any = None
        self._patience = 0.0

    def serve(self) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        while True:
            message, content = read_frame(sys.stdin.buffer)
            match message:
                case ["import", library]:
                    with suppress(ImportError):  # It is reported when the library is used.
                        importlib.import_module(f"{__package__}.{library}")
                case ["close"]:
                    self._source = None
                case [request, *arguments]:
                    self._answer(request, [*arguments, content] if content else arguments)

    def _answer(self, request: str, arguments: list[Any]) -> None:
        try:
            if request == "open":
                library, path, self._patience = arguments
                self._source = importlib.import_module(f"{__package__}.{library}").Source(path)
            else:
                self._busy.set()
                for message, numbers in getattr(self._source, request)(*arguments):
                    self._send(["reply", message], numbers)
            outcome: list[object] = ["done"]
        except BaseException as error:  # Rust's panics are no Exception.
            outcome = ["failed", type(error).__name__, str(error)]
        with self._writing:
            self._busy.clear()
            faulthandler.cancel_dump_traceback_later()
        self._send(outcome)

    def _send(self, message: object, numbers: bytes = b"") -> None:
        with self._writing:
            write_frame(self._replies, message, numbers)

    def _beat(self) -> None:
        """Reports progress, and so finds out when nobody is listening any more."""
        try:
            while self._busy.wait():
                with self._writing:
                    if self._busy.is_set():
                        # A library that hangs holding the interpreter stops this thread, but not the timer.
                        faulthandler.dump_traceback_later(self._patience, exit=True)
                        write_frame(self._replies, ["progress", self._source.progress])
                time.sleep(_BEAT_SECONDS)
        finally:
            os._exit(0)


def serve() -> None:
    # A crash is expected of some files: it should bring no dialog and leave no core file.
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Rows come by the million, and looking among them for cycles takes a sixth of the time.
    gc.set_threshold(200_000)
    try:
        _Child().serve()
    finally:
        os._exit(0)
