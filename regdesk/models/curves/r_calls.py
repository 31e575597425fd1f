"""The R code for a curve. It starts at our estimates, since `nls` stops early and often fails from afar."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_value
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Constant, Node, call, joined
from regdesk.models.curves.derived import Derived, parameter_nodes
from regdesk.models.curves.model import CurveModel
from regdesk.models.r_blocks import level_argument, undetermined_argument
from regdesk.models.r_code import fitting_call, model_name
from regdesk.results.r_layout import wrapped_call


def named_values(function: str, names: Sequence[str], values: Floats) -> Call:
    return Call(function, tuple(Constant(float(f"{value:.10g}")) for value in values), tuple(names))


def curve_formula(model: CurveModel, keeps_digits: bool = False) -> Node:
    equation = model.equation
    if keeps_digits and equation.curve and equation.curve.computed_as:
        equation = replace(equation, right=parse(equation.curve.computed_as))
    groups, by_group = model.equation.groups, [parameter_nodes(model, k) for k in range(len(model.layout))]
    parameters = [
        Call("by_level", (groups, *nodes), ("", *model.levels))
        if groups and len(set(nodes)) > 1
        else nodes[0]
        for nodes in zip(*by_group, strict=True)
    ]
    return joined("~", [model.schema.formula.outcome, equation.written(parameters)])


def bound_arguments(low: Floats, high: Floats) -> dict[str, Node]:
    ends: dict[str, Node] = {
        name: call("c", *map(Constant, values.tolist()))
        for name, values in (("lower", low), ("upper", high))
        if np.isfinite(values).any()
    }
    return {"algorithm": Constant("port"), **ends} if ends else {}


def _suits_nls(model: CurveModel) -> bool:
    """It stops at a corner, on exact data, and where its rough derivatives lose their digits."""
    if model.is_perfect or model.lost.any() or model.has_corners or not model.solution.converged[0]:
        return False
    slopes = np.linalg.norm(model.problem.linearised(model.solution.points)[1][0], axis=1)
    # Its differences are in proportion to each parameter, so one that is nearly zero seems to do nothing.
    effects = slopes * np.where(model.shape.positive | (model.values == 0), 1.0, np.abs(model.values))
    return model.least_own_share > 1e-3 and effects.min() > 1e10 * model.problem.rounding[0]


def nls_call(model: CurveModel) -> Call:
    own: dict[str, Node] = {"start": named_values("c", model.names, model.values)}
    own |= bound_arguments(model.constraints.low[model.owners], model.constraints.high[model.owners])
    if model.lost.any():
        own["lost"] = call("c", *(Constant(model.names[k]) for k in np.flatnonzero(model.lost).tolist()))
    shared, is_plain = fitting_call("nls", model, **own), _suits_nls(model)
    kept = [
        pair for pair in zip(shared.arguments[1:], shared.keywords[1:], strict=True) if pair[1] != "contrasts"
    ]
    arguments, keywords = zip((curve_formula(model, keeps_digits=not is_plain), ""), *kept, strict=True)
    return Call("nls" if is_plain else "nls_at", arguments, keywords)


def summary_code(model: CurveModel) -> str:
    hidden = undetermined_argument(model)
    return wrapped_call("curve_summary" if hidden else "summary", [model_name(model), *hidden])


def derived_code(model: CurveModel, quantities: Sequence[Derived]) -> str:
    named = [f"{r_value(each.name)} = {deparse(each.node)}" for each in quantities]
    first = model_name(model) + level_argument(model)
    return wrapped_call("derived_quantities", [first, *named, *undetermined_argument(model)])
