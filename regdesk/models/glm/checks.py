"""The check-up of a generalised linear model."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.engine.glm.families import Gamma
from regdesk.engine.influence import free_share
from regdesk.models.checks.curvature import curvature
from regdesk.models.checks.events import cases_plot, enough_events
from regdesk.models.checks.groups import grouped_rows
from regdesk.models.checks.overlap import collinearity
from regdesk.models.checks.rows import Outliers, influential_rows, rows_of_many_cases
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.glm.model import GlmKind, GlmModel
from regdesk.models.glm.spread import estimated_dispersion, fixed_dispersion, zeros
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.kinds import kinds
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.checks import Check, tested
from regdesk.results.result import ChangeModel, Offer, RCall
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted

_NOTICEABLE_DISPERSION = 1.2


def checks(model: GlmModel) -> list[Callable[[], Check]]:
    require_residuals(model, "check", 2)
    if model.settles_every_row:
        raise UserError(
            f"The predictors of {model.name} settle the outcome in every row, so there are no misses to "
            "check. Make sure that no predictor is a consequence of the outcome."
        )
    own: list[Callable[[GlmModel], Check]] = []
    if not model.is_binary:
        own.append(fixed_dispersion if _has_fixed_spread(model) else estimated_dispersion)
    if model.known_dispersion and not model.event:
        own.append(zeros)
    # A quasi family's amounts may have any unit, and then their total counts nothing.
    if not isinstance(model.family, Gamma) and model.has_whole_counts:
        own.append(_enough_events)
    return [
        partial(curvature, model, lambda: [model], _with_its_dispersion),
        *(partial(check, model) for check in own),
        partial(grouped_rows, model, lambda: [model]),
        partial(_influential_rows, model),
        partial(collinearity, model),
    ]


def _has_fixed_spread(model: GlmModel) -> bool:
    return bool(model.known_dispersion) and not (model.kind.has_theta or model.is_binary)


def _with_its_dispersion(model: HasSubmodels) -> HasSubmodels:
    """Unless it is allowed for, overdispersion passes for a curve."""
    assert isinstance(model, GlmModel)
    if _overdispersion(model) == 1 or model.is_robust or model.spec.firth:
        return model
    quasi = kinds()[f"quasi{model.kind.name}"]
    assert isinstance(quasi, GlmKind)
    return replace(model, kind=quasi, spec=replace(model.spec, kind=quasi.name))


def _overdispersion(model: GlmModel) -> float:
    if not (_has_fixed_spread(model) and model.df) or model.case_weights is not None:
        return 1.0
    pearson = model.fit.rss / model.df
    return pearson if pearson > _NOTICEABLE_DISPERSION else 1.0


def _enough_events(model: GlmModel) -> Check:
    cases = np.ones(model.n) if model.case_weights is None else model.case_weights
    cases = cases if model.trials is None else cases * model.trials
    events, offers = float(cases @ model.frame.observed), []
    if "firth" in model.kind.settings:
        logistic = " (logistic)" * (model.link.name != model.kind.links[0])
        firth = ChangeModel(replace(model.spec, firth=True, link=None))
        offers.append(Offer(f"Use Firth's method{logistic}", firth))
    if model.event is None:
        plot = partial(DIAGNOSTICS["residuals"].plot, model)
        words = f"The {counted(round(events), 'event')} counted in {plain_name(model.outcome_label)}"
    else:
        others = float(cases.sum()) - events
        names = " or ".join(model.event.others) or "others", model.event.level or "events"
        plot = partial(cases_plot, model, dict(zip(names, (others, events), strict=True)))
        rarer, label = names[events < others], plain_name(model.outcome_label)
        unit, which = ("case", f"{label} is {rarer}") if model.is_binary else ("trial", rarer)
        words = f"The {counted(round(min(events, others)), unit)} of the rarer outcome ({which})"
        events = min(events, others)
    return enough_events(model, "Number of events", (events, words), model.model_df, plot, offers)


def _influential_rows(model: GlmModel) -> Check:
    if model.case_weights is not None:
        return rows_of_many_cases(model)
    squares, pearson = np.square(model.deviance_residuals), np.square(model.weighted_residuals)
    free = free_share(model.leverage)
    falls, scale, df = squares + (1 - free) * pearson / free, np.ones(model.n), math.inf
    cooks = model.cooks_distance
    # Each row is set against the spread of the others, so that overdispersion makes no outliers.
    if not model.is_binary:
        left = np.fmax(squares.sum() - falls, pearson.sum() - pearson / free) / (model.df - 1)
        scale, df = np.fmax(left, model.known_dispersion or 1e-300), model.df - 1
        if _has_fixed_spread(model):
            cooks = cooks / _overdispersion(model)
    outliers = Outliers(np.copysign(np.sqrt(falls / scale), model.residuals), df)
    worst = np.array([np.nanargmax(np.abs(outliers.studentised))])
    test = tested(
        "outlier",
        f"Bonferroni outlier test of row {model.rows[worst[0]] + 1}",
        RCall(f"deviance_outlier_test({model_name(model)}{', binary = TRUE' * model.is_binary})"),
        heads.RSTUDENT,
        float(outliers.studentised[worst[0]]),
        float(outliers.adjusted(worst)[0]),
    )
    return influential_rows(model, cooks, outliers, ("deviance", squares / (squares.sum() or 1)), [test])
