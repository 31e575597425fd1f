"""Powers and products of a variable far from zero, such as a Unix time, formed from its centre instead.

Raw, such columns agree in nearly all their digits, and what tells them apart is lost to rounding. Where the
model also holds every lower-order term, it is the same model from any origin. It is then fitted on powers of
x - centre, and Taylor's formula gives the coefficients of the raw powers.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.least_squares import Recoding
from regdesk.formula.schema import Schema, Term, Variable
from regdesk.formula.syntax import Call, Chain, Constant, Group, Node, variable_names
from regdesk.support.records import dataclass

_MOST_AMPLIFICATION = 1e4
"""Of rounding, by the distance from zero. Below it a column is left as it is, and keeps 12 digits."""
_LARGEST_POWER = 1e100
_MOST_CELLS = 20_000

Monomial = frozenset[tuple[Node, int]]
"""Each base with its exponent."""


def _product(monomials: Sequence[Monomial]) -> Monomial:
    exponents: Counter[Node] = Counter()
    for base, exponent in itertools.chain(*monomials):
        exponents[base] += exponent
    return frozenset((+exponents).items())


def _monomial(node: Node) -> Monomial:
    match node:
        case Group(inner) | Call("I", (inner,)):
            return _monomial(inner)
        case Chain((base, Constant(float(power))), ("^",)) if power.is_integer() and 1 <= power <= 100:
            return _product([_monomial(base)] * int(power))
        case Chain(operands, operators) if set(operators) == {"*"} and all(map(variable_names, operands)):
            return _product([_monomial(operand) for operand in operands])
    return frozenset([(node, 1)])


def monomials_of(variable: Variable) -> list[Monomial]:
    """One for each column of a numeric variable."""
    match variable.node:
        case Call("poly", (base, *_, Constant(True)), (*_, "raw")):
            return [_product([_monomial(base)] * power) for power in range(1, variable.width + 1)]
        case Call("poly"):
            # Each orthogonal polynomial stands as a base of its own, and is never far from zero.
            names = (Constant(f"{variable.label}{line}") for line in range(variable.width))
            return [frozenset([(name, 1)]) for name in names]
    return [_monomial(variable.node)]


@dataclass(frozen=True)
class _Column:
    monomial: Monomial
    factors: tuple[tuple[int, bool, int], ...]
    """For each categorical variable: its position, whether it has every level, and which of its lines."""


def _columns_of(schema: Schema, term: Term) -> Iterator[_Column]:
    choices: list[list[_Column]] = []
    for index, every_level in zip(term.variables, term.every_level, strict=True):
        variable = schema.variables[index]
        lines = range(len(variable.suffixes(every_level)))
        choices.append(
            [_Column(frozenset(), ((index, every_level, line),)) for line in lines]
            if variable.levels
            else [_Column(monomial, ()) for monomial in monomials_of(variable)]
        )
    # The first variable varies fastest.
    for parts in itertools.product(*reversed(choices)):
        factors = sorted(factor for part in parts for factor in part.factors)
        yield _Column(_product([part.monomial for part in parts]), tuple(factors))


def far_origins(
    schema: Schema, values_of: Callable[[Node], Floats]
) -> tuple[dict[Node, float], Recoding] | None:
    """The centre of each variable that needs one, and the way back. None where none does or may have one."""
    nodes = (schema.variables[index].node for index in schema.predictors)
    if not (any(len(term.variables) > 1 for term in schema.terms) or any(isinstance(n, Call) for n in nodes)):
        return None
    columns = [_Column(frozenset(), ())] * schema.intercept
    columns += [column for term in schema.terms for column in _columns_of(schema, term)]
    derivatives = {}
    for base, centre in _far_centres(columns, values_of).items():
        if (derivative := _derivative(schema, columns, base)) is not None:
            derivatives[base] = centre, derivative
    if not derivatives:
        return None
    step = sum((centre * derivative for centre, derivative in derivatives.values()), np.zeros(()))
    centres = {base: centre for base, (centre, _) in derivatives.items()}
    return centres, Recoding(_exponential(step), _exponential(-step))


def _far_centres(columns: Sequence[_Column], values_of: Callable[[Node], Floats]) -> dict[Node, float]:
    compound = {c.monomial for c in columns if len(c.factors) + sum(power for _, power in c.monomial) > 1}
    bases = dict.fromkeys(
        base for c in columns if c.monomial in compound for base, _ in c.monomial if variable_names(base)
    )
    distances, sizes, centres = {}, {}, {}
    for base in bases:
        values = values_of(base)
        low, high = float(values.min()), float(values.max())
        if 0 < high - low < math.inf:
            sizes[base] = math.log(max(-low, high))
            distances[base] = sizes[base] - math.log((high - low) / 2)
            # A centre of few bits keeps the differences, and the powers of whole numbers, exact.
            unit = 2.0 ** math.floor(math.log2((high - low) / 8))
            centres[base] = round((low + high) / 2 / unit) * unit

    def logarithm(monomial: Monomial, logs: Mapping[Node, float]) -> float:
        return sum(power * logs.get(base, 0.0) for base, power in monomial)

    if any(abs(logarithm(monomial, sizes)) > math.log(_LARGEST_POWER) for monomial in compound):
        return {}
    amplified = (each for each in compound if logarithm(each, distances) > math.log(_MOST_AMPLIFICATION))
    far = {base for monomial in amplified for base, _ in monomial}
    return {base: centre for base, centre in centres.items() if base in far}


def _derivative(schema: Schema, columns: Sequence[_Column], base: Node) -> Floats | None:
    """D such that the design's derivative in `base` is design @ D. None where it lacks a lower-order term."""
    places: dict[Monomial, list[int]] = {}
    for place, column in enumerate(columns):
        places.setdefault(column.monomial, []).append(place)
    derivative = np.zeros((len(columns), len(columns)))
    for monomial, higher in places.items():
        if power := dict(monomial).get(base):
            lower = places.get(_product([monomial, frozenset([(base, -1)])]), [])
            multiples = _multiples(schema, [columns[k] for k in lower], [columns[k] for k in higher])
            if multiples is None:
                return None
            derivative[np.ix_(lower, higher)] = power * multiples
    return derivative


