"""Where an axis is marked, and with what."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise

from PySide6.QtGui import QFontMetricsF

from regdesk.data.column import EPOCH, date_text
from regdesk.results.plots import Axis
from regdesk.ui.plots.viewport import LINEAR, MOST_TICKS, Range, Scale

Ticks = list[tuple[float, str]]
"""Positions along the axis. A mark without text is a minor one."""

_DAY_STEPS = (1 / 1440, 1 / 288, 1 / 96, 1 / 24, 1 / 8, 1 / 4, 1 / 2, 1, 2, 7, 14)
_MONTH_STEPS = (1, 3, 6, 12, 24, 60, 120, 240, 600, 1200)
_LADDERS = ((1, 2, 5), (1, 3), (1, 1.5, 2, 3, 5, 7), (1, 2, 3, 5, 7), (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8))
_BARE_END = 0.25
"""The share of a logarithmic axis that may go without a number at either end."""
_CALENDAR_DAYS = 500_000
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def ticks_for(
    axis: Axis, span: Range, length: float, metrics: QFontMetricsF, upright: bool, scale: Scale = LINEAR
) -> Ticks:
    """As many as fit in `length` without their labels touching."""
    low, high = sorted(span)
    if not 0 < high - low < math.inf:
        return []
    if scale.marked:
        start, stop = max(low, scale.marked[0]), min(high, scale.marked[1])
        share = (stop - start) / (high - low)
        return ticks_for(axis, (start, stop), share * length, metrics, upright, replace(scale, marked=None))
    if axis.categories:
        stride = max(1, math.ceil((high - low) * metrics.height() / max(length, 1)))
        return [
            (float(i), name) for i, name in enumerate(axis.categories) if low <= i <= high and not i % stride
        ]
    if chosen := _as_set(axis, scale, low, high):
        return chosen
    if scale.logarithmic:
        return _logarithmic(scale, low, high, length, metrics, upright)
    mark = _dates if axis.dates and max(-low, high) < _CALENDAR_DAYS else _numbers
    most = max(5, int(length / metrics.height() / (3 if upright else 4.8)))
    ticks = mark(low, high, (high - low) / most)

    def crowded() -> bool:
        if len(ticks) < 2:
            return False
        needed = (
            metrics.height() if upright else max(metrics.horizontalAdvance(text) for _, text in ticks) + 8
        )
        return needed > (ticks[1][0] - ticks[0][0]) / (high - low) * length

    for count in range(most - 1, 0, -1):
        if crowded() and len(fewer := mark(low, high, (high - low) / count)) > 1:
            ticks = fewer
    # One mark gives no scale, so where round steps leave only one, keep the two ends of a finer set.
    if crowded():
        ticks = ticks[:: len(ticks) - 1]
    return ticks[:1] if crowded() else ticks


def _as_set(axis: Axis, scale: Scale, low: float, high: float) -> Ticks:
    """The user's own ticks, or their spacing."""
    values, step = sorted(axis.style.ticks), axis.style.step
    if not values and step and not scale.logarithmic and (high - low) / MOST_TICKS < step < math.inf:
        values = _multiples(low, high, step)
    slack = 1e-9 * (high - low)
    values = [value for value in values if low - slack <= scale.position(float(value)) <= high + slack]
    if axis.dates:
        return [(value, date_text(value)[:16]) for value in values]
    exact = [Decimal(f"{value:.12g}") for value in values]
    places = max((-int(each.as_tuple().exponent) for each in exact), default=0)
    pattern = "f" if scale.logarithmic else f".{max(places, 0)}f"
    if places > 8 or any(abs(value) >= 1e9 for value in values):
        pattern = "g"
    return [
        (scale.position(float(value)), format(each, pattern).replace("-", "−") if value else "0")
        for value, each in zip(values, exact, strict=True)
    ]


