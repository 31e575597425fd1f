"""Numbers as R formats them."""

import math
import operator
import sys
from collections.abc import Sequence

EPSILON = sys.float_info.epsilon


def format_numbers(values: Sequence[float], digits: int = 7, na: str = "NA", scipen: int = 0) -> list[str]:
    """R's `format`, unpadded: the fewest decimals that show every value to `digits` significant digits.

    Scientific notation is used where it is shorter by more than `scipen` characters.
    """
    decimals, scientific = _common_format([value for value in values if math.isfinite(value)], digits, scipen)
    pattern = f".{decimals}{'e' if scientific else 'f'}"
    return [format(value + 0.0, pattern) if math.isfinite(value) else _special(value, na) for value in values]


def format_number(value: float, digits: int = 7, na: str = "NA") -> str:
    return format_numbers([value], digits, na)[0]


def _special(value: float, na: str) -> str:
    return na if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def _common_format(values: Sequence[float], digits: int, scipen: int) -> tuple[int, bool]:
    if not values:
        return 0, False
    pattern, least = f"%.{digits - 1}e", min(values)
    pieces = [(pattern % abs(value)).partition("e") for value in values]
    needed = [len(mantissa.replace(".", "").rstrip("0")) or 1 for mantissa, _, _ in pieces]
    exponents = [int(exponent) for _, _, exponent in pieces]
    left = max(_width_before_point(value, digits) for value in {least, max(values)})
    right, most_digits = max(max(map(operator.sub, needed, exponents)) - 1, 0), max(needed)
    scientific_width = (least < 0) + most_digits + (most_digits > 1) + 4 + (max(map(abs, exponents)) >= 100)
    if left + right + (right > 0) <= scientific_width + scipen:
        return right, False
    return most_digits - 1, True


def _width_before_point(value: float, digits: int) -> int:
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    # 9996 to three digits is 1e+04, but fixed notation still writes it with four.
    if 0 < exponent <= 22 and abs(value) < 10**exponent - 0.5 / 10 ** max(digits - exponent, 0):
        exponent -= 1
    return max(exponent + 1, 1) + (value < 0)


def rounded(values: Sequence[float], decimals: int) -> list[float]:
    return [round(value, decimals) for value in values]


def zap_small(values: Sequence[float], digits: int) -> list[float]:
    """R's `zapsmall`."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    return rounded(values, max(0, math.floor(digits - math.log10(largest) + 0.5)) if largest else digits)


def format_p_values(values: Sequence[float], digits: int, na: str = "NA") -> list[str]:
    """R's `format.pval`: values too small for a double to vouch for become '<2e-16'."""
    texts = [na] * len(values)
    smallest_fixed = 1e-4 if digits > 1 else 1e-3
    widest = 0
    for low, high in ((smallest_fixed, math.inf), (EPSILON, smallest_fixed)):
        group = [index for index, value in enumerate(values) if low <= value < high]
        for index, text in zip(group, format_numbers([values[i] for i in group], digits), strict=True):
            texts[index] = text
            widest = max(widest, len(text))
    digits = max(1, digits - 2)
    if widest and digits > 1 and digits + 6 > widest:
        digits = max(1, widest - 7)
    tiny = f"<{'' if digits == 1 and widest <= 6 else ' '}{format_number(EPSILON, digits)}"
    return [tiny if value < EPSILON else text for value, text in zip(values, texts, strict=True)]


def stars(p_value: float) -> str:
    marks = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
    return next((mark for limit, mark in marks if p_value <= limit), "")
