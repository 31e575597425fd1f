"""The command line, with stand-ins for Windows' pipes and code pages."""

import errno
import io
import json
import sys

from regdesk.cli import main as cli
from tests.helpers.paths import CASES
from tests.helpers.stand_ins import Like


class _ClosedPipe(io.RawIOBase):
    def writable(self):
        return True

    def write(self, content):
        raise OSError(errno.EINVAL, "Invalid argument")


def test_a_closed_pipe_ends_quietly(monkeypatch):
    monkeypatch.setattr(cli, "sys", Like(sys, platform="win32"))
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BufferedWriter(_ClosedPipe())))
    assert cli.main(["describe", str(CASES / "clean.csv")]) == 0
    assert pipe.closed


def test_json_survives_the_code_page_of_powershell(tmp_path, capsys):
    (data := tmp_path / "d.csv").write_text("y,größe\n1,2\n3,5\n4,6\n", encoding="utf-8")
    assert cli.main(["fit", str(data), "y ~ größe", "--json"]) == 0
    captured = json.loads(capsys.readouterr().out.encode().decode("cp437"))
    assert captured["summary"]["coefficients"][1]["term"] == "größe"
