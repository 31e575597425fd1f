"""What a curve's parameters say, in words."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.models.curves.derived import Derived
from regdesk.models.curves.model import CurveModel
from regdesk.results.result import Reading, Words
from regdesk.results.wording import level_text, number, number_range, plain_name, sentence
from regdesk.support.phrases import listed

_MOST_IN_WORDS, _MOST_IN_A_SENTENCE = 12, 6
LEAST_SHARE_COVERED, _SHARE_NEARLY_THERE = 0.5, 0.9
"""Of the way to a plateau."""


def known_ends(low: float, high: float, is_positive: bool) -> str:
    """'at least 1.67', or nothing where neither end is known."""
    has_low, has_high = math.isfinite(low) and not (is_positive and low == 0), math.isfinite(high)
    if has_low and has_high:
        return number_range(low, high)
    return f"at least {number(low)}" if has_low else f"at most {number(high)}" if has_high else ""


def parameter_words(model: CurveModel) -> Iterator[Words]:
    if not model.equation.curve or model.is_perfect or len(model.names) > _MOST_IN_WORDS:
        return
    variables = {"x": plain_name(model.schema.variables[1].label), "y": plain_name(model.outcome_label)}
    (low, high), sentences = model.confidence_intervals(), []
    for owner, (name, meaning) in enumerate(model.equation.curve.meanings.items()):
        values = []
        for group, place in enumerate(np.flatnonzero(model.owners == owner).tolist()):
            ends = known_ends(low[place], high[place], model.shape.positive[place])
            value = _valued(model, math.nan if model.undetermined[place] else model.values[place], ends)
            where = (
                ""
                if not model.levels
                else " in every group"
                if model.constraints.shared[owner]
                else f" for {model.levels[group]}"
            )
            values.append(value + where)
        if values:
            sentences.append(f"{name}, {meaning.format(**variables)}, is {listed(values)}.")
    yield Reading(" ".join(sentences))
    yield from _extrapolations(model)


def _valued(model: CurveModel, value: float, ends: str) -> str:
    text = "not determined" if math.isnan(value) else number(value)
    return text + f" ({level_text(model.spec.level)} CI {ends})" * bool(ends)


def _extrapolations(model: CurveModel) -> Iterator[Reading]:
    """Plateaus that the data stop well short of. Those that are further off still have a note."""
    shares, texts = model.shares_covered, []
    short = (shares >= LEAST_SHARE_COVERED) & (shares < _SHARE_NEARLY_THERE) & ~model.undetermined
    captions = model.coefficient_captions(())
    for place in np.flatnonzero(short).tolist():
        seen = model.frame.observed[model.group_rows[model.members[:, place]].any(axis=0)]
        if model.plateaus[place] < seen.min():
            texts.append(f"{captions[place]} lies below the lowest value measured, {number(seen.min())}")
        elif model.plateaus[place] > seen.max():
            texts.append(f"{captions[place]} lies above the highest value measured, {number(seen.max())}")
    if texts:
        they = "it is an extrapolation that rests" if len(texts) == 1 else "they are extrapolations that rest"
        text = f"{'; '.join(texts)}, so {they} on the curve's assumed shape."
        yield Reading(text, published=text)


def result_words(model: CurveModel, quantities: Sequence[Derived]) -> Iterator[Words]:
    """A paper's sentence on the derived quantities and the parameter that matters most."""
    if model.is_perfect or not (model.solution.converged[0] or model.has_corners):
        return
    found = [
        (each.name, _valued(model, each.estimate, known_ends(each.low, each.high, True)))
        for each in quantities
    ]
    curve, (low, high) = model.equation.curve, model.confidence_intervals()
    values = np.where(model.undetermined, np.nan, model.values)
    key = [
        (caption, _valued(model, values[k], known_ends(low[k], high[k], model.shape.positive[k])))
        for k, caption in enumerate(model.coefficient_captions(()))
        if not (curve and curve.key) or model.equation.parameters[model.owners[k]] == curve.key
    ]
    said = key + found if len(key + found) <= _MOST_IN_A_SENTENCE else key
    if 0 < len(said) <= _MOST_IN_A_SENTENCE:
        yield sentence(
            f"In the curve fitted to {model.outcome_caption}, ",
            f"{listed([f'{name} was {text}' for name, text in said], _MOST_IN_A_SENTENCE)}.",
            name="curve",
        )
    if said is key and 0 < len(found) <= _MOST_IN_WORDS:
        yield Reading(" ".join(f"{name} is {text}." for name, text in found))
