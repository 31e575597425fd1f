"""The next steps that checks offer."""

from dataclasses import replace

import numpy as np

from regdesk.analyses.core.model import Model
from regdesk.analyses.core.plots import Link
from regdesk.analyses.core.result import AddModel, ChangeModel, Offer
from regdesk.analyses.core.wording import plain_name
from regdesk.data.column import Kind
from regdesk.formula.deparse import deparse
from regdesk.formula.syntax import Chain, Constant, Name, Node, call, joined

_FEWEST_CLUSTERS = 10
_ROWS_SAMPLED = 20_000


def analysis_offer(label: str, analysis: str, model: Model) -> Offer:
    return Offer(label, Link(analysis, {"model": model.spec.id}))


def _model_offer(label: str, model: Model, outcome: Node, predictors: Node) -> Offer:
    return Offer(label, AddModel(replace(model.spec, formula=deparse(joined("~", [outcome, predictors])))))


def squared(node: Node) -> Node:
    return call("I", Chain((node, Constant(2.0)), ("^",)))


def add_square(model: Model, node: Node) -> Offer:
    outcome, predictors = model.schema.formula.tree.operands
    label = f"Add a squared term for {plain_name(deparse(node))}"
    return _model_offer(label, model, outcome, joined("+", [predictors, squared(node)]))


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
    kind = "HC1" if (model.leverage == 1).any() else "HC3"
    return Offer(f"Use robust errors ({kind})", ChangeModel(replace(model.spec, se=kind)))


def cluster_offers(model: Model) -> list[Offer]:
    """For categorical columns whose groups lie in runs of rows, so that they could make neighbours alike."""
    offers = []
    for column in model.table.columns:
        if column.used_as is Kind.CATEGORICAL and len(column.levels) >= _FEWEST_CLUSTERS:
            codes = column.data[model.rows[:_ROWS_SAMPLED]]
            if codes.min() >= 0 and np.count_nonzero(np.diff(codes)) < min(
                len(codes) / 2, len(column.levels)
            ):
                step = ChangeModel(replace(model.spec, cluster=column.name))
                offers.append(Offer(f"Cluster the errors by {column.name}", step))
    return offers[:2]
