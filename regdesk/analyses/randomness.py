"""The options, note and R code of analyses that draw random numbers."""

from typing import Any

from regdesk.analyses.options import Number, Seed
from regdesk.models.cache import Context
from regdesk.models.kinds import known_kind
from regdesk.models.linear.model import LinearModel
from regdesk.results.advice import advice
from regdesk.results.result import Note, RCall
from regdesk.support.records import dataclass

_MANY_ROWS = 20_000
_ENOUGH = 500
_REFITS = 2000
"""Only least squares can be resampled without fitting each resample afresh."""


@dataclass(frozen=True)
class Resamples(Number):
    key: str = "reps"
    label: str = "Resamples"
    low: float = 20
    high: float = 1_000_000
    for_many_rows: int = 10_000
    """The first choice where the data are large."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        kind = next((known_kind(spec) for spec in context.specs if spec.id == model_id), None)
        if kind and not issubclass(kind.model, LinearModel):
            return _REFITS
        return self.for_many_rows if context.table.row_count > _MANY_ROWS else self.default or 10_000


def seed_code(seed: int) -> RCall:
    return RCall(f"set.seed({seed})  # R draws other resamples: agrees within Monte Carlo error")


def resampling_note(what: str, seed: int, resamples: int | None = None) -> Note:
    """Give `resamples` where intervals or p-values rest on them."""
    is_few = resamples is not None and resamples < _ENOUGH
    warning = " So few give only a rough answer." + advice(f" Use at least {_ENOUGH} for a report.")
    return Note(f"{what}; seed {seed}.{warning * is_few}")


@dataclass(frozen=True)
class FixedSeed(Seed):
    """Always starts at 1, so a request that stores no seed gives the same result each time."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        return 1
