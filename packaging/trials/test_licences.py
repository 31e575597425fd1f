import re

import pytest
from bundling.licences import is_gpl_only
from bundling.runtime import runtime_for
from bundling.targets import LINUX, WINDOWS


def test_the_build_knows_which_licences_to_refuse():
    refused = ["GPL-3.0-only", "AGPL-3.0-or-later", "GPL-2.0-only OR GPL-3.0-only", "MIT AND GPL-2.0-only"]
    allowed = ["LGPL-3.0-only OR GPL-2.0-only", "AFL-2.1 OR GPL-2.0-or-later", "LGPL-2.1-or-later", "MIT"]
    assert list(filter(is_gpl_only, refused + allowed)) == refused


@pytest.mark.parametrize("target", [LINUX, WINDOWS], ids=["linux", "windows"])
def test_every_part_has_its_licence_text_and_no_gpl_module_ships(target):
    folder = runtime_for(target, LINUX)
    index = (folder / "licences/README.txt").read_text()
    parts = set(re.findall(r"^(\S+) \d\S*: ", index, re.MULTILINE))
    assert {"numpy", "python", "pyarrow"} <= parts
    # The index itself speaks for these, and FreeType's text is under its usual name.
    explained = {"PySide6_Essentials", "shiboken6", "libsqlite", "libfreetype6"}
    assert {part for part in parts if not (folder / "licences" / part).is_dir()} <= explained
    unwanted = re.compile("readline|gdbm|Timeline|Compositor|VirtualKeyboard|Qt6?(Network|Qml|Quick|Lottie)")
    assert not [path for path in folder.rglob("*") if unwanted.search(path.name)]
