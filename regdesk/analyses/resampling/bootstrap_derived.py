"""Bootstrap intervals for what follows from a curve's parameters, such as a half-life."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.resampling.bootstrapped import Bootstrapped, bootstrap_fields
from regdesk.analyses.resampling.refitting import jackknife_moves
from regdesk.engine.arrays import Floats
from regdesk.engine.bootstrap import acceleration, bca_interval, percentile_interval
from regdesk.engine.curves.expression import evaluate
from regdesk.formula.deparse import deparse, r_value
from regdesk.models.curves.derived import Derived, derived_quantities
from regdesk.models.curves.equation import compiled
from regdesk.models.curves.model import CurveModel
from regdesk.models.curves.r_calls import derived_code
from regdesk.models.curves.summary import derived_table
from regdesk.models.curves.words import known_ends
from regdesk.models.r_blocks import level_argument
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Layout, Part, RCall, ResultTable
from regdesk.results.wording import level_text, sentence
from regdesk.support.phrases import listed

_MOST_IN_WORDS = 4


def derived_parts(boot: Bootstrapped, bca: bool) -> Iterator[Part]:
    """Continues `refits_code`."""
    model = boot.model
    if not isinstance(model, CurveModel):
        return
    if not (quantities := [each for each in derived_quantities(model) if np.isfinite(each.estimate)]):
        return
    moves = jackknife_moves(model) if bca else None
    low, high = np.array([_ends(boot, each, moves) for each in quantities]).T
    named = [f"{r_value(each.name)} = {deparse(each.node)}" for each in quantities]
    first = "refits" + level_argument(model) + ", bca = TRUE" * bca
    yield RCall(derived_code(model, quantities))
    yield RCall(wrapped_call("bootstrap_derived", [first, *named]))
    level = level_text(model.spec.level)
    title = f"Derived quantities, with profile and bootstrap {level} intervals"
    profiled = derived_table(model, "derived", title, quantities).fields
    fields = (*profiled[:2], *bootstrap_fields(model, profiled[2:], low, high, bca))
    yield ResultTable("derived", title, fields, Layout.MATRIX, digits=4)
    texts = [
        f"{ends} for {each.name}"
        for each, *pair in zip(quantities, low, high, strict=True)
        if (ends := known_ends(pair[0], pair[1], True))
    ]
    if 0 < len(texts) <= _MOST_IN_WORDS:
        yield sentence(f"The bootstrap {level} CI was {listed(texts)}.", name="derived")


def _ends(boot: Bootstrapped, quantity: Derived, moves: Floats | None) -> Floats:
    """By way of reciprocals, which pass smoothly through zero where a rate does and its time is endless."""
    expression, level = compiled(quantity.node, boot.model.names), boot.model.spec.level

    def reciprocals(coefficients: Floats) -> Floats:
        return np.asarray(quantity.estimate / evaluate(expression, list(coefficients), ())[0])

    with np.errstate(all="ignore"):
        if np.isnan(draws := reciprocals(boot.draws)).any():
            return np.full(2, np.nan)
        if moves is None:
            ends = percentile_interval(draws, level)
        else:
            without = reciprocals((boot.estimates + moves).T)
            pulls = without.mean() - without
            ends = bca_interval(draws, 1.0, float(acceleration((pulls**2).sum(), (pulls**3).sum())), level)
        return np.asarray(quantity.estimate / np.maximum(ends[::-1], 0))
