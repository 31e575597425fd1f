"""Average marginal effects: how the prediction changes with one predictor, averaged over the rows.

Every other predictor keeps each row's own value. Errors are by the delta method, with the rows as given.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import in_parallel, row_blocks
from regdesk.engine.glm.links import LOG
from regdesk.formula.design import design_block, whole_design
from regdesk.formula.schema import Term
from regdesk.formula.syntax import Call, Chain, Name, Node, variable_names, walk
from regdesk.models.effect_tests import Effect, linked_change, linked_slope
from regdesk.models.estimates import Estimates, side_by_side
from regdesk.models.logged_outcome import BASES
from regdesk.models.model import Model
from regdesk.models.predictors import Predictor, predictors_of, table_at, values_in
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MONOTONE = {*BASES, "scale", "sqrt", "exp"}
_SMOOTH = {*_MONOTONE, "I", "offset", "poly", "sin", "cos", "mean", "median", "sd", "min", "max"}
_ARITHMETIC = {"+", "-", "*", "/", "^"}
_RELATIVE_STEP = 1e-5
_CURVE_POINTS, _CURVE_ROWS = 41, 500


@dataclass(frozen=True, eq=False)
class Comparison:
    """Of each later value with the first."""

    predictor: Predictor
    values: Floats
    ends_at_turn: bool = False


@dataclass(frozen=True, eq=False)
class Change:
    """Each of the estimates has an entry for each category of the outcome, or else just one."""

    predictor: Predictor
    start: float
    end: float
    before: Estimates
    after: Estimates
    effect: Effect
    ends_at_turn: bool


@dataclass(frozen=True, eq=False)
class MarginalEffects:
    model: Model
    places: Ints
    """Among the model's cases, those that are averaged over."""

    @cached_property
    def _rows(self) -> Ints:
        return self.model.rows[self.places]

    @cached_property
    def _described(self) -> dict[str, Predictor]:
        return predictors_of(self.model, self._rows)

    @cached_property
    def predictors(self) -> list[Predictor]:
        """Those that vary, and are more than an offset."""
        return [each for each in self._described.values() if each.low < each.high and self._terms(each.name)]

    def _nodes(self, indices: Sequence[int], name: str) -> list[Node]:
        nodes = (self.model.schema.variables[index].node for index in indices)
        return [node for node in nodes if name in variable_names(node)]

    def _terms(self, name: str) -> list[Term]:
        return [term for term in self.model.schema.terms if self._nodes(term.variables, name)]

    def partners(self, name: str) -> list[str]:
        """The predictors that share a term with it."""
        nodes = [self.model.schema.variables[i].node for term in self._terms(name) for i in term.variables]
        names = dict.fromkeys(other for node in nodes for other in variable_names(node))
        return [other for other in names if other != name and other in self._described]

    def has_slope(self, predictor: Predictor) -> bool:
        """Not where it takes only two values, or where the formula makes the prediction jump."""
        values = values_in(predictor.source, self._rows)
        if predictor.is_categorical or not ((values > predictor.low) & (values < predictor.high)).any():
            return False
        nodes = self._nodes(self.model.schema.predictors, predictor.name)
        return all(_is_smooth(part) for node in nodes for part in walk(node))

    def must_be_positive(self, predictor: Predictor) -> bool:
        """The formula fails at zero or just below, as a logarithm or a root does."""
        values = {name: np.full(2, each.typical) for name, each in self._described.items()}
        values[predictor.name] = np.array([0, -_RELATIVE_STEP * (predictor.high - predictor.low)])
        return predictor.low >= 0 and bool(np.isnan(self._lines_using(predictor.name, values)[1]).any())

    def _is_monotone(self, predictor: Predictor) -> bool:
        match self._nodes(self.model.schema.predictors, predictor.name):
            case [Name()]:
                return True
            case [Call(function, (Name(), *_))]:
                return function in _MONOTONE
        return False

    def has_models_test(self, predictor: Predictor) -> bool:
        """Its average effect is zero just where a coefficient, or a contrast of them, is."""
        model, name = self.model, predictor.name
        if not model.outcome_scale.link or self.partners(name):
            return False
        in_offset = self._nodes(model.schema.formula.offsets, name)
        return not in_offset and (self._is_monotone(predictor) or not self.has_slope(predictor))

    def _on_link(self, predictor: Predictor, start: float, end: float) -> Estimates:
        """The change in the linear predictor, where it is the same in every row."""
        values = {name: np.full(2, each.typical) for name, each in self._described.items()}
        lines, ends = self._lines_using(predictor.name, values | {predictor.name: np.array([start, end])})
        block = np.zeros((self.model.design.width + 1, 1))
        block[lines[:-1]] = np.diff(ends[:-1])
        return self.model.predict(block, response=False)[""]

    def comparisons(self, predictor: Predictor) -> list[Comparison]:
        """Levels with the reference; a number's quartiles; or steps along a curve, from turn to turn."""
        if predictor.is_categorical:
            others = predictor.levels[predictor.levels != predictor.typical]
            return [Comparison(predictor, np.append(predictor.typical, others))]
        shares = [0.25, 0.75] if self._is_monotone(predictor) else [0.1, 0.5, 0.9]
        own = values_in(predictor.source, self._rows)
        values, turns = np.unique(np.nanquantile(own, shares, method="nearest")), np.zeros(0)
        if len(values) < 2:
            # Most rows have this value, so the step is to its nearest neighbour and not to an extreme.
            others = own[own != values[0]]
            values = np.unique([values[0], others[np.nanargmin(np.abs(others - values[0]))]])
        elif self.has_slope(predictor):
            if len(shares) > 2 and len(turns := self._turns(predictor, values[0], values[-1])):
                values = np.array([values[0], *turns, values[-1]])
            values = _rounded(values, predictor)
        pairs = enumerate(pairwise(values))
        return [Comparison(predictor, np.array(pair), step < len(turns)) for step, pair in pairs]

    def _turns(self, predictor: Predictor, low: float, high: float) -> Floats:
        """Where the average prediction, or the first category's, stops rising or falling."""
        grid = np.linspace(low, high, _CURVE_POINTS)
        sample = MarginalEffects(self.model, self.places[:: 1 + len(self.places) // _CURVE_ROWS])
        curve = np.array([each.values[0] for each in sample._averages([(predictor, at) for at in grid])])
        return grid[1:-1][np.diff(curve)[:-1] * np.diff(curve)[1:] < 0]

    def changes(self, comparisons: Sequence[Comparison]) -> list[Change]:
        settings = [(each.predictor, value) for each in comparisons for value in each.values.tolist()]
        averages, changes = iter(self._averages(settings)), list[Change]()
        scale = self.model.outcome_scale
        for each in comparisons:
            start, *ends = each.values.tolist()
            before = next(averages)
            is_models = self.has_models_test(each.predictor)
            for end in ends:
                after = next(averages)
                linked = size = after.minus(before)
                if is_models:
                    linked = self._on_link(each.predictor, start, end)
                elif not scale.is_linear:
                    linked = linked_change(scale, before, after)
                effect = Effect(size, linked)
                changes.append(Change(each.predictor, start, end, before, after, effect, each.ends_at_turn))
        return changes

    def slopes(self, predictors: Sequence[Predictor]) -> list[Effect]:
        scale, found = self.model.outcome_scale, []
        mean, *sizes = self._averages([(None, None), *((predictor, None) for predictor in predictors)])
        for each, size in zip(predictors, sizes, strict=True):
            if self.has_models_test(each):
                found.append(Effect(size, self._on_link(each, each.low, each.high)))
            else:
                found.append(Effect(size, size if scale.is_linear else linked_slope(scale, mean, size)))
        return found

    def _averages(self, settings: Sequence[tuple[Predictor | None, float | None]]) -> list[Estimates]:
        """The average prediction with a predictor at a value, for no value its derivative, or as it is."""
        if not settings:
            return []
        model, weights = self.model, self.model.frame.weights
        shares = np.ones(len(self.places)) if weights is None else weights[self.places]
        shares = shares / shares.sum()

        def of_block(rows: slice) -> list[Estimates]:
            own = {name: values_in(each.source, self._rows[rows]) for name, each in self._described.items()}
            block = design_block(*whole_design(model.schema, table_at(self._described, own)), _whole(rows))

            def total(predictor: Predictor, values: Floats, multiples: Floats) -> Estimates:
                checkpoint()
                lines, moved = self._lines_using(predictor.name, own | {predictor.name: values})
                kept, block[lines] = block[lines], moved
                found = model.total_prediction(block, multiples)
                block[lines] = kept
                return found

            def slope(predictor: Predictor) -> Estimates:
                above, below = _either_side(predictor, own[predictor.name], self.must_be_positive(predictor))
                multiples = shares[rows] / (above - below)
                return total(predictor, above, multiples).minus(total(predictor, below, multiples))

            def average(predictor: Predictor | None, value: float | None) -> Estimates:
                if predictor is None:
                    return model.total_prediction(block, shares[rows])
                if value is None:
                    return slope(predictor)
                return total(predictor, np.full(block.shape[1], value), shares[rows])

            return [average(*setting) for setting in settings]

        by_block = list(in_parallel(of_block, row_blocks(len(self.places), len(model.names))))
        return [_sum(parts) for parts in zip(*by_block, strict=True)]

    def _lines_using(self, name: str, values: dict[str, Floats]) -> tuple[list[int], Floats]:
        """Which lines of a design block depend on this predictor, and what they are at these values."""
        terms, schema = self._terms(name), self.model.schema
        part = schema.only(terms, False, schema.formula.offsets)
        needed = {other: values[other] for other in part.predictor_columns if other in values}
        design, defined = whole_design(part, table_at(self._described, needed))
        lines = [*(column for term in terms for column in term.columns), -1]
        return lines, design_block(design, defined, slice(0, design.row_count))


def _whole(rows: slice) -> slice:
    return slice(0, rows.stop - rows.start)


def _sum(parts: Sequence[Estimates]) -> Estimates:
    count = len(parts[0].predictions)
    return side_by_side(parts).combined(lambda each: each.reshape(*each.shape[:-1], -1, count).sum(axis=-2))


def _is_smooth(node: Node) -> bool:
    match node:
        case Call(function):
            return function in _SMOOTH
        case Chain(_, operators):
            return {*operators} <= _ARITHMETIC
    return True


def _either_side(predictor: Predictor, values: Floats, stay_positive: bool) -> Iterator[Floats]:
    """A step is made small beside the value itself only where it must be, since that costs digits."""
    steps = np.full(len(values), predictor.high - predictor.low)
    if stay_positive:
        steps = np.where(values > 0, np.minimum(values, steps), steps)
    return (values + side * _RELATIVE_STEP * steps for side in (1, -1))


def _rounded(values: Floats, predictor: Predictor) -> Floats:
    """To few digits, where that keeps them within the data."""
    gap = float(np.diff(values).min())
    rounded = np.array(
        [round(value, 1 - math.floor(math.log10(min(gap, abs(value) or gap)))) for value in values.tolist()]
    )
    return np.where((rounded < predictor.low) | (rounded > predictor.high), values, rounded)


def exposure_name(model: Model) -> str:
    """The variable to which the prediction is proportional, as with `offset(log(days))`. Empty if none."""
    schema, link = model.schema, model.outcome_scale.link
    in_terms = {name for index in schema.predictors for name in variable_names(schema.variables[index].node)}
    match [schema.variables[index].node for index in schema.formula.offsets]:
        case [Call("offset", (Call("log", (Name(name),)),))] if link is LOG and name not in in_terms:
            return name
    return ""
