"""The reader's questions, each with its plausible readings to choose from."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QRadioButton, QWidget

from regdesk.data.readers.options import ImportOptions
from regdesk.data.readers.questions import Answer, Question
from regdesk.ui.widgets.basics import column, combo_box, holding, label, literal, named
from regdesk.ui.widgets.theme import theme

_MOST_BUTTONS = 4


class Questions(QWidget):
    """An answered question stays, so that the user can look at each reading in turn."""

    answered = Signal(Answer)

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[Question, QWidget] = {}
        self._layout = column(margin=8, spacing=8)
        self.setLayout(self._layout)
        self.hide()

    def show_questions(self, unanswered: Sequence[Question], options: ImportOptions) -> None:
        for question in list(self._shown):
            if all(answer.given(options) != options for answer in question.answers):
                gone = self._shown.pop(question)
                gone.setParent(None)
                gone.deleteLater()
        for question in unanswered:
            lines = column(label(str(question), wrap=True), *self._choices(question.answers), spacing=2)
            self._shown[question] = holding(lines)
            self._layout.addWidget(self._shown[question])
        self.setVisible(bool(self._shown))

    def _choices(self, answers: Sequence[Answer]) -> Sequence[QWidget]:
        if len(answers) > _MOST_BUTTONS:
            box = named(combo_box(enumerate(answer.meaning for answer in answers)), "Answer")
            box.currentIndexChanged.connect(lambda at: self.answered.emit(answers[at]))
            return [box]
        buttons = [QRadioButton(literal(answer.meaning)) for answer in answers]
        buttons[0].setChecked(True)
        for button, answer in zip(buttons, answers, strict=True):
            button.toggled.connect(partial(self._choose, answer))
        return buttons

    def _choose(self, answer: Answer, chosen: bool) -> None:
        if chosen:
            self.answered.emit(answer)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours.note))
