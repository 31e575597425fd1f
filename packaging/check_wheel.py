"""Build the wheel, unpack it away from the checkout, and run its self-test."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

with tempfile.TemporaryDirectory() as folder:
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    (wheel,) = Path(folder).glob("regdesk-*.whl")
    site = Path(folder) / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    command = [site / "bin" / "regdesk", "--self-test"]
    subprocess.run(command, check=True, cwd=folder, env={**os.environ, "PYTHONPATH": str(site)})
