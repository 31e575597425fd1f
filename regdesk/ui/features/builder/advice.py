"""Suggested corrections to the model, each with a button that applies it."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QWidget

from regdesk.formula.slips import Slip
from regdesk.ui.widgets.basics import ErrorLabel, button, column, literal, remove_widgets, row, tooltip


class Advice(QWidget):
    def __init__(self, use: Callable[[str], object]) -> None:
        super().__init__()
        self._meant = ""
        self.message = ErrorLabel()
        self.offer = button("", lambda: use(self._meant))
        line = row(self.message, self.offer)
        line.setStretch(0, 1)
        self.setLayout(line)
        self.hide()

    def show_slip(self, slip: Slip | None) -> None:
        self.setEnabled(True)
        self.setVisible(slip is not None)
        if slip:
            self._meant = slip.meant
            self.message.say(slip.explanation)
            self.offer.setText(literal(slip.offer))
            self.offer.setToolTip(tooltip(slip.meant[:600]))


class Remedies(QWidget):
    """For a model that cannot be fitted."""

    def __init__(self) -> None:
        super().__init__()
        self._buttons = column(spacing=3)
        self.setLayout(self._buttons)
        self.hide()

    def offer(self, remedies: Mapping[str, Callable[[], object]]) -> None:
        remove_widgets(self._buttons)
        for text, take in remedies.items():
            self._buttons.addWidget(button(literal(text), take))
        self.setVisible(bool(remedies))
