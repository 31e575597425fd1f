"""The kinds of option that an analysis can declare.

A value is stored as plain JSON. From the declaration follow the form's field, the command-line flag
(`--key`, with dashes for underscores) and the argument `key` of the analysis's function.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.formula.deparse import r_name
from regdesk.formula.syntax import variable_names
from regdesk.models.cache import Context
from regdesk.models.kinds import kind_of
from regdesk.models.model import Model
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed, suggestion
from regdesk.support.records import dataclass

ANY_KIND = tuple(Kind)
NUMBERS = (Kind.NUMERIC, Kind.DATE)


@dataclass(frozen=True)
class Option:
    key: str
    label: str
    _: KW_ONLY
    help: str = ""
    default: Any = None
    only_with: tuple[str, str] | None = None
    """The key of a Choice and one of its words, without which forms hide this option."""

    def applies(self, values: Mapping[str, Any]) -> bool:
        return not self.only_with or str(values[self.only_with[0]]).casefold() == self.only_with[1]

    def initial(self, context: Context, model_id: int | None) -> Any:
        """The stored value of a new request, given the selected model."""
        return self.default

    def from_selection(self, names: Sequence[str], context: Context) -> Any:
        """What a form starts with where several variables are selected. None keeps `initial`."""
        return None

    def initial_for_command(self, context: Context, model_id: int | None) -> Any:
        """The same where the command line gives no flag."""
        return self.initial(context, model_id)

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        """The stored value from the command line, given the text of each use of the flag."""
        return texts[-1]

    def resolve(self, value: Any, context: Context) -> Any:
        """Check a stored value, which may come from a file, and give what the analysis receives."""
        return value

    def model_ids(self, value: Any) -> list[int]:
        return []

    def columns(self, value: Any) -> list[str]:
        return []

    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        return value

    def with_levels_renamed(self, value: Any, column: str, renames: Mapping[str, str]) -> Any:
        return value


@dataclass(frozen=True)
class ModelChoice(Option):
    """Stores a model's id; the analysis receives the Model. The command line's model is its FORMULA."""

    key: str = "model"
    label: str = "Model"

    def initial(self, context: Context, model_id: int | None) -> Any:
        return model_id

    def resolve(self, value: Any, context: Context) -> Any:
        return context.model(value)

    def model_ids(self, value: Any) -> list[int]:
        return [] if value is None else [value]


@dataclass(frozen=True)
class ModelChoices(Option):
    """Stores ids; receives Models. On the command line these are each --against, then FORMULA."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        return [spec.id for spec in context.specs]

    def offered(self, context: Context, model_id: int | None) -> list[int]:
        """The ids to choose from, beside the model that the analysis is of."""
        return [spec.id for spec in context.specs]

    def resolve(self, value: Any, context: Context) -> Any:
        return [context.model(model_id) for model_id in value]

    def model_ids(self, value: Any) -> list[int]:
        return list(value)


def model_columns(context: Context, model_id: int | None) -> list[str]:
    """The selected model's variables, outcome first: a good default for most choices of variables."""
    spec = None if model_id is None else context.spec(model_id)
    try:
        nodes = kind_of(spec).formula_for(context.table, spec).variables if spec else ()
    except UserError:
        # Its own results say what is wrong with it.
        return []
    names = dict.fromkeys(name for node in nodes for name in variable_names(node))
    return [name for name in names if name in context.table]


@dataclass(frozen=True)
class _OfVariables(Option):
    kinds: tuple[Kind, ...] = NUMBERS

    def suits(self, column: Column) -> bool:
        return column.used_as in self.kinds or column.kind in self.kinds

    def offered(self, context: Context) -> list[str]:
        return [column.name for column in context.table.columns if self.suits(column)]

    def _preferred(self, context: Context, model_id: int | None) -> list[str]:
        return [name for name in model_columns(context, model_id) if self.suits(context.table[name])]

    def _column(self, name: str, context: Context) -> Column:
        column = context.table[name]
        if not self.suits(column):
            needed = " or ".join(self.kinds)
            raise UserError(f"{self.label}: {name} is {column.kind}, and this needs a {needed} variable.")
        return column


