"""Text as a label, and the marks that stand for a missing value."""

import re
import unicodedata
from collections.abc import Collection

from regdesk.data.convention import Convention

# Joiners (U+200C, U+200D) are here too: except in emoji they change only how letters are drawn.
INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff"
)
SPACES = "\t\n\r \u00a0\u2000-\u200a\u202f\u205f\u3000"
_INVISIBLE = re.compile(f"(?!\u200d[\u2600-\u27ff\U0001f300-\U0001faff])[{INVISIBLE}]")
# Ligatures and full-width letters. NFKC on all text would also turn m² into m2, and µ into a Greek letter.
_OTHER_FORMS = re.compile("[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")

_SHEET_ERRORS = {
    *("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#ZAHL!", "#BEZUG!", "#N/D", "#¡DIV/0!", "#¡VALOR!", "#VALEUR!", "#N/B"),
}
# Exact spellings, since “Na” is sodium, “null” a genotype, and “None” and “-” are often groups.
_AMONG_LABELS = {
    "",
    "NA",
    "na",
    "N/A",
    "n/a",
    "n.a.",
    "<NA>",
    "NaN",
    "nan",
    "NULL",
    "\\N",
    ".",
    "..",
} | _SHEET_ERRORS
_AMONG_NUMBERS = {mark.casefold() for mark in _AMONG_LABELS} | {
    *("-", "--", "–", "—", "−", "...", "…", "?", "none", "missing", "nat", "-nan"),
}
# Reasons for having no value, with HL7's codes for them, which clinical databases export.
_UNKNOWN = {
    *("unk", "nask", "asku", "navu", "msk", "ni", "unknown", "not known", "not asked", "not recorded"),
    *("refused", "declined", "dk", "don't know", "don’t know", "no answer", "not applicable"),
}
USUAL_MARKS = sorted(_AMONG_LABELS | _AMONG_NUMBERS)
"""Spellings of a gap among numbers."""


def label_of(text: str) -> str:
    """Without invisible characters and needless spaces, in one Unicode form."""
    if not (text.isascii() and text.isprintable()):
        text = _OTHER_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def is_missing(text: str, convention: Convention | None = None, among_labels: bool = False) -> bool:
    """Whether the cell is a gap. More marks count among numbers and dates than among labels."""
    label = label_of(text)
    if convention and label in convention.missing:
        return True
    # Where NA is a label, such as North America, it is still no number.
    if convention and label in convention.not_missing and (among_labels or label != "NA"):
        return False
    return label in _AMONG_LABELS if among_labels else label.casefold() in _AMONG_NUMBERS


def means_unknown(text: str) -> bool:
    return label_of(text).casefold() in _UNKNOWN


def marks_among_labels(convention: Convention) -> set[str]:
    return _AMONG_LABELS.difference(convention.not_missing).union(convention.missing)


def na_is_a_code(labels: Collection[str]) -> bool:
    """Whether the labels are codes such as EU and AS, among which NA is a label too."""
    if not any(len(label) == 2 and label not in _AMONG_LABELS for label in labels) or "YES" in labels:
        return False
    return all(label in _AMONG_LABELS or re.fullmatch("[A-Z]{2,5}", label) for label in labels)
