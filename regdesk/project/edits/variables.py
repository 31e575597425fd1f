"""Adding, renaming, changing and deleting variables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.cells import Convention, label_of
from regdesk.data.cells.answers import as_answers
from regdesk.data.column import NO_LEVEL, SECONDS_IN, Column, Kind, Unit
from regdesk.data.edits.kinds import as_groups, codes_of_levels, in_unit, with_kind, with_missing_codes
from regdesk.data.edits.levels import with_level_order, with_levels_renamed
from regdesk.data.edits.shape import with_blank_columns
from regdesk.data.letter_case import settle_case
from regdesk.data.likely_codes import with_codes_declared
from regdesk.data.ordinal import as_ordinal, scored, with_scores
from regdesk.data.table import Table
from regdesk.engine.arrays import Mask
from regdesk.formula.deparse import deparse, r_name
from regdesk.formula.parser import parse
from regdesk.formula.spreadsheet import from_spreadsheet
from regdesk.formula.syntax import substitute
from regdesk.project.derived import computed, computing_order, names_in, refreshed
from regdesk.project.document import Block, Document, Filter
from regdesk.project.edits.expressions import typed_number
from regdesk.project.edits.mentions import following_levels, following_name, with_dots_spelt_out
from regdesk.project.edits.recipes import Scale, recognised, with_scores_followed
from regdesk.project.edits.rows import with_table
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass


def checked_name(text: str, table: Table, own: str = "") -> str:
    """For a new variable, or for the one now called `own`."""
    name = own if text == own else label_of(text)
    if name in ("", "."):
        raise UserError("A variable needs a name.")
    if name != own and name in table:
        raise UserError(f"There is already a variable called “{name}”. Choose another name.")
    return name


def with_variable_inserted(document: Document, position: int) -> Document:
    document = with_dots_spelt_out(document)
    return with_table(document, with_blank_columns(document.table, position, 1))


def with_variable_renamed(document: Document, old: str, text: str) -> Document:
    new = checked_name(text, document.table, old)
    if new == old:
        return document
    changed = following_name(document, old, new)
    columns = tuple(
        replace(each, name=new, source_name=each.source_name or old) if each.name == old else each
        for each in changed.table.columns
    )
    columns = tuple(
        replace(each, ends_from=tuple(new if name == old else name for name in each.ends_from))
        if old in each.ends_from
        else each
        for each in columns
    )
    return refreshed(replace(changed, table=replace(changed.table, columns=columns)), document)


def without_variables(document: Document, names: Collection[str]) -> Document:
    """See `effects_of_deleting`."""
    gone = set(names)

    def uses_one(expression: str) -> bool:
        return bool(expression and gone.intersection(names_in(expression)))

    columns = tuple(
        replace(column, expression="", edited=True) if uses_one(column.expression) else column
        for column in document.table.columns
        if column.name not in gone
    )
    table = replace(document.table, columns=columns) if columns else Table.of([], document.table.name)
    filters = tuple(each for each in document.filters if not uses_one(each.expression))
    return refreshed(with_table(replace(document, filters=filters), table), document)


def with_levels(document: Document, name: str, renames: Mapping[str, str]) -> Document:
    """Renamed or merged. The caller refreshes."""
    changed = following_levels(document, name, renames)
    return replace(
        changed, table=changed.table.with_column(with_levels_renamed(changed.table[name], renames))
    )


def with_case_settled(document: Document, name: str, merge: bool) -> Document:
    """Merged, levels that differ only in letter case take their commonest spelling."""
    column, settled = document.table[name], settle_case(document.table, name, merge)
    if not merge:
        return with_table(document, settled)
    kept = {level.casefold(): level for level in settled[name].levels}
    renames = {level: new for level in column.levels if (new := kept[level.casefold()]) != level}
    changed = with_levels(document, name, renames)
    ordered = with_level_order(changed.table[name], kept.values())
    return refreshed(replace(changed, table=changed.table.with_column(ordered)), document)


@dataclass(frozen=True)
class Level:
    old: str
    new: str
    is_missing: bool | None = False
    """None leaves it as it is."""
    score: str | None = None
    """As typed, for an ordinal variable."""


@dataclass(frozen=True)
class Settings:
    """What the variable editor asks for."""

    name: str
    label: str
    kind: Kind
    levels: tuple[Level, ...] = ()
    """In their new order; none leaves them as they are."""
    missing_codes: str | None = None
    unit: Unit | None = None
    as_scores: bool = False
    given_unit: str = ""


def _without_excluded_levels(table: Table, column: Column) -> Column:
    """Labels that only totals have are marked missing, as are any of excluded rows that hide a scale."""

    def only_in(rows: Mask) -> Column:
        codes = np.setdiff1d(column.values[rows], column.values[~rows])
        levels = [column.levels[code] for code in codes[codes != NO_LEVEL]]
        return replace(column, missing_levels=tuple(dict.fromkeys([*column.missing_levels, *levels])))

    if table.excluded is None:
        return column
    cases = only_in(table.excluded & np.isin(table.row_ids, list(table.set_aside)))
    included = only_in(table.excluded)
    return next((each for each in (cases, included) if as_answers(each, insisted=True)), cases)


def drafted(table: Table, name: str, kind: Kind, unit: Unit | None, convention: Convention) -> Column:
    """With another type or unit. An ordinal variable is edited as groups, however it is used."""
    column = table[name]
    if column.is_text and kind is not column.kind and kind in (Kind.ORDINAL, Kind.NUMERIC):
        column = _without_excluded_levels(table, column)
    column = with_kind(column, kind, replace(convention, duration_unit=unit))
    if kind is Kind.ORDINAL:
        return as_groups(column)
    return in_unit(column, unit) if unit and kind is Kind.DURATION else column


def with_settings(document: Document, name: str, settings: Settings, convention: Convention) -> Document:
    before = document.table[name]
    column = drafted(document.table, name, settings.kind, settings.unit, convention)
    renames = {level.old: label_of(level.new) for level in settings.levels if level.new != level.old}
    if unnamed := [old for old, new in renames.items() if not new]:
        raise UserError(f"The level “{unnamed[0]}” needs a name. To leave it out, tick Missing.")
    if settings.levels:
        column = with_level_order(column, [level.old for level in settings.levels])
        missing = tuple(
            level.old
            for level in settings.levels
            if level.is_missing or (level.is_missing is None and level.old in column.missing_levels)
        )
        if set(missing) != set(column.missing_levels):
            column = replace(column, missing_levels=missing)
        if column.kind is Kind.ORDINAL and None not in (typed := [level.score for level in settings.levels]):
            column = with_scores(column, [typed_number(str(text), "each score") for text in typed])
    elif not column.is_text and settings.missing_codes is not None:
        column = with_missing_codes(column, settings.missing_codes)
    codes = codes_of_levels(before)
    if column.kind is Kind.ORDINAL and settings.as_scores:
        column = with_levels_renamed(as_ordinal(column), renames)
        merged = codes_of_levels(column)
        codes = {level: merged[renames.get(level, level)] for level in before.levels}
        column, renames = scored(column), {}
    elif before.is_text and not column.is_text:
        codes |= codes_of_levels(column)
    changed = document
    if column.is_text != before.is_text:
        changed = following_levels(
            changed, name, codes if before.is_text else {code: text for text, code in codes.items()}
        )
    if column.kind is before.kind is Kind.DURATION and column.time_unit != before.time_unit:
        changed = _with_filters_in_unit(changed, name, before.time_unit, column.time_unit)
    if column is not before or renames:
        changed = replace(changed, table=changed.table.with_column(replace(column, automatic_kind=False)))
        changed = with_levels(changed, name, renames)
        changed = replace(changed, table=with_scores_followed(changed.table, document.table))
    label, unit = settings.label.strip(), settings.given_unit.strip()
    if (label, unit) != (before.label, before.given_unit):
        described = replace(changed.table[name], label=label, given_unit=unit)
        changed = replace(changed, table=changed.table.with_column(described))
    return with_variable_renamed(refreshed(changed, document), name, settings.name)


def _with_filters_in_unit(document: Document, name: str, old_unit: Unit, unit: Unit) -> Document:
    """They see the old numbers to the last bit, so that a row on a boundary stays on its side."""
    as_before = parse(f"(round({r_name(name)} * {SECONDS_IN[unit]}, 6) / {SECONDS_IN[old_unit]})")

    def kept(old: Filter) -> Filter:
        tree = parse(old.expression)
        new = substitute(tree, lambda each: as_before if each.name == name else each)
        return old if new == tree else replace(old, expression=deparse(new))

    return replace(document, filters=tuple(map(kept, document.filters)))


def tried_expression(table: Table, expression: str, own: str = "") -> Column:
    """The column that an expression would give, as a new one or in place of `own`."""
    column = replace(table[own] if own else Column.numeric("", []), expression=from_spreadsheet(expression))
    if own:
        computing_order(table.with_column(column))
    return computed(column, table)


def with_missing_answers(document: Document, names: Sequence[str], codes: Collection[float]) -> Document:
    table = document.table
    for name in names:
        table = table.with_column(with_codes_declared(table[name], codes))
    return with_table(document, table)


def with_computed(
    document: Document, text: str, expression: str, own: str = "", ends_from: tuple[str, ...] = ()
) -> Document:
    """A new computed variable at the end, or `own` changed."""
    name, column = checked_name(text, document.table, own), tried_expression(document.table, expression, own)
    column = replace(column, ends_from=ends_from)
    if own:
        return with_variable_renamed(with_table(document, document.table.with_column(column)), own, name)
    return with_table(with_dots_spelt_out(document), document.table.with_column(replace(column, name=name)))


def with_each_computed(
    document: Document, pattern: str, expressions: Mapping[str, str], ends_from: tuple[str, ...] = ()
) -> Document:
    """A new variable for each of several, whose name stands for the * in `pattern`."""
    if "*" not in pattern:
        raise UserError("Put a * in the name, where each variable's own name is to go.")
    for source, expression in expressions.items():
        checkpoint()
        document = with_computed(document, pattern.replace("*", source), expression, ends_from=ends_from)
    return document


def with_scale(
    document: Document, text: str, scale: Scale, own: str, reported: bool, ends_follow: bool = False
) -> Document:
    """A result that reported the scale as it was follows it. Otherwise one is added, if it is `reported`."""
    blocks = reliability_blocks(document, own)
    changed = with_computed(
        document,
        text,
        scale.expression(document.table),
        own,
        scale.items if ends_follow and scale.ends else (),
    )
    options = {"variables": list(scale.items), "reversed": list(scale.reversed)}
    for block in blocks:
        changed = changed.with_block(replace(block, options={**block.options, **options}))
    return changed.with_new_block("reliability", options) if reported and not blocks else changed


def reliability_blocks(document: Document, name: str) -> list[Block]:
    """The results that report on the scale of this name, if it is one."""
    scale = recognised(document.table[name].expression, document.table) if name else None
    return [
        block
        for block in document.blocks
        if isinstance(scale, Scale)
        and block.analysis == "reliability"
        and set(block.options.get("variables", ())) == set(scale.items)
        and set(block.options.get("reversed", ())) == set(scale.reversed)
    ]


def with_plain_values(document: Document, name: str) -> Document:
    """A computed variable becomes an ordinary one."""
    column = replace(document.table[name], expression="", edited=True)
    return with_table(document, document.table.with_column(column))
