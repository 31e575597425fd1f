"""The emmeans calls that stand for a reference grid."""

import math
from collections.abc import Sequence

import numpy as np

from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.predicting.new_data_code import (
    error_arguments,
    predicting_model,
    spare_name,
    values_arguments,
)
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.formula.syntax import Call, Chain, Constant, Name, variable_names, walk
from regdesk.models.model import Model
from regdesk.models.r_blocks import level_argument, list_code
from regdesk.models.r_code import (
    data_name,
    formula_tree,
    model_name,
    subset_conditions,
    vcov_code,
)
from regdesk.models.random_effects import HasGroups
from regdesk.results.r_layout import breakable_vector, wrapped_call

_EMMEANS_LIMIT = 10_000
_MOST_ROWS_FOR_DF = 3000


def emmeans_code(
    target: str, grid: ReferenceGrid, shown: Sequence[str], slope_of: str = "", free: str = ""
) -> str:
    """Assigns the means, or the slopes, for each value of the first of `shown` within the others.

    `target` ends in `<-` or a function's head. The predictor `free` is set to the R variable `value`.
    """
    model = grid.model
    if model.spec.imputations:
        return _pooled_code(target, grid, shown, slope_of, free)
    if grid.scale.categories or (slope_of and not grid.scale.is_linear):
        return _response_code(target, grid, shown, slope_of)
    changes = []
    is_mixed = isinstance(model, HasGroups)
    if not is_mixed and (conditions := subset_conditions(model)):
        # emmeans cannot recover rows that have gaps from a call whose subset is an expression.
        subset = " & ".join(map(deparse, conditions))
        changes.append(f"$call$subset <- with({data_name(model.table)}, {subset})")
    coerced = _coerced(grid)
    if model.schema.formula.offsets and (slope_of or (coerced and not free)):
        # emmeans can stop at an offset. A slope needs none, and means are given theirs below.
        changes += [
            f"$terms <- structure({spare_name('fixed', model) if is_mixed else model_name(model)}$terms, "
            "offset = NULL)",
            "$model <- NULL",
        ]
    if model.outcome_scale.link and _has_computed_outcome(model):
        # emmeans would undo that computation as well as the link.
        changes.append("$call$formula[[2]] <- quote(outcome)")
    has_quotes = any(
        isinstance(node, Constant) and isinstance(node.value, str) for node in walk(formula_tree(model))
    )
    is_usual = not (
        has_quotes
        or coerced
        or subset_conditions(model)
        or len(model.frame.missing_rows)
        or model.has_aliases
    )
    lines, fitted = predicting_model(model, changes, as_it_is=is_usual)
    by_lmer_test = model.covariance.has_own_df and not lines
    if has_quotes:
        fitted = f"hiding_quotes({fitted})"
    if coerced:
        fitted = f"holding({fitted}, {data_name(model.table)},\n{_held_values(grid, coerced, free)})"
    arguments = [fitted, r_value(shown[0])]
    if shown[1:]:
        arguments.append(f"by = {_names(shown[1:])}")
    if slope_of:
        arguments.append(f"var = {r_value(grid.sloped(slope_of))}")
        if grid.is_tangent(slope_of):
            arguments.append(f"delta.var = {grid.slope_step(slope_of) / 100:.1g}")
        elif grid.transformed(slope_of) is not None and _cell_count(grid, free) == 1:
            # emtrends fails on an expression in a grid of one row. The slope is the same at any value.
            predictor = grid.predictors[slope_of]
            grid = grid.at(slope_of, np.array([predictor.low, predictor.high]))
    given = [*grid.moved, *(name for name, each in grid.predictors.items() if each.centred)]
    at = values_arguments(grid.predictors, {n: grid.values[n] for n in given if n not in (free, *coerced)})
    if at := at + [f"{r_name(free)} = value"] * bool(free and free not in coerced):
        arguments.append("at = list(" + ",\n".join(at) + ")")
    if model.is_robust:
        arguments.append(f"vcov. = {vcov_code(model)}")
    # Versions of emmeans differ on the df of a quasi family.
    if model.spec.cluster or (model.outcome_scale.link and math.isfinite(model.test_df)):
        arguments.append(f"df = {model.test_df}")
    if by_lmer_test:
        arguments.append(
            'lmer.df = "satterthwaite"' + ", lmerTest.limit = Inf" * (model.n > _MOST_ROWS_FOR_DF)
        )
    if grid.scale.link:
        arguments.append('type = "response"')
    if model.schema.formula.offsets and not (slope_of or free):
        # Versions of emmeans differ on where an offset is held.
        offsets = dict.fromkeys(every := grid.offsets(shown).tolist())
        arguments.append("offset = " + breakable_vector(map(r_value, every if len(offsets) > 1 else offsets)))
    if grid.interacting or model.has_aliases:
        arguments.append("nesting = NULL")
    function = "emtrends" if slope_of else "emmeans"
    return "\n".join([*lines, wrapped_call(f"{target} emmeans::{function}", arguments + _size(grid, shown))])


