"""What-if profiles: the prediction along each predictor, with the others where the user has put them.

After `Profiler.of`, the cost does not depend on the number of rows.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from regdesk.analyses.predicting.case_weights import CaseWeights
from regdesk.analyses.predicting.prediction import farthest_leverage, predictions_at
from regdesk.engine.arrays import Floats, Mask
from regdesk.models.logged_outcome import logged_outcome
from regdesk.models.marginal_effects import exposure_name
from regdesk.models.model import Model
from regdesk.models.predictors import Predictor, predictors_of, values_in
from regdesk.models.random_effects import HasGroups
from regdesk.support.records import dataclass

_INNER_POINTS = 49
_OUTER_POINTS = 4
_MARGIN = 0.08
_SAMPLE_ROWS = 5000
_BINS = 24


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    lines: Floats
    """The prediction, the ends of the confidence interval, and the ends of any prediction interval."""
    beyond: Mask
    """Where the data run out."""
    density: Floats
    """How common each stretch of a number's range is, up to 1."""


@dataclass(frozen=True, eq=False)
class Profile:
    here: Floats
    """As a Curve's `lines`, at the chosen values."""
    outside: list[str]
    unusual: bool
    inestimable: bool
    curves: dict[str, Curve]
    chances: dict[str, float]
    """Of every category at the chosen values, where the outcome has categories."""


@dataclass(frozen=True, eq=False)
class Profiler:
    """A logged outcome is given in its own units."""

    model: Model
    predictors: dict[str, Predictor]
    weights: CaseWeights
    farthest: float
    observed_range: tuple[float, float]
    """The outcome's middle 90%, so that no outlier flattens the curves. A chance's axis starts at 0."""

    @staticmethod
    def of(model: Model) -> Profiler:
        low = high = 0.0
        if not model.outcome_scale.is_chance:
            sample = model.frame.observed[:: 1 + model.n // _SAMPLE_ROWS]
            ends, logged = np.quantile(sample, [0.05, 0.95]), logged_outcome(model)
            low, high = (logged.undone(ends) if logged else ends).tolist()
        # The robust covariance takes a pass over the rows, which the first drag should not wait for.
        _ = model.std_errors
        predictors = predictors_of(model)
        return Profiler(
            model, predictors, CaseWeights(model, predictors), farthest_leverage(model), (low, high)
        )

    def outcome(self, category: str = "") -> str:
        """What is predicted."""
        scale, logged = self.model.outcome_scale, logged_outcome(self.model)
        typical = " in a typical group" * isinstance(self.model, HasGroups)
        if scale.is_linear:
            return (f"median {logged.label}" if logged else self.model.outcome_label) + typical
        exposure = exposure_name(self.model)
        return f"the {scale.quantity(category)}{typical}" + f", for the {exposure} below" * bool(exposure)

    def at(self, chosen: Mapping[str, float], names: Sequence[str], category: str = "") -> Profile:
        """With curves for `names` only. Predictors that are not in `chosen` take their typical values."""
        held = {name: chosen.get(name, predictor.typical) for name, predictor in self.predictors.items()}
        places = [_places(self.predictors[name], held[name]) for name in names]
        starts = np.cumsum([1, *map(len, places)]).tolist()
        runs = dict(zip(names, map(slice, starts[:-1], starts[1:]), strict=True))
        values = {name: np.full(starts[-1], value) for name, value in held.items()}
        for name, x in zip(names, places, strict=True):
            values[name][runs[name]] = x
        by_category = predictions_at(self.model, self.predictors, values, self.weights, self.farthest)
        found = by_category[category]
        lines, beyond = found.lines, found.extrapolated
        if logged := logged_outcome(self.model):
            lines = logged.undone(lines)
        curves = {
            name: Curve(values[name][run], lines[:, run], beyond[run], self._density(self.predictors[name]))
            for name, run in runs.items()
        }
        outside = [name for name, mask in found.outside.items() if mask[0]]
        chances = {name: float(each.values[0]) for name, each in by_category.items() if name}
        return Profile(
            lines[:, 0], outside, bool(found.unusual[0]), bool(found.inestimable[0]), curves, chances
        )

    def _density(self, predictor: Predictor) -> Floats:
        if predictor.is_categorical or predictor.high - predictor.low <= 1e-12 * abs(predictor.high):
            return np.zeros(0)
        sample = values_in(predictor.source, self.model.rows[:: 1 + self.model.n // _SAMPLE_ROWS])
        counts = np.histogram(sample, _BINS, (predictor.low, predictor.high))[0]
        shares: Floats = counts / max(counts.max(), 1)
        return shares


def number_span(predictor: Predictor, value: float) -> tuple[float, float]:
    """A little past the data, and as far as a value that was typed."""
    margin = _MARGIN * max(predictor.high - predictor.low, 1e-9 * abs(predictor.high)) or 1.0
    return min(predictor.low - margin, value), max(predictor.high + margin, value)


def _places(predictor: Predictor, value: float) -> Floats:
    if predictor.is_categorical:
        return predictor.levels
    first, last = number_span(predictor, value)
    stretches = (
        np.linspace(first, predictor.low, _OUTER_POINTS + 1),
        np.linspace(predictor.low, predictor.high, _INNER_POINTS),
        np.linspace(predictor.high, last, _OUTER_POINTS + 1),
    )
    return np.unique(np.concatenate([*stretches, [value]]))
