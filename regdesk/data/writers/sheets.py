"""CSV files, in which no text can act as a formula."""

import codecs
import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from regdesk.data.column import Column
from regdesk.data.texts import delimited_lines
from regdesk.data.writers.plain import without_missing_codes

_FORMULA = re.compile(r"(?![-+][0-9.]*\Z)[-+=@]")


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
