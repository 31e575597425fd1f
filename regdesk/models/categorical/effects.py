"""What each predictor means, as changes in the chances of the categories."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints
from regdesk.formula.design import design_block, whole_design
from regdesk.formula.syntax import variable_names
from regdesk.models.categorical.model import CategoryModel, OrdinalModel
from regdesk.models.estimates import Estimates
from regdesk.results.result import Reading
from regdesk.results.wording import change, change_interval, number, percent, plain_name
from regdesk.support.errors import UserError

_MOST_READINGS = 10
_MOST_CATEGORIES_READ = 4
_MOST_ROWS = 5000
_MOST_GRADIENTS = 2_000_000


def effect_readings(model: CategoryModel) -> list[Reading]:
    if not model.model_df:
        return []
    places = _averaged_places(model)
    texts = list(itertools.islice(_sentences(model, places), _MOST_READINGS + 1))
    if len(texts) > _MOST_READINGS:
        texts[-1] = "The other predictors are not read here. Predict gives the chances at any values."
    rows = "the rows used" if len(places) == model.n else f"a random {len(places):,} of the rows used"
    several = len(model.schema.predictor_columns) > 1
    averaged = f" Each chance is an average over {rows}, with the other predictors as they are." * several
    return [
        Reading(text) for text in (f"What follows is association. It does not show cause.{averaged}", *texts)
    ]


def _averaged_places(model: CategoryModel) -> Ints:
    most = min(_MOST_ROWS, max(100, _MOST_GRADIENTS // (model.rank * len(model.categories))))
    if model.n <= most:
        return np.arange(model.n)
    return np.sort(np.random.default_rng(0).choice(model.n, most, replace=False))


@dataclass(frozen=True)
class _Step:
    words: str
    start: int
    end: int
    """Rows of the table that hold the two values, so that any function of them is defined."""


def _sentences(model: CategoryModel, places: Ints) -> Iterator[str]:
    schema = model.schema
    names = [name for name in schema.predictor_columns if name in model.table]
    held = {name: model.table[name].take(model.rows[places]) for name in names}
    weights = None if model.frame.weights is None else model.frame.weights[places]

    def chances(column: Column, row: int) -> Estimates:
        table = Table.of({**held, column.name: column.take(np.full(len(places), row))}.values())
        return model.average_chances(
            design_block(*whole_design(schema, table), slice(0, len(places))), weights
        )

    in_terms = {name for index in schema.predictors for name in variable_names(schema.variables[index].node)}
    for column in (model.table[name] for name in names if name in in_terms):
        for step in _steps(model, column):
            try:
                yield _reading(model, step, chances(column, step.start), chances(column, step.end))
            except UserError:
                yield f"{column.name} shares a term with other variables, so it cannot change by itself."


def _steps(model: CategoryModel, column: Column) -> Iterator[_Step]:
    """From the reference level to each other level, or from the lower quartile to the upper."""
    values, name = column.data[model.rows], column.name
    variables = [model.schema.variables[index] for index in model.schema.predictors]
    factors = [each for each in variables if each.levels and variable_names(each.node) == [name]]
    if column.is_text or any(len(each.levels) == len(np.unique(values)) for each in factors):
        rows = model.rows[np.unique(values, return_index=True)[1]].tolist()
        references = {each.levels[each.reference] for each in factors}
        start = next((row for row in rows if column.text(row) in references), rows[0])
        for row in rows:
            if row != start:
                yield _Step(
                    f"Where {name} is {column.text(row)} rather than {column.text(start)}", start, row
                )
        return
    ranks = [(model.n - 1) // 4, model.n - 1 - (model.n - 1) // 4]
    ends, span = np.argpartition(values, ranks)[ranks], " (its upper and lower quartiles)"
    if values[ends[0]] == values[ends[1]] or np.isin(values, (values.min(), values.max())).all():
        ends, span = np.array([values.argmin(), values.argmax()]), ""
    if values[ends[0]] < values[ends[1]]:
        start, end = model.rows[ends].tolist()
        low, high = _told_apart(column, start, end)
        yield _Step(f"Where {name} is {high} rather than {low}{span}", start, end)


def _told_apart(column: Column, *rows: int) -> list[str]:
    """The cells' texts, with long decimals rounded as far as still leaves them different."""
    texts = [column.text(row) for row in rows]
    if column.kind is not Kind.NUMERIC or not any("." in text and len(text) > 6 for text in texts):
        return texts
    roundings = ([number(column.data[row], digits) for row in rows] for digits in range(3, 16))
    return next((each for each in roundings if each[0] != each[1]), texts)


def _reading(model: CategoryModel, step: _Step, before: Estimates, after: Estimates) -> str:
    moved = replace(
        after,
        coordinates=100 * (after.coordinates - before.coordinates),
        predictions=100 * (after.values - before.values),
    )
    if math.isnan(moved.values[0]):
        return f"{step.words}, the data cannot give the chances: the predictors do not vary independently."
    if isinstance(model, OrdinalModel):
        read = [len(model.categories) - 1, 0]
    else:
        read = sorted(np.argsort(-np.abs(moved.values), kind="stable")[:_MOST_CATEGORIES_READ].tolist())
    low, high = moved.interval(model.spec.level)
    clauses = [
        f"“{model.categories[k]}” goes from {percent(before.values[k])} to {percent(after.values[k])}, "
        f"{change(moved.values[k], ' points')} {change_interval(model.spec.level, low[k], high[k])}"
        for k in read
    ]
    some = not isinstance(model, OrdinalModel) and len(read) < len(model.categories)
    doubt = " The data are also compatible with no difference." * bool(((low <= 0) & (high >= 0)).all())
    return (
        f"{step.words}, the chance that {plain_name(model.outcome_label)} is {'; that of '.join(clauses)}."
        f"{' The other categories move less.' * some}{doubt}"
    )
