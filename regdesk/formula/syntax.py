"""The tree of a parsed expression."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field, replace

from regdesk.support.errors import UserError
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Span:
    """Where in which text a piece was written."""

    text: str = ""
    start: int = 0
    stop: int = 0


class FormulaError(UserError):
    """An error at a known place in what the user typed."""

    def __init__(self, message: str, span: Span) -> None:
        super().__init__(message)
        self.span = span

    def for_console(self) -> str:
        text, start, stop = self.span.text, self.span.start, self.span.stop
        first = max(0, start - 50)
        shown = " ".join(text[first : first + 76].splitlines())
        carets = " " * (start - first) + "^" * max(1, min(stop - start, 26))
        return f"{self}\n  {shown}\n  {carets}" if text else str(self)


@dataclass(frozen=True)
class Node:
    span: Span = field(default=Span(), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Constant(Node):
    value: float | str | bool | None
    """None is R's NA."""


@dataclass(frozen=True)
class Group(Node):
    """Parentheses, kept because R keeps them in names and calls."""

    inner: Node


@dataclass(frozen=True)
class Unary(Node):
    operator: str
    operand: Node


@dataclass(frozen=True)
class Chain(Node):
    """`a + b - c`: operators of one precedence, applied from the left.

    Flat, so that a model of thousands of predictors is not a tree thousands deep.
    """

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Node, ...] = ()
    keywords: tuple[str, ...] = ()
    """For each argument its name, or "" where it has none."""


def call(function: str, *positional: Node, **named: Node) -> Call:
    return Call(function, (*positional, *named.values()), ("",) * len(positional) + tuple(named))


def joined(operator: str, operands: list[Node]) -> Node:
    return operands[0] if len(operands) == 1 else Chain(tuple(operands), (operator,) * (len(operands) - 1))


def _children(node: Node) -> tuple[Node, ...]:
    match node:
        case Group(inner) | Unary(_, inner):
            return (inner,)
        case Chain(children) | Call(_, children):
            return children
    return ()


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, Name):
            waiting += reversed(_children(node))


def variable_names(node: Node) -> list[str]:
    """Each once, in order of appearance."""
    if isinstance(node, Name):
        return [node.name]
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))


def substitute(node: Node, replacement: Callable[[Name], Node]) -> Node:
    """The same tree with each name replaced."""
    return rewrite(node, lambda each: replacement(each) if isinstance(each, Name) else each)


def rewrite(node: Node, replacement: Callable[[Node], Node]) -> Node:
    """The tree with each node replaced, from the leaves up."""
    parts = tuple(rewrite(child, replacement) for child in _children(node))
    match node:
        case Group():
            node = replace(node, inner=parts[0])
        case Unary():
            node = replace(node, operand=parts[0])
        case Chain():
            node = replace(node, operands=parts)
        case Call():
            node = replace(node, arguments=parts)
    return replacement(node)
