"""The strip above the output, the buttons that float over a block, and the pane's keys."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QCheckBox, QToolButton, QWidget

from regdesk.ui.features.output.block_actions import BlockActions
from regdesk.ui.features.output.context_menu import show_menu
from regdesk.ui.widgets.basics import STRETCH, icon_button, named, row, tooltip

_PROBE_STEP = 6
"""Pixels: less than a digit is wide."""


def _text_button(text: str, name: str, tip: str, pressed: Callable[[], object]) -> QToolButton:
    widget = named(QToolButton(autoRaise=True), name)
    widget.setText(text)
    widget.setToolTip(tooltip(tip))
    widget.clicked.connect(lambda: pressed())
    return widget


class StyleStrip(QWidget):
    def __init__(self, actions: BlockActions) -> None:
        super().__init__()
        self._pane = pane = actions.pane

        def use_tables(publication: bool) -> None:
            pane.set_style(replace(pane.report_style, publication=publication))

        self._text = _text_button(
            "R's text", "R's text", "Show results as R prints them", lambda: use_tables(False)
        )
        self._tables = _text_button(
            "APA tables", "APA tables", "Show results as tables for publication", lambda: use_tables(True)
        )
        for each in (self._text, self._tables):
            each.setCheckable(True)
        self._words = named(QCheckBox("In words"), "In words")
        self._words.setToolTip("Show what the numbers mean")
        self._words.clicked.connect(lambda shown: pane.set_style(replace(pane.report_style, words=shown)))
        adders = [
            _text_button(
                f"+ {name.capitalize()}",
                f"Add a {name}",
                f"Add a {name} of your own to the output",
                partial(actions.add_text, name),
            )
            for name in ("heading", "note")
        ]
        finder = icon_button("find", "Find in the output", pane.find_bar.open)
        layout = row(self._text, self._tables, self._words, STRETCH, *adders, finder, margin=1, spacing=2)
        layout.insertSpacing(2, 10)
        self.setLayout(layout)
        self.setMinimumWidth(120)
        pane.changed.connect(self._show_style)
        self._show_style()

    def _show_style(self) -> None:
        style = self._pane.report_style
        self._text.setChecked(not style.publication)
        self._tables.setChecked(style.publication)
        self._words.setChecked(style.words)


class BlockButtons(QWidget):
    """They sit on the block under the pointer, or else on the chosen one. The keyboard has the menu."""

    def __init__(self, actions: BlockActions) -> None:
        self._pane = actions.pane
        super().__init__(self._pane.page, autoFillBackground=True)
        self._block_id: int | None = None
        layout = row(spacing=0)
        for icon, name, run in (
            ("edit", "Edit this block", actions.edit),
            ("copy", "Copy this block", actions.copy_block),
            ("up", "Move this block up", lambda: actions.move(-1)),
            ("down", "Move this block down", lambda: actions.move(1)),
            ("delete", "Remove this block", actions.remove),
            (
                "more",
                "Copy or save its tables and plots",
                lambda: show_menu(actions, self.mapToGlobal(self.rect().bottomLeft())),
            ),
        ):
            each = icon_button(icon, name, partial(self._act, run))
            each.setIconSize(QSize(16, 16))
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            layout.addWidget(each)
        self.setLayout(layout)
        self.adjustSize()
        self._pane.changed.connect(self._place)
        self._pane.page.view_changed.connect(self._place)
        self.hide()

    def _act(self, run: Callable[[], object]) -> None:
        self._pane.choose(self._block_id)
        run()

    def _place(self) -> None:
        page = self._pane.page
        section = page.sections.of(page.pointed_id) or page.sections.of(page.chosen_id)
        self._block_id = section.block_id if section else None
        view = page.viewport().geometry()
        rect = page.sections.rect(section).translated(-page.scrolled) if section else None
        if rect is None or rect.bottom() < self.height() / 2 or rect.top() > view.height() - self.height():
            self.hide()
            return
        self.move(view.right() - self.width() - 6, view.top() + max(round(rect.top()) + 1, 0))
        # Once the block's first line has scrolled away, they would lie over its results.
        self.setVisible(rect.top() > -self.height() / 4 or not self._covers_anything())

    def _covers_anything(self) -> bool:
        page = self._pane.page
        layout = page.document().documentLayout()
        corner = page.scrolled + (self.pos() - page.viewport().pos())
        return any(
            layout.hitTest(corner + QPointF(x, y), Qt.HitTestAccuracy.ExactHit) >= 0
            for y in range(0, self.height() + 1, _PROBE_STEP)
            for x in range(self.width(), -1, -_PROBE_STEP)
        )


def handle_key(actions: BlockActions, event: QKeyEvent) -> None:
    keys: dict[str, Callable[[], object]] = {
        "Ctrl+Up": lambda: actions.go(-1),
        "Ctrl+Down": lambda: actions.go(1),
        "Alt+Up": lambda: actions.move(-1),
        "Alt+Down": lambda: actions.move(1),
        "Space": actions.collapse,
        "Del": actions.remove,
    }
    cursor = actions.pane.page.textCursor()
    # Enter on a link that Tab has reached follows the link.
    if not (cursor.hasSelection() and cursor.charFormat().isAnchor()):
        keys |= {"Return": actions.edit, "Enter": actions.edit}
    run = keys.get(QKeySequence(event.keyCombination()).toString().replace("Num+", ""))
    if event.matches(QKeySequence.StandardKey.Copy):
        run = actions.copy
    if run:
        event.accept()
        run()
