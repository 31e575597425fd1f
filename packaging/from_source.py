"""Set regdesk up from this checkout, then open it or test it. Needs only Python 3.11 or later.

python3 packaging/from_source.py [FILE]     open the window
python3 packaging/from_source.py --test     run the tests
python3 packaging/from_source.py --setup    only install, with the tools that check the code
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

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


def install_debian_packages(packages: "list[str]") -> None:
    """An administrator gets them installed; anyone else is told the exact command."""
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(system_libraries().how_to_install(packages))
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    run("apt-get", "update", "-qq")
    run("apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages)


def system_libraries() -> ModuleType:
    """It needs nothing but Python, so it is loaded straight from the checkout."""
    sys.path.insert(0, str(ROOT))
    return importlib.import_module("regdesk.ui.system_libraries")


def install_system_packages(on_screen: bool) -> None:
    packages = system_libraries().missing_packages(on_screen)
    # Debian and Ubuntu keep this part of Python in a package of its own.
    if not importlib.util.find_spec("ensurepip"):
        packages.insert(0, f"python3.{sys.version_info.minor}-venv")
    if packages:
        install_debian_packages(packages)


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("regdesk needs Python 3.11 or later.")
    mode = arguments[0] if arguments else ""
    install_system_packages(on_screen=mode not in EXTRAS and "DISPLAY" in os.environ)
    install_python_packages(EXTRAS.get(mode, ""))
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
