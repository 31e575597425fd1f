from dataclasses import replace

import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_variable_renamed
from regdesk.project.exports import current_results
from regdesk.project.figure_labels import with_options, with_own_labels
from regdesk.project.results import context_for
from tests.helpers.models import case


def plot_of(document):
    return current_results(document, context_for(document))[0].figures[0]


def labelled(analysis, **options):
    document = Document(case("clean.csv")).with_new_model(ModelSpec("yield ~ dose"), ())
    document = document.with_new_block(analysis, options)
    return document.with_block(with_own_labels(document.blocks[0], 0, plot_of(document), {"x": "Mine"}))


@pytest.mark.parametrize("name", ["amount", "dose in mg"])
def test_a_label_outlasts_a_new_name(name):
    document = with_variable_renamed(labelled("scatter", x="dose", y="yield"), "dose", name)
    assert plot_of(document).x.label == "Mine"


def test_a_models_labels_go_with_its_outcome_and_not_its_predictors():
    document = labelled("observed-predicted", model=1)
    assert plot_of(document.with_model(ModelSpec("yield ~ mass"))).x.label == "Mine"
    assert plot_of(document.with_model(ModelSpec("log(yield) ~ dose"))).x.label != "Mine"


def test_a_label_from_version_1_0_stays_until_a_variable_changes():
    document = labelled("scatter", x="dose", y="yield")
    old = replace(document.blocks[0], figure_labels={"0": {"x": "Mine"}})
    for options, label in (({"line": "none"}, "Mine"), ({"x": "mass"}, "mass")):
        assert plot_of(document.with_block(with_options(old, {**old.options, **options}))).x.label == label
