"""The tables that gather what a paper needs, and how their numbers are rounded."""

import io
import math
import re
from contextlib import suppress
from dataclasses import replace

import docx
import numpy as np
import pytest

from regdesk.data.readers import read_table
from regdesk.formula.spec import ModelSpec
from regdesk.report.items import Style, report_items
from regdesk.report.json_view import result_json
from regdesk.report.pages import Cover
from regdesk.report.plain_text import items_text, latex, tab_separated
from regdesk.report.publication import PublicationTable, plain, publication_table
from regdesk.report.r_text import result_text, words_of
from regdesk.report.word import word_document
from regdesk.results.digits import Digits, fixed, significant, typeset, untypeset
from regdesk.results.readable import readable
from regdesk.results.result import INDENT, Field, Layout, ResultTable, Role
from regdesk.results.wording import p_text
from regdesk.support.bundled import RESOURCES
from regdesk.support.errors import UserError
from tests.analyses.test_contract import awkward_fits
from tests.analyses.test_readable import EVERY_KIND, specs_of, study
from tests.helpers.every_kind import KINDS, outcomes
from tests.helpers.every_kind import specs_of as specs_of_kind
from tests.helpers.models import analyse, table_of

APA = Style(publication=True)


@pytest.fixture(scope="module")
def cars():
    return read_table(RESOURCES / "examples" / "mtcars.csv").table


def published(result):
    return [item for item in report_items([readable(result)], APA) if isinstance(item, PublicationTable)]


def lines(table):
    return [
        " | ".join(row).replace("\u2007", "")
        for row in [[plain(c.heading) for c in table.columns], *table.rows]
    ]


def sentence(result):
    result = readable(result)
    return words_of(result.parts[result.keys.index("sentence:term")])


def test_a_linear_model_has_one_table_with_rs_numbers(cars):
    # R: summary, confint, and lm(scale(mpg) ~ scale(wt) + scale(hp)).
    (table,) = published(analyse("summary", cars, "mpg ~ wt + hp"))
    assert lines(table) == [
        "Predictor | b | SE | 95% CI | β | t | p",
        "Intercept | 37.23 | 1.60 | [33.96, 40.50] |  | 23.28 | < .001",
        "wt | −3.88 | 0.63 | [−5.17, −2.58] | −0.63 | −6.13 | < .001",
        "hp | −0.0318 | 0.0090 | [−0.0502, −0.0133] | −0.36 | −3.52 | .001",
    ]
    assert plain(table.note).startswith(
        "N = 32; R² = .827; Adjusted R² = .815; Residual SE = 2.59; F(2, 29) = 69.21, p < .001."
    )


def test_a_logistic_model_has_its_odds_ratios_with_profile_intervals(cars):
    # R: exp(cbind(coef(m), confint(m))) gives 0.01788, 0.000453 and 0.1599.
    (table,) = published(analyse("summary", cars, ModelSpec("am ~ wt", kind="binomial", id=1)))
    assert lines(table)[::2] == [
        "Predictor | b | SE | Odds ratio | 95% CI | z | p",
        "wt | −4.02 | 1.44 | 0.018 | [0.0005, 0.160] | −2.80 | .005",
    ]
    assert "likelihood-ratio χ²(1) = 24.05, p < .001" in plain(table.note)


@pytest.mark.parametrize(
    "formula",
    [
        "out_come ~ scale(extra_1, scale = FALSE) * sx + Shelf + poly(`Dose (mg)`, 2)",
        "out_come ~ extra_1 + I(2 * extra_1) + I(`Dose (mg)` + 1e6) + offset(extra_1)",
        ModelSpec("out_come ~ extra_1 + sx", id=1, weights="`Dose (mg)`"),
    ],
)
def test_beta_agrees_with_the_standardised_analysis(formula):
    (table,) = published(analyse("summary", study(), formula))
    beta = next(column.field.values for column in table.columns if column.field.key == "beta")
    expected = analyse("standardized", study(), formula).tables["coefficients"]["estimate"]
    assert beta[1:] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("kind", EVERY_KIND)
@pytest.mark.parametrize("analysis", ["summary", "compare"])
def test_every_kind_has_one_regression_table_that_only_readers_see(kind, analysis):
    result = analyse(analysis, study(EVERY_KIND[kind][0]), *specs_of(kind, "extra_1", "extra_1 + sx"))
    with_p = [table for table in published(result) if "Gender: male" in "".join(table.columns[0].cells)]
    assert [len(table.panels()) for table in with_p] == [1]
    keys = {column.field.key for column in with_p[0].columns}
    assert {"estimate", "std.error", "p.value"} <= keys and {"interval", "ratio.interval"} & keys
    assert plain(with_p[0].note).startswith("N = 240")
    assert not {"regression", "models"} & result_json(result).keys() and "Predictor" not in result_text(
        result, ()
    )


