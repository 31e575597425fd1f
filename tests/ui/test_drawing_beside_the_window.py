"""Drawing on a worker must not deadlock with a GUI thread that is destroying views."""

import subprocess
import sys

SCRIPT = """
import collections, concurrent.futures
from PySide6.QtCore import QSizeF, QStringListModel, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QListView
from regdesk.results.plots import Axis, Plot
from regdesk.ui.features.output import drawing
from regdesk.ui.shell.threads import prepare_for_workers

app = QApplication(["regdesk", "-platform", "offscreen"])
prepare_for_workers(app)
drawing.paint_on_paper = lambda *arguments: None
plot, models = Plot("", Axis("x"), Axis("y"), ()), collections.deque(maxlen=100)

def open_and_close():
    form = QDialog()
    for _ in range(10):
        models.append(QStringListModel(["a"]))
        QListView(form).setModel(models[-1])
    form.deleteLater()
    if work.done():
        app.quit()

timer = QTimer(interval=0, timeout=open_and_close)
timer.start()
worker = concurrent.futures.ThreadPoolExecutor(1)
work = worker.submit(lambda: [drawing.svg(plot, QSizeF(9, 9)) for _ in range(5000)])
app.exec()
assert len(work.result()) == 5000
print("finished")
"""


def test_svg_figures_are_drawn_while_forms_close():
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120, check=False
    )
    assert run.stdout.strip() == "finished", run.stderr
