"""The check-up panel: six verdicts on the selected model, and the details of the one picked."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QTreeWidget, QTreeWidgetItem

from regdesk.analyses.check_up import ANALYSIS, check_up, overall
from regdesk.analyses.core.checks.verdict import Check, Verdict
from regdesk.analyses.core.residual_tests import Tested
from regdesk.analyses.core.result import Note
from regdesk.analyses.core.wording import apa_p
from regdesk.ui.commands import Command
from regdesk.ui.docks import Place
from regdesk.ui.plots.view import PlotView
from regdesk.ui.steps import add_result, take_step
from regdesk.ui.theme import theme
from regdesk.ui.widgets import button, column, holding, label, literal, named, row
from regdesk.ui.workbench import Workbench

_DOCK = "check-up"
_NO_MODEL = "The check-up of your model will appear here.\nClick New model to build one."
# Shapes as well as colours tell the verdicts apart.
_MARKS = {Verdict.ALARM: "▲", Verdict.UNSURE: "◆", Verdict.UNKNOWN: "?"}
_LONGEST_BUTTON = 44


def _test_line(test: Tested) -> str:
    first = test.parts[0]
    return first.text if isinstance(first, Note) else f"{test.title}: {''.join(apa_p(test.p_value))}"


class CheckUpPanel(QStackedWidget):
    """Computes only while it can be seen."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setProperty("help_topic", ANALYSIS.title)
        self._bench, self._session = bench, bench.session
        self._checks: list[Check] = []
        self._checked_id: int | None = None
        self._in_sight = False
        self._inputs: object = None
        self.message, self.summary = label(wrap=True, faint=True), label(wrap=True, bold=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.verdicts = named(QTreeWidget(columnCount=3), "Checks")
        self.verdicts.setRootIsDecorated(False)
        self.verdicts.setHeaderHidden(True)
        self.verdicts.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.verdicts.setStyleSheet("QTreeView::item { padding: 2px 10px 2px 4px; }")
        self.verdicts.currentItemChanged.connect(self._show_details)
        self.explanation, self.tests = label(wrap=True), label(wrap=True, faint=True)
        self._offers = row()
        self.view = PlotView(bench, "Plot of the check")
        header = row(self.summary, button("Add to the output", partial(add_result, bench, ANALYSIS.name)))
        header.setStretch(0, 1)
        layout = column(
            header, self.verdicts, self.explanation, self.tests, row(self._offers, None), margin=8
        )
        layout.addWidget(self.view, 1)
        self._report = holding(layout)
        self.addWidget(self.message)
        self.addWidget(self._report)
        self._session.changed.connect(self._refresh)
        self._session.model_chosen.connect(self._refresh)
        theme.changed.connect(self._colour_verdicts)

    def set_in_sight(self, in_sight: bool) -> None:
        self._in_sight = in_sight
        QTimer.singleShot(0, self, self._refresh)

    def _refresh(self) -> None:
        context, spec = self._session.context, self._session.model
        if self._inputs == (context.table, spec):
            return
        for key in (self, self.view):
            self._session.tasks.drop(key)
        self._inputs = (context.table, spec) if self._in_sight else None
        self._say(_NO_MODEL if spec is None else f"Checking {spec.name}…")
        if spec is None or not self._in_sight:
            return

        def work() -> tuple[str, list[Check]]:
            checks = check_up(model := context.fit(spec))
            return overall(model, checks), checks

        self._session.tasks.start(
            self,
            ANALYSIS.title,
            work,
            lambda found: self._show_checks(spec.id, *found),
            lambda error: self._say(str(error)),
            cancelled=self._cancelled,
            patience=0.03,
        )

    def _cancelled(self) -> None:
        self._inputs = None
        self._say("Cancelled. Choose Analyse ▸ Check the model ▸ Model check-up to start again.")

    def _say(self, message: str) -> None:
        self.message.setText(message)
        self.setCurrentWidget(self.message)

    def _show_checks(self, model_id: int, summary: str, checks: list[Check]) -> None:
        """For the same model it stays on the check in hand, so that the effect of a next step can be seen."""
        worst = min(checks, key=lambda check: (check.verdict is not Verdict.ALARM, not check.is_concern))
        place = self._place() if model_id == self._checked_id else checks.index(worst)
        self._checks, self._checked_id = checks, model_id
        self.summary.setText(summary)
        self.verdicts.clear()
        for check in checks:
            verdict = f"{_MARKS.get(check.verdict, '✓')}  {check.verdict.value}"
            QTreeWidgetItem(self.verdicts, [check.name, verdict, check.size])
        self._colour_verdicts()
        self.verdicts.setFixedHeight(len(checks) * self.verdicts.sizeHintForRow(0) + 6)
        self.verdicts.setCurrentIndex(self.verdicts.model().index(place, 0))
        self.setCurrentWidget(self._report)

    def _colour_verdicts(self) -> None:
        inks = {Verdict.ALARM: theme.colours.alert, Verdict.UNSURE: theme.colours.fit}
        for place, check in enumerate(self._checks):
            if item := self.verdicts.topLevelItem(place):
                item.setForeground(1, QColor(inks.get(check.verdict, theme.colours.text)))

    def _place(self) -> int:
        return self.verdicts.currentIndex().row()

    def _show_details(self) -> None:
        if self._place() < 0:
            return
        check = self._checks[self._place()]
        self.explanation.setText(check.explanation)
        self.tests.setText("\n".join(map(_test_line, check.tests)))
        self.tests.setVisible(bool(check.tests))
        while (item := self._offers.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for offer in check.offers:
            text = offer.label if len(offer.label) <= _LONGEST_BUTTON else f"{offer.label[:_LONGEST_BUTTON]}…"
            self._offers.addWidget(
                button(literal(text), partial(take_step, self._bench, offer.step), offer.label)
            )
        self.view.show_stale()
        self._session.tasks.start(self.view, "", check.plot, self.view.show_plot, patience=0.03)


def install(bench: Workbench) -> None:
    panel = CheckUpPanel(bench)
    dock = bench.docks.add(_DOCK, "Check-up", panel, Place.RIGHT, 200, shown=False)
    dock.visibilityChanged.connect(panel.set_in_sight)

    def reveal() -> None:
        bench.docks.reveal(_DOCK)
        panel.set_in_sight(True)

    bench.commands.add(
        Command(
            _DOCK,
            ANALYSIS.title,
            "Analyse/Check the model",
            ANALYSIS.order,
            reveal,
            icon="check",
            enabled=bench.has_model,
            toolbar=(330, "Check-up"),
            tip=ANALYSIS.description,
        )
    )
