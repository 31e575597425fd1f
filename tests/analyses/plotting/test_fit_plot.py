"""The fit plot, for every kind of model."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import stdtrit

from regdesk.analyses.plotting.signs import with_signs_merged
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.parser import parse
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Name, substitute, variable_names
from regdesk.formula.values import numbers_of
from regdesk.models.curves.equation import number_node
from regdesk.models.curves.gallery import GALLERY
from regdesk.project.document import Document
from regdesk.project.results import compute_block, context_for
from regdesk.results.plots import Band, Intervals, Line, Points
from regdesk.results.readable import readable
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.outcomes import drawn_outcome
from tests.helpers.scripts import faults, run_scripts

X = np.repeat([0.0, 1, 2, 5, 10, 20], 3)
Z, NOISE = np.random.default_rng(1).normal(size=(2, 18))
IN_B = np.arange(18) % 2


def plotted(model, table=None, **options):
    table = table or table_of(x=X, z=Z, y=1 + 2 * X + 5 * Z + NOISE)
    (plot,) = analyse("fitted-curve", table, model, **options).figures
    return plot


def layers(plot, sort):
    return [layer for layer in plot.layers if isinstance(layer, sort)]


def test_a_line_has_the_textbook_band_and_its_rows():
    y = 1 + 2 * X + NOISE
    plot = plotted("y ~ x", table_of(x=X, y=y))
    (band,), (points,), line = layers(plot, Band), layers(plot, Points), np.poly1d(np.polyfit(X, y, 1))
    s = np.sqrt(((y - line(X)) ** 2).sum() / 16)
    errors = s * np.sqrt(1 / 18 + (band.x - X.mean()) ** 2 / (18 * X.var()))
    assert band.high == pytest.approx(line(band.x) + stdtrit(16, 0.975) * errors)
    assert (points.rows.tolist(), points.y.tolist()) == (list(range(18)), y.tolist())
    assert plot.caption[1] == f"R² = {np.corrcoef(X, y)[0, 1] ** 2:.4f}"


@pytest.mark.parametrize(
    ("formula", "y", "equations"),
    [
        ("y ~ poly(x, 2)", 3 - 2 * X + X**2 / 2, ["y = 3 − 2x + 0.5x²"]),
        ("y ~ 0 + x", -4 * X, ["y = −4x"]),
        ("log(y) ~ log1p(x)", (1 + X) ** 2 * np.e, ["log(y) = 1 + 2 × log1p(x)"]),
        ("y ~ scale(x) * g", 1 + X + IN_B * X, ["g = a:  y = 1 + 1x", "g = b:  y = 1 + 2x"]),
    ],
)
def test_the_equation_is_in_the_predictors_own_units(formula, y, equations):
    plot = plotted(formula, table_of(x=X, y=y, g=list("ab") * 9))
    assert [
        *map(":  ".join, zip(plot.legend, plot.legend_notes, strict=True)),
        *plot.caption[:-1],
    ] == equations


def test_points_are_adjusted_for_what_is_held_and_the_plot_says_so():
    table = table_of(x=X, z=Z, y=1 + 2 * X + 5 * Z + NOISE)
    slope = fit(table, "y ~ x + z").coefficients[2]
    adjusted, raw = plotted("y ~ x + z"), plotted("y ~ x + z", adjust=False)
    assert layers(adjusted, Points)[0].y == pytest.approx(table["y"].data - slope * (Z - Z.mean()))
    assert layers(raw, Points)[0].y.tolist() == table["y"].data.tolist()
    assert adjusted.caption[-2].startswith("Held at z = ")
    assert "are adjusted" in adjusted.caption[-1]
    assert "not adjusted" in raw.caption[-1]


@pytest.mark.parametrize(("shown", "times"), [("sd", 1), ("se", 3**-0.5), ("ci", 4.302653 * 3**-0.5)])
def test_replicates_become_means_with_whiskers(shown, times):
    (means,) = layers(plotted("y ~ x", table_of(x=X, y=X + NOISE), replicates_as=shown), Intervals)
    sets = (X + NOISE).reshape(6, 3)
    assert means.high == pytest.approx(sets.mean(axis=1) + times * sets.std(axis=1, ddof=1))


def test_doses_get_a_logarithmic_axis_that_keeps_zero_but_a_straight_line_does_not():
    dose = np.repeat([0, 0.01, 0.1, 1, 10, 100], 3)
    table = table_of(x=dose, y=[0, 1, 2, 2, 3, 1, 4, 3, 2, 5, 6, 4, 9, 7, 8, 12, 9, 11], z=Z)
    plot = plotted(ModelSpec("y ~ x", kind="poisson"), table)
    assert plot.x.logarithmic
    assert layers(plot, Line)[0].x[:2].tolist() == [0, 0.01]
    assert not plotted("y ~ x", table).x.logarithmic
    assert plotted("y ~ log1p(x)", table).x.logarithmic
    with pytest.raises(UserError, match="not negative"):
        plotted("y ~ z", table, x_axis="log")


@pytest.mark.parametrize("kind", ["ordinal", "multinomial"])
def test_each_category_has_a_line_and_its_observed_shares(kind):
    random = np.random.default_rng(1)
    table = table_of(x=random.normal(size=200), g=list("ab") * 100)
    table = table.with_column(drawn_outcome(kind, "y", table["x"].data, random))
    plot = plotted(ModelSpec("y ~ x + g", kind=kind), table)
    for sort in (Line, Points):
        assert len(layers(plot, sort)) == len(plot.legend) > 2
        assert sum(each.y for each in layers(plot, sort)) == pytest.approx(1)
    assert len(plotted(ModelSpec("y ~ x + g", kind=kind), table, by="g").plots) == len(plot.legend)


def test_two_amounts_get_a_line_and_two_codes_get_groups():
    y = [0.9, 1.1, 2.9, 3.1]
    assert plotted("y ~ x", table_of(x=[0, 0, 10, 10], y=y)).caption[0] == "y = 1 + 0.2x"
    assert plotted("y ~ x", table_of(x=[0, 0, 1, 1], y=y)).x.categories == ("0", "1")


def gappy():
    random = np.random.default_rng(2)
    x, z, y = random.normal(size=(3, 60))
    y += x + np.tile([-1, 0, 1, 2, -2, 0], 10)
    y[:4], z[4:7] = np.nan, np.nan
    return table_of(x=x, z=z, y=y, yes=np.where(np.isnan(y), np.nan, y > 0), g=list("abcdef") * 10)


def test_an_imputed_value_is_never_drawn_as_an_observation():
    (points,) = layers(plotted(ModelSpec("y ~ x + z", imputations=5), gappy()), Points)
    assert points.rows[~np.isnan(points.x + points.y)].tolist() == list(range(7, 60))


def test_the_script_draws_every_kind(tmp_path):
    document = Document(gappy())
    for formula, settings in [
        ("y ~ x + (1 | g)", {}),
        ("y ~ x + z", {"imputations": 5}),
        ("yes ~ x + z", {"imputations": 5, "kind": "binomial"}),
        ("yes ~ x", {"kind": "binomial"}),
        ("g ~ x", {"kind": "multinomial"}),
        ("y ~ g", {}),
    ]:
        spec = ModelSpec(formula, document.next_model_name(), **settings)
        document = document.with_new_model(spec, ["fitted-curve"])
    assert not any(compute_block(document, block, context_for(document)).error for block in document.blocks)
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert faults(document, errors, printed) == []


@pytest.mark.parametrize("name", ["x", "dose in mg"])
def test_an_equation_is_in_y_and_x_whatever_the_variables_are_called(name):
    table = table_of(y=1 + 2 * X, rate=8 * X / (2 + X) + NOISE / 1e6, **{name: X})
    table = table.with_column(replace(table[name], given_unit="mg"))
    for model, equation in (
        (f"y ~ `{name}`", "y = 1 + 2x"),
        (ModelSpec(f"rate ~ `{name}`", curve="michaelis-menten"), "y = 8 × x/(2 + x)"),
    ):
        assert readable(analyse("fitted-curve", table, model)).figures[0].caption[0] == equation


def test_an_equation_never_calls_one_variable_by_the_name_of_another():
    table = table_of(x=Z, z=X, y=1 + 2 * X)
    assert plotted("y ~ z + x", table).caption[0] == "y = 1 + 2 × z"


@pytest.mark.parametrize(
    "model",
    ["y ~ x * g", "y ~ x + g", "y ~ x * g * z", ModelSpec("y ~ x * g", kind="poisson")],
)
def test_a_groups_line_and_band_end_with_its_own_data(model):
    table = table_of(x=X, z=Z, y=np.round(3 + X + NOISE), g=["a"] * 7 + ["b"] * 11)
    plot = plotted(model, table)
    assert len(layers(plot, Line)) == len(plot.legend) > 1
    for layer in layers(plot, Line | Band):
        assert (layer.x.min(), layer.x.max()) == ((0, 2) if "g = a" in plot.legend[layer.colour] else (2, 20))


@pytest.mark.parametrize("analysis", ["fitted-curve", "interaction-plot"])
@pytest.mark.parametrize(
    ("z", "names"),
    [
        ([8, 12, 10, 10, 10, 10, 6, 14, 10], ["7.76 (mean − 1 SD)", "10 (mean)", "12.2 (mean + 1 SD)"]),
        ([0, 0, 0, 0, 0, 0, 1, 2, 15], ["0 (lowest)", "2 (mean)", "6.92 (mean + 1 SD)"]),
    ],
)
def test_a_legend_says_how_a_moderators_values_were_chosen(analysis, z, names):
    table = table_of(x=Z[:9], z=z, y=NOISE[:9])
    (plot,) = analyse(analysis, table, "y ~ x * z", predictor="x", by="z").figures
    assert plot.legend == tuple(f"z = {name}" for name in names)


def test_a_curves_negative_values_have_no_brackets():
    table = table_of(x=X, y=-3 + 5 * np.exp(-0.2 * X) + NOISE / 1e6)
    for model, equation in (
        (ModelSpec("y ~ x", curve="exponential-decay"), "y = −3 + (2 + 3) × exp(−0.2 × x)"),
        (ModelSpec("y ~ b * exp(x * k) + a", curve="typed"), "y = 5 × exp(−x × 0.2) − 3"),
    ):
        assert plotted(model, table).caption[0] == equation


@pytest.mark.parametrize("curve", GALLERY)
def test_merging_signs_keeps_the_value_of_every_curve(curve):
    random, right = np.random.default_rng(4), parse(GALLERY[curve].equation)
    scope = Scope(table_of(x=X + 0.5))
    for _ in range(8):
        values = {name: number_node(random.choice([-3, -2, 2, 5])) for name in variable_names(right)}
        values |= {"x": Name("x"), "pi": Name("pi")}
        written = substitute(right, lambda name, values=values: values[name.name])
        merged = deparse(with_signs_merged(written))
        before, after = (numbers_of(scope.evaluate(parse(text))) for text in (deparse(written), merged))
        np.testing.assert_allclose(after, before, rtol=1e-12)
        assert not re.search(r"(?<![\^\w])\(-\d+\)(?!\^)", merged)
