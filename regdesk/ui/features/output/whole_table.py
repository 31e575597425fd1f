"""Every row of a result's table, however many, with more digits than the output shows."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QDialogButtonBox, QTableView

from regdesk.report.cells import is_textual
from regdesk.report.publication import heading_of, plain
from regdesk.results.result import Layout, ResultTable, Role
from regdesk.ui.features.output import copying
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import button, column, named
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.item_views import ALIGN_NUMBER, ALIGNMENT, DISPLAY, ROOT, Index


class _Cells(QAbstractTableModel):
    def __init__(self, table: ResultTable, parent: QTableView) -> None:
        super().__init__(parent)
        self._rows = len(table)
        self._fields = [field for field in table.shown if field.role is not Role.LABEL]
        labels = (field.published or field.values for field in table.shown if field.role is Role.LABEL)
        self._names = next(labels, None)
        self._gap = "" if table.layout is Layout.PAPER else "NA"

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._fields)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role != DISPLAY:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return plain(heading_of(self._fields[section]))
        return str(section + 1 if self._names is None else self._names[section])

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        field = self._fields[index.column()]
        if role == ALIGNMENT and not is_textual(field):
            return ALIGN_NUMBER
        if role != DISPLAY:
            return None
        value = field.values[index.row()]
        if value is None or (not is_textual(field) and math.isnan(value)):
            return self._gap
        if len(field.upper):
            return f"[{value:.10g}, {field.upper[index.row()]:.10g}]"
        return str(value) if is_textual(field) else f"{value:.10g}"


class WholeTable(Form):
    def __init__(self, bench: Workbench, table: ResultTable) -> None:
        super().__init__(bench.window, table.title, "Copying tables and numbers")
        self.view = named(QTableView(), table.title)
        self.view.setAlternatingRowColors(True)
        self.view.setTabKeyNavigation(False)
        self.view.setModel(_Cells(table, self.view))
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.horizontalHeader().setDefaultSectionSize(140)
        for place, field in enumerate(each for each in table.shown if each.role is not Role.LABEL):
            if len(field.upper):
                self.view.setColumnWidth(place, 240)
        copy = button(
            "Copy table",
            lambda: copying.copy_later(bench.session.tasks, lambda: copying.as_table(table), lambda: None),
        )
        self.buttons.addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).hide()
        self.ok.setText("Close")
        self.set_body(column(self.view))
        self.resize(820, 560)
