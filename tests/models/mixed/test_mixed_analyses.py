"""The general analyses of mixed models, against closed forms and Henderson's equations written out in
full.
"""

import numpy as np
import pytest
from scipy import linalg, stats

from regdesk.analyses.checking.check_up import check_up
from regdesk.analyses.predicting.profile import Profiler
from regdesk.engine.blocks import read_block
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.project.document import Document
from regdesk.project.edits.saved_values import with_saved_values
from regdesk.project.results import context_for
from regdesk.results.checks import Verdict
from regdesk.results.plots import Ink, Line, Link, Points, plots_of
from regdesk.results.result import Note, Offer, SelectRows
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, table_of
from tests.helpers.random_mixed import random_grouped

COUNT, SIZE = 12, 8
GROUP = np.repeat(np.arange(COUNT), SIZE)
NAMES = [f"m{each:02}" for each in GROUP]
X = np.tile(np.linspace(-1, 1, SIZE), COUNT)
LEVELS, SLOPES = (stats.norm.ppf((GROUP * step % COUNT + 0.5) / COUNT) for step in (5, 7))
NOISE = np.random.default_rng(2).normal(size=len(X))
Y = 10 + 2 * LEVELS + 0.3 * X + NOISE


def mice(y=Y, **more):
    return table_of(y=y, x=X, mouse=NAMES, treated=GROUP % 2, **more)


def notes(result):
    return " ".join(part.text for part in result.parts if isinstance(part, Note))


def checks_of(table, formula, kind="gaussian"):
    return {check.name: check for check in check_up(fit_model(table, ModelSpec(formula, kind=kind)))}


def one_way_likelihood(y):
    """The balanced layout's maximum, in closed form."""
    means = y.reshape(COUNT, SIZE).mean(axis=1)
    within, between = np.square(y - means[GROUP]).sum() / (len(y) - COUNT), SIZE * means.var()
    return (
        -(len(y) * (1 + np.log(2 * np.pi)) + (len(y) - COUNT) * np.log(within) + COUNT * np.log(between)) / 2
    )


def test_groups_are_tested_against_none_by_maximum_likelihood_at_the_boundary():
    y = 0.4 * LEVELS + NOISE
    result = analyse("compare", mice(y), "y ~ 1", "y ~ 1 + (1 | mouse)")
    plain = stats.norm(y.mean(), y.std()).logpdf(y).sum()
    table = result.tables["likelihoods"]
    assert table["logLik"] == pytest.approx([plain, one_way_likelihood(y)])
    assert table["p.value"][1] == pytest.approx(stats.chi2.sf(2 * (one_way_likelihood(y) - plain), 1) / 2)
    assert "maximum likelihood" in notes(result)


def test_added_predictors_get_the_f_of_the_groups_means():
    table = mice(
        diet=[f"d{each % 4}" for each in GROUP], a=GROUP % 4 == 1, b=GROUP % 4 == 2, c=GROUP % 4 == 3
    )
    expected = stats.f_oneway(*Y.reshape(COUNT, SIZE).mean(axis=1).reshape(-1, 4).T)
    for added in ("diet", "a + b + c"):
        found = analyse("compare", table, "y ~ (1 | mouse)", f"y ~ {added} + (1 | mouse)").tables["anova"]
        assert (found["statistic"][0], found["p.value"][0]) == pytest.approx(tuple(expected))
        assert found["df.denominator"] == [8]


def test_other_groups_are_not_nested_and_a_correlation_is_no_boundary():
    table = mice(Y + SLOPES * X, day=np.tile(np.arange(SIZE), COUNT))
    apart = analyse("compare", table, "y ~ (1 | day)", "y ~ x + (1 | mouse)")
    assert "not nested" in notes(apart) and "p.value" not in [
        f.key for f in apart.tables["likelihoods"].fields
    ]
    found = analyse("compare", table, "y ~ x + (x || mouse)", "y ~ x + (x | mouse)").tables["likelihoods"]
    assert found["p.value"][1] == pytest.approx(stats.chi2.sf(found["statistic"][1], 1))


def test_a_search_scores_by_maximum_likelihood():
    path = analyse("search", mice(), "y ~ x + (1 | mouse)", method="forward").tables["path"]
    assert path["score"][0] == pytest.approx(6 - 2 * one_way_likelihood(Y))


