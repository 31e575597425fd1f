"""A result's table in APA 7 style: cells of text that any view can set."""

from __future__ import annotations

from dataclasses import replace

from regdesk.report.apa_numbers import apa_cells
from regdesk.report.cells import first_rows, is_textual
from regdesk.report.r_grid import widest
from regdesk.results.digits import typeset, untypeset
from regdesk.results.heads import Head, Runs
from regdesk.results.result import MOST_ROWS_SHOWN, Field, ResultTable, Role
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_PAGE_CHARACTERS = 100
_CELL_MARGIN = 3
_WRAPPED_TEXT = 20
_FIGURE_SPACE = "\u2007"


@dataclass(frozen=True)
class Label:
    """'Table 2', or in an appendix 'Figure A1'."""

    noun: str
    number: int
    series: str = ""

    def __str__(self) -> str:
        return f"{self.noun} {self.series}{self.number}"


@dataclass(frozen=True, eq=False)
class PublicationColumn:
    heading: Runs
    cells: list[str]
    field: Field

    @property
    def is_text(self) -> bool:
        return is_textual(self.field)

    @property
    def unbroken(self) -> int:
        """The characters that it needs, given that a heading, an interval or a long label can wrap."""
        is_interval = len(self.field.upper)
        cells = widest([end for cell in self.cells for end in cell.split(" ")] if is_interval else self.cells)
        return max(widest(plain(self.heading).split()), min(cells, _WRAPPED_TEXT) if self.is_text else cells)

    @property
    def characters(self) -> int:
        return self.unbroken + _CELL_MARGIN

    @property
    def raw_cells(self) -> list[str]:
        """As a spreadsheet reads them."""
        return self.cells if self.is_text else [untypeset(cell).rstrip(_FIGURE_SPACE) for cell in self.cells]


@dataclass(frozen=True, eq=False)
class PublicationTable:
    title: str
    columns: tuple[PublicationColumn, ...]
    omitted: int = 0
    """Rows of the result that it leaves out."""
    label: Label | None = None
    note: Runs = ()

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def footnote(self) -> Runs:
        rest = [(f"{' ' * bool(self.note)}{self.omitted:,} more rows are not shown.", False)] * bool(
            self.omitted
        )
        return (*as_note(self.note), *rest)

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
        continued = replace(self, title=f"{self.title} (continued)", label=None)
        *earlier, last = (
            replace(continued if at else self, columns=tuple(each)) for at, each in enumerate(groups)
        )
        return [*(replace(panel, note=()) for panel in earlier), last]


def as_note(runs: Runs) -> Runs:
    return (("Note.", True), (" ", False), *runs) if runs else ()


def plain(runs: Runs) -> str:
    return "".join(text for text, _ in runs)


def publication_table(table: ResultTable, most_rows: int = MOST_ROWS_SHOWN) -> PublicationTable:
    shown = first_rows(table, most_rows)
    columns = []
    for field in [each for each in shown.shown if not each.hidden] or shown.shown[:1]:
        checkpoint()
        columns.append(PublicationColumn(heading_of(field), _cells(field, shown), field))
    remarks = " ".join(column.field.note for column in columns if column.field.note)
    note = (*table.note, (f"{' ' * bool(table.note)}{remarks}", False)) if remarks else table.note
    return PublicationTable(table.title, tuple(columns), len(table) - len(shown), note=note)


def _cells(field: Field, table: ResultTable) -> list[str]:
    cells = apa_cells(field, table)
    if is_textual(field):
        return cells
    # Marks take the same room in every cell, so that the points stay in line.
    marks = field.marks or [""] * len(cells)
    room = max(map(len, marks), default=0)
    return [
        cell and typeset(cell) + mark.ljust(room, _FIGURE_SPACE)
        for cell, mark in zip(cells, marks, strict=True)
    ]


def heading_of(field: Field) -> Runs:
    if isinstance(field.heading, Head):
        return field.heading.published
    # R leaves row names unheaded.
    unheaded = field.key.replace(".", " ").capitalize() if field.role is Role.LABEL else ""
    return ((field.heading or unheaded, False),)
