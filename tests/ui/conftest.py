import gc
import logging

import pytest

from tests.helpers.window import User


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Settings, logs and recovery files go to a folder of the test's own."""
    folder = tmp_path / "home"
    for name in (
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
        "XDG_CACHE_HOME",
        "WIN_PD_OVERRIDE_LOCAL_APPDATA",
    ):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def user(qtbot, home, caplog):
    """A user in front of a new window, at the start screen."""
    # As in the program, garbage is collected on the GUI thread only.
    gc.disable()
    person = User(qtbot)
    yield person
    person.leave()
    gc.collect(1)
    gc.enable()
    faults = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not [record.exc_text or record.message for record in faults]
