"""The R code that stands for the data and for a model."""

import re

from regdesk.analyses.core.model import Model
from regdesk.analyses.core.shared_rows import gaps_of_other_steps
from regdesk.data.table import Table
from regdesk.formula.deparse import deparse, r_name, r_value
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


def formula_tree(model: Model, write_out: bool = False) -> Node:
    """As typed, but with `.` written out where R's would take in identifiers too, or on request."""
    formula = model.schema.formula
    if (model.table.label_column is None and not write_out) or "." not in variable_names(formula.tree):
        return formula.tree
    outcome = variable_names(formula.outcome)
    others: list[Node] = [
        node for node in formula.variables if isinstance(node, Name) and node.name not in outcome
    ]
    everything = joined("+", others) if others else Constant(1.0)
    alone = formula.tree.operands[1] == Name(".")
    dot = everything if alone else Group(everything)
    return substitute(formula.tree, lambda name: dot if name.name == "." else name)


def subset_conditions(model: Model) -> list[Node]:
    """What a row needs that `lm` would not ask for: a cluster, and the variables of the other steps."""
    cluster, conditions = model.spec.cluster, list[Node]()
    if gappy := gaps_of_other_steps(model.table, model.spec):
        conditions.append(call("complete.cases", *gappy))
    if cluster and model.table[cluster].missing_count:
        conditions.append(Unary("!", call("is.na", Name(cluster))))
    return conditions


def lm_call(model: Model, name_formula: bool = False) -> Call:
    """`summary` shows the call with its first argument named."""
    named: dict[str, Node] = {"data": Name(data_name(model.table))}
    if conditions := subset_conditions(model):
        named["subset"] = joined("&", conditions)
    if model.spec.weight_node:
        named["weights"] = model.spec.weight_node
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


def df_argument(model: Model, keyword: str = "df") -> str:
    """Empty where R's own choice, the residual df, is ours."""
    return f", {keyword} = {model.test_df}" if model.spec.cluster else ""


def vcov_code(model: Model) -> str:
    """The model's covariance matrix."""
    fitted, cluster = model_name(model), model.spec.cluster
    if not model.is_robust:
        return f"vcov({fitted})"
    data = data_name(model.table)
    if model.spec.weights and len(model.frame.weightless_rows):
        # sandwich counts rows of weight zero in one half of its formula and not in the other.
        known = "".join(f" & {deparse(condition)}" for condition in subset_conditions(model))
        fitted = f"update({fitted}, subset = {model.spec.weights} > 0{known})"
    if not cluster and model.spec.se in ("HC2", "HC3") and model.lone_units:
        # A row of leverage 1 would make every entry 0/0.
        omega = f"\\(e, h, df) ifelse(h > 1 - 1e-10, 0, e^2 / (1 - h){'^2' * (model.spec.se == 'HC3')})"
        return f"sandwich::vcovHC({fitted}, omega = {omega})"
    if not cluster:
        return f'sandwich::vcovHC({fitted}, type = "{model.spec.se}")'
    assert model.clusters is not None
    if len(model.table[cluster].levels) > model.clusters.max() + 1:
        # Given a factor, it would count the levels that have no rows as clusters.
        rows = f"names(resid({fitted}))"
        return f"sandwich::vcovCL({fitted}, cluster = paste({data}[{rows}, {r_value(cluster)}]))"
    return f"sandwich::vcovCL({fitted}, cluster = ~{r_name(cluster)})"
