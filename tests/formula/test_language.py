import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.engine.blocks import read_block
from regdesk.formula.deparse import deparse, r_name, r_value, rename_variable
from regdesk.formula.design import design_for
from regdesk.formula.draft import term_text
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Constant, FormulaError, Name
from regdesk.formula.terms import expand
from regdesk.support.errors import UserError
from tests.helpers.models import case, fit, table_of
from tests.helpers.oracle import r_json

FORMULAS = [
    "y ~ a*b*c - a:b:c",
    "y ~ (a + b + c)^2 - b",
    "y ~ b:a + a + b",
    "y ~ a/b/c",
    "y ~ (a + b) %in% c + d",
    "y ~ -1 + a + 1",
    "y ~ a - 0",
    "y ~ a - (b - 1)",
    "y ~ a + y",
    "y ~ a:1 + b + I(a < Inf)",
    "y ~ a * (b + 0)",
    "y ~ a ** 2 + I(-a^-2) + I(a%%2)",
    "y ~ I(1e5*a) + I(0.0001+a) + I(123456.70*a) + I(.5*a)",
    "y ~ `a b`:`if` + `ok` + größe + 体重 + .x + log(a,base=2)",
    "y ~ I(!a > 1 & b == 'x\"y')",
]


def test_terms_and_their_labels_are_rs():
    texts = ", ".join(map(r_value, FORMULAS))
    describe = "function(f) { t <- terms(as.formula(f)); c(attr(t, 'intercept'), setdiff(labels(t), 'y')) }"
    for text, (intercept, *labels) in zip(
        FORMULAS, r_json("", f"lapply(c({texts}), {describe})"), strict=True
    ):
        formula = expand(text)
        assert (
            formula.intercept,
            [term_text([formula.variables[at] for at in term]) for term in formula.terms],
        ) == (
            str(intercept) == "1",
            labels,
        ), text


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("yield ~ dose + mas", "mas", "Did you mean “mass”?"),
        ("yield ~ lg10(dose)", "lg10(dose)", "Did you mean “log10”?"),
        ("yield ~ dose mass", "mass", "missing before “mass”"),
        ("yield ~ (dose + mass", "(", "never closed"),
        ("yield ~ dose +", "", "missing at the end"),
        ("yield ~ 2 * dose", "2 * dose", "I(2 * dose)"),
        ("yield ~ dose > 2", "dose > 2", "I(dose > 2)"),
        ("yield ~ dose $ x", "$", "backticks"),
        ("yield ~ log(group)", "log(group)", "needs numbers"),
        ("yield ~ log(dose - 0.125)", "log(dose - 0.125)", "infinite in row"),
        ("yield ~ poly(dose, 20)", "poly(dose, 20)", "different values"),
        ("yield ~ log(dose, 2, 3)", "log(dose, 2, 3)", "log(x, base)"),
        ("yield ~ I(2)", "I(2)", "not a variable"),
        ("group ~ dose", "group", "holds categories"),
        ("yield = dose", "=", "~ in place of ="),
        ("yield ~ system('ls')", "system('ls')", "no function"),
    ],
)
def test_errors_point_at_the_place(text, place, message):
    with pytest.raises(FormulaError) as caught:
        fit(case("clean.csv"), text)
    assert message in str(caught.value)
    assert text[caught.value.span.start : caught.value.span.stop] == place


@pytest.mark.parametrize(
    "right",
    [
        "(" * 5000 + "a" + ")" * 5000,
        "-" * 5000 + "a",
        "a^" * 5000 + "2",
        "log(" * 5000,
        "a+" * 300_000 + "a",
        "*".join(f"x{i}" for i in range(40)),
        f"({'+'.join(f'x{i}' for i in range(2000))})^1000000",
    ],
    ids=lambda text: text[:12],
)
def test_absurd_formulas_are_refused(right):
    with pytest.raises(FormulaError, match="the limit is"):
        expand(f"y ~ {right}")


def test_thousands_of_predictors_are_not_absurd():
    assert len(expand("y ~ " + " + ".join(f"x{i}" for i in range(3000))).terms) == 3000


def test_too_many_coefficients_are_refused_before_any_is_made():
    table = table_of(y=np.arange(300), **{name: np.arange(300) % 100 for name in "abcd"})
    with pytest.raises(UserError, match="limit of 5,000 coefficients"):
        fit(table, "y ~ factor(a):factor(b):factor(c):factor(d)")


@given(st.text(min_size=1))
def test_any_name_or_text_survives_being_written_and_read(text):
    assert parse(r_name(text)) == Name(text)
    assert parse(r_value(text)) == Constant(text)
    assert parse(rename_variable("log(a) + b", "a", text)) == parse(f"log({r_name(text)}) + b")


PIECES = ["dose", "mass", "group", ".", "1", "0", "2", "'High'", "TRUE", "NA", ",", "(", ")", " "]
PIECES += [
    *"+-*/:^~=<&|!",
    "%in%",
    "==",
    "I(",
    "log(",
    "poly(",
    "scale(",
    "factor(",
    "offset(",
    "c(",
    "mean(",
]
EXPRESSIONS = st.recursive(
    st.sampled_from(PIECES[:10]),
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from([*"+-*/:^<&,", " %in% ", "=="]), inner)
        | st.builds(
            "{}{})".format, st.sampled_from([piece for piece in PIECES if piece.endswith("(")]), inner
        )
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    "texts",
    [EXPRESSIONS, st.lists(st.sampled_from(PIECES), max_size=9).map("".join)],
    ids=["tidy", "jumbled"],
)
def test_any_text_is_fitted_or_refused_with_a_message(texts):
    table = case("clean.csv")

    @given(st.lists(texts, min_size=8, max_size=8))
    def check(rights):
        for text in (f"yield ~ {right}" for right in rights):
            try:
                model = fit(table, text)
            except UserError as error:
                assert str(error).endswith((".", "?"))
            else:
                assert parse(deparse(parse(text))) == parse(text)
                assert np.isfinite(model.fit.rss)

    check()


def test_new_rows_are_coded_with_what_the_fit_learnt():
    table = case("clean.csv")
    model = fit(table, "yield ~ poly(dose, 3) + scale(mass) * group + I(dose - mean(dose))")
    few = np.array([0, 7])
    some = type(table).of(column.take(few) for column in table.columns)
    assert read_block(design_for(model.schema, some)) == pytest.approx(read_block(model.design)[:, few])
