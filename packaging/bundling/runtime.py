"""A Python with regdesk's libraries, which seldom changes, and regdesk on top of it."""

import shutil
import tomllib
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from from_source import CONSTRAINTS, ROOT

from bundling import binaries, licences, pruning
from bundling.steps import PACKAGING, VERSION, cached, conda_packages, link_tree, run, uv, wheel

PYTHON = "3.12"
_RECIPE = ("binaries", "licences", "pruning", "runtime", "targets")


@dataclass(frozen=True)
class Target:
    name: str
    conda_platform: str
    wheel_platform: str
    library: str
    extensions: str
    add_interpreter: Callable[[Path, Path], object]
    """From the conda packages, into the bundle's folder `runtime`."""
    from_system: str
    """A pattern for the shared libraries that every such machine has."""
    also_from: tuple[str, ...] = ()
    """Further lists in runtime.toml that `add_interpreter` draws on."""

    def packages(self) -> Path:
        return conda_packages(self.name, self.conda_platform)


def add_unix_interpreter(packages: Path, runtime: Path) -> None:
    (runtime / "bin").mkdir()
    shutil.copy(packages / f"bin/python{PYTHON}", runtime / "bin/regdesk")
    wanted = [name for binary in binaries.binaries_in(runtime) for name in binaries.needs(binary)]
    binaries.gather(wanted, [packages / "lib"], runtime / "lib")


def assemble(target: Target, folder: Path, host: Target) -> None:
    """Everything but the launchers. `host` is the target that runs on this machine."""
    link_tree(runtime_for(target, host), folder)
    site = folder / "runtime" / target.library / "site-packages"
    with zipfile.ZipFile(wheel()) as archive:
        archive.extractall(site)
    _compile(site / "regdesk", folder, host)
    (folder / "runtime/regdesk-runtime.txt").write_text(f"Python {PYTHON} for regdesk {VERSION} alone.\n")
    shutil.copy(ROOT / "LICENSE", folder / "licences/LICENSE.txt")
    shutil.copy(PACKAGING / "defaults.example.ini", folder)


def ingredients(target: Target, host: Target) -> list[Path]:
    """What `assemble` depends on."""
    return [runtime_for(target, host), wheel(), PACKAGING / "defaults.example.ini", PACKAGING / target.name]


def runtime_for(target: Target, host: Target) -> Path:
    conda = [target.packages(), *(conda_packages(group, target.conda_platform) for group in target.also_from)]

    def make(folder: Path) -> None:
        runtime = folder / "runtime"
        for part in dict.fromkeys((target.library, target.extensions)):
            shutil.copytree(conda[0] / part, runtime / part, dirs_exist_ok=True)
        pruning.prune_python(runtime / target.library, runtime / target.extensions)
        target.add_interpreter(conda[0], runtime)
        site = runtime / target.library / "site-packages"
        _install_libraries(target, site)
        pruning.prune_packages(site)
        binaries.check_complete(runtime, target.from_system)
        licences.write_licences(folder / "licences", site, conda)
        _compile(runtime / target.library, folder, host)

    recipe = [PACKAGING / "bundling" / f"{name}.py" for name in _RECIPE]
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    inputs = [*conda, *recipe, PACKAGING / "licences", CONSTRAINTS, *requirements]
    return cached(f"{target.name}-runtime", inputs, make)


def _install_libraries(target: Target, site: Path) -> None:
    platform = ("--python-version", PYTHON, "--python-platform", target.wheel_platform)
    wanted = ("--requirement", ROOT / "pyproject.toml", "--constraint", CONSTRAINTS)
    uv("pip", "install", "--target", site, "--link-mode", "copy", "--no-build", *platform, *wanted)


def _compile(sources: Path, bundle: Path, host: Target) -> None:
    """Users cannot write to the folder, and copying changes file times, so the bytecode is never checked."""
    python = host.packages() / f"bin/python{PYTHON}"
    options = ("-q", "-j0", "--invalidation-mode", "unchecked-hash", "-s", bundle)
    run(python, "-I", "-W", "ignore", "-m", "compileall", *options, sources)
