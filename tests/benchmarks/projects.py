"""Seconds of processor time to save, open and autosave large projects.

python -m tests.benchmarks.projects
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.project.document import Document
from regdesk.project.file import open_project, save_project
from regdesk.project.recovery.store import Origin, Store
from regdesk.project.storage.contents import View


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return round(time.process_time() - start, 2)


def measure(rows, columns):
    values = np.random.default_rng(0).normal(size=(columns, rows))
    table = Table.of(Column.numeric(f"x{number}", column) for number, column in enumerate(values))
    edited = Document(table.with_column(replace(table.columns[0])))
    with tempfile.TemporaryDirectory() as folder:
        path, store = Path(folder, "large.regdesk"), Store(Path(folder))
        store.check_in()
        return {
            "save": seconds(save_project, Document(table), path),
            "open": seconds(open_project, path),
            "autosave everything": seconds(store.write, Document(table), View(), Origin()),
            "autosave one cell": seconds(store.write, edited, View(), Origin()),
        }


if __name__ == "__main__":
    measure(10, 2)  # Loads the libraries.
    for size in ((1_000_000, 20), (5_000, 3_000)):
        print(size, measure(*size))
