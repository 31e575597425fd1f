"""The check-up panel: the verdicts on the selected model, and the details of the one picked."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDockWidget,
    QGridLayout,
    QHeaderView,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
)

from regdesk.analyses.checking.check_up import ANALYSIS, check_up, overall
from regdesk.models.model import Model
from regdesk.models.terms import terms_of
from regdesk.results.checks import Check, Tested, Verdict
from regdesk.results.readable import readable_plot
from regdesk.results.result import Note
from regdesk.results.terms import Terms
from regdesk.results.wording import apa_p
from regdesk.ui.features.checking.complete_rows import complete_rows_button
from regdesk.ui.shell.commands import Command
from regdesk.ui.shell.docks import Place
from regdesk.ui.shell.following import ModelFollower
from regdesk.ui.shell.plot_view import PlotView
from regdesk.ui.shell.steps import add_result, take_step
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    holding,
    label,
    literal,
    named,
    remove_widgets,
    row,
)
from regdesk.ui.widgets.theme import theme

_DOCK = "check-up"
# Shapes as well as colours tell the verdicts apart.
_MARKS = {Verdict.ALARM: "▲", Verdict.UNSURE: "◆", Verdict.UNKNOWN: "?"}
_LONGEST_BUTTON, _BUTTONS_IN_A_ROW = 44, 2


def _test_line(test: Tested) -> str:
    first = test.parts[0]
    return first.text if isinstance(first, Note) else f"{test.title}: {''.join(apa_p(test.p_value))}"


def _examine(model: Model) -> tuple[int, str, list[Check], Terms]:
    checks = check_up(model)
    return model.spec.id, overall(model, checks), checks, terms_of([model])


class CheckUpPanel(QStackedWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setProperty("help_topic", ANALYSIS.title)
        self._bench, self._session = bench, bench.session
        self._checks: list[Check] = []
        self._terms = Terms()
        self._checked_id: int | None = None
        self.message, self.summary = label(wrap=True, faint=True), label(wrap=True, bold=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.verdicts = named(QTreeWidget(columnCount=3), "Checks")
        self.verdicts.setRootIsDecorated(False)
        self.verdicts.setHeaderHidden(True)
        self.verdicts.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.verdicts.currentItemChanged.connect(self._show_details)
        self.explanation, self.tests = label(wrap=True), label(wrap=True, faint=True)
        self._offers = QGridLayout()
        self.view = PlotView(bench, "Plot of the check")
        header = row(self.summary, button("Add to the output", partial(add_result, bench, ANALYSIS.name)))
        header.setStretch(0, 1)
        layout = column(
            header, self.verdicts, self.explanation, self.tests, row(self._offers, None), margin=8
        )
        layout.addWidget(self.view, 1)
        self._report = holding(layout)
        self.complete_rows = complete_rows_button(bench.session)
        self._waiting = holding(
            column(STRETCH, self.message, row(STRETCH, self.complete_rows, STRETCH), STRETCH)
        )
        self.addWidget(self._waiting)
        self.addWidget(self._report)
        theme.changed.connect(self._colour_verdicts)

    def follow(self, dock: QDockWidget) -> Callable[[], None]:
        """Follow the selected model. Returns a function that brings the panel into view."""
        show, say = self._show_checks, self._say
        return ModelFollower(self._session, dock, "The check-up", _examine, show, say, self._outdate).reveal

    def _outdate(self) -> None:
        self._session.tasks.drop(self.view)
        self._say("Checking…")

    def _say(self, message: str) -> None:
        self.message.setText(message)
        self.setCurrentWidget(self._waiting)

    def _show_checks(self, found: tuple[int, str, list[Check], Terms]) -> None:
        """While the model is the same, the selected check stays selected."""
        model_id, summary, checks, self._terms = found
        prose = self._terms.prose
        worst = min(
            checks,
            key=lambda check: (
                check.verdict is not Verdict.ALARM,
                not check.is_concern,
                not (check.is_concern and check.comes_first),
            ),
        )
        names = [check.name for check in checks]
        in_hand = self._checks[self._place()].name if model_id == self._checked_id else ""
        place = names.index(in_hand if in_hand in names else worst.name)
        # Clearing can signal a change of the current row, which is still one of the old checks.
        self.verdicts.clear()
        self._checks, self._checked_id = checks, model_id
        self.summary.setText(prose(summary))
        for check in checks:
            verdict = f"{_MARKS.get(check.verdict, '✓')}  {check.verdict.value}"
            QTreeWidgetItem(self.verdicts, [check.name, verdict, prose(check.size)])
        self._colour_verdicts()
        self.verdicts.setFixedHeight(len(checks) * self.verdicts.sizeHintForRow(0) + 6)
        self.verdicts.setCurrentIndex(self.verdicts.model().index(place, 0))
        self.setCurrentWidget(self._report)

    def _colour_verdicts(self) -> None:
        # A style sheet keeps the palette that it was set under, so each theme sets it afresh.
        self.verdicts.setStyleSheet("QTreeView::item { padding: 2px 10px 2px 4px; }")
        inks = {Verdict.ALARM: theme.colours.alert, Verdict.UNSURE: theme.colours.fit}
        for place, check in enumerate(self._checks):
            if item := self.verdicts.topLevelItem(place):
                item.setForeground(1, QColor(inks.get(check.verdict, theme.colours.text)))

    def _place(self) -> int:
        return self.verdicts.currentIndex().row()

    def _show_details(self) -> None:
        if self._place() < 0:
            return
        check, terms = self._checks[self._place()], self._terms
        self.explanation.setText(terms.prose(check.explanation))
        self.tests.setText("\n".join(terms.prose(_test_line(test)) for test in check.tests))
        self.tests.setVisible(bool(check.tests))
        remove_widgets(self._offers)
        for place, offer in enumerate(check.offers):
            whole = offer.label if offer.quotes_code else terms.prose(offer.label)
            text = whole if len(whole) <= _LONGEST_BUTTON else f"{whole[:_LONGEST_BUTTON]}…"
            self._offers.addWidget(
                button(literal(text), partial(take_step, self._bench, offer.step), whole),
                *divmod(place, _BUTTONS_IN_A_ROW),
            )
        self.view.show_stale()
        show = self.view.show_plot
        self._session.tasks.start(
            self.view, "", lambda: readable_plot(check.plot(), terms), show, patience=0.03
        )


def install(bench: Workbench) -> None:
    panel = CheckUpPanel(bench)
    dock = bench.docks.add(_DOCK, "Check-up", panel, Place.RIGHT, 200, shown=False)
    bench.commands.add(
        Command(
            _DOCK,
            ANALYSIS.title,
            "Analyse/Check the model",
            ANALYSIS.order,
            panel.follow(dock),
            icon="check",
            enabled=bench.has_model,
            toolbar=(330, "Check-up"),
            tip=ANALYSIS.description,
        )
    )
