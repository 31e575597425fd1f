"""Whether the residuals' spread changes with the fitted values."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import t_p_value
from regdesk.results import heads
from regdesk.results.checks import Check, Tested, Verdict, qualified, tested, weigh
from regdesk.results.plots import Plot
from regdesk.results.result import Offer, RCall
from regdesk.results.wording import number

_NAME = "Constant variance"
_RATIO_THAT_MATTERS = 1.3


def glejser_test(sizes: Floats, fitted: Floats, code: str) -> Tested:
    """Of the correlation between the two, which both vary."""
    r, df = float(np.corrcoef(sizes, fitted / np.ptp(fitted))[0, 1]), len(sizes) - 2
    t, title = r * math.sqrt(df / max(1 - r * r, 1e-16)), "Glejser test on the fitted values"
    return tested("glejser", title, RCall(code), heads.head("t", "*t*"), t, t_p_value(t, df), df=df)


def spread_trend(
    residuals: Floats,
    fitted: Floats,
    code: str,
    plot: Callable[[], Plot],
    offers: Callable[[bool], Sequence[Offer]],
) -> Check:
    """Both are in units of σ. `offers` is told whether the spread rises."""
    sizes, high = np.abs(residuals), fitted > fitted.mean()
    if min(np.ptp(fitted), np.ptp(sizes)) < 1e-9 or high.all() or not high.any():
        return Check(
            _NAME, Verdict.FINE, "nothing to vary with", "There is nothing for the spread to vary with.", plot
        )
    test = glejser_test(sizes, fitted, code)
    rises = test.statistic > 0
    of_high, of_low = (max(float(sizes[half].mean()), 1e-12) for half in (high, ~high))
    ratio = max(of_high / of_low if rises else of_low / of_high, 1)
    verdict = weigh(test.p_value, ratio >= _RATIO_THAT_MATTERS)
    size = f"spread differs {number(ratio, 2)}-fold"
    if verdict is Verdict.FINE:
        return Check(_NAME, verdict, size, "The spread of the residuals shows no clear trend.", plot, [test])
    where = "high fitted values as at low" if rises else "low fitted values as at high"
    explanation = qualified(
        verdict,
        f"The residuals are about {number(ratio, 2)} times as spread out at {where} ones.",
        "The noisier rows then count for too much, so standard errors and p-values may be wrong.",
    )
    return Check(_NAME, verdict, size, explanation, plot, [test], offers(rises))
