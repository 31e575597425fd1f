"""Reading off, against closed forms, R and simulation."""

import numpy as np
import pytest
from scipy.special import stdtrit

from regdesk.analyses.calibrating.standard_curve import standard_curves
from regdesk.analyses.checking.check_up import check_up
from regdesk.formula.spec import ModelSpec
from regdesk.models.predictors import predictors_of
from regdesk.project.document import Document
from regdesk.report.r_text import result_text
from regdesk.results.checks import Verdict
from regdesk.results.result import Offer, Reading
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.oracle import r_json
from tests.helpers.scripts import faults, run_scripts

X = np.repeat([0.0, 1, 2, 5, 10, 20], 3)
NOISE = np.random.default_rng(1).normal(size=18)
Y = 0.02 + 0.05 * X + 0.01 * NOISE
LINE = table_of(x=X, y=Y)


def unknowns(table, model, response, **options):
    return analyse("read-off", table, model, response=response, **options).tables["unknowns"]


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 2000), (-1, 0)])
def test_a_line_gives_fiellers_interval(unit, origin):
    slope, intercept = np.polyfit(X, Y, 1)
    s = np.sqrt(((Y - intercept - slope * X) ** 2).sum() / 16)
    t, sxx, d = stdtrit(16, 0.975), ((X - X.mean()) ** 2).sum(), (0.42 - Y.mean()) / slope
    g = (t * s / slope) ** 2 / sxx
    half = t * s / slope * np.sqrt((1 - g) * (1 / 2 + 1 / 18) + d**2 / sxx)
    expected = X.mean() + np.array([(d - half) / (1 - g), d, (d + half) / (1 - g)])
    table = table_of(x=origin + unit * X, y=Y)
    found = unknowns(table, "y ~ x", "0.41, 0.43", replicates=2, dilution="10")
    ends = [found[key][0] for key in ("conf.low", "estimate", "conf.high")]
    assert ends == pytest.approx(sorted(10 * (origin + unit * expected)), rel=1e-9, abs=0)


def test_recovery_and_limits_follow_their_definitions():
    model, tables = fit(LINE, "y ~ x"), analyse("read-off", LINE, "y ~ x").tables
    intercept, slope = model.coefficients
    found = (Y.reshape(6, 3).mean(axis=1) - intercept) / slope
    assert tables["standards"]["recovery"][1:] == pytest.approx(100 * found[1:] / X[3::3])
    limits = [tables["limits"][key][0] for key in ("lod", "loq")]
    assert limits == pytest.approx([3.3 * model.sigma / slope, 10 * model.sigma / slope])


def test_lack_of_fit_is_rs_comparison_with_a_mean_for_each_level():
    y = Y + 0.001 * X**2
    table, spec = table_of(x=X, y=y), ModelSpec("y ~ x", weights="1/(1 + x)")
    vectors = "; ".join(f"{name} <- c({str(each.tolist())[1:-1]})" for name, each in (("x", X), ("y", y)))
    expected = r_json(
        f"{vectors}; w <- 1/(1 + x)", "anova(lm(y ~ x, weights = w), lm(y ~ factor(x), weights = w))$F[2]"
    )
    assert analyse("read-off", table, spec).tables["lack.of.fit"]["statistic"] == pytest.approx(
        np.ravel(expected)
    )
    verdicts = [{c.name: c.verdict for c in check_up(fit(each, "y ~ x"))} for each in (table, LINE)]
    assert [each["Lack of fit"] for each in verdicts] == [Verdict.ALARM, Verdict.FINE]


@pytest.mark.parametrize("text", ["0.25,0.5", "0.25, 0.5", "0.25\t0.5\r\n", "0,25\n0,5", "0,25; 0,5"])
def test_responses_are_read_as_typed_or_pasted(text):
    assert unknowns(LINE, "y ~ x", text)["response"] == [0.25, 0.5]


def test_what_lies_outside_the_standards_or_near_a_blank_is_flagged():
    flags = unknowns(LINE, "y ~ x", "-0.1, 0.03, 0.08, 0.5, 1.4")["flag"]
    assert flags == ["below range", "below LOD", "below LOQ", "", "above range"]


def test_a_response_reached_never_or_twice_gets_the_reason_and_no_number():
    x = np.arange(11.0)
    result = analyse("read-off", table_of(x=x, y=25 - (x - 5) ** 2), "y ~ poly(x, 2)", response="16, 26")
    assert result.tables["unknowns"]["flag"] == ["reached twice", "never reached"]
    assert np.isnan(result.tables["unknowns"]["estimate"]).all()
    assert "could be 2.00 or 8.00" in result_text(result).replace("\n", " ") + " ".join(result.notes)
    assert "no higher than about 25.0" in " ".join(result.notes)


