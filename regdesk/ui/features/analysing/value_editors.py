"""The fields that choose a predictor, give predictors values, and bring in new rows."""

import itertools
import math
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QGridLayout, QLabel, QLineEdit, QScrollArea, QWidget

from regdesk.analyses.predicting.case_weights import predictors_and_weights
from regdesk.analyses.predicting.given_values import (
    Cell,
    NewRows,
    PredictorChoice,
    PredictorChoices,
    TypedValues,
    joined_values,
    split_values,
    stored_rows,
)
from regdesk.data.readers import Imported
from regdesk.data.typed_lists import split_list
from regdesk.models.model import Model
from regdesk.models.predictors import Predictor, predictors_of
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.ui.features.analysing.editors import Editor, OptionsForm, editor_for, model_part_editor
from regdesk.ui.features.importing.flow import file_filters, import_data
from regdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    holding,
    label,
    literal,
    named,
    one_time_menu,
    row,
    search_box,
)
from regdesk.ui.widgets.dialogs import choose_file
from regdesk.ui.widgets.theme import icon
from regdesk.ui.widgets.tick_list import TickList

_SEARCH_FROM = 12
_MOST_FIELDS = 40
_FIELDS_IN_VIEW = 8


@editor_for.register
def _predictor(option: PredictorChoice, value: Any, form: OptionsForm) -> Editor:
    offered = set(option.offered(form.context))
    return model_part_editor(
        value, form, lambda model: [n for n in model.schema.predictor_columns if n in offered]
    )


@editor_for.register
def _predictors(option: PredictorChoices, value: Any, form: OptionsForm) -> Editor:
    offered = set(option.offered(form.context))
    ticks = TickList(option.label, [(name, name) for name in value], value)

    def list_names(model: Model) -> None:
        ticks.set_choices([(n, n) for n in model.schema.predictor_columns if n in offered], ticks.ticked())

    form.model_ready.connect(list_names)
    return Editor(ticks, ticks.ticked)


class ValueFields(QWidget):
    """A field for each predictor; of very many, for the first few that match the search."""

    def __init__(self, option: TypedValues, value: Any, form: OptionsForm) -> None:
        super().__init__()
        self._option, self._form = option, form
        self._stored: dict[str, list[Cell]] = dict(value or {})
        self._texts = {name: joined_values(cells) for name, cells in self._stored.items()}
        self._predictors: dict[str, Predictor] | None = None
        self.fields: dict[str, QLineEdit] = {}
        self.search = search_box("Find a predictor")
        self.search.textChanged.connect(self._list_fields)
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setFrameShape(QScrollArea.Shape.NoFrame)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(label(f"{option.label}. {option.help}", wrap=True), self.search, self._area))
        self.search.hide()
        form.model_ready.connect(self._describe)

    def values(self) -> dict[str, list[Cell]]:
        """The values typed for the chosen model's predictors."""
        if not self._predictors:
            return self._stored
        return {name: cells for name, each in self._predictors.items() if (cells := self._cells(each))}

    def _cells(self, predictor: Predictor) -> list[Cell]:
        text = self._texts.get(predictor.name, "")
        try:
            return list(split_values(text, predictor.source, are_codes=predictor.is_categorical))
        except UserError as doubt:
            raise UserError(f"{predictor.name}: {doubt}") from None

    def _take(self, hint: QLabel, predictor: Predictor, text: str) -> None:
        """Where a comma could be read two ways, the hint says which was taken."""
        self._texts[predictor.name] = text
        try:
            cells = self._cells(predictor)
        except UserError:
            hint.setText("One value or several?")
            return
        is_joined = len(cells) < len(split_list(text)) and not predictor.source.is_text
        hint.setText(f"Read as {joined_values(cells)[:24]}" if is_joined else _extent(predictor))

    def _describe(self, model: Model) -> None:
        describe = predictors_of if self._option.averaged else predictors_and_weights
        self._form.bench.session.tasks.start(
            self, "", lambda: describe(model), self._use, owner=self, patience=0.05
        )

    def _use(self, predictors: dict[str, Predictor]) -> None:
        self._predictors = predictors
        self.search.setVisible(len(predictors) >= _SEARCH_FROM)
        self._list_fields()
        line = max((field.sizeHint().height() for field in self.fields.values()), default=24) + 4
        self._area.setFixedHeight(line * min(max(len(predictors), 1), _FIELDS_IN_VIEW))
        if self.fields and not self._option.averaged:
            next(iter(self.fields.values())).setFocus()

    def _list_fields(self) -> None:
        wanted, predictors = self.search.text().casefold(), self._predictors or {}
        names = [name for name in predictors if self.search.isHidden() or wanted in name.casefold()]
        if len(names) > _MOST_FIELDS:
            names.sort(key=lambda name: not self._texts.get(name))
        self.fields = {name: self._field(predictors[name]) for name in names[:_MOST_FIELDS]}
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        grid.setContentsMargins(0, 0, 4, 0)
        for line, (name, field) in enumerate(self.fields.items()):
            grid.addWidget(
                label(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 140)), line, 0
            )
            grid.addWidget(field, line, 1)
            hint = label(_extent(predictors[name]), faint=True)
            field.textEdited.connect(partial(self._take, hint, predictors[name]))
            grid.addWidget(hint, line, 2)
        more = len(names) - len(self.fields)
        ending = (
            f"Search to find the other {more:,}." if more else "" if names else "There is no such predictor."
        )
        if ending:
            grid.addWidget(label(ending, faint=True), len(self.fields), 0, 1, 3)
        grid.setRowStretch(len(self.fields) + 1, 1)
        self._area.setWidget(holding(grid))
        for before, after in itertools.pairwise([self.search, *self.fields.values()]):
            QWidget.setTabOrder(before, after)

    def _field(self, predictor: Predictor) -> QLineEdit:
        name = predictor.name
        field = named(QLineEdit(self._texts.get(name, "")), f"Values of {name}")
        field.setPlaceholderText(_when_blank(predictor, self._option.averaged))
        levels = [predictor.text(level) for level in predictor.levels.tolist()]
        if levels:
            action = field.addAction(icon("down"), QLineEdit.ActionPosition.TrailingPosition)
            action.setText(f"Choose levels of {literal(name)}")
            action.setShortcut("Alt+Down")
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            action.triggered.connect(lambda: self._offer_levels(name, levels))
        return field

    def _offer_levels(self, name: str, levels: list[str]) -> None:
        field = self.fields[name]
        given = {field.text().strip()} & set(levels) or set(split_list(field.text()))

        def choose(wanted: set[str]) -> None:
            self._texts[name] = joined_values([level for level in levels if level in wanted])
            field.setText(self._texts[name])

        menu = one_time_menu(field)
        menu.setStyleSheet("QMenu { menu-scrollable: 1 }")
        menu.addAction("Every level", partial(choose, set(levels)))
        menu.addSeparator()
        for level in levels:
            action = menu.addAction(literal(level), partial(choose, given ^ {level}))
            action.setCheckable(True)
            action.setChecked(level in given)
        menu.popup(field.mapToGlobal(field.rect().bottomLeft()))


