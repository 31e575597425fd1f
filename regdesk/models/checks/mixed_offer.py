"""The mixed model to offer where rows turn out to come in groups."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.formula.bar_edits import slopes_of
from regdesk.formula.bars import with_random_terms
from regdesk.formula.deparse import deparse
from regdesk.formula.draft import Draft
from regdesk.formula.group_layout import GroupLayout
from regdesk.formula.spec import CLASSICAL
from regdesk.formula.syntax import Name
from regdesk.models.kinds import kind_of
from regdesk.models.model import Model
from regdesk.models.random_effects import HasGroups
from regdesk.results.result import ChangeModel, Offer


def mixed_offers(model: Model, name: str, effects_differ: bool) -> Iterator[Offer]:
    """With the slopes that the builder would tick. None that would undo a setting, or leave the fault."""
    spec, plain = model.spec, Draft().following(model.schema.formula)
    if spec.cluster or spec.firth or spec.link or spec.imputations or spec.se != CLASSICAL:
        return
    draft = plain.grouped_by(name)
    if not issubclass(kind_of(replace(spec, formula=draft.text())).model, HasGroups):
        return
    frame = model.frame.taken(np.flatnonzero(~model.table[name].missing()[model.rows]))
    layout = GroupLayout.of(model.table, frame, draft.bars)
    bars, groups = layout.with_usual_slopes(draft.bars), Name(name)
    wanted = sum(each.is_common for each in layout.slopes[groups])
    if effects_differ and len(slopes_of(bars, groups)) < wanted:
        return
    if not layout.groupings[groups].varies_within(frame.observed):
        return
    fixed = spec.formula if draft.terms == plain.terms else draft.text()
    formula = with_random_terms(fixed, [deparse(bar.node) for bar in bars])
    yield Offer(f"Fit a mixed model with groups of {name}", ChangeModel(replace(spec, formula=formula)))
