"""One variable: its values and what is known about them. Never changed once made."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from regdesk.data.units import split_unit
from regdesk.engine.arrays import Ints, Mask
from regdesk.engine.blocks import for_each
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

EPOCH = datetime(1970, 1, 1)
SPSS_DAYS_BEFORE_1970, STATA_DAYS_BEFORE_1970 = 141_428, 3653
"""From the day at which each starts counting. SAS starts where Stata does."""
NO_LEVEL = -1
Unit = Literal["seconds", "minutes", "hours", "days"]
Clock = Literal["h:mm", "mm:ss"]
SECONDS_IN: dict[Unit, int] = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_LONGEST_SUBJECT = 60
_FEWEST_UNITS = {"seconds": 0, "minutes": 5, "hours": 3, "days": 10}


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    IDENTIFIER = "identifier"
    DATE = "date"
    ORDINAL = "ordinal"
    """Made by `data.ordinal.as_ordinal`."""
    DURATION = "duration"
    """Made by `Column.duration`."""

    @property
    def is_text(self) -> bool:
        return self in (Kind.CATEGORICAL, Kind.IDENTIFIER, Kind.ORDINAL)


@dataclass(frozen=True, eq=False)
class Column:
    """Compared by identity, so an unchanged column is recognised at no cost."""

    name: str
    kind: Kind
    values: NDArray[Any]
    """As entered. Numbers, dates (days since 1970) and durations (in `time_unit`) are float64, NaN for a gap;
    text is int32 positions in `levels`, with NO_LEVEL for a gap."""
    levels: tuple[str, ...] = ()
    label: str = ""
    value_labels: Mapping[float, str] = field(default_factory=dict)
    """Names for numeric codes. In a categorical column, the code behind each level; in an ordinal
    one, its score."""
    missing_codes: tuple[float, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    missing_levels: tuple[str, ...] = ()
    stray_text: Mapping[int, str] = field(default_factory=dict)
    """By row position, text found among numbers or dates. It is shown, and counts as missing."""
    expression: str = ""
    """What a computed column is computed from."""
    keep_case: bool = False
    """The user has said that levels which differ only in letter case are distinct."""
    automatic_kind: bool = False
    """It was begun in the grid and nobody has chosen its type, so the type follows what is typed."""
    edited: bool = False
    """Its cells were changed in the grid, so reading the source file again would lose work."""
    source_name: str = ""
    """Its name in the source file, where it has been renamed since."""
    renamed_levels: tuple[tuple[str, str], ...] = ()
    """Pairs of a level as the source file spells it and as it is called now."""
    declared_weight: bool = False
    """The source file weights its rows by this."""
    counts_cases: bool = False
    """In every analysis, each row stands for this many cases. At most one column of a table does."""
    time_unit: Unit = field(default="seconds", metadata={"saved_as": "unit"})
    """What a duration's numbers count."""
    clock: Clock | None = None
    """What the user has said that a duration such as 12:30 means in this column."""
    as_scores: bool = False
    """An ordinal variable in use as numbers. It then holds its scores as a numeric column would."""
    given_unit: str = ""
    """What the user has said that it is measured in. See `unit`."""
    ends_from: tuple[str, ...] = ()
    """Where the expression reverses answers between ends that the user did not give: whose range they are."""

    @staticmethod
    def numeric(name: str, values: Sequence[float] | NDArray[Any]) -> Column:
        return Column(name, Kind.NUMERIC, np.asarray(values, dtype=np.float64))

    @staticmethod
    def duration(name: str, seconds: Sequence[float] | NDArray[Any], unit: Unit | None = None) -> Column:
        """A column of durations. The default unit follows from the longest, by `_FEWEST_UNITS`."""
        values = np.asarray(seconds, dtype=np.float64)
        longest = np.abs(values[np.isfinite(values)]).max(initial=0)
        fitting = [each for each, size in SECONDS_IN.items() if longest >= _FEWEST_UNITS[each] * size]
        unit = unit or fitting[-1]
        return Column(name, Kind.DURATION, values / SECONDS_IN[unit], time_unit=unit)

    @staticmethod
    def of_text(name: str, texts: Sequence[str | None], kind: Kind = Kind.CATEGORICAL) -> Column:
        levels = level_order({text for text in texts if text is not None})
        return Column(name, kind, relabelled(np.arange(len(texts)), texts, levels), levels)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        return self.kind.is_text and not self.as_scores

    @property
    def used_as(self) -> Kind:
        """The type as analyses see it: a duration is numeric, and an ordinal variable groups or numbers."""
        if self.kind in (Kind.ORDINAL, Kind.DURATION):
            return Kind.CATEGORICAL if self.is_text else Kind.NUMERIC
        return self.kind

    @property
    def seconds(self) -> NDArray[Any]:
        """Of a duration, to the microsecond, which undoes the rounding of a change of unit."""
        return np.asarray(np.round(self.values * SECONDS_IN[self.time_unit], 6))

    @property
    def unit(self) -> str:
        """What it is measured in: as given, or as its label or name ends. Empty where that is not known."""
        if self.kind is Kind.DURATION:
            return self.time_unit
        return self.given_unit or split_unit(self.label)[1] or split_unit(self.name)[1]

    @property
    def subject(self) -> str:
        """What readers call it, without the unit. A label as long as a survey's question will not do."""
        heading = self.label if 0 < len(self.label) <= _LONGEST_SUBJECT else self.name
        return split_unit(heading)[0].removesuffix(f" ({self.unit})")

    @property
    def title(self) -> str:
        """For an axis: the name, with a duration's unit."""
        return f"{self.name} ({self.time_unit})" if self.kind is Kind.DURATION else self.name

    def amount(self, size: float) -> str:
        """A difference between two values, with the unit where there is one: “2 hours”."""
        unit = {Kind.DATE: " days", Kind.DURATION: f" {self.time_unit}"}.get(self.kind, "")
        return f"{size:,.10g}{unit.removesuffix('s') if size == 1 else unit}"

    @cached_property
    def data(self) -> NDArray[Any]:
        """What analyses see: `values`, with gaps where a value is declared missing."""
        if self.is_text:
            if not self.missing_levels:
                return self.values
            missing = set(self.missing_levels)
            declared = [code for code, level in enumerate(self.levels) if level in missing]
            return np.where(np.isin(self.values, declared), np.int32(NO_LEVEL), self.values)
        if not self.missing_codes and not self.missing_ranges:
            return self.values
        hidden = np.isin(self.values, self.missing_codes)
        for low, high in self.missing_ranges:
            hidden |= (self.values >= low) & (self.values <= high)
        return np.where(hidden, np.nan, self.values)

    @cached_property
    def missing_count(self) -> int:
        return int(np.count_nonzero(self.missing()))

    @cached_property
    def has_levels_alike_but_for_case(self) -> bool:
        return self.is_text and len(set(map(str.casefold, self.levels))) < len(self.levels)

    def missing(self) -> Mask:
        gaps: Mask = self.data == NO_LEVEL if self.is_text else np.isnan(self.data)
        return gaps

    def text(self, row: int) -> str:
        """The cell as entered; empty for a gap."""
        value = self.values[row]
        if self.is_text:
            return "" if value == NO_LEVEL else str(self.levels[value])
        if np.isnan(value):
            return self.stray_text.get(row, "")
        return self.spell(value)

    def spell(self, value: float) -> str:
        if self.kind is Kind.DURATION:
            return duration_text(value * SECONDS_IN[self.time_unit])
        return date_text(value) if self.kind is Kind.DATE else number_text(value)

    def on_rows(self, rows: Ints) -> NDArray[Any]:
        """Its `data` at these positions. Where they are all the rows in order, nothing is copied."""
        whole = len(rows) == len(self) and bool((rows[1:] > rows[:-1]).all())
        return self.data if whole else self.data[rows]

    def take(self, rows: Ints) -> Column:
        """The given row positions, in that order."""
        stray = {}
        if self.stray_text:
            for position in np.flatnonzero(np.isin(rows, list(self.stray_text))).tolist():
                stray[position] = self.stray_text[int(rows[position])]
        return replace(self, values=self.values[rows], stray_text=stray)


