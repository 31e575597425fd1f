"""The ready-made ways to compute a variable, each with whatever fields it needs."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QTableWidgetItem, QWidget

from regdesk.data.column import Column, Kind, number_text
from regdesk.data.ordinal import is_score
from regdesk.data.table import Table
from regdesk.formula.deparse import r_name
from regdesk.formula.functions import ROW_NUMBERS
from regdesk.project.edits import expressions
from regdesk.project.edits.recipes import ONE_CLICK, Binned, Combined, Recipe, Recoded, Reversed, Transformed
from regdesk.ui.features.editing.edit_form import choice, fields, fixed_item, item_at, line, small_table
from regdesk.ui.widgets.basics import column, label, named
from regdesk.ui.widgets.tick_list import TickList

Writer = Callable[[Column], str]


class RecipeFields(QWidget):
    changed = Signal()
    has_variable = True
    """Whether it starts from one variable, or from each of several."""
    ends_from: tuple[str, ...] = ()
    """For the new column."""

    def __init__(self, title: str, name_pattern: str, template: str = "") -> None:
        super().__init__()
        self.title, self.name_pattern, self._template = title, name_pattern, template

    def suits(self, variable: Column) -> bool:
        return variable.used_as is Kind.NUMERIC

    def start_from(self, variables: Sequence[Column]) -> None:
        """Fill in the fields."""

    def items(self) -> list[str]:
        """The variables that it combines, among which a missing code would pass unseen."""
        return []

    def makes(self, recipe: Recipe) -> bool:
        return isinstance(recipe, Transformed) and recipe.template == self._template

    def restore(self, recipe: Recipe, variable: Column) -> None:
        """Fill in the fields as they were for a recipe that this `makes`."""

    def writer(self) -> Writer:
        """Reads the fields now, and gives what writes a variable's expression off the GUI thread."""
        return lambda variable: self._template.format(r_name(variable.name))


class _RowNumbers(RecipeFields):
    has_variable = False


class _Reverse(RecipeFields):
    def __init__(self) -> None:
        super().__init__("Reverse-score", "{}_reversed")
        self.lowest, self.highest = line("Lowest possible score"), line("Highest possible score")
        ends = fields(("&Lowest score", self.lowest), ("Hi&ghest score", self.highest))
        self.setLayout(
            column(ends, label("Give the ends of the scale, even if nobody chose them.", faint=True))
        )
        for field in (self.lowest, self.highest):
            field.textEdited.connect(lambda: setattr(self, "ends_from", ()))
            field.textEdited.connect(self.changed)

    def suits(self, variable: Column) -> bool:
        return is_score(variable)

    def start_from(self, variables: Sequence[Column]) -> None:
        self._show_ends(*expressions.score_range(variables))
        self.ends_from = tuple(variable.name for variable in variables)

    def makes(self, recipe: Recipe) -> bool:
        return isinstance(recipe, Reversed)

    def restore(self, recipe: Recipe, variable: Column) -> None:
        assert isinstance(recipe, Reversed)
        self._show_ends(*recipe.ends)

    def _show_ends(self, lowest: float, highest: float) -> None:
        self.lowest.setText(number_text(lowest))
        self.highest.setText(number_text(highest))

    def writer(self) -> Writer:
        ends = self.lowest.text(), self.highest.text()
        return lambda variable: expressions.reversed_score(
            variable, *expressions.typed_ends([variable], *ends)
        )


class _Across(RecipeFields):
    has_variable = False

    def __init__(
        self, title: str, name: str, function: str, table: Callable[[], Table], ticked: list[str]
    ) -> None:
        super().__init__(title, name)
        self._function, self._table = function, table
        self._choices = [(each.name, each.name) for each in table().columns if is_score(each)]
        self.variables = TickList("Variables to combine", self._choices, ticked)
        self.skip_gaps = QCheckBox("Where some are missing, &use the rest")
        self.setLayout(column(self.variables, self.skip_gaps))
        self.variables.changed.connect(self.changed)
        self.skip_gaps.toggled.connect(self.changed)

    def items(self) -> list[str]:
        return self.variables.ticked()

    def makes(self, recipe: Recipe) -> bool:
        return isinstance(recipe, Combined) and recipe.function == self._function

    def restore(self, recipe: Recipe, variable: Column) -> None:
        assert isinstance(recipe, Combined)
        self.variables.set_choices(self._choices, recipe.items)
        self.skip_gaps.setChecked(recipe.skip_gaps)

    def writer(self) -> Writer:
        recipe = Combined(tuple(self.items()), self._function, self.skip_gaps.isChecked())
        table = self._table()
        return lambda _: recipe.expression(table)


