"""The Variables dock."""

from regdesk.ui.docks import Place
from regdesk.ui.variables import VariableList
from regdesk.ui.workbench import Workbench


def install(bench: Workbench) -> None:
    variables = VariableList()
    bench.session.changed.connect(lambda: variables.show_table(bench.session.table))
    variables.list.clicked.connect(lambda index: bench.grid.show_column(index.data()))
    bench.docks.add("variables", "Variables", variables, Place.LEFT, 100)
