"""The ready-made ways to compute a variable, each with whatever fields it needs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QTableWidgetItem, QWidget

from regdesk.data.column import Column, Kind, number_text
from regdesk.data.convention import Convention
from regdesk.data.edits.kinds import with_kind
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.project.edits import expressions
from regdesk.ui.features.editing.edit_form import choice, fields, fixed_item, item_at, line, small_table
from regdesk.ui.widgets.basics import column, label, named
from regdesk.ui.widgets.tick_list import TickList

ONE_CLICK = (
    ("Logarithm, base 10", "log10({})", "log10_{}"),
    ("Natural logarithm", "log({})", "log_{}"),
    ("Square root", "sqrt({})", "sqrt_{}"),
    ("Z-score", "scale({})", "z_{}"),
    ("Centre on the mean", "scale({}, scale = FALSE)", "{}_centred"),
)
"""A title, an expression and a name."""
Writer = Callable[[], str]


class Recipe(QWidget):
    changed = Signal()
    has_variable = True
    """Whether it starts from one variable."""

    def __init__(self, title: str, name_pattern: str, template: str = "") -> None:
        super().__init__()
        self.title, self.name_pattern, self._template = title, name_pattern, template

    def suits(self, variable: Column) -> bool:
        return variable.used_as is Kind.NUMERIC

    def start_from(self, variable: Column) -> None:
        """Fill in the fields."""

    def writer(self, variable: Column) -> Writer:
        """Reads the fields now, and gives what writes the expression off the GUI thread."""
        return lambda: self._template.format(r_name(variable.name))


class _Reverse(Recipe):
    def __init__(self) -> None:
        super().__init__("Reverse-score", "{}_reversed")
        self.lowest, self.highest = line("Lowest possible score"), line("Highest possible score")
        ends = fields(("&Lowest score", self.lowest), ("Hi&ghest score", self.highest))
        self.setLayout(
            column(ends, label("Give the ends of the scale, even if nobody chose them.", faint=True))
        )
        for field in (self.lowest, self.highest):
            field.textEdited.connect(self.changed)

    def suits(self, variable: Column) -> bool:
        return expressions.is_score(variable)

    def start_from(self, variable: Column) -> None:
        scores = with_kind(variable, Kind.NUMERIC, Convention(decimal="."))
        known = scores.data[~scores.missing()]
        self.lowest.setText(number_text(known.min()) if len(known) else "")
        self.highest.setText(number_text(known.max()) if len(known) else "")

    def writer(self, variable: Column) -> Writer:
        return partial(expressions.reversed_score, variable, self.lowest.text(), self.highest.text())


class _Across(Recipe):
    has_variable = False

    def __init__(self, title: str, name: str, function: str, table: Table, ticked: list[str]) -> None:
        super().__init__(title, name)
        self._function, self._table = function, table
        numeric = [(each.name, each.name) for each in table.columns if expressions.is_score(each)]
        self.variables = TickList("Variables to combine", numeric, ticked)
        self.skip_gaps = QCheckBox("Where some are missing, &use the rest")
        self.setLayout(column(self.variables, self.skip_gaps))
        self.variables.changed.connect(self.changed)
        self.skip_gaps.toggled.connect(self.changed)

    def writer(self, variable: Column) -> Writer:
        items = [self._table[name] for name in self.variables.ticked()]
        return partial(expressions.across, self._function, items, self.skip_gaps.isChecked())


class _Bins(Recipe):
    def __init__(self) -> None:
        super().__init__("Put into bins", "{}_bin")
        self.way = choice("How to cut", ["Equal numbers of rows", "Equal widths", "At my own cut points"])
        self.count = named(QSpinBox(minimum=2, maximum=expressions.MOST_GROUPS, value=3), "Number of bins")
        self.points = line("Cut points", hint="For example: 18, 40, 65")
        self._fields = fields(("&How", self.way), ("&Bins", self.count), ("Cut &points", self.points))
        self.setLayout(column(self._fields))
        for signal in (self.way.currentIndexChanged, self.count.valueChanged, self.points.textEdited):
            signal.connect(self.changed)

    def writer(self, variable: Column) -> Writer:
        way, count, points = self.way.currentIndex(), self.count.value(), self.points.text()
        self._fields.setRowVisible(self.points, way == 2)
        self._fields.setRowVisible(self.count, way != 2)
        if way == 2:
            return lambda: expressions.binned(variable.name, expressions.typed_cut_points(points))
        return lambda: expressions.binned(
            variable.name, expressions.even_cut_points(variable, count, way == 0)
        )


class _Recode(Recipe):
    def __init__(self) -> None:
        super().__init__("Recode values", "{}_recoded")
        self.values = small_table("Old and new values", ["Old value", "New value"])
        advice = label("Double-click a new value to change it. A blank one is missing.", faint=True)
        self.setLayout(column(self.values, advice))
        self.values.itemChanged.connect(self.changed)

    def suits(self, variable: Column) -> bool:
        return variable.used_as in (Kind.NUMERIC, Kind.CATEGORICAL)

    def start_from(self, variable: Column) -> None:
        self.values.setRowCount(0)
        values = expressions.values_to_recode(variable)
        self.values.blockSignals(True)
        self.values.setRowCount(len(values))
        for at, value in enumerate(values):
            self.values.setItem(at, 0, fixed_item(value))
            self.values.setItem(at, 1, QTableWidgetItem(value))
        self.values.blockSignals(False)

    def writer(self, variable: Column) -> Writer:
        rows = range(self.values.rowCount())
        becomes = {item_at(self.values, at, 0).text(): item_at(self.values, at, 1).text() for at in rows}
        return partial(expressions.recoded, variable, becomes)


def recipes(table: Table, selected: list[str]) -> list[Recipe]:
    ticked = selected if len(selected) > 1 else []
    return [
        *(Recipe(title, name, template) for title, template, name in ONE_CLICK),
        _Reverse(),
        _Across("Mean of several variables", "mean_score", "rowMeans", table, ticked),
        _Across("Sum of several variables", "total_score", "rowSums", table, ticked),
        _Bins(),
        _Recode(),
    ]
