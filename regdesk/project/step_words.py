"""Each reshaping step in words, for the window, the R script and a paper's methods."""

from pathlib import Path

from regdesk.data.reshaping.recipes import (
    STATISTICS,
    AddRows,
    AddVariables,
    Recipe,
    Stack,
    Summarise,
    Unstack,
    keeps_rows,
)
from regdesk.data.table import Table
from regdesk.project.document import Source, Step
from regdesk.support.phrases import counted, listed

_TITLES = {
    Stack: "Stack columns",
    Unstack: "Unstack rows",
    Summarise: "Summarise by group",
    AddRows: "Add rows",
    AddVariables: "Add variables",
}


def file_label(other: Table, source: Source | None) -> str:
    """With the sheet, where there is one."""
    name = Path(source.path).name if source else other.name
    return f"{name} ({source.options.sheet})" if source and source.options.sheet else name


def step_title(recipe: Recipe | type[Recipe]) -> str:
    return _TITLES[recipe if isinstance(recipe, type) else type(recipe)]


def step_sentence(step: Step, with_exclusions: bool = True) -> str:
    """One sentence in the past tense. `step.warnings` has the details of what did not match."""
    left_out = ""
    if with_exclusions and step.table.excluded_count and not keeps_rows(step.recipe):
        reasons = [f"not meeting {each.expression}" for each in step.filters if each.active]
        reasons += ["excluded"] * bool(step.excluded_ids)
        left_out = f", after leaving out {counted(step.table.excluded_count, 'row')} ({' or '.join(reasons)})"
    return f"{_action(step)}{left_out}, giving {counted(step.rows_made, 'row')}."


def left_behind(table: Table) -> str:
    return f"Left behind, as filtered out or excluded: {counted(table.excluded_count, 'row')}."


def _action(step: Step) -> str:
    file = file_label(step.other, step.source) if step.other else ""
    match step.recipe:
        case Stack(columns, names_to, values_to):
            return (
                f"The columns {listed(columns)} were stacked into {values_to}, with a row for each {names_to}"
            )
        case Unstack(keys, names_from, values):
            return (
                f"The values of {listed(values)} were spread into a column for each {names_from}, with a row "
                f"for each {listed(keys)}"
            )
        case Summarise(keys, variables, statistics):
            taken = f"the {listed([STATISTICS[each] for each in statistics])} of {listed(variables)}"
            return (
                f"The rows of each {listed(keys)} were summarised by {taken if variables else 'their number'}"
            )
        case AddRows():
            return f"The rows of {file} were added"
        case AddVariables(pairs, repeats):
            rule = {"refuse": "", "first": " (the first match)", "all": " (a row for each match)"}[repeats]
            return f"The variables of {file} were added, matched by {listed([key for key, _ in pairs])}{rule}"