def test_a_parabola_is_not_followed_past_a_turn_beyond_the_standards():
    found = unknowns(table_of(x=X, y=60 * X - X**2), "y ~ x + I(x^2)", "500, 875")
    assert found["estimate"] == pytest.approx([10, 25])


def test_a_slope_that_may_be_zero_sets_no_limits():
    found = unknowns(table_of(x=X, y=NOISE), "y ~ x", "0.1")
    assert (found["conf.low"][0], found["conf.high"][0]) == (-np.inf, np.inf)


def with_unknowns():
    gaps = [np.nan] * 5
    return table_of(
        x=[*X, *gaps],
        y=[*(Y + 0.02), 0.41, 0.45, 0.8, 0.3, 5],
        g=[*"abc" * 6, *"aabcc"],
        id=["standard"] * 18 + [*"PPQRS"],
        dil=[np.nan] * 18 + [10, 10, 2, np.nan, 1],
    )


def test_rows_with_no_amount_are_averaged_and_read_off_their_own_groups_curve():
    table = with_unknowns()
    found = unknowns(table, "y ~ x * g", "", sample="id", dilution="dil")
    lines = [np.polyfit(X[k::3], Y[k::3] + 0.02, 1) for k in (0, 1)]
    expected = [d * (y - a) / b for (b, a), y, d in zip(lines, (0.43, 0.8), (10, 2), strict=True)]
    assert found["estimate"][:2] == pytest.approx(expected)
    assert (found["sample"], found["flag"][2]) == ([*"PQRS"], "no dilution")


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ g", {}, "one numeric predictor"),
        ("y ~ x", {"response": "0.2, high"}, "“high” is not one"),
        ("y ~ x", {"response": "1, 2, 3", "replicates": 2}, "sets of 2"),
        ("y ~ x", {"dilution": "1:10"}, "such as 10"),
        ("y ~ x", {"response": "1", "dilution": "dil"}, "as a number"),
    ],
)
def test_what_cannot_be_read_is_refused(formula, options, message):
    with pytest.raises(UserError, match=message):
        analyse("read-off", with_unknowns(), formula, **options)


@pytest.mark.parametrize(
    ("formula", "weights", "draw"),
    [
        ("y ~ x", "1/x^2", lambda x, e: 0.2 + x + 0.08 * x * e),
        ("y ~ x + I(x^2)", None, lambda x, e: x - 0.01 * x**2 + 0.2 * e),
        ("log(y) ~ log(x)", None, lambda x, e: x**0.8 * np.exp(0.1 * e)),
    ],
)
def test_intervals_cover_the_true_amount(formula, weights, draw):
    random, x, truth, covered = np.random.default_rng(2), X[3:], np.tile([1.5, 7, 16], 10), []
    for _ in range(40):
        model = fit(table_of(x=x, y=draw(x, random.normal(size=15))), formula, weights=weights)
        (curve,) = standard_curves(model, predictors_of(model), "x")
        y = draw(truth, random.normal(size=(2, 30)))
        y = (np.log(y) if "log" in formula else y).mean(axis=0)
        low, high = curve.interval(curve.amount_for(y), y, np.full(30, 2.0))
        covered.append((low <= truth) & (truth <= high))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_the_script_prints_the_same_numbers(tmp_path):
    document = Document(with_unknowns())
    specs = [
        ModelSpec("y ~ x * g", level=0.9),
        ModelSpec("log(y) ~ log1p(x)", se="HC3"),
        ModelSpec("y ~ poly(x, 2)", weights="1/y^2"),
        ModelSpec("y ~ 0 + x", weights="x"),
        ModelSpec("y ~ I((x - mean(x))^2)"),
    ]
    for number, spec in enumerate(specs, start=1):
        document = document.with_new_model(ModelSpec(**vars(spec) | {"name": f"M{number}"}), ["fitted-curve"])
        for options in ({"sample": "id", "dilution": "dil"}, {"response": "-1, 0.3, 0.5, 90"}):
            document = document.with_new_block("read-off", {"model": number, **options})
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert faults(document, errors, printed) == []
    assert len(printed) > 30


def test_only_chosen_amounts_that_fit_closely_are_spared_the_warning_about_cause():
    observed = np.random.default_rng(3).uniform(3, 20, 18)
    for x, is_warned in ((X, False), (observed, True), (2000.0 + np.arange(18), True)):
        parts = analyse("summary", table_of(x=x, y=x + 0.1 * NOISE), "y ~ x").parts
        assert any("cause" in part.text for part in parts if isinstance(part, Reading)) == is_warned
        assert "Read x off this fit…" in [part.label for part in parts if isinstance(part, Offer)]


