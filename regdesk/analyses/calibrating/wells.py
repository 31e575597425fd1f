"""Which of the typed or pasted responses belong to one sample."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from regdesk.data.ordinal import number_or_nan
from regdesk.engine.arrays import Floats
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted

_Lines = Sequence[Sequence[str]]
_REPLICATE = re.compile(r"(rep|replicate|read|reading|run)\W*\d+$", re.IGNORECASE)
_NAME_FIRST = re.compile(
    r"(?P<name>[^\W\d_](?:[^:=]{0,80}?(?=\s?[:=])|[^:=]{0,80}?))(?P<gap>\s?[:=]\s*|,?\s+)(?P<rest>[-+−]?\.?\d[^:=]*)"
)
_VESSEL = re.compile(r"sample|tube|well|vial|unknown|patient|subject", re.IGNORECASE)
_CLEARLY_CLOSER = 9
"""A ratio of variances."""


def typed_cells(lines: Sequence[str]) -> list[list[str]]:
    """Of lines whose cells are parted by spaces, which a name such as Tube 2 may hold as well."""
    named = [_NAME_FIRST.fullmatch(line.strip()) for line in lines]
    numbered: dict[str, list[tuple[str, list[str]]]] = {}
    for each in filter(None, named):
        first, *others = _split(each["rest"])
        if each["gap"].isspace() and first.isdecimal() and others:
            numbered.setdefault(each["name"].casefold(), []).append((first, others))
    with_numbers = {name for name, own in numbered.items() if _numbers_are_names(name, own)}
    cells = []
    for line, found in zip(lines, named, strict=True):
        if not found:
            cells.append(_split(line))
            continue
        name, rest = found["name"], _split(found["rest"])
        if name.casefold() in with_numbers and rest[0].isdecimal() and rest[1:]:
            name += f" {rest.pop(0)}"
        cells.append([name, *rest])
    return cells


def _split(text: str) -> list[str]:
    return [cell for each in text.split() if (cell := each.strip(","))] or [""]


def _numbers_are_names(name: str, lines: Sequence[tuple[str, list[str]]]) -> bool:
    """Each line has the whole number that follows the name, and its other cells."""
    if len(lines) == 1 and not _VESSEL.fullmatch(name):
        return False
    numbers = {int(first[:9]) for first, _ in lines}
    if numbers == set(range(1, len(numbers) + 1)):
        return True
    if not any(cell.isdigit() for _, others in lines for cell in others):
        return True
    raise UserError(
        f"It is unclear whether {lines[0][0]} is a response or part of the name before it. "
        "Put a colon after each sample's name."
    )


def wells_by_sample(lines: _Lines, replicates: int) -> dict[str, list[str]]:
    """An empty well keeps its place, so that it cannot move a response into another sample."""
    filled = [line for line in lines if any(line)]
    if len(filled) > 1 and _are_words(filled[0]):
        heading, *filled = filled
        if not _are_names([line[0] for line in filled]):
            return _by_name(_headed_columns(heading, filled, replicates))
    if all(len(line) > 1 for line in filled) and _are_names([line[0] for line in filled]):
        return _by_name(filled)
    return _in_turn(lines, len(filled), replicates)


def _are_words(cells: Sequence[str]) -> bool:
    return all(cell[:1].isalpha() for cell in cells)


def _are_names(cells: Sequence[str]) -> bool:
    """Words, or the numbers 1, 2, 3 and so on."""
    are_counted = len(cells) > 1 and list(cells) == [str(number) for number in range(1, len(cells) + 1)]
    return are_counted or _are_words(cells)


def _by_name(lines: _Lines) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, *cells in lines:
        found.setdefault(name, []).extend(cells)
    return found


def _headed_columns(heading: Sequence[str], lines: _Lines, replicates: int) -> _Lines:
    """Each with its name first, once it is clear that the headings are of samples and not of replicates."""
    if len(heading) == 1 or any(map(_REPLICATE.match, heading)):
        raise UserError(f"“{heading[0]}” may be a title and not a sample's name. Leave that line out.")
    columns = list(itertools.zip_longest(heading, *lines, fillvalue=""))
    is_told = replicates == len(lines) != len(heading)
    if len(lines) == 1 or is_told or _agree_within([cells for _, *cells in columns]):
        return columns
    if_samples = (
        "paste each sample on a line of its own, after its name"
        if len(lines) == len(heading)
        else f"set the replicates per sample to {len(lines):,}"
    )
    raise UserError(
        f"It is unclear whether “{heading[0]}” and “{heading[1]}” are samples or replicates. If samples, "
        f"{if_samples}. If replicates, begin each line with its sample's name."
    )


def _agree_within(columns: _Lines) -> bool:
    """The responses of one column are far closer together than those of one line."""
    values = np.array([[number_or_nan(cell.replace(",", ".")) for cell in cells] for cells in columns])
    return _CLEARLY_CLOSER * _variance_within(values) < _variance_within(values.T)


def _variance_within(sets: Floats) -> float:
    """Pooled, and zero where no set has two values."""
    known = [values for each in sets if len(values := each[np.isfinite(each)]) > 1]
    squares = sum(float(np.square(each - each.mean()).sum()) for each in known)
    return squares / max(sum(len(each) - 1 for each in known), 1)


def _in_turn(lines: _Lines, filled: int, replicates: int) -> dict[str, list[str]]:
    """In reading order. `filled` counts the lines that have responses."""
    width = max(map(len, lines))
    is_line_per_sample = width == replicates != filled
    if min(replicates, filled, width) > 1 and not is_line_per_sample:
        raise UserError(
            f"With {filled:,} lines of {width} responses, it is unclear which belong together. Begin each "
            "line, or head each column, with its sample's name."
        )
    cells = [cell for line in lines for cell in (*line, *[""] * (width - len(line)))]
    if len(cells) % replicates:
        raise UserError(
            f"{counted(len(cells), 'response')} cannot be split into sets of {replicates} replicates."
        )
    return {
        f"S{at // replicates + 1}": cells[at : at + replicates] for at in range(0, len(cells), replicates)
    }
