"""Why some coefficients have no estimate, term by term, and what to do about it."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.formula.schema import Term
from regdesk.formula.syntax import Name
from regdesk.models.model import Model
from regdesk.models.refits import formula_with
from regdesk.results.result import AddModel, Offer
from regdesk.results.wording import plain_name
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_MOST_TERMS, _MOST_CELLS_NAMED = 5, 3
_FEWEST_CLUSTERS = 4


@dataclass(frozen=True)
class Redundancy:
    coefficients: list[str]
    cause: str
    remedy: str
    offer: Offer

    @property
    def text(self) -> str:
        verb = "has" if len(self.coefficients) == 1 else "have"
        return f"{listed(self.coefficients, most=3)} {verb} no estimate (NA): {self.cause}."


def redundancies(model: Model) -> list[Redundancy]:
    """Of the first few terms that have a coefficient with no estimate."""
    return list(itertools.islice(_each(model), _MOST_TERMS))


def _each(model: Model) -> Iterator[Redundancy]:
    schema = model.schema
    for term in schema.terms if model.has_aliases else ():
        if not (lost := np.intersect1d(term.columns, model.aliased_columns).tolist()):
            continue
        names, label = [schema.names[column] for column in lost], plain_name(term.label)
        sources = set(model.determining_columns(lost[0]).tolist())
        others = [each for each in schema.terms if each is not term and not sources.isdisjoint(each.columns)]
        remedy, offer = f"Leave out {label}.", _without(model, term)
        if cells := _empty_cells(model, term):
            cause = f"no row has {cells} (an empty cell)"
            remedy = f"Leave out {label}, or merge levels so that every combination has rows."
        elif nested := next(filter(None, (_nesting(model, term, other, names) for other in others)), None):
            yield nested
            continue
        elif not others:
            cause = "it does not vary in the rows used"
        elif all(set(other.variables) < set(term.variables) for other in others):
            cause = f"within some group, a variable of {label} takes too few different values"
        else:
            subject = (
                "it" if len(term.columns) == 1 else f"{'part of ' * (len(lost) < len(term.columns))}{label}"
            )
            cause = f"{subject} is determined by {listed([each.label for each in others])}"
            cause += " (they are confounded)" * any(schema.variables[i].levels for i in term.variables)
        yield Redundancy(names, cause, remedy, offer)


def _empty_cells(model: Model, term: Term) -> str:
    factors = [index for index in term.variables if model.schema.variables[index].levels]
    if not factors:
        return ""
    variables = [model.schema.variables[index] for index in factors]
    shape = [len(variable.levels) for variable in variables]
    cells = np.ravel_multi_index([model.design.variable(index) for index in factors], shape)
    empty = np.flatnonzero(np.bincount(cells, minlength=math.prod(shape)) == 0)
    named = [
        " with ".join(
            f"{plain_name(variable.label)} = {variable.levels[code]}"
            for variable, code in zip(variables, np.unravel_index(cell, shape), strict=True)
        )
        for cell in empty[:_MOST_CELLS_NAMED]
    ]
    more = len(empty) - len(named)
    return ", or ".join(named) + f", or {more:,} other combinations" * bool(more)


def _nesting(model: Model, term: Term, other: Term, names: list[str]) -> Redundancy | None:
    """Where one of two terms is constant within each level of the other, as the drug is within a mouse."""
    if len(term.variables) > 1 or len(other.variables) > 1:
        return None
    inner, outer = sorted((term, other), key=lambda each: -len(each.columns))
    variable, values = model.schema.variables[inner.variables[0]], model.design.variable(outer.variables[0])
    if len(inner.columns) == len(outer.columns) or not variable.levels or values.ndim > 1:
        return None
    codes, by_level = model.design.variable(inner.variables[0]), np.zeros(len(variable.levels))
    by_level[codes] = values
    if (by_level[codes] != values).any():
        return None
    small, large = plain_name(inner.label), plain_name(outer.label)
    cause = f"{large} is the same within each level of {small}, so the two are confounded"
    if isinstance(variable.node, Name) and len(variable.levels) >= _FEWEST_CLUSTERS:
        remedy = f"Leave out {small}, and cluster the standard errors by it instead."
        return Redundancy(names, cause, remedy, _without(model, inner, variable.node.name))
    return Redundancy(names, cause, f"Leave out {large}.", _without(model, outer))


def _without(model: Model, term: Term, cluster: str | None = None) -> Offer:
    """Interactions that hold the term go with it."""
    kept = [each.label for each in model.schema.terms if not set(term.variables) <= set(each.variables)]
    formula = formula_with(model, kept, model.schema.intercept)
    label = f"Fit it without {plain_name(term.label)}" + f", clustered by {cluster}" * bool(cluster)
    return Offer(label, AddModel(replace(model.spec, formula=formula, cluster=cluster or model.spec.cluster)))


def inestimable_reason(model: Model) -> str:
    causes = " ".join(each.text for each in redundancies(model)[:2]).removesuffix(".")
    return f"the answer depends on a coefficient that the data cannot give. {causes}"
