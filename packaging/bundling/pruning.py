"""Leaving out what regdesk never loads."""

import re
from pathlib import Path

from bundling.steps import files_in, remove

# Qt is cut down to a list, so that no GPL-only module can slip in with a new version.
_QT_MODULES = "Core|Gui|Widgets|Svg|PrintSupport|OpenGL|OpenGLWidgets"
_QT_PLUGINS = (
    "platforms/(lib)?q(xcb|windows|cocoa|offscreen)",
    "iconengines/(lib)?qsvgicon",
    "imageformats/(lib)?q(svg|tiff)",
    "platforminputcontexts/lib(compose|ibus)platforminputcontextplugin",
    "platformthemes/libqxdgdesktopportal",
    "printsupport/libcupsprintersupport",
)
_QT_KEPT = re.compile(
    "|".join(
        (
            r"\w+\.py",
            rf"Qt({_QT_MODULES})\.(abi3\.so|pyd)",
            r"(lib)?pyside6\.abi3\.(so.*|dll|.*dylib)",
            rf"Qt6({_QT_MODULES})\.dll",
            rf"Qt/lib/lib(Qt6({_QT_MODULES}|DBus|XcbQpa)|icu\w+)\.so\.\d+",
            rf"Qt/lib/Qt({_QT_MODULES}|DBus)\.framework/Versions/A/.*",
            rf"(Qt/)?plugins/({'|'.join(_QT_PLUGINS)})\.(so|dll|dylib)",
        )
    )
)
_UNUSED_STANDARD = (
    "config-3* curses ensurepip idlelib lib2to3 pydoc_data site-packages/* test tkinter turtle* venv *.orig"
)
# Without _wmi, `platform` asks Windows directly, which is quicker and works where WMI is locked down.
_UNUSED_EXTENSIONS = (
    "*test* xx* _crypt.* _curses* _dbm.* _gdbm.* _msi.* _tkinter.* _uuid.* _wmi.* nis.* readline.* *.ico"
)
_UNUSED_PACKAGES = (
    "bin .lock */**/tests */**/include *.dist-info/RECORD *.dist-info/sboms lxml/isoschematron "
    "numpy/f2py/src pyarrow/src pyarrow/*_flight* pyarrow/*arrow_s3* pyarrow/*arrow_gcs* "
    "pyarrow/*arrow_azure* pyarrow/_s3fs.* pyarrow/_gcsfs.* pyarrow/_azurefs.* "
    "pyarrow/_hdfs.* pyarrow/_orc.* pyarrow/_substrait.* pyarrow/*.so.*.0.0 "
    "pyarrow/libarrow_python*.so pyqtgraph/examples shiboken6/lib shiboken6/vc*.dll "
    "shiboken6/msvcp*.dll shiboken6/concrt*.dll scipy/cluster scipy/datasets scipy/io scipy/ndimage "
    "scipy/odr scipy/signal scipy/stats"
)
_FOR_COMPILERS = {".a", ".c", ".cpp", ".h", ".lib", ".pdb", ".pxd", ".pxi", ".pyc", ".pyi", ".pyx"}


def _remove_matching(folder: Path, patterns: str) -> None:
    for pattern in patterns.split():
        remove(folder.glob(pattern))


def prune_python(library: Path, extensions: Path) -> None:
    _remove_matching(library, _UNUSED_STANDARD)
    _remove_matching(extensions, _UNUSED_EXTENSIONS)
    remove(library.rglob("__pycache__"))


def prune_packages(site: Path) -> None:
    _remove_matching(site, _UNUSED_PACKAGES)
    qt = site / "PySide6"
    remove(file for file in files_in(qt) if not _QT_KEPT.fullmatch(file.relative_to(qt).as_posix()))
    remove(file for file in files_in(site) if file.suffix in _FOR_COMPILERS)
    for folder in sorted(site.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
