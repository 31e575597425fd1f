"""Rounding for readers: halves go up, and what is not zero never reads as zero."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal

from regdesk.formula.captions import SUPERSCRIPTS
from regdesk.support.records import dataclass

MOST_DECIMALS = 7
"""A number that needs more gets an exponent."""
MOST_DIGITS = 9
_WITH_EXPONENT = re.compile(r"(\d(?:\.\d+)?)e([-+]\d+)(?!\w)")
_LARGEST_FIXED = 1e12
_HALF_UP = Context(prec=60, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Digits:
    """The user's choice."""

    count: int
    significant: bool = False
    """Significant figures, and not decimal places."""

    def __post_init__(self) -> None:
        """A project file may hold any number."""
        object.__setattr__(self, "count", min(max(self.count, int(self.significant)), MOST_DIGITS))


def _as_typed(value: float) -> Decimal:
    """0.105 is stored as 0.10499…, and must round as it reads."""
    return Decimal(f"{value:.15g}")


def decimals_for(value: float, figures: int) -> int:
    """That show so many significant figures. Negative for tens and above."""
    rounded = Context(figures, ROUND_HALF_UP).plus(_as_typed(value))
    return figures - 1 - (rounded.adjusted() if value else 0)


def own_decimals(value: float) -> int:
    """Those that give it exactly."""
    return max(0, -int(_as_typed(value).normalize().as_tuple().exponent))


def fixed(value: float, decimals: int = 2) -> str:
    """With more decimals where these would leave only zeros."""
    if not math.isfinite(value):
        return str(value)
    if abs(value) >= _LARGEST_FIXED:
        return f"{value:.2e}"
    rounded = _HALF_UP.quantize(_as_typed(value), Decimal(1).scaleb(-decimals))
    if value and not rounded:
        needed = decimals_for(value, 1)
        return fixed(value, needed) if needed <= MOST_DECIMALS else f"{value:.2e}"
    return f"{rounded:zf}"


def significant(value: float, figures: int) -> str:
    decimals = decimals_for(value, figures)
    if abs(value) >= _LARGEST_FIXED or decimals - figures >= MOST_DECIMALS:
        return f"{value:.{figures - 1}e}"
    return fixed(value, decimals)


def typeset(number: str) -> str:
    """With true minus signs, and 3.0e-07 as 3.0 × 10⁻⁷."""
    powered = _WITH_EXPONENT.sub(
        lambda e: f"{e[1]}\u00a0×\u00a010{str(int(e[2])).translate(SUPERSCRIPTS)}", number
    )
    return powered.replace("-", "−")


def untypeset(number: str) -> str:
    """As another program reads it."""
    plain = {code: ord(each) for each, code in zip("-0123456789", SUPERSCRIPTS.values(), strict=True)}
    return number.replace("\u00a0×\u00a010", "e").replace("−", "-").translate(plain)
