"""Choosing among a model's terms by AIC or BIC: R's `step`, or the best of all subsets."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.choosing.candidates import Candidates, candidates_of
from regdesk.analyses.options import Choice, ModelChoice
from regdesk.data.table import Table
from regdesk.engine.stepwise import stepwise
from regdesk.engine.subsets import hierarchical
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.random_effects import HasGroups
from regdesk.models.redundancy import redundancies
from regdesk.results.result import (
    AddModel,
    Field,
    Note,
    Offer,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
)
from regdesk.results.wording import Italic, sentence
from regdesk.support.phrases import counted, listed

_METHODS = {"backward": "backward elimination", "forward": "forward selection", "best": "best-subset search"}
_TIE = 1e-7


def compute(table: Table, model: HasSubmodels, method: str, criterion: str) -> Result:
    search = candidates_of(model, criterion)
    chosen, parts = _best_subsets(search) if method == "best" else _path(search, method)
    how = f"{_METHODS[method]} on {criterion}"
    spec = replace(model.spec, formula=search.formula(chosen), chosen_by=how)
    parts += [
        *_notes(search, chosen),
        *_words(search, chosen, how),
        Offer("Add the chosen model", AddModel(spec)),
    ]
    return Result(f"Predictors of {model.name} chosen by {how}", parts)


def _path(search: Candidates, method: str) -> tuple[list[int], list[Part]]:
    model, forward = search.model, method == "forward"
    stages = list(stepwise(search.walk(forward), search.inside, search.score, forward))
    moved = [stage.term for stage in stages if stage.term is not None]
    misfits, ranks = np.array([stage.misfit for stage in stages]), np.array([stage.rank for stage in stages])
    steps = [f"{'+' if forward else '-'} {label}" for label in search.labels(moved)]
    fields = (
        Field("number", "", range(1, len(stages) + 1), Role.LABEL),
        Field("step", "Step", ["", *steps], Role.TEXT),
        *search.path_fields(misfits, ranks),
        Field("score", search.criterion, search.score(misfits, ranks)),
    )
    chosen = moved if forward else sorted(set(range(search.count)) - set(moved))
    chosen.sort(key=lambda term: len(model.schema.terms[term].variables))
    return chosen, [RCall(search.path_code(method)), ResultTable("path", "Steps of the search", fields)]


def _best_subsets(search: Candidates) -> tuple[list[int], list[Part]]:
    misfits, ranks = search.every_subset()
    scores = np.where(hierarchical(search.inside), search.score(misfits, ranks), np.inf)
    sizes = np.bitwise_count(np.arange(len(misfits)))
    best = [int(np.where(sizes == size, scores, np.inf).argmin()) for size in range(search.count + 1)]
    subsets = [[term for term in range(search.count) if code >> term & 1] for code in best]
    fields = (
        Field("size", "", range(len(best)), Role.LABEL),
        *search.subset_fields(misfits[best]),
        Field("score", search.criterion, scores[best]),
        *_subset_fields(search, subsets),
    )
    # Of subsets that span the same columns, the smaller wins.
    chosen = subsets[int((scores[best] + _TIE * np.arange(len(best))).argmin())]
    return chosen, [
        RCall(f'{search.subsets_function}({search.model_code}, "{search.criterion}")'),
        ResultTable("subsets", "The best model of each size", fields),
    ]


def _subset_fields(search: Candidates, subsets: list[list[int]]) -> list[Field]:
    """Each subset as a change from the one before, which fits the page however many terms there are."""
    changes = [""]
    for before, after in pairwise(subsets):
        added = [f"+ {label}" for label in search.labels([term for term in after if term not in before])]
        gone = [f"- {label}" for label in search.labels([term for term in before if term not in after])]
        changes.append(" ".join(added + gone))
    texts = [" + ".join(search.labels(terms)) for terms in subsets]
    return [Field("change", "Change", changes, Role.TEXT), Field("terms", None, texts, Role.TEXT)]


def _notes(search: Candidates, chosen: list[int]) -> Iterator[Note]:
    model = search.model
    bias = (
        "A search picks the terms that happen to fit these rows, so the chosen model's p-values are too "
        "small and its fit looks too good."
    )
    yield Note(f"{bias} Confirm it on new data.", warns=True, published=bias)
    if isinstance(model, HasGroups):
        by_ml = (
            " is fitted by maximum likelihood, since REML's cannot compare predictors, and" * model.spec.ml
        )
        yield Note(f"Every model tried{by_ml} lets the groups differ in the same ways.")
    if redundant := redundancies(model):
        yield Note(
            f"The search skips the columns that add nothing. {' '.join(each.text for each in redundant)}"
        )
    if not model.schema.intercept:
        yield Note("With no intercept, a term may be kept only because the outcome's mean is far from zero.")
    if len(model.frame.missing_rows) and len(chosen) < search.count:
        yield Note(
            f"Every model tried uses the same {counted(model.n, 'row')}, those of {model.name}. Once "
            "added, the chosen model uses every row that has its own variables, which may be more.",
            published=f"Every model tried used the rows of {model.name}.",
        )


def _words(search: Candidates, chosen: list[int], how: str) -> Iterator[Part]:
    model, kept = search.model, listed(search.labels(chosen), most=30) or "no predictors"
    left = listed(search.labels(sorted(set(range(search.count)) - set(chosen))))
    others = f" It leaves out {left}; a term left out may still matter." if left else ""
    yield Reading(
        f"The search keeps {kept}.{others} Lower {search.criterion} is better, and only differences matter"
        f"{search.caveat}."
    )
    among = f"among {counted(search.count, 'candidate term')} for {model.outcome_label}"
    yield sentence(f"{how[0].upper()}{how[1:]} {among} (", Italic("N"), f" = {model.n:,}) retained {kept}.")


ANALYSIS = Analysis(
    "search",
    "Search for the best predictors",
    "Tries smaller models made from this model's terms. Categories stay whole, and an interaction "
    "keeps its parts.",
    "Analyse/Which predictors matter",
    820,
    (
        ModelChoice(label="Largest model"),
        Choice(
            "method",
            "Search",
            choices=(
                ("backward", "Backward: drop one term at a time"),
                ("forward", "Forward: add one term at a time"),
                ("best", "Best subset: try every combination"),
            ),
        ),
        Choice("criterion", "Criterion", choices=(("AIC", "AIC"), ("BIC", "BIC: favours smaller models"))),
    ),
    compute,
    needs=HasSubmodels,
)
