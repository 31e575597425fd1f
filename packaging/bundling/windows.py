"""The portable zip and the installer, which hold the same folder. Both are built on Linux."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bundling.runtime import assemble, ingredients
from bundling.steps import PACKAGING, VERSION, cached, deliver, files_in, need, run
from bundling.targets import LINUX, WINDOWS

_FILES = PACKAGING / "windows"
COMPILER = "x86_64-w64-mingw32-gcc"


def build() -> list[Path]:
    need({"objdump": "binutils", "makensis": "nsis", COMPILER: "gcc-mingw-w64-x86-64-win32"})
    folder = cached("windows", [*ingredients(WINDOWS, LINUX), Path(__file__)], _make_folder)
    packed = cached("windows-packages", [folder], lambda out: _pack(folder, out))
    return [deliver(package) for package in sorted(packed.glob("regdesk*"))]


def _make_folder(parent: Path) -> None:
    folder = parent / "regdesk"
    assemble(WINDOWS, folder, LINUX)
    resources = parent / "resources.o"
    version = (f"-DVERSION={VERSION}", f"-DVERSION_NUMBERS={VERSION.replace('.', ',')},0")
    run("x86_64-w64-mingw32-windres", *version, "launcher.rc", resources, cwd=_FILES)
    (folder / "bin").mkdir()
    for program, kind in (("regdesk.exe", "-mwindows"), ("bin/regdesk.exe", "-DCONSOLE")):
        # Python's own program has a stack of this size, and its limit on recursion counts on that.
        options = ("-Os", "-s", "-Wall", "-Werror", "-municode", "-Wl,--stack,4000000", kind)
        run(COMPILER, *options, _FILES / "launcher.c", resources, "-o", folder / program)


def _pack(parent: Path, out: Path) -> None:
    out.mkdir()
    with ThreadPoolExecutor() as pool:
        installer = pool.submit(make_installer, parent / "regdesk", out)
        shutil.make_archive(str(out / f"regdesk-{VERSION}-windows-portable"), "zip", parent, "regdesk")
        installer.result()


def make_installer(folder: Path, out: Path, version: str = VERSION) -> None:
    removals = out / "removals.nsh"
    removals.write_text("".join(_removal(path, folder) for path in sorted(folder.rglob("*"), reverse=True)))
    values = {
        "VERSION": version,
        "FOLDER": folder,
        "KILOBYTES": sum(file.stat().st_size for file in files_in(folder)) // 1024,
        "REMOVALS": removals,
        "OUT": out / f"regdesk-{version}-windows-setup.exe",
    }
    run("makensis", "-V2", *(f"-D{name}={value}" for name, value in values.items()), _FILES / "installer.nsi")


def _removal(path: Path, folder: Path) -> str:
    """RMDir leaves a folder that still holds something of the user's."""
    inside = "\\".join(path.relative_to(folder).parts).replace("$", "$$")
    return f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{inside}"\n'
