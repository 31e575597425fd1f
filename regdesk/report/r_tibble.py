"""A table as R prints a tibble: three significant digits, with the decimal points in line.

R shortens names and hides rows and columns to fit the console. Here nothing is hidden: columns that
do not fit continue below.
"""

import math
from collections.abc import Sequence

from regdesk.report.cells import gap_texts, is_textual, numbers_of
from regdesk.report.r_grid import CONSOLE_WIDTH, escaped, matrix_lines, pad_left, pad_right, widest
from regdesk.report.r_numbers import EPSILON, format_number
from regdesk.results.result import Field, ResultTable, Role

_WIDEST_DECIMAL = 13


def tibble_lines(table: ResultTable) -> list[str]:
    gaps = gap_texts(table)
    spellings = [_spellings(field, table.digits or 3, gaps) for field in table.shown]
    numbers = ["", "", *map(str, range(1, len(table) + 1))]
    margin = widest(numbers)
    narrowest = [min(map(widest, choices)) for choices in spellings]
    spare = max(0, CONSOLE_WIDTH - margin - sum(width + 1 for width in narrowest))
    columns = []
    # From the left, each column takes its first spelling for which there is still room.
    for choices, least in zip(spellings, narrowest, strict=True):
        columns.append(next(cells for cells in choices if widest(cells) <= least + spare))
        spare -= widest(columns[-1]) - least
    names = [pad_left(number, margin) for number in numbers]
    if is_textual(table.shown[0]):
        names = [f"{name} {cell}" for name, cell in zip(names, columns.pop(0), strict=True)]
    heading = f"# A tibble: {len(table):,} × {len(table.shown)}"
    return [heading, *matrix_lines(names[1:], columns, corner=names[0], longest=CONSOLE_WIDTH)]


def _spellings(field: Field, digits: int, gaps: Sequence[str]) -> list[list[str]]:
    """The ways to write a column under broom's name for it and its type, best first."""
    heading = field.key
    if is_textual(field):
        cells = [heading, "<chr>", *("<NA>" if text is None else escaped(str(text)) for text in field.values)]
        width = widest(cells)
        return [[pad_right(cell, width) for cell in cells]]
    values = numbers_of(field)
    decimal, scientific = (_aligned(values, digits, gaps, exponents) for exponents in (False, True))
    usable = [scientific] if widest(decimal) > _WIDEST_DECIMAL else [decimal, scientific]
    is_whole = field.role is Role.COUNT and all(
        math.isnan(each) or float(each).is_integer() for each in values
    )
    return [[heading, "<int>" if is_whole else "<dbl>", *cells] for cells in usable]


def _aligned(values: Sequence[float], digits: int, gaps: Sequence[str], scientific: bool) -> list[str]:
    wholes, fractions, powers = [], [], []
    for value, gap in zip(values, gaps, strict=True):
        power = _exponent(value, digits) if scientific and value and math.isfinite(value) else None
        mantissa = value if power is None else float(f"{value:.17e}".partition("e")[0])
        if power is not None and abs(mantissa) > 5 and f"{abs(mantissa):.{digits - 1}f}".startswith("10"):
            mantissa /= 10
        whole, point, fraction = _significant(mantissa, digits, gap).partition(".")
        wholes.append(whole)
        fractions.append(point + fraction)
        powers.append(power)
    left, right = widest(wholes), widest(fractions)
    return [
        pad_left(whole, left) + pad_right(fraction, right) + power
        for whole, fraction, power in zip(wholes, fractions, _power_texts(powers), strict=True)
    ]


def _exponent(value: float, digits: int) -> int:
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def _significant(value: float, digits: int, gap: str) -> str:
    """Zeros at the end, and a bare point, are kept only where they stand for digits rounded away."""
    if not value or not math.isfinite(value):
        return format_number(value, na=gap)
    text = f"{value:#.{max(0, digits - 1 - _exponent(value, digits))}f}"
    exact = abs(float(text) - value) <= 2 * EPSILON * abs(value)
    return text.rstrip("0").rstrip(".") if exact else text


def _power_texts(powers: Sequence[int | None]) -> list[str]:
    known = [power for power in powers if power is not None]
    if not known:
        return [""] * len(powers)
    width, signed = len(str(max(map(abs, known)))), min(known) < 0
    return [
        " " * (1 + signed + width)
        if power is None
        else f"e{'-' if power < 0 else '+' * signed}{abs(power):>{width}}"
        for power in powers
    ]
