"""Saving and opening a project file."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import BinaryIO

from regdesk.project.document import Document, Source
from regdesk.project.storage.archive import Archive, Packer
from regdesk.project.storage.contents import (
    FIRST_EARLIER_PART,
    Place,
    Project,
    UnreadableProject,
    View,
    add_contents,
)
from regdesk.support.atomic import writing
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint

SUFFIX = ".regdesk"
_STAMPED_BYTES = 1 << 20


class ChangedElsewhere(UserError):
    """The file is no longer the one that was opened or last saved."""


def save_project(
    document: Document,
    path: Path,
    results_html: str = "",
    view: View | None = None,
    expected: str | None = None,
) -> str:
    """Gives the new file's stamp. With an `expected` stamp, a file that has another is not replaced."""
    from regdesk.project.storage.parts import add_part, in_parts

    def check_unchanged() -> None:
        checkpoint()
        if expected is not None and path.exists():
            with path.open("rb") as old:
                if _stamp(old) != expected:
                    raise ChangedElsewhere(
                        f"Someone else, or another window, has changed “{path.name}” since you opened or "
                        "saved it. Replacing it would lose their changes."
                    )

    present = document.table.columns
    parts = dict(enumerate(in_parts(present), start=1))
    parts |= enumerate(in_parts(document.stored_columns[len(present) :]), start=FIRST_EARLIER_PART)
    places = {column: Place(n, at) for n, part in parts.items() for at, column in enumerate(part)}
    with writing(path, last_check=check_unchanged) as file:
        with Packer(file) as packer:
            add_contents(packer, _with_portable_source(document, path), view or View(), places)
            for done, (number, part) in enumerate(parts.items()):
                checkpoint(done / len(parts))
                add_part(packer, number, part)
            if results_html:
                packer.add("results.html", results_html.encode(errors="replace"))
        return _stamp(file)


def open_project(path: Path) -> Project:
    """Raises UnreadableProject, with what could be rescued, for a damaged or newer file."""
    from regdesk.project.storage.reading import read_project

    if not os.path.isfile(path):  # noqa: PTH113  Path.is_file raises where a folder is closed to us.
        raise UserError(f"There is no project at “{path}”. It may have been moved, renamed or deleted.")
    try:
        with path.open("rb") as file:
            project = read_project(Archive(file), path.name)
            return replace(_with_local_source(project, path), stamp=_stamp(file))
    except UnreadableProject as error:
        error.rescued = error.rescued and _with_local_source(error.rescued, path)
        raise
    except OSError as error:
        raise UserError(f"“{path.name}” could not be read: {error.strerror}. Try a copy of it.") from error


def protect_source(document: Document, destination: Path) -> None:
    """An export cannot hold all that the original does, such as a workbook's other sheets."""
    for source in document.sources:
        with suppress(OSError):
            if destination.samefile(source.path):
                raise UserError(
                    f"“{destination.name}” is the file that your data came from, which regdesk never "
                    "changes. Choose another name."
                )


def _stamp(file: BinaryIO) -> str:
    """A zip ends with each member's checksum. Times would not do: copying and syncing change them."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - _STAMPED_BYTES, 0))
    return f"{size}:{hashlib.sha256(file.read()).hexdigest()}"


def full_path(path: Path | str) -> Path:
    """With no “..” in it. Links and mapped drives stay as the user knows them."""
    return Path(os.path.normpath(Path(path).absolute()))


def portable_path(source: Source, project: Path) -> str:
    """A full path would tell whoever gets the project the user's login and folders."""
    folder, file = full_path(project).parent, full_path(source.path)
    beside = folder != Path(folder.anchor) and not Path.home().is_relative_to(folder)
    return file.relative_to(folder).as_posix() if beside and file.is_relative_to(folder) else file.name


def _with_portable_source(document: Document, path: Path) -> Document:
    return document.with_sources(lambda source: replace(source, path=portable_path(source, path)))


def _with_local_source(project: Project, path: Path) -> Project:
    """A project cannot point outside its own folder, such as at a server or the user's other files."""

    def local(source: Source) -> Source | None:
        windows = PureWindowsPath(source.path)
        if windows.anchor or ".." in windows.parts or "\0" in source.path or not windows.parts:
            return None
        return replace(source, path=str(path.absolute().parent / PurePosixPath(source.path)))

    return replace(project, document=project.document.with_sources(local))
