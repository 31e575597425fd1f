"""The ready-made curves, with their parameters as each field names them."""

from collections.abc import Callable, Mapping
from dataclasses import field

import numpy as np

from regdesk.engine.arrays import Floats, Mask
from regdesk.engine.curves import grids
from regdesk.engine.curves.grids import crossed
from regdesk.support.records import dataclass

Values = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    """For --curve and for saved projects, so it never changes."""
    title: str
    equation: str
    """In x and the parameters."""
    meanings: Mapping[str, str]
    """Of each parameter, in their order. {x} and {y} stand for the variables."""
    example: tuple[float, ...]
    """Parameters that show its shape for x from 0 to 10."""
    candidates: Callable[[Floats, Floats], Values]
    """For the parameters that it is not linear in, given x and y."""
    positive: tuple[str, ...] = ()
    keeps_sign: tuple[str, ...] = ()
    """Those whose sign the candidates take from the direction of the data."""
    derived: Mapping[str, str] = field(default_factory=dict)
    """Positive quantities, as expressions in the parameters."""
    canonical: Callable[[Values, Floats], Values] = lambda values, x: values
    """The usual one among the sets of parameters that give the same curve."""
    key: str = ""
    """The parameter that groups are most often compared by."""
    of_doses: bool = False
    """x cannot be negative."""
    from_zero: bool = False
    """It is an exponential that is measured by its height where x is 0."""
    logarithmic: bool = False
    """It is usually drawn against the logarithm of x."""
    tries: int = 1
    """How many candidates to follow where many groups are fitted. A single fit follows more."""
    rivals: tuple[str, ...] = ()
    """The curves that it is usually compared with."""
    computed_as: str = ""
    """The same curve, where `equation` would lose its digits as a parameter runs off."""


def _swapped(values: Values, where: Mask, *pairs: tuple[str, str]) -> Values:
    partners = {**dict(pairs), **{second: first for first, second in pairs}}
    return {name: np.where(where, values[partners.get(name, name)], own) for name, own in values.items()}


def _fast_first(values: Values, _: Floats) -> Values:
    slower = values["KFast"] < values["KSlow"]
    return _swapped(values, slower, ("KFast", "KSlow"), ("SpanFast", "SpanSlow"))


def _top_above(values: Values, _: Floats) -> Values:
    inverted = values["Top"] < values["Bottom"]
    return _swapped(values, inverted, ("Top", "Bottom")) | {
        "Hill": np.where(inverted, -1, 1) * values["Hill"]
    }


def _first_rise(values: Values, x: Floats) -> Values:
    period, first = values["Period"], x.min(axis=-1)
    shift = values["Shift"] + period / 2 * (values["Amplitude"] < 0)
    return values | {"Amplitude": np.abs(values["Amplitude"]), "Shift": first + (shift - first) % period}


def _two_rates(x: Floats, _: Floats) -> Values:
    rates, (slow, fast) = grids.rates(x, 14), np.triu_indices(14, 1)
    return {"KFast": rates[:, fast], "KSlow": rates[:, slow]}


def _cycles(x: Floats, _: Floats) -> Values:
    found = crossed(Period=grids.periods(x), Shift=np.arange(4) / 8)
    return found | {"Shift": x.mean(axis=1, keepdims=True) + found["Shift"] * found["Period"]}


def _hill_slopes(x: Floats, y: Floats) -> Floats:
    return np.asarray(grids.direction(x, y) * [0.8, 2.5])


_HALF_LIFE = {"Half-life": "log(2)/K"}
_PLATEAU, _AT_ZERO = "the level at which {y} settles", "{y} where {x} is 0"
_APPROACH = {"Y0": _AT_ZERO, "Plateau": _PLATEAU, "K": "the rate constant"}
_VMAX, _HALF_OF_VMAX = "the level that {y} approaches at high {x}", "the {x} that gives half of Vmax"
_EC50 = "the {x} that gives a response halfway between the plateaus"
_SIGMOID = {
    "Bottom": "the lower plateau",
    "Top": "the upper plateau",
    "EC50": _EC50,
    "Hill": "the Hill slope",
}
_GROWTH = {"Capacity": _PLATEAU, "K": "the rate constant", "Inflection": "the {x} at which change is fastest"}


def _growth(x: Floats, _: Floats) -> Values:
    return crossed(K=grids.signed_rates(x, 6), Inflection=grids.places(x, 12, 0.3))


def _five_parameter_dose(share: float) -> str:
    """Where the response has gone this share of the way from its level at zero."""
    height = f"(0.5 + {share - 0.5:g} * Hill/abs(Hill))"
    return f"EC50 * ((2^(1/S) - 1)/({height}^(-1/S) - 1))^(1/Hill)"


