"""Do the residuals follow a normal curve?"""

import math
from collections.abc import Sequence
from functools import partial

from regdesk.engine.arrays import Floats
from regdesk.engine.shape import shapiro_wilk, skewness_and_kurtosis
from regdesk.models.checks import steps
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.interfaces import HasDiagnostics
from regdesk.results.advice import advice
from regdesk.results.checks import Check, Verdict, qualified, shapiro_wilk_test, weigh
from regdesk.results.result import Offer

_W_THAT_MATTERS = 0.95
_LEAST_W_BY_CHANCE = 0.998
"""Past the size at which the test has a p-value, chance moves W by less than 0.001."""


def normality_verdict(w: float, p_value: float) -> Verdict:
    """From Shapiro and Wilk's test of the residuals."""
    return weigh(float(w >= _LEAST_W_BY_CHANCE) if math.isnan(p_value) else p_value, w <= _W_THAT_MATTERS)


def normal_residuals(
    model: HasDiagnostics, residuals: Floats, code: str, if_skewed: Sequence[Offer] = ()
) -> Check:
    """`code` gives the residuals in R."""
    name, plot = "Normality", partial(DIAGNOSTICS["qq"].plot, model)
    (w, p_value), (skewness, kurtosis) = shapiro_wilk(residuals), skewness_and_kurtosis(residuals)
    tests = [] if math.isnan(p_value) else [shapiro_wilk_test(code, w, p_value)]
    verdict, size = normality_verdict(w, p_value), f"skewness {skewness:z.2f}, kurtosis {kurtosis:.2f}"
    if verdict is Verdict.FINE:
        return Check(name, verdict, size, "The residuals are compatible with a normal curve.", plot, tests)
    finding = f"The residuals are not spread like a normal curve ({size}; normal is 0 and 3)."
    consequence = "Prediction intervals may mislead, and with few rows the tests too."
    consequence += advice(" Look in the plot for single rows far out.")
    offers = [*(if_skewed if skewness > 0.5 else ()), steps.bootstrap(model)]
    return Check(name, verdict, size, qualified(verdict, finding, consequence), plot, tests, offers)
