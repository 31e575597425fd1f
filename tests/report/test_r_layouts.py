"""Random tables through our layouts and through R's own print methods."""

import numpy as np
import pytest

from regdesk.formula.deparse import r_value
from regdesk.report.r_text import console_lines, table_lines
from regdesk.results.result import Field, Layout, RCall, ResultTable, Role
from tests.helpers.oracle import r_json

NAMES = ["x", "dose", "größe", "a.rather.long.name", "two\nlines", "tab\there", "back\\slash", "体重", "\x01"]
CASES_EACH = 60


def numbers(random, count, gaps=0.1):
    scale = 10.0 ** (
        random.integers(-6, 8) * random.integers(2) + random.normal(size=count) * random.choice([0.2, 2])
    )
    values = random.normal(size=count) * scale
    if random.random() < 0.25:
        values = values.round(random.integers(3))
    return np.where(random.random(count) < gaps, np.nan, values)


def labels(random, count):
    return [f"{random.choice(NAMES)}{index}" for index in range(count)]


def r_vector(values):
    if isinstance(values[0], str):
        return f"c({', '.join(map(r_value, values))})"
    return f"as.numeric(c({', '.join('NA' if np.isnan(x) else float(x).hex() for x in values)}))"


def r_frame(table):
    label, *others = table.fields
    columns = ", ".join(r_vector(field.values) for field in others)
    frame = f"data.frame({columns}, row.names = {r_vector(label.values)})"
    return f"setNames({frame}, {r_vector([field.printed for field in others])})"


def plain_fields(random, most_columns):
    rows = random.integers(1, 7)
    headings = labels(random, random.integers(1, most_columns))
    return Field("term", "", labels(random, rows), Role.LABEL), *(
        Field(heading, heading, numbers(random, rows)) for heading in headings
    )


def matrix(random):
    decimals = 3 if random.random() < 0.5 else None
    table = ResultTable("", "", plain_fields(random, 14), Layout.MATRIX, decimals=decimals)
    code = f"as.matrix({r_frame(table)})"
    return table, f"round({code}, 3)" if decimals else code


def frame(random):
    label, *others = plain_fields(random, 9)
    table = ResultTable(
        "", "", (label, Field("t", "text", labels(random, len(label.values)), Role.TEXT), *others)
    )
    return table, r_frame(table)


def vector(random):
    names = labels(random, random.integers(1, 14))
    values = numbers(random, len(names))
    table = ResultTable(
        "", "", (Field("term", "", names, Role.LABEL), Field("v", "v", values)), Layout.VECTOR
    )
    return table, f"setNames({r_vector(values)}, {r_vector(names)})"


def anova(random):
    rows = random.integers(2, 7)
    names = [name * random.choice([1, 1, 3]) for name in labels(random, rows)]
    fields = (
        Field("term", "", names, Role.LABEL),
        Field("df.residual", "Res.Df", random.integers(1, 10 ** random.integers(1, 7), rows), Role.COUNT),
        Field("rss", "RSS", np.abs(numbers(random, rows, 0))),
        Field("sumsq", "Sum of Sq", numbers(random, rows, 0.2)),
        Field("statistic", "F", np.abs(numbers(random, rows, 0.2)), Role.STATISTIC),
        Field("p.value", "Pr(>F)", 0.99 / (1 + numbers(random, rows, 0.2) ** 4), Role.P_VALUE),
    )
    table = ResultTable("", "", fields, Layout.ANOVA)
    return table, f'structure({r_frame(table)}, class = c("anova", "data.frame"))'


def tibble(random):
    rows = random.integers(1, 13)
    fields = [Field("term", "term", [f"größe{index}" for index in range(rows)], Role.LABEL)]
    fields += [Field(key, key, numbers(random, rows)) for key in "abcdef"[: random.integers(4, 7)]]
    columns = ", ".join(f"{field.key} = {r_vector(field.values)}" for field in fields)
    return ResultTable("", "", tuple(fields), Layout.TIBBLE), f"tibble::tibble({columns})"


@pytest.mark.parametrize("make", [matrix, frame, vector, anova, tibble])
def test_layout_matches_r(make):
    count = CASES_EACH // 4 if make is tibble else CASES_EACH  # R prints a tibble slowly.
    cases = [make(np.random.default_rng(seed)) for seed in range(count)]
    printed = r_json("", "list(" + ",\n".join(f"printed({code})" for _, code in cases) + ")")
    for (table, _), theirs in zip(cases, printed, strict=True):
        assert table_lines(table) == theirs, "\n".join(["", *table_lines(table), *theirs])


def test_a_wide_tibble_hides_nothing():
    name = "a very long name for a predictor, as surveys have"
    fields = (Field("term", "term", [name], Role.LABEL), *(Field(k, k * 9, [1.2345]) for k in "abcdef"))
    lines = table_lines(ResultTable("", "", fields, Layout.TIBBLE))
    assert max(map(len, lines)) <= 80
    assert "".join(lines).count("1.23") == 6
    assert "".join(lines).count(name) > 1


def test_a_very_long_call_is_cut_short():
    lines = console_lines(RCall("c(1,\n" + "  2,\n" * 1200 + "  3)"))
    assert (len(lines), lines[0], lines[13]) == (15, "> c(1,", "+   2,")
    assert "1,188 more lines" in lines[-1]


def test_mixed_units_are_rounded_one_by_one():
    fields = (
        Field("x", "x", [100000, 0.00123456, np.nan]),
        Field("p", "p", [0, 0.123456, np.nan], Role.P_VALUE),
    )
    lines = table_lines(ResultTable("", "", fields, Layout.MIXED_UNITS, digits=3))
    assert [line.split() for line in lines[1:]] == [["100000", "<2e-16"], ["0.00123", "0.123"], []]
