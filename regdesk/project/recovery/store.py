"""One window's recovery folder: a project file taken apart, so that only what changed is written again.

`N.zip` holds a few variables and never changes. `state.zip` holds all the rest and says where each
variable is. It is replaced last, so whenever the power goes it describes a whole project.
"""

import io
import itertools
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import field
from pathlib import Path

from regdesk.data.column import Column
from regdesk.project.document import Document
from regdesk.project.recovery.owners import Owner, beat, drive_time, new_folder_name, owner_of
from regdesk.project.storage.archive import Archive, Packer, json_bytes
from regdesk.project.storage.contents import Place, Project, View, add_contents
from regdesk.project.storage.records import Decoder, Invalid, fields_of
from regdesk.support.atomic import writing
from regdesk.support.errors import UserError
from regdesk.support.folders import make_private
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_STATE = "state.zip"
_ORIGIN = "origin.json"


@dataclass(frozen=True)
class Origin:
    """What the work is called, and the project file that it belongs in, if there is one yet."""

    name: str = "Untitled"
    path: str = ""
    stamp: str = ""


class Store:
    def __init__(self, root: Path) -> None:
        self.folder = root / new_folder_name()
        self._places: dict[Column, Place] = {}
        self._numbers = itertools.count(1)
        self._has_state = False

    def check_in(self) -> bool:
        """Show that the window is open. False if files have gone, as when it was taken for closed."""
        make_private(self.folder.parent)
        make_private(self.folder)
        beat(self.folder)
        present = {path.name for path in self.folder.iterdir()}
        kept = {column: at for column, at in self._places.items() if f"{at.part}.zip" in present}
        is_whole = len(kept) == len(self._places) and (_STATE in present or not self._has_state)
        self._places = kept
        return is_whole

    @contextmanager
    def _packing(self, name: str) -> Iterator[Packer]:
        with writing(self.folder / name, private=True) as file, Packer(file) as packer:
            yield packer

    def stage(self, columns: Sequence[Column]) -> None:
        """Write those that the folder does not hold yet."""
        from regdesk.project.storage.parts import add_part, in_parts

        for part in in_parts([column for column in columns if column not in self._places]):
            checkpoint()
            number = next(self._numbers)
            with self._packing(f"{number}.zip") as packer:
                add_part(packer, number, part)
            self._places |= {column: Place(number, at) for at, column in enumerate(part)}
            beat(self.folder)

    def write(self, document: Document, view: View, origin: Origin) -> None:
        self.stage(document.stored_columns)
        with self._packing(_STATE) as packer:
            packer.add(_ORIGIN, json_bytes(fields_of(origin)))
            add_contents(packer, document, view, self._places)
        self._has_state = True
        self._keep_only(document.stored_columns)

    def withdraw(self, columns: Sequence[Column]) -> None:
        """There is nothing to recover. `columns` stay, ready for the next edit."""
        (self.folder / _STATE).unlink(missing_ok=True)
        self._has_state = False
        self._keep_only(columns)

    def _keep_only(self, columns: Sequence[Column]) -> None:
        self._places = {column: self._places[column] for column in columns if column in self._places}
        wanted = {_STATE, *(f"{place.part}.zip" for place in self._places.values())}
        for path in self.folder.glob("*.zip"):
            if path.name not in wanted:
                with suppress(OSError):
                    path.unlink()


def remove(folder: Path) -> None:
    """The state goes first, so that a half-removed folder is never offered."""
    with suppress(OSError):
        (folder / _STATE).unlink()
    shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class Abandoned:
    """Unsaved work whose window has gone."""

    folder: Path
    origin: Origin
    time: float

    def read(self) -> Project:
        from regdesk.project.storage.reading import read_project

        if not (self.folder / _STATE).exists():
            raise UserError("This work has been recovered or deleted in another window.")
        return read_project(
            _archive(self.folder / _STATE), self.origin.name, lambda n: _archive(self.folder / f"{n}.zip")
        )


@dataclass
class Findings:
    abandoned: list[Abandoned] = field(default_factory=list)
    """The latest first."""
    undecided: bool = False
    """Some work belongs to a window that cannot yet be told to be open or gone."""


def _archive(path: Path) -> Archive:
    try:
        return Archive(io.BytesIO(path.read_bytes()))
    except FileNotFoundError as error:
        raise Invalid(f"{path.name} is missing") from error
    except OSError as error:
        raise UserError(f"The recovery files could not be read: {error.strerror}. Try again.") from error


def find_abandoned(root: Path) -> Findings:
    """Also clears away the folders of windows that went with nothing unsaved."""
    findings, now = Findings(), drive_time(root)
    with suppress(OSError):
        for folder in list(root.iterdir()):
            with suppress(OSError, UserError):
                _examine(folder, owner_of(folder, now), findings)
    findings.abandoned.sort(key=lambda work: -work.time)
    return findings


def _examine(folder: Path, owner: Owner | None, findings: Findings) -> None:
    state = folder / _STATE
    if owner is Owner.HEARD_LATELY:
        findings.undecided |= state.exists()
    elif owner is Owner.GONE and not state.exists():
        remove(folder)
    elif owner is Owner.GONE:
        origin = Origin()
        with suppress(Invalid):
            origin = Decoder().record(Origin, _archive(state).json(_ORIGIN))
        findings.abandoned.append(Abandoned(folder, origin, state.stat().st_mtime))
