"""What is remembered between runs: the user's own choices, over the administrator's presets.

They are texts in a JSON file. QSettings would unpickle whatever its file told it to.
"""

import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from regdesk.support.atomic import CannotWrite, writing
from regdesk.support.folders import make_private
from regdesk.support.presets import Presets, read_presets

_MOST_RECENT = 6
_NAMING_FILES = ("recent", "sources/")


class Settings:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.presets = read_presets()
        self._unsaved: dict[str, str | None] = {}
        """Changes that last for this run alone. None is a removal."""
        self.opened_folder: Path | None = None
        self.reload()

    def reload(self) -> None:
        """Another window may have changed the file."""
        self._values = _preset_values(self.presets) | self._stored() | self._unsaved

    def value(self, key: str) -> str | None:
        return self._values.get(key)

    def setValue(self, key: str, value: str | int) -> None:
        self._change(key, str(value))

    def remove(self, key: str) -> None:
        self._change(key, None)

    def _may_store(self, key: str) -> bool:
        return self.presets.remember_recent_files or not key.startswith(_NAMING_FILES)

    def _stored(self) -> dict[str, str | None]:
        try:
            stored = dict(json.loads(self._path.read_bytes()))
        except (OSError, ValueError, TypeError, RecursionError):
            return {}
        texts = {str(key): value for key, value in stored.items() if isinstance(value, str)}
        return {key: value for key, value in texts.items() if self._may_store(key)}

    def _change(self, key: str, value: str | None) -> None:
        self._unsaved[key] = value
        stored = self._stored()
        if self._may_store(key):
            with suppress(OSError, CannotWrite):
                if stored.get(key) != value:
                    self._write(stored | {key: value})
                del self._unsaved[key]
        self.reload()

    def _write(self, values: dict[str, str | None]) -> None:
        make_private(self._path.parent)
        kept = {key: value for key, value in values.items() if value is not None}
        # On the GUI thread, which must not wait for a busy disk.
        with writing(self._path, private=True, durable=False) as file:
            file.write(json.dumps(kept, indent=1).encode())


def _preset_values(presets: Presets) -> dict[str, str | None]:
    return {
        "theme": presets.theme,
        "text_size": None if presets.text_size is None else str(presets.text_size),
        "output_words": "hidden" if presets.readings is False else None,
        "output_style": presets.table_style,
        "export_style": presets.table_style,
    }


def settings() -> Settings:
    usual = platformdirs.user_config_dir("regdesk", appauthor=False, roaming=True)
    return _settings_in(Path(os.environ.get("REGDESK_SETTINGS") or usual))


@cache
def _settings_in(folder: Path) -> Settings:
    return Settings(folder / "settings.json")


def setting(key: str, default: str = "") -> str:
    return settings().value(key) or default


def recent_files() -> list[Path]:
    settings().reload()
    return [Path(line) for line in setting("recent").splitlines()]


def remember_file(path: Path) -> None:
    settings().opened_folder = path.absolute().parent
    if settings().presets.remember_recent_files:
        paths = dict.fromkeys([path.absolute(), *recent_files()])
        settings().setValue("recent", "\n".join(map(str, list(paths)[:_MOST_RECENT])))


def last_folder() -> Path:
    """Where a file chooser opens."""
    recent = (path.parent for path in recent_files())
    return settings().opened_folder or settings().presets.starting_folder or next(recent, Path.home())
