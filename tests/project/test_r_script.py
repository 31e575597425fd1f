"""Exported scripts are run in real R, and must print the numbers of every table."""

import re
from dataclasses import replace

import numpy as np

from regdesk.analyses.core.analysis import catalogue
from regdesk.analyses.core.result import Layout, Role
from regdesk.analyses.core.spec import ModelSpec
from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value
from regdesk.project.derived import refreshed
from regdesk.project.document import Document, Filter
from regdesk.project.exports import current_results
from regdesk.project.r_script import data_path, write_r_script
from regdesk.project.results import compute_block, context_for
from regdesk.report.cells import is_textual, numbers_of
from tests.support.comparing import survey
from tests.support.models import case
from tests.support.oracle import floats, r_json, run_r

# R draws other random numbers for these. Each has its table, a word of R's heading, and R's last columns.
RESAMPLED = {
    "bootstrap": ("coefficients", "Boot.SE", ("estimate", "std.error", "conf.low", "conf.high")),
    "null-test": (
        "test",
        "Observed",
        ("statistic", "null.mean", "null.q95", "as.extreme", "reps", "p.value"),
    ),
    "residual-shape": ("shape", "Estimate", ("estimate", "conf.low", "conf.high", "normal")),
    "noise-predictors": ("fit", "adjusted", ("noise.columns", "r.squared", "adj.r.squared")),
    "correct-model": ("estimates", "Mean", ("target", "mean", "sd")),
    "wrong-model": ("estimates", "Mean", ("target", "mean", "sd")),
}


def exported(document, folder, name="my script.R"):
    context = context_for(document)
    results = current_results(document, context)
    write_r_script(document, results, context, folder / name)
    return results, folder / name


def printed_by_section(script):
    """What R prints under each of the script's sections, found by putting a marker at each."""
    code = re.sub(r"(?m)^#.* ----$", r'cat("@@\\n")', script.read_text(encoding="utf-8"))
    script.write_text(code, encoding="utf-8")
    run = f'source({r_value(str(script))}, print.eval = TRUE, encoding = "UTF-8")'
    settings = "options(digits = 12, pillar.sigfig = 12, width = 250); pdf(NULL)"
    return run_r(f"{settings}\n{run}").split("@@\n")


def missing_numbers(result, output):
    """Some of R's methods print few digits whatever it is asked for: those must be right when rounded."""
    found = re.findall(r"(?<![\w.])(-?\d+\.?(\d*))(?:e([+-]?) *(\d+))?", output)
    printed = np.array([f"{digits}e{sign}{power or 0}" for digits, _, sign, power in found], dtype=float)
    units = np.array(
        [10.0 ** (int(sign + (power or "0")) - len(decimals)) for _, decimals, sign, power in found]
    )

    def is_printed(value, field, table):
        rounded_away = max(abs(value) / 9, 1.01 * 10.0 ** -(table.decimals or 4))
        margins = np.where(units <= rounded_away, 0.51 * units, 0) + 1e-6 * abs(value)
        too_small = field.role is Role.P_VALUE and value < 1e-4 and "<" in output
        return too_small or (np.abs(printed - value) <= margins).any()

    return [
        (table.name, field.key, value)
        for table in result.tables.values()
        for field in table.shown
        # `summary` prints the degrees of freedom, and not the number of rows.
        if not (
            table.layout is Layout.HIDDEN
            or is_textual(field)
            or (table.layout, field.key) == (Layout.MODEL_FIT, "nobs")
        )
        for value in numbers_of(field)
        if abs(value) > 1e-12 and not is_printed(value, field, table)
    ]


def check_within_monte_carlo_error(document, block, output):
    """That error is how far our own figures move from one seed to another."""
    name, word, keys = RESAMPLED[block.analysis]
    run, context = catalogue()[block.analysis].run, context_for(document)
    tables = [run(context, {**block.options, "seed": seed}).tables[name] for seed in range(1, 13)]
    ours = np.array([[table[key] for key in keys] for table in tables], dtype=float)
    lines = output.partition(word)[2].splitlines()[1 : len(tables[0]) + 1]
    in_r = np.array([line.split()[-len(keys) :] for line in lines], dtype=float).T
    rounding = 6e-4
    distance = np.abs(in_r - ours.mean(axis=0))
    assert (distance <= 5 * ours.std(axis=0, ddof=1) + rounding).all(), block.analysis


def with_every_analysis(document, choices):
    context = context_for(document)
    for analysis in catalogue().values():
        values = analysis.initial_values(context, document.models[-1].id)
        values |= {key: value for key, value in {"reps": 200, "seed": 1}.items() if key in values}
        document = document.with_new_block(analysis.name, values | choices.get(analysis.name, {}))
    return document


def check_every_table(document, folder):
    results, script = exported(document, folder)
    shown = [
        (b, r) for b, r in zip(document.blocks, results, strict=True) if b.analysis not in ("heading", "note")
    ]
    outputs = printed_by_section(script)[-len(shown) :]
    wrong = {
        block.analysis: missing[:4]
        for (block, result), output in zip(shown, outputs, strict=True)
        if block.analysis not in RESAMPLED and (missing := missing_numbers(result, output))
    }
    assert not wrong
    return {block.analysis: (result, output) for (block, result), output in zip(shown, outputs, strict=True)}


