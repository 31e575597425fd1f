"""A filter's condition in words: “Age was at least 18 and Consent was yes”."""

from regdesk.formula.captions import Captions
from regdesk.formula.syntax import Call, Chain, Group, Node, Unary

_RELATIONS = {
    "==": "was",
    "!=": "was not",
    "<": "was below",
    ">": "was above",
    "<=": "was at most",
    ">=": "was at least",
}
_JOINS = {"&": "and", "|": "or"}


def condition_words(node: Node, captions: Captions) -> str:
    match node:
        case Group(inner):
            return condition_words(inner, captions)
        case Chain(operands, (operator, *_)) if operator in _JOINS:
            return f" {_JOINS[operator]} ".join(_joined(each, operator, captions) for each in operands)
        case Chain((left, right), (operator,)) if operator in _RELATIONS:
            return f"{captions.of(left)} {_RELATIONS[operator]} {captions.of(right)}"
        case Unary("!", inner):
            return _membership(inner, "was not", captions) or (
                f"it was not the case that ({condition_words(inner, captions)})"
            )
    return _membership(node, "was", captions) or f"{captions.of(node)} held"


def _joined(node: Node, outer: str, captions: Captions) -> str:
    """Words have no precedence, so “and” within “or” gets brackets too."""
    match node:
        case Group(inner):
            return _joined(inner, outer, captions)
        case Chain(_, (operator, *_)) if operator in _JOINS and operator != outer:
            return f"({condition_words(node, captions)})"
    return condition_words(node, captions)


def _membership(node: Node, verb: str, captions: Captions) -> str:
    match node:
        case Group(inner):
            return _membership(inner, verb, captions)
        case Call("is.na", (value,)):
            return f"{captions.of(value)} {verb} missing"
        case Chain((value, choices), ("%in%",)):
            return f"{captions.of(value)} {verb} one of {captions.of(choices)}"
    return ""
