"""A paper's first table, whose cells each hold two figures: “23.40 (5.12)” or “12 (40.0)”."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from regdesk.analyses.exploring.group_summaries import Amounts, Counts, Groups, Summary
from regdesk.engine.group_tests import Method
from regdesk.results import heads
from regdesk.results.digits import Digits, fixed, significant, typeset
from regdesk.results.result import Field, Layout, ResultTable, Role, Sentence
from regdesk.results.wording import Italic, Piece, apa_p, p_text, sentence
from regdesk.support.phrases import counted, listed

EFFECTS: dict[Method, tuple[str, str]] = {
    "welch.t": ("d", "d"),
    "welch.f": ("eta2", "η²"),
    "chi.squared": ("V", "V"),
    "fisher": ("V", "V"),
}
"""In R's text, and for readers."""
_BARE = {"yes", "no", "true", "false"}
_TEST_HEADS = {"p": heads.P, "effect": heads.head("effect", "Effect size")}


def _as_in_r(value: float, decimals: int) -> str:
    """The factor rounds a half up, as for readers, though 21.025 is stored as 21.02499…"""
    return "NA" if math.isnan(value) else f"{value * (1 + 4e-15):.{decimals}f}"


def _for_readers(value: float, decimals: int) -> str:
    return "—" if math.isnan(value) else typeset(fixed(value, decimals))


def _chosen(value: float, digits: Digits) -> str:
    if digits.significant and math.isfinite(value):
        return typeset(significant(value, digits.count))
    return _for_readers(value, digits.count)


def _figures(
    summary: Summary, spelt: Callable[[float, int], str], fewest_decimals: int, digits: Digits | None
) -> Iterator[tuple[str, list[str]]]:
    """Each line's label and cells. The first label is to follow the variable's name."""
    if isinstance(summary, Amounts):
        means, deviations = summary.figures["mean"], summary.figures["sd"]
        size = deviations[-1] if deviations[-1] > 0 else abs(means[-1])
        decimals = max(fewest_decimals, 1 - math.floor(math.log10(size)) if size > 0 else 0)
        mean_texts, sd_texts = (
            [_chosen(value, digits) if digits else spelt(value, decimals) for value in values]
            for values in (means, deviations)
        )
        yield ", M (SD)", [f"{mean} ({sd})" for mean, sd in zip(mean_texts, sd_texts, strict=True)]
    elif isinstance(summary, Counts):
        yield ", n (%)", [""] * len(summary.missing)
        for level, counts, percents in zip(summary.levels, summary.counts, summary.percents, strict=True):
            yield level, [f"{n} ({spelt(share, 1)})" for n, share in zip(counts, percents, strict=True)]
    if summary.missing[-1]:
        yield "(missing)", list(map(str, summary.missing))


def _lines(
    summaries: Sequence[Summary], groups: Groups, decimals: int, published: bool, digits: Digits | None = None
) -> Iterator[list[str]]:
    spelt, indent = (_for_readers, "\N{EM SPACE}") if published else (_as_in_r, "  ")
    yield ["n", *(str(len(rows)) for rows in groups.rows), "", ""]
    for summary in summaries:
        column, test = summary.column, summary.test
        name = column.subject + f" ({column.unit})" * bool(column.unit) if published else column.name
        (ending, cells), *rest = _figures(summary, spelt, decimals, digits)
        effect = f"{EFFECTS[test.method][published]} = {spelt(test.effect, 2)}" if test else ""
        yield [name + ending, *cells, p_text(test.p_value) if test else "", effect]
        yield from ([indent + label, *cells, "", ""] for label, cells in rest)


def _group_head(groups: Groups, level: str) -> heads.Head:
    """A code, or a bare yes or no, says nothing without its variable."""
    is_named = all(
        sum(map(str.isalpha, each)) > 1 and each.casefold() not in _BARE for each in groups.names[:-1]
    )
    return heads.Head(level, ((level if is_named else f"{groups.variable} = {level}", False),))


def table_one(
    title: str, summaries: Sequence[Summary], groups: Groups, tests: bool, decimals: int
) -> ResultTable:
    headings = {"variable": heads.head("", "Variable")}
    headings |= {f"group.{n}": _group_head(groups, name) for n, name in enumerate(groups.names[:-1], 1)}
    headings |= {"all": heads.word(groups.names[-1]), **(_TEST_HEADS if tests else {})}
    printed, published = (
        zip(*_lines(summaries, groups, decimals, each), strict=True) for each in (False, True)
    )

    def rounded(place: int, digits: Digits) -> list[str]:
        return [line[place] for line in _lines(summaries, groups, decimals, True, digits)]

    fields = [
        Field(key, heading, cells, Role.LABEL if key == "variable" else Role.TEXT, for_readers)
        for (key, heading), cells, for_readers in zip(headings.items(), printed, published, strict=False)
    ]
    for place in range(1, len(groups.names) + 1):
        fields[place] = replace(fields[place], rounded=partial(rounded, place))
    return ResultTable("table", title, tuple(fields), Layout.MATRIX)


def table_sentence(summaries: Sequence[Summary], groups: Groups, tests: bool, unit: str) -> Sentence:
    """The sizes of the groups and, with tests, where they differ. `unit` is what a row is called."""
    *sizes, total = map(len, groups.rows)
    if len(sizes) < 2:
        return sentence(f"The sample had {counted(total, unit)}.")
    shares = [
        f"{name} in {size:,} ({fixed(100 * size / total, 1)}%)"
        for name, size in zip(groups.names, sizes, strict=False)
    ]
    pieces: list[Piece] = [
        f"Of the {counted(total, unit)}, {groups.variable} was {listed(shares, len(shares))}."
    ]
    p_values = {each.column.name: each.test.p_value for each in summaries if each.test and tests}
    clear = [name for name, p_value in p_values.items() if p_value < 0.05]
    for place, name in enumerate(clear, 1):
        lead = (
            " The groups differed significantly in" if place == 1 else "," if place < len(clear) else " and"
        )
        pieces += [f"{lead} {name} (", apa_p(p_values[name]), ")" + "." * (place == len(clear))]
    if others := [name for name in p_values if name not in clear]:
        pieces.append(f" The difference between the groups was not significant for {listed(others)}.")
    if clear and len(p_values) > 1:
        pieces += [" No ", Italic("p"), "-value was adjusted for the number of tests."]
    return sentence(*pieces)
