"""What a cell's text means, whether it was read, pasted or typed, under any system locale.

- `number_of`, `date_of`, `duration_of` and `label_of` read one cell.
- `column_of` reads many cells as one column, of a given kind or of the kind that suits them.
- `convention_for` finds the decimal mark that a range of cells shares.
- `split_range` cuts the text on a clipboard into cells.

Where text reads two ways (`2,664`, `01/02/2024`, `12:30`) and the `Convention` does not say which, they raise
`Ambiguity`. Loading this package loads pyarrow.
"""

from regdesk.data.cells.columns import column_of, convention_for, date_of, duration_of, number_of
from regdesk.data.cells.labels import is_missing, label_of
from regdesk.data.cells.ranges import split_range
from regdesk.data.convention import Ambiguity, Convention

__all__ = [
    "Ambiguity",
    "Convention",
    "column_of",
    "convention_for",
    "date_of",
    "duration_of",
    "is_missing",
    "label_of",
    "number_of",
    "split_range",
]
