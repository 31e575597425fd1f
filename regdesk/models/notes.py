"""Plain notes on whatever is unusual about a fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.formula.deparse import deparse
from regdesk.formula.frame import describe_rows
from regdesk.formula.shared_rows import gaps_of_other_steps
from regdesk.formula.slips import find_slip
from regdesk.formula.spec import TYPED
from regdesk.formula.syntax import Call, Name, variable_names
from regdesk.models.few_groups import has_few_groups
from regdesk.models.model import Model
from regdesk.models.parts import spans_constant
from regdesk.models.random_effects import HasGroups
from regdesk.models.redundancy import redundancies
from regdesk.models.scatter import HasScatter
from regdesk.results.advice import advice
from regdesk.results.facts import Fact, Topic
from regdesk.results.result import ChangeModel, Note, Offer, Part
from regdesk.results.wording import number, percent, plain_name
from regdesk.support.phrases import counted, listed, row_numbers

_FEW_CLUSTERS = 50


def model_notes(model: Model) -> list[Note]:
    """Everything that the summary says. Other analyses usually need only `error_notes`."""
    warnings = (*(each.text for each in redundancies(model)), *_lone_levels(model))
    notes = (
        *_rows_left_out(model),
        *(Note(text, warns=True) for text in warnings),
        *model.kind.notes(model),
        *_scales(model),
        *centre_notes(model),
    )
    return [*(each if isinstance(each, Note) else Note(each) for each in notes), *error_notes(model)]


def formula_advice(model: Model) -> Iterator[Note | Offer]:
    """Where the formula does not do what it seems to say, and what was probably meant."""
    if model.spec.curve != TYPED and (slip := find_slip(model.spec.formula, model.table)):
        yield Note(slip.text, quotes_code=True, warns=True)
        yield Offer(slip.offer, ChangeModel(replace(model.spec, formula=slip.meant)), quotes_code=True)


def exclusion_notes(table: Table) -> list[Note]:
    if not table.excluded_count:
        return []
    text = f"Filtered out or excluded: {table.excluded_count:,} of {counted(table.row_count, 'row')}."
    if table.set_aside and (out := np.isin(table.row_ids[~table.included()], list(table.set_aside)).sum()):
        text += f" That includes {counted(int(out), 'row')} of totals or other summaries in the file."
    return [Note(text, fact=Fact(Topic.EXCLUSIONS))]


def frequency_notes(table: Table) -> list[Note]:
    if (column := table.frequency_column) is None:
        return []
    gaps = np.flatnonzero(column.missing() & table.included())
    lacking = f" With no {column.name}, and so left out: {describe_rows(gaps)}." * bool(len(gaps))
    text = f"Each row stands for {column.name} cases: {table.case_count:,} in all.{lacking}"
    return [Note(text, fact=Fact(Topic.FREQUENCIES))]


def error_notes(model: Model) -> list[Note]:
    """For any result that shows standard errors, intervals or tests of this model."""
    return [replace(note, fact=topic.of(model.spec)) for topic, note in _error_notes(model)]


def with_error_notes(parts: Sequence[Part], model: Model) -> list[Part]:
    """Warnings come first, where they are seen with the tests. The rest follow."""
    notes = error_notes(model)
    return [*(note for note in notes if note.warns), *parts, *(note for note in notes if not note.warns)]


def _error_notes(model: Model) -> Iterator[tuple[Topic, Note]]:
    spec, warning = model.spec, partial(Note, warns=True)
    if text := model.error_caveat:
        yield Topic.CAVEAT, warning(f"{text} {model.caveat_advice}".strip(), published=text)
    if isinstance(model, HasScatter) and model.pull_of_weights:
        text = (
            f"Weights made from the observed {plain_name(model.outcome_label)} favour rows that happen to "
            f"read low. With this much scatter, they pull the fit about {percent(model.pull_of_weights)} "
            "below the data."
        )
        yield Topic.PULL_OF_WEIGHTS, warning(text + advice(" Weight by the predictor instead."))
    if spec.imputations:
        text = (
            f"Pooled over {spec.imputations:,} imputations (seed {spec.imputation_seed}). That "
            "assumes that gaps arose by chance, or for reasons that the observed values reflect."
        )
        yield Topic.IMPUTATION, Note(text)
    if isinstance(model, HasGroups) and model.link_scale:
        averaged = "chances lie nearer to 50%" if model.outcome_scale.is_chance else "counts are higher"
        text = (
            "Coefficients, ratios and predictions are for one and the same group, or for a typical one. "
            f"Averaged over all groups, {averaged}."
        )
        yield Topic.WITHIN_GROUPS, Note(text)
    if has_few_groups(model):
        text = (
            "The z tests of R's summary assume many groups. Whatever rests on few has a larger standard "
            "error "
            "and a t or F test in every other table, interval and sentence."
        )
        yield Topic.ERRORS, Note(text, published="Tests and intervals allow for the small number of groups.")
    if spec.firth:
        text = (
            "Firth's penalty keeps every estimate finite. Where a group or predictor all but settles the "
            "outcome, only the profile intervals of the coefficients and ratios, and the "
            "analysis of variance, are reliable. Other tests and intervals are Wald's, which can then be "
            "far out."
        )
        yield Topic.FIRTH, warning(text)
    if model.clusters is not None:
        count = model.unit_count
        text = (
            f"Standard errors are clustered by {spec.cluster}, and tests have {model.test_df:,} "
            f"degrees of freedom: the {count:,} clusters less one."
        )
        if count < _FEW_CLUSTERS:
            doubt = "p-values can still be somewhat too small."
            yield (
                Topic.FEW_CLUSTERS,
                warning(f"{text} With so few, {doubt}", published=f"With so few clusters, {doubt}"),
            )
        else:
            yield Topic.ERRORS, Note(text)
        if count <= model.model_df:
            text = f"A test of {count:,} or more coefficients at once, as the overall F, is undefined."
            if any(len(term.variables) > 1 for term in model.schema.terms):
                text += (
                    " A type II test counts a term's coefficients together with those of its interactions, "
                    "and a type III test only its own."
                )
            yield Topic.UNTESTABLE, Note(text)
    elif model.is_robust:
        yield Topic.ERRORS, Note(f"Standard errors are robust to unequal variance ({spec.se}).")
    if model.is_robust and model.df and model.lone_units:
        text = (
            f"What rests on {lone_units_text(model)} alone has no robust standard error (NA): the fit passes "
            "through it, so nothing shows how far off it may be."
        )
        yield Topic.LONE_UNITS, warning(text)
    if model.schema.terms and not spans_constant(model):
        text = (
            "The fit is forced through zero, so a small p-value may show only that the outcome's mean is not "
            "zero."
        )
        yield (
            Topic.THROUGH_ZERO,
            warning(f"{text} To test for an association, include the intercept.", published=text),
        )
    if spec.chosen_by:
        text = (
            f"Predictors here were chosen by {spec.chosen_by} on these same data, so the "
            "p-values are too small and the intervals too narrow."
        )
        yield Topic.SELECTION, warning(text)


def lone_units_text(model: Model) -> str:
    """'row 30', or 'Mouse M3'."""
    rows = model.rows[sorted(model.lone_units)]
    if not model.spec.cluster:
        return f"{'one of ' * (len(rows) > 1)}{describe_rows(rows)}"
    column = model.table[model.spec.cluster]
    return f"{column.name} {column.text(int(rows[0]))}" if len(rows) == 1 else f"one {column.name}"


def _lone_levels(model: Model) -> Iterator[str]:
    """A slip of the keyboard makes a new category, which may even become the reference."""
    for index in model.schema.predictors:
        variable = model.schema.variables[index]
        if len(variable.levels) < 2 or model.n < 5 * len(variable.levels):
            continue
        codes = model.design.variable(index)
        if len(lone := np.flatnonzero(np.bincount(codes) == 1)) in (1, 2):
            for code in lone:
                row = describe_rows(model.rows[codes == code])
                yield (
                    f"Only {row} has {plain_name(variable.label)} “{variable.levels[code]}”, so every "
                    "comparison with that category rests on one row."
                    + advice(" If it is a typing slip, correct it.")
                )


def _is_declared_weight(column: Column) -> bool:
    return column.declared_weight


def _rows_left_out(model: Model) -> Iterator[str | Note]:
    frame, table = model.frame, model.table
    if len(frame.missing_rows):
        left_out = counted(len(frame.missing_rows), table.unit)
        yield Note(
            f"{left_out} left out for missing values: {describe_rows(frame.missing_rows)}.",
            fact=Topic.MISSING.of(model.spec),
        )
    if gappy := gaps_of_other_steps(table, model.spec):
        yield Note(
            "The steps of a hierarchical regression use the same rows, so this one too leaves out those "
            f"that lack {listed([*dict.fromkeys(name for node in gappy for name in variable_names(node))])}.",
            fact=Topic.SHARED_ROWS.of(model.spec),
        )
    used_names = [name for node in model.schema.formula.variables for name in variable_names(node)]
    for name in dict.fromkeys([*used_names, *model.spec.columns]):
        stray = table[name].stray_text if name in table else {}
        if rows := sorted(row for row in stray if table.excluded is None or not table.excluded[row]):
            texts = listed([f"“{stray[row]}”" for row in rows[:8]], total=len(rows))
            yield f"{name} holds text that counts as missing in {row_numbers(rows)}: {texts}."
    for column in table.columns_where(_is_declared_weight):
        if not column.counts_cases and column.name not in model.spec.columns:
            yield f"The data file weights its rows by {column.name}, and this model does not."
    for label, rows_lost in frame.undefined.items():
        verb = "counts" if len(rows_lost) == 1 else "count"
        text = f"{label} is undefined in {describe_rows(rows_lost)}, which {verb} as missing."
        yield Note(text, fact=Fact(Topic.UNDEFINED, model.spec.id, label))
    if len(frame.weightless_rows):
        weightless = describe_rows(frame.weightless_rows)
        yield f"Weight zero, so not in the fit or its degrees of freedom: {weightless}."


def centre_notes(model: Model) -> Iterator[str]:
    """As in R, `scale` takes the mean of every row that has a value, also those that the model leaves out."""
    for index in model.schema.predictors if len(model.frame.missing_rows) else ():
        match node := model.schema.variables[index].node:
            case Call("scale", (Name(name), *_)) if centre := model.schema.memory[deparse(node)][0]:
                values = model.table[name].data[model.rows]
                if abs(values.mean() - centre) > 0.05 * values.std():
                    yield (
                        f"{name} is centred at {number(centre)}, its mean in all the rows that have it. In "
                        f"the rows used its mean is {number(values.mean())}."
                    )


def _scales(model: Model) -> Iterator[str]:
    names = [name for node in model.schema.formula.variables for name in variable_names(node)]
    columns = [model.table[name] for name in dict.fromkeys(names) if name in model.table]
    for column in columns:
        if column.kind is Kind.DURATION:
            yield f"{column.name} is a duration, counted in {column.time_unit}."
    if scored := [column.name for column in columns if column.as_scores]:
        yield f"Ordinal, and used as numbers, which takes the scores as real distances: {listed(scored)}."


def named_rows(model: Model, places: Ints) -> str:
    """'row 11 (Peru)' or 'rows 3, 8, 11 and 4 more', for places among the model's rows."""
    table, names, rows = model.table, [], list(dict.fromkeys(model.rows[places].tolist()))
    for row in rows[:3]:
        label = "" if table.label_column is None else table.label_column.text(row)
        names.append(f"{row + 1} ({label})" if label else str(row + 1))
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(names, total=len(rows))}"
