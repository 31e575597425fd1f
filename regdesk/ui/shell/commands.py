"""Commands are records. The menus and the toolbar are made from them."""

import bisect
import sys
from collections.abc import Callable, Iterator

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar, QWidget

from regdesk.support.records import dataclass
from regdesk.ui.shell.main_window import MainWindow
from regdesk.ui.widgets.basics import literal
from regdesk.ui.widgets.theme import icon

SELECTION_MENU = "Data/Selected rows"
"""Its commands also show when the user right-clicks a plot or the grid."""
# There Qt turns Ctrl into ⌘, and these two hide and minimise the window.
_ON_MACOS = {"Ctrl+H": "Ctrl+Alt+F", "Ctrl+M": "Ctrl+Shift+M"} if sys.platform == "darwin" else {}


@dataclass(frozen=True)
class Command:
    name: str
    title: str | Callable[[], str]
    """In a fixed title, & marks the letter that picks it."""
    menu: str
    """Such as 'File' or 'Analyse/Predict'. A submenu stands where its first command would."""
    order: int
    """Its place in the menu. A line separates each hundred."""
    run: Callable[[], object]
    shortcut: str | QKeySequence.StandardKey | None = None
    icon: str = ""
    enabled: Callable[[], bool] | None = None
    checked: Callable[[], bool] | None = None
    toolbar: tuple[int, str] | None = None
    """Its place on the toolbar, and its short title there."""
    tip: str = ""
    listed: Callable[[], bool] | None = None
    """Where false, it is left out of its menu, as is a submenu with nothing else in it."""
    line_above: bool = False
    role: QAction.MenuRole = QAction.MenuRole.NoRole
    """For macOS, which keeps Quit and About in the application's menu."""


def _with_free_letter(title: str, menu: QMenu) -> str:
    """Marks the first letter that does not already pick another entry of the menu."""
    taken = {action.text().partition("&")[2][:1].lower() for action in menu.actions()}
    place = next((i for i, letter in enumerate(title) if letter.isalpha() and letter.lower() not in taken), 0)
    return f"{title[:place]}&{title[place:]}"


def _line(holder: QWidget) -> QAction:
    line = QAction(holder)
    line.setSeparator(True)
    return line


class Commands:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._menus: dict[str, QMenu] = dict(window.menus)
        self._actions: dict[str, tuple[Command, QAction]] = {}
        self._places: dict[QWidget, list[tuple[int, QAction]]] = {}
        self._lines: dict[QWidget, set[int]] = {}
        self.toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(20, 20))
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.toggleViewAction().setVisible(False)
        window.addToolBar(self.toolbar)
        self.toolbar.hide()
        for menu in self._menus.values():
            menu.aboutToShow.connect(self.refresh)
        # Several features add to it, and it belongs beside the filters whichever comes first.
        self.menu(SELECTION_MENU, 330)

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][1]

    def __contains__(self, name: str) -> bool:
        return name in self._actions

    def __iter__(self) -> Iterator[tuple[Command, QAction]]:
        return iter(self._actions.values())

    def add(self, *commands: Command) -> None:
        for command in commands:
            action = QAction(self._window, checkable=command.checked is not None, menuRole=command.role)
            action.setText(command.title if isinstance(command.title, str) else "")
            action.setStatusTip(command.tip)
            if isinstance(command.shortcut, str):
                action.setShortcut(QKeySequence(_ON_MACOS.get(command.shortcut, command.shortcut)))
            elif command.shortcut is not None:
                action.setShortcuts(command.shortcut)
            if command.icon:
                action.setIcon(icon(command.icon))
            action.triggered.connect(lambda _=False, run=command.run: run())
            action.triggered.connect(self.refresh)
            self._actions[command.name] = command, action
            menu = self.menu(command.menu, command.order)
            if command.line_above:
                self._place(menu, _line(menu), command.order)
            self._place(menu, action, command.order)
            if command.toolbar:
                action.setIconText(command.toolbar[1])
                self._place(self.toolbar, action, command.toolbar[0])

    def menu(self, path: str, order: int = 0) -> QMenu:
        """Made at `order` if it does not exist yet."""
        if path not in self._menus:
            parent, _, title = path.rpartition("/")
            self._menus[path] = QMenu(self._window)
            self._menus[path].setTitle(_with_free_letter(title, self.menu(parent)))
            self._place(self.menu(parent), self._menus[path].menuAction(), order)
        return self._menus[path]

    def _place(self, holder: QWidget, action: QAction, order: int) -> None:
        places, lines = self._places.setdefault(holder, []), self._lines.setdefault(holder, set())
        index = bisect.bisect(places, order, key=lambda place: place[0])
        if index < len(places):
            holder.insertAction(places[index][1], action)
        else:
            holder.addAction(action)
        places.insert(index, (order, action))
        # Menus hide a line that has nothing above it, but a toolbar does not.
        if (
            (group := order // 100 * 100) > 100
            and group not in lines
            and holder is not self._menus["Analyse"]
        ):
            lines.add(group)
            holder.insertAction(action, line := _line(holder))
            places.insert(index, (group, line))

    def refresh(self) -> None:
        """Bring titles, ticks and what is enabled up to date."""
        for command, action in self._actions.values():
            if not isinstance(command.title, str):
                action.setText(literal(command.title()))
            action.setVisible(command.listed is None or command.listed())
            action.setEnabled(command.enabled is None or command.enabled())
            if command.checked:
                action.setChecked(command.checked())
        for path in {command.menu for command, _ in self._actions.values() if command.listed}:
            entries = self._menus[path].actions()
            has_any = any(each.isVisible() and not each.isSeparator() for each in entries)
            self._menus[path].menuAction().setVisible(has_any)
