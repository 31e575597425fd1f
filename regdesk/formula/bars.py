"""lme4's notation for rows that come in groups: `(1 + x | g)`, `(x || g)` and `(1 | a/b)`."""

from collections.abc import Iterator, Sequence

from regdesk.formula.deparse import deparse
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Chain, FormulaError, Group, Name, Node, Unary, joined
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Bar:
    """One pair of brackets, as written."""

    effects: Node
    groups: Node
    is_correlated: bool = True

    @staticmethod
    def of(node: Node) -> "Bar | None":
        match node:
            case Group(Chain((effects, groups), ("|" | "||" as operator,))):
                return Bar(effects, groups, operator == "|")
        return None

    @property
    def node(self) -> Node:
        return Group(Chain((self.effects, self.groups), ("|" if self.is_correlated else "||",)))

    def groupings(self) -> list[Node]:
        """`a/b` is `b:a` and then `a`, as lme4 names them."""
        outer, *inner = _operands("/", self.groups)
        found = [outer]
        for node in inner:
            found.insert(0, joined(":", [node, Group(found[0]) if isinstance(found[0], Chain) else found[0]]))
        return found


def _operands(operator: str, node: Node) -> tuple[Node, ...]:
    return node.operands if isinstance(node, Chain) and set(node.operators) == {operator} else (node,)


def grouping_names(node: Node) -> list[Name]:
    """The variables whose combinations make the groups."""
    match node:
        case Name(name) if name != ".":
            return [node]
        case Group(inner) | Call("factor" | "as.factor", (Name() as inner,)):
            return grouping_names(inner)
        case Chain(operands, (":", *_)):
            return [name for operand in operands for name in grouping_names(operand)]
    raise FormulaError(
        f"After | comes the variable that names the groups, and {deparse(node)[:60]} is not one. For groups "
        "within groups write (1 | school/class), and for two kinds of group (1 | person) + (1 | item).",
        node.span,
    )


def bars_in(node: Node) -> Iterator[Bar]:
    """Not within a function, where | means “or”."""
    if bar := Bar.of(node):
        yield bar
    elif isinstance(node, Chain):
        for operand in node.operands:
            yield from bars_in(operand)
    elif isinstance(node, Group | Unary):
        yield from bars_in(node.inner if isinstance(node, Group) else node.operand)


def has_groups(formula: str) -> bool:
    """False for text that cannot be read, which the fit will say."""
    try:
        return (
            "|" in formula and isinstance(tree := parse(formula), Chain) and any(bars_in(tree.operands[-1]))
        )
    except FormulaError:
        return False


def with_random_terms(formula: str, terms: Sequence[str]) -> str:
    """The formula with these in place of its own bars."""
    tree = parse(formula)
    assert isinstance(tree, Chain)
    fixed = _without_bars(tree.operands[1])
    return f"{deparse(tree.operands[0])} ~ {' + '.join([deparse(fixed) if fixed else '1', *terms])}"


def _without_bars(node: Node) -> Node | None:
    if Bar.of(node):
        return None
    if isinstance(node, Group):
        return (inner := _without_bars(node.inner)) and Group(inner)
    if not (isinstance(node, Chain) and node.operators[0] in ("+", "-")):
        return node
    signed = zip(("+", *node.operators), map(_without_bars, node.operands), strict=True)
    if not (kept := [(sign, each) for sign, each in signed if each]):
        return None
    signs, (first, *others) = zip(*kept, strict=True)
    first = Unary("-", first) if signs[0] == "-" else first
    return Chain((first, *others), signs[1:]) if others else first
