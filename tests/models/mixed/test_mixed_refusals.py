"""What the data or the formula cannot support is refused with the reason, and any remedy works."""

import numpy as np
import pytest

from regdesk.formula.terms import expand
from regdesk.models.kinds import fit_model
from regdesk.support.errors import UserError
from tests.helpers.models import fit, table_of

_random = np.random.default_rng(1)
_g = np.arange(12).repeat(4)
TABLE = table_of(
    y=_random.normal(size=48) + _random.normal(size=12)[_g],
    x=_random.normal(size=48),
    yes=_random.integers(0, 2, 48),
    g=_g,
    twin=_g + 100,
    row=np.arange(48),
    one=["a"] * 48,
    weight=_random.normal(size=12)[_g],
    sick=_g % 2,
    cage=_g // 6,
    diet=["low"] * 24 + ["high"] * 24,
    visit=list("abcd") * 12,
    half=list("aabb") * 12,
)


@pytest.mark.parametrize(
    ("formula", "settings", "reason", "has_remedy"),
    [
        ("y ~ x + (1 | row)", {}, "only one row", True),
        ("y ~ x + (1 | one)", {}, "at least two groups", True),
        ("y ~ weight + (weight | g)", {}, "never varies within one g", True),
        ("y ~ visit + (visit | g)", {}, "fitted exactly", True),
        ("y ~ x + (x + I(2 * x) | g)", {}, "repeat one another", True),
        ("y ~ x + (I(1e200 * x) | g)", {}, "too large to compute with", False),
        ("y ~ x + (1 | g) + (1 | twin)", {}, "the same groups", True),
        ("y ~ x + (half || g)", {}, "twice over", True),
        ("y ~ factor(g) + (1 | g)", {}, "both a predictor and the groups", True),
        ("y ~ diet + (1 | cage)", {}, "just one group", False),
        ("weight ~ x + (1 | g)", {}, "no variation left", False),
        ("weight ~ x + (1 | g) + (1 | visit)", {}, "no variation left", False),
        ("sick ~ x + (1 | g)", {"kind": "binomial"}, "the same in all the rows of each g", False),
        ("yes ~ x + (1 | g)", {"kind": "binomial", "link": "probit"}, "probit link", True),
        ("y ~ x + (1 | g)", {"cluster": "g"}, "clustered", True),
        ("exp(y) ~ x + (1 | g)", {"kind": "gamma"}, "not in a gamma one", True),
        ("y ~ x | g", {}, "brackets of their own", False),
        ("y ~ x * (1 | g)", {}, "to the other terms with", False),
        ("y ~ x - (1 | g)", {}, "to the other terms with", False),
        ("y ~ (1 | g + cage)", {}, "names the groups", False),
        ("y ~ (0 | g)", {}, "what differs between the groups", False),
        ("y ~ ((1 | cage) | g)", {}, "what differs between the groups", False),
        ("y ~ (1 | mouse)", {}, "mouse", False),
    ],
)
def test_it_is_refused_with_the_reason(formula, settings, reason, has_remedy):
    with pytest.raises(UserError, match=reason) as refusal:
        fit(TABLE, formula, **settings)
    offers = getattr(refusal.value, "offers", ())
    assert bool(offers) == has_remedy
    for offer in offers:
        assert np.isfinite(fit_model(TABLE, offer.step.spec).std_errors).all()


def test_a_large_crossed_design_is_refused():
    random = np.random.default_rng(1)
    table = table_of(y=random.normal(size=40_000), a=np.arange(40_000) % 5000, b=np.arange(40_000) // 8)
    with pytest.raises(UserError, match="The limit is 4,000"):
        fit(table, "y ~ (1 | a) + (1 | b)")


@pytest.mark.parametrize(
    ("written", "terms"),
    [
        ("(x | g)", ["(1 + x | g)"]),
        ("(x + z || g)", ["(1 | g)", "(0 + x | g)", "(0 + z | g)"]),
        ("(x - 1 | g)", ["(0 + x | g)"]),
        ("(1 | a/b/c)", ["(1 | c:(b:a))", "(1 | b:a)", "(1 | a)"]),
        ("I(a > 0 || b > 0) + (x * z | g)", ["(1 + x + z + x:z | g)"]),
    ],
)
def test_bars_expand_as_in_lme4(written, terms):
    formula = expand(f"y ~ {written}")
    assert [term.text(formula.variables) for term in formula.random] == terms
    assert formula.intercept