def _multiples(schema: Schema, known: Sequence[_Column], wanted: Sequence[_Column]) -> Floats | None:
    """The categorical part of each wanted column as a combination of those of the known ones."""
    places = {column.factors: place for place, column in reversed(list(enumerate(known)))}
    if all(column.factors in places for column in wanted):
        return np.eye(len(known))[:, [places[column.factors] for column in wanted]]
    factors = sorted({index for column in (*known, *wanted) for index, _, _ in column.factors})
    if not known or math.prod(len(schema.variables[index].levels) for index in factors) > _MOST_CELLS:
        return None

    def in_cells(column: _Column) -> Floats:
        lines = {index: np.ones(len(schema.variables[index].levels)) for index in factors}
        for index, every_level, line in column.factors:
            variable = schema.variables[index]
            lines[index] = (variable.indicators if every_level else variable.contrasts)[line]
        return reduce(lambda a, b: np.outer(a, b).ravel(), lines.values())

    given, target = (np.column_stack([in_cells(column) for column in side]) for side in (known, wanted))
    multiples = np.asarray(np.linalg.lstsq(given, target)[0], np.float64)
    multiples = np.where(np.abs(multiples - multiples.round()) < 1e-9, multiples.round(), multiples)
    return multiples if np.allclose(given @ multiples, target, atol=1e-9) else None


def _exponential(step: Floats) -> Floats:
    """Taylor's series, which ends at the highest degree."""
    total, term, order = np.eye(len(step)), step, 1
    while term.any():
        total, order = total + term, order + 1
        term = term @ step / order
    return total


def centred_powers(schema: Schema, values_of: Callable[[Node], Floats]) -> dict[int, Floats]:
    """By position, the variables that hold a base of `schema.origins`, formed from its centre."""
    found = {}
    for index in schema.predictors if schema.origins else ():
        variable = schema.variables[index]
        monomials = [] if variable.levels else monomials_of(variable)
        if any(base in schema.origins for monomial in monomials for base, _ in monomial):
            with np.errstate(over="ignore", invalid="ignore"):
                lines = [
                    np.prod([(values_of(b) - schema.origins.get(b, 0.0)) ** power for b, power in ordered], 0)
                    for ordered in (sorted(monomial, key=repr) for monomial in monomials)
                ]
            found[index] = np.array(lines) if variable.width > 1 else lines[0]
    return found