def test_steps_keep_their_p_values_and_one_page_however_many_they_are(cars):
    terms = ["wt", "hp", "qsec", "drat", "disp", "gear"]
    table, _ = published(analyse("compare", cars, *(f"mpg ~ {' + '.join(terms[:n])}" for n in range(1, 7))))
    assert len(table.panels()) == 1
    assert lines(table)[0] == "Predictor | b | SE | 95% CI | β | p | R² | ΔR²"
    # R: summary's R² of .7528 and .8268, and anova's F of 12.381.
    assert lines(table)[4] == "Step 2: M2 |  |  |  |  |  | .827 | .074"
    assert lines(table)[7] == f"{INDENT}hp | −0.0318 | 0.0090 | [−0.0502, −0.0133] | −0.36 | .001 |  | "
    assert "M2, F(1, 29) = 12.38, p = .001" in plain(table.note)
    written = docx.Document(io.BytesIO(word_document(Cover("t"), [table], None))).tables
    assert len(written) == 1 and sum(column.width.inches for column in written[0].columns) < 6.28


def test_correlations_are_a_lower_triangle_with_stars(cars):
    (table,) = published(analyse("correlations", cars, variables=["mpg", "wt", "qsec"]))
    assert lines(table) == [
        "Variable | M | SD | 1 | 2",
        "1. mpg | 20.09 | 6.03 |  | ",
        "2. wt | 3.22 | 0.98 | −.87*** | ",
        "3. qsec | 17.85 | 1.79 | .42* | −.17",
    ]
    assert "2. wt\t3.22\t0.98\t-.87***\t\n" in tab_separated(table)
    assert r"\textit{Note.}" in latex(table) and latex(table).isascii()


def test_the_sentence_is_about_the_chosen_term(cars):
    assert sentence(analyse("summary", cars, "mpg ~ wt + hp", term="wt")) == (
        "In the model of mpg, the coefficient of wt, adjusted for the other predictors, was significantly "
        "negative, b = −3.88, SE = 0.63, 95% CI [−5.17, −2.58], β = −0.63, t(29) = −6.13, p < .001."
    )
    assert "using HC3" in sentence(analyse("summary", cars, ModelSpec("mpg ~ wt", id=1, se="HC3")))
    assert "wt, with am at 0, was" in sentence(analyse("summary", cars, "mpg ~ wt * factor(am)", term="wt"))
    assert "as one part of a curve" in sentence(analyse("summary", cars, "mpg ~ wt + I(wt^2)", term="wt"))


def test_so_is_that_on_standardised_slopes(cars):
    assert "For hp, β = -0.36" in result_text(analyse("standardized", cars, "mpg ~ wt + hp", term="hp"))
    with pytest.raises(UserError, match="not the one slope"):
        analyse("standardized", cars, "mpg ~ wt * hp", term="hp")


def test_unless_one_is_chosen_every_term_is_reported(cars):
    # R: summary, confint and drop1(test = "F").
    text = sentence(analyse("summary", cars, "mpg ~ wt + factor(cyl) + hp"))
    assert text.startswith(
        "In the model of mpg, each term was adjusted for the others. The coefficient of wt"
    )
    assert "wt was significantly negative, b = −3.18, SE = 0.72, 95% CI [−4.66, −1.70]" in text
    assert "Taken as a whole, cyl was not significant, F(2, 27) = 2.88, p = .074." in text
    assert "hp was not significantly different from zero, b = −0.023, SE = 0.012" in text


# These counts vary too much for a Poisson model, whose tests then get no sentence.
@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"poisson"}))
def test_every_kind_reports_every_term(kind):
    text = sentence(analyse("summary", outcomes(), *specs_of_kind(kind, "x + g + z")))
    assert all(re.search(rf"(of|for|whole,) {name}\b", text) for name in "xgz"), text


def test_a_large_model_leaves_the_rest_to_the_table():
    columns = np.random.default_rng(1).normal(size=(13, 60))
    table = table_of(y=columns[0], **{f"x{k}": columns[k] for k in range(1, 13)})
    text = sentence(analyse("summary", table, "y ~ ."))
    assert "the rest are in the table" in text and "of x10 was" in text and "x11" not in text


