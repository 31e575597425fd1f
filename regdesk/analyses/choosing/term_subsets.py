"""A model's terms as things to take or leave."""

import numpy as np

from regdesk.engine.added_columns import NEGLIGIBLE
from regdesk.engine.arrays import Mask
from regdesk.engine.submodels import TermSpace, lower_terms
from regdesk.formula.schema import Schema
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.requirements import require_predictors
from regdesk.support.errors import UserError


def term_space(model: LinearModel, subject: str) -> TermSpace:
    """`subject` is as for `require_predictors`."""
    schema = model.schema
    fit, widths, inside = model.fit, [len(term.columns) for term in schema.terms], nesting(model, subject)
    if fit.recoding:
        reported = fit.reported_factor[int(schema.intercept) :, fit.kept[int(schema.intercept) :]]
        if (np.abs(reported.diagonal()) < NEGLIGIBLE * np.linalg.norm(reported, axis=0)).any():
            # So far from zero, a power without the lower ones would be only rounding.
            inside |= lower_terms(fit, widths)
    return TermSpace.of(fit, widths, inside)


def nesting(model: Model, subject: str) -> Mask:
    """[i, j] is whether term i is a part of term j."""
    schema = model.schema
    require_predictors(model, subject)
    _check_coding(schema)
    members = np.zeros((len(schema.terms), len(schema.variables)), dtype=bool)
    for line, term in zip(members, schema.terms, strict=True):
        line[list(term.variables)] = True
    sizes = members.sum(axis=1)
    inside = np.zeros((len(sizes), len(sizes)), dtype=bool)
    for index in np.flatnonzero(sizes > 1):
        shared = members[:, list(schema.terms[index].variables)].sum(axis=1)
        inside[:, index] = (shared == sizes) & (sizes < sizes[index])
    return inside


def _check_coding(schema: Schema) -> None:
    """A factor that lost a column to an unrelated term would get it back in a model without that term."""
    present = {term.variables for term in schema.terms} | ({()} if schema.intercept else set())
    for term in schema.terms:
        for index, every_level in zip(term.variables, term.every_level, strict=True):
            rest = tuple(other for other in term.variables if other != index)
            if schema.variables[index].levels and not every_level and rest not in present:
                lacking = ":".join(schema.variables[other].label for other in rest) or "an intercept"
                raise UserError(
                    f"The meaning of {term.label} changes when other terms are left out, because the model "
                    f"lacks {lacking}. Edit the model to add that."
                )
