"""A strip across the top of the window, for news that needs no answer."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from regdesk.ui.widgets.basics import button, icon_button, label, literal, remove_widgets, row
from regdesk.ui.widgets.theme import theme

Offers = Mapping[str, Callable[[], object]]


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._offers = row()
        self._warning = False
        self._holds: Callable[[], bool] | None = None
        layout = row(self.message, self._offers, icon_button("close", "Dismiss", self.hide))
        layout.setContentsMargins(10, 4, 4, 4)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def inform(
        self, text: str, offers: Offers | None = None, holds: Callable[[], bool] | None = None
    ) -> None:
        """`offers` become buttons. It goes at the first `recheck` that finds that it no longer `holds`."""
        self._warning, self._holds = False, holds
        self.message.setText(text)
        remove_widgets(self._offers)
        for name, act in (offers or {}).items():
            offer = button(literal(name), self.hide)
            offer.clicked.connect(lambda _=False, act=act: act())
            self._offers.addWidget(offer)
        self.show()
        self.update()

    def recheck(self) -> None:
        if self._holds and not self._holds():
            self.hide()

    def warn(self, text: str, offers: Offers | None = None) -> None:
        self.inform(text, offers)
        self._warning = True

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(
                self.rect(), QColor(theme.colours.note if self._warning else theme.colours.reading)
            )
