"""One table with an outcome for every kind of model, and the settings that fit each."""

import numpy as np
from scipy.special import expit

from regdesk.formula.spec import ModelSpec
from tests.helpers.models import table_of

KINDS = {
    "logistic": ("agrees", {"kind": "binomial"}),
    "probit": ("agrees", {"kind": "binomial", "link": "probit", "event": "no"}),
    "cloglog": ("agrees", {"kind": "binomial", "link": "cloglog"}),
    "trials": ("cbind(wins, losses)", {"kind": "binomial"}),
    "firth": ("agrees", {"kind": "binomial", "firth": True}),
    "poisson": ("count", {"kind": "poisson"}),
    "negative-binomial": ("count", {"kind": "negative-binomial"}),
    "quasipoisson": ("count", {"kind": "quasipoisson"}),
    "quasibinomial": ("cbind(wins, losses)", {"kind": "quasibinomial"}),
    "gamma": ("amount", {"kind": "gamma"}),
    "ordinal": ("grade", {"kind": "ordinal"}),
    "multinomial": ("grade", {"kind": "multinomial"}),
}


def outcomes(seed=1, n=310, gaps=True):
    """The groups are unbalanced, `income` is in large units, and only `x` and `h` matter."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, n))
    g, h = random.choice(["a", "b", "c"], n, p=[0.55, 0.3, 0.15]), random.choice(["f", "m"], n)
    eta, trials = 0.7 * x + 0.4 * (h == "m") - 0.3, random.integers(2, 9, n)
    wins, time = random.binomial(trials, expit(eta)), random.uniform(1, 3, n)
    income = 4e4 * np.exp(0.3 * (x + random.normal(size=n)))
    z[[3, 17] * gaps] = np.nan
    return table_of(
        agrees=np.where(random.random(n) < expit(eta), "yes", "no").tolist(),
        wins=wins,
        losses=trials - wins,
        count=random.poisson(2 * np.exp(eta) * random.gamma(1.5, 1 / 1.5, n)),
        amount=random.gamma(3, np.exp(eta)),
        grade=np.array(["g1", "g2", "g3"])[np.digitize(eta + random.logistic(size=n), [-0.8, 0.6])].tolist(),
        **{"x": x, "z": z, "income": income, "time": time, "g": g.tolist(), "h": h.tolist()},
        site=np.arange(n) % 31,
        w=random.integers(1, 4, n) * (np.arange(n) % 100 != 9),
    )


def specs_of(kind, *predictors, first=1, **settings):
    outcome, own = KINDS[kind]
    return [
        ModelSpec(f"{outcome} ~ {each}", f"M{number}", number, **own | settings)
        for number, each in enumerate(predictors, first)
    ]
