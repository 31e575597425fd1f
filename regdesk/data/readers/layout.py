"""Finding the table among titles, notes, units rows, totals and other tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.data.readers.rows import Profile, Row, filled, first_text, is_comment, sort_at, span, text_of

_LOOK_AHEAD = 200
_MOST_HEADER_ROWS = 12
_SUMS = "totals?|totale|totaal|sum|summe|gesamt"
_AVERAGES = r"mean|average|avg|mittelwert|moyenne|median|stdev|std\.? ?dev\.?|standard deviation"
_QUALIFIED = r"(?i)(?:grand |overall )?(?:{})(?: ?\(.*\))?:?"
TOTAL = re.compile(_QUALIFIED.format(_SUMS))
_PLAINLY_SUMMARY = re.compile(_QUALIFIED.format(f"{_SUMS}|{_AVERAGES}|minimum|maximum|count"))
_NO_UNIT = re.compile(r"[(\[]?[-–—−]+[)\]]?")
# Alone, Max is a person and SD a state.
_SUMMARY = re.compile(_PLAINLY_SUMMARY.pattern + "|n|sd|se|sem|min|max")
_NOTE = re.compile(
    r"(?i)(?:sources?|notes?|legend|end of|exported|generated|n ?=)\b|[*†©]|\(?\d+ rows|.*:(?: |$)"
    r"|(?:\S+ ){4}"
)


@dataclass(frozen=True)
class Layout:
    header: range
    """Empty where the columns have no names; it then starts where the data does."""
    profile: Profile


def find_table(rows: Sequence[Row]) -> tuple[range, bool]:
    """The rows of the largest table, and whether another one is large enough to be worth choosing."""
    parts = [range(start, stop) for start, stop in pairwise([*table_starts(rows), len(rows)])]
    if len(parts) == 1:
        return parts[0], False
    sizes = [_size(rows[part.start : part.stop]) for part in parts]
    return parts[sizes.index(max(sizes))], sum(5 * size >= max(sizes) for size in sizes) > 1


def table_starts(rows: Sequence[Row]) -> list[int]:
    """The first row, and each new header that follows an empty row."""
    starts, after_gap = [0], False
    for position, (row, below) in enumerate(pairwise(rows)):
        if after_gap and _heads(row, below):
            starts.append(position)
        after_gap = (after_gap and filled(row) < 2) or not filled(row)
    return starts


def _heads(row: Row, below: Row) -> bool:
    pairs = [(sort_at(row, column), sort_at(below, column)) for column in range(len(row))]
    named = pairs.count((Sort.WORD, Sort.VALUE))
    if filled(row) < 2 or is_comment(row) or any(sort is Sort.VALUE for sort, _ in pairs):
        return False
    return named > 0 and not any(
        cell != "" and cell == other for cell, other in zip(row, below, strict=False)
    )


def _size(rows: Sequence[Row]) -> int:
    wide = [span(row) for row in rows if filled(row) > 1 and not is_comment(row)]
    return len(wide) * sorted(wide)[len(wide) // 2] ** 2 if len(wide) > 1 else sum(map(filled, rows))


def find_header(rows: Sequence[Row], chosen: int | None, height: int | None) -> Layout:
    """`chosen` is the position of the header where the user gave it, and -1 for none."""
    profile = Profile.of(rows[max(chosen or 0, 0) :])
    if chosen == -1:
        return Layout(range(0), profile)
    if chosen is not None:
        top = last = chosen
    else:
        top = last = _first_row(rows, profile)
        if _is_data(rows, top, profile):
            if not _names_above(rows, top):
                return Layout(range(top, top), profile)
            top = last = top - 1
        elif _groups_above(rows, top, profile):
            top -= 1
    return Layout(range(top, top + height if height else _header_end(rows, last, profile)), profile)


def _first_row(rows: Sequence[Row], profile: Profile) -> int:
    wide = [
        position
        for position, row in enumerate(rows[: _LOOK_AHEAD * 10])
        if profile.is_wide(row)
        and not is_comment(row)
        and not (span(row) < 3 and first_text(row).endswith(":"))
    ][:_LOOK_AHEAD]
    one_short = []
    for position in wide:
        row = rows[position]
        if not profile.is_wordy(row):
            if span(row) >= profile.span:
                break
        elif span(row) >= profile.span and (len(row) <= profile.length + 1 or position == wide[-1]):
            if profile.span > 1 or not _is_title(rows, position, profile):
                return position
        elif len(row) == profile.length - 1:
            one_short.append(position)
    return [*one_short[-1:], *wide, 0][0]


def _is_title(rows: Sequence[Row], position: int, profile: Profile) -> bool:
    """Above a single column, only an empty row sets a title apart from the name."""
    below = rows[position + 1 : position + 6]
    return any(not filled(gap) and profile.is_wordy(row) for gap, row in pairwise(below))


def _is_data(rows: Sequence[Row], position: int, profile: Profile) -> bool:
    row, below = rows[position], rows[position + 1 : position + 21]
    if all(sort_of(text_of(cell)) in (Sort.GAP, Sort.BLANK) for cell in row):
        return True
    if profile.count(row, Sort.WORD) or not profile.count(row, Sort.VALUE):
        return False
    labels = [column for column in range(len(row)) if sort_at(row, column) is Sort.WORD]
    if any(profile.recurs(row, column) for column in labels):
        return True
    # Names can be numbers: years, doses or wavelengths.
    if row[0] == "" and below and all(other and other[0] != "" for other in below if filled(other)):
        return False
    if any(
        len(below) > 3 and all(profile.recurs(other, at) for other in below if filled(other)) for at in labels
    ):
        return False
    numbers = _rising_whole_numbers(row)
    years = all(1900 <= number <= 2100 for number in numbers)
    alike = [
        later
        for later in map(_rising_whole_numbers, below)
        if later and (1900 <= later[0] <= 2100 or not years)
    ]
    if not numbers or alike:
        return True
    even = len({after - before for before, after in pairwise(numbers)}) == 1
    return not (years or (len(numbers) > 2 and (even or bool(labels))))


def _rising_whole_numbers(row: Row) -> list[int]:
    """The row's values, if they are two or more such."""
    texts = [text_of(cell) for cell in row if sort_of(text_of(cell)) is Sort.VALUE]
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 9]
    rising = all(before < after for before, after in pairwise(numbers))
    return numbers if rising and len(numbers) == len(texts) > 1 else []


