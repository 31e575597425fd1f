"""Descriptives for each group, as the first table of a paper, with box plots and optional tests."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.exploring.columns import (
    MOST_GROUPS,
    MOST_PLOTS,
    complete_rows,
    groups_of,
    left_out_notes,
    plot_grid,
    score_notes,
    scores_code,
)
from regdesk.analyses.exploring.group_summaries import (
    FIGURES,
    Amounts,
    Counts,
    Groups,
    Summary,
    amounts_of,
    box_plot,
    counts_of,
)
from regdesk.analyses.exploring.table_one import EFFECTS, table_one, table_sentence
from regdesk.analyses.options import Choice, Flag, Number, VariableChoice, VariableChoices
from regdesk.data.column import Column, Kind, present_levels
from regdesk.data.table import Table
from regdesk.engine.blocks import in_parallel
from regdesk.formula.deparse import r_name
from regdesk.models.cache import Context
from regdesk.models.r_code import data_name
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass

_MOST_LEVELS = 50
_ID = re.compile(r"(?i:(?<![a-z])id)$|[a-z]I[Dd]$")
_KINDS = (Kind.NUMERIC, Kind.CATEGORICAL)
_SHAPE_HEADS = {"min": "Min", "q1": "*Q*₁", "median": "*Mdn*", "q3": "*Q*₃", "max": "Max"}
_SHAPE_HEADS |= {"skewness": "Skewness", "kurtosis": "Kurtosis"}
_TEST_NAMES = {
    "welch.t": "Welch's t",
    "welch.f": "Welch's F",
    "chi.squared": "χ²",
    "fisher": "Fisher's exact",
}
_METHODS = {
    "welch.t": "Welch's t is of the first group minus the second, and d divides that difference by the root "
    "of their mean variance.",
    "welch.f": "F is Welch's, and η² is the share of the variance that lies between groups.",
    "chi.squared": "χ² is Pearson's, with no continuity correction.",
    "fisher": "Fisher's exact test is used where a 2 × 2 table expects a count under 5.",
}


def compute(
    table: Table,
    variables: Sequence[Column],
    group: Column | None,
    ordinal: str,
    tests: bool,
    plots: bool,
    decimals: int,
) -> Result:
    variables = [column for column in dict.fromkeys(variables) if column is not group]
    if not variables:
        raise UserError("Choose at least one variable to describe, besides the groups.")
    groups = _groups(table, group)
    scored = [c for c in variables if c.is_text and c.kind is Kind.ORDINAL and ordinal == "means"]

    def summarise(column: Column) -> Summary:
        return (
            counts_of(column, groups)
            if column.is_text and column not in scored
            else amounts_of(column, groups)
        )

    summaries = list(in_parallel(summarise, variables))
    amounts = [each for each in summaries if isinstance(each, Amounts)]
    counts = [each for each in summaries if isinstance(each, Counts)]
    if many := [each.column.name for each in counts if len(each.levels) > _MOST_LEVELS]:
        raise UserError(f"Up to {_MOST_LEVELS} levels can be counted. Leave out {listed(many)}.")
    by = [] if group is None else [f"{data_name(table)}${r_name(group.name)}"]
    title = "Descriptives" + (f" by {group.name}" if group else "")
    is_tested = tests and len(groups.names) > 2

    def call(function: str, columns: Sequence[Column], *others: str) -> RCall:
        data = scores_code(table, columns, scored).replace("\n  ", "\n")
        return RCall(wrapped_call(function, [data, *by, *others]))

    parts: list[Part] = [
        call(
            "table_one",
            variables,
            *["tests = TRUE"] * is_tested,
            *[f"decimals = {decimals}"] * (decimals != 2),
        ),
        table_one(title, summaries, groups, is_tested, decimals),
        *left_out_notes(table, groups.rows[-1], [group] if group else []),
        *score_notes(scored),
        table_sentence(summaries, groups, is_tested, table.unit),
    ]
    if is_tested:
        if tested := [each for each in summaries if each.test]:
            parts += [call("group_tests", [each.column for each in tested]), _tests_table(tested)]
        parts += _test_words(summaries)
    elif tests:
        parts.append(Note("There are no tests, as there are not two groups to compare."))
    if counts:
        parts.append(_counts_table(counts, groups))
    if amounts:
        parts += [
            call("describe_shapes", [each.column for each in amounts]),
            _shapes_table(amounts, groups),
            Reading(
                "Skewness and kurtosis are 0 for a normal distribution. A positive skewness means a long "
                "tail of high values, and a positive kurtosis more extreme values than normal."
            ),
        ]
    if amounts and plots:
        boxes = [box_plot(each, groups) for each in amounts[:MOST_PLOTS]]
        parts += plot_grid("Box plots", boxes, len(amounts))
    return Result(title, parts)


def _groups(table: Table, group: Column | None) -> Groups:
    rows = complete_rows(table, [group] if group else [])
    if not len(rows):
        raise UserError("There are no rows to describe: each is filtered out, or has no group.")
    if group is None:
        return Groups(["All"], [rows])
    factor = groups_of(group, rows)
    members = [rows[factor.codes == code] for code in range(len(factor.levels))]
    return Groups([*factor.levels, "All"], [*members, rows], group.name)


def _shapes_table(amounts: Sequence[Amounts], groups: Groups) -> ResultTable:
    def field(key: str) -> Field:
        values = np.concatenate([each.figures[key] for each in amounts])
        heading = heads.head(key, _SHAPE_HEADS[key]) if key in _SHAPE_HEADS else None
        return Field(key, heading, values, Role.STATISTIC if key in ("skewness", "kurtosis") else Role.NUMBER)

    names = [each.column.name for each in amounts for _ in groups.names]
    fields = (
        Field("name", heads.word("variable"), names, Role.TEXT),
        Field(
            "group",
            heads.Head("group", ((groups.variable or "Group", False),)),
            list(groups.names) * len(amounts),
            Role.TEXT,
        ),
        *map(field, FIGURES),
    )
    return ResultTable("amounts", "Quartiles and shape", fields, Layout.MIXED_UNITS, digits=4)


def _counts_table(counts: Sequence[Counts], groups: Groups) -> ResultTable:
    cells = [
        (each.column.name, level, name) for each in counts for level in each.levels for name in groups.names
    ]
    fields = (
        *(
            Field(key, None, [cell[at] for cell in cells], Role.TEXT)
            for at, key in enumerate(("name", "level", "group"))
        ),
        Field("n", None, np.concatenate([each.counts.ravel() for each in counts]), Role.COUNT),
        Field("percent", None, np.concatenate([each.percents.ravel() for each in counts])),
    )
    return ResultTable("counts", "Counts", fields, Layout.HIDDEN)


def _tests_table(summaries: Sequence[Summary]) -> ResultTable:
    tests = [each.test for each in summaries if each.test]
    names = [f"{_TEST_NAMES[test.method]}, {EFFECTS[test.method][1]}" for test in tests]
    fields = (
        Field("name", heads.head("", "Variable"), [each.column.name for each in summaries], Role.LABEL),
        Field(
            "method",
            heads.head("method", "Test, effect size"),
            [test.method for test in tests],
            Role.TEXT,
            names,
        ),
        Field("statistic", heads.word("statistic"), [test.statistic for test in tests], Role.STATISTIC),
        Field("df1", heads.DF1, [test.df1 for test in tests], Role.STATISTIC),
        Field("df2", heads.DF2, [test.df2 for test in tests], Role.STATISTIC),
        Field("effect", heads.head("effect", "Effect size"), [test.effect for test in tests], Role.STATISTIC),
        Field("p.value", heads.P, [test.p_value for test in tests], Role.P_VALUE),
    )
    return ResultTable("tests", "Tests of the differences", fields, decimals=3)


def _test_words(summaries: Sequence[Summary]) -> Iterator[Part]:
    tests = {each.column.name: each.test for each in summaries if each.test}
    methods = {test.method for test in tests.values()}
    texts = [text for method, text in _METHODS.items() if method in methods]
    if texts:
        yield Note(" ".join(texts + ["V is Cramér's."] * bool(methods & {"chi.squared", "fisher"})))
    if untested := [each.column.name for each in summaries if not each.test]:
        yield Note(f"Too few rows, or too little variation, for a test of {listed(untested)}.")
    if rough := [name for name, test in tests.items() if test.is_rough]:
        yield Note(
            f"Many expected counts are under 5, so p is rough for {listed(rough)}."
            + advice(" Merge rare levels.")
        )
    if tests:
        clear = [name for name, test in tests.items() if test.p_value < 0.05]
        yield Reading(
            f"Of {counted(len(tests), 'test')}, {len(clear) or 'none'} reached p < 0.05"
            f"{f' ({listed(clear)})' * bool(clear)}; with no true differences, one in twenty would. The "
            "tests take each row as a different individual, and hold no other variable constant."
        )


def _names_cases(column: Column) -> bool:
    """As a serial number does, or a category for each animal."""
    if column.is_text:
        return column.kind is not Kind.ORDINAL and len(present_levels(column)) > MOST_GROUPS
    return bool(_ID.search(column.name)) or (len(column) > 2 and bool((np.diff(column.data) == 1).all()))


@dataclass(frozen=True)
class _Described(VariableChoices):
    def initial(self, context: Context, model_id: int | None) -> Any:
        names = self._preferred(context, model_id) or self.offered(context)
        return list(islice((name for name in names if not _names_cases(context.table[name])), self.ticked))

    def from_selection(self, names: Sequence[str], context: Context) -> Any:
        columns = (context.table[name] for name in names)
        return [column.name for column in columns if self.suits(column) and not _names_cases(column)] or None


@dataclass(frozen=True)
class _GroupChoice(VariableChoice):
    """At first, a categorical variable with few levels."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        columns = (context.table[name] for name in self._preferred(context, model_id) + self.offered(context))
        groupings = (
            c for c in columns if c.kind is Kind.CATEGORICAL and 2 <= len(present_levels(c)) <= MOST_GROUPS
        )
        return next((column.name for column in groupings), None)


ANALYSIS = Analysis(
    "describe-groups",
    "Descriptives by group",
    "A paper's “Table 1”: means or counts for each group, with skewness, kurtosis and box plots.",
    "Analyse/Explore the data",
    105,
    (
        _Described("variables", "Variables", kinds=_KINDS),
        _GroupChoice("group", "Groups", kinds=_KINDS, rank=None),
        Choice(
            "ordinal",
            "Ordinal variables",
            choices=(("means", "Means of their scores"), ("counts", "Counts of each answer")),
        ),
        Number("decimals", "Decimals, at least", default=2, low=0, high=9),
        Flag("tests", "Tests and effect sizes (Welch, χ²)", default=False),
        Flag("plots", "Box plots", default=True),
    ),
    compute,
)
