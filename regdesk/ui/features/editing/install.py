"""The Data menu, and the commands that edit and export the data."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from regdesk.data.column import Kind
from regdesk.project.edits.recipes import ONE_CLICK
from regdesk.project.edits.rows import with_every_row
from regdesk.ui.features.editing import files, shape
from regdesk.ui.features.editing.cells import CellCommands
from regdesk.ui.features.editing.compute_form import ComputeForm, reopen
from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.features.editing.filter_form import FilterForm
from regdesk.ui.features.editing.find_form import FindForm
from regdesk.ui.features.editing.frequencies_form import FrequenciesForm
from regdesk.ui.features.editing.save_values_form import SaveValuesForm
from regdesk.ui.features.editing.scale_form import ScaleForm
from regdesk.ui.features.editing.variable_form import VariableForm
from regdesk.ui.features.editing.variables_dock import add_variables_dock
from regdesk.ui.shell.commands import SELECTION_MENU, Command
from regdesk.ui.shell.workbench import Workbench

_TRANSFORM = "Data/Transform the variable"
_CELL_MENU = (
    "cut",
    "copy",
    "copy-with-names",
    "paste",
    "clear-cells",
    "fill-down",
    "",
    "variable-settings",
    "delete-variables",
    "",
)
_HEADING_MENU = (
    *("variable-settings", "recompute", "rename-variable", "insert-variable", "delete-variables", ""),
    *(
        _TRANSFORM,
        "compute",
        "build-scale",
        "filter",
        "",
        "sort-up",
        "sort-down",
        "unsort",
        "",
        "select-column",
    ),
)


def install(bench: Workbench) -> None:
    editor = DataEditor(bench)
    for commands in (_file_commands, _cell_commands, _variable_commands, _computing_commands, _row_commands):
        bench.commands.add(*commands(editor))

    def fill(names: tuple[str, ...], menu: QMenu) -> None:
        bench.commands.refresh()
        for name in names:
            if name == _TRANSFORM:
                menu.addMenu(bench.commands.menu(name))
            elif name == "recompute" and not bench.commands[name].isEnabled():
                continue
            elif name:
                menu.addAction(bench.commands[name])
            else:
                menu.addSeparator()

    for menu in bench.window.menus.values():
        menu.aboutToShow.connect(editor.grid.finish_typing)
    editor.grid.cell_menu_opened.connect(partial(fill, _CELL_MENU))
    editor.grid.heading_menu_opened.connect(partial(fill, _HEADING_MENU))
    editor.variables.list.selectionModel().selectionChanged.connect(lambda: bench.commands.refresh())
    editor.grid.selectionModel().currentColumnChanged.connect(lambda: bench.commands.refresh())
    add_variables_dock(editor, partial(fill, _HEADING_MENU))


def _has_columns(editor: DataEditor) -> Callable[[], bool]:
    return lambda: bool(editor.session.table.columns)


def _file_commands(editor: DataEditor) -> list[Command]:
    export = partial(files.export_data, editor)
    new = QKeySequence.StandardKey.New
    return [
        Command("new-sheet", "&New sheet", "File", 100, partial(files.new_sheet, editor), new, "table"),
        Command("export-data", "Export &data…", "File", 450, export, enabled=_has_columns(editor)),
    ]


def _cell_commands(editor: DataEditor) -> list[Command]:
    bench, grid, cells = editor.bench, editor.grid, CellCommands(editor)
    grid.rows.typed.connect(lambda line, place, text: cells.type(line, place, text))
    grid.name_typed.connect(lambda place, text: cells.name(place, text))
    grid.clear_requested.connect(lambda: cells.clear())

    def find() -> None:
        form = next((each for each in bench.window.findChildren(FindForm) if each.isVisible()), None)
        form = form or FindForm(editor)
        form.show()
        form.activateWindow()
        form.wanted.selectAll()
        form.wanted.setFocus()

    def in_grid() -> bool:
        return bench.active_pane is grid and bool(editor.session.table.columns)

    bench.pane_commands[grid] = {
        "cut": partial(cells.copy, cut=True),
        "copy": cells.copy,
        "paste": cells.paste,
        "select-all": grid.selectAll,
        "find": find,
    }
    with_names = partial(cells.copy, headings=True)
    return [
        Command("copy-with-names", "Copy with variable &names", "Edit", 215, with_names, enabled=in_grid),
        Command("clear-cells", "C&lear cells", "Edit", 230, cells.clear, enabled=in_grid),
        Command("fill-down", "Fill &down", "Edit", 235, cells.fill_down, "Ctrl+D", enabled=in_grid),
        Command(
            "replace", "R&eplace in the data…", "Edit", 310, find, "Ctrl+H", enabled=_has_columns(editor)
        ),
    ]


def _variable_commands(editor: DataEditor) -> list[Command]:
    grid = editor.grid

    def on_current(
        name: str, title: str, order: int, run: Callable[[int], object], key: str | None = None
    ) -> Command:
        """`title` has a place for the variable's name, and `run` gets its position."""
        return Command(
            name,
            lambda: title.format((grid.current_name or "the variable")[:40]),
            "Data",
            order,
            lambda: run(grid.cursor_cell[1]),
            key,
            enabled=lambda: grid.current_name is not None,
        )

    def subject() -> str:
        names = editor.selected_names() or ["the variable"]
        return f"{len(names):,} variables" if len(names) > 1 else names[0][:40]

    insert = partial(shape.insert_variable, editor)
    return [
        Command(
            "variable-settings",
            lambda: f"Settings of {subject()}…",
            "Data",
            100,
            lambda: VariableForm(editor, editor.selected_names()).open(),
            "F4",
            enabled=lambda: bool(editor.selected_names()),
        ),
        on_current("rename-variable", "Rename {}", 110, grid.begin_naming, "Shift+F2"),
        Command("insert-variable", "&Insert a variable", "Data", 120, insert, enabled=editor.bench.has_data),
        Command(
            "delete-variables",
            lambda: f"Delete {subject()}",
            "Data",
            130,
            lambda: shape.delete_variables(editor, editor.selected_names()),
            enabled=lambda: bool(editor.selected_names()),
        ),
        on_current("select-column", "Select the cells of {}", 140, grid.selectColumn),
        on_current("sort-up", "Sort by {}, lowest first", 400, grid.sort_by),
        on_current("sort-down", "Sort by {}, highest first", 410, partial(grid.sort_by, descending=True)),
        Command(
            "unsort",
            "&Original order",
            "Data",
            420,
            partial(grid.sort_by, -1),
            enabled=lambda: grid.rows.order is not None,
        ),
    ]


