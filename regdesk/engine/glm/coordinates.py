"""The design in coordinates where cross-products keep their digits: centred, and turned if collinear."""

from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import RowSource, read_block, row_blocks
from regdesk.engine.cholesky import invert_triangle
from regdesk.engine.least_squares import Fit, least_squares
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_INFLATION = 1000.0
_MOST_HELD_VALUES = 2_000_000
_MEDIAN_ROWS = 512
_SAMPLE_STEP = 17
"""A prime, so that the sample is unlikely to fall in step with the layout of an experiment."""
_FEWEST_SAMPLED = 3000


@dataclass(frozen=True, eq=False)
class _Sample:
    whole: RowSource
    step: int

    @property
    def row_count(self) -> int:
        return -(-self.whole.row_count // self.step)

    @property
    def width(self) -> int:
        return self.whole.width

    def fill(self, rows: slice, centres: Floats, out: Floats) -> None:
        spaced = slice(rows.start * self.step, rows.stop * self.step, (rows.step or 1) * self.step)
        self.whole.fill(spaced, centres, out)


def sample_step(design: RowSource) -> int:
    """Every so many rows tell enough of the whole to start from. 1 where the rows are few."""
    return _SAMPLE_STEP if design.row_count > _SAMPLE_STEP * max(_FEWEST_SAMPLED, 50 * design.width) else 1


def is_ill_conditioned(factor: Floats, inverse: Floats) -> bool:
    """Whether cross-products with this Cholesky factor could lose more than three digits."""
    inflation = np.square(inverse).sum(axis=1) * np.square(factor).sum(axis=0)
    return bool(inflation.max(initial=0) > _MOST_INFLATION)


@dataclass(frozen=True, eq=False)
class Coordinates:
    """A point has an entry for each kept column, and η = point @ block."""

    design: RowSource
    intercept: bool
    kept: Ints
    centres: Floats
    turn: Floats | None
    """Upper triangular: a block is turn' times the centred, kept columns."""
    loadings: Floats
    """Every centred column of the design, aliased or not, as a combination of a block's lines."""
    reach: Floats
    """The length of reach @ point is the root mean square of η over the rows."""

    @property
    def rank(self) -> int:
        return len(self.kept)

    @cached_property
    def blocks(self) -> list[slice]:
        return row_blocks(self.design.row_count, self.design.width + 4)

    @cached_property
    def _held(self) -> dict[int, Floats]:
        return {}

    def block(self, rows: slice) -> Floats:
        """One of `blocks`, transposed. Those of a small design are kept, and are then read-only."""
        if rows.start in self._held:
            return self._held[rows.start]
        block = self.unheld_block(rows)
        if self.design.row_count * self.rank <= _MOST_HELD_VALUES:
            block.flags.writeable = False
            self._held[rows.start] = block
        return block

    def unheld_block(self, rows: slice) -> Floats:
        return self.centred(rows) if self.turn is None else self.turn.T @ self.centred(rows)

    def centred(self, rows: slice) -> Floats:
        block = read_block(self.design, rows, self.centres)
        return block if self.rank == len(block) else block[self.kept]

    def typical_rows(self) -> Floats:
        """A few hundred, evenly spaced, as `centred` gives them."""
        return self.centred(_spaced(self.design))

    def sampled(self, step: int) -> "Coordinates":
        return replace(self, design=_Sample(self.design, step))

    def turned(self, factor: Floats, inverse: Floats) -> "Coordinates":
        """Those in which a point is `factor` times what it is in these."""
        turn = inverse if self.turn is None else self.turn @ inverse
        return replace(self, turn=turn, loadings=factor @ self.loadings, reach=self.reach @ inverse)

    def point_of(self, coefficients: Floats) -> Floats:
        known = np.nan_to_num(coefficients)
        known[:1] += self.centres @ known
        return self.loadings @ known

    def fit_at(self, point: Floats, factor: Floats, residuals: Floats, weights: Floats) -> Fit:
        """As least squares would give it. `factor` is the Cholesky factor of X'WX in these coordinates."""
        inverse, centred = invert_triangle(factor), point
        if self.turn is not None:
            inverse, centred = self.turn @ inverse, self.turn @ point
        coefficients = np.full(self.design.width, np.nan)
        coefficients[self.kept] = centred
        coefficients[:1] -= self.centres[self.kept] @ centred
        with np.errstate(over="ignore"):
            rss = float((weights * residuals) @ residuals)
        return Fit(
            coefficients,
            self.kept,
            residuals,
            rss,
            np.append(self.centres, 0.0),
            factor @ np.column_stack([self.loadings, point]),
            inverse,
            np.zeros(self.design.width),
        )


def _spaced(design: RowSource) -> slice:
    return slice(0, design.row_count, max(1, design.row_count // _MEDIAN_ROWS))


def coordinates_of(design: RowSource, intercept: bool) -> Coordinates:
    """Columns are aliased as least squares finds them. A sample of full rank settles that none is."""

    def shape_of(rows: RowSource) -> Fit:
        # Only the design's part of the fit is used. An outcome that nothing explains keeps it quick.
        return least_squares(rows, np.random.default_rng(0).random(rows.row_count), None, intercept)

    shape = shape_of(_Sample(design, sample_step(design)))
    if shape.rank < design.width and sample_step(design) > 1:
        shape = shape_of(design)
    kept, centres, inverse = shape.kept, shape.centres[:-1].copy(), shape.inverse_factor
    factor, root_count = shape.factor[:, :-1].copy(), np.sqrt(len(shape.residuals))
    if is_ill_conditioned(factor[:, kept], inverse):
        return Coordinates(design, intercept, kept, centres, inverse, factor, np.eye(len(kept)) / root_count)
    if intercept:
        # One wild value would drag a mean so far that the others lost their digits.
        medians = np.median(read_block(design, _spaced(design))[1:], axis=1)
        factor[0, 1:] += factor[0, 0] * (centres[1:] - medians)
        centres[1:] = medians
    loadings = invert_triangle(factor[:, kept]) @ factor
    loadings[:, kept] = np.eye(len(kept))
    return Coordinates(design, intercept, kept, centres, None, loadings, factor[:, kept] / root_count)
