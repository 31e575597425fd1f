"""Separation, in the user's own variables and categories."""

import numpy as np

from regdesk.engine.categorical.separation import Separated
from regdesk.formula.design import Design
from regdesk.formula.schema import Term
from regdesk.models.categorical.outcome import Outcome
from regdesk.results.result import Offer, Refusal, SelectRows
from regdesk.results.wording import plain_name
from regdesk.support.phrases import counted, listed

_MOST_GROUPS_NAMED = 4


def separation(design: Design, outcome: Outcome, found: Separated) -> Refusal:
    terms = [term for term in design.schema.terms if np.isin(term.columns, found.columns).any()]
    gaps = [gap for term in terms for gap in _levels_lacking(design, term, outcome.categories, found)]
    facts = gaps[:_MOST_GROUPS_NAMED] or [_decided(design, terms, outcome, found)]
    if len(gaps) > len(facts):
        facts.append(f"The like holds in {counted(len(gaps) - len(facts), 'more group')}.")
    return Refusal(
        f"{' '.join(facts)} This is called separation: the best estimate is infinite, so any number would be "
        f"meaningless. Merge rare categories{' or groups' * bool(gaps)}, or remove "
        f"{'that predictor' if len(terms) == 1 else 'one of ' + _names(terms)}.",
        [Offer("Select the rows concerned", SelectRows(np.unique(design.rows[found.rows])))],
    )


def _names(terms: list[Term]) -> str:
    return listed([plain_name(term.label) for term in terms])


def _decided(design: Design, terms: list[Term], outcome: Outcome, found: Separated) -> str:
    label, ending = plain_name(design.schema.variables[0].label), "s" * (len(terms) == 1)
    subject = _names(terms) if len(terms) == 1 else f"Together, {_names(terms)}"
    certain = found.ruled_out.sum(axis=0) == len(outcome.categories) - 1
    if certain.all():
        return f"{subject} predict{ending} {label} without error in every row."
    for code, category in enumerate(outcome.categories):
        if np.where(outcome.codes == code, certain, found.ruled_out[code]).all():
            return f"{subject} tell{ending} without error whether {label} is “{category}”."
    code = int(found.ruled_out.sum(axis=1).argmax())
    rows = counted(int(found.ruled_out[code].sum()), "row")
    return (
        f"{subject} rule{ending} out that {label} is “{outcome.categories[code]}” in {rows}, without error."
    )


def _levels_lacking(design: Design, term: Term, categories: tuple[str, ...], found: Separated) -> list[str]:
    """'Where region is M, vote is never “A”.', for each cell of the term's groups that lacks a category."""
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
        texts.append(f"Where {place}, {outcome} is {'always' if always else 'never'} {named}.")
    return texts
