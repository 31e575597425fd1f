"""Documents for the tests of saving, and ways to compare and to tamper with them."""

import dataclasses
import json
import zipfile
from collections.abc import Mapping

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document


def small_document(rows=12):
    random = np.random.default_rng(1)
    columns = [Column.numeric(name, random.normal(size=rows)) for name in ("y", "x")]
    columns.append(Column.of_text("g", [("a", "b", None)[row % 3] for row in range(rows)]))
    return Document(Table.of(columns)).with_new_model(ModelSpec("y ~ x + g"))


def plain(value):
    """Every field, all the way down, in a form that == compares exactly: NaN, -0.0 and types included."""
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, np.ndarray):
        return str(value.dtype), repr(value.tolist())
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(plain, value))
    return repr(float(value)) if isinstance(value, float) else value


def rewrite(path, member, change):
    """`change` alters a JSON member in place, or maps any other's bytes to new ones."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if member.endswith(".json"):
        stored = json.loads(members[member])
        change(stored)
        members[member] = json.dumps(stored)
    else:
        members[member] = change(members.get(member))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def abandon(store):
    """Make a recovery folder look as if its process had died, and give its new path."""
    host, boot, process, _, unique = store.folder.name.split("-")
    return store.folder.rename(store.folder.with_name(f"{host}-{boot}-{process}-1-{unique}"))
