import errno
import os
import sys
from pathlib import Path

import pytest

from regdesk.support.atomic import CannotWrite, write_bytes, writing

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.txt"
    path.write_bytes(b"old")
    return path


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize(
    ("owner", "step", "code", "cause"),
    [(os, "fsync", errno.ENOSPC, "disk is full"), (Path, "replace", errno.EIO, "system reported")],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(old, monkeypatch, owner, step, code, cause):
    monkeypatch.setattr(owner, step, failing(code))
    with pytest.raises(CannotWrite, match=cause):
        write_bytes(old, b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_the_old_file_stands_until_the_new_one_is_complete(old):
    with writing(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"new"]


def test_a_read_only_file_a_folder_and_a_vanished_folder_are_refused(old):
    old.chmod(0o444)
    for path, cause in ((old, "read-only"), (old.parent, "ordinary"), (old.parent / "a" / "b", "no longer")):
        with pytest.raises(CannotWrite, match=cause):
            write_bytes(path, b"new")
    assert old.read_bytes() == b"old"


def test_a_rename_that_is_blocked_for_a_moment_is_tried_again(old, monkeypatch):
    attempts = [Path.replace, failing(errno.EACCES)]
    monkeypatch.setattr(Path, "replace", lambda *paths: attempts.pop()(*paths))
    write_bytes(old, b"new")
    assert old.read_bytes() == b"new"


@posix
def test_links_and_permissions_are_kept(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old)
    write_bytes(link, b"new")
    assert (link.is_symlink(), old.read_bytes(), old.stat().st_mode & 0o777) == (True, b"new", 0o640)


def test_what_a_crash_left_is_cleared_by_a_later_write(old):
    with writing(old) as file:
        left = Path(file.name)
    left.write_bytes(b"half")
    os.utime(left, (0, 0))
    write_bytes(old, b"new")
    assert list(old.parent.iterdir()) == [old]
