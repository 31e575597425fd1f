import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.cli.main import main
from regdesk.formula.slips import find_slip
from regdesk.formula.terms import expand, with_tilde
from regdesk.results.result import Offer
from regdesk.support.errors import UserError
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.paths import CASES

_RANDOM = np.random.default_rng(1)
TABLE = table_of(g=list("pqr" * 4), **{name: _RANDOM.uniform(1, 9, 12) for name in "yxabc"})


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("y ~ x + x^2", "y ~ x + I(x^2)"),
        ("y ~ x - x^2 + x^3", "y ~ x + I(x^2) + I(x^3)"),
        ("y ~ g * (x + x^2)", "y ~ g * (x + I(x^2))"),
        ("y ~ log(x) + log(x)^2", "y ~ log(x) + I(log(x)^2)"),
        ("y ~ scale(x)^2", "y ~ I(scale(x)^2)"),
        ("y ~ (x - 5)^2", "y ~ I((x - 5)^2)"),
        ("y ~ (a - b)^2", "y ~ I((a - b)^2)"),
        ("y ~ x^0.5", "y ~ I(x^0.5)"),
        ("y ~ 10^x", "y ~ I(10^x)"),
        ("y ~ x + x*x", "y ~ x + I(x^2)"),
        ("y ~ x + x:x:x", "y ~ x + I(x^3)"),
        ("y ~ x*g*x", "y ~ I(x^2) * g"),
        ("1/y ~ 1/x", "1/y ~ I(1/x)"),
        ("y ~ g * (1/x)", "y ~ g * I(1/x)"),
        ("y ~ x/2", "y ~ I(x/2)"),
        ("y ~ (a + b)/2 + g", "y ~ I((a + b)/2) + g"),
        ("y ~ a/b^2", "y ~ I(a/b^2)"),
        ("y ~ a/b", "y ~ I(a/b)"),
        ("y ~ x + a - b", "y ~ x + I(a - b)"),
        ("y ~ g * (a - b)", "y ~ g * I(a - b)"),
        ("y ~ x - 5", "y ~ I(x - 5)"),
        ("y ~ x - g", "y ~ x + g"),
        ("y ~ -x", "y ~ I(-x)"),
        ("y ~ y + x", "y ~ x"),
        ("y ~ y * x", "y ~ x"),
        ("log(y) ~ log(y)", "log(y) ~ 1"),
    ],
)
def test_what_was_meant(typed, meant):
    assert find_slip(typed, TABLE).meant == meant
    assert find_slip(meant, TABLE) is None
    assert fit(TABLE, meant).n == 12


@pytest.mark.parametrize(
    "right",
    [
        "(a + b)^2",
        "(a + b + g)^3 - a:b",
        ".^2",
        ". - x",
        ". - y",
        "a * b - a",
        "a:b - a",
        "a + b - b",
        "g/x",
        "g/(a + b)",
        "x %in% g",
        "x - 1",
        "-1 + x",
        "0 + x",
        "1",
        "(x - 1)",
        "I(x^2) + log(a/b)",
        "poly(x, 2)",
        "x + offset(a)",
        "a * b + a * c",
        "x +",
        "unknown^2",
    ],
)
def test_correct_uses_and_other_mistakes_get_no_advice(right):
    assert find_slip(f"y ~ {right}", TABLE) is None


_EXPRESSIONS = st.recursive(
    st.sampled_from([*"yxabg012.", "log(x)"]),
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from("+-*/:^"), inner) | st.builds("({})".format, inner)
    ),
    max_leaves=6,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(_EXPRESSIONS)
def test_advice_always_changes_the_formula(right):
    slip = find_slip(f"y ~ {right}", TABLE)
    assert slip is None or slip.meant.replace(" ", "") != f"y~{right}"


def test_the_summary_says_so_and_offers_the_change():
    result = analyse("summary", TABLE, "y ~ x + x^2")
    assert result.notes[0].startswith("x^2 is not a power")
    (offer, *_) = (part for part in result.parts if isinstance(part, Offer))
    assert offer.step.spec.formula == "y ~ x + I(x^2)"


@pytest.mark.parametrize("shown", ["summary", "confint"])
def test_the_command_line_says_so_once_whatever_is_shown(capsys, shown):
    assert main(["fit", str(CASES / "clean.csv"), "yield ~ dose + dose^2", "--show", shown]) == 0
    assert capsys.readouterr().err.count("You probably meant yield ~ dose + I(dose^2)") == 1


def test_an_equals_sign_in_place_of_the_tilde_is_named():
    with pytest.raises(UserError, match="~ in place of ="):
        expand("y = a + b")
    assert with_tilde("scale(y, scale = FALSE) = a +") == "scale(y, scale = FALSE) ~ a +"
    assert with_tilde("`a=b` ~ I(x == 1)") == "`a=b` ~ I(x == 1)"
