"""The equation of each line of a fit plot, and the model's R²."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.polynomial import Polynomial

from regdesk.analyses.plotting.signs import with_signs_merged
from regdesk.analyses.plotting.slices import Slices
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.syntax import Call, Name, Node, substitute, variable_names
from regdesk.formula.values import numbers_of
from regdesk.models.model import Model
from regdesk.models.parts import spans_constant
from regdesk.models.pooling.model import PooledModel
from regdesk.models.predictors import estimates_at, table_at
from regdesk.models.random_effects import HasGroups
from regdesk.models.scatter import HasScatter
from regdesk.results.digits import typeset
from regdesk.results.plots import Equation
from regdesk.results.terms import Terms
from regdesk.results.wording import plain_name, short_of_one

_POWERS = ("", "", "²", "³", "⁴", "⁵", "⁶")
_MOST_EQUATIONS = 4


def equations(slices: Slices) -> list[str]:
    """One for each line, or none."""
    model, scale = slices.model, slices.model.outcome_scale
    if slices.is_grouped or scale.categories or slices.count > _MOST_EQUATIONS:
        return []
    is_taken = model.outcome_label != "y" and any(each.name == "y" for each in model.variables)
    outcome = "y" if not is_taken else "chance" if scale.is_chance else plain_name(model.outcome_label)
    if scale.link:
        outcome = f"{scale.link.name}({outcome})"
    own = model.written_curves if isinstance(model, HasScatter) else ()
    sides = [_in_x(slices, with_signs_merged(each)) for each in own] or [
        _polynomial(slices, n) for n in range(slices.count)
    ]
    if not all(sides) or len(sides) != slices.count:
        return []
    return [Equation(Terms().prose(f"{outcome} = {side}")) for side in sides]


def _in_x(slices: Slices, node: Node) -> str:
    """Unless another of the model's variables is called x."""
    if not any(each.name == "x" for each in slices.model.variables):
        node = substitute(node, lambda name: Name("x") if name.name == slices.across else name)
    return re.sub(r"(?<![^ (])-", "−", plain_name(deparse(node))).replace(" * ", " × ")


def _polynomial(slices: Slices, line: int) -> str:
    """In the predictor or in one function of it, whichever is shorter. Empty where it is neither.

    It is read from the predictions, so `poly`, centring, interactions and held values need no algebra.
    """
    model, at = slices.model, slices.along(line)
    y = estimates_at(model, slices.grid.predictors, at, response=False)[""].values
    variables = [model.schema.variables[index] for index in model.schema.predictors]
    own = [each for each in variables if slices.across in variable_names(each.node)]
    if not np.isfinite(y).all() or any(each.levels for each in own):
        return ""
    scope = Scope(table_at(slices.grid.predictors, at), model.schema.memory)
    nodes = dict.fromkeys([Name(slices.across), *(_base(each.node) for each in own)])
    bases = {
        node: numbers_of(scope.evaluate(node)) for node in nodes if variable_names(node) == [slices.across]
    }
    for degree in range(1, min(max(sum(each.width for each in own), 1) + 1, len(_POWERS))):
        for node, x in bases.items():
            if len(np.unique(x)) > degree + 1:
                fit = Polynomial.fit(x, y, degree)
                if np.abs(fit(x) - y).max() <= 1e-9 * np.ptp(y) + 1e-14 * np.abs(y).max():
                    name = _in_x(slices, node)
                    name = name if isinstance(node, Name | Call) else f"({name})"
                    return _written(np.asarray(fit.convert().coef, np.float64), x, y, name)
    return ""


def _base(node: Node) -> Node:
    match node:
        case Call("poly" | "I" | "scale", (inner, *_)):
            return _base(inner)
    return node


def _written(coefficients: Floats, x: Floats, y: Floats, name: str) -> str:
    """With as many digits as it takes for the written equation to give the drawn line."""
    sizes = np.abs(coefficients) * np.abs(x).max() ** np.arange(len(coefficients))
    coefficients = np.where(sizes > 1e-11 * sizes.max(), coefficients, 0)
    for digits in range(4, 16):
        rounded = [float(f"{each:.{digits}g}") for each in coefficients]
        if np.abs(Polynomial(rounded)(x) - y).max() <= 0.002 * (np.ptp(y) or abs(y[0])):
            break
    times = name if name == "x" else f" × {name}"
    terms = [
        f"{'−' if each < 0 else '+'} {typeset(f'{abs(each):.{digits}g}')}"
        + f"{times}{_POWERS[power]}" * bool(power)
        for power, each in enumerate(rounded)
        if each
    ]
    text = " ".join(terms) or "+ 0"
    return "−" * text.startswith("−") + text[2:]


def r_squared_text(model: Model) -> Iterator[str]:
    if isinstance(model, HasScatter):
        name = "R²" if spans_constant(model) else "R² about the mean"
        shares = {name: model.centred_r_squared}
    elif isinstance(model, HasGroups):
        shares = {"Marginal R²": model.marginal_r_squared}
    elif isinstance(model, PooledModel) and model.has_r_squared:
        shares = {"Pooled R²": model.r_squared()[0]}
    else:
        shares = {f"{name} R²": share for name, share in model.pseudo_r_squared.items()}
    for name, share in list(shares.items())[:1]:
        if np.isfinite(share):
            yield f"{name} = {short_of_one(share, 4 if share > 0.99 else 3)}"
