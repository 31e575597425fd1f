"""Do the residuals bend, with the fitted values or with any one predictor?"""

import math
from functools import partial

import numpy as np

from regdesk.formula.deparse import deparse
from regdesk.models.checks import steps
from regdesk.models.checks.cures import with_better_cures
from regdesk.models.checks.curvature import next_powers, power_gains, predictor_plot
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.linear.model import LinearModel
from regdesk.models.linear.residual_tests import ResidualTests, gain_test
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.checks import HINT_LEVEL, Check, Tested, Verdict, gravity, qualified, tested, weigh
from regdesk.results.result import Offer, RCall
from regdesk.results.wording import percent, plain_name
from regdesk.support.records import dataclass

_NAME = "Linearity"
_SHARE_THAT_MATTERS = 0.02


@dataclass(frozen=True, eq=False)
class _Bend:
    """The predictor whose square would help most. Its p-value allows for the number tried."""

    variable: int
    share: float
    p_value: float
    test: Tested


def linearity(tests: ResidualTests) -> Check:
    model, bend = tests.model, _sharpest_bend(tests.model)
    made = [tests.reset, *([bend.test] if bend else [])]
    plot = partial(DIAGNOSTICS["residuals"].plot, model)
    found = [(bend.p_value, bend.share)] if bend else []
    found += [] if math.isnan(tests.reset.p_value) else [(tests.reset.p_value, tests.powers_gain[0])]
    if not found:
        if model.model_df and model.df <= tests.powers_gain[1]:
            return Check(
                _NAME, Verdict.UNKNOWN, "too few rows", "There are too few rows to look for a curve.", plot
            )
        explanation = "The model fits no straight line that could bend: each group has its own mean."
        return Check(_NAME, Verdict.FINE, "no line to bend", explanation, plot)
    weighed = [(weigh(p_value, share >= _SHARE_THAT_MATTERS), share) for p_value, share in found]
    verdict, share = max(weighed, key=lambda pair: (gravity(pair[0]), pair[1]))
    if verdict is Verdict.FINE:
        explanation = "The residuals show no clear curve, with the fitted values or with any one predictor."
        return Check(_NAME, verdict, _size(share), explanation, plot, made)
    offers: list[Offer] = []
    bent = None
    place, advice = "the fitted values", " An interaction or a transformation may be missing."
    if bend and bend.p_value < HINT_LEVEL and bend.share > share / 2:
        variable = model.schema.variables[bend.variable]
        place, advice, share = plain_name(variable.label), "", bend.share
        plot = partial(predictor_plot, model, bend.variable)
        offers, bent = [steps.add_power(model, variable.node, 2)], bend.variable
    offers = with_better_cures(model, bent, offers)
    if _bends_upward(tests):
        offers += steps.log_outcome(model)
    finding = (
        f"The residuals bend with {place}: a curve would explain {percent(share)} of the remaining error."
    )
    consequence = f"A straight line misdescribes the data, and predictions are off in some ranges.{advice}"
    if not offers and _has_own_plots(model):
        offers.append(steps.analysis_offer("See each predictor's own plot", "controlling", model))
    return Check(_NAME, verdict, _size(share), qualified(verdict, finding, consequence), plot, made, offers)


def _has_own_plots(model: LinearModel) -> bool:
    """Added-variable plots need an intercept, a main effect and something to control for."""
    terms = model.schema.terms
    return model.schema.intercept and len(terms) > 1 and len(terms[0].variables) == 1


def _size(share: float) -> str:
    return f"a curve explains {percent(share)} of the error"


def _bends_upward(tests: ResidualTests) -> bool:
    model = tests.model
    centred = tests.linear_part - tests.linear_part.mean()
    return bool(model.weighted_residuals @ model.weighted((centred / model.sigma) ** 2) > 0)


def _sharpest_bend(model: LinearModel) -> _Bend | None:
    indices = [index for index, power in next_powers(model).items() if power == 2]
    if not indices:
        return None
    shares = power_gains(model, dict.fromkeys(indices, 2))
    if not (tried := int(np.count_nonzero(~np.isnan(shares)))):
        return None
    best = int(np.nanargmax(shares))
    variable, test = model.schema.variables[indices[best]], gain_test(float(shares[best]), 1, model.df - 1)
    name, title = model_name(model), f"Test of a squared term for {plain_name(variable.label)}"
    code = RCall(f"anova({name}, update({name}, . ~ . + {deparse(steps.raised(variable.node, 2))}))")
    title += f" (the best of {tried})" if tried > 1 else ""
    shown = tested("squared.term", title, code, heads.F, test.statistic, test.p_value, df1=1, df2=test.df2)
    return _Bend(indices[best], float(shares[best]), min(test.p_value * tried, 1), shown)
