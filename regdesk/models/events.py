"""What a model of a yes/no outcome offers to the analyses that classify."""

from abc import abstractmethod
from typing import Self

from regdesk.engine.arrays import Floats
from regdesk.models.interfaces import HasResiduals


class HasEvents(HasResiduals):
    """`fitted` is the chance of the event, and `frame.observed` each row's share of events."""

    @property
    @abstractmethod
    def outcome_names(self) -> tuple[str, str]:
        """Of the event and of its absence."""

    @property
    @abstractmethod
    def cases_are_independent(self) -> bool:
        """Whether its standard errors take each of a row's trials, or units of weight, as a case apart."""

    @abstractmethod
    def with_counts(self, events: Floats, others: Floats) -> Self:
        """Fitted again with these weighted counts in its rows. A row with neither is left out."""