def test_prediction_error_holds_out_whole_groups():
    means = Y.reshape(COUNT, SIZE).mean(axis=1)
    others = (means.sum() - means) / (COUNT - 1)
    found = analyse("prediction-error", mice(), "y ~ (1 | mouse)").tables["error"]
    assert found["rmse.loo"] == pytest.approx([np.sqrt(np.square(Y - others[GROUP]).mean())])


@pytest.mark.parametrize("seed", [0, 1, 3, 5, 6, 7, 10])
def test_saved_values_have_the_errors_of_hendersons_equations(seed):
    table, spec = random_grouped(seed)
    document = Document(table).with_new_model(spec, ())
    model = context_for(document).model(1)

    def columns(design):
        return read_block(design.uncentred()).T

    pieces = [
        (
            np.eye(part.grouping.count)[part.grouping.codes][:, :, None]
            * (columns(part.columns.design) @ part.columns.lines @ part.factor)[:, None]
        ).reshape(model.n, -1)
        for part in model.parts
    ]
    whole = np.hstack([columns(model.design), *pieces])
    precision = (np.ones(model.n) if spec.weights is None else model.frame.weights) / model.sigma**2
    penalty = np.diag(np.arange(whole.shape[1]) >= model.rank)
    covariance = linalg.inv(whole.T * precision @ whole + penalty)
    variances = np.einsum("ij,jk,ik->i", whole, covariance, whole)
    saved = with_saved_values(document, model, ["fitted", "confidence", "prediction"]).table
    fitted, conf, pred = (
        saved[f"M1_{name}"].data[model.rows] for name in ("fitted", "conf_upper", "pred_upper")
    )
    assert fitted == pytest.approx(whole @ covariance @ whole.T @ (precision * model.frame.observed))
    assert ((pred - fitted) / (conf - fitted)) ** 2 == pytest.approx(1 + 1 / (precision * variances))


def test_predictions_for_a_known_a_typical_and_a_new_group():
    means = Y.reshape(COUNT, SIZE).mean(axis=1)
    within, of_means = np.square(Y - means[GROUP]).sum() / (len(Y) - COUNT), means.var(ddof=1)
    between = of_means - within / SIZE
    trust, t = between / of_means, stats.t.ppf(0.975, COUNT - 1)
    result = analyse("predict", mice(), "y ~ (1 | mouse)", new_rows={"mouse": ["m03", "a stranger"]})
    found = result.tables["predictions"]
    variances = np.array([(1 - trust) * between + (1 - trust) ** 2 * of_means / COUNT, of_means / COUNT])
    assert found["estimate"] == pytest.approx([Y.mean() + trust * (means[3] - Y.mean()), Y.mean()])
    assert found["std.error"] == pytest.approx(np.sqrt(variances))
    assert found["pred.high"] - found["estimate"] == pytest.approx(
        t * np.sqrt(variances + within + np.array([0, between]))
    )
    assert "In row 2 the mouse is not given" in notes(result)
    with pytest.raises(UserError, match="never seen"):
        analyse("predict", mice(), "y ~ (1 | mouse)", at={"mouse": ["m3"]})


def test_a_group_drawn_twice_counts_as_two():
    counts = np.array([3, 0, 1, 2, 0, 0, 1, 1, 2, 0, 1, 1])
    rows = np.concatenate([np.flatnonzero(each == GROUP) for each in np.repeat(np.arange(COUNT), counts)])
    spec = ModelSpec("y ~ x + (1 | mouse)")
    drawn, by_hand = fit_model(mice(), spec).on_drawn_groups(counts), fit_model(mice(Y[rows]), spec)
    assert drawn.groupings[0].count == COUNT
    assert drawn.std_errors == pytest.approx(by_hand.std_errors)


@pytest.mark.parametrize("groups", ["(1 | mouse)", "(1 | mouse) + (1 | day)"])
def test_the_bootstrap_sees_the_error_of_the_groups_means(groups):
    table = mice(day=np.tile(np.arange(SIZE), COUNT))
    found = analyse("bootstrap", table, f"y ~ {groups}", reps=100, seed=1).tables["coefficients"]
    error = stats.sem(Y.reshape(COUNT, SIZE).mean(axis=1))
    assert found["std.error"][0] == pytest.approx(error, rel=0.2)
    assert found["conf.high"][0] - found["conf.low"][0] == pytest.approx(
        2 * stats.t.ppf(0.975, 11) * error, rel=0.25
    )


