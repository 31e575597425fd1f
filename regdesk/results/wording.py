"""Numbers and names inside sentences."""

import math
import re

from regdesk.results.digits import MOST_DIGITS, fixed
from regdesk.results.heads import Runs
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Sentence

_USUAL_ALPHA = 0.05


class Italic(str):
    """Marks a statistical symbol, so that users' own text is never searched for markup."""


Piece = str | tuple[str, ...]


def number(value: float, digits: int = 3) -> str:
    """To a few significant digits, but never rounding away whole units."""
    if not math.isfinite(value):
        return "undefined"
    if value and not 1e-5 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value + 0.0:,.{decimals}f}"


def number_range(low: float, high: float, unit: str = "") -> str:
    """'2.58 to 5.00', with as many digits as it takes to tell the ends apart."""
    digits = next((digits for digits in range(3, 12) if number(low, digits) != number(high, digits)), 3)
    return f"{number(low, digits)}{unit} to {number(high, digits)}{unit}"


def level_text(level: float) -> str:
    """A confidence level: '95%'."""
    return f"{100 * level:g}%"


def change(size: float, unit: str = "") -> str:
    """'1.55 lower'."""
    return f"{number(abs(size))}{unit} {'lower' if size < 0 else 'higher'}"


def change_interval(level: float, low: float, high: float, unit: str = "") -> str:
    """To follow a `change`, so its ends have directions and not signs: '(95% CI 0.170 to 2.92 lower)'."""
    if math.isnan(low):
        return "(no interval can be given)"
    if low >= 0:
        ends = f"{number_range(low, high, unit)} higher"
    elif high < 0:
        ends = f"{number_range(-high, -low, unit)} lower"
    else:
        ends = f"{change(low, unit)} to {change(high, unit)}"
    return f"({level_text(level)} CI {ends})"


def decimals_short_of_one(value: float, decimals: int) -> int:
    """More than `decimals` only where those would round it to ±1, and more than noise keeps it from that."""
    gap = abs(1 - abs(value))
    if abs(round(value, decimals)) != 1 or gap < 1e-12:
        return decimals
    return max(decimals + 1, -math.floor(math.log10(gap) + 1e-3))


def percent(share: float) -> str:
    """Only the whole is 100.0%."""
    if not math.isfinite(share):
        return "undefined"
    return f"{100 * share:.{decimals_short_of_one(share, 3) - 2}f}%"


def times_larger(increase: float) -> str:
    """'12.5% larger', but '1,132 times as large'."""
    return f"{percent(increase)} larger" if increase < 1 else f"{number(1 + increase)} times as large"


def short_of_one(value: float, decimals: int = 2) -> str:
    """A correlation or an R², which reads as 1 only if it is."""
    return fixed(0.0 if abs(value) < 1e-12 else value, decimals_short_of_one(value, decimals))


def bounded(value: float, decimals: int = 2) -> str:
    """APA style drops the leading zero from what cannot pass 1."""
    return short_of_one(value, decimals).replace("0.", ".", int(abs(value) < 1))


def p_text(p_value: float, decimals: int = 3) -> str:
    """'.032' or '< .001'. One just below .05 does not read as .050."""
    least = 10.0**-decimals
    if p_value < least or p_value > 1 - least:
        return f"< {bounded(least, decimals)}" if p_value < least else f"> {bounded(1 - least, decimals)}"
    while p_value < _USUAL_ALPHA == float(bounded(p_value, decimals)) and decimals < MOST_DIGITS:
        decimals += 1
    return bounded(p_value, decimals)


def apa_p(p_value: float) -> tuple[str, ...]:
    text = p_text(p_value)
    return Italic("p"), f" {text}" if text[0] in "<>" else f" = {text}"


def apa_r_squared(share: float, decimals: int = 2) -> tuple[str, ...]:
    return Italic("R"), f"² = {bounded(share, decimals)}"


def df_text(df: float) -> str:
    """Approximate degrees of freedom need not be whole."""
    return f"{df:.2f}".removesuffix(".00")


def _statistic(value: float) -> str:
    return fixed(0.0 if abs(value) < 1e-12 else value)


def apa_test(test: HypothesisTest) -> tuple[str, ...]:
    symbol = (Italic("F"), f"({test.df1}, {df_text(test.df2)})") if test.is_f else (f"χ²({test.df1})",)
    return *symbol[:-1], f"{symbol[-1]} = {_statistic(test.statistic)}, ", *apa_p(test.p_value)


def apa_t(statistic: float, df: float, p_value: float) -> tuple[str, ...]:
    """z where the df are infinite."""
    symbol = (Italic("t"), f"({df_text(df)})") if math.isfinite(df) else (Italic("z"), "")
    return symbol[0], f"{symbol[1]} = {_statistic(statistic)}, ", *apa_p(p_value)


def runs_of(*pieces: Piece) -> Runs:
    runs = [run for piece in pieces for run in ((piece,) if isinstance(piece, str) else piece)]
    return tuple((str(run), isinstance(run, Italic)) for run in runs)


def sentence(*pieces: Piece, name: str = "") -> Sentence:
    return Sentence(runs_of(*pieces), name)


def plain_name(label: str) -> str:
    """A label from a formula, without the backticks that R needs around an unusual name."""
    return re.sub(r"`((?:[^`\\]|\\.)*)`", lambda quoted: re.sub(r"\\([`\\])", r"\1", quoted[1]), label)
