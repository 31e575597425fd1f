"""Putting a project together from its members, and accounting for whatever cannot be read."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar, get_args

import numpy as np
import pyarrow as pa

from regdesk import __version__
from regdesk.analyses.options import RowChoices
from regdesk.data.cells.arrow import mask_of, values_of
from regdesk.data.column import Column
from regdesk.data.reshaping.recipes import AddRows, AddVariables, Recipe
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Block, Document, Step
from regdesk.project.hierarchy import with_hierarchies_marked
from regdesk.project.storage.archive import Archive
from regdesk.project.storage.checks import check_block, check_model, check_source
from regdesk.project.storage.contents import (
    FIRST_EARLIER_PART,
    FORMAT,
    MANIFEST,
    UPGRADES,
    VERSION,
    Project,
    UnreadableProject,
    View,
    rows_member,
)
from regdesk.project.storage.interval_labels import with_intervals_respelt
from regdesk.project.storage.parquet import Parquet
from regdesk.project.storage.parts import StoredColumns
from regdesk.project.storage.records import Decoder, Invalid, require
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint

Item = TypeVar("Item", ModelSpec, Block)
_LARGEST_ROW_ID = 2**53
_LONGEST_LAYOUT = 1 << 16


def read_project(archive: Archive, name: str, holder: Callable[[int], Archive] | None = None) -> Project:
    """`holder` gives the archive that has a part, where that is another one."""
    reader = _Reader(archive, holder or (lambda _: archive))
    project = reader.project()
    newer = reader.version > VERSION or bool(reader.decoder.unknown)
    if not newer and not reader.lost and archive.is_whole and not reader.is_scratched:
        return project
    rescued = project if project.document.table.columns else None
    if newer:
        problem = f"“{name}” was saved by a newer regdesk than this one ({__version__})."
        advice = "Install the newer version to open all of it."
    else:
        problem = f"“{name}” is damaged{'' if rescued else ', or is not a regdesk project'}."
        advice = "If it was copied or downloaded, try a fresh copy."
    raise UnreadableProject(f"{problem} {advice}\n\n{_account(rescued, reader.lost)}", rescued)


def _account(rescued: Project | None, lost: list[str]) -> str:
    if rescued is None:
        return "No data can be recovered from it."
    document, table = rescued.document, rescued.document.table
    size = f"{counted(table.row_count, 'row')} of {counted(len(table.columns), 'variable')}"
    work = ((len(document.models), "model"), (len(document.blocks), "result"))
    kept = listed([size, *(counted(count, noun) for count, noun in work if count)])
    without = f", but not {listed(list(dict.fromkeys(lost)))}" if lost else ""
    return f"{kept} can be recovered{without}."


class _Reader:
    def __init__(self, archive: Archive, holder: Callable[[int], Archive]) -> None:
        self._archive, self._holder = archive, holder
        self._part_in_hand: tuple[int, StoredColumns | None] | None = None
        self.decoder = Decoder()
        self.version = VERSION
        self.lost: list[str] = []
        self.is_scratched = False

    @contextmanager
    def _or_lose(self, what: str) -> Iterator[None]:
        try:
            yield
        except Invalid:
            self.lost.append(what)

    def project(self) -> Project:
        with self._or_lose("the models, results and filters"):
            manifest = self._manifest()
            places = self.decoder.value(list[tuple[str, int, int]], manifest.get("columns"))
            return self._described(manifest, self._columns(places))
        return Project(Document(Table.of(self._columns(self._places_found()))))

    def _manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] = self.decoder.value(dict[str, Any], self._archive.json(MANIFEST))
        require(manifest.get("format") == FORMAT, "not a project")
        self.version = self.decoder.value(int, manifest.get("version"))
        require(self.version >= 1, "no such version")
        for upgrade in UPGRADES[self.version - 1 :]:
            manifest = upgrade(manifest)
        return manifest

    def _places_found(self) -> list[tuple[str, int, int]]:
        found = (re.fullmatch(r"data/([0-9]{1,7})\.parquet", name) for name in self._archive.names)
        places = []
        numbers = (int(match[1]) for match in found if match)
        for number in sorted(number for number in numbers if number < FIRST_EARLIER_PART):
            with self._or_lose("some of the variables"):
                places += [(name, number, at) for at, name in enumerate(self._part(number).values.names)]
        return places

    def _part(self, number: int) -> StoredColumns:
        if self._part_in_hand is None or self._part_in_hand[0] != number:
            self._part_in_hand = number, None
            part = StoredColumns(self._holder(number), number, self.decoder)
            self._part_in_hand = number, part
            self.is_scratched |= not part.values.is_sound
        if self._part_in_hand[1] is None:
            raise Invalid("a part is damaged")
        return self._part_in_hand[1]

    def _columns(self, places: list[tuple[str, int, int]]) -> list[Column]:
        read: dict[str, Column] = {}
        used = set()
        for name, number, position in sorted(places, key=lambda place: place[1:]):
            checkpoint(len(read) / len(places))
            with self._or_lose(f"the variable “{name}”"):
                require(name not in read and position >= 0 and (number, position) not in used, "a repeat")
                used.add((number, position))
                column = self._column(name, self._part(number), position)
                require(len(column) == len(next(iter(read.values()), column)), "the lengths differ")
                read[name] = column
        return [read.pop(name) for name, _, _ in places if name in read]

    def _column(self, name: str, part: StoredColumns, position: int) -> Column:
        with suppress(Invalid):
            column = part.column(position)
            require(column.name == name, "the names differ")
            return column
        column = replace(part.bare_column(position), name=name)
        self.lost.append("the variables' types, labels and missing codes")
        return column

    def _described(self, manifest: dict[str, Any], columns: list[Column]) -> Project:
        stored = self.decoder.value(dict[str, Any], manifest.get("document"))
        models = self._items(ModelSpec, stored.get("models"), check_model, "some of the models")
        blocks = self._items(Block, stored.get("blocks"), check_block, "some of the results")
        view = View()
        with self._or_lose("the layout"):
            found = self.decoder.record(View, manifest.get("view"))
            require(len(found.layout) <= _LONGEST_LAYOUT and found.layout.isascii(), "not a layout")
            view = found
        with self._or_lose("the filters and the choice of rows to leave out"):
            table = self._table(manifest.get("table"), columns)
            document = self.decoder.record(
                Document, stored, table=table, models=models, blocks=blocks, steps=()
            )
            document = self._with_steps(document, stored.get("steps", []))
            document = with_intervals_respelt(with_hierarchies_marked(document))
            return Project(self._with_checked_source(document), view)
        # With new row ids, a block that names rows would name the wrong ones.
        blocks = tuple(b for b in blocks if not any(isinstance(each, RowChoices) for each, _ in b.given()))
        return Project(Document(Table.of(columns), models=models, blocks=blocks), view)

    def _with_checked_source(self, document: Document) -> Document:
        with self._or_lose("the import settings"):
            for source in document.sources:
                check_source(source)
            return document
        return document.with_sources(lambda _: None)

    def _with_steps(self, document: Document, stored: object) -> Document:
        with self._or_lose("the reshaping steps"):
            numbers = itertools.count(1)
            steps = [self._step(each, numbers) for each in self.decoder.value(list[dict[str, Any]], stored)]
            return replace(document, steps=tuple(steps))
        # Without them, the file would be reloaded into data of another shape.
        return replace(document, source=None)

    def _step(self, stored: dict[str, Any], numbers: Iterator[int]) -> Step:
        def table(key: str) -> Table:
            described = self.decoder.value(dict[str, Any], stored.get(key))
            places = self.decoder.value(list[tuple[str, int, int]], described.get("columns"))
            losses, columns = len(self.lost), self._columns(places)
            is_whole, self.lost[losses:] = len(self.lost) == losses, []
            require(is_whole, "an earlier variable is damaged")
            return self._table(described.get("table"), columns, next(numbers))

        name = self.decoder.value(str, stored.pop("kind", None))
        kind = next((each for each in get_args(Recipe) if each.kind == name), None)
        if kind is None:
            self.decoder.unknown.add(name)
            raise Invalid("a step is unknown")
        recipe, before = self.decoder.record(kind, stored.get("recipe")), table("table")
        other = table("other") if isinstance(recipe, AddRows | AddVariables) else None
        return self.decoder.record(Step, stored, recipe=recipe, table=before, other=other)

    def _items(
        self, kind: type[Item], stored: object, check: Callable[[Item], None], what: str
    ) -> tuple[Item, ...]:
        items: dict[int, Item] = {}
        for each in self.decoder.value(list[Any], stored):
            with self._or_lose(what):
                item = self.decoder.record(kind, each)
                check(item)
                require(item.id not in items, "an id is repeated")
                items[item.id] = item
        return tuple(items.values())

    def _table(self, stored: object, columns: list[Column], number: int = 0) -> Table:
        rows = Parquet(self._archive, rows_member(number))
        require(rows.is_sound, "the rows are damaged")
        ids = values_of(rows.column(0, pa.int64()), np.int64, -1)
        excluded = mask_of(rows.column(1, pa.bool_()))
        require(not columns or len(ids) == len(columns[0]), "the lengths differ")
        require(((ids >= 0) & (ids <= _LARGEST_ROW_ID)).all(), "a row id is out of range")
        require(np.diff(np.sort(ids)).all(), "a row id is repeated")
        mask = excluded if excluded.any() else None
        return self.decoder.record(Table, stored, columns=tuple(columns), row_ids=ids, excluded=mask)
