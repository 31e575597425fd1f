"""Running tools, fetching pinned packages, and not doing either twice."""

import fcntl
import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import time
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path

from from_source import CONSTRAINTS, ROOT, install_debian_packages

PACKAGING = ROOT / "packaging"
BUILD = ROOT / "build"
DIST = ROOT / "dist"
VERSION: str = runpy.run_path(str(ROOT / "regdesk" / "__init__.py"))["__version__"]
LARGEST_DOWNLOAD = 150_000_000


def run(*command: object, cwd: Path | None = None) -> None:
    subprocess.run([str(word) for word in command], check=True, cwd=cwd)


def need(packages: dict[str, str]) -> None:
    """Programs or files, each with its Debian package."""
    missing = {
        package for name, package in packages.items() if not (shutil.which(name) or Path(name).is_file())
    }
    if missing:
        install_debian_packages(sorted(missing))


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def link_tree(source: Path, destination: Path) -> None:
    """A copy that takes no time or room. Never write into its files."""
    shutil.copytree(source, destination, copy_function=os.link, dirs_exist_ok=True)


def cached(name: str, inputs: Iterable[Path | str], make: Callable[[Path], object]) -> Path:
    """The folder build/NAME, which `make` creates anew when an input has changed."""
    folder, stamp = BUILD / name, _stamp(BUILD / name)
    digest = hashlib.sha256()
    for each in inputs:
        digest.update(each.encode() if isinstance(each, str) else _content(each))
    stamp.parent.mkdir(parents=True, exist_ok=True)
    with stamp.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder.is_dir() and stamp.exists() and stamp.read_text() == digest.hexdigest()):
            started = time.monotonic()
            remove([stamp, folder])
            make(folder)
            stamp.write_text(digest.hexdigest())
            print(f"made build/{name} in {time.monotonic() - started:.0f} s", flush=True)
    return folder


def _stamp(folder: Path) -> Path:
    return BUILD / "stamps" / folder.name


def _content(path: Path) -> bytes:
    if path.is_file():
        return path.read_bytes()
    if path.parent == BUILD:
        return _stamp(path).read_bytes()
    return b"".join(file.read_bytes() for file in files_in(path))


def uv(*arguments: object) -> None:
    def install(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", "--quiet", "--constraint", CONSTRAINTS, "uv")

    run(cached("uv", [CONSTRAINTS], install) / "bin/uv", "--quiet", *arguments)


def conda_packages(group: str, platform: str) -> Path:
    """One of the lists in runtime.toml, unpacked."""
    pins = tomllib.loads((PACKAGING / "runtime.toml").read_text())[group]

    def install(folder: Path) -> None:
        if not shutil.which("micromamba"):
            sys.exit("The packages are built with micromamba. Install it, then run this again.")
        where = ("--prefix", folder, "--relocate-prefix", "/usr", "--platform", platform)
        channel = ("--override-channels", "--channel", "conda-forge")
        run("micromamba", "create", "--yes", "--quiet", "--no-deps", *where, *channel, *pins)

    return cached(f"conda-{group}", [platform, *pins], install)


def wheel() -> Path:
    def make(folder: Path) -> None:
        uv("build", "--wheel", "--build-constraint", CONSTRAINTS, "--out-dir", folder, ROOT)

    sources = [file for name in ("regdesk", "resources", "docs") for file in files_in(ROOT / name)]
    sources = [file for file in sources if file.suffix != ".pyc"]
    inputs = [*sources, *map(str, sources), *(ROOT / name for name in ("pyproject.toml", "README.md"))]
    return next(cached("wheel", inputs, make).glob("*.whl"))


def deliver(package: Path) -> Path:
    size = package.stat().st_size
    if size > LARGEST_DOWNLOAD:
        sys.exit(f"{package.name} is {size / 1e6:.0f} MB, and the limit is {LARGEST_DOWNLOAD / 1e6:.0f}.")
    DIST.mkdir(exist_ok=True)
    remove([DIST / package.name])
    os.link(package, DIST / package.name)
    print(f"dist/{package.name}  {size / 1e6:.0f} MB", flush=True)
    return DIST / package.name
