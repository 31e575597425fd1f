"""The portable archive and the .deb, which hold the same folder."""

import shutil
from pathlib import Path

from from_source import ROOT

from bundling.runtime import assemble, ingredients
from bundling.steps import PACKAGING, VERSION, cached, deliver, files_in, link_tree, need, run
from bundling.targets import LINUX

_FILES = PACKAGING / "linux"


def build() -> list[Path]:
    need({"objdump": "binutils", "xz": "xz-utils", "dpkg-deb": "dpkg"})
    folder = cached("linux", [*ingredients(LINUX, LINUX), Path(__file__)], _make_folder)
    packed = cached("linux-packages", [folder], lambda out: _pack(folder, out))
    return [deliver(package) for package in sorted(packed.glob("regdesk*"))]


def _make_folder(parent: Path) -> None:
    folder = parent / "regdesk"
    assemble(LINUX, folder, LINUX)
    shutil.copy(_FILES / "regdesk", folder)
    shutil.copy(_FILES / "fonts.conf", folder / "runtime/fonts")
    run("chmod", "-R", "u=rwX,go=rX", parent)


def _pack(parent: Path, out: Path) -> None:
    out.mkdir()
    archive = out / f"regdesk-{VERSION}-linux-x86_64.tar.xz"
    owner = ("--owner=0", "--group=0", "--numeric-owner")
    run("tar", "-c", "-I", "xz -T0 -2", "--sort=name", *owner, "-f", archive, "regdesk", cwd=parent)
    root = out / "root"
    _lay_out_deb(parent / "regdesk", root)
    run("dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", root, out)


def _lay_out_deb(folder: Path, root: Path) -> None:
    link_tree(folder, root / "opt/regdesk")
    for source, place in (
        (_FILES / "regdesk.desktop", "usr/share/applications/regdesk.desktop"),
        (_FILES / "regdesk.xml", "usr/share/mime/packages/regdesk.xml"),
        (ROOT / "resources/icons/regdesk.svg", "usr/share/icons/hicolor/scalable/apps/regdesk.svg"),
        (ROOT / "LICENSE", "usr/share/doc/regdesk/copyright"),
    ):
        (root / place).parent.mkdir(parents=True)
        shutil.copyfile(source, root / place)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/regdesk").symlink_to("/opt/regdesk/regdesk")
    kilobytes = sum(file.stat().st_size for file in files_in(root)) // 1024
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text(
        (_FILES / "control").read_text().format(version=VERSION, size=kilobytes)
    )
    run("chmod", "-R", "u=rwX,go=rX", root)
