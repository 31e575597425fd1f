"""What a reader is given, and where it leaves what it found beside the columns."""

from dataclasses import field, replace
from typing import Any

from regdesk.data.column import Kind
from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.questions import Answer, Question
from regdesk.support.errors import ChoiceNeeded, UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass


@dataclass
class FileReading:
    options: ImportOptions
    """The user's choices, filled in with the reader's own as it makes them."""
    notices: list[str] = field(default_factory=list)
    flags: dict[str, str] = field(default_factory=dict)
    """By notice, the flags that change what it reports. Only the command line shows them."""
    choices: tuple[str, ...] = ()
    """The options that apply to this kind of file, beside missing marks and types."""
    sheets: tuple[str, ...] = ()
    several_tables: bool = False
    top: list[list[str]] = field(default_factory=list)
    """The first rows as they stand in the file."""
    na_counts: dict[str, int] = field(default_factory=dict)
    """For each column of labels, how many cells held NA and were read as missing."""
    questions: list[Question] = field(default_factory=list)
    set_aside: dict[int, str] = field(default_factory=dict)
    """By position, the rows that are no cases, each with what it is instead."""

    def ask(self, text: str, *answers: Answer) -> None:
        """Reading goes on with the first answer, so that the preview can show it."""
        self.questions.append(Question(text, *answers))
        self.found(**answers[0].choices)

    def note(self, notice: str, flags: str) -> None:
        self.notices.append(notice)
        self.flags[notice] = flags

    def found(self, **choices: Any) -> None:
        self.options = replace(self.options, **choices)

    def kind_of(self, name: str) -> Kind | None:
        """The type that the user chose for a column."""
        chosen = [kind for column, kind in self.options.types if column == name]
        chosen = chosen or [
            kind for column, kind in self.options.types if column.casefold() == name.casefold()
        ]
        return Kind(chosen[-1]) if chosen else None

    def chosen_sheet(self) -> str | None:
        """The sheet that the options give by name, in any letter case, or by number."""
        wanted = self.options.sheet
        if wanted is None or wanted in self.sheets:
            return wanted
        for name in self.sheets:
            if name.casefold().strip() == wanted.casefold().strip():
                return name
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.sheets):
            return self.sheets[int(wanted) - 1]
        raise UnreadableData(f"has no sheet or table called “{wanted}”. It has {listed(self.sheets, 20)}.")

    def note_other_tables(self, chosen: str) -> None:
        self.several_tables = True
        others = [f"“{name}”" for name in self.sheets if name != chosen]
        self.notices.append(f"Read “{chosen}”. The file also holds {listed(others)}.")


class UnreadableData(UserError):
    """A data file that cannot be read. `read_source` puts the file's name before the message."""


class WrongChoice(UnreadableData, ChoiceNeeded):
    """A failure to read that other import options may mend; `flags` names them."""
