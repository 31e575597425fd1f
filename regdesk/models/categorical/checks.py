"""The check-up of a model of categories."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import read_block
from regdesk.engine.categorical.brant import CutSlopes, slopes_by_cut
from regdesk.engine.distributions import chi_squared_p_value
from regdesk.models.categorical.model import CategoryModel, OrdinalModel
from regdesk.models.categorical.outcome import MOST_MULTINOMIAL_CATEGORIES
from regdesk.models.checks.overlap import collinearity
from regdesk.models.parts import sampled
from regdesk.models.r_code import model_name
from regdesk.results.checks import Check, Verdict, qualified, tested, weigh
from regdesk.results.plots import Axis, Bars, Intervals, Plot, Rule, message_plot
from regdesk.results.r_layout import r_positions
from regdesk.results.result import AddModel, Offer, RCall
from regdesk.results.wording import number, plain_name
from regdesk.support.phrases import counted

_ODDS = "Proportional odds"
_LARGE_ODDS_FACTOR = 1.5
_MOST_BRANT_SLOPES = 1500
_FEW_CASES, _ENOUGH_CASES = 5, 10


def checks(model: CategoryModel) -> list[Callable[[], Check]]:
    own = [partial(proportional_odds, model)] if isinstance(model, OrdinalModel) else []
    return [*own, partial(enough_cases, model), partial(collinearity, model)]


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
        explanation = "One odds ratio for each predictor serves at every cut between the categories."
        return Check(_ODDS, verdict, "no clear departure", explanation, plot, tests)
    explanation = qualified(
        verdict,
        f"The model gives a predictor one odds ratio at every cut, but that of {name} differs between cuts.",
        "Its coefficient is then only an average, and the predicted chances of single categories are off.",
    )
    can_free = len(model.categories) <= MOST_MULTINOMIAL_CATEGORIES and not model.schema.formula.offsets
    freed = Offer("Fit it as a multinomial model", AddModel(replace(model.spec, kind="multinomial")))
    return Check(_ODDS, verdict, size, explanation, plot, tests, [freed] * can_free)


def _cuts_plot(model: OrdinalModel, by_cut: CutSlopes, place: int, slopes: Floats, errors: Floats) -> Plot:
    coefficient = model.slopes[place]
    layers = (
        Rule(x=model.coefficients[coefficient], slope=math.inf, label="The model's"),
        Intervals(np.arange(len(slopes), dtype=np.float64), slopes, *model.interval(slopes, errors)),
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
    each = cases / max(slopes, 1)
    verdict = (
        Verdict.FINE if each >= _ENOUGH_CASES else Verdict.UNSURE if each >= _FEW_CASES else Verdict.ALARM
    )
    explanation = f"The {counted(round(cases), 'case')} {which} must support {counted(slopes, 'slope')}. " + (
        "That is enough."
        if verdict is Verdict.FINE
        else f"With under {_ENOUGH_CASES} for each, estimates run too large and p-values are rough. Trust "
        "the profile intervals more, and use fewer predictors or merge categories."
    )
    places = np.arange(len(counts), dtype=np.float64)
    bars = Bars(places - 0.4, places + 0.4, counts.astype(np.float64))
    x_axis = Axis(plain_name(model.outcome_label), model.categories)
    plot = partial(Plot, f"Cases in each category ({model.name})", x_axis, Axis("Cases"), (bars,))
    return Check("Enough cases", verdict, f"{number(each, 2)} for each slope", explanation, plot)
