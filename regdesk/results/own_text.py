"""What the user writes between results. Being analyses, headings and notes save and undo like any block."""

from regdesk.results.result import Note, Result
from regdesk.support.records import dataclass

OWN_TEXTS = ("heading", "note")
"""The names of their analyses."""


@dataclass(frozen=True)
class Heading(Note):
    """The title of a section of the report."""


@dataclass(frozen=True)
class Remark(Note):
    """The user's own paragraphs."""


def own_text(result: Result) -> Heading | Remark | None:
    """Views show this alone: the notes on the data that follow every result do not concern it."""
    first = result.parts[0] if result.parts else None
    return first if isinstance(first, Heading | Remark) else None
