"""Pooled figures against mice, on the completed data that the exported script carries."""

import json

import numpy as np
import pytest

from regdesk.formula.deparse import r_value
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.results import compute_block, context_for
from tests.helpers.gaps import survey
from tests.helpers.oracle import run_r
from tests.helpers.scripts import exported, faults, run_scripts

MODELS = {
    "linear": ("y", "x", "x * g + z", {}),
    "learnt": ("log(cost)", "scale(x)", "scale(x) * g + poly(days, 2) + I((z - mean(z))^2)", {"level": 0.9}),
    "logged": ("y", "log(days)", "log(days) * g + z", {}),
    "weighted": (
        "y",
        "x + offset(z)",
        "x * g + factor(dose) + offset(z)",
        {"weights": "w", "helpers": ("cost", "site")},
    ),
    "logistic": ("passed", "x", "x * g + z", {"kind": "binomial", "event": "no"}),
    "probit": ("passed", "x", "x * g", {"kind": "binomial", "link": "probit"}),
    "quasipoisson": (
        "visits",
        "x + offset(log(days))",
        "x * g + offset(log(days))",
        {"kind": "quasipoisson"},
    ),
    "negative binomial": ("visits", "x", "x * g", {"kind": "negative-binomial"}),
    "gamma": ("cost", "x", "x * g", {"kind": "gamma"}),
}


def project(name):
    outcome, *formulas, settings = MODELS[name]
    document = Document(survey())
    for number, formula in enumerate(formulas, start=1):
        spec = ModelSpec(f"{outcome} ~ {formula}", f"M{number}", imputations=6, **settings)
        document = document.with_new_model(spec, ())
    return document


def test_the_r_script_gives_every_number(tmp_path):
    documents = []
    for name in MODELS:
        document = project(name)
        shown = ["summary", "confint", "tidy", "means", "predict", "imputed", "missing-cost", "joint-test"]
        shown += ["slopes", "interaction-plot"] + ["rsq"] * ("kind" not in MODELS[name][-1])
        blocks = [(each, {"model": 2}) for each in shown]
        blocks += [("anova", {"model": 2, "type": type}) for type in "123"]
        blocks += [("compare", {"models": [1, 2]}), ("compare", {"models": [1]})]
        blocks += [("contrasts", {"model": 2, "factor": "g", "compare": "helmert"})]
        blocks += [("joint-test", {"model": 2, "test": "gb = ga + 0.1"})]
        for block in blocks:
            document = document.with_new_block(*block)
        context = context_for(document)
        assert not [error for b in document.blocks if (error := compute_block(document, b, context).error)]
        documents.append(document)
    runs = dict(zip(MODELS, zip(documents, run_scripts(documents, tmp_path), strict=True), strict=True))
    assert [(name, fault) for name, (each, run) in runs.items() for fault in faults(each, *run)] == []
    assert min(len(printed) for _, (_, printed) in runs.values()) >= 18


@pytest.mark.parametrize("name", ["linear", "logistic"])
def test_pooling_equals_mices_own(name, tmp_path):
    document = project(name)
    model = context_for(document).model(2)
    _, script = exported(document, tmp_path)
    fit = "lm(y ~ {}, d)" if name == "linear" else 'glm(passed == "no" ~ {}, binomial, d, method = fit_fully)'
    output = run_r(
        f"""source({r_value(str(script))})
        sets <- completed_data(d, "M2")
        large <- mice::as.mira(lapply(sets, function(d) {fit.format("x * g + z")}))
        small <- mice::as.mira(lapply(sets, function(d) {fit.format("x + g + z")}))
        shares <- if ({r_value(name == "linear")}) mice::pool.r.squared(large)[1:3]
        found <- list(pooled = as.list(mice::pool(large)$pooled), d1 = c(mice::D1(large, small)$result))
        cat("@@", jsonlite::toJSON(c(found, list(shares = shares)), digits = NA))"""
    )
    found = json.loads(output.split("@@")[1])
    ours = model.coefficients, model.std_errors**2, model.coefficient_df, model.missing_information
    np.testing.assert_allclose(ours, [found["pooled"][key] for key in ("estimate", "t", "df", "fmi")], 1e-7)
    test = model.term_test(model.schema.terms[-1:])
    np.testing.assert_allclose([test.statistic, test.df1, test.df2, test.p_value], found["d1"][:4], 1e-7)
    if name == "linear":
        # mice rounds the normal quantile to 1.96.
        np.testing.assert_allclose(model.r_squared(), found["shares"], 1e-4)
