"""The sample size that gives a test some power, or the power that a sample size gives it."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Choice, Number
from regdesk.data.table import Table
from regdesk.engine.power import MOST_CASES, PlannedTest
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.plots import Axis, Line, Plot, Rule
from regdesk.results.result import Field, Note, Part, RCall, Result, ResultTable, Role
from regdesk.results.wording import Italic, Piece, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted

_CURVE_POINTS = 80


def compute(
    table: Table,
    effect: str,
    find: str,
    predictors: int,
    tested: int,
    r2: float,
    change: float,
    beta: float,
    overlap: float,
    power: float,
    sample_size: int,
    alpha: float,
) -> Result:
    whole = (Italic("R"), f"² = {_share(r2)}")
    model = f"a linear regression with {counted(predictors, 'predictor')}"
    subject: list[Piece]
    if effect == "r2":
        tested, change, subject = predictors, r2, [whole, f" in {model}"]
    elif effect == "change":
        _check_change(predictors, tested, r2, change)
        subject = [
            "an increase in ",
            Italic("R"),
            f"² of {_share(change)} from {counted(tested, 'predictor')} in {model} in all and ",
            whole,
        ]
    else:
        tested, change = 1, beta**2 * (1 - overlap)
        _check_coefficient(predictors, r2, change, overlap)
        shared = f", where the other predictors account for {100 * overlap:g}% of its predictor's variance"
        subject = [
            f"a standardised coefficient of {beta:g} (two-sided) in {model} and ",
            whole,
            shared * (predictors > 1),
        ]
    test = PlannedTest(predictors, tested, change / (1 - r2), alpha)
    n = _needed(test, power) if find == "sample-size" else sample_size
    if n < test.fewest:
        raise UserError(
            f"With {counted(predictors, 'predictor')}, the sample must be at least {test.fewest}."
        )
    reached = test.power(n)
    opening = (
        f"A sample of {n:,} complete cases is needed for {100 * power:g}% power"
        if find == "sample-size"
        else f"A sample of {n:,} complete cases has {_power_text(reached)} power"
    )
    f2 = f"{change:.10g} / (1 - {r2:g})"
    parts: list[Part] = [
        RCall(
            f"planned <- pwr::pwr.f2.test(u = {tested}, v = {n} - {predictors} - 1, f2 = {f2},\n  sig.level "
            f"= {alpha:g})\n"
            f"with(planned, data.frame(n = v + {predictors + 1}, power, f2, u, v, lambda = f2 * (u + v + 1)))"
        ),
        _table(test, n),
        *_notes(test, n, power if find == "sample-size" else None),
        _curve(test, n),
        sentence(
            f"{opening} to detect ",
            *subject,
            " (",
            Italic("f"),
            f"² = {test.f_squared:.3g}), at α = {_share(alpha)}, treating the predictors as fixed.",
        ),
    ]
    return Result("Sample size and power", parts)


def _share(value: float) -> str:
    """As it was typed, in APA style."""
    return f"{value:.3f}".removeprefix("0").removesuffix("0")


def _power_text(power: float) -> str:
    """Rounded down, so that it promises no more than there is."""
    return "over 99.9%" if power > 0.999 else f"{math.floor(1000 * power) / 10:g}%"


def _check_change(predictors: int, tested: int, r2: float, change: float) -> None:
    if tested >= predictors:
        raise UserError(
            "The added predictors must be fewer than the predictors in all. To test them all, choose R²."
        )
    if change > r2:
        raise UserError(
            f"The increase in R² ({change:g}) cannot be more than the R² of the whole model ({r2:g})."
        )


def _check_coefficient(predictors: int, r2: float, change: float, overlap: float) -> None:
    if predictors == 1 and (overlap or abs(change - r2) > 0.0005):
        raise UserError(
            "With one predictor, R² is the square of its standardised coefficient. Choose to detect R²."
        )
    if change > r2 + 0.0005:
        raise UserError(
            f"This coefficient alone adds {change:.3g} to R², so the R² of the whole model cannot be {r2:g}."
        )


def _needed(test: PlannedTest, power: float) -> int:
    if (n := test.cases_for(power)) > MOST_CASES:
        raise UserError(f"So small an effect needs more than {MOST_CASES:,} cases.")
    return n


def _table(test: PlannedTest, n: int) -> ResultTable:
    fields = (
        Field("n", heads.N, [n], Role.COUNT),
        Field("power", heads.word("power"), [test.power(n)], Role.BOUNDED),
        Field("f2", heads.head("f2", "*f*²"), [test.f_squared], unit_free=True),
        Field("df1", heads.head("u", "*df*₁"), [test.tested], Role.COUNT),
        Field("df2", heads.head("v", "*df*₂"), [test.residual_df(n)], Role.COUNT),
        Field("noncentrality", heads.head("lambda", "λ"), [test.noncentrality(n)], unit_free=True),
    )
    return ResultTable("power", "Power of the F test", fields, digits=4)


def _notes(test: PlannedTest, n: int, wanted: float | None) -> Iterator[Note]:
    other = (advice(" G*Power takes λ = f²n, and so may ask for a few cases fewer.")) * (
        test.tested < test.predictors
    )
    yield Note("The noncentrality is Cohen's λ = f²(u + v + 1)" + advice(", as in R's pwr") + f".{other}")
    if wanted is None:
        sampled = f"the power is {_power_text(test.power_if_sampled(n))}"
    else:
        cases = test.cases_for(wanted, sampled=True)
        sampled = f"it takes {f'over {MOST_CASES:,}' if cases > MOST_CASES else f'{cases:,}'} cases"
    yield Note(
        f"If the predictors are not fixed but sampled, as in a survey, and normal, {sampled}. "
        "Recruit more to allow for dropouts. Rows must be independent."
    )


def _curve(test: PlannedTest, n: int) -> Plot:
    most = max(min(test.cases_for(0.99), 4 * n), math.ceil(1.25 * n), test.fewest + 10)
    sizes = np.unique(np.append(np.linspace(test.fewest, most, _CURVE_POINTS).round(), n))
    powers, reached = np.array([test.power(int(size)) for size in sizes]), test.power(n)
    layers = (
        Rule(y=1.0),
        Line(sizes, powers),
        Rule(x=n, slope=math.inf, label=f"n = {n:,}: {_power_text(reached)}"),
    )
    return Plot("Power curve", Axis("Sample size"), Axis("Power"), layers)


def _proportion(
    key: str, label: str, default: float, effect: str = "", low: float = 0.001, help: str = ""
) -> Number:
    when = ("effect", effect) if effect else None
    return Number(key, label, default=default, low=low, high=0.99, decimals=3, only_with=when, help=help)


ANALYSIS = Analysis(
    "power",
    "Sample size and power",
    "Plan a linear regression. Enter the smallest effect that would matter, and not one found in the same "
    "data.",
    "",
    890,
    (
        Choice(
            "effect",
            "To detect",
            choices=(("r2", "R²"), ("change", "An increase in R²"), ("coefficient", "One coefficient")),
        ),
        Number(
            "predictors",
            "Predictors in all",
            default=3,
            low=1,
            high=100,
            help="A category counts as its levels less one.",
        ),
        _proportion(
            "r2", "R² of the whole model", 0.13, help="Cohen called .02 small, .13 medium and .26 large."
        ),
        Number("tested", "Predictors added", default=1, low=1, high=99, only_with=("effect", "change")),
        _proportion("change", "Increase in R²", 0.05, "change"),
        _proportion("beta", "Standardised coefficient", 0.25, "coefficient", help="Without its sign."),
        _proportion(
            "overlap", "Its R² on the other predictors", 0.1, "coefficient", low=0, help="This is 1 - 1/VIF."
        ),
        Choice("find", "Find", choices=(("sample-size", "The sample size"), ("power", "The power"))),
        Number(
            "power",
            "Power wanted",
            default=0.8,
            low=0.5,
            high=0.999,
            decimals=3,
            only_with=("find", "sample-size"),
        ),
        Number(
            "sample_size", "Sample size", default=100, low=3, high=MOST_CASES, only_with=("find", "power")
        ),
        Number("alpha", "Significance level (α)", default=0.05, low=0.001, high=0.2, decimals=3),
    ),
    compute,
)
