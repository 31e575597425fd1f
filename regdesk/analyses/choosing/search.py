"""Choosing among a model's terms by AIC or BIC: R's `step`, or the best of all subsets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.choosing.term_subsets import term_space
from regdesk.analyses.options import Choice, ModelChoice
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.stepwise import stepwise
from regdesk.engine.submodels import TermSpace
from regdesk.engine.subsets import every_subset, every_subset_work, hierarchical
from regdesk.formula.deparse import deparse
from regdesk.formula.parser import parse
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import model_name
from regdesk.models.redundancy import redundancies
from regdesk.models.refits import formula_with, subset_call, usable_rows
from regdesk.results import heads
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
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

_METHODS = {"backward": "backward elimination", "forward": "forward selection", "best": "best-subset search"}
_MOST_SUBSET_TERMS = 20
_MOST_SUBSET_WORK = 2e11
_TIE = 1e-7


@dataclass(frozen=True)
class _Search:
    model: LinearModel
    space: TermSpace
    criterion: str

    def score(self, rss: Floats, ranks: Ints) -> Floats:
        """As R's `extractAIC`."""
        n, penalty = self.model.n, 2 if self.criterion == "AIC" else math.log(self.model.n)
        scores: Floats = n * np.log(rss / n) + penalty * (ranks + self.model.schema.intercept)
        return scores

    @property
    def penalty_code(self) -> str:
        return "2" if self.criterion == "AIC" else f"log(nobs({model_name(self.model)}))"

    def labels(self, terms: list[int]) -> list[str]:
        return [self.model.schema.terms[term].label for term in terms]

    def formula(self, terms: list[int]) -> str:
        return formula_with(self.model, self.labels(terms), self.model.schema.intercept)


def compute(table: Table, model: LinearModel, method: str, criterion: str) -> Result:
    search = _Search(model, term_space(model, "Searches"), criterion)
    if model.is_perfect:
        raise UserError(
            f"{model.name} fits every row exactly, so {criterion} is undefined. Start from fewer predictors."
        )
    chosen, parts = _best_subsets(search) if method == "best" else _path(search, method)
    how = f"{_METHODS[method]} on {criterion}"
    spec = replace(model.spec, formula=search.formula(chosen), chosen_by=how)
    parts += [
        *_notes(search, chosen),
        *_words(search, chosen, how),
        Offer("Add the chosen model", AddModel(spec)),
    ]
    return Result(f"Predictors of {model.name} chosen by {how}", parts)


def _path(search: _Search, method: str) -> tuple[list[int], list[Part]]:
    model, forward = search.model, method == "forward"
    stages = list(stepwise(search.space, search.score, forward))
    moved = [stage.term for stage in stages if stage.term is not None]
    rss, ranks = np.array([stage.rss for stage in stages]), np.array([stage.rank for stage in stages])
    df = model.n - model.schema.intercept - ranks
    steps = [f"{'+' if forward else '-'} {label}" for label in search.labels(moved)]
    fields = (
        Field("number", "", range(1, len(stages) + 1), Role.LABEL),
        Field("step", "Step", ["", *steps], Role.TEXT),
        Field("df", heads.DF_CAPITAL, np.append(np.nan, np.diff(df)), Role.COUNT),
        Field("sumsq", heads.head("Deviance", "*SS*"), np.append(np.nan, np.abs(np.diff(rss)))),
        Field("df.residual", heads.head("Resid. Df", "Residual *df*"), df, Role.COUNT),
        Field("rss", heads.head("Resid. Dev", "Residual *SS*"), rss),
        Field("score", search.criterion, search.score(rss, ranks)),
    )
    chosen = moved if forward else sorted(set(range(search.space.count)) - set(moved))
    chosen.sort(key=lambda term: len(model.schema.terms[term].variables))
    return chosen, [RCall(_step_code(search, method)), ResultTable("path", "Steps of the search", fields)]


