"""Restrictions on a fitted model: the option that states them, and their R code."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from regdesk.analyses.options import Text
from regdesk.formula.deparse import r_name, r_value
from regdesk.formula.restrictions import Restrictions, parse_restrictions, zero_restrictions
from regdesk.models.cache import Context
from regdesk.models.model import Model
from regdesk.results.r_layout import r_positions, r_vector
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class RestrictionText(Text):
    """Stores and receives restrictions on the analysis's `model` as typed. See `restrictions_on`."""

    key: str = "test"
    label: str = "Restrictions"

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        return ", ".join(texts)

    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        ending = r"(?![\w.(])" if r_name(old) == old else ""
        whole_name = rf"(?<![\w.`]){re.escape(r_name(old))}{ending}"
        return value and re.sub(whole_name, lambda _: r_name(new), value)


def restrictions_on(model: Model, text: str) -> Restrictions:
    """With no text, that every coefficient but the intercept is zero. None involves an aliased one."""
    names = model.names
    if not text.strip():
        if not model.model_df:
            raise UserError(f"{model.name} has no predictors to test. Add some, or state a restriction.")
        return zero_restrictions(names, model.slopes.tolist())
    restrictions = parse_restrictions(text, names)
    aliased = np.flatnonzero(restrictions.matrix.any(axis=0) & np.isnan(model.coefficients))
    if len(aliased):
        raise UserError(
            f"{names[aliased[0]]} has no estimate (NA), because other predictors determine it, so it cannot "
            "be tested. Leave it out of the restrictions."
        )
    return restrictions


def matrix_code(model: Model, restrictions: Restrictions) -> str:
    """The restrictions' matrix over the coefficients that have estimates."""
    checkpoint()
    matrix = restrictions.matrix[:, model.estimable]
    rows, columns = np.nonzero(matrix)
    if len(rows) == len(matrix) and (matrix[rows, columns] == 1).all():
        return f"diag({model.rank})[{r_positions(columns.tolist())}, , drop = FALSE]"
    lines = [r_vector(map(r_value, row)) for row in matrix.tolist()]
    return "rbind(" + ",\n  ".join(lines) + ")"
