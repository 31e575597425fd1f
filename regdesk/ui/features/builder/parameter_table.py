"""A line for each parameter of a curve, to fix it, bound it, start it or share it between groups."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QScrollArea

from regdesk.formula.spec import ParameterSetting
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass
from regdesk.ui.widgets.basics import holding, label, named

_COLUMNS = {"fixed": "Fixed at", "low": "At least", "high": "At most", "start": "Start at"}


@dataclass(frozen=True)
class _Line:
    numbers: dict[str, QLineEdit]
    shared: QCheckBox


class ParameterTable(QScrollArea):
    edited = Signal()

    def __init__(self, saved: Sequence[ParameterSetting]) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        # What was typed for a name is kept while another curve is tried.
        self._texts = {
            (each.name, key): f"{value:.15g}"
            for each in saved
            for key in _COLUMNS
            if (value := getattr(each, key)) is not None
        }
        self._shared = {each.name: each.shared for each in saved}
        self._has_groups = False
        self.lines: dict[str, _Line] = {}

    def show_parameters(self, names: Sequence[str], has_groups: bool) -> None:
        if list(names) == list(self.lines) and has_groups == self._has_groups:
            return
        self._has_groups, self.lines, grid = (
            has_groups,
            {name: self._line(name) for name in names},
            QGridLayout(),
        )
        grid.setVerticalSpacing(3)
        for place, heading in enumerate(_COLUMNS.values(), start=1):
            grid.addWidget(label(heading), 0, place)
        for row, (name, line) in enumerate(self.lines.items(), start=1):
            for place, widget in enumerate([label(name), *line.numbers.values(), line.shared]):
                grid.addWidget(widget, row, place)
            if not has_groups:
                line.shared.hide()
        grid.setRowStretch(len(names) + 1, 1)
        self.setWidget(holding(grid))
        grid.setContentsMargins(8, 4, 8, 4)

    def _line(self, name: str) -> _Line:
        def field(key: str, heading: str) -> QLineEdit:
            box = named(QLineEdit(self._texts.get((name, key), "")), f"{name}: {heading}")
            box.setPlaceholderText("automatic" * (key == "start"))
            box.textEdited.connect(lambda text: self._texts.update({(name, key): text}))
            box.textEdited.connect(self.edited)
            return box

        shared = named(QCheckBox("Shared"), f"{name}: Shared")
        shared.setChecked(self._shared.get(name, False))
        shared.clicked.connect(lambda checked: self._shared.update({name: checked}))
        shared.clicked.connect(self.edited)
        return _Line({key: field(key, heading) for key, heading in _COLUMNS.items()}, shared)

    def settings(self) -> tuple[ParameterSetting, ...]:
        """For every parameter, so that a later variable of the same name cannot take its place."""
        return tuple(
            ParameterSetting(
                name,
                **{key: self._number(name, key) for key in _COLUMNS},
                shared=self._has_groups and line.shared.isChecked(),
            )
            for name, line in self.lines.items()
        )

    def _number(self, name: str, key: str) -> float | None:
        text = self._texts.get((name, key), "").strip()
        try:
            return float(text) if text else None
        except ValueError:
            raise UserError(
                f"{name}, {_COLUMNS[key].lower()}: write a number such as 0.5 or 1e-9, not “{text}”."
            ) from None