def test_every_analysis_of_a_prepared_project_is_reproduced(tmp_path):
    table = replace(survey(), excluded=None, name="b")
    table = table.with_column(
        replace(table["a"], values=np.r_[-99, table["a"].values[1:]], missing_codes=(-99,))
    )
    table = table.with_column(
        replace(table["c"], kind=Kind.DATE, values=19800 + np.round(30 * table["c"].values))
    )
    table = table.with_column(Column("z", Kind.NUMERIC, np.zeros(90), expression="scale(log(y))"))
    document = Document(
        table, filters=(Filter("z > -2.5"), Filter("a > 0", False)), excluded_ids=frozenset({5, 6, 9})
    )
    # These names are also variables of the analyses' R code, and the data frame's is a column.
    document = refreshed(document).with_new_model(ModelSpec("y ~ a + c", "m", weights="w"), ())
    document = document.with_new_model(ModelSpec("y ~ a * g + b + c", "fit", weights="w"), ())
    for name in ("pred", "new", "s", "v", "quantile"):
        document = document.with_new_model(ModelSpec("y ~ a", name, weights="w"), ())
    document = replace(document, models=(*document.models[2:], *document.models[:2]))
    choices = {"by-group": {"group": "h"}, "without-rows": {"rows": [12, 13]}}
    document = with_every_analysis(document, choices)
    context = context_for(document)
    assert not {b.analysis: e for b in document.blocks if (e := compute_block(document, b, context).error)}

    printed = check_every_table(document, tmp_path)
    for block in document.blocks:
        if block.analysis in RESAMPLED:
            check_within_monte_carlo_error(document, block, printed[block.analysis][1])
    assert "Monte Carlo error" in (tmp_path / "my script.R").read_text(encoding="utf-8")


def test_markup_in_names_with_robust_errors_is_reproduced(tmp_path):
    document = Document(case("markup-in-names.csv"))
    document = document.with_new_model(ModelSpec("`a<b & c` ~ `if`", "<i>small</i>", se="HC3"), ())
    document = document.with_new_model(ModelSpec("`a<b & c` ~ `if` * group", 'x`"; stop()\n', se="HC3"), ())
    evil = {"text": 'Fine"\nstop("ran")\rstop("ran")\u2028\x0cstop("ran")'}
    choices = {"heading": evil, "note": evil, "by-group": {"group": "group"}, "without-rows": {"rows": [2]}}
    _, output = check_every_table(with_every_analysis(document, choices), tmp_path)["summary"]
    assert "`if`:group=1+1" in output
    assert not re.search(r'(^|,)"?=1', data_path(tmp_path / "my script.R").read_text(encoding="utf-8"), re.M)


def test_the_data_arrive_in_r_as_the_analyses_see_them(tmp_path):
    levels = (
        "NA",
        "z",
        " pad ",
        "a,b",
        'say "hi"',
        "two\nlines",
        "cr\r\n",
        "back\\n",
        "=1+1",
        "'",
        "é\u202e",
        "007",
    )
    x = np.array([0.1, 1 / 3, -99, 1e-300, np.nan, 997, 1.7e9 + 0.25, 0, 5, 6, 7, -2])
    columns = [
        Column("level", Kind.CATEGORICAL, np.arange(12, dtype=np.int32), levels, missing_levels=("z",)),
        Column("later", Kind.NUMERIC, x, expression="logged - mean(logged) + (level == other)"),
        Column(
            "Größe `x`",
            Kind.NUMERIC,
            x,
            label="a\nstop()",
            missing_codes=(-99,),
            missing_ranges=((990, np.inf),),
        ),
        Column("day", Kind.DATE, 19800 + np.arange(12) / 2, stray_text={}),
        Column.of_text("other", ["NA", None, "q"] * 4),
        Column.of_text("row", [f"0{n}" for n in range(12)], Kind.IDENTIFIER),
        Column("logged", Kind.NUMERIC, x, expression="log(`Größe \\`x\\``) / sd(log(`Größe \\`x\\``))"),
        Column("band", Kind.CATEGORICAL, x, expression='cut(day, c(0, 19802, Inf), labels = c("z", "a"))'),
    ]
    filters = (Filter('day > as.Date("2024-03-18")'),)
    document = refreshed(Document(Table.of(columns, "d"), filters=filters, excluded_ids=frozenset({7})))
    document = document.with_new_model(ModelSpec("day ~ I(logged - mean(logged))"), ())
    _, script = exported(document, tmp_path)
    got = r_json(
        f'source({r_value(str(script))}, encoding = "UTF-8")',
        "list(rows = rownames(d), b = exact(coef(M1)), levels = lapply(d[c('level', 'band')], levels), "
        "values = lapply(d, \\(x) if (is.factor(x)) as.character(x) else exact(x)))",
    )
    table = document.table
    rows = np.flatnonzero(table.included())
    assert got["rows"] == [str(row + 1) for row in rows]
    assert list(got["values"]) == table.names
    assert got["levels"] == {"level": list(levels), "band": ["z", "a"]}
    for column in table.columns:
        if column.is_text:
            assert got["values"][column.name] == [
                column.levels[c] if c >= 0 else None for c in column.data[rows]
            ]
        else:
            np.testing.assert_allclose(floats(got["values"][column.name]), column.data[rows], rtol=1e-14)
    np.testing.assert_allclose(floats(got["b"]), context_for(document).model(1).fit.coefficients)


def test_a_model_that_cannot_be_fitted_is_only_mentioned(tmp_path):
    document = Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ gone"))
    _, script = exported(document, tmp_path)
    code = script.read_text(encoding="utf-8")
    assert "# M1 cannot be fitted. There is no variable called “gone”" in code
    assert "lm(" not in code
