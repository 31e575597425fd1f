"""The command line. Each command loads only what it needs, so the window and --help start quickly."""

import argparse
import atexit
import errno
import gc
import importlib
import io
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from regdesk import __version__
from regdesk.data.isolated import prepare_for
from regdesk.support.errors import UserError

_COMMANDS = {
    "describe": "list the variables of a data file",
    "fit": "fit a model and print its results",
    "power": "find a sample size or a power, with no data",
    "export": "write a project's report, R script or data",
}
BAD_INPUT = 2
_LARGE_BYTES = 2**21


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        if words and words[0] in _COMMANDS:
            if arguments is None:
                # A short process frees everything as it ends. Collecting meanwhile takes a fifth of its time.
                gc.set_threshold(200_000)
                atexit.register(gc.freeze)
                prepare_for(words)
            _run_command(words[0], words[1:])
            print(end="", flush=True)
            return 0
        return _run_without_command(words) if words else _open_window(None)
    except UserError as error:
        print(f"regdesk: {error.for_console()}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        # Python would otherwise try once more to write what is left, and complain.
        with suppress(OSError):
            sys.stdout.close()
        return 0


def _is_closed_pipe(error: OSError) -> bool:
    """As under `| head`. Windows may call it an invalid argument."""
    is_invalid = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return is_invalid or isinstance(error, BrokenPipeError)


def _run_command(name: str, words: list[str]) -> None:
    with ExitStack() as stack:
        known = argparse.Namespace()
        if name in ("describe", "fit") and words and _is_large_data(words[0]):
            from regdesk.cli.head_start import reading_begun

            known.begun = stack.enter_context(reading_begun(words))
        _load_and_run(name, words, known)


def _is_large_data(word: str) -> bool:
    if word.startswith("-") or word.lower().endswith(".regdesk"):
        return False
    try:
        return Path(word).stat().st_size > _LARGE_BYTES
    except OSError:
        return False


def _load_and_run(name: str, words: list[str], known: argparse.Namespace) -> None:
    command = importlib.import_module(f"regdesk.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"regdesk {name}", description=command.__doc__, allow_abbrev=False)
    command.add_arguments(parser)
    if hasattr(command, "add_further_arguments") and (
        {"-h", "--help"}.intersection(words) or parser.parse_known_args(words)[1]
    ):
        command.add_further_arguments(parser)
    command.run(parser.parse_args(words, known))


def _open_window(file: Path | None) -> int:
    from regdesk.ui.system_libraries import check_system, load_qt

    check_system(on_screen=True)
    # Loading makes no garbage to look for. The window then collects on a timer.
    gc.disable()
    load_qt()
    from regdesk.ui.launch import launch

    return launch(file)


def _run_without_command(words: list[str]) -> int:
    commands = "".join(f"\n  regdesk {name:<9} {purpose}" for name, purpose in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="regdesk",
        description="Regression. With no command, opens the window.",
        epilog=f"commands (each has its own --help):{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a data file or project to open")
    parser.add_argument("--version", action="version", version=f"regdesk {__version__}")
    parser.add_argument("--self-test", action="store_true", help="check this installation")
    arguments = parser.parse_args(words)
    if arguments.self_test:
        return int(importlib.import_module("regdesk.cli.self_test").run())
    return _open_window(arguments.file)
