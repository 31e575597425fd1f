"""The heads of columns, as R prints them and as a journal sets them."""

from regdesk.support.records import dataclass

Runs = tuple[tuple[str, bool], ...]
"""Pieces of text, each with whether it is italic."""


@dataclass(frozen=True)
class Head:
    printed: str
    published: Runs
    interval: str = ""
    """For an end of an interval, the heading of a column that has both."""


def head(printed: str, published: str) -> Head:
    """`published` has its italics between stars, so it must hold no text of the user's."""
    return Head(printed, tuple((text, at % 2 == 1) for at, text in enumerate(published.split("*")) if text))


def word(printed: str) -> Head:
    return head(printed, printed.capitalize())


def interval_heads(level: float, low: str, high: str) -> tuple[Head, Head]:
    """`low` and `high` are R's."""
    return end_head(low, f"{100 * level:g}% CI", "lower"), end_head(high, f"{100 * level:g}% CI", "upper")


def end_head(printed: str, interval: str, end: str) -> Head:
    return Head(printed, ((f"{interval} {end}", False),), interval)


COEFFICIENT = head("Estimate", "*b*")
STD_ERROR = head("Std. Error", "*SE*")
SE = head("SE", "*SE*")
T_VALUE = head("t value", "*t*")
PR_T = head("Pr(>|t|)", "*p*")
F = head("F", "*F*")
F_VALUE = head("F value", "*F*")
PR_F = head("Pr(>F)", "*p*")
P = head("p", "*p*")
P_VALUE = head("p-value", "*p*")
N = head("n", "*n*")
R = head("r", "*r*")
R_SQUARED = head("R2", "*R*²")
DF_CAPITAL = head("Df", "*df*")
DF = head("df", "*df*")
DF1 = head("df1", "*df*₁")
DF2 = head("df2", "*df*₂")
RESIDUAL_DF = head("Res.Df", "Residual *df*")
RESID_DF = head("Resid. Df", "Residual *df*")
RESID_DEV = head("Resid. Dev", "Residual deviance")
ROW = head("row", "Row")
RSTUDENT = head("rstudent", "Studentised residual")
RSS = head("RSS", "Residual *SS*")
