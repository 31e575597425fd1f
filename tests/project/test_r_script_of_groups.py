"""Scripts of projects with mixed models are run in real R, and must give our numbers."""

import os
from dataclasses import replace

import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.project.document import Document
from regdesk.project.results import context_for
from tests.helpers.random_mixed import random_grouped
from tests.helpers.random_projects import random_project
from tests.helpers.scripts import faults, run_scripts

KINDS = ("gaussian", "binomial", "poisson")
GROUPS = ("(1 | site)", "(1 + x1 | site)", "(1 | site) + (1 | k)", "(1 | site/h)")
SLOW = ("bootstrap", "variances")
PRECISION = {"gaussian": 3e-5, "binomial": 5e-4, "poisson": 3e-4}
"""lme4 finds its df and glmer's errors from small differences."""


def assert_reproduced(documents, folder):
    runs = run_scripts(documents, folder)
    found = [
        faults(document, *run, precision=PRECISION[document.models[0].kind])
        for document, run in zip(documents, runs, strict=True)
    ]
    assert not any(found), "\n".join(map(str, found))
    return [{(each.block.analysis, each.table.name) for each in printed} for _, printed in runs]


@pytest.mark.parametrize("seed", range(int(os.environ.get("REGDESK_PROJECTS", "18")) // 6))
def test_random_projects_are_reproduced(seed, tmp_path):
    document = random_project(seed, KINDS[seed % 3], GROUPS[seed // 3 % 4])
    blocks = (
        replace(block, options={**block.options, "folds": 2}) if "folds" in block.options else block
        for block in document.blocks
        if catalogue()[block.analysis].needs_model and block.analysis not in SLOW
    )
    (tables,) = assert_reproduced([replace(document, blocks=tuple(blocks))], tmp_path)
    assert len(tables) >= 15


def test_glmers_errors_are_not_put_out_by_its_inner_iteration(tmp_path):
    # Stopped where lme4 stops it, that gives 0.0278. Wide differences of the deviance give 0.02589.
    document = random_project(5, "poisson", GROUPS[1])
    document = replace(document, blocks=(), models=document.models[:1]).with_new_block(
        "summary", {"model": 1}
    )
    assert context_for(document).model(1).root_covariance == pytest.approx(0.02589, rel=1e-3)
    assert all(assert_reproduced([document], tmp_path))


def project(seed, kind, formulas, **analyses):
    table, spec = random_grouped(seed, kind)
    document = Document(table)
    for place, formula in enumerate(formulas, start=1):
        document = document.with_new_model(replace(spec, formula=formula, name=f"M{place}", ml=False), ())
    for name, options in analyses.items():
        chosen = (
            {"models": list(range(1, len(formulas) + 1))} if name == "compare" else {"model": len(formulas)}
        )
        document = document.with_new_block(name, chosen | options)
    return document


def weightless(document):
    weights = document.table["w"]
    table = document.table.with_column(replace(weights, values=weights.values * (weights.values > 0.7)))
    return replace(
        document, table=table, models=tuple(replace(spec, weights="w") for spec in document.models)
    )


def test_known_groups_variances_and_comparisons_are_reproduced(tmp_path):
    rows = {"new_rows": {"g": ["g01", "new", None], "item": [2, 3, None], "x": [1, 2, 3]}}
    slopes = ["y ~ x", "y ~ x + (1 | g)", "y ~ x + (x | g)"]
    documents = [
        project(1, "gaussian", slopes, compare={"folds": 2}, predict=rows),
        project(5, "gaussian", ["y ~ x + (x || g) + (1 | item)"], predict=rows),
        project(3, "gaussian", ["y ~ x + (1 | g) + (1 | top)"], predict=rows, variances={}),
        project(2, "poisson", slopes[:2], predict=rows, variances={}),
        project(2, "binomial", ["y ~ (1 | g)", "y ~ (1 | g) + (1 | top)"], compare={"folds": 2}),
        weightless(project(2, "gaussian", slopes[1:2], summary={}, tidy={}, predict=rows)),
        weightless(project(2, "gaussian", ["y ~ x + top + (1 | g)"], means={})),
    ]
    assert all(assert_reproduced(documents, tmp_path))


def test_tests_that_allow_for_few_groups_are_reproduced(tmp_path):
    shown = {name: {} for name in ("summary", "tidy", "vcov", "anova", "joint-test", "marginal-effects")}
    slopes = ["y ~ 1 + (x | g)", "y ~ x + (x | g)"]
    documents = [
        project(2, "poisson", slopes, compare={"folds": 2}, **shown),
        project(2, "binomial", ["y ~ x * top + (1 | g)"], means={}, slopes={}, **shown),
        project(3, "poisson", ["y ~ x + top + (1 | g) + (1 | item)"], summary={}, anova={"type": "1"}),
        project(2, "binomial", ["y ~ x + (1 | g) + (1 | top)"], summary={}),
    ]
    assert all(("summary", "few.groups") in tables for tables in assert_reproduced(documents, tmp_path))


def test_bootstraps_run_in_r_beside_the_models_own_numbers(tmp_path):
    options = {"reps": 100, "seed": 1, "interval": "bca"}
    documents = [
        project(3, "gaussian", ["y ~ x + (1 | g)"], bootstrap=options),
        project(5, "gaussian", ["y ~ x + (1 | g) + (1 | item)"], bootstrap=options),
    ]
    assert all(("bootstrap", "coefficients") in tables for tables in assert_reproduced(documents, tmp_path))


def test_the_data_may_have_the_name_of_a_variable_in_our_functions(tmp_path):
    # With these data, the search for an interval's end also tries a residual SD of zero.
    document = project(3, "gaussian", ["y ~ x + (1 | g)"], variances={})
    named = [replace(document, table=replace(document.table, name=name)) for name in ("test", "model")]
    assert all(assert_reproduced(named, tmp_path))
