"""Do the rows come in groups that the model does not know about, such as animals or schools?"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from regdesk.data.column import Column
from regdesk.engine.arrays import Floats, Ints, distinct_values
from regdesk.engine.grouping import (
    Likeness,
    cells_p_value,
    lie_in_runs,
    likeness,
    likeness_apart_from,
    may_matter,
)
from regdesk.formula.spec import LINEAR
from regdesk.formula.syntax import variable_names
from regdesk.models.checks.group_candidates import could_be_units, grouping_candidates
from regdesk.models.checks.group_finding import ALARM_LEVEL, FEWEST_TO_CLUSTER, Grouping
from regdesk.models.checks.runs import run_advice
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.interfaces import HasDiagnostics
from regdesk.models.model import Model
from regdesk.models.projection import ProjectionModel
from regdesk.models.scatter import HasScatter
from regdesk.results.checks import Check, Verdict, gravity, qualified, weigh
from regdesk.results.result import Note, Offer
from regdesk.support.progress import checkpoint

_HINT_BY_DESIGN = 0.1
_GROWTH_THAT_MATTERS, _SHRINKAGE_THAT_MATTERS = 1.2, 0.75
_PAIRS_ALLOWANCE, _LIKENESS_THAT_MATTERS, _MOST_OCCASIONS = 0.05, 0.15, 30
_MOST_VALUES_UNSCREENED, _MOST_CANDIDATES_UNSCREENED = 200_000, 50
_MOST_VALUES_BY_CELL, _MOST_VALUES_HELD = 400_000, 4_000_000


def _strongest_of(fits: Sequence[ProjectionModel]) -> Grouping | None:
    return max(filter(None, map(strongest_grouping, fits)), key=_rank, default=None)


def grouping_advice(*fits: ProjectionModel) -> Iterator[Note | Offer]:
    """For under the summary, since most people never open the check-up."""
    found = _strongest_of(fits)
    if found is None:
        return
    # Where a treatment is given to whole groups, the design itself is evidence.
    by_design = found.verdict is Verdict.UNSURE and found.likeness.holds_a_predictor
    if found.verdict is Verdict.ALARM or by_design:
        yield Note(f"{found.finding} {found.consequence}", warns=True)
        yield from found.offers


def ignored_groups(model: Model) -> list[Note | Offer]:
    if isinstance(model, ProjectionModel):
        return [*grouping_advice(model)]
    return [*run_advice(model)] if isinstance(model, HasScatter) else []


def grouped_rows(model: HasDiagnostics, working_fits: Callable[[], Sequence[ProjectionModel]]) -> Check:
    name = "Grouped rows"
    if found := _strongest_of(working_fits()):
        explanation = qualified(found.verdict, found.finding, found.consequence)
        plot = partial(found.plot, model)
        return Check(name, found.verdict, found.size, explanation, plot, (), found.offers, comes_first=True)
    plot = partial(DIAGNOSTICS["residuals"].plot, model)
    if cluster := model.spec.cluster:
        explanation = f"The errors allow for rows with the same {cluster} being alike."
        return Check(name, Verdict.HANDLED, f"errors clustered by {cluster}", explanation, plot)
    explanation = (
        "No variable in the data picks out groups of rows that are alike. Only the study's design can tell "
        "whether rows are related in a way that was not recorded, or follow one another in time."
    )
    return Check(name, Verdict.FINE, "no groups found", explanation, plot)


def strongest_grouping(model: ProjectionModel) -> Grouping | None:
    """Of those that show any likeness. Groups that were given a treatment come first, then the most alike."""
    if model.df < 2 or not model.rank or model.is_perfect:
        return None
    candidates = list(grouping_candidates(model))
    if not candidates:
        return None
    tried, basis = len(candidates), model.basis()
    if model.n * model.rank > _MOST_VALUES_UNSCREENED or tried > _MOST_CANDIDATES_UNSCREENED:
        residuals = model.weighted(model.weighted_residuals)
        pulls = residuals * (model.fitted - model.fitted.mean())
        candidates = [each for each in candidates if may_matter(residuals, pulls, each[1])]
    held = cache(lambda start, stop: basis.block(slice(start, stop)))
    block = (
        basis.block if model.n * model.rank > _MOST_VALUES_HELD else lambda rows: held(rows.start, rows.stop)
    )
    found = []
    for column, groups, codes in candidates:
        checkpoint()
        if grouping := _judged(model, block, column, groups, codes, tried):
            found.append(grouping)
    return max(found, key=_rank, default=None)


def _rank(found: Grouping) -> tuple[bool, int, bool, float]:
    alike, matters = found.likeness, found.verdict is not Verdict.SLIGHT
    first = alike.holds_a_predictor and found.verdict is Verdict.ALARM
    return first, gravity(found.verdict), matters and not found.factor <= 1, -alike.within / alike.within_df


def _judged(
    model: ProjectionModel,
    block: Callable[[slice], Floats],
    column: Column,
    groups: Ints,
    codes: Floats | None,
    tried: int,
) -> Grouping | None:
    places = _examined(model, column.name)
    root = model.root_covariance[places]
    lengths = np.linalg.norm(root, axis=1)
    measure = partial(likeness, model.basis(), block, directions=root.T / lengths)
    alike = measure(groups, codes) if len(places) else None
    if alike and column.name in model.schema.predictor_columns:
        alike = replace(alike, holds_a_predictor=False)
    if alike is None:
        return None
    if not (alike.holds_a_predictor or could_be_units(model, model.fit.residuals, column, groups, codes)):
        # Labels can follow the outcome by chance. Many series of the same occasions are units all the same.
        is_series = (
            groups.max() + 1 >= FEWEST_TO_CLUSTER and lie_in_runs(groups) and [*_occasions(model, groups)]
        )
        return _in_runs(model, column, groups, alike, tried) if is_series else None
    is_normal = model.spec.kind == LINEAR
    if not is_normal:
        # One rare event can make an F test of its group certain.
        alike = replace(alike, level_p_value=max(alike.level_p_value, alike.pairs_p_value * _PAIRS_ALLOWANCE))
    # Robust or clustered errors may already be larger than the classical ones.
    already = np.nan_to_num(
        model.std_errors[model.estimable[places]] / (math.sqrt(model.dispersion) * lengths), nan=np.inf
    )
    levels, clustered = (
        each / np.fmax(already, 1) for each in (alike.level_factors, alike.clustered_factors)
    )
    shrinks = model.clusters is None and bool((alike.level_factors <= _SHRINKAGE_THAT_MATTERS).any())
    grows = levels.max() >= _GROWTH_THAT_MATTERS
    by_level = weigh(alike.level_p_value * tried, grows or shrinks, ALARM_LEVEL)
    if alike.holds_a_predictor and grows and alike.level_p_value < _HINT_BY_DESIGN:
        by_level = max(by_level, Verdict.UNSURE, key=gravity)
    top = int(alike.score_p_values.argmin())
    p_value, size = 2 * alike.score_p_values[top] * len(places), clustered[top]
    # Groups that differ in level hide much from that test, and the cells within them show it.
    if is_normal and (
        codes is None or by_level is not Verdict.FINE or column.name in model.schema.predictor_columns
    ):
        is_small = model.n * model.design.width <= _MOST_VALUES_BY_CELL
        cells = [measure(each, None) for each in _cells(model, groups)] if is_small else []
        plain = alike if codes is None or not cells else measure(groups, None)
        p_values = [2 * len(cells) * cells_p_value(plain, each) for each in cells if plain and each]
        if p_values and min(p_values) < p_value:
            p_value, size = min(p_values), clustered.max()
    by_effects = weigh(p_value * tried, size >= _GROWTH_THAT_MATTERS, ALARM_LEVEL)
    verdict = max(by_level, by_effects, key=gravity)
    in_runs = None if verdict is Verdict.ALARM else _in_runs(model, column, groups, alike, tried)
    if in_runs and gravity(in_runs.verdict) > gravity(verdict):
        return in_runs
    if verdict is Verdict.FINE:
        return None
    differ = by_effects is not Verdict.FINE
    # With few groups the clustered errors are themselves too uncertain to quote.
    factors = clustered if differ or groups.max() + 1 >= FEWEST_TO_CLUSTER else levels
    worst = int((levels if grows else factors).argmax())
    if grows and factors[worst] < _GROWTH_THAT_MATTERS:
        factors = levels
    elif shrinks and factors[worst] < 1.1:
        worst = int(np.where(factors > 0, factors, np.inf).argmin())
    name = model.names[model.estimable[places[worst]]]
    return Grouping(model, column, groups, alike, verdict, name, float(factors[worst]), differ)


def _in_runs(
    model: ProjectionModel, column: Column, groups: Ints, alike: Likeness, tried: int
) -> Grouping | None:
    """Rows that are recorded together and agree are repeated measures, whatever that does to the errors."""
    if model.spec.kind != LINEAR or model.clusters is not None or not lie_in_runs(groups):
        return None
    p_value, share = likeness_apart_from(
        model.weighted_residuals, groups, _occasions(model, groups), alike, model.df
    )
    verdict = weigh(p_value * tried, share >= _LIKENESS_THAT_MATTERS, ALARM_LEVEL)
    if verdict in (Verdict.FINE, Verdict.SLIGHT):
        return None
    return Grouping(model, column, groups, alike, verdict, "", math.nan, effects_differ=False)


def _occasions(model: ProjectionModel, groups: Ints) -> Iterator[Ints]:
    """Each numeric predictor whose few values the groups go through, as ages or doses, numbered from 0."""
    for index in model.schema.predictors:
        variable = model.schema.variables[index]
        if not variable.levels and variable.width == 1:
            if len(np.unique(model.design.variable(index, slice(1000)))) > _MOST_OCCASIONS:
                continue
            values, codes = distinct_values(model.design.variable(index))
            cells = len(np.unique(groups * len(values) + codes)) if len(values) <= _MOST_OCCASIONS else 0
            if cells > len(values) * (groups.max() + 1) / 2 and len(values) > 2:
                yield codes


def _examined(model: ProjectionModel, name: str) -> Ints:
    """The places of the slopes that have estimates, apart from the grouping variable's own."""
    variables = model.schema.variables
    own = [0] * (model.schema.intercept and model.model_df > 0)
    for term in model.schema.terms:
        if any(name in variable_names(variables[index].node) for index in term.variables):
            own += term.columns
    return np.flatnonzero(~np.isin(model.estimable, own))


def _cells(model: ProjectionModel, groups: Ints) -> Iterator[Ints]:
    """The groups crossed with each categorical predictor that varies within them."""
    for index in model.schema.predictors:
        if levels := model.schema.variables[index].levels:
            cells = distinct_values(groups * len(levels) + model.design.variable(index))[1]
            if groups.max() < cells.max() < 0.9 * model.n:
                yield cells
