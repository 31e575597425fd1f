"""Everything the user has made. Never changed once made: each step gives a new document."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field, replace
from typing import Any

from regdesk.analyses.analysis import known_analysis
from regdesk.analyses.options import Option
from regdesk.data.column import Column
from regdesk.data.readers import Imported
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.recipes import Recipe
from regdesk.data.table import Table
from regdesk.formula.group_labels import with_group_labels
from regdesk.formula.shared_rows import sharing_rows
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import variable_names
from regdesk.project.presentation import Look, Presentation
from regdesk.project.report_settings import ReportSettings
from regdesk.results.digits import Digits
from regdesk.results.figure_names import FigureName
from regdesk.results.figure_style import STANDARD, FigureLook, FigureStyle
from regdesk.results.styling import for_another_outcome
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass

FIRST_RESULTS = ("summary", "confint")
_BESIDE_SUMMARY = Presentation({"table:ratios": Look(hidden=True)})
"""The summary has the odds ratios or rate ratios."""


@dataclass(frozen=True)
class Source:
    """Where the data came from, so that it can be read again."""

    path: str
    options: ImportOptions
    stamp: str = ""
    """Of the file as it was read, to tell later whether it has changed. Empty where that is unknown."""


@dataclass(frozen=True)
class Filter:
    """Rows for which the expression is not TRUE are left out."""

    expression: str
    active: bool = True


@dataclass(frozen=True)
class Panel:
    block_id: int
    plot: FigureName


@dataclass(frozen=True)
class Panels:
    panels: tuple[Panel, ...] = ()
    columns: int = 2


@dataclass(frozen=True)
class Block:
    """One item of the output: a request for an analysis. Headings and notes are analyses too."""

    id: int
    analysis: str
    options: Mapping[str, Any] = field(default_factory=dict)
    collapsed: bool = False
    figure_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By a figure's number (from "0"), the labels of a project saved before there were styles."""
    presentation: Presentation = field(default_factory=Presentation)
    figure_styles: tuple[tuple[FigureName, FigureStyle], ...] = ()
    panels: Panels | None = None
    """What it shows, if it combines the plots of other blocks and so has no analysis of its own."""
    report_ticks: Mapping[str, bool] = field(default_factory=dict)
    """What the user has ticked or unticked in the report's outline, by `Result.keys` or WHOLE."""

    def restyled(self, change: Callable[[FigureStyle], FigureStyle]) -> Block:
        styles = tuple((name, change(style)) for name, style in self.figure_styles)
        return self if styles == self.figure_styles else replace(self, figure_styles=styles)

    def given(self) -> list[tuple[Option, Any]]:
        analysis = known_analysis(self.analysis)
        return [] if analysis is None else list(analysis.given(self.options))

    @property
    def model_ids(self) -> list[int]:
        return [model_id for option, value in self.given() for model_id in option.model_ids(value)]


