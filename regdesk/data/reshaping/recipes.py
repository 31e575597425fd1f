"""What a reshaping step is asked to do: plain records, saved with the project."""

from typing import ClassVar, Literal

from regdesk.support.records import dataclass

Statistic = Literal["mean", "median", "sd", "sum", "min", "max", "n"]
STATISTICS: dict[Statistic, str] = {
    "mean": "mean",
    "median": "median",
    "sd": "standard deviation",
    "sum": "sum",
    "min": "minimum",
    "max": "maximum",
    "n": "number of values",
}
Repeats = Literal["refuse", "first", "all"]


@dataclass(frozen=True)
class Stack:
    kind: ClassVar[str] = "stack"
    columns: tuple[str, ...]
    names_to: str = "name"
    values_to: str = "value"
    numbered: bool = False
    """`names_to` holds the number in each column's name, such as 7 for “Day 7”."""
    rows_to: str = ""
    """A further variable, which says what row a value came from."""


@dataclass(frozen=True)
class Unstack:
    kind: ClassVar[str] = "unstack"
    keys: tuple[str, ...]
    names_from: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Summarise:
    kind: ClassVar[str] = "summarise"
    keys: tuple[str, ...]
    variables: tuple[str, ...]
    statistics: tuple[Statistic, ...] = ("mean",)

    @property
    def with_counts(self) -> tuple[Statistic, ...]:
        """Each variable has its own number of values."""
        return self.statistics if "n" in self.statistics else ("n", *self.statistics)


@dataclass(frozen=True)
class AddRows:
    kind: ClassVar[str] = "add-rows"
    files_to: str = ""
    """A variable that says what file a row came from."""


@dataclass(frozen=True)
class AddVariables:
    kind: ClassVar[str] = "add-variables"
    keys: tuple[tuple[str, str], ...]
    """Each key's name here and in the other file."""
    repeats: Repeats = "refuse"
    """Which rows are used, where the other file has several with one key."""


Recipe = Stack | Unstack | Summarise | AddRows | AddVariables


def keeps_rows(recipe: Recipe) -> bool:
    """Each row stays one row, so computed variables, filters and exclusions go on as they are."""
    return isinstance(recipe, AddRows) or (isinstance(recipe, AddVariables) and recipe.repeats != "all")
