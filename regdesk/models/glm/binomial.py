"""A generalised linear model of events."""

from dataclasses import replace
from typing import Self, cast

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.models.events import HasEvents
from regdesk.models.glm.model import GlmModel


class BinomialModel(GlmModel, HasEvents):
    @property
    def outcome_names(self) -> tuple[str, str]:
        event = self.event
        assert event is not None
        if not self.is_binary or event.level is None:
            return event.text, f"not {event.text}"
        return event.level, event.others[0] if len(event.others) == 1 else f"not {event.level}"

    @property
    def cases_are_independent(self) -> bool:
        return self.frame.weights is None or not (self.is_robust or self.kind.is_quasi)

    def with_counts(self, events: Floats, others: Floats) -> Self:
        places = np.flatnonzero(sizes := events + others)
        frame = self.frame.taken(places)
        if frame.weights is not None:
            frame = replace(frame, observed=events[places] / sizes[places], weights=sizes[places])
        return cast(Self, self.kind.fit(self.kind, self.spec, self.table, frame))
