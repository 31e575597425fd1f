"""Which shared libraries a program asks for. objdump reads the formats of all three systems."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from bundling.steps import files_in

_BINARY = re.compile(r".*\.(so(\.[0-9.]+)?|dll|pyd|exe|dylib)")
_NEEDS = re.compile(r"(?:NEEDED +|DLL Name: |LC_LOAD_DYLIB\s+cmdsize \d+\s+name @\S*/)(\S+)")


def binaries_in(folder: Path) -> list[Path]:
    return [file for file in files_in(folder) if _BINARY.fullmatch(file.name)]


def needs(binary: Path) -> list[str]:
    return _NEEDS.findall(subprocess.check_output(["objdump", "-p", binary], text=True, errors="replace"))


def gather(names: Iterable[str], sources: Sequence[Path], destination: Path) -> None:
    """Copy those of these libraries that `sources` have, and in turn the ones that they need."""
    destination.mkdir(parents=True, exist_ok=True)
    for name in names:
        source = next((folder / name for folder in sources if (folder / name).is_file()), None)
        if source and not (destination / name).exists():
            shutil.copy(source, destination / name)
            gather(needs(source), sources, destination)


def check_complete(folder: Path, from_system: str) -> None:
    """The machine that runs the tests may have a library that a lab's machines lack."""
    present = {file.name.lower() for file in files_in(folder)}
    lacking = [
        f"{binary.relative_to(folder)} needs {name}"
        for binary in binaries_in(folder)
        for name in needs(binary)
        if name.lower() not in present and not re.fullmatch(from_system, name.lower())
    ]
    if lacking:
        sys.exit("\n".join(["The bundle lacks some libraries:", *lacking]))