@dataclass(frozen=True, eq=False)
class Step:
    """One reshaping, with the data as it stood just before, so that it can be run again or taken back."""

    recipe: Recipe
    table: Table
    filters: tuple[Filter, ...] = ()
    excluded_ids: frozenset[int] = frozenset()
    other: Table | None = None
    """What was read from `source`, for a step that adds rows or variables."""
    source: Source | None = None
    rows_made: int = 0
    names_made: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Whatever it left out, could not match or repeated."""

    @property
    def before(self) -> Document:
        return Document(self.table, filters=self.filters, excluded_ids=self.excluded_ids)


@dataclass(frozen=True, eq=False)
class Document:
    table: Table
    """With computed columns up to date, and `excluded` in step with `filters` and `excluded_ids`."""
    source: Source | None = None
    filters: tuple[Filter, ...] = ()
    excluded_ids: frozenset[int] = frozenset()
    models: tuple[ModelSpec, ...] = ()
    blocks: tuple[Block, ...] = ()
    import_notes: tuple[str, ...] = ()
    """What the reader skipped, converted or excluded when it last read the data."""
    digits: Digits | None = None
    """For every publication table that has none of its own."""
    names_read: tuple[str, ...] = ()
    """The file's variables, to tell those that the user has deleted from those that are new."""
    steps: tuple[Step, ...] = ()
    """The reshapings that led from `source` to `table`, in order. `step_words` describes them."""
    figure_look: FigureLook = STANDARD
    """For every figure that has none of its own."""
    pane_styles: Mapping[int, Mapping[str, FigureStyle]] = field(default_factory=dict)
    """Of the plots that follow the selected model, by the model's id and then the pane's name."""
    report: ReportSettings = field(default_factory=ReportSettings)

    @staticmethod
    def of(imported: Imported, source: Source | None) -> Document:
        table = imported.table
        return Document(
            table,
            source,
            excluded_ids=frozenset(table.set_aside),
            import_notes=imported.notices,
            names_read=tuple(table.names),
        )

    def __post_init__(self) -> None:
        object.__setattr__(self, "models", sharing_rows(self.models, self.table))

    @property
    def tables(self) -> list[Table]:
        """The present one, then those that the steps keep."""
        return [self.table, *(each for step in self.steps for each in (step.table, step.other) if each)]

    @property
    def stored_columns(self) -> list[Column]:
        return list(dict.fromkeys(column for table in self.tables for column in table.columns))

    @property
    def sources(self) -> list[Source]:
        return [each for each in (self.source, *(step.source for step in self.steps)) if each]

    def with_sources(self, change: Callable[[Source], Source | None]) -> Document:
        """The same object where none changes."""
        if all(change(source) == source for source in self.sources):
            return self
        steps = tuple(replace(step, source=step.source and change(step.source)) for step in self.steps)
        return replace(self, source=self.source and change(self.source), steps=steps)

    def model(self, model_id: int | None) -> ModelSpec | None:
        return next((spec for spec in self.models if spec.id == model_id), None)

    def block(self, block_id: int | None) -> Block | None:
        return next((block for block in self.blocks if block.id == block_id), None)

    def next_model_name(self) -> str:
        taken = {spec.name for spec in self.models}
        return next(name for n in itertools.count(len(taken) + 1) if (name := f"M{n}") not in taken)

    def with_new_model(self, spec: ModelSpec, results: Sequence[str] = FIRST_RESULTS) -> Document:
        """The model gets an id of its own and becomes the last in `models`. A copy of a step is no step."""
        spec = replace(spec, hierarchy=0, id=max((model.id for model in self.models), default=0) + 1)
        self._check_name(spec)
        document = self._with_models((*self.models, spec))
        for analysis in results:
            document = document.with_new_block(analysis, {"model": spec.id})
            if analysis == "confint" and "summary" in results:
                document = document.with_block(replace(document.blocks[-1], presentation=_BESIDE_SUMMARY))
        return document

    def with_model(self, spec: ModelSpec) -> Document:
        """Replace the model that has this id. The user's labels on its results go when its outcome does."""
        self._check_name(spec)
        old = self.model(spec.id)
        models = tuple(spec.as_edit_of(model) if model.id == spec.id else model for model in self.models)
        return (self._unlabelled(spec) if old and old.outcome != spec.outcome else self)._with_models(models)

    def _with_models(self, models: tuple[ModelSpec, ...]) -> Document:
        return replace(self, table=self.table_for(models), models=models)

    def table_for(self, models: Sequence[ModelSpec]) -> Table:
        """As it would be with these models."""
        return with_group_labels(self.table, models, (each.expression for each in self.filters))

    def _unlabelled(self, spec: ModelSpec) -> Document:
        predictors = set(spec.columns).difference(variable_names(spec.outcome))

        def change(style: FigureStyle) -> FigureStyle:
            return for_another_outcome(style, predictors)

        own = {block.id for block in self.blocks if spec.id in block.model_ids}
        own |= {
            b.id for b in self.blocks if b.panels and any(each.block_id in own for each in b.panels.panels)
        }
        blocks = tuple(
            replace(b.restyled(change), figure_labels={}, presentation=b.presentation.without_titles())
            if b.id in own
            else b
            for b in self.blocks
        )
        return replace(self, blocks=blocks, pane_styles=self._panes_restyled(change, [spec.id]))

    def _panes_restyled(
        self, change: Callable[[FigureStyle], FigureStyle], model_ids: Collection[int]
    ) -> dict[int, Mapping[str, FigureStyle]]:
        return {
            key: {pane: change(style) for pane, style in styles.items()} if key in model_ids else styles
            for key, styles in self.pane_styles.items()
        }

    def restyled(self, change: Callable[[FigureStyle], FigureStyle]) -> Document:
        blocks = tuple(block.restyled(change) for block in self.blocks)
        return replace(self, blocks=blocks, pane_styles=self._panes_restyled(change, self.pane_styles))

    def without_model(self, model_id: int) -> Document:
        """Its results go with it."""
        return replace(
            self,
            models=tuple(spec for spec in self.models if spec.id != model_id),
            blocks=tuple(block for block in self.blocks if model_id not in block.model_ids),
            pane_styles={key: styles for key, styles in self.pane_styles.items() if key != model_id},
        )

    def _check_name(self, spec: ModelSpec) -> None:
        if not spec.name.strip():
            raise UserError("A model needs a name.")
        if any(other.name == spec.name and other.id != spec.id for other in self.models):
            raise UserError(f"There is already a model called “{spec.name}”. Choose another name.")

    def with_new_block(
        self, analysis: str, options: Mapping[str, Any], position: int | None = None
    ) -> Document:
        block = Block(max((block.id for block in self.blocks), default=0) + 1, analysis, dict(options))
        return self._with_block_at(block, len(self.blocks) if position is None else position)

    def with_block(self, block: Block) -> Document:
        return replace(self, blocks=tuple(block if old.id == block.id else old for old in self.blocks))

    def with_block_moved(self, block: Block, position: int) -> Document:
        return self.without_block(block.id)._with_block_at(block, max(position, 0))

    def without_block(self, block_id: int) -> Document:
        return replace(self, blocks=tuple(block for block in self.blocks if block.id != block_id))

    def _with_block_at(self, block: Block, position: int) -> Document:
        return replace(self, blocks=(*self.blocks[:position], block, *self.blocks[position:]))
