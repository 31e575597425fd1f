"""Two curves fitted to the same rows: the extra sum of squares test, and AICc."""

import math
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.models.curves.model import CurveModel
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.errors import UserError


def aicc(model: CurveModel) -> float:
    """σ counts as a parameter."""
    count = model.parameter_count
    spare = model.n - count - 1
    return model.aic + 2 * count * (count + 1) / spare if spare > 0 and not model.is_perfect else math.nan


def extra_squares(smaller: CurveModel, larger: CurveModel) -> HypothesisTest:
    count, gain = larger.shape.size - smaller.shape.size, max(smaller.deviance - larger.deviance, 0.0)
    df = larger.n - larger.shape.size
    return HypothesisTest(
        math.nan if larger.is_perfect else gain / count / (larger.deviance / df), count, df, gain
    )


def is_special_case(smaller: CurveModel, larger: CurveModel) -> bool:
    """The larger curve can follow the smaller exactly, if only in a limit."""
    if smaller.shape.size >= larger.shape.size:
        return False
    frame = replace(larger.frame, observed=smaller.fitted)
    try:
        mimic = CurveModel.of(larger.kind, larger.spec, larger.table, frame)
    except UserError:
        return False
    return mimic.deviance <= 1e-7 * smaller.deviance


def have_same_data(first: CurveModel, second: CurveModel) -> bool:
    def data(model: CurveModel) -> Floats:
        return np.array([model.rows, model.frame.observed, model.frame.weights_or_ones])

    return np.array_equal(data(first), data(second))
