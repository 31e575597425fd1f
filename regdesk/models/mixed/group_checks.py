"""Are there enough groups, and are their effects normal, with none far from the rest?"""

from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.distributions import t_p_value
from regdesk.engine.shape import SHAPIRO_WILK_SIZES, shapiro_wilk
from regdesk.models.diagnostics import normal_scores
from regdesk.models.group_plots import caterpillar
from regdesk.models.mixed.model import MixedModel
from regdesk.models.random_effects import RandomPart
from regdesk.models.random_words import effect_name
from regdesk.results.advice import advice
from regdesk.results.checks import Check, Verdict, qualified, weigh
from regdesk.results.plots import Axis, Ink, Link, Plot, Points, Rule
from regdesk.results.result import Offer, SelectRows
from regdesk.results.wording import bounded, number, percent
from regdesk.support.records import dataclass

_FEWEST_GROUPS, _FEWEST_FOR_SHAPE = 5, 8
_W_THAT_MATTERS = 0.9
"""Lower than for residuals: groups are few, and W for 15 normal values is often under 0.95."""
_SHARE_THAT_MATTERS = 0.1
_LEAST_INFORMED = 1e-6


@dataclass(frozen=True, eq=False)
class _Effect:
    """One way in which groups differ, with each group's in its own standard deviations."""

    part: RandomPart
    place: int
    groups: Ints
    scores: Floats

    @property
    def text(self) -> str:
        return f"{effect_name(self.part, self.place)} by {self.part.grouping.title}"

    @property
    def studentised(self) -> Floats:
        """Each against the spread of the others."""
        count, squares = len(self.scores), np.square(centred := self.scores - self.scores.mean())
        others = np.maximum(squares.sum() - squares * count / (count - 1), 1e-12 * squares.sum()) / (
            count - 2
        )
        return np.asarray(centred / np.sqrt(others * (count - 1) / count))

    def plot(self, model: MixedModel) -> Plot:
        x, y = np.full((2, self.part.grouping.count), np.nan)
        x[self.groups], y[self.groups] = (
            normal_scores(len(self.groups))[np.argsort(np.argsort(self.scores))],
            self.scores,
        )
        codes = self.part.grouping.codes
        layers = Rule(slope=1.0, colour=Ink.FIT), Points(x[codes], y[codes], model.rows)
        return Plot(
            f"Normal Q-Q of the {self.text} ({model.name})",
            Axis("Normal quantile"),
            Axis("Standardised effect"),
            layers,
        )


def _effects(model: MixedModel, fewest: int) -> list[_Effect]:
    """At the middle of the data, so that no origin matters."""
    found = []
    for part, covariances in zip(model.parts, model.whitened_covariances, strict=True):
        for place, prior in enumerate(np.square(part.factor).sum(axis=1)):
            spreads = prior - covariances[place, place]
            groups = np.flatnonzero(spreads > _LEAST_INFORMED * prior)
            if len(groups) >= fewest and np.ptp(
                scores := part.means[place, groups] / np.sqrt(spreads[groups])
            ):
                found.append(_Effect(part, place, groups, scores))
    return found


def unusual_groups(model: MixedModel) -> Check:
    name, plot = "Unusual groups", partial(caterpillar, model, 0, 0)
    if not (effects := _effects(model, _FEWEST_GROUPS)):
        if model.groupings[0].count < _FEWEST_GROUPS:
            return Check(
                name,
                Verdict.UNKNOWN,
                "too few groups",
                "With so few groups, none can be called unusual.",
                plot,
            )
        return Check(
            name,
            Verdict.FINE,
            "no group differs",
            "The groups differ no more than chance would make them.",
            plot,
        )

    def farthest(effect: _Effect) -> tuple[float, float, int]:
        distances = np.abs(effect.studentised)
        if model.is_discrete:
            # Few events give few distinct effects, whose spread says little.
            distances = np.minimum(distances, 1.5 * np.abs(effect.scores))
        at, count = int(distances.argmax()), len(distances)
        return float(t_p_value(distances[at], count - 2)) * count * len(effects), float(distances[at]), at

    effect = min(effects, key=farthest)
    p_value, distance, at = farthest(effect)
    share, grouping = float(effect.scores[at] ** 2 / np.square(effect.scores).sum()), effect.part.grouping
    verdict, size = weigh(p_value, share >= _SHARE_THAT_MATTERS), f"farthest is {number(distance, 2)} SD out"
    plot = partial(caterpillar, model, list(model.parts).index(effect.part), effect.place)
    if verdict is Verdict.FINE:
        return Check(
            name,
            verdict,
            size,
            f"Among {len(effect.groups):,} groups, chance can put one that far from the rest.",
            plot,
        )
    group = int(effect.groups[at])
    named, rows = f"{grouping.title} {grouping.name_of(group)}", model.rows[grouping.codes == group]
    finding = (
        f"The {effect_name(effect.part, effect.place)} of {named} lies {number(distance, 2)} standard "
        f"deviations from the others', and makes up {percent(share)} of their variation."
    )
    meaning = advice(
        "Check its rows for slips, and whether your conclusions hold without it. Do not drop a group only "
        "because it is unusual."
    )
    without = {"model": model.spec.id, "rows": model.table.row_ids[np.unique(rows)].tolist()}
    offers = [
        Offer(f"Select the rows of {named}", SelectRows(rows)),
        Offer("Compare the fit without it", Link("without-rows", without)),
    ]
    return Check(name, verdict, size, qualified(verdict, finding, meaning), plot, offers=offers)


def normal_groups(model: MixedModel) -> Check:
    """Of a linear model. The effects behind chances and small counts are too coarse to show their shape."""
    name = "Normality of the groups"
    if not (effects := _effects(model, _FEWEST_FOR_SHAPE)):
        explanation = "The groups are too few, or differ too little, for their effects to show a shape."
        return Check(
            name, Verdict.UNKNOWN, "nothing to judge by", explanation, partial(caterpillar, model, 0, 0)
        )
    shapes = {
        each: shapiro_wilk(each.scores[:: 1 + len(each.scores) // SHAPIRO_WILK_SIZES.stop])
        for each in effects
    }
    effect = min(effects, key=lambda each: shapes[each][1])
    (w, p_value), plot = shapes[effect], partial(effect.plot, model)
    verdict, size = weigh(p_value * len(effects), w <= _W_THAT_MATTERS), f"Shapiro-Wilk W {bounded(w)}"
    if verdict is Verdict.FINE:
        return Check(name, verdict, size, "The groups' effects are compatible with a normal curve.", plot)
    consequence = (
        "The coefficients' tests suffer little, but intervals for variances and for new groups may mislead. "
        "A predictor that tells the groups apart may be missing."
    )
    return Check(
        name,
        verdict,
        size,
        qualified(verdict, f"The {effect.text} is not spread like a normal curve.", consequence),
        plot,
    )


def enough_groups(model: MixedModel) -> Check:
    name, grouping = "Enough groups", model.coarsest
    place = next(at for at, part in enumerate(model.parts) if part.grouping is grouping)
    size, plot = f"{grouping.count:,} groups by {grouping.title}", partial(caterpillar, model, place, 0)
    if grouping.count < _FEWEST_GROUPS:
        text = (
            f"With {grouping.count} groups of {grouping.title}, how much they differ is hardly known, and "
            "often comes out as zero."
            + advice(" If only these very groups matter, make the variable a predictor instead.")
        )
        return Check(name, Verdict.UNSURE, size, text, plot)
    return Check(name, Verdict.FINE, size, "There are enough groups for the tests of the coefficients.", plot)