DOSES = np.repeat([0, 0.1, 0.3, 1, 3, 10, 30, 100], 3)


def sigmoid(x):
    return 0.1 + 2 * x**1.2 / (3**1.2 + x**1.2)


def assay(random):
    return table_of(x=DOSES, y=sigmoid(DOSES) + 0.03 * random.normal(size=24), g=list("abb") * 8)


def test_a_four_parameter_curve_is_inverted_between_its_plateaus():
    table, spec = assay(np.random.default_rng(1)), ModelSpec("y ~ x", curve="logistic4")
    model = fit(table, "y ~ x", curve="logistic4")
    b = dict(zip(model.names, model.coefficients, strict=True))
    result = analyse("read-off", table, spec, response="1.5, 3, 0")
    exact = b["EC50"] * ((1.5 - b["Bottom"]) / (b["Top"] - 1.5)) ** (1 / b["Hill"])
    assert result.tables["unknowns"]["estimate"][0] == pytest.approx(exact, rel=1e-10)
    assert result.tables["unknowns"]["flag"] == ["", "never reached", "never reached"]
    assert result.figures[0].x.logarithmic


def test_intervals_from_a_curve_cover_the_true_amount():
    random, truth, covered = np.random.default_rng(2), np.tile([0.4, 3, 25], 10), []
    for _ in range(20):
        model = fit(assay(random), "y ~ x", curve="logistic4")
        (curve,) = standard_curves(model, predictors_of(model), "x")
        y = sigmoid(truth) + 0.03 * random.normal(size=30)
        low, high = curve.interval(curve.amount_for(y), y, np.ones(30))
        covered.append((low <= truth) & (truth <= high))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)


def test_the_script_reads_off_curves_too(tmp_path):
    table = assay(np.random.default_rng(1))
    document = Document(table_of(x=[*DOSES, np.nan], y=[*table["y"].data, 1], g=[*"abb" * 8, "b"]))
    for formula, settings in [
        ("y ~ x", {"curve": "logistic4"}),
        ("y ~ x + g", {"curve": "michaelis-menten", "weights": "1/y"}),
        ("y ~ a + b * x / (k + x)", {"curve": "typed"}),
    ]:
        spec = ModelSpec(formula, document.next_model_name(), **settings)
        document = document.with_new_model(spec, ["fitted-curve", "read-off"])
        options = {"model": document.models[-1].id, "response": "-0.05, 0.12, 1, 2.05, 3"}
        document = document.with_new_block("read-off", options)
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert faults(document, errors, printed) == []
    assert len(printed) == 24


