"""A table's numbers rounded for publication, as APA 7 asks."""

import math
import statistics

from regdesk.report.cells import is_textual, numbers_of
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.results.wording import bounded, p_text

_FEWEST_DECIMALS, _MOST_DECIMALS = 2, 5
_LARGEST_FIXED = 1e12
_ENDS = ("conf.low", "conf.high", "pred.low", "pred.high")
_GAP = "—"
_QUARTILES = {"Min": "Minimum", "1Q": "Lower quartile", "3Q": "Upper quartile", "Max": "Maximum"}


def apa_cells(field: Field, table: ResultTable) -> list[str]:
    if field.published:
        return [_GAP if text is None else str(text) for text in field.published]
    if field.role is Role.LABEL and table.layout is Layout.QUARTILES:
        return [_QUARTILES.get(value, value) for value in field.values]
    if is_textual(field):
        return [_GAP if value is None else str(value) for value in field.values]
    values = numbers_of(field)
    gap = "" if table.layout is Layout.ANOVA else _GAP
    decimals = _shared_decimals(field, table)
    # Down a column of residuals or quartiles, a value near zero is just that, and needs no exponent.
    exact = table.rows is None and table.layout is not Layout.QUARTILES and table.decimals is None
    smallest = 10.0 ** -(_MOST_DECIMALS if decimals is None else decimals) if exact else 0
    # An estimate that is tiny beside its standard error needs no exponent either.
    errors = _errors_beside(field, table)
    scales = numbers_of(errors[0]) if len(errors) == 1 else values
    return [
        gap if math.isnan(value) else _cell(value, field.role, decimals, 0 if scale >= smallest else smallest)
        for value, scale in zip(values, scales, strict=True)
    ]


def _errors_beside(field: Field, table: ResultTable) -> list[Field]:
    """The table's standard errors, if this field is in their unit."""
    if not field.key.endswith(("estimate", "std.error", *_ENDS)):
        return []
    return [each for each in table.fields if each.key.endswith("std.error")]


def _cell(value: float, role: Role, decimals: int | None, smallest: float) -> str:
    """Values nearer zero than `smallest` get an exponent."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if role is Role.P_VALUE:
        return p_text(value)
    if role is Role.BOUNDED:
        return bounded(value, 3)
    if role is Role.COUNT and value.is_integer():
        return f"{value + 0.0:.0f}"
    if role in (Role.STATISTIC, Role.COUNT):
        decimals, smallest = _FEWEST_DECIMALS, 0
    elif decimals is None:
        decimals = min(_decimals_for(value, 3), _MOST_DECIMALS)
    if abs(value) >= _LARGEST_FIXED or 0 < abs(value) < smallest:
        return f"{value:.2e}"
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def _decimals_for(value: float, digits: int = 2) -> int:
    return max(_FEWEST_DECIMALS, digits - 1 - math.floor(math.log10(abs(value) or 1)))


def _sizes(values: list[float]) -> list[float]:
    return [abs(value) for value in values if 0 < abs(value) < math.inf]


def _shared_decimals(field: Field, table: ResultTable) -> int | None:
    """One number of decimals puts the points in line. Estimates, their errors and intervals share it."""
    if table.layout is Layout.MIXED_UNITS and field.role is not Role.ESTIMATE:
        return None
    if table.decimals is not None:
        return table.decimals
    leading = [value for each in _errors_beside(field, table) for value in numbers_of(each)]
    if (
        not leading
        and (field.key.endswith(_ENDS) or (table.name, field.key) == ("ratios", "estimate"))
        and {"conf.low", "conf.high"} <= {f.key for f in table.fields}
    ):
        # A quarter of a 95% interval is about a standard error.
        leading = [
            (float(high) - float(low)) / 4
            for low, high in zip(table["conf.low"], table["conf.high"], strict=True)
        ]
    sizes = _sizes(leading) or _sizes(numbers_of(field))
    if sizes and (table.rows is not None or table.layout is Layout.QUARTILES):
        sizes = [statistics.median(sizes)]
    needs = map(_decimals_for, sizes)
    return max((need for need in needs if need <= _MOST_DECIMALS), default=_FEWEST_DECIMALS)
