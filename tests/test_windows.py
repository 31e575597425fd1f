"""Windows' ways, each played by a stand-in, since Windows itself is not at hand."""

import errno
import io
import json
import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from regdesk.cli import main as cli
from regdesk.cli import self_test
from regdesk.data.writers import FORMATS, write_table
from regdesk.project.recovery.store import Store, find_abandoned
from regdesk.support import folders
from regdesk.support.errors import UserError
from regdesk.ui.shell import threads
from tests.helpers.models import case
from tests.helpers.paths import CASES


class _Like:
    """A module with some of its names changed."""

    def __init__(self, module, **changed):
        self._module = module
        vars(self).update(changed)

    def __getattr__(self, name):
        return getattr(self._module, name)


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
    monkeypatch.setattr(tempfile, "_os", _Like(os, name="nt"))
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


def test_the_self_test_reports_a_denied_temporary_folder(denied, capsys):
    assert self_test.run() == self_test.FAILED
    assert "FAILED  The folder for temporary files" in capsys.readouterr().out


@pytest.mark.parametrize(("platform", "is_owner_only"), [("win32", False), ("linux", True)])
def test_no_folder_gets_an_owner_only_access_list(tmp_path, monkeypatch, platform, is_owner_only):
    modes, make = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: (modes.append(mode), make(path, mode)))
    monkeypatch.setattr(folders, "sys", _Like(sys, platform=platform))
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


def test_the_switch_interval_survives_being_cut_to_milliseconds(qapp, monkeypatch):
    waits = []
    windows = _Like(sys, platform="win32", setswitchinterval=lambda s: waits.append(int(1e6 * s) // 1000))
    monkeypatch.setattr(threads, "sys", windows)
    monkeypatch.setattr(threads, "gc", SimpleNamespace(disable=lambda: None))
    threads.prepare_for_workers(None)
    assert waits == [1]


class _ClosedPipe(io.RawIOBase):
    def writable(self):
        return True

    def write(self, content):
        raise OSError(errno.EINVAL, "Invalid argument")


def test_a_closed_pipe_ends_quietly(monkeypatch):
    monkeypatch.setattr(cli, "sys", _Like(sys, platform="win32"))
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BufferedWriter(_ClosedPipe())))
    assert cli.main(["describe", str(CASES / "clean.csv")]) == 0
    assert pipe.closed


def test_json_survives_the_code_page_of_powershell(tmp_path, capsys):
    (data := tmp_path / "d.csv").write_text("y,größe\n1,2\n3,5\n4,6\n", encoding="utf-8")
    assert cli.main(["fit", str(data), "y ~ größe", "--json"]) == 0
    captured = json.loads(capsys.readouterr().out.encode().decode("cp437"))
    assert captured["summary"]["coefficients"][1]["term"] == "größe"
