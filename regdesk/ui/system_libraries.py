"""On Linux, Qt aborts when a system library is missing. This finds out before Qt is loaded."""

import builtins
import ctypes
import importlib
import os
import sys
from contextlib import suppress

from regdesk.support.bundled import PROGRAM
from regdesk.support.errors import UserError

# Each library with its package on Debian and Ubuntu, after those that it needs.
_ALWAYS = {
    "libzstd.so.1": "libzstd1",
    "libxcb.so.1": "libxcb1",
    "libX11.so.6": "libx11-6",
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfreetype.so.6": "libfreetype6",
    "libfontconfig.so.1": "fontconfig",
}
_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
# Last, since libxkbcommon-x11 works only with the very version that it brings along.
_KEYBOARD = {"libxkbcommon.so.0": "libxkbcommon0"}
_SPARES = "runtime/lib/spares"


def libraries(on_screen: bool) -> dict[str, str]:
    return _ALWAYS | (_X11 if on_screen else {}) | _KEYBOARD


def _loads(library: str) -> bool:
    """The system's own copy, or else the package's spare. Once it is loaded, Qt finds it by name."""
    for place in (library, *([str(PROGRAM / _SPARES / library)] if PROGRAM else [])):
        with suppress(OSError):
            ctypes.CDLL(place)
            return True
    return False


def missing_packages(on_screen: bool) -> list[str]:
    if sys.platform != "linux":
        return []
    missing = [package for library, package in libraries(on_screen).items() if not _loads(library)]
    return list(dict.fromkeys(missing))


def how_to_install(packages: list[str]) -> str:
    return (
        "Some system packages that regdesk needs are missing. On Debian or Ubuntu, an administrator "
        f"can install them with:\n  sudo apt-get install {' '.join(packages)}"
    )


def check_system(on_screen: bool) -> None:
    if on_screen and not has_display():
        raise UserError(
            "There is no display to open the window on. See “regdesk --help” for commands that need none."
        )
    _check_libraries(on_screen=False)


def load_qt() -> None:
    """Without PySide's hook, which reads the source of every later module for features that we do not use."""
    importlib.import_module("PySide6.QtCore")
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def has_display() -> bool:
    """Raises UserError if there is one, but not the libraries to draw on it."""
    if sys.platform != "linux" or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb":
        return True
    if os.environ.get("DISPLAY"):
        _check_libraries(on_screen=True)
        if _display_answers():
            return True
    return bool(os.environ.get("WAYLAND_DISPLAY")) and "QT_QPA_PLATFORM" not in os.environ


def _check_libraries(on_screen: bool) -> None:
    if packages := missing_packages(on_screen):
        raise UserError(how_to_install(packages))


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    answers = not xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return answers
