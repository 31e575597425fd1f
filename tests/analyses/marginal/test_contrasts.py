import json

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue
from regdesk.cli.main import main
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document
from regdesk.project.results import compute_block, context_for
from regdesk.results.result import ChangeModel, Offer, Sentence
from regdesk.support.bundled import RESOURCES
from regdesk.support.errors import UserError
from tests.helpers.every_kind import KINDS, outcomes, specs_of
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.scripts import faults, run_scripts

OWN = {"contrasts": [{"a": 1, "b": 1, "c": -2}, {"a": 3, "b": -1, "c": -2}]}
PLANS = [
    {"compare": "control", "control": {"level": "b"}},
    {"compare": "control", "adjust": "bonferroni"},
    {"compare": "trend"},
    {"compare": "helmert", "adjust": "none"},
    {"compare": "reverse-helmert"},
    {"compare": "pairs"},
    {"compare": "pairs", "adjust": "holm"},
    {"compare": "own", "own": OWN},
]


def doses(seed=1, slope=0.02, spread=0):
    random = np.random.default_rng(seed)
    dose = np.repeat([0, 5, 20, 100], [12, 5, 8, 6])
    x = random.normal(size=31) + (dose == 20)
    y = slope * dose + x + random.normal(size=31) * (1 + spread * (dose == 100))
    return table_of(y=y, x=x, dose=dose, named=[f"{each} mg" for each in dose])


def contrasts(formula, table=None, **options):
    return analyse("contrasts", table or doses(), formula, **options)


@pytest.mark.parametrize("kind", ["linear", *KINDS])
def test_the_r_script_prints_every_number(kind, tmp_path):
    formulas = ("g + x", "g * h + z")
    if kind == "linear":
        specs = [ModelSpec(f"log(amount) ~ {each}", f"M{n}", n) for n, each in enumerate(formulas, start=1)]
        specs += [ModelSpec("amount ~ g + x", "M3", 3, se="HC3", level=0.9, weights="w")]
        specs += [ModelSpec("amount ~ g + x", "M4", 4, cluster="site")]
    else:
        specs = specs_of(kind, formulas[list(KINDS).index(kind) % 2])
    document = Document(outcomes())
    for spec in specs:
        document = document.with_new_model(spec, ())
        for plan in PLANS if spec is specs[0] and kind == "linear" else [PLANS[0], PLANS[2], PLANS[-1]]:
            document = document.with_new_block("contrasts", {"model": spec.id, "factor": "g", **plan})
        document = document.with_new_block("vcov", {"model": spec.id})
    context = context_for(document)
    assert not [error for b in document.blocks if (error := compute_block(document, b, context).error)]
    (run,) = run_scripts([document], tmp_path)
    assert faults(document, *run) == []


@pytest.mark.parametrize(
    "spec", [ModelSpec("amount ~ g + (1 | site)"), ModelSpec("amount ~ g + z", imputations=5)]
)
def test_contrasts_with_their_own_df_are_reproduced(spec, tmp_path):
    table = outcomes()
    amounts = table["amount"].data + 2 * np.sin(table["site"].data)
    document = Document(table.with_column(table_of(amount=amounts)["amount"])).with_new_model(spec, ())
    for plan in (PLANS[0], PLANS[2]):
        document = document.with_new_block("contrasts", {"model": 1, **plan})
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert len(printed) == 4 and faults(document, errors, printed, precision=1e-4) == []


def test_dunnetts_test_with_a_covariate_agrees_with_multcomp():
    setup = f"""set.seed(1); d <- transform({r_data_frame(doses())}, dose = factor(dose))
    tests <- multcomp::glht(lm(y ~ dose + x, d), multcomp::mcp(dose = "Dunnett"))
    p <- summary(tests, multcomp::adjusted(abseps = 1e-5, maxpts = 1e6))$test$pvalues"""
    found = contrasts("y ~ factor(dose) + x").tables["contrasts"]
    assert found["p.value"] == pytest.approx(floats(r_json(setup, "exact(p)")), abs=1e-4)


def test_dunnetts_intervals_all_hold_in_the_stated_share_of_simulated_studies():
    table = doses()
    found = contrasts("y ~ factor(dose) + x", table).tables["contrasts"]
    multiple = (found["conf.high"] - found["estimate"]) / found["std.error"]
    design = np.column_stack([table["dose"].data[:, None] == [5, 20, 100], table["x"].data, np.ones(31)])
    slopes, squares, *_ = np.linalg.lstsq(design, np.random.default_rng(1).normal(size=(31, 100_000)))
    errors = np.sqrt(np.outer(np.linalg.inv(design.T @ design).diagonal(), squares / 26))
    assert (multiple > np.abs(slopes / errors)[:3].T).all(axis=1).mean() == pytest.approx(0.95, abs=0.002)


