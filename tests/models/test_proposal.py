from dataclasses import replace

import pytest

from regdesk.data.ordinal import as_ordinal
from regdesk.formula.parser import parse
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.models.proposal import Proposal
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_levels, with_variable_renamed
from tests.helpers.models import table_of

TABLE = table_of(
    x=[0.5, 1.5, 2.1, 3.3, 4.2, 5.9],
    sex=[1, 2, 2, 1, 2, 1],
    said=["no", "yes", "no", "no", "yes", "yes"],
    size=["a", "b", "c", "c", "b", "a"],
    dead=[1, 0, 3, 4, 4, 8],
    n=[9] * 6,
)


@pytest.mark.parametrize(
    ("outcome", "kind", "events"),
    [
        ("x", "gaussian", []),
        ("log(x)", "gaussian", []),
        ("said", "binomial", ["yes", "no"]),
        ("sex", "binomial", ["2", "1"]),
        ("I(x > 2)", "binomial", ["TRUE", "FALSE"]),
        ("size", "multinomial", ["a", "b", "c"]),
        ("cbind(dead, n - dead)", "binomial", []),
    ],
)
def test_the_kind_and_each_event_proposed_can_be_fitted(outcome, kind, events):
    proposal = Proposal.of(TABLE, parse(outcome))
    assert (proposal.kind().name, list(proposal.events(proposal.kind()))) == (kind, events)
    for event in events or [None]:
        assert fit_model(TABLE, ModelSpec(f"{outcome} ~ 1", kind=kind, event=event)).n == 6


def test_an_ordinal_variable_proposes_ordinal_and_a_filter_that_leaves_two_logistic():
    table = TABLE.with_column(as_ordinal(TABLE["size"]))
    assert Proposal.of(table, parse("size")).kind().name == "ordinal"
    assert (
        Proposal.of(replace(table, excluded=table["size"].data == 0), parse("size")).kind().name == "binomial"
    )


def test_the_event_follows_a_renamed_level_or_variable():
    document = Document(TABLE).with_new_model(ModelSpec("said ~ x", kind="binomial", event="yes"), ())
    document = document.with_new_model(
        ModelSpec("cbind(dead, n - dead) ~ x", "M2", kind="binomial", event="n - dead"), ()
    )
    renamed = with_variable_renamed(with_levels(document, "said", {"yes": "aye"}), "dead", "lost ones")
    assert [spec.event for spec in renamed.models] == ["aye", "n - lost ones"]
    for old, new in zip(document.models, renamed.models, strict=True):
        assert fit_model(renamed.table, new).coefficients == pytest.approx(fit_model(TABLE, old).coefficients)
