"""Writing a file so that a crash or a full disk leaves either the old one or the new one, whole."""

import errno
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from regdesk.support.errors import UserError

_ABANDONED_SECONDS = 3600
_RENAME_PAUSES = (0.05, 0.1, 0.25, 0.5)
_NOT_ALLOWED = "the file or its folder is read-only, or another program has it open"
_CAUSES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your share of the disk is used up",
    errno.EFBIG: "it is too large for that disk",
    errno.ENOENT: "its folder is no longer there",
    errno.ENOTDIR: "its folder is no longer there",
    errno.EROFS: "the disk is read-only",
    errno.EACCES: _NOT_ALLOWED,
    errno.EPERM: _NOT_ALLOWED,
}


class CannotWrite(UserError):
    def __init__(self, path: Path, error: OSError) -> None:
        self.cause = _CAUSES.get(error.errno or 0) or f"the system reported “{error.strerror or error}”"
        super().__init__(
            f"“{path.name}” could not be written: {self.cause}. Nothing was replaced. Try another place."
        )


@contextmanager
def writing(
    path: Path, *, private: bool = False, durable: bool = True, last_check: Callable[[], object] | None = None
) -> Iterator[BinaryIO]:
    """What is written replaces `path` when the block ends without an error. An OSError becomes CannotWrite.

    A `private` file is for its owner alone. `last_check` runs just before the swap, and may raise to stop it.
    A `durable` one also survives a power cut, but that waits for the disk.
    """
    target = Path(os.path.realpath(path))
    prefix = f".regdesk-{zlib.crc32(os.fsencode(target.name)):08x}-"
    draft = target.parent / f"{prefix}{os.urandom(4).hex()}.tmp"
    try:
        old = _replaceable(target)
        mode = 0o600 if private or old else 0o666
        with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if old and not private:
            _copy_access(old, draft)
        if last_check:
            last_check()
        _swap(draft, target)
    except OSError as error:
        raise CannotWrite(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    if durable:
        _flush_folder(target.parent)
    _clear_drafts(target.parent, prefix)


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as file:
        file.write(content)


def _replaceable(target: Path) -> os.stat_result | None:
    """A rename would go straight through a read-only file, or a device."""
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "this is not an ordinary file")
    if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "read-only")
    return status


def _copy_access(old: os.stat_result, draft: Path) -> None:
    """Memory sticks and some network drives have no groups or modes to copy."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(old.st_mode))


def _swap(draft: Path, target: Path) -> None:
    """On Windows a virus scanner often holds a new file for a moment."""
    for pause in _RENAME_PAUSES:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    draft.replace(target)


def _flush_folder(folder: Path) -> None:
    """Makes the rename outlast a power cut, where the system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _clear_drafts(folder: Path, prefix: str) -> None:
    """Those that earlier crashes left."""
    with suppress(OSError):
        for draft in folder.glob(f"{prefix}*.tmp"):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
