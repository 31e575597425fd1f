import dataclasses
import io
import json
import random
import typing
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.analyses.analysis import catalogue
from regdesk.data.column import Column, Kind
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.recipes import AddRows, AddVariables, Recipe
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Block, Document, Filter, Source, Step
from regdesk.project.exports import current_results
from regdesk.project.file import ChangedElsewhere, open_project, save_project
from regdesk.project.results import context_for
from regdesk.project.storage import archive, parts
from regdesk.project.storage.contents import VERSION, UnreadableProject, View
from regdesk.support.errors import UserError
from tests.helpers.projects import plain, rewrite, small_document


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "work.regdesk"
    save_project(small_document(), path, "<p>Results</p>")
    return path


def reopened(document, path):
    save_project(document, path)
    return open_project(path).document


def refusal(path):
    with pytest.raises(UnreadableProject) as caught:
        open_project(path)
    return caught.value


def sample(hint):
    """A value of this type that is no field's default."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (Mapping, dict):
        return {sample(arguments[0]): sample(arguments[1])}
    if origin in (tuple, frozenset, list):
        return origin(sample(argument) for argument in arguments if argument is not Ellipsis)
    if origin is typing.Literal:
        return arguments[-1]
    if arguments:
        return sample(arguments[0])
    if dataclasses.is_dataclass(hint):
        return filled(hint)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return list(hint)[-1]
    return {bool: True, int: 1, float: 0.25, str: "é <b>", typing.Any: [1.5, None, {"a": True}]}[hint]


def filled(kind, **chosen):
    hints = typing.get_type_hints(kind)
    for field in dataclasses.fields(kind):
        if field.name not in chosen:
            is_switch = hints[field.name] in (bool, bool | None)
            chosen[field.name] = not field.default if is_switch else sample(hints[field.name])
    return kind(**chosen)


def test_every_field_is_saved(path):
    """A new field is filled in here by its type. One that a project cannot hold fails."""
    column = filled(Column, values=np.array([1.5, np.nan]))
    table = filled(Table, columns=(column,), row_ids=np.array([7, 3]), excluded=np.array([True, False]))
    document = filled(
        Document,
        table=table,
        steps=tuple(
            filled(
                Step,
                recipe=filled(kind),
                table=table,
                other=table if kind in (AddRows, AddVariables) else None,
                source=Source(str(path.with_name("more.csv")), ImportOptions(), "1:2"),
            )
            for kind in typing.get_args(Recipe)
        ),
        source=Source(str(path.with_name("d.csv")), filled(ImportOptions, types=(("a", "date"),))),
        models=(filled(ModelSpec, formula="y ~ x", coding="sum", se="HC3"),),
    )
    view = filled(View, layout="AAAA")
    save_project(document, path, view=view)
    project = open_project(path)
    assert (plain(project.document), project.view) == (plain(document), view)


@st.composite
def tables(draw):
    rows = draw(st.integers(0, 6))
    columns = []
    for name in draw(st.lists(st.text(max_size=4), max_size=4, unique=True)):
        kind = draw(st.sampled_from(Kind))
        if not kind.is_text:
            values = np.array(draw(st.lists(st.floats(), min_size=rows, max_size=rows)), float)
            ranges = tuple(draw(st.lists(st.tuples(st.floats(), st.floats()), max_size=1)))
            columns.append(Column(name, kind, values, missing_ranges=ranges))
        else:
            levels = tuple(draw(st.lists(st.text(max_size=3), max_size=4, unique=True)))
            codes = draw(st.lists(st.integers(-1, len(levels) - 1), min_size=rows, max_size=rows))
            columns.append(Column(name, kind, np.array(codes, np.int32), levels))
    return Table(tuple(columns), np.arange(rows)[::-1])


@given(tables())
def test_any_table_comes_back_exactly(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "any.regdesk"
    assert plain(reopened(Document(table), path)) == plain(Document(table))


def test_long_columns_come_back_exactly(path):
    """Past the sizes at which Parquet gives up its dictionary and starts new pages."""
    rows = 150_000
    names = tuple(f"participant {number:06}" for number in range(rows))
    numbers = np.r_[np.tile([0.0, -0.0, np.nan, np.inf], 500), np.random.default_rng(0).random(rows - 2000)]
    codes = np.arange(rows, dtype=np.int32)[::-1] - 1
    table = Table.of([Column("id", Kind.IDENTIFIER, codes, names), Column.numeric("x", numbers)])
    found = reopened(Document(table), path).table
    assert found["id"].levels == names
    assert [c.values.tobytes() for c in found.columns] == [codes.tobytes(), numbers.tobytes()]


def test_other_programs_can_read_the_members(path):
    with zipfile.ZipFile(path) as members:
        assert members.testzip() is None
        assert json.loads(members.read("project.json"))["version"] == VERSION
        assert members.read("results.html") == b"<p>Results</p>"
        frame = pd.read_parquet(io.BytesIO(members.read("data/1.parquet")))
    assert frame["g"].fillna("gap").tolist()[:3] == ["a", "b", "gap"]
    assert frame["x"].tolist() == small_document().table["x"].values.tolist()


def test_a_new_request_for_any_analysis_can_be_reopened(path):
    document = small_document()
    for analysis in catalogue().values():
        document = document.with_new_block(analysis.name, analysis.initial_values(context_for(document), 1))
    assert reopened(document, path).blocks == document.blocks


def test_a_block_of_an_unknown_analysis_is_kept(path):
    document = small_document().with_new_block("from-the-future", {"depth": [1, {"a": None}]})
    found = reopened(reopened(document, path), path)
    assert found.blocks == document.blocks
    assert "no analysis called" in current_results(found, context_for(found))[-1].parts[0].text


def test_the_users_folders_stay_out_of_the_file(path):
    def source_after(source):
        return Path(reopened(Document(Table.of([]), Source(str(source), ImportOptions())), path).source.path)

    assert source_after(path.parent / "raw" / "d.csv") == path.parent / "raw" / "d.csv"
    assert source_after(path.parent.parent / "alice" / "d.csv") == path.with_name("d.csv")
    with zipfile.ZipFile(path) as members:
        assert not any(b"alice" in members.read(name) for name in members.namelist())


@pytest.mark.parametrize("source", ["/etc/data.csv", "../data.csv", r"\\server\share\d.csv", "C:d.csv", ""])
def test_a_project_cannot_point_outside_its_folder(path, source):
    rewrite(path, "project.json", lambda m: m["document"].update(source={"path": source, "options": {}}))
    assert open_project(path).document.source is None


def test_a_file_changed_by_someone_else_is_not_replaced(path):
    stamp = open_project(path).stamp
    path.touch()
    stamp = save_project(small_document(), path, expected=stamp)
    theirs = replace(small_document(), filters=(Filter("x > 0", False),))
    save_project(theirs, path)
    with pytest.raises(ChangedElsewhere):
        save_project(small_document(), path, expected=stamp)
    assert open_project(path).document.filters == theirs.filters


@pytest.mark.parametrize(
    "change",
    [lambda m: m.update(version=VERSION + 1), lambda m: m["document"]["models"][0].update(family="logit")],
)
def test_a_newer_file_says_so_and_offers_its_data(path, change):
    rewrite(path, "project.json", change)
    error = refusal(path)
    assert "newer regdesk" in str(error)
    assert plain(error.rescued.document.table) == plain(small_document().table)


def test_a_newer_file_of_another_shape_still_says_so(path):
    rewrite(path, "project.json", lambda m: m.update(version=9, columns=None))
    error = refusal(path)
    assert "newer regdesk" in str(error)
    assert error.rescued.document.table.names == ["y", "x", "g"]


@pytest.mark.parametrize(
    ("group", "field", "value"),
    [
        ("models", "level", 95),
        ("models", "level", "high"),
        ("models", "id", True),
        ("models", "se", "HC9"),
        ("models", "formula", "y ~ ("),
        ("models", "references", [["g"]]),
        ("blocks", "options", {"model": [1]}),
        ("blocks", "options", {"a": [[[[[[[[[[]]]]]]]]]]}),
        ("blocks", "id", 2),
        ("blocks", "figure_labels", {"0": {"title": 3}}),
    ],
)
def test_a_bad_value_costs_only_its_own_model_or_block(path, group, field, value):
    rewrite(path, "project.json", lambda m: m["document"][group][0].update({field: value}))
    document = refusal(path).rescued.document
    assert (len(document.models), len(document.blocks)) == ((0, 2) if group == "models" else (1, 1))


@pytest.mark.parametrize(
    "settings",
    [{"levels": ["a"]}, {"levels": ["a", "b", "a"]}, {"kind": "numeric"}, {"stray_text": [[99, ""]]}],
)
def test_settings_that_do_not_fit_the_values_are_dropped(path, settings):
    rewrite(path, "data/1.json", lambda columns: columns[2].update(settings))
    assert plain(refusal(path).rescued.document.table) == plain(small_document().table)


def test_a_file_cut_short_gives_the_variables_before_the_cut(path, monkeypatch):
    monkeypatch.setattr(parts, "_PART_COLUMNS", 1)
    save_project(small_document(), path)
    with zipfile.ZipFile(path) as members:
        cut = members.getinfo("data/3.parquet").header_offset + 60
    path.write_bytes(path.read_bytes()[:cut])
    error = refusal(path)
    assert "12 rows of 2 variables, 1 model and 2 results can be recovered, but not the variable “g”" in str(
        error
    )
    assert error.rescued.document.models == small_document().models


def test_damage_never_passes_for_data(path):
    whole, chance, original = path.read_bytes(), random.Random(5), small_document()
    true_cells = [[column.text(row) for row in range(12)] for column in original.table.columns]
    rescues = 0
    for _ in range(400):
        damaged, at = bytearray(whole), chance.randrange(len(whole))
        damaged[at] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged if chance.random() < 0.8 else whole[:at])
        try:
            assert plain(open_project(path).document) == plain(original)
        except UnreadableProject as error:
            rescues += error.rescued is not None
            for column in error.rescued.document.table.columns if error.rescued else ():
                assert [column.text(row) for row in range(12)] == true_cells["yxg".index(column.name)]
    assert rescues > 200


@pytest.mark.parametrize("content", [b"", b"y,x\n1,2\n", b"PK\x05\x06" + bytes(18)])
def test_what_is_no_project_is_called_so(path, content):
    path.write_bytes(content)
    error = refusal(path)
    assert ("not a regdesk project" in str(error), error.rescued) == (True, None)


def test_a_missing_file_is_reported(tmp_path):
    with pytest.raises(UserError, match="no project at"):
        open_project(tmp_path / "gone.regdesk")


def test_nothing_is_unpacked_to_disk(path):
    rewrite(path, "../stray.txt", lambda _: b"text")
    open_project(path)
    assert list(path.parent.iterdir()) == [path]
    assert not (path.parent.parent / "stray.txt").exists()


def test_parquet_that_carries_an_arrow_schema_is_not_read(path):
    sink = io.BytesIO()
    pq.write_table(pa.table({"y": np.zeros(12)}), sink)
    rewrite(path, "data/1.parquet", lambda _: sink.getvalue())
    assert refusal(path).rescued is None


def test_what_would_unpack_past_the_limit_is_neither_opened_nor_saved(path, monkeypatch):
    zeros = Document(Table.of([Column.numeric("x", np.zeros(20_000))]))
    notes = replace(small_document(), blocks=(Block(1, "long", {"text": "a" * 400_000}),))
    for document in (zeros, notes):
        save_project(document, path)
        with monkeypatch.context() as patch:
            patch.setattr(archive, "MOST_BYTES", 300_000)
            for attempt in (open_project, lambda path, document=document: save_project(document, path)):
                with pytest.raises(archive.TooLarge):
                    attempt(path)