_CURVES = (
    Curve(
        "exponential-growth",
        "Exponential growth",
        "Y0 * exp(K * x)",
        {"Y0": _AT_ZERO, "K": "the rate constant"},
        (1, 0.3),
        lambda x, y: {"K": grids.signed_rates(x, 8)},
        derived={"Doubling time": "log(2)/K", "Half-life": "-log(2)/K"},
        key="K",
        from_zero=True,
        rivals=("logistic-growth",),
    ),
    Curve(
        "exponential-decay",
        "Exponential decay",
        "Plateau + (Y0 - Plateau) * exp(-K * x)",
        _APPROACH,
        (10, 1, 0.5),
        lambda x, y: {"K": grids.rates(x, 16)},
        positive=("K",),
        derived=_HALF_LIFE,
        key="K",
        from_zero=True,
        rivals=("two-phase-decay",),
    ),
    Curve(
        "two-phase-decay",
        "Two-phase decay",
        "Plateau + SpanFast * exp(-KFast * x) + SpanSlow * exp(-KSlow * x)",
        {
            "Plateau": _PLATEAU,
            "SpanFast": "the fall in the fast phase",
            "KFast": "the fast rate constant",
            "SpanSlow": "the fall in the slow phase",
            "KSlow": "the slow rate constant",
        },
        (1, 6, 3, 5, 0.25),
        _two_rates,
        positive=("KFast", "KSlow"),
        derived={"Fast half-life": "log(2)/KFast", "Slow half-life": "log(2)/KSlow"},
        canonical=_fast_first,
        key="KFast",
        tries=3,
        from_zero=True,
        rivals=("exponential-decay",),
    ),
    Curve(
        "exponential-rise",
        "Rise to a plateau",
        "Y0 + (Plateau - Y0) * (1 - exp(-K * x))",
        _APPROACH,
        (1, 10, 0.5),
        lambda x, y: {"K": grids.rates(x, 16)},
        positive=("K",),
        derived={"Half-time": "log(2)/K"},
        key="K",
        from_zero=True,
        rivals=("gompertz",),
    ),
    Curve(
        "michaelis-menten",
        "Michaelis-Menten",
        "Vmax * x/(Km + x)",
        {"Vmax": _VMAX, "Km": _HALF_OF_VMAX},
        (10, 1.5),
        lambda x, y: {"Km": grids.doses(x, 12, 5)},
        positive=("Km",),
        key="Km",
        of_doses=True,
        rivals=("hill", "substrate-inhibition"),
    ),
    Curve(
        "substrate-inhibition",
        "Substrate inhibition",
        "Vmax * x/(Km + x * (1 + x/Ki))",
        {
            "Vmax": "the level that {y} would approach without inhibition",
            "Km": "the Michaelis constant",
            "Ki": "the inhibition constant",
        },
        (10, 1, 3),
        lambda x, y: crossed(Km=grids.doses(x, 8), Ki=grids.doses(x, 8, 10)),
        positive=("Km", "Ki"),
        derived={"Optimum": "sqrt(Km * Ki)"},
        key="Km",
        of_doses=True,
        tries=2,
        rivals=("michaelis-menten",),
    ),
    Curve(
        "hill",
        "Hill",
        "Vmax/(1 + (Khalf/x)^Hill)",
        {"Vmax": _VMAX, "Khalf": _HALF_OF_VMAX, "Hill": "the Hill slope"},
        (10, 3, 2.5),
        lambda x, y: crossed(Khalf=grids.doses(x, 10), Hill=np.array([0.8, 2.5])),
        positive=("Khalf", "Hill"),
        key="Khalf",
        of_doses=True,
        rivals=("michaelis-menten",),
    ),
    Curve(
        "one-site-binding",
        "One-site binding",
        "Bmax * x/(Kd + x)",
        {"Bmax": "the binding at saturation", "Kd": "the {x} at which half of the sites are bound"},
        (10, 0.8),
        lambda x, y: {"Kd": grids.doses(x, 12, 5)},
        positive=("Kd",),
        key="Kd",
        of_doses=True,
        rivals=("hill",),
    ),
    Curve(
        "logistic3",
        "Three-parameter logistic",
        "Baseline + (Plateau - Baseline)/(1 + EC50/x)",
        {"Baseline": _AT_ZERO, "Plateau": _VMAX, "EC50": _EC50},
        (1, 10, 0.3),
        lambda x, y: {"EC50": grids.doses(x, 12, 5)},
        positive=("EC50",),
        derived={"EC10": "EC50/9", "EC90": "EC50 * 9"},
        key="EC50",
        of_doses=True,
        logarithmic=True,
        rivals=("logistic4",),
    ),
    Curve(
        "logistic4",
        "Four-parameter logistic",
        "Bottom + (Top - Bottom)/(1 + (EC50/x)^Hill)",
        _SIGMOID,
        (1, 10, 0.3, 2),
        lambda x, y: crossed(EC50=grids.doses(x, 10, 1), Hill=_hill_slopes(x, y)),
        positive=("EC50",),
        derived={"EC10": "EC50/9^(1/abs(Hill))", "EC90": "EC50 * 9^(1/abs(Hill))"},
        canonical=_top_above,
        key="EC50",
        of_doses=True,
        logarithmic=True,
        rivals=("logistic3", "logistic5"),
    ),
    Curve(
        "logistic5",
        "Five-parameter logistic",
        "Bottom + (Top - Bottom)/(1 + (2^(1/S) - 1) * (EC50/x)^Hill)^S",
        {**_SIGMOID, "S": "the asymmetry, where 1 is none"},
        (1, 10, 0.3, 4, 0.25),
        lambda x, y: crossed(EC50=grids.doses(x, 10, 1), Hill=_hill_slopes(x, y), S=np.array([0.3, 1, 3])),
        positive=("EC50", "S"),
        keeps_sign=("Hill",),
        derived={"EC10": _five_parameter_dose(0.1), "EC90": _five_parameter_dose(0.9)},
        key="EC50",
        of_doses=True,
        logarithmic=True,
        tries=2,
        rivals=("logistic4",),
        computed_as="Bottom + (Top - Bottom) * exp(-S * log1p(expm1(log(2)/S) * (EC50/x)^Hill))",
    ),
    Curve(
        "logistic-growth",
        "Logistic growth",
        "Capacity/(1 + exp(-K * (x - Inflection)))",
        _GROWTH,
        (10, 1, 5),
        _growth,
        derived={"Early doubling time": "log(2)/K"},
        key="K",
        rivals=("gompertz",),
    ),
    Curve(
        "gompertz",
        "Gompertz growth",
        "Capacity * exp(-exp(-K * (x - Inflection)))",
        _GROWTH,
        (10, 0.7, 3),
        _growth,
        key="K",
        rivals=("logistic-growth",),
    ),
    Curve(
        "power",
        "Power law",
        "A * x^B",
        {"A": "{y} where {x} is 1", "B": "the exponent"},
        (1, 0.5),
        lambda x, y: {"B": np.array([-6, -3, -2, -1, -0.5, -0.2, 0.2, 0.5, 1, 1.5, 2, 3, 6])},
        key="B",
        of_doses=True,
        rivals=("exponential-growth",),
    ),
    Curve(
        "gaussian-peak",
        "Gaussian peak",
        "Baseline + Height * exp(-((x - Centre)/SD)^2/2)",
        {
            "Baseline": "{y} far from the peak",
            "Height": "the peak's height above the baseline",
            "Centre": "the {x} at the peak",
            "SD": "the peak's standard deviation",
        },
        (1, 9, 5, 1.2),
        lambda x, y: crossed(Centre=grids.places(x, 48, 0.05), SD=grids.widths(x, 7)),
        positive=("SD",),
        derived={"Width at half height": "sqrt(8 * log(2)) * SD"},
        key="Centre",
        tries=3,
    ),
    Curve(
        "broken-line",
        "Line with a break",
        "Level + Slope1 * pmin(x - Break, 0) + Slope2 * pmax(x - Break, 0)",
        {
            "Level": "{y} at the break",
            "Slope1": "the slope before the break",
            "Slope2": "the slope after the break",
            "Break": "the {x} at which the slope changes",
        },
        (8, 1.6, 0.2, 4),
        lambda x, y: {"Break": grids.places(x, 120)},
        key="Break",
        tries=4,
    ),
    Curve(
        "sine",
        "Sine wave",
        "Baseline + Amplitude * sin(2 * pi * (x - Shift)/Period)",
        {
            "Baseline": "the level that {y} swings about",
            "Amplitude": "the height of a crest above the baseline",
            "Period": "the length of a cycle",
            "Shift": "a value of {x} at which the wave rises through the baseline",
        },
        (5, 4, 5, 0.5),
        _cycles,
        positive=("Period",),
        canonical=_first_rise,
        key="Period",
        tries=3,
    ),
)
GALLERY = {curve.name: curve for curve in _CURVES}
