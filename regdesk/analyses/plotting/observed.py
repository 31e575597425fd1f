"""The data on a fit plot: rows, means of replicates, or shares among similar rows."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.marginal.margin_plots import BESIDE
from regdesk.analyses.plotting.slices import Slices, nearest
from regdesk.engine.arrays import Floats, ratio, sums_by
from regdesk.engine.blocks import row_blocks
from regdesk.engine.distributions import t_critical
from regdesk.engine.roc import Ranking
from regdesk.models.predictors import estimates_at, values_in
from regdesk.results.plots import Colour, Ink, Intervals, Layer, Points
from regdesk.results.wording import level_text
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_SHARES, _FEWEST_IN_SHARE = 10, 8
_MOST_MEANS = 2000
_BESIDE_FIT = 0.25


@dataclass(frozen=True, eq=False)
class Observed:
    slices: Slices
    replicates: str
    """'points', or what the whiskers of a mean show: 'sd', 'se' or 'ci'."""
    adjust: bool

    @cached_property
    def _x(self) -> Floats:
        slices = self.slices
        if not slices.is_grouped:
            return slices.x
        beside: Floats = BESIDE * (slices.line_of_case - (slices.count - 1) / 2)
        return np.where(np.isnan(slices.x), np.nan, beside + nearest(slices.places, slices.x))

    @property
    def _is_chance(self) -> bool:
        return self.slices.model.outcome_scale.is_chance

    @property
    def _is_adjusted(self) -> bool:
        return self.adjust and self.slices.moves_cases and not self._is_chance

    @cached_property
    def _y(self) -> Floats:
        """Adjusted, each case is as far from its line as it is from its own prediction.

        For counts and amounts, which cannot pass below zero, that distance is a ratio.
        """
        slices, model = self.slices, self.slices.model
        if not self._is_adjusted:
            return model.frame.observed
        predictors, moved = slices.grid.predictors, []
        for block in row_blocks(model.n, max(model.design.width, model.rank)):
            checkpoint()
            own = {name: values_in(each.source, model.rows[block]) for name, each in predictors.items()}
            there = slices.values_at(slices.x[block], slices.line_of_case[block])
            before, after = (estimates_at(model, predictors, at)[""].values for at in (own, there))
            y = model.frame.observed[block]
            moved.append(y + (after - before) if model.outcome_scale.is_linear else y * ratio(after, before))
        return np.concatenate(moved)

    @cached_property
    def _shows_means(self) -> bool:
        if self.replicates == "points" or self._is_chance:
            return False
        return len(np.unique(self._x + 1j * self.slices.line_of_case)) < min(len(self._x), _MOST_MEANS)

    @property
    def _shows_rows(self) -> bool:
        """Zeros and ones say nothing beside groups, or for several categories at once."""
        if self._is_chance:
            return not self.slices.model.outcome_scale.categories and not (
                self.slices.is_grouped and self._shows_shares
            )
        return not self._shows_means

    @cached_property
    def _shows_shares(self) -> bool:
        model = self.slices.model
        if not self._is_chance or model.outcome_scale.categories:
            return self._is_chance
        return self.slices.is_grouped or not (model.frame.observed % 1).any()

    def layers(self, category: str = "", colour: Colour = Ink.FIT) -> Iterator[Layer]:
        """`colour` is that of the fit, where there is only one line."""
        slices = self.slices
        if self._shows_rows:
            yield self.rows()
        for line in range(slices.count * (self._shows_means or self._shows_shares)):
            cases = np.flatnonzero((slices.line_of_case == line) & ~np.isnan(self._x))
            if len(cases) and self._shows_means:
                yield self._means(self._x[cases], self._y[cases], line if slices.split else Ink.DATA)
            elif len(cases):
                observed, weights = slices.model.responses[category], slices.model.frame.weights
                sizes = np.ones(len(cases)) if weights is None else weights[cases]
                yield from self._shares(
                    self._x[cases], observed[cases], sizes, line if slices.split else colour
                )

    def rows(self) -> Points:
        slices, weights = self.slices, self.slices.model.frame.weights
        if slices.split:
            return Points(self._x, self._y, slices.model.rows, groups=slices.line_of_case)
        sizes = (
            weights / weights.max() if self._is_chance and weights is not None and np.ptp(weights) else None
        )
        return Points(self._x, self._y, slices.model.rows, sizes)

    def _means(self, x: Floats, y: Floats, colour: Colour) -> Intervals:
        places, group, counts = np.unique(x, return_inverse=True, return_counts=True)
        means = sums_by(group, y) / counts
        df = np.where(counts > 1, counts - 1.0, np.nan)
        margins = np.sqrt(sums_by(group, (y - means[group]) ** 2) / df)
        if self.replicates != "sd":
            margins /= np.sqrt(counts)
        if self.replicates == "ci":
            margins *= t_critical(self.slices.model.spec.level, df)
        # On an axis of groups the fit has whiskers too.
        places += _BESIDE_FIT * self.slices.is_grouped
        return Intervals(places, means, means - margins, means + margins, upright=True, colour=colour)

    def _shares(self, x: Floats, observed: Floats, sizes: Floats, colour: Colour) -> Iterator[Points]:
        events = observed * sizes
        if self.slices.is_grouped:
            group = np.unique(x, return_inverse=True)[1]
        elif (count := min(_MOST_SHARES, len(x) // _FEWEST_IN_SHARE)) > 1:
            group = Ranking.of(x, events, sizes - events).groups(count)
        else:
            return
        totals = sums_by(group, sizes)
        middles, shares = (sums_by(group, each) / totals for each in (x * sizes, events))
        yield Points(middles, shares, sizes=np.full(len(totals), 0.6), noun="Group", colour=colour)

    def caption(self) -> Iterator[str]:
        """What a reader of the plot alone must know."""
        if self._shows_means:
            whiskers = {"sd": "SD", "se": "SE", "ci": f"{level_text(self.slices.model.spec.level)} CI"}
            dots = "Dots to the right" if self.slices.is_grouped else "Dots"
            yield f"{dots}: mean ± {whiskers[self.replicates]}"
        if self._shows_shares:
            yield "Large dots: observed shares"
        if self.slices.model.spec.imputations:
            yield "Rows with gaps are not drawn"
        if self.slices.moves_cases:
            yield "Data are adjusted to match" if self._is_adjusted else "Data are not adjusted"

    def words(self) -> Iterator[str]:
        slices = self.slices
        if self._is_chance and self._shows_rows:
            yield "Each point is a row, at 1 for the event and 0 otherwise, or at its share of events."
        if self._shows_shares:
            among = "in each group" if slices.is_grouped else f"among rows of similar {slices.across}"
            yield f"The large dots are the shares observed {among}."
        if self.replicates != "points" and not self._shows_means and not self._is_chance:
            yield f"The rows are shown singly, as {slices.across} has too few replicates or too many values."
        yield from self.adjustment_words()

    def adjustment_words(self) -> Iterator[str]:
        if self._is_adjusted:
            yield (
                "The data are moved to where the model says they would lie with the other predictors at the "
                "line's values, so their heights are not the measured ones."
            )
        elif self.slices.moves_cases:
            yield (
                "The data are not adjusted for the other predictors, so they may lie off the fit even if it "
                "is right."
            )
