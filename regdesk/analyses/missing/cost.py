"""What a model loses with its incomplete rows: precision, and perhaps a fair sample."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.missing.patterns import Gaps
from regdesk.analyses.options import ModelChoice
from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.distributions import t_p_value
from regdesk.models.model import Model
from regdesk.models.pooling.offers import imputation_offers, reason_against, recoverable_count
from regdesk.models.predictors import values_in
from regdesk.results.checks import ALARM_LEVEL
from regdesk.results.result import Note, Part, Reading, Result
from regdesk.results.wording import number, percent
from regdesk.support.phrases import counted, listed

_FEWEST_COMPARED, _MOST_LEVELS, _MOST_NAMED = 5, 20, 3


def compute(table: Table, model: Model) -> Result:
    gaps = Gaps(table, model.variables)
    return Result(
        f"Missing values in {model.name}", [*gaps.parts(), Reading(gaps.words()), *_cost(model, gaps)]
    )


def _cost(model: Model, gaps: Gaps) -> Iterator[Part]:
    if model.spec.imputations or not (lost := len(model.frame.missing_rows)):
        return
    yield Note(
        f"{model.name} leaves out {counted(lost, model.table.unit)} and uses {model.n:,}. Its intervals are "
        f"about {number(100 * (math.sqrt(1 + lost / model.n) - 1), 2)}% wider than if nothing were missing."
    )
    is_used = np.isin(gaps.rows, model.rows)
    compared = [column for column in gaps.columns if column.used_as in (Kind.NUMERIC, Kind.CATEGORICAL)]
    found = sorted(each for column in compared for each in _differences(column, gaps, is_used))
    if clear := [text for p_value, text in found if p_value * len(found) < 5 * ALARM_LEVEL]:
        yield Note(
            f"The rows left out are not like those used: {listed(clear[:_MOST_NAMED])}. Means then describe "
            "only the rows used, and slopes are biased if being left out goes with the outcome."
        )
    elif found:
        yield Reading(
            "In the values that they do have, the rows left out are not clearly unlike those used. Nothing "
            "can show whether the missing values themselves are."
        )
    if reason := reason_against(model):
        yield Note(f"{model.name} cannot be imputed. {reason}")
    elif not recoverable_count(model):
        yield Note(
            "No row that is left out has the outcome and lacks a predictor, so imputation would add nothing, "
            "unless other variables predict the outcome."
        )
    else:
        yield from imputation_offers(model)


def _differences(column: Column, gaps: Gaps, is_used: Mask) -> Iterator[tuple[float, str]]:
    """The p-value of each difference between the rows left out and those used, with its words."""
    values = values_in(column, gaps.rows)
    out, kept = (values[side & ~np.isnan(values)] for side in (~is_used, is_used))
    if min(len(out), len(kept)) < _FEWEST_COMPARED:
        return
    if not column.is_text:
        yield (
            _p_value(out, kept),
            f"{column.name} averages {number(out.mean())} against {number(kept.mean())}",
        )
    elif len(column.levels) <= _MOST_LEVELS:
        for code, level in list(enumerate(column.levels))[len(column.levels) == 2 :]:
            first, second = (np.asarray(side == code, np.float64) for side in (out, kept))
            shares = f"{percent(first.mean())} against {percent(second.mean())}"
            yield _p_value(first, second), f"{column.name} is {level} in {shares}"


def _p_value(first: Floats, second: Floats) -> float:
    """By the spread of both together, which a small group with no variation cannot shrink."""
    both = np.concatenate([first, second])
    error = both.std(ddof=1) * math.sqrt(1 / len(first) + 1 / len(second))
    return float(t_p_value(np.array((first.mean() - second.mean()) / error), len(both) - 2)) if error else 1.0


ANALYSIS = Analysis(
    "missing-cost",
    "What missing values cost",
    "Which rows the model loses, how much precision goes with them, and whether they are like the others.",
    "",
    590,
    (ModelChoice(),),
    compute,
    pooled=compute,
    place=Place.APPENDIX,
)
