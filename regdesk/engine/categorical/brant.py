"""Brant's (1990) test of proportional odds: do the logistic fits of each cut share their slopes?"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import in_parallel, inner_products, total
from regdesk.engine.categorical.newton import Maximum, NotConverged, inverse_root, maximise
from regdesk.engine.categorical.separation import Separated
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class CutSlopes:
    cuts: tuple[int, ...]
    """Those with a fit of their own. At any other, the predictors separate the rows below and above."""
    slopes: Floats
    """A row for each of `cuts`, in the fit's parameters."""
    covariance: Floats
    """Of the slopes, row after row."""
    reporting: Floats

    def reported(self) -> tuple[Floats, Floats]:
        """The slopes as coefficients, and their standard errors."""
        lines = np.kron(np.eye(len(self.cuts)), self.reporting)
        variances = (lines @ self.covariance * lines).sum(axis=1)
        return self.slopes @ self.reporting.T, np.sqrt(variances).reshape(self.slopes.shape)

    def test(self, places: Ints | None = None) -> tuple[float, int] | None:
        """Chi-square and df for some coefficients, or all. None where the covariance is not positive."""
        lines = np.eye(len(self.reporting))
        if places is not None:
            lines = np.linalg.qr(self.reporting[places].T).Q.T
        contrasts = np.kron(np.diff(np.eye(len(self.cuts)), axis=0), lines)
        try:
            whitened = (
                contrasts @ self.slopes.ravel() @ inverse_root(contrasts @ self.covariance @ contrasts.T)
            )
        except NotConverged:
            return None
        return float(whitened @ whitened), len(whitened)


def slopes_by_cut(fit: Maximum) -> CutSlopes | None:
    """For an ordinal fit. None without slopes, or with fewer than two cuts that can be fitted."""
    whole = fit.likelihood
    rank = whole.basis.rank

    def fit_at(cut: int) -> tuple[Maximum, Floats] | None:
        binary = replace(whole, codes=(whole.codes > cut).astype(np.intp))
        with suppress(Separated, NotConverged):
            one = maximise(binary, fit.coefficients[[*range(rank - 1), rank - 1 + cut]])
            if one.likelihood is not binary:
                one = Maximum(binary, binary.at(binary.parameters_of(one.coefficients)))
            return one, one.root[:-1] @ one.root.T
        return None

    found = [fit_at(cut) for cut in range(whole.category_count - 1)]
    fits = {cut: each[0] for cut, each in enumerate(found) if each}
    inverses = [each[1] for each in found if each]
    if len(fits) < 2 or rank < 2:
        return None

    def of_block(rows: slice) -> Floats:
        lines = whole.lines(rows)
        signed = np.vstack([lines[1:], -lines[:1]])
        tails = np.array(
            [
                one.likelihood.probabilities(one.parameters, lines, whole.offset_of(rows))
                for one in fits.values()
            ]
        )
        below, above = (tails.transpose(1, 0, 2)[:, :, None] * signed).reshape(2, -1, lines.shape[1])
        return inner_products(whole.weighted(below, rows), above)

    # Being above two cuts has the covariance P(below the lower) P(above the higher).
    products = total(in_parallel(of_block, whole.blocks))
    cut_of = np.arange(len(products)) // rank
    products = np.where(cut_of[:, None] <= cut_of, products, products.T)
    bread = np.hstack(
        [np.kron(unit[:, None], part) for unit, part in zip(np.eye(len(fits)), inverses, strict=True)]
    )
    slopes = np.array([one.parameters[:-1] for one in fits.values()])
    return CutSlopes(tuple(fits), slopes, bread @ products @ bread.T, whole.reporting[: rank - 1, : rank - 1])
