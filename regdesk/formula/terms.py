"""A formula expanded into its terms, in R's order. Knows no data beyond the names that `.` stands for."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from regdesk.formula.bars import Bar, bars_in, grouping_names
from regdesk.formula.deparse import deparse
from regdesk.formula.parser import parse
from regdesk.formula.syntax import (
    Call,
    Chain,
    Constant,
    FormulaError,
    Group,
    Name,
    Node,
    Span,
    Unary,
    variable_names,
    walk,
)
from regdesk.formula.tokens import tokenise
from regdesk.support.records import dataclass

MOST_TERMS = 5000
_MOST_WORK = 1_000_000

_Terms = list[frozenset[int]]


@dataclass(frozen=True)
class RandomTerm:
    """Coefficients that differ from group to group, and may be correlated with one another."""

    groups: Node
    terms: tuple[tuple[int, ...], ...]
    """As in a formula, whose variables they share."""
    intercept: bool

    @property
    def names(self) -> list[str]:
        """Of the variables whose combinations make the groups."""
        return [each.name for each in grouping_names(self.groups)]

    def text(self, variables: Sequence[Node]) -> str:
        slopes = (":".join(deparse(variables[index]) for index in term) for term in self.terms)
        return f"({' + '.join([str(int(self.intercept)), *slopes])} | {deparse(self.groups)})"


@dataclass(frozen=True)
class Formula:
    tree: Chain
    variables: tuple[Node, ...]
    """The outcome, then every expression mentioned. A row that lacks any of them is left out."""
    terms: tuple[tuple[int, ...], ...]
    """Each is the positions in `variables` that it multiplies."""
    offsets: tuple[int, ...]
    intercept: bool
    random: tuple[RandomTerm, ...] = ()

    @property
    def outcome(self) -> Node:
        return self.variables[0]


def _equals_sign(text: str) -> Span | None:
    """One that stands where the ~ belongs, even if what follows is half typed."""
    depth = 0
    with suppress(FormulaError):
        for token in (each for each in tokenise(text) if each.kind == "operator"):
            depth += (token.value == "(") - (token.value == ")")
            if not depth and token.value in ("=", "~"):
                return token.span if token.value == "=" else None
    return None


def with_tilde(text: str) -> str:
    """`y = a * x`, as people write equations, becomes a formula."""
    sign = _equals_sign(text) if "=" in text else None
    return f"{text[: sign.start]}~{text[sign.stop :]}" if sign else text


def two_sided(text: str, how_to_write: str) -> Chain:
    if isinstance(tree := parse(text), Chain) and tree.operators == ("~",):
        return tree
    if sign := _equals_sign(text):
        raise FormulaError("Write ~ in place of =, between the outcome and what explains it.", sign)
    raise FormulaError(how_to_write, Span(text, 0, len(text)))


def expand(text: str, dot: Sequence[str] = ()) -> Formula:
    """`dot` lists the columns that `.` may stand for."""
    tree = two_sided(text, "Write the formula as outcome ~ predictors, with one ~. For example: y ~ a + b.")
    outcome, predictors = tree.operands
    groups = {name for bar in bars_in(predictors) for name in variable_names(bar.groups)}
    expander = _Expander(outcome, [name for name in dot if name not in groups])
    terms, intercept = expander.terms(predictors), expander.intercept
    if len(bars := list(bars_in(predictors))) != expander.bar_count:
        raise FormulaError(
            "Add the groups to the other terms with +: y ~ x + (1 | group).", bars[0].groups.span
        )
    random = tuple(dict.fromkeys(term for bar in bars for term in expander.random_terms(bar)))
    variables = tuple(expander.positions)
    offsets = [i for i, node in enumerate(variables) if _is_offset(node)]
    return Formula(tree, variables, _in_order(terms, offsets), tuple(offsets), intercept, random)


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _in_order(terms: _Terms, offsets: Sequence[int] = ()) -> tuple[tuple[int, ...], ...]:
    kept = [tuple(sorted(term)) for term in terms if term != {0} and term.isdisjoint(offsets)]
    return tuple(sorted(kept, key=len))


def _is_quantity(node: Node) -> bool:
    """A number other than the 0 and 1 that stand for the intercept."""
    return isinstance(node, Constant) and isinstance(node.value, float) and node.value not in (0, 1)


def _needs_protection(node: Node) -> FormulaError:
    return FormulaError(f"Put a calculation inside I(): I({deparse(node)[:60]}).", node.span)


class _Expander:
    def __init__(self, outcome: Node, dot: Sequence[str]) -> None:
        self.positions = {outcome: 0}
        self.intercept = True
        self._outcome_names = variable_names(outcome)
        self._dot = dot
        self._removing = False
        self._work = 0
        self._is_multiplying = False
        self.bar_count = 0

    def terms(self, node: Node) -> _Terms:
        match node:
            case Name("."):
                names = (name for name in self._dot if name not in self._outcome_names)
                return self._distinct((self._variable(Name(name, span=node.span)) for name in names), node)
            case Name() | Call():
                return [self._variable(node)]
            case Constant(float(number)) if number in (0, 1):
                self.intercept = (number == 1) != self._removing
                return []
            case Group() if Bar.of(node):
                self.bar_count += not (self._removing or self._is_multiplying)
                return []
            case Chain(_, ("|" | "||",)):
                raise FormulaError("Put the groups in brackets of their own: y ~ x + (1 | group).", node.span)
            case Group(inner) | Unary("+", inner):
                return self.terms(inner)
            case Unary("-", inner):
                self._removed(inner)
                return []
            case Chain((base, power), ("^",)):
                return self._power(self._multiplied(base), power, node)
            case Chain(_, ("+" | "-", *_)):
                return self._sum(node)
            case Chain(operands, operators) if set(operators) <= {":", "*", "/", "%in%"}:
                if any(_is_quantity(operand) for operand in operands):
                    raise _needs_protection(node)
                terms = self._multiplied(operands[0])
                for operator, operand in zip(operators, operands[1:], strict=True):
                    terms = self._combine(operator, terms, self._multiplied(operand), node)
                return terms
            case Constant(str()):
                raise FormulaError("Put a variable's name in backticks, not quotes: `like this`.", node.span)
            case Constant():
                message = "Only 0 and 1 can stand alone in a formula. Put arithmetic inside I(): I(2 * x)."
                raise FormulaError(message, node.span)
        raise _needs_protection(node)

    def random_terms(self, bar: Bar) -> Iterator[RandomTerm]:
        self.intercept = True
        terms = _in_order(self.terms(bar.effects))
        if (
            any(bars_in(bar.effects))
            or any(map(_is_offset, walk(bar.effects)))
            or not (terms or self.intercept)
        ):
            message = "Before | comes what differs between the groups: 1 for their level, and any predictors."
            raise FormulaError(message, bar.effects.span)
        parts = [(terms, self.intercept)]
        if not bar.is_correlated:
            parts = [((), True)] * self.intercept + [((term,), False) for term in terms]
        for groups in bar.groupings():
            for name in grouping_names(groups):
                self._variable(name)
            yield from (RandomTerm(groups, *part) for part in parts)

    def _multiplied(self, node: Node) -> _Terms:
        was, self._is_multiplying = self._is_multiplying, True
        terms = self.terms(node)
        self._is_multiplying = was
        return terms

    def _variable(self, node: Node) -> frozenset[int]:
        return frozenset([self.positions.setdefault(node, len(self.positions))])

    def _removed(self, node: Node) -> _Terms:
        self._removing = not self._removing
        terms = self.terms(node)
        self._removing = not self._removing
        return terms

    def _sum(self, node: Chain) -> _Terms:
        terms: dict[frozenset[int], None] = {}
        for operator, operand in zip(("+", *node.operators), node.operands, strict=True):
            if operator == "+":
                terms.update(dict.fromkeys(self.terms(operand)))
            else:
                for term in self._removed(operand):
                    terms.pop(term, None)
        return self._distinct(terms, node)

    def _combine(self, operator: str, left: _Terms, right: _Terms, node: Node) -> _Terms:
        if operator == "%in%":
            return self._crossed(left, [frozenset[int]().union(*right)], node)
        if not left:
            return []
        if operator == "/":
            return self._distinct(left + self._crossed([frozenset[int]().union(*left)], right, node), node)
        crossed = self._crossed(left, right, node)
        return crossed if operator == ":" else self._distinct(left + right + crossed, node)

    def _power(self, base: _Terms, power: Node, node: Node) -> _Terms:
        order = power.value if isinstance(power, Constant) else None
        if not (isinstance(order, float) and order.is_integer() and order >= 1):
            message = "After ^ a formula needs a whole number. For a power of a variable, write I(x^0.5)."
            raise FormulaError(message, power.span)
        terms = base
        for _ in range(min(int(order) - 1, len(base))):
            terms = self._crossed(base, terms, node)
        return terms

    def _crossed(self, left: _Terms, right: _Terms, node: Node) -> _Terms:
        return self._distinct((a | b for a in left for b in right), node)

    def _distinct(self, terms: Iterable[frozenset[int]], node: Node) -> _Terms:
        found: dict[frozenset[int], None] = {}
        for term in terms:
            found[term] = None
            self._work += len(term)
            if len(found) > MOST_TERMS or self._work > _MOST_WORK:
                raise FormulaError(f"This makes too many terms: the limit is {MOST_TERMS:,}.", node.span)
        return list(found)
