"""What a reshaping gives, and how large it may be."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field

from regdesk.data.column import Column
from regdesk.data.readers.limits import MOST_COLUMNS, MOST_ROWS, check_memory
from regdesk.data.readers.reading import UnreadableData
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

MOST_CELLS = 250_000_000


@dataclass(frozen=True)
class Outcome:
    columns: Sequence[Column]
    warnings: Sequence[str] = ()
    """Whatever is left out, unmatched or repeated."""
    carried: tuple[str, ...] = ()
    """Where rows are merged, the variables that come along because they are the same within each group."""
    facts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What some of the warnings are about, which stays the same though the numbers of rows change."""

    def __post_init__(self) -> None:
        name, count = Counter(column.name for column in self.columns).most_common(1)[0]
        if count > 1:
            raise UserError(f"Two variables would be called “{name}”. Choose another name.")
        if any(column.name.strip() in ("", ".") for column in self.columns):
            raise UserError("A new variable needs a name.")


def check_size(rows: int, columns: int, advice: str) -> None:
    """Before any of it is made."""
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise UserError(
            f"This would make {rows:,} rows of {columns:,} variables. The limits are {MOST_ROWS:,} rows, "
            f"{MOST_COLUMNS:,} variables and {MOST_CELLS:,} cells. {advice}"
        )
    try:
        check_memory(8 * rows * columns)
    except UnreadableData as error:
        raise UserError(f"The result {error}") from None
