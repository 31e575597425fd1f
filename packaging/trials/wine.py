"""A Wine that can run the Windows packages as they ship. What Wine 8 lacks is added to it, not to them."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from bundling.steps import BUILD, cached, conda_packages, need, run
from bundling.windows import COMPILER

from trials.desktop import PATIENCE, output_of

_SITE = BUILD / "windows-runtime/runtime/Lib/site-packages"
_QT = _SITE / "PySide6"


class Wine:
    def __init__(self, prefix, display=""):
        self.drive = prefix / "drive_c"
        self.environment = {
            **{name: os.environ[name] for name in ("PATH", "HOME")},
            "LANG": "C.UTF-8",
            "DISPLAY": display,
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "ucrtbase,mscms=n,b;mscoree,mshtml,winemenubuilder.exe=",
        }

    def start(self, *command, output=subprocess.DEVNULL, **variables):
        environment = self.environment | variables
        words = ["wine", *map(str, command)]
        return subprocess.Popen(
            words, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
        )

    def run(self, *command, status=0, **variables):
        with self.start(*command, output=subprocess.PIPE, **variables) as program:
            try:
                ended = program.wait(PATIENCE)
            finally:
                program.kill()
            # Wine's own services hold the pipe open after the command has ended.
            os.set_blocking(program.stdout.fileno(), False)
            text = (program.stdout.read() or b"").decode(errors="replace").replace("\r", "")
        assert ended == status, text
        return text

    def wait(self):
        """Until every program has ended. An uninstaller hands over to a copy of itself."""
        output_of("wineserver", "--wait", env=self.environment)

    def stop(self):
        subprocess.run(["wineserver", "--kill"], env=self.environment)


def prepared_prefix():
    need({"wine": "wine", "/usr/lib/wine/wine64": "wine64"})
    parts = conda_packages("wine", "win-64")
    return cached(
        "wine", [parts, Path(__file__), BUILD / "windows-runtime"], lambda out: _prepare(out, parts)
    )


def _prepare(prefix, parts):
    wine = Wine(prefix)
    wine.run("winecfg", "-v", "win10")
    wine.wait()
    system = wine.drive / "windows/system32"
    for library in (parts / "ucrtbase.dll", *parts.glob("Library/bin/icu[ud][ct][0-9]*.dll")):
        (system / library.name).unlink(missing_ok=True)
        shutil.copy(library, system)
    # Windows has ICU with no version in its names.
    (icu,) = system.glob("icuuc[0-9]*.dll")
    version = icu.stem.removeprefix("icuuc")
    _stand_in(system / "icuuc.dll", _QT / "Qt6Core.dll", lambda name: f"{icu.stem}.{name}_{version}")
    # Wine aborts when asked for a screen's colour profile. Told that there is none, Qt goes on.
    _stand_in(system / "mscms.dll", _QT / "plugins/platforms/qwindows.dll", lambda name: "nothing")
    # Rust's source of random numbers, which Wine has under its older name.
    (calamine,) = _SITE.glob("python_calamine/*.pyd")
    _stand_in(system / "bcryptprimitives.dll", calamine, lambda name: "advapi32.SystemFunction036")


def _stand_in(library, user, meaning):
    """A library with just the functions that `user` asks of it."""
    table = output_of("objdump", "-p", user).partition(f"DLL Name: {library.name}")[2].partition("\n\n")[0]
    exports = "".join(
        f"{name} = {meaning(name)}\n" for name in re.findall(r"\d+  (\w+)$", table, re.MULTILINE)
    )
    library.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "exports.def").write_text(f"EXPORTS\n{exports}")
        Path(folder, "nothing.c").write_text("void *nothing(void) { return 0; }")
        run(COMPILER, "-shared", "-o", library, "exports.def", "nothing.c", cwd=folder)
