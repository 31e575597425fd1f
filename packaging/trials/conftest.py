import os
import subprocess

import pytest
from bundling.steps import need

from trials.desktop import Desktop


@pytest.fixture(scope="module")
def desktop():
    need({"Xvfb": "xvfb", "openbox": "openbox", "xdotool": "xdotool"})
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        display = f":{server.stdout.readline().strip()}"
        with subprocess.Popen(["openbox"], env={**os.environ, "DISPLAY": display}) as manager:
            yield Desktop(display)
            manager.kill()
        server.terminate()
