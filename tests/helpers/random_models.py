"""Seeded random data and formulas with factors, gaps, weights, aliasing and wide scales."""

import numpy as np

from regdesk.formula.spec import ModelSpec
from tests.helpers.models import table_of

NUMERIC = [
    "x1",
    "x2",
    "`my var`",
    "größe",
    "a.rather.long.name",
    "twin",
    "log(pos)",
    "log2(pos)",
    "log10(pos)",
]
NUMERIC += [
    "sqrt(pos)",
    "I(x1^2)",
    "I(x1 * x2/3 - 1)",
    "abs(x2)",
    "exp(k/4)",
    "scale(x2)",
    "poly(pos, 2)",
    "k",
]
NUMERIC += ["scale(x1, scale = FALSE)", "poly(k, 2, raw = TRUE)", "I(k^2)"]
FACTORS = ["g", "h", "factor(k)", "I(pos > 2)"]
OUTCOMES = ["y", "y", "y", "log(y2)", "sqrt(y2)", "I(y2/1000)", "y2^2"]
SHAPES = ["{0}", "{0}", "{0}", "{0}:{1}", "{0} * {1}", "{0}/{1}", "{0} %in% {1}", "({0} + {1} + {2})^2"]
SHAPES += ["{0} * {1} - {0}", "({0} + {1}):{2}", "{0} * {1} * {2} - {0}:{1}", "({0} + {1})/{2}"]


def random_case(seed):
    random = np.random.default_rng(seed)
    n = int(random.choice([8, 14, 30, 60, 90]))

    def scaled():
        return (random.normal(size=n) + random.choice([0, 0, 3, 200])) * 10.0 ** random.choice(
            [0, 0, random.integers(-8, 9)]
        )

    def with_gaps(values, gap):
        return [gap if gappy and random.random() < 0.03 else value for value in values]

    gappy = random.random() < 0.5
    x1, x2 = scaled(), scaled()
    g = random.permutation(np.resize(["high", "low", "mid"], n)).tolist()
    signal = x1 / x1.std() * random.choice([0, 1, 10]) + np.equal(g, "low")
    table = table_of(
        y=with_gaps(
            (signal + random.normal(size=n)) * 10.0 ** random.choice([0, random.integers(-8, 9)]), np.nan
        ),
        y2=random.lognormal(size=n),
        x1=with_gaps(x1, np.nan),
        x2=x2,
        twin=2 * x2,
        **{"my var": scaled(), "größe": scaled(), "a.rather.long.name": with_gaps(scaled(), np.nan)},
        pos=random.uniform(0.1, 5, n),
        k=random.permutation(np.resize([1, 2, 3, 10], n)),
        g=with_gaps(g, None),
        h=random.permutation(np.resize(["no", "yes"], n)).tolist(),
        w=np.where(random.random(n) < 0.06, 0, random.uniform(0.2, 4, n)),
    )
    pool = NUMERIC + FACTORS * 3
    parts = [
        random.choice(SHAPES[: 5 if n < 30 else None]).format(*random.choice(pool, 3, replace=False))
        for _ in range(random.integers(1, 4))
    ]
    right = " + ".join(parts) + random.choice(["", "", "", "", "", " - 1", " + 0", " + offset(pos)"])
    if seed % 40 == 0:
        right = random.choice(["1", ". - w", "0 + g:h"])
    spec = ModelSpec(
        f"{random.choice(OUTCOMES)} ~ {right}",
        weights="w" if random.random() < 0.3 else None,
        references=(("h", "yes"),) if random.random() < 0.2 else (),
        coding="sum" if random.random() < 0.1 else "treatment",
        level=float(random.choice([0.95, 0.95, 0.9, 0.99, 0.999, 0.975])),
    )
    return table, spec
