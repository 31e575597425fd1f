from dataclasses import replace

import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from tests.helpers.models import case


@pytest.mark.parametrize(
    ("formula", "kept"), [("log(y) ~ a + I(a^2)", True), ("z ~ a", False), ("y ~ c", False)]
)
def test_a_searched_model_stays_one_until_it_is_another_model(formula, kept):
    document = Document(case("clean.csv")).with_new_model(ModelSpec("y ~ a + b", chosen_by="a search"))
    edited = document.with_model(replace(document.models[0], formula=formula))
    assert bool(edited.models[0].chosen_by) == kept
