"""A quick look at one cell, enough to tell a header or a footnote from data. Needs no Arrow kernel."""

import re
from enum import Enum, auto
from functools import cache, lru_cache

from regdesk.data.cells.dates import SPELLINGS
from regdesk.data.cells.durations import is_duration
from regdesk.data.cells.labels import is_missing, label_of
from regdesk.data.cells.numbers import number_pattern

_PLAIN = re.compile(r"[<>≤≥]=? ?[0-9.,]+|<\s?(?:LO[DQ]|DL)|-?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")
_NAME_LIKE = re.compile(r"\D*|[a-zA-Z_]+[0-9]{1,3}")


class Sort(Enum):
    BLANK = auto()
    GAP = auto()
    VALUE = auto()
    """A number under either decimal mark, a date, a duration, or a bound such as <5."""
    WORD = auto()


@lru_cache(maxsize=50_000)
def sort_of(text: str) -> Sort:
    text = label_of(text)
    if _PLAIN.fullmatch(text):
        return Sort.VALUE
    # 0:05:00,2 is likelier two cells than one with a decimal comma.
    if ":" in text and not re.search(",[0-9]", text) and is_duration(text):
        return Sort.VALUE
    if is_missing(text):
        return Sort.GAP if text else Sort.BLANK
    if not _NAME_LIKE.fullmatch(text) and any(pattern.fullmatch(text) for pattern in _patterns()):
        return Sort.VALUE
    return Sort.WORD


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in (number_pattern("."), number_pattern(","), *SPELLINGS)]