def _computing_commands(editor: DataEditor) -> list[Command]:
    def is_numeric() -> bool:
        return any(editor.grid.table[name].used_as is Kind.NUMERIC for name in editor.selected_names())

    def is_computed() -> bool:
        name = editor.grid.current_name
        return name is not None and bool(editor.grid.table[name].expression)

    def compute() -> None:
        ComputeForm(editor).open()

    return [
        Command("compute", "&Compute a variable…", "Data", 200, compute, enabled=_has_columns(editor)),
        Command(
            "build-scale",
            "&Build a scale…",
            "Data",
            202,
            lambda: ScaleForm(editor).open(),
            enabled=_has_columns(editor),
            tip="One score from a questionnaire's items, with its reliability",
        ),
        Command(
            "recompute",
            "Change &how it is computed…",
            "Data",
            105,
            lambda: reopen(editor, editor.grid.current_name or ""),
            listed=is_computed,
        ),
        *(
            Command(
                f"transform-{order}",
                title,
                _TRANSFORM,
                order,
                partial(shape.transform, editor, *rest),
                enabled=is_numeric,
            )
            for order, (title, *rest) in enumerate(ONE_CLICK, start=210)
        ),
        Command(
            "save-values",
            "Save &values from a model…",
            "Data",
            220,
            lambda: SaveValuesForm(editor).open(),
            enabled=editor.bench.has_model,
            tip="Fitted values, residuals, intervals, leverage and Cook's distance, as new variables",
        ),
    ]


def _row_commands(editor: DataEditor) -> list[Command]:
    def on_selection(
        name: str, title: str, order: int, run: Callable[[DataEditor], None], enabled: Callable[[], bool]
    ) -> Command:
        return Command(name, title, SELECTION_MENU, order, partial(run, editor), enabled=enabled)

    has_selection, has = editor.bench.has_selection, partial(shape.selection_has, editor)
    return [
        Command(
            "filter",
            "&Filter rows…",
            "Data",
            300,
            lambda: FilterForm(editor).open(),
            icon="filter",
            enabled=_has_columns(editor),
        ),
        Command(
            "frequencies",
            "Fre&quencies…",
            "Data",
            320,
            lambda: FrequenciesForm(editor.bench).open(),
            enabled=_has_columns(editor),
            tip="Let each row stand for several cases, as in a table of counts",
        ),
        Command(
            "use-all-rows",
            "&Put all rows back",
            "Data",
            310,
            partial(editor.apply, "Put all rows back", with_every_row),
            enabled=lambda: bool(editor.session.table.excluded_count),
            tip="Switch every filter off, and put excluded rows back",
        ),
        on_selection("exclude-rows", "Exclude these rows", 501, shape.exclude_rows, partial(has, False)),
        on_selection("include-rows", "Put these rows back", 502, shape.put_rows_back, partial(has, True)),
        on_selection("insert-rows", "Insert rows above", 570, shape.insert_rows, has_selection),
        on_selection("delete-rows", "Delete these rows", 575, shape.delete_rows, has_selection),
    ]
