"""Separation, in the user's own variables and categories."""

import numpy as np

from regdesk.engine.categorical.separation import Separated
from regdesk.formula.design import Design
from regdesk.formula.frame import describe_rows
from regdesk.formula.schema import Term
from regdesk.results.wording import plain_name
from regdesk.support.phrases import listed


def separating_terms(design: Design, found: Separated) -> list[Term]:
    return [term for term in design.schema.terms if np.isin(term.columns, found.columns).any()]


def separation_text(design: Design, categories: tuple[str, ...], found: Separated) -> str:
    outcome, terms = plain_name(design.schema.variables[0].label), separating_terms(design, found)
    names = listed([plain_name(term.label) for term in terms])
    gaps = [gap for term in terms for gap in _levels_lacking(design, term, categories, found)]
    if gaps:
        cause = "; ".join(gaps[:3]) + f"; and so on for {len(gaps) - 3:,} more" * (len(gaps) > 3)
        cause = f"Where {cause.removeprefix('where ')}"
    else:
        lost = [f"“{name}”" for name, line in zip(categories, found.ruled_out, strict=True) if line.any()]
        cause = (
            f"{names} {'rules' if len(terms) == 1 else 'together rule'} out "
            f"{'one or more of ' * (len(lost) > 1)}"
            f"{listed(lost)} for {outcome} without exception, in {describe_rows(design.rows[found.rows])}"
        )
    return (
        f"{cause}. This is separation: an estimate would be infinite, so the model has no fit. Merge rare "
        f"categories of {outcome}{' or levels of the predictor' * bool(gaps)}, or leave out {names}."
    )


def _levels_lacking(design: Design, term: Term, categories: tuple[str, ...], found: Separated) -> list[str]:
    """'where region is M, vote is never “A”', for each cell of the term's groups that lacks a category."""
    outcome, names, cells = plain_name(design.schema.variables[0].label), [], []
    for index in term.variables:
        variable, values = design.schema.variables[index], design.variable(index)
        if variable.levels or (values.ndim == 1 and np.isin(values, (0, 1)).all()):
            names.append((plain_name(variable.label), variable.levels or ("0", "1")))
            cells.append(values.astype(np.intp))
    if len(cells) < len(term.variables):
        return []
    distinct, cell_of = np.unique(cells, axis=1, return_inverse=True)
    possible = np.array([np.bincount(cell_of.ravel(), ~line) > 0 for line in found.ruled_out])
    texts = []
    for cell in np.flatnonzero(~possible.all(axis=0)):
        place = listed(
            [f"{n} is {levels[k]}" for (n, levels), k in zip(names, distinct[:, cell], strict=True)]
        )
        always = possible[:, cell].sum() == 1
        named = " or ".join(f"“{categories[k]}”" for k in np.flatnonzero(possible[:, cell] == always))
        texts.append(f"where {place}, {outcome} is {'always' if always else 'never'} {named}")
    return texts
