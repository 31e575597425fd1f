"""Putting R's names for variables, terms and coefficients into a reader's words."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from functools import cache

from regdesk.formula.captions import Captions
from regdesk.formula.functions import FUNCTIONS
from regdesk.formula.parser import parse
from regdesk.formula.syntax import FormulaError, variable_names
from regdesk.results.digits import typeset
from regdesk.support.bundled import RESOURCES
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_TOKEN = re.compile(r"\w+(?:\.\w+)*|.", re.DOTALL)
_QUOTED_NAME = r"`(?:[^`\\]|\\.)*`"
_NUMBER = re.compile(r"(?<![^\s(\[=])(?:-(?=\.?\d| )|\d\.\d+e[-+]\d+(?!\w))|(?<=-)\d\.\d+e[-+]\d+(?!\w)")
"""The parts of one that are typeset: a minus sign, and an exponent."""
_BEFORE_NAME = re.compile(
    r"([:,]|\b(in|of|for|with|and|between|[Ww]here|Adding|Holding|on|by|from|to|that|whether|miss|against"
    r"|without|than|Predicted|Observed)) $"
)
_AFTER_NAME = re.compile(
    r"$|[.,:;)]| \(| (is|was|tends|and|with|by|at|in|on|has|where|from|to|takes|significantly|did|constant"
    r"|goes)\b"
)
_BRACKET = re.compile(rf'{_QUOTED_NAME}|"[^"]*"|[()]')


@cache
def _our_words() -> list[frozenset[str]]:
    """Those that our sentences put where a name could be, as in “degrees of freedom”; then the rest."""
    paragraphs = (RESOURCES / "words.txt").read_text(encoding="utf-8").split("\n\n")
    return [frozenset(paragraph.split()) for paragraph in paragraphs]


@dataclass(frozen=True, eq=False)
class Terms:
    captions: Mapping[str, str] = field(default_factory=dict)
    """By R's spelling."""
    own: frozenset[str] = frozenset()
    """The user's levels and names for models, which stay as they are."""
    variables: Captions = field(default_factory=Captions)
    """For expressions that are in none of the models, such as a square that a check tries."""

    def label(self, text: str) -> str:
        """For a cell, a heading or an axis, which is often just one name."""
        return text if text in self.own else self.captions.get(text) or self.prose(text)

    def term(self, text: str) -> str:
        """For what is known to be no level."""
        return self.captions.get(text) or self.prose(text)

    def prose(self, text: str) -> str:
        """A name that is also a word of ours counts only where it stands as a name: “variation in weight”."""
        pieces, at = [], 0
        while at < len(text):
            spelt, caption = self._at(text, at)
            # A label is often a phrase: the chance that “In the labour force” is yes.
            is_clause = text.endswith(("chance that ", "odds that ", "whether "), 0, at) and text.startswith(
                " is ", at + len(spelt)
            )
            pieces.append(f"“{caption}”" if is_clause and " " in caption else caption)
            at += len(spelt)
        return "".join(pieces)

    @cached_property
    def _by_first_token(self) -> dict[str, list[str]]:
        """The longest first."""
        found: dict[str, list[str]] = {}
        for text in sorted(filter(None, {*self.captions, *self.own}), key=len, reverse=True):
            if text.casefold() not in _our_words()[0] and (any(map(str.isalpha, text)) or "-" in text[1:]):
                found.setdefault(_token_at(text, 0), []).append(text)
        return found

    def _at(self, text: str, at: int) -> tuple[str, str]:
        """What is spelt from here, and its caption."""
        token = _token_at(text, at)
        candidates = self._by_first_token.get(token, ())
        known = next((each for each in candidates if _stands_at(text, at, each)), "")
        for code in _expressions_at(text, at, token):
            with suppress(FormulaError):
                if len(code) > len(known) and all(
                    map(self.captions.__contains__, variable_names(parse(code)))
                ):
                    return code, str(self.variables.of(parse(code)))
        if not known:
            number = _NUMBER.match(text, at)
            return (number[0], typeset(number[0])) if number else (token, token)
        return known, known if known in self.own else self.captions[known]


def _token_at(text: str, at: int) -> str:
    return next(_TOKEN.finditer(text, at))[0]


def _stands_at(text: str, at: int, name: str) -> bool:
    """Whole, and not as the beginning of a longer word."""
    end = at + len(name)
    is_word = name.casefold() in _our_words()[1]
    # Our own sentences begin with a capital.
    is_subject = not at and name[0].islower() and text.startswith((" is ", " has "), end)
    is_equated = text.startswith(" = ", end) and (
        not at or text.endswith((", ", "; ", ": ", " at ", " and ", "\n"), 0, at)
    )
    if (
        is_word
        and not (is_subject or is_equated)
        and not (_BEFORE_NAME.search(text[max(at - 12, 0) : at]) and _AFTER_NAME.match(text, end))
    ):
        return False
    return text.startswith(name, at) and not (name[-1].isalnum() and re.match(r"\w", text[end : end + 1]))


def _expressions_at(text: str, at: int, token: str) -> Iterator[str]:
    """The call or the quoted name that begins here, if one does."""
    if token == "`" and (quoted := re.match(_QUOTED_NAME, text[at:])):
        yield quoted[0]
    elif token in FUNCTIONS and text.startswith("(", at + len(token)):
        depth = 0
        for bracket in _BRACKET.finditer(text, at):
            depth += {"(": 1, ")": -1}.get(bracket[0], 0)
            if not depth:
                yield text[at : bracket.end()]
                return
