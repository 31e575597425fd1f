"""Tokens to a tree, with R's precedence. Nothing is ever executed."""

from functools import lru_cache

from regdesk.formula.syntax import Call, Chain, Constant, FormulaError, Group, Name, Node, Span, Unary
from regdesk.formula.tokens import Token, tokenise

MOST_NESTING = 60

_LOOSEST_FIRST = ("=", "~", "| ||", "&", "!", "== != < > <= >=", "+ -", "* /", "%in% %%", ":", "sign", "^")
_PRECEDENCE = {operator: rank for rank, line in enumerate(_LOOSEST_FIRST) for operator in line.split()}
_PREFIX = {"!": _PRECEDENCE.pop("!"), "-": _PRECEDENCE["sign"], "+": _PRECEDENCE.pop("sign")}
CONSTANTS: dict[str, float | None] = {"TRUE": True, "FALSE": False, "NA": None, "Inf": float("inf")}


@lru_cache(maxsize=256)
def parse(text: str) -> Node:
    """One formula or expression."""
    parser = _Parser(text)
    node = parser.expression()
    parser.finish()
    return node


def parse_list(text: str) -> list[Node]:
    """Expressions separated by commas, such as the restrictions `a = 0, b = c`."""
    parser = _Parser(text)
    nodes = [parser.expression()]
    while parser.accept(","):
        nodes.append(parser.expression())
    parser.finish()
    return nodes


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(tokenise(text))
        self._index = 0
        self._depth = 0
        self._among_terms = False

    @property
    def _next(self) -> Token:
        return self._tokens[self._index]

    def _take(self) -> Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def _since(self, first: Token) -> Span:
        return Span(self._text, first.span.start, self._tokens[self._index - 1].span.stop)

    def _next_precedence(self) -> int:
        return _PRECEDENCE.get(self._next.value, -1) if self._next.kind == "operator" else -1

    def accept(self, operator: str) -> bool:
        found = self._next[:2] == ("operator", operator)
        self._index += found
        return found

    def finish(self) -> None:
        if self._next.kind != "end":
            raise self._unexpected()

    def _unexpected(self) -> FormulaError:
        token = self._next
        if token[:2] == ("operator", ")"):
            message = "This ) has no ( before it."
        elif token[:2] == ("operator", ","):
            message = "A comma cannot stand here. Join predictors with +, and write decimals with a point."
        else:
            message = (
                f"Something such as + is missing before “{token.value}”. "
                "A name with spaces or signs goes in backticks: `like this`."
            )
        return FormulaError(message, token.span)

    def expression(self, loosest: int = 0) -> Node:
        first = self._next
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise FormulaError(f"This is nested too deeply: the limit is {MOST_NESTING} levels.", first.span)
        node = self._operand()
        while (precedence := self._next_precedence()) >= loosest:
            operands, operators = [node], []
            while self._next_precedence() == precedence:
                operator = self._take().value
                self._among_terms |= operator == "~"
                # Only among a model's terms does || differ from |.
                operators.append("|" if operator == "||" and not self._among_terms else operator)
                # Powers group from the right.
                operands.append(self.expression(precedence + (operators[-1] != "^")))
            node = Chain(tuple(operands), tuple(operators), span=self._since(first))
        self._depth -= 1
        return node

    def _operand(self) -> Node:
        token = self._take()
        match token.kind, token.value:
            case "number", digits:
                return Constant(float(digits), span=token.span)
            case "text", text:
                return Constant(text, span=token.span)
            case "name", word if word in CONSTANTS:
                return Constant(CONSTANTS[word], span=token.span)
            case "name", _ if self.accept("("):
                return self._call(token)
            case (("name" | "quoted"), name):
                return Name(name, span=token.span)
            case "operator", "(":
                inner = self.expression()
                self._close(token)
                return Group(inner, span=self._since(token))
            case "operator", sign if sign in _PREFIX:
                return Unary(sign, self.expression(_PREFIX[sign]), span=self._since(token))
        place = "at the end" if token.kind == "end" else f"before “{token.value}”"
        raise FormulaError(f"A variable or number is missing {place}.", token.span)

    def _call(self, function: Token) -> Call:
        opening = self._tokens[self._index - 1]
        arguments: list[Node] = []
        keywords: list[str] = []
        among_terms, self._among_terms = self._among_terms, False
        if not self.accept(")"):
            while not arguments or self.accept(","):
                keywords.append(self._keyword())
                arguments.append(self.expression(_PRECEDENCE["~"]))
            self._close(opening)
        self._among_terms = among_terms
        return Call(function.value, tuple(arguments), tuple(keywords), span=self._since(function))

    def _keyword(self) -> str:
        named = self._next.kind in ("name", "quoted", "text")
        if not (named and self._tokens[self._index + 1][:2] == ("operator", "=")):
            return ""
        keyword = self._take().value
        self._take()
        return keyword

    def _close(self, opening: Token) -> None:
        if self._next.kind == "end":
            raise FormulaError("This ( is never closed.", opening.span)
        if not self.accept(")"):
            raise self._unexpected()
