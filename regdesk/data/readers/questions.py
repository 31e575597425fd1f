"""What to ask where a table's layout can be read in more than one way."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from regdesk.data.convention import Ambiguity
from regdesk.data.readers.options import ImportOptions
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

_MOST_PRINTED = 10
_SPELLED_ZERO = {"header": "none", "table": "all"}


@dataclass(frozen=True)
class Answer:
    meaning: str
    choices: Mapping[str, Any]
    """The import options that read the file this way."""

    def given(self, options: ImportOptions) -> ImportOptions:
        return replace(options, **self.choices)

    @property
    def flags(self) -> str:
        return " ".join(
            f"--{option.replace('_', '-')} {value or _SPELLED_ZERO[option]}"
            for option, value in self.choices.items()
        )


class Question(UserError):
    """A choice between readings of a file. The likeliest answer comes first."""

    def __init__(self, text: str, *answers: Answer) -> None:
        super().__init__(text)
        self.answers = answers

    @staticmethod
    def of(doubt: Ambiguity) -> "Question":
        answers = (Answer(f"It is {text}", {doubt.option: value}) for value, text in doubt.answers.items())
        return Question(str(doubt), *answers)

    def for_console(self) -> str:
        ways = [f"  {answer.flags}: {answer.meaning}" for answer in self.answers]
        if len(ways) > _MOST_PRINTED:
            ways[_MOST_PRINTED - 2 : -1] = ["  …"]
        return "\n".join([f"{self} Give one of these; the first is the likeliest.", *ways])
