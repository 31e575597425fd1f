"""Awkward data, and a check that a result's R code prints the numbers in its tables."""

import re
from dataclasses import replace

import numpy as np

from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.report.cells import is_textual, numbers_of
from regdesk.report.r_text import words_of
from regdesk.results.result import Layout, Reading, Sentence
from tests.helpers.models import table_of
from tests.helpers.r_output import r_texts


def survey(n=90):
    """Unbalanced, with gaps, weights of zero, an aliased column and three excluded rows."""
    random = np.random.default_rng(5)
    a, b, c, e = random.normal(size=(4, n))
    b += 0.6 * a
    g = random.choice(["high", "low", "mid"], n, p=[0.5, 0.3, 0.2])
    y = 20 + 2 * a - b + (g == "low") * (1 + 1.5 * a) + random.normal(size=n) * (1 + np.abs(a))
    total, w = a + b, random.uniform(0.3, 3, n)
    y[4], c[[7, 20]], e[30], w[[11, 40]] = np.nan, np.nan, np.nan, 0
    columns = {"y": y, "a": a, "b": b, "c": c, "my var": e, "total": total, "g": g.tolist(), "w": w}
    table = table_of(**columns, h=random.choice(["no", "yes"], n).tolist(), site=np.arange(n) % 15)
    return replace(table, excluded=np.isin(np.arange(n), [1, 2, 50]))


def specs(*formulas, **settings):
    return [
        ModelSpec(formula, f"M{number}", number, **settings) for number, formula in enumerate(formulas, 1)
    ]


def r_outputs(table, cases, digits=7):
    """For each name, what R prints for its (result, specs)."""
    runs = [(table, [fit_model(table, spec) for spec in models], result) for result, models in cases.values()]
    return dict(zip(cases, r_texts(runs, digits), strict=True))


def unprinted(result, output):
    """The tables' numbers that R, asked for 12 digits, did not print."""
    printed = np.array(re.findall(r"(?<![\w.])-?\d+\.?\d*(?:e[+-]\d+)?", output), dtype=float)
    return [
        (table.name, field.key, value)
        for table in result.tables.values()
        if table.layout is not Layout.HIDDEN
        for field in table.shown
        if not is_textual(field)
        for value in (numbers_of(field) if table.decimals is None else np.round(field.values, table.decimals))
        if abs(value) > 3e-16
        and not np.isclose(printed, value, 1e-4 if table.layout is Layout.ANOVA else 1e-7, 0).any()
    ]


def words(result):
    return " ".join(words_of(part) for part in result.parts if isinstance(part, Reading | Sentence))
