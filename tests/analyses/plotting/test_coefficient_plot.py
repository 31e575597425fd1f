import numpy as np
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.results import compute_block, context_for
from regdesk.results.result import Offer
from tests.helpers.models import analyse, table_of
from tests.helpers.scripts import faults, run_scripts


def test_an_odds_ratio_is_drawn_on_a_logarithmic_axis_and_offered_from_the_intervals():
    table = table_of(y=[1] * 10 + [0] * 20 + [1] * 20 + [0] * 10, g=["a"] * 30 + ["b"] * 30)
    intervals = analyse("confint", table, spec := ModelSpec("y ~ g", id=1, kind="binomial"))
    (offer,) = (part for part in intervals.parts if isinstance(part, Offer))
    (plot,) = analyse(offer.step.analysis, table, spec, **offer.step.options).figures
    rule, dots = plot.layers
    assert (plot.x.logarithmic, plot.y.categories, rule.x) == (True, ("gb",), 1)
    assert dots.estimates == pytest.approx([4])
    assert [*dots.low, *dots.high] == [
        intervals.tables["ratios"][key][0] for key in ("conf.low", "conf.high")
    ]


def test_the_script_draws_it_for_every_kind(tmp_path):
    random = np.random.default_rng(2)
    x, z, noise = random.uniform(1, 5, size=(3, 60))
    y, z[:4] = 20 * x / (2 + x) + noise + np.tile([-1, 0, 2, 2, -2, 0], 10), np.nan
    table = table_of(x=x, z=z, y=y, yes=(y > 15) * 1.0, g=list("abcdef") * 10, h=list("uvw") * 20)
    document = Document(table)
    for formula, settings in [
        ("y ~ x + I(2 * x) + z", {"se": "HC3"}),
        ("y ~ x + (1 | g)", {}),
        ("y ~ x + z", {"imputations": 3}),
        ("y ~ x", {"curve": "michaelis-menten"}),
        ("yes ~ x", {"kind": "binomial"}),
        ("yes ~ y", {"kind": "binomial", "firth": True}),
        ("h ~ x", {"kind": "multinomial"}),
        ("h ~ x", {"kind": "ordinal"}),
    ]:
        spec = ModelSpec(formula, document.next_model_name(), **settings)
        document = document.with_new_model(spec, ["coefficient-plot"])
    for block in document.blocks:
        assert not compute_block(document, block, context_for(document)).error
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert faults(document, errors, printed) == []


def test_a_slope_for_a_small_unit_is_drawn_for_a_larger_one():
    random = np.random.default_rng(1)
    dollars, is_b = random.uniform(0, 9000, 80), np.arange(80) % 2
    y = 0.0005 * dollars + 2 * is_b + random.normal(size=80) / 100
    table = table_of(y=y, dollars=dollars, g=["ab"[each] for each in is_b])
    (plot,) = analyse("coefficient-plot", table, "y ~ dollars + g").figures
    assert plot.y.categories == ("dollars, per 1,000", "gb")
    assert plot.layers[-1].estimates == pytest.approx([0.5, 2], abs=0.01)
