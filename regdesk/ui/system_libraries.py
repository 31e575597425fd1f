"""On Linux, Qt aborts when a system library is missing. This finds out first, and imports no Qt."""

import ctypes
import os
import sys

from regdesk.errors import UserError

# Each library with its package on Debian and Ubuntu.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "fontconfig",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_packages(on_screen: bool) -> list[str]:
    if sys.platform != "linux":
        return []
    needed = _ALWAYS | _X11 if on_screen else _ALWAYS
    return [package for library, package in needed.items() if not _loads(library)]


def how_to_install(packages: list[str]) -> str:
    return (
        "Some system libraries that the window needs are missing. On Debian or Ubuntu, an administrator "
        f"can install them with:\n  sudo apt-get install {' '.join(packages)}"
    )


def check_system(on_screen: bool) -> None:
    platform = os.environ.get("QT_QPA_PLATFORM", "xcb")
    uses_x11 = on_screen and sys.platform == "linux" and platform == "xcb"
    if packages := missing_packages(uses_x11):
        raise UserError(how_to_install(packages))
    if uses_x11 and not os.environ.get("WAYLAND_DISPLAY") and not _display_answers():
        raise UserError(
            "There is no display to open the window on. See “regdesk --help” for commands that need none."
        )


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    answers = not xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return answers
