"""The design matrix, produced a block of rows at a time from the table's own columns."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.data.column import NO_LEVEL
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import read_block
from regdesk.engine.least_squares import Recoding
from regdesk.formula.evaluate import Scope
from regdesk.formula.origins import centred_powers, far_origins
from regdesk.formula.schema import Schema, Term
from regdesk.formula.values import Matrix, Value, factor_of, gaps_of, numbers_of, recoded
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class Design:
    """A row source for the engine."""

    schema: Schema
    values: Mapping[int, NDArray[Any]]
    """By position in the schema's variables, numbers or level codes for every row of the table."""
    rows: Ints
    """The positions in the table of the design's rows."""
    whole: bool = False
    """`rows` is every row in order, so a block is a slice and need not be gathered."""
    centred: Mapping[int, Floats] = field(default_factory=dict)
    """What stands in the matrix in place of `values`, for the variables that `schema.origins` moves."""
    copies: Ints | None = None
    """In a resample of whole groups, each row's copy of its group. Copies are distinct groups."""

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.schema.names)

    def variable(self, index: int, rows: slice = slice(None)) -> NDArray[Any]:
        """One variable's numbers or level codes on the design's rows."""
        return self._on_rows(self.values[index], rows)

    def _on_rows(self, values: NDArray[Any], rows: slice) -> NDArray[Any]:
        return values[..., rows] if self.whole else values.take(self.rows[rows], axis=-1)

    def offset(self) -> Floats | float:
        return sum((self.variable(index) for index in self.schema.formula.offsets), start=0.0)

    def uncentred(self) -> "Design":
        return replace(self, schema=replace(self.schema, origins={}), centred={}) if self.centred else self

    def with_terms(self, terms: Sequence[Term]) -> "Design":
        schema = self.schema
        return replace(self, schema=schema.only(terms, schema.intercept, schema.formula.offsets))

    def fill(self, rows: slice, centres: Floats, out: Floats) -> None:
        if self.schema.intercept:
            out[0] = 1.0 - centres[0]
        for term in self.schema.terms:
            product = self._coded(term, 0, rows)
            for part in range(1, len(term.variables)):
                product = (np.atleast_2d(self._coded(term, part, rows))[:, None] * product).reshape(
                    -1, out.shape[1]
                )
            own = slice(term.columns.start, term.columns.stop)
            np.subtract(product, centres[own, None], out=out[own])

    def _coded(self, term: Term, part: int, rows: slice) -> Floats:
        index = term.variables[part]
        if index in self.centred:
            return self._on_rows(self.centred[index], rows)
        variable, values = self.schema.variables[index], self.variable(index, rows)
        if not variable.levels:
            return values
        return (variable.indicators if term.every_level[part] else variable.contrasts).take(values, axis=1)


def design_values(value: Value, levels: tuple[str, ...]) -> NDArray[Any]:
    if levels:
        return recoded(factor_of(value), levels).codes
    return value.data if isinstance(value, Matrix) else numbers_of(value)


def design_for(schema: Schema, table: Table, skip_unseen: bool = False) -> Design:
    """The design of other rows, coded as the fitted ones were. The outcome is not needed.

    Rows that lack a predictor are left out. A level that the model never saw is an error,
    unless `skip_unseen` leaves those rows out too.
    """
    scope = Scope(table, schema.memory)
    usable = np.ones(table.row_count, dtype=bool)
    values = {}
    for index in (*schema.predictors, *schema.formula.offsets):
        variable = schema.variables[index]
        value = scope.evaluate(variable.node)
        values[index] = coded = design_values(value, variable.levels)
        if not variable.levels:
            usable &= np.isfinite(np.atleast_2d(coded)).all(axis=0)
            continue
        usable &= coded != NO_LEVEL
        unseen = np.flatnonzero((coded == NO_LEVEL) & ~gaps_of(value))
        if len(unseen) and not skip_unseen:
            given = factor_of(value)
            raise UserError(
                f"The model has never seen the level “{given.levels[given.codes[unseen[0]]]}” of "
                f"{variable.label}. Its levels are {listed(variable.levels)}."
            )
    centred = centred_powers(schema, lambda base: numbers_of(scope.evaluate(base)))
    return Design(schema, values, np.flatnonzero(usable), bool(usable.all()), centred)


def recentred(design: Design, table: Table) -> tuple[Design, Recoding] | None:
    """The same model with far variables measured from their centres, and the way back to the design given."""
    scope = Scope(table, design.schema.memory)
    values_of = cache(lambda base: numbers_of(scope.evaluate(base)))
    found = far_origins(design.schema, lambda base: design._on_rows(values_of(base), slice(None)))
    if found is None:
        return None
    schema = replace(design.schema, origins=found[0])
    return replace(design, schema=schema, centred=centred_powers(schema, values_of)), found[1]


def whole_design(schema: Schema, table: Table) -> tuple[Design, Mask]:
    """The design of every row, and which rows it is defined for."""
    design = design_for(schema, table)
    defined = np.zeros(table.row_count, dtype=bool)
    defined[design.rows] = True
    return replace(design, rows=np.arange(table.row_count), whole=True), defined


def design_block(design: Design, defined: Mask, rows: slice) -> Floats:
    """Transposed, with the offset as one more line. An undefined row is NaN throughout."""
    with np.errstate(invalid="ignore", over="ignore"):
        block = read_block(design, rows, spare=1)
        block[-1] = sum((design.variable(index, rows) for index in design.schema.formula.offsets), start=0.0)
    block[:, ~(defined[rows] & (np.abs(block) < 1e140).all(axis=0))] = np.nan
    return block
