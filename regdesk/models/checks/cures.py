"""What else might straighten a bend: the predictor's logarithm, or an interaction."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from regdesk.data.column import Kind
from regdesk.formula.draft import Draft
from regdesk.formula.syntax import Call, Name, variable_names
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.kinds import fit_model
from regdesk.results.result import AddModel, Offer
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError

_MOST_PAIRS, _MOST_ROWS_REFITTED, _MOST_LEVELS = 15, 1_000_000, 10
_LEAST_SPAN = 3
_CLEAR_GAIN = 4


def with_better_cures(model: HasSubmodels, bent: int | None, offers: Sequence[Offer]) -> list[Offer]:
    """Of the logarithm of the variable `bent` and its interactions, those that beat the first offer lead.

    The logarithm is offered if it helps at all, since it needs no further coefficient.
    """
    own = _score(model, model)
    usual = min(own, _score_of(model, offers[0])) if offers else own
    logs = [(_score_of(model, offer), offer) for offer in _logarithm(model, bent)]
    pairs = [(_score_of(model, offer), offer) for offer in _interactions(model, bent)]
    # The best of many gains something by chance.
    bar = usual - _CLEAR_GAIN - 2 * math.log(len(pairs) or 1)
    found = [each for each in sorted(pairs, key=lambda each: each[0])[:1] if each[0] < bar]
    found += [each for each in logs if each[0] < own - _CLEAR_GAIN]
    found += [(usual, offer) for offer in offers]
    return [offer for _, offer in sorted(found, key=lambda each: each[0])]


def _score_of(model: HasSubmodels, offer: Offer) -> float:
    """Infinite for a model that cannot be fitted, or is of something else."""
    if isinstance(offer.step, AddModel):
        with suppress(UserError):
            other = fit_model(model.table, offer.step.spec)
            is_alike = other.kind is model.kind and other.outcome_label == model.outcome_label
            if isinstance(other, HasSubmodels) and is_alike and other.n == model.n and other.df > 1:
                return _score(model, other)
    return math.inf


def _score(model: HasSubmodels, other: HasSubmodels) -> float:
    """AIC, or for a quasi model its like at one dispersion."""
    if math.isfinite(model.aic):
        return other.aic
    return other.deviance / model.covariance.dispersion + 2 * other.rank


def _offer(label: str, model: HasSubmodels, draft: Draft) -> Offer:
    return Offer(label, AddModel(replace(model.spec, formula=draft.text())))


def _logarithm(model: HasSubmodels, index: int | None) -> Iterator[Offer]:
    if index is None or not isinstance(node := model.schema.variables[index].node, Name):
        return
    values = model.design.variable(index)
    if model.table[node.name].kind is not Kind.DATE and 0 < _LEAST_SPAN * values.min() < values.max():
        draft = Draft().following(model.schema.formula).with_transformed(node, Call("log", (), ()))
        yield _offer(f"Use the logarithm of {node.name}", model, draft)


def _interactions(model: HasSubmodels, index: int | None) -> Iterator[Offer]:
    variables, present = model.schema.variables, {frozenset(term.variables) for term in model.schema.terms}
    alone = [
        each
        for each in model.schema.predictors
        if frozenset([each]) in present and variables[each].width < _MOST_LEVELS
    ]
    pairs = [
        [variables[each] for each in pair]
        for pair in combinations(alone[: _MOST_PAIRS + 2], 2)
        if frozenset(pair) not in present
        and index in (None, *pair)
        and set(variable_names(variables[pair[0]].node)).isdisjoint(variable_names(variables[pair[1]].node))
    ]
    if len(pairs) <= _MOST_PAIRS and len(pairs) * model.n <= _MOST_ROWS_REFITTED:
        for first, second in pairs:
            draft = Draft().following(model.schema.formula).with_interaction([first.node, second.node])
            label = f"Add the interaction of {plain_name(first.label)} and {plain_name(second.label)}"
            yield _offer(label, model, draft)
