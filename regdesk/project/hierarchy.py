"""A hierarchical regression, which is stored as models that share their rows, and their comparison."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document


def earlier_steps(document: Document, spec: ModelSpec) -> list[ModelSpec]:
    """The models that lead up to this one. Renaming one, or changing its settings, sets them apart."""
    for block in document.blocks:
        if block.analysis == "compare" and block.model_ids[-1:] == [spec.id]:
            steps = [step for step in map(document.model, block.model_ids[:-1]) if step]
            if steps and all(_is_step_of(step, spec) for step in steps):
                return steps
    return []


def _is_step_of(step: ModelSpec, spec: ModelSpec) -> bool:
    alike = replace(
        step, formula=spec.formula, name=spec.name, id=spec.id, other_steps_use=spec.other_steps_use
    )
    return alike == spec and step.name.startswith(f"{spec.name}.")


def with_hierarchies_marked(document: Document) -> Document:
    """For a project from version 1.0, in which only their names and comparison tie the steps together."""
    for spec in document.models:
        if not spec.hierarchy and (steps := earlier_steps(document, spec)):
            document = _marked(document, [step.id for step in (*steps, spec)], _free_number(document))
    return document


def _free_number(document: Document) -> int:
    return max(spec.hierarchy for spec in document.models) + 1


def _marked(document: Document, ids: Sequence[int], hierarchy: int) -> Document:
    models = (replace(spec, hierarchy=hierarchy) if spec.id in ids else spec for spec in document.models)
    return replace(document, models=tuple(models))


def with_steps(
    document: Document, spec: ModelSpec, formulas: Sequence[str], earlier: Sequence[ModelSpec] | None
) -> Document:
    """Store `spec`, a model for each of the `formulas` that lead up to it, and their comparison.

    `earlier` is None for a new model, and otherwise the steps that it had. Spare ones become ordinary models.
    """
    old_ids, ids = [step.id for step in earlier or ()], []
    for place, formula in enumerate(formulas):
        own = old_ids[place] if place < len(old_ids) else None
        taken = {model.name for model in document.models if model.id != own}
        names = (f"{spec.name}.{place + 1}" + "a" * n for n in itertools.count())
        step = replace(spec, formula=formula, name=next(name for name in names if name not in taken))
        if own is None:
            document = document.with_new_model(step, ["summary"])
        else:
            document = document.with_model(replace(step, id=own))
        ids.append(own or document.models[-1].id)
    document = document.with_new_model(spec) if earlier is None else document.with_model(spec)
    document = _marked(document, old_ids[len(ids) :], 0)
    if not ids:
        return document
    ids.append(document.models[-1].id if earlier is None else spec.id)
    document = _marked(document, ids, spec.hierarchy or _free_number(document))
    for block in document.blocks:
        if old_ids and block.analysis == "compare" and block.model_ids == [*old_ids, spec.id]:
            return document.with_block(replace(block, options={**block.options, "models": ids}))
    return document.with_new_block("compare", {"models": ids})
