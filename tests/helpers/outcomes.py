"""For each kind of model, an outcome drawn from it."""

import numpy as np
from scipy.special import expit

from regdesk.data.column import Column
from regdesk.data.ordinal import as_ordinal


def _words(name, words, codes):
    return Column.of_text(name, [words[code] for code in codes])


def drawn_outcome(kind, name, eta, random):
    """`eta` is the linear predictor, at about the scale of a standard normal variable."""
    match kind:
        case "binomial" | "quasibinomial":
            return _words(name, ("no", "yes"), random.binomial(1, expit(eta)))
        case "poisson" | "quasipoisson":
            return Column.numeric(name, random.poisson(np.exp(1 + eta / 2)))
        case "negative-binomial":
            return Column.numeric(name, random.poisson(np.exp(2 + eta / 2) * random.exponential(1, len(eta))))
        case "gamma":
            return Column.numeric(name, random.gamma(4, np.exp(eta / 2)))
        case "ordinal":
            return as_ordinal(_words(name, "123", np.digitize(eta + random.logistic(size=len(eta)), [-1, 1])))
        case "multinomial":
            appeal = np.outer(eta, [0, 0.5, -0.5]) + random.gumbel(size=(len(eta), 3))
            return _words(name, ("bus", "car", "on foot"), appeal.argmax(axis=1))
    return Column.numeric(name, eta + random.normal(size=len(eta)))
