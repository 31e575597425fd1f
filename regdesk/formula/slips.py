"""Formulas that do not do what they seem to say, and what was probably meant.

Among the predictors, + - * / ^ and : arrange terms, where someone new to formulas expects arithmetic.
"""

from collections import Counter
from collections.abc import Sequence

from regdesk.data.table import Table
from regdesk.formula.bars import Bar, has_groups
from regdesk.formula.deparse import deparse
from regdesk.formula.draft import Draft, raised
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import expand_for
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary, call, joined, walk
from regdesk.formula.values import Factor, Numbers, Truths
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

_MOST_EXPLAINED = 3
_LONGEST_OFFER = 50
_ONE = Constant(1.0)

_Summand = tuple[str, Node]
"""A + or -, and what follows it."""


@dataclass(frozen=True)
class Slip:
    explanation: str
    meant: str
    """The whole formula, with every slip mended."""
    remedy: str = ""
    """Names the change, where the formula may be meant as it stands."""

    @property
    def text(self) -> str:
        return self.explanation if self.remedy else f"{self.explanation} You probably meant {self.meant}"

    @property
    def offer(self) -> str:
        return self.remedy or (
            f"Change to {self.meant}" if len(self.meant) <= _LONGEST_OFFER else "Change the formula to that"
        )


def find_slip(formula: str, table: Table) -> Slip | None:
    """The formula need not be valid, as `y ~ x/2` is not, but what it is changed to is."""
    try:
        tree = parse(formula)
        if not (isinstance(tree, Chain) and tree.operators == ("~",)):
            return None
        mender = _Mender(tree.operands[0], table)
        predictors = mender.sum(tree.operands[1])
        if not mender.explanations:
            return _labels_as_amounts(formula, table) if has_groups(formula) else None
        expand_for(meant := mender.formula(predictors), table)
    except UserError:
        return None
    return Slip(" ".join(list(mender.explanations)[:_MOST_EXPLAINED]), meant)


def _labels_as_amounts(formula: str, table: Table) -> Slip | None:
    """As categories they would use up the groups, which the fit refuses."""
    draft, scope = Draft().following(expand_for(formula, table)), Scope(table)
    for name in draft.group_labels:
        uses = draft.uses_of(name)
        if any(not isinstance(scope.evaluate(node), Factor | Truths) for (node,) in uses):
            return Slip(
                f"{name} names the groups and is also a predictor, so the model fits a trend over its "
                "numbers. That suits amounts, such as years. If the numbers are only labels, the trend means "
                "nothing, and can make the other estimates and p-values wrong.",
                draft.without(uses).text(),
                f"Remove {name} from the predictors",
            )
    return None


def _added(summands: Sequence[_Summand]) -> Node:
    signs, (first, *others) = zip(*summands or [("+", _ONE)], strict=True)
    first = Unary("-", first) if signs[0] == "-" else first
    return Chain((first, *others), signs[1:]) if others else first


def _bare(node: Node) -> Node:
    return _bare(node.inner) if isinstance(node, Group) else node


def _is_intercept(node: Node) -> bool:
    return _bare(node) in (Constant(0.0), _ONE)


def _misreading(node: Chain) -> str:
    """What a formula makes of these operators, where among numbers they are probably meant as arithmetic."""
    operands = [_bare(operand) for operand in node.operands]
    if node.operators == ("^",):
        base, power = operands
        is_whole = isinstance(power, Constant) and isinstance(power.value, float) and power.value.is_integer()
        is_list = isinstance(base, Chain) and not {"-", "/"} & set(base.operators)
        if is_whole and is_list and len({each for each in walk(base) if isinstance(each, Name)}) > 1:
            return ""
        return "is not a power: in a formula, ^ asks for the interactions between different variables."
    if any(isinstance(operand, Constant) for operand in operands):
        return "is not worked out: in a formula, arithmetic counts only inside I()."
    if "/" in node.operators:
        return "is not a ratio: in a formula, a/b stands for a and its interaction with b."
    return ""