def _when_blank(predictor: Predictor, averaged: bool) -> str:
    if predictor.names_groups:
        return "a typical or new one"
    typical = predictor.text(predictor.typical)
    if predictor.is_categorical:
        return "every level" if averaged else f"{typical} (the reference)"
    return "automatic" if averaged else typical + " (the mean)" * math.isfinite(predictor.high)


def _extent(predictor: Predictor) -> str:
    if predictor.names_groups:
        return "the group"
    if predictor.is_categorical:
        return counted(len(predictor.levels), "level")
    return predictor.range_text if math.isfinite(predictor.high) else "the weight"


@editor_for.register
def _values(option: TypedValues, value: Any, form: OptionsForm) -> Editor:
    fields = ValueFields(option, value, form)
    return Editor(fields, fields.values, labelled=False)


class RowLoader(QWidget):
    def __init__(self, option: NewRows, value: Any, form: OptionsForm) -> None:
        super().__init__()
        self._option, self._form = option, form
        self.rows: dict[str, list[Cell]] = {}
        self.summary = label(wrap=True, faint=True)
        paste, load = button("Paste rows", self._paste), button("Load a file…", self._browse)
        self._clear = button("Clear", lambda: self._use({}))
        buttons = row(label(option.label), paste, load, self._clear, STRETCH)
        self.setLayout(column(buttons, self.summary, spacing=3))
        self._use(value or {})

    def _use(self, rows: dict[str, list[Cell]], notices: tuple[str, ...] = ()) -> None:
        self.rows, names = rows, [name for name, cells in rows.items() if cells]
        loaded = names and f"{counted(len(rows[names[0]]), 'row')}, with values for {listed(names)}."
        self.summary.setText(" ".join([loaded or self._option.help, *notices[:3]]))
        self._clear.setEnabled(bool(names))

    def _paste(self) -> None:
        self._read(QGuiApplication.clipboard().text())

    def _browse(self) -> None:
        choose_file(self._form, "Load new rows", file_filters(), self._read)

    def _read(self, source: Path | str) -> None:
        self._form.error.say("")
        import_data(self._form, self._form.bench.session.tasks, source, self._store)

    def _store(self, imported: Imported) -> None:
        form, data = self._form, self._form.context.table
        form.bench.session.tasks.start(
            self,
            "Reading the new rows",
            lambda: stored_rows(imported.table, data),
            lambda rows: self._use(rows, imported.notices),
            lambda error: form.error.say(str(error)),
            owner=self,
            patience=0.05,
        )


@editor_for.register
def _new_rows(option: NewRows, value: Any, form: OptionsForm) -> Editor:
    loader = RowLoader(option, value, form)
    return Editor(loader, lambda: loader.rows, labelled=False)
