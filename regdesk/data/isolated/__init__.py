"""Libraries that a damaged file can crash, run in a child process that can be watched and stopped.

The child imports nothing but the library, so that it starts quickly. It sends back JSON and raw numbers.
"""

from collections.abc import Iterable
from pathlib import PurePath

LIBRARIES = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "calamine"),
    **dict.fromkeys((".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"), "readstat"),
}
"""This package's modules, by the endings of the files that will most likely need them."""


def prepare_for(names: Iterable[str]) -> None:
    """Has the child load what such files need, while this process is loading its own libraries."""
    needed = (LIBRARIES.get(PurePath(name).suffix.lower()) for name in names)
    if libraries := list(dict.fromkeys(filter(None, needed))):
        from regdesk.data.isolated.parent import start_early

        start_early(*libraries)