def level_counts(column: Column) -> Ints:
    return np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]


def present_levels(column: Column) -> list[str]:
    """Those that some row has, and that are not declared missing."""
    counts = np.bincount(column.data + 1, minlength=1)[1:]
    return [column.levels[code] for code in np.flatnonzero(counts)]


def relabelled(codes: Ints, labels: Iterable[str | None], levels: Sequence[str]) -> Ints:
    """Positions in `labels` as positions in `levels`; a gap where the label is not among them."""
    positions: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    lookup = np.array([*(positions.get(label, NO_LEVEL) for label in labels), NO_LEVEL], dtype=np.int32)
    return lookup[codes]


def number_text(value: float) -> str:
    """As R's `as.character`: 15 significant digits, and no needless ones."""
    return f"{value + 0.0:.15g}"


def date_text(days: float) -> str:
    try:
        moment = EPOCH + timedelta(seconds=round(days * 86400))
    except OverflowError:
        return number_text(days)
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def duration_text(seconds: float) -> str:
    """As h:mm:ss, with hours past 24 and any fraction down to a microsecond."""
    if not abs(seconds) < 1e15:
        return number_text(seconds)
    minutes, microseconds = divmod(round(abs(seconds) * 1e6), 60_000_000)
    rest = f"{microseconds / 1e6:09.6f}".rstrip("0").rstrip(".")
    return f"{'-' if seconds < 0 else ''}{minutes // 60}:{minutes % 60:02}:{rest}"


def level_order(levels: Iterable[str]) -> tuple[str, ...]:
    """Numeric codes in numeric order; other labels alphabetically, ignoring case and accents."""
    ordered = sorted(levels, key=lambda text: (_plain_letters(text), text.swapcase()))
    try:
        return tuple(sorted(ordered, key=float))
    except ValueError:
        return tuple(ordered)


def _plain_letters(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return letters if letters.isascii() else "".join(c for c in letters if not unicodedata.combining(c))


def with_gaps(columns: Sequence[Column]) -> list[Column]:
    """Long columns are looked through on all cores."""
    counts = for_each(attrgetter("missing_count"), columns, len(columns[0]) if columns else 0)
    return [column for column, count in zip(columns, counts, strict=True) if count]
