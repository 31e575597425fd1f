"""The size of the data, and the progress of whatever is running."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from regdesk.support.phrases import counted
from regdesk.ui.shell.session import Session
from regdesk.ui.widgets.basics import button, holding, label, named, row


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.counts = label()
        self._activity = label()
        self._bar = named(QProgressBar(textVisible=False), "Progress")
        self._bar.setFixedSize(150, 12)
        self.cancel = button("Cancel", session.tasks.cancel_all)
        self.cancel.setFixedSize(self.cancel.sizeHint().width(), self.fontMetrics().height() + 6)
        self._progress = holding(row(self._activity, self._bar, self.cancel))
        self.setMinimumHeight(self.cancel.height() + 6)
        self.addWidget(holding(row(self.counts, margin=2)))
        self.addPermanentWidget(self._progress)
        self._progress.hide()
        # Work that ends before the first tick never shows.
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._show_progress)
        session.tasks.changed.connect(self._watch)
        session.changed.connect(self._show_counts)
        session.selection_changed.connect(self._show_counts)

    def _show_counts(self) -> None:
        table, selection = self._session.table, self._session.selection
        parts = [counted(table.row_count, "row"), counted(len(table.columns), "variable")]
        if table.excluded_count:
            parts.append(f"{table.excluded_count:,} left out")
        if selection is not None:
            parts.append(f"{len(self._session.selected_rows):,} selected")
        self.counts.setText("  ·  ".join(parts))

    def _watch(self) -> None:
        if not any(task.title for task in self._session.tasks.running.values()):
            self._timer.stop()
            self._progress.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _show_progress(self) -> None:
        for task in self._session.tasks.running.values():
            if task.title:
                self._activity.setText(f"{task.title}…")
                self._bar.setMaximum(0 if task.job.fraction is None else 100)
                self._bar.setValue(int(100 * (task.job.fraction or 0)))
                self._progress.show()
                return
