"""A simulation or calculation whose figure follows its sliders."""

from functools import cache
from typing import Any

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QSizePolicy, QWidget

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Choice, Number, Option, Seed
from regdesk.data.readers import read_table
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.report.r_text import table_lines, words_of
from regdesk.results.plots import Figure, message_plot
from regdesk.results.result import Layout, Reading, Result, Sentence
from regdesk.support.bundled import EXAMPLES
from regdesk.support.errors import UserError
from regdesk.ui.features.learn.slider_field import SliderField
from regdesk.ui.plots.figure import paint_figure
from regdesk.ui.shell.steps import add_result
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import ENTER, button, column, combo_box, label, named, row, tooltip
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.theme import monospace, theme, tinted

_FRAME_MS = 30
_PATIENCE_MS = 250
_NO_DATA = Table.of([])
_EXAMPLE = next(example for example in EXAMPLES if example.name == "swiss")
_EXAMPLE_MODEL = ModelSpec("Fertility ~ Education + Catholic", name="the example")


@cache
def _example_context() -> Context:
    return Context(read_table(_EXAMPLE.path).table, (_EXAMPLE_MODEL,))


class FigureView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figure: Figure = message_plot("")
        self.is_stale = False
        self.setMinimumSize(600, 220)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_figure(self, figure: Figure, is_stale: bool = False) -> None:
        self.figure, self.is_stale = figure, is_stale
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_figure(painter, self.figure, QRectF(self.rect()), theme.colours, self.devicePixelRatioF())
            if self.is_stale:
                painter.fillRect(self.rect(), tinted(theme.colours.paper, 0.6))


