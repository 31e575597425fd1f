"""Names that differ only by a number, such as “Day 1” and “Day 7”."""

import re
from collections.abc import Sequence

# A dash that touches a word, as in Day-7, is no minus sign.
_NUMBER = re.compile(r"((?:(?<![^\s_(=])[-−])?[0-9]+(?:[.,][0-9]+)?)")
_MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


def _wording(name: str) -> list[str]:
    """What stands around the numbers, with “2 days” like “1 day”."""
    words = (re.sub(r"[\s_.-]", "", text).casefold() for text in _NUMBER.split(name)[::2])
    return [word[:-1] if len(word) > 3 and word.endswith("s") else word for word in words]


def numbers_in(names: Sequence[str]) -> list[float] | None:
    """None unless all else is the same: “30 min” and “2 h” are not 30 and 2 of anything."""
    if len(names) < 2 or any(_wording(name) != _wording(names[0]) for name in names):
        return None
    places = zip(*(_NUMBER.findall(name) for name in names), strict=True)
    varying = [texts for texts in places if len(set(texts)) > 1]
    if len(varying) != 1 or any(_MAYBE_THOUSANDS.fullmatch(text) for text in varying[0]):
        return None
    numbers = [float(text.replace(",", ".").replace("−", "-")) for text in varying[0]]
    return numbers if len(set(numbers)) == len(numbers) else None


def stem_of(name: str) -> str:
    """“Day” for “Day 7”."""
    return " ".join(_NUMBER.sub(" ", name).split()).strip(" _.-")


def longest_series(names: Sequence[str]) -> list[str]:
    """The most names that differ only by a number."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        alike.setdefault(tuple(_wording(name)), []).append(name)
    return max((series for series in alike.values() if numbers_in(series)), key=len, default=[])
