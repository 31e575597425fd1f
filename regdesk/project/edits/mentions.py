"""Everywhere that a document mentions a variable or one of its levels."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from regdesk.analyses.comparing.hypotheses import RestrictionText
from regdesk.analyses.options import CoefficientChoice, Option
from regdesk.data.column import Column, Kind
from regdesk.formula.counts import counts_in
from regdesk.formula.deparse import deparse, r_value, rename_variable
from regdesk.formula.parser import parse
from regdesk.formula.restrictions import with_coefficients_renamed
from regdesk.formula.schema import code_terms
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Call, Chain, Constant, Group, Name, Node, joined, substitute, walk
from regdesk.models.kinds import kind_of
from regdesk.project.derived import names_in
from regdesk.project.document import Block, Document
from regdesk.project.figure_styles import with_subject_renamed
from regdesk.project.results import context_for, title_of
from regdesk.results.styling import with_levels_renamed
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError

_PASSING_LEVELS_ON = ("factor", "as.factor", "as.character")


def _rewritten(
    document: Document,
    expression: Callable[[str], str],
    level: Callable[[Node, str], str],
    model: Callable[[ModelSpec], ModelSpec],
    option: Callable[[Option, Any], Any],
) -> Document:
    def column(old: Column) -> Column:
        text = old.expression and expression(old.expression)
        return old if text == old.expression else replace(old, expression=text)

    def stored(block: Block, each: Option, value: Any) -> Any:
        of_coefficients = isinstance(each, CoefficientChoice | RestrictionText) and value and block.model_ids
        names = of_coefficients and _coefficient_names(document, block.model_ids[0], expression, level)
        if not names:
            return option(each, value)
        if isinstance(each, RestrictionText):
            return with_coefficients_renamed(value, *names)
        return dict(zip(*names, strict=True)).get(value, value)

    def block(old: Block) -> Block:
        options = {**old.options, **{each.key: stored(old, each, value) for each, value in old.given()}}
        return old if options == old.options else replace(old, options=options)

    return replace(
        document,
        table=replace(document.table, columns=tuple(map(column, document.table.columns))),
        filters=tuple(replace(each, expression=expression(each.expression)) for each in document.filters),
        models=tuple(map(model, document.models)),
        blocks=tuple(map(block, document.blocks)),
    )


def _coefficient_names(
    document: Document, model_id: int, expression: Callable[[str], str], level: Callable[[Node, str], str]
) -> tuple[Sequence[str], Sequence[str]] | None:
    """As they are and as they will be. R runs a variable and its level together, as in `groupLow`."""
    try:
        spec = context_for(document).spec(model_id)
        schema = kind_of(spec).frame_for(document.table, spec).design.schema
    except UserError:
        return None
    variables = [
        replace(
            each, label=expression(each.label), levels=tuple(level(each.node, text) for text in each.levels)
        )
        for each in schema.variables
    ]
    return schema.names, code_terms(schema.formula, variables, {}).names


def following_name(document: Document, old: str, new: str) -> Document:
    """With every mention of the variable changed to its new name."""

    def model(spec: ModelSpec) -> ModelSpec:
        # Of successes and failures, the event is the name of one.
        renamed = spec.with_variable_renamed(old, new)
        names = ([plain_name(deparse(node)) for node in counts_in(each.outcome)] for each in (spec, renamed))
        return replace(
            renamed, event=spec.event and dict(zip(*names, strict=True)).get(spec.event, spec.event)
        )

    def block(each: Block) -> Block:
        presentation = each.presentation.with_column_renamed(old, new)
        return replace(each, presentation=presentation)

    return _rewritten(
        with_subject_renamed(replace(document, blocks=tuple(map(block, document.blocks))), old, new),
        lambda text: rename_variable(text, old, new),
        lambda _, level: level,
        model,
        lambda option, value: option.with_variable_renamed(value, old, new),
    )


def following_levels(document: Document, name: str, renames: Mapping[str, str]) -> Document:
    """With every mention of the variable's levels changed to their new names."""
    renames = {old: new for old, new in renames.items() if new}
    if not renames:
        return document

    def expression(text: str) -> str:
        mentions = {level.span: level.value for level in _levels_mentioned(parse(text), name)}
        for span in sorted(mentions, key=lambda span: -span.start):
            level = mentions[span] if isinstance(mentions[span], str) else r_value(mentions[span])
            if level in renames:
                text = text[: span.start] + r_value(renames[str(level)]) + text[span.stop :]
        return text

    def level_of(node: Node, level: str) -> str:
        return renames.get(level, level) if _has_levels_of(node, name) else level

    def model(spec: ModelSpec) -> ModelSpec:
        references = tuple(
            (expression(label), level_of(parse(label), level)) for label, level in spec.references
        )
        event = spec.event and level_of(spec.outcome, spec.event)
        return replace(spec, formula=expression(spec.formula), references=references, event=event)

    return _rewritten(
        document.restyled(lambda style: with_levels_renamed(style, renames)),
        expression,
        level_of,
        model,
        lambda option, value: option.with_levels_renamed(value, name, renames),
    )


