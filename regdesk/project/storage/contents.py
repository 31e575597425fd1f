"""project.json and rows.parquet: all of a project but its variables, and where those are."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from regdesk import __version__
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.project.document import Document
from regdesk.project.storage.archive import Packer, json_bytes
from regdesk.project.storage.records import fields_of
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

MANIFEST = "project.json"
FIRST_EARLIER_PART = 1_000_001
"""Of the data that reshaping steps keep, which a rescue must not mix with the present data."""
FORMAT = "regdesk project"


def _weights_as_expressions(manifest: dict[str, Any]) -> dict[str, Any]:
    """Version 1 gave a model's weights as a variable's bare name."""
    with suppress(KeyError, TypeError, AttributeError):
        for model in manifest["document"]["models"]:
            if isinstance(model.get("weights"), str):
                model["weights"] = r_name(model["weights"])
    return manifest


UPGRADES: tuple[Callable[[dict[str, Any]], dict[str, Any]], ...] = (_weights_as_expressions,)
"""The Nth turns project.json of version N into version N + 1. A new field needs only a default."""
VERSION = len(UPGRADES) + 1


@dataclass(frozen=True)
class View:
    """How the window looked."""

    layout: str = ""
    model_id: int | None = None


@dataclass(frozen=True)
class Project:
    document: Document
    view: View = View()
    stamp: str = ""
    """Of the file as it was read, to tell later whether someone else has changed it."""


class UnreadableProject(UserError):
    """A project that does not open whole. `rescued` is what could be read, if any of the data could."""

    def __init__(self, message: str, rescued: Project | None) -> None:
        super().__init__(message)
        self.rescued = rescued

    def for_console(self) -> str:
        return f"{self} Open it in the window to recover what is left." if self.rescued else str(self)


def rows_member(number: int) -> str:
    """For the table at this place in `Document.tables`."""
    return f"rows/{number}.parquet" if number else "rows.parquet"


class Place(NamedTuple):
    part: int
    position: int


def add_contents(packer: Packer, document: Document, view: View, places: Mapping[Column, Place]) -> None:
    from regdesk.data.cells.arrow import array_of
    from regdesk.project.storage.parquet import add_parquet

    def described(table: Table) -> dict[str, Any]:
        return {
            "columns": [[column.name, *places[column]] for column in table.columns],
            "table": fields_of(table, ["columns", "row_ids", "excluded"]),
        }

    steps = [
        {
            **fields_of(step, ["table", "other"]),
            "kind": step.recipe.kind,
            "table": described(step.table),
            "other": step.other and described(step.other),
        }
        for step in document.steps
    ]
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        **described(document.table),
        "document": fields_of(document, ["table", "steps"]) | ({"steps": steps} if steps else {}),
        "view": fields_of(view),
    }
    packer.add(MANIFEST, json_bytes(manifest))
    for number, table in enumerate(document.tables):
        rows = [array_of(np.asarray(table.row_ids, np.int64)), array_of(~table.included())]
        add_parquet(packer, rows_member(number), ["id", "excluded"], rows)
