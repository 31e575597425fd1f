"""The form that combines plots of the output as lettered panels."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFormLayout, QSpinBox

from regdesk.project.document import Block, Panels
from regdesk.project.panels import MOST_COLUMNS, number_of, plots_in, with_panels
from regdesk.results.plots import PANEL_LETTERS
from regdesk.results.result import Result
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import column, label, named
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.tick_list import TickList

_MOST_OF_A_BLOCK = 24


def plots_to_combine(bench: Workbench) -> list[tuple[int, Result, int]]:
    session = bench.session
    latest = (
        (block.id, session.results.latest(block.id))
        for block in session.document.blocks
        if block.panels is None
    )
    return [
        (block_id, computed.result, number)
        for block_id, computed in latest
        if computed
        for number in range(min(len(plots_in(computed.result)), _MOST_OF_A_BLOCK))
    ]


class PanelsForm(Form):
    def __init__(self, bench: Workbench, block: Block | None = None) -> None:
        super().__init__(bench.window, "Combine plots", "Combining plots")
        self._bench, self._block, self._plots = bench, block, plots_to_combine(bench)
        before = block.panels if block and block.panels else Panels()
        self._order = [
            place
            for panel in before.panels
            for place, (block_id, result, number) in enumerate(self._plots)
            if block_id == panel.block_id and number == number_of(panel, result)
        ]
        self._names = [
            result.terms.label(plots_in(result)[number].title or plots_in(result)[number].x.label)
            for _, result, number in self._plots
        ]
        self.plots = TickList("Plots", list(enumerate(self._names)), self._order)
        self.plots.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.plots.changed.connect(self._letter)
        self.columns = named(
            QSpinBox(minimum=1, maximum=MOST_COLUMNS, value=before.columns), "Panels in a row"
        )
        fields = QFormLayout()
        fields.addRow("Panels in a row", self.columns)
        hint = label(
            "Tick the plots in the order of their letters. The figure stays up to date with them.",
            wrap=True,
            faint=True,
        )
        self.set_body(column(hint, self.plots, fields))
        self.setMinimumWidth(520)
        self._letter()

    def _letter(self) -> None:
        self._order = sorted(self.plots.ticked(), key=lambda place: [*self._order, place].index(place))
        letters = dict(zip(self._order, PANEL_LETTERS, strict=False))
        with QSignalBlocker(self.plots.list):
            for place, name in enumerate(self._names):
                self.plots.list.item(place).setText(
                    f"{letters[place]}:  {name}" if place in letters else name
                )

    def submit(self) -> None:
        if not 2 <= len(self._order) <= len(PANEL_LETTERS):
            self.error.say(f"Tick from 2 to {len(PANEL_LETTERS)} plots.")
            return
        bench = self._bench
        chosen = [self._plots[place] for place in self._order]
        columns = self.columns.value()
        replaced = self._block.id if self._block else None
        self.accept()
        bench.session.edit(
            "Combine plots",
            lambda document: with_panels(document, chosen, columns, replaced),
            lambda: bench.reveal_requested.emit(max(each.id for each in bench.session.document.blocks)),
        )
