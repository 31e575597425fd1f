"""Marginal effects must agree with the model's own tests, and their intervals with their p-values."""

import numpy as np
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from tests.analyses.marginal.test_other_kinds import analyse, table_of


def sites(seed=0):
    """Ten sites that differ much, so that the level of the counts is far less sure than their ratio."""
    random, site = np.random.default_rng(seed), np.repeat(np.arange(10), 12)
    x, high = random.normal(size=120), site % 2
    eta = 0.9 * random.normal(size=10)[site] + 1.2 * high + 0.2 * x
    return table_of(
        count=random.poisson(np.exp(eta)),
        event=(eta + random.logistic(size=120) > 0.5).astype(int),
        amount=random.gamma(3, np.exp(eta / 4)),
        x=x,
        g=np.array(["a", "b"])[high].tolist(),
        site=site,
    )


@pytest.mark.parametrize(
    "spec",
    [
        ModelSpec("count ~ x + g + (1 | site)", kind="poisson"),
        ModelSpec("event ~ x + g + (1 | site)", kind="binomial"),
        ModelSpec("event ~ exp(x) + g", kind="binomial", link="cloglog"),
        ModelSpec("count ~ x + g", kind="poisson", cluster="site"),
        ModelSpec("amount ~ x + g", kind="gamma", link="inverse"),
    ],
)
def test_an_effect_has_the_p_value_of_its_coefficient(spec):
    found = analyse("marginal-effects", sites(), spec).tables["marginal.effects"]
    assert found["p.value"] == pytest.approx(fit_model(sites(), spec).p_values[1:], rel=1e-8)
    assert (np.sign(found["statistic"]) == np.sign(found["estimate"])).all()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("formula", "kind"),
    [("count ~ x + g + (1 | site)", "poisson"), ("event ~ x * g", "binomial"), ("count ~ x", "ordinal")],
)
def test_an_interval_leaves_out_zero_just_where_the_test_does(formula, kind, seed):
    formula = formula.replace("count", "pmin(count, 2)") if kind == "ordinal" else formula
    found = analyse("marginal-effects", sites(seed), ModelSpec(formula, kind=kind)).tables["marginal.effects"]
    low, high = found["conf.low"], found["conf.high"]
    assert ((low < found["estimate"]) & (found["estimate"] < high)).all()
    assert ((low * high > 0) == (found["p.value"] < 0.05)).all()


def test_equal_groups_have_the_textbook_interval():
    table = table_of(y=[1, 2, 3, 3, 2, 1], g=[*"aaabbb"])
    found = analyse("marginal-effects", table, ModelSpec("y ~ g", kind="poisson")).tables["marginal.effects"]
    assert [found["p.value"][0], found["conf.high"][0]] == pytest.approx([1, 1.959964 * (4 / 3) ** 0.5])


def test_means_say_what_they_are_and_in_the_direction_of_their_table():
    result = analyse("means", sites(), ModelSpec("count ~ x + g + (1 | site)", kind="poisson"))
    words = " ".join(
        getattr(part, "text", "") + "".join(text for text, _ in getattr(part, "runs", ()))
        for part in result.parts
    )
    assert result.tables["pairs"]["contrast"] == ["a / b"] and result.tables["pairs"]["estimate"][0] < 1
    assert "for g a against b, was 0." in words and "for a typical site" in words


@pytest.mark.parametrize(("terms", "is_told"), [("g", False), ("x + g", True)])
def test_likelihood_ratios_are_mentioned_only_where_there_is_one(terms, is_told):
    result = analyse("anova", sites(), ModelSpec(f"count ~ {terms} + (1 | site)", kind="poisson"))
    assert any("infinite df" in note for note in result.notes) == is_told
