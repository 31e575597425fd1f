"""An equation's negative values as people write them: a - 2 * x, and not a + (-2) * x."""

from dataclasses import replace

from regdesk.formula.syntax import Call, Chain, Constant, Group, Node, Unary


def with_signs_merged(node: Node) -> Node:
    """The value stays the same. A negative base or exponent of a power keeps its brackets."""
    is_negative, size = _sign_and_size(node)
    return Unary("-", size) if is_negative else size


def _sign_and_size(node: Node) -> tuple[bool, Node]:
    match node:
        case Group(Constant(float(value))) if value < 0:
            return True, Constant(-value)
        case Unary("-", operand):
            is_negative, size = _sign_and_size(operand)
            return not is_negative, size
        case Chain(operands, ("*" | "/", *_)):
            signs, sizes = zip(*map(_sign_and_size, operands), strict=True)
            return sum(signs) % 2 == 1, replace(node, operands=sizes)
        case Chain((first, *rest), ("+" | "-", *_) as operators):
            signs, sizes = zip(*map(_sign_and_size, rest), strict=True)
            merged = (
                "-" if (each == "-") != sign else "+" for each, sign in zip(operators, signs, strict=True)
            )
            return False, Chain((with_signs_merged(first), *sizes), tuple(merged))
    return False, _merged_within(node)


def _merged_within(node: Node) -> Node:
    match node:
        case Group(inner):
            return Group(with_signs_merged(inner))
        case Call():
            return replace(node, arguments=tuple(map(with_signs_merged, node.arguments)))
        case Chain():
            return replace(node, operands=tuple(map(_merged_within, node.operands)))
    return node
