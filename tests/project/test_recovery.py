import os
import shutil
import sys
import time
from dataclasses import replace

import pytest

from regdesk.data.column import Column
from regdesk.project.recovery import autosave, owners
from regdesk.project.recovery.autosave import Autosaver, Work
from regdesk.project.recovery.store import Origin, Store, find_abandoned
from regdesk.project.storage.contents import UnreadableProject, View
from tests.helpers.projects import abandon, plain, small_document


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "recovery")
    store.check_in()
    store.write(small_document(), View(), Origin("trial"))
    return store


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def renamed(folder, position, value):
    pieces = folder.name.split("-")
    pieces[position] = value
    return folder.rename(folder.with_name("-".join(pieces)))


def test_the_work_of_an_open_window_is_left_alone_however_quiet(store):
    os.utime(store.folder / "pulse", (0, 0))
    assert not find_abandoned(store.folder.parent).abandoned
    assert store.check_in()


def test_a_process_id_that_was_used_again_does_not_hide_the_work(store):
    (work,) = find_abandoned(renamed(store.folder, 3, "1").parent).abandoned
    assert (work.origin.name, plain(work.read().document)) == ("trial", plain(small_document()))


@pytest.mark.parametrize(("position", "value"), [(0, "0" * 8), (1, "1")], ids=["elsewhere", "restarted"])
def test_another_machines_window_is_gone_only_once_it_falls_silent(store, position, value):
    folder = renamed(renamed(store.folder, 3, "1"), position, value)
    findings = find_abandoned(folder.parent)
    assert (findings.abandoned, findings.undecided) == ([], True)
    os.utime(folder / "pulse", (0, time.time() - owners.SILENT_SECONDS - 1))
    assert [work.folder for work in find_abandoned(folder.parent).abandoned] == [folder]


def test_a_wrong_clock_on_this_machine_does_not_orphan_another_window(store, monkeypatch):
    folder, later = renamed(store.folder, 0, "0" * 8), time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    assert not find_abandoned(folder.parent).abandoned


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_only_the_owner_can_read_recovery_files(store):
    root = store.folder.parent
    assert {path.stat().st_mode & 0o077 for path in (root, *root.rglob("*"))} == {0}


def test_one_edited_cell_writes_one_column_and_old_copies_go(store):
    document = small_document(rows=20_000)
    document = replace(document, table=document.table.with_column(Column.numeric("z", range(20_000))))
    store.write(document, View(), Origin())
    before = {path.name: path.stat().st_size for path in store.folder.iterdir()}
    for value in (1.0, 2.0, 3.0):
        values = document.table["x"].values.copy()
        values[5] = value
        document = replace(document, table=document.table.with_column(Column.numeric("x", values)))
        store.write(document, View(), Origin())
    (added,) = (path for path in store.folder.iterdir() if path.name not in before)
    assert added.stat().st_size < 1.05 * values.nbytes < sum(before.values()) / 2
    (work,) = find_abandoned(abandon(store).parent).abandoned
    assert plain(work.read().document) == plain(document)


def test_a_crash_with_nothing_unsaved_leaves_no_data_behind(store):
    store.withdraw(small_document().table.columns)
    root = abandon(store).parent
    (root / "not ours").mkdir()
    assert not find_abandoned(root).abandoned
    assert [path.name for path in root.iterdir()] == ["not ours"]


def test_damaged_recovery_files_are_reported(store):
    (store.folder / "1.zip").unlink()
    (work,) = find_abandoned(abandon(store).parent).abandoned
    with pytest.raises(UnreadableProject, match="damaged"):
        work.read()


def test_the_autosaver_reports_trouble_mends_its_folder_and_cleans_up(tmp_path, monkeypatch):
    monkeypatch.setattr(autosave, "_REST_SECONDS", 0.01)
    monkeypatch.setattr(autosave, "_BEAT_SECONDS", 0.01)
    root, reports = tmp_path / "home" / "recovery", []
    root.parent.write_text("A file where the folder should be")
    saver = Autosaver(root, reports.append)
    saver.keep(Work(small_document(), View(), Origin(), is_unsaved=True))
    until(lambda: reports)
    root.parent.unlink()
    until(lambda: reports[-1] == "")
    (folder,) = root.iterdir()
    shutil.rmtree(folder.rename(tmp_path / "taken"))
    until(lambda: (folder / "state.zip").exists() and (folder / "2.zip").exists())
    saver.stop()
    assert not list(root.iterdir())
