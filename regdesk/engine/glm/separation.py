"""Whether the likelihood has no peak, because some rows can be predicted perfectly.

That is so when a direction b has sᵢxᵢ′b ≥ 0 on every row, and > 0 on some, where sᵢ is the row's edge, and
xᵢ′b = 0 on rows at no edge. Linear programmes decide it, on a few rows at first and then on any that object.
"""

import numpy as np

from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import in_parallel, total
from regdesk.engine.glm.coordinates import Coordinates
from regdesk.support.errors import UserError

_TOLERANCE = 1e-10
_CLEAR_MARGIN = 1e-8
_ROWS_ADDED = 300
_MOST_COLUMNS_TRIED = 30


class Separated(UserError):
    def __init__(self, rows: Mask, columns: Ints) -> None:
        super().__init__("The predictors give the outcome of some rows exactly, so an estimate is infinite.")
        self.rows = rows
        """Those predicted perfectly."""
        self.columns = columns
        """Columns of the design that are enough to do so, with the intercept, which is not listed."""


def refuse_separation(coordinates: Coordinates, edges: Floats) -> None:
    if not (edges.any() and coordinates.rank):
        return
    search = _Search(coordinates, edges)
    allowed = np.ones(coordinates.rank, dtype=bool)
    rows, direction = search.separated(allowed)
    if not rows.any():
        return
    first = int(coordinates.intercept)
    allowed[first:] = direction[first:] > _TOLERANCE
    used = first + np.flatnonzero(allowed[first:])
    for column in used[np.argsort(direction[used])][:_MOST_COLUMNS_TRIED]:
        allowed[column] = False
        allowed[column] = search.separated(allowed)[0].sum() < rows.sum()
    raise Separated(rows, coordinates.kept[first:][allowed[first:]])


class _Search:
    def __init__(self, coordinates: Coordinates, edges: Floats) -> None:
        self.coordinates, self.edges = coordinates, edges
        self.scales = np.linalg.norm(coordinates.reach @ coordinates.loadings[:, coordinates.kept], axis=0)
        for column, sizes in enumerate(np.abs(coordinates.typical_rows())):
            if sizes.any():
                self.scales[column] = np.median(sizes[sizes > 0])
        self.constraints = np.zeros((0, coordinates.rank))
        self.constrained = np.zeros(len(edges), dtype=bool)

    def _signed(self, rows: slice) -> Floats:
        block = self.coordinates.centred(rows) / self.scales[:, None]
        sizes = np.abs(block).max(axis=0)
        return np.asarray(block * np.where(self.edges[rows] < 0, -1, 1) / np.where(sizes > 0, sizes, 1))

    def separated(self, allowed: Mask) -> tuple[Mask, Floats]:
        """Every row that the allowed columns can predict perfectly, and how much each column is used."""
        found, use = np.zeros(len(self.edges), dtype=bool), np.zeros(len(allowed))
        while (wanted := (self.edges != 0) & ~found).any():
            direction, margins = self._best(wanted, allowed)
            fresh = wanted & (margins > _CLEAR_MARGIN)
            if not fresh.any():
                break
            found, use = found | fresh, use + np.abs(direction)
        return found, use

    def _best(self, wanted: Mask, allowed: Mask) -> tuple[Floats, Floats]:
        """The direction with the largest sum of margins over the wanted rows, and every row's margin."""
        from scipy.optimize import linprog

        blocks = self.coordinates.blocks
        gain = total(in_parallel(lambda rows: self._signed(rows) @ wanted[rows], blocks))
        while True:
            solution = linprog(
                -gain / max(np.abs(gain).max(), 1.0),
                A_ub=-self.constraints,
                b_ub=np.zeros(len(self.constraints)),
                bounds=[(-1, 1) if free else (0, 0) for free in allowed],
                method="highs-ds",
                options={
                    "primal_feasibility_tolerance": _TOLERANCE,
                    "dual_feasibility_tolerance": _TOLERANCE,
                },
            )
            direction = np.zeros(len(allowed)) if solution.x is None else np.asarray(solution.x, np.float64)
            margins = self._margins(direction)
            objections = np.where(self.edges == 0, np.abs(margins), -margins)
            objecting = np.flatnonzero((objections > _TOLERANCE) & ~self.constrained)
            if not len(objecting):
                return direction, margins
            self._constrain(objecting[np.argsort(-objections[objecting])[:_ROWS_ADDED]])

    def _margins(self, direction: Floats) -> Floats:
        parts = in_parallel(lambda rows: direction @ self._signed(rows), self.coordinates.blocks)
        return np.concatenate(list(parts))

    def _constrain(self, places: Ints) -> None:
        chosen = np.zeros(len(self.edges), dtype=bool)
        chosen[places] = self.constrained[places] = True
        blocks = [rows for rows in self.coordinates.blocks if chosen[rows].any()]
        lines = np.vstack(list(in_parallel(lambda rows: self._signed(rows).T[chosen[rows]], blocks)))
        both_ways = -lines[self.edges[chosen] == 0]
        self.constraints = np.unique(np.vstack([self.constraints, lines, both_ways]), axis=0)
