"""Starting, asking, watching and stopping the child process."""

import atexit
import contextvars
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from regdesk.data.isolated.frames import Frame, read_frame, write_frame
from regdesk.support.errors import UserError
from regdesk.support.progress import Cancelled, checkpoint

SPARE_MEMORY, MEMORY_A_BYTE = 400_000_000, 40
"""What the child may hold: this many bytes, and so many more for each byte of the unpacked file."""
SPARE_SECONDS, SECONDS_A_BYTE = 20, 1e-6
"""Likewise the processor time that it may spend without progress."""
_LEAST_FREE_MEMORY = 200_000_000
_REUSED_UP_TO = 5_000_000
"""After a larger file the child is ended, which gives its memory back."""
_WATCH_SECONDS = 0.04
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from regdesk.data.isolated.child import serve; serve()"


class Failed(Exception):
    """The library raised an error, whose class is named by `kind`, or it crashed or hung."""

    def __init__(self, kind: str, message: str = "") -> None:
        super().__init__(message)
        self.kind = kind


class Overgrown(Failed):
    """The library took far more memory than the file's size accounts for."""


def _command() -> list[str]:
    if Path(sys.executable).name.lower() == "regdesk.exe":
        # The Windows package has no python.exe, and its launcher runs nothing but regdesk.
        return [sys.executable, "--isolated-reader"]
    # On Windows a virtual environment's python.exe only starts the real one, which is the one to watch.
    python = getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable
    options = ["-S", "-P", *["-E"] * sys.flags.ignore_environment, *["-B"] * sys.dont_write_bytecode]
    folders = [str(Path(__file__).parents[3]), *filter(None, sys.path)]
    return [python, *options, "-c", _BOOT, *folders]


class Child:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self.most_memory, self.most_seconds = 0, 0.0
        self._steps = 0
        self._verdict: Exception | None = None

    @property
    def is_running(self) -> bool:
        return self._verdict is None and self._process.poll() is None

    def tell(self, *request: object, content: bytes = b"") -> None:
        with suppress(OSError):  # That it has ended shows when a reply is awaited.
            write_frame(self._requests, request, content)

    def ask(self, *request: object, content: bytes = b"") -> Iterator[Frame]:
        """The frames that a method of the library's `Source` yields. Take them all.

        Any `content` is its last argument.
        """
        self.tell(*request, content=content)
        return self._frames()

    def _frames(self) -> Iterator[Frame]:
        progress = None
        while True:
            try:
                (what, *details), numbers = read_frame(self._replies)
            except (EOFError, OSError):
                raise self._verdict or Failed("crash") from None
            if what == "progress" and details[0] == progress:
                continue
            self._steps += 1
            if what == "done":
                return
            if what == "failed":
                raise MemoryError if details[0] == "MemoryError" else Failed(*details)
            if what == "progress":
                checkpoint(progress := details[0])
            else:
                checkpoint()
                yield details[0], numbers

    def answer(self, *request: object) -> Any:
        """For a method that yields one message."""
        ((message, _),) = self.ask(*request)
        return message

    @contextmanager
    def watched(self) -> Iterator[None]:
        finished = threading.Event()
        watcher = threading.Thread(target=contextvars.copy_context().run, args=(self._watch, finished))
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()

    def _watch(self, finished: threading.Event) -> None:
        if finished.wait(_WATCH_SECONDS):
            return
        import psutil

        try:
            process, steps, spent_before = psutil.Process(self._process.pid), -1, 0.0
            while not finished.wait(_WATCH_SECONDS):
                checkpoint()
                memory, spent = process.memory_info().rss, sum(process.cpu_times()[:2])
                if steps != self._steps:
                    steps, spent_before = self._steps, spent
                if memory > self.most_memory:
                    raise Overgrown("memory")
                if memory > SPARE_MEMORY and psutil.virtual_memory().available < _LEAST_FREE_MEMORY:
                    raise MemoryError
                if spent - spent_before > self.most_seconds:
                    raise Failed("hang")
        except (Cancelled, Failed, MemoryError) as error:
            self._verdict = error
            self._process.kill()
        except psutil.NoSuchProcess:
            pass

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()


_idle: list[Child] = []
_idle_lock = threading.Lock()


def _take() -> Child:
    with _idle_lock:
        child = _idle.pop() if _idle else Child()
    if child.is_running:
        return child
    child.stop()
    return Child()


def _keep(child: Child) -> None:
    with _idle_lock:
        stop_idle()
        _idle.append(child)


@atexit.register
def stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


def start_early(*libraries: str) -> None:
    """The child loads them while this process does something else."""
    with suppress(OSError):  # It is reported when a file is read.
        child = _take()
        for library in libraries:
            child.tell("import", library)
        _keep(child)


@contextmanager
def opened(library: str, path: Path, size: int) -> Iterator[Child]:
    """A child with the `Source` of one of this package's modules. `size` is the file's, once unpacked."""
    child, sound = None, False
    try:
        try:
            child = _take()
            child.most_memory = SPARE_MEMORY + MEMORY_A_BYTE * size
            child.most_seconds = SPARE_SECONDS + SECONDS_A_BYTE * size
            list(child.ask("open", library, str(path.absolute()), 5 * child.most_seconds))
        except (OSError, Failed) as error:
            raise UserError(
                f"regdesk could not start the part of itself that reads “{path.name}”. Try again, or run "
                "regdesk --self-test. CSV files do not need it."
            ) from error
        with child.watched():
            yield child
        sound = True
    finally:
        # After an error the library's state is not to be trusted.
        if child and sound and size <= _REUSED_UP_TO:
            child.tell("close")
            _keep(child)
        elif child:
            child.stop()
