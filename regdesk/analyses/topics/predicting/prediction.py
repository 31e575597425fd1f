"""Predictions for new values, with their intervals and with how far the data support them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from regdesk.analyses.core.model import Model, ratio
from regdesk.analyses.topics.predicting.estimates import Estimates, design_block, whole_design
from regdesk.analyses.topics.predicting.predictors import Predictors, table_at
from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.blocks import in_parallel, row_blocks


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Floats
    errors: Floats
    confidence: tuple[Floats, Floats]
    prediction: tuple[Floats, Floats]
    inestimable: Mask
    outside: Mapping[str, Mask]
    """For each predictor that somewhere leaves the range of the data, where it does."""
    unusual: Mask
    """Each value is in range, but together they lie farther from the centre than any row does."""

    @property
    def lines(self) -> Floats:
        """The values, then the ends of the confidence interval, then those of the prediction interval."""
        return np.array([self.values, *self.confidence, *self.prediction])

    @property
    def extrapolated(self) -> Mask:
        return np.asarray(np.any([self.unusual, *self.outside.values()], axis=0))


def farthest_leverage(model: Model) -> float:
    """Weights aside, since a new row is judged by its place alone."""
    weights = model.frame.weights
    return float((model.leverage if weights is None else model.leverage / weights).max())


def predictions_at(
    model: Model,
    predictors: Predictors,
    values: Mapping[str, Floats],
    weights: Floats | float,
    farthest: float,
) -> Predictions:
    """`weights` are the new rows' own, and `farthest` is the model's `farthest_leverage`."""
    design, defined = whole_design(model.schema, table_at(predictors, values))
    # Found here because it works in parallel itself, which it may not do from within a block.
    _ = model.spread

    def of_block(rows: slice) -> Floats:
        found = Estimates.of(model, design_block(design, defined, rows))
        return np.array([found.values, found.errors, (found.coordinates**2).sum(axis=0), found.inestimable])

    blocks = list(in_parallel(of_block, row_blocks(design.row_count, design.width)))
    fitted, errors, leverage, inestimable = np.concatenate(blocks, axis=1)
    known = ~np.isnan(fitted)
    outside = {}
    for name, each in values.items():
        if (beyond := known & ((each < predictors[name].low) | (each > predictors[name].high))).any():
            outside[name] = beyond
    in_range = ~np.any([~known, *outside.values()], axis=0)
    scatter = np.sqrt(errors**2 + ratio(np.array(model.sigma**2), np.asarray(weights)))
    return Predictions(
        fitted,
        errors,
        model.interval(fitted, errors),
        model.interval(fitted, scatter),
        inestimable > 0,
        outside,
        in_range & (leverage > farthest * (1 + 1e-8)),
    )
