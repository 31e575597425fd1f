"""Unbalanced data with gaps and weights, and many results checked against one R process."""

import numpy as np
import pytest

from regdesk.models.kinds import fit_model
from tests.helpers.models import table_of
from tests.helpers.r_output import our_lines, r_texts


def unbalanced(n=90):
    random = np.random.default_rng(7)
    x, z = random.uniform(1, 9, n), random.normal(size=n)
    g = random.choice(["high", "low", "mid-way"], n, p=[0.5, 0.3, 0.2]).tolist()
    h = random.choice(["no", "yes"], n, p=[0.6, 0.4]).tolist()
    site = [f"s{number}" for number in random.integers(0, 12, n)]
    y = 30 + x * (1 + np.equal(g, "low")) + 0.5 * x * z - 2 * z + random.normal(size=n) * (1 + x / 3)
    w = random.uniform(0.3, 3, n)
    y[3], z[10], g[20], site[30] = np.nan, np.nan, None, None
    # A cluster whose only row has no outcome.
    site[3] = "gone"
    return table_of(
        y=y,
        x=x,
        z=z,
        twin=2 * x + 1,
        g=g,
        h=h,
        k=random.choice([1, 2, 3, 5, 10], n),
        b=random.integers(0, 2, n),
        site=site,
        w=w,
        w0=np.where(np.arange(n) % 13 == 5, 0, w),
    )


def printed_by_r(table, cases):
    """For each (result, spec), the lines that we print and those that R prints for the result's calls."""
    texts = r_texts([(table, [fit_model(table, spec)], result) for result, spec in cases])
    return [(our_lines(result), text.splitlines()) for (result, _), text in zip(cases, texts, strict=True)]


def assert_prints_alike(table, cases):
    """R prints our words and numbers. Only p-values may be spelt otherwise, and R's stop near 1e-9."""
    for (result, spec), printed in zip(cases, printed_by_r(table, cases), strict=True):
        ours, theirs = (" ".join(lines).replace("< ", "").replace("<2", "2").split() for lines in printed)
        shown = "\n".join([result.title, str(spec), *printed[0], *printed[1]])
        assert len(ours) == len(theirs), shown
        for our, their in zip(ours, theirs, strict=True):
            assert our == their or float(our) == pytest.approx(float(their), rel=1e-3, abs=1e-8), shown
