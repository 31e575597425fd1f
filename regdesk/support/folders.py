"""Folders for the user alone, made in ways that are safe on Windows.

There, `tempfile` takes a denied folder for a name that is in use, and tries two billion others.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.support.errors import UserError


class NoScratchFolder(UserError):
    pass


def make_private(folder: Path, exist_ok: bool = True) -> None:
    # On Windows the user's folders are private already, and 0o700 would give this one to its owner alone:
    # after one run as administrator, that is not the user.
    folder.mkdir(mode=0o777 if sys.platform == "win32" else 0o700, parents=True, exist_ok=exist_ok)


@contextmanager
def scratch_folder(prefix: str = "regdesk-") -> Iterator[Path]:
    """It goes afterwards, with all that it holds."""
    try:
        folder = Path(tempfile.gettempdir(), prefix + os.urandom(8).hex())
        make_private(folder, exist_ok=False)
    except OSError as error:
        raise NoScratchFolder(
            f"regdesk cannot write to the system's folder for temporary files: {error.strerror}. "
            "Ask whoever looks after this computer to allow it."
        ) from error
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
