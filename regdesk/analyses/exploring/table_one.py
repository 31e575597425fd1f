"""A paper's first table, whose cells each hold two figures: “23.40 (5.12)” or “12 (40.0%)”."""

import math
import re
from collections.abc import Iterator, Sequence

from regdesk.analyses.exploring.group_summaries import Amounts, Counts, Groups, Summary
from regdesk.engine.group_tests import GroupTest
from regdesk.results import heads
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.results.wording import p_text

_TESTS = {
    "welch.t": ("t({df1:.1f}) = {statistic:.2f}", "d = {effect:.2f}"),
    "welch.f": ("F({df1:.0f}, {df2:.1f}) = {statistic:.2f}", "η² = {effect:.2f}"),
    "chi.squared": ("χ²({df1:.0f}) = {statistic:.2f}", "V = {effect:.2f}"),
    "fisher": ("Fisher", "V = {effect:.2f}"),
}
_TEST_HEADS = {"test": heads.word("test"), "p": heads.P, "effect": heads.head("effect", "Effect size")}
_IN_R = str.maketrans({"η": "eta", "χ": "Chi", "²": "2"})


def _fixed(value: float, decimals: int) -> str:
    return "NA" if math.isnan(value) else f"{value:.{decimals}f}"


def _test_cells(test: GroupTest | None) -> list[str]:
    if test is None:
        return [""] * 3
    statistic, effect = (pattern.format(**vars(test)) for pattern in _TESTS[test.method])
    return [statistic, p_text(test.p_value), effect]


def _lines(summary: Summary) -> Iterator[tuple[str, list[str]]]:
    """The first takes the variable's name in front."""
    if isinstance(summary, Amounts):
        means, deviations = summary.figures["mean"], summary.figures["sd"]
        size = deviations[-1] if deviations[-1] > 0 else abs(means[-1])
        decimals = max(2, 1 - math.floor(math.log10(size))) if size > 0 else 2
        pairs = zip(means, deviations, strict=True)
        yield ", M (SD)", [f"{_fixed(mean, decimals)} ({_fixed(sd, decimals)})" for mean, sd in pairs]
    elif isinstance(summary, Counts):
        yield ", n (%)", [""] * len(summary.missing)
        for level, counts, percents in zip(summary.levels, summary.counts, summary.percents, strict=True):
            yield (
                f"  {level}",
                [f"{n} ({_fixed(share, 1)})" for n, share in zip(counts, percents, strict=True)],
            )
    if summary.missing[-1]:
        yield "  (missing)", list(map(str, summary.missing))


def _for_readers(cell: str) -> str:
    return re.sub(r"-(?=0\.0+\b)", "", cell).replace("-", "−").replace("NA", "—")


def table_one(title: str, summaries: Sequence[Summary], groups: Groups, tests: bool) -> ResultTable:
    names, labels = ["n"], ["n"]
    lines = [[str(len(rows)) for rows in groups.rows] + _test_cells(None)]
    for summary in summaries:
        (ending, cells), *rest = _lines(summary)
        names += [summary.column.name + ending, *(name for name, _ in rest)]
        labels += [(summary.column.label or summary.column.title) + ending]
        labels += ["\N{EM SPACE}" + name[2:] for name, _ in rest]
        lines += [cells + _test_cells(summary.test), *(cells + _test_cells(None) for _, cells in rest)]
    headings: dict[str, heads.Head | str] = {
        f"group.{n}": name for n, name in enumerate(groups.names[:-1], 1)
    }
    headings |= {"all": groups.names[-1], **(_TEST_HEADS if tests else {})}
    fields = (
        Field(
            key, heading, [cell.translate(_IN_R) for cell in cells], Role.TEXT, list(map(_for_readers, cells))
        )
        for (key, heading), cells in zip(headings.items(), zip(*lines, strict=True), strict=False)
    )
    first = Field("variable", heads.head("", "Variable"), names, Role.LABEL, labels)
    return ResultTable("table", title, (first, *fields), Layout.MATRIX)
