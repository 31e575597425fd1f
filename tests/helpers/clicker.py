"""A seeded random user, who clicks, drags and types all over the window."""

import random
import shutil
from collections import Counter, deque
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QMenu,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from regdesk.formula.deparse import r_name
from regdesk.formula.spec import TYPED, ModelSpec
from regdesk.models.curves.gallery import GALLERY
from regdesk.models.kinds import kinds
from regdesk.results.result import AddModel
from regdesk.support.bundled import EXAMPLES
from regdesk.ui.shell.steps import take_step
from tests.helpers.paths import CASES, VERSIONS
from tests.helpers.window import CTRL, LEFT, PLAIN

_TEXTS = [
    "1",
    "0",
    "-3.5",
    "2,5",
    "1e300",
    "x",
    "NA",
    "<b>&",
    "=1+1",
    " ",
    "2024-01-31",
    "dose",
    "log(",
    "~",
    "`",
    "12",
    " + (1 | ",
    "a * exp(b * ",
    "mixed",
]
_KEYS = [
    "Return",
    "Tab",
    "Down",
    "Down",
    "Up",
    "Left",
    "Right",
    "Space",
    "Del",
    "Esc",
    "Home",
    "End",
    "F2",
    "F6",
]
_KEYS += [
    "Shift+Down",
    "Shift+Right",
    "Ctrl+A",
    "Ctrl+C",
    "Ctrl+V",
    "Ctrl+X",
    "Ctrl+Z",
    "PgDown",
    "Backspace",
]
# These reach outside the program.
_NEVER = ("Quit", "Print", "Show the folder")


def menu_entries(menu):
    menu.aboutToShow.emit()
    for action in menu.actions():
        if action.menu():
            yield from menu_entries(action.menu())
        elif action.isEnabled() and action.text() and not action.text().replace("&", "").startswith(_NEVER):
            yield action