def _response_code(target: str, grid: ReferenceGrid, shown: Sequence[str], slope_of: str) -> str:
    """emmeans does not know our fits of categories, and its slopes of a response have few digits."""
    lines, fitted = predicting_model(grid.model)
    at = "at = list(" + ",\n".join(values_arguments(grid.predictors, grid.values)) + ")"
    arguments = [fitted, _names(shown), at]
    if slope_of:
        arguments += [f"slope = {r_value(slope_of)}", f"step = {grid.slope_step(slope_of) * 10:.1g}"]
    making = wrapped_call(f"{target} response_means", arguments + error_arguments(grid.model))
    return "\n".join([*lines, making])


def _pooled_code(target: str, grid: ReferenceGrid, shown: Sequence[str], slope_of: str, free: str) -> str:
    """Versions of emmeans differ on the df of pooled means."""
    held = values_arguments(
        grid.predictors, {name: each for name, each in grid.values.items() if name != free}
    )
    at = "at = list(" + ",\n".join(held + [f"{r_name(free)} = value"] * bool(free)) + ")"
    arguments = [model_name(grid.model), _names(shown), at]
    if slope_of:
        step = grid.slope_step(slope_of) * (1e-3 if grid.is_straight(slope_of) else 10)
        arguments += [f"slope = {r_value(slope_of)}", f"step = {step:.1g}"]
        if grid.transformed(slope_of) is not None:
            arguments.append(f"per = {r_value(grid.sloped(slope_of))}")
    return wrapped_call(f"{target} pooled_means", arguments + ["response = TRUE"] * bool(grid.scale.link))


def _cell_count(grid: ReferenceGrid, free: str) -> int:
    return math.prod(len(values) for name, values in grid.values.items() if name != free)


def _has_computed_outcome(model: Model) -> bool:
    match model.kind.r_call(model).arguments[0]:
        case Chain((Name() | Call("cbind"), *_)):
            return False
    return True


def _coerced(grid: ReferenceGrid) -> list[str]:
    """Numbers that the formula makes into a factor, as `cut` does. A comparison gives none."""
    variables = grid.model.schema.variables
    factors = (each.node for each in variables if not {*each.levels} <= {"FALSE", "TRUE"})
    names = dict.fromkeys(name for node in factors for name in variable_names(node))
    return [name for name in names if name in grid.values and name not in grid.groups]


def _held_values(grid: ReferenceGrid, names: Sequence[str], free: str) -> str:
    values = {name: breakable_vector(map(r_value, grid.values[name].tolist())) for name in names}
    return list_code((name, "value" if name == free else values[name]) for name in names)


def _size(grid: ReferenceGrid, shown: Sequence[str]) -> list[str]:
    """emmeans builds the whole grid, unless it is told which factors it may average over first."""
    sizes = {name: len(values) for name, values in grid.values.items()}
    if 2 * math.prod(sizes.values()) <= _EMMEANS_LIMIT:
        return []
    needed = {*shown, *grid.interacting, *grid.moved}
    nuisance = [name for name in sizes if name in grid.groups and name not in needed]
    return [f"nuisance = {_names(nuisance)}"] * bool(nuisance) + ["rg.limit = Inf"]


def _names(names: Sequence[str]) -> str:
    return r_value(names[0]) if len(names) == 1 else breakable_vector(map(r_value, names))


def printing_code(grid: ReferenceGrid, code: str, digits: int, infer: str = "", slope_of: str = "") -> str:
    """As a plain data frame, which emmeans does not round. `infer` asks for intervals and for tests."""
    level = level_argument(grid.model)
    summary = f"summary({code}{infer and ', infer = ' + infer}{level})"
    names = [*grid.values, grid.sloped(slope_of)] if slope_of else grid.values
    plain = ", check.names = FALSE" * any(r_name(name) != name for name in names)
    return wrapped_call("print", [f"data.frame({summary}{plain})", f"digits = {digits}", "row.names = FALSE"])
