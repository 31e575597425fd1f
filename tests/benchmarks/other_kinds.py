"""Made-up data for the check-up of each kind of model but the linear: right ones, and planted faults."""

import numpy as np
from scipy.special import expit

from tests.helpers.models import fit, table_of


def _model(kind, y, terms="a + b", outcome="y", firth=False, **columns):
    return fit(table_of(y=y * 1.0, **columns), f"{outcome} ~ {terms}", kind=kind, firth=firth)


def _factor(random, n):
    """Its levels hold 70%, 20% and 10% of the rows."""
    codes = random.permutation(np.searchsorted([0.7 * n, 0.9 * n], np.arange(n), "right"))
    return codes, np.array(list("pqr"))[codes].tolist()


def _idle_groups(random, n):
    return {
        "site": random.integers(max(6, n // 10), size=n).astype(str).tolist(),
        "batch": np.arange(n) // 5.0,
    }


def _yes(random, logits):
    return random.random(len(logits)) < expit(logits)


def _negative_binomial(random, mean, theta):
    return random.poisson(random.gamma(theta, mean / theta))


def _rating(random, latent, spread=1.0):
    return np.searchsorted([-1.5, 0, 1.5], latent + spread * random.logistic(size=len(latent)))


def _choice(random, *logits):
    return np.argmax(np.array([0 * logits[0], *logits]) + random.gumbel(size=(3, len(logits[0]))), axis=0)


def _animals(random, n):
    """Groups of ten, half of them treated, whose levels have an SD of 1.5."""
    animal = random.permutation(n) // 10
    columns = {"a": random.normal(size=n), "b": animal % 2.0, "animal": animal + 1.0}
    return 1.5 * random.normal(size=n)[animal] + columns["a"] / 2, columns


def logistic(random, n):
    a, b = random.normal(size=(2, n))
    return _model("binomial", _yes(random, a - b / 2), a=a, b=b, **_idle_groups(random, n))


def logistic_rare_events(random, n):
    """About one row in twenty, with a skewed predictor."""
    a, b = random.normal(size=n), random.lognormal(size=n)
    return _model("binomial", _yes(random, a / 2 + b / 5 - 3.5), a=a, b=b, **_idle_groups(random, n))


def firth_unbalanced(random, n):
    a, (codes, b) = random.normal(size=n), _factor(random, n)
    return _model("binomial", _yes(random, a + codes - 2), firth=True, a=a, b=b)


def trials(random, n, extra=0.0, kind="binomial"):
    """One to twenty for each row."""
    (a, b, error), m = random.normal(size=(3, n)), random.integers(1, 21, n)
    y = random.binomial(m, expit(a - 1 + extra * error))
    return _model(kind, y, outcome="cbind(y, m - y)", a=a, b=b, m=m * 1.0)


def quasi_binomial(random, n):
    return trials(random, n, 0.7, "quasibinomial")


def poisson(random, n):
    a, (codes, b) = random.normal(size=n), _factor(random, n)
    y = random.poisson(np.exp(1.5 + a / 2 + codes / 3))
    return _model("poisson", y, a=a, b=b, **_idle_groups(random, n))


def poisson_small_counts(random, n):
    """Three in four are zero, and exposures differ."""
    (a, b), t = random.normal(size=(2, n)), random.uniform(0.2, 2, n)
    y = random.poisson(t * np.exp(a - 1.7))
    return _model("poisson", y, "a + b + offset(log(t))", a=a, b=b, t=t, **_idle_groups(random, n))


def negative_binomial(random, n, kind="negative-binomial"):
    a, b = random.normal(size=(2, n))
    return _model(kind, _negative_binomial(random, np.exp(1.5 + a / 2), 2), a=a, b=b)


def negative_binomial_many_zeros(random, n):
    """More than half."""
    a, (_, b) = random.normal(size=n), _factor(random, n)
    y = _negative_binomial(random, np.exp(a / 2), 0.5)
    return _model("negative-binomial", y, a=a, b=b, **_idle_groups(random, n))


def quasi_poisson(random, n):
    a, b = random.normal(size=(2, n))
    mean = np.exp(1.5 + a / 2)
    return _model("quasipoisson", _negative_binomial(random, mean, mean / 2), a=a, b=b)


def gamma(random, n):
    a, b = random.normal(size=(2, n))
    return _model("gamma", random.gamma(2, np.exp(a / 2)), a=a, b=b, **_idle_groups(random, n))


def ordinal(random, n):
    a, (codes, b) = random.normal(size=n), _factor(random, n)
    return _model("ordinal", _rating(random, a + codes / 2), a=a, b=b, **_idle_groups(random, n))


def multinomial(random, n):
    a, b = random.normal(size=(2, n))
    return _model("multinomial", _choice(random, a, b / 2 - 1), a=a, b=b, **_idle_groups(random, n))


def linear_large_counts(random, n):
    a, b = random.normal(size=(2, n))
    return _model("gaussian", random.poisson(200 + 20 * a), a=a, b=b)


def linear_skewed_predictor(random, n):
    """The outcome is positive and skewed only because its predictor is."""
    a, b = random.lognormal(size=n), random.normal(size=n)
    return _model("gaussian", 5 + 10 * a + random.normal(size=n), a=a, b=b)


def overdispersed_counts(random, n):
    return negative_binomial(random, n, "poisson")


def overdispersed_trials(random, n):
    return trials(random, n, 1.0)


def underdispersed_counts(random, n):
    """They have 0.3 of a Poisson variance."""
    a, b = random.normal(size=(2, n))
    return _model("poisson", random.binomial(np.round(np.exp(3 + a / 3)).astype(int), 0.7), a=a, b=b)


def wrong_variance(random, n):
    """A gamma model of amounts whose SD is constant."""
    a, b = random.uniform(-1, 1, (2, n))
    mean = np.exp(2 + a)
    return _model("gamma", random.gamma(mean**2, 1 / mean), a=a, b=b)


def excess_zeros(random, n, kind="poisson"):
    """A quarter of the rows can have no count."""
    a, b = random.normal(size=(2, n))
    return _model(kind, random.poisson(np.exp(1.5 + a / 2)) * (random.random(n) > 0.25), a=a, b=b)


def excess_zeros_negative_binomial(random, n):
    return excess_zeros(random, n, "negative-binomial")


def curved_logistic(random, n):
    a, b = random.normal(size=(2, n))
    return _model("binomial", _yes(random, a + b**2 - 1), a=a, b=b)


def curved_counts(random, n):
    a, b = random.normal(size=(2, n))
    return _model("poisson", random.poisson(np.exp(1.5 + a / 2 - 0.3 * b**2)), a=a, b=b)


def curved_ordinal(random, n):
    a, b = random.normal(size=(2, n))
    return _model("ordinal", _rating(random, a + b**2 - 1), a=a, b=b)


def curved_multinomial(random, n):
    a, b = random.normal(size=(2, n))
    return _model("multinomial", _choice(random, a, b**2 - 1), a=a, b=b)


def unequal_odds(random, n):
    """One group's answers are three times as spread out."""
    a, b = random.normal(size=n), np.arange(n) % 2.0
    return _model("ordinal", _rating(random, a / 2, 1 + 2 * b), a=a, b=b)


def grouped_logistic(random, n):
    level, columns = _animals(random, n)
    return _model("binomial", _yes(random, level), **columns)


def grouped_counts(random, n):
    level, columns = _animals(random, n)
    return _model("poisson", random.poisson(np.exp(1 + level / 3)), **columns)


def grouped_ordinal(random, n):
    level, columns = _animals(random, n)
    return _model("ordinal", _rating(random, level), **columns)


def slipped_count(random, n):
    """One row in a hundred, and at least one, has 40 added."""
    a, b = random.normal(size=(2, n))
    y = random.poisson(np.exp(1.5 + a / 2)) + 40 * (random.permutation(n) < max(1, n // 100))
    return _model("poisson", y, a=a, b=b)


def linear_yes_no(random, n):
    a, b = random.normal(size=(2, n))
    return _model("gaussian", _yes(random, a), a=a, b=b)


def linear_small_counts(random, n):
    a, b = random.normal(size=(2, n))
    return _model("gaussian", random.poisson(np.exp(a / 2)), a=a, b=b)


def linear_skewed_amounts(random, n):
    a, b = random.normal(size=(2, n))
    return _model("gaussian", random.gamma(1.5, np.exp(a / 2)), a=a, b=b)


def linear_ratings(random, n):
    """Four points, with about half of the answers at the top."""
    a, b = random.normal(size=(2, n))
    return _model("gaussian", 1 + _rating(random, a + 1.5), a=a, b=b)


CORRECT = (
    *(
        logistic,
        logistic_rare_events,
        firth_unbalanced,
        trials,
        quasi_binomial,
        poisson,
        poisson_small_counts,
    ),
    *(negative_binomial, negative_binomial_many_zeros, quasi_poisson, gamma, ordinal, multinomial),
    *(linear_large_counts, linear_skewed_predictor),
)
FAULTS = {
    **dict.fromkeys(
        (overdispersed_counts, overdispersed_trials, underdispersed_counts, wrong_variance), "Dispersion"
    ),
    **dict.fromkeys((excess_zeros, excess_zeros_negative_binomial), "Zeros"),
    **dict.fromkeys((curved_logistic, curved_counts, curved_ordinal, curved_multinomial), "Curvature"),
    unequal_odds: "Proportional odds",
    **dict.fromkeys((grouped_logistic, grouped_counts, grouped_ordinal), "Grouped rows"),
    slipped_count: "Influential rows",
    **dict.fromkeys(
        (linear_yes_no, linear_small_counts, linear_skewed_amounts, linear_ratings), "Kind of model"
    ),
}
