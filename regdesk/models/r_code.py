"""The R code that stands for the data and for a model."""

import re
from dataclasses import replace

from regdesk.data.table import Table
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.formula.functions import STATISTICS
from regdesk.formula.schema import Coding, Variable
from regdesk.formula.shared_rows import gaps_of_other_steps
from regdesk.formula.spec import LINEAR
from regdesk.formula.syntax import (
    Call,
    Chain,
    Constant,
    Group,
    Name,
    Node,
    Unary,
    call,
    joined,
    substitute,
    variable_names,
    walk,
)
from regdesk.models.few_groups import has_few_groups
from regdesk.models.model import Model
from regdesk.models.projection import ProjectionModel
from regdesk.models.random_effects import HasGroups
from regdesk.results.result import Verbatim


def data_name(table: Table) -> str:
    """A name for the data frame that needs no backticks."""
    name = re.sub(r"[^\w.]+", "_", table.name).strip("_.") or "data"
    return name if r_name(name) == name else f"data_{re.sub(r'[^A-Za-z0-9_.]', '', name)}"


def model_name(model: Model) -> str:
    return r_name(model.name)


def formula_tree(model: Model, write_out: bool = False) -> Node:
    """As typed, but with `.` written out where R's would take in identifiers or groups too, or on request."""
    formula = model.schema.formula
    groups = [name for term in formula.random for name in term.names]
    if (model.table.label_column is None and not (write_out or groups)) or "." not in variable_names(
        formula.tree
    ):
        return formula.tree
    apart = [*variable_names(formula.outcome), *groups]
    others: list[Node] = [
        node for node in formula.variables if isinstance(node, Name) and node.name not in apart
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
    if isinstance(model, HasGroups) and model.spec.weight_node and len(model.frame.weightless_rows):
        # lme4 takes the logarithm of every weight.
        conditions.append(Chain((model.spec.weight_node, Constant(0.0)), (">",)))
    return conditions


def rows_deleted_by_r(model: Model) -> int:
    """For lack of a value. R does not count those that the call leaves out by `subset`."""
    missing = model.frame.missing_rows
    if model.spec.cluster:
        missing = missing[~model.table[model.spec.cluster].missing()[missing]]
    for gaps in gaps_of_other_steps(model.table, model.spec).values():
        missing = missing[~gaps[missing]]
    return len(missing)


def call_heading(model: Model) -> Verbatim:
    """As `summary` begins, with the first argument named."""
    whole = model.kind.r_call(model)
    return Verbatim(
        f"\nCall:\n{deparse(replace(whole, keywords=('formula', *whole.keywords[1:])), cutoff=60)}\n"
    )


def fitting_call(function: str, model: Model, **own: Node) -> Call:
    """With the arguments that R's model functions share, and then the kind's `own`."""
    named: dict[str, Node] = {"data": Name(data_name(model.table))}
    if conditions := subset_conditions(model):
        named["subset"] = joined("&", conditions)
    if model.spec.weight_node:
        named["weights"] = model.spec.weight_node
    coded = {
        variable.node.name if isinstance(variable.node, Name) else variable.label: _contrast(variable)
        for variable in model.schema.variables
        if variable.levels
        and (variable.reference or variable.coding is Coding.SUM or _sorts_by_locale(variable))
    }
    if coded:
        named["contrasts"] = Call("list", tuple(coded.values()), tuple(coded))
    return call(function, formula_tree(model), **named, **own)


def needs_lower_tolerance(model: Model) -> bool:
    """At its default of 1e-7, `lm` could drop a column that we estimate."""
    return model.least_own_share < 1e-6


def _sorts_by_locale(variable: Variable) -> bool:
    """R's order for computed text is ours in every language only if it is all small letters."""
    node = variable.node
    while (
        isinstance(node, Call) and node.function in ("I", "factor", "as.factor") and len(node.arguments) == 1
    ):
        node = node.arguments[0]
    is_text = isinstance(node, Call) and node.function in ("ifelse", "as.character")
    return is_text and not all(re.fullmatch("[a-z]+|TRUE|FALSE", level) for level in variable.levels)


def _contrast(variable: Variable) -> Node:
    levels, is_sum = call("c", *map(Constant, variable.levels)), variable.coding is Coding.SUM
    treatment = call("contr.treatment", levels, base=Constant(variable.reference + 1.0))
    if _sorts_by_locale(variable):
        return call("for_sorted_text", call("contr.sum", levels) if is_sum else treatment)
    return Constant("contr.sum") if is_sum else treatment


def fit_code(model: Model) -> str:
    return f"{model_name(model)} <- {deparse(model.kind.r_call(model))}"


def df_argument(model: Model, keyword: str = "df") -> str:
    """Empty where R's own choice, a linear model's residual df, is ours."""
    is_own = model.spec.cluster or (model.is_robust and model.spec.kind != LINEAR)
    return f", {keyword} = {r_value(model.test_df)}" if is_own else ""


def vcov_code(model: Model) -> str:
    """The model's covariance matrix."""
    fitted, cluster = model_name(model), model.spec.cluster
    if not model.is_robust:
        return f"few_groups({fitted})$vcov" if has_few_groups(model) else f"vcov({fitted})"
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
    if isinstance(model, ProjectionModel) and model.jackknifes_clusters:
        return f"vcov_jackknife({fitted}, {r_value(cluster)})"
    calls = {node.function for node in walk(model.schema.formula.tree) if isinstance(node, Call)}
    skips_gaps = len(model.frame.missing_rows) and calls & {"poly", *STATISTICS}
    if skips_gaps or len(model.table[cluster].levels) > model.unit_count:
        # Given a formula, it would count a factor's levels that have no rows as clusters, and would evaluate
        # the model's terms without the script's functions that pass over gaps.
        rows = f"names(resid({fitted}))"
        return f"sandwich::vcovCL({fitted}, cluster = paste({data}[{rows}, {r_value(cluster)}]))"
    return f"sandwich::vcovCL({fitted}, cluster = ~{r_name(cluster)})"
