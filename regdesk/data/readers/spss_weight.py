"""Which variable an SPSS file is weighted by. pyreadstat does not tell."""

import re
import struct
from pathlib import Path

_HEADER, _LAYOUT_AT, _WEIGHT_AT = 176, 64, 76
_NUMERIC = 0


def weight_in_sav(path: Path) -> int | None:
    """Its position among the numeric variables. The header counts records, and long text has several."""
    with path.open("rb") as file:
        header = file.read(_HEADER)
        order = "<" if header[_LAYOUT_AT] else ">"
        (records,) = struct.unpack_from(f"{order}i", header, _WEIGHT_AT)
        width, position = None, -1
        for _ in range(records):
            record_type, width, has_label, missing_values = struct.unpack(f"{order}4i16x", file.read(32))
            if record_type != 2:
                return None
            (label_length,) = struct.unpack(f"{order}i", file.read(4)) if has_label else (0,)
            file.seek(label_length + -label_length % 4 + 8 * abs(missing_values), 1)
            position += width == _NUMERIC
    return position if width == _NUMERIC else None


def weight_in_por(path: Path) -> str | None:
    """Its name. Records have a tag and a number in base 30, which in most is the length of a text."""
    with path.open("rb") as file:
        text = "".join(line.ljust(80) for line in re.split(r"\r?\n", file.read(4000).decode("latin-1")))
    start = re.search(r"SPSSPORT.8/.{8}6/.{6}", text)
    rest = text[start.end() :] if start else ""
    while record := re.match(r"([1-6]) *([0-9A-T]+)/", rest):
        end = record.end() + (0 if record[1] in "45" else int(record[2], 30))
        if record[1] == "6":
            return rest[record.end() : end]
        rest = rest[end:]
    return None