class SliderWindow(Form):
    """Not modal. One that needs a model follows the selected one, or an example while there is none."""

    def __init__(self, bench: Workbench, analysis: Analysis) -> None:
        super().__init__(bench.window, analysis.title, analysis.title)
        self._bench, self._analysis = bench, analysis
        numbers = [option for option in analysis.options if isinstance(option, Number)]
        self.slider_fields = {option.key: SliderField(option, self._initial(option)) for option in numbers}
        choices = [option for option in analysis.options if isinstance(option, Choice)]
        self.choice_boxes = {each.key: named(combo_box(each.choices), each.label) for each in choices}
        self._places: list[tuple[Option, QFormLayout, QWidget]] = []
        self.view = named(FigureView(), "Simulation figure")
        self.subject, self.notes = label(wrap=True), label(wrap=True, faint=True)
        self.reading, self.numbers = label(wrap=True), label()
        self.numbers.setFont(monospace())
        self.numbers.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._timer = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._timer.timeout.connect(self._simulate)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(lambda: self._set_stale(True))
        self._lay_out([option for option in analysis.options if option in (*numbers, *choices)])
        self._show_relevant()
        for box in self.choice_boxes.values():
            box.currentIndexChanged.connect(self._show_relevant)
        for slider_field in self.slider_fields.values():
            slider_field.changed.connect(self._schedule)
        bench.session.changed.connect(self._follow_document)
        bench.session.model_chosen.connect(self._follow_document)
        self.finished.connect(self._stop)
        self._follow_document()
        self._schedule()

    def _lay_out(self, options: list[Option]) -> None:
        """In two columns. The second begins half way, or with the second choice."""
        starts = [place for place, option in enumerate(options) if isinstance(option, Choice)]
        middle = starts[1] if len(starts) > 1 else -(-len(options) // 2)
        sides = [
            QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
            for _ in range(2)
        ]
        fields: dict[str, QWidget] = {**self.slider_fields, **self.choice_boxes}
        for place, option in enumerate(options):
            side, field = sides[place >= middle], fields[option.key]
            field.setToolTip(tooltip(option.help))
            side.addRow(label(option.label), field)
            self._places.append((option, side, field))
        grid = row(*sides, spacing=24)
        for place, side in enumerate(sides):
            side.setSpacing(6)
            grid.setStretch(place, 1)
        words = row(self.numbers, self.reading, spacing=24)
        words.setStretch(1, 1)
        for each in (self.numbers, self.reading):
            each.setAlignment(Qt.AlignmentFlag.AlignTop)
        body = column(self.subject, grid, self.view, words, self.notes, spacing=10)
        body.setStretchFactor(self.view, 1)
        self.set_body(body)
        extras = [button("&Reset", lambda: self._reset(Number), "Go back to the first settings")]
        if any(isinstance(option, Seed) for option in options):
            extras.insert(0, button("Draw &again", lambda: self._reset(Seed), "Repeat with a new seed"))
        self._copy = button(
            "&Copy the sentence", lambda: QGuiApplication.clipboard().setText(self.reading.text())
        )
        for extra in (*extras, self._copy):
            self.buttons.addButton(extra, QDialogButtonBox.ButtonRole.ResetRole)
        self._copy.hide()
        self.ok.setText("Add to the &output")
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setText("Close")
        self.resize(980, 620)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter ends a typed number. It must neither close the window nor change the seed."""
        if event.key() not in ENTER:
            super().keyPressEvent(event)

    def _initial(self, option: Number) -> float:
        return float(option.initial(self._bench.session.context, None))

    def _reset(self, kind: type[Number]) -> None:
        for option in self._analysis.options:
            if isinstance(option, kind):
                self.slider_fields[option.key].field.setValue(self._initial(option))

    def _values(self) -> dict[str, Any]:
        words = {key: box.currentData() for key, box in self.choice_boxes.items()}
        return words | {key: slider_field.value for key, slider_field in self.slider_fields.items()}

    def _show_relevant(self) -> None:
        for option, side, field in self._places:
            side.setRowVisible(field, option.applies(self._values()))
        self._schedule()

    def _follow_document(self) -> None:
        spec, text = self._bench.session.model, self._analysis.description
        self.ok.setEnabled(self._bench.has_model() if self._analysis.needs_model else self._bench.has_data())
        if self._analysis.needs_model:
            text += (
                f" The model is {spec.name}: {spec.formula[:120]}"
                if spec
                else f" With no model yet, it uses the {_EXAMPLE.name} example: {_EXAMPLE_MODEL.formula}"
            )
            self._schedule()
        self.subject.setText(text)

    def _schedule(self) -> None:
        """Start the timer unless it is running, so that the figure keeps up during a drag."""
        if not self._timer.isActive():
            self._timer.start()

    def _simulate(self) -> None:
        """Let a quick run finish, so that a drag shows results. Grey out and replace a slow one."""
        if self._patience.isActive():
            self._schedule()
            return
        session, analysis, values = self._bench.session, self._analysis, self._values()
        context, spec = session.context, session.model

        def work() -> Result:
            if not analysis.needs_model:
                return analysis.run(Context(_NO_DATA), values)
            values["model"] = (spec or _EXAMPLE_MODEL).id
            return analysis.run(context if spec else _example_context(), values)

        self._patience.start()
        stopped = UserError("Cancelled. Move a slider to start again.")
        session.tasks.start(
            self,
            analysis.title,
            work,
            self._show,
            self._fail,
            cancelled=lambda: self._fail(stopped),
            owner=self,
        )

    def _set_stale(self, is_stale: bool) -> None:
        self.view.show_figure(self.view.figure, is_stale)
        for words in (self.numbers, self.reading, self._copy):
            words.setEnabled(not is_stale)

    def _show(self, result: Result) -> None:
        self._patience.stop()
        (table,) = result.tables.values()
        lines = table_lines(table)
        self.view.show_figure(result.figures[0])
        self.numbers.setText(
            "\n".join(lines if table.layout is Layout.MATRIX or len(lines) < 4 else [*lines[:2], lines[-1]])
        )
        self.notes.setText(" ".join(result.notes))
        self.reading.setText(
            " ".join(words_of(part) for part in result.parts if isinstance(part, Reading | Sentence))
        )
        self._copy.setVisible(any(isinstance(part, Sentence) for part in result.parts))
        self._set_stale(False)

    def _fail(self, error: UserError) -> None:
        self._patience.stop()
        self.view.show_figure(message_plot(str(error)))
        for words in (self.numbers, self.notes, self.reading):
            words.clear()
        self._copy.setEnabled(False)

    def _stop(self) -> None:
        self._timer.stop()
        self._bench.session.tasks.drop(self)

    def submit(self) -> None:
        add_result(self._bench, self._analysis.name, self._values())
        self.accept()
