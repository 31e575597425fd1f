"""A paper's first table, whose cells each hold two figures: “23.40 (5.12)” or “12 (40.0)”."""

import math
from collections.abc import Callable, Iterator, Sequence

from regdesk.analyses.exploring.group_summaries import Amounts, Counts, Groups, Summary
from regdesk.engine.group_tests import Method
from regdesk.results import heads
from regdesk.results.digits import fixed, typeset
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.results.wording import p_text

EFFECTS: dict[Method, tuple[str, str]] = {
    "welch.t": ("d", "d"),
    "welch.f": ("eta2", "η²"),
    "chi.squared": ("V", "V"),
    "fisher": ("V", "V"),
}
"""In R's text, and for readers."""
_TEST_HEADS = {"p": heads.P, "effect": heads.head("effect", "Effect size")}


def _as_in_r(value: float, decimals: int) -> str:
    """The factor rounds a half up, as for readers, though 21.025 is stored as 21.02499…"""
    return "NA" if math.isnan(value) else f"{value * (1 + 4e-15):.{decimals}f}"


def _for_readers(value: float, decimals: int) -> str:
    return "—" if math.isnan(value) else typeset(fixed(value, decimals))


def _figures(
    summary: Summary, spelt: Callable[[float, int], str], fewest_decimals: int
) -> Iterator[tuple[str, list[str]]]:
    """Each line's label and cells. The first label is to follow the variable's name."""
    if isinstance(summary, Amounts):
        means, deviations = summary.figures["mean"], summary.figures["sd"]
        size = deviations[-1] if deviations[-1] > 0 else abs(means[-1])
        decimals = max(fewest_decimals, 1 - math.floor(math.log10(size)) if size > 0 else 0)
        pairs = zip(means, deviations, strict=True)
        yield ", M (SD)", [f"{spelt(mean, decimals)} ({spelt(sd, decimals)})" for mean, sd in pairs]
    elif isinstance(summary, Counts):
        yield ", n (%)", [""] * len(summary.missing)
        for level, counts, percents in zip(summary.levels, summary.counts, summary.percents, strict=True):
            yield level, [f"{n} ({spelt(share, 1)})" for n, share in zip(counts, percents, strict=True)]
    if summary.missing[-1]:
        yield "(missing)", list(map(str, summary.missing))


def _lines(
    summaries: Sequence[Summary], groups: Groups, decimals: int, published: bool
) -> Iterator[list[str]]:
    spelt, indent = (_for_readers, "\N{EM SPACE}") if published else (_as_in_r, "  ")
    yield ["n", *(str(len(rows)) for rows in groups.rows), "", ""]
    for summary in summaries:
        column, test = summary.column, summary.test
        name = column.subject + f" ({column.unit})" * bool(column.unit) if published else column.name
        (ending, cells), *rest = _figures(summary, spelt, decimals)
        effect = f"{EFFECTS[test.method][published]} = {spelt(test.effect, 2)}" if test else ""
        yield [name + ending, *cells, p_text(test.p_value) if test else "", effect]
        yield from ([indent + label, *cells, "", ""] for label, cells in rest)


def table_one(
    title: str, summaries: Sequence[Summary], groups: Groups, tests: bool, decimals: int
) -> ResultTable:
    headings = {"variable": heads.head("", "Variable")}
    headings |= {
        f"group.{n}": heads.Head(name, ((name, False),)) for n, name in enumerate(groups.names[:-1], 1)
    }
    headings |= {"all": heads.word(groups.names[-1]), **(_TEST_HEADS if tests else {})}
    printed, published = (
        zip(*_lines(summaries, groups, decimals, each), strict=True) for each in (False, True)
    )
    fields = (
        Field(key, heading, cells, Role.LABEL if key == "variable" else Role.TEXT, for_readers)
        for (key, heading), cells, for_readers in zip(headings.items(), printed, published, strict=False)
    )
    return ResultTable("table", title, tuple(fields), Layout.MATRIX)
