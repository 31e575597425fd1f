"""What each system's Python consists of."""

import shutil
from pathlib import Path

from from_source import system_libraries

from bundling import binaries
from bundling.runtime import PYTHON, Target, add_unix_interpreter
from bundling.steps import conda_packages, need, run

_FONTS = Path("/usr/share/fonts/truetype/dejavu")


def _add_linux_interpreter(packages: Path, runtime: Path) -> None:
    need({str(_FONTS / "DejaVuSans.ttf"): "fonts-dejavu-core"})
    add_unix_interpreter(packages, runtime)
    run("strip", runtime / "bin/regdesk", *binaries.binaries_in(runtime))
    spares = conda_packages("spares", "linux-64") / "lib"
    binaries.gather(system_libraries().libraries(on_screen=True), [spares], runtime / "lib/spares")
    (runtime / "fonts").mkdir()
    for name in ("Sans", "Sans-Bold", "SansMono", "SansMono-Bold", "Serif", "Serif-Bold"):
        shutil.copy(_FONTS / f"DejaVu{name}.ttf", runtime / "fonts")
    shutil.copy("/usr/share/doc/fonts-dejavu-core/copyright", runtime / "fonts/LICENSE.txt")


LINUX = Target(
    "linux",
    "linux-64",
    "x86_64-manylinux_2_34",
    f"lib/python{PYTHON}",
    f"lib/python{PYTHON}/lib-dynload",
    _add_linux_interpreter,
    # Without CUPS, Qt prints to a file only.
    r"ld-linux.*|lib(c|m|dl|pthread|rt|util|resolv|gcc_s|stdc\+\+|cups)\.so\.\d",
    ("spares",),
)


def _add_windows_interpreter(packages: Path, runtime: Path) -> None:
    library = f"python{PYTHON.replace('.', '')}"
    wanted = [name for binary in binaries.binaries_in(runtime) for name in binaries.needs(binary)]
    microsoft = [file.name for pattern in ("vcruntime140*", "msvcp140*") for file in packages.glob(pattern)]
    sources = [packages, packages / "Library/bin"]
    binaries.gather([f"{library}.dll", "python3.dll", *microsoft, *wanted], sources, runtime)
    # With this file, Python heeds neither the registry nor the environment.
    (runtime / f"{library}._pth").write_text("Lib\nDLLs\nLib/site-packages\n")


WINDOWS = Target(
    "windows",
    "win-64",
    "x86_64-pc-windows-msvc",
    "Lib",
    "DLLs",
    _add_windows_interpreter,
    r"(api-ms-win-.*|advapi32|authz|bcrypt|bcryptprimitives|comdlg32|crypt32|d3d9|d3d11|d3d12|dwmapi|dwrite|dxgi"
    r"|gdi32|icuuc|imm32|iphlpapi|kernel32|dbghelp|mpr|mscms|secur32|netapi32|ntdll|ole32|oleaut32|pdh|powrprof|psapi|rpcrt4"
    r"|setupapi|shell32|shlwapi|uiautomationcore|user32|userenv|uxtheme|version|winmm|ws2_32|wtsapi32)\.dll"
    r"|winspool\.drv",
)

MACOS = Target(
    "macos",
    "osx-arm64",
    "aarch64-apple-darwin",
    LINUX.library,
    LINUX.extensions,
    add_unix_interpreter,
    # The system's libraries are named by their full paths, which `binaries.needs` passes over.
    "",
)
