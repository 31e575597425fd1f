"""A table's numbers rounded for publication, as APA 7 asks or the user has chosen."""

import math
import statistics

from regdesk.report.cells import is_textual, numbers_of
from regdesk.results.digits import (
    MOST_DECIMALS,
    MOST_DIGITS,
    Digits,
    decimals_for,
    fixed,
    own_decimals,
    significant,
)
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.results.wording import bounded, decimals_short_of_one, p_text

_FEWEST_DECIMALS, _MOST_SHARED_DECIMALS = 2, 3
_LONGEST_TYPED = 5
_NOISE = 1e-11
"""Beside its standard error or the rest of its column, a smaller value is a zero with rounding error."""
_NEVER_ZERO = (Role.P_VALUE, Role.RATIO)
_ENDS = ("conf.low", "conf.high", "pred.low", "pred.high")
_GAP = "—"
_QUARTILES = {"Min": "Minimum", "1Q": "Lower quartile", "3Q": "Upper quartile", "Max": "Maximum"}


def apa_cells(field: Field, table: ResultTable) -> list[str]:
    """Numbers are as a spreadsheet reads them, with hyphens and 1e-07."""
    if field.published:
        return [_GAP if text is None else str(text) for text in field.published]
    if field.role is Role.LABEL and table.layout is Layout.QUARTILES:
        return [_QUARTILES.get(value, str(value)) for value in field.values]
    if is_textual(field):
        return [_GAP if value is None else str(value) for value in field.values]
    gap = "" if table.layout in (Layout.ANOVA, Layout.PAPER) else _GAP
    values, errors = numbers_of(field), _errors(field, table)
    decimals = _decimals(field, table, errors)
    largest = max(_sizes(values), default=0) if table.layout is not Layout.MIXED_UNITS else 0
    scales = errors or [1 if field.role in (Role.STATISTIC, Role.BOUNDED) else largest] * len(values)

    def cells(numbers: list[float]) -> list[str]:
        cleaned = [
            0.0 if abs(value) < _NOISE * scale < math.inf and field.role not in _NEVER_ZERO else value
            for value, scale in zip(numbers, scales, strict=True)
        ]
        return [gap if math.isnan(v) else _cell(v, field, d) for v, d in zip(cleaned, decimals, strict=True)]

    texts = cells(values)
    if not len(field.upper):
        return _told_apart(texts, values) if field.role is Role.NUMBER else texts
    ends = zip(texts, cells(list(map(float, field.upper))), strict=True)
    return [f"[{low or _GAP}, {high or _GAP}]" if low or high else "" for low, high in ends]


def _cell(value: float, field: Field, decimals: int) -> str:
    role, digits = field.role, field.digits
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if role is Role.P_VALUE:
        return _p_value(value, digits)
    if role is Role.COUNT and value.is_integer():
        return f"{value + 0.0:.0f}"
    if digits:
        decimals = decimals_for(value, digits.count) if digits.significant else digits.count
    if role is Role.BOUNDED:
        return bounded(value, max(decimals, 1))
    if role is Role.RATIO and (needed := decimals_short_of_one(value, decimals)) > decimals:
        return fixed(value, needed)
    if digits and digits.significant:
        return significant(value, digits.count)
    if not digits and decimals > MOST_DECIMALS and 0 < abs(value) < 0.001:
        return f"{value:.2e}"
    # The error of an exact fit is only rounding, and asks for decimals that say nothing.
    return fixed(value, decimals if digits or decimals <= MOST_DIGITS else _need(value, 6))


def _p_value(value: float, digits: Digits | None) -> str:
    if digits is None:
        return p_text(value)
    if digits.significant and value:
        return significant(value, digits.count).removeprefix("0")
    return p_text(value, 3 if digits.significant else max(digits.count, 2))


def _is_typed(values: list[float]) -> bool:
    """They are as short as values that someone chose, such as doses."""
    return all(
        own_decimals(size) <= _LONGEST_TYPED and decimals_for(size, 7) > own_decimals(size)
        for size in _sizes(values)
    )


def _told_apart(texts: list[str], values: list[float]) -> list[str]:
    """Whatever the digits, two doses do not read as one."""
    known = {text: value for text, value in zip(texts, values, strict=True) if math.isfinite(value)}
    if len(known) >= len({value for value in values if math.isfinite(value)}) or not _is_typed(values):
        return texts
    decimals = max(map(own_decimals, _sizes(values)))
    return [fixed(v, decimals) if math.isfinite(v) else text for text, v in zip(texts, values, strict=True)]


def _sizes(values: list[float]) -> list[float]:
    return [abs(value) for value in values if 0 < abs(value) < math.inf]


def _need(size: float, figures: int = 2) -> int:
    return max(_FEWEST_DECIMALS, decimals_for(size, figures) if 0 < abs(size) < math.inf else 0)


def _errors(field: Field, table: ResultTable) -> list[float]:
    """For each row, the least of the standard errors that are in this field's unit. Empty without any."""
    by_key = {each.key: each for each in table.fields}
    if field.role is Role.RATIO and "ratio.interval" in by_key:
        low, high = numbers_of(by_key["ratio.interval"]), list(map(float, by_key["ratio.interval"].upper))
        return [(b - a) / 2 for a, b in zip(low, high, strict=True)]
    if not field.key.endswith(("estimate", "std.error", "interval", *_ENDS)):
        return []
    if errors := [numbers_of(each) for each in table.fields if each.key.endswith("std.error")]:
        return [min(_sizes(list(row)), default=math.nan) for row in zip(*errors, strict=True)]
    if {"conf.low", "conf.high"} <= by_key.keys() and (field.key in _ENDS or field.role is Role.RATIO):
        # A quarter of a 95% interval is about a standard error.
        ends = zip(numbers_of(by_key["conf.low"]), numbers_of(by_key["conf.high"]), strict=True)
        return [(high - low) / 4 for low, high in ends]
    return []


def _decimals(field: Field, table: ResultTable, errors: list[float]) -> list[int]:
    """For each row. They share enough to put the points in line, but one tiny slope does not lengthen all."""
    values = numbers_of(field)
    if field.role in (Role.STATISTIC, Role.COUNT, Role.P_VALUE):
        return [_FEWEST_DECIMALS] * len(values)
    if field.role is Role.BOUNDED:
        return [table.decimals if table.layout is Layout.PAPER and table.decimals else 3] * len(values)
    if table.decimals is not None and table.layout is not Layout.PAPER:
        return [table.decimals] * len(values)
    if table.layout is Layout.MIXED_UNITS and field.role is not Role.ESTIMATE:
        return [max(_need(v, 3), own_decimals(v) if _sizes([v]) and _is_typed([v]) else 0) for v in values]
    if not (sizes := _sizes(errors) or _sizes(values)):
        return [_FEWEST_DECIMALS] * len(values)
    if not errors and _is_typed(values):
        return [max(_FEWEST_DECIMALS, *map(own_decimals, sizes))] * len(values)
    if table.rows is not None or table.layout is Layout.QUARTILES:
        return [_need(statistics.median(sizes))] * len(values)
    needs = [_need(size) for size in (errors if _sizes(errors) else values)]
    shared = max((need for need in needs if need <= _MOST_SHARED_DECIMALS), default=_FEWEST_DECIMALS)
    return [
        need if abs(value) >= 1000 else max(shared, need) for value, need in zip(values, needs, strict=True)
    ]
