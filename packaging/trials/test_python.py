"""For people who have Python: each in a new environment, away from the checkout."""

import os
import sys

import pytest
from bundling.steps import deliver, uv, wheel
from from_source import CONSTRAINTS, ROOT

from trials.desktop import assert_passed, output_of


def last_commit():
    return f"git+{ROOT.as_uri()}@{output_of('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"


@pytest.mark.parametrize("source", [lambda: deliver(wheel()), last_commit], ids=["wheel", "git"])
def test_it_installs_and_passes_its_self_test(source, tmp_path):
    uv("venv", "--python", sys.executable, tmp_path / "python")
    uv("pip", "install", "--python", tmp_path / "python", "--constraint", CONSTRAINTS, source())
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    report = output_of(tmp_path / "python/bin/regdesk", "--self-test", cwd=tmp_path, env=environment)
    assert_passed(report, "offscreen")
