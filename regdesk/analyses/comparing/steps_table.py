"""Several models in one table for a paper: each below the last, so that any number of them fits the page."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.coefficients.coefficient_lines import Coefficients, coefficients_of
from regdesk.analyses.comparing.comparison import Comparison
from regdesk.analyses.comparing.nesting import ModelStep
from regdesk.engine.arrays import Floats
from regdesk.formula.captions import Captions
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.significance import method_name
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.results.wording import Italic, Piece, apa_test, runs_of
from regdesk.support.phrases import listed

_Measures = dict[str, tuple[heads.Head, Sequence[float]]]
"""By key, a column that has a value for each model."""


def steps_table(comparison: Comparison) -> ResultTable:
    # A lone model is compared with the baseline, whose coefficients nobody reports.
    first = int(comparison.models[0] is comparison.baseline)
    models = comparison.models[first:]
    steps = [comparison.first_step, *comparison.steps][first:] if comparison.steps else []
    name, shares = _shares(models)
    if all(isinstance(model, LinearModel) for model in models):
        shares = comparison.r_squared[first:].tolist()
    tests = [(_method(step), step.test) if step and not step.large.is_perfect else None for step in steps]
    return hierarchy_table(models, [model.name for model in models], tests, shares, name)


def hierarchy_table(
    models: Sequence[Model],
    names: Sequence[str],
    tests: Sequence[tuple[str, HypothesisTest] | None],
    shares: Sequence[float],
    share_name: str = "",
) -> ResultTable:
    """Of models on the same rows. `tests` has each step's, with its method, and is empty unless they nest."""
    measures: _Measures = {"r.squared": (heads.head("", f"{share_name}*R*²"), shares)}
    if is_hierarchy := len(tests) > 1:
        changes = np.diff(shares, prepend=0.0 if tests[0] else np.nan)
        measures["delta.r.squared"] = heads.head("", "Δ*R*²"), changes.tolist()
    note: list[Piece] = [Italic("N"), f" = {models[0].n:,}."]
    tested = [
        (name, *each) for name, each in zip(names, tests, strict=False) if each and each[1].p_value >= 0
    ]
    for place, (name, method, test) in enumerate(tested):
        note += [f"{';' if place else ' Tests of the change:'} {name}, {method}", apa_test(test)]
    note += ["."] * bool(tested)
    table = _table(models, names, measures, note, is_hierarchy, ("side.by.side", "anova", "change"))
    # Pooled models have a sentence on the last step only.
    return table if models[0].spec.imputations else replace(table, brief_note=runs_of(*note[:2]))


def models_table(models: Sequence[Model]) -> ResultTable:
    """Of models that cannot be compared, each on its own rows."""
    name, shares = _shares(models)
    measures: _Measures = {
        "r.squared": (heads.head("", f"{name}*R*²"), shares),
        "nobs": (heads.N, [m.n for m in models]),
    }
    return _table(models, [model.name for model in models], measures, [], False, ("side.by.side", "fit"))


def _shares(models: Sequence[Model]) -> tuple[str, list[float]]:
    """The R² that they all have, with its name."""
    name = next((name for model in models for name in model.pseudo_r_squared), "")
    if not name or len({model.kind for model in models}) > 1:
        return "", [
            model.centred_r_squared if isinstance(model, LinearModel) else math.nan for model in models
        ]
    return f"{name} ", [model.pseudo_r_squared.get(name, math.nan) for model in models]


def _method(step: ModelStep) -> str:
    return "" if step.is_plain else "boundary " if step.is_at_boundary else f"{method_name(step.large)} "


def _table(
    models: Sequence[Model],
    names: Sequence[str],
    measures: _Measures,
    note: Sequence[Piece],
    is_nested: bool,
    replaces: tuple[str, ...],
) -> ResultTable:
    captions = Captions.from_columns(column for model in models for column in model.variables)
    outcomes = dict.fromkeys(model.outcome_caption for model in models)
    headings = [
        f"Step {step}: " * is_nested + name + f": {model.outcome_caption}" * (len(outcomes) > 1)
        for step, (model, name) in enumerate(zip(models, names, strict=True), 1)
    ]
    blocks = [
        coefficients_of(model, captions).under([each]) for model, each in zip(models, headings, strict=True)
    ]
    lines = replace(_stacked(blocks), conditions=_conditions(blocks, names))
    fields = list(lines.fields(statistics=False))
    starts = np.cumsum([0, *(len(block.labels) for block in blocks[:-1])])
    for key, (head, values) in measures.items():
        if np.isfinite(values).any():
            column = np.full(len(lines.labels), np.nan)
            column[starts] = values
            fields.append(Field(key, head, column, Role.COUNT if key == "nobs" else Role.BOUNDED))
    title = "Hierarchical regression" if is_nested else "Regressions" if len(models) > 1 else "Regression"
    title += f" of {next(iter(outcomes))}" * (len(outcomes) == 1)
    return ResultTable("models", title, tuple(fields), Layout.PAPER, note=runs_of(*note), replaces=replaces)


def _conditions(blocks: Sequence[Coefficients], names: Sequence[str]) -> tuple[str, ...]:
    """With the models that each is about, unless that is all of them."""
    owners: dict[str, list[str]] = {}
    for block, name in zip(blocks, names, strict=True):
        for condition in block.conditions:
            owners.setdefault(condition, []).append(name)
    return tuple(text + f" ({listed(own)})" * (len(own) < len(names)) for text, own in owners.items())


def _stacked(blocks: Sequence[Coefficients]) -> Coefficients:
    """Where the models' ratios or confidence levels differ, a column has only those like the last one's."""
    last = next((block for block in reversed(blocks) if "ratio" in block.numbers), blocks[-1])

    def column(block: Coefficients, key: str) -> Floats:
        is_end = key.endswith((".low", ".high"))
        is_alike = (block.ratio_name == last.ratio_name or not key.startswith("ratio")) and (
            block.level == last.level or not is_end
        )
        return block.numbers[key] if key in block.numbers and is_alike else np.full(len(block.labels), np.nan)

    # A model with no predictors has no ratios, and needs no column of intervals to itself.
    sloped = [block for block in blocks if block.ratio_name != last.ratio_name or "ratio" in block.numbers]
    keys = dict.fromkeys(
        key for block in (sloped if "ratio" in last.numbers else blocks) for key in block.numbers
    )
    return replace(
        last,
        labels=[label for block in blocks for label in block.labels],
        numbers={key: np.concatenate([column(block, key) for block in blocks]) for key in keys},
        is_profiled=all(block.is_profiled for block in blocks),
        lacks_betas=any(block.lacks_betas for block in blocks),
    )
