import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.results.plots import Line, Rule
from tests.helpers.every_kind import outcomes
from tests.helpers.models import analyse
from tests.helpers.oracle import floats, r_data_frame, r_json


def test_the_curves_and_marks_are_those_of_r():
    result = analyse("f-distribution", outcomes(), "amount ~ g + z", df1=1, df2=7, alpha=0.01)
    layers = result.figures[0].layers
    chosen, own = (layer for layer in layers if isinstance(layer, Line))
    setup = f"f <- summary(lm(amount ~ g + z, {r_data_frame(outcomes())}))$fstatistic"
    at = f"c({chosen.x[0]}, {chosen.x[-1]})"
    expected = r_json(setup, f"exact(c(df({at}, 1, 7), df({at}, f[2], f[3]), qf(0.99, 1, 7), f[1]))")
    marks = [layer.x for layer in layers if isinstance(layer, Rule) and layer.slope]
    assert [*chosen.y[[0, -1]], *own.y[[0, -1]], *marks] == pytest.approx(floats(expected), rel=1e-8)


def test_an_f_far_out_is_named_and_a_model_with_none_is_not_marked():
    assert "far off to the right" in analyse("f-distribution", outcomes(), "amount ~ x").figures[0].caption[0]
    logistic = analyse("f-distribution", outcomes(), ModelSpec("agrees ~ x", kind="binomial"))
    assert logistic.figures[0].legend == ("F(5, 20)",)
