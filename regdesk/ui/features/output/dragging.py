"""Dragging an upright line that stands for one of a result's options."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QToolTip, QWidget

from regdesk.analyses.analysis import find_analysis
from regdesk.analyses.options import Number
from regdesk.project.document import Document
from regdesk.results.plots import Plot, Rule
from regdesk.support.records import dataclass
from regdesk.ui.plots.viewport import Viewport
from regdesk.ui.shell.session import Session
from regdesk.ui.widgets.theme import theme

_REACH = 7.0


@dataclass(frozen=True)
class Grip:
    option: Number
    view: Viewport
    origin: QPointF
    """Of the view's page, in the widget."""
    drop: Callable[[float], object]

    def value_at(self, at: QPointF) -> float:
        value, option = self.view.data_at(at - self.origin)[0], self.option
        return round(float(min(max(value, option.low), option.high)), option.decimals)


def grip_on(
    session: Session, block_id: int, plot: Plot, view: Viewport, at: QPointF, origin: QPointF
) -> Grip | None:
    """The line under the pointer in a plot of this block. `at` is in the widget, as `origin` is."""
    block, point = session.document.block(block_id), at - origin
    rules = (layer for layer in plot.layers if isinstance(layer, Rule) and layer.sets)
    key = next((rule.sets for rule in rules if abs(view.page_x(rule.x) - point.x()) <= _REACH), None)
    if not (block and key and view.rect.contains(point)):
        return None
    (option,) = (each for each in find_analysis(block.analysis).options if each.key == key)
    assert isinstance(option, Number)

    def moved(value: float, document: Document) -> Document:
        old = document.block(block_id)
        return document.with_block(replace(old, options={**old.options, key: value})) if old else document

    return Grip(
        option,
        view,
        origin,
        lambda value: session.edit(f"Move the {option.label.lower()}", partial(moved, value)),
    )


class RuleDragger(QObject):
    """Takes the mouse from `surface` while it is over such a line or holds one."""

    def __init__(self, surface: QWidget, grip_at: Callable[[QPointF], Grip | None]) -> None:
        super().__init__(surface)
        self._surface, self._grip_at = surface, grip_at
        self._held: Grip | None = None
        self._is_over, self._usual_cursor = False, surface.cursor()
        self._line = QWidget(surface)
        self._line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._line.hide()
        surface.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        at, is_left = event.position(), event.button() == Qt.MouseButton.LeftButton
        match event.type():
            case QEvent.Type.MouseButtonPress if is_left:
                self._held = self._grip_at(at)
                return self._held is not None
            case QEvent.Type.MouseMove if self._held:
                self._follow(self._held, at)
                return True
            case QEvent.Type.MouseMove if not event.buttons():
                return self._hover(self._grip_at(at) is not None)
            case QEvent.Type.MouseButtonRelease if self._held and is_left:
                held, self._held = self._held, None
                if self._line.isVisible():
                    self._line.hide()
                    QToolTip.hideText()
                    held.drop(held.value_at(at))
                return True
        return False

    def _hover(self, is_over: bool) -> bool:
        if is_over:
            if not self._is_over:
                self._usual_cursor = self._surface.cursor()
            self._surface.setCursor(Qt.CursorShape.SplitHCursor)
        elif self._is_over:
            self._surface.setCursor(self._usual_cursor)
        self._is_over = is_over
        return is_over

    def _follow(self, grip: Grip, at: QPointF) -> None:
        value, rect = grip.value_at(at), grip.view.rect.translated(grip.origin).toRect()
        x = round(grip.view.page_x(value) + grip.origin.x())
        self._line.setStyleSheet(f"background: {theme.colours.accent}")
        self._line.setGeometry(x - 1, rect.top(), 3, rect.height())
        self._line.show()
        QToolTip.showText(
            self._surface.mapToGlobal(QPoint(x, rect.top())), f"{grip.option.label} {value:g}", self._surface
        )
