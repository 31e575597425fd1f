"""A formula meets the data: which rows can be used, and what the design is on them."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from regdesk.data.column import Kind, with_gaps
from regdesk.data.reads import ask
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.formula.counts import exposure_in
from regdesk.formula.deparse import deparse
from regdesk.formula.design import Design, design_values
from regdesk.formula.evaluate import Scope
from regdesk.formula.parser import parse
from regdesk.formula.schema import Coding, Variable, code_terms
from regdesk.formula.syntax import FormulaError, Name, Node, variable_names
from regdesk.formula.terms import Formula, expand
from regdesk.formula.values import Factor, Items, Matrix, Numbers, Truths, Value, factor_of, gaps_of
from regdesk.support.errors import ChoiceNeeded, UserError
from regdesk.support.phrases import listed, row_numbers
from regdesk.support.records import dataclass


class CaseConflict(UserError):
    """Levels of a column differ only in letter case, and the user has not said whether that is meant."""

    def __init__(self, column: str, spellings: list[list[str]]) -> None:
        pairs = listed([" / ".join(f"“{level}”" for level in group) for group in spellings])
        super().__init__(f"In {column}, some values differ only in letter case: {pairs}.")
        self.column = column

    def for_console(self) -> str:
        return (
            f"{self} Give --letter-case merge if they are typing slips, or --letter-case keep if they differ."
        )


@dataclass(frozen=True, eq=False)
class Frame:
    design: Design
    observed: Floats
    weights: Floats | None
    missing_rows: Ints
    """Left out for lack of a value. Rows that the table excludes are not among them."""
    weightless_rows: Ints
    """Complete, but of weight zero: they take no part in the fit."""
    undefined: Mapping[str, Ints]
    """For each expression such as `log(x)`, the rows where it has no value although its inputs do."""

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(self.design.row_count) if self.weights is None else self.weights

    @property
    def sum_of_log_weights(self) -> float:
        return 0.0 if self.weights is None else float(np.log(self.weights).sum())

    def taken(self, places: Ints) -> "Frame":
        """Of the cases at these places, which may repeat."""
        design = replace(self.design, rows=self.design.rows[places], whole=False)
        weights = None if self.weights is None else self.weights[places]
        return replace(self, design=design, observed=self.observed[..., places], weights=weights)


def expand_for(text: str, table: Table) -> Formula:
    """`.` stands for every column but identifiers."""
    return expand(text, ask(table, _names_for_dot) if "." in variable_names(parse(text)) else ())


def _names_for_dot(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.kind is not Kind.IDENTIFIER]


def describe_rows(rows: Ints) -> str:
    distinct = rows[np.append(True, np.diff(rows) != 0)] if len(rows) else rows
    return row_numbers(distinct[:8].tolist(), len(distinct))


def build_frame(
    table: Table,
    formula: Formula,
    code_outcome: Callable[[Scope, Node], Numbers | Matrix],
    weights: Node | None = None,
    references: Mapping[str, str] | None = None,
    coding: Coding = Coding.TREATMENT,
    within: Mask | None = None,
) -> Frame:
    """`references` gives reference levels by variable label. Rows outside `within` count as missing."""
    scope = Scope(table)
    values = [
        code_outcome(scope, formula.outcome),
        *(column_value(scope, node) for node in formula.variables[1:]),
    ]
    counted = table.counted()
    complete = counted.copy() if within is None else counted & within
    undefined = {}
    plain = [table[node.name] for node in formula.variables if isinstance(node, Name)]
    gappy = {column.name for column in with_gaps(plain)}
    for node, value in zip(formula.variables, values, strict=True):
        if isinstance(node, Name) and node.name not in gappy:
            continue
        gaps = gaps_of(value)
        complete &= ~gaps
        if not isinstance(node, Name) and len(rows := _undefined_rows(table, node, gaps)):
            undefined[deparse(node)] = rows
    all_weights = None if weights is None else _weights(scope, weights, complete)
    if weights is not None and all_weights is not None:
        if len(rows := _undefined_rows(table, weights, np.isnan(all_weights))):
            undefined[deparse(weights)] = rows
        complete &= ~np.isnan(all_weights)
    used = complete if all_weights is None else complete & (all_weights > 0)
    if not used.any():
        raise UserError(_why_no_rows(table, formula, complete))

    terms = [*formula.terms, *(term for random in formula.random for term in random.terms)]
    in_terms = {index for term in terms for index in term}
    variables = [
        _learn(table, node, value, complete, references or {}, coding)
        if index in in_terms
        else Variable(node, deparse(node))
        for index, (node, value) in enumerate(zip(formula.variables, values, strict=True))
    ]
    coded = {i: design_values(values[i], variables[i].levels) for i in (0, *in_terms, *formula.offsets)}
    for index, numbers in coded.items():
        if not isinstance(variables[index].node, Name):
            _refuse_infinite(variables[index], numbers, used)
    rows, whole = table.cases(used), table.frequencies is None and bool(used.all())
    design = Design(code_terms(formula, variables, scope.memory), coded, rows, whole)
    return Frame(
        design,
        design.variable(0),
        None if all_weights is None else all_weights[rows],
        table.cases(counted & ~complete),
        table.cases(complete & ~used),
        undefined,
    )


def numeric_outcome(scope: Scope, node: Node) -> Numbers:
    table, value = scope.table, column_value(scope, node)
    if isinstance(value, Factor):
        if isinstance(node, Name) and table[node.name].kind is Kind.ORDINAL:
            raise ChoiceNeeded(
                f"The outcome {node.name} is ordinal, and in use as groups. To explain its scores, open its "
                "settings and use it as numbers.",
                f"--column-type {node.name}=numeric",
            )
        raise FormulaError(
            f"The outcome {deparse(node)} holds categories, and a linear model explains a number. "
            "Remove it and choose a numeric outcome; as a predictor, it then compares its groups. "
            "To explain the categories themselves, choose another kind of model, such as a logistic one.",
            node.span,
        )
    if not isinstance(value, Numbers):
        message = f"The outcome must be one column of numbers, and {deparse(node)} is not."
        raise FormulaError(message, node.span)
    return value


def column_value(scope: Scope, node: Node) -> Value:
    value = scope.evaluate(node)
    constant = isinstance(value, Items) or not (value.codes if isinstance(value, Factor) else value.data).ndim
    if constant or (isinstance(value, Matrix) and value.data.ndim < 2):
        raise FormulaError(f"{deparse(node)} is not a variable: it has no value for each row.", node.span)
    return value


def _undefined_rows(table: Table, node: Node, gaps: Mask) -> Ints:
    unexplained = gaps & table.included()
    for name in variable_names(node):
        if name in table and table[name].missing_count:
            unexplained &= ~table[name].missing()
    return np.flatnonzero(unexplained)


def _weights(scope: Scope, node: Node, complete: Mask) -> Floats:
    label, table, value = deparse(node), scope.table, column_value(scope, node)
    is_date = isinstance(node, Name) and table[node.name].kind is Kind.DATE
    if not isinstance(value, Numbers) or isinstance(value, Truths) or is_date:
        raise UserError(f"Weights must be numbers, and {label} is not numeric.")
    if isinstance(node, Name) and table[node.name].counts_cases:
        raise UserError(
            f"{label} already says how many cases each row stands for. Take it out of the weights."
        )
    if len(negative := np.flatnonzero(complete & (value.data < 0))):
        raise UserError(
            f"Weights cannot be negative, but {label} is below zero in {describe_rows(negative)}."
        )
    if len(infinite := np.flatnonzero(complete & np.isinf(value.data))):
        raise UserError(
            f"The weight {label} is infinite in {describe_rows(infinite)}, as a division by 0 is. Exclude "
            "those rows, such as the blanks of a calibration, or choose other weights."
        )
    return value.data


def _why_no_rows(table: Table, formula: Formula, complete: Mask) -> str:
    if complete.any():
        return "Every row has a weight of zero, so there is nothing to fit."
    if not table.case_count:
        return "There are no rows to fit: the data is empty, or every row is filtered out."
    names = [name for node in formula.variables for name in variable_names(node) if name in table]
    empty = [name for name in names if table[name].missing_count == table.row_count]
    cause = f" There are no values at all in {listed(empty)}." if empty else ""
    return f"No row has a value for every variable of the model.{cause}"


def _learn(
    table: Table, node: Node, value: Value, complete: Mask, references: Mapping[str, str], coding: Coding
) -> Variable:
    label = deparse(node)
    if isinstance(value, Matrix):
        return Variable(node, label, width=len(value.data))
    if not isinstance(value, Factor | Truths):
        return Variable(node, label)
    if isinstance(node, Name) and table[node.name].kind is Kind.IDENTIFIER:
        raise FormulaError(
            f"{label} names the rows: nearly every row has its own value, so it cannot be a predictor. "
            "If it really holds groups, change its type to categorical.",
            node.span,
        )
    factor = factor_of(value)
    levels = factor.levels
    if isinstance(value, Factor):
        counts = np.bincount(factor.codes[complete], minlength=len(levels))
        levels = tuple(levels[code] for code in np.flatnonzero(counts))
    refuse_case_conflicts(table, node, levels)
    if len(levels) < 2:
        message = f"{label} is “{levels[0]}” in every row used, so it has nothing to compare. Remove it."
        raise FormulaError(message, node.span)
    reference = levels.index(references[label]) if references.get(label) in levels else 0
    return Variable(node, label, levels, reference, coding)


def refuse_case_conflicts(table: Table, node: Node, levels: tuple[str, ...]) -> None:
    spellings: dict[str, list[str]] = {}
    for level in levels:
        spellings.setdefault(level.casefold(), []).append(level)
    for name in variable_names(node) if len(spellings) < len(levels) else ():
        if name in table and table[name].is_text and not table[name].keep_case:
            raise CaseConflict(name, [group for group in spellings.values() if len(group) > 1])


def _refuse_infinite(variable: Variable, numbers: Floats, used: Mask) -> None:
    infinite = np.flatnonzero(np.isinf(np.atleast_2d(numbers)).any(axis=0) & used)
    if len(infinite) and (exposure := exposure_in(variable.node)):
        raise FormulaError(
            f"The exposure {exposure} is 0 in {describe_rows(infinite)}, where nothing could be counted. "
            f"Leave those rows out: in Data ▸ Filter rows, keep {exposure} > 0.",
            variable.node.span,
        )
    if len(infinite):
        raise FormulaError(
            f"{variable.label} is infinite in {describe_rows(infinite)}, as the log of 0 or a division by 0 "
            "is. Exclude those rows or use another transformation.",
            variable.node.span,
        )
