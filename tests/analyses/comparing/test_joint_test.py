import re

import pytest
from pytest import approx

from regdesk.analyses.comparing.hypotheses import RestrictionText
from regdesk.support.errors import UserError
from tests.helpers.comparing import r_outputs, specs, survey, unprinted, words
from tests.helpers.models import HAPPINESS, analyse, case, table_of, textbook
from tests.helpers.r_output import our_lines

FULL = "y ~ a * g + b + I(c^2) + `my var`"
CASES = {
    "zeros": (specs(FULL), "glow = 0, a:glow = 0"),
    "slopes": (specs(FULL, weights="w"), ""),
    "robust": (specs(FULL, se="HC3", weights="w"), "a = 0, b = 0"),
    "values": (specs(FULL), "(Intercept) = 20, a + 2 * b = 0.5, I(c^2) = `my var`"),
    "aliased": (specs("y ~ a + b + total + c"), "a = c"),
    "aliased and robust": (specs("y ~ a + b + total + c", se="HC1"), ""),
    "far scales": (specs("y ~ a + I(1e9 * b)", se="HC0"), ""),
    "tiny outcome": (specs("I(y / 1e7) ~ a + b"), "a = 2e-7"),
    "clustered": (specs("y ~ 0 + g + a", cluster="site"), "ghigh = glow = gmid"),
}


@pytest.fixture(scope="module")
def results():
    table = survey()
    return {
        name: (analyse("joint-test", table, *models, test=test), models)
        for name, (models, test) in CASES.items()
    }


def test_r_prints_the_same_numbers(results):
    for name, output in r_outputs(survey(), results, digits=12).items():
        assert unprinted(results[name][0], output) == [], name


def test_r_prints_the_same_text(results):
    for name, output in r_outputs(survey(), {name: results[name] for name in ("zeros", "robust")}).items():
        # Later versions of car set the heading out otherwise.
        heading = re.compile(r"\s*Linear hypothesis test(:|\s+Hypothesis:)")
        ours = "\n".join(our_lines(results[name][0], 1, 3))
        assert heading.sub("", ours).splitlines() == heading.sub("", output).splitlines()


@pytest.mark.parametrize(
    ("test", "statistic", "df"), [("freedom = 0, generosity = 0, corruption = 0", 16.465, 3), ("", 98.217, 6)]
)
def test_textbook(test, statistic, df):
    result = analyse("joint-test", textbook(), HAPPINESS, test=test)
    anova = result.tables["anova"]
    assert (anova["statistic"][1], anova["df"][1]) == (approx(statistic, abs=5e-4), df)
    assert f"are all zero was rejected, F({df}, 124)" in words(result)


def test_a_far_origin_costs_no_digits():
    anova = analyse("joint-test", case("unix-time.csv"), "temp ~ time").tables["anova"]
    assert anova["statistic"][1] == approx(10 * 0.9947131691 / (1 - 0.9947131691), rel=1e-7)


def test_refusals():
    with pytest.raises(UserError, match="total has no estimate"):
        analyse("joint-test", survey(), "y ~ a + b + total", test="total = 0")
    with pytest.raises(UserError, match="too few clusters"):
        analyse("joint-test", survey(), *specs("y ~ a + b + c", cluster="h"))
    with pytest.raises(UserError, match="no predictors"):
        analyse("joint-test", survey(), "y ~ 1")
    with pytest.raises(UserError, match="fits every row exactly"):
        analyse("joint-test", table_of(y=[2, 4, 6], x=[1, 2, 3]), "y ~ x")


def test_restrictions_follow_a_renamed_variable():
    renamed = RestrictionText().with_variable_renamed("a = a2, I(a^2) = a:gb", "a", "my a")
    assert renamed == "`my a` = a2, I(`my a`^2) = `my a`:gb"
