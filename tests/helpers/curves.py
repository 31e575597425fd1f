"""NIST's nonlinear problems, and simulated data for each curve of the gallery."""

import re

import numpy as np

from regdesk.formula.spec import TYPED, ModelSpec
from regdesk.models.curves.separately import fit_separately
from regdesk.models.kinds import fit_model
from tests.helpers.models import table_of
from tests.helpers.paths import shared


def curve_spec(formula, curve=TYPED, *settings, **others):
    return ModelSpec(formula, curve=curve, parameters=settings, **others)


def fit_curve(table, formula, curve=TYPED, *settings, **others):
    return fit_model(table, curve_spec(formula, curve, *settings, **others))


_RISE, _CHWIRUT = "b1*(1-exp(-b2*x))", "exp(-b1*x)/(b2+b3*x)"
_GAUSS = "b1*exp(-b2*x) + b3*exp(-(x-b4)^2/b5^2) + b6*exp(-(x-b7)^2/b8^2)"
_LANCZOS = "b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x)"
_CUBICS = "(b1+b2*x+b3*x^2+b4*x^3)/(1+b5*x+b6*x^2+b7*x^3)"
NIST = {
    "Bennett5": "b1*(b2+x)^(-1/b3)",
    "BoxBOD": _RISE,
    "Chwirut1": _CHWIRUT,
    "Chwirut2": _CHWIRUT,
    "DanWood": "b1*x^b2",
    "ENSO": "b1 + b2*cos(2*pi*x/12) + b3*sin(2*pi*x/12) + b5*cos(2*pi*x/b4) + b6*sin(2*pi*x/b4)"
    " + b8*cos(2*pi*x/b7) + b9*sin(2*pi*x/b7)",
    "Eckerle4": "(b1/b2)*exp(-0.5*((x-b3)/b2)^2)",
    **dict.fromkeys(("Gauss1", "Gauss2", "Gauss3"), _GAUSS),
    "Hahn1": _CUBICS,
    "Kirby2": "(b1+b2*x+b3*x^2)/(1+b4*x+b5*x^2)",
    **dict.fromkeys(("Lanczos1", "Lanczos2", "Lanczos3"), _LANCZOS),
    "MGH09": "b1*(x^2+x*b2)/(x^2+x*b3+b4)",
    "MGH10": "b1*exp(b2/(x+b3))",
    "MGH17": "b1 + b2*exp(-x*b4) + b3*exp(-x*b5)",
    "Misra1a": _RISE,
    "Misra1b": "b1*(1-(1+b2*x/2)^(-2))",
    "Misra1c": "b1*(1-(1+2*b2*x)^(-.5))",
    "Misra1d": "b1*b2*x*((1+b2*x)^(-1))",
    "Nelson": "b1 - b2*x*exp(-b3*x2)",
    "Rat42": "b1/(1+exp(b2-b3*x))",
    "Rat43": "b1/((1+exp(b2-b3*x))^(1/b4))",
    "Roszman1": "b1 - b2*x - atan(b3/(x-b4))/pi",
    "Thurber": _CUBICS,
}


def nist_problem(name):
    """The data as CSV, the formula, and by parameter its two starts, value and standard error."""
    text = shared(f"nist/nonlinear/{name}.dat").read_text(encoding="ascii")
    rows = [",".join(line.split()) for line in text.splitlines()[60:] if line.strip()]
    found = re.findall(r"(?m)^ +(b\d) += +(\S+) +(\S+) +(\S+) +(\S+)\s*$", text)
    formula = f"{'log(y)' if name == 'Nelson' else 'y'} ~ {NIST[name]}"
    csv = "\n".join(["y,x,x2" if name == "Nelson" else "y,x", *rows])
    return csv, formula, {name: [float(each) for each in numbers] for name, *numbers in found}


def _sigmoid(x, u):
    return 1 / (1 + (10 ** u(-1.2, 1.2) / x) ** (u(0.6, 3) * np.sign(u(-1, 1))))


def _five(x, u):
    return (1 + (10 ** u(-1, 1) / x) ** (u(0.8, 2.5) * np.sign(u(-1, 1)))) ** -(10 ** u(-0.4, 0.4))


