"""Numbers as people write them: grouped, with percent or currency signs, and either decimal mark."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from regdesk.data.cells.arrow import Texts, floats_of, pick, texts_of
from regdesk.data.cells.labels import INVISIBLE, SPACES
from regdesk.data.cells.patterns import matching, replacing
from regdesk.data.convention import Ambiguity
from regdesk.engine.arrays import Floats, Mask

OTHER_MARK = {".": ",", ",": "."}
MINUS = "-−–‐‑‒﹣－"
CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[RACS])?\$|[€£¥₹₩₽₺₪฿₫₦₱￥]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|INR|kr\.?|zł|Kč"
)
PERCENT = "[%％]"
_CONVINCING = 1000
_PAD = f"[{SPACES}{INVISIBLE}]*"
_GROUPING = " '’\u00a0\u2009\u202f"


_PLAINLY_OWED = f"(?s).*(?:{CURRENCY}|[0-9][.,{_GROUPING}][0-9]{{3}}[.,][0-9]|\\){_PAD}{PERCENT}).*"


def number_pattern(decimal: str) -> str:
    """The regular expression of a number, in syntax that Python and Arrow share."""
    other = OTHER_MARK[decimal]
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{other}][0-9]{{3}})+|(?:[{_GROUPING}][0-9]{{3}})+)"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    digits = f"(?:(?:{grouped}{lakhs}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    size = f"{digits}(?:[eE][{MINUS}+]?[0-9]+|{_PAD}{PERCENT})?"
    sign, money = f"(?:[{MINUS}+]{_PAD})?", f"(?:{CURRENCY})"
    before = f"{sign}(?:{money}{_PAD})?|{money}{_PAD}{sign}"
    after = f"(?:{_PAD}{money})?"
    owed = f"(?:{money}{_PAD})?\\((?:{money}{_PAD})?{size}{after}\\){after}|\\({digits}\\){_PAD}{PERCENT}"
    nothing = f"{money}{_PAD}-|-{_PAD}{money}"
    return f"{_PAD}(?:(?:{before}){size}{after}|{owed}|{size}-|{nothing}){_PAD}"


def numbers_in(texts: Texts, decimal: str) -> Floats:
    """NaN for what is no finite number. As in a spreadsheet, `12%` is 0.12, `(5)` is -5 and `$ -` is 0."""
    values = _plain_numbers(texts if decimal == "." else _with_points(texts))
    if values is None:
        values = np.full(len(texts), np.nan)
        plain = matching(texts, f"-?[0-9]+(?:[{decimal}][0-9]+)?")
        values[plain] = floats_of(pick(texts if decimal == "." else _with_points(texts), plain))
        rest = np.flatnonzero(~plain)
        others = _narrowed(pick(texts, rest))
        dressed = matching(others, number_pattern(decimal))
        values[rest[dressed]] = floats_of(_undressed(pick(others, dressed), decimal))
    return np.where(np.isfinite(values), values, np.nan)


def _narrowed(texts: Texts) -> Texts:
    """With the full-width digits of East Asian keyboards as ordinary ones."""
    if not matching(texts, "(?s).*[０-９].*").any():
        return texts
    return texts_of([unicodedata.normalize("NFKC", text) for text in texts.to_pylist()])


def _plain_numbers(texts: Texts) -> Floats | None:
    try:
        # A failing cast still visits every cell, slowly, so a few cells go first.
        floats_of(texts[:200])
        return floats_of(texts)
    except pa.ArrowInvalid:
        return None


def _with_points(texts: Texts) -> Texts:
    """With commas and points swapped."""
    validity, offsets, data = texts.buffers()
    swapped = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    return pa.StringArray.from_buffers(len(texts), offsets, swapped, validity, offset=texts.offset)


def _undressed(texts: Texts, decimal: str) -> Texts:
    # An exponent rounds as the spreadsheet's own 0.173 does, and 17.3 / 100 does not.
    bare = replacing(replacing(texts, PERCENT, "e-2"), f"{CURRENCY}|[^{MINUS}0-9eE({decimal}]")
    signed = replacing(replacing(replacing(bare, f"[{MINUS}(]", "-"), "^-$", "0"), "^(.*)-$", r"-\1")
    return signed if decimal == "." else _with_points(signed)


def only_with(texts: Texts, decimal: str) -> Mask:
    """Which texts are numbers with this decimal mark, and not with the other."""
    return matching(texts, number_pattern(decimal)) & ~matching(texts, number_pattern(OTHER_MARK[decimal]))


def two_way(texts: Texts, mark: str) -> Mask:
    """Which texts, like 2,664, are a number whether the mark is decimal or groups thousands."""
    marked = matching(texts, f"(?s).*[0-9][{mark}][0-9].*")
    return marked & matching(texts, number_pattern(".")) & matching(texts, number_pattern(","))


def seems_grouped(cells: Sequence[str], mark: str) -> bool:
    """Whether a column's 1,728 stands beside numbers such as 776, or is a sum of dollars or pounds.

    Smaller whole numbers show nothing, as 2 stands beside 2,333 among means. Nor do codes such as 999.
    """
    text = "\n".join(cells)
    if not re.search(rf"\d[{mark}]\d{{3}}", text) or re.search(rf"\d{{4}}|\d[{mark}]\d\d?(?!\d)", text):
        return False
    hundreds = set(re.findall(r"(?m)^[^\d\n]*((?!99)[1-9]\d\d)[^\d\n]*$", text))
    if mark == ".":
        # Whatever writes 12.5 as 12.500 would write 85 as 85.000.
        padded = re.search(r"\.\d\d0", text) and re.search(r"(?m)^[^\d\n]*(?!99)[1-9]\d\d?[^\d\n]*$", text)
        return bool(hundreds or padded)
    return len(hundreds) >= 3 or bool(re.search(r"[$£] ?\d", text))


def decimal_mark(columns: Iterable[Texts], doubtful: str = ",") -> str | None:
    """The one mark that the columns bear out, or None where no cell depends on it.

    With nothing else to go by, a mark in `doubtful` raises Ambiguity, and otherwise the point is decimal.
    """
    votes = {".": 0, ",": 0}
    examples: dict[str, str] = {}
    grouping = set()
    for texts in columns:
        if max(votes.values()) > _CONVINCING + 10 * min(votes.values()):
            break
        with_digits = int(np.count_nonzero(matching(texts, "[^#]*[0-9][^#]*")))
        marked = pick(texts, matching(texts, "(?s).*[.,][0-9].*"))
        if not len(marked):
            continue
        for mark in votes:
            # Version numbers and lists of ticked answers (1,2,5) are no evidence.
            if 2 * np.count_nonzero(matching(texts, number_pattern(mark))) > with_digits:
                votes[mark] += int(np.count_nonzero(only_with(marked, mark)))
                if not any(votes.values()) and (both := two_way(marked, mark)).any():
                    examples.setdefault(mark, marked[int(both.argmax())].as_py().strip())
                    if seems_grouped(texts[:_CONVINCING].drop_null().to_pylist(), mark):
                        grouping.add(mark)
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if grouping == {","}:
        return "."
    for mark, example in examples.items():
        if mark in doubtful or mark in grouping or len(examples) == 2:
            # Semicolons, which put the point in doubt, come with decimal commas.
            raise _which_mark(example, mark, likelier="," if "." in doubtful else OTHER_MARK[mark])
    return "." if examples else None


def _which_mark(example: str, mark: str, likelier: str) -> Ambiguity:
    fraction, whole = example.replace(mark, "."), example.replace(mark, "")
    name = "comma" if mark == "," else "point"
    meanings = {mark: f"{fraction} (decimal {name})", OTHER_MARK[mark]: f"{whole} (thousands)"}
    return Ambiguity(
        f"The decimal mark is unclear: “{example}” could be {fraction} or {whole}.",
        "decimal",
        {each: meanings[each] for each in (likelier, OTHER_MARK[likelier])},
    )


def doubtful_negatives(texts: Texts, values: Floats) -> Mask:
    """Which of (14.2) and 18- may be a remark or an age band, since the column is not plainly a ledger."""
    negative = values < 0
    if not negative.any():
        return negative
    odd = negative & matching(texts, f"(?s).*\\(.*|.*[0-9]-{_PAD}")
    if not odd.any() or matching(pick(texts, odd), _PLAINLY_OWED).any():
        return np.zeros_like(odd)
    others = values[~negative & ~np.isnan(values)]
    reaches_zero = len(others) and others.min() < np.nanmax(np.abs(values)) / 2
    is_ledger = np.count_nonzero(odd) > 1 and np.array_equal(odd, negative) and reaches_zero
    return np.zeros_like(odd) if is_ledger else odd


def _padded_by_chance(texts: Texts, padded: Mask) -> bool:
    """Codes are padded throughout. An 08 beside 9, or alone among many, is just how someone typed 8."""
    count = np.count_nonzero(padded)
    if 4 * count > len(texts) or not matching(pick(texts, padded), f"{_PAD}0[0-9]{_PAD}").all():
        return False
    return bool(count == 1 or matching(texts, f"{_PAD}[1-9]{_PAD}").any())


def are_codes(texts: Texts) -> bool:
    """Whether reading these digits as numbers would lose something: a leading zero, or a 16th digit."""
    coded = matching(texts, f"{_PAD}(?:0[0-9]+|[1-9][0-9]{{14,}}[1-9]0*){_PAD}")
    if not coded.any() or _padded_by_chance(texts, coded):
        return False
    return not matching(texts, f"{_PAD}(?:[{MINUS}][0-9.,]+|[0-9]*[.,][0-9]+){_PAD}").any()
