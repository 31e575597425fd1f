from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from regdesk.analyses.analysis import find_analysis
from regdesk.models.cache import Context
from regdesk.report.r_text import result_text
from regdesk.results.result import Offer
from regdesk.support.errors import UserError
from tests.helpers.comparing import r_outputs, specs, survey, unprinted, words
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, expected_output, table_of, textbook
from tests.helpers.r_output import our_lines

THREE = "happiness ~ lgdp + support + hle"
MURDER = ["Murder ~ Assault", "Murder ~ Assault + UrbanPop", "Murder ~ Assault + UrbanPop + Rape"]


@pytest.mark.parametrize(
    ("data", "formulas", "call"),
    [
        ("whr2024", [THREE, HAPPINESS], "anova(M3, M1)"),
        ("whr2024", [HAPPINESS, THREE], "anova(M3, M1)"),
        ("whr2024", [HAPPINESS], "anova(lm(happiness ~ 1, data = whr2024), M1)"),
        ("usarrests", MURDER[:2], "anova(A1, A2)"),
        ("usarrests", MURDER[1:], "anova(A2, A3)"),
    ],
)
def test_textbook_tables(data, formulas, call):
    result = analyse("compare", textbook(data), *formulas)
    start = 2 if len(formulas) > 1 else 3
    assert our_lines(result, start, start + 2) == expected_output(call)


def test_textbook_values_and_words():
    result = analyse("compare", textbook(), THREE, HAPPINESS)
    assert result.tables["anova"]["rss"] == approx([44.50838, 31.82902], abs=5e-6)
    assert result.tables["change"]["error.increase"][1] == approx(0.3983582, abs=5e-8)
    assert "Adding freedom, generosity and corruption significantly improved" in words(result)
    assert "R² = .826, ΔR² = .069, F(3, 124) = 16.47, p < .001." in words(result)


def test_reference_case():
    anova = analyse("compare", case("clean.csv"), "yield ~ dose + mass", REFERENCE).tables["anova"]
    assert (anova["statistic"][1], anova["df"][1], anova["df.residual"][1]) == (approx(39.36922), 2, 13)


BLOCKS = ("y ~ a", "y ~ a + b + c", "y ~ a * g + b + c + `my var`")
NESTED = {
    "blocks": specs(*BLOCKS),
    "dot": specs("y ~ a", "y ~ . - w - total"),
    "weights": specs(*BLOCKS[::-1], weights="w"),
    "alone": specs("y ~ a + c + offset(b)", weights="w"),
    "by span": specs("y ~ total", "y ~ poly(a, 2) + b"),
    "aliased": specs("y ~ a", "y ~ a + b + total + g"),
    "cell means": specs("y ~ 1", "y ~ 0 + g", "y ~ g * h"),
    "origin": specs("y ~ 0 + a", "y ~ a"),
    "no intercepts": specs("y ~ 0 + a", "y ~ 0 + a + b"),
    "freed offset": specs("y ~ b + offset(2 * a)", "y ~ a + b"),
    "undefined": specs("y ~ b", "y ~ b + log(a + 1)"),
    "robust": specs(*BLOCKS, se="HC3", weights="w"),
    "robust alone": specs("y ~ a + g", se="HC1"),
    "robust by span": specs("y ~ total + offset(c)", "y ~ a + b + total + c + g", se="HC2"),
    "far scales": specs("y ~ c", "y ~ c + a + I(1e9 * b)", se="HC0"),
    "clustered": specs(*BLOCKS, cluster="site"),
    "mixed errors": [*specs(*BLOCKS)[:2], specs(*BLOCKS, se="HC0")[2]],
}
NOT_NESTED = {
    "rivals": specs("y ~ a + c", "y ~ b + g"),
    "offsets": specs("y ~ a + offset(c)", "y ~ a + b"),
    "partly": specs("y ~ a", "y ~ a + b", "y ~ a + c"),
    "alone without intercept": specs("y ~ 0 + a + b"),
}
INCOMPARABLE = {
    "outcomes": specs("y ~ a", "log(y) ~ a + b"),
    "other weights": [specs("y ~ a")[0], specs("y ~ a", "y ~ a + b", weights="w")[1]],
}
ALL = NESTED | NOT_NESTED | INCOMPARABLE


