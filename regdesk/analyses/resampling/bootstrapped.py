"""A model refitted to resamples of its rows or clusters, and the R code that does the same."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.analyses.resampling.refitting import jackknife_accelerations, refitted_resamples
from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.basis import Basis
from regdesk.engine.bootstrap import Refits, accelerations, bca_interval, percentile_interval, refit_resamples
from regdesk.engine.resampling import Units
from regdesk.formula.deparse import r_value
from regdesk.models.coefficients import interval_fields
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.r_code import data_name, model_name
from regdesk.models.random_effects import HasGroups, widened_level
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.result import Field, Note
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_COEFFICIENTS = 1000
_MOST_ESTIMATES = 20_000_000
_FEWEST_KEPT = 10
_FEWEST_GROUPS = 8


@dataclass(frozen=True, eq=False)
class Bootstrapped:
    """Arrays have a line for each estimable coefficient, then for least squares one for σ."""

    model: Model
    refits: Refits
    accelerations: Callable[[], Floats]

    @cached_property
    def estimates(self) -> Floats:
        sigma = [self.model.sigma] if isinstance(self.model, LinearModel) else []
        return np.append(self.model.coefficients[self.model.estimable], sigma)

    @cached_property
    def draws(self) -> Floats:
        moves = self.model.root_covariance @ self.refits.steps.T
        moves += self.estimates[: self.model.rank, None]
        return moves if self.refits.sigmas is None else np.vstack([moves, self.refits.sigmas])

    def known_draws(self, line: int) -> Floats:
        """A resample of small clusters can leave no residual df, and so no σ."""
        checkpoint()
        draws: Floats = self.draws[line]
        return draws[~np.isnan(draws)]

    @cached_property
    def std_errors(self) -> Floats:
        errors = [self.known_draws(line).std(ddof=1) for line in range(len(self.draws))]
        return np.where(self._unmeasured, np.nan, errors)

    @cached_property
    def _unmeasured(self) -> Mask:
        """Every resample that estimates these holds the same row or cluster, so none shows its error."""
        lone = self.model.covariance.rests_on_one_unit(self.model.root_covariance.T)
        return np.append(lone, False)[: len(self.estimates)]

    def intervals(self, bca: bool) -> Floats:
        return np.where(self._unmeasured[:, None], np.nan, self._ends(bca))

    def _ends(self, bca: bool) -> Floats:
        lines = range(len(self.draws))
        levels = np.broadcast_to(tail_levels(self.model), len(lines)).tolist()
        if not bca:
            return np.array([percentile_interval(self.known_draws(line), levels[line]) for line in lines])
        constants = self.accelerations()
        return np.array(
            [bca_interval(self.known_draws(k), self.estimates[k], constants[k], levels[k]) for k in lines]
        )


def tail_levels(model: Model) -> Floats:
    """The share of resamples that an interval spans: one for all, or one per estimable coefficient."""
    if not isinstance(model, HasGroups):
        return np.array([model.spec.level])
    groups, df = model.groups_behind[:, model.estimable]
    if not model.is_crossed:
        groups, df = np.where(
            df < model.unit_count, [groups, df], [[model.unit_count], [model.unit_count - 1]]
        )
    return widened_level(model.spec.level, groups, df).round(4).clip(max=0.9999)


def _require_groups(model: HasGroups) -> None:
    if model.unit_count < _FEWEST_GROUPS:
        raise UserError(
            f"The bootstrap draws whole groups, and {model.coarsest.title} has only {model.unit_count}. With "
            f"under {_FEWEST_GROUPS} its intervals would be too narrow. Use the model's own confidence "
            "intervals."
        )


def check_size(model: Model, reps: int) -> None:
    rank = model.rank
    if rank > _MOST_COEFFICIENTS:
        raise UserError(
            f"The bootstrap takes up to {_MOST_COEFFICIENTS:,} coefficients, and {model.name} has {rank:,}."
        )
    if reps * rank > _MOST_ESTIMATES:
        raise UserError(
            f"With {counted(rank, 'coefficient')}, ask for at most {_MOST_ESTIMATES // rank:,} resamples."
        )


def bootstrapped(model: Model, reps: int, seed: int) -> Bootstrapped:
    require_residuals(model, "resample")
    if model.undetermined.any():
        raise UserError(
            f"{model.error_caveat} Resampling would only make that look better known. {model.caveat_advice}"
        )
    check_size(model, reps)
    if isinstance(model, HasGroups):
        _require_groups(model)
    if isinstance(model, LinearModel):
        basis, units = by_unit(model)
        refits, constants = refit_resamples(basis, units, reps, seed), partial(accelerations, basis, units)
    else:
        refits, constants = refitted_resamples(model, reps, seed), partial(jackknife_accelerations, model)
    kept = len(refits.steps) if refits.sigmas is None else np.count_nonzero(~np.isnan(refits.sigmas))
    require_enough_kept(model, int(kept), reps)
    return Bootstrapped(model, refits, constants)


def require_enough_kept(model: Model, kept: int, reps: int) -> None:
    if kept < _FEWEST_KEPT:
        raise UserError(
            f"{reps - kept:,} of the {reps:,} resamples could not estimate every coefficient, which leaves "
            f"too few. {why_rank_is_lost(model)}"
        )


def lost_notes(model: Model, lost: int, reps: int) -> Iterator[Note]:
    if lost:
        yield Note(
            f"{lost:,} of the resamples could not estimate every coefficient, and are left "
            f"out. {why_rank_is_lost(model) if lost > reps / 100 else ''}".strip()
        )


def bootstrap_fields(
    model: Model, own: Sequence[Field], low: Floats, high: Floats, bca: bool, between: Sequence[Field] = ()
) -> Iterator[Field]:
    """The model's `own` interval, and then the bootstrap's."""
    yield from (replace(end, key=f"model.{end.key}") for end in own)
    yield from between
    prefix, name = ("BCa", "BCa") if bca else ("Boot", "Bootstrap")
    sides = (("low", "lower"), ("high", "upper"))
    for end, (side, side_name) in zip(interval_fields(model.spec.level, low, high), sides, strict=True):
        yield replace(end, heading=heads.end_head(f"{prefix} {side}", f"{name} CI", side_name))


def units_text(model: Model) -> str:
    if isinstance(model, HasGroups):
        return f"{model.unit_count:,} groups of {model.coarsest.title}"
    return f"{model.unit_count:,} {f'clusters of {model.spec.cluster}' if model.spec.cluster else 'rows'}"


def by_unit(model: LinearModel) -> tuple[Basis, Units]:
    if model.clusters is None:
        return model.basis(), Units(model.n)
    sizes = np.bincount(model.clusters)
    return model.basis(np.argsort(model.clusters, kind="stable")), Units(model.n, np.cumsum(sizes) - sizes)


def why_rank_is_lost(model: Model) -> str:
    """Names the level that the fewest rows or clusters hold, where resamples would often miss it."""
    if isinstance(model, HasGroups):
        return "Some coefficients rest on only a few groups, so the model's own intervals may be safer."
    rarest = []
    for index in model.schema.predictors:
        if levels := (variable := model.schema.variables[index]).levels:
            codes = model.design.variable(index)
            if model.clusters is not None:
                codes = np.unique(model.clusters * len(levels) + codes) % len(levels)
            counts = np.bincount(codes)
            rarest += [(int(counts[code]), levels[code], variable.label) for code in np.flatnonzero(counts)]
    unit = "row" if model.clusters is None else "cluster"
    count, level, label = min(rarest, default=(model.n, "", ""))
    if level and count < 10:
        return (
            f"The level “{level}” of {label} is in only {counted(count, unit)}"
            + advice(": merge rare levels")
            + "."
        )
    return f"Some coefficients rest on only a few {unit}s" + advice(": use a smaller model") + "."


def clusters_argument(model: Model) -> str:
    cluster = model.spec.cluster
    return f", clusters = {r_value(cluster)}, data = {data_name(model.table)}" if cluster else ""


def refits_code(model: Model, reps: int) -> str:
    """Makes `refits`."""
    if isinstance(model, HasGroups):
        return (
            f"refits <- bootstrap_groups({model_name(model)}, "
            f"{reps}{', simulated = TRUE' * model.is_crossed})"
        )
    function = "bootstrap_refits" if isinstance(model, LinearModel) else "bootstrap_updates"
    return f"refits <- {function}({model_name(model)}, {reps}{clusters_argument(model)})"
