"""A result's table in APA 7 style: cells of text that any view can set."""

from __future__ import annotations

from dataclasses import dataclass, replace

from regdesk.report.apa_numbers import apa_cells
from regdesk.report.cells import first_rows, is_textual
from regdesk.report.r_grid import widest
from regdesk.results.heads import Head, Runs
from regdesk.results.result import MOST_ROWS_SHOWN, Field, ResultTable, Role
from regdesk.support.progress import checkpoint

_PAGE_CHARACTERS = 96
_CELL_MARGIN = 3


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
        columns.append(PublicationColumn(_heading(field), apa_cells(field, shown), field))
    return PublicationTable(table.title, tuple(columns), len(table) - len(shown))


def _heading(field: Field) -> Runs:
    if isinstance(field.heading, Head):
        return field.heading.published
    # R leaves row names unheaded.
    unheaded = field.key.replace(".", " ").capitalize() if field.role is Role.LABEL else ""
    return ((field.heading or unheaded, False),)
