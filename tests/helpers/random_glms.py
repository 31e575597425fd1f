"""Seeded random generalised linear models, with factors, gaps, weights, offsets, aliasing and wide scales."""

import numpy as np
from scipy.special import expit

from regdesk.formula.spec import ModelSpec
from tests.helpers.models import table_of

SETTINGS = [
    {"kind": "binomial"},
    {"kind": "binomial", "link": "probit"},
    {"kind": "binomial", "link": "cloglog"},
    {"kind": "binomial", "firth": True},
    {"kind": "quasibinomial"},
    {"kind": "poisson"},
    {"kind": "poisson", "firth": True},
    {"kind": "quasipoisson"},
    {"kind": "negative-binomial"},
    {"kind": "gamma"},
    {"kind": "gamma", "link": "inverse"},
]
YES_OR_NO = [("y", None), ("y", "0"), ("coded", None), ("said", None), ("said", "no"), ("I(y > 0)", None)]
OF_TRIALS = [("cbind(hits, tries - hits)", None), ("cbind(hits, misses)", "misses"), ("share", None)]
TERMS = ["x1", "x2", "`my var`", "g", "h", "log(pos)", "poly(pos, 2)", "x2 * h", "x2 + twin", "g:x2"]


def random_glm(seed):
    random, settings = np.random.default_rng(seed), dict(SETTINGS[seed % len(SETTINGS)])
    n = int(random.choice([40, 70, 120]))
    x1, x2, x3 = random.normal(size=(3, n))
    g, pos = random.permutation(np.resize(["high", "low", "mid"], n)), random.uniform(0.5, 3, n)
    eta = random.normal(0, 0.4, 3) @ [x1, x2, g == "low"]
    tries = random.integers(1, 12, n)
    y, hits = random.binomial(1, expit(eta)), random.binomial(tries, expit(eta))
    table = table_of(
        y=y,
        coded=y + 1,
        said=np.where(y, "yes", "no").tolist(),
        hits=hits,
        tries=tries,
        misses=tries - hits,
        share=hits / tries,
        count=random.poisson(3 * pos * np.exp(eta) * random.gamma(2, 0.5, n)),
        amount=random.gamma(3, np.exp(eta / 2)) * 10.0 ** random.integers(-3, 4),
        x1=np.where(random.random(n) < random.choice([0, 0.05]), np.nan, x1 * 10.0 ** random.integers(-6, 7)),
        x2=x2,
        twin=2 * x2,
        **{"my var": x3 + random.choice([0, 3, 200])},
        pos=pos,
        g=g.tolist(),
        h=random.permutation(np.resize(["no", "yes"], n)).tolist(),
        w=np.where(random.random(n) < 0.04, 0, random.uniform(0.3, 3, n)),
    )
    settings["weights"] = "w" if random.random() < 0.25 else None
    outcome = "amount" if settings["kind"] == "gamma" else "count"
    if settings["kind"] in ("binomial", "quasibinomial"):
        choices = YES_OR_NO + OF_TRIALS
        outcome, settings["event"] = choices[random.integers(len(choices))]
        settings["weights"] = "tries" if outcome == "share" else settings["weights"]
    right = " + ".join(random.choice(TERMS, random.integers(1, 4), replace=False))
    if settings.get("link") != "inverse":
        right += random.choice(["", "", "", "", " - 1", " + offset(log(pos))", " + offset(log(pos))"])
    return table, ModelSpec(
        f"{outcome} ~ {'1' if seed % 50 == 49 else right}",
        references=(("h", "yes"),) if random.random() < 0.2 else (),
        coding="sum" if random.random() < 0.1 else "treatment",
        level=float(random.choice([0.95, 0.95, 0.9, 0.99])),
        **settings,
    )
