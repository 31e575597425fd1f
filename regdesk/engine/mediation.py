"""Direct and indirect effects in resamples, from the cross-products of the fit that has every column.

With P the inverse of X′X, the slopes of the mediators on the other columns are -P[others, m] P[m, m]⁻¹. So
the mediators' own regressions need no pass over the rows, and see the very same resamples.
"""

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.basis import Basis
from regdesk.engine.bootstrap import resampled_products, solve_resamples
from regdesk.engine.resampling import Units


def resampled_effects(basis: Basis, units: Units, x: Ints, mediators: Ints, reps: int, seed: int) -> Floats:
    """For each resample that keeps the rank and each column of x: the direct effect, then each indirect one.

    The fit has no aliased column.
    """
    fit, batches = basis.fit, []
    # Each mediator in a unit of its own, so that P[m, m] is near a correlation matrix.
    sizes = np.linalg.norm(fit.root_covariance[mediators], axis=1)
    directions = fit.root_covariance[mediators] / sizes[:, None]
    for products, row_counts in resampled_products(basis, units, reps, seed):
        kept, steps, _ = solve_resamples(products, row_counts)
        slopes = fit.coefficients + steps @ fit.root_covariance.T
        inverse = np.linalg.solve(products[kept, :-1, :-1], directions.T[None])
        across = (fit.root_covariance[x] @ inverse).swapaxes(1, 2)
        first_paths = -np.linalg.solve(directions @ inverse, across).swapaxes(1, 2)
        indirect = first_paths * (slopes[:, mediators] / sizes)[:, None]
        batches.append(np.concatenate([slopes[:, x, None], indirect], axis=2))
    return np.concatenate(batches)
