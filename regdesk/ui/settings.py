"""What is remembered between runs."""

from pathlib import Path

from PySide6.QtCore import QSettings

_MOST_RECENT = 6


def settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "regdesk", "regdesk")


def setting(key: str, default: str = "") -> str:
    return str(settings().value(key, default))


def recent_files() -> list[Path]:
    return [Path(line) for line in setting("recent").splitlines()]


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    settings().setValue("recent", "\n".join(map(str, list(paths)[:_MOST_RECENT])))


def last_folder() -> Path:
    return next((path.parent for path in recent_files()), Path.home())
