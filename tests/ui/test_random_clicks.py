"""No exception, hang or Qt warning, whatever is clicked. For the long run, set REGDESK_CLICKS=10000."""

import os
import sys

from tests.helpers.clicker import Clicker


def test_random_clicks(user, tmp_path, monkeypatch):
    (folder := tmp_path / "files").mkdir()
    clicker = Clicker(user, int(os.environ.get("REGDESK_SEED", 1)), folder)
    record = sys.excepthook

    def record_with_actions(kind, error, traceback):
        error.add_note(f"after: {list(clicker.recent)}")
        record(kind, error, traceback)

    monkeypatch.setattr(sys, "excepthook", record_with_actions)
    clicker.run(int(os.environ.get("REGDESK_CLICKS", 400)))
    user.wait()
    print("Actions in each form:", dict(clicker.forms))
    assert user.window.isVisible()
