"""What each predictor goes with, on the outcome's own scale. For models whose coefficients are on another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.engine.glm.links import LOG
from regdesk.models.marginal_effects import Change, Comparison, MarginalEffects, exposure_name
from regdesk.models.model import Model
from regdesk.models.parts import spans_constant
from regdesk.models.predictors import values_in
from regdesk.models.random_effects import HasGroups
from regdesk.results.plots import Link
from regdesk.results.result import Offer, Reading, Words
from regdesk.results.wording import level_text, number, number_range
from regdesk.support.phrases import listed

_MOST_READINGS = 10
_MOST_CHANCES = 20_000
"""Rows × categories, counting at least two. Beyond it the summary averages a sample, to stay quick."""


def effect_readings(model: Model) -> list[Words]:
    if model.is_perfect:
        return []
    places, most = np.arange(model.n), _MOST_CHANCES // max(len(model.outcome_scale.categories), 2)
    if model.n > most:
        places = np.sort(np.random.default_rng(0).choice(model.n, most, replace=False))
    effects = MarginalEffects(model, places)
    readings = change_readings(effects, effects.changes(list(_first_comparisons(effects))))
    link = Link("marginal-effects", {"model": model.spec.id})
    return [*readings, Offer("Show the average marginal effects", link)] if readings else []


def change_readings(effects: MarginalEffects, changes: Sequence[Change]) -> list[Reading]:
    texts = [_sentence(effects, change) for change in changes[:_MOST_READINGS]]
    if len(changes) > _MOST_READINGS:
        texts.append("The table of average marginal effects has the rest.")
    return [Reading(text) for text in (_lead(effects), *texts)] if texts else []


def _first_comparisons(effects: MarginalEffects) -> Iterator[Comparison]:
    """For one more change than is read, if there are so many."""
    room = _MOST_READINGS + 1
    for predictor in effects.predictors:
        for comparison in effects.comparisons(predictor):
            yield replace(comparison, values=comparison.values[: room + 1])
            room -= len(comparison.values) - 1
            if room <= 0:
                return


def _lead(effects: MarginalEffects) -> str:
    model, text = effects.model, "What follows is association. It does not show cause."
    if not spans_constant(model):
        text = "What follows is what a fit with no intercept predicts. It does not show association."
    if len(model.schema.predictor_columns) > 1:
        count = len(effects.places)
        rows = "the rows used" if count == model.n else f"a random {count:,} of the rows"
        text += f" Each figure is a prediction averaged over {rows}, which keep their other values."
        text += " Group means hold those fixed, and so can differ." * any(
            each.is_categorical for each in effects.predictors
        )
    if isinstance(model, HasGroups) and model.link_scale:
        text += f" The figures are for a typical {model.coarsest.title}."
    if name := exposure_name(model):
        weights = model.frame.weights
        exposures = values_in(model.predictor_column(name), model.rows[effects.places])
        mean = np.average(exposures, weights=None if weights is None else weights[effects.places])
        text += f" It is for the average exposure, where {name} is {number(float(mean))}."
    return text


def _sentence(effects: MarginalEffects, change: Change) -> str:
    model, predictor, difference = effects.model, change.predictor, change.effect.size
    scale, name = model.outcome_scale, predictor.name
    start, end = predictor.text(change.start), predictor.text(change.end)
    if np.isnan(difference.values).any():
        cause = "some coefficients have no estimate" if difference.inestimable.any() else "the formula fails"
        return f"The model cannot compare {name} at {start} and at {end} in every row: {cause}."
    # The chances sum to 1, so the two that move most say where the change comes from and where it goes.
    read = dict.fromkeys([int(difference.values.argmax()), int(difference.values.argmin())])
    texts = []
    for order, entry in enumerate(read):
        quantity = scale.quantity(scale.categories[entry] if scale.categories else "")
        before, after = (scale.text(each.values[entry]) for each in (change.before, change.after))
        # Words stand between the predictor's values and the outcome's, which would read as a range.
        figures = (
            f"goes from {before} to {after}"
            if order
            else f"is {before} where {name} is {start}, and {after} where it is {end}"
        )
        texts.append(f"The {quantity} {figures}: {_size(model, change, entry)}.")
    texts += ["That is about where the fitted curve turns."] * change.ends_at_turn
    texts += [] if model.spec.firth else _doubt(model, change)
    if partners := effects.partners(name):
        texts.append(f"This is an average: {name} interacts with {listed(partners)}.")
    return " ".join(texts)


def _size(model: Model, change: Change, entry: int) -> str:
    """Firth's method is used where a symmetric interval would be far out, so it gets none."""
    scale, level = model.outcome_scale, model.spec.level
    text = scale.change_text(change.effect.size.values[entry])
    if model.spec.firth:
        return text
    if scale.is_chance or scale.link is not LOG:
        return (
            f"{text} {scale.change_interval(level, *(end[entry] for end in change.effect.interval(level)))}"
        )
    logs = change.effect.linked
    with np.errstate(over="ignore"):
        times, low, high = np.exp([each[entry] for each in (logs.values, *logs.interval(level))])
    return (
        f"{text}, or {number(times)} times as much ({level_text(level)} CI {number_range(low, high)} times)"
    )


def _doubt(model: Model, change: Change) -> list[str]:
    low, high = change.effect.linked.interval(model.spec.level)
    return ["The data are also compatible with no difference."] * bool(((low <= 0) & (high >= 0)).all())
