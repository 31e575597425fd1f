"""The mixed model to offer where rows turn out to come in groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.edits.kinds import as_labels
from regdesk.formula.bar_edits import Bars, groupings_in
from regdesk.formula.bars import with_random_terms
from regdesk.formula.deparse import deparse
from regdesk.formula.draft import Draft
from regdesk.formula.group_layout import GroupLayout, groupings_of, reused_labels
from regdesk.formula.spec import CLASSICAL
from regdesk.formula.syntax import Name
from regdesk.models.kinds import kind_of
from regdesk.models.model import Model
from regdesk.models.random_effects import HasGroups
from regdesk.models.reused_labels import asked_first, crossed_answer, nested_answer, reuse_question
from regdesk.results.result import ChangeModel, Offer
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class MixedOffers:
    offers: Sequence[Offer] = ()
    question: str = ""
    """Where labels are reused, each offer is one answer to it."""


def mixed_offers(model: Model, name: str, effects_differ: bool) -> MixedOffers:
    """With the slopes that the builder would tick. None that would undo a setting, or leave the fault."""
    spec, plain = model.spec, Draft().following(model.schema.formula)
    if spec.cluster or spec.firth or spec.link or spec.imputations or spec.se != CLASSICAL:
        return MixedOffers()
    draft = plain.grouped_by(name)
    if not issubclass(kind_of(replace(spec, formula=draft.text())).model, HasGroups):
        return MixedOffers()
    table = model.table.with_column(as_labels(model.table[name]))
    fixed = spec.formula if draft.terms == plain.terms else draft.text()
    frame = model.frame.taken(np.flatnonzero(~table[name].missing()[model.rows]))

    def offer(label: str, bars: Bars, crossed: Sequence[tuple[str, str]] = ()) -> Iterator[Offer]:
        layout, (groups,) = GroupLayout.of(table, frame, bars), groupings_in(bars)
        bars = layout.with_usual_slopes(bars)
        wanted = sum(each.is_common for each in layout.slopes[groups])
        # What looked like effects that differ may be no more than other groups under the same labels.
        if effects_differ and groups == Name(name) and len(layout.differing(bars, groups)) < wanted:
            return
        if layout.groupings[groups].varies_within(frame.observed):
            formula = with_random_terms(fixed, [deparse(bar.node) for bar in bars])
            yield Offer(label, ChangeModel(replace(spec, formula=formula, crossed=(*spec.crossed, *crossed))))

    groupings = groupings_of(table, frame.design, draft.bars)
    if not (reuses := asked_first(reused_labels(table, frame, groupings, spec.crossed))):
        return MixedOffers([*offer(f"Fit a mixed model with groups of {name}", draft.bars)])
    offers = [*offer(f"{crossed_answer(reuses)}: mixed model", draft.bars, [each.pair for each in reuses])]
    for reuse in reuses:
        offers += offer(f"{nested_answer(reuse)}: mixed model", reuse.nested(draft.bars))
    return MixedOffers(offers, reuse_question(reuses) if offers else "")
