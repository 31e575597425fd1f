"""Results' own R calls, run in one R process and set beside the text that we print."""

import re
from decimal import Decimal

import numpy as np

from regdesk.results.result import Reading
from tests.helpers.models import table_of
from tests.helpers.r_output import r_texts

_NUMBER = re.compile(r"(?<![^\s<])-?\d+\.?\d*(?:e[-+] *\d+)?(?=\s|$)")


def study(n=70):
    """Unbalanced groups, overlapping predictors, gaps, and weights of which some are zero."""
    random = np.random.default_rng(3)
    a = random.normal(10, 2, n)
    b = 0.8 * a + random.normal(size=n)
    g = random.choice(["high", "low", "mid"], n, p=[0.5, 0.3, 0.2])
    h = random.choice(["no", "yes"], n, p=[0.6, 0.4])
    y = 3 + a - 0.5 * b + 2 * (g == "low") * (h == "yes") + random.normal(size=n) * a / 8
    w = random.uniform(0.3, 3, n)
    columns = {
        "y": y,
        "a": a,
        "b": b.copy(),
        "sum": a + b,
        "my <var>": random.lognormal(size=n).round(1),
        "w": w,
    }
    y[4], columns["b"][[7, 9]], w[[11, 30]] = np.nan, np.nan, 0
    sites = [f"s{site}" for site in random.integers(14, size=n)]
    return table_of(**columns, g=[None, *g[1:].tolist()], h=h.tolist(), site=sites)


def reading_of(result):
    return " ".join(part.text for part in result.parts if isinstance(part, Reading))


def r_lines(table, cases):
    """For each pair of a result and its model (or None), what R prints."""
    texts = r_texts([(table, [model] if model else [], result) for result, model in cases])
    return [text.splitlines() for text in texts]


def assert_same_numbers(ours, theirs):
    """In the same order, and equal to within the last digit printed."""
    both = "\n".join(["", *ours, *theirs])
    shown = [
        [
            Decimal(text.replace(" ", ""))
            for line in lines
            for text in _NUMBER.findall(re.sub(r"\S+ %", "", line))
        ]
        for lines in (ours, theirs)
    ]
    assert len(shown[0]) == len(shown[1]), both
    for our, their in zip(*shown, strict=True):
        step = Decimal(10) ** min(our.as_tuple().exponent, their.as_tuple().exponent)
        assert abs(our - their) <= (step if step < 1 else 0), f"{our} is not {their}{both}"
