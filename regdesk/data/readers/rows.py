"""Rows of cells as a text file or a sheet holds them, and the shape that a table's rows share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache

from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.support.records import dataclass

Row = Sequence[object]
"""Text, or in a sheet also numbers, dates and truths. An empty cell is ""."""

_COMMENT = re.compile(r"#(?![A-Z¡/0]+[!?]?$|\d*$)|//|% ")
_NO_READING = re.compile(
    r"(?i)n[./]?[dmqrt]\.?|n\.[anb]\.|[<>] ?[a-z]{2,4}|bdl|bl[odq]{1,2}|bql|lo[dq]|tntc|tr|trace|unk|unknown"
    r"|absent|refused|pending|undetermined|undetected|no (?:data|sample|answer|reading)"
    r"|not [a-z]+(?:ed|able|one)|(?:below|above) (?:lo[dq]|limit|range|detection.*)"
)
_PROFILE_CELLS, _LABEL_COLUMNS = 3000, 20


def text_of(cell: object, decimal: str = ".") -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def sort_at(row: Row, column: int) -> Sort:
    return _sort_of(text_of(row[column])) if column < len(row) else Sort.BLANK


@lru_cache(maxsize=50_000)
def _sort_of(text: str) -> Sort:
    """As `sort_of`, but a mark such as ND counts as a gap."""
    sort = sort_of(text)
    return Sort.GAP if sort is Sort.WORD and _NO_READING.fullmatch(text) else sort


def columns_with(row: Row, sort: Sort) -> list[int]:
    return [column for column in range(len(row)) if sort_at(row, column) is sort]


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_empty(row: Row) -> bool:
    """The last cell nearly always settles it."""
    return not row or (row[-1] == "" and not filled(row))


def span(row: Row) -> int:
    """The row's length without its empty cells at the end."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1] != ""), 0)


def first_text(row: Row) -> str:
    return next((text_of(cell) for cell in row if cell != ""), "")


def is_comment(row: Row) -> bool:
    return bool(row) and isinstance(row[0], str) and bool(_COMMENT.match(row[0]))


def is_remark(row: Row, width: int) -> bool:
    """Whether the row is a comment, and not a case whose label starts with #."""
    return is_comment(row) and (len(row) != width or filled(row) == 1 < len(row))


def quoted(row: Row) -> str:
    text = ", ".join(text_of(cell) for cell in row[:20] if cell != "")
    return f"“{text[:50]}{'…' * (len(text) > 50)}”"


def commonest(sizes: Iterable[int]) -> int:
    """The size that accounts for most cells, so that many short notes do not outvote a table."""
    counts = Counter(sizes)
    return max(counts, key=lambda size: (size * counts[size], counts[size]), default=0)


@dataclass(frozen=True)
class Profile:
    """What a typical row of data is like."""

    sample: Sequence[Row]
    filled: int
    span: int
    length: int
    value_columns: frozenset[int]
    """Those that hold numbers or dates."""

    @staticmethod
    def of(rows: Sequence[Row]) -> "Profile":
        most = max(12, _PROFILE_CELLS // max([1, *map(len, rows[:50])]))
        spread = [row for row in rows[:: len(rows) // most + 1] if filled(row)]
        length = commonest(map(len, spread))
        spread = [row for row in spread if not is_remark(row, length)] or spread
        valued = [row for row in spread if any(sort_at(row, at) is Sort.VALUE for at in range(len(row)))]
        usual = commonest(map(filled, valued if 3 * len(valued) >= len(spread) else spread))
        sample = [row for row in spread if 2 * filled(row) > usual]
        columns = []
        for column in range(max(map(span, sample), default=0)):
            sorts = [sort_at(row, column) for row in sample]
            if Sort.VALUE in sorts and 2 * sorts.count(Sort.VALUE) >= sorts.count(Sort.WORD):
                columns.append(column)
        data = [row for row in valued if 2 * filled(row) > usual] or sample
        return Profile(
            sample, usual, commonest(map(span, data)), commonest(map(len, data)), frozenset(columns)
        )

    def is_wide(self, row: Row) -> bool:
        return 2 * filled(row) > self.filled

    def count(self, row: Row, sort: Sort) -> int:
        """How many of the row's cells in the value columns are of this sort."""
        return sum(sort_at(row, column) is sort for column in self.value_columns)

    def is_labelled_like_a_case(self, row: Row) -> bool:
        labels = [at for at in range(len(row)) if at not in self.value_columns]
        return any(self.has_label_like(row, at) for at in labels[:_LABEL_COLUMNS])

    def is_wordy(self, row: Row) -> bool:
        return self.count(row, Sort.WORD) > self.count(row, Sort.VALUE)

    def recurs(self, row: Row, column: int) -> bool:
        """Whether the cell is a label that other rows have too, as no name or unit is."""
        if sort_at(row, column) is not Sort.WORD:
            return False
        return any(
            column < len(other) and other[column] == row[column] and other != row and not self.is_wordy(other)
            for other in self.sample
        )

    def has_label_like(self, row: Row, column: int) -> bool:
        """Whether other rows have the cell's label, or one that differs only in its number or its letter."""
        if sort_at(row, column) is not Sort.WORD:
            return False
        shape = shape_of(row[column])
        return any(
            sort_at(other, column) is Sort.WORD
            and shape_of(other[column]) == shape
            and not _same_cells(other, row)
            and not self.is_wordy(other)
            for other in self.sample
        )


def shape_of(label: object) -> str:
    """A label's pattern, with digits and lone letters masked: P6 and P7 share one, as do A and B."""
    return re.sub(r"^[A-Z]$", "A", re.sub(r"^[a-z]$", "a", re.sub(r"\d+", "0", text_of(label))))


def _same_cells(row: Row, other: Row) -> bool:
    """Whether they are one row, as written and as read. Reading may turn 2,50 into 2.5."""
    return [_gist(cell) for cell in row[: span(row)]] == [_gist(cell) for cell in other[: span(other)]]


def _gist(cell: object) -> str:
    return re.sub(r"[.,0]", "", text_of(cell))
