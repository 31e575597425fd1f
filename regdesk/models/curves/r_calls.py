"""The R code for a curve. It starts at our estimates, since `nls` stops early and often fails from afar."""

from collections.abc import Sequence

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import deparse, r_value
from regdesk.formula.syntax import Call, Constant, Node, call, joined
from regdesk.models.curves.derived import Derived, parameter_nodes
from regdesk.models.curves.model import CurveModel
from regdesk.models.r_blocks import level_argument
from regdesk.models.r_code import fitting_call, model_name
from regdesk.results.r_layout import wrapped_call


def named_values(function: str, names: Sequence[str], values: Floats) -> Call:
    return Call(function, tuple(Constant(float(f"{value:.10g}")) for value in values), tuple(names))


def curve_formula(model: CurveModel) -> Node:
    groups, by_group = model.equation.groups, [parameter_nodes(model, k) for k in range(len(model.layout))]
    parameters = [
        Call("by_level", (groups, *nodes), ("", *model.levels))
        if groups and len(set(nodes)) > 1
        else nodes[0]
        for nodes in zip(*by_group, strict=True)
    ]
    return joined("~", [model.schema.formula.outcome, model.equation.written(parameters)])


def bound_arguments(low: Floats, high: Floats) -> dict[str, Node]:
    ends: dict[str, Node] = {
        name: call("c", *map(Constant, values.tolist()))
        for name, values in (("lower", low), ("upper", high))
        if np.isfinite(values).any()
    }
    return {"algorithm": Constant("port"), **ends} if ends else {}


def nls_call(model: CurveModel) -> Call:
    own = {"start": named_values("c", model.names, model.values)}
    bounds = bound_arguments(model.constraints.low[model.owners], model.constraints.high[model.owners])
    # Its test of convergence fails at a corner, on exact data, and where its rough derivatives lose digits.
    settled = model.solution.converged[0] and not model.is_perfect and model.least_own_share > 1e-3
    staying = {} if settled else {"control": call("list", maxiter=Constant(0.0), warnOnly=Constant(True))}
    shared = fitting_call("nls", model, **own, **(bounds if settled else {}), **staying)
    kept = [
        pair for pair in zip(shared.arguments[1:], shared.keywords[1:], strict=True) if pair[1] != "contrasts"
    ]
    arguments, keywords = zip((curve_formula(model), ""), *kept, strict=True)
    return Call("nls" if not model.lost.any() else "undetermined_nls", arguments, keywords)


def derived_code(model: CurveModel, quantities: Sequence[Derived]) -> str:
    named = [f"{r_value(each.name)} = {deparse(each.node)}" for each in quantities]
    return wrapped_call("derived_quantities", [model_name(model) + level_argument(model), *named])
