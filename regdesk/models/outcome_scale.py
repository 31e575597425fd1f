"""The scale on which people think of an outcome: a mean, a count or a chance."""

import math
from enum import Enum

from regdesk.engine.glm.links import Link
from regdesk.results.wording import change, change_interval, number, number_range
from regdesk.support.records import dataclass


class Measure(Enum):
    MEAN = "mean"
    COUNT = "mean count"
    CHANCE = "chance"


@dataclass(frozen=True)
class OutcomeScale:
    """What `Model.predict` gives."""

    outcome: str
    measure: Measure = Measure.MEAN
    link: Link | None = None
    """None for a linear model, and where there are `categories`."""
    event: str = ""
    """Completes 'the chance …': 'that volunteer is yes'."""
    categories: tuple[str, ...] = ()
    """Where each has a chance of its own."""

    @property
    def is_linear(self) -> bool:
        """Predictions are linear in the coefficients."""
        return self.link is None and not self.categories

    @property
    def is_chance(self) -> bool:
        return self.measure is Measure.CHANCE

    def quantity(self, category: str = "") -> str:
        """Completes 'the …': 'chance that volunteer is yes', 'mean count of visits'."""
        if category:
            return f"chance that {self.outcome} is {category}"
        if self.categories:
            return f"chance of each category of {self.outcome}"
        return f"chance {self.event}" if self.is_chance else f"{self.measure.value} of {self.outcome}"

    def text(self, value: float) -> str:
        return chance_text(value) if self.is_chance else number(value)

    def range_text(self, low: float, high: float) -> str:
        if not self.is_chance:
            return number_range(low, high)
        decimals = next(
            (each for each in range(1, 7) if chance_text(low, each) != chance_text(high, each)), 1
        )
        return f"{chance_text(low, decimals)} to {chance_text(high, decimals)}"

    def change_text(self, size: float) -> str:
        """'13.1 percentage points higher'."""
        return change(100 * size, " percentage points") if self.is_chance else change(size)

    def change_interval(self, level: float, low: float, high: float) -> str:
        """To follow a `change_text`."""
        times = 100 if self.is_chance else 1
        return change_interval(level, times * low, times * high)


def chance_text(chance: float, decimals: int = 1) -> str:
    """'31.4%'. Rounding never makes it impossible or certain."""
    if math.isnan(chance):
        return "undefined"
    nearest = 100 * min(chance, 1 - chance)
    if nearest < 1e-4:
        return "under 0.0001%" if chance < 0.5 else "over 99.9999%"
    return f"{100 * chance:.{max(decimals, 1 - math.floor(math.log10(nearest)))}f}%"