def _logarithmic(
    scale: Scale, low: float, high: float, length: float, metrics: QFontMetricsF, upright: bool
) -> Ticks:
    zero = [(scale.zero, "0")] if low <= scale.zero <= high else []
    unit = length / (high - low)
    after_break = scale.gap + 0.4 * (scale.gap - scale.zero) if zero else scale.gap
    low, high = max(low, after_break, -300), min(high, 300)
    if low >= high:
        return zero

    def clear(ticks: Ticks) -> bool:
        return all(
            (end - start) * unit
            > (metrics.height() + 4 if upright else metrics.horizontalAdvance(first + second) / 2 + 10)
            for (start, first), (end, second) in pairwise(ticks)
        )

    def marks(digits: Iterable[float], stride: int = 1) -> list[tuple[float, float, int]]:
        powers = range(math.floor(low / stride) * stride, math.floor(high) + 1, stride)
        every = ((power + math.log10(digit), digit, power) for power in powers for digit in digits)
        return [mark for mark in every if low - 1e-9 <= mark[0] <= high + 1e-9]

    def labelled(digits: Iterable[float], stride: int = 1) -> Ticks:
        plain = low > -5 and high < 6
        return [(at, _power_text(digit, power, plain)) for at, digit, power in marks(digits, stride)]

    def bare_end(ticks: Ticks) -> float:
        """The stretch beyond the outermost number, where values could only be guessed."""
        return max(ticks[0][0] - low, high - ticks[-1][0], _BARE_END * (high - low)) if ticks else math.inf

    if is_short := len(marks((1, 2, 5))) < 3:
        even = ticks_for(Axis(), (10**low, 10**high), 0.5 * unit * (high - low), metrics, upright)
        major = [(math.log10(value), text) for value, text in even]
    else:
        choices = [labelled((1,), stride) for stride in (1, 2, 3, 5, 10, 20, 50, 100, 200)]
        if len(choices[0]) < 3:
            choices.insert(0, labelled((1, 2, 5)))
        major = next(filter(clear, choices), [])
    finer = (ticks for ticks in map(labelled, _LADDERS) if len(ticks) > 2 and clear(ticks))
    major = min([major, *finer], key=bare_end)
    if zero and major and not clear(zero + major[:1]):
        major = major[1:]
    taken = {at for at, _ in major}
    minor = marks(range(1, 10) if unit > 36 else (1,)) if unit > 4 and not is_short else []
    return zero + major + [(at, "") for at, _, _ in minor if at not in taken]


def _power_text(digit: float, power: int, plain: bool) -> str:
    if plain:
        return format(Decimal(str(digit)).scaleb(power), "f")
    return ("" if digit == 1 else f"{digit}×") + "10" + str(power).translate(_RAISED)


def _multiples(low: float, high: float, step: float) -> list[float]:
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _numbers(low: float, high: float, rough: float) -> Ticks:
    power = math.floor(math.log10(rough))
    step = min((factor * 10.0**power for factor in (1, 2, 5, 10)), key=lambda s: abs(math.log(s / rough)))
    place = math.floor(math.log10(step) + 1e-9)
    leading = math.floor(math.log10(max(-low, high)))
    pattern = f".{max(0, -place)}f" if leading >= -5 and place < 6 else f".{max(0, leading - place)}e"
    return [
        (value, format(value, pattern).replace("-", "−") if value else "0")
        for value in _multiples(low, high, step)
    ]


def _dates(low: float, high: float, rough: float) -> Ticks:
    if rough <= _DAY_STEPS[-1]:
        step = next(step for step in _DAY_STEPS if step >= rough)
        return [(days, date_text(days)[:16]) for days in _multiples(low, high, step)]
    stride = next((months for months in _MONTH_STEPS if 30.4 * months >= rough), _MONTH_STEPS[-1])
    first, last = (EPOCH + timedelta(days) for days in (low, high))
    months = _multiples(12 * first.year + first.month, 12 * last.year + last.month - 1, stride)
    starts = [datetime(int(month // 12), int(month % 12) + 1, 1) for month in months]
    return [((start - EPOCH).days, start.isoformat()[: 7 if stride < 12 else 4]) for start in starts]
