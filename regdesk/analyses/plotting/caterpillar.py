"""Each group's own level and slopes, as lme4's `ranef` and its dot plot."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.models.group_plots import caterpillar
from regdesk.models.r_code import model_name
from regdesk.models.random_effects import HasGroups
from regdesk.models.random_words import effect_name
from regdesk.results.plots import PlotGrid
from regdesk.results.result import Field, Layout, Note, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import level_text, number


def compute(table: Table, model: HasGroups) -> Result:
    places = [(at, place) for at, part in enumerate(model.parts) for place in range(len(part.factor))]
    plots = tuple(caterpillar(model, *each) for each in places)
    level = level_text(model.spec.level)
    parts = [
        RCall(f"lattice::dotplot(lme4::ranef({model_name(model)}))"),
        plots[0]
        if len(plots) == 1
        else PlotGrid(f"The groups' own effects, with {level} intervals ({model.name})", plots, 2),
        _table(model),
        Note(
            f"Each effect is drawn towards zero as far as its group's rows are few. The {level} intervals "
            "take the coefficients and variances as known, and are no test of one group against another."
        ),
        *map(Reading, _readings(model)),
    ]
    return Result(f"The groups' own effects in {model.name}", parts)


def _table(model: HasGroups) -> ResultTable:
    lines = [
        (part.columns.label, term, part.grouping.name_of(group))
        for part in model.parts
        for term in part.columns.names
        for group in range(part.grouping.count)
    ]
    labels = zip(("group", "term", "level"), zip(*lines, strict=True), strict=True)
    fields = (
        *(Field(key, None, values, Role.TEXT) for key, values in labels),
        Field("estimate", None, np.concatenate([part.effects.ravel() for part in model.parts])),
        Field(
            "std.error",
            None,
            np.concatenate([model.effect_errors(at).ravel() for at in range(len(model.parts))]),
        ),
    )
    return ResultTable("effects", "The groups' own effects", fields, Layout.HIDDEN)


def _readings(model: HasGroups) -> Iterator[str]:
    for part in model.parts:
        for place, effects in enumerate(part.effects):
            name, title = effect_name(part, place), part.grouping.title
            if not effects.any():
                yield (
                    f"The {name} differs by {title} no more than chance would make it, so every effect is "
                    "zero."
                )
                continue
            low, high = (
                f"{part.grouping.name_of(int(at))} ({number(effects[at])})"
                for at in (effects.argmin(), effects.argmax())
            )
            yield f"Beside the typical {name}, the lowest {title} is {low} and the highest is {high}."


ANALYSIS = Analysis(
    "caterpillar",
    "Caterpillar plot",
    "How far each group's level and slopes lie from the typical ones, in order, with intervals.",
    "Plots",
    240,
    (ModelChoice(),),
    compute,
    needs=HasGroups,
)
