"""What the model would give, or why it cannot be fitted."""

import html
from dataclasses import replace

from PySide6.QtCore import QMimeData, QSizeF, QUrl
from PySide6.QtGui import QFont, QFontMetricsF, QResizeEvent, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from regdesk.analyses.plotting.fit_plot import usual_fit_plot
from regdesk.data.table import Table
from regdesk.formula.schema import Variable
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import FormulaError
from regdesk.models.cache import Context
from regdesk.models.coefficients import estimate_fields, term_field
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model, ModelKind
from regdesk.models.notes import exclusion_notes, frequency_notes, model_notes
from regdesk.models.pooling.limits import EARLY_IMPUTATIONS
from regdesk.models.proposal import kinds_in_doubt
from regdesk.models.terms import terms_of
from regdesk.project.running import Stage
from regdesk.report.cells import first_rows
from regdesk.report.r_coefficients import coefficient_lines
from regdesk.results.plots import Plot
from regdesk.results.result import Layout, Note, ResultTable, Role
from regdesk.results.wording import bounded
from regdesk.support.errors import UserError
from regdesk.support.phrases import capitalised, counted
from regdesk.support.records import dataclass
from regdesk.ui.plots.figure import figure_image
from regdesk.ui.widgets.theme import monospace_family, theme

_MOST_COEFFICIENTS = 60
_MOST_IMPUTED_ROWS = 100_000
_PLOT_HEIGHT, _FIXED_SIZE = 170, 11
_LEFT_OUT = ((), (Role.STATISTIC,), (Role.STATISTIC, Role.COUNT))


@dataclass(frozen=True)
class Trial:
    headline: str
    layouts: list[list[str]]
    """The coefficients' lines, then for a narrow pane with fewer columns, and last with each name above."""
    notes: list[Note]
    variables: tuple[Variable, ...]
    plot: Plot | None = None
    stage: Stage | None = None
    in_doubt: frozenset[ModelKind] = frozenset()


def _first_stage(spec: ModelSpec, table: Table) -> Stage | None:
    """OK waits for the preview, so long imputation is left to the output, where it can be watched."""
    count = EARLY_IMPUTATIONS[0]
    is_long = spec.imputations * table.row_count > _MOST_IMPUTED_ROWS
    return Stage(count, spec.imputations) if is_long and count < spec.imputations else None


def _numbers(model: Model, *left_out: Role) -> list[str]:
    """The headings, then a line for each coefficient, without its name."""
    unnamed = replace(term_field(model), values=[""] * len(model.names))
    fields = (each for each in estimate_fields(model) if each.role not in left_out)
    shown = first_rows(ResultTable("", "", (unnamed, *fields), Layout.COEFFICIENTS), _MOST_COEFFICIENTS)
    return coefficient_lines(shown)[: len(shown) + 1]


def _layouts(model: Model) -> list[list[str]]:
    if not model.names:
        return [[]]
    names = ["", *map(terms_of([model]).term, model.names[:_MOST_COEFFICIENTS])]
    width, more = max(map(len, names)), len(model.names) - _MOST_COEFFICIENTS
    every = [list(zip(names, _numbers(model, *left_out), strict=True)) for left_out in _LEFT_OUT]
    beside = [[name.ljust(width) + numbers for name, numbers in rows] for rows in every]
    above = [line for name, numbers in every[-1] for line in (name, f"   {numbers}") if line]
    return [lines + [f"and {more:,} more"] * (more > 0) for lines in (*beside, above)]


