"""The parts of a mixed model's summary that lme4 lays out in its own way."""

from collections import Counter
from collections.abc import Callable, Sequence

from regdesk.report.cells import labels_of, numbers_of
from regdesk.report.r_grid import escaped, pad_left, pad_right, table_grid, vector_lines, widest
from regdesk.report.r_numbers import format_number, format_numbers
from regdesk.results.result import ResultTable


def mixed_fit_lines(table: ResultTable) -> list[str]:
    fit = {field.key: field.values[0] for field in table.fields}
    if "REMLcrit" in fit:
        return [f"REML criterion at convergence: {format_number(round(fit['REMLcrit'], 1))}"]
    names = ["AIC", "BIC", "logLik", "deviance"]
    cells = [f"{fit[name]:.1f}" for name in names]
    return vector_lines([*names, "df.resid"], [*cells, str(fit["df.residual"])])


def random_effect_lines(table: ResultTable) -> list[str]:
    groups, names, *numbers = table.fields
    firsts = [not place or group != groups.values[place - 1] for place, group in enumerate(groups.values)]
    columns = [
        [
            groups.printed,
            *(escaped(group) * is_first for group, is_first in zip(groups.values, firsts, strict=True)),
        ],
        [names.printed, *map(escaped, names.values)],
    ]
    for field in numbers[:2]:
        cells = format_numbers(numbers_of(field), 4)
        columns.append([field.printed, *(pad_left(cell, widest(cells)) for cell in cells)])
    signed = {
        group
        for field in numbers[2:]
        for group, value in zip(groups.values, field.values, strict=True)
        if round(value, 2) < 0
    }
    starts = [max(at for at in range(place + 1) if firsts[at]) for place in range(len(table))]
    for earlier, field in enumerate(numbers[2:]):
        lines = enumerate(zip(groups.values, numbers_of(field), strict=True))
        cells = [
            pad_left(f"{value:z.2f}".replace("nan", "NaN"), 4 + (group in signed))
            * (place - starts[place] > earlier)
            for place, (group, value) in lines
        ]
        columns.append([field.printed, *cells])
    padded = ([pad_right(cell, widest(column)) for cell in column] for column in columns)
    return [" " + " ".join(cells) for cells in zip(*padded, strict=True)]


def fixed_correlation_lines(table: ResultTable) -> list[str]:
    """The lower triangle, under shortened names."""
    names, values = labels_of(table), [numbers_of(field) for field in table.fields[1:]]
    width = 5 + any(round(value, 3) < 0 for column in values for value in column)
    columns = []
    for place, (name, column) in enumerate(zip(abbreviated(names, 6), values[:-1], strict=False)):
        cells = [name, *[""] * place, *(pad_left(f"{value:z.3f}", width) for value in column[place + 1 :])]
        columns.append([pad_right(cell, widest(cells)) for cell in cells])
    return table_grid(abbreviated(names, 11)[1:], columns)


_DROPPED_IN_TURN: tuple[Callable[[str, bool], bool], ...] = (
    lambda letter, is_last: letter in "aeiou" and is_last,
    lambda letter, _: letter in "aeiou",
    lambda letter, is_last: letter.islower() and is_last,
    lambda letter, _: letter.islower(),
    lambda letter, _: letter != " ",
)


def abbreviated(names: Sequence[str], length: int) -> list[str]:
    """R's `abbreviate`: those that would be alike keep more letters."""
    found = [_shortened(name, length) for name in names]
    while alike := {
        name for name, count in Counter(dict(zip(names, found, strict=True)).values()).items() if count > 1
    }:
        length += 1
        found = [
            _shortened(name, length) if short in alike else short
            for name, short in zip(names, found, strict=True)
        ]
    return found


def _shortened(name: str, length: int) -> str:
    letters = list(name)
    for is_dropped in _DROPPED_IN_TURN:
        for place in reversed(range(1, len(letters))):
            if len(letters) - letters.count(" ") <= length:
                break
            if letters[place - 1] != " " and is_dropped(
                letters[place], letters[place + 1 : place + 2] in ([], [" "])
            ):
                del letters[place]
    while len(letters) > length and " " in letters:
        del letters[len(letters) - 1 - letters[::-1].index(" ")]
    return "".join(letters)
