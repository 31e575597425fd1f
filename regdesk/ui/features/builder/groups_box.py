"""The box for the variables that group the rows, with a tick for each slope that can differ."""

from dataclasses import replace
from functools import partial, reduce

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QListWidgetItem

from regdesk.data.table import Table
from regdesk.formula.bar_edits import names_of, slopes_of, with_cells, without_grouping, without_slope
from regdesk.formula.draft import CATEGORIES, Draft, Term, is_wrapped, toggled
from regdesk.formula.group_layout import GroupLayout
from regdesk.formula.syntax import Name, Node
from regdesk.support.phrases import counted
from regdesk.ui.features.builder.variable_box import VariableBox, term_words
from regdesk.ui.widgets.basics import holding, literal, row, tooltip
from regdesk.ui.widgets.theme import icon

_MOST_LINES_IN_VIEW, _MOST_TICKS = 5, 30
NO_LAYOUT = GroupLayout({}, {}, is_yes_no=False)
_TICK_TIP = (
    "Lets the effect of {} differ from one {} to another. If it does differ and this is not ticked, its "
    "p-value comes out too small."
)


class GroupsBox(VariableBox):
    ticked = Signal(object)
    """The changed draft."""

    def __init__(self) -> None:
        super().__init__("Rows come in groups of…", "Optional: an animal, a person, a school", single=True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setProperty("help_topic", "My rows come in groups")
        self.ticks: dict[tuple[Node, Term], QCheckBox] = {}
        self.layout_found = NO_LAYOUT
        self._draft, self._empty_height = Draft(), self.maximumHeight()
        self._shown: list[tuple[Node, str, dict[Term, str]]] = []

    def show_groups(self, draft: Draft, table: Table) -> None:
        self._draft = draft
        shown = [
            (
                groups,
                self._title(groups),
                {slope: self._tick_text(slope, table) for slope in self._slopes(groups)},
            )
            for groups in self.layout_found.units(draft.bars)
        ]
        if shown != self._shown:
            self._shown = shown
            self._fill(table)
        for (groups, slope), tick in self.ticks.items():
            tick.setChecked(frozenset(slope) in self.layout_found.differing(draft.bars, groups))

    def with_name(self, draft: Draft, name: str) -> Draft:
        """A predictor that varies within groups already here stays one, and divides those groups."""
        forms = (Name(name),), (toggled(Name(name), CATEGORIES),)
        for groups in reversed(self.layout_found.units(draft.bars)):
            for each in self.layout_found.slopes.get(groups, ()):
                if each.slope in forms:
                    bars = without_slope(draft.bars, groups, each.slope)
                    return replace(draft, bars=with_cells(bars, groups, each.slope))
        return draft.grouped_by(name)

    def without(self, draft: Draft, groups: Node) -> Draft:
        gone = [groups, *self.layout_found.cells_in(draft.bars, groups).values()]
        return replace(draft, bars=reduce(without_grouping, gone, draft.bars))

    def _title(self, groups: Node) -> str:
        grouping = self.layout_found.groupings.get(groups)
        return (
            f"{grouping.title} ({counted(grouping.count, 'group')})"
            if grouping
            else " within ".join(names_of(groups))
        )

    @staticmethod
    def _tick_text(slope: Term, table: Table) -> str:
        has_categories = any(
            is_wrapped(node, CATEGORIES)
            or (isinstance(node, Name) and node.name in table and table[node.name].is_text)
            for node in slope
        )
        return f"Own {'effect' if has_categories else 'slope'} of {term_words(slope)}"

    def _slopes(self, groups: Node) -> list[Term]:
        """A typed slope is shown whatever the data say, so that it can be taken off."""
        possible = self.layout_found.slopes.get(groups, ())
        terms = set(map(frozenset, self._draft.terms))
        offered = [each.slope for each in possible[:_MOST_TICKS] if frozenset(each.slope) in terms]
        known = set(map(frozenset, offered))
        return offered + [
            each for each in slopes_of(self._draft.bars, groups) if frozenset(each) not in known
        ]

    def _fill(self, table: Table) -> None:
        self.clear()
        self._lines, self.ticks = [], {}
        height = self.fontMetrics().height() + 6
        for groups, title, slopes in self._shown:
            name = names_of(groups)[0]
            item = QListWidgetItem(icon(table[name].kind.value if name in table else "model"), title, self)
            item.setToolTip(tooltip(f"Each {name} has a level of its own.\nDouble-click to remove."))
            item.setSizeHint(QSize(0, height))
            self._lines.append(((groups,), 0))
            for slope, text in slopes.items():
                tick = self.ticks[groups, slope] = QCheckBox(literal(text))
                tick.setToolTip(tooltip(_TICK_TIP.format(term_words(slope), name)))
                tick.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                tick.clicked.connect(partial(self._toggle, groups, slope))
                line = row(tick)
                line.setContentsMargins(20, 0, 0, 0)
                item = QListWidgetItem(self)
                item.setSizeHint(QSize(0, height))
                self.setItemWidget(item, holding(line))
                self._lines.append((None, 0))
        self.setFixedHeight(self._empty_height + height * max(min(self.count(), _MOST_LINES_IN_VIEW) - 1, 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        line = self.indexWidget(self.currentIndex())
        if event.key() == Qt.Key.Key_Space and line and (tick := line.findChild(QCheckBox)):
            tick.click()
        else:
            super().keyPressEvent(event)

    def _toggle(self, groups: Node, slope: Term, *_: object) -> None:
        layout = self.layout_found
        change = layout.with_effect if self.ticks[groups, slope].isChecked() else layout.without_effect
        self.ticked.emit(replace(self._draft, bars=change(self._draft.bars, groups, slope)))