class Clicker:
    def __init__(self, user, seed, folder):
        self.user, self.random, self.folder = user, random.Random(seed), folder
        self.recent = deque(maxlen=25)
        self.remaining = 0
        self.forms = Counter()
        """How many actions fell in each form."""
        self.projects = [Path(shutil.copy(path, folder)) for path in sorted(VERSIONS.glob("*.regdesk"))]

    def run(self, actions):
        self.remaining = actions
        QTimer.singleShot(0, self._step)
        while self.remaining > 0:
            # A whole minute with no action is a hang.
            self.user.qtbot.waitUntil(lambda before=self.remaining: self.remaining < before, timeout=60_000)
        while popup := QApplication.activePopupWidget():
            popup.close()

    def _step(self):
        """From a timer, so that it goes on inside any event loop that Qt itself starts."""
        self.remaining -= 1
        if self.remaining > 0:
            QTimer.singleShot(self.random.choice([1, 1, 1, 20]), self._step)
        popup, menus = QApplication.activePopupWidget(), self.user.window.menus
        dialog = QApplication.activeModalWidget() or self.user.dialog()
        if isinstance(popup, QMenu):
            entries = list(menu_entries(popup))
            popup.close()
            self._trigger(entries)
        elif isinstance(dialog, QFileDialog):
            self._answer(dialog)
        elif popup or dialog:
            self._use_dialog(popup or dialog)
        elif not self.user.session.is_open or self.random.random() < 0.01:
            self._open()
        elif self.random.random() < (0.03 if self.user.session.model else 0.3):
            self._build()
        elif self.random.random() < 0.2:
            self._use_result()
        elif self.random.random() < 0.3:
            self._trigger(
                list(
                    menu_entries(
                        self.random.choice([*menus.values(), *[menus["Analyse"], menus["Data"]] * 3])
                    )
                )
            )
        else:
            self._poke(self.user.window)

    def _trigger(self, entries):
        if entries:
            action = self.random.choice(entries)
            self.recent.append(action.text())
            action.trigger()

    def _data_file(self):
        return self.random.choice([*(example.path for example in EXAMPLES), *sorted(CASES.iterdir())])

    def _open(self):
        path = self.random.choice(self.projects) if self.random.random() < 0.3 else self._data_file()
        self.recent.append(path)
        self.user.bench.open_path(path)

    def _build(self):
        """A model that has a chance of fitting, so that the analyses are reached."""
        names = [
            r_name(column.name) for column in self.user.session.table.columns if column.kind != "identifier"
        ]
        if len(names) < 2:
            self._open()
            return
        columns = self.user.session.table.columns
        numbers = [r_name(column.name) for column in columns if column.kind == "numeric"]
        outcome = self.random.choice(numbers or names)
        names.remove(outcome)
        first, group = self.random.choice(names), self.random.choice(names)
        predictors = self.random.sample(names, min(len(names), self.random.randint(1, 3)))
        formula = f"{outcome} ~ {self.random.choice(['+', '+', '*']).join(predictors)}"
        spec = self.random.choice(
            [
                *[ModelSpec(formula)] * 2,
                ModelSpec(formula, kind=self.random.choice(list(kinds()))),
                ModelSpec(formula, imputations=3),
                ModelSpec(f"{outcome} ~ {first} + ({self.random.choice(['1', first])} | {group})"),
                ModelSpec(f"{outcome} ~ {first}", curve=self.random.choice(list(GALLERY))),
                ModelSpec(f"{outcome} ~ a * {first}/(b + {first})", curve=TYPED),
            ]
        )
        self.recent.append(spec)
        take_step(self.user.bench, AddModel(spec))

    def _use_result(self):
        """Offers and figures are too small a part of the output to be hit often by chance."""
        page = self.user.output_pane.page
        lines = map(page.document().findBlockByNumber, range(page.document().blockCount()))
        places = [
            line.position() + run.start + run.length // 2
            for line in lines
            for run in line.textFormats()
            if run.format.isAnchor()
        ]
        if not places or not page.isVisible():
            return
        cursor = page.textCursor()
        cursor.setPosition(self.random.choice(places))
        page.scroll_to(page.scrolled.y() + page.cursorRect(cursor).top() - 50)
        gesture = self.random.choice(["click", "click", "double", "menu"])
        self.recent.append(f"{gesture} {cursor.block().text()[:60]}")
        self._use_mouse(page.viewport(), gesture, page.cursorRect(cursor).center() + QPoint(3, 0))

    def _answer(self, dialog):
        """Never clicked at random: it could change files outside the test's folder."""
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            suffix = self.random.choice(dialog.nameFilters()).rpartition("*")[2].rstrip(")")
            path = self.folder / f"saved{self.remaining}{suffix}"
        else:
            path = self.random.choice([self._data_file(), *self.folder.iterdir()])
        self.recent.append(path)
        dialog.findChild(QWidget, "fileNameEdit").setText(str(path))
        dialog.accept()

    def _use_dialog(self, dialog):
        box, chance = dialog.findChild(QDialogButtonBox), self.random.random()
        self.forms[type(dialog).__name__] += 1
        if chance < (0.05 if box else 0.2):
            self.recent.append(f"close {dialog.windowTitle()}")
            dialog.close()
        elif chance < 0.2 and isinstance(dialog, QDialog) and box:
            self.recent.append(f"answer {dialog.windowTitle()}")
            box.buttons()[0].click()
        else:
            self._poke(dialog)

    def _poke(self, holder):
        widgets = [
            widget
            for widget in (holder, *holder.findChildren(QWidget))
            if widget.isEnabled()
            and not (isinstance(widget, QAbstractButton) and widget.text().startswith(_NEVER))
            and not widget.visibleRegion().isEmpty()
            and (
                widget.focusPolicy() != Qt.FocusPolicy.NoFocus
                or isinstance(widget, QAbstractButton | QTabBar | QAbstractScrollArea)
            )
        ]
        if not widgets:
            return
        sizes = [6 if isinstance(widget, QAbstractScrollArea) else 1 for widget in widgets]
        (widget,) = self.random.choices(widgets, sizes)
        surface = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        at, to = (
            QPoint(*(self.random.randrange(max(side, 1)) for side in surface.size().toTuple()))
            for _ in range(2)
        )
        gesture = self.random.choice(["click"] * 4 + ["double", "drag", "key", "key", "type", "menu"])
        self.recent.append(f"{gesture} {type(widget).__name__} {widget.accessibleName()} {at.toTuple()}")
        if gesture in ("key", "type"):
            widget.setFocus()
            for key in [self.random.choice(_KEYS)] if gesture == "key" else self.random.choice(_TEXTS):
                focused = holder.focusWidget() if isValid(holder) else None
                if focused and focused.isVisible():
                    self.recent.append(key)
                    QTest.keySequence(focused, QKeySequence(key)) if gesture == "key" else QTest.keyClicks(
                        focused, key
                    )
        elif gesture == "drag" and isinstance(widget, QAbstractScrollArea):
            QTest.mousePress(surface, LEFT, PLAIN, at)
            QTest.mouseMove(surface, to)
            QTest.mouseRelease(surface, LEFT, PLAIN, to)
        else:
            self._use_mouse(surface, gesture, at)

    def _use_mouse(self, surface, gesture, at):
        if gesture == "menu":
            QApplication.sendEvent(
                surface, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, surface.mapToGlobal(at))
            )
            return
        QTest.mouseClick(surface, LEFT, self.random.choice([PLAIN] * 5 + [CTRL]), at)
        if gesture == "double" and isValid(surface) and surface.isVisible():
            QTest.mouseDClick(surface, LEFT, PLAIN, at)