class _Bins(RecipeFields):
    def __init__(self) -> None:
        super().__init__("Put into bins", "{}_bin")
        self.way = choice("How to cut", ["Equal numbers of rows", "Equal widths", "At my own cut points"])
        self.count = named(QSpinBox(minimum=2, maximum=expressions.MOST_GROUPS, value=3), "Number of bins")
        self.points = line("Cut points", hint="For example: 18, 40, 65")
        self._fields = fields(("&How", self.way), ("&Bins", self.count), ("Cut &points", self.points))
        self.setLayout(column(self._fields))
        for signal in (self.way.currentIndexChanged, self.count.valueChanged, self.points.textEdited):
            signal.connect(self.changed)

    def makes(self, recipe: Recipe) -> bool:
        return isinstance(recipe, Binned)

    def restore(self, recipe: Recipe, variable: Column) -> None:
        assert isinstance(recipe, Binned)
        points, count = list(recipe.cut_points), len(recipe.cut_points) + 1
        even = (way for way in (0, 1) if expressions.even_cut_points(variable, count, way == 0) == points)
        self.points.setText(", ".join(map(number_text, points)))
        self.count.setValue(count)
        self.way.setCurrentIndex(next(even, 2))

    def writer(self) -> Writer:
        way, count, points = self.way.currentIndex(), self.count.value(), self.points.text()
        self._fields.setRowVisible(self.points, way == 2)
        self._fields.setRowVisible(self.count, way != 2)
        if way == 2:
            return lambda variable: expressions.binned(
                variable.name, expressions.typed_cut_points(points, variable)
            )
        return lambda variable: expressions.binned(
            variable.name, expressions.even_cut_points(variable, count, way == 0)
        )


class _Recode(RecipeFields):
    def __init__(self) -> None:
        super().__init__("Recode values", "{}_recoded")
        self.values = small_table("Old and new values", ["Old value", "New value"])
        advice = label("Double-click a new value to change it. A blank one is missing.", faint=True)
        self.setLayout(column(self.values, advice))
        self.values.itemChanged.connect(self.changed)

    def suits(self, variable: Column) -> bool:
        return variable.used_as in (Kind.NUMERIC, Kind.CATEGORICAL)

    def start_from(self, variables: Sequence[Column]) -> None:
        self._show({})
        self._show({value: value for value in expressions.values_to_recode(variables)})

    def makes(self, recipe: Recipe) -> bool:
        return isinstance(recipe, Recoded)

    def restore(self, recipe: Recipe, variable: Column) -> None:
        assert isinstance(recipe, Recoded)
        self._show({**dict.fromkeys(self._becomes(), ""), **recipe.becomes})

    def _show(self, becomes: dict[str, str]) -> None:
        with QSignalBlocker(self.values):
            self.values.setRowCount(len(becomes))
            for at, (old, new) in enumerate(becomes.items()):
                self.values.setItem(at, 0, fixed_item(old))
                self.values.setItem(at, 1, QTableWidgetItem(new))

    def _becomes(self) -> dict[str, str]:
        rows = range(self.values.rowCount())
        return {item_at(self.values, at, 0).text(): item_at(self.values, at, 1).text() for at in rows}

    def writer(self) -> Writer:
        return partial(expressions.recoded, becomes=self._becomes())


def recipe_fields(table: Callable[[], Table], ticked: list[str]) -> list[RecipeFields]:
    return [
        *(RecipeFields(title, name, template) for title, template, name in ONE_CLICK),
        _Reverse(),
        _Across("Mean of several variables", "mean_score", "rowMeans", table, ticked),
        _Across("Sum of several variables", "total_score", "rowSums", table, ticked),
        _Bins(),
        _Recode(),
        _RowNumbers("Number the rows", "row_number", ROW_NUMBERS),
    ]
