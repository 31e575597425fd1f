"""Groups that a model ignores: what to say of them, what to offer, and their plot."""

import math
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.engine.arrays import Ints
from regdesk.engine.grouping import Likeness
from regdesk.formula.deparse import deparse
from regdesk.formula.spec import LINEAR
from regdesk.formula.syntax import Name, call, joined
from regdesk.models.checks.group_candidates import group_count
from regdesk.models.checks.mixed_offer import MixedOffers, mixed_offers
from regdesk.models.interfaces import HasDiagnostics
from regdesk.models.projection import ProjectionModel
from regdesk.results.checks import Verdict
from regdesk.results.plots import Axis, Ink, Intervals, Line, Plot, Points, Rule
from regdesk.results.result import AddModel, ChangeModel, Offer
from regdesk.results.wording import number, plain_name
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

ALARM_LEVEL = 0.005
FEWEST_TO_CLUSTER = 10
_MOST_NAMED_ON_AXIS, _MOST_MARKED, _MOST_AS_PREDICTOR = 30, 500, 200


@dataclass(frozen=True, eq=False)
class Grouping:
    """A variable that groups the rows, and what allowing for its groups would do."""

    model: ProjectionModel
    column: Column
    groups: Ints
    likeness: Likeness
    verdict: Verdict
    coefficient: str
    factor: float
    """What the standard error of `coefficient`, the one most affected, would be multiplied by. NaN where
    the groups are plain to see, and this model gives no fair measure of it."""
    effects_differ: bool
    """Between the groups. Giving each group its own level would not allow for that."""

    @property
    def count(self) -> int:
        return group_count(self.column, self.model.rows, self.groups)

    @property
    def size(self) -> str:
        if math.isnan(self.factor):
            return f"rows come in groups of {self.column.name}"
        return f"groups of {self.column.name}: standard error × {number(self.factor, 2)}"

    @property
    def finding(self) -> str:
        name = self.column.name
        likeness = (
            f"The effects differ from one {name} to another"
            if name in self.model.schema.predictor_columns
            else f"Rows with the same {name} resemble each other"
        )
        text = f"{likeness} ({self.count:,} groups), and the model takes all rows as independent."
        if math.isnan(self.factor):
            return text
        return (
            f"{text} Allowing for that, the standard error of {plain_name(self.coefficient)} would be about "
            f"{number(self.factor, 2)} times as large."
        )

    @property
    def consequence(self) -> str:
        effect = (
            "The p-values and intervals cannot be trusted: some p-values are too small, and those of effects "
            "within groups can be too large."
            if self.factor > 1 or self.effects_differ or math.isnan(self.factor)
            else "Tests miss differences that are there."
        )
        if self._mixed.question:
            return f"{effect} A mixed model puts that right. {self._mixed.question}"
        return f"{effect} {self.offers[0].label} to put that right."

    @cached_property
    def _mixed(self) -> MixedOffers:
        return mixed_offers(self.model, self.column.name, self.effects_differ)

    @cached_property
    def offers(self) -> list[Offer]:
        return [*self._mixed.offers, *self._without_mixing()]

    def _without_mixing(self) -> list[Offer]:
        spec, name = self.model.spec, self.column.name
        cluster = Offer(f"Cluster the errors by {name}", ChangeModel(replace(spec, cluster=name)))
        if self.likeness.holds_a_predictor or self.effects_differ or self.count > _MOST_AS_PREDICTOR:
            return [cluster]
        outcome, predictors = self.model.schema.formula.tree.operands
        term = Name(name) if self.column.used_as is Kind.CATEGORICAL else call("factor", Name(name))
        formula = deparse(joined("~", [outcome, joined("+", [predictors, term])]))
        add = Offer(f"Add {name} as a predictor", AddModel(replace(spec, formula=formula)))
        if self.count < FEWEST_TO_CLUSTER:
            return [add]
        # Among many small groups some have one outcome only, and their own levels would be infinite.
        return [cluster, add] if spec.kind == LINEAR else [cluster]

    def plot(self, model: HasDiagnostics) -> Plot:
        return residuals_by_group(model, self.column, self.groups)


def residuals_by_group(model: HasDiagnostics, column: Column, groups: Ints) -> Plot:
    """Groups in order of their mean residual."""
    shown = model.diagnostic_residuals
    owners, residuals = groups[shown.places], shown.values
    count = int(groups.max()) + 1
    means = np.bincount(owners, residuals, count) / np.maximum(np.bincount(owners, minlength=count), 1)
    order = np.argsort(means)
    places = np.argsort(order).astype(np.float64)
    axis = Axis(f"{column.name}, in order of mean residual")
    if len(means) <= _MOST_NAMED_ON_AXIS:
        rows = model.rows[np.unique(groups, return_index=True)[1]]
        axis = Axis(column.name, tuple(column.text(int(row)) for row in rows[order]))
    # The means of many groups would run together in any case.
    marks = (
        Line(places[order], means[order])
        if count > _MOST_MARKED
        else Intervals(places, means, means, means, upright=True, colour=Ink.FIT)
    )
    layers = (Rule(), Points(places[owners], residuals, model.rows[shown.places]), marks)
    return Plot(f"Residuals by {column.name} ({model.name})", axis, Axis(shown.name), layers)
