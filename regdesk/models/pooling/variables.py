"""The columns of a model as the chained equations see them: numbers on a working scale, or categories."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from regdesk.data.column import Column
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.shape import skewness_and_kurtosis
from regdesk.formula.schema import Schema
from regdesk.formula.syntax import Name, variable_names, walk
from regdesk.models.logged_outcome import logarithm_of
from regdesk.models.predictors import values_in
from regdesk.support.records import dataclass

_FEW_VALUES = 12
_SKEWED = 1.0


@dataclass(frozen=True, eq=False)
class WorkingScale:
    column: Column
    categories: Floats
    """The values that it can take. Empty for a number."""
    is_logged: bool = False

    @staticmethod
    def of(column: Column, rows: Ints, schema: Schema) -> WorkingScale:
        values = values_in(column, rows)
        values = values[~np.isnan(values)]
        distinct = np.unique(values)
        using = [each for each in schema.variables[1:] if column.name in variable_names(each.node)]
        most = max((max(len(each.levels), _FEW_VALUES) for each in using if each.levels), default=2)
        if column.is_text or len(distinct) <= most:
            return WorkingScale(column, distinct)
        logarithms = (
            logarithm_of(node) for each in using for node in walk(each.node) if _is_of(node, column)
        )
        is_logged = distinct[0] > 0 and (any(logarithms) or _is_lognormal(values))
        return WorkingScale(column, np.zeros(0), bool(is_logged))

    def working(self, values: Floats) -> Floats:
        if len(self.categories):
            return np.where(np.isnan(values), np.nan, np.searchsorted(self.categories, values))
        return np.log(values) if self.is_logged else values

    def own(self, working: Floats) -> Floats:
        if len(self.categories):
            return self.categories[working.astype(np.intp)]
        return np.exp(working) if self.is_logged else working


def _is_of(node: object, column: Column) -> bool:
    return getattr(node, "arguments", ())[:1] == (Name(column.name),)


def _is_lognormal(values: Floats) -> bool:
    skewness = float(skewness_and_kurtosis(values)[0])
    return skewness > _SKEWED and abs(float(skewness_and_kurtosis(np.log(values))[0])) < skewness / 2


def with_values(column: Column, rows: Ints, values: Floats) -> Column:
    """With these rows filled in. Text is given by its codes."""
    data = column.data.copy()
    data[rows] = values
    return replace(column, values=data, missing_codes=(), missing_ranges=(), missing_levels=(), stray_text={})
