"""Logistic and Poisson mixed models, by maximum likelihood."""

from collections.abc import Callable
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.mixed.laplace import Laplace, Rows
from regdesk.engine.mixed.quadrature import Quadrature
from regdesk.engine.mixed.search import Slope, Unsettled, curvature, minimum, root_of_inverse
from regdesk.engine.mixed.structure import Structure, packed, rescaled
from regdesk.support.records import dataclass

_NODES = (5, 15, 25, 50, 100)
_SAME = 1e-6
_ROUGHLY = 1e-3
_SETTLED = 1e-8
_LARGEST_SPREAD = 100.0


@dataclass(frozen=True, eq=False)
class Surface:
    """A deviance, as a function of each term's Λ and then the free parameters."""

    at: Callable[[Floats], Slope]
    hessian: Callable[[Slope, Floats], Floats]
    exact_hessian: Callable[[Slope, Floats], Floats]
    nodes: int
    """Of quadrature. Laplace's approximation has one."""


class GeneralisedProblem:
    def __init__(self, structure: Structure, rows: Rows) -> None:
        self.structure, self.rows = structure, rows
        self.weight = float(rows.terms(rows.start).expected.mean())

    def chart(self, parameters: Floats, snap: bool = False) -> tuple[Floats, Floats]:
        if np.abs(parameters[: self.structure.size]).max() > _LARGEST_SPREAD:
            raise Unsettled
        return self.structure.chart(parameters, self.weight, snap)

    def surface(self, nodes: int) -> Surface:
        """A fresh one, since it remembers its last modes."""
        if nodes > 1:
            return _by_quadrature(Quadrature(self.structure.terms[0], self.rows), nodes)
        laplace = Laplace(self.structure, self.rows)
        return Surface(laplace.at, laplace.rough_hessian, partial(curvature, laplace.at, exactly=True), 1)

    def best(self, by_quadrature: bool) -> tuple[Surface, Slope]:
        """Quadrature takes more nodes until they no longer move the estimates."""
        parameters = self._first()
        if by_quadrature:
            quadrature = Quadrature(self.structure.terms[0], self.rows)
            for nodes in _NODES:
                surface, before = _by_quadrature(quadrature, nodes), parameters
                settled = _ROUGHLY if nodes == _NODES[0] else _SETTLED
                found = minimum(surface.at, self.chart, surface.at(parameters), surface.hessian, settled)
                if np.abs((parameters := found.parameters) - before).max() < _SAME and nodes > _NODES[0]:
                    break
        else:
            surface = self.surface(1)
            found = minimum(surface.at, self.chart, surface.at(parameters), surface.hessian, _SETTLED)
        snapped = self.chart(found.parameters, snap=True)[0]
        return surface, found if np.array_equal(snapped, found.parameters) else surface.at(snapped)

    def _first(self) -> Floats:
        factors, free = [np.eye(term.width) for term in self.structure.terms], np.zeros(len(self.rows.design))
        mode = Laplace(self.structure, self.rows).mode(packed(factors, free))
        pairs = zip(factors, mode.solved.information, mode.pulls, strict=True)
        return packed([rescaled(each, due, pull @ pull.T) for each, due, pull in pairs], free)


def _by_quadrature(quadrature: Quadrature, nodes: int) -> Surface:
    hessian = partial(quadrature.hessian, nodes)
    return Surface(partial(quadrature.at, nodes), hessian, hessian, nodes)


def information_triangle(hessian: Floats, count: int) -> Floats:
    """R, with R′R the information on the last `count` parameters that is left when the others are unknown."""
    split = len(hessian) - count
    shared = hessian[split:, :split] @ root_of_inverse(hessian[:split, :split])
    try:
        return np.asarray(np.linalg.cholesky((hessian[split:, split:] - shared @ shared.T) / 2), np.float64).T
    except np.linalg.LinAlgError:
        raise Unsettled from None
