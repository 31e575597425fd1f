"""emmeans' reference grid: each factor's levels, with numbers at their means. It is never built whole."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.predicting.given_values import Cells, read_values
from regdesk.engine.arrays import Floats
from regdesk.formula.design import design_block, whole_design
from regdesk.formula.schema import Schema, Term
from regdesk.formula.syntax import Call, Name, variable_names
from regdesk.models.estimates import Estimates, side_by_side
from regdesk.models.logged_outcome import logarithm_of
from regdesk.models.marginal_effects import exposure_name
from regdesk.models.model import Model
from regdesk.models.outcome_scale import OutcomeScale
from regdesk.models.predictors import (
    Predictor,
    combinations,
    estimates_at,
    find_predictor,
    predictors_of,
    table_at,
    values_in,
)
from regdesk.models.random_effects import HasGroups
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_CELLS = 20_000
_MOST_VALUES = 50_000_000


@dataclass(frozen=True, eq=False)
class ReferenceGrid:
    model: Model
    predictors: dict[str, Predictor]
    values: dict[str, Floats]
    groups: frozenset[str]
    """The categorical predictors, and numbers that take only two values."""
    moved: tuple[str, ...] = ()
    """Those that are not at their usual values."""
    on_link_scale: bool = False
    spread: tuple[str, ...] = ()
    """Those that `spread_out` moved, whose values follow the data."""

    @staticmethod
    def of(model: Model, typed: Cells) -> ReferenceGrid:
        # emmeans takes its means over rows of weight zero too, but lme4 is never given those.
        rows = (
            model.rows if isinstance(model, HasGroups) else np.append(model.rows, model.frame.weightless_rows)
        )
        predictors, values = predictors_of(model, rows), {}
        for name, predictor in predictors.items():
            data, ends = values_in(predictor.source, rows), np.unique([predictor.low, predictor.high])
            two_valued = np.isin(data[:100], ends).all() and np.isin(data, ends).all()
            usual = ends if two_valued and name != exposure_name(model) else np.array([predictor.typical])
            values[name] = predictor.levels if predictor.is_categorical else usual
        grid = ReferenceGrid(model, predictors, values, frozenset(n for n in values if len(values[n]) > 1))
        for name in filter(typed.__getitem__, typed):
            given = read_values(find_predictor(predictors, name, model), typed[name])
            grid = grid.at(name, np.unique(given))
        return grid

    @property
    def scale(self) -> OutcomeScale:
        """Of its means and slopes."""
        return OutcomeScale(self.model.outcome_label) if self.on_link_scale else self.model.outcome_scale

    def at(self, name: str, values: Floats) -> ReferenceGrid:
        return replace(
            self, values={**self.values, name: values}, moved=(*dict.fromkeys((*self.moved, name)),)
        )

    def spread_out(self, names: Sequence[str]) -> ReferenceGrid:
        """With the numbers among these at their mean and one SD to either side, but within the data."""
        grid = self
        for name in names:
            if name not in self.groups and name not in self.moved:
                predictor = self.predictors[name]
                places = predictor.typical + self._sd(name) * np.array([-1.0, 0.0, 1.0])
                grid = grid.at(name, np.unique(places.clip(predictor.low, predictor.high)))
                grid = replace(grid, spread=(*grid.spread, name))
        return grid

    def line_names(self, names: Sequence[str], lasting: bool = False) -> tuple[str, ...]:
        """For each combination of their values. A `lasting` name gives a spread number by its rank."""

        def text(name: str, value: float) -> str:
            if lasting and name in self.spread:
                return f"#{np.searchsorted(self.values[name], value) + 1} of {len(self.values[name])}"
            predictor = self.predictors[name]
            return predictor.text(value) + f" ({_standing(predictor, value)})" * (name in self.spread)

        cells = zip(*self.cells(names).values(), strict=True)
        return tuple(
            ", ".join(f"{name} = {text(name, value)}" for name, value in zip(names, cell, strict=True))
            for cell in cells
        )

    def _sd(self, name: str) -> float:
        values = values_in(self.predictors[name].source, self.model.rows)
        known = values[~np.isnan(values)]
        return float(known.std(ddof=1)) if len(known) > 1 else 0.0

    @property
    def typed_series(self) -> list[str]:
        """Numbers that were given several values, which are shown and never averaged over."""
        return [name for name in self.moved if name not in self.groups and len(self.values[name]) > 1]

    def _names_in(self, variables: Sequence[int]) -> list[str]:
        nodes = [self.model.schema.variables[index].node for index in variables]
        return [
            *dict.fromkeys(name for node in nodes for name in variable_names(node) if name in self.values)
        ]

    @cached_property
    def term_names(self) -> list[list[str]]:
        """The predictors in each of the model's terms."""
        return [self._names_in(term.variables) for term in self.model.schema.terms]

    @cached_property
    def interacting(self) -> list[str]:
        return [*dict.fromkeys(name for names in self.term_names if len(names) > 1 for name in names)]

    def partners(self, name: str, of_every_term: bool = False) -> list[str]:
        """What it interacts with in its highest interaction, or else in any."""
        terms = [names for names in self.term_names if name in names]
        chosen = terms if of_every_term else [max(terms, key=len, default=[])]
        return [*dict.fromkeys(other for names in chosen for other in names if other != name)]

    def group_partners(self, name: str) -> list[str]:
        """The groups that it interacts with, in the interaction that has the most."""
        terms = [names for names in self.term_names if name in names]
        groups = ([other for other in names if other != name and other in self.groups] for names in terms)
        return max(groups, key=len, default=[])

    @cached_property
    def banded(self) -> set[str]:
        """Numbers that the model uses only to make categories, as `cut` does, and which so have no slope."""
        schema = self.model.schema
        numeric = [index for index in schema.predictors if not schema.variables[index].levels]
        return {*self._names_in(schema.predictors)} - {*self._names_in(numeric)} - self.groups

    def is_straight(self, name: str) -> bool:
        """Whether the prediction is surely a straight line in this number."""
        if not self.scale.is_linear:
            return False
        for term in self.model.schema.terms:
            using = [
                self.model.schema.variables[i].node for i in term.variables if name in self._names_in([i])
            ]
            match using:
                case [] | [Name()] | [Call("scale", (Name(), *_))]:
                    continue
            return False
        return True

    def transformed(self, name: str) -> int | None:
        """The logarithm or root through which alone a number enters. Its slope is then per unit of that."""
        schema = self.model.schema
        using = [index for index in schema.predictors if name in self._names_in([index])]
        if len(using) != 1 or not self.scale.is_linear:
            return None
        node = schema.variables[using[0]].node
        if logarithm := logarithm_of(node):
            return using[0] if logarithm.label == name else None
        match node:
            case Call("sqrt", (Name(),)):
                return using[0]
        return None

    def is_tangent(self, name: str) -> bool:
        """Whether its slope depends on its own value."""
        return not self.is_straight(name) and self.transformed(name) is None

    def sloped(self, name: str) -> str:
        """What its slope is per unit of: 'x' or 'log(x)'."""
        index = self.transformed(name)
        return name if index is None else self.model.schema.variables[index].label

    def slope_name(self, name: str, shown: Sequence[str]) -> str:
        """Completes 'the slope of …'. A tangent says where it is, unless the lines of its table do."""
        if self.is_tangent(name) and name not in shown and len(self.values[name]) == 1:
            return f"{name} (at {name} = {self.predictors[name].text(self.values[name][0])})"
        return self.sloped(name)

    def cells(self, shown: Sequence[str]) -> dict[str, Floats]:
        return combinations({name: self.values[name] for name in shown})

    def means(self, shown: Sequence[str]) -> Estimates:
        """For each of the `cells`, and then each category, averaged equally over the other predictors.

        As in emmeans, a model with a link is averaged on the scale of the link.
        """
        if self.scale.categories:
            return self._mean_responses(shown).as_chances()
        return self.model.predict(self._block(shown), response=not self.scale.is_linear)[""]

    def _mean_responses(self, shown: Sequence[str]) -> Estimates:
        """Averaged on the outcome's own scale, which takes the whole grid."""
        names, model = [*dict.fromkeys([*shown, *self.values])], self.model
        width = len(model.names) * (len(self.scale.categories) or 1)
        self._check_size(shown, width, _MOST_CELLS)
        self._check_size(names, width, _MOST_VALUES, "Give some of them a single value.")
        found = estimates_at(model, self.predictors, self.cells(names)).values()
        count = math.prod(len(self.values[name]) for name in shown)
        return side_by_side(
            [
                each.combined(lambda all_: all_.reshape(*all_.shape[:-1], -1, count).mean(axis=-2))
                for each in found
            ]
        )

    def offsets(self, shown: Sequence[str]) -> Floats:
        offsets: Floats = self._block(shown)[-1]
        return offsets

    def slope_step(self, name: str) -> float:
        """Wide for a straight line, which loses no digit; narrow on a curve. A power of two adds exactly."""
        predictor = self.predictors[name]
        width = predictor.high - predictor.low or 1.0
        if not self.is_straight(name):
            width = 1e-5 * (
                min(width, predictor.typical) if predictor.low >= 0 < predictor.typical else width
            )
        return float(2.0 ** math.floor(math.log2(width)))

    def slopes(self, name: str, shown: Sequence[str]) -> Estimates:
        """The derivative of the mean. In a linear one, an offset has no coefficient and takes no part."""
        step, values, predictor = self.slope_step(name), self.values[name], self.predictors[name]
        if not self.scale.is_linear:
            upper, lower = (self.at(name, values + move)._mean_responses(shown) for move in (step, -step))
            return upper.minus(lower).combined(lambda rises: rises / (2 * step))

        def chord(reach: float) -> Floats:
            above, below = (self.at(name, values + move)._block(shown) for move in (reach, -reach))
            return (above - below) / (2 * reach)

        if self.is_straight(name):
            block = chord(step)
        elif (index := self.transformed(name)) is not None:
            ends = np.array([predictor.low, predictor.high])
            below, above = (self.at(name, np.full_like(values, end))._block(shown) for end in ends)
            logarithm = logarithm_of(self.model.schema.variables[index].node)
            block = (above - below) / (np.ptp(logarithm.of(ends) if logarithm else np.sqrt(ends)) or np.nan)
        else:
            # Far from zero, as Unix times are, a narrow step in x² would be mostly rounding.
            # Two chords together cancel most of what a wider one costs.
            origins = abs(predictor.typical) / (predictor.high - predictor.low or math.inf)
            step *= 2.0 ** round(math.log2(min(max(origins / 10, 1), 2000)))
            block = (4 * chord(step / 2) - chord(step)) / 3
        block[-1] = 0
        return self.model.predict(block, response=False)[""]

    def _block(self, shown: Sequence[str]) -> Floats:
        """Terms are averaged separately, each over only the predictors that it uses."""
        schema = self.model.schema
        shape = [len(self.values[name]) for name in shown]
        self._check_size(shown, len(schema.names), _MOST_CELLS)
        places = combinations({name: np.arange(float(size)) for name, size in zip(shown, shape, strict=True)})
        block = np.zeros((len(schema.names) + 1, math.prod(shape)))
        block[: int(schema.intercept)] = 1.0
        for varying, (terms, offsets) in self._terms_by_varying().items():
            checkpoint()
            kept = [name for name in shown if name in varying]
            means = self._averaged(schema.only(terms, False, offsets), kept)
            cell, run = np.zeros(block.shape[1], dtype=np.intp), 1
            for name in kept:
                cell += run * places[name].astype(np.intp)
                run *= len(self.values[name])
            block[[*(column for term in terms for column in term.columns), -1]] += means[:, cell]
        return block

    def _terms_by_varying(self) -> dict[frozenset[str], tuple[list[Term], list[int]]]:
        def varying(names: Sequence[str]) -> frozenset[str]:
            return frozenset(name for name in names if len(self.values[name]) > 1)

        parts: dict[frozenset[str], tuple[list[Term], list[int]]] = {}
        for term, names in zip(self.model.schema.terms, self.term_names, strict=True):
            parts.setdefault(varying(names), ([], []))[0].append(term)
        for offset in self.model.schema.formula.offsets:
            parts.setdefault(varying(self._names_in([offset])), ([], []))[1].append(offset)
        return parts

    def _averaged(self, part: Schema, kept: Sequence[str]) -> Floats:
        names = [*dict.fromkeys([*kept, *(name for name in part.predictor_columns if name in self.values)])]
        self._check_size(names, len(part.names), _MOST_VALUES)
        design, defined = whole_design(part, table_at(self.predictors, self.cells(names)))
        block = design_block(design, defined, slice(0, design.row_count))
        means: Floats = block.reshape(len(block), -1, math.prod(len(self.values[n]) for n in kept)).mean(
            axis=1
        )
        return means

    def _check_size(self, names: Sequence[str], width: int, most: int, advice: str = "Choose fewer.") -> None:
        count = math.prod(len(self.values[name]) for name in names)
        if count > min(most, _MOST_VALUES // (width + 1)):
            varying = [name for name in names if len(self.values[name]) > 1]
            raise UserError(f"{listed(varying)} make {count:,} combinations, which is too many. {advice}")


def _standing(predictor: Predictor, value: float) -> str:
    """Of a value that `spread_out` chose."""
    named = {predictor.low: "lowest", predictor.high: "highest", predictor.typical: "mean"}
    return named.get(value, "mean − 1 SD" if value < predictor.typical else "mean + 1 SD")
