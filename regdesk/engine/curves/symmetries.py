"""Where several sets of parameters give the same typed curve, the one to report."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.curves.expression import Expression, Operation, Parameter, parts, with_parameters
from regdesk.engine.curves.problem import Problem, Shape, sum_of_squares


def canonical(problem: Problem, point: Floats) -> Floats:
    """Signs that do not matter are positive, and like terms rise by their first nonlinear parameter."""
    shape = problem.shape
    with np.errstate(all="ignore"):
        squares = sum_of_squares(problem.linearised(point[None], ())[0])[0]
        for index in np.flatnonzero((point < 0) & ~shape.linear):
            flipped = np.where(np.arange(shape.size) == index, -point, point)
            (flipped,), (residuals,) = problem.projected(flipped[None], shape.linear)
            if sum_of_squares(residuals) <= squares * (1 + 1e-9) and _is_allowed(shape, flipped):
                point = flipped
    return in_order_of(shape, point, np.arange(float(shape.size)))


def in_order_of(shape: Shape, point: Floats, model: Floats) -> Floats:
    """With like terms exchanged, so that their first nonlinear parameters rank as they do in `model`."""
    for terms in _like_terms(shape):
        ordered, places = point.copy(), np.array(terms)
        keys = places[:, shape.linear[places[0]].argmin()]
        ordered[places[np.argsort(model[keys], kind="stable")]] = point[places[np.argsort(point[keys])]]
        point = ordered if _is_allowed(shape, ordered) else point
    return point


def _is_allowed(shape: Shape, point: Floats) -> bool:
    return bool(((point >= shape.low) & (point <= shape.high)).all())


def _summands(node: Expression) -> list[Expression]:
    if isinstance(node, Operation) and node.name == "+":
        return [term for operand in node.operands for term in _summands(operand)]
    return [node]


def _like_terms(shape: Shape) -> list[list[list[int]]]:
    """Sets of terms that differ only in parameters of their own, each term as those parameters."""
    terms, alike = _summands(shape.curve), dict[Expression, list[list[int]]]()
    uses = [list(dict.fromkeys(p.index for p in parts(term) if isinstance(p, Parameter))) for term in terms]
    for term, used in zip(terms, uses, strict=True):
        own = [index for index in used if sum(index in each for each in uses) == 1]
        renumbered = [Parameter(-1 - own.index(k) if k in own else k) for k in range(shape.size)]
        if not shape.linear[own].all():
            alike.setdefault(with_parameters(term, renumbered), []).append(own)
    return [found for found in alike.values() if len(found) > 1]
