"""Intervals, tests of terms, comparisons and refits of every kind, against real R."""

import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.results import compute_block, context_for
from tests.helpers.every_kind import KINDS, outcomes, specs_of
from tests.helpers.scripts import faults, run_scripts

SETTINGS = [{}, {"se": "HC0", "level": 0.9}, {"cluster": "site"}, {"weights": "w"}]


def project(kind, seed, settings):
    document = Document(outcomes(seed))
    offset = " + offset(log(time))" * (kind != "multinomial" and "weights" in settings)
    for spec in specs_of(kind, f"x{offset}", f"x + z{offset}", f"x * g + z + income{offset}", **settings):
        document = document.with_new_model(spec, ())
    blocks = [
        *(("anova", {"model": 3, "type": type}) for type in "123"),
        *((name, {"model": 2}) for name in ("confint", "tidy")),
        ("vif", {"model": 3}),
        ("joint-test", {"model": 3}),
        (
            "joint-test",
            {"model": 2, "test": "`g2:x` = `g3:x` + 0.1" if kind == "multinomial" else "x = z + 0.1"},
        ),
        ("compare", {"models": [1, 2, 3], "folds": 3}),
        ("compare", {"models": [1], "folds": 3}),
        ("by-group", {"model": 2, "by": "h"}),
        ("without-rows", {"model": 2, "rows": [5, 6, 7, 8]}),
        *[("influence", {"model": 3, "dfbetas": True})] * (KINDS[kind][0] != "grade"),
    ]
    for name, options in blocks:
        document = document.with_new_block(name, options)
    return document


@pytest.mark.parametrize("kind", KINDS)
def test_the_r_script_gives_every_number(kind, tmp_path):
    place = list(KINDS).index(kind)
    chosen = [SETTINGS[0], SETTINGS[1 + place % 3]]

    documents = [project(kind, place + seed, settings) for seed, settings in enumerate(chosen)]
    for document in documents:
        context = context_for(document)
        assert not [error for b in document.blocks if (error := compute_block(document, b, context).error)]
    runs = run_scripts(documents, tmp_path)
    assert [fault for each, run in zip(documents, runs, strict=True) for fault in faults(each, *run)] == []
    assert min(len(printed) for _, printed in runs) >= 19


AWKWARD = {
    "boundary": [*specs_of("poisson", "x", "x + h"), *specs_of("negative-binomial", "x + h + z", first=3)],
    "mixed errors": [*specs_of("gamma", "x", "x + h"), *specs_of("gamma", "x + h + g", first=3, se="HC3")],
    "linear and gamma": [ModelSpec("amount ~ x"), *specs_of("gamma", "x + h", first=2, link="inverse")],
    "incomparable": [
        ModelSpec("count ~ x"),
        *specs_of("logistic", "1", first=2),
        *specs_of("poisson", "x + g", first=3),
    ],
    "ordered or not": [*specs_of("ordinal", "g"), *specs_of("multinomial", "g", first=2, event="g2")],
    "no intercept": specs_of("probit", "0 + x", "0 + g + x"),
    "one term, no intercept": specs_of("poisson", "0 + x", firth=True),
    "aliased": specs_of("logistic", "x", "x + I(2 * x) + g"),
    "aliased and robust": specs_of("quasipoisson", "x", "x + I(2 * x) + g", se="HC1"),
    "aliased categories": specs_of("ordinal", "x", "x + I(2 * x) + g"),
    "far apart in size": specs_of("multinomial", "x", "x + I(income * 1000) + I(x^2)"),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_models_are_reproduced(name, tmp_path):
    document, last = Document(outcomes()), len(AWKWARD[name])
    for spec in AWKWARD[name]:
        document = document.with_new_model(spec, ())
    document = document.with_new_block("compare", {"models": [*range(1, last + 1)], "folds": 2})
    for analysis in ("confint", "tidy", "joint-test"):
        document = document.with_new_block(analysis, {"model": last})
    for type in "" if name == "aliased and robust" else "12":
        document = document.with_new_block("anova", {"model": last, "type": type})
    context = context_for(document)
    assert not [error for b in document.blocks if (error := compute_block(document, b, context).error)]
    (run,) = run_scripts([document], tmp_path)
    assert faults(document, *run) == []
