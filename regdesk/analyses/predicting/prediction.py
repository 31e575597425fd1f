"""Predictions for new values, with their intervals and with how far the data support them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from regdesk.analyses.predicting.case_weights import CaseWeights
from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.formula.design import design_block, whole_design
from regdesk.models.model import Model
from regdesk.models.predictors import Predictors, table_at
from regdesk.models.projection import ProjectionModel


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Floats
    errors: Floats
    confidence: tuple[Floats, Floats]
    prediction: tuple[Floats, Floats]
    weights: Floats
    """As `CaseWeights.of` gives them."""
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
    if not isinstance(model, ProjectionModel):
        return np.inf
    weights = model.working_weights
    return float((model.leverage if weights is None else model.leverage / weights).max())


def predictions_at(
    model: Model,
    predictors: Predictors,
    values: Mapping[str, Floats],
    weights: CaseWeights,
    farthest: float,
) -> Predictions:
    """`farthest` is the model's `farthest_leverage`."""
    cases = table_at(predictors, values)
    design, defined = whole_design(model.schema, cases)

    def of_block(rows: slice) -> Floats:
        found = model.predict(design_block(design, defined, rows))[""]
        return np.array(
            [found.values, found.errors, found.leverage, found.inestimable, *found.interval(model.spec.level)]
        )

    blocks = list(in_parallel(of_block, row_blocks(design.row_count, design.width)))
    fitted, errors, leverage, inestimable, low, high = np.concatenate(blocks, axis=1)
    known = ~np.isnan(fitted)
    outside = {}
    for name, each in values.items():
        if (beyond := known & ((each < predictors[name].low) | (each > predictors[name].high))).any():
            outside[name] = beyond
    in_range = ~np.any([~known, *outside.values()], axis=0)
    own_weights = weights.of(cases, fitted)
    single = model.new_case_errors(errors, own_weights)
    return Predictions(
        fitted,
        errors,
        (low, high),
        model.interval(fitted, errors * np.nan if single is None else single),
        own_weights,
        inestimable > 0,
        outside,
        in_range & (leverage > farthest * (1 + 1e-8)),
    )
