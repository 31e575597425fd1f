"""The predicted chance along one predictor, over the data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.classifying.cases import MENU, Cases
from regdesk.analyses.marginal.interaction_plot import curve_code
from regdesk.analyses.marginal.margin_plots import interaction_plot
from regdesk.analyses.marginal.margins import grid_notes
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.analyses.marginal.simple_slopes import chosen_predictor, split_by
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.predicting.given_values import PredictorChoice
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.roc import Ranking, sums_by
from regdesk.models.events import HasEvents
from regdesk.models.notes import error_notes
from regdesk.models.predictors import values_in
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Colour, Ink, Plot, Points, Rule
from regdesk.results.result import Note, Part, RCall, Reading, Result
from regdesk.results.wording import level_text
from regdesk.support.errors import UserError

_MOST_GROUPS, _FEWEST_IN_GROUP = 10, 8


def compute(table: Table, model: HasEvents, predictor: Column | None, by: Column | None) -> Result:
    grid = ReferenceGrid.of(model, {})
    trace = chosen_predictor(grid, by)
    usual = sorted((name for name in grid.values if name != trace), key=lambda name: name in grid.groups)
    across = chosen_predictor(grid, predictor) or next(iter(usual), None)
    if across is None:
        raise UserError(
            f"{model.name} has no {'other ' * bool(trace)}predictor to plot against. Add one to it."
        )
    lines = [name for name in split_by(grid, across, trace, grid.partners(across)) if name != across]
    grid, cases = grid.spread_out(lines), Cases.of(model)
    curves = interaction_plot(grid, across, lines)
    assert isinstance(curves, Plot)
    x, is_grouped = values_in(table[across], model.rows), across in grid.groups
    layers, words = [], []
    if not is_grouped:
        sizes = cases.sizes / cases.sizes.max() if np.ptp(cases.sizes) else None
        layers.append(Points(x, model.frame.observed, model.rows, sizes))
        words.append(
            "Each point is a row, at its share of events."
            if sizes is not None or np.ptp(model.frame.observed % 1)
            else f"Each point is a row: “{model.outcome_names[0]}” at 1, and “{model.outcome_names[1]}” at 0."
        )
    if is_grouped or not (model.frame.observed % 1).any():
        layers += _shares(cases, grid, across, x, lines, len(curves.legend))
    if len(layers) > (not is_grouped):
        words.append(
            "The large dots are the shares observed "
            f"{'in each group' if is_grouped else f'among rows of similar {across}'}."
        )
        if len(grid.values) > 1 + len(lines):
            words.append(
                "They are not adjusted for the other predictors, so they may lie off the fit even if it is "
                "right."
            )
    title = f"Fitted chance with {level_text(model.spec.level)} intervals, over the data ({model.name})"
    parts: list[Part] = [
        RCall(curve_code(grid, across, lines)),
        replace(curves, title=title, layers=(Rule(y=0), Rule(y=1), *layers, *curves.layers)),
        *map(Note, grid_notes(grid, [across, *lines])),
        *error_notes(model),
        Reading(
            " ".join([f"The fit is the {model.outcome_scale.quantity()} at each value of {across}.", *words])
        ),
    ]
    return Result(f"Fitted curve of {model.name}", with_error_labels(parts, model.spec))


def _shares(
    cases: Cases, grid: ReferenceGrid, across: str, x: Floats, lines: list[str], drawn: int
) -> Iterator[Points]:
    """For each line that is of a group, the shares observed in that group."""
    model, known = cases.model, ~np.isnan(x)
    sets: list[tuple[Colour, Ints]] = [] if lines else [(Ink.FIT, np.flatnonzero(known))]
    if len(lines) == 1 and lines[0] in grid.groups:
        levels = values_in(model.table[lines[0]], model.rows)
        sets = [
            (line, np.flatnonzero(known & (levels == level)))
            for line, level in enumerate(grid.values[lines[0]][:drawn])
        ]
    if across in grid.groups:
        order = np.argsort(grid.values[across])
        x = order[np.searchsorted(grid.values[across], x, sorter=order).clip(0, len(order) - 1)].astype(
            np.float64
        )
    for colour, places in sets:
        sizes, events = cases.sizes[places], cases.events[places]
        count = len(x) if across in grid.groups else min(_MOST_GROUPS, len(places) // _FEWEST_IN_GROUP)
        if count > 1 and len(places):
            group = Ranking.of(x[places], events, cases.others[places]).groups(count)
            totals = sums_by(group, sizes)
            middles, shares = (sums_by(group, each) / totals for each in (x[places] * sizes, events))
            yield Points(middles, shares, sizes=np.full(len(totals), 0.6), noun="Group", colour=colour)


ANALYSIS = Analysis(
    "fitted-curve",
    "Fitted curve",
    "The chance that the model gives along one predictor, drawn over the data.",
    MENU,
    450,
    (ModelChoice(), PredictorChoice("predictor", "Along the axis"), PredictorChoice("by", "A line for each")),
    compute,
    needs=HasEvents,
)
