"""What every analysis owes, whatever the fit: a result that every view can show, or a plain reason."""

import json
import re

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.formula.spec import ModelSpec
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text
from regdesk.support.bundled import DOCS
from regdesk.support.errors import UserError
from tests.helpers.models import REFERENCE, analyse, case, table_of
from tests.helpers.random_models import random_case


def awkward_fits():
    clean, small = case("clean.csv"), table_of(y=[1.5, 3, 2, 7], x=[1, 2, 4, 8], g=list("aaab"), same=[2] * 4)
    yield from ((small, f) for f in ("y ~ 1", "y ~ 0", "y ~ poly(x, 3)", "y ~ x + g", "same ~ x", "y ~ same"))
    yield table_of(y=[1], x=[2]), "y ~ x"
    yield case("huge-scale.csv"), "y ~ x"
    yield case("unix-time.csv"), "temp ~ time"
    yield case("dependent-columns.csv"), "yield ~ ."
    yield case("markup-in-names.csv"), "`a<b & c` ~ `if` * group"
    yield case("weights.csv"), ModelSpec(REFERENCE, weights="w", se="HC3")
    yield case("gaps-above-outlier.csv"), ModelSpec("log(yield) ~ 0 + dose:group + offset(log(mass))")
    yield clean, ModelSpec("yield ~ dose * group", cluster="group")
    yield from map(random_case, range(8))


@pytest.mark.parametrize("name", catalogue())
def test_every_awkward_fit_gives_a_result_or_a_reason(name):
    keys = {option.key for option in catalogue()[name].options}
    for table, model in awkward_fits():
        few = {key: value for key, value in (("reps", 200), ("seed", 1), ("rows", [0])) if key in keys}
        try:
            result = analyse(name, table, model, **few)
        except UserError as error:
            assert re.search(r"[.?”]$", str(error))
            continue
        json.dumps(result_json(result), allow_nan=False)
        assert not re.search(r"\b(nan|inf|np\.)\b", result_text(result)), model
        for each in result.tables.values():
            assert len({np.shape(field.values) for field in each.fields}) == 1


@pytest.mark.parametrize("name", [name for name, analysis in catalogue().items() if analysis.options])
def test_help_finds_one_section_for_each_analysis(name):
    heading = re.compile(rf"^#+ {re.escape(catalogue()[name].title)}$", re.MULTILINE)
    assert sum(len(heading.findall(page.read_text(encoding="utf-8"))) for page in DOCS.glob("*.md")) == 1
