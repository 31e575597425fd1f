"""What goes with the intervals of coefficients that are not on the outcome's own scale."""

from collections.abc import Iterator

import numpy as np

from regdesk.engine.arrays import Mask
from regdesk.formula.schema import Coding
from regdesk.models.model import Model
from regdesk.models.parts import scale_text
from regdesk.models.r_blocks import intervals_code
from regdesk.models.ratios import ratio_parts
from regdesk.results.facts import Topic
from regdesk.results.result import Note, Part, Reading
from regdesk.support.phrases import listed


def ratios_and_notes(model: Model) -> Iterator[Part]:
    if not model.link_scale:
        return
    low, high = ends = model.confidence_intervals()
    yield from ratio_parts(model, ends, intervals_code(model), model.has_profile_intervals)
    no_ratio = "" if model.ratio_name else " On this scale their exponentials are no ratios of anything."
    yield Note(scale_text(model) + no_ratio)
    if not model.has_profile_intervals:
        return
    yield Note("The intervals profile the likelihood, so they need not be symmetric about the estimates.")
    lost = np.isfinite(model.std_errors) & np.isnan(low + high) & (not model.is_perfect)
    if lost.any():
        yield Note(
            f"The search for a limit did not settle, so it is NA, for {_named(model, lost)}.",
            fact=Topic.LOST_LIMITS.of(model.spec),
            warns=True,
        )


def disagreement_notes(model: Model) -> Iterator[Note]:
    """For a table that has Wald's p-values beside profile intervals."""
    if not model.has_profile_intervals:
        return
    low, high = model.confidence_intervals()
    differ = ((low > 0) | (high < 0)) != (model.p_values < 1 - model.spec.level)
    if (differ := differ & np.isfinite([low, high, model.p_values]).all(axis=0)).any():
        advice = (
            "The interval is the more accurate." if np.isinf(model.test_df) else "The evidence is borderline."
        )
        yield Note(
            f"For {_named(model, differ)}, the p-value and the interval disagree about zero. {advice}",
            fact=Topic.DISAGREEMENT.of(model.spec),
            warns=True,
        )


def _named(model: Model, chosen: Mask) -> str:
    return listed([model.names[place] for place in np.flatnonzero(chosen).tolist()])


def ratio_reading(model: Model) -> Iterator[Reading]:
    if not (model.ratio_name and model.model_df):
        return
    coded = "the average category" if model.spec.coding == Coding.SUM else "its reference"
    texts = [
        f"Each {model.ratio_name.lower()} is for one unit more of its term, or for a category against "
        f"{coded}, and 1 means no difference."
    ]
    if model.outcome_coding:
        texts.append("It does not say how many times as likely an outcome becomes.")
    if any(len(term.variables) > 1 for term in model.schema.terms):
        texts.append(
            "Where predictors interact, one's ratio holds only where the other's columns are zero, and the "
            "interaction's is a ratio of two such ratios."
        )
    yield Reading(" ".join(texts))
