"""Models as a paper's methods describe them."""

from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.formula.captions import Captions
from regdesk.formula.parser import parse
from regdesk.formula.schema import INTERCEPT, Coding, Term
from regdesk.formula.syntax import Name, variable_names
from regdesk.models.few_groups import has_few_groups
from regdesk.models.model import Model
from regdesk.models.random_effects import HasGroups
from regdesk.results.facts import Fact, Topic
from regdesk.support.phrases import capitalised, counted, listed, with_article

_MOST_TERMS = 20
_STATED = (
    Topic.MISSING,
    Topic.SHARED_ROWS,
    Topic.ERRORS,
    Topic.IMPUTATION,
    Topic.IMPUTED_VALUES,
    Topic.FITTING,
)


def facts_stated(models: Sequence[Model]) -> set[Fact]:
    """By `model_sentences`."""
    undefined = {
        Fact(Topic.UNDEFINED, each.spec.id, term) for each in models for term in each.frame.undefined
    }
    return {topic.of(model.spec) for model in models for topic in _STATED} | undefined


def model_sentences(models: Sequence[Model], captions: Captions) -> Iterator[str]:
    """What holds for several models is said once, after the last of them."""
    details = {model: list(_details(model, captions)) for model in models}
    said: set[Model] = set()
    previous: list[Model] = []
    for run in _runs(models):
        is_alike = (
            len(previous) == 1 and not previous[0].form(captions) and _labels(previous[0]) == _labels(run[0])
        )
        yield _hierarchy(run, captions) if len(run) > 1 else _single(run[0], captions, is_alike)
        said.update(run)
        previous = run
        due: dict[tuple[Model, ...], list[str]] = {}
        for clause in dict.fromkeys(clause for model in run for clause in details[model]):
            if said.issuperset(holders := tuple(model for model in models if clause in details[model])):
                due.setdefault(holders, []).append(clause)
        for holders, clauses in sorted(due.items(), key=lambda each: set(each[0]) != set(run)):
            if set(holders) == set(run):
                yield from (f"{capitalised(clause)}." for clause in clauses)
            else:
                names = (
                    "each model"
                    if len(holders) == len(models)
                    else listed([each.name for each in holders], len(holders))
                )
                yield f"In {names}, {'; '.join(clauses)}."


def _runs(models: Sequence[Model]) -> Iterator[list[Model]]:
    """The steps of a hierarchical regression together, as long as each only adds terms to the last."""
    families: dict[int, list[Model]] = {}
    for model in models:
        families.setdefault(model.spec.hierarchy or -model.spec.id, []).append(model)
    for family in families.values():
        steps = sorted(family, key=lambda model: len(model.schema.terms))
        if all(map(_extends, steps, steps[1:])):
            yield steps
        else:
            yield from ([model] for model in family)


def _extends(small: Model, large: Model) -> bool:
    alike = all(
        getattr(small, name) == getattr(large, name)
        for name in ("kind", "method", "link_scale", "outcome_label")
    )
    return alike and small.spec.link == large.spec.link and _labels(small) < _labels(large)


def _labels(model: Model) -> set[str]:
    return {term.label for term in model.schema.terms}


def _kind(model: Model, captions: Captions) -> str:
    kind, outcome = model.kind, captions.of(model.schema.variables[0].node)
    title, link = kind.title_with(model.spec.link), model.outcome_scale.link
    # A title that varies with the link has named it already.
    named = f" with {with_article(link.name)} link" if link and title == kind.title else ""
    return f"{title} regression of {outcome}{named}"


def _terms(model: Model, terms: Sequence[Term], captions: Captions) -> str:
    return listed([captions.of_term(model.schema, term) for term in terms], _MOST_TERMS)


