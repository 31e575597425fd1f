"""The bootstrap of a model that has to be fitted afresh to each resample."""

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.bootstrap import Refits, acceleration
from regdesk.engine.resampling import random_stream
from regdesk.models.model import Model
from regdesk.models.random_effects import HasGroups
from regdesk.support.errors import UserError
from regdesk.support.progress import portion

_MOST_FAILING = 0.01
"""Resamples with no finite estimates are the most extreme, so leaving out more would narrow the intervals."""
_JACKKNIFE_GROUPS = 200


def _units(model: Model) -> Ints:
    if isinstance(model, HasGroups):
        return model.coarsest.codes
    return np.arange(model.n) if model.clusters is None else model.clusters


def _with_units(model: Model, counts: Ints) -> Model:
    """Fitted again with each row, cluster or group so many times."""
    if isinstance(model, HasGroups):
        return model.on_drawn_groups(counts)
    return model.on_cases(np.repeat(np.arange(model.n), counts[_units(model)]))


def _resampled(model: Model, random: np.random.Generator) -> Model:
    if isinstance(model, HasGroups) and model.is_crossed:
        return model.on_simulated(random)
    count = model.unit_count
    return _with_units(model, np.bincount(random.integers(count, size=count), minlength=count))


def _moves(model: Model, refit: Model) -> Floats:
    """Of the estimable coefficients."""
    return (refit.coefficients - model.coefficients)[model.estimable]


def refitted_resamples(model: Model, reps: int, seed: int) -> Refits:
    random, failed = random_stream(seed), 0
    moves = np.full((reps, model.rank), np.nan)
    for done in range(reps):
        try:
            with portion(done / reps, (done + 1) / reps):
                moves[done] = _moves(model, _resampled(model, random))
        except UserError as error:
            if (failed := failed + 1) > _MOST_FAILING * reps:
                raise UserError(
                    f"The bootstrap would mislead: {failed:,} of the first {done + 1:,} resamples cannot be "
                    "fitted, and leaving them out would make the intervals too narrow. Use the model's own "
                    f"confidence intervals, or fewer predictors. Of one such resample: {error}"
                ) from None
    kept = moves[~np.isnan(moves).any(axis=1)]
    # Each coefficient in its own unit, so that the solution keeps its digits.
    sizes = np.linalg.norm(model.root_covariance, axis=1)
    steps = np.linalg.solve(model.root_covariance / sizes[:, None], (kept / sizes).T).T
    return Refits(np.asarray(steps, np.float64), None, reps - len(kept))


def jackknife_moves(model: Model) -> Floats:
    """From leaving out each unit, or where there are many, each of some groups of them. NaN if one fails."""
    groups = random_stream(0).permutation(model.unit_count) % _JACKKNIFE_GROUPS
    try:
        return np.array(
            [_moves(model, _with_units(model, (groups != out).astype(np.intp))) for out in np.unique(groups)]
        )
    except UserError:
        return np.full((1, model.rank), np.nan)


def jackknife_accelerations(model: Model) -> Floats:
    """BCa's constants."""
    if np.isnan(moves := jackknife_moves(model)).all():
        return np.full(model.rank, np.nan)
    influences = (moves.mean(axis=0) - moves) / np.linalg.norm(model.root_covariance, axis=1)
    return acceleration((influences**2).sum(axis=0), (influences**3).sum(axis=0))
