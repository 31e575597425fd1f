"""Each term's unique R² and its LMG share."""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.choosing.term_subsets import term_space
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.randomness import FixedSeed, seed_code
from regdesk.data.table import Table
from regdesk.engine.added_columns import added_space
from regdesk.engine.arrays import Floats, ratio
from regdesk.engine.shares import SWEEPS, average_squares, sampled_squares
from regdesk.engine.submodels import TermSpace
from regdesk.engine.subsets import every_subset_work
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import model_name
from regdesk.models.refits import intercept_parts, with_intercept
from regdesk.results import heads
from regdesk.results.plots import Axis, Intervals, Plot, Rule
from regdesk.results.result import Field, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import apa_r_squared, bounded, percent, sentence
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_MOST_EXACT_TERMS = 15
_MOST_COEFFICIENTS = 1000
_WORK = 1e10
_FEWEST_ORDERS, _MOST_ORDERS = 30, 2000
_MOST_PLOTTED = 20


@dataclass(frozen=True, eq=False)
class _Lmg:
    """Parts of R²."""

    values: Floats
    errors: Floats
    method: str
    """For `relative_importance` in R."""
    notes: tuple[Note, ...] = ()


def compute(table: Table, model: LinearModel, seed: int) -> Result:
    asked, model = model, with_intercept(model)
    space = term_space(model, "Shares of R²")
    labels = [term.label for term in model.schema.terms]
    unique, lmg = _unique_squares(model, space) / space.total, _lmg(space, seed)
    fields = (
        Field("term", "", labels, Role.LABEL),
        Field("unique.r.squared", heads.head("Unique.R2", "Unique *R*²"), unique, Role.BOUNDED),
        Field("lmg", "LMG", lmg.values, Role.BOUNDED),
        Field(
            "lmg.share",
            heads.head("Share.of.R2", "Share of *R*²"),
            ratio(lmg.values, lmg.values.sum()),
            Role.BOUNDED,
        ),
        Field("lmg.mc.error", None, lmg.errors),
    )
    parts: list[Part] = [
        *intercept_parts(asked, model),
        _code(model, lmg, seed),
        ResultTable("importance", f"Shares of the variation in {model.outcome_label}", fields, decimals=4),
        *lmg.notes,
        *_notes(space),
        *_words(model, labels, unique, lmg.values),
        _plot(labels, unique, lmg.values),
    ]
    return Result(f"Importance of the predictors in {asked.name}", parts)


def _unique_squares(model: LinearModel, space: TermSpace) -> Floats:
    """What each term adds to all the others, leaving aside the interactions that hold it."""
    terms, squares = model.schema.terms, np.empty(space.count)
    for index, term in enumerate(terms):
        checkpoint()
        holders = [column for other in np.flatnonzero(space.inside[index]) for column in terms[other].columns]
        squares[index] = np.square(model.fit.effects @ added_space(model.fit, term.columns, holders)).sum()
    return squares


def _lmg(space: TermSpace, seed: int) -> _Lmg:
    if len(space.lines) > _MOST_COEFFICIENTS:
        unknown = np.full(space.count, np.nan)
        note = Note(f"LMG is NA: it is worked out for models of up to {_MOST_COEFFICIENTS:,} slopes.")
        return _Lmg(unknown, unknown, "NULL", (note,))
    if space.count <= _MOST_EXACT_TERMS and every_subset_work(space) <= _WORK:
        return _Lmg(average_squares(space) / space.total, np.zeros(space.count), "lmg_exact")
    orders = int(np.clip(_WORK // len(space.lines) ** 3, _FEWEST_ORDERS, _MOST_ORDERS))
    samples = sampled_squares(space, orders, seed) / space.total
    errors = samples.std(axis=0, ddof=1) / math.sqrt(orders)
    note = Note(
        f"The model is too large to try every order, so LMG is the average of {orders:,} random orders (seed "
        f"{seed}). Its largest Monte Carlo standard error is {errors.max():.1g}."
    )
    method = f"lmg_sampled, orders = {orders}, sweeps = {SWEEPS if space.inside.any() else 1}"
    return _Lmg(samples.mean(axis=0), errors, method, (note,))


def _code(model: LinearModel, lmg: _Lmg, seed: int) -> RCall:
    code = f"relative_importance({model_name(model)}, method = {lmg.method})"
    return RCall(f"{seed_code(seed).code}\n{code}" if (lmg.errors > 0).any() else code)


def _notes(space: TermSpace) -> Iterator[Note]:
    if space.inside.any():
        yield Note(
            "An interaction enters only after its parts. The unique R² of a part leaves out the interactions "
            "that hold it."
        )
    if space.aliased:
        yield Note("Some columns are determined by others. What two terms both hold is unique to neither.")


def _words(model: LinearModel, labels: list[str], unique: Floats, lmg: Floats) -> Iterator[Part]:
    top = int(unique.argmax())
    text = (
        f"Together the predictors account for {percent(model.r_squared)} of the variation in "
        f"{model.outcome_label}. Unique R² is what a term adds to all the others: {labels[top]} adds most, "
        f"{percent(unique[top])}."
    )
    leaders = [term for term in np.argsort(-lmg)[:3] if np.isfinite(lmg[term])]
    if leaders:
        portions = listed([f"{labels[term]} gets {percent(lmg[term])}" for term in leaders])
        text += (
            " LMG also shares out what the terms have in common, by averaging over the orders in which they "
            f"could enter, so it adds up to R²: {portions}."
        )
    yield Reading(f"{text} Both describe these data and this set of predictors; neither shows a cause.")
    if leaders:
        parts = listed([f"{bounded(float(lmg[term]), 3)} to {labels[term]}" for term in leaders])
        total = apa_r_squared(model.r_squared, 3)
        yield sentence("Of the total ", total, f", the LMG decomposition attributed {parts}.")


def _plot(labels: list[str], unique: Floats, lmg: Floats) -> Plot:
    measures = {"LMG": lmg, "Unique R²": unique} if np.isfinite(lmg).all() else {"Unique R²": unique}
    order = np.argsort(-next(iter(measures.values())))[:_MOST_PLOTTED]
    places = np.arange(len(order)) - 0.12 * (len(measures) - 1)
    layers = [
        Intervals(places + 0.24 * index, values[order], np.zeros(len(order)), values[order], colour=index)
        for index, values in enumerate(measures.values())
    ]
    title = "Shares of R²" if len(order) == len(labels) else f"The {len(order)} largest shares of R²"
    terms = Axis("", tuple(labels[term] for term in order))
    return Plot(title, Axis("Part of R²"), terms, (Rule(slope=np.inf), *layers), tuple(measures))


ANALYSIS = Analysis(
    "importance",
    "Importance of each predictor",
    "How much of R² each predictor alone accounts for, and its fair share of the whole.",
    "Analyse/Which predictors matter",
    800,
    (ModelChoice(), FixedSeed(help=f"Used only for a model of more than {_MOST_EXACT_TERMS} terms.")),
    compute,
    needs=LinearModel,
)
