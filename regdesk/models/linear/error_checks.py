"""Are the errors of one size, normal, and independent?"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.grouping import lie_in_runs
from regdesk.engine.shape import skewness_and_kurtosis
from regdesk.models.checks import steps
from regdesk.models.checks.groups import strongest_grouping
from regdesk.models.checks.normality import normality_verdict
from regdesk.models.checks.spread import glejser_test
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.linear.model import LinearModel
from regdesk.models.linear.residual_tests import ResidualTests
from regdesk.models.notes import lone_units_text
from regdesk.models.r_code import model_name
from regdesk.results.advice import advice
from regdesk.results.charts import smooth
from regdesk.results.checks import (
    ALARM_LEVEL,
    HINT_LEVEL,
    Check,
    Tested,
    Verdict,
    gravity,
    qualified,
    weigh,
)
from regdesk.results.plots import Axis, Plot, Points, Rule
from regdesk.results.wording import number, plain_name, short_of_one

_RATIO_THAT_MATTERS = 1.3
_CORRELATION_THAT_MATTERS = 0.2
_ROWS_FOR_AVERAGING = 200


def constant_variance(tests: ResidualTests) -> Check:
    model, name = tests.model, "Constant variance"
    plot = partial(DIAGNOSTICS["scale-location"].plot, model)
    trend = _spread_trend(tests)
    made = [tests.breusch_pagan, *([trend] if trend else [])]
    found = []
    if trend:
        # Sizes, as the test uses: in squares, one wild row can outweigh the trend and turn it round.
        rising = trend.statistic > 0
        ratio = max(_mean_ratio(np.sqrt(tests.squares), tests.linear_part) ** (1 if rising else -1), 1)
        where = "high fitted values as at low ones" if rising else "low fitted values as at high ones"
        # The sharper test gets the larger share of the chance of an alarm.
        found.append(
            (weigh(trend.p_value, ratio >= _RATIO_THAT_MATTERS, 2 * ALARM_LEVEL), ratio, f"at {where}")
        )
    if not math.isnan(tests.breusch_pagan.p_value):
        ratio = math.sqrt(_mean_ratio(tests.squares, tests.squares - tests.variance_fit.residuals))
        verdict = weigh(tests.breusch_pagan.p_value, ratio >= _RATIO_THAT_MATTERS, ALARM_LEVEL / 2)
        found.append((verdict, ratio, "for some values of the predictors as for others"))
    if not found:
        return Check(
            name, Verdict.FINE, "nothing to vary with", "There is nothing for the spread to vary with.", plot
        )
    verdict, ratio, where = max(found, key=lambda one: gravity(one[0]))
    size = f"spread differs {number(ratio, 2)}-fold"
    if verdict is Verdict.FINE:
        return Check(name, verdict, size, "The spread of the residuals shows no clear change.", plot, made)
    finding = f"The residuals are about {number(ratio, 2)} times as spread out {where}."
    logs = steps.log_outcome(model) if trend and trend.p_value < HINT_LEVEL and trend.statistic > 0 else []
    if model.is_robust and verdict is not Verdict.SLIGHT:
        allowed = "The model's standard errors allow for that; prediction intervals do not."
        return Check(name, Verdict.HANDLED, size, f"{finding} {allowed}", plot, made, logs)
    consequence = "That does not bias the estimates, but their standard errors and p-values may be wrong."
    offers = [] if model.is_robust else [steps.robust_errors(model), *logs]
    if offers and model.lone_units:
        consequence += (
            f" Robust errors cannot be had for what rests on {lone_units_text(model)} alone, as the mean of "
            "a one-row group does." + advice(" Merge such a group with another first.")
        )
        offers = logs
    return Check(name, verdict, size, qualified(verdict, finding, consequence), plot, made, offers)


def _mean_ratio(sizes: Floats, by: Floats) -> float:
    """Their mean where `by` is above its own, over their mean elsewhere."""
    high = by > by.mean()
    if high.all() or not high.any():
        return 1.0
    return float(max(sizes.mean(where=high), 1e-12) / max(sizes.mean(where=~high), 1e-12))


def _spread_trend(tests: ResidualTests) -> Tested | None:
    """Of the residuals' size against the fitted values. With few rows it sees more than Breusch-Pagan."""
    model = tests.model
    known = model.leverage < 1
    sizes, fitted = np.abs(model.standardised_residuals[known]), tests.linear_part[known]
    if not tests.varies(fitted) or np.ptp(sizes) < 1e-9:
        return None
    name = model_name(model)
    fitted_code = f"(fitted({name}) - {name}$offset)" if model.schema.formula.offsets else f"fitted({name})"
    return glejser_test(sizes, fitted, f"r <- rstandard({name}); cor.test(abs(r), {fitted_code}[names(r)])")


