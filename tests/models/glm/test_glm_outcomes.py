"""Coding the outcome, refusing what cannot be fitted, and what no choice of coding or unit may change."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from regdesk.cli.main import main
from regdesk.data.readers import read_table
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model, kinds
from regdesk.models.model import Suitability
from regdesk.results.result import Offer, Refusal, SelectRows
from regdesk.support.bundled import RESOURCES
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.random_glms import SETTINGS, random_glm

EXAMPLES = RESOURCES / "examples"
DOSE = [0] * 10 + [1] * 10
EVENTS = np.array([1] * 3 + [0] * 7 + [1] * 8 + [0] * 2)
LOG_ODDS_RATIO = math.log(8 / 2 * 7 / 3)


def refusal(table, formula, kind="binomial", **settings):
    with pytest.raises(UserError) as caught:
        fit(table, formula, kind=kind, **settings)
    return caught.value


@pytest.mark.parametrize(
    ("no", "yes", "outcome", "names"),
    [
        (0, 1, "y", ("0", "1")),
        (1, 2, "y", ("1", "2")),
        (-1, 1, "y", ("-1", "1")),
        ("no", "yes", "y", ("no", "yes")),
        ("FALSE", "TRUE", "y", ("FALSE", "TRUE")),
        (3, 9, "I(y > 5)", ("FALSE", "TRUE")),
    ],
)
def test_the_event_is_named_and_one_click_switches_it(no, yes, outcome, names):
    table = table_of(y=[yes if event else no for event in EVENTS], dose=DOSE)
    result = analyse("summary", table, ModelSpec(f"{outcome} ~ dose", kind="binomial"))
    assert result.tables["coefficients"]["estimate"][1] == pytest.approx(LOG_ODDS_RATIO, rel=1e-12)
    assert result.tables["ratios"]["estimate"] == pytest.approx([28 / 3], rel=1e-12)
    assert any(f"{outcome} is {names[1]} (11 of 20 rows)" in note for note in result.notes)
    (switch,) = (p for p in result.parts if isinstance(p, Offer) and p.label.startswith(f"Make {names[0]}"))
    assert fit_model(table, switch.step.spec).coefficients[1] == pytest.approx(-LOG_ODDS_RATIO, rel=1e-12)


def test_a_code_is_named_with_its_label():
    plain = table_of(y=2 - EVENTS, dose=DOSE)
    table = Table.of([replace(plain["y"], value_labels={1.0: "Yes", 2.0: "No"}), plain["dose"]])
    assert fit(table, "y ~ dose", kind="binomial").event.text == "y is 2 (No)"
    assert fit(table, "y ~ dose", kind="binomial", event="Yes").coefficients[1] == pytest.approx(
        LOG_ODDS_RATIO
    )


def test_a_third_category_is_never_merged_in_silence():
    said = ["yes" if event else "no" for event in EVENTS]
    table = table_of(y=[*said[:-1], "unsure"], dose=DOSE)
    offers = refusal(table, "y ~ dose").offers
    assert [offer.step.spec.event for offer in offers] == ["no", "unsure", "yes"]
    assert fit_model(table, offers[2].step.spec).coefficients[1] == pytest.approx(LOG_ODDS_RATIO)
    assert (
        fit(table_of(y=[*said, "unsure"], dose=[*DOSE, np.nan]), "y ~ dose", kind="binomial").event.level
        == "yes"
    )


def test_cases_counts_and_proportions_give_one_answer():
    cases = fit(table_of(y=EVENTS, dose=DOSE), "y ~ dose", kind="binomial")
    table = table_of(hits=[1, 2, 8, 0], tries=[4, 6, 10, 0], dose=[0, 0, 1, 1])
    for formula, weights in (("cbind(hits, tries - hits) ~ dose", None), ("I(hits/tries) ~ dose", "tries")):
        grouped = fit(table, formula, kind="binomial", weights=weights)
        assert grouped.n == 3
        assert grouped.coefficients == pytest.approx(cases.coefficients, rel=1e-12)
        assert np.ravel(grouped.confidence_intervals()) == pytest.approx(
            np.ravel(cases.confidence_intervals())
        )
        assert grouped.pseudo_r_squared == pytest.approx(cases.pseudo_r_squared)
    null, whole = 11 * math.log(0.55) + 9 * math.log(0.45), np.log([0.3, 0.7, 0.8, 0.2]) @ [3, 7, 8, 2]
    cox_snell = 1 - math.exp((null - whole) / 10)
    tjur = (3 * 0.3 + 8 * 0.8) / 11 - (7 * 0.3 + 2 * 0.8) / 9
    expected = [1 - whole / null, cox_snell, cox_snell / (1 - math.exp(null / 10)), tjur]
    assert list(cases.pseudo_r_squared.values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "outcome", "values", "cause"),
    [
        ("poisson", "y", [1, 0, -1, 4, 2], "cannot be negative"),
        ("quasipoisson", "y", [1, 0, -1, 4, 2], "cannot be negative"),
        ("poisson", "y", [1, 0, 2.5, 4, 2], "whole number"),
        ("negative-binomial", "y", [1, 0, 2.5, 4, 2], "whole number"),
        ("gamma", "y", [1, 3, 0, 4, 2], "above zero"),
        ("binomial", "y", [1, 0, 99, 0, 1], "neither 0 nor 1"),
        ("binomial", "y", [1, 2, 9, 2, 1], "neither 1 nor 2"),
        ("binomial", "y", [1, 0, 0.3, 0, 1], "no whole number of successes"),
        ("binomial", "cbind(y, 5 - y)", [1, 0, 6, 4, 2], "more successes than trials"),
        ("binomial", "cbind(y, 5 - y)", [1, 0, 0.5, 4, 2], "whole number"),
    ],
)
def test_an_impossible_outcome_names_its_rows(kind, outcome, values, cause):
    error = refusal(table_of(y=[np.nan, *values], x=range(6)), f"{outcome} ~ x", kind)
    assert cause in str(error) and "in row 4." in str(error)
    assert [list(each.step.rows) for each in error.offers if isinstance(each.step, SelectRows)] == [[3]]


def test_one_class_only_is_refused():
    table = table_of(y=[0, 0, 0, 1], said=["no", "no", "no", "yes"], x=[1, 2, 3, np.nan])
    assert "said is no in every row used" in str(refusal(table, "said ~ x"))
    assert "y is 0 in every row used" in str(refusal(table, "y ~ x", "poisson"))
    assert "in no case" in str(refusal(table, "cbind(y, x) ~ 1"))


@pytest.mark.parametrize("reference", ["a", "b"])
def test_separation_names_the_level_and_offers_firth(reference):
    table = table_of(y=["no"] * 5 + ["yes"] * 15, group=["a"] * 10 + ["b"] * 10)
    error = refusal(table, "y ~ group", link="probit", references=(("group", reference),))
    assert str(error).startswith("Where group is b, y is yes in all 10 rows. This is called separation")
    firth = fit_model(table, error.offers[0].step.spec)
    assert abs(firth.coefficients[1]) == pytest.approx(math.log(21), rel=1e-12)
    assert np.prod(firth.confidence_intervals(), axis=0)[1] > 0
    assert list(error.offers[1].step.rows) == list(range(10, 20))


def test_separation_names_cells_thresholds_and_combinations():
    titanic = read_table(EXAMPLES / "Titanic.csv").table
    cells = str(refusal(titanic, "Survived ~ Class * Age + Sex"))
    assert (
        "Where Class is 2nd and Age is Child, Survived is Yes in all 24 rows." in cells and "Sex" not in cells
    )
    a, b = np.random.default_rng(0).integers(0, 20, (2, 60))
    table = table_of(a=a, b=b, over=(a > 7) * 1, ahead=(a > b) * 1, count=(a > 7) * (b + 1), high=(a > 7) * 1)
    assert "a is above 7, over is 1; wherever it is below 8, over is 0" in str(refusal(table, "over ~ b + a"))
    assert "Together, a and b predict ahead" in str(refusal(table, "ahead ~ a + b"))
    for kind in ("poisson", "quasipoisson", "negative-binomial"):
        assert "Where high is 0, count is 0 in all" in str(refusal(table, "count ~ b + high", kind))


def test_counts_with_no_overdispersion_are_sent_to_poisson():
    error = refusal(table_of(y=[4, 5, 4, 7, 8, 7], x=[0, 0, 0, 1, 1, 1]), "y ~ x", "negative-binomial")
    assert isinstance(error, Refusal) and error.offers[0].step.spec.kind == "poisson"


@pytest.mark.parametrize("seed", range(len(SETTINGS)))
def test_a_curve_in_a_far_variable_is_the_same_curve(seed):
    table, spec = random_glm(seed)
    outcome = spec.formula.split("~")[0]
    near, far = (
        fit_model(table, replace(spec, formula=f"{outcome} ~ {t} + I({t}^2) + I(x2 * {unit})"))
        for t, unit in (("round(4 * pos)", 1), ("I(round(4 * pos) + 1.7e9)", 1e-10))
    )

    def figures(model):
        return np.array([model.coefficients, model.std_errors, *model.confidence_intervals()])[:, 2:]

    assert figures(far) * [1, 1e-10] == pytest.approx(figures(near), rel=1e-9)
    assert far.deviance == pytest.approx(near.deviance, rel=1e-11)


@pytest.mark.parametrize(
    ("values", "kind", "suitability"),
    [
        (["no", "yes", "no"], "binomial", Suitability.PROPOSED),
        ([1, 2, np.nan, 1], "binomial", Suitability.PROPOSED),
        ([1, 2, 3], "binomial", Suitability.IMPOSSIBLE),
        ([0, 0, 1, 1, 2, 7], "poisson", Suitability.OFFERED),
        ([1, 2, 3, 4, 5], "poisson", Suitability.POSSIBLE),
        ([0.5, 1, 1.2, 2, 30], "poisson", Suitability.IMPOSSIBLE),
        ([0.5, 1, 1.2, 2, 30], "gamma", Suitability.OFFERED),
    ],
)
def test_what_suits_an_outcome(values, kind, suitability):
    assert kinds()[kind].suits(table_of(y=values)["y"]) is suitability


def command(capsys, example, formula, *flags):
    status = main(["fit", str(EXAMPLES / f"{example}.csv"), formula, "--json", *flags])
    out, err = capsys.readouterr()
    return (json.loads(out)["summary"] if status == 0 else None), err


def test_the_command_line_chooses_and_takes_the_family(capsys):
    summary, _ = command(capsys, "Titanic", "Survived ~ Sex", "--event", "No")
    assert summary["ratios"][0]["estimate"] == pytest.approx(1364 / 367 * 344 / 126)
    summary, notes = command(capsys, "mtcars", "am ~ wt")
    assert "r.squared" in summary["fit"][0] and "--family binomial" in notes
    summary, _ = command(capsys, "mtcars", "am ~ wt", "--link", "probit")
    assert summary["fit"][0]["link"] == "probit"
    assert "--family poisson" in command(capsys, "warpbreaks", "breaks ~ tension")[1]
    assert "--family" not in command(capsys, "mtcars", "mpg ~ wt")[1]
    assert "give --firth" in command(capsys, "Titanic", "Survived ~ Class * Age")[1]
    assert command(capsys, "Titanic", "Survived ~ Class * Age", "--firth")[0]["ratios"]
    assert (
        "no probit link" in command(capsys, "mtcars", "mpg ~ wt", "--family", "gamma", "--link", "probit")[1]
    )
    assert "does not apply" in command(capsys, "mtcars", "mpg ~ wt", "--family", "gaussian", "--firth")[1]


def test_an_exposure_gives_rates_and_one_that_lacks_its_log_is_pointed_out():
    table = table_of(y=[3, 9, 10, 20], days=[2, 10, 3, 14], x=[0, 0, 1, 1])
    logged, raw = (
        analyse("summary", table, ModelSpec(f"y ~ x + offset({each})", kind="poisson"))
        for each in ("log(days)", "days")
    )
    assert logged.tables["ratios"]["estimate"] == pytest.approx([30 / 17])
    assert not logged.notes and "choose it as the exposure" in raw.notes[0]


@pytest.mark.parametrize(
    ("formula", "flags"),
    [
        ("weight ~ Time", ["--ml"]),
        ("weight ~ Time + (1 | Chick)", ["--laplace"]),
        ("weight ~ Time + (1 | Chick)", ["--ml", "--family", "poisson"]),
        ("weight ~ Time", ["--laplace", "--family", "poisson"]),
    ],
)
def test_a_mixed_models_flags_are_refused_elsewhere(capsys, formula, flags):
    assert f"{flags[0]} applies only to" in command(capsys, "ChickWeight", formula, *flags)[1]
