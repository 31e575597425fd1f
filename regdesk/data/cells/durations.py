"""Durations as clocks, spreadsheets and instruments write them, as seconds."""

import re
from dataclasses import replace

import numpy as np

from regdesk.data.cells.arrow import Texts, pick
from regdesk.data.cells.patterns import groups, matching, part_numbers, replacing, trimmed
from regdesk.data.column import SECONDS_IN, Clock, Column, duration_text
from regdesk.data.convention import Ambiguity, Convention
from regdesk.engine.arrays import Floats

_DAY = SECONDS_IN["days"]
_FRACTION = "(?:[.,][0-9]+)?"
_SIXTY = "[0-5][0-9]"
_SIGN = "(?P<sign>[-−]?)"
# A spreadsheet that shows only the time of day gives 25 hours as a moment on 1 January 1900.
_SHEET_DAYS = "^(?:1900-01-([0-9]{2})|0?1/([0-9]{1,2})/1900|([0-9]{1,2})[/.]0?1[/.]1900)(?:[T ](.+))?$"
_HALF = r"(?i: ?(?P<half>[ap])\.?m\.?)"
_DAYS = r"(?:(?P<days>[0-9]{1,5})(?P<joint> ?d(?:ays?)?,? \+?|[.:]))?"
_FULL = (
    f"{_SIGN}{_DAYS}(?P<hours>[0-9]{{1,7}}):(?P<minutes>{_SIXTY}):(?P<seconds>{_SIXTY}{_FRACTION}){_HALF}?"
)
_LAP = f"{_SIGN}(?P<minutes>[0-9]{{1,7}}):(?P<seconds>{_SIXTY}[.,][0-9]+)"
_SHORT = f"{_SIGN}(?P<first>[0-9]{{1,7}}):(?P<last>{_SIXTY})"
_UNITS = {
    "days": "d|days?",
    "hours": "h|hrs?|hours?",
    "minutes": "mins?|minutes?",
    "seconds": "s|secs?|seconds?",
}
_WORDED = f"(?i){_SIGN}" + "".join(
    f"(?:(?P<{part}>[0-9]{{1,9}}{_FRACTION}) ?(?:{words}{'|m' * (part == 'minutes')}),? ?)?"
    for part, words in _UNITS.items()
)
_PLAINLY_A_DURATION = re.compile(
    r"\s*[-−]?(?:[0-9]+(?: ?d(?:ays?)?,? \+?|[.:]))?[0-9]+:\d\d[:.,]\d[0-9.,]*\s*"
    rf"|\s*[01]?[0-9](?::\d\d){{1,2}}{_HALF}\s*"
)


def is_duration(text: str) -> bool:
    """A quick look for a spelling that can mean nothing else."""
    return bool(_PLAINLY_A_DURATION.fullmatch(text))


def clock_named(heading: str) -> Clock | None:
    """What a name or unit such as “Time (mm:ss)” says that 12:30 means."""
    found = re.search(r"(?i)(?<![a-z:])(?:(hh?:mm|h:min)|mm?:ss|min:s(?:ec)?)(?![a-z:])", heading)
    return ("h:mm" if found[1] else "mm:ss") if found else None


def past_midnight(column: Column, convention: Convention) -> Column:
    """Times of day that run on into the next day, as 23:30 and 00:30 do. Raises Ambiguity where they may."""
    present = ~np.isnan(column.values)
    times = column.seconds[present]
    # Elapsed times start from zero, or only rise.
    if (
        not len(times)
        or not times[0]
        or times.min() < 0
        or times.max() >= _DAY
        or (np.diff(times) >= 0).all()
    ):
        return column
    running = np.unwrap(times, period=_DAY)
    running -= running.min() // _DAY * _DAY
    later = running >= _DAY
    if not later.any() or not ((np.diff(running) >= 0).all() or np.ptp(running) < np.ptp(times)):
        return column
    if convention.midnight is None:
        time, next_day = (duration_text(each[later.argmax()]) for each in (times, running))
        raise Ambiguity(
            f"The times in {column.name} seem to pass midnight. What is {time}?",
            "midnight",
            {"next-day": f"{next_day} (on the next day)", "same-day": f"{time} (early on the same day)"},
        )
    values = column.values.copy()
    values[present] = running / SECONDS_IN[column.time_unit]
    return replace(column, values=values) if convention.midnight == "next-day" else column


def seconds_in(texts: Texts, clock: Clock | None) -> Floats:
    """NaN for whatever is no duration. Raises Ambiguity at 12:30, unless `clock` says what it means."""
    texts = trimmed(texts)
    if matching(texts, _SHEET_DAYS).any():
        texts = replacing(replacing(texts, _SHEET_DAYS, r"\1\2\3 days \4"), "days $", "days 0:00")
    # After a number of days, or before AM or PM, 6:00 is hours and minutes.
    texts = replacing(texts, r"(?i)^(.* days \d+:\d\d)$|^((?:.* )?\d+:\d\d)( ?[ap]\.?m\.?)$", r"\1\2:00\3")
    seconds = np.full(len(texts), np.nan)
    left = np.flatnonzero(matching(texts, ".*[0-9].*"))
    for spelling in (_FULL, _LAP, _SHORT, _WORDED):
        found = matching(pick(texts, left), spelling)
        if found.any():
            seconds[left[found]] = _seconds(pick(texts, left[found]), spelling, clock)
            left = left[~found]
    return seconds


def _seconds(cells: Texts, spelling: str, clock: Clock | None) -> Floats:
    texts = groups(cells, spelling)
    sign = np.where(matching(texts.pop("sign"), ".+"), -1.0, 1.0)
    # Python writes an hour before the start as “-1 day, 23:00:00”: the sign is the days' alone.
    sign_of_rest = np.where(matching(texts.pop("joint"), ".*d.*"), 1.0, sign) if "joint" in texts else sign
    half = texts.pop("half", None)
    parts = {name: np.nan_to_num(part_numbers(part)) for name, part in texts.items()}
    if half is not None:
        on_the_dial = parts["hours"] % 12 + 12 * matching(half, "[pP]")
        parts["hours"] = np.where(matching(half, ".+"), on_the_dial, parts["hours"])
    if spelling is _SHORT:
        units = 60 * parts["first"] + parts["last"]
        if clock is None and units.any():
            raise _which_clock(cells[int((units > 0).argmax())].as_py())
        return sign * units * (60 if clock == "h:mm" else 1)
    rest = 3600 * parts.get("hours", 0.0) + 60 * parts["minutes"] + parts["seconds"]
    return np.asarray(sign * 86400 * parts.get("days", 0.0) + sign_of_rest * rest)


def _which_clock(example: str) -> Ambiguity:
    first, last = example.split(":")
    return Ambiguity(
        f"The duration “{example}” could be hours and minutes, or minutes and seconds.",
        "clock",
        {"h:mm": f"{first} h {last} min", "mm:ss": f"{first} min {last} s"},
    )
