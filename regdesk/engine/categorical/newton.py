"""Maximum likelihood by Newton's method with the exact Hessian. Both log-likelihoods are concave."""

from contextlib import suppress

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import in_parallel, inner_products, sums_by_group, total
from regdesk.engine.categorical.likelihood import Likelihood, Point
from regdesk.engine.categorical.separation import refuse_separation
from regdesk.engine.cholesky import invert_triangle
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_STEPS_IN_ROUND = 14
_MOST_ROUNDS = 10
_MOST_HALVINGS = 60
_LONGEST_STEP = 10.0
_LEAST_INFORMATION = 1e-9
_ONLY_ROUNDING = 1e-13
_MOST_CONDITION = 1e4


class NotConverged(UserError):
    def __init__(self) -> None:
        super().__init__(
            "The fit did not settle, so there are no estimates. The predictors all but decide the category "
            "in some rows: use fewer predictors, or merge rare categories."
        )


@dataclass(frozen=True, eq=False)
class Maximum:
    """A converged fit. In its whitened coordinates the information is the identity.

    Its likelihood may have another basis than the one that was given.
    """

    likelihood: Likelihood
    point: Point

    @property
    def parameters(self) -> Floats:
        return self.point.parameters

    @property
    def log_likelihood(self) -> float:
        return self.point.log_likelihood

    @cached_property
    def coefficients(self) -> Floats:
        """For the kept columns only."""
        return self.likelihood.reporting @ self.parameters

    @cached_property
    def root(self) -> Floats:
        """Turns a step in whitened coordinates into one in the parameters."""
        return inverse_root(self.point.information)

    @cached_property
    def root_covariance(self) -> Floats:
        """T with T T' the covariance of the coefficients."""
        return self.likelihood.reporting @ self.root

    def scores(self, rows: slice) -> Floats:
        """Whitened, for one of the likelihood's blocks."""
        return self.root.T @ self.likelihood.scores(self.parameters, rows)

    def score_products(self, clusters: Ints | None = None) -> Floats:
        """The sandwich covariance in whitened coordinates, with no small-sample factor."""
        if clusters is not None:
            sums = sums_by_group(self.scores, clusters, self.likelihood.blocks)
            return sums.T @ sums

        def of_block(rows: slice) -> Floats:
            scores = self.scores(rows)
            return inner_products(scores, scores)

        return total(in_parallel(of_block, self.likelihood.blocks))


def maximise(likelihood: Likelihood, coefficients: Floats | None = None) -> Maximum:
    """From a warm start, if given. Raises `Separated` where no maximum exists, or else `NotConverged`.

    Under separation Newton's steps never shrink, until rounding swamps the information in their direction.
    So a prompt, well-determined end shows that a maximum exists. Only other fits need the linear programme.
    """
    point = likelihood.at(
        likelihood.start() if coefficients is None else likelihood.parameters_of(coefficients)
    )
    point, settled = _newton(likelihood, point)
    least, most = np.linalg.eigvalsh(point.information)[[0, -1]]
    if settled and least > _LEAST_INFORMATION * likelihood.counts.sum():
        if most < _MOST_CONDITION * least:
            return Maximum(likelihood, point)
    else:
        refuse_separation(likelihood)
    for _ in range(_MOST_ROUNDS):
        coefficients = likelihood.reporting @ point.parameters
        likelihood = likelihood.refocused(point.parameters)
        point, settled = _newton(likelihood, likelihood.at(likelihood.parameters_of(coefficients)))
        if settled and np.linalg.eigvalsh(point.information)[0] > _ONLY_ROUNDING * likelihood.counts.sum():
            return Maximum(likelihood, point)
    raise NotConverged


def _newton(likelihood: Likelihood, point: Point) -> tuple[Point, bool]:
    """Where a round of steps leads, and whether that is the maximum."""
    last = np.inf
    with suppress(NotConverged):
        for _ in range(_STEPS_IN_ROUND):
            root = inverse_root(point.information)
            step = root @ (point.gradient @ root)
            size = np.abs(step).max() / (1 + np.abs(point.parameters).max())
            # Each step squares the error, so one that follows a tiny step is only rounding.
            if size < 1e-13 or max(size, last) < 1e-9:
                return point, True
            point, last = climb(likelihood, point, step), size
    return point, False


def climb(likelihood: Likelihood, point: Point, step: Floats, least: float | None = None) -> Point:
    """Halve the step until the log-likelihood is no lower than `least`, or than it is now."""
    least = point.log_likelihood if least is None else least
    step = step / max(1.0, np.abs(step).max() / (_LONGEST_STEP + np.abs(point.parameters).max()))
    for _ in range(_MOST_HALVINGS):
        trial = likelihood.at(point.parameters + step)
        if trial.log_likelihood >= least - 1e-12 * abs(least):
            return trial
        step = step / 2
    raise NotConverged


def inverse_root(information: Floats) -> Floats:
    """R with R R' the inverse."""
    try:
        return invert_triangle(np.asarray(np.linalg.cholesky(information), np.float64).T)
    except np.linalg.LinAlgError:
        raise NotConverged from None
