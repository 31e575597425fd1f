"""Marginal means, slopes and their differences, in words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.marginal.inferences import Inferences
from regdesk.analyses.marginal.margins import Margins, exposure_text
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.models.increments import increment_of, round_step
from regdesk.models.logged_outcome import logarithm_of, logged_outcome
from regdesk.models.outcome_scale import OutcomeScale
from regdesk.models.parts import sampled
from regdesk.models.predictors import values_in
from regdesk.models.random_effects import HasGroups
from regdesk.results.digits import fixed
from regdesk.results.result import Part, Reading
from regdesk.results.wording import (
    Italic,
    Piece,
    apa_t,
    decimals_short_of_one,
    level_text,
    number,
    number_range,
    runs_of,
    sentence,
)
from regdesk.support.phrases import counted, listed

_MOST_READ = 4


def _interval(scale: OutcomeScale, tested: Inferences, index: int, times: float = 1.0) -> str:
    low, high = sorted(times * end[index] for end in tested.ends)
    return scale.change_interval(tested.level, low, high)


def means_words(margins: Margins) -> Iterator[Part]:
    values, scale = margins.tested.values, margins.grid.scale
    if np.isnan(values).all():
        return
    # Of several categories, the one whose chance differs most is read.
    by_category = values.reshape(len(scale.categories) or 1, -1)
    read = int((np.nanmax(by_category, axis=1) - np.nanmin(by_category, axis=1)).argmax())
    own = by_category[read]
    lowest, highest = (read * len(own) + int(find(own)) for find in (np.nanargmin, np.nanargmax))
    subject = scale.quantity(margins.category(lowest)) + exposure_text(margins.grid)
    text = f"The estimated {subject} is {scale.text(values[lowest])} where "
    text += margins.place(lowest, margins.shown)
    if highest != lowest:
        text += f", and {scale.text(values[highest])} where {margins.place(highest, margins.shown)}."
        text += " The others lie between" * (len(own) > 2)
    text = text.removesuffix(".") + "."
    if len(margins.grid.values) > len(margins.shown):
        text += " These are adjusted: the other predictors are the same for every group."
        if not scale.is_linear:
            text += " The summary's words average over the rows, and so can differ."
    if isinstance(model := margins.grid.model, HasGroups) and model.link_scale:
        text += f" The figures are for a typical {model.coarsest.title}."
    yield Reading(text)
    yield from _pairs_words(margins)


def _step(grid: ReferenceGrid, name: str) -> tuple[float, str]:
    """A realistic rise in what the slope is per unit of, and its words."""
    model, predictor = grid.model, grid.predictors[name]
    if (index := grid.transformed(name)) is not None:
        step = increment_of(model, index)
        is_logged = logarithm_of(model.schema.variables[index].node)
        return step.size, f"{step.size:.3g}" + f" ({step.words})" * bool(is_logged)
    sample = values_in(predictor.source, model.rows[sampled(model)])
    size = round_step(np.nan_to_num(sample, nan=predictor.typical))
    return size, predictor.source.amount(size)


def slopes_words(margins: Margins) -> Iterator[Part]:
    grid, tested, name = margins.grid, margins.tested, margins.slope_of
    step, rise = _step(grid, name)
    known = np.flatnonzero(~np.isnan(tested.values))
    if len(known) > _MOST_READ:
        known = known[[tested.values[known].argmin(), tested.values[known].argmax()]]
    outcome = grid.model.outcome_label + " (beyond the offset)" * bool(grid.model.schema.formula.offsets)
    reported: list[Piece] = []
    verdicts: dict[str, list[str]] = {}
    scale = grid.scale
    symbol = Italic("b") if scale.is_linear else "slope"
    for cell in known.tolist():
        place, amount = margins.place(cell, margins.shown), scale.change_text(step * tested.values[cell])
        if not scale.is_linear:
            outcome = f"the {scale.quantity(margins.category(cell))}{exposure_text(grid)}"
        finding = (
            f"{outcome} runs, at this point of the curve, {amount} per {rise} of {margins.slope_name}"
            if grid.is_tangent(name)
            else f"{margins.slope_name} higher by {rise} goes with {outcome} {amount}"
        )
        unlogged = "" if grid.is_tangent(name) else _as_multiple(grid, step * tested.values[cell])
        flat = " The data are compatible with no slope there." * bool(
            tested.p_values[cell] > 1 - tested.level
        )
        yield Reading(
            f"Where {place}, {finding} {_interval(scale, tested, cell, step)}, holding the other predictors "
            f"constant.{unlogged}{flat}"
        )
        if np.isfinite(tested.p_values[cell]):
            sign = "positive" if tested.values[cell] > 0 else "negative"
            verdicts.setdefault("not significant" if flat else f"significantly {sign}", []).append(
                f"where {place}"
            )
            reported += [
                "; ",
                f"where {place}, ",
                symbol,
                f" of {outcome}" * (not scale.is_linear) + " = ",
                *apa_estimate(tested, cell),
            ]
    if reported:
        found = "; ".join(f"{verdict} {listed(places, len(places))}" for verdict, places in verdicts.items())
        opening = f"The simple slopes of {margins.slope_name} were"
        brief = runs_of(f"{opening} {found}.") if not scale.categories else ()
        yield replace(sentence(f"{opening}: ", *reported[1:], "."), brief=brief)
    yield from _pairs_words(margins)


def _as_multiple(grid: ReferenceGrid, difference: float) -> str:
    """What a difference in a logged outcome is in ordinary units."""
    if not (logged := logged_outcome(grid.model)):
        return ""
    times = float(logged.undone(np.asarray(difference))) + logged.shift
    text = fixed(times, decimals_short_of_one(times, 3)) if 0.9 < times < 1.1 else number(times)
    return f" That makes the median of {logged.argument} {text} times as large."


def _pairs_words(margins: Margins) -> Iterator[Part]:
    if not margins.has_pairs or np.isnan(margins.pairs.p_values).all():
        return
    pairs, scale, ratio_name = margins.pairs, margins.grid.scale, margins.ratio_name
    clearest = int(np.nanargmax(np.abs(pairs.t_values)))
    sign = -1.0 if pairs.t_values[clearest] < 0 else 1.0
    higher, lower = [int(cells[clearest]) for cells in margins.pair_cells][:: int(sign)]
    factor, within = margins.grid.predictors[margins.shown[0]], margins.shown[1:]
    above, below = (factor.level_name(margins.cells[factor.name][cell]) for cell in (higher, lower))
    where = f", where {margins.place(higher, within)}" if within else ""
    quantity = f"the {scale.quantity(margins.category(higher))}"
    if margins.slope_of:
        quantity = f"the slope of {margins.slope_name}" + f" for {quantity}" * (not scale.is_linear)
    size = sign * pairs.values[clearest]
    if ratio_name:
        subject = f"the odds {scale.event} are" if scale.is_chance else f"{quantity} is"
        ratio, low, high = _oriented(pairs, clearest, sign, is_ratio=True)
        text = f"{subject} {number(ratio)} times as large for {above} as for {below}{where}"
        text += f" ({level_text(pairs.level)} CI {number_range(low, high)})."
        text += f" The table has it the other way round: {number(pairs.values[clearest])}." * (sign < 0)
    else:
        per_unit = " per unit" * bool(margins.slope_of and scale.is_chance)
        text = f"{quantity} is {scale.change_text(size)}{per_unit} for {above} than for {below}{where}"
        text += f" {_interval(scale, pairs, clearest, sign)}."
    if not margins.slope_of:
        text += _as_multiple(margins.grid, size)
    tested = np.count_nonzero(~np.isnan(pairs.p_values))
    clear = np.count_nonzero(pairs.p_values < 1 - pairs.level)
    if tested == 1:
        yield Reading(
            text[0].upper() + text[1:] + " The data are compatible with no difference." * (not clear)
        )
    else:
        rest = f" For {'the rest' if clear else 'each'}, the data are compatible with no difference." * int(
            clear < tested
        )
        count = (
            f"Of {counted(int(tested), 'ratio' if ratio_name else 'difference')}, "
            f"{'all' if clear == tested else f'{clear:,}' if clear else 'none'}"
        )
        count += " have" if clear > 1 else " has"
        yield Reading(
            f"{count} an interval that leaves out {'1' if ratio_name else 'zero'}.{rest} The clearest: {text}"
        )
    opening = f"The difference in {quantity} between {above} and {below}{where}{',' * bool(where)} was "
    if ratio_name:
        # A reader would not see that a ratio is the reciprocal of the table's.
        (above, below), sign = (above, below)[:: int(sign)], 1.0
        opening = (
            f"The {ratio_name} {scale.event or f'of {scale.outcome}'}, for {factor.name} {above} against "
            f"{below}{where}, was "
        )
    adjusted = np.asarray(pairs.families)[clearest] > 2
    yield sentence(
        opening,
        *apa_estimate(pairs, clearest, sign, bool(ratio_name)),
        " (Tukey-adjusted)." if adjusted else ".",
    )


def _oriented(tested: Inferences, index: int, sign: float, is_ratio: bool) -> list[float]:
    """An estimate and the ends of its interval. A negative `sign` makes the comparison the other way."""
    numbers = [each[index] for each in (tested.values, *tested.ends)]
    with np.errstate(divide="ignore"):
        value, *ends = (each**sign if is_ratio else each * sign for each in numbers)
    return [value, *sorted(ends)]


def apa_estimate(tested: Inferences, index: int, sign: float = 1.0, is_ratio: bool = False) -> list[Piece]:
    # As in tables, thousands have no commas, which would blur the one between the ends.
    value, low, high = (number(each).replace(",", "") for each in _oriented(tested, index, sign, is_ratio))
    return [
        f"{value}, {level_text(tested.level)} CI [{low}, {high}], ",
        apa_t(sign * tested.t_values[index], tested.df[index], tested.p_values[index]),
    ]
