"""Numbers as R formats them."""

import math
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
    most_digits, left, right, long_exponent = 1, 1, 0, False
    for value in values:
        mantissa, _, exponent_text = f"{abs(value):.{digits - 1}e}".partition("e")
        exponent, needed = int(exponent_text), max(len(mantissa.replace(".", "").rstrip("0")), 1)
        whole_digits = exponent + 1
        # 9996 to three digits is 1e+04, but fixed notation still writes it with four.
        if 0 < exponent <= 22 and abs(value) < 10**exponent - 0.5 / 10 ** max(digits - exponent, 0):
            whole_digits -= 1
        most_digits = max(most_digits, needed)
        left = max(left, max(whole_digits, 1) + (value < 0))
        right = max(right, needed - exponent - 1)
        long_exponent |= abs(exponent) >= 100
    negative = any(value < 0 for value in values)
    scientific_width = negative + most_digits + (most_digits > 1) + 4 + long_exponent
    if left + right + (right > 0) <= scientific_width + scipen:
        return right, False
    return most_digits - 1, True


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
