"""What an analysis returns: plain data with unrounded numbers, in the order it is to be read."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from enum import Enum, auto
from typing import Any, Self

from numpy.typing import NDArray

from regdesk.engine.arrays import Ints
from regdesk.formula.spec import ModelSpec
from regdesk.results.advice import part_advice
from regdesk.results.digits import Digits
from regdesk.results.facts import Fact
from regdesk.results.heads import Head, Runs
from regdesk.results.plots import Figure, Link, Plot, PlotGrid
from regdesk.results.terms import Terms
from regdesk.support.errors import UserError, with_flags
from regdesk.support.records import dataclass

MOST_ROWS_SHOWN = 5001
"""Enough for the coefficients of the largest model. JSON always has every row."""
INDENT = "\u2003"
"""Begins the label of a line that belongs under the one above."""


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
    RATIO = auto()
    """An odds ratio or the like, for which 1 means no difference."""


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
    MIXED_FIT = auto()
    RANDOM_EFFECTS = auto()
    FIXED_CORRELATIONS = auto()
    """The parts of `summary(lmer)`."""
    HIDDEN = auto()
    """Only for `--json`."""
    PAPER = auto()
    """Only for readers: it gathers what a paper needs, and is in neither R's text nor the JSON."""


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
    upper: Sequence[float] | NDArray[Any] = ()
    """With these as the upper ends, a publication table shows an interval in each cell."""
    marks: Sequence[str] = ()
    """To follow each number in a publication table, such as stars."""
    note: str = ""
    """For the publication table's note, as long as the column is shown."""
    digits: Digits | None = None
    hidden: bool = False
    """The user's choices, for a publication table."""
    unit_free: bool = False
    """Though its role does not say so, as a VIF."""
    rounded: Callable[[Digits], Sequence[str]] | None = field(default=None, compare=False)
    """For text that holds numbers with units: `published`, with the user's digits."""

    @property
    def has_units(self) -> bool:
        return (self.role in (Role.NUMBER, Role.ESTIMATE) and not self.unit_free) or bool(self.rounded)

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
    note: Runs = ()
    """Below the publication table."""
    replaces: tuple[str, ...] = ()
    """The names of the result's tables that readers do not need beside this one."""
    brief_note: Runs = ()
    """In place of `note`, in a report that has the result's sentences, which say the rest."""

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
    about: tuple[str, ...] = ()
    """The names of the tables that it explains. It goes under the first shown, and is left out with them."""
    under: str = ""
    """The table under which a report sets it, where it holds of the rest of the result too."""
    quotes_code: bool = False
    """It is about how a formula is written, so its terms stay as R spells them."""
    fact: Fact | None = field(default=None, compare=False)
    """A report says each once."""
    warns: bool = False
    """It bears on whether the result can be trusted, so a report sets it apart."""
    published: str | None = None
    """For a report's reader, where `text` tells the user what to do. Empty if that is all it does."""
    flags: str = ""
    """Those that do what it advises. Only the command line shows them."""

    def __post_init__(self) -> None:
        part_advice(self, "text")

    @property
    def for_readers(self) -> str:
        return self.text if self.published is None else self.published

    def for_console(self) -> str:
        return with_flags(self.text, self.flags)


@dataclass(frozen=True)
class Reading:
    """The numbers put into words. The user can hide these."""

    text: str
    warns: bool = False
    """A report keeps it, though it leaves out the others."""
    published: str | None = None
    """As a Note's. Unless it warns, a report has this alone, among its sentences."""

    def __post_init__(self) -> None:
        part_advice(self, "text")


@dataclass(frozen=True)
class Sentence:
    """A sentence in APA style, ready to copy."""

    runs: Runs
    name: str = ""
    """For its key, where the sentences before it may come and go."""
    fact: Fact | None = field(default=None, compare=False)
    coda: Fact | None = field(default=None, compare=False)
    """What its last run states. A report that has said so already ends the sentence before it."""
    brief: Runs = ()
    """In place of `runs`, in a report that has the same numbers in a table."""


@dataclass(frozen=True)
class AddModel:
    """Its name and id are given when it is added."""

    spec: ModelSpec


@dataclass(frozen=True)
class ChangeModel:
    spec: ModelSpec
    computed: tuple[str, str] | None = None
    """The name and expression of a variable that it needs, which is added in the same step."""


@dataclass(frozen=True, eq=False)
class SelectRows:
    rows: Ints


Step = Link | AddModel | ChangeModel | SelectRows


@dataclass(frozen=True)
class Offer:
    """A next step that the window offers as one click. Exports leave it out."""

    label: str
    step: Step
    quotes_code: bool = False


class Refusal(UserError):
    """Why an analysis has no result, with the steps that would give one."""

    def __init__(self, message: str, offers: Sequence[Offer]) -> None:
        super().__init__(message)
        self.offers = offers


Words = Reading | Sentence | Offer
"""What R's text and the JSON can do without."""
Part = RCall | Verbatim | ResultTable | Note | Words | Plot | PlotGrid


@dataclass(frozen=True, eq=False)
class Result:
    title: str
    parts: Sequence[Part]
    terms: Terms = field(default_factory=Terms)
    """For `readable`. An analysis writes R's names, and need not set this."""
    hidden: Mapping[str, bool] = field(default_factory=dict)
    """By key, the user's choice."""
    details: frozenset[str] = frozenset()
    """The keys of the tables and figures that a report has only if the user ticks them."""
    method: str = ""
    """What a report's methods must say of it, beyond describing its models."""

    @property
    def keys(self) -> list[str]:
        """For each part, a name that survives recomputation: "table:fit", "figure:0", "sentence:1".

        Projects save them. A table's name that comes again is followed by "#1", "#2"...
        """
        counts: Counter[str] = Counter()
        keys = []
        for part in self.parts:
            noun = "figure" if isinstance(part, Plot | PlotGrid) else type(part).__name__.lower()
            name = part.name if isinstance(part, ResultTable | Sentence) else ""
            stem = f"{'table' if isinstance(part, ResultTable) else noun}:{name}"
            keys.append(stem + (f"#{counts[stem]}" * bool(counts[stem]) if name else str(counts[stem])))
            counts[stem] += 1
        return keys

    def with_details(self, details: Sequence[Part]) -> Self:
        keys = (key for key, part in zip(self.keys, self.parts, strict=True) if part in details)
        return replace(self, details=frozenset(keys))

    @property
    def replaced(self) -> set[str]:
        """The keys of the tables that readers see only if the user asks."""
        return {
            f"table:{name}" for part in self.parts if isinstance(part, ResultTable) for name in part.replaces
        }

    @property
    def tables(self) -> dict[str, ResultTable]:
        """Those of R's text and the JSON."""
        tables = (part for part in self.parts if isinstance(part, ResultTable))
        return {table.name: table for table in tables if table.layout is not Layout.PAPER}

    @property
    def figures(self) -> list[Figure]:
        return [part for part in self.parts if isinstance(part, Plot | PlotGrid)]

    @property
    def notes(self) -> list[str]:
        return [part.text for part in self.parts if isinstance(part, Note)]
