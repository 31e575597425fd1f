"""Cutting lines of text into cells, and finding the separator that does it best."""

import csv
import io
import re

from regdesk.data.cells.sorts import Sort, sort_of
from regdesk.data.readers.grid import Grid
from regdesk.data.readers.options import ONE_COLUMN, SEPARATORS, SPACES
from regdesk.data.readers.reading import WrongChoice
from regdesk.data.readers.rows import commonest, filled, is_comment, sort_at
from regdesk.support.progress import checkpoint

_SAMPLE_LINES, _SAMPLE_CHARACTERS, _FEWEST_LINES = 300, 30_000, 6
_END = "\x1e"
csv.field_size_limit(2**31 - 1)


def split_lines(text: str, separator: str, first_line: int = 1, whole: bool = True) -> Grid:
    """Unless the text is `whole`, its last row may be cut short inside quotes, and is then dropped."""
    if separator == SPACES:
        text = re.sub(r"(?m)(?<! ) +\r?$", "", text.replace("\t", " "))
    lines = io.StringIO(text.removesuffix("\n") + f"\n{_END}", newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, numbers = [], [first_line]
    for row in reader:
        start = numbers[-1] - first_line
        if reader.line_num > start + 1 and _are_rows(lines[start : reader.line_num], separator, len(row)):
            rows += [
                [cell.strip() for cell in line.split(separator)] for line in lines[start : reader.line_num]
            ]
            numbers += range(numbers[-1] + 1, first_line + reader.line_num + 1)
            continue
        rows.append([cell.strip() for cell in row])
        numbers.append(first_line + reader.line_num)
        if len(rows) % 4096 == 0:
            checkpoint()
    if row != [_END] and whole:
        raise WrongChoice(
            f"has a quotation mark on line {numbers[-2]} that is never closed, so it may be cut off. "
            "Copy the file again, or correct that line.",
            "--range",
        )
    return Grid(rows[:-1], numbers[:-2], "line")


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether what looks like one quoted cell is whole rows between two ditto or inch marks."""
    return width > 2 and all(line.count(separator) == width - 1 and line.count('"') < 2 for line in lines)


def unwrapped(text: str) -> str:
    """A spreadsheet that opened a CSV with the wrong separator saves each whole line as one quoted cell."""
    return "\n".join("".join(map(str, row)) for row in split_lines(text, ONE_COLUMN, whole=False).rows) + "\n"


def find_separator(text: str) -> str:
    """The one that gives rows of equal length, a header of that length, and cells that are values."""
    declared = re.match(r'(?i)"?sep=(.)"?[,;\t]*\r?\n', text)
    if declared and declared[1].isascii():
        return declared[1]
    lines = text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    while len(lines) > _FEWEST_LINES and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
        del lines[max(_FEWEST_LINES, len(lines) * 2 // 3) :]
    sample = "\n".join(lines)
    scores: dict[str, float] = {}
    for rank, separator in enumerate(SEPARATORS.values()):
        if separator in sample or separator == ONE_COLUMN or (separator == SPACES and "\t" in sample):
            evenness, headed, values = _qualities(sample, separator)
            if separator not in (SPACES, ONE_COLUMN) and evenness > 0.9 and headed == 1 and values > 0.5:
                return separator
            # Spaces also stand between words, so they need a clear lead.
            scores[separator] = 2 * evenness + headed + values - 0.01 * rank - 0.25 * (separator == SPACES)
    best = max(scores, key=scores.__getitem__)
    if best == ONE_COLUMN:
        _check_spaced_thousands(sample)
    return best


def _check_spaced_thousands(sample: str) -> None:
    """1 200 may be two values, unless the name or the other lines have another number of parts."""
    example = re.search(r"(?m)^ *(-?\d{1,3}(?: \d{3})+(?:[.,]\d+)?)\s*$", sample)
    if example is None:
        return
    rows = [
        row for row in split_lines(sample, SPACES, whole=False).rows if filled(row) and not is_comment(row)
    ]
    numbered = [at for at, row in enumerate(rows) if sort_at(row, 0) is Sort.VALUE]
    if numbered and len({len(rows[at]) for at in (max(numbered[0] - 1, 0), *numbered)}) == 1:
        raise WrongChoice(
            f"reads two ways: “{example[1]}” could be one number, or values with a space between them. "
            "As the separator, choose “none” for one column, or “space” for several.",
            "--separator",
        )


def _qualities(sample: str, separator: str) -> tuple[float, float, float]:
    rows = [
        [str(cell) for cell in row] for row in split_lines(sample, separator, whole=False).rows if filled(row)
    ]
    rows = [row for row in rows if not is_comment(row)] or rows
    width = commonest(map(len, rows))
    even = [row for row in rows if len(row) == width]
    if separator == ONE_COLUMN:
        even = [
            row
            for row in even
            if (sort_of(row[0]) is Sort.VALUE and row[0][-1] != ",")
            or not re.search(r"[,;|\t]|\d +[-\d]", row[0])
        ]
    elif width < 2:
        return 0, 0, 0
    wordy = [len(row) for row in rows[:100] if all(sort_of(cell) is not Sort.VALUE for cell in row[:50])]
    named = any(sort_of(cell) is Sort.WORD for row in even[:1] for cell in row[:50])
    headed = 1 if (width in wordy and even) else 0.5 if (width > 2 and width - 1 in wordy) or named else 0
    if separator == ONE_COLUMN and re.search(r"[^\W\d],[^\W\d]", "\n".join(row[0] for row in rows[:3])):
        # Names such as x,y show that the commas below them are no decimal marks.
        headed = 0
    cells = [cell for row in even[-30:] for cell in row[:50]]
    return (
        len(even) / max(len(rows), 1),
        headed,
        sum(sort_of(cell) is Sort.VALUE for cell in cells) / max(len(cells), 1),
    )
