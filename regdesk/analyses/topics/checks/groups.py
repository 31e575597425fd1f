"""Do the rows come in groups that the model does not know about, such as animals or schools?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from regdesk.analyses.core.model import Model
from regdesk.analyses.core.plots import Axis, Ink, Intervals, Plot, Points, Rule
from regdesk.analyses.core.result import AddModel, ChangeModel, Note, Offer
from regdesk.analyses.core.wording import number, plain_name
from regdesk.analyses.topics.checks.verdict import Verdict, gravity, weigh
from regdesk.data.column import Column, Kind
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.grouping import Likeness, likeness, may_matter
from regdesk.formula.deparse import deparse
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Name, call, joined, variable_names
from regdesk.progress import checkpoint

_ALARM_LEVEL = 0.005
_GROWTH_THAT_MATTERS, _SHRINKAGE_THAT_MATTERS = 1.2, 0.75
_FEWEST_GROUPS, _FEWEST_WHEN_NESTED, _FEWEST_TO_CLUSTER = 5, 4, 10
_MOST_VALUES_UNSCREENED, _MOST_CANDIDATES_UNSCREENED = 200_000, 50
_MOST_NAMED_ON_AXIS, _MOST_AS_PREDICTOR = 30, 200


@dataclass(frozen=True, eq=False)
class Grouping:
    """A variable outside the model, and what allowing for its groups would do."""

    model: Model
    column: Column
    groups: Ints
    likeness: Likeness
    verdict: Verdict
    coefficient: str
    factor: float
    """What the standard error of `coefficient`, the one most affected, would be multiplied by."""

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def size(self) -> str:
        return f"groups of {self.column.name}: standard error × {number(self.factor, 2)}"

    @property
    def finding(self) -> str:
        return (
            f"Rows with the same {self.column.name} resemble each other ({self.count:,} groups). Allowing "
            "for "
            f"that, the standard error of {plain_name(self.coefficient)} would be about "
            f"{number(self.factor, 2)} times as large."
        )

    @property
    def consequence(self) -> str:
        effect = (
            "P-values are too small and intervals too narrow."
            if self.factor > 1
            else "Tests miss differences that are there."
        )
        label = self.offers[0].label
        return f"{effect} {label} to put that right."

    @property
    def offers(self) -> list[Offer]:
        spec, name = self.model.spec, self.column.name
        cluster = Offer(f"Cluster the errors by {name}", ChangeModel(replace(spec, cluster=name)))
        if self.likeness.holds_a_predictor or self.count > _MOST_AS_PREDICTOR:
            return [cluster]
        outcome, predictors = self.model.schema.formula.tree.operands
        term = Name(name) if self.column.used_as is Kind.CATEGORICAL else call("factor", Name(name))
        formula = deparse(joined("~", [outcome, joined("+", [predictors, term])]))
        add = Offer(f"Add {name} as a predictor", AddModel(replace(spec, formula=formula)))
        return [cluster, add] if self.count >= _FEWEST_TO_CLUSTER else [add]

    def plot(self) -> Plot:
        """Groups in order of their mean residual."""
        model, residuals = self.model, self.model.weighted_residuals
        means = np.bincount(self.groups, residuals) / np.bincount(self.groups)
        order = np.argsort(means)
        places = np.argsort(order).astype(np.float64)
        axis = Axis(f"{self.column.name}, in order of mean residual")
        if self.count <= _MOST_NAMED_ON_AXIS:
            rows = model.rows[np.unique(self.groups, return_index=True)[1]]
            axis = Axis(self.column.name, tuple(self.column.text(int(row)) for row in rows[order]))
        layers = (
            Rule(),
            Points(places[self.groups], residuals, model.rows),
            Intervals(places, means, means, means, upright=True, colour=Ink.FIT),
        )
        return Plot(f"Residuals by {self.column.name} ({model.name})", axis, Axis("Residual"), layers)


def grouping_advice(model: Model) -> Iterator[Note | Offer]:
    """For under the summary, since most people never open the check-up."""
    found = strongest_grouping(model)
    if found is None:
        return
    # Where a treatment is given to whole groups, the design itself is evidence.
    by_design = found.verdict is Verdict.UNSURE and found.likeness.holds_a_predictor
    if found.verdict is Verdict.ALARM or by_design:
        lead = "may not be" if by_design else "are not"
        yield Note(f"The rows {lead} independent. {found.finding} {found.consequence}")
        yield from found.offers


def strongest_grouping(model: Model) -> Grouping | None:
    """Of those that show any likeness: the gravest, and then the one that leaves least within its groups."""
    if model.df < 2 or not model.fit.rank or model.is_perfect:
        return None
    candidates = list(_candidates(model))
    if not candidates:
        return None
    tried, basis = len(candidates), model.basis()
    if model.n * model.fit.rank > _MOST_VALUES_UNSCREENED or tried > _MOST_CANDIDATES_UNSCREENED:
        residuals = model.weighted(model.weighted_residuals)
        pulls = residuals * (model.fitted - model.fitted.mean())
        candidates = [each for each in candidates if may_matter(residuals, pulls, each[1])]
    whole = cache(lambda: basis.block(basis.blocks[0]))
    block = basis.block if len(basis.blocks) > 1 else lambda _: whole()
    root = model.fit.root_covariance[int(model.schema.intercept and model.model_df > 0) :]
    directions = (root / np.linalg.norm(root, axis=1, keepdims=True)).T
    found = []
    for column, groups, codes in candidates:
        checkpoint()
        alike = likeness(basis, block, groups, codes, directions)
        if alike and (alike.holds_a_predictor or _could_be_units(model, groups)):
            found.append(_judged(model, column, groups, alike, tried))
    found = [each for each in found if each.verdict is not Verdict.FINE]
    return max(found, key=lambda each: (gravity(each.verdict), -each.likeness.left_within), default=None)


def _judged(model: Model, column: Column, groups: Ints, alike: Likeness, tried: int) -> Grouping:
    examined = model.fit.kept[-len(alike.level_factors) :]
    classical = model.sigma * np.linalg.norm(model.fit.root_covariance[-len(examined) :], axis=1)
    # Against the errors that the model has, which may be robust or clustered already.
    already = np.nan_to_num(model.std_errors[examined] / classical, nan=np.inf)
    levels, clustered = alike.level_factors / already, alike.clustered_factors / already
    shrinks = model.clusters is None and bool((alike.level_factors <= _SHRINKAGE_THAT_MATTERS).any())
    by_level = weigh(
        alike.level_p_value * tried, levels.max() >= _GROWTH_THAT_MATTERS or shrinks, _ALARM_LEVEL
    )
    top = int(alike.score_p_values.argmin())
    p_value = alike.score_p_values[top] * len(examined) * tried
    by_score = weigh(p_value * 2, clustered[top] >= _GROWTH_THAT_MATTERS, _ALARM_LEVEL)
    verdict = max(by_level, by_score, key=gravity)
    # With few groups the clustered errors are themselves too uncertain to quote.
    many = groups.max() + 1 >= _FEWEST_TO_CLUSTER
    factors = clustered if many or gravity(by_score) > gravity(by_level) else levels
    if factors.max() < _GROWTH_THAT_MATTERS <= levels.max():
        factors = levels
    factors = np.where(factors > 0, factors, 1.0)
    worst = int(factors.argmax() if factors.max() > 1.1 or not shrinks else factors.argmin())
    name = model.schema.names[examined[worst]]
    return Grouping(model, column, groups, alike, verdict, name, float(factors[worst]))


def _could_be_units(model: Model, groups: Ints) -> bool:
    """Not a few categories, which would be a missing predictor, nor bands of the outcome, such as grades."""
    count = int(groups.max()) + 1
    lowest, highest = np.full(count, math.inf), np.full(count, -math.inf)
    np.minimum.at(lowest, groups, model.frame.observed)
    np.maximum.at(highest, groups, model.frame.observed)
    order = np.argsort(lowest)
    return count >= _FEWEST_GROUPS and bool((highest[order[:-1]] > lowest[order[1:]]).any())


def _candidates(model: Model) -> Iterator[tuple[Column, Ints, Floats | None]]:
    """Each variable whose values repeat, with every row's group and, if it is numeric, each group's value."""
    table = model.table
    inside = {name for node in model.schema.formula.variables for name in variable_names(node)}
    inside.update(model.spec.columns)
    for name in (waiting := list(inside)):
        if name in table and table[name].expression:
            sources = set(variable_names(parse(table[name].expression))) - inside
            inside |= sources
            waiting += sources
    rows = model.rows if table.frequencies is None else np.unique(model.rows)
    for column in table.columns:
        if column.name in inside or column.counts_cases:
            continue
        if not (column.is_text or _are_whole(column.data[rows[:50]])):
            continue
        if coded := _coded(column, model.rows):
            count = int(coded[0].max()) + 1
            if _FEWEST_WHEN_NESTED <= count <= 0.9 * len(rows) and not _within_clusters(model, coded[0]):
                yield column, *coded


def _are_whole(values: Floats) -> bool:
    return not (np.abs(values - np.round(values)) > 0).any()


def _coded(column: Column, rows: Ints) -> tuple[Ints, Floats | None] | None:
    """A row with a gap is a group of its own."""
    checkpoint()
    values, gaps = column.data[rows], column.missing()[rows] if column.missing_count else None
    known = values if gaps is None else values[~gaps]
    if 2 * len(known) < len(rows) or not (column.is_text or _are_whole(known)):
        return None
    if (low := known.min()) + 4 * len(known) > known.max():
        offsets = (known - low).astype(np.intp)
        present = np.bincount(offsets) > 0
        codes, groups = np.flatnonzero(present) + float(low), (np.cumsum(present) - 1)[offsets]
    else:
        codes, groups = np.unique(known, return_inverse=True)
    if gaps is not None:
        known_groups, groups = groups, len(codes) - 1 + np.cumsum(gaps)
        groups[~gaps] = known_groups
        codes = np.append(codes, np.full(len(rows) - len(known), np.median(codes)))
    ordered = (column.kind is Kind.ORDINAL or not column.is_text) and codes.min() < codes.max()
    return groups, codes.astype(np.float64) if ordered else None


def _within_clusters(model: Model, groups: Ints) -> bool:
    if model.clusters is None:
        return False
    of_group = np.zeros(int(groups.max()) + 1, dtype=np.intp)
    of_group[groups] = model.clusters
    return bool((of_group[groups] == model.clusters).all())
