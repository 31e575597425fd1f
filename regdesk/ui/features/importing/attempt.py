"""One try at reading, whatever came of it."""

from dataclasses import replace
from pathlib import Path

from regdesk.data.convention import Ambiguity
from regdesk.data.readers import Imported, read_source, stamp_of
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.questions import Question
from regdesk.data.readers.reading import FileReading
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Attempt:
    source: Path | str
    """A file, or pasted text."""
    options: ImportOptions
    reading: FileReading
    result: Imported | UserError


def attempt(source: Path | str, options: ImportOptions) -> Attempt:
    """Where a question stops the reader, it starts again with the likelier answer."""
    asked: list[Question] = []
    assumed, stamp = options, stamp_of(source) if isinstance(source, Path) else ""
    while True:
        reading = FileReading(assumed)
        try:
            result: Imported | UserError = replace(read_source(source, reading), stamp=stamp)
        except UserError as error:
            # The traceback would keep all that had been read in memory.
            result = error.with_traceback(None)
        question = Question.of(result) if isinstance(result, Ambiguity) else result
        if not isinstance(question, Question) or question.answers[0].given(assumed) == assumed:
            reading.questions[:0] = asked
            return Attempt(source, options, reading, result)
        asked.append(question)
        assumed = question.answers[0].given(assumed)


def source_name(source: Path | str) -> str:
    return source.name if isinstance(source, Path) else "Pasted cells"
