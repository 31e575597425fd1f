"""Units, origins and rows that take no part must change no test and no share of variance."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.results.result import Role
from tests.helpers.models import analyse, table_of

SPEC = ModelSpec("y ~ a + b + g", weights="w")
FEW = {"reps": 30, "seed": 1, "rows": [0], "noise_columns": 2}
NAMES = [
    *("summary", "tidy", "standardized", "rsq", "anova", "vif", "partial", "compare", "joint-test"),
    *("check-up", "assumptions", "influence", "without-rows", "bootstrap", "null-test", "noise-predictors"),
    *("means", "by-group", "importance"),
]


def tables(n=64):
    """The first is plain. The last three rows of the others are wild, and left out in one way or another."""
    random = np.random.default_rng(1)
    a, b, noise = random.normal(size=(3, n))
    g, w = random.choice(list("pqr"), n).tolist(), random.uniform(0.3, 3, n)
    plain = {"y": a + 0.3 * a**2 + np.equal(g, "q") + noise, "a": a, "b": a + b, "w": w}
    yield table_of(**plain, g=g)
    plain = {name: np.append(values, [50, 60, 70]) for name, values in plain.items()}
    extra, g = np.arange(n + 3) >= n, g + ["p"] * 3
    yield table_of(**plain | {"y": np.where(extra, np.nan, 1e-8 * plain["y"]), "b": 1e8 * plain["b"]}, g=g)
    yield table_of(**plain | {"w": 1e8 * plain["w"] * ~extra, "a": 1.7e9 + 4e4 * plain["a"]}, g=g)
    yield replace(table_of(**plain | {"y": 1e8 * plain["y"], "a": 1e-8 * plain["a"]}, g=g), excluded=extra)


def unitless_numbers(result):
    """But for tests of intercepts and means, and condition indices, which depend on origins."""
    return [
        float(value)
        for table in result.tables.values()
        for field in table.fields
        if field.role in (Role.P_VALUE, Role.STATISTIC, Role.BOUNDED) or field.key in ("vif", ".cooksd")
        for line, value in enumerate(field.values)
        if table.name not in ("means", "condition")
        and not any(each.values[line] == "(Intercept)" for each in table.fields[:2])
    ]


@pytest.mark.parametrize("name", NAMES)
def test_what_has_no_unit_stays_the_same(name):
    options = {option.key: FEW[option.key] for option in catalogue()[name].options if option.key in FEW}
    plain, *others = (unitless_numbers(analyse(name, table, SPEC, **options)) for table in tables())
    assert plain
    for numbers in others:
        assert numbers == pytest.approx(plain, rel=1e-6, abs=1e-12, nan_ok=True)
