"""One seeded table with an outcome of every kind."""

from dataclasses import replace

import numpy as np

from regdesk.data.column import Kind
from tests.helpers.models import table_of


def every_outcome(n=240, seed=3):
    random = np.random.default_rng(seed)
    x, z, days = random.uniform(1, 9, n), random.normal(size=n), random.integers(5, 60, n)
    g, h = random.choice(["a", "b", "c"], n, p=[0.45, 0.3, 0.25]), random.choice(["no", "yes"], n)
    eta = 0.25 * (x - 5) * (1 + (h == "yes")) - 0.4 * z + 0.6 * (g == "b") - 0.3
    chance, trials = 1 / (1 + np.exp(-eta)), random.integers(1, 9, n)
    dead = random.binomial(trials, chance)
    logits = np.array([0 * eta, eta, 0.5 * z - 0.3 * eta]) + random.gumbel(size=(3, n))
    z[4] = np.nan
    table = table_of(
        vote=np.where(random.random(n) < chance, "yes", "no").tolist(),
        dead=dead,
        alive=trials - dead,
        visits=random.poisson(days / 10 * np.exp(eta / 2) * random.gamma(3, 1 / 3, n)),
        cost=random.gamma(4, np.exp(eta / 4)),
        grade=[f"g{k}" for k in np.digitize(eta + random.logistic(size=n), [-1, 0, 1.2])],
        party=np.array(["blue", "green", "red"])[logits.argmax(axis=0)].tolist(),
        x=x,
        z=z,
        twin=2 * x + 1,
        g=g.tolist(),
        h=h.tolist(),
        gap=np.where(g == "c", "no", h).tolist(),
        k=random.choice([1, 2, 5], n),
        days=days,
        w=random.integers(1, 4, n),
        site=[f"s{k}" for k in random.integers(0, 15, n)],
    )
    return table.with_column(replace(table["grade"], kind=Kind.ORDINAL))
