import errno
import os
import shutil
import threading
import zipfile
from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QLineEdit, QMessageBox

from regdesk.cli.main import main
from regdesk.project.file import open_project, save_project
from regdesk.project.recovery.owners import recovery_root
from regdesk.project.recovery.store import Origin, Store
from regdesk.project.storage.contents import View
from regdesk.support.bundled import RESOURCES
from regdesk.ui.features.projects import files
from regdesk.ui.widgets.settings import recent_files
from tests.helpers.projects import abandon, plain, rewrite, small_document

SWISS = RESOURCES / "examples" / "swiss.csv"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "work" / "trial.regdesk"
    path.parent.mkdir()
    save_project(small_document(), path)
    return path


@pytest.fixture
def crashed(home, path):
    """Ask for it before `user`, so that the crash comes before the start."""
    store = Store(recovery_root())
    store.check_in()
    document = small_document().with_new_block("confint", {"model": 1})
    store.write(document, View(), Origin("trial", str(path), open_project(path).stamp))
    return abandon(store)


@pytest.fixture
def unwritable(home):
    recovery_root().parent.mkdir(parents=True)
    recovery_root().write_text("A file where the folder should be")


def name_file(user, path):
    dialog = user.dialog(QFileDialog)
    field = dialog.findChild(QLineEdit, "fileNameEdit")
    user.type(field, str(path))
    user.keys(field, "Return")
    user.wait()


def question(user):
    return user.dialog(QMessageBox).text()


def states():
    return list(recovery_root().glob("*/state.zip"))


def formulas(path):
    return [model.formula for model in open_project(path).document.models]


def test_work_is_saved_and_reopened_as_it_was(user, tmp_path):
    user.open(SWISS)
    assert not user.window.isWindowModified()
    user.build("Fertility ~ Education")
    user.build("Fertility ~ Catholic")
    user.session.edit("Plots", lambda document: document.with_new_block("diagnostics", {"model": 1}))
    user.session.choose_model(1)
    user.bench.docks["variables"].hide()
    assert user.window.isWindowModified()
    output, path = user.output, tmp_path / "swiss 1.2.regdesk"
    user.press("Save")
    name_file(user, tmp_path / "swiss 1.2")
    assert (user.window.isWindowModified(), recent_files()[0]) == (False, path)
    assert user.window.windowTitle().startswith(path.name)
    with zipfile.ZipFile(path) as members:
        page = members.read("results.html").decode()
    assert "-0.8624" in page and "data:image/png" in page
    user.open(RESOURCES / "examples" / "mtcars.csv")
    user.bench.docks.reset()
    user.open(path)
    assert (user.output, user.session.model_id) == (output, 1)
    assert user.bench.docks["variables"].isHidden()
    assert user.session.document.source.path == str(SWISS)


def test_a_cell_still_being_typed_is_saved(user, path):
    user.open(path)
    user.window.activateWindow()
    user.qtbot.waitUntil(user.grid.hasFocus)
    for key in "42":
        QTest.keyClick(QApplication.focusWidget(), key)
    user.keys(QApplication.focusWidget(), "Ctrl+S")
    user.wait()
    assert open_project(path).document.table["y"].values[0] == 42
    assert not user.window.isWindowModified()


def test_pasted_data_is_unsaved_work_and_an_empty_sheet_is_not(user):
    user.choose("File", "New")
    assert not user.window.isWindowModified()
    QApplication.clipboard().setText("y\tx\n1\t2\n3\t5\n")
    user.bench.commands["open-pasted"].trigger()
    user.wait()
    assert user.window.isWindowModified()
    user.qtbot.waitUntil(lambda: bool(states()))


def test_undoing_back_to_the_saved_state_is_not_unsaved_work(user, path):
    user.open(path)
    user.build("y ~ x")
    user.qtbot.waitUntil(lambda: bool(states()))
    user.choose("Edit", "Undo")
    assert not user.window.isWindowModified()
    user.qtbot.waitUntil(lambda: not states())


@pytest.mark.parametrize(
    ("answer", "stays", "models"), [("Cancel", 1, 1), ("Don't save", 0, 1), ("Save", 0, 2)]
)
def test_closing_with_unsaved_work_asks(user, path, answer, stays, models):
    user.open(path)
    user.build("y ~ x")
    user.choose("File", "Quit")
    user.press(answer)
    assert (user.window.isVisible(), len(formulas(path))) == (stays, models)
    assert len(list(recovery_root().iterdir())) == stays


def test_reopening_the_same_file_after_saving_shows_what_was_saved(user, path):
    user.open(path)
    user.build("y ~ x")
    user.open(path)
    user.press("Save")
    assert len(user.session.document.models) == 2


