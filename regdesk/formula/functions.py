"""The fixed table of functions that an expression may call. Parameters carry R's names."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar, cast

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.formula import recoding
from regdesk.formula.values import (
    FALSE,
    TRUE,
    Items,
    Matrix,
    Numbers,
    SideBySide,
    TooFewValues,
    Truths,
    Value,
    constant_of,
    factor_of,
    gaps_of,
    numbers_of,
)
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

STATISTICS = ("mean", "median", "sd", "min", "max", "sum")
"""These pass over gaps here, and in R only when asked."""
ROW_NUMBERS = "seq_along({})"
T = TypeVar("T")

MOST_DEGREE = 25


@dataclass(frozen=True)
class Learner:
    """Lets one call learn from the data once (a mean, say) and reuse that on new rows."""

    memory: dict[str, Any]
    key: Callable[[], str]
    table: Table

    def learn(self, data: Floats, lesson: Callable[[Floats], T]) -> T:
        key = self.key()
        if key not in self.memory:
            known = self.table.cases(np.isfinite(data)) if data.ndim else ()
            if not len(known):
                raise TooFewValues("This needs a variable that has some values.")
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


def _round(_: Learner, /, x: Value, digits: Value = FALSE) -> Value:
    """As R 4 does: the nearer of the two candidates as they are stored, and the even one at a tie."""
    data, unit = numbers_of(x), np.float64(10) ** np.floor(constant_of(digits, "digits") + 0.5)
    scaled = data * unit
    down, up = np.floor(scaled) / unit, np.ceil(scaled) / unit
    goes_up = np.where(up - data == data - down, np.floor(scaled) % 2 == 1, up - data < data - down)
    return Numbers(np.where(np.abs(scaled) < 1e15, np.where(goes_up, up, down), data))


def _extreme(with_gaps: np.ufunc, without_gaps: np.ufunc) -> Function:
    def extreme(_: Learner, /, x: Value, *others: Value, na_rm: Value = FALSE) -> Value:
        pick = without_gaps if constant_of(na_rm, "na.rm") else with_gaps
        return Numbers(reduce(pick, map(numbers_of, others), numbers_of(x)))

    return extreme


def _row_totals(columns: Value, na_rm: Value) -> tuple[Floats, Floats]:
    """Each row's sum, and how many values went into it."""
    if not isinstance(columns, SideBySide):
        raise UserError("Put the variables inside cbind, as in rowMeans(cbind(a, b, c)).")
    skip_gaps = bool(constant_of(na_rm, "na.rm"))
    total, count = np.zeros(()), np.zeros(())
    for data in map(numbers_of, columns.values):
        checkpoint()
        skipped = np.isnan(data) & skip_gaps
        total, count = total + np.where(skipped, 0, data), count + ~skipped
    return total, count


def _is_na(learner: Learner, /, x: Value) -> Value:
    if isinstance(x, SideBySide):
        return SideBySide(tuple(_is_na(learner, each) for each in x.values))
    return Truths(gaps_of(x).astype(np.float64))


def _seq_along(learner: Learner, /, x: Value) -> Value:
    table = learner.table
    if counting := table.frequency_column:
        raise UserError(f"The rows cannot be numbered while each stands for {counting.name} cases.")
    if not np.ndim(gaps_of(x)):
        raise UserError("Put any variable between the brackets.")
    return Numbers(np.arange(1.0, table.row_count + 1))


def _scale(learner: Learner, /, x: Value, center: Value = TRUE, scale: Value = TRUE) -> Value:
    given_centre, given_unit = constant_of(center, "center"), constant_of(scale, "scale")

    def lesson(known: Floats) -> tuple[float, float]:
        centre = given_centre * float(known.mean()) if isinstance(center, Truths) else given_centre
        if not isinstance(scale, Truths):
            return centre, given_unit
        if given_unit and known.min() == known.max():
            raise TooFewValues("A variable with only one value cannot be standardised.")
        return centre, _root_mean_square(known - centre) if given_unit else 1.0

    centre, unit = learner.learn(numbers_of(x), lesson)
    return Numbers((numbers_of(x) - centre) / unit)


def _poly(learner: Learner, /, x: Value, degree: Value = TRUE, *, raw: Value = FALSE) -> Value:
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
    "tan": _elementwise(np.tan),
    "asin": _elementwise(np.arcsin),
    "floor": _elementwise(np.floor),
    "ceiling": _elementwise(np.ceil),
    "round": _round,
    "pmin": _extreme(np.minimum, np.fmin),
    "pmax": _extreme(np.maximum, np.fmax),
    "cbind": lambda _, /, first, *others: SideBySide((first, *others)),
    "rowSums": lambda _, /, x, na_rm=FALSE: Numbers(_row_totals(x, na_rm)[0]),
    "rowMeans": lambda _, /, x, na_rm=FALSE: Numbers(np.divide(*_row_totals(x, na_rm))),
    "scale": _scale,
    "poly": _poly,
    "factor": recoding.factor,
    "cut": recoding.cut,
    "ifelse": recoding.ifelse,
    "as.character": recoding.as_character,
    "as.numeric": recoding.as_numeric,
    "as.Date": recoding.as_date,
    "as.factor": lambda _, /, x: factor_of(x),
    "is.na": _is_na,
    "seq_along": _seq_along,
    "c": lambda _, /, *items: Items(items),
    "mean": _statistic(np.mean),
    "sum": _statistic(np.sum),
    "median": _statistic(np.median),
    "sd": _statistic(lambda known: _root_mean_square(known - known.mean())),
    "min": _statistic(np.min),
    "max": _statistic(np.max),
}
