"""Groups of rows that a model does not declare, and that imputation would blur."""

import math
from contextlib import suppress

import numpy as np

from regdesk.data.column import Column
from regdesk.engine.arrays import Ints
from regdesk.models.checks.group_candidates import grouping_candidates
from regdesk.models.checks.groups import strongest_grouping
from regdesk.models.checks.mixed_offer import mixed_offers
from regdesk.models.model import Model
from regdesk.models.pooling.limits import TAKES_ROWS_AS_INDEPENDENT
from regdesk.models.projection import ProjectionModel
from regdesk.results.checks import Verdict
from regdesk.results.result import Offer
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

_FEWEST_GROUPS = 5
_COINCIDENCE = 1e-6
_MIXED = "A mixed model allows for the groups, and needs no imputation for gaps in the outcome."


@dataclass(frozen=True)
class HiddenGroups:
    reason: str
    offers: list[Offer]


def hidden_groups(complete: Model) -> HiddenGroups | None:
    """`complete` is the model without imputation."""
    if not isinstance(complete, ProjectionModel):
        return None
    found = strongest_grouping(complete)
    alarm = found if found and found.verdict is Verdict.ALARM else None
    gappy = [column for column in complete.variables if column.missing()[complete.frame.missing_rows].any()]
    for unit, groups, _ in grouping_candidates(complete) if gappy else ():
        for column in gappy:
            if _belongs_to_units(column, unit, groups, complete.rows):
                reason = (
                    f"{column.name} is the same in all rows of each {unit.name}, and imputation here could "
                    f"give one {unit.name} several values. Fill in those that you know. {_MIXED}"
                )
                offers = alarm.offers if alarm else []
                with suppress(UserError):
                    offers = offers or list(mixed_offers(complete, unit.name, False).offers)
                return HiddenGroups(reason, offers)
    if alarm:
        reason = f"The rows come in groups of {alarm.column.name}. {TAKES_ROWS_AS_INDEPENDENT}. {_MIXED}"
        return HiddenGroups(reason, alarm.offers)
    return None


def _belongs_to_units(column: Column, unit: Column, groups: Ints, rows: Ints) -> bool:
    """As a diet does to a rat: one value in each group, beyond coincidence."""
    count = int(groups.max()) + 1
    _, values, sizes = np.unique(column.data[rows], return_inverse=True, return_counts=True)
    of_group = np.zeros(count, np.intp)
    of_group[groups] = values
    if count < _FEWEST_GROUPS or column is unit or unit.expression or (of_group[groups] != values).any():
        return False
    # An age band is the same at each age, but people of one age neither stand together nor come in sets.
    in_runs, are_even = np.count_nonzero(np.diff(groups)) < count, np.ptp(np.bincount(groups)) <= 1
    are_bands = not unit.is_text and np.count_nonzero(np.diff(of_group)) < len(sizes)
    if are_bands and not (in_runs or are_even):
        return False
    chance_alike = float(np.square(sizes / len(rows)).sum())
    return (len(rows) - count) * math.log(chance_alike) < math.log(_COINCIDENCE)
