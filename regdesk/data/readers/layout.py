"""Where a table's names are, and where the notes below it begin."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise, takewhile

from regdesk.data.cells.labels import is_missing
from regdesk.data.cells.sorts import Sort
from regdesk.data.readers.rows import (
    Profile,
    Row,
    columns_with,
    filled,
    first_text,
    is_comment,
    is_remark,
    sort_at,
    span,
    text_of,
)
from regdesk.support.records import dataclass

_LOOK_AHEAD = 200
_MOST_HEADER_ROWS = 12
_LONGEST_CHANCE_ORDER = 7
_DASHES = r"[(\[]?[-–—−=:+]+[)\]]?"
_UNIT = re.compile(
    r"(?i)(?:in )?(?:[(\[].*[)\]]|.*[%°µμ€$£²³^].*|[a-z1]{1,5}\d?(?:[/·*] ?[a-z]{1,5}\d?)+|[a-z ]+[-⁻][123¹]"
    r"|[kmcdnpu]?(?:g|m|l|s|mol|pa|hz|v|w|j)[23]?|h|hrs?|min|sec|(?:hour|day|week|month|year|yr|count|point)s?"
    r"|pp[mbt]|mmhg|k?cal|lbs?|ft|in|mi|mph|[rb]pm|ha|deg ?[cf]?|usd|eur|gbp|a\.?u\.?|units?|percent"
    r"|[hm]+:[ms:]+)"
)
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/.]\d\d?){0,2}|\d\d?[-/.]\d\d?[-/.](?:19|20)?\d\d")
_NOTE = re.compile(
    r"(?i)(?:sources?|notes?|legend|end of|exported|generated|n ?=)\b|[*†©]|\(?\d+ rows|.*:(?: |$)"
    r"|(?:\S+ ){4}"
)


class Belief(Enum):
    """Whether a row belongs to the header."""

    NO = auto()
    UNLIKELY = auto()
    LIKELY = auto()
    YES = auto()


@dataclass(frozen=True)
class HeaderGuess:
    headers: list[range]
    """The plausible readings, the likeliest first. An empty one, for no names, starts where the data does."""
    profile: Profile


def find_header(rows: Sequence[Row], chosen: int | None, height: int | None) -> HeaderGuess:
    """`chosen` is the position of the header where the user gave it, and -1 for none."""
    profile = Profile.of(rows[max(chosen or 0, 0) :])
    top = last = _first_row(rows, profile) if chosen is None else max(chosen, 0)
    named = _holds_names(rows, top, profile) if chosen is None else Belief.NO if chosen < 0 else Belief.YES
    if chosen is None and named is not Belief.YES and _names_above(rows, top):
        named, top, last = Belief.YES, top - 1, top - 1
    elif chosen is None and named is Belief.YES and _groups_above(rows, top, profile):
        top -= 1
    if named is not Belief.YES:
        return HeaderGuess(_plausible(named, range(top, top + (height or 1)), range(top, top)), profile)
    if height:
        return HeaderGuess([range(top, top + height)], profile)
    count, described = _rows_under_names(rows, last, profile)
    headers = _plausible(described, range(top, last + 1 + count), range(top, last + 1))
    if len(headers) > 1 and chosen is None and filled(rows[last + 1]) >= profile.span:
        # A title with a comma in it is as wide as a narrow table.
        lower = range(last + 1, last + 1 + count)
        headers.insert(0 if _letters(rows[last]) > 2 * _letters(rows[last + 1]) + 8 else 2, lower)
    return HeaderGuess(headers, profile)


def _letters(row: Row) -> int:
    return sum(len(text_of(cell)) for cell in row)


def _plausible(belief: Belief, with_it: range, without: range) -> list[range]:
    return {
        Belief.NO: [without],
        Belief.UNLIKELY: [without, with_it],
        Belief.LIKELY: [with_it, without],
        Belief.YES: [with_it],
    }[belief]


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
    return [*one_short[:1], *wide, 0][0]


def _is_title(rows: Sequence[Row], position: int, profile: Profile) -> bool:
    """Whether a row above a single column is a title: an empty row and a name follow it."""
    below = rows[position + 1 : position + 6]
    return any(not filled(gap) and profile.is_wordy(row) for gap, row in pairwise(below))


def _holds_names(rows: Sequence[Row], position: int, profile: Profile) -> Belief:
    """Whether the row holds column names, which may be numbers such as years or doses."""
    row = rows[position]
    below = [other for other in rows[position + 1 : position + 21] if filled(other)]
    words, values = columns_with(row, Sort.WORD), columns_with(row, Sort.VALUE)
    misplaced, labelled = profile.count(row, Sort.WORD), profile.is_labelled_like_a_case(row)
    if not values:
        # ND and TR can be names too, but then they differ.
        marks = [text for text in map(text_of, row) if not is_missing(text)]
        unmeasured = labelled and not misplaced and profile.count(row, Sort.GAP)
        return Belief.YES if (words or len(set(marks)) == len(row)) and not unmeasured else Belief.NO
    if misplaced >= len(values) or are_periods(row, below):
        return Belief.YES
    if labelled:
        return Belief.NO
    if row[0] == "" and below and all(other[0] != "" for other in below):
        return Belief.YES
    if len(below) > 3 and any(all(profile.recurs(other, at) for other in below) for at in words):
        return Belief.LIKELY
    numbers = _ordered_numbers(row)
    alike = [later for later in map(_ordered_numbers, below) if later and numbers]
    if not numbers or 2 * sum((each[0] < each[1]) == (numbers[0] < numbers[1]) for each in alike) > len(
        below
    ):
        return Belief.UNLIKELY if misplaced else Belief.NO
    if misplaced:
        return Belief.YES if max(words) < min(values) else Belief.UNLIKELY
    if len(numbers) > _LONGEST_CHANCE_ORDER and len(below) > 2 and not alike:
        return Belief.YES
    even = len({round(after - before, 9) for before, after in pairwise(numbers)}) == 1
    if len(numbers) > (2 if even or words else 5):
        return Belief.LIKELY
    return Belief.UNLIKELY if words else Belief.NO


def are_periods(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row's values are all years or dates, in columns that hold something else."""
    columns = columns_with(row, Sort.VALUE)
    if not all(_PERIOD.fullmatch(text_of(row[at])) for at in columns):
        return False
    cells = [text_of(other[at]) for other in others for at in columns if sort_at(other, at) is Sort.VALUE]
    if len(columns) == 1:
        # One number can look like a year by chance.
        return bool(cells) and not any(re.fullmatch(r"\d{3,4}|.*\d[-/].*|.*\..*\..*", cell) for cell in cells)
    return 4 * sum(bool(_PERIOD.fullmatch(cell)) for cell in cells) < len(cells)


