"""Preparing for worker threads."""

import sys
from types import SimpleNamespace

from regdesk.support import sharing
from regdesk.ui.shell import threads
from tests.helpers.stand_ins import Like


def test_the_switch_interval_survives_being_cut_to_milliseconds(qapp, monkeypatch):
    waits = []
    windows = Like(sys, platform="win32", setswitchinterval=lambda s: waits.append(int(1e6 * s) // 1000))
    monkeypatch.setattr(sharing, "sys", windows)
    monkeypatch.setattr(threads, "gc", SimpleNamespace(disable=lambda: None))
    threads.prepare_for_workers(None)
    assert waits == [1]
