"""The preview's controls. Each shows the choice in force, and only a changed one counts as the user's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from regdesk.data.column import SECONDS_IN
from regdesk.data.readers.options import ONE_COLUMN, SPACES, ImportOptions
from regdesk.data.readers.reading import FileReading
from regdesk.ui.widgets.basics import ErrorLabel, combo_box, fill_combo_box, named, tooltip

_SEPARATORS = {
    ",": "Comma",
    ";": "Semicolon",
    "\t": "Tab",
    SPACES: "Spaces",
    "|": "Bar |",
    ":": "Colon",
    ONE_COLUMN: "None: one column",
}
_DECIMALS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_TOTALS = {"all": "Doubtful ones too", "sure": "Only sure ones", "none": "None"}
_DATE_ORDERS = {
    None: "As the dates show",
    "dmy": "Day, month, year",
    "mdy": "Month, day, year",
    "ymd": "Year, month, day",
}
_CLOCKS = {"h:mm": "Hours and minutes", "mm:ss": "Minutes and seconds"}
_UNITS = {unit: unit.capitalize() if unit else "What suits their length" for unit in (None, *SECONDS_IN)}
_ENCODINGS = {
    None: "As the file says",
    "utf-8": "Unicode (UTF-8)",
    "utf-16le": "Unicode (UTF-16)",
    "windows-1252": "Western (Windows)",
    "macintosh": "Western (Mac)",
    "cp850": "Western (DOS)",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp949": "Korean",
}
# A row's number or a column's name means nothing once the table is another one.
_OF_ONE_TABLE: dict[str, Any] = {
    "header": None,
    "header_rows": None,
    "unnamed_column": None,
    "exclude_totals": None,
    "types": (),
}
_RESETS: dict[str, dict[str, Any]] = {
    "sheet": {"range": None, "table": None, **_OF_ONE_TABLE},
    "range": {"table": None, **_OF_ONE_TABLE},
    "table": _OF_ONE_TABLE,
    "header": {"header_rows": None, "types": ()},
    "unnamed_column": {"types": ()},
    "header_rows": {"types": ()},
    "separator": {"types": ()},
    "encoding": {"types": ()},
}


class Choices(QWidget):
    changed = Signal()

    def __init__(self, options: ImportOptions) -> None:
        super().__init__()
        self.options = options
        self._answered = {"table", "unnamed_column", "exclude_totals", "midnight"}
        """Answers given when the file was last read. Those given now stay beside their questions."""
        self.fields: dict[str, QWidget] = {}
        self.form = QFormLayout(self)
        self.form.setContentsMargins(0, 0, 0, 0)
        self._add_list("sheet", "&Sheet", {})
        self._add_text("range", "&Range", "All, or such as A5:F44")
        self._add_number("header", "&Names in row", 0).setSpecialValueText("No names")
        self._add_number("header_rows", "Rows of &header", 1).setToolTip(
            tooltip("Count the row of names, and any rows of units or questions below it.")
        )
        self._add_number("table", "Ta&ble", 0).setSpecialValueText("All as one")
        self._add_list("unnamed_column", "&Unnamed column", {"first": "The first", "last": "The last"})
        self._add_list("exclude_totals", "E&xclude totals", _TOTALS)
        self._add_list("separator", "Se&parator", _SEPARATORS)
        self._add_list("decimal", "&Decimal mark", _DECIMALS)
        self._add_list("date_order", "D&ates", _DATE_ORDERS)
        self._add_list("clock", "12:30 is", _CLOCKS)
        self._add_list("midnight", "After midnight", {"next-day": "The next day", "same-day": "The same day"})
        self._add_list("duration_unit", "D&urations in", _UNITS)
        self._add_list("encoding", "&Encoding", _ENCODINGS)
        self._add_text("missing", "Also &missing", "Such as -99; refused")
        self._add_text("not_missing", "Not m&issing", "Such as NA")
        self.doubt = ErrorLabel()
        self.form.addRow(self.doubt)

    def choose(self, key: str, value: Any) -> None:
        self.choose_all({key: value})

    def choose_all(self, choices: Mapping[str, Any]) -> None:
        if new := [key for key, value in choices.items() if value != getattr(self.options, key)]:
            resets = {option: value for key in new for option, value in _RESETS.get(key, {}).items()}
            self.options = replace(self.options, **{**resets, **choices})
            self.changed.emit()

    def show_reading(self, reading: FileReading) -> None:
        self._answered = {key for key in self._answered if getattr(self.options, key) is not None}
        for key, field in self.fields.items():
            value = getattr(reading.options, key)
            self.form.setRowVisible(field, key in ("missing", *reading.choices, *self._answered))
            with QSignalBlocker(field):
                if isinstance(field, QComboBox):
                    if key == "sheet":
                        self.form.setRowVisible(
                            field, len(reading.sheets) > 1 or value not in (None, *reading.sheets)
                        )
                        fill_combo_box(field, ((name, name) for name in reading.sheets))
                    if value is not None and field.findData(value) < 0 and key != "sheet":
                        field.addItem(value, value)
                    field.setCurrentIndex(field.findData(value))
                elif isinstance(field, QSpinBox):
                    field.setValue(1 if value is None else value)
                elif isinstance(field, QLineEdit) and not field.hasFocus():
                    field.setText("; ".join(value) if isinstance(value, tuple) else value or "")
        # Or the dialog keeps room for the hidden rows, and pushes OK off a small screen.
        self.updateGeometry()

    def _add(self, key: str, title: str, field: QWidget) -> None:
        self.fields[key] = named(field, title.replace("&", ""))
        self.form.addRow(title, field)

    def _add_list(self, key: str, title: str, items: Mapping[Any, str]) -> None:
        box = combo_box(items.items())
        box.setPlaceholderText("Choose")
        box.currentIndexChanged.connect(lambda: self.choose(key, box.currentData()))
        self._add(key, title, box)

    def _add_number(self, key: str, title: str, lowest: int) -> QSpinBox:
        box = QSpinBox(minimum=lowest, maximum=10**8)
        box.valueChanged.connect(lambda value: self.choose(key, value))
        self._add(key, title, box)
        return box

    def _add_text(self, key: str, title: str, hint: str) -> None:
        box = QLineEdit(placeholderText=hint)
        box.textEdited.connect(lambda text: self._take_text(key, text))
        self._add(key, title, box)

    def _take_text(self, key: str, text: str) -> None:
        self.choose(key, text.strip() or None if key == "range" else _marks(text))
        joined = next((mark for mark in self.options.missing if "," in mark), "")
        self.doubt.say(
            joined and f"“{joined}” is read as one mark. For several, type {joined.replace(',', '; ')}"
        )


def _marks(text: str) -> tuple[str, ...]:
    """A comma between two digits is a decimal mark."""
    return tuple(filter(None, map(str.strip, re.split(r";|,(?!\d)", text))))
