"""Seeded designs with groups: unbalanced, nested and crossed, with variances that are often zero."""

import numpy as np

from regdesk.formula.spec import ModelSpec
from tests.helpers.models import table_of

RANDOM_PARTS = (
    "(1 | g)",
    "(1 + x | g)",
    "(x || g)",
    "(1 | top/g)",
    "(1 | g) + (1 | top)",
    "(1 | g) + (1 | item)",
    "(1 + x | g) + (1 | item)",
    "(1 | g) + (1 + z | top)",
    "(1 + x + z | g)",
    "(1 + within | g)",
    "(1 | g) + (1 | top) + (1 | item)",
    "(1 | g) + (1 | g:within)",
)
FIXED_PARTS = ("x", "x + z", "x * between", "within * between", "x + within + between", "1", "z * within + x")


def random_grouped(seed, kind="gaussian"):
    random = np.random.default_rng([seed, 15])
    count = int(random.integers(12, 31))
    g = np.repeat(np.arange(count), random.integers(5, 13, count) * (1 if kind == "gaussian" else 2))
    n, top = len(g), g % 6
    x, z, item, within = *random.normal(size=(2, n)), random.integers(0, 8, n), random.integers(0, 3, n)
    sizes = random.choice([0, 0.3, 1, 2], 4) / (1 if kind == "gaussian" else 2)
    level, slope, of_top, of_item = random.normal(size=(4, count)) * sizes[:, None]
    eta = 0.5 * x - 0.3 * (within == 1) + level[g] + slope[g] * x / 2 + of_top[top] + of_item[item]
    w = random.uniform(0.5, 3, n)
    is_weighted = kind == "gaussian" and seed % 5 == 0
    draws = {
        "gaussian": lambda: 10 + eta + random.normal(size=n) / np.sqrt(w if is_weighted else 1),
        "binomial": lambda: random.binomial(1, 1 / (1 + np.exp(-eta))),
        "poisson": lambda: random.poisson(np.exp(0.5 + eta)),
    }

    def labels(stem, codes):
        return [f"{stem}{code:02}" for code in codes]

    table = table_of(
        y=draws[kind](),
        x=x + 2,
        z=np.where(random.random(n) < 0.02, np.nan, z),
        w=w,
        g=labels("g", g),
        top=labels("t", top),
        item=item,
        within=labels("w", within),
        between=labels("b", g // 6 % 2),
    )
    formula = f"y ~ {FIXED_PARTS[seed % len(FIXED_PARTS)]} + {RANDOM_PARTS[seed % len(RANDOM_PARTS)]}"
    ml = kind == "gaussian" and random.random() < 0.3
    return table, ModelSpec(formula, kind=kind, weights="w" if is_weighted else None, ml=bool(ml))
