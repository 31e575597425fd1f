"""What a note is about, so that a report can say each fact once, however it is worded."""

from enum import Enum, auto

from regdesk.formula.spec import ModelSpec
from regdesk.support.records import dataclass


class Topic(Enum):
    EXCLUSIONS = auto()
    FREQUENCIES = auto()
    """These two are of the data, and the rest of one model."""
    MISSING = auto()
    UNDEFINED = auto()
    SHARED_ROWS = auto()
    ERRORS = auto()
    IMPUTATION = auto()
    IMPUTED_VALUES = auto()
    FITTING = auto()
    CAVEAT = auto()
    PULL_OF_WEIGHTS = auto()
    WITHIN_GROUPS = auto()
    FIRTH = auto()
    FEW_CLUSTERS = auto()
    UNTESTABLE = auto()
    LONE_UNITS = auto()
    THROUGH_ZERO = auto()
    SELECTION = auto()
    LOST_LIMITS = auto()
    DISAGREEMENT = auto()

    def of(self, spec: ModelSpec) -> "Fact":
        return Fact(self, spec.id)


@dataclass(frozen=True)
class Fact:
    topic: Topic
    model_id: int | None = None
    term: str = ""
