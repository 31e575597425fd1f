"""Every analysis gives a curve a result that R reproduces, or a plain refusal."""

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.formula.spec import ParameterSetting
from regdesk.project.document import Document
from regdesk.project.results import context_for
from regdesk.support.errors import UserError
from tests.analyses.test_contract import assert_every_view_can_show
from tests.helpers.curves import curve_spec, half_a_curve
from tests.helpers.models import analyse, table_of
from tests.helpers.scripts import faults, run_scripts

CHOICES = {"reps": 100, "seed": 1, "rows": [3], "text": "Words"}
TAKEN = {
    *("summary", "confint", "tidy", "fitted-curve", "coefficient-plot", "predict", "read-off", "joint-test"),
    *("check-up", "diagnostics", "observed-predicted", "without-rows", "bootstrap", "prediction-error"),
    *("vcov", "f-distribution", "missing-cost", "compare-curves", "each-curve", "parameter-tests"),
    "coefficient-plot",
}


def assay():
    random, dose = np.random.default_rng(3), np.tile(np.append(0, np.logspace(-2, 2, 9)), 4)
    drug = np.repeat(["old", "new one"], 20)
    y = 1 + 9 * dose**1.3 / (dose**1.3 + np.where(drug == "old", 2, 0.5)) + random.normal(0, 0.3, 40)
    y[7] = np.nan
    return table_of(y=y, dose=dose, drug=drug.tolist(), w=random.uniform(0.5, 2, 40))


SPECS = {
    "plain": curve_spec("y ~ dose", "logistic4"),
    "groups": curve_spec(
        "y ~ dose + drug",
        "logistic4",
        ParameterSetting("Hill", shared=True),
        ParameterSetting("Bottom", fixed=1),
        weights="w",
        level=0.9,
    ),
    "typed": curve_spec("y ~ a + b * dose^2/(k + dose^2) | drug", "typed", ParameterSetting("a", low=0)),
    "undetermined": curve_spec("y ~ a * b * dose/(k + dose)"),
}


def options_for(name):
    keys = {option.key for option in catalogue()[name].options}
    return {key: CHOICES[key] for key in keys & set(CHOICES)} | (
        {"by": "drug"} if name == "each-curve" else {}
    )


@pytest.mark.parametrize("spec", SPECS)
def test_each_analysis_gives_a_result_or_a_reason(spec):
    taken, reasons = set(), {}
    for name in (name for name, analysis in catalogue().items() if analysis.needs_model):
        try:
            assert_every_view_can_show(analyse(name, assay(), SPECS[spec], **options_for(name)))
            taken.add(name)
        except UserError as error:
            reasons[name] = str(error)
    assert taken <= TAKEN
    assert spec != "groups" or taken == TAKEN, {name: reasons.get(name) for name in TAKEN - taken}


def test_the_r_script_prints_our_numbers(tmp_path):
    documents = []
    for name in ("plain", "groups", "typed"):
        document = Document(assay()).with_new_model(SPECS[name], results=())
        context = context_for(document)
        for analysis in (each for key, each in catalogue().items() if key in TAKEN):
            values = analysis.initial_values(context, 1) | options_for(analysis.name)
            try:
                analysis.run(context, values)
            except UserError:
                continue
            document = document.with_new_block(analysis.name, values)
        documents.append(document)
    runs = run_scripts(documents, tmp_path)
    found = [faults(document, *run, precision=1e-4) for document, run in zip(documents, runs, strict=True)]
    assert found == [[]] * 3, "\n".join(line[:300] for lines in found for line in [*lines, ""])
    assert min(len(printed) for _, printed in runs) >= 8


def test_the_r_script_runs_where_nls_alone_would_stop(tmp_path):
    x = np.arange(1.0, 13)
    awkward = [
        (2 * x / (3 + x), "michaelis-menten"),
        (x**1.3 + np.cos(5 * x), "michaelis-menten"),
        (np.abs(x - 6) - 0.8 * (x == 6) + 0.1 * np.cos(5 * x), "broken-line"),
    ]
    documents = [
        Document(table_of(x=x, y=y)).with_new_model(curve_spec("y ~ x", name)) for y, name in awkward
    ]
    assert [errors for errors, _ in run_scripts(documents, tmp_path)] == [[]] * 3


def test_the_r_script_runs_with_parameters_that_run_off_and_hides_what_we_hide(tmp_path):
    x = np.tile(np.append(0, np.geomspace(0.1, 30, 7)), 4)
    # Gompertz's curve is the five-parameter logistic with S at infinity.
    skewed = 100 * np.exp(-2 / np.maximum(x, 1e-9)) + np.random.default_rng(1).normal(0, 3, len(x))
    early = 100 * x / (x + 200) + np.random.default_rng(2).normal(0, 1, len(x))
    documents = []
    for y, curve in ((skewed, "logistic4"), (skewed, "logistic5"), (early, "logistic3")):
        table = table_of(x=x, y=y, drug=np.repeat(["a", "b"], 16).tolist())
        document = Document(table).with_new_model(curve_spec("y ~ x", curve))
        for name in ("compare-curves", "each-curve", "check-up"):
            values = catalogue()[name].initial_values(context_for(document), 1) | options_for(name)
            document = document.with_new_block(name, values)
        documents.append(document)
    runs = run_scripts(documents, tmp_path)
    assert [errors for errors, _ in runs] == [[]] * 3
    rivals = [each for each in runs[0][1] if each.block.analysis == "compare-curves"]
    assert rivals and not faults(documents[0], [], rivals, precision=1e-4)
    for name, key, column in (("coefficients", "std.error", "stderror"), ("curves", "estimate.EC50", "ec50")):
        (printed,) = (
            each
            for each in runs[2][1]
            if each.table.name == name and key in [f.key for f in each.table.fields]
        )
        theirs = next(each.values for each in printed.columns if column in each.names)
        assert np.isnan(theirs).tolist() == np.isnan(printed.table[key]).tolist() and np.isnan(theirs).any()


def test_the_r_script_withholds_the_intervals_that_we_do(tmp_path):
    table, spec = half_a_curve(copies=2), curve_spec("y ~ x", "logistic4")
    first_run = Document(half_a_curve()).with_new_model(spec, ["summary", "confint"])
    each_run = (
        Document(table).with_new_model(spec, ()).with_new_block("each-curve", {"model": 1, "by": "run"})
    )
    runs = run_scripts([first_run, each_run], tmp_path)
    assert [
        faults(each, *run, precision=1e-3) for each, run in zip([first_run, each_run], runs, strict=True)
    ] == [[], []]
