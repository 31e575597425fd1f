"""Text to tokens."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from regdesk.formula.syntax import FormulaError, Span

MOST_CHARACTERS = 500_000

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | `(?P<quoted>(?:[^`\\]|\\.)+)`
    | "(?P<text>(?:[^"\\]|\\.)*)" | '(?P<text2>(?:[^'\\]|\\.)*)' | “(?P<text3>[^”]*)”
    | (?P<operator>%in%|%%|\*\*|[<>=!]=|&&|\|\||[-−+*/^:~(),=<>!&|])
    | (?P<other>\S))""",
    re.VERBOSE | re.DOTALL,
)
_ASCII_NAME_PART = re.compile(r"[A-Za-z0-9._]*")
_SYNONYMS = {"**": "^", "&&": "&", "−": "-"}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Token(NamedTuple):
    kind: str
    """number, name, quoted (a name in backticks), text, operator or end."""
    value: str
    span: Span


def name_end(text: str, start: int) -> int:
    """Where the unquoted name that begins at `start` ends; `start` if none begins there."""
    if not (text[start : start + 1].isalpha() or text.startswith(".", start)):
        return start
    stop = start
    while plain := _ASCII_NAME_PART.match(text, stop):
        stop = plain.end()
        # Vowel signs and accents are marks, not letters, but belong to the word.
        if stop == len(text) or unicodedata.category(text[stop])[0] not in "LM":
            break
        stop += 1
    return stop


def tokenise(text: str) -> Iterator[Token]:
    if len(text) > MOST_CHARACTERS:
        raise FormulaError(f"This is too long: the limit is {MOST_CHARACTERS:,} characters.", Span())
    position, end = 0, len(text.rstrip())
    while match := _TOKEN.match(text, position, end):
        kind = match.lastgroup or ""
        value, position = match[kind], match.end()
        start = position - len(match[0].lstrip())
        if kind == "other":
            kind, position = "name", name_end(text, start)
            if position == start:
                raise FormulaError(_stray_character(value), Span(text, start, start + 1))
            value = text[start:position]
        elif kind == "operator":
            value = _SYNONYMS.get(value, value)
        elif kind != "number":
            value = re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), value, flags=re.DOTALL)
        yield Token(kind.rstrip("23"), value, Span(text, start, position))
    yield Token("end", "", Span(text, end, end + 1))


def _stray_character(character: str) -> str:
    if character in "`\"'“":
        return f"This {character} is never closed."
    return (
        f"“{character}” has no meaning here. If it is part of a name, put the name in backticks: `like this`."
    )
