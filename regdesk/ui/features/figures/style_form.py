"""The form that changes a figure. It opens at the part that was double-clicked."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QDialogButtonBox, QFrame, QScrollArea, QTabWidget, QWidget

from regdesk.project.document import Document
from regdesk.project.figure_styles import with_one_look
from regdesk.results.figure_style import FigureStyle
from regdesk.results.plots import PANEL_LETTERS, Colour, PlotGrid, plots_of
from regdesk.results.styling import series_in
from regdesk.ui.features.figures import pages
from regdesk.ui.features.figures.draft import Draft
from regdesk.ui.features.figures.fields import Fields
from regdesk.ui.features.figures.preview import Preview
from regdesk.ui.features.output.drawing import report_size
from regdesk.ui.plots.parts import Picked
from regdesk.ui.plots.viewport import Part, range_fault
from regdesk.ui.shell.shown_figure import ShownFigure
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import button, column, combo_box, holding, label, named, row
from regdesk.ui.widgets.dialogs import Form
from regdesk.ui.widgets.rich_field import RichField

_TABS = {
    Part.LOOK: "Look",
    Part.TITLE: "Title",
    Part.X: "X axis",
    Part.Y: "Y axis",
    Part.SERIES: "Data",
    Part.LEGEND: "Legend",
    Part.EXTRAS: "Extras",
}


class StyleForm(Form):
    def __init__(self, bench: Workbench, shown: ShownFigure) -> None:
        super().__init__(bench.window, "Change plot", "Changing a plot")
        self._session, self._shown = bench.session, shown
        document, figure = bench.session.document, shown.figure
        self.draft = Draft(self, figure, shown.home.style(document), document.figure_look)
        self._series: Colour | None = None
        self._parts: list[Part] = []
        self._page = Fields()
        self.tabs = named(QTabWidget(), "Part of the plot")
        self.tabs.setFixedWidth(430)
        self.tabs.currentChanged.connect(self._fill)
        self._panels = named(combo_box(enumerate(self._panel_names())), "Panel")
        self._panels.setVisible(self._panels.count() > 1)
        self._panels.currentIndexChanged.connect(lambda index: self.pick(Picked(self._part, index)))
        self.preview = Preview(bench.session.tasks, QSize(600, 440))
        self.preview.picked.connect(self.pick)
        self.draft.changed.connect(self._show_preview)
        reset = button("Reset", self._reset, "Take back every change ever made to this figure.")
        self.buttons.addButton(reset, QDialogButtonBox.ButtonRole.ResetRole)
        hint = label("Click a part of the figure to change it.", faint=True)
        hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.set_body(
            row(
                column(self._panels, self.tabs), column(self.preview, self.preview.measures, hint), spacing=14
            )
        )

    def open(self) -> None:
        super().open()
        self.pick(self._shown.picked)
        self._show_preview()

    def _panel_names(self) -> list[str]:
        figure = self.draft.figure
        if not isinstance(figure, PlotGrid):
            return []
        marks = PANEL_LETTERS if figure.lettered else range(1, len(figure.plots) + 1)
        return [
            f"Panel {mark}: {plot.title or ' against '.join(filter(None, (plot.y.label, plot.x.label)))}"
            for mark, plot in zip(marks, figure.plots, strict=False)
        ]

    @property
    def _part(self) -> Part:
        return self._parts[self.tabs.currentIndex()]

    def pick(self, picked: Picked) -> None:
        draft = self.draft
        draft.panel, self._series = picked.panel, picked.series
        with QSignalBlocker(self._panels), QSignalBlocker(self.tabs):
            self._panels.setCurrentIndex(picked.panel)
            lacking = {Part.X, Part.Y, Part.EXTRAS} if draft.plot.diagram or draft.plot.message else set()
            lacking |= set() if series_in(draft.plot) else {Part.SERIES}
            lacking |= set() if any(plot.legend for plot in plots_of(draft.figure)) else {Part.LEGEND}
            self._parts = [part for part in _TABS if part not in lacking]
            while old := self.tabs.widget(0):
                self.tabs.removeTab(0)
                old.deleteLater()
            for part in self._parts:
                area = QScrollArea(widgetResizable=True)
                area.setFrameShape(QFrame.Shape.NoFrame)
                area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                self.tabs.addTab(area, _TABS[part])
            self.tabs.setCurrentIndex(self._parts.index(picked.part) if picked.part in self._parts else 0)
        self._fill()
        if field := self._page.findChild(RichField):
            field.setFocus()

    def _fill(self) -> None:
        """A page is made as it comes into view, so that it shows what the others have changed."""
        draft, area = self.draft, self.tabs.currentWidget()
        assert isinstance(area, QScrollArea)
        above: list[QWidget] = []
        match self._part:
            case Part.LOOK:
                self._page = pages.look_page(draft, self._refill)
            case Part.TITLE:
                self._page = pages.title_page(draft)
            case Part.X | Part.Y:
                self._page = pages.axis_page(draft, self._part is Part.Y)
            case Part.SERIES:
                every = series_in(draft.plot)
                place = every.index(self._series) if self._series in every else 0
                chooser = combo_box(enumerate(pages.series_name(draft.plot, each) for each in every), place)
                chooser.currentIndexChanged.connect(lambda index: self._choose_series(every[index]))
                above = [holding(row(named(chooser, "Series"), margin=8))]
                self._page = pages.series_page(draft, every[place])
            case Part.LEGEND:
                self._page = pages.legend_page(draft)
            case Part.EXTRAS:
                self._page = pages.extras_page(draft)
        if old := area.takeWidget():
            old.deleteLater()
        area.setWidget(holding(column(*above, self._page, None, spacing=0)))
        self.error.say("")

    def _refill(self) -> None:
        """For the page's first control, which keeps the focus."""
        self._fill()
        if first := self.tabs.currentWidget().findChild(type(self._panels)):
            first.setFocus()

    def _choose_series(self, colour: Colour) -> None:
        self._series = colour
        self._refill()

    def _reset(self) -> None:
        self.draft.take(FigureStyle())
        self._fill()

    def _show_preview(self) -> None:
        figure = self.draft.styled
        self.error.say("")
        self.preview.show_figure(figure, report_size(figure))

    def submit(self) -> None:
        draft, home, session = self.draft, self._shown.home, self._session
        style, look, for_all = draft.style, draft.look, draft.for_all
        plot = plots_of(draft.styled)[draft.panel]
        if fault := next(iter(self._page.faults.values()), "") or range_fault(plot):
            self.error.say(fault)
            return

        def change(document: Document) -> Document:
            if style != home.style(document):
                document = home.with_style(document, style)
            return with_one_look(document, look) if for_all else document

        self.accept()
        session.edit("Change every plot" if for_all else "Change plot", change)
