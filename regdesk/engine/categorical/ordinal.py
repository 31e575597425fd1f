"""Proportional odds, as R's `polr`: logit P(Y ≤ k) = ζₖ − x′β. The parameters are β, then ζ.

A category between the cuts b < a has probability F(a) F(−b) (1 − exp(b − a)). Written so, nothing cancels in
the tails, and the last factor depends on the thresholds alone.
"""

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import inner_products
from regdesk.engine.categorical.likelihood import Likelihood, Point

# Stands for the cut beyond an end category: its tail area is nothing, yet no sum with it is undefined.
_ENDLESS = 1e300
# Beyond this a tail counts for nothing, and its products would be slow subnormal numbers.
_FARTHEST = 300.0


class Ordinal(Likelihood):
    @property
    def slope_count(self) -> int:
        return self.basis.rank - 1

    @property
    def size(self) -> int:
        return self.slope_count + self.category_count - 1

    @property
    def reporting(self) -> Floats:
        slopes, matrix = self.slope_count, np.eye(self.size)
        matrix[:slopes, :slopes] = self._to_columns[1:, 1:]
        matrix[slopes:, :slopes] = -self._to_columns[0, 1:]
        return matrix

    def start(self) -> Floats:
        below = np.cumsum(self.counts)[:-1]
        above = np.cumsum(self.counts[::-1])[-2::-1]
        middle = 0.0 if self.offset is None else np.average(self.offset, weights=self.weights)
        return np.concatenate([np.zeros(self.slope_count), np.log(below / above) + middle])

    def allows(self, parameters: Floats) -> bool:
        return super().allows(parameters) and bool((np.diff(parameters[self.slope_count :]) > 0).all())

    def latent(self, parameters: Floats, lines: Floats, offset: Floats | float) -> Floats:
        """x′β and the offset, measured from the same origin as the parameters' thresholds."""
        return parameters[: self.slope_count] @ lines[1:] + offset

    def _cuts(self, parameters: Floats) -> Floats:
        return np.concatenate([[-_ENDLESS], parameters[self.slope_count :], [_ENDLESS]])

    def _gaps(self, parameters: Floats) -> tuple[Floats, Floats]:
        """For each category, 1 − exp(b − a), and the derivative of its logarithm in a."""
        widths = np.diff(self._cuts(parameters))
        factors = -np.expm1(-widths)
        return factors, np.exp(-widths) / factors

    def _sides(self, parameters: Floats, lines: Floats, rows: slice) -> Floats:
        """Two lines: how far each row lies inside its category's upper cut, and its lower."""
        cuts, codes = self._cuts(parameters), self.codes[rows]
        latent = self.latent(parameters, lines, self.offset_of(rows))
        return np.array([cuts[1:].take(codes) - latent, latent - cuts.take(codes)])

    def _of_block(self, parameters: Floats, rows: slice) -> Point:
        lines, slopes = self.lines(rows), self.slope_count
        sides = self._sides(parameters, lines, rows)
        inside, outside = logistic_tails(sides)
        logs = np.log(inside[0] * inside[1]) + np.minimum(sides.min(axis=0) + _FARTHEST, 0)
        pulls = self.weighted(outside, rows)
        densities = pulls * inside
        member = (self.codes[rows] == np.arange(self.category_count)[:, None]).astype(np.float64)
        counts = self.weighted(member, rows).sum(axis=1)
        factors, pushes = self._gaps(parameters)

        by_cut = member[:-1] * densities[0] + member[1:] * densities[1]
        upper, lower = inner_products(pulls, member) + counts * pushes
        gradient = np.concatenate([inner_products(lines[1:], pulls[1] - pulls[0]), upper[:-1] - lower[1:]])
        stiffness = counts * pushes * (1 + pushes)
        between = np.diag(stiffness[1:-1], 1)
        scaled = lines[1:] * np.sqrt(densities[0] + densities[1])
        information = np.empty((self.size, self.size))
        information[:slopes, :slopes] = inner_products(scaled, scaled)
        information[slopes:, :slopes] = -inner_products(by_cut, lines[1:])
        information[:slopes, slopes:] = information[slopes:, :slopes].T
        information[slopes:, slopes:] = (
            np.diag(by_cut.sum(axis=1) + stiffness[:-1] + stiffness[1:]) - between - between.T
        )
        log_likelihood = self.weighted(logs, rows).sum() + counts @ np.log(factors)
        return Point(parameters, float(log_likelihood), gradient, information)

    def scores(self, parameters: Floats, rows: slice) -> Floats:
        lines, codes = self.lines(rows), self.codes[rows]
        pulls = logistic_tails(self._sides(parameters, lines, rows))[1]
        upper, lower = pulls + self._gaps(parameters)[1][codes]
        member = codes == np.arange(self.category_count)[:, None]
        by_cut = member[:-1] * upper - member[1:] * lower
        return self.weighted(np.vstack([lines[1:] * (pulls[1] - pulls[0]), by_cut]), rows)

    def _cumulative(self, parameters: Floats, lines: Floats, offset: Floats | float) -> tuple[Floats, Floats]:
        return logistic_tails(self._cuts(parameters)[:, None] - self.latent(parameters, lines, offset))

    def probabilities(self, parameters: Floats, lines: Floats, offset: Floats | float = 0.0) -> Floats:
        below, above = self._cumulative(parameters, lines, offset)
        return below[1:] * above[:-1] * self._gaps(parameters)[0][:, None]

    def probability_gradients(
        self, parameters: Floats, lines: Floats, offset: Floats | float = 0.0
    ) -> Floats:
        below, above = self._cumulative(parameters, lines, offset)
        densities = below * above
        gradients = np.zeros((self.category_count, self.size, lines.shape[1]))
        gradients[:, : self.slope_count] = (densities[:-1] - densities[1:])[:, None] * lines[1:]
        for cut, density in enumerate(densities[1:-1]):
            gradients[cut, self.slope_count + cut] = density
            gradients[cut + 1, self.slope_count + cut] = -density
        return gradients

    @property
    def columns(self) -> Ints:
        return np.append(self.basis.kept[1:], np.zeros(self.category_count - 1, dtype=np.intp))

    @property
    def margin_count(self) -> int:
        return 2

    def margin(self, which: int, columns: Floats, codes: Ints) -> Floats:
        """Below the upper cut, then above the lower. An end category gives its one margin twice."""
        upper = codes == 0 if which else codes < self.category_count - 1
        cuts = np.where(upper, codes, codes - 1) == np.arange(self.category_count - 1)[:, None]
        return np.vstack([-columns[1:], cuts]) * np.where(upper, 1.0, -1.0)

    def ruled_out(self, endless: Mask) -> Mask:
        categories = np.arange(self.category_count)[:, None]
        return np.asarray(endless[0] & (categories > self.codes) | endless[1] & (categories < self.codes))


def logistic_tails(values: Floats) -> tuple[Floats, Floats]:
    """F(x) and F(−x), each to full relative precision."""
    odds = np.exp(np.clip(values, -_FARTHEST, _FARTHEST))
    above = 1 / (1 + odds)
    odds *= above
    return odds, above
