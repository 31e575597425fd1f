"""In the smallest Debian, which has no Python, X libraries or fonts, and with no network."""

import ast
import os
import re
import shutil
import subprocess

import pytest
from bundling import linux
from bundling.steps import BUILD, VERSION, cached, need
from from_source import ROOT

from trials.desktop import MPG_ON_WEIGHT, PATIENCE, assert_passed, output_of

PORTABLE = "/media/Clé USB/regdesk"
EXAMPLE = f"{PORTABLE}/runtime/lib/python3.12/site-packages/regdesk/resources/examples/mtcars.csv"
# The mounts end with the command, as it has a namespace of its own.
ENTER = """root=$1; user=$2; shift 2
for each in /proc /dev /tmp/.X11-unix; do mkdir -p "$root$each"; mount --rbind $each "$root$each"; done
mount --bind -o ro "$root/media" "$root/media"
exec chroot --userspec=$user "$root" env -i PATH=/usr/bin:/usr/sbin LANG=C.UTF-8 "$@" """


@pytest.fixture(scope="module")
def packages():
    return {package.suffix: package for package in linux.build()}


@pytest.fixture(scope="module")
def root(packages, tmp_path_factory):
    """With the archive unpacked on a read-only stick, and a student who cannot write to their home."""
    need({"debootstrap": "debootstrap", "strace": "strace"})
    pristine = cached(
        "debian", [], lambda out: output_of("debootstrap", "--variant=minbase", "bookworm", out)
    )
    root = tmp_path_factory.mktemp("debian") / "root"
    output_of("cp", "-a", pristine, root)
    assert not list(root.glob("usr/bin/python*"))
    output_of("chroot", root, "useradd", "--no-create-home", "student")
    (root / "home/student").mkdir()
    (stick := (root / PORTABLE[1:]).parent).mkdir()
    output_of("tar", "-xf", packages[".xz"], "-C", stick)
    yield root
    shutil.rmtree(root)


def inside(root, *command, user="student"):
    home = f"HOME=/home/{user}"
    return ["unshare", "--net", "--mount", "sh", "-ec", ENTER, "sh", root, user, home, *command]


def test_the_archive_passes_its_self_test_in_a_window_and_opens_no_network_socket(root, desktop, tmp_path):
    command = inside(root, f"DISPLAY={desktop.display}", f"{PORTABLE}/regdesk", "--self-test")
    strace = ("strace", "-f", "--seccomp-bpf", "-e", "trace=socket,execve", "-o", tmp_path / "calls")
    assert_passed(output_of(*strace, *command), "on the screen")
    calls = (tmp_path / "calls").read_text().partition("runtime/bin/regdesk")[2]
    assert set(re.findall(r"socket\((\w+)", calls)) == {"AF_UNIX"}


def test_with_no_display_the_command_line_works_and_the_window_says_why_not(root):
    assert MPG_ON_WEIGHT.search(output_of(*inside(root, f"{PORTABLE}/regdesk", "fit", EXAMPLE, "mpg ~ wt")))
    assert "no display" in output_of(*inside(root, f"{PORTABLE}/regdesk"), status=2)


def test_a_student_opens_a_project_and_quits(root, desktop):
    program, project = f"{PORTABLE}/regdesk", "/tmp/mes données.regdesk"
    output_of(*inside(root, program, "fit", EXAMPLE, "mpg ~ wt", "--save", project))
    window = subprocess.Popen(inside(root, f"DISPLAY={desktop.display}", program, project))
    try:
        desktop.press("mes donn.*regdesk", "ctrl+q")
        assert window.wait(PATIENCE) == 0
    finally:
        window.kill()


def test_the_deb_installs_offline_reads_its_presets_and_leaves_nothing_behind(root, packages):
    shutil.copy(packages[".deb"], root / "tmp/regdesk.deb")
    output_of(*inside(root, "dpkg", "--install", "/tmp/regdesk.deb", user="root"))
    (root / "etc/regdesk").mkdir()
    example = (root / "opt/regdesk/defaults.example.ini").read_text()
    (root / "etc/regdesk/defaults.ini").write_text(re.sub(r"# (?=\w+ = )", "", example))
    report = output_of(*inside(root, "regdesk", "--self-test"))
    shutil.rmtree(root / "etc/regdesk")
    assert_passed(report, "offscreen")
    assert "(/etc/regdesk/defaults.ini)" in report

    need({"desktop-file-validate": "desktop-file-utils", "update-mime-database": "shared-mime-info"})
    entry = root / "usr/share/applications/regdesk.desktop"
    assert output_of("desktop-file-validate", entry) == ""
    mime = shutil.copytree(root / "usr/share/mime", root / "tmp/mime")
    output_of("update-mime-database", mime)
    (kind,) = re.findall(r"(\S+):\*\.regdesk", (mime / "globs").read_text())
    assert f"MimeType={kind};" in entry.read_text()

    output_of(*inside(root, "dpkg", "--purge", "regdesk", user="root"))
    assert not [path for top in ("opt", "usr") for path in (root / top).rglob("regdesk*")]


def test_it_also_works_with_a_desktops_own_libraries(packages, desktop, tmp_path):
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "DISPLAY": desktop.display}
    report = output_of(BUILD / "linux/regdesk/regdesk", "--self-test", env=environment)
    assert_passed(report, "on the screen")
    assert f"regdesk {VERSION}" in report


def test_nothing_that_regdesk_imports_has_been_left_out(packages):
    nodes = [
        node for file in (ROOT / "regdesk").rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))
    ]
    imports = {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    script = "\n".join(line for line in sorted(imports - {"import msvcrt"}) if "__future__" not in line)
    output_of(BUILD / "linux/regdesk/runtime/bin/regdesk", "-I", "-B", "-", input=script)
