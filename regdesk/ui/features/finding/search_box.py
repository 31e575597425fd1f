"""One box that finds any command, model or section of the manual."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from regdesk.ui.features.finding.entries import Entry, Finder
from regdesk.ui.shell.workbench import Workbench
from regdesk.ui.widgets.basics import HintedList, column, label, search_box
from regdesk.ui.widgets.item_views import Index
from regdesk.ui.widgets.theme import theme, tinted

_ENTRY = Qt.ItemDataRole.UserRole
_MOST_SHOWN, _LONGEST_QUERY = 25, 80
_INVITATION = (
    "Type what you want to do, in your own words:\nt-test, outliers, IC50, wide to long, sample size…"
)
_NOTHING = (
    "Nothing in regdesk or its manual goes by those words.\nIt may have another name, or regdesk may not do "
    "it."
)
_ONLY_NEAR = "Nothing has all those words, so regdesk may not do it. These have some of them."
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


def _second_line(entry: Entry) -> str:
    return entry.need.text if entry.need else entry.description


class _EntryLines(QStyledItemDelegate):
    """The title with its place in the menus beside it, and below, what it does or needs."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(60, (1 + bool(_second_line(index.data(_ENTRY)))) * option.fontMetrics.height() + 12)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry: Entry = index.data(_ENTRY)
        box, metrics, align = option.rect.adjusted(8, 5, -8, -5), option.fontMetrics, Qt.AlignmentFlag

        def write(text: str, where: Qt.AlignmentFlag, colour: str, width: int) -> None:
            painter.setPen(colour)
            painter.drawText(box, where, metrics.elidedText(text, Qt.TextElideMode.ElideRight, width))

        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, tinted(theme.colours.accent, 0.2))
        beside = box.width() - metrics.horizontalAdvance(entry.title) - 20
        write(entry.title, align.AlignTop, theme.colours.text, box.width())
        write(entry.place, align.AlignRight, theme.colours.faint, beside)
        ink = theme.colours.alert if entry.need else theme.colours.faint
        write(_second_line(entry), align.AlignBottom, ink, box.width())
        painter.restore()


class SearchBox(QDialog):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self.setWindowTitle("Search")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bench, self._finder = bench, Finder(bench)
        self.query = search_box("Search commands, models and the manual")
        self.query.setMaxLength(_LONGEST_QUERY)
        self.found = HintedList("Found", _INVITATION)
        self.found.setItemDelegate(_EntryLines(self.found))
        self.doubt = label(_ONLY_NEAR, wrap=True, bold=True)
        self.doubt.hide()
        self.setLayout(column(self.query, self.doubt, self.found, margin=10))
        self.resize(720, 430)
        # Qt picks a field only when told that the window is active, and a click on the list would take over.
        self.query.setFocus()
        self.found.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.query.installEventFilter(self)
        self.query.textChanged.connect(self._list)
        self.query.returnPressed.connect(self._take)
        self.found.itemClicked.connect(self._take)
        self.found.itemActivated.connect(self._take)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _MOVES:
            return QApplication.sendEvent(self.found, event)
        return False

    def _list(self, query: str) -> None:
        self.found.clear()
        self.found.hint = _NOTHING if query.strip() else _INVITATION
        found = self._finder.find(query)
        near = [] if found else self._finder.nearest(query)
        self.doubt.setVisible(bool(near))
        for entry in (found or near)[:_MOST_SHOWN]:
            if entry.run is None:
                self.found.hint = f"regdesk does not do {entry.title}.\n{entry.description}".strip()
                continue
            item = QListWidgetItem(entry.title, self.found)
            item.setData(_ENTRY, entry)
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, _second_line(entry) or entry.place)
        self.found.setCurrentRow(0)
        self.found.viewport().update()

    def _take(self) -> None:
        if not self.isVisible() or not self.found.count():
            return
        entry: Entry = self.found.currentItem().data(_ENTRY)
        run = entry.run
        if entry.need:
            run = self._bench.commands[entry.need.command].trigger if entry.need.command else None
        if run:
            self.accept()
            run()