@pytest.mark.parametrize("formula", ["y ~ factor(dose)", "y ~ named"])
def test_a_straight_line_in_unequal_doses_has_only_a_linear_trend(formula):
    dose = np.repeat([0, 5, 20, 100], 2)
    table = table_of(y=3 * dose + np.resize([1, -1], 8), dose=dose, named=[f"{each} mg" for each in dose])
    found = contrasts(formula, table, compare="trend").tables["contrasts"]["estimate"]
    assert found == pytest.approx([3 * 2 * dose.std(), 0, 0], abs=1e-9)


def test_levels_that_are_words_or_mix_units_are_equally_spaced_and_say_so():
    table = table_of(y=[1, 2, 4, 3, 7, 9], g=["1 g", "5 mg", "20 mg"] * 2)
    assert any(
        "equally spaced, in this order" in note for note in contrasts("y ~ g", table, compare="trend").notes
    )


def test_cohens_d_of_two_groups_is_the_textbooks():
    table = table_of(y=[1, 2, 3, 3, 5, 7], g=list("aaabbb"))
    assert contrasts("y ~ g", table).tables["effect.sizes"]["estimate"] == pytest.approx([3 / 2.5**0.5])


def test_an_empty_cell_spoils_only_its_own_contrasts():
    table = table_of(y=[1, 2, 4, 3, 7, 9, 2, 4, 8, 6], g=list("aabbccaabb"), h=list("uuuuuuvvvv"))
    found = contrasts("y ~ g * h", table, factor="g").tables["contrasts"]
    assert found["estimate"] == pytest.approx([2, 6.5, 4, np.nan], nan_ok=True)
    # The only test of its family is not adjusted: 2 * pt(-4 / sqrt(1.4), 5).
    assert found["p.value"][2] == pytest.approx(0.01966, abs=1e-5)


def test_levenes_test_is_cars_and_offers_robust_errors():
    table = doses(spread=9)
    expected = r_json(f"d <- {r_data_frame(table)}", "exact(unlist(car::leveneTest(y ~ named, d)[1, 2:3]))")
    for name in ("contrasts", "assumptions"):
        result = analyse(name, table, "y ~ named")
        found = [result.tables["levene"][key][0] for key in ("statistic", "p.value")]
        assert found == pytest.approx(floats(expected), rel=1e-10)
        steps = [part.step for part in result.parts if isinstance(part, Offer)]
        assert [step.spec.se for step in steps if isinstance(step, ChangeModel)] == ["HC3"]


def test_the_control_and_weights_follow_renaming():
    options = {option.key: option for option in catalogue()["contrasts"].options}
    control = options["control"].with_variable_renamed({"variable": "g", "level": "a"}, "g", "G")
    assert options["control"].with_levels_renamed(control, "other", {"a": "z"}) == control
    assert options["control"].with_levels_renamed(control, "G", {"a": "z"}) == {"variable": "G", "level": "z"}
    merged = options["own"].with_levels_renamed({"variable": "g", **OWN}, "g", {"a": "b"})
    assert merged["contrasts"][0] == {"b": 2, "c": -2}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"factor": "x"}, "x has no groups"),
        ({"control": {"level": "7"}}, "has no level “7”"),
        ({"control": 3}, "cannot be read"),
        ({"compare": "own"}, "at least one contrast"),
        ({"compare": "own", "own": {"contrasts": [{"0": 1, "5": 1}]}}, "a positive weight and a negative"),
        ({"compare": "own", "own": {"contrasts": [{"0": 1, "5": 2, "20": -1}]}}, "add up to 2"),
    ],
)
def test_what_is_no_contrast_is_refused(options, reason):
    with pytest.raises(UserError, match=reason):
        contrasts("y ~ factor(dose) + x", **options)


def test_the_command_line(capsys):
    words = ["fit", str(RESOURCES / "examples" / "mtcars.csv"), "mpg ~ factor(cyl)", "--show", "contrasts"]
    assert main([*words, "--compare", "own", "--own", "4=1/2, 6=1/2, 8=-1", "--json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)["contrasts"]["contrasts"]
    assert found["estimate"] == pytest.approx((26.663636 + 19.742857) / 2 - 15.1)
    assert main([*words, "--own", "4=1,6=-1"]) == main([*words, "--compare", "own", "--own", "1,-1"]) == 2


def test_the_sentence_names_each_side_in_words():
    table = table_of(y=[1, 3, 2, 4, 6, 8], g=list("aabbcc"))
    result = analyse("contrasts", table, "y ~ g", compare="own", own={"contrasts": OWN["contrasts"][:1]})
    (text,) = ["".join(run for run, _ in part.runs) for part in result.parts if isinstance(part, Sentence)]
    assert "levels of g. For the mean of a and b versus c, the difference was -4.5" in text.replace("−", "-")
