"""CSV and Excel files, in which no text can act as a formula."""

import codecs
import re
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from regdesk.data.column import Column, Kind, date_text, number_text
from regdesk.data.texts import delimited_lines
from regdesk.data.writers.plain import without_missing_codes
from regdesk.errors import UserError
from regdesk.progress import checkpoint

_FORMULA = re.compile(r"(?![-+][0-9.]*\Z)[-+=@]")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_LETTERS = 1_048_575, 16_384, 32_767
_EXCEL_EPOCH = 25_569
_FIRST_SOUND_EXCEL_DAY = 61


def inert(text: str) -> str:
    """A leading space keeps a spreadsheet from running the text, and is dropped when regdesk reads it."""
    return f" {text}" if _FORMULA.match(text) else text


def write_csv(columns: Sequence[Column], file: BinaryIO) -> list[str]:
    columns, notices = without_missing_codes(columns)
    # Without the mark, Excel does not read UTF-8.
    file.write(codecs.BOM_UTF8)
    file.writelines(delimited_lines(columns, np.arange(len(columns[0])), ",", inert, headings=True))
    if any(column.label or column.value_labels for column in columns):
        notices.append("A CSV file has no place for labels; the other formats keep them.")
    return notices


def write_xlsx(columns: Sequence[Column], file: BinaryIO) -> list[str]:
    import xlsxwriter

    if len(columns[0]) > _EXCEL_ROWS or len(columns) > _EXCEL_COLUMNS:
        raise UserError(
            f"Excel holds at most {_EXCEL_ROWS:,} rows of data and {_EXCEL_COLUMNS:,} columns. Choose CSV."
        )
    if long := next((c for c in columns if max(map(len, c.levels), default=0) > _EXCEL_LETTERS), None):
        raise UserError(
            f"{long.name} holds text longer than an Excel cell's {_EXCEL_LETTERS:,} letters. Choose CSV."
        )
    columns, notices = without_missing_codes(columns)
    try:
        with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
            _fill(book, columns)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    return notices


def _fill(book: Any, columns: Sequence[Column]) -> None:
    sheet, bold = book.add_worksheet("Data"), book.add_format({"bold": True})
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{time}"}) for time in ("", " hh:mm:ss"))
    sheet.freeze_panes(1, 0)
    for place, column in enumerate(columns):
        sheet.set_column(
            place, place, max(min(len(column.name) + 2, 30), 19 if column.kind is Kind.DATE else 10)
        )
        sheet.write_string(0, place, column.name, bold)
        codes = [f"{number_text(code)} = {text}" for code, text in column.value_labels.items()]
        if note := "\n".join(filter(None, [column.label, *codes])):
            sheet.write_comment(0, place, note[:_EXCEL_LETTERS])
    for row in range(len(columns[0])):
        checkpoint(row / len(columns[0]))
        for place, column in enumerate(columns):
            value = column.values.item(row)
            if column.is_text or value != value:
                if text := column.text(row):
                    sheet.write_string(row + 1, place, text)
            elif column.kind is Kind.NUMERIC:
                sheet.write_number(row + 1, place, value)
            elif value + _EXCEL_EPOCH < _FIRST_SOUND_EXCEL_DAY:
                sheet.write_string(row + 1, place, date_text(value))
            else:
                sheet.write_number(row + 1, place, value + _EXCEL_EPOCH, moment if value % 1 else day)
