"""The random terms meet the data. What the data cannot support is refused here, with the reason."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import inner_products, read_block
from regdesk.engine.mixed.structure import Structure
from regdesk.engine.mixed.system import Effects
from regdesk.formula.bars import with_random_terms
from regdesk.formula.deparse import deparse
from regdesk.formula.design import Design
from regdesk.formula.grouping import Grouping, random_design
from regdesk.formula.schema import INTERCEPT
from regdesk.formula.spec import ModelSpec
from regdesk.formula.terms import RandomTerm
from regdesk.models.random_effects import RandomColumns
from regdesk.results.result import ChangeModel, Offer, Refusal
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

MOST_COLUMNS = 12
MOST_VALUES = 300_000_000
_DEPENDENT = 1e-12
_USED_UP = 1e-9


class RandomSide:
    def __init__(self, spec: ModelSpec, table: Table, design: Design, has_residual: bool) -> None:
        """`has_residual` where each row also has an error whose variance is to be estimated."""
        self._spec, self._design, self._has_residual = spec, design, has_residual
        terms = list(design.schema.formula.random)
        by_names = {frozenset(term.names): term.names for term in reversed(terms)}
        found = Grouping.each_of(table, list(by_names.values()), design.rows, design.copies)
        groupings = dict(zip(by_names, found, strict=True))
        counts = [groupings[frozenset(term.names)].count for term in terms]
        if counts != sorted(counts, reverse=True):
            terms = [terms[place] for place in np.argsort(counts, kind="stable")[::-1]]
        self.columns, effects, seen = list[RandomColumns](), list[Effects](), Counter[str]()
        for term in terms:
            name, grouping = deparse(term.groups), groupings[frozenset(term.names)]
            columns, values = self._learnt(term, f"{name}.{seen[name]}" if seen[name] else name, grouping)
            seen[name] += 1
            self.columns.append(columns)
            effects.append(Effects(grouping.codes, grouping.count, values))
        if design.row_count * (design.width + sum(each.width for each in effects)) > MOST_VALUES:
            raise UserError(f"Rows times coefficients pass the limit of {MOST_VALUES:,} for a mixed model.")
        for (first, one), (second, other) in itertools.combinations(
            zip(self.columns, effects, strict=True), 2
        ):
            if one.count == other.count and first.grouping.lies_within(second.grouping):
                self._refuse_twins(first, second, np.vstack([one.columns, other.columns]))
        self.structure = Structure(effects)

    def _changed(self, label: str, term: RandomTerm, *instead: RandomTerm) -> Offer:
        formula = self._design.schema.formula
        terms = [new for each in formula.random for new in (instead if each == term else [each])]
        text = with_random_terms(self._spec.formula, [each.text(formula.variables) for each in terms])
        return Offer(label, ChangeModel(replace(self._spec, formula=text)))

    def _without(self, term: RandomTerm, grouping: Grouping) -> Offer:
        return self._changed(f"Leave out the groups of {grouping.title}", term)

    def _levels_only(self, term: RandomTerm) -> Offer:
        has_own = any(
            each.intercept and each.groups == term.groups and each != term
            for each in self._design.schema.formula.random
        )
        return self._changed(
            "Let only the levels differ", term, *[replace(term, terms=(), intercept=True)] * (not has_own)
        )

    def _learnt(self, term: RandomTerm, label: str, grouping: Grouping) -> tuple[RandomColumns, Floats]:
        title, design = grouping.title, random_design(self._design, term)
        if grouping.count < 2:
            raise Refusal(
                f"{title} is “{grouping.name_of(0)}” in every row used. It takes at least two groups, and "
                "better five or more, to tell how much groups differ.",
                [self._without(term, grouping)],
            )
        if grouping.count == design.row_count and self._has_residual:
            raise Refusal(
                f"Each {title} has only one row, so differences between the groups cannot be told from those "
                "between rows. Choose the variable that the repeated rows have in common, such as the animal "
                "or the person. If each has several columns of measurements, stack them first.",
                [self._without(term, grouping)],
            )
        if design.width > MOST_COLUMNS:
            raise Refusal(
                f"This lets {design.width:,} coefficients differ between the groups of {title}, and the "
                f"limit is {MOST_COLUMNS}.",
                [self._levels_only(term)],
            )
        block = read_block(design)
        for slope in design.schema.terms:
            if not grouping.varies_within(block[slope.columns.start : slope.columns.stop]):
                others = tuple(each for each in term.terms if not set(slope.variables) <= set(each))
                kept = [replace(term, terms=others)] if others or term.intercept else []
                raise Refusal(
                    f"{slope.label} never varies within one {title}, so no {title} has a slope of its own "
                    "for it.",
                    [self._changed(f"Use one slope for {slope.label}", term, *kept)],
                )
        if design.width > 1 and grouping.count * design.width >= design.row_count:
            raise Refusal(
                f"With about {design.row_count / grouping.count:.2g} rows for each {title} and "
                f"{design.width} coefficients of its own, every group would be fitted exactly. Slopes can "
                "differ only where the groups have more rows than that.",
                [self._levels_only(term)],
            )
        centres = block.mean(axis=1) * term.intercept
        centres[0] = 0
        block -= centres[:, None]
        if (whitener := _whitener(block)) is None:
            raise Refusal(
                f"The predictors whose slopes differ by {title} repeat one another, so those slopes cannot "
                "be told apart.",
                [self._levels_only(term)],
            )
        return RandomColumns(term, label, grouping, design, centres, whitener), whitener @ block

    def _refuse_twins(self, first: RandomColumns, second: RandomColumns, both: Floats) -> None:
        if _whitener(both) is not None:
            return
        later = second if len(second.names) <= len(first.names) else first
        if first.grouping is not second.grouping:
            raise Refusal(
                f"{first.grouping.title} and {second.grouping.title} divide the rows into the same groups, "
                "so their parts cannot be told apart. One of them is enough.",
                [self._without(later.term, later.grouping)],
            )
        shared = [name for name in first.names if name in second.names and name != INTERCEPT]
        raise Refusal(
            f"The model lets {'the slope of ' + listed(shared) if shared else 'the level'} differ between "
            f"the groups of {first.grouping.title} twice over. Slopes for categories already include the "
            "level.",
            [self._changed("Let it differ once", later.term)],
        )

    def refuse_used_up(self, basis: Floats, weights: Floats | None) -> None:
        """Where the predictors already give each group its own level or slope. `basis` is orthonormal."""
        for columns, effects in zip(self.columns, self.structure.terms, strict=True):
            if effects.count > len(basis):
                continue
            weighted = effects.columns if weights is None else effects.columns * weights
            reached = np.array([[effects.totals(line * each) for each in basis] for line in weighted])
            reached = reached.reshape(effects.width, -1)
            left = inner_products(weighted, effects.columns) - reached @ reached.T
            if np.linalg.eigvalsh(left)[0] < _USED_UP * float((weighted * effects.columns).sum()):
                raise self._used_up(columns)

    def _used_up(self, columns: RandomColumns) -> Refusal:
        grouping, schema = columns.grouping, self._design.schema
        text = (
            f"The predictors already tell all {counted(grouping.count, 'group')} of {grouping.title} apart, "
            "as where each treatment was given to just one group. Nothing is left to show how much groups "
            "differ by chance, so a treatment's effect cannot be told from its group's. That takes more "
            "groups."
        )
        if both := [name for name in columns.term.names if name in schema.predictor_columns]:
            text = (
                f"{listed(both)} cannot be both a predictor and the groups: as a predictor it already gives "
                "each group its own coefficient. Keep it as the groups if they are a sample of many possible "
                "ones, and as a predictor if you want to compare these very ones."
            )
        return Refusal(text, [self._without(columns.term, grouping)] * bool(both))


def _whitener(block: Floats) -> Floats | None:
    """What makes the lines orthogonal, with mean squares of 1. None where they are dependent."""
    with np.errstate(over="ignore", invalid="ignore"):
        products = inner_products(block, block) / block.shape[1]
    if not np.isfinite(products).all():
        raise UserError(
            "A predictor whose slope differs between groups has values too large to compute with."
        )
    sizes = np.sqrt(products.diagonal())
    if not sizes.all() or np.linalg.eigvalsh(scaled := products / np.outer(sizes, sizes))[0] < _DEPENDENT:
        return None
    return np.asarray(np.linalg.inv(np.linalg.cholesky(scaled)) / sizes, np.float64)


def smaller_sets(
    terms: Sequence[RandomTerm], term: RandomTerm
) -> list[tuple[tuple[int, ...], tuple[RandomTerm, ...]]]:
    """Each slope that can go by itself, or () for the whole term, with the terms that are then left."""

    def replaced(*instead: RandomTerm) -> tuple[RandomTerm, ...]:
        return tuple(new for each in terms for new in (instead if each == term else [each]))

    if len(term.terms) + term.intercept == 1:
        return [(term.terms[0] if term.terms else (), replaced())]
    free = [slope for slope in term.terms if not any(set(slope) < set(other) for other in term.terms)]
    return [
        (slope, replaced(replace(term, terms=tuple(each for each in term.terms if each != slope))))
        for slope in free
    ]
