"""What an analysis returns: plain data with unrounded numbers, in the order it is to be read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Self

from numpy.typing import NDArray

from regdesk.engine.arrays import Ints
from regdesk.formula.spec import ModelSpec
from regdesk.results.heads import Head, Runs
from regdesk.results.plots import Figure, Link, Plot, PlotGrid
from regdesk.results.terms import Terms
from regdesk.support.errors import UserError

MOST_ROWS_SHOWN = 5001
"""Enough for the coefficients of the largest model. JSON always has every row."""


class Role(Enum):
    """What a column holds, from which each view decides how to round it."""

    LABEL = auto()
    """The row names, in R's sense. At most one in a table."""
    TEXT = auto()
    COUNT = auto()
    NUMBER = auto()
    ESTIMATE = auto()
    """An estimate or its standard error; `printCoefmat` rounds these together."""
    STATISTIC = auto()
    P_VALUE = auto()
    BOUNDED = auto()
    """Cannot pass 1, as a correlation or R²."""


class Layout(Enum):
    """Which of R's print methods the text view follows."""

    FRAME = auto()
    """A data frame. Without a LABEL field, as `print(row.names = FALSE)`."""
    MATRIX = auto()
    MIXED_UNITS = auto()
    """A data frame whose rows are in different units, so each number is rounded by itself."""
    VECTOR = auto()
    """A named vector: a LABEL field and one other."""
    QUARTILES = auto()
    """A named vector in which values tiny beside the largest print as 0, as `summary` prints residuals."""
    COEFFICIENTS = auto()
    ANOVA = auto()
    TIBBLE = auto()
    MODEL_FIT = auto()
    """The closing lines of `summary(lm)`."""
    DEVIANCES = auto()
    """The closing lines of `summary(glm)`."""
    POLR = auto()
    POLR_FIT = auto()
    MULTINOM = auto()
    MULTINOM_FIT = auto()
    """The coefficients and the closing lines of `summary(polr)` and `summary(multinom)`."""
    HIDDEN = auto()
    """Only for `--json`."""


@dataclass(frozen=True, eq=False)
class Field:
    key: str
    """broom's name for the column, used in JSON."""
    heading: Head | str | None
    """Plain text is the same in every view. None keeps the column out of everything but JSON."""
    values: Sequence[Any] | NDArray[Any]
    """NaN or None is NA."""
    role: Role = Role.NUMBER
    published: Sequence[str | None] = ()
    """Labels for a publication table, where R's own would say too little."""

    @property
    def printed(self) -> str:
        """Its heading in R."""
        return self.heading.printed if isinstance(self.heading, Head) else self.heading or ""


@dataclass(frozen=True, eq=False)
class ResultTable:
    name: str
    title: str
    """The caption of the publication table."""
    fields: tuple[Field, ...]
    layout: Layout = Layout.FRAME
    digits: int | None = None
    """Significant digits in R's text, where not those of R's method."""
    decimals: int | None = None
    """Round first, as `round(x, decimals)` in the call does."""
    rows: Ints | None = None
    """For a table with a line for each data row, their positions; the window links it to the grid."""
    gap: int = 1
    """R's `print.gap`: the spaces after each entry of a vector."""

    def __getitem__(self, key: str) -> Sequence[Any] | NDArray[Any]:
        return {field.key: field.values for field in self.fields}[key]

    def __len__(self) -> int:
        return len(self.fields[0].values)

    def headed(self, key: str, heading: Head | str | None) -> Self:
        fields = (replace(field, heading=heading) if field.key == key else field for field in self.fields)
        return replace(self, fields=tuple(fields))

    @property
    def shown(self) -> list[Field]:
        return [field for field in self.fields if field.heading is not None]


@dataclass(frozen=True)
class RCall:
    """R code that prints what follows. An exported script is these in order, so it must run.

    It may count on the data frame and the models, and must leave them unchanged.
    """

    code: str


@dataclass(frozen=True)
class Verbatim:
    """Fixed lines of R's output, such as a heading. Only R's view shows them."""

    text: str
    published: str = ""
    """What other views show in its place, where the table cannot be read without it."""


@dataclass(frozen=True)
class Note:
    """Something the user should know, in plain words. Always shown."""

    text: str


@dataclass(frozen=True)
class Reading:
    """The numbers put into words. The user can hide these."""

    text: str


@dataclass(frozen=True)
class Sentence:
    """A sentence in APA style, ready to copy."""

    runs: Runs


@dataclass(frozen=True)
class AddModel:
    """Its name and id are given when it is added."""

    spec: ModelSpec


@dataclass(frozen=True)
class ChangeModel:
    spec: ModelSpec


@dataclass(frozen=True, eq=False)
class SelectRows:
    rows: Ints


Step = Link | AddModel | ChangeModel | SelectRows


@dataclass(frozen=True)
class Offer:
    """A next step that the window offers as one click. Exports leave it out."""

    label: str
    step: Step


class Refusal(UserError):
    """Why an analysis has no result, with the steps that would give one."""

    def __init__(self, message: str, offers: Sequence[Offer]) -> None:
        super().__init__(message)
        self.offers = offers


Part = RCall | Verbatim | ResultTable | Note | Reading | Sentence | Offer | Plot | PlotGrid


@dataclass(frozen=True, eq=False)
class Result:
    title: str
    parts: Sequence[Part]
    terms: Terms = field(default_factory=Terms)
    """For `readable`. An analysis writes R's names, and need not set this."""

    @property
    def tables(self) -> dict[str, ResultTable]:
        return {part.name: part for part in self.parts if isinstance(part, ResultTable)}

    @property
    def figures(self) -> list[Figure]:
        return [part for part in self.parts if isinstance(part, Plot | PlotGrid)]

    @property
    def notes(self) -> list[str]:
        return [part.text for part in self.parts if isinstance(part, Note)]
