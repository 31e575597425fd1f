"""From a formula and its data to the chained equations, and from their draws back to columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.imputation.chain import Chain, Predictor, dummies
from regdesk.formula.design import design_block, whole_design
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import Frame, expand_for
from regdesk.formula.parser import parse
from regdesk.formula.schema import Schema
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Group, Name, Node, substitute, variable_names
from regdesk.formula.values import gaps_of, numbers_of
from regdesk.models.logged_outcome import logarithm_of
from regdesk.models.model import ModelKind
from regdesk.models.pooling.imputations import Filling, Imputations
from regdesk.models.pooling.variables import WorkingScale, with_values
from regdesk.models.predictors import values_in
from regdesk.models.requirements import require_no_aliases, require_residuals
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

MOST_ROWS, MOST_LINES, MOST_CATEGORIES, MOST_VALUES = 200_000, 150, 20, 20_000_000
_SPARE_ROWS = 3
_SAFE_MAGNITUDE = 1e50
"""The square of a product of three such values is still a number."""
_MOST_STARTS = 20


def names_in(nodes: Sequence[Node], table: Table) -> list[str]:
    return [*dict.fromkeys(name for node in nodes for name in variable_names(node) if name in table)]


def learnt_from(table: Table, nodes: Sequence[Node]) -> dict[str, Any]:
    """`scale`, `poly` and the like learn from the observed values, so that every imputation codes alike."""
    scope = Scope(table)
    for node in nodes:
        scope.evaluate(node)
    return scope.memory


def impute(kind: ModelKind, spec: ModelSpec, table: Table, count: int) -> Imputations:
    """`kind` and `spec` are those of the model without imputation."""
    if table.case_count > MOST_ROWS:
        raise UserError(f"Imputation takes at most {MOST_ROWS:,} rows, and there are {table.case_count:,}.")
    return _Imputer(kind, spec, table).imputations(count)


class _Imputer:
    def __init__(self, kind: ModelKind, spec: ModelSpec, table: Table) -> None:
        self._kind, self._spec = kind, spec
        self._random = np.random.default_rng(spec.imputation_seed)
        formula = expand_for(spec.formula, table)
        self._outcome = formula.outcome
        weights = [spec.weight_node] if spec.weight_node else []
        names = names_in([*formula.variables, *weights, formula.tree], table)
        self._table = replace(table, columns=tuple(table[name] for name in names))
        self._memory = learnt_from(self._table, formula.variables)
        self._helpers = [table[name] for name in spec.helpers if name not in names]
        _refuse_helpers(self._helpers, names)
        _refuse_extremes([*self._table.columns, *self._helpers], table.counted())
        # What the weights are made from is never imputed, nor is an outcome that cannot be drawn.
        self._outcome_names, fixed = names_in([self._outcome], table), names_in(weights, table)
        predictors = names_in(formula.variables[1:], table)
        self._derived = _derived(self._table, predictors)
        self._derived_memory = learnt_from(replace(self._table, excluded=None), [*self._derived.values()])
        self._predictors = [name for name in predictors if name not in self._derived]
        is_drawn = self._can_draw_outcome() and not {*self._outcome_names} & {*predictors, *fixed}
        self._gappy = [name for name in self._predictors if name not in (*fixed, *self._outcome_names)]
        self._gappy += self._outcome_names * is_drawn
        self._start, self._frame = self._first_frame()
        self._rows = self._frame.design.rows
        self._schema = replace(self._frame.design.schema, memory=self._memory)
        self._scales = [WorkingScale.of(table[name], self._rows, self._schema) for name in self._predictors]

    def _can_draw_outcome(self) -> bool:
        """A row that lacks any other outcome is left out, which costs the coefficients nothing."""
        if len(self._outcome_names) != 1:
            return False
        kind, column = self._kind, self._table[self._outcome_names[0]]
        if isinstance(self._outcome, Name):
            return "event" not in kind.settings or bool(kind.events(column) and not self._spec.weights)
        logarithm = None if kind.links else logarithm_of(self._outcome)
        return logarithm is not None and logarithm.label == column.name

    def _first_frame(self) -> tuple[Table, Frame]:
        """The gaps are filled at random, and again wherever that leaves the formula undefined."""
        table, start = self._table, self._table
        rows = table.counted() & ~np.all(
            [each.missing() for each in (*table.columns, *self._helpers)], axis=0
        )
        waiting = rows
        for _ in range(_MOST_STARTS):
            for column in (table[name] for name in self._gappy):
                donors = column.data[rows & ~column.missing()]
                if not len(donors):
                    raise UserError(f"{column.name} has no values at all, so none can be imputed.")
                if len(gaps := np.flatnonzero(waiting & column.missing())):
                    drawn = self._random.choice(donors, len(gaps))
                    start = start.with_column(with_values(start[column.name], gaps, drawn))
            for name, values in self._derived_values(start).items():
                gaps = np.flatnonzero(rows & table[name].missing())
                start = start.with_column(with_values(table[name], gaps, values[gaps]))
            frame = self._kind.frame_for(start, self._spec, rows)
            waiting = np.isin(np.arange(len(rows)), np.concatenate([np.zeros(0), *frame.undefined.values()]))
            if not (waiting := waiting & rows).any():
                break
        return start, frame

    def _derived_values(self, table: Table, names: Sequence[str] | None = None) -> dict[str, Floats]:
        scope = Scope(table, self._derived_memory)
        chosen = self._derived if names is None else [name for name in names if name in self._derived]
        return {name: numbers_of(scope.evaluate(self._derived[name])) for name in chosen}

    def _lines_at(self, part: Schema, sources: Sequence[int], values_of: Callable[[int], Floats]) -> Floats:
        columns = []
        for index in sources:
            column, values = self._scales[index].column, self._scales[index].own(values_of(index))
            data = values.astype(np.int32) if column.is_text else values
            columns.append(Column(column.name, column.used_as, data, column.levels))
        table = Table.of(columns)
        for name, values in self._derived_values(table, part.predictor_columns).items():
            table = table.with_column(Column.numeric(name, values))
        design, defined = whole_design(part, table)
        return design_block(design, defined, slice(0, design.row_count))

    def _sources(self, nodes: Sequence[Node]) -> list[int]:
        """The predictors from which these expressions are made."""
        direct = [self._derived.get(name, Name(name)) for name in names_in(nodes, self._table)]
        return [self._predictors.index(name) for name in names_in(direct, self._table)]

    def _predictor(self, index: int) -> Predictor:
        schema, scale = self._schema, self._scales[index]
        nodes = {term: [schema.variables[each].node for each in term.variables] for term in schema.terms}
        terms = [term for term in schema.terms if index in self._sources(nodes[term])]
        part = schema.only(terms, False, schema.formula.offsets)
        sources = sorted({index, *self._sources([*map(Name, part.predictor_columns)])})
        is_plain = all(nodes[term] == [Name(scale.column.name)] for term in terms) and not scale.is_logged

        def as_it_is(values_of: Callable[[int], Floats]) -> Floats:
            values = scale.own(values_of(index))
            return np.array([values, np.zeros(len(values))])

        # Building a design for each draw would take a fifth of the time.
        is_a_line = is_plain and len(terms) == 1 and not (len(scale.categories) or schema.formula.offsets)
        return Predictor(
            scale.working(values_in(scale.column, self._rows)),
            len(scale.categories),
            [*(column for term in terms for column in term.columns), -1],
            as_it_is if is_a_line else partial(self._lines_at, part, sources),
            is_plain,
        )

    def _helper_lines(self) -> list[Floats]:
        lines: list[Floats] = []
        for column in self._helpers:
            values = values_in(column, self._rows)
            if np.isnan(values).all():
                raise UserError(f"The helper {column.name} has no values in the rows used. Leave it out.")
            scale = WorkingScale.of(column, self._rows, self._schema)
            _refuse_many_categories(column, len(scale.categories))
            lines += [*dummies(scale.working(values), len(scale.categories))] * (len(scale.categories) != 1)
        return lines

    def _check_size(self, predictors: Sequence[Predictor], helpers: Sequence[Floats], count: int) -> None:
        of_predictors = sum(max(each.levels - 1, 1) for each in predictors)
        width = max(len(self._schema.names), of_predictors + 1) + len(helpers)
        if width > MOST_LINES:
            raise UserError(
                f"Imputation takes at most {MOST_LINES} coefficients, counting those of the helpers, and "
                f"this needs {width:,}."
            )
        gaps = 0
        for column in (*(self._table[name] for name in self._gappy), *self._helpers):
            lacking = int(column.missing()[self._rows].sum())
            if (known := len(self._rows) - lacking) < width + _SPARE_ROWS:
                raise UserError(
                    f"{column.name} has {counted(known, 'value')}, too few to impute with an equation of "
                    f"{counted(width, 'coefficient')}. Use fewer predictors or helpers."
                )
            gaps += lacking
        if gaps * count > MOST_VALUES:
            raise UserError(
                f"{count:,} imputations of {gaps:,} gaps pass the limit of {MOST_VALUES:,} imputed values. "
                "Use fewer imputations."
            )
        for scale, predictor in zip(self._scales, predictors, strict=True):
            if np.isnan(predictor.values).any():
                _refuse_many_categories(scale.column, predictor.levels)

    def imputations(self, count: int) -> Imputations:
        rows, frame = self._rows, self._frame
        used = np.isin(np.arange(self._table.row_count), rows)
        if not any(column.missing()[rows].any() for column in self._table.columns):
            return Imputations(self._table, used, count, {})
        predictors, helpers = [*map(self._predictor, range(len(self._scales)))], self._helper_lines()
        self._check_size(predictors, helpers, count)
        self._check_model()
        lacks_outcome = gaps_of(Scope(self._table).evaluate(self._outcome))[rows] if self._is_drawn else False
        weights = frame.weights_or_ones
        outcome = self._kind.outcome_equation(
            self._spec, np.where(lacks_outcome, np.nan, frame.observed), weights
        )
        start = [each.working(values_in(self._start[each.column.name], rows)) for each in self._scales]
        design = design_block(*whole_design(self._schema, self._start), slice(0, len(used)))[:, rows]
        drawn = Chain(self._random, predictors, start, design, outcome, helpers).imputations(count)
        *of_predictors, outcomes = (np.array(each) for each in zip(*drawn, strict=True))
        fillings = {
            scale.column.name: Filling(self._gaps(scale.column), scale.own(values), len(scale.categories) > 0)
            for scale, values in zip(self._scales, of_predictors, strict=True)
            if values.size
        }
        if outcomes.size:
            fillings = {self._outcome_names[0]: self._outcome_filling(outcomes), **fillings}
        return self._with_derived(Imputations(self._table, used, count, fillings))

    @property
    def _is_drawn(self) -> bool:
        return bool({*self._outcome_names} & {*self._gappy})

    def _check_model(self) -> None:
        """What is wrong with the model itself is said before the long work."""
        frame = self._frame
        fit = self._kind.fit(self._kind, self._spec, self._start, frame)
        require_no_aliases(fit, "Imputations")
        require_residuals(fit, "impute from")
        # Random fillings hide an exact relation, such as a total beside its parts. The complete rows show it.
        try:
            complete = self._kind.fitted_to(self._table, self._spec)
        except UserError:
            return
        if complete.n >= len(complete.names) + _SPARE_ROWS:
            require_no_aliases(complete, "Imputations")
            require_residuals(complete, "impute from")

    def _gaps(self, column: Column) -> Ints:
        return self._rows[column.missing()[self._rows]]

    def _outcome_filling(self, drawn: Floats) -> Filling:
        column = self._table[self._outcome_names[0]]
        if logarithm := logarithm_of(self._outcome):
            return Filling(self._gaps(column), logarithm.undone(drawn), False)
        if "event" not in self._kind.settings:
            return Filling(self._gaps(column), drawn, False)
        # An event or a non-event takes the value of an observed row of the same sort.
        known: Mask = ~column.missing()[self._rows]
        values, filled = values_in(column, self._rows), np.empty(drawn.shape)
        for code in np.unique(drawn):
            donors = values[known & (self._frame.observed == code)]
            filled[drawn == code] = self._random.choice(donors, int((drawn == code).sum()))
        return Filling(self._gaps(column), filled, True)

    def _with_derived(self, found: Imputations) -> Imputations:
        gaps = {name: rows for name in self._derived if len(rows := self._gaps(self._table[name]))}
        lines: dict[str, list[Floats]] = {name: [] for name in gaps}
        for number in range(found.count if gaps else 0):
            for name, values in self._derived_values(found.completed(number), [*gaps]).items():
                lines[name].append(values[gaps[name]])
        more = {name: Filling(gaps[name], np.array(each), False) for name, each in lines.items()}
        return replace(found, fillings={**found.fillings, **more})


def _derived(table: Table, predictors: Sequence[str]) -> dict[str, Node]:
    """Numbers computed from other predictors alone, such as a product. They follow what is imputed."""

    def spelt_out(name: Name) -> Node:
        column = table[name.name] if name.name in predictors else None
        if column is None or not column.expression or column.kind is not Kind.NUMERIC:
            return name
        tree = parse(column.expression)
        sources = {*variable_names(tree)}
        is_derived = sources and sources <= {*predictors} - {name.name}
        return Group(substitute(tree, spelt_out)) if is_derived else name

    return {name: node for name in predictors if (node := spelt_out(Name(name))) != Name(name)}


def _refuse_helpers(helpers: Sequence[Column], names: Sequence[str]) -> None:
    for column in helpers:
        sources = variable_names(parse(column.expression)) if column.expression else []
        if own := [name for name in sources if name in names]:
            raise UserError(
                f"The helper {column.name} is computed from {listed(own)}, so it knows nothing more about "
                "the gaps. Leave it out."
            )


def _refuse_extremes(columns: Sequence[Column], rows: Mask) -> None:
    for column in (each for each in columns if not each.is_text):
        largest = np.abs(column.data[rows & ~column.missing()]).max(initial=0)
        if largest and not 1 / _SAFE_MAGNITUDE < largest < _SAFE_MAGNITUDE:
            raise UserError(
                f"The values of {column.name} are too large or too small to impute with. Look for a slip, or "
                "change its unit."
            )


def _refuse_many_categories(column: Column, count: int) -> None:
    if count > MOST_CATEGORIES:
        raise UserError(
            f"{column.name} has {count:,} categories, and imputation takes at most {MOST_CATEGORIES}. Merge "
            "some, or leave it out."
        )
