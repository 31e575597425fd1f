"""The check-up of a curve: its shape, the spread and shape of its residuals, groups, and single rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from regdesk.engine import influence
from regdesk.engine.arrays import Floats, Ints
from regdesk.models.checks import steps
from regdesk.models.checks.normality import normal_residuals
from regdesk.models.checks.rows import Outliers, influential_rows
from regdesk.models.checks.runs import pooled_runs
from regdesk.models.checks.spread import spread_trend
from regdesk.models.checks.weighting import relative_weights
from regdesk.models.curves.model import CurveModel
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_residuals
from regdesk.results.checks import Check, Verdict, qualified, weigh
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Offer
from regdesk.results.wording import percent

_FEWEST_DF = 3
_SHARE_THAT_MATTERS = 0.1
_SHARE_IN_DOUBT = 0.3
_WAVES = 3


def checks(model: CurveModel) -> list[Callable[[], Check]]:
    require_residuals(model, "check", _FEWEST_DF)
    return [partial(check, model) for check in (_shape, _spread, _normality, pooled_runs, _rows)]


def _ranks(values: Floats) -> Floats:
    """From 0 to 1, with equal steps between the distinct values."""
    places: Ints = np.unique(values, return_inverse=True)[1]
    return (places + 0.5) / float(places.max() + 1)


def _shape(model: CurveModel) -> Check:
    """An F test of smooth waves along the predictor, beyond what the parameters can already follow."""
    name, plot, size = "Shape of the curve", partial(DIAGNOSTICS["residuals"].plot, model), model.shape.size
    along = _ranks(model.problem.variables[0, 0] if model.equation.input_count == 1 else model.fitted)
    count = min(model.n - model.df, 9) // len(model.layout) + _WAVES
    waves = np.cos(np.pi * np.arange(count)[:, None] * along)
    waves = waves if model.problem.roots is None else waves * model.problem.roots
    tangents = model.solution.roots[0].T @ model.problem.linearised(model.solution.points)[1][0]
    _, lengths, directions = np.linalg.svd(waves - waves @ tangents.T @ tangents, full_matrices=False)
    added = min(int((lengths > 1e-3 * np.linalg.norm(waves[0])).sum()), _WAVES, model.df - 2)
    if not added:
        explanation = f"With {size} parameters the curve can pass through the mean at every value measured."
        return Check(name, Verdict.UNKNOWN, "too few different values", explanation, plot)
    gain, df = float(np.square(directions[:added] @ model.weighted_residuals).sum()), model.df - added
    share = gain / model.deviance
    test = HypothesisTest(share / max(1 - share, 1e-300) * df / added, added, df)
    verdict = weigh(test.p_value, share >= _SHARE_THAT_MATTERS)
    extent = f"pattern is {percent(share)} of the error"
    if verdict is Verdict.FINE and share >= _SHARE_IN_DOUBT:
        explanation = (
            f"A pattern about the curve makes up {percent(share)} of its error, but with so few rows chance "
            "could do that. Judge by the plot."
        )
        return Check(name, Verdict.UNKNOWN, extent, explanation, plot)
    if verdict is Verdict.FINE:
        return Check(name, verdict, extent, "The points show no clear pattern about the curve.", plot)
    finding = (
        f"The points wander to either side of the curve in a way that makes up {percent(share)} of its error."
    )
    consequence = "The curve may have the wrong shape, and then its parameters do not mean what they say."
    offer = steps.analysis_offer("Which curve fits better?", "compare-curves", model)
    return Check(
        name,
        verdict,
        extent,
        qualified(verdict, finding, consequence),
        plot,
        offers=[offer] * bool(model.equation.curve),
    )


def _spread(model: CurveModel) -> Check:
    def offers(rises: bool) -> list[Offer]:
        return [*(relative_weights(model) if rises else []), steps.bootstrap(model)]

    code = f'cor.test(abs(resid({model_name(model)}, "pearson")), fitted({model_name(model)}))'
    plot, sigma = partial(DIAGNOSTICS["scale-location"].plot, model), model.sigma
    return spread_trend(model.weighted_residuals / sigma, model.fitted / sigma, code, plot, offers)


def _normality(model: CurveModel) -> Check:
    return normal_residuals(model, model.weighted_residuals, f'resid({model_name(model)}, "pearson")')


def _rows(model: CurveModel) -> Check:
    standardised = model.standardised_residuals
    cooks = influence.cooks_distance(standardised, model.leverage, model.n - model.df)
    outliers = Outliers(influence.studentised(standardised, model.df), model.df - 1)
    return influential_rows(
        model, cooks, outliers, ("squared error", model.weighted_residuals**2 / model.deviance)
    )
