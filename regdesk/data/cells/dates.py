"""Dates in their common spellings, as days since 1970."""

import numpy as np

from regdesk.data.cells.arrow import Texts, pick, values_of
from regdesk.data.cells.patterns import groups, matching, part_numbers, trimmed
from regdesk.data.column import date_text
from regdesk.data.convention import Ambiguity
from regdesk.engine.arrays import Floats

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SHEET_DAYS_TO_1970 = 25569
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, None)
}
_NAME = f"(?P<name>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\\.?"
_DAY = "(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
_LONG_YEAR = "(?P<year>[12][0-9]{3})"
_TIME = (
    "(?:(?:[T:_ ]|, | at )(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    "(?::(?P<second>[0-9]{2}(?:[.,][0-9]+)?))? ?(?P<half>[ap]\\.?m\\.?)?"
    " ?(?:Z|UTC|[a-z]{2,3}T)?(?:(?P<ahead>[-+][0-9]{1,2}?):?(?P<ahead_minutes>[0-9]{2})?)?)?"
)
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\\.?,? )?"
SPELLINGS = [
    f"(?i){_WEEKDAY}{spelling}{_TIME}"
    for spelling in (
        "(?P<year>[0-9]{4})(?:[-/.年] ?)(?P<month>[0-9]{1,2})(?:[-/.月] ?)(?P<day>[0-9]{1,2})[日.]?",
        f"(?P<first>[0-9]{{1,2}})(?:[-/]|\\. ?)(?P<middle>[0-9]{{1,2}})(?:[-/]|\\. ?){_YEAR}",
        f"{_DAY}\\.?(?:[-/ ]| of | de )?{_NAME}(?:[-/ ]|, | de )?{_YEAR}",
        f"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}",
        f"{_LONG_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}",
        f"{_NAME}[-/ ]{_LONG_YEAR}",
        "(?P<year>(?:19|20)[0-9]{2})-(?P<month>[0-9]{2})",
    )
]


def dates_in(texts: Texts, order: str | None) -> Floats:
    """NaN for whatever is no date. One order holds for all: `order`, unless the cells bear out another."""
    texts = trimmed(texts)
    days = np.full(len(texts), np.nan)
    left = np.arange(len(texts))
    for spelling in SPELLINGS:
        found = matching(pick(texts, left), spelling)
        if found.any():
            cells = pick(texts, left[found])
            parts = {name: _part(name, part) for name, part in groups(cells, spelling).items()}
            if spelling is SPELLINGS[-1] and (parts["month"] == (parts["year"] + 1) % 100).all():
                break  # 2010-11 beside 2011-12 is a school or financial year.
            days[left[found]] = _in_order(cells, parts, order) if "first" in parts else _days(parts)
            left = left[~found]
    return days


def numbered_dates(numbers: Floats) -> Floats:
    """For a column that the user says holds dates: 20240315, or a spreadsheet's day number."""
    packed = np.where((numbers >= 10**7) & (numbers < 10**8) & (np.floor(numbers) == numbers), numbers, 0)
    parts = {"year": packed // 10_000, "month": packed // 100 % 100, "day": packed % 100}
    clock = dict.fromkeys(("hour", "minute", "second", "half", "ahead", "ahead_minutes"), packed * np.nan)
    return np.where(
        (numbers >= 10_000) & (numbers < 80_000), numbers - _SHEET_DAYS_TO_1970, _days(parts | clock)
    )


def _part(name: str, texts: Texts) -> Floats:
    """As a number; NaN where it is left out."""
    if name not in ("name", "half"):
        return part_numbers(texts)
    coded = texts.dictionary_encode()
    words = coded.dictionary.to_pylist()
    if name == "name":
        numbers = np.array([_MONTHS.get(word.lower(), np.nan) for word in words], dtype=float)
    else:
        numbers = np.array([12 * (word[0] in "pP") if word else np.nan for word in words], dtype=float)
    part: Floats = numbers[values_of(coded.indices, np.int32, 0)]
    return part


def _in_order(cells: Texts, parts: dict[str, Floats], order: str | None) -> Floats:
    first, middle, last = parts["first"], parts["middle"], parts["year"]
    readings = {
        "dmy": _days({**parts, "day": first, "month": middle}),
        "mdy": _days({**parts, "day": middle, "month": first}),
    }
    if order == "ymd" or (last < 100).all():
        readings["ymd"] = _days({**parts, "year": first, "month": middle, "day": last})
    valid = {name: int(np.count_nonzero(~np.isnan(days))) for name, days in readings.items()}
    best = [name for name in readings if valid[name] == max(valid.values())]
    if order in best:
        return readings[order]
    if len(best) > 1 and "ymd" in best and ("dmy" not in best or "mdy" not in best):
        # Two-digit years come first so seldom that this is offered only when asking anyway.
        best.remove("ymd")
    differing = np.nan_to_num(readings[best[0]]) != np.nan_to_num(readings[best[1 % len(best)]])
    if differing.any():
        row = int(differing.argmax())
        # Dates tend to be listed in order.
        best.sort(key=lambda name: (name == "ymd", np.count_nonzero(np.diff(readings[name]) < 0)))
        answers = {name: readings[name][row] for name in best if not np.isnan(readings[name][row])}
        raise Ambiguity(
            f"The order of day and month is unclear in dates such as “{cells[row].as_py()}”.",
            "date_order",
            {name: f"{date_text(np.floor(days))} ({ORDERS[name]})" for name, days in answers.items()},
        )
    return readings[best[0]]


def _days(parts: dict[str, Floats]) -> Floats:
    year = parts["year"]
    # Two-digit years run from 1930 to 2029, as in Excel.
    year = np.where(year < 30, year + 2000, np.where(year < 100, year + 1900, year))
    month = np.nan_to_num(parts["name"] if "name" in parts else parts["month"])
    day = parts.get("day", np.ones_like(year))
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = (edge.astype("datetime64[D]").astype(np.int64) for edge in (months, months + 1))
    hour, minute, second, ahead, ahead_minutes = (
        np.nan_to_num(parts[name]) for name in ("hour", "minute", "second", "ahead", "ahead_minutes")
    )
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    valid &= (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(np.isnan(parts["half"]), hour, hour % 12 + parts["half"])
    seconds = (hour - ahead) * 3600 + (minute - np.copysign(ahead_minutes, ahead)) * 60 + second
    return np.where(valid, start + day - 1 + seconds / 86400, np.nan)
