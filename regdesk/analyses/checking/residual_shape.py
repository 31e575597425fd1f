"""Skewness and kurtosis of the residuals, with intervals from resampling them."""

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import ModelChoice, Seed
from regdesk.analyses.randomness import Resamples, resampling_note, seed_code
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.bootstrap import percentile_interval
from regdesk.engine.shape import resampled_shapes, skewness_and_kurtosis
from regdesk.models.coefficients import interval_fields
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_blocks import level_argument, residuals_code
from regdesk.models.requirements import require_residuals
from regdesk.results.result import Field, Layout, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import number_range
from regdesk.support.errors import UserError

_NORMAL = (0.0, 3.0)
_MEANINGS = (
    ("skewness", "a longer tail of low values", "symmetry", "a longer tail of high values"),
    ("kurtosis", "lighter tails than normal", "normal tails", "heavier tails than normal"),
)


def compute(table: Table, model: LinearModel, reps: int, seed: int) -> Result:
    require_residuals(model, "describe", fewest_df=2)
    estimates = skewness_and_kurtosis(model.weighted_residuals)
    if np.isnan(estimates).any():
        raise UserError(f"The residuals of {model.name} are all the same, so they have no shape.")
    draws = resampled_shapes(model.weighted_residuals, reps, seed)
    ends = np.array([percentile_interval(line, model.spec.level) for line in draws])
    fields = (
        Field("term", "", ["skewness", "kurtosis"], Role.LABEL),
        Field("estimate", "Estimate", estimates, unit_free=True),
        *interval_fields(model.spec.level, ends[:, 0], ends[:, 1]),
        Field("normal", "If normal", _NORMAL, unit_free=True),
    )
    parts: list[Part] = [
        seed_code(seed),
        RCall(f"shape_intervals({residuals_code(model)}, times = {reps}{level_argument(model)})"),
        ResultTable("shape", "Shape of the residuals", fields, Layout.MATRIX, decimals=3),
        resampling_note(f"Percentile intervals from {reps:,} resamples of the residuals", seed, reps),
        Reading(" ".join(_reading(line, estimates[line], ends[line]) for line in range(2))),
        DIAGNOSTICS["histogram"].plot(model),
    ]
    return Result(f"Shape of the residuals of {model.name}", parts)


def _reading(line: int, estimate: float, ends: Floats) -> str:
    name, below, at, above = _MEANINGS[line]
    if ends[0] <= _NORMAL[line] <= ends[1]:
        verdict = f"is compatible with {at}"
    elif abs(estimate - _NORMAL[line]) < (0.5, 1.0)[line]:
        verdict = f"shows {below if estimate < _NORMAL[line] else above}, but only slightly"
    else:
        verdict = f"shows {below if estimate < _NORMAL[line] else above}"
    return f"The {name} of {estimate:.2f} (interval {number_range(*ends)}) {verdict}."


ANALYSIS = Analysis(
    "residual-shape",
    "Shape of the residuals",
    "Whether the residuals are lopsided (skewness) or heavy-tailed (kurtosis), with intervals.",
    "Analyse/Check the model",
    530,
    (ModelChoice(), Resamples(for_many_rows=500), Seed()),
    compute,
    needs=LinearModel,
    place=Place.APPENDIX,
)
