"""Recognising the headings above pasted rows, and the columns that they name."""

from collections.abc import Sequence

from regdesk.data.cells import label_of
from regdesk.data.table import Table


def places_named(table: Table, line: Sequence[str], left: int) -> list[int | None] | None:
    """For each cell of the line, the column that it names, if any. None where the line is a row of data.

    `left` is the column in which the line starts.
    """
    texts = [label_of(text) for text in line]
    spellings: dict[str, int] = {}
    # Later spellings win: a variable's name comes before its name in the file, and before another case.
    for spelt in (str.casefold, str):
        for names in ([column.source_name for column in table.columns], table.names):
            spellings |= {spelt(name): place for place, name in enumerate(names) if name}
    places = [spellings.get(text, spellings.get(text.casefold())) for text in texts]
    below = table.columns[left:]
    has_name = False
    for index, (text, place) in enumerate(zip(texts, places, strict=True)):
        is_word = any(map(str.isalpha, text)) and not (index < len(below) and text in below[index].levels)
        if text and place is None and not is_word:
            return None
        has_name |= is_word and place is not None
    return places if has_name else None