def _step_code(search: _Search, method: str) -> str:
    model = search.model
    start = subset_call(model, usable_rows([model]))
    if method == "forward":
        start = replace(start, arguments=(parse(search.formula([])), *start.arguments[1:]))
    return (
        f".start <- {deparse(start, cutoff=50)}\n"
        f'.path <- step(.start, list(upper = formula({model_name(model)})), direction = "{method}",\n'
        f"  k = {search.penalty_code}, trace = 0)$anova\n"
        f'names(.path)[6] <- "{search.criterion}"; .path'
    )


def _best_subsets(search: _Search) -> tuple[list[int], list[Part]]:
    space = search.space
    if space.count > _MOST_SUBSET_TERMS or every_subset_work(space) > _MOST_SUBSET_WORK:
        raise UserError(
            f"Best-subset search takes up to {_MOST_SUBSET_TERMS} terms, or fewer if they have many "
            f"levels, and {search.model.name} has {space.count} with {len(space.lines):,} slopes. Search "
            "backward or forward."
        )
    rss, ranks = every_subset(space)
    scores = np.where(hierarchical(space), search.score(rss, ranks), np.inf)
    sizes = np.bitwise_count(np.arange(len(rss)))
    best = [int(np.where(sizes == size, scores, np.inf).argmin()) for size in range(space.count + 1)]
    subsets = [[term for term in range(space.count) if code >> term & 1] for code in best]
    fields = (
        Field("size", "", range(len(best)), Role.LABEL),
        Field("r.squared", heads.R_SQUARED, np.append(0, 1 - rss[best[1:]] / rss[0]), Role.BOUNDED),
        Field("score", search.criterion, scores[best]),
        *_subset_fields(search, subsets),
    )
    # Of subsets that span the same columns, the smaller wins.
    chosen = subsets[int((scores[best] + _TIE * np.arange(len(best))).argmin())]
    return chosen, [
        RCall(f'best_subsets({model_name(search.model)}, "{search.criterion}")'),
        ResultTable("subsets", "The best model of each size", fields),
    ]


def _subset_fields(search: _Search, subsets: list[list[int]]) -> list[Field]:
    """Each subset as a change from the one before, which fits the page however many terms there are."""
    changes = [""]
    for before, after in pairwise(subsets):
        added = [f"+ {label}" for label in search.labels([term for term in after if term not in before])]
        gone = [f"- {label}" for label in search.labels([term for term in before if term not in after])]
        changes.append(" ".join(added + gone))
    texts = [" + ".join(search.labels(terms)) for terms in subsets]
    return [Field("change", "Change", changes, Role.TEXT), Field("terms", None, texts, Role.TEXT)]


def _notes(search: _Search, chosen: list[int]) -> Iterator[Note]:
    model = search.model
    yield Note(
        "A search picks the terms that happen to fit these rows, so the chosen model's p-values are too "
        "small and its R² too high. Confirm it on new data."
    )
    if redundant := redundancies(model):
        yield Note(
            f"The search skips the columns that add nothing. {' '.join(each.text for each in redundant)}"
        )
    if not model.schema.intercept:
        yield Note("With no intercept, a term may be kept only because the outcome's mean is far from zero.")
    if len(model.frame.missing_rows) and len(chosen) < search.space.count:
        yield Note(
            f"Every model tried uses the same {counted(model.n, 'row')}, those of {model.name}. Once "
            "added, the chosen model uses every row that has its own variables, which may be more."
        )


def _words(search: _Search, chosen: list[int], how: str) -> Iterator[Part]:
    model, kept = search.model, listed(search.labels(chosen), most=30) or "no predictors"
    left = listed(search.labels(sorted(set(range(search.space.count)) - set(chosen))))
    others = f" It leaves out {left}; a term left out may still matter." if left else ""
    yield Reading(
        f"The search keeps {kept}.{others} Lower {search.criterion} is better, and only differences matter: "
        "these values leave out a constant that Compare models includes."
    )
    among = f"among {counted(search.space.count, 'candidate term')} for {model.outcome_label}"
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
    needs=LinearModel,
)
