"""The caterpillar plot: one effect of every group, in order, with its interval."""

import numpy as np

from regdesk.engine.distributions import normal_quantile
from regdesk.models.random_effects import HasGroups
from regdesk.models.random_words import effect_name
from regdesk.results.plots import Axis, Ink, Intervals, Plot, Points, Rule
from regdesk.support.phrases import capitalised

_MOST_NAMED = 30
_MOST_WHISKERS = 500


def caterpillar(model: HasGroups, part_place: int, place: int) -> Plot:
    """A group's dot stands for all its rows, so choosing it selects them."""
    part = model.parts[part_place]
    grouping, effects, name = part.grouping, part.effects[place], effect_name(part, place)
    margins = normal_quantile((1 + model.spec.level) / 2) * model.effect_errors(part_place)[place]
    is_named = grouping.count <= _MOST_NAMED
    # Names run down the axis, and numbers up.
    order = np.argsort(-effects if is_named else effects, kind="stable")
    ranks = np.asarray(np.argsort(order) + (not is_named), np.float64)
    shown = order[:: 1 + (grouping.count - 1) // _MOST_WHISKERS]
    layers = (
        Rule(slope=np.inf),
        Intervals(
            ranks[shown],
            effects[shown],
            (effects - margins)[shown],
            (effects + margins)[shown],
            colour=Ink.FIT,
        ),
        Points(effects[grouping.codes], ranks[grouping.codes], model.rows, colour=Ink.FIT),
    )
    y = (
        Axis(grouping.title, tuple(map(grouping.name_of, order.tolist())))
        if is_named
        else Axis(f"{grouping.title}, in order")
    )
    x = Axis(f"Difference from the typical {name}" + f" ({model.link_scale})" * bool(model.link_scale))
    return Plot(f"{capitalised(name)} by {grouping.title} ({model.name})", x, y, layers)
