"""Build packages into dist/. What has not changed since the last build is not made again.

python3 packaging/build.py linux      the portable archive and the .deb
python3 packaging/build.py windows    the installer and the portable zip (on Linux)
python3 packaging/build.py macos      the app in a disk image (on a Mac; untested)
python3 packaging/build.py wheel
"""

import sys

from bundling import linux, macos, steps, windows

BUILDS = {
    "linux": linux.build,
    "windows": windows.build,
    "macos": macos.build,
    "wheel": lambda: steps.deliver(steps.wheel()),
}

if __name__ == "__main__":
    if not sys.argv[1:] or not set(sys.argv[1:]) <= set(BUILDS):
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        BUILDS[name]()
