"""Makes the manual's pictures by following its tutorial in the real window.

QT_QPA_PLATFORM=xcb xvfb-run -s "-screen 0 1366x768x24" .venv/bin/python -m pytest tests/screenshots.py
"""

from regdesk.support.bundled import DOCS
from tests.ui.conftest import home, user  # noqa: F401
from tests.ui.test_tutorial import follow_the_tutorial


def test_make_the_pictures(user):  # noqa: F811
    def take(name, widget):
        user.wait()
        assert widget.grab().save(str(DOCS / "images" / f"{name}.png"))

    follow_the_tutorial(user, take)
