"""What the model would give, or why it cannot be fitted."""

import html
from dataclasses import dataclass, replace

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
from regdesk.models.model import ModelKind
from regdesk.models.notes import exclusion_notes, frequency_notes, model_notes
from regdesk.models.pooling.limits import EARLY_IMPUTATIONS
from regdesk.models.proposal import kinds_in_doubt
from regdesk.project.running import Stage
from regdesk.report.cells import first_rows
from regdesk.report.r_coefficients import coefficient_lines
from regdesk.results.plots import Plot
from regdesk.results.result import Layout, ResultTable, Role
from regdesk.results.wording import bounded
from regdesk.support.errors import UserError
from regdesk.support.phrases import capitalised, counted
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
    """The coefficients' lines, then the same with ever fewer columns, for a narrow pane."""
    notes: list[str]
    variables: tuple[Variable, ...]
    plot: Plot | None = None
    stage: Stage | None = None
    in_doubt: frozenset[ModelKind] = frozenset()


def _first_stage(spec: ModelSpec, table: Table) -> Stage | None:
    """OK waits for the preview, so long imputation is left to the output, where it can be watched."""
    count = EARLY_IMPUTATIONS[0]
    is_long = spec.imputations * table.row_count > _MOST_IMPUTED_ROWS
    return Stage(count, spec.imputations) if is_long and count < spec.imputations else None


def _lines(coefficients: ResultTable, *left_out: Role) -> list[str]:
    shown = replace(
        coefficients, fields=tuple(each for each in coefficients.fields if each.role not in left_out)
    )
    lines = coefficient_lines(first_rows(shown, _MOST_COEFFICIENTS)) if len(shown) else []
    lines = lines[:-2] if "---" in lines else lines
    if len(shown) > _MOST_COEFFICIENTS:
        lines.append(f"and {len(shown) - _MOST_COEFFICIENTS:,} more")
    return lines


def try_model(context: Context, spec: ModelSpec) -> Trial:
    table = context.table
    stage = _first_stage(spec, table)
    model = context.fit(replace(spec, imputations=stage.count) if stage else spec)
    coefficients = ResultTable("", "", (term_field(model), *estimate_fields(model)), Layout.COEFFICIENTS)
    layouts = [_lines(coefficients, *left_out) for left_out in _LEFT_OUT]
    total = table.row_count if table.frequencies is None else table.case_count
    used = f"{model.n:,} of {counted(total, table.unit)} used"
    fit = model.kind.headline(model)
    if isinstance(model, LinearModel) and model.schema.intercept and model.adjusted_r_squared <= 1:
        fit += f", adjusted {bounded(model.adjusted_r_squared, 3)}"
    headline = "   ·   ".join([capitalised(model.kind.title_with(spec.link)), fit, used])
    notes = [note.text for note in (*model_notes(model), *exclusion_notes(table), *frequency_notes(table))]
    if spec.curve:
        return Trial(headline, layouts, notes, (), replace(usual_fit_plot(model), title="", caption=()))
    return Trial(
        headline, layouts, notes, model.schema.variables, stage=stage, in_doubt=kinds_in_doubt(model)
    )


def _fixed(text: str) -> str:
    """A line that is too long breaks at a space: cut off at the edge, 7.3e-07 would read as 7.3e-0."""
    font = f"font-family: '{monospace_family()}'; font-size: {_FIXED_SIZE}px"
    return f'<p style="white-space: pre-wrap; {font}">{text}</p>'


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
        notes = "".join(
            f'<p style="color: {theme.colours.faint}">{html.escape(note)}</p>' for note in trial.notes
        )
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