def try_model(context: Context, spec: ModelSpec) -> Trial:
    table = context.table
    stage = _first_stage(spec, table)
    model = context.fit(replace(spec, imputations=stage.count) if stage else spec)
    layouts = _layouts(model)
    total = table.row_count if table.frequencies is None else table.case_count
    used = f"{model.n:,} of {counted(total, table.unit)} used"
    fit = model.kind.headline(model)
    if isinstance(model, LinearModel) and model.schema.intercept and model.adjusted_r_squared <= 1:
        fit += f", adjusted {bounded(model.adjusted_r_squared, 3)}"
    headline = "   ·   ".join([capitalised(model.kind.title_with(spec.link)), fit, used])
    notes = [*model_notes(model), *exclusion_notes(table), *frequency_notes(table)]
    if spec.curve:
        return Trial(headline, layouts, notes, (), replace(usual_fit_plot(model), title="", caption=()))
    return Trial(
        headline, layouts, notes, model.schema.variables, stage=stage, in_doubt=kinds_in_doubt(model)
    )


def _fixed(text: str) -> str:
    """A line that is too long breaks at a space: cut off at the edge, 7.3e-07 would read as 7.3e-0."""
    font = f"font-family: '{monospace_family()}'; font-size: {_FIXED_SIZE}px"
    return f'<p style="white-space: pre-wrap; {font}">{text}</p>'


def _paragraph(note: Note) -> str:
    style = f"background-color: {theme.colours.note}" if note.warns else f"color: {theme.colours.faint}"
    return f'<p style="{style}">{html.escape(note.text)}</p>'


class Preview(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Preview")
        self.setMinimumWidth(440)
        self.document().setDocumentMargin(8)
        self._trial: Trial | None = None
        self._laid_out_for = 0

    def createMimeDataFromSelection(self) -> QMimeData:
        if not (self._trial and self._trial.stage):
            return super().createMimeDataFromSelection()
        data = QMimeData()
        data.setText("These numbers are a running estimate, so they were not copied.")
        return data

    def show_advice(self, text: str) -> None:
        self._trial = None
        self.setHtml(f'<p style="color: {theme.colours.faint}">{html.escape(text)}</p>')

    def show_trial(self, trial: Trial) -> None:
        notes = "".join(map(_paragraph, trial.notes))
        lines = next((each for each in trial.layouts if self._fits(each)), trial.layouts[-1])
        table = _fixed(html.escape("\n".join(lines)))
        if trial.stage:
            table = f"<p><i>{trial.stage}. OK works out the rest.</i></p>{table}"
        self._trial, self._laid_out_for = trial, self.width()
        picture = self._picture(trial.plot) if trial.plot else ""
        # Under a picture, a warning must come before the table to be seen.
        body = f"{picture}{notes}{table}" if picture else f"{table}{notes}"
        self.setHtml(f'<p style="white-space: pre-wrap"><b>{html.escape(trial.headline)}</b></p>{body}')

    def _fits(self, lines: list[str]) -> bool:
        font = QFont(monospace_family())
        font.setPixelSize(_FIXED_SIZE)
        room = (
            self.contentsRect().width()
            - self.verticalScrollBar().sizeHint().width()
            - 2 * self.document().documentMargin()
        )
        return all(QFontMetricsF(font).horizontalAdvance(line.rstrip()) <= room for line in lines)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._trial and self.width() != self._laid_out_for:
            self.show_trial(self._trial)

    def _picture(self, plot: Plot) -> str:
        size = QSizeF(max(self.width(), self.minimumWidth()) - 40, _PLOT_HEIGHT)
        image = figure_image(plot, size, self.devicePixelRatioF(), theme.colours)[0]
        self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl("fit"), image)
        return f'<p><img src="fit" width="{size.width():.0f}" height="{_PLOT_HEIGHT}"></p>'

    def show_error(self, error: UserError) -> None:
        self._trial = None
        page = f'<p style="color: {theme.colours.alert}">{html.escape(str(error))}</p>'
        if isinstance(error, FormulaError) and (span := error.span).text:
            pieces = (
                span.text[max(0, span.start - 28) : span.start],
                span.text[span.start : span.stop][:30],
                span.text[span.stop :][:12],
            )
            before, place, after = map(html.escape, pieces)
            mark = f'<u style="background-color: {theme.colours.selected_row}">{place or "&nbsp;"}</u>'
            page += _fixed(f"{before}{mark}{after}")
        self.setHtml(page)