@pytest.mark.parametrize(
    ("text", "replicates", "expected"),
    [
        (
            "0.20\t0.21\t0.22\n0.50\t\t0.52\n\t0.71\t\n0.3\t0.32",
            3,
            {"S1": 0.21, "S2": 0.51, "S3": 0.71, "S4": 0.31},
        ),
        ("\n0.21\n0.5\n0.52\n\n\n0.7\n0.72\n", 2, {"S1": 0.21, "S2": 0.51, "S4": 0.71}),
        ("A\tB\n0.2\t0.5\n0.22\t\n", 1, {"A": 0.21, "B": 0.5}),
        ("1\t0.2\t0.22\n2\t0.5\t0.52", 3, {"1": 0.21, "2": 0.51}),
        ("Sample\tRep1\tRep2\nA\t0.2\t0.22", 1, {"A": 0.21}),
        ("0.2\t\n\t0.5\n", 1, {"S1": 0.2, "S4": 0.5}),
        ("Tube 1, 0.25\nTube 2, 0.31", 1, {"Tube 1": 0.25, "Tube 2": 0.31}),
        ("Rat 7 0.2 0.22\nRat 12 0.5", 1, {"Rat 7": 0.21, "Rat 12": 0.5}),
        ("Sample 1 0.25", 1, {"Sample 1": 0.25}),
        ("Sample 1: 0.25\nday 2 b = 0.3, 0.32", 1, {"Sample 1": 0.25, "day 2 b": 0.31}),
        ("tap water 0.2 0.22\nA1, 0.5", 1, {"tap water": 0.21, "A1": 0.5}),
        ("A 1 0.8\nB 0.5 0.52", 1, {"A": 0.9, "B": 0.51}),
        ("tap water\t0,2\t0,22\r\nriver\t0,5\t\r\nriver\t0,52", 1, {"tap water": 0.21, "river": 0.51}),
    ],
)
def test_pasted_wells_stay_with_their_samples(text, replicates, expected):
    found = unknowns(LINE, "y ~ x", text, replicates=replicates)
    assert dict(zip(found["sample"], found["response"], strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize("line", ["0.2\t0.3\n", "0.2\t0.3\t0.4\t0.5\n"])
def test_a_block_that_could_be_read_two_ways_is_refused(line):
    with pytest.raises(UserError, match="unclear which belong together"):
        unknowns(LINE, "y ~ x", line * 2, replicates=2)


def test_a_number_that_could_be_a_name_or_a_response_is_refused():
    with pytest.raises(UserError, match="whether 7 is a response or part of the name"):
        unknowns(LINE, "y ~ x", "Tube 7, 250\nTube 12, 310")


def test_replicates_that_disagree_are_flagged():
    assert unknowns(LINE, "y ~ x", "0.41 0.43 0.2 0.8", replicates=2)["flag"] == ["", "replicates disagree"]


def test_limits_wait_for_weights_where_the_scatter_grows():
    table = table_of(x=X, y=(0.02 + 0.05 * X) * (1 + NOISE / 20))
    result = analyse("read-off", table, "y ~ x")
    (offer,) = (part for part in result.parts if isinstance(part, Offer))
    assert "limits" not in result.tables
    assert analyse("read-off", table, offer.step.spec).tables["limits"]["loq"][0] < 1


@pytest.mark.parametrize("text", ["Absorbance\n0.2\n0.5", "Rep1\tRep 2\n0.2\t0.22\n0.5\t0.52"])
def test_a_title_does_not_make_its_column_one_sample(text):
    with pytest.raises(UserError, match="may be a title"):
        unknowns(LINE, "y ~ x", text)


@pytest.mark.parametrize("heading", ["OD1\tOD2", "first\tsecond", "A\tB", "Abs\tAbs"])
@pytest.mark.parametrize(("lines", "replicates"), [(3, 1), (3, 2), (2, 1), (2, 2)])
def test_headings_of_replicates_are_not_averaged_down_their_columns(heading, lines, replicates):
    text = "\n".join([heading, *["0,2\t0,22", "0,5\t0,52", "0,7\t0,69"][:lines]])
    with pytest.raises(UserError, match="samples or replicates"):
        unknowns(LINE, "y ~ x", text, replicates=replicates)


def test_like_samples_in_columns_need_their_number_of_replicates():
    text = "A\tB\n0.20\t0.21\n0.22\t0.23\n0.21\t0.22"
    with pytest.raises(UserError, match="replicates per sample to 3"):
        unknowns(LINE, "y ~ x", text)
    assert unknowns(LINE, "y ~ x", text, replicates=3)["response"] == pytest.approx([0.21, 0.22])


def test_replicates_have_an_sd_and_a_cv():
    found = unknowns(LINE, "y ~ x", "A 0.38 0.40 0.42\nB 0.5\nblank -0.01 -0.03 -0.02")
    assert found["sd"] == pytest.approx([0.02, np.nan, 0.01], nan_ok=True)
    assert found["cv"] == pytest.approx([5, np.nan, np.nan], nan_ok=True)
    assert "sd" not in [field.key for field in unknowns(LINE, "y ~ x", "0.4 0.5").shown]


def test_a_curve_that_never_rises_ten_sigma_has_no_loq_and_says_so():
    table = table_of(x=X, y=X / (1 + X) + np.tile([-0.15, 0, 0.15], 6))
    result = analyse("read-off", table, ModelSpec("y ~ x", curve="michaelis-menten"))
    assert np.isfinite(result.tables["limits"]["lod"][0]) and np.isnan(result.tables["limits"]["loq"][0])
    assert any("no LOQ" in note for note in result.notes)
    assert not any("no LOQ" in note for note in analyse("read-off", LINE, "y ~ x").notes)


@pytest.mark.parametrize(("response", "is_cut"), [("0.5", False), ("1.01", True)])
def test_bars_stop_at_the_standards_and_samples_beyond_have_none(response, is_cut):
    result = analyse("read-off", LINE, "y ~ x", response=f"{response} 5")
    plot, end = result.figures[0], result.tables["unknowns"]["conf.high"][0]
    assert (end > 20) == is_cut == ("cut at its ends" in plot.caption[-1])
    assert plot.layers[-1].high == pytest.approx([min(end, 20)])


@pytest.mark.parametrize("amount", [0, 5, -5, 1e20])
def test_a_group_with_standards_of_one_amount_is_flagged_and_the_others_are_read(amount):
    x = np.append(X * max(abs(amount) / 5, 1), [amount] * 2)
    table = table_of(x=x, y=np.append(Y, [0.1, 0.11]), plate=["a"] * 18 + ["b"] * 2)
    found = unknowns(table, "y ~ x + plate", "0.5")
    assert list(found["flag"]) == ["", "one standard"]
    assert np.isfinite(found["estimate"]).tolist() == [True, False]
