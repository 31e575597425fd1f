"""Under Wine, where everyone is an administrator."""

import shutil
import zipfile

import pytest
from bundling import windows
from bundling.steps import BUILD, VERSION, files_in

from trials.desktop import MPG_ON_WEIGHT, PATIENCE, assert_passed, output_of
from trials.wine import Wine, prepared_prefix

ENTRY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\regdesk"
EXAMPLE = "runtime/Lib/site-packages/regdesk/resources/examples/mtcars.csv"
REFUSED = 2


@pytest.fixture(scope="module")
def packages():
    return {package.suffix: package for package in windows.build()}


@pytest.fixture
def wine(packages, desktop, tmp_path):
    output_of("cp", "-a", prepared_prefix(), tmp_path / "wine")
    wine = Wine(tmp_path / "wine", desktop.display)
    yield wine
    wine.stop()
    shutil.rmtree(tmp_path / "wine", ignore_errors=True)


def listing(folder):
    return {str(file.relative_to(folder)): file.stat().st_size for file in files_in(folder)}


def shortcuts(wine):
    return [str(link.relative_to(wine.drive)) for link in wine.drive.rglob("regdesk.lnk")]


def assert_unregistered(wine, hive):
    for key in (ENTRY, r"Software\Classes\.regdesk", r"Software\Classes\regdesk.project"):
        wine.run("reg", "query", rf"{hive}\{key}", status=1)
    assert shortcuts(wine) == []


def test_only_the_program_in_bin_has_a_console(packages):
    folder = BUILD / "windows/regdesk"
    assert "(Windows GUI)" in output_of("objdump", "-p", folder / "regdesk.exe")
    assert "(Windows CUI)" in output_of("objdump", "-p", folder / "bin/regdesk.exe")


def test_the_portable_zip_passes_its_self_test_offscreen_and_writes_nothing_in_its_folder(packages, wine):
    with zipfile.ZipFile(packages[".zip"]) as archive:
        archive.extractall(wine.drive / "Clé USB")
    folder = wine.drive / "Clé USB/regdesk"
    (folder / "defaults.ini").write_text("theme = dark")
    before = listing(folder)
    # Wine hands on a variable that begins with QT_ only if WINE stands before it.
    offscreen = {
        "WINEQT_QPA_PLATFORM": "offscreen",
        "WINEQT_QPA_FONTDIR": "Z:/usr/share/fonts/truetype/dejavu",
    }
    report = wine.run(folder / "bin/regdesk.exe", "--self-test", **offscreen)
    assert_passed(report, "offscreen")
    assert r"(C:\Clé USB\regdesk\defaults.ini)" in report
    assert listing(folder) == before


def test_one_user_installs_works_and_uninstalls(packages, wine, desktop):
    wine.run(packages[".exe"], "/S", "/CurrentUser")
    (folder,) = wine.drive.glob("users/*/AppData/Local/Programs/regdesk")
    (shortcut,) = shortcuts(wine)
    assert shortcut.startswith("users/")
    wine.run("reg", "query", rf"HKLM\{ENTRY}", status=1)

    command = folder / "bin/regdesk.exe"
    assert_passed(wine.run(command, "--self-test"), "on the screen")
    project = r"C:\mes données.regdesk"
    fit = ("fit", folder / EXAMPLE, "mpg ~ wt", "--show", "summary,diagnostics", "--save", project)
    assert MPG_ON_WEIGHT.search(wine.run(command, *fit))
    wine.run(command, "export", project, r"C:\report.pdf")
    assert b"/FontFile" in (wine.drive / "report.pdf").read_bytes()

    window = wine.start(folder / "regdesk.exe", project)
    desktop.window("mes donn.*regdesk")
    wine.run(packages[".exe"], "/S", "/CurrentUser", status=REFUSED)
    desktop.press("mes donn.*regdesk", "ctrl+q")
    assert window.wait(PATIENCE) == 0

    assert r'regdesk.exe" "%1"' in wine.run("reg", "query", r"HKCU\Software\Classes\regdesk.project", "/s")
    wine.run(folder / "uninstall.exe", "/S")
    wine.wait()
    assert not folder.exists()
    assert_unregistered(wine, "HKCU")


def test_an_administrator_upgrades_in_place_and_their_own_files_stay(packages, wine, desktop, tmp_path):
    (old := tmp_path / "old/runtime/gone").mkdir(parents=True)
    (old / "since.dll").write_text("only in the old version")
    windows.make_installer(tmp_path / "old", tmp_path, "0.1")
    wine.run(tmp_path / "regdesk-0.1-windows-setup.exe", "/S", r"/D=C:\Lab\Régression")
    folder = wine.drive / "Lab/Régression"
    own = {"defaults.ini": "theme = dark", "runtime/notes.txt": "mine"}
    for name, text in own.items():
        (folder / name).write_text(text)

    wine.run(packages[".exe"], "/S")
    installed = listing(folder)
    assert {installed.pop(name) > 0 for name in (*own, "uninstall.exe")} == {True}
    assert installed == listing(BUILD / "windows/regdesk")
    assert VERSION in wine.run("reg", "query", rf"HKLM\{ENTRY}", "/v", "DisplayVersion")
    (shortcut,) = shortcuts(wine)
    assert shortcut.startswith("ProgramData/")

    project = r"C:\double click.regdesk"
    wine.run(folder / "bin/regdesk.exe", "fit", folder / EXAMPLE, "mpg ~ wt", "--save", project)
    wine.run("start", project)
    desktop.press("double click.*regdesk", "ctrl+q")
    wine.wait()

    wine.run(folder / "uninstall.exe", "/S")
    wine.wait()
    assert set(listing(folder)) == set(own)
    assert_unregistered(wine, "HKLM")
