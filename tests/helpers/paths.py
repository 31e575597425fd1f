"""Where test inputs live, and skipping for those that a machine lacks."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
VERSIONS = CASES.parent / "project" / "versions"
EVERYTHING = VERSIONS / "2-everything.regdesk"
"""Simulated mice, with every kind of model, reshaping step, edit and style."""
READING_FAULTS = ROOT / "tests" / "faults" / "reading"
SHARED = ROOT.parent / "shared"


def skip_unless(present, reason):
    """CI sets REGDESK_ALL_TESTS, so that nothing is skipped there unnoticed."""
    if not present:
        (pytest.fail if os.environ.get("REGDESK_ALL_TESTS") else pytest.skip)(reason)


def shared(relative):
    """A third-party file, which the project may read but not hold."""
    skip_unless((SHARED / relative).exists(), f"needs ../shared/{relative}")
    return SHARED / relative
