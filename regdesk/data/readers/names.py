"""Column names from one or more header rows."""

import re
from collections.abc import Sequence

from regdesk.data.cells.labels import label_of
from regdesk.data.readers.rows import Row, text_of
from regdesk.support.phrases import listed


def names_and_labels(header: Sequence[Row], width: int) -> tuple[list[str], list[str]]:
    """A second row completes the names where the first has blanks or repeats; otherwise it labels them."""
    rows = [[label_of(text_of(cell)) for cell in row[:width]] + [""] * (width - len(row)) for row in header]
    rows = [
        row
        for at, row in enumerate(rows)
        if not at or not re.search("ImportId|^[-–—−=:+()[\\]]+$", "".join(row))
    ]
    names, below = [*rows, [""] * width, [""] * width][:2]
    if names:
        names[0] = re.sub(r"^#+ (?!of )", "", names[0])
    named = [name for name in names if name]
    spanning = any(lower and not name for name, lower in zip(names[1:], below[1:], strict=True))
    if not spanning and (len(set(named)) == len(named) or not any(below)):
        return names, ["" if label == name else label for name, label in zip(names, below, strict=True)]
    if below[0] and len(set(filter(None, below))) == width - below.count(""):
        # The corner of a cross-table says what the columns to its right are, and groups nothing.
        names[0] = ""
    joined, group = [], ""
    for name, lower in zip(names, below, strict=True):
        group = name or (group if lower else "")
        # SurveyMonkey writes “Response” under every question that has one part.
        joined.append(name if name and lower.endswith("Response") else f"{group} {lower}".strip())
    return joined, [""] * width


def unique_names(names: Sequence[str], notices: list[str]) -> list[str]:
    taken, seen = set(names), set()
    unique, changes = [], []
    last_number: dict[str, int] = {}
    for position, name in enumerate(names, start=1):
        new = name
        if not name or name in seen:
            new = stem = name or f"V{position}"
            while new in taken:
                last_number[stem] = last_number.get(stem, 1) + 1
                new = f"{stem}_{last_number[stem]}"
            taken.add(new)
            changes.append(f"column {position} ({f'another “{name}”' if name else 'no name'}) is “{new}”")
        seen.add(name)
        unique.append(new)
    if changes and any(names):
        notices.append(f"Each column needs a name of its own, so {listed(changes)}.")
    return unique