@dataclass(frozen=True)
class VariableChoice(_OfVariables):
    """Stores a name; receives the Column, or None where it is optional and unset."""

    rank: int | None = 0
    """Which variable is chosen at first: 0 is the selected model's outcome. None makes it optional."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        names = list(dict.fromkeys(self._preferred(context, model_id) + self.offered(context)))
        return None if self.rank is None or self.rank >= len(names) else names[self.rank]

    def resolve(self, value: Any, context: Context) -> Any:
        if value is None and self.rank is not None:
            raise UserError(f"Choose a {' or '.join(self.kinds)} variable for “{self.label}”.")
        return None if value is None else self._column(value, context)

    def columns(self, value: Any) -> list[str]:
        return [] if value is None else [value]

    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        return new if value == old else value


@dataclass(frozen=True)
class VariableChoices(_OfVariables):
    """Stores names; receives Columns."""

    ticked: int = 12
    """How many at most are chosen at first: the selected model's variables, or else the first in the data."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        return (self._preferred(context, model_id) or self.offered(context))[: self.ticked]

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        return _split(texts, context.table.names)

    def resolve(self, value: Any, context: Context) -> Any:
        return [self._column(name, context) for name in value]

    def columns(self, value: Any) -> list[str]:
        return list(value)

    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        return [new if name == old else name for name in value]


def _split(texts: Sequence[str], known: Sequence[str]) -> list[str]:
    """At commas, unless the whole text is a known name."""
    return [part.strip() for text in texts for part in ([text] if text in known else text.split(",")) if part]


@dataclass(frozen=True)
class CoefficientChoice(Option):
    """Stores the name of a coefficient of the analysis's `model`, or None to leave the choice to it."""

    def with_variable_renamed(self, value: Any, old: str, new: str) -> Any:
        return r_name(new) if value == r_name(old) else value


def coefficient_index(names: Sequence[str], name: str) -> int:
    if name not in names:
        raise UserError(f"The model has no coefficient called “{name}”.{suggestion(name, names)}")
    return names.index(name)


@dataclass(frozen=True)
class Choice(Option):
    """One of a few words. `choices` pairs each with its label; the first is the default."""

    choices: tuple[tuple[str, str], ...] = ()

    def initial(self, context: Context, model_id: int | None) -> Any:
        return self.default or self.choices[0][0]

    def resolve(self, value: Any, context: Context) -> Any:
        words = [word for word, _ in self.choices]
        for word in words:
            if word.casefold() == str(value).casefold():
                return word
        raise UserError(f"{self.label}: “{value}” is not one of {listed(words)}.")


@dataclass(frozen=True)
class Flag(Option):
    """On or off. The command line has both --key and --no-key."""

    needs: type[Model] = Model
    """The form leaves it out for a model that lacks this interface."""

    def resolve(self, value: Any, context: Context) -> Any:
        return bool(value)


@dataclass(frozen=True)
class Number(Option):
    low: float = -1e12
    high: float = 1e12
    decimals: int = 0
    """0 makes it a whole number."""

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        try:
            return float(texts[-1]) if self.decimals else int(texts[-1])
        except ValueError:
            return texts[-1]

    def resolve(self, value: Any, context: Context) -> Any:
        if not (isinstance(value, int | float if self.decimals else int) and self.low <= value <= self.high):
            kind = "number" if self.decimals else "whole number"
            raise UserError(f"{self.label} must be a {kind} from {self.low:,} to {self.high:,}.")
        return value


@dataclass(frozen=True)
class Seed(Number):
    """Drawn at random for a new request, then kept, so that its result can be repeated."""

    key: str = "seed"
    label: str = "Random seed"
    low: float = 0
    high: float = 2**31 - 1

    def initial(self, context: Context, model_id: int | None) -> Any:
        return secrets.randbelow(99_999) + 1


@dataclass(frozen=True)
class Text(Option):
    multiline: bool = False

    def resolve(self, value: Any, context: Context) -> Any:
        return "" if value is None else str(value)


@dataclass(frozen=True)
class RowChoices(Option):
    """Stores row ids; receives their positions. A form fills it from the selected rows."""

    def parse(self, texts: Sequence[str], context: Context) -> Any:
        table = context.table
        number = Number(self.key, "A row number", low=1, high=table.row_count)
        rows = [number.resolve(number.parse([text], context), context) for text in _split(texts, ())]
        return [int(table.row_ids[row - 1]) for row in rows]

    def resolve(self, value: Any, context: Context) -> Any:
        return np.flatnonzero(np.isin(context.table.row_ids, value or []))
