"""What a formula has learnt from the data: levels, coding and coefficient names. Predictions reuse it."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.formula.syntax import Node, variable_names
from regdesk.formula.terms import MOST_TERMS, Formula
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

INTERCEPT = "(Intercept)"


class Coding(StrEnum):
    TREATMENT = "treatment"
    SUM = "sum"


@dataclass(frozen=True, eq=False)
class Variable:
    """One expression of the formula, such as `dose`, `log(mass)` or `factor(cyl)`."""

    node: Node
    label: str
    levels: tuple[str, ...] = ()
    """Empty unless it is categorical."""
    reference: int = 0
    coding: Coding = Coding.TREATMENT
    width: int = 1
    """How many columns a numeric one has."""

    def suffixes(self, every_level: bool) -> Sequence[str]:
        if not self.levels:
            return [""] if self.width == 1 else [str(number + 1) for number in range(self.width)]
        if every_level:
            return self.levels
        if self.coding is Coding.SUM:
            return [str(number) for number in range(1, len(self.levels))]
        return self.levels[: self.reference] + self.levels[self.reference + 1 :]

    @cached_property
    def indicators(self) -> Floats:
        return np.eye(len(self.levels))

    @cached_property
    def contrasts(self) -> Floats:
        """One line for each design column, giving its value at each level."""
        if self.coding is Coding.SUM:
            return self.indicators[:-1] - self.indicators[-1:]
        return np.delete(self.indicators, self.reference, axis=0)


@dataclass(frozen=True)
class Term:
    label: str
    variables: tuple[int, ...]
    """Positions in the schema's variables."""
    every_level: tuple[bool, ...]
    """For each of those, whether it takes a column for every level and not contrasts."""
    columns: range


@dataclass(frozen=True, eq=False)
class Schema:
    formula: Formula
    variables: tuple[Variable, ...]
    """In step with `formula.variables`: the outcome comes first."""
    terms: tuple[Term, ...]
    names: tuple[str, ...]
    """R's name for each column of the design."""
    memory: dict[str, Any]
    origins: Mapping[Node, float] = field(default_factory=dict)
    """The centres from which the design measures variables that are far from zero. See `origins.py`."""

    @property
    def intercept(self) -> bool:
        return self.formula.intercept

    @cached_property
    def predictors(self) -> tuple[int, ...]:
        """The positions of the variables that some term uses."""
        return tuple(sorted({index for term in self.terms for index in term.variables}))

    def only(self, terms: Sequence[Term], intercept: bool, offsets: Sequence[int]) -> "Schema":
        """With just these of its terms and offsets, each coded as it is here."""
        moved: list[Term] = []
        names = [INTERCEPT] * intercept
        for term in terms:
            moved.append(replace(term, columns=range(len(names), len(names) + len(term.columns))))
            names += self.names[term.columns.start : term.columns.stop]
        formula = replace(self.formula, intercept=intercept, offsets=tuple(offsets))
        return replace(self, formula=formula, terms=tuple(moved), names=tuple(names))

    @cached_property
    def predictor_columns(self) -> tuple[str, ...]:
        """The names that a prediction needs values for."""
        nodes = [self.variables[index].node for index in (*self.predictors, *self.formula.offsets)]
        return tuple(dict.fromkeys(name for node in nodes for name in variable_names(node)))


def code_terms(formula: Formula, variables: Sequence[Variable], memory: dict[str, Any]) -> Schema:
    names = [INTERCEPT] if formula.intercept else []
    terms = []
    # Without an intercept, the first factor met takes its place.
    spanned = formula.intercept
    for position, members in enumerate(formula.terms):
        every_level = []
        for index in members:
            is_factor = bool(variables[index].levels)
            every_level.append(is_factor and not (spanned and _margin_precedes(formula, position, index)))
            spanned |= is_factor
        parts = [
            [variables[index].label + suffix for suffix in variables[index].suffixes(full)]
            for index, full in zip(members, every_level, strict=True)
        ]
        label = ":".join(variables[index].label for index in members)
        columns = range(len(names), len(names) + math.prod(map(len, parts)))
        if columns.stop > MOST_TERMS + 1:
            raise UserError(f"With {label} the model passes the limit of {MOST_TERMS:,} coefficients.")
        # The first variable varies fastest.
        names += [":".join(reversed(choice)) for choice in itertools.product(*reversed(parts))]
        terms.append(Term(label, members, tuple(every_level), columns))
    return Schema(formula, tuple(variables), tuple(terms), tuple(names), memory)


def _margin_precedes(formula: Formula, position: int, variable: int) -> bool:
    """R's rule: contrasts suffice where an earlier term holds the rest of this one."""
    rest = set(formula.terms[position]) - {variable}
    return not rest or any(rest.issubset(earlier) for earlier in formula.terms[:position])
