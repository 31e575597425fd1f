"""Folders and temporary files, with stand-ins for Windows' access lists."""

import errno
import io
import os
import sys
import tempfile
from pathlib import Path

import pytest

from regdesk.cli import main as cli
from regdesk.cli import self_test
from regdesk.data.writers import FORMATS, write_table
from regdesk.project.recovery.store import Store, find_abandoned
from regdesk.results.plots import Axis, Plot
from regdesk.support import folders
from regdesk.support.errors import UserError
from regdesk.ui.features.output.drawing import report_drawing
from tests.helpers.models import case
from tests.helpers.stand_ins import Like


@pytest.fixture
def denied(tmp_path, monkeypatch):
    """The place for temporary files. Its access list allows nothing new, though `os.access` says it does."""
    folder, tries = tmp_path / "denied", []
    folder.mkdir()

    def refusing(real):
        def create(path, *arguments, **named):
            if not isinstance(path, int) and Path(path).is_relative_to(folder):
                tries.append(path)
                assert len(tries) < 50, "this would go on for two billion tries"
                raise PermissionError(errno.EACCES, "Access is denied", str(path))
            return real(path, *arguments, **named)

        return create

    for module, name in ((os, "open"), (os, "mkdir"), (io, "open")):
        monkeypatch.setattr(module, name, refusing(getattr(module, name)))
    monkeypatch.setattr(tempfile, "_os", Like(os, name="nt"))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_the_stand_in_keeps_tempfile_trying(denied):
    with pytest.raises(AssertionError, match="two billion"):
        tempfile.mkstemp()


def test_a_denied_recovery_folder_is_given_up_at_once(denied):
    assert find_abandoned(denied).abandoned == []
    with pytest.raises(PermissionError):
        Store(denied).check_in()


@pytest.mark.parametrize("suffix", FORMATS)
def test_exports_do_not_hang_on_a_denied_temporary_folder(denied, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    if suffix in ("sav", "dta"):
        with pytest.raises(UserError, match="temporary files"):
            write_table(case("clean.csv"), path)
    else:
        write_table(case("clean.csv"), path)
        assert path.stat().st_size


def test_a_report_s_figures_need_no_temporary_folder(denied, qapp):
    assert report_drawing(Plot("Empty", Axis("x"), Axis("y"), ())).png.startswith(b"\x89PNG")


def test_a_drawing_that_a_full_disk_cut_short_is_left_out(qapp, monkeypatch):
    plot, read_whole = Plot("Empty", Axis("x"), Axis("y"), ()), Path.read_bytes
    assert report_drawing(plot).svg
    monkeypatch.setattr(Path, "read_bytes", lambda path: read_whole(path)[:-20])
    assert not report_drawing(plot).svg


def test_the_self_test_reports_a_denied_temporary_folder(denied, capsys):
    assert self_test.run() == self_test.FAILED
    assert "FAILED  The folder for temporary files" in capsys.readouterr().out


@pytest.mark.parametrize(("platform", "is_owner_only"), [("win32", False), ("linux", True)])
def test_no_folder_gets_an_owner_only_access_list(tmp_path, monkeypatch, platform, is_owner_only):
    modes, make = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: (modes.append(mode), make(path, mode)))
    monkeypatch.setattr(folders, "sys", Like(sys, platform=platform))
    Store(tmp_path / "recovery").check_in()
    with folders.scratch_folder() as scratch:
        assert scratch.is_dir()
    assert not scratch.exists()
    assert {mode == 0o700 for mode in modes} == {is_owner_only}


def test_only_one_module_makes_folders_or_temporary_files():
    sources = Path(cli.__file__).parents[1].rglob("*.py")
    words = ("import tempfile", "from tempfile", "mkdir(", "makedirs(")
    makers = [path.name for path in sources if any(map(path.read_text(encoding="utf-8").count, words))]
    assert makers == ["folders.py"]