_TIMES, _DOSES = np.linspace(0, 10, 30), np.append(0, np.logspace(-2.5, 2.5, 11)).repeat(2)
_SUBSTRATES = np.append(0, np.logspace(-1, 1.7, 11)).repeat(2)
TRUTHS = {
    "exponential-growth": (_TIMES, lambda x, u: np.exp(u(0.05, 0.7) * x)),
    "exponential-decay": (_TIMES, lambda x, u: u(0, 2) + np.exp(-u(0.15, 2) * x)),
    "two-phase-decay": (
        _TIMES**2 / 10,
        lambda x, u: u(0, 1) + np.exp(-u(2, 8) * x) + u(0.5, 2) * np.exp(-u(0.2, 0.5) * x),
    ),
    "exponential-rise": (_TIMES, lambda x, u: u(1, 2) - np.exp(-u(0.15, 2) * x)),
    "michaelis-menten": (_SUBSTRATES, lambda x, u: x / (10 ** u(-0.7, 1.3) + x)),
    "substrate-inhibition": (_SUBSTRATES, lambda x, u: x / (u(0.3, 3) + x * (1 + x / u(4, 60)))),
    "hill": (_SUBSTRATES, lambda x, u: 1 / (1 + (10 ** u(-0.4, 1.1) / x) ** u(0.7, 4))),
    "one-site-binding": (_SUBSTRATES, lambda x, u: x / (10 ** u(-0.7, 1.3) + x)),
    "logistic3": (_DOSES, lambda x, u: u(0, 2) + np.sign(u(-1, 1)) / (1 + 10 ** u(-1.5, 1.5) / x)),
    "logistic4": (_DOSES, lambda x, u: u(-1, 2) + _sigmoid(x, u)),
    "logistic5": (_DOSES, lambda x, u: u(-1, 2) + _five(x, u)),
    "logistic-growth": (_TIMES, lambda x, u: 1 / (1 + np.exp(-u(0.5, 3) * (x - u(2, 8))))),
    "gompertz": (_TIMES, lambda x, u: np.exp(-np.exp(-u(0.4, 2) * (x - u(1, 6))))),
    "power": (_TIMES + 0.5, lambda x, u: x ** (u(0.3, 3) * np.sign(u(-1, 1)))),
    "gaussian-peak": (
        _TIMES,
        lambda x, u: u(0, 2) + np.sign(u(-1, 3)) * np.exp(-(((x - u(2, 8)) / u(0.35, 2)) ** 2) / 2),
    ),
    "broken-line": (_TIMES, lambda x, u: u(-1, 1) * x + np.sign(u(-1, 1)) * u(0.7, 2) * np.abs(x - u(2, 8))),
    "sine": (_TIMES, lambda x, u: u(-1, 3) + np.sin(2 * np.pi * x / u(1, 12) + u(0, 7))),
}


def simulated(curve, random, noise=0.03, scales=12):
    """A table in random units, and the true curve's values in it."""
    x, truth = TRUTHS[curve]
    with np.errstate(divide="ignore"):
        means = truth(x, random.uniform)
    x_unit, y_unit = 10 ** random.uniform(-scales, scales, 2)
    y = means + noise * np.ptp(means) * random.normal(size=len(x))
    return table_of(x=x * x_unit, y=y * y_unit), means * y_unit


def half_a_curve(copies=1):
    """Doses that stop at the true EC50 of 1. The last point is low, and so fakes a plateau."""
    x = np.logspace(-2, 0, 8)
    y = 100 * x / (x + 1) + [3, -1, -1, -4, -1, 5, 7, -7]
    return table_of(x=np.tile(x, copies), y=np.tile(y, copies), run=[f"r{k // 8}" for k in range(8 * copies)])


def shown_and_covering(low, high, replicates, count=200):
    """Of fits to eight doses whose true EC50 is 1."""
    x, random = np.logspace(low, high, 8).repeat(replicates), np.random.default_rng(1)
    y = 100 * x / (x + 1) + random.normal(0, 5, (count, len(x)))
    model = fit_curve(table_of(x=np.tile(x, count), y=y.ravel()), "y ~ x", "logistic4")
    fits = fit_separately(model, np.arange(count).repeat(len(x)), count, key=2)
    return ~fits.undetermined[:, 2], (fits.key_ends[:, 0] < 1) & (fits.key_ends[:, 1] > 1)
