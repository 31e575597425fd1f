"""Kill the real window at random moments while it edits, autosaves and saves, and see what is left.

python -m tests.helpers.kills --kills 200
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from regdesk.data.column import Column
from regdesk.data.reshaping.recipes import Stack
from regdesk.data.table import Table
from regdesk.project.document import Step
from regdesk.project.file import open_project
from regdesk.project.recovery.store import find_abandoned
from tests.helpers.paths import EVERYTHING, ROOT
from tests.helpers.projects import plain

COLUMNS = 20
MOMENTS = ("any", "save", "autosave")


def first_table(rows):
    values = -np.random.default_rng(0).random((COLUMNS, rows))
    return Table.of(Column.numeric(f"x{number}", column) for number, column in enumerate(values))


def stepped(table, step):
    """Step N writes N into one cell. Every tenth also touches every column, as deleting a row does."""
    columns = [replace(column) if step % 10 == 0 else column for column in table.columns]
    values = columns[step % COLUMNS].values.copy()
    values[step % table.row_count] = step
    columns[step % COLUMNS] = replace(columns[step % COLUMNS], values=values)
    return replace(table, columns=tuple(columns))


def step_of(table):
    """Fails unless the table is exactly what some number of steps makes."""
    last = max(0, *(int(column.values.max()) for column in table.columns))
    expected = first_table(table.row_count)
    for step in range(1, last + 1):
        expected.columns[step % COLUMNS].values[step % table.row_count] = step
    pairs = zip(table.columns, expected.columns, strict=True)
    assert all(np.array_equal(found.values, wanted.values) for found, wanted in pairs)
    return last


def first_document(rows):
    """With reshaping steps, models and styles to keep, though its variables are others."""
    kept = open_project(EVERYTHING).document.with_sources(lambda _: None)
    return replace(kept, table=first_table(rows), filters=(), excluded_ids=frozenset())


def edited(document, step):
    """Step N also writes N into a style. Every seventh keeps its table, as a reshaping does."""
    table, steps = stepped(document.table, step), document.steps
    if step % 7 == 0:
        steps = (*steps[:-1], Step(Stack(("x0",)), table))
    return replace(
        document, table=table, steps=steps, figure_look=replace(document.figure_look, font=str(step))
    )


def edit_of(document):
    """Fails unless all of the document is from one moment."""
    last, expected = step_of(document.table), first_document(1)
    for step in range(1, last + 1):
        expected = edited(expected, step)
    for field in ("models", "blocks", "figure_look", "pane_styles"):
        assert getattr(document, field) == getattr(expected, field)
    assert plain(document.steps[:-1]) == plain(expected.steps[:-1])
    assert last < 7 or step_of(document.steps[-1].table) == last - last % 7
    return last


def work_until_killed(folder, rows, saves):
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from regdesk.ui.features.projects.files import LinkedFile, ProjectFiles
    from regdesk.ui.loading import ProgramWindow
    from regdesk.ui.shell.threads import prepare_for_workers

    application = QApplication([])
    prepare_for_workers(application)
    window = ProgramWindow()
    window.show()
    session, files = window.workbench.session, window.workbench.findChild(ProjectFiles)
    session.open(first_document(rows))
    log = (folder / "log").open("a", buffering=1)

    def note(event, step):
        log.write(f"{event} {step} {time.time()}\n")

    def edit(step):
        note("edited", step)
        if saves and step % 4 == 0:
            files.link = files.link or LinkedFile(folder / "work" / "kept.regdesk")
            files.save(lambda: note("saved", step))
        QTimer.singleShot(30, lambda: next_edit(step + 1))

    def next_edit(step):
        session.edit("Step", lambda old: edited(old, step), lambda: edit(step))

    edit(0)
    application.exec()


@dataclass
class Kill:
    seconds_lost: float
    during_save: bool
    during_autosave: bool


def _drafts(folder):
    return any(name.endswith(".tmp") for _, _, names in os.walk(folder) for name in names)


def _wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, "the window died by itself"
        assert time.monotonic() < deadline
        time.sleep(0.001)


def kill_once(folder, seed, rows=50_000, longest=1.5):
    chance, moment = random.Random(seed), MOMENTS[seed % len(MOMENTS)]
    saves = moment == "save" or chance.random() < 0.5
    home, work, log = folder / "home", folder / "work", folder / "log"
    work.mkdir(parents=True)
    places = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    environment = {**os.environ, **dict.fromkeys(places, str(home)), "QT_QPA_PLATFORM": "offscreen"}
    environment["QT_LOGGING_RULES"] = "default.warning=false"
    call = f"from tests.helpers.kills import *; work_until_killed(Path(sys.argv[1]), {rows}, {saves})"
    with subprocess.Popen([sys.executable, "-c", call, folder], cwd=ROOT, env=environment) as process:
        try:
            _wait_for(lambda: log.exists() and log.stat().st_size, process)
            time.sleep(chance.uniform(0, longest))
            if moment != "any":
                _wait_for(lambda: _drafts(work if moment == "save" else home), process)
                time.sleep(chance.uniform(0, 0.03))
        finally:
            process.kill()
            killed = time.time()
    events = [line.split() for line in log.read_text().splitlines()]
    during = _drafts(work), _drafts(home)
    kept = _latest_step_kept(work / "kept.regdesk", home / "regdesk" / "recovery", events)
    lost = [float(at) for event, step, at in events if event == "edited" and int(step) > kept]
    return Kill(killed - min(lost, default=killed), *during)


def _latest_step_kept(project, recovery, events):
    saved = edit_of(open_project(project).document) if project.exists() else -1
    assert all(saved >= int(step) for event, step, _ in events if event == "saved")
    return max([saved, *(edit_of(work.read().document) for work in find_abandoned(recovery).abandoned)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--longest", type=float, default=1.5, help="seconds of work before a kill, at most")
    options = parser.parse_args()
    kills = []
    for seed in range(options.kills):
        with tempfile.TemporaryDirectory() as folder:
            kills.append(kill_once(Path(folder), seed, options.rows, options.longest))
    worst = max(kill.seconds_lost for kill in kills)
    print(
        f"{len(kills)} kills, {sum(kill.during_save for kill in kills)} in mid-save and "
        f"{sum(kill.during_autosave for kill in kills)} in mid-autosave. "
        f"No file was damaged. At most {worst:.1f} s of work was lost."
    )
    sys.exit(worst > 5)


if __name__ == "__main__":
    main()
