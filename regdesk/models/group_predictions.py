"""A mixed model's predictions for groups that it has seen, for a typical group, and for a new one."""

from collections.abc import Mapping

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.blocks import row_blocks
from regdesk.formula.design import design_block, design_for
from regdesk.formula.grouping import Grouping
from regdesk.formula.schema import Schema
from regdesk.models.predictors import unbounded_predictor, values_in
from regdesk.models.random_effects import HasGroups
from regdesk.support.records import dataclass

UNKNOWN = -1
Memberships = Mapping[Grouping, Ints]
"""Each case's group, or UNKNOWN."""


def slope_variables(model: HasGroups) -> list[str]:
    """Those whose slopes differ between groups. They need not be among the predictors."""
    names = (name for part in model.parts for name in part.columns.design.schema.predictor_columns)
    return [name for name in dict.fromkeys(names) if name in model.table]


def group_variables(model: HasGroups) -> list[str]:
    return list(dict.fromkeys(column.name for each in model.groupings for column in each.columns))


def memberships(model: HasGroups, cases: Table) -> dict[Grouping, Ints]:
    """A known group also tells which groups it lies within, where those are not given."""
    found, everyone = {}, np.arange(cases.row_count)
    for grouping in model.groupings:
        found[grouping] = np.full(cases.row_count, UNKNOWN)
        if all(column.name in cases for column in grouping.columns):
            firsts = grouping.rows[grouping.first_places]
            seen = zip(*(values_in(each, firsts).tolist() for each in grouping.columns), strict=True)
            codes = {key: code for code, key in enumerate(seen)}
            given = zip(
                *(values_in(cases[each.name], everyone).tolist() for each in grouping.columns), strict=True
            )
            found[grouping] = np.array([codes.get(key, UNKNOWN) for key in given], np.intp)
    for inner, codes_of_inner in list(found.items()):
        for outer in found if (codes_of_inner >= 0).any() else ():
            if outer is not inner and inner.lies_within(outer):
                implied = outer.codes[inner.first_places[codes_of_inner]]
                found[outer] = np.where((found[outer] < 0) & (codes_of_inner >= 0), implied, found[outer])
    return found


def own_values(model: HasGroups, groups: Memberships, name: str) -> Floats | None:
    """Each case's group's own value of a variable, as an animal has its diet. NaN where there is none.

    None where no case has one.
    """
    found, values = None, values_in(model.table[name], model.rows)
    for grouping, codes in groups.items():
        if (codes >= 0).any() and not grouping.varies_within(values):
            own = np.where(codes >= 0, values[grouping.first_places[codes]], np.nan)
            found = own if found is None else np.where(np.isnan(found), own, found)
    return found


def _block(schema: Schema, cases: Table) -> Floats:
    """As `design_block` gives, for every case."""
    design = design_for(schema, cases, skip_unseen=True)
    block = np.full((design.width + 1, cases.row_count), np.nan)
    block[:, design.rows] = design_block(design, np.ones(design.row_count, bool), slice(0, design.row_count))
    return block


def _random_blocks(model: HasGroups, cases: Table) -> list[Floats]:
    for name in slope_variables(model):
        if name not in cases:
            held = unbounded_predictor(model, name)
            cases = cases.with_column(held.column(np.full(cases.row_count, held.typical)))
    return [_block(part.columns.design.schema, cases)[:-1] for part in model.parts]


def _shifts(model: HasGroups, blocks: list[Floats], groups: Memberships) -> Floats:
    total = np.zeros(blocks[0].shape[1])
    for part, block in zip(model.parts, blocks, strict=True):
        if (codes := groups.get(part.grouping)) is not None:
            total += np.where(codes < 0, 0, (part.effects[:, codes] * block).sum(axis=0))
    return total


def own_means(model: HasGroups, cases: Table, groups: Memberships) -> Floats:
    """With the effects of these groups, and no others."""
    typical = model.predict(_block(model.schema, cases), response=False)[""].values
    linear, link = typical + _shifts(model, _random_blocks(model, cases), groups), model.outcome_scale.link
    return link.mean(linear) if link else linear


@dataclass(frozen=True, eq=False)
class GroupPredictions:
    """On the scale of the link. A case's unknown groups are typical ones."""

    model: HasGroups
    linear: Floats
    errors: Floats
    """With the uncertainty of the known groups' effects."""
    df: Floats
    """Those of the typical group's prediction, which errs on the safe side."""
    of_new_groups: Floats
    """The variance that the unknown groups add, if they are new ones."""
    inestimable: Floats

    @staticmethod
    def of(model: HasGroups, cases: Table) -> "GroupPredictions":
        groups = memberships(model, cases)
        blocks = _random_blocks(model, cases)
        block = _block(model.schema, cases)
        typical = [
            model.predict(block[:, rows], response=False)[""]
            for rows in row_blocks(cases.row_count, len(block))
        ]
        linear, errors, df, inestimable = np.hstack(
            [[e.values, e.errors, e.df, e.inestimable] for e in typical]
        )
        linear += _shifts(model, blocks, groups)
        if any((codes >= 0).any() for codes in groups.values()):
            own, absorbed = model.effect_uncertainty([np.nan_to_num(each) for each in blocks], groups)
            coordinates = np.hstack([each.coordinates for each in typical]) - absorbed
            errors = np.sqrt(model.covariance.errors(coordinates) ** 2 + own) + 0 * linear
        added = [
            np.where(groups[part.grouping] < 0, part.variances_at(each), 0)
            for part, each in zip(model.parts, blocks, strict=True)
        ]
        return GroupPredictions(model, linear, errors, df, np.sum(added, axis=0), inestimable)

    def lines(self, weights: Floats) -> Floats:
        """On the outcome's scale: values, errors, and the ends of the confidence and prediction intervals.

        The last is for one new case of these weights. For chances and counts it is for a new group's mean.
        """
        model, link = self.model, self.model.outcome_scale.link
        spread = np.sqrt(self.errors**2 + self.of_new_groups + model.case_variances(weights))
        ends = np.array(
            [
                *model.interval(self.linear, self.errors, self.df),
                *model.interval(self.linear, spread, self.df),
            ]
        )
        if not link:
            return np.array([self.linear, self.errors, *ends])
        return np.array([link.mean(self.linear), self.errors * link.slope(self.linear), *link.mean(ends)])
