"""Linear combinations of a model's coefficients: predictions, means, slopes and their differences."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import read_block
from regdesk.formula.design import Design, design_for
from regdesk.formula.schema import Schema
from regdesk.models.model import Model
from regdesk.models.redundancy import redundancies

_TOLERANCE = 1e-7
_ROUNDING = 1e-13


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


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each array has a column for each combination."""

    model: Model
    coordinates: Floats
    """In the fit's orthonormal coordinates."""
    totals: Floats
    """With aliased coefficients taken as zero, which means nothing unless the combination is estimable."""
    departures: Floats
    """For each aliased column, how far the combination is from the relation that it obeys in the data."""
    allowances: Floats

    @staticmethod
    def of(model: Model, block: Floats) -> Estimates:
        """`block` is as `design_block` gives, or is an average or a difference of such."""
        fit = model.fit
        # In a difference the intercept has cancelled, and with it the centres.
        ones = block[0] if model.schema.intercept else np.zeros(block.shape[1])
        centred = block[:-1] - fit.centres[:-1, None] * ones
        coordinates = fit.inverse_factor.T @ centred[fit.kept]
        totals = fit.effects @ coordinates + fit.centres[-1] * ones + block[-1]
        aliased = np.flatnonzero(np.isnan(fit.coefficients))
        relations = fit.factor[:, aliased].T
        sizes = np.outer(np.linalg.norm(relations, axis=1), np.linalg.norm(coordinates, axis=0))
        allowances = _TOLERANCE * sizes + _ROUNDING * np.abs(block[aliased])
        return Estimates(model, coordinates, totals, centred[aliased] - relations @ coordinates, allowances)

    @cached_property
    def inestimable(self) -> Mask:
        return np.asarray((np.abs(self.departures) > self.allowances).any(axis=0))

    @cached_property
    def values(self) -> Floats:
        return np.where(self.inestimable, np.nan, self.totals)

    @cached_property
    def errors(self) -> Floats:
        return np.where(np.isnan(self.values), np.nan, self.model.errors_of(self.coordinates))

    def differences(self, cells: slice, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Values and standard errors of first minus second, both counted within `cells`.

        From the cells' covariance, so that the cost of a pair does not grow with the model.
        """
        coordinates = self.coordinates[:, cells]
        # What the cells share would only cancel.
        coordinates = coordinates - np.nan_to_num(coordinates[:, :1])
        errors = _errors_of_pairs(self.model, coordinates, first, second)
        values = self.totals[cells][first] - self.totals[cells][second]
        broken = (np.abs(self.departures[:, cells]) > self.allowances[:, cells]).any(axis=1)
        for gaps, allowed in zip(self.departures[broken, cells], self.allowances[broken, cells], strict=True):
            values[np.abs(gaps[first] - gaps[second]) > allowed[first] + allowed[second]] = np.nan
        return values, np.where(np.isnan(values), np.nan, errors)


def _errors_of_pairs(model: Model, coordinates: Floats, first: Ints, second: Ints) -> Floats:
    def of_pairs(products: Floats) -> Floats:
        squares: Floats = products[first, first] + products[second, second] - 2 * products[first, second]
        return squares

    variances = of_pairs(coordinates.T @ model.spread @ coordinates)
    errors = np.sqrt(np.maximum(variances, 0))
    if model.is_robust:
        # A difference may be only rounding, or rest on one row or cluster. The model can tell.
        sizes, unseen = of_pairs(coordinates.T @ coordinates), model.unmeasured.T @ coordinates
        doubtful = variances < _TOLERANCE * model.sigma**2 * sizes
        doubtful |= of_pairs(unseen.T @ unseen) > _TOLERANCE * sizes
        errors[doubtful] = model.errors_of(coordinates[:, first[doubtful]] - coordinates[:, second[doubtful]])
    return errors


def inestimable_reason(model: Model) -> str:
    causes = " ".join(each.text for each in redundancies(model)[:2]).removesuffix(".")
    return f"the answer depends on a coefficient that the data cannot give. {causes}"
