"""Seeded data sets and models with an outcome in categories."""

import numpy as np

from regdesk.formula.spec import ModelSpec
from tests.helpers.models import table_of

_TERMS = (
    "x",
    "income + x",
    "g + year",
    "x + g + income",
    "x * g",
    "log(income) + h + year",
    "poly(x, 2) + h",
    "g * h + income",
    "x + I(x^2) + tiny",
    "1",
)


def survey(seed, n=300, levels=4):
    """`rating` follows proportional odds, and `choice` holds the same answers as words in no order."""
    random = np.random.default_rng(seed)
    x, income = random.normal(size=n), np.round(np.exp(random.normal(10, 0.7, n)))
    g, h = random.integers(3, size=n), random.integers(2, size=n)
    latent = 0.7 * x + 0.5 * (np.log(income) - 10) + 0.3 * g - 0.4 * h + random.logistic(size=n)
    codes = np.searchsorted(np.quantile(latent, np.arange(1, levels) / levels), latent)
    return table_of(
        rating=codes + 1.0,
        choice=[("tram", "bus", "walk", "car", "bike")[code] for code in codes],
        x=x,
        gappy=np.where(random.random(n) < 0.05, np.nan, random.normal(size=n)),
        income=income,
        year=random.integers(1990, 2025, n) * 1.0,
        tiny=random.normal(size=n) * 1e-7,
        g=[("north", "south", "west")[code] for code in g],
        h=[("no", "yes")[code] for code in h],
        w=random.integers(1, 4, n) * 1.0,
        school=random.integers(30, size=n) * 1.0,
    )


def random_case(seed):
    random, ordinal = np.random.default_rng([seed, 1]), seed % 2 == 0
    table = survey(seed, int(random.integers(220, 320)), int(random.integers(3, 6 if ordinal else 5)))
    terms = _TERMS[seed // 2 % len(_TERMS)] + " + gappy" * (seed % 3 == 0)
    spec = ModelSpec(
        f"rating ~ {terms}{' + offset(w / 4)' * (seed % 7 == 0)}" if ordinal else f"choice ~ {terms}",
        kind="ordinal" if ordinal else "multinomial",
        weights="w" if random.random() < 0.3 else None,
        references=(("g", "west"),) if random.random() < 0.3 else (),
        coding="sum" if random.random() < 0.15 else "treatment",
        event="walk" if not ordinal and random.random() < 0.5 else None,
    )
    return table, spec
