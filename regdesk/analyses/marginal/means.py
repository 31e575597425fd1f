"""emmeans' estimated marginal means and Tukey's comparisons; with an interaction, its simple slopes too."""

from collections.abc import Iterator

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.marginal.margin_plots import interaction_plot
from regdesk.analyses.marginal.margin_words import means_words
from regdesk.analyses.marginal.margins import Margins
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.marginal.simple_slopes import (
    chosen_predictor,
    interacting_number,
    slope_parts,
    split_by,
)
from regdesk.analyses.options import Flag, ModelChoice
from regdesk.analyses.predicting.given_values import Cells, PredictorChoice, TypedValues
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.models.linear_predictor import HasLinearPredictor
from regdesk.models.model import Model
from regdesk.models.notes import with_error_notes
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Link
from regdesk.results.result import Note, Offer, Part, Result
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_OFFERS = 3
GROUP_OPTIONS = (
    PredictorChoice("factor", "Compare groups of"),
    PredictorChoice("by", "Separately for", help="Automatic: the categories that it interacts with."),
    Flag("overall", "Average over the categories that it interacts with", default=False),
)


def compute(
    table: Table, model: Model, factor: Column | None, by: Column | None, overall: bool, at: Cells
) -> Result:
    grid = ReferenceGrid.of(model, at)
    within = chosen_predictor(grid, by)
    groups = compared_groups(grid, within)
    name = chosen_predictor(grid, factor) or next(iter(groups), None)
    parts: list[Part] = []
    if name:
        shown = shown_with(grid, name, within, overall)
        parts += _means_parts(grid.spread_out(shown), shown)
        if name in grid.groups:
            options = {"model": model.spec.id, "factor": name, "by": within, "overall": overall}
            parts.append(Offer("Compare with a control, or test other contrasts", Link("contrasts", options)))
        parts += _other_groups(model, [other for other in groups if other not in shown and factor is None])
    if number := _number_for_slopes(grid, name if factor else None, within):
        moderators = [within] if within and not name else grid.partners(number)
        series = [other for other in grid.typed_series if other != number or not grid.is_straight(number)]
        parts += slope_parts(grid, number, [*dict.fromkeys([*moderators, *series])])
    if not parts:
        raise UserError(
            f"{model.name} has no {'other ' * bool(within)}categorical predictor and no interaction, so "
            "there are no groups to compare. If a number stands for groups, make its type categorical."
        )
    return Result(
        f"{'Group means' if name else 'Simple slopes'} in {model.name}",
        with_error_notes(with_error_labels(parts, model.spec), model),
    )


def shown_with(grid: ReferenceGrid, name: str, within: str | None, overall: bool) -> list[str]:
    """The predictor whose groups are compared, then those for whose values that is done separately."""
    partners = [] if overall else grid.group_partners(name)
    return [*dict.fromkeys([name, *split_by(grid, name, within, partners)])]


def compared_groups(grid: ReferenceGrid, within: str | None) -> list[str]:
    """The most telling first: those in an interaction, and true categories before two-valued numbers."""
    names = [name for name in grid.values if name in grid.groups and name != within]
    return sorted(
        names, key=lambda name: (name not in grid.interacting, not grid.predictors[name].is_categorical)
    )


def _number_for_slopes(grid: ReferenceGrid, factor: str | None, within: str | None) -> str | None:
    """Where the user chose a factor, only a number that interacts with it."""
    if not (asked := factor or within):
        return interacting_number(grid)
    return next(
        (name for name in grid.partners(asked, of_every_term=True) if name not in grid.groups | grid.banded),
        None,
    )


def _means_parts(grid: ReferenceGrid, shown: list[str]) -> Iterator[Part]:
    margins = Margins(grid, shown)
    yield from margins.parts()
    yield from margins.notes()
    yield from means_words(margins)
    # The factor with the most levels goes along the axis, where there is room for them.
    across = max(shown, key=lambda name: len(grid.values[name]) * (name in grid.groups))
    yield interaction_plot(grid, across, [name for name in shown if name != across])


def _other_groups(model: Model, names: list[str]) -> Iterator[Part]:
    if names:
        yield Note(f"Means can also be compared for {listed(names)}.", published="")
    for name in names[:_MOST_OFFERS]:
        yield Offer(f"Compare the means for {name}", Link("means", {"model": model.spec.id, "factor": name}))


ANALYSIS = Analysis(
    "means",
    "Group means",
    "Each group's mean with the other predictors made equal (estimated marginal means), and which groups "
    "differ (Tukey).",
    "Analyse/Interactions and groups",
    700,
    (
        ModelChoice(),
        *GROUP_OPTIONS,
        TypedValues(help="Where to hold a predictor, or which of its groups to use."),
    ),
    compute,
    pooled=compute,
    needs=HasLinearPredictor,
)
