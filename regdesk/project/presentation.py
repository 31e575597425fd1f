"""The user's titles, digits and hidden parts, laid over a result each time that it is worked out."""

from collections.abc import Mapping
from dataclasses import field, replace

from regdesk.results.digits import Digits
from regdesk.results.heads import Head
from regdesk.results.result import Field, Result, ResultTable, Role
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class Look:
    """Of a part of a result, or of a table's column. Each default leaves the matter to the analysis."""

    title: str = ""
    hidden: bool | None = None
    digits: Digits | None = None


@dataclass(frozen=True)
class Presentation:
    parts: Mapping[str, Look] = field(default_factory=dict)
    """By `Result.keys`."""
    columns: Mapping[str, Mapping[str, Look]] = field(default_factory=dict)
    """By the key of the table, then that of the field."""

    def of(self, key: str, column: str | None = None) -> Look:
        return (
            self.parts.get(key, Look()) if column is None else self.columns.get(key, {}).get(column, Look())
        )

    def with_look(self, key: str, column: str | None, look: Look) -> "Presentation":
        if column is None:
            return replace(self, parts=_with(self.parts, key, look))
        columns = {**self.columns, key: _with(self.columns.get(key, {}), column, look)}
        return replace(self, columns={name: looks for name, looks in columns.items() if looks})

    @property
    def of_tables(self) -> object:
        """What shows only in publication tables."""
        seen = {key: replace(look, hidden=look.hidden is False or None) for key, look in self.parts.items()}
        return {key: look for key, look in seen.items() if look != Look()}, self.columns

    def without_titles(self) -> "Presentation":
        def untitled(looks: Mapping[str, Look]) -> dict[str, Look]:
            return {key: replace(look, title="") for key, look in looks.items()}

        return Presentation(untitled(self.parts), {key: untitled(each) for key, each in self.columns.items()})

    def with_column_renamed(self, old: str, new: str) -> "Presentation":
        """A column of a variable's values has its name as its key."""
        columns = {
            table: {new if key == old else key: look for key, look in looks.items()}
            for table, looks in self.columns.items()
        }
        return replace(self, columns=columns)


def _with(looks: Mapping[str, Look], key: str, look: Look) -> dict[str, Look]:
    return {name: each for name, each in {**looks, key: look}.items() if each != Look()}


def with_presentation(result: Result, presentation: Presentation, digits: Digits | None) -> Result:
    """`digits` are for tables that have none of their own."""
    parts = [
        _table(part, key, presentation, digits) if isinstance(part, ResultTable) else part
        for key, part in zip(result.keys, result.parts, strict=True)
    ]
    hidden = {key: look.hidden for key, look in presentation.parts.items() if look.hidden is not None}
    return replace(result, parts=parts, hidden=hidden)


def _table(table: ResultTable, key: str, presentation: Presentation, digits: Digits | None) -> ResultTable:
    own = presentation.of(key)
    # Digits that suit salaries would ruin a correlation. With no units in it, a table's own can mean no
    # other.
    unit_free = None if any(each.has_units for each in table.shown) else own.digits
    fields = tuple(
        _field(each, presentation.of(key, each.key), (own.digits or digits) if each.has_units else unit_free)
        for each in table.fields
    )
    return replace(table, title=own.title or table.title, fields=fields)


def _field(old: Field, look: Look, digits: Digits | None) -> Field:
    """A p-value follows only the digits that are set for its own column."""
    heading = (
        Head(old.printed, ((look.title, False),)) if look.title and old.heading is not None else old.heading
    )
    digits = look.digits or (None if old.role is Role.P_VALUE else digits)
    published = old.rounded(digits) if digits and old.rounded else old.published
    return replace(old, heading=heading, published=published, digits=digits, hidden=bool(look.hidden))