def _ordered_numbers(row: Row) -> list[float]:
    """The row's values, if they are two or more that only rise or only fall."""
    texts = [text_of(row[at]) for at in columns_with(row, Sort.VALUE)]
    numbers = [float(text) for text in texts if re.fullmatch(r"[0-9]{1,8}(?:\.[0-9]+)?", text)]
    ordered = sorted(set(numbers))
    return numbers if len(numbers) == len(texts) > 1 and numbers in (ordered, ordered[::-1]) else []


def _names_above(rows: Sequence[Row], position: int) -> bool:
    """Whether the row above could be a header with many blanks, or one written as a comment."""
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


def _rows_under_names(rows: Sequence[Row], last: int, profile: Profile) -> tuple[int, Belief]:
    """How many rows of units, question texts or other metadata may follow the names."""
    below = rows[last + 1 : last + _MOST_HEADER_ROWS]
    for count, row in enumerate(below[:2], 1):
        if "ImportId" in first_text(row):
            return count, Belief.YES
    if len(below) > 1 and _completes(rows[last], below[0], profile):
        return 1, Belief.YES
    beliefs = list(takewhile(lambda belief: belief is not Belief.NO, (_describes(r, profile) for r in below)))
    if (count := len(beliefs)) in (0, len(below)):
        return 0, Belief.NO
    named = next((at for at, row in enumerate(below) if sort_at(row, 0) is not Sort.WORD), 0)
    if 0 in profile.value_columns and named > max(count, 2):
        # Official statistics name each row of metadata in the column of dates.
        return named, Belief.YES
    return count, min(beliefs, key=lambda belief: belief.value)


