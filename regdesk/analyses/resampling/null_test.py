"""How well the model would fit by luck alone, found by breaking the outcome's link to the predictors."""

import math

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Choice, ModelChoice, Seed
from regdesk.analyses.randomness import Resamples, resampling_note, seed_code
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.bootstrap import resampling_p_value
from regdesk.engine.permutation import null_r_squared
from regdesk.engine.quantiles import quantiles
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import model_name
from regdesk.models.refits import intercept_parts, with_intercept
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.charts import histogram
from regdesk.results.plots import Axis, Ink, Plot, Rule
from regdesk.results.result import Field, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import apa_p, apa_r_squared, number, sentence
from regdesk.support.errors import UserError

_STATISTICS = {"adj-r2": "Adjusted R²", "F": "F"}
_METHODS = {"permute": "Shuffle the outcome", "resample": "Resample the outcome with replacement"}
# A shuffle that only swaps equal values ties with the data, whatever the rounding.
_TIE = 1 - 1e-9


def compute(table: Table, model: LinearModel, method: str, statistic: str, reps: int, seed: int) -> Result:
    asked, model = model, with_intercept(model)
    _require_testable(model, asked.name)
    outcome = model.frame.observed - model.design.offset()
    outcome = outcome - np.average(outcome, weights=model.frame.weights)
    replace = method == "resample"
    shares = null_r_squared(model.basis(), model.weighted(outcome), replace, reps, seed)
    as_large = int(np.count_nonzero(shares >= model.r_squared * _TIE))
    p_value = resampling_p_value(as_large, reps)
    draws = _statistic(model, statistic, shares, 1 - shares)
    observed = float(
        _statistic(model, statistic, np.array(model.r_squared), np.array(model.fit.rss / model.tss))
    )
    label, by_luck = _STATISTICS[statistic], float(quantiles(draws, [0.95])[0])
    fields = (
        Field("term", "", [label], Role.LABEL),
        Field("statistic", "Observed", [observed], unit_free=True),
        Field("null.mean", heads.head("Null.mean", "Null mean"), [draws.mean()], unit_free=True),
        Field("null.q95", heads.head("Null.95%", "Null 95th percentile"), [by_luck], unit_free=True),
        Field("as.extreme", heads.head("As.large", "Resamples as large"), [as_large], Role.COUNT),
        Field("reps", "Resamples", [reps], Role.COUNT),
        Field("p.value", heads.P_VALUE, [p_value], Role.P_VALUE),
        Field("seed", None, [seed], Role.COUNT),
    )
    noun = "resamples" if replace else "shuffles"
    reached = f"{as_large:,}" if as_large else "none"
    layers = (histogram(draws), Rule(x=observed, slope=math.inf, colour=Ink.ALERT, label="Observed"))
    parts: list[Part] = [
        *intercept_parts(asked, model),
        seed_code(seed),
        _code(model, replace, statistic, reps),
        ResultTable("test", "The fit beside fits by luck", fields, digits=4),
        resampling_note(f"From {reps:,} {noun} of {model.outcome_label}", seed, reps),
        *([Note(_ROBUST)] if model.is_robust else []),
        Reading(
            f"With the link to the predictors broken, {label.replace('Adj', 'adj')} stayed below "
            f"{number(by_luck)} in 95% of the {noun}. The real data give {number(observed)}, which "
            f"{reached} of the {reps:,} reached. {_conclusion(model, p_value)}"
        ),
        sentence(
            f"In a {'bootstrap' if replace else 'permutation'} test with {reps:,} resamples, adjusted ",
            apa_r_squared(model.adjusted_r_squared),
            ", ",
            apa_p(p_value),
            ".",
        ),
        Plot(f"{label} by luck alone ({asked.name})", Axis(label), Axis("Resamples"), layers),
    ]
    method = f"The fit was compared with fits to {reps:,} {noun} of {model.outcome_label}."
    return Result(f"Could {asked.name} fit this well by luck?", parts, method=method)


_ROBUST = (
    "Robust errors play no part here. The test asks whether the outcome is unrelated to the predictors "
    "in every way, so a spread that changes with them can also make p small."
)


def _require_testable(model: LinearModel, name: str) -> None:
    if not model.model_df:
        raise UserError(f"{name} has no predictors, so there is no link to break. Add a predictor.")
    if model.spec.cluster:
        raise UserError(
            f"Shuffling treats rows as independent, but {name} clusters them by {model.spec.cluster}. "
            "Use the joint test of the bootstrap, which keeps clusters whole."
        )
    require_residuals(model, "test")


def _statistic(model: LinearModel, statistic: str, explained: Floats, unexplained: Floats) -> Floats:
    if statistic == "F":
        return explained / np.maximum(unexplained, 1e-32) * model.df / model.model_df
    return 1 - unexplained * (model.n - 1) / model.df


def _conclusion(model: LinearModel, p_value: float) -> str:
    if p_value < 1 - model.spec.level:
        return "Luck is a poor explanation of the fit."
    return "The fit is compatible with luck, which does not show that there is no link."


def _code(model: LinearModel, replace: bool, statistic: str, reps: int) -> RCall:
    settings = ', statistic = "F"' * (statistic == "F") + ", replace = TRUE" * replace
    return RCall(f"null_test({model_name(model)}, times = {reps}{settings})")


ANALYSIS = Analysis(
    "null-test",
    "Could the fit be luck?",
    "Shuffle the outcome many times and refit, to see how well a model fits when there is nothing to find.",
    "Analyse/Resample",
    610,
    (
        ModelChoice(),
        Choice("method", "Break the link", choices=tuple(_METHODS.items())),
        Choice("statistic", "Measure of fit", choices=tuple(_STATISTICS.items())),
        Resamples(for_many_rows=500),
        Seed(),
    ),
    compute,
    needs=LinearModel,
)
