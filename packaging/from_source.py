"""Set regdesk up from this checkout, then open it or test it. Needs only Python 3.11 or later.

python3 packaging/from_source.py [FILE]     open the window
python3 packaging/from_source.py --test     run the tests
python3 packaging/from_source.py --setup    only install, with the tools that check the code
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
EXTRAS = {"--test": "[test]", "--setup": "[test,check]"}


def run(*command: object) -> None:
    if status := subprocess.run([str(word) for word in command]).returncode:
        sys.exit(status)


def install_python_packages(extras: str) -> None:
    """Once for each state of the requirements, so that later starts need no network."""
    requirements = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + extras.encode()
    done = ENVIRONMENT / f"installed-{hashlib.sha256(requirements).hexdigest()[:12]}"
    if done.exists():
        return
    print("Setting up regdesk in .venv. This takes a minute or two, the first time only.", flush=True)
    run(sys.executable, "-m", "venv", ENVIRONMENT)
    run(
        PYTHON,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--constraint",
        CONSTRAINTS,
        "--editable",
        f"{ROOT}{extras}",
    )
    done.touch()


def install_system_libraries(on_screen: bool) -> None:
    """An administrator gets them installed; anyone else is told the exact command."""
    sys.path.insert(0, str(ROOT))
    from regdesk.ui.system_libraries import how_to_install, missing_packages

    if not (packages := missing_packages(on_screen)):
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(how_to_install(packages))
    run("apt-get", "update", "-qq")
    run("apt-get", "install", "-y", "-qq", *packages)


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("regdesk needs Python 3.11 or later.")
    mode = arguments[0] if arguments else ""
    install_python_packages(EXTRAS.get(mode, ""))
    install_system_libraries(on_screen=mode not in EXTRAS and "DISPLAY" in os.environ)
    if mode == "--test":
        os.chdir(ROOT)
        run(
            PYTHON,
            "-m",
            "pytest",
            "--numprocesses=auto",
            "--maxprocesses=4",
            "--dist=loadfile",
            *arguments[1:],
        )
    elif mode != "--setup":
        run(PYTHON, "-m", "regdesk", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
