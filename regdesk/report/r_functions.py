"""The named R functions that results' calls use where R has no short call of its own."""

import re
from functools import cache

from regdesk.support.bundled import RESOURCES

SOURCES = sorted((RESOURCES / "r").glob("*.R"))
"""Each function has a comment above it, and a blank line only after it."""


@cache
def definitions() -> dict[str, str]:
    """By name, each function with its comment."""
    paragraphs = (each for path in SOURCES for each in path.read_text(encoding="utf-8").strip().split("\n\n"))
    return {re.findall(r"(?m)^(\w+) <- function", paragraph)[0]: paragraph for paragraph in paragraphs}


def definitions_for(code: str) -> list[str]:
    """Those that the code uses, directly or through one another."""
    used: set[str] = set()
    while new := definitions().keys() & set(re.findall(r"\w+", re.sub(r"(?m)^ *#.*", "", code))) - used:
        used |= new
        code = "\n".join(definitions()[name] for name in new)
    return [definition for name, definition in definitions().items() if name in used]
