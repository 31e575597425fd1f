"""Predictions for new values, with their intervals and with how far the data support them."""

from collections.abc import Mapping

import numpy as np

from regdesk.analyses.predicting.case_weights import CaseWeights, has_new_case_intervals
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.formula.design import design_block, whole_design
from regdesk.models.group_predictions import GroupPredictions
from regdesk.models.model import Model
from regdesk.models.predictors import Predictors, table_at
from regdesk.models.projection import ProjectionModel
from regdesk.models.random_effects import HasGroups
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Floats
    errors: Floats
    confidence: tuple[Floats, Floats]
    prediction: tuple[Floats, Floats] | None
    """None where the kind has no interval for one new case."""
    weights: Floats
    """As `CaseWeights.of` gives them."""
    inestimable: Mask
    outside: Mapping[str, Mask]
    """For each predictor that somewhere leaves the range of the data, where it does."""
    unusual: Mask
    """Each value is in range, but together they lie farther from the centre than any row does."""

    @property
    def lines(self) -> Floats:
        """The values, then the ends of the confidence interval, then those of any prediction interval."""
        return np.array([self.values, *self.confidence, *(self.prediction or ())])

    @property
    def extrapolated(self) -> Mask:
        return np.asarray(np.any([self.unusual, *self.outside.values()], axis=0))


def farthest_leverage(model: Model) -> float:
    """Weights aside, since a new row is judged by its place alone."""
    if not isinstance(model, ProjectionModel):
        return np.inf
    weights = model.working_weights
    return float((model.leverage if weights is None else model.leverage / np.maximum(weights, 1e-300)).max())


def predictions_at(
    model: Model,
    predictors: Predictors,
    values: Mapping[str, Floats],
    weights: CaseWeights,
    farthest: float,
) -> dict[str, Predictions]:
    """By category of the outcome, as `Model.predict` gives them. `farthest` is its `farthest_leverage`."""
    cases = table_at(predictors, values)
    if isinstance(model, HasGroups):
        return {"": _of_groups(GroupPredictions.of(model, cases), cases, predictors, values, weights)}
    design, defined = whole_design(model.schema, cases)
    categories = model.outcome_scale.categories or ("",)

    def of_block(rows: slice) -> Floats:
        found = model.predict(design_block(design, defined, rows)).values()
        return np.array(
            [
                [
                    each.values,
                    each.errors,
                    each.df,
                    each.leverage,
                    each.inestimable,
                    *each.interval(model.spec.level),
                ]
                for each in found
            ]
        )

    def of_category(lines: Floats) -> Predictions:
        fitted, errors, df, leverage, inestimable, low, high = lines
        known = ~np.isnan(fitted)
        outside = _outside(predictors, values, known)
        in_range = ~np.any([~known, *outside.values()], axis=0)
        own_weights = weights.of(cases, fitted) if has_new_case_intervals(model) else fitted * np.nan
        single = model.new_case_errors(errors, own_weights)
        return Predictions(
            fitted,
            errors,
            (low, high),
            None if single is None else model.interval(fitted, single, df),
            own_weights,
            inestimable > 0,
            outside,
            in_range & (leverage > farthest * (1 + 1e-8)),
        )

    blocks = row_blocks(design.row_count, max(design.width, model.rank) * len(categories))
    by_category = np.concatenate(list(in_parallel(of_block, blocks)), axis=-1)
    return dict(zip(categories, map(of_category, by_category), strict=True))


def _outside(predictors: Predictors, values: Mapping[str, Floats], known: Mask) -> dict[str, Mask]:
    beyond = {
        name: known & ((each < predictors[name].low) | (each > predictors[name].high))
        for name, each in values.items()
    }
    return {name: rows for name, rows in beyond.items() if rows.any()}


def _of_groups(
    found: GroupPredictions,
    cases: Table,
    predictors: Predictors,
    values: Mapping[str, Floats],
    weights: CaseWeights,
) -> Predictions:
    own_weights = weights.of(cases, found.linear)
    fitted, errors, low, high, lowest, highest = found.lines(own_weights)
    outside, nowhere = _outside(predictors, values, ~np.isnan(fitted)), np.zeros(len(fitted), bool)
    return Predictions(
        fitted, errors, (low, high), (lowest, highest), own_weights, found.inestimable > 0, outside, nowhere
    )