def _names_above(rows: Sequence[Row], position: int) -> bool:
    """A header with many blanks, or one written as a comment."""
    if position == 0:
        return False
    above, row = rows[position - 1], rows[position]
    return len(above) >= len(row) > 1 and (filled(above) > 1 or span(above) > 1)


def _groups_above(rows: Sequence[Row], position: int, profile: Profile) -> bool:
    """Whether the row above completes names that are blank or repeated."""
    if not _names_above(rows, position) or is_comment(rows[position - 1]):
        return False
    above, names = rows[position - 1], rows[position][: profile.span]
    return len(set(names) - {""}) < len(names) and (span(above) > 2 or above[0] == "")


def _header_end(rows: Sequence[Row], last: int, profile: Profile) -> int:
    """Past the rows of units, question texts or other metadata that follow the names."""
    below = rows[last + 1 : last + _MOST_HEADER_ROWS]
    count = next((at for at, row in enumerate(below) if not _describes(row, profile)), 0)
    if not count and below and _fills_blanks(rows[last], below[0], profile):
        return last + 2
    if count and 0 in profile.value_columns:
        # Official statistics name each row of metadata in the column of dates.
        count = max(count, next((at for at, row in enumerate(below) if sort_at(row, 0) is not Sort.WORD), 0))
    return last + 1 + count


def _fills_blanks(names: Row, row: Row, profile: Profile) -> bool:
    """A cross-table names its columns of labels one row below its columns of numbers."""
    under_blanks = [at for at, name in enumerate(names) if name == "" and sort_at(row, at) is Sort.WORD]
    numbers = [at for at in profile.value_columns if sort_at(row, at) is not Sort.BLANK]
    return any(under_blanks) and not numbers and not any(profile.recurs(row, at) for at in under_blanks)


def _describes(row: Row, profile: Profile) -> bool:
    if "ImportId" in first_text(row) or _is_rule(row) or _has_dashes_for_units(row, profile):
        return True
    if profile.count(row, Sort.VALUE) or not profile.count(row, Sort.WORD) or is_comment(row):
        return False
    if all(text_of(row[at])[0].isdigit() for at in profile.value_columns if sort_at(row, at) is Sort.WORD):
        return False
    return not any(profile.recurs(row, column) for column in range(len(row)))


def _is_rule(row: Row) -> bool:
    return len(first_text(row)) > 2 and not "".join(map(text_of, row)).strip("-=:+")


def _has_dashes_for_units(row: Row, profile: Profile) -> bool:
    """Where a dash is a label that other rows have, as beside +, the row is a case with gaps."""
    dashed = [at for at, cell in enumerate(row) if cell != ""]
    if len(dashed) < 2 or not all(_NO_UNIT.fullmatch(text_of(row[at])) for at in dashed):
        return False
    labels = set(dashed).difference(profile.value_columns)
    others = [other for other in profile.sample if profile.count(other, Sort.VALUE)]
    recurs = any(other[at : at + 1] == row[at : at + 1] for at in labels for other in others)
    return len(labels) < len(dashed) and not recurs


def find_footer(rows: Sequence[Row], profile: Profile) -> int:
    """Where the notes and totals below the data start."""
    start = len(rows)
    while start and not _is_record(rows[start - 1], profile):
        start -= 1
    if start == 0:
        return len(rows)
    doubtful = [row for row in rows[start:] if _is_summary(row, profile)]
    if (
        len(doubtful) == 1
        and doubtful[0] is rows[start]
        and not _PLAINLY_SUMMARY.fullmatch(first_text(rows[start]))
    ):
        start += 1
    return next((at for at in range(start, len(rows)) if _starts_footer(rows[at], profile)), len(rows))


def _is_summary(row: Row, profile: Profile) -> bool:
    column = next((at for at, cell in enumerate(row) if cell != ""), 0)
    return bool(_SUMMARY.fullmatch(first_text(row))) and not profile.recurs(row, column)


def _is_record(row: Row, profile: Profile) -> bool:
    if not filled(row) or _is_summary(row, profile) or (is_comment(row) and filled(row) < profile.filled):
        return False
    sorts = {sort_at(row, column) for column in range(len(row))}
    if not profile.value_columns or Sort.WORD not in sorts:
        return profile.is_wide(row) or Sort.WORD not in sorts
    return profile.count(row, Sort.VALUE) > 0 and (profile.is_wide(row) or filled(row) > 2)


def _starts_footer(row: Row, profile: Profile) -> bool:
    if not filled(row) or is_comment(row) or _is_summary(row, profile):
        return True
    if filled(row) > 2 or (profile.is_wide(row) and profile.filled > 1 and len(row) == profile.length):
        return False
    misplaced = profile.filled > 1 and 0 in profile.value_columns and sort_at(row, 0) is Sort.WORD
    lone = len(row) == 1 < profile.length and not profile.recurs(row, 0)
    return misplaced or lone or bool(_NOTE.match(first_text(row)))
