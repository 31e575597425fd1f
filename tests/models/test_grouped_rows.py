"""Rows that come in groups: finding them, and the remedy."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.data.column import Column, Kind
from regdesk.data.readers import read_text
from regdesk.data.table import Table
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.models.checks.groups import strongest_grouping
from regdesk.models.checks.mixed_offer import mixed_offers
from regdesk.models.kinds import fit_model
from regdesk.models.reused_labels import reuse_advice
from regdesk.project.document import Document
from regdesk.results.checks import Verdict
from regdesk.results.result import AddModel, ChangeModel, Offer
from tests.benchmarks import check_up_rates as rates
from tests.helpers.models import analyse, fault, fit, table_of
from tests.helpers.oracle import run_r

MICE, FORMULA = fault("mice.csv"), "Weight ~ Day + Group"
NUMBERS = [int(MICE["Mouse"].text(row)[1:]) for row in range(60)]


def independence(table, model):
    checks = analyse("check-up", table, model).tables["checks"]
    place = list(checks["check"]).index("Independence")
    return checks["verdict"][place], checks["explanation"][place]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "mouse",
    [
        MICE["Mouse"],
        replace(MICE["Mouse"], kind=Kind.IDENTIFIER),
        Column.numeric("Mouse", NUMBERS),
        Column.numeric("Mouse", [1e9 * number**2 for number in NUMBERS]),
        Column.numeric("Mouse", [np.nan, np.nan, *NUMBERS[2:]]),
    ],
)
def test_the_mice_are_found_however_they_are_named_and_ordered(mouse, seed):
    order = np.random.default_rng(seed).permutation(60)
    table = Table.of(column.take(order) for column in MICE.with_column(mouse).columns)
    verdict, explanation = independence(table, FORMULA)
    assert verdict == Verdict.ALARM and "same Mouse" in explanation and "GroupDrug" in explanation


def test_huge_numbers_name_the_mice_as_well_as_small_ones():
    def judged(scale):
        mouse = Column.numeric("Mouse", [scale * number for number in NUMBERS])
        return independence(MICE.with_column(mouse), "Weight ~ Day")

    assert judged(1e200) == judged(1) and "same Mouse" in judged(1)[1]


def test_the_summary_says_so_and_its_offer_puts_it_right():
    summary = analyse("summary", MICE, FORMULA)
    assert "Rows with the same Mouse resemble each other (12 groups)" in summary.notes[0]
    mixed, offer = (
        part for part in summary.parts if isinstance(part, Offer) and isinstance(part.step, ChangeModel)
    )
    assert mixed.step.spec.formula == "Weight ~ Day + Group + (1 + Day | Mouse)"
    model = fit_model(MICE, offer.step.spec)
    # lmerTest gives 1.157228 and p = .1125.
    assert model.test_df == 11 and model.std_errors[2] == pytest.approx(1.157228, rel=0.05)
    assert model.p_values[2] == pytest.approx(0.1125, abs=0.02)
    assert not any("independent" in note for note in analyse("summary", MICE, model.spec).notes)
    assert independence(MICE, model.spec)[0] == Verdict.HANDLED


def test_pupils_within_schools():
    code = """d <- merge(nlme::MathAchieve[c("School", "Sex", "SES", "MathAch")], nlme::MathAchSchool)
        write.csv(d, row.names = FALSE)"""
    found = strongest_grouping(fit(read_text(run_r(code)).table, "MathAch ~ SES + Sector"))
    assert (found.column.name, found.verdict, found.coefficient) == (
        "School",
        Verdict.ALARM,
        "SectorPublic",
    )
    assert found.factor == pytest.approx(0.341 / 0.152, rel=0.1)


def test_pairs_that_hide_a_difference_are_found():
    random = np.random.default_rng(2)
    person = np.arange(16) // 2
    y = random.normal(0, 5, 8)[person] + random.normal(size=16)
    found = strongest_grouping(fit(table_of(y=y, when=["before", "after"] * 8, id=person), "y ~ when"))
    assert found.verdict is Verdict.ALARM and found.factor < 0.5
    assert [each.step.spec.formula for each in found.offers] == [
        "y ~ when + (1 | id)",
        "y ~ when + factor(id)",
    ]


def test_a_coarser_grouping_shows_once_the_finer_is_allowed_for():
    random = np.random.default_rng(3)
    room, school = np.arange(1200) // 10, np.arange(1200) // 60
    y = random.normal(size=20)[school] + random.normal(size=1200)
    table = table_of(y=y, private=school % 2, room=room, school=school)
    assert strongest_grouping(fit(table, "y ~ private", cluster="room")).column.name == "school"
    assert strongest_grouping(fit(table, "y ~ private", cluster="school")) is None


def test_bands_of_the_outcome_and_sources_of_predictors_are_no_groups():
    random = np.random.default_rng(4)
    dose = random.integers(1, 9, 200).astype(float)
    y = np.sin(dose * 2) + random.normal(size=200)
    table = table_of(y=y, dose=dose, grade=[f"band {round(value)}" for value in y])
    table = table.with_column(replace(Column.numeric("logged", np.log(dose)), expression="log(dose)"))
    assert strongest_grouping(fit(table, "y ~ logged")) is None


def test_large_data_are_screened_without_missing_the_groups():
    found = strongest_grouping(rates.mildly_grouped(np.random.default_rng(5), 100_000))
    assert found.verdict is Verdict.ALARM and found.factor == pytest.approx(2**0.5, rel=0.03)


@pytest.mark.parametrize("make", [rates.grouped, rates.slopes_by_group])
def test_planted_groups_are_caught(make):
    assert rates.alarm_rate(make, 300, 20) >= 0.9


def test_clustered_tests_nearly_hold_their_level_with_twelve_clusters():
    random, site = np.random.default_rng(6), np.arange(60) // 5
    p_values = []
    for _ in range(1000):
        y = random.normal(size=12)[site] + random.normal(size=60)
        table = table_of(y=y, treated=site % 2, site=site)
        p_values.append(fit(table, "y ~ treated", cluster="site").p_values[1])
    assert np.mean(np.array(p_values) < 0.05) < 0.075


@pytest.mark.parametrize(
    ("data", "formula", "expected"),
    [
        ("nlme::Machines", "score ~ Machine", "Worker"),
        ("nlme::Machines", "score ~ Machine + factor(Worker)", "Worker"),
        ("ChickWeight", "weight ~ factor(Diet)", "Chick"),
        ("CO2", "uptake ~ Type * Treatment + factor(conc)", "Plant"),
        ("carData::Davis", "weight ~ height", None),
        ("carData::SLID", "wages ~ education + sex", None),
        ("carData::Prestige", "prestige ~ income + education", None),
        ("MASS::Cars93[c(7, 8, 25)]", "MPG.city ~ Weight", None),
    ],
)
def test_real_studies_are_told_to_cluster_once_and_ordinary_data_are_left_alone(data, formula, expected):
    table = read_text(run_r(f"write.csv({data}, row.names = FALSE)")).table

    def advice(model):
        offers = [part for part in analyse("summary", table, model).parts if isinstance(part, Offer)]
        specs = [offer.step.spec for offer in offers if isinstance(offer.step, AddModel | ChangeModel)]
        return [spec for spec in specs if spec.kind == LINEAR and not spec.imputations]

    steps = advice(formula)
    assert list(dict.fromkeys(spec.cluster for spec in steps)) == [None, expected] * bool(expected)
    assert not any(map(advice, steps[-1:]))


@pytest.mark.parametrize(
    ("data", "formula", "expected"),
    [
        ("CO2", "uptake ~ Type * Treatment + factor(conc)", "{} + (1 | Plant)"),
        ("ChickWeight", "weight ~ Time * factor(Diet)", "{} + (1 + Time | Chick)"),
        ("Orange", "circumference ~ age", "{} + (1 + age | Tree)"),
        (
            "nlme::Machines",
            "score ~ Machine + factor(Worker)",
            "score ~ Machine + (1 | Worker) + (1 | Worker:Machine)",
        ),
    ],
)
def test_the_offered_mixed_model_has_the_slopes_that_the_design_can_bear(data, formula, expected):
    table = read_text(run_r(f"write.csv({data}, row.names = FALSE)")).table
    spec = strongest_grouping(fit(table, formula)).offers[0].step.spec
    assert spec.formula == expected.format(formula)
    assert np.isfinite(fit_model(table, spec).p_values).all()


def test_a_slope_that_differs_keeps_its_test_honest_in_the_offered_model():
    random, animal, day = np.random.default_rng(7), np.arange(72) // 6, np.arange(72) % 6 - 2.5
    p_values = []
    for _ in range(60):
        y = random.normal(0, 3, 12)[animal] + random.normal(size=12)[animal] * day + random.normal(size=72)
        table = table_of(y=y, day=day, animal=animal)
        (offer,) = mixed_offers(fit(table, "y ~ day"), "animal", effects_differ=False).offers
        p_values.append(fit_model(table, offer.step.spec).p_values[1])
    assert np.mean(np.array(p_values) < 0.05) < 0.15


@pytest.mark.parametrize(
    ("formula", "nested"),
    [
        ("strength ~ (1 | batch) + (1 | cask)", "strength ~ 1 + (1 | batch) + (1 | cask:batch)"),
        ("strength ~ batch + (1 | cask)", "strength ~ batch + (1 | cask:batch)"),
        ("strength ~ (1 | batch/cask)", None),
        ("strength ~ (1 | batch) + (1 | sample)", None),
    ],
)
def test_reused_labels_get_an_offer_to_nest_them(formula, nested):
    table = read_text(run_r("write.csv(lme4::Pastes, row.names = FALSE)")).table
    specs = [part.step.spec for part in reuse_advice(fit(table, formula)) if isinstance(part, Offer)]
    assert [spec.formula for spec in specs[:1]] == [nested] * bool(nested)
    assert not any(list(reuse_advice(fit_model(table, spec))) for spec in specs[:1] + specs[-1:])


def is_asked_about(formula, y, **columns):
    return bool(list(reuse_advice(fit(table_of(y=y, **columns), formula))))


def test_labels_that_keep_their_level_are_not_asked_about():
    random, who, drug = np.random.default_rng(1), np.arange(96) // 8, np.arange(96) // 4 % 2
    labels = {"who": [f"p{each}" for each in who], "drug": [f"d{each}" for each in drug]}
    formula, levels, noise = "y ~ drug + (1 | who)", 2 * random.normal(size=24), random.normal(size=96)
    assert not is_asked_about(formula, levels[who] + drug + noise, **labels)
    assert not is_asked_about(
        formula, levels[who] + noise, **labels | {"drug": random.choice([*"ab"], 96).tolist()}
    )
    others = levels[2 * who + drug] + noise
    assert is_asked_about(formula, others, **labels)
    assert is_asked_about("y ~ drug + dose + (1 | who)", others + 9 * who, dose=who, **labels)


def test_renaming_reaches_the_bars_and_the_answer_about_labels():
    spec = ModelSpec("y ~ x + (x || a/b)", crossed=(("b", "x"),))
    renamed = spec.with_variable_renamed("x", "my x").with_variable_renamed("b", "c")
    assert (renamed.formula, renamed.crossed) == ("y ~ `my x` + (`my x` || a/c)", (("c", "my x"),))


def from_r(data):
    return read_text(run_r(f"write.csv({data}, row.names = FALSE)")).table


def offered(table, formula):
    return {offer.label: offer.step.spec for offer in strongest_grouping(fit(table, formula)).offers}


@pytest.mark.parametrize(
    ("data", "formula", "name", "expected"),
    [("MASS::oats", "Y ~ V * N", "B", 1.48534), ("nlme::Machines", "score ~ Machine", "Worker", 20.5761)],
)
def test_the_offered_model_gives_the_classical_f(data, formula, name, expected):
    """From `aov` with an `Error` term."""
    table = from_r(data)
    model = fit_model(table, offered(table, formula)[f"The same {name} throughout: mixed model"])
    test = model.sequential_tests()[0]
    assert (test.statistic, test.df1, test.df2) == pytest.approx((expected, 2, 10), rel=1e-5)
    assert not list(reuse_advice(model))
    assert f"{model.schema.terms[0].label} within {name}" in [each.title for each in model.groupings]


def test_two_factors_within_subjects_get_the_classical_tests():
    code = """set.seed(1); d <- expand.grid(rep = 1:2, a = c("p", "q", "r"), b = c("u", "v"), s = 1:8)
        e <- function(...) { g <- interaction(...); rnorm(nlevels(g))[g] }
        d$y <- with(d, 9 * e(s) + 4 * e(s, a) + 4 * e(s, b) + 2 * e(s, a, b) + rnorm(96))
    """
    table = read_text(run_r(f"{code}write.csv(d, row.names = FALSE)")).table
    strata = "summary(aov(y ~ a * b + Error(factor(s) / (a * b)), d))[2:4]"
    expected = run_r(f"{code}cat(sapply({strata}, function(each) each[[1]][1, 5]))").split()
    spec = mixed_offers(fit(table, "y ~ a * b"), "s", effects_differ=True).offers[0].step.spec
    assert spec.formula == "y ~ a * b + (1 | s) + (1 | s:a) + (1 | s:b) + (1 | s:a:b)"
    p_values = [test.p_value for test in fit_model(table, spec).sequential_tests()]
    assert p_values == pytest.approx([*map(float, expected)], rel=1e-4)


def test_reused_labels_are_asked_about_before_any_mixed_fit():
    table = from_r(
        "transform(nlme::BodyWeight, Rat = c(1:8, 1:4, 1:4)[rep(1:16, each = 11)], Diet = letters[Diet])"
    )
    offers = offered(table, "weight ~ Time * Diet")
    assert [*offers][:-1] == ["The same Rat throughout: mixed model", "Another Rat in each Diet: mixed model"]
    assert offers["Another Rat in each Diet: mixed model"].formula.endswith("Diet + (1 + Time | Rat:Diet)")
    first = analyse("summary", table, "weight ~ Time * Diet + (Time | Rat)").parts[0]
    assert "start again in each Diet," in first.text


def test_nesting_drops_the_slopes_that_no_longer_vary():
    table = from_r("nlme::Oxide")
    model = fit(table, "Thickness ~ Source + (1 | Lot) + (Source | Wafer)")
    offer = next(part for part in reuse_advice(model) if isinstance(part, Offer))
    assert offer.step.spec.formula == "Thickness ~ Source + (1 | Lot) + (1 | Wafer:Lot)"


@pytest.mark.parametrize(
    ("data", "formula", "name"),
    [
        ("carData::Blackmore", "exercise ~ age * group", "subject"),
        ("Loblolly", "height ~ age", "Seed"),
        ("CO2", "uptake ~ Type * Treatment + log(conc)", "Plant"),
    ],
)
def test_repeated_measures_in_runs_are_named(data, formula, name):
    table = from_r(data)
    verdict, explanation = independence(table, formula)
    assert verdict == Verdict.ALARM and f"same {name}" in explanation
    labels = [part.label for part in analyse("summary", table, formula).parts if isinstance(part, Offer)]
    assert f"Fit a mixed model with groups of {name}" in labels


def test_a_missed_curve_does_not_make_runs_into_groups():
    random, unit, age = np.random.default_rng(8), np.arange(84) // 6, np.arange(84) % 6
    tables = (table_of(y=age**2 + random.normal(size=84), age=age, unit=unit) for _ in range(100))
    found = [strongest_grouping(fit(table, "y ~ age")) for table in tables]
    assert sum(each is not None and each.verdict is Verdict.ALARM for each in found) <= 3


def test_text_among_the_numbers_that_name_groups_is_a_label():
    document = Document(from_r("carData::Blackmore"))
    for spec in ModelSpec("exercise ~ age + (age | subject)"), ModelSpec("exercise ~ age", cluster="subject"):
        model = fit_model(document.with_new_model(spec).table, spec)
        assert (model.n, len(model.table["subject"].levels)) == (945, 231)
    # Another model's slope must not turn into 230 coefficients.
    both = document.with_new_model(ModelSpec("exercise ~ subject", "Other")).with_new_model(spec)
    assert both.table is document.table


def test_blank_clustered_tests_get_their_reason():
    spec = ModelSpec("Y ~ V * N", "M1", 1, cluster="B")
    notes = analyse("anova", from_r("MASS::oats"), spec, type="2").notes
    assert any("together with those of its interactions" in note for note in notes)
