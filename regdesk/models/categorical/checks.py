"""The check-up of a model of categories."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import in_parallel, read_block
from regdesk.engine.categorical.brant import CutSlopes, slopes_by_cut
from regdesk.engine.distributions import chi_squared_p_value, normal_quantile
from regdesk.models.categorical.model import CategoryModel, OrdinalModel
from regdesk.models.categorical.outcome import MOST_MULTINOMIAL_CATEGORIES
from regdesk.models.checks.curvature import curvature
from regdesk.models.checks.events import cases_plot, enough_events
from regdesk.models.checks.groups import grouped_rows
from regdesk.models.checks.overlap import collinearity
from regdesk.models.checks.rows import Outliers, influential_rows, rows_of_many_cases
from regdesk.models.kinds import fit_model
from regdesk.models.linear.model import LinearModel
from regdesk.models.parts import sampled
from regdesk.models.r_code import model_name
from regdesk.results.checks import ALARM_LEVEL, Check, Verdict, gravity, qualified, tested, weigh
from regdesk.results.plots import Axis, Intervals, Plot, Rule, message_plot
from regdesk.results.r_layout import r_positions
from regdesk.results.result import AddModel, Offer, RCall
from regdesk.results.wording import number, plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_ODDS = "Proportional odds"
_LARGE_ODDS_FACTOR = 1.5
_MOST_BRANT_SLOPES = 1500
_ROWS_PER_DF_FOR_BRANT = 200
_SAMPLE_ROWS = 5000
_PULL_WORTH_A_REFIT = 0.02


def checks(model: CategoryModel) -> list[Callable[[], Check]]:
    own = [partial(proportional_odds, model)] if isinstance(model, OrdinalModel) else []
    fits = cache(partial(working_fits, model))
    return [
        partial(curvature, model, fits),
        *own,
        partial(enough_cases, model),
        partial(grouped_rows, model, fits),
        partial(_influential_rows, model),
        partial(collinearity, model),
    ]


@dataclass(frozen=True, eq=False)
class _WorkingFit(LinearModel):
    """Least squares on the design, with residuals that the likelihood makes orthogonal to it."""

    expected: Floats

    @cached_property
    def fitted(self) -> Floats:
        return self.expected


def working_fits(model: CategoryModel) -> list[_WorkingFit]:
    weights = 1.0 if model.frame.weights is None else model.frame.weights

    def working(residuals: Floats, expected: Floats) -> _WorkingFit:
        fit = replace(model.basis, residuals=residuals, rss=float(residuals @ (weights * residuals)))
        return _WorkingFit(model.kind, model.spec, model.table, model.frame, fit, expected)

    if isinstance(model, OrdinalModel):
        return [working(model.chances_up_to[0] + model.chances_up_to[1] - 1, model.chances[-1])]
    return [working(model.responses[name] - each, each) for name, each in model.fitted_responses.items()]


def _influential_rows(model: CategoryModel) -> Check:
    """Cook's distance by one step from each row's score. That understates the largest, which is refitted."""
    if model.case_weights is not None:
        return rows_of_many_cases(model)
    fit = model.maximum
    pulls = in_parallel(lambda rows: np.square(fit.scores(rows)).sum(axis=0), fit.likelihood.blocks)
    cooks = np.concatenate(list(pulls)) / model.rank
    if cooks[worst := int(cooks.argmax())] > _PULL_WORTH_A_REFIT:
        # Without the row there may be no fit, as where it is its category's only one.
        with suppress(UserError):
            move = model.on_cases(np.delete(np.arange(model.n), worst)).coefficients - model.coefficients
            whitened = np.linalg.solve(model.root_covariance, move[model.estimable])
            cooks[worst] = np.fmax(cooks[worst], whitened @ whitened / model.rank)
    own = np.maximum(model.chances[model.outcome.codes, np.arange(model.n)], 1e-300)
    outliers = Outliers(normal_quantile(own / 2), math.inf)
    return influential_rows(model, cooks, outliers, ("deviance", np.log(own) / np.log(own).sum()))


def proportional_odds(model: OrdinalModel) -> Check:
    def unknown(reason: str) -> Check:
        return Check(_ODDS, Verdict.UNKNOWN, "not tested", reason, partial(message_plot, reason))

    if not model.model_df:
        return unknown("With no predictors, there are no odds ratios to compare.")
    if model.spec.cluster or (model.is_robust and model.spec.weights):
        return unknown("Brant's test takes every case to be independent and counted once, and these are not.")
    if model.model_df * (len(model.categories) - 1) > _MOST_BRANT_SLOPES:
        return unknown("There are too many categories and predictors to fit every cut by itself.")
    by_cut = slopes_by_cut(model.maximum)
    if by_cut is None or (test := by_cut.test()) is None:
        return unknown("Some categories have too few cases to fit each cut by itself.")
    p_value = float(chi_squared_p_value(*test))
    code = RCall(f"brant_test({model_name(model)}, cuts = {r_positions(by_cut.cuts)})")
    tests = [
        tested("brant", "Brant's test of proportional odds", code, "Chisq", test[0], p_value, df=test[1])
    ]

    slopes, errors = by_cut.reported()
    worst = int(np.argmax([(by_cut.test(np.array([place])) or (0,))[0] for place in range(model.model_df)]))
    column = read_block(model.design.uncentred(), sampled(model))[model.columns[model.slopes[worst]]]
    step = np.ptp(column) if len(np.unique(column)) == 2 else 2 * column.std()
    factor = math.exp(min(float(np.ptp(slopes[:, worst]) * step), 700))
    verdict, name = weigh(p_value, factor > _LARGE_ODDS_FACTOR), plain_name(model.names[model.slopes[worst]])
    plot = partial(_cuts_plot, model, by_cut, worst, slopes[:, worst], errors[:, worst])
    size = f"odds ratios vary {number(factor, 2)}-fold"
    if verdict is Verdict.FINE:
        explanation = (
            "No predictor's odds ratio clearly differs from one cut between the categories to another."
        )
        return Check(_ODDS, verdict, "no clear departure", explanation, plot, tests)
    freed = replace(model.spec, kind="multinomial")
    can_free = len(model.categories) <= MOST_MULTINOMIAL_CATEGORIES and not model.schema.formula.offsets
    if can_free and model.n < _ROWS_PER_DF_FOR_BRANT * test[1]:
        # With thin cells Brant's test is far too bold, so the model that frees the odds must agree.
        try:
            larger = fit_model(model.table, freed)
            assert isinstance(larger, CategoryModel)
            agrees = larger.test_against(model).p_value < ALARM_LEVEL
        except UserError:
            agrees = can_free = False
        verdict = verdict if agrees else min(verdict, Verdict.UNSURE, key=gravity)
    explanation = qualified(
        verdict,
        f"The model gives a predictor one odds ratio at every cut, but that of {name} differs between cuts.",
        "Its coefficient is then only an average, and the predicted chances of single categories are off.",
    )
    offers = [Offer("Fit it as a multinomial model", AddModel(freed))] * can_free
    return Check(_ODDS, verdict, size, explanation, plot, tests, offers)


def unequal_odds_caveat(model: OrdinalModel) -> str:
    """A large model is judged on a sample, so that its summary stays quick."""
    enough = max(_SAMPLE_ROWS, _ROWS_PER_DF_FOR_BRANT * model.model_df * len(model.categories))
    if model.n > 2 * enough:
        with suppress(UserError):
            model = model.on_cases(np.sort(np.random.default_rng(0).choice(model.n, enough, replace=False)))
    if proportional_odds(model).verdict is not Verdict.ALARM:
        return ""
    return (
        "The odds ratios clearly differ between the cuts, and this model takes them to be equal. Its chances "
        "for single categories are off, and may even move the wrong way."
    )


def _cuts_plot(model: OrdinalModel, by_cut: CutSlopes, place: int, slopes: Floats, errors: Floats) -> Plot:
    coefficient = model.slopes[place]
    layers = (
        Rule(x=model.coefficients[coefficient], slope=math.inf, label="The model's"),
        Intervals(
            np.arange(len(slopes), dtype=np.float64),
            slopes,
            *model.interval(slopes, errors, np.array([model.test_df])),
        ),
    )
    cuts = tuple(f"above {model.categories[cut]}" for cut in by_cut.cuts)
    x_axis = Axis(f"Coefficient of {plain_name(model.names[coefficient])}")
    return Plot(f"Each cut fitted by itself ({model.name})", x_axis, Axis("", cuts), layers)


def enough_cases(model: CategoryModel) -> Check:
    """Ordinal slopes draw on all the categories, and multinomial ones on a single category."""
    counts = np.bincount(model.outcome.codes) if model.is_robust else model.counts
    if isinstance(model, OrdinalModel):
        cases, slopes = float(counts.sum() - counts.max()), model.model_df
        which = f"outside the commonest category, “{model.categories[counts.argmax()]}”,"
    else:
        cases, slopes = float(counts.min()), model.basis.rank - 1
        which = f"in the rarest category, “{model.categories[counts.argmin()]}”,"
    words = f"The {counted(round(cases), 'case')} {which}"
    plot = partial(cases_plot, model, dict(zip(model.categories, counts.tolist(), strict=True)))
    return enough_events(model, "Number of cases", (cases, words), slopes, plot)