def test_the_bootstrap_refuses_few_groups():
    with pytest.raises(UserError, match="cage has only 4"):
        analyse("bootstrap", mice(cage=GROUP // 3), "y ~ x + (1 | cage)", reps=100)


def test_a_right_model_passes_the_check_up():
    assert not [
        name for name, check in checks_of(mice(), "y ~ x + treated + (1 | mouse)").items() if check.is_concern
    ]


@pytest.mark.parametrize(
    ("y", "name"),
    [
        (Y + 3 * SLOPES * X, "Slopes that differ"),
        (Y + 3 * X**2, "Curvature"),
        (np.exp(Y / 3), "Constant variance"),
        (2 * LEVELS + NOISE**3, "Normality"),
        (Y + 25 * (GROUP == 4), "Unusual groups"),
        (NOISE + np.exp(3 * (GROUP > 9)), "Normality of the groups"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_sets_off_its_check(y, name):
    check = checks_of(mice(y), "y ~ x + (1 | mouse)")[name]
    assert check.verdict is Verdict.ALARM and check.plot().layers
    for offer in check.offers:
        assert not isinstance(offer.step, SelectRows) or set(GROUP[offer.step.rows]) == {4}


def test_the_summary_warns_of_a_slope_that_differs_and_its_offer_mends_it():
    table = mice(Y + 3 * SLOPES * X)
    result = analyse("summary", table, "y ~ x + (1 | mouse)")
    assert "slope of x clearly differs" in notes(result)
    offer = next(part for part in result.parts if isinstance(part, Offer) and "differ by mouse" in part.label)
    assert offer.step.spec.formula == "y ~ x + (1 + x | mouse)"
    assert "clearly differs" not in notes(analyse("summary", table, offer.step.spec))


def test_overdispersed_counts_are_offered_a_level_for_each_row():
    table = mice(np.random.default_rng(3).poisson(np.exp(2.5 + LEVELS / 2 + 0.7 * NOISE)))
    check = checks_of(table, "y ~ x + (1 | mouse)", "poisson")["Dispersion"]
    mended = check.offers[0].step.spec.formula
    assert (check.verdict, mended) == (Verdict.ALARM, "y ~ x + (1 | mouse) + (1 | mouse:x)")
    assert checks_of(table, mended, "poisson")["Dispersion"].verdict is Verdict.HANDLED


def test_the_fit_plot_draws_few_enough_groups_for_the_fit_to_show():
    random, mouse, x = np.random.default_rng(1), np.arange(80).repeat(4), np.tile(np.arange(4.0), 80)
    table = table_of(y=x + random.normal(size=80)[mouse] + random.normal(size=320), x=x, mouse=mouse)
    (fit,) = analyse("fitted-curve", table, "y ~ x + (1 | mouse)").figures
    grey = next(layer for layer in fit.layers if isinstance(layer, Line) and layer.colour is Ink.GUIDE)
    assert np.isnan(grey.y).sum() == 12 and "Grey lines: each mouse (12 of 80)" in fit.caption


def test_the_plots_draw_each_groups_fitted_line_and_link_its_rows():
    table, formula = mice(Y + SLOPES * X), "y ~ x + (x | mouse)"
    ends = fit_model(table, ModelSpec(formula)).fitted.reshape(COUNT, SIZE)[:, [0, -1]]
    for group, panel in enumerate(plots_of(analyse("group-lines", table, formula).figures[0])):
        _, own, points, name = panel.layers
        assert name.texts == (NAMES[group * SIZE],)
        assert own.y[[0, -1]] == pytest.approx(ends[group]) and set(GROUP[points.rows]) == {group}
    (fit,) = analyse("fitted-curve", table, formula).figures
    grey = next(layer for layer in fit.layers if isinstance(layer, Line) and layer.colour is Ink.GUIDE)
    assert grey.y.reshape(COUNT, -1)[:, [0, -2]] == pytest.approx(ends)
    levels = plots_of(analyse("caterpillar", table, formula).figures[0])[0]
    points = next(layer for layer in levels.layers if isinstance(layer, Points))
    assert [levels.y.categories[int(place)] for place in points.y] == [NAMES[row] for row in points.rows]
    assert points.x == pytest.approx((ends.mean(axis=1) - ends.mean())[GROUP])


def test_a_right_models_residual_plot_has_no_trend_however_small_the_groups():
    residuals = fit_model(
        mice(pair=np.arange(len(X)) // 2), ModelSpec("y ~ x + (1 | pair)")
    ).diagnostic_residuals
    assert np.corrcoef(residuals.fitted, residuals.values)[0, 1] == pytest.approx(0, abs=1e-9)


def test_groups_lines_run_along_what_varies_within_them_or_else_are_strokes():
    assert (
        plots_of(analyse("group-lines", mice(), "y ~ treated + x + (1 | mouse)").figures[0])[0].x.label == "x"
    )
    fitted = fit_model(mice(), ModelSpec("y ~ treated + (1 | mouse)")).fitted
    own = plots_of(analyse("group-lines", mice(), "y ~ treated + (1 | mouse)").figures[0])[0].layers[1]
    assert np.ptp(own.x) > 0 and own.y == pytest.approx([fitted[0]] * 2)


def test_the_profiler_gives_the_typical_group_and_a_new_ones_case():
    table, spec = mice(Y + SLOPES * X), ModelSpec("y ~ x + (x | mouse)")
    lines = np.array([np.polyfit(X[:SIZE], each, 1) for each in table["y"].data.reshape(COUNT, SIZE)])
    at_half, t = lines @ [0.5, 1], stats.t.ppf(0.975, COUNT - 1)
    fit, _, high, _, highest = Profiler.of(fit_model(table, spec)).at({"x": 0.5}, ["x"]).here
    assert (fit, high) == pytest.approx((at_half.mean(), at_half.mean() + t * stats.sem(at_half)))
    assert highest > fit + t * at_half.std(ddof=1)


def test_the_groups_effects_are_saved_on_their_rows():
    document = Document(mice()).with_new_model(ModelSpec("y ~ (1 | mouse)"), ())
    saved = with_saved_values(document, context_for(document).model(1), ["group_effects"]).table
    means = Y.reshape(COUNT, SIZE).mean(axis=1)
    trust = 1 - np.square(Y - means[GROUP]).sum() / (len(Y) - COUNT) / SIZE / means.var(ddof=1)
    assert saved["M1_mouse_level"].data == pytest.approx(trust * (means - Y.mean())[GROUP])


def test_a_known_group_keeps_its_own_treatment_and_another_is_flagged():
    random = np.random.default_rng(1)
    y = 50 * (GROUP % 2) + random.normal(size=COUNT)[GROUP] + random.normal(size=len(X))
    table, formula = (
        table_of(y=y, x=X, g=NAMES, diet=["ab"[each % 2] for each in GROUP]),
        "y ~ x + diet + (1 | g)",
    )
    own = analyse("predict", table, formula, at={"g": ["m00", "m01"]}).tables["predictions"]
    assert own["estimate"] == pytest.approx([y[each == GROUP].mean() for each in (0, 1)], abs=0.5)
    other = analyse("predict", table, formula, at={"g": ["m01"], "diet": ["a"]})
    assert any("never had" in note for note in other.notes)


def test_the_check_up_leads_a_split_plot_to_its_classical_model():
    random = np.random.default_rng(2)
    block, a, b = np.indices((6, 3, 4)).reshape(3, -1)
    y = 2 * random.normal(size=6)[block] + 3 * random.normal(size=(6, 3))[block, a] + random.normal(size=72)
    table = table_of(y=y, block=block, a=[f"a{each}" for each in a], b=[f"b{each}" for each in b])
    check = check_up(fit_model(table, ModelSpec("y ~ a * b + (1 | block)")))[0]
    assert check.verdict is Verdict.ALARM
    mended = check.offers[0].step.spec
    assert analyse("anova", table, mended).tables["anova"]["df.denominator"] == [10, 45, 45]
    assert check_up(fit_model(table, mended))[0].verdict is Verdict.FINE


def test_the_summary_offers_the_means_only_where_there_are_categories():
    table = mice(diet=[("lean", "rich")[each % 2] for each in GROUP])

    def offered(predictor):
        parts = analyse("summary", table, f"y ~ {predictor} + (1 | mouse)").parts
        return [
            each.step
            for each in parts
            if isinstance(each, Offer) and each.step == Link("means", {"model": 1})
        ]

    assert not offered("x")
    (step,) = offered("diet")
    means = analyse(step.analysis, table, "y ~ diet + (1 | mouse)", **step.options).tables["means"]
    assert means["estimate"] == pytest.approx([Y[each == GROUP % 2].mean() for each in (0, 1)])


def test_no_sentence_calls_a_slope_significant_beside_the_warning_that_it_differs_by_group():
    assert "sentence:term" in analyse("summary", mice(), "y ~ x + (1 | mouse)").keys
    result = analyse("summary", mice(Y + 6 * SLOPES * X), "y ~ x + (1 | mouse)")
    assert "clearly differs from one mouse to another" in notes(result) and "sentence:term" not in result.keys
