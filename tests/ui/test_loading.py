"""What the start screen loads, and how it reaches the rest."""

import subprocess
import sys

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from tests.helpers.paths import CASES


def test_the_start_screen_loads_nothing_heavy(home):
    script = (
        "import sys, regdesk.ui.launch as launch;"
        "app = launch.QApplication(['', '-platform', 'offscreen']); launch.start_theme();"
        "window = launch.ProgramWindow(); window.show(); window.close(); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"numpy", "pandas", "pyarrow", "pyqtgraph", "scipy", "regdesk.ui.features"}
    assert not heavy & set(loaded.stdout.split())


def test_a_full_path_and_enter_opens_the_file(user):
    user.press("Open a file…", user.window)
    name = user.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
    user.type(name, str(CASES / "clean.csv"))
    QTest.keyClick(name, Qt.Key.Key_Return)
    user.wait()
    assert user.session.table.row_count == 18