def _has_levels_of(node: Node, name: str) -> bool:
    match node:
        case Call(function, (inner,)) if function in _PASSING_LEVELS_ON:
            return _has_levels_of(inner, name)
        case Group(inner):
            return _has_levels_of(inner, name)
    return node == Name(name)


def levels_named(expression: str, name: str) -> list[str]:
    """Those of this variable that the expression spells out."""
    return [each.value for each in _levels_mentioned(parse(expression), name) if isinstance(each.value, str)]


def _levels_mentioned(tree: Node, name: str) -> Iterator[Constant]:
    for node in walk(tree):
        match node:
            case Chain(sides, ("==" | "!=" | "%in%",)) if any(_has_levels_of(side, name) for side in sides):
                lists = list(sides)
            case Call("factor", (first, *others), (_, *keywords)) if _has_levels_of(first, name):
                lists = [others[keywords.index("levels")]] if "levels" in keywords else others[:1]
            case _:
                continue
        for each in lists:
            items = each.arguments if isinstance(each, Call) and each.function == "c" else (each,)
            yield from (item for item in items if isinstance(item, Constant))


def with_dots_spelt_out(document: Document) -> Document:
    """So that `y ~ .` does not take a new column, such as its own residuals, for a predictor."""

    def spelt(spec: ModelSpec) -> ModelSpec:
        tree = parse(spec.formula)
        if "." not in spec.columns or not isinstance(tree, Chain):
            return spec
        outcome, right = tree.operands[0], tree.operands[-1]
        taken = names_in(deparse(outcome))
        others = [
            c.name for c in document.table.columns if c.kind is not Kind.IDENTIFIER and c.name not in taken
        ]
        if not others:
            return spec
        every = joined("+", [Name(name) for name in others])
        dot = every if right == Name(".") else Group(every)
        return replace(
            spec, formula=deparse(substitute(tree, lambda name: dot if name.name == "." else name))
        )

    return replace(document, models=tuple(map(spelt, document.models)))


def effects_of_deleting(document: Document, names: Collection[str]) -> list[str]:
    """A line for each thing that uses one of the variables."""
    table, gone, effects = document.table, set(names), []
    under_dot = any(table[name].kind is not Kind.IDENTIFIER for name in names)
    for spec in document.models:
        if gone.intersection(spec.columns):
            effects.append(f"Model {spec.name} cannot be fitted until you edit it.")
        elif under_dot and "." in spec.columns:
            effects.append(f"Model {spec.name} is fitted again with the variables that remain.")
    for column in table.columns:
        if column.expression and column.name not in gone and gone.intersection(names_in(column.expression)):
            effects.append(f"The computed variable {column.name} keeps its values, but no longer updates.")
    for each in document.filters:
        if gone.intersection(names_in(each.expression)):
            effects.append(f"The filter “{each.expression}” is removed.")
    for block in document.blocks:
        if any(gone.intersection(option.columns(value)) for option, value in block.given()):
            effects.append(f"The result “{title_of(block)}” cannot be worked out until you edit it.")
    return list(dict.fromkeys(effects))
