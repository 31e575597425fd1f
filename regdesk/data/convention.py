"""How numbers, dates and gaps are spelled, and the question to ask where the text cannot tell."""

from regdesk.data.column import Clock, Unit
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Convention:
    """How cells are spelled. A field that is None is inferred from the text."""

    decimal: str | None = None
    """“.” or “,”. The other one may group thousands."""
    date_order: str | None = None
    """“dmy”, “mdy” or “ymd”, for dates that do not show it."""
    missing: tuple[str, ...] = ()
    """Marks for a missing value, beside the usual ones."""
    not_missing: tuple[str, ...] = ()
    """Usual marks, such as NA, that are real labels here."""
    clock: Clock | None = None
    """What a duration such as 12:30 means."""
    duration_unit: Unit | None = None
    """What durations count, and what a bare number means as one."""
    midnight: str | None = None
    """“next-day” or “same-day”, for times of day that seem to pass midnight."""


DECIMAL_POINT = Convention(decimal=".")


class Ambiguity(UserError):
    """A question with a few answers. `option` is the field of `Convention` that an answer goes into."""

    def __init__(self, question: str, option: str, answers: dict[str, str]) -> None:
        super().__init__(question)
        self.option = option
        self.answers = answers
        """Each value of the option, the likeliest first, with what the doubtful text then means."""

    def for_console(self) -> str:
        flag = "--" + self.option.replace("_", "-")
        ways = [f'{flag} "{value}" for {meaning}' for value, meaning in self.answers.items()]
        return f"{self} Give {', or '.join(ways)}."