def _completes(names: Row, row: Row, profile: Profile) -> bool:
    """Whether the row completes the names above it, as in SurveyMonkey files and cross-tables."""
    words = columns_with(row, Sort.WORD)
    if not words or "" not in (*names, row[0]) or any(profile.recurs(row, at) for at in words):
        return False
    if row[0] == "" and any(row[at] in ("Response", "Open-Ended Response") for at in words):
        return True
    # To the right of the numbers, a word under no name is a remark.
    reach = len(row) if row[0] == "" else max(profile.value_columns, default=0)
    under_blanks = [at for at in words if 0 < at < reach and sort_at(names, at) is Sort.BLANK]
    return bool(under_blanks) and profile.count(row, Sort.BLANK) == len(profile.value_columns)


def _describes(row: Row, profile: Profile) -> Belief:
    """Whether a row under the names holds units or descriptions, and is no unmeasured case."""
    texts = [text_of(cell) for cell in row if cell != ""]
    if texts and all(re.fullmatch(_DASHES, text) for text in texts):
        # Beside +, a dash is a label.
        labels = set(range(len(row))).difference(profile.value_columns)
        cases = [other for other in profile.sample if profile.count(other, Sort.VALUE)]
        recurs = any(other[at : at + 1] == row[at : at + 1] != [""] for at in labels for other in cases)
        return Belief.YES if len(texts[0]) > 2 or (cases and not recurs) else Belief.NO
    if profile.count(row, Sort.VALUE) or is_comment(row):
        return Belief.NO
    words = columns_with(row, Sort.WORD)
    misplaced = [text_of(row[at]) for at in words if at in profile.value_columns]
    if all(re.match(r"\d(?!/\D)", text) for text in misplaced):
        return Belief.NO
    if profile.is_labelled_like_a_case(row):
        return Belief.NO
    if 2 * sum(bool(_UNIT.fullmatch(text)) for text in misplaced) > len(misplaced):
        return Belief.YES
    if any(profile.recurs(row, at) for at in words):
        return Belief.NO
    return Belief.LIKELY if len(set(misplaced)) > 1 or len(misplaced) == len(words) else Belief.UNLIKELY


def find_footer(rows: Sequence[Row], profile: Profile) -> int:
    """Where the notes below the data start. No row that holds a measurement is among them."""
    start = len(rows)
    while start and not _is_record(rows[start - 1], profile):
        start -= 1
    if start == 0:
        return len(rows)
    return next((at for at in range(start, len(rows)) if _starts_footer(rows[at], profile)), len(rows))


def _is_record(row: Row, profile: Profile) -> bool:
    if not filled(row) or is_remark(row, profile.length):
        return False
    if not profile.value_columns or not columns_with(row, Sort.WORD):
        return profile.is_wide(row) or not columns_with(row, Sort.WORD)
    if not profile.count(row, Sort.VALUE) + profile.count(row, Sort.GAP):
        return profile.is_wide(row) and len(row) == profile.length > 1 and profile.has_label_like(row, 0)
    if profile.is_wide(row) or filled(row) > 2:
        return True
    return len(row) >= profile.length and not _is_note(row, profile)


def _starts_footer(row: Row, profile: Profile) -> bool:
    if not filled(row) or is_remark(row, profile.length):
        return True
    if filled(row) > 2 or (filled(row) > 1 and profile.is_wide(row) and len(row) == profile.length):
        return False
    misplaced = profile.filled > 1 and 0 in profile.value_columns and sort_at(row, 0) is Sort.WORD
    lone = len(row) == 1 < profile.length and not profile.recurs(row, 0)
    return misplaced or lone or _is_note(row, profile)


def _is_note(row: Row, profile: Profile) -> bool:
    """Whether the row begins like a footnote, and no case's label does."""
    cases = (other for other in profile.sample if other != row and profile.count(other, Sort.VALUE))
    return bool(_NOTE.match(first_text(row))) and not any(_NOTE.match(first_text(each)) for each in cases)