def _single(model: Model, captions: Captions, same_terms: bool) -> str:
    form, terms = model.form(captions), model.schema.terms
    opening = (
        f"Model {model.name} was {form or with_article(_kind(model, captions))}, fitted by {model.method}"
    )
    if form:
        return f"{opening}."
    if not terms or same_terms:
        return f"{opening}, with {'the same' if terms else 'no'} predictors."
    return (
        f"{opening}. The predictor{'s were' if len(terms) > 1 else ' was'} {_terms(model, terms, captions)}."
    )


def _hierarchy(steps: Sequence[Model], captions: Captions) -> str:
    entries: list[str] = []
    earlier: set[str] = set()
    for number, model in enumerate(steps, 1):
        added = _terms(model, [term for term in model.schema.terms if term.label not in earlier], captions)
        entries.append(
            f"Step {number} ({model.name}) {'added' if number > 1 else 'had'} {added or 'no predictors'}"
        )
        earlier = _labels(model)
    last = steps[-1]
    return f"A hierarchical {_kind(last, captions)} was fitted by {last.method}. {'; '.join(entries)}."


def _details(model: Model, captions: Captions) -> Iterator[str]:
    """Clauses that begin with a word of ours, and name no model."""
    spec, schema = model.spec, model.schema
    if isinstance(model, HasGroups):
        yield _random_effects(model, captions)
    if has_few_groups(model):
        yield (
            "since the groups were few, comparisons between them had enlarged standard errors and t or F "
            "tests (between-within degrees of freedom), so their p-values are larger than those of glmer in R"
        )
    elif model.covariance.has_own_df and not spec.imputations:
        yield "degrees of freedom were by Satterthwaite's method"
    if not (schema.intercept or model.form(captions)):
        yield "there was no intercept"
    for index in schema.formula.offsets:
        yield f"the offset was {captions.of(schema.variables[index].node).text}"
    if spec.coding == Coding.SUM and any(schema.variables[index].levels for index in schema.predictors):
        yield "categories had sum-to-zero coding"
    if spec.weight_node:
        yield f"{model.table.unit}s were weighted by {captions.of(spec.weight_node).text}"
    yield from model.method_details(captions)
    if spec.cluster:
        yield (
            f"standard errors were clustered by {captions.of(Name(spec.cluster)).text} "
            f"({counted(model.unit_count, 'cluster')}), and tests had {model.test_df:,} degrees of freedom"
        )
    elif model.is_robust:
        yield f"standard errors were robust to unequal variance ({spec.se})"
    yield from _gaps(model, captions)


def _random_effects(model: HasGroups, captions: Captions) -> str:
    effects = []
    for part in model.parts:
        schema, term = part.columns.design.schema, part.columns.term
        slopes = [captions.of_term(schema, each) for each in schema.terms]
        kinds = ["intercepts"] * (INTERCEPT in part.columns.names) + [f"slopes of {listed(slopes)}"] * bool(
            slopes
        )
        groups = " × ".join(captions.of(Name(name)).text for name in term.names)
        effects.append(f"{'correlated ' * (len(part.factor) > 1)}random {' and '.join(kinds)} by {groups}")
    return f"there were {listed(effects)}"


def _gaps(model: Model, captions: Captions) -> Iterator[str]:
    table, spec = model.table, model.spec
    lost = table.counted()
    lost[model.rows] = lost[model.frame.weightless_rows] = False
    if count := len(table.cases(lost)):
        names = [column.name for column in model.variables] + [
            name for text in spec.other_steps_use for name in variable_names(parse(text))
        ]
        lacking = [
            captions.of(Name(name)).text
            for name in sorted(set(names).intersection(table.names), key=table.names.index)
            if np.any(table[name].missing() & lost)
        ]
        causes = [f"missing values (in {listed(lacking)})"] * bool(lacking)
        causes += ["undefined values"] * bool(model.frame.undefined or not lacking)
        yield (
            f"listwise deletion removed {counted(count, table.unit)} with {' or '.join(causes)}, leaving "
            f"{model.n:,}"
        )
    elif not spec.imputations:
        yield "no values were missing"
