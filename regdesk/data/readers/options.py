"""How a file is to be read: a plain record of JSON values, saved with the project."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ImportOptions:
    separator: str | None = None
