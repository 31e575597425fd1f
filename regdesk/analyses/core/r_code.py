"""The R code that stands for the data and for a model."""

import re

from regdesk.analyses.core.model import Model
from regdesk.data.table import Table
from regdesk.formula.deparse import deparse, r_name
from regdesk.formula.schema import Coding, Variable
from regdesk.formula.syntax import (
    Call,
    Constant,
    Group,
    Name,
    Node,
    Unary,
    call,
    joined,
    substitute,
    variable_names,
)


def data_name(table: Table) -> str:
    """A name for the data frame that needs no backticks."""
    name = re.sub(r"[^\w.]+", "_", table.name).strip("_.") or "data"
    return name if r_name(name) == name else f"data_{re.sub(r'[^A-Za-z0-9_.]', '', name)}"


def model_name(model: Model) -> str:
    return r_name(model.name)


def formula_tree(model: Model) -> Node:
    """As typed, but with `.` written out where R's would take in identifiers too."""
    formula = model.schema.formula
    if model.table.label_column is None or "." not in variable_names(formula.tree):
        return formula.tree
    outcome = variable_names(formula.outcome)
    others: list[Node] = [
        node for node in formula.variables if isinstance(node, Name) and node.name not in outcome
    ]
    everything = joined("+", others) if others else Constant(1.0)
    alone = formula.tree.operands[1] == Name(".")
    dot = everything if alone else Group(everything)
    return substitute(formula.tree, lambda name: dot if name.name == "." else name)


def lm_call(model: Model, name_formula: bool = False) -> Call:
    """`summary` shows the call with its first argument named."""
    named: dict[str, Node] = {"data": Name(data_name(model.table))}
    cluster = model.spec.cluster
    if cluster and model.table[cluster].missing_count:
        named["subset"] = Unary("!", call("is.na", Name(cluster)))
    if model.spec.weights:
        named["weights"] = Name(model.spec.weights)
    coded = {
        variable.node.name if isinstance(variable.node, Name) else variable.label: _contrast(variable)
        for variable in model.schema.variables
        if variable.levels and (variable.reference or variable.coding is Coding.SUM)
    }
    if coded:
        named["contrasts"] = Call("list", tuple(coded.values()), tuple(coded))
    if name_formula:
        return call("lm", formula=formula_tree(model), **named)
    return call("lm", formula_tree(model), **named)


def _contrast(variable: Variable) -> Node:
    if variable.coding is Coding.SUM:
        return Constant("contr.sum")
    levels = call("c", *map(Constant, variable.levels))
    return call("contr.treatment", levels, base=Constant(variable.reference + 1.0))


def fit_code(model: Model) -> str:
    return f"{model_name(model)} <- {deparse(lm_call(model))}"


def vcov_code(model: Model) -> str:
    """The model's covariance matrix."""
    if model.spec.cluster:
        return f"sandwich::vcovCL({model_name(model)}, cluster = ~{r_name(model.spec.cluster)})"
    if model.is_robust:
        return f'sandwich::vcovHC({model_name(model)}, type = "{model.spec.se}")'
    return f"vcov({model_name(model)})"
