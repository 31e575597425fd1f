"""The F distribution for any degrees of freedom, beside the one that judges a model's own F."""

import math

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import ModelChoice, Number
from regdesk.data.table import Table
from regdesk.engine.distributions import f_critical, f_density
from regdesk.formula.deparse import r_value
from regdesk.models.model import Model
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.plots import Axis, Band, Layer, Line, Plot, Rule
from regdesk.results.r_layout import r_vector
from regdesk.results.result import Field, Layout, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import apa_p, number

_MEANING = (
    "If no predictor is related to the outcome, F varies from sample to sample like this. The first df "
    "counts the slopes, and the second the rows less the coefficients."
)


def compute(table: Table, model: Model, df1: int, df2: int, alpha: float) -> Result:
    test = model.overall_test if model.model_df else None
    own = test if test and test.is_f and test.df2 and math.isfinite(test.statistic) else None
    names = ["Chosen", *["Model"] * bool(own)]
    firsts, seconds = [df1, *([own.df1] if own else [])], [df2, *([own.df2] if own else [])]
    criticals = [f_critical(alpha, *dfs) for dfs in zip(firsts, seconds, strict=True)]
    fields = (
        Field("curve", "", names, Role.LABEL),
        Field("df1", heads.DF1, firsts, Role.COUNT),
        Field("df2", heads.DF2, seconds, Role.COUNT),
        Field("critical", heads.head("critical", "Critical *F*"), criticals, unit_free=True),
    )
    vectors = (f"c({', '.join(f'{df:.10g}' for df in each)})" for each in (firsts, seconds))
    code = "transform(data.frame(df1 = {}, df2 = {},\n".format(*vectors)
    code += f"  row.names = {r_vector(map(r_value, names))}),\n"
    text = f"{_MEANING} The shaded {100 * alpha:g}% of samples pass {number(criticals[0])} by chance. "
    parts: list[Part] = [
        RCall(f"{code}  critical = qf({alpha:g}, df1, df2, lower.tail = FALSE))"),
        ResultTable("critical", "Critical values of F", fields, Layout.MATRIX, digits=4),
        _plot(df1, df2, criticals, own, model.name),
        Reading(
            text
            + (
                _verdict(own, model.name, criticals[1])
                if own
                else f"There is no overall F to mark for {model.name}."
            )
        ),
    ]
    return Result("The F distribution", parts)


def _verdict(test: HypothesisTest, name: str, critical: float) -> str:
    side = "beyond" if test.statistic > critical else "short of"
    return (
        f"The F of {name} is judged by its own curve (dashed). At {number(test.statistic)} it is {side} that "
        f"curve's {number(critical)}, and the area to its right is {''.join(apa_p(test.p_value))}."
    )


def _plot(df1: int, df2: int, criticals: list[float], own: HypothesisTest | None, name: str) -> Plot:
    # Reaching an F far out in the tail would squeeze the curves into a spike.
    usual = 1.6 * max(criticals)
    marked = own is not None and own.statistic < 3 * usual
    end = max(usual, 1.15 * own.statistic) if own and marked else usual
    # With one df the density has no bound at zero, so the curves start a little after it.
    places = np.geomspace(min(usual / 100, 0.05), end, 400)
    tail = np.geomspace(criticals[0], end, 100)
    layers: list[Layer] = [
        Rule(),
        Band(tail, 0 * tail, f_density(tail, df1, df2), 0),
        Line(places, f_density(places, df1, df2), 0),
        Rule(x=criticals[0], slope=math.inf, label=f"Critical F({df1}, {df2})"),
    ]
    legend, caption = [f"F({df1}, {df2})"], []
    if own:
        layers.append(Line(places, f_density(places, own.df1, own.df2), 1, dashed=True))
        legend.append(f"F({own.df1}, {own.df2:.10g}), for {name}")
        label = f"{name}: F = {number(own.statistic)}"
        if marked:
            layers.append(Rule(x=own.statistic, slope=math.inf, colour=1, label=label))
        else:
            caption.append(f"{label}, far off to the right")
    title = "F where no predictor matters"
    return Plot(title, Axis("F"), Axis("Density"), tuple(layers), tuple(legend), caption=tuple(caption))


ANALYSIS = Analysis(
    "f-distribution",
    "The F distribution",
    "See how large an F chance alone gives, and where a model's overall F falls.",
    "",
    930,
    (
        ModelChoice(),
        Number("df1", "Numerator df", default=5, low=1, high=50),
        Number("df2", "Denominator df", default=20, low=1, high=300),
        Number("alpha", "Significance level (α)", default=0.05, low=0.001, high=0.2, decimals=3),
    ),
    compute,
    pooled=compute,
    place=Place.LESSONS,
)
