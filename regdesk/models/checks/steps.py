"""The next steps that checks offer."""

from dataclasses import replace

from regdesk.data.column import Kind
from regdesk.formula.deparse import deparse
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Chain, Constant, Name, Node, call, joined
from regdesk.models.model import Model
from regdesk.results.plots import Link
from regdesk.results.result import AddModel, ChangeModel, Offer
from regdesk.results.wording import plain_name

POWER_NAMES = {2: "squared", 3: "cubed"}


def analysis_offer(label: str, analysis: str, model: Model) -> Offer:
    return Offer(label, Link(analysis, {"model": model.spec.id}))


def bootstrap(model: Model) -> Offer:
    return analysis_offer("Bootstrap the intervals", "bootstrap", model)


def _model_offer(label: str, model: Model, outcome: Node, predictors: Node) -> Offer:
    return Offer(label, AddModel(replace(model.spec, formula=deparse(joined("~", [outcome, predictors])))))


def raised(node: Node, power: int) -> Node:
    return call("I", Chain((node, Constant(float(power))), ("^",)))


def add_power(model: Model, node: Node, power: int) -> Offer:
    outcome, predictors = model.schema.formula.tree.operands
    label = f"Add a {POWER_NAMES[power]} term for {plain_name(deparse(node))}"
    return _model_offer(label, model, outcome, joined("+", [predictors, raised(node, power)]))


def with_outcome(model: Model, spec: ModelSpec, outcome: Node) -> ModelSpec:
    return replace(spec, formula=deparse(joined("~", [outcome, model.schema.formula.tree.operands[1]])))


def log_outcome(model: Model) -> list[Offer]:
    """Only for a plain positive outcome that spans enough for a logarithm to change its shape."""
    formula, observed = model.schema.formula, model.frame.observed
    if (
        not isinstance(formula.outcome, Name)
        or formula.offsets
        or not 0 < 2 * observed.min() < observed.max()
    ):
        return []
    column = model.table[formula.outcome.name]
    if column.used_as is not Kind.NUMERIC:
        return []
    label = f"Try the logarithm of {column.name}"
    return [_model_offer(label, model, call("log", formula.outcome), formula.tree.operands[1])]


def robust_errors(model: Model) -> Offer:
    return Offer("Use robust errors (HC3)", ChangeModel(replace(model.spec, se="HC3")))
