"""Baseline-category logits, as R's `multinom`: log P(Y = k) / P(Y = 0) = x′βₖ, in β₁, β₂, …"""

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import inner_products
from regdesk.engine.categorical.likelihood import Likelihood, Point


class Multinomial(Likelihood):
    """An offset is added to every logit."""

    @property
    def size(self) -> int:
        return self.basis.rank * (self.category_count - 1)

    @property
    def reporting(self) -> Floats:
        return np.asarray(np.kron(np.eye(self.category_count - 1), self._to_columns), np.float64)

    def start(self) -> Floats:
        return np.zeros(self.size)

    def _logits(self, parameters: Floats, lines: Floats, offset: Floats | float) -> Floats:
        """A line for each category, measured from the likeliest so that none overflows."""
        logits = np.zeros((self.category_count, lines.shape[1]))
        logits[1:] = parameters.reshape(self.category_count - 1, -1) @ lines + offset
        logits -= logits.max(axis=0)
        return logits

    def probabilities(self, parameters: Floats, lines: Floats, offset: Floats | float = 0.0) -> Floats:
        odds = np.exp(self._logits(parameters, lines, offset))
        odds /= odds.sum(axis=0)
        return odds

    def _residuals(self, probabilities: Floats, rows: slice) -> Floats:
        """Observed minus fitted, weighted. A sum of the others keeps the digits that 1 − p would lose."""
        member = self.codes[rows] == np.arange(self.category_count)[:, None]
        others = probabilities * ~member
        return self.weighted((member * others.sum(axis=0) - others)[1:], rows)

    def _of_block(self, parameters: Floats, rows: slice) -> Point:
        lines, count, rank = self.lines(rows), self.category_count, self.basis.rank
        logits = self._logits(parameters, lines, self.offset_of(rows))
        probabilities = np.exp(logits)
        sums = probabilities.sum(axis=0)
        probabilities /= sums
        logs = logits[self.codes[rows], np.arange(len(sums))] - np.log(sums)
        gradient = inner_products(self._residuals(probabilities, rows), lines).ravel()

        if self.weights is not None:
            probabilities *= np.sqrt(self.weights[rows])
        spread = (probabilities[:, None] * lines).reshape(count * rank, -1)
        pairs = -inner_products(spread, spread).reshape(count, rank, count, rank)
        # p(1 − p) is the sum of p's products with the other probabilities.
        own = np.arange(count)
        pairs[own, :, own] = 0
        pairs[own, :, own] = -pairs.sum(axis=2)
        information = pairs[1:, :, 1:].reshape(self.size, self.size)
        return Point(parameters, float(self.weighted(logs, rows).sum()), gradient, information)

    def scores(self, parameters: Floats, rows: slice) -> Floats:
        lines = self.lines(rows)
        residuals = self._residuals(self.probabilities(parameters, lines, self.offset_of(rows)), rows)
        return (residuals[:, None] * lines).reshape(self.size, -1)

    def probability_gradients(
        self, parameters: Floats, lines: Floats, offset: Floats | float = 0.0
    ) -> Floats:
        probabilities = self.probabilities(parameters, lines, offset)
        by_logit = probabilities[:, None] * (np.eye(self.category_count)[:, 1:, None] - probabilities[1:])
        return np.asarray(by_logit[:, :, None] * lines).reshape(self.category_count, self.size, -1)

    @property
    def columns(self) -> Ints:
        return np.tile(self.basis.kept, self.category_count - 1)

    @property
    def margin_count(self) -> int:
        return self.category_count - 1

    def _rivals(self, which: int, codes: Ints) -> Ints:
        return (codes + which + 1) % self.category_count

    def margin(self, which: int, columns: Floats, codes: Ints) -> Floats:
        """The logit of the row's own category against one of the others."""
        categories = np.arange(1, self.category_count)[:, None]
        signs = 1.0 * (codes == categories) - (self._rivals(which, codes) == categories)
        return np.asarray(signs[:, None] * columns).reshape(self.size, -1)

    def ruled_out(self, endless: Mask) -> Mask:
        ruled_out = np.zeros((self.category_count, len(self.codes)), dtype=bool)
        for which, line in enumerate(endless):
            ruled_out[self._rivals(which, self.codes), np.arange(len(line))] = line
        return ruled_out
