from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from regdesk.data.column import Column, Kind
from regdesk.data.convention import Convention
from regdesk.formula.deparse import r_name
from regdesk.formula.spec import ModelSpec
from regdesk.project import history as history_module
from regdesk.project.document import Filter
from regdesk.project.edits import cells, rows, variables
from regdesk.project.exports import current_results
from regdesk.project.file import open_project, save_project
from regdesk.project.history import History
from regdesk.project.recovery.store import Abandoned, Origin, Store
from regdesk.project.results import context_for
from regdesk.project.storage.contents import View
from regdesk.report.json_view import result_json
from regdesk.support.errors import UserError
from tests.helpers.projects import plain, small_document

TEXTS = ["", "1.5", "-0", "1e300", "999", "a", "A", "2024-02-29", "<b>é", "y", "two words"]


def edited(document, kind, number, text):
    table = document.table
    names = table.names or ["absent"]
    place = number % len(names)
    name, ids = names[place], table.row_ids[number : number + 2]
    match kind:
        case "type":
            return cells.with_cells_entered(document, np.array([number]), place, [[text]], Convention())
        case "insert rows":
            return rows.with_rows_inserted(document, min(number, table.row_count), 2)
        case "delete rows":
            return rows.without_rows(document, ids)
        case "exclude":
            return rows.with_rows_excluded(document, ids)
        case "filter":
            return rows.with_filters(document, [Filter(f"!is.na({r_name(name)})", number % 3 > 0)])
        case "rename":
            return variables.with_variable_renamed(document, name, text)
        case "delete variable":
            return variables.without_variables(document, [name]) if name in table else document
        case "compute":
            return variables.with_computed(document, text, f"{r_name(name)} * 2")
        case "settings":
            settings = variables.Settings(name, text, list(Kind)[number % 4], missing_codes="999")
            return variables.with_settings(document, name, settings, Convention())
        case "model":
            spec = ModelSpec(f"{r_name(names[0])} ~ {r_name(name)}", document.next_model_name(), se="HC1")
            return document.with_new_model(spec)
        case "note":
            return document.with_new_block("note", {"text": text}, number)
        case "remove result":
            return document.without_block(number)


EDITS = ["type", "insert rows", "delete rows", "exclude", "filter", "rename", "delete variable", "compute"]
EDITS += ["settings", "model", "note", "remove result"]
KINDS = st.sampled_from(
    [*EDITS, "type", "type", "undo", "undo", "undo", "redo", "redo", "reopen", "autosave"]
)


def numbers(document):
    return [result_json(result) for result in current_results(document, context_for(document))]


@given(st.lists(st.tuples(KINDS, st.integers(0, 13), st.sampled_from(TEXTS)), min_size=8, max_size=25))
def test_random_edits_undo_redo_save_and_reopen(tmp_path_factory, steps):
    """Against a plain list of copies of each state, which no later edit can reach into."""
    folder = tmp_path_factory.mktemp("history")
    path, store, history = folder / "work.regdesk", Store(folder), History(small_document())
    store.check_in()
    states, at = [(None, plain(history.document))], 0
    for kind, number, text in [*steps, ("autosave", 0, ""), ("reopen", 0, "")]:
        before = history.document
        if kind == "undo":
            history.undo()
            at = max(at - 1, 0)
        elif kind == "redo":
            history.redo()
            at = min(at + 1, len(states) - 1)
        elif kind == "autosave":
            store.write(before, View(), Origin())
            assert plain(Abandoned(store.folder, Origin(), 0).read().document) == states[at][1]
        elif kind == "reopen":
            save_project(before, path)
            history = History(open_project(path).document)
            states, at = [(None, states[at][1])], 0
            assert numbers(history.document) == numbers(before)
        else:
            try:
                history.record(kind, edited(before, kind, number, text))
            except UserError:
                continue
            if history.document is not before:
                states[at + 1 :], at = [(kind, plain(history.document))], at + 1
        assert (history.undo_name, plain(history.document)) == states[at]
        assert history.redo_name == (states[at + 1][0] if at + 1 < len(states) else None)


def test_old_steps_go_when_they_hold_too_much_but_the_last_can_always_be_undone(monkeypatch):
    monkeypatch.setattr(history_module, "MOST_BYTES", 1)
    history = History(small_document())
    for value in (1, 2, 3):
        table = history.document.table.with_column(Column.numeric("x", [value] * 12))
        history.record(f"Fill with {value}", replace(history.document, table=table))
    history.undo()
    assert (history.document.table["x"].values[0], history.undo_name) == (2, None)
