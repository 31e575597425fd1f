"""The fields that choose a control group, and give weights to groups."""

import itertools
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QScrollArea, QWidget

from regdesk.analyses.marginal.level_options import LevelChoice, LevelWeights
from regdesk.analyses.marginal.means import compared_groups
from regdesk.analyses.marginal.reference_grid import ReferenceGrid
from regdesk.models.model import Model
from regdesk.ui.features.analysing.editors import Editor, OptionsForm, editor_for
from regdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    fill_combo_box,
    holding,
    label,
    named,
    row,
)

_MOST_LEVELS, _LEVELS_IN_VIEW = 100, 6


def _follow_levels(form: OptionsForm, owner: QWidget, show: Callable[[str | None, list[str]], None]) -> None:
    """Calls `show` with the predictor whose groups are compared and its levels, whenever they change."""
    grids: list[ReferenceGrid] = []
    shown: list[tuple[str | None, list[str]]] = []

    def update() -> None:
        for grid in grids:
            name = form.value_of("factor") or next(iter(compared_groups(grid, form.value_of("by"))), None)
            values = grid.values[name][:_MOST_LEVELS] if name in grid.groups else ()
            found = name, [grid.predictors[name].text(value) for value in values if name]
            if shown != [found]:
                shown[:] = [found]
                show(*found)

    def use(grid: ReferenceGrid) -> None:
        grids[:] = [grid]
        update()

    def describe(model: Model) -> None:
        form.bench.session.tasks.start(
            owner, "", lambda: ReferenceGrid.of(model, {}), use, owner=owner, patience=0.05
        )

    form.model_ready.connect(describe)
    form.choice_changed.connect(update)


@editor_for.register
def _level(option: LevelChoice, value: Any, form: OptionsForm) -> Editor:
    usual, level = [(None, "(the reference level)")], value and value.get("level")
    box = combo_box(usual + [(level, level)] * bool(level), level)
    record = dict(value or {})

    def show(variable: str | None, levels: list[str]) -> None:
        record["variable"] = variable
        fill_combo_box(box, usual + [(each, each) for each in levels], box.currentData())

    _follow_levels(form, box, show)
    return Editor(box, lambda: None if box.currentData() is None else record | {"level": box.currentData()})


class WeightFields(QWidget):
    """A line for each level, and a column for each contrast."""

    def __init__(self, option: LevelWeights, value: Any, form: OptionsForm) -> None:
        super().__init__()
        self._record = dict(value or {})
        self._contrasts: list[dict[str, float]] = [
            dict(each) for each in self._record.get("contrasts", ())
        ] or [{}]
        self._levels: list[str] = []
        self.fields: dict[tuple[int, str], QDoubleSpinBox] = {}
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setFrameShape(QScrollArea.Shape.NoFrame)
        more = row(button("Add a contrast", self._add), STRETCH)
        self.setLayout(column(label(option.help, wrap=True, faint=True), self._area, more))
        _follow_levels(form, self, self._use)

    def value(self) -> dict[str, Any] | None:
        contrasts = [used for each in self._contrasts if (used := {k: w for k, w in each.items() if w})]
        return self._record | {"contrasts": contrasts} if contrasts else None

    def _use(self, variable: str | None, levels: list[str]) -> None:
        self._record["variable"], self._levels = variable, levels
        self._contrasts = [{k: w for k, w in each.items() if k in levels} for each in self._contrasts]
        self._lay_out()

    def _add(self) -> None:
        self._contrasts.append({})
        self._lay_out()
        if self._levels:
            self.fields[len(self._contrasts) - 1, self._levels[0]].setFocus()

    def _lay_out(self) -> None:
        grid, self.fields = QGridLayout(), {}
        grid.setContentsMargins(0, 0, 4, 0)
        grid.setVerticalSpacing(4)
        for line, level in enumerate(self._levels, start=1):
            grid.addWidget(
                label(self.fontMetrics().elidedText(level, Qt.TextElideMode.ElideMiddle, 140)), line, 0
            )
        for place, weights in enumerate(self._contrasts):
            grid.addWidget(label(f"Contrast {place + 1}"), 0, place + 1)
            for line, level in enumerate(self._levels, start=1):
                self.fields[place, level] = _field(
                    weights, level, f"Weight of {level} in contrast {place + 1}"
                )
                grid.addWidget(self.fields[place, level], line, place + 1)
        grid.setColumnStretch(len(self._contrasts) + 1, 1)
        grid.setRowStretch(len(self._levels) + 1, 1)
        self._area.setWidget(holding(grid))
        height = max((field.sizeHint().height() for field in self.fields.values()), default=24) + 4
        self._area.setFixedHeight(height * min(len(self._levels), _LEVELS_IN_VIEW) + 44)
        for before, after in itertools.pairwise([self._area, *self.fields.values()]):
            QWidget.setTabOrder(before, after)


def _field(weights: dict[str, float], level: str, name: str) -> QDoubleSpinBox:
    field = named(QDoubleSpinBox(decimals=2, minimum=-999, maximum=999), name)
    field.setValue(weights.get(level, 0))
    field.valueChanged.connect(lambda weight: weights.update({level: weight}))
    return field


@editor_for.register
def _weights(option: LevelWeights, value: Any, form: OptionsForm) -> Editor:
    fields = WeightFields(option, value, form)
    return Editor(fields, fields.value, labelled=False)