def test_an_edit_made_during_a_save_is_still_unsaved(user, path, monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(files, "save_project", lambda *given: gate.wait(20) and save_project(*given))
    user.open(path)
    user.bench.commands["save"].trigger()
    user.session.edit("Remove", lambda document: replace(document, blocks=()), gate.set)
    user.wait()
    assert (user.window.isWindowModified(), len(open_project(path).document.blocks)) == (True, 2)


def full_disk(path, patch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    patch.setattr(os, "fsync", fail)


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (full_disk, "the disk is full"),
        (lambda path, _: path.chmod(0o444), "read-only"),
        (lambda path, _: shutil.rmtree(path.parent), "no longer there"),
    ],
)
def test_a_failed_save_keeps_the_window_open_and_offers_save_as(user, path, monkeypatch, mishap, cause):
    before, other = path.read_bytes(), path.parents[1] / "other.regdesk"
    user.open(path)
    user.build("y ~ x")
    with monkeypatch.context() as patch:
        mishap(path, patch)
        user.choose("File", "Quit")
        user.press("Save")
    assert cause in question(user)
    assert user.window.isVisible()
    assert not path.parent.exists() or [file.read_bytes() for file in path.parent.iterdir()] == [before]
    user.press("Save as…")
    name_file(user, other)
    assert (formulas(other)[-1], user.window.isVisible()) == ("y ~ x", False)


def test_replacing_someone_elses_changes_asks_first(user, path):
    user.open(path)
    user.choose("File", "Save")
    assert user.dialog() is None
    save_project(small_document().without_model(1), path)
    user.choose("File", "Save")
    assert ("Someone else" in question(user), formulas(path)) == (True, [])
    user.press("Replace it")
    assert formulas(path) == ["y ~ x + g"]


def test_what_is_rescued_from_a_newer_file_is_never_saved_over_it(user, path):
    rewrite(path, "project.json", lambda manifest: manifest.update(version=99))
    user.open(path)
    assert "newer regdesk" in question(user)
    user.press("Open what can be recovered")
    assert (user.session.table.row_count, user.window.isWindowModified()) == (12, True)
    user.choose("File", "Save")
    assert user.dialog(QFileDialog).selectedFiles()[0].endswith("trial recovered.regdesk")


def test_recovery_is_offered_even_when_the_start_opens_a_file(crashed, user, path):
    user.open(SWISS)
    assert "“trial”" in question(user)
    user.press("Recover")
    assert user.window.isWindowModified()
    assert plain(user.session.table) == plain(small_document().table)
    user.qtbot.waitUntil(lambda: not crashed.exists())
    assert len(states()) == 1
    user.choose("File", "Save")
    assert len(open_project(path).document.blocks) == 3


def test_recovery_can_be_put_off_and_then_deleted(crashed, user):
    user.wait()
    user.press("Cancel")
    user.choose("File", "Recover unsaved work")
    user.press("Delete it")
    assert not crashed.exists()
    user.choose("File", "Recover unsaved work")
    assert "no unsaved work" in question(user)


def test_work_that_was_put_off_outlasts_a_clean_exit(crashed, user):
    user.wait()
    user.press("Cancel")
    user.choose("File", "Quit")
    assert list(recovery_root().iterdir()) == [crashed]


def test_with_an_unwritable_home_it_works_and_says_that_recovery_is_off(unwritable, user, path):
    user.qtbot.waitUntil(user.window.banner.isVisible)
    user.open(path)
    assert user.window.banner.isVisible()
    assert user.window.banner.message.text().startswith("Recovery is off")
    signs = user.window.statusBar().findChildren(QLabel)
    assert "Recovery is off" in [sign.text() for sign in signs if sign.isVisible()]
    user.build("y ~ x")
    user.choose("File", "Save")
    assert formulas(path)[-1] == "y ~ x"


@pytest.mark.parametrize("data", ["d.csv", "../raw/d.csv", "raw/d.csv"])
@pytest.mark.parametrize("project", ["p.regdesk", "../p.regdesk", "../out/p.regdesk"])
def test_a_project_from_the_command_line_finds_its_data_file(user, tmp_path, monkeypatch, data, project):
    for folder in ("work/raw", "raw", "out"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    shutil.copy(RESOURCES / "examples" / "mtcars.csv", data)
    assert main(["fit", data, "mpg ~ wt", "--save", project]) == 0
    user.open((tmp_path / "work" / project).resolve())
    assert (tmp_path / "work" / data).samefile(user.session.document.source.path)
    assert not user.window.banner.isVisible()