def normality(tests: ResidualTests) -> Check:
    model, name = tests.model, "Normality"
    plot, made = partial(DIAGNOSTICS["qq"].plot, model), [tests.shapiro_wilk]
    w, p_value = tests.normality
    skewness, kurtosis = skewness_and_kurtosis(model.weighted_residuals)
    verdict, size = normality_verdict(w, p_value), f"skewness {skewness:z.2f}, kurtosis {kurtosis:.2f}"
    if verdict is Verdict.FINE:
        return Check(name, verdict, size, "The residuals are compatible with a normal curve.", plot, made)
    if abs(skewness) > 0.4 and skewness**2 > (kurtosis - 3) / 4:
        shape = f"a longer tail of {'high' if skewness > 0 else 'low'} values than"
    else:
        shape = f"{'heavier' if kurtosis > 3 else 'lighter'} tails than"
    finding = f"The residuals have {shape} a normal curve ({size}; normal is 0 and 3)."
    consequence = (
        "With this many rows the coefficients' tests hardly suffer, but prediction intervals may mislead."
        if model.df >= _ROWS_FOR_AVERAGING
        else "Intervals and p-values may be off, and prediction intervals most of all."
    )
    offers = steps.log_outcome(model) if skewness > 0.5 else []
    offers.append(steps.bootstrap(model))
    return Check(name, verdict, size, qualified(verdict, finding, consequence), plot, made, offers)


def independence(tests: ResidualTests) -> Check:
    """Groups come first: where they lie in runs of rows, they are also why neighbours are alike."""
    neighbours, found = _neighbours(tests), strongest_grouping(tests.model)
    if found is None:
        return neighbours
    if found.verdict is not Verdict.ALARM and neighbours.verdict is Verdict.ALARM:
        if not lie_in_runs(found.groups):
            return replace(neighbours, offers=found.offers)
        found = replace(found, verdict=Verdict.ALARM, factor=math.nan)
    if found.verdict is Verdict.SLIGHT and neighbours.verdict is not Verdict.FINE:
        return neighbours
    explanation = qualified(found.verdict, found.finding, found.consequence)
    plot = partial(found.plot, tests.model)
    return Check(
        neighbours.name,
        found.verdict,
        found.size,
        explanation,
        plot,
        neighbours.tests,
        found.offers,
        comes_first=True,
    )


def _neighbours(tests: ResidualTests) -> Check:
    model, name, test = tests.model, "Independence", tests.durbin_watson
    plot, correlation = partial(_order_plot, model), 1 - test.statistic / 2
    # Neighbours that alternate are rare, so they are given a tenth of the chance of an alarm.
    p_value = min(test.p_value, 10 * (1 - test.p_value))
    verdict = weigh(p_value, abs(correlation) >= _CORRELATION_THAT_MATTERS)
    size = f"neighbours correlate {short_of_one(correlation)}"
    finding = f"Each residual correlates about {short_of_one(correlation)} with that of the row before."
    others = "No variable in the data picks out groups of rows that are alike."
    if model.clusters is not None and (verdict is Verdict.FINE or model.table.frequencies is not None):
        verdict, size = Verdict.HANDLED, f"errors clustered by {model.spec.cluster}"
        explanation = f"The errors allow for rows with the same {model.spec.cluster} being alike."
    elif model.table.frequencies is not None:
        verdict, size = Verdict.UNKNOWN, "rows stand for several cases"
        explanation = f"{others} The cases of one row have no order, so neighbours cannot be tested."
    elif verdict is Verdict.FINE:
        explanation = (
            f"Neighbouring rows show no clear likeness. {others} Only the study's design can tell whether "
            "rows are related in a way that was not recorded, such as several from one person."
        )
    elif _sorted_by_outcome(model):
        verdict, size = Verdict.UNKNOWN, "rows are sorted by the outcome"
        explanation = (
            f"The rows are sorted by {plain_name(model.outcome_label)}, which by itself makes neighbours "
            "alike, so the test says nothing."
            + advice(" Judge from the study's design whether rows are independent.")
        )
    elif model.clusters is not None and np.mean(np.diff(model.clusters) == 0) >= 0.5:
        verdict = Verdict.HANDLED
        explanation = f"{finding} The errors are clustered by {model.spec.cluster}, which allows for that."
    else:
        consequence = (
            f"Standard errors are likely too {'small' if correlation > 0 else 'large'}. If rows come in "
            "groups, name the group in the model; if they follow time, a trend or season may be missing."
        )
        explanation = qualified(verdict, finding, consequence)
    return Check(name, verdict, size, explanation, plot, [test])


def _is_ordered(values: Floats) -> bool:
    changes = np.diff(values)
    return bool((changes >= 0).all() or (changes <= 0).all())


def _sorted_by_outcome(model: LinearModel) -> bool:
    """Not where a numeric predictor is in order too: a steadily rising series looks like that."""
    variables = model.schema.variables
    numeric = (k for k in model.schema.predictors if not variables[k].levels and variables[k].width == 1)
    return _is_ordered(model.frame.observed) and not any(
        _is_ordered(model.design.variable(k)) for k in numeric
    )


def _order_plot(model: LinearModel) -> Plot:
    x, y = (model.rows + 1).astype(np.float64), model.weighted_residuals
    layers = (Rule(), Points(x, y, model.rows), smooth(x, y))
    return Plot(f"Residuals in row order ({model.name})", Axis("Row"), Axis("Residual"), layers)
