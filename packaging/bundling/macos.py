"""regdesk.app for Apple silicon, in a disk image. UNTESTED: this has never been run on a Mac."""

import os
import plistlib
import shutil
import sys
from pathlib import Path

from bundling.binaries import binaries_in
from bundling.runtime import assemble, ingredients
from bundling.steps import PACKAGING, VERSION, cached, deliver, run
from bundling.targets import MACOS

_FILES = PACKAGING / "macos"
_OLDEST_SYSTEM = "14.0"
_PROJECT = "org.regdesk.project"
_INFO = {
    "CFBundleName": "regdesk",
    "CFBundleIdentifier": "org.regdesk.regdesk",
    "CFBundleExecutable": "regdesk",
    "CFBundleIconFile": "regdesk.icns",
    "CFBundlePackageType": "APPL",
    "CFBundleVersion": VERSION,
    "CFBundleShortVersionString": VERSION,
    "LSMinimumSystemVersion": _OLDEST_SYSTEM,
    "NSHighResolutionCapable": True,
    "CFBundleDocumentTypes": [{"CFBundleTypeRole": "Editor", "LSItemContentTypes": [_PROJECT]}],
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _PROJECT,
            "UTTypeDescription": "regdesk project",
            "UTTypeConformsTo": ["public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": ["regdesk"]},
        }
    ],
}


def build() -> list[Path]:
    if sys.platform != "darwin":
        sys.exit("The macOS app can be built only on a Mac, with Apple's command line tools.")
    os.environ["MACOSX_DEPLOYMENT_TARGET"] = _OLDEST_SYSTEM
    folder = cached("macos", [*ingredients(MACOS, MACOS), Path(__file__)], _make_image)
    return [deliver(image) for image in folder.glob("*.dmg")]


def _make_image(out: Path) -> None:
    app = out / "image/regdesk.app"
    contents = app / "Contents"
    assemble(MACOS, out / "assembled", MACOS)
    # A true copy, since signing writes into the files.
    shutil.copytree(out / "assembled", contents / "Resources")
    (contents / "Info.plist").write_bytes(plistlib.dumps(_INFO))
    (contents / "MacOS").mkdir()
    shutil.copy(_FILES / "regdesk", contents / "MacOS")
    # macOS takes the name and icon of a program from the bundle whose folder MacOS holds it.
    (contents / "Resources/runtime/bin/regdesk").rename(contents / "MacOS/python")
    run("sips", "-s", "format", "icns", _FILES / "regdesk.png", "--out", contents / "Resources/regdesk.icns")
    run("codesign", "--force", "--sign", "-", *binaries_in(contents), contents / "MacOS/python", app)
    run(contents / "MacOS/regdesk", "--self-test")
    (app.parent / "Applications").symlink_to("/Applications")
    image = out / f"regdesk-{VERSION}-macos-arm64.dmg"
    run("hdiutil", "create", "-volname", "regdesk", "-srcfolder", app.parent, "-format", "ULMO", image)
