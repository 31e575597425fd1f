"""Do whole runs, plates or subjects lie to one side of a curve that pools them?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regdesk.data.column import Column
from regdesk.engine.arrays import Ints
from regdesk.engine.grouping import likeness_of_sides
from regdesk.models.checks.group_candidates import could_be_units, group_count, grouping_candidates
from regdesk.models.checks.group_finding import ALARM_LEVEL, residuals_by_group
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.scatter import HasScatter
from regdesk.results.checks import Check, Verdict, gravity, qualified, weigh
from regdesk.results.plots import Link
from regdesk.results.result import Note, Offer

_NAME = "Grouped rows"
_LIKENESS_THAT_MATTERS = 0.1


def run_advice(model: HasScatter) -> Iterator[Note | Offer]:
    if (found := pooled_runs(model)).verdict is Verdict.ALARM:
        yield Note(found.explanation, warns=True)
        yield from found.offers


def pooled_runs(model: HasScatter) -> Check:
    candidates = [
        (column, groups)
        for column, groups, codes in ([] if model.is_perfect else grouping_candidates(model, fewest=2))
        if column.name not in model.schema.predictor_columns
        and (codes is None or could_be_units(model, model.residuals, column, groups, codes))
    ]
    checks = [_judged(model, column, groups, len(candidates)) for column, groups in candidates]
    worst = max(checks, key=lambda check: gravity(check.verdict), default=None)
    if worst and worst.verdict is not Verdict.FINE:
        return worst
    explanation = "No variable in the data picks out groups of rows that lie to one side of the curve."
    plot = partial(DIAGNOSTICS["residuals"].plot, model)
    return Check(_NAME, Verdict.FINE, "no groups found", explanation, plot)


def _judged(model: HasScatter, column: Column, groups: Ints, tried: int) -> Check:
    p_value, likeness = likeness_of_sides(model.weighted_residuals, model.fitted, groups)
    verdict, name = weigh(p_value * tried, likeness >= _LIKENESS_THAT_MATTERS, ALARM_LEVEL), column.name
    explanation = qualified(
        verdict,
        f"Rows with the same {name} lie to the same side of the curve "
        f"({group_count(column, model.rows, groups):,} groups), and the model takes all rows as independent.",
        "The curve is a compromise between the groups, and its intervals cannot be trusted.",
    )
    each = Link("each-curve", {"model": model.spec.id, "by": name})
    can_part = len(model.schema.predictors) == 1 and np.median(np.bincount(groups)) >= model.rank
    return Check(
        _NAME,
        verdict,
        f"rows come in groups of {name}",
        explanation,
        partial(residuals_by_group, model, column, groups),
        offers=[Offer(f"Fit the curve to each group of {name}", each)] * bool(can_part),
        comes_first=True,
    )
