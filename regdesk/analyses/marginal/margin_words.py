"""Marginal means, slopes and their differences, in words."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.marginal.margins import Inferences, Margins
from regdesk.models.increments import round_step
from regdesk.models.logged_outcome import logged_outcome
from regdesk.models.parts import sampled
from regdesk.models.predictors import values_in
from regdesk.results.result import Part, Reading
from regdesk.results.wording import (
    Italic,
    Piece,
    apa_t,
    change,
    change_interval,
    level_text,
    number,
    sentence,
)
from regdesk.support.phrases import counted

_MOST_READ = 4


def _interval(tested: Inferences, index: int, scale: float = 1.0) -> str:
    low, high = sorted(scale * end[index] for end in tested.ends)
    return change_interval(tested.level, low, high)


def means_words(margins: Margins) -> Iterator[Part]:
    values, model = margins.tested.values, margins.grid.model
    if np.isnan(values).all():
        return
    lowest, highest = int(np.nanargmin(values)), int(np.nanargmax(values))
    text = f"The estimated mean of {model.outcome_label} is {number(values[lowest])} where "
    text += margins.place(lowest, margins.shown)
    if highest != lowest:
        text += f", and {number(values[highest])} where {margins.place(highest, margins.shown)}."
        text += " The others lie between" * (len(values) > 2)
    text = text.removesuffix(".") + "."
    if len(margins.grid.values) > len(margins.shown):
        text += " These are adjusted: the other predictors are the same for every group."
    yield Reading(text)
    yield from _pairs_words(margins, f"the mean of {model.outcome_label}")


def slopes_words(margins: Margins) -> Iterator[Part]:
    grid, tested, name = margins.grid, margins.tested, margins.slope_of
    sample = values_in(grid.predictors[name].source, grid.model.rows[sampled(grid.model)])
    step = round_step(np.nan_to_num(sample, nan=grid.predictors[name].typical))
    known = np.flatnonzero(~np.isnan(tested.values))
    if len(known) > _MOST_READ:
        known = known[[tested.values[known].argmin(), tested.values[known].argmax()]]
    outcome = grid.model.outcome_label + " (beyond the offset)" * bool(grid.model.schema.formula.offsets)
    reported: list[Piece] = []
    for cell in known.tolist():
        place, amount = margins.place(cell, margins.shown), change(step * tested.values[cell])
        rise = grid.predictors[name].source.amount(step)
        finding = (
            f"{name} higher by {rise} goes with {outcome} {amount}"
            if grid.is_straight(name)
            else f"{outcome} runs, at this point of the curve, {amount} per {rise} of {name}"
        )
        flat = " The data are compatible with no slope there." * bool(
            tested.p_values[cell] > 1 - tested.level
        )
        yield Reading(
            f"Where {place}, {finding} {_interval(tested, cell, step)}, holding the other predictors "
            f"constant.{flat}"
        )
        if np.isfinite(tested.p_values[cell]):
            reported += ["; ", f"where {place}, ", Italic("b"), " = ", *_apa(tested, cell)]
    if reported:
        yield sentence(f"The simple slopes of {name} were: ", *reported[1:], ".")
    yield from _pairs_words(margins, f"the slope of {name}")


def _pairs_words(margins: Margins, quantity: str) -> Iterator[Part]:
    if not margins.has_pairs or np.isnan(margins.pairs.p_values).all():
        return
    pairs = margins.pairs
    clearest = int(np.nanargmax(np.abs(pairs.t_values)))
    sign = -1.0 if pairs.values[clearest] < 0 else 1.0
    higher, lower = [int(cells[clearest]) for cells in margins.pair_cells][:: int(sign)]
    factor, within = margins.grid.predictors[margins.shown[0]], margins.shown[1:]
    above, below = (factor.level_name(margins.cells[factor.name][cell]) for cell in (higher, lower))
    where = f", where {margins.place(higher, within)}" if within else ""
    size = sign * pairs.values[clearest]
    text = f"{quantity} is {number(size)} higher for {above} than for {below}{where}"
    text += f" {_interval(pairs, clearest, sign)}."
    logged = logged_outcome(margins.grid.model)
    if logged and not margins.slope_of:
        times = float(logged.undone(size)) + logged.shift
        text += f" That makes the median of {logged.argument} {number(times)} times as large."
    tested, clear = (
        np.count_nonzero(~np.isnan(pairs.p_values)),
        np.count_nonzero(pairs.p_values < 1 - pairs.level),
    )
    if tested == 1:
        yield Reading(
            text[0].upper() + text[1:] + " The data are compatible with no difference." * (not clear)
        )
    else:
        rest = f" For {'the rest' if clear else 'each'}, the data are compatible with no difference." * int(
            clear < tested
        )
        count = (
            f"Of {counted(int(tested), 'difference')}, "
            f"{'all' if clear == tested else f'{clear:,}' if clear else 'none'}"
        )
        count += " have" if clear > 1 else " has"
        yield Reading(f"{count} an interval that leaves out zero.{rest} The clearest: {text}")
    opening = f"The difference in {quantity} between {above} and {below}{where}{',' * bool(where)} was "
    adjusted = np.asarray(pairs.families)[clearest] > 2
    yield sentence(opening, *_apa(pairs, clearest, sign), " (Tukey-adjusted)." if adjusted else ".")


def _apa(tested: Inferences, index: int, sign: float = 1.0) -> list[Piece]:
    low, high = sorted(sign * end[index] for end in tested.ends)
    return [
        number(sign * tested.values[index]),
        f", {level_text(tested.level)} CI [{number(low)}, {number(high)}], ",
        apa_t(sign * tested.t_values[index], tested.df, tested.p_values[index]),
    ]
