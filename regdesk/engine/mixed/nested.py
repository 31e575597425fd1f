"""Groupings that each lie within the next, eliminated from the innermost outwards."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import inner_products
from regdesk.engine.mixed.system import (
    Effects,
    Solved,
    System,
    as_rows,
    conditional_covariance,
    inner,
    outer,
    product,
    quadratic_forms,
    times,
    triangles,
    whitened,
)
from regdesk.support.records import dataclass


@dataclass(frozen=True, eq=False)
class Nested:
    tiers: Sequence[Effects]
    parents: Sequence[Ints]
    """For each tier but the last, its groups' places in the next."""

    def system(self, others: Floats, root_weights: Floats | None) -> System:
        """The one pass over the rows. It leaves a few rows for each group."""
        lines = np.vstack([*(tier.columns for tier in self.tiers), others])
        if root_weights is not None:
            lines[: -len(others)] *= root_weights
        reduced = []
        for tier in self.tiers:
            reduced.append(triangles(lines, tier.groups, tier.count, tier.width))
            lines = lines[tier.width :]
        return partial(self._solve, reduced, inner_products(lines, lines))

    def _solve(self, reduced: Sequence[Floats], within: Floats, factors: Sequence[Floats]) -> Solved:
        log_determinant, eliminated = 0.0, []
        lines, groups = np.zeros((0, 0)), np.zeros(0, np.intp)
        for place, (tier, rows, factor) in enumerate(zip(self.tiers, reduced, factors, strict=True)):
            own_groups = np.tile(np.arange(tier.count), tier.width)
            if place:
                lines = np.hstack([lines, as_rows(rows)])
                groups = np.concatenate([self.parents[place - 1].take(groups), own_groups])
                rows = triangles(lines, groups, tier.count, tier.width)
            rows, gain = whitened(rows, factor)
            log_determinant += gain
            eliminated.append(inner(rows[:, : tier.width], rows))
            passed_on = as_rows(rows[:, tier.width :])
            lines = np.hstack([lines[tier.width :], passed_on]) if place else passed_on
            groups = np.concatenate([groups, own_groups])
        return self._back(log_determinant, within + inner_products(lines, lines), eliminated, factors)

    def _back(
        self,
        log_determinant: float,
        products: Floats,
        eliminated: Sequence[Floats],
        factors: Sequence[Floats],
    ) -> Solved:
        """From the outside in, carrying the means and covariance of the effects of the groups above."""
        scores, blocks = list[Floats](), list[Floats]()
        count = self.tiers[-1].count
        means, covariance = np.zeros((0, len(products), count)), np.zeros((0, 0, count))
        with_above = np.zeros((0, 0, count))

        def joined(place: int) -> Floats:
            """The covariance of this tier's effects and those above."""
            prior = factors[place] @ factors[place].T
            own, cross = conditional_covariance(factors[place], blocks[0]), -times(prior, with_above)
            return np.vstack([np.hstack([own, cross]), np.hstack([cross.swapaxes(0, 1), covariance])])

        for place in reversed(range(len(self.tiers))):
            width, lines = self.tiers[place].width, eliminated[place]
            block = lines[:, :width]
            score = lines[:, -len(products) :]
            above = lines[:, width : -len(products)]
            if place < len(self.parents):
                means = np.vstack([times(factors[place + 1] @ factors[place + 1].T, scores[0]), means])
                means, covariance = (
                    each.take(self.parents[place], axis=2) for each in (means, joined(place + 1))
                )
                with_above = product(above, covariance)
                block, score = block - outer(with_above, above), score - product(above, means)
            else:
                with_above = above
            scores.insert(0, score)
            blocks.insert(0, block)

        def row_variances() -> Floats:
            columns = np.vstack([tier.columns for tier in self.tiers])
            return quadratic_forms(joined(0), self.tiers[0].groups, columns)

        return Solved(
            log_determinant,
            products,
            scores,
            [block.sum(axis=2) @ factor for block, factor in zip(blocks, factors, strict=True)],
            lambda: list(map(conditional_covariance, factors, blocks)),
            row_variances,
        )
