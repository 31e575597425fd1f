"""Which variables are missing together, as tables and a picture."""

from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.blocks import total
from regdesk.models.r_blocks import columns_code
from regdesk.results import heads
from regdesk.results.plots import Axis, Heat, Plot
from regdesk.results.result import Field, Note, Offer, Part, RCall, ResultTable, Role, SelectRows
from regdesk.results.wording import percent
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_PATTERNS, _MOST_DRAWN = 15, 30
_PRESENT, _ABSENT = 0.25, -1.0


@dataclass(frozen=True, eq=False)
class Gaps:
    table: Table
    columns: Sequence[Column]

    @cached_property
    def rows(self) -> Ints:
        if not len(rows := self.table.cases(self.table.counted())):
            raise UserError("There are no rows to use: the data is empty, or every row is filtered out.")
        return rows

    def of(self, column: Column) -> Mask:
        checkpoint()
        return column.missing()[self.rows]

    @cached_property
    def per_row(self) -> Floats:
        return total(self.of(column).astype(np.float64) for column in self.columns)

    @cached_property
    def counts(self) -> Ints:
        return np.array([self.of(column).sum() for column in self.columns])

    @cached_property
    def alone(self) -> Ints:
        """For each variable, the rows that lack nothing else."""
        return np.array([(self.of(column) & (self.per_row == 1)).sum() for column in self.columns])

    def parts(self) -> Iterator[Part]:
        fields = (
            Field("name", "", [column.name for column in self.columns], Role.LABEL),
            Field("missing", heads.word("missing"), self.counts, Role.COUNT),
            Field("percent", heads.head("percent", "%"), 100 * self.counts / len(self.rows)),
            Field("only", heads.head("only.this", "Only this missing"), self.alone, Role.COUNT),
        )
        yield RCall(f"count_gaps({columns_code(self.table, self.columns)})")
        yield ResultTable("missing", "Missing values", fields, decimals=1)
        if self.counts.any():
            yield from self._picture()
            yield Offer("Select the incomplete rows", SelectRows(np.unique(self.rows[self.per_row > 0])))

    def _picture(self) -> Iterator[Part]:
        order = np.argsort(-self.counts, kind="stable")
        drawn = [self.columns[place] for place in order[:_MOST_DRAWN]]
        keys = sum(self.of(column).astype(np.int64) << bit for bit, column in enumerate(drawn))
        patterns, sizes = np.unique(keys, return_counts=True)
        commonest = np.argsort(-sizes, kind="stable")[:_MOST_PATTERNS]
        lacking = (patterns[commonest, None] >> np.arange(len(drawn))) & 1
        marks = {(int(line), int(place)): "NA" for line, place in np.argwhere(lacking)}
        across = Axis(categories=tuple(column.name for column in drawn))
        down = Axis(categories=tuple(counted(int(size), self.table.unit) for size in sizes[commonest]))
        yield Plot(
            "Which values are missing together",
            across,
            down,
            (Heat(np.where(lacking, _ABSENT, _PRESENT), marks),),
        )
        if len(patterns) > _MOST_PATTERNS:
            yield Note(f"The picture has the {_MOST_PATTERNS} commonest of {len(patterns):,} patterns.")
        if len(self.columns) > _MOST_DRAWN:
            yield Note(f"The picture has the {_MOST_DRAWN} variables that lack the most.")

    def words(self) -> str:
        count, unit = len(self.rows), self.table.unit
        if not (incomplete := int(np.count_nonzero(self.per_row))):
            return f"Nothing is missing in these {counted(count, unit)}."
        text = f"Of {counted(count, unit)}, {incomplete:,} ({percent(incomplete / count)}) lack a value."
        worst = int(self.alone.argmax())
        if len(self.columns) > 1 and self.alone[worst]:
            text += f" {self.alone[worst]:,} would be complete but for {self.columns[worst].name}."
        return text
