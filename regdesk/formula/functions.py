"""The fixed table of functions that an expression may call. Parameters carry R's names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from regdesk.engine.arrays import Floats, Mask
from regdesk.errors import UserError
from regdesk.formula.values import (
    Items,
    Matrix,
    Numbers,
    Truths,
    Value,
    constant_of,
    factor_of,
    gaps_of,
    numbers_of,
)

T = TypeVar("T")

MOST_DEGREE = 25
_TRUE, _FALSE = Truths(np.array(1.0)), Truths(np.array(0.0))


@dataclass(frozen=True)
class Learner:
    """Lets one call learn from the data once (a mean, say) and reuse that on new rows."""

    memory: dict[str, Any]
    key: Callable[[], str]
    excluded: Mask | None

    def learn(self, data: Floats, lesson: Callable[[Floats], T]) -> T:
        key = self.key()
        if key not in self.memory:
            known = np.isfinite(data) if self.excluded is None else np.isfinite(data) & ~self.excluded
            if not data.ndim or not known.any():
                raise UserError("This needs a variable that has some values.")
            self.memory[key] = lesson(data[known])
        return cast(T, self.memory[key])


Function = Callable[..., Value]


def _elementwise(operation: Callable[[Floats], Floats]) -> Function:
    return lambda _, /, x: Numbers(operation(numbers_of(x)))


def _statistic(statistic: Callable[[Floats], Any]) -> Function:
    """Gaps are always left out, so R's `na.rm` is accepted and has nothing to do."""
    return lambda learner, /, x, *, na_rm=None: Numbers(np.asarray(learner.learn(numbers_of(x), statistic)))


def _root_mean_square(values: Floats) -> float:
    return float(np.sqrt(values @ values / np.float64(len(values) - 1)))


def _log(_: Learner, /, x: Value, base: Value | None = None) -> Value:
    if base is None:
        return Numbers(np.log(numbers_of(x)))
    number = constant_of(base, "The base")
    exact = {2.0: np.log2, 10.0: np.log10}.get(number)
    return Numbers(exact(numbers_of(x)) if exact else np.log(numbers_of(x)) / np.log(number))


def _scale(learner: Learner, /, x: Value, center: Value = _TRUE, scale: Value = _TRUE) -> Value:
    given_centre, given_unit = constant_of(center, "center"), constant_of(scale, "scale")

    def lesson(known: Floats) -> tuple[float, float]:
        centre = given_centre * float(known.mean()) if isinstance(center, Truths) else given_centre
        if not isinstance(scale, Truths):
            return centre, given_unit
        if given_unit and known.min() == known.max():
            raise UserError("A variable with only one value cannot be standardised.")
        return centre, _root_mean_square(known - centre) if given_unit else 1.0

    centre, unit = learner.learn(numbers_of(x), lesson)
    return Numbers((numbers_of(x) - centre) / unit)


def _poly(learner: Learner, /, x: Value, degree: Value = _TRUE, *, raw: Value = _FALSE) -> Value:
    data, highest = numbers_of(x), constant_of(degree, "The degree")
    if not (highest.is_integer() and 1 <= highest <= MOST_DEGREE):
        raise UserError(f"The degree must be a whole number from 1 to {MOST_DEGREE}.")
    if constant_of(raw, "raw"):
        return Matrix(np.stack([data**power for power in range(1, int(highest) + 1)]))
    centre, constant, steps = learner.learn(data, lambda known: _learn_polynomials(known, int(highest)))
    lines = np.full((len(steps) + 1, len(data)), constant)
    for power, (shares, norm) in enumerate(steps, start=1):
        lines[power] = ((data - centre) * lines[power - 1] - shares @ lines[:power]) / norm
    return Matrix(lines[1:])


def _learn_polynomials(known: Floats, degree: int) -> tuple[float, float, list[tuple[Floats, float]]]:
    """Orthonormal polynomials by Arnoldi's recurrence, which stays accurate at high degrees."""
    distinct = len(np.unique(known))
    if distinct <= degree:
        raise UserError(
            f"Degree {degree} needs at least {degree + 1} different values; there are {distinct}."
        )
    centre, constant = float(known.mean()), len(known) ** -0.5
    lines = np.full((degree + 1, len(known)), constant)
    steps = []
    for power in range(1, degree + 1):
        raised, earlier = (known - centre) * lines[power - 1], lines[:power]
        shares = earlier @ raised
        shares += earlier @ (raised - shares @ earlier)
        raised -= shares @ earlier
        norm = float(np.linalg.norm(raised))
        lines[power] = raised / norm
        steps.append((shares, norm))
    return centre, constant, steps


FUNCTIONS: dict[str, Function] = {
    "I": lambda _, /, x: x,
    "offset": _elementwise(np.asarray),
    "log": _log,
    "log2": _elementwise(np.log2),
    "log10": _elementwise(np.log10),
    "log1p": _elementwise(np.log1p),
    "exp": _elementwise(np.exp),
    "sqrt": _elementwise(np.sqrt),
    "abs": _elementwise(np.abs),
    "sin": _elementwise(np.sin),
    "cos": _elementwise(np.cos),
    "scale": _scale,
    "poly": _poly,
    "factor": lambda _, /, x: factor_of(x),
    "as.factor": lambda _, /, x: factor_of(x),
    "is.na": lambda _, /, x: Truths(gaps_of(x).astype(np.float64)),
    "c": lambda _, /, *items: Items(items),
    "mean": _statistic(np.mean),
    "median": _statistic(np.median),
    "sd": _statistic(lambda known: _root_mean_square(known - known.mean())),
    "min": _statistic(np.min),
    "max": _statistic(np.max),
}
