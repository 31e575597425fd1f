"""The Variables dock."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from regdesk.ui.features.editing.editor import DataEditor
from regdesk.ui.features.editing.shape import delete_variables
from regdesk.ui.features.editing.variable_form import VariableForm
from regdesk.ui.shell.docks import Place
from regdesk.ui.shell.linked_rows import popup


def add_variables_dock(editor: DataEditor, fill_menu: Callable[[QMenu], object]) -> None:
    variables, session = editor.variables, editor.session
    view = variables.list
    variables.setProperty("help_topic", "Variable settings")

    def show_in_grid() -> None:
        selected, name = variables.selected_names(), view.currentIndex().data()
        if (name := name if name in selected or not selected else selected[0]) in editor.grid.table:
            editor.grid.show_column(name)

    def show_menu(at: QPoint) -> None:
        show_in_grid()
        popup(view, fill_menu, view.viewport().mapToGlobal(at))

    def delete() -> None:
        if names := variables.selected_names():
            delete_variables(editor, names)

    session.changed.connect(lambda: variables.show_table(session.table))
    variables.chosen.connect(lambda names: VariableForm(editor, names).open())
    view.clicked.connect(show_in_grid)
    view.selectionModel().selectionChanged.connect(lambda: show_in_grid() if view.hasFocus() else None)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(show_menu)
    for key in ("Del", "Backspace"):
        QShortcut(QKeySequence(key), view, delete).setContext(Qt.ShortcutContext.WidgetShortcut)
    editor.bench.docks.add("variables", "Variables", variables, Place.LEFT, 100)