class _Mender:
    def __init__(self, outcome: Node, table: Table) -> None:
        self._outcome, self._table = outcome, table
        self.explanations: dict[str, None] = {}

    def formula(self, predictors: Node) -> str:
        return deparse(Chain((self._outcome, predictors), ("~",)))

    def _explain(self, node: Node, explanation: str) -> None:
        self.explanations[f"{deparse(node)} {explanation}"] = None

    def sum(self, node: Node) -> Node:
        summands = [("+", node)]
        if isinstance(node, Chain) and node.operators[0] in ("+", "-"):
            summands = list(zip(("+", *node.operators), node.operands, strict=True))
        mended: list[_Summand] = []
        for sign, written in summands:
            if sign == "+" and self._drops_outcome(written):
                continue
            term = self._term(written)
            if sign == "+" or term != written:
                # `x - x^2` is a curve whose negative coefficient the fit finds by itself.
                mended.append(("+", term))
            elif mended and self._removes_nothing(mended, term):
                mended[-1:] = self._difference(mended[-1], term)
            else:
                mended.append((sign, term))
        return _added(mended)

    def _drops_outcome(self, node: Node) -> bool:
        if is_outcome := _bare(node) == self._outcome:
            self._explain(node, "is the outcome, so it cannot also be a predictor.")
        return is_outcome

    def _term(self, node: Node) -> Node:
        match node:
            case Group(inner) if not Bar.of(node):
                mended = self.sum(inner)
                return mended if mended != inner and isinstance(mended, Name | Call) else Group(mended)
            case Unary("-", operand) if not _is_intercept(operand) and self._is_arithmetic(operand):
                self._explain(node, "is not a negative: in a formula, - takes a term out of the model.")
                return call("I", node)
            case Chain() if (misreading := _misreading(node)) and self._is_arithmetic(node):
                self._explain(node, misreading)
                return call("I", node)
            case Chain(_, operators) if set(operators) in ({"*"}, {":"}):
                return self._product(node)
            case Chain(operands, operators):
                return Chain(tuple(map(self._term, operands)), operators)
        return node

    def _product(self, node: Chain) -> Node:
        counts = Counter(self._term(each) for each in node.operands if not self._drops_outcome(each))
        factors = []
        for factor, count in counts.items():
            if count > 1 and isinstance(factor, Name | Call) and self._is_arithmetic(factor):
                self._explain(
                    node, "holds no power: in a formula, a variable times itself is just that variable."
                )
                factors.append(raised(factor, count))
            else:
                factors += [factor] * count
        return joined(node.operators[0], factors or [_ONE])

    def _removes_nothing(self, before: Sequence[_Summand], node: Node) -> bool:
        if isinstance(_bare(node), Constant):
            return not _is_intercept(node)
        earlier = _added(before)
        # Taking an identifier out of `.`, which never held it, does no harm.
        if Name(".") in walk(earlier):
            return False
        present, removed = (
            expand_for(self.formula(each), self._table).variables[1:] for each in (earlier, node)
        )
        return bool(removed) and set(present).isdisjoint(removed)

    def _difference(self, before: _Summand, node: Node) -> list[_Summand]:
        sign, first = before
        difference = Chain((first, node), ("-",))
        if sign == "+" and isinstance(first, Name | Call) and self._is_arithmetic(difference):
            self._explain(difference, "is not a difference: in a formula, - takes a term out of the model.")
            return [("+", call("I", difference))]
        self._explain(Unary("-", node), "takes out a term that is not in the model.")
        return [before, ("+", node)]

    def _is_arithmetic(self, node: Node) -> bool:
        """Whether it makes sense as a calculation, which `group/dose` and `.^2` do not."""
        match node:
            case Group(inner) | Unary("-" | "+", inner):
                return self._is_arithmetic(inner)
            case Chain(operands, operators):
                return set(operators) <= set("+-*/^") and all(map(self._is_arithmetic, operands))
            case Call("offset"):
                return False
        try:
            return isinstance(Scope(self._table).evaluate(node), Numbers)
        except UserError:
            return False