@pytest.fixture(scope="module")
def results():
    table = survey()
    return {name: analyse("compare", table, *models) for name, models in ALL.items()}


@pytest.fixture(scope="module")
def printed(results):
    return r_outputs(survey(), {name: (results[name], ALL[name]) for name in ALL}, digits=12)


@pytest.mark.parametrize("name", ALL)
def test_r_prints_the_same_numbers(results, printed, name):
    assert unprinted(results[name], printed[name]) == []


def test_r_prints_the_same_text(results):
    names = ["blocks", "dot", "weights", "robust", "clustered", "cell means", "freed offset"]
    outputs = r_outputs(survey(), {name: (results[name], ALL[name]) for name in names})
    for name in names:
        end = results[name].parts.index(results[name].tables["anova"]) + 1
        ours = our_lines(results[name], end - 2, end)
        assert ours == outputs[name].splitlines()[: len(ours)]


@pytest.mark.parametrize("name", ALL)
def test_only_what_is_valid_is_given(results, name):
    tables = results[name].tables
    assert ("anova" in tables) == (name in NESTED)
    assert ("criteria" in tables) == (name not in INCOMPARABLE)


def test_common_rows_are_announced(results):
    assert results["blocks"].tables["criteria"]["nobs"] == [83, 83, 83]
    assert any("83 rows" in note and "M1 uses 86 and M2 uses 84" in note for note in results["blocks"].notes)
    assert not any("in common" in note for note in results["alone"].notes)


def test_nested_pairs_are_offered(results):
    offers = [part.step.options["models"] for part in results["partly"].parts if isinstance(part, Offer)]
    assert offers == [[1, 2], [1, 3]]


def test_one_model_written_twice_has_no_f():
    result = analyse("compare", survey(), "y ~ a + b", "y ~ total + b")
    assert np.isnan(result.tables["anova"]["statistic"][1])
    assert any("the same model" in note for note in result.notes)


def test_nesting_ignores_units_and_origins_but_not_small_differences():
    x, z, noise = np.random.default_rng(1).normal(size=(3, 40))
    table = table_of(y=x + noise, x=x, z=z, far=1.7e9 + 3600 * x, tiny=1e-9 * x, near=x + 1e-4 * noise[::-1])
    for predictor, nested in [("far", True), ("tiny", True), ("near", False)]:
        assert ("anova" in analyse("compare", table, f"y ~ {predictor}", "y ~ x + z").tables) == nested


def test_a_block_that_stores_only_its_models_is_repeatable():
    context = Context(survey(), tuple(NESTED["blocks"]))
    first, second = (find_analysis("compare").run(context, {"models": [1, 2, 3]}) for _ in range(2))
    assert result_text(first) == result_text(second)


@pytest.mark.parametrize("outcome", [[1, 3, 2, 7], [2, 2, 2, 2], [1, 2, 3, 4]])
@pytest.mark.parametrize("se", ["classical", "HC3"])
def test_exact_fits_claim_nothing(outcome, se):
    table = table_of(y=outcome, x=[1, 2, 3, 4])
    result = analyse("compare", table, *specs("y ~ x", "y ~ poly(x, 3)", se=se))
    assert any("M2 fits every row exactly" in note for note in result.notes)
    assert "M2" not in words(result)


def test_refusals():
    table = table_of(y=[1, 2, 4, 3], a=[1, 2, np.nan, np.nan], b=[np.nan, np.nan, 1, 2])
    with pytest.raises(UserError, match="No row has a value"):
        analyse("compare", table, "y ~ a", "y ~ b")
    with pytest.raises(UserError, match="no predictors"):
        analyse("compare", table, "y ~ 1")
    with pytest.raises(UserError, match="Choose the models"):
        analyse("compare", table)


def test_different_reference_levels_are_pointed_out():
    small, large = specs("y ~ g", "y ~ g + a")
    result = analyse("compare", survey(), small, replace(large, references=(("g", "mid"),)))
    assert "anova" in result.tables
    assert any("different reference levels" in note for note in result.notes)
