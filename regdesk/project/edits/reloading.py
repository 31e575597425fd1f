"""Running the whole project again on its data file as it now is, or on another one."""

from dataclasses import replace
from pathlib import Path

from regdesk.data.column import Kind
from regdesk.data.readers import read_table, stamp_of
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.numbered_names import numbers_in
from regdesk.data.reshaping.recipes import AddRows, AddVariables, Recipe, Stack
from regdesk.data.table import Table
from regdesk.project.document import Document, Source, Step
from regdesk.project.edits.refilling import Reloaded, refilled
from regdesk.project.edits.reshaping import run_step
from regdesk.project.step_words import file_label, step_title
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed


def reloaded(
    document: Document,
    fresh: Table,
    options: ImportOptions,
    notes: tuple[str, ...] = (),
    stamp: str = "",
    other_path: Path | None = None,
) -> Reloaded:
    """Each step's result is to the data after it what the file is to the first."""
    old, is_other = document.source, other_path is not None
    source = Source(str(other_path or (old and old.path)), options, stamp)
    earlier = old.options if old else options
    if is_other:
        # Another sheet or separator is no reason to forget the types that the user chose.
        earlier = replace(options, types=earlier.types, duration_unit=earlier.duration_unit)
    stages = [*(step.before for step in document.steps), document]
    # Simply reloading is the way to get a deleted variable back.
    known = frozenset(document.names_read if is_other or document.steps else ())
    plan = refilled(stages[0], fresh, options, earlier, is_other, known)
    stage = plan.document
    lost_work = list(plan.lost_work)
    doubts = list(plan.doubts)
    notices = list(plan.notices)
    is_same, steps = stage is stages[0], list[Step]()
    name = fresh.name if is_other else document.table.name
    for number, (step, following) in enumerate(zip(document.steps, stages[1:], strict=True), start=1):
        title = f"Step {number} ({step_title(step.recipe)})"
        try:
            other, other_source = _read_again(step, old, source, notices)
            recipe = _for_new_columns(step, stage.table, doubts)
            so_far = replace(stage, table=replace(stage.table, name=name), source=source, steps=tuple(steps))
            made = run_step(so_far, recipe, other, other_source)
            types = (ImportOptions(), ImportOptions())
            # A join with the same unmatched keys as before has been agreed to.
            is_join = isinstance(recipe, AddVariables)
            accepted: set[object] = set(step.warnings if is_join or not is_other else ())
            if options != earlier or (is_join and made.step.warnings != step.warnings):
                as_before = replace(step.before, source=old, steps=document.steps[: number - 1])
                former = run_step(as_before, step.recipe, step.other, step.source)
                accepted.update(former.facts.values())
                if options != earlier:
                    types = _types(made.table), _types(former.table)
            plan = refilled(
                following,
                made.table,
                *types,
                is_other,
                frozenset(step.names_made),
                _naming_cases([*steps, made.step]),
            )
        except UserError as error:
            raise UserError(
                f"{title} cannot be run on the new data, so nothing has changed. {error}"
            ) from None
        doubts += [
            f"{title}: {text}"
            for text in made.step.warnings
            if accepted.isdisjoint([text, made.facts.get(text)])
        ]
        if is_other and other and isinstance(recipe, AddRows):
            doubts.append(f"{title}: The rows of {file_label(other, other_source)} are added, as before.")
        stage = plan.document
        lost_work += plan.lost_work
        doubts += plan.doubts
        notices += plan.notices
        is_same &= stage is following and other_source == step.source and made.step.warnings == step.warnings
        steps.append(made.step)
    size = f"It now has {counted(stage.table.row_count, 'row')}{' after reshaping' * bool(steps)}."
    if stage.table.excluded_count:
        size += f" Filtered out or excluded: {stage.table.excluded_count:,}."
    if not is_same or is_other:
        table = stage.table if stage.table.name == name else replace(stage.table, name=name)
        stage = replace(stage, table=table, steps=tuple(steps), names_read=tuple(fresh.names))
    if (source, notes) != (old, document.import_notes):
        stage = replace(stage, source=source, import_notes=notes)
    news = ["It holds the same data as before." if is_same else size, *notices]
    return Reloaded(stage, *(tuple(dict.fromkeys(texts)) for texts in (lost_work, doubts, news)))


def _naming_cases(steps: list[Step]) -> set[str]:
    """Identifiers, which become groups where they repeat."""
    numbered = {step.recipe.rows_to for step in steps if isinstance(step.recipe, Stack)}
    return numbered | {c.name for step in steps for c in step.table.columns if c.kind is Kind.IDENTIFIER}


def _types(table: Table) -> ImportOptions:
    """So that a type chosen in the import settings comes through the steps."""
    return ImportOptions(types=tuple((column.name, column.kind.value) for column in table.columns))


def _read_again(
    step: Step, old: Source | None, new: Source, notices: list[str]
) -> tuple[Table | None, Source | None]:
    """Another sheet of the data file is looked for in the new one."""
    if step.source is None:
        return step.other, None
    is_sheet = old is not None and step.source.path == old.path
    path = Path(new.path if is_sheet else step.source.path)
    stamp = stamp_of(path)
    source = replace(step.source, path=str(path), stamp=stamp)
    if not stamp and not is_sheet:
        notices.append(f"“{path.name}” cannot be read, so the project's copy of it is used.")
        return step.other, step.source
    if stamp == step.source.stamp:
        return step.other, source
    if source.options.range and path != Path(step.source.path):
        notices.append(
            f"Only {source.options.range} of “{source.options.sheet or path.name}” is read, as before."
        )
    return read_table(path, source.options).table, source


def _for_new_columns(step: Step, table: Table, doubts: list[str]) -> Recipe:
    """A stack of “Day 1” and “Day 7” takes in a new “Day 14”, and does without a day that has gone."""
    recipe = step.recipe
    if not isinstance(recipe, Stack) or not numbers_in(recipe.columns):
        return recipe
    new = [name for name in table.names if name not in step.table and numbers_in([*recipe.columns, name])]
    gone = [name for name in recipe.columns if name not in table]
    columns = tuple(name for name in table.names if name in new or name in recipe.columns)
    if len(columns) < 2 or not (new or gone):
        return recipe
    doubts += [f"New, and stacked with the others: {listed(new)}."] * bool(new)
    doubts += [f"No longer there to stack: {listed(gone)}."] * bool(gone)
    return replace(recipe, columns=columns)
