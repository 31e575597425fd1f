"""Putting results on the clipboard: always as plain text, and with HTML where Word or Excel gains by it."""

import re
from collections.abc import Callable, Sequence
from typing import cast

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage, QTextCursor
from PySide6.QtWidgets import QApplication

from regdesk.report.html_view import items_html, runs_html, table_html
from regdesk.report.items import Console, Style, Title, report_items
from regdesk.report.plain_text import items_text, latex, tab_separated
from regdesk.report.publication import plain, publication_table
from regdesk.report.r_text import table_lines
from regdesk.results.heads import Runs
from regdesk.results.plots import Figure
from regdesk.results.result import Layout, Result, ResultTable
from regdesk.support.errors import UserError
from regdesk.ui.features.output.drawing import png_drawing, report_image
from regdesk.ui.features.output.sections import Sections
from regdesk.ui.features.output.typesetter import ARROW
from regdesk.ui.shell.tasks import Tasks

STALE = UserError(
    "This result is out of date or unfinished, so it was not copied. Try again when it is ready."
)
_LINK = re.compile(f"( {{3}})?{ARROW}.*|\ufffc|^[▸▾] ")
_MOST_CELLS = 500_000

Copied = tuple[str, str]
"""Plain text, and HTML or nothing."""


def _data(copied: Copied) -> QMimeData:
    text, markup = copied
    data = QMimeData()
    data.setText(text)
    if markup:
        office = 'xmlns:x="urn:schemas-microsoft-com:office:excel"'
        data.setHtml(f'<html {office}><head><meta charset="utf-8"></head><body>{markup}</body></html>')
    return data


def copy_text(text: str) -> None:
    QApplication.clipboard().setText(text)


def copy_sentence(runs: Runs) -> None:
    QApplication.clipboard().setMimeData(_data((plain(runs), f"<span>{runs_html(runs)}</span>")))


def copy_later(tasks: Tasks, make: Callable[[], Copied], done: Callable[[], object]) -> None:
    def put(copied: Copied) -> None:
        QApplication.clipboard().setMimeData(_data(copied))
        done()

    tasks.start("copy", "Copying", make, put, patience=0.03)


def copy_figure(tasks: Tasks, figure: Figure, done: Callable[[], object]) -> None:
    def put(image: QImage) -> None:
        QApplication.clipboard().setImage(image)
        done()

    tasks.start("copy", "Copying", lambda: report_image(figure), put)


def as_table(table: ResultTable) -> Copied:
    written = publication_table(table, _MOST_CELLS // len(table.shown))
    return tab_separated(written), table_html(written)


def as_text(table: ResultTable, style: Style) -> Copied:
    is_published = style.publication or table.layout is Layout.PAPER
    text = items_text([publication_table(table) if is_published else Console(table_lines(table))])
    return text, ""


def as_latex(table: ResultTable) -> Copied:
    return "\n".join(map(latex, publication_table(table).panels())), ""


def as_report(results: Sequence[Result], style: Style) -> Copied:
    """One result alone goes without its title, and its tables without numbers."""
    items = list(report_items(results, style, numbered=len(results) > 1))
    if len(results) == 1 and len(items) > 1 and isinstance(items[0], Title):
        del items[0]
    return items_text(items), items_html(items, png_drawing)


def is_stale(selection: QTextCursor, sections: Sections) -> bool:
    return any(section.status for section in sections.touched_by(selection))


def selection_data(selection: QTextCursor, sections: Sections) -> QMimeData:
    """The selected text without the pane's links and colours. A table's cells are parted by tabs."""
    if is_stale(selection, sections):
        return _data((str(STALE), ""))
    start, end = selection.selectionStart(), selection.selectionEnd()
    if selection.hasComplexSelection():
        top, rows, left, columns = cast(tuple[int, int, int, int], selection.selectedTableCells())
        table = selection.currentTable()
        lines = [
            "\t".join(
                table.cellAt(row, at).firstCursorPosition().block().text()
                for at in range(left, left + columns)
            )
            for row in range(top, top + rows)
        ]
        return _data(("\n".join(lines), ""))
    lines, cursor = [], QTextCursor(selection)
    line = selection.document().findBlock(start)
    while line.isValid() and line.position() <= end:
        cursor.setPosition(max(start, line.position()))
        cursor.setPosition(min(end, line.position() + line.length() - 1), QTextCursor.MoveMode.KeepAnchor)
        whole, table = cursor.selectedText(), cursor.currentTable()
        text = _LINK.sub("", whole)
        if lines and table and table.cellAt(cursor).column():
            lines[-1] += f"\t{text}"
        elif text or not whole:
            lines.append(text)
        line = line.next()
    text = "\n".join(lines)
    # A fixed-width font keeps R's columns in line in Word.
    is_console = len(lines) > 1 and any("  " in each for each in lines)
    return _data((text, items_html([Console(lines)]) if is_console else ""))