def test_logarithms_are_also_reported_in_ordinary_units(cars):
    slope = np.polyfit(np.log(cars["wt"].data), np.log(cars["mpg"].data), 1)[0]
    expected = f"Where wt is twice as large, the typical (median) mpg is {100 * (1 - 2**slope):.1f}% lower"
    assert expected in sentence(analyse("summary", cars, "log(mpg) ~ log(wt)"))


def test_a_main_effect_outside_the_data_gets_no_verdict(cars):
    formula = "mpg ~ wt * factor(am)"
    text = sentence(analyse("summary", cars, formula))
    assert "am: 1 (vs 0) is not interpreted by itself: the table gives it with wt at zero (outside" in text
    assert text.count("b = ") == 2
    chosen = sentence(analyse("summary", cars, formula, term="factor(am)1"))
    assert "with wt at zero (outside the data), was significantly positive, b = 14.88" in chosen


def test_a_summary_outlives_the_term_of_its_sentence(cars):
    result = analyse("summary", cars, "mpg ~ wt", term="hp")
    assert "sentence:term" not in result.keys and "no coefficient “hp”" in " ".join(result.notes)


def test_awkward_fits_make_tables_with_no_stray_words():
    for table, model in awkward_fits():
        formula = model if isinstance(model, str) else model.formula
        other = ModelSpec(f"{formula.partition('~')[0]} ~ 0", "Empty", 9)
        for name, models in (("summary", [model]), ("compare", [model]), ("compare", [model, other])):
            with suppress(UserError):
                text = items_text(report_items([readable(analyse(name, table, *models))], APA))
                assert not re.search(r"\b(nan|inf)\b", text), text


def cells(values, role=Role.NUMBER, digits=None):
    table = ResultTable("t", "T", (Field("x", "x", values, role, digits=digits),))
    return publication_table(table).columns[0].raw_cells


@pytest.mark.parametrize(
    ("values", "role", "digits", "expected"),
    [
        ([0.105, 0.125, 1], Role.NUMBER, None, "0.105 0.125 1.000"),
        ([0.105, 0.125], Role.NUMBER, Digits(2), "0.11 0.13"),
        ([0.101, 0.104], Role.NUMBER, Digits(2), "0.101 0.104"),
        ([0.9991, 0.99996, 1, 0.00021, -1e-17], Role.BOUNDED, Digits(2), ".9991 .99996 1.00 .0002 .00"),
        ([1 / 3, -0.0004 / 3, 1e-9 / 3], Role.ESTIMATE, Digits(2), "0.33 -0.0001 3.33e-10"),
        ([1234.567, 0.00123456, 99.96], Role.ESTIMATE, Digits(3, True), "1230 0.00123 100"),
        ([1.0003, 2.5], Role.RATIO, Digits(2), "1.0003 2.50"),
        ([0.0496, 0.05, 0.5], Role.P_VALUE, None, ".0496 .050 .500"),
        ([3.2e-9, 0.0321], Role.P_VALUE, Digits(2, True), "3.2e-9 .032"),
    ],
)
def test_a_value_never_prints_as_another(values, role, digits, expected):
    assert " ".join(cells(values, role, digits)) == expected


def test_rounding_keeps_the_sign_and_is_never_far_out():
    random = np.random.default_rng(1)
    for value in (random.normal(size=400) * 10.0 ** random.integers(-14, 15, 400)).tolist():
        count = int(random.integers(1, 7))
        assert float(significant(value, count)) == pytest.approx(float(f"{value:.{count - 1}e}"), rel=1e-12)
        text = fixed(value, count)
        assert np.sign(float(text)) == np.sign(value) and float(untypeset(typeset(text))) == float(text)
        assert math.isclose(
            float(text), value, rel_tol=0.005 if "e" in text else 1e-14, abs_tol=0.51 * 10**-count
        )
        assert (float(p_text(p := random.uniform(0.049, 0.051))) < 0.05) == (p < 0.05)


def test_readers_meet_no_hyphen_for_a_minus(cars):
    results = [
        readable(analyse(name, cars, "mpg ~ wt + hp")) for name in ("summary", "standardized", "partial")
    ]
    text = items_text(report_items(results, APA))
    assert "−3.88" in text and not re.search(r"[ (\[]-\.?\d", text)


def test_an_interval_is_cut_with_the_rest_of_a_long_table():
    interval = Field("interval", "CI", [1.5, 2.5], Role.ESTIMATE, upper=[2, 3])
    table = ResultTable(
        "t", "T", (interval, replace(interval, key="b", upper=(), marks=["*", ""])), Layout.PAPER
    )
    assert publication_table(table, 1).rows == [("[1.50, 2.00]", "1.50*")]
