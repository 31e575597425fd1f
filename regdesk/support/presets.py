"""The defaults that an administrator sets for every user, in one plain file."""

import configparser
import getpass
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from regdesk.support.bundled import PROGRAM
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

TEXT_SIZES = range(8, 33)


@dataclass(frozen=True)
class Presets:
    """Each field but the last is a line of the file. None leaves the matter to the program."""

    theme: str | None = None
    text_size: int | None = None
    readings: bool | None = None
    table_style: str | None = None
    confidence_level: float = 0.95
    starting_folder: Path | None = None
    remember_recent_files: bool = True
    recovery_folder: Path | None = None
    problems: tuple[str, ...] = ()
    """What was ignored, and why."""


def presets_file() -> Path | None:
    if named := os.environ.get("REGDESK_DEFAULTS"):
        return Path(named)
    # Not ProgramData on Windows, where any student may make a folder and so decide for the others.
    folders = (PROGRAM, None if sys.platform == "win32" else Path("/etc/regdesk"))
    files = (folder / "defaults.ini" for folder in folders if folder)
    return next(filter(os.path.exists, files), None)


def read_presets() -> Presets:
    if (path := presets_file()) is None:
        return Presets()
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        # Lines count wherever they stand, so a forgotten or misspelt heading loses nothing.
        parser.read_file(["[regdesk]", *map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())])
        unread = []
    except OSError as error:
        return Presets(problems=(f"{path} could not be read: {error.strerror}.",))
    except UnicodeError:
        return Presets(problems=(f"{path} was ignored. Save it as UTF-8 text.",))
    except configparser.ParsingError as error:
        unread = [
            f"Line {line - 1} of {path} was ignored: it is not name = value." for line, _ in error.errors
        ]
    presets = Presets(problems=tuple(unread))
    for section in parser.values():
        for name, text in section.items():
            presets = _with_line(presets, name, text, path)
    return presets


def _with_line(presets: Presets, name: str, text: str, path: Path) -> Presets:
    if name not in _READERS:
        problem = f"the names are {listed(list(_READERS))}"
    else:
        try:
            return replace(presets, **{name: _READERS[name](text.strip('"'))})
        except ValueError as error:
            problem = f"it must be {error}"
    return replace(presets, problems=(*presets.problems, f"“{name}” in {path} was ignored: {problem}."))


def _one_of(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return text.lower()

    return read


def _yes_or_no(text: str) -> bool:
    if (answer := configparser.ConfigParser.BOOLEAN_STATES.get(text.lower())) is None:
        raise ValueError("yes or no")
    return answer


def _text_size(text: str) -> int:
    if text not in map(str, TEXT_SIZES):
        raise ValueError(f"a whole number from {TEXT_SIZES[0]} to {TEXT_SIZES[-1]}")
    return int(text)


def _level(text: str) -> float:
    levels = {str(thousandths / 1000): thousandths / 1000 for thousandths in range(500, 1000)}
    if (level := levels.get(text.rstrip("0"))) is None:
        raise ValueError("from 0.5 to 0.999, such as 0.99")
    return level


def _folder(text: str) -> Path:
    folder = Path(os.path.expanduser(os.path.expandvars(text)))  # noqa: PTH111  Path's raises for ~nobody.
    if not folder.is_absolute() or not text.isprintable():
        raise ValueError("the full path of a folder")
    return folder


def _own_folder(text: str) -> Path:
    """Users who are given one folder must not be offered each other's work."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError, ImportError) as error:
        raise ValueError("left out for a user who has no name") from error
    return _folder(text) / f"regdesk-{user}"


_READERS: dict[str, Callable[[str], Any]] = {
    "theme": _one_of("system", "light", "dark"),
    "text_size": _text_size,
    "readings": _yes_or_no,
    "table_style": _one_of("r", "apa"),
    "confidence_level": _level,
    "starting_folder": _folder,
    "remember_recent_files": _yes_or_no,
    "recovery_folder": _own_folder,
}
