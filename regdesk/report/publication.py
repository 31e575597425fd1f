"""A result's table in APA 7 style: cells of text that any view can set."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from regdesk.report.apa_numbers import apa_cells
from regdesk.report.cells import MOST_ROWS_SHOWN, first_rows, is_textual
from regdesk.report.r_grid import widest
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.support.progress import checkpoint

Runs = tuple[tuple[str, bool], ...]
"""Pieces of text, each with whether it is italic."""

_PAGE_CHARACTERS = 96
_CELL_MARGIN = 3
# R's headings as journals write them, with italics between stars.
_HEADINGS = {
    heading: written
    for written, headings in {
        "*SE*": ("Std. Error", "std.error", "SE"),
        "*t*": ("t value", "t.ratio", "t"),
        "*F*": ("F value", "F"),
        "*p*": ("Pr(>|t|)", "Pr(>F)", "p.value", "p-value", "p"),
        "*df*": ("Df", "df"),
        "*df*₁": ("df1",),
        "*df*₂": ("df2",),
        "Residual *df*": ("Res.Df", "Resid. Df"),
        "Residual *SS*": ("RSS", "Resid. Dev"),
        "Regression *SS*": ("ESS",),
        "Total *SS*": ("TSS",),
        "*SS*": ("Sum Sq", "Sum of Sq", "Deviance"),
        "*MS*": ("Mean Sq",),
        "*R*²": ("R2", "R²"),
        "Adjusted *R*²": ("Adj.R2", "Adjusted R²"),
        "Δ*R*²": ("R2.change",),
        "*F* change": ("F.change",),
        "Increase in error": ("Error.increase",),
        "Residual *SE*": ("Residual.SE", "Residual SE"),
        "*n*": ("n",),
        "*r*": ("r",),
        "*M*": ("mean",),
        "*SD*": ("sd", "SD"),
        "*Mdn*": ("median",),
        "%": ("percent",),
        "*W*": ("W",),
        "*d*": ("DW",),
        "χ²": ("BP",),
        "RESET *F*": ("RESET",),
        "Unadjusted *p*": ("unadjusted p-value",),
        "Bonferroni *p*": ("Bonferroni p",),
        "Bootstrap *SE*": ("Boot SE",),
        "*D*²": ("Distance",),
        "Resamples as far": ("As.far",),
        "Resamples as large": ("As.large",),
        "Null 95th percentile": ("Null.95%",),
        "Null mean": ("Null.mean",),
        "Mean estimate": ("Mean.estimate",),
        "Zero-order *r*": ("Zero-order",),
        "Partial *r*": ("Partial",),
        "Semi-partial *r*": ("Semi-partial",),
        "Mean *R*²": ("Mean R²",),
        "Mean adjusted *R*²": ("Mean adjusted R²",),
        "Marked for": ("why",),
        "CI lower": ("conf.low", "lower.CL", "lwr"),
        "CI upper": ("conf.high", "upper.CL", "upr"),
        "PI lower": ("pred.lwr",),
        "PI upper": ("pred.upr",),
        "Predicted": ("fit",),
        "*SE* factor": ("SE.factor", "GVIF^(1/(2*Df))"),
        "Unique *R*²": ("Unique.R2",),
        "Share of *R*²": ("Share.of.R2",),
        "Partial η²": ("Partial eta Sq",),
        "Leave-one-out RMSE": ("LOO.RMSE",),
        "Cross-validated RMSE": ("CV.RMSE",),
        "Studentised residual": ("rstudent",),
        "Cook's *D*": ("cooks.d",),
        "DFFITS": ("dffits",),
        "Adjusted *M*": ("emmean",),
        "Within the data": ("in.data",),
    }.items()
    for heading in headings
} | {
    word: word.capitalize()
    for words in (
        "bound contrast estimate extrapolated intercept level leverage max min missing residual row slope",
        "statistic term tolerance type variable",
    )
    for word in words.split()
}
_OF_VARIABLES = ("matrix", "held", "predictions", "means", "slopes")
"""Tables with columns for the user's variables, each with its name as both key and heading."""


@dataclass(frozen=True, eq=False)
class PublicationColumn:
    heading: Runs
    cells: list[str]
    field: Field

    @property
    def is_text(self) -> bool:
        return is_textual(self.field)

    @property
    def characters(self) -> int:
        """Its width, given that a heading can break between words."""
        return widest([*plain(self.heading).split(), *self.cells]) + _CELL_MARGIN


@dataclass(frozen=True, eq=False)
class PublicationTable:
    title: str
    columns: tuple[PublicationColumn, ...]
    omitted: int = 0
    """Rows of the result that it leaves out."""
    label: str = ""
    """Such as 'Table 2', in a report."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def footnote(self) -> str:
        return f"{self.omitted:,} more rows are not shown." if self.omitted else ""

    def panels(self) -> list[PublicationTable]:
        """Columns that would not fit a page continue in another table, which repeats the row names."""
        first, *rest = self.columns
        groups, used = [[first]], first.characters
        for column in rest:
            if used + column.characters > _PAGE_CHARACTERS and len(groups[-1]) > 1:
                groups.append([first])
                used = first.characters
            groups[-1].append(column)
            used += column.characters
        continued = replace(self, title=f"{self.title} (continued)", label="")
        return [replace(continued if at else self, columns=tuple(each)) for at, each in enumerate(groups)]


def plain(runs: Runs) -> str:
    return "".join(text for text, _ in runs)


def publication_table(table: ResultTable, most_rows: int = MOST_ROWS_SHOWN) -> PublicationTable:
    shown = first_rows(table, most_rows)
    columns = []
    for field in shown.shown:
        checkpoint()
        columns.append(PublicationColumn(_heading(field, shown), apa_cells(field, shown), field))
    return PublicationTable(table.title, tuple(columns), len(table) - len(shown))


def _heading(field: Field, table: ResultTable) -> Runs:
    heading, key = field.heading or "", field.key
    if not heading and field.role is Role.LABEL:
        return (("Variable" if table.name == "matrix" else key.replace(".", " ").capitalize(), False),)
    if table.name in _OF_VARIABLES and key == heading and not _is_ours(field, table):
        return ((heading, False),)
    if key == f"{heading}.estimate":
        return ((f"{heading} ", False), ("b", True))
    written = _wording(heading, key, table)
    if written is None:
        return ((heading, False),)
    return tuple((text, place % 2 == 1) for place, text in enumerate(written.split("*")) if text)


def _is_ours(field: Field, table: ResultTable) -> bool:
    """The user's variables come before the estimate."""
    return (
        any(each.key == "estimate" for each in table.fields[: table.fields.index(field)])
        and table.name != "matrix"
    )


def _wording(heading: str, key: str, table: ResultTable) -> str | None:
    if key.endswith(("conf.low", "conf.high")):
        side = "lower" if key.endswith("low") else "upper"
        if end := re.fullmatch(r"([\d.]+) %", heading):
            return f"{round(abs(100 - 2 * float(end[1])), 6):g}% CI {side}"
        if kind := re.fullmatch(r"(Boot|BCa) (low|high)", heading):
            return f"{'BCa' if kind[1] == 'BCa' else 'Bootstrap'} CI {side}"
    if key == "estimate" and heading.endswith(".trend"):
        return "Slope"
    if heading == "Estimate" and (table.layout is Layout.COEFFICIENTS or table.name == "coefficients"):
        return "β" if table.title.startswith("Standardised") else "*b*"
    return _HEADINGS.get(heading)
