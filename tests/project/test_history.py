from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from regdesk.data.column import Column
from regdesk.project import history as history_module
from regdesk.project.exports import current_results
from regdesk.project.file import open_project, save_project
from regdesk.project.history import History
from regdesk.project.recovery.store import Abandoned, Origin, Store
from regdesk.project.results import context_for
from regdesk.project.storage.contents import View
from regdesk.report.json_view import result_json
from regdesk.support.errors import UserError
from tests.helpers.projects import plain, small_document
from tests.helpers.random_edits import EDITS, TEXTS, edited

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
