"""A model fitted again to some of its rows, and the R code for that."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from regdesk.formula.bars import bars_in
from regdesk.formula.deparse import deparse
from regdesk.formula.parser import parse
from regdesk.formula.shared_rows import gaps_of_other_steps
from regdesk.formula.syntax import Call, Chain, Constant, Name, Node, call, joined, variable_names
from regdesk.models.model import Model
from regdesk.models.r_code import model_name
from regdesk.results.result import Note, Part, RCall

M = TypeVar("M", bound=Model)


def as_refitted(model: M, name: str) -> M:
    """For writing R code about a fit on `usable_rows`, which holds no rows of weight zero."""
    frame = replace(model.frame, weightless_rows=model.rows[:0])
    return replace(model, spec=replace(model.spec, name=name), frame=frame)


def formula_with(model: Model, terms: Sequence[str], intercept: bool, offsets: bool = True) -> str:
    """The model's outcome on other terms."""
    kept = [model.schema.variables[index].label for index in model.schema.formula.offsets if offsets]
    start = ([] if terms else ["1"]) if intercept else ["0"]
    kept += [deparse(bar.node) for bar in bars_in(model.schema.formula.tree.operands[1])]
    return f"{model.outcome_label} ~ {' + '.join([*start, *terms, *kept])}"


def with_intercept(model: M) -> M:
    """The model with an intercept, which can tell an association from a mean far from zero."""
    if model.schema.intercept:
        return model
    used = np.zeros(model.table.row_count, dtype=bool)
    used[model.rows] = True
    formula = formula_with(model, [term.label for term in model.schema.terms], intercept=True)
    return model.refit(replace(model.spec, formula=formula, name=f"{model.name}.intercept"), used)


def intercept_parts(asked: Model, used: Model) -> list[Part]:
    """For an analysis that turns to `with_intercept`."""
    if used is asked:
        return []
    text = (
        f"This is of {asked.name} with an intercept: without one, a mean far from zero passes for "
        "association."
    )
    return [Note(text), RCall(refit_code(used, usable_rows([asked])))]


def usable_rows(models: Iterable[Model]) -> list[Node]:
    """R's conditions for a row to be used by every one of the models; none where all rows are."""
    gappy: dict[Node, None] = {}
    conditions: dict[Node, None] = {}
    for model in models:
        table, spec = model.table, model.spec
        for node in (
            *model.schema.formula.variables,
            *filter(None, [spec.weight_node, Name(spec.cluster) if spec.cluster else None]),
        ):
            has_gaps = any(name in table and table[name].missing_count for name in variable_names(node))
            if has_gaps or deparse(node) in model.frame.undefined:
                gappy[node] = None
        gappy |= dict.fromkeys(gaps_of_other_steps(table, spec))
        if spec.weight_node and len(model.frame.weightless_rows):
            conditions[Chain((spec.weight_node, Constant(0.0)), (">",))] = None
    return [*([call("complete.cases", *gappy)] if gappy else []), *conditions]


def subset_call(model: Model, conditions: Sequence[Node]) -> Call:
    """The call that fits it, on the rows that meet all the conditions."""
    whole = model.kind.r_call(model)
    if not conditions:
        return whole
    arguments = dict(zip(whole.keywords, whole.arguments, strict=True))
    arguments["subset"] = joined("&", list(conditions))
    return Call(whole.function, tuple(arguments.values()), tuple(arguments))


def update_code(model: Model, conditions: Sequence[Node], formula: str = "") -> str:
    """The model as R holds it, fitted to the rows that meet all the conditions, or with another formula."""
    if not (conditions or formula):
        return model_name(model)
    subset = {"subset": joined("&", list(conditions))} if conditions else {}
    changes = [parse(formula)] if formula else []
    return deparse(call("update", parse(model_name(model)), *changes, **subset), cutoff=60)


def refit_code(model: Model, conditions: Sequence[Node], original: Model | None = None) -> str:
    """It is written as an update of the `original`, if only their rows differ."""
    whole = subset_call(model, conditions)
    if original and conditions and subset_call(original, conditions) == whole:
        return f"{model_name(model)} <- {update_code(original, conditions)}"
    return f"{model_name(model)} <- {deparse(whole, cutoff=50)}"


def without_weightless_rows(model: M) -> tuple[M, list[str]]:
    """R keeps rows of weight zero in a fit and miscounts them in places, so its code gets a fit without."""
    if not len(model.frame.weightless_rows):
        return model, []
    used = as_refitted(model, f"{model.name}.used")
    return used, [refit_code(used, usable_rows([model]), model)]
