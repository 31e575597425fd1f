"""What a check concludes. An alarm needs both firm evidence and a departure large enough to matter."""

import math
from collections.abc import Callable, Sequence
from enum import StrEnum

from regdesk.results import heads
from regdesk.results.advice import part_advice
from regdesk.results.plots import Plot
from regdesk.results.result import Field, Note, Offer, Part, RCall, ResultTable, Role, Verbatim
from regdesk.support.records import dataclass

# Strict, because a check-up makes eight tests and should seldom alarm a correct model.
ALARM_LEVEL = 0.01
HINT_LEVEL = 0.05
_DF_HEADS = {"df": heads.DF, "df1": heads.DF1, "df2": heads.DF2}


class Verdict(StrEnum):
    FINE = "Looks fine"
    SLIGHT = "Only slight"
    UNSURE = "Worth a look"
    ALARM = "Needs attention"
    HANDLED = "Allowed for"
    UNKNOWN = "Cannot tell"


def weigh(p_value: float, large: bool, level: float = ALARM_LEVEL) -> Verdict:
    if not p_value < HINT_LEVEL:
        return Verdict.FINE
    if not large:
        return Verdict.SLIGHT
    return Verdict.ALARM if p_value < level else Verdict.UNSURE


def gravity(verdict: Verdict) -> int:
    """Of those that `weigh` gives."""
    return (Verdict.FINE, Verdict.SLIGHT, Verdict.UNSURE, Verdict.ALARM).index(verdict)


def qualified(verdict: Verdict, finding: str, consequence: str) -> str:
    """A departure that was found, and what to make of it."""
    if verdict is Verdict.SLIGHT:
        return f"{finding} That is detectable, but too small to matter much."
    if verdict is Verdict.UNSURE:
        return (
            f"{finding} The evidence is weak, so this may be chance. If it is real: "
            f"{consequence[0].lower()}{consequence[1:]}"
        )
    return f"{finding} {consequence}"


@dataclass(frozen=True, eq=False)
class Tested:
    """One test with its R call and table, or with a note on why it does not apply."""

    title: str
    parts: Sequence[Part]
    statistic: float = math.nan
    p_value: float = math.nan


def tested(
    name: str,
    title: str,
    code: RCall,
    symbol: heads.Head | str,
    statistic: float,
    p_value: float,
    **df: float,
) -> Tested:
    fields = (
        Field("statistic", symbol, [statistic], Role.STATISTIC),
        *(Field(key, _DF_HEADS[key], [count], Role.COUNT) for key, count in df.items()),
        Field("p.value", heads.P_VALUE, [p_value], Role.P_VALUE),
    )
    table = ResultTable(name, title, fields, digits=5)
    return Tested(title, (code, Verbatim(f"{title}:"), table, Verbatim("")), statistic, p_value)


def shapiro_wilk_test(residuals_code: str, w: float, p_value: float) -> Tested:
    code = RCall(f"shapiro.test({residuals_code})")
    return tested("shapiro.wilk", "Shapiro-Wilk test", code, heads.head("W", "*W*"), w, p_value)


def untested(title: str, reason: str) -> Tested:
    return Tested(title, (Note(f"The {title} does not apply: {reason}."),))


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    verdict: Verdict
    size: str
    """The size of the departure, in a few words."""
    explanation: str
    plot: Callable[[], Plot]
    tests: Sequence[Tested] = ()
    offers: Sequence[Offer] = ()
    """Next steps, best first."""
    published: str | None = None
    """The explanation for a report's reader, where that tells the user what to do."""

    def __post_init__(self) -> None:
        part_advice(self, "explanation")

    comes_first: bool = False
    """Its fault can set off the other checks, so it is the one to mend first."""

    @property
    def is_concern(self) -> bool:
        return self.verdict in (Verdict.ALARM, Verdict.UNSURE)
