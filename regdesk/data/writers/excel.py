"""Excel files. XlsxWriter makes the workbook and its headings; the rows are spelt many at a time."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO
from xml.sax.saxutils import escape

import numpy as np

from regdesk.data.cells.arrow import Texts, pick, texts_of
from regdesk.data.column import Column, Kind, date_text, number_text
from regdesk.data.readers.options import column_letters
from regdesk.data.texts import cell_texts, in_blocks, joined_lines
from regdesk.data.writers.plain import without_missing_codes
from regdesk.engine.arrays import Ints
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint

_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 1_048_575, 16_384, 32_767
_DAYS_BEFORE_1970 = 25_569
_FIRST_SOUND_DAY = 61
_SHEET = "xl/worksheets/sheet1.xml"
_MOST_MARKUP_BYTES, _MOST_BYTES_A_LETTER = 100, 7
# XML cannot hold control characters, so Excel writes _x0001_, and guards text that looks like that.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_GAP, _TEXT, _NUMBER, _DAY, _MOMENT, _DURATION = range(6)


def write_xlsx(columns: Sequence[Column], file: BinaryIO) -> list[str]:
    if len(columns[0]) > _MOST_ROWS or len(columns) > _MOST_COLUMNS:
        raise UserError(
            f"Excel holds at most {_MOST_ROWS:,} rows of data and {_MOST_COLUMNS:,} columns. Choose CSV."
        )
    longest = [max(map(len, [*column.levels, *column.stray_text.values()]), default=0) for column in columns]
    if max(longest) > _MOST_LETTERS:
        name = columns[longest.index(max(longest))].name
        raise UserError(
            f"{name} holds text longer than an Excel cell's {_MOST_LETTERS:,} letters. Choose CSV."
        )
    most_bytes = len(columns[0]) * sum(_MOST_MARKUP_BYTES + _MOST_BYTES_A_LETTER * size for size in longest)
    columns, notices = without_missing_codes(columns)
    with (
        zipfile.ZipFile(_empty_workbook(columns)) as empty,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in empty.namelist():
            with book.open(name, "w", force_zip64=name == _SHEET and most_bytes > 2e9) as member:
                content = empty.read(name)
                member.writelines(_filled_sheet(content.decode(), columns) if name == _SHEET else [content])
    return notices


def _empty_workbook(columns: Sequence[Column]) -> BinaryIO:
    """Below the headings stand only three blank cells, styled as a day, a moment and a duration."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Data"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(columns):
            width = max(min(len(column.name) + 2, 30), 19 if column.kind is Kind.DATE else 10)
            sheet.set_column(place, place, width)
            sheet.write_string(0, place, column.name, bold)
            codes = [f"{number_text(code)} = {text}" for code, text in column.value_labels.items()]
            if note := "\n".join(filter(None, [column.label, *codes])):
                sheet.write_comment(0, place, note[:_MOST_LETTERS])
        for place, spelling in enumerate(["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss"]):
            sheet.write_blank(1, place, None, book.add_format({"num_format": spelling}))
    return file


def _filled_sheet(empty: str, columns: Sequence[Column]) -> Iterator[bytes]:
    head, blanks, tail = re.split('(<row r="2".*?</row>)', empty)
    day, moment, duration = re.findall(r' s="\d+"', blanks)
    markup = {
        _GAP: ('"/>', ""),
        _TEXT: ('" t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"),
        _NUMBER: ('"><v>', "</v></c>"),
        _DAY: (f'"{day}><v>', "</v></c>"),
        _MOMENT: (f'"{moment}><v>', "</v></c>"),
        _DURATION: (f'"{duration}><v>', "</v></c>"),
    }
    openings, closings = map(texts_of, zip(*markup.values(), strict=True))

    def spelt(rows: Ints) -> bytes:
        numbers = texts_of([str(row + 2) for row in rows.tolist()])
        pieces = ['<row r="', numbers, '">']
        for place, column in enumerate(columns):
            checkpoint()
            sorts, texts = _cells(column, rows)
            pieces += [f'<c r="{column_letters(place)}', numbers, pick(openings, sorts)]
            pieces += [texts, pick(closings, sorts)]
        return joined_lines([*pieces, "</row>"])

    corner = f"{column_letters(len(columns) - 1)}{len(columns[0]) + 1}"
    yield re.sub('(?<=<dimension ref=")[^"]*', f"A1:{corner}", head).encode()
    yield from in_blocks(spelt, np.arange(len(columns[0])), 4 * len(columns))
    yield tail.encode()


def _cells(column: Column, rows: Ints) -> tuple[Ints, Texts]:
    """What sort each cell is, and what stands in it."""
    if column.is_text:
        return np.where(column.values[rows] < 0, _GAP, _TEXT), cell_texts(column, rows, _escaped)
    column = column.take(rows)
    sorts = np.full(len(rows), _NUMBER)
    if column.kind is Kind.DATE:
        sorts = np.where(column.values % 1, _MOMENT, _DAY)
        column = _as_day_numbers(column)
    elif column.kind is Kind.DURATION:
        sorts = np.full(len(rows), _DURATION)
        column = _as_fractions_of_days(column)
    sorts[np.isnan(column.values)] = _GAP
    sorts[list(column.stray_text)] = _TEXT
    return sorts, cell_texts(column, np.arange(len(rows)), _escaped)


def _as_day_numbers(dates: Column) -> Column:
    """Excel miscounts the days before March 1900, so those become text."""
    days = dates.values + _DAYS_BEFORE_1970
    early = days < _FIRST_SOUND_DAY
    texts = {row: date_text(dates.values[row]) for row in np.flatnonzero(early).tolist()}
    return replace(
        dates,
        kind=Kind.NUMERIC,
        values=np.where(early, np.nan, days),
        stray_text={**dates.stray_text, **texts},
    )


def _as_fractions_of_days(durations: Column) -> Column:
    """Excel cannot show a negative duration, so those become text."""
    negative = durations.values < 0
    texts = {row: durations.text(row) for row in np.flatnonzero(negative).tolist()}
    days = np.where(negative, np.nan, durations.seconds / 86400)
    return replace(durations, kind=Kind.NUMERIC, values=days, stray_text={**durations.stray_text, **texts})


def _escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text))
