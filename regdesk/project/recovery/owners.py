"""Whose a recovery folder is, and whether that window is still open.

A home folder may be shared by several machines, where neither process ids nor file locks mean anything.
So a process is looked up only if it ran on this machine since its last start. Any other window shows
that it is open by touching a file.
"""

import os
import platform
import re
import secrets
import time
import zlib
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import platformdirs
import psutil

SILENT_SECONDS = 30
_PULSE = "pulse"
_CLOCK_SLACK = 2
_NAME = re.compile(r"([0-9a-f]{8})-([0-9]+)-([0-9]{1,10})-([0-9]+)-[0-9a-f]{8}")


class Owner(Enum):
    RUNNING = auto()
    GONE = auto()
    HEARD_LATELY = auto()
    """On another machine, or before a restart. It counts as gone once it has been silent for a while."""


def recovery_root() -> Path:
    return platformdirs.user_state_path("regdesk", appauthor=False) / "recovery"


def _host() -> str:
    return f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"


def new_folder_name() -> str:
    """The name says who owns the folder, so there is no moment at which it has no owner."""
    started = psutil.Process().create_time()
    return f"{_host()}-{psutil.boot_time():.0f}-{os.getpid()}-{started:.0f}-{secrets.token_hex(4)}"


def beat(folder: Path) -> None:
    handle = os.open(folder / _PULSE, os.O_WRONLY | os.O_CREAT, 0o600)
    with os.fdopen(handle, "wb") as file:
        file.write(b".")


def drive_time(root: Path) -> float:
    """Now, by the clock that dates the files. A lab machine's own clock may be hours out."""
    # Not by `tempfile`, which on Windows would try a denied folder for hours.
    probe = root / f"clock-{secrets.token_hex(8)}"
    try:
        with probe.open("xb") as file:
            return os.fstat(file.fileno()).st_mtime
    except OSError:
        return time.time()
    finally:
        with suppress(OSError):
            probe.unlink()


def owner_of(folder: Path, now: float) -> Owner | None:
    """None for a folder that is not one of ours."""
    name = _NAME.fullmatch(folder.name)
    if name is None:
        return None
    if name[1] == _host() and abs(int(name[2]) - psutil.boot_time()) <= _CLOCK_SLACK:
        return Owner.RUNNING if _is_running(int(name[3]), int(name[4])) else Owner.GONE
    # A clock set back at a restart leaves the last beat in the future.
    return Owner.GONE if abs(now - _last_beat(folder)) > SILENT_SECONDS else Owner.HEARD_LATELY


def _is_running(process_id: int, started: int) -> bool:
    try:
        process = psutil.Process(process_id)
        is_same = abs(process.create_time() - started) <= _CLOCK_SLACK
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _last_beat(folder: Path) -> float:
    try:
        # Opening makes a network drive look afresh, where stat may answer from its cache.
        with (folder / _PULSE).open("rb") as file:
            return os.fstat(file.fileno()).st_mtime
    except FileNotFoundError:
        return folder.stat().st_mtime
