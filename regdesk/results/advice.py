"""The words of a note that tell the user what to do, which the reader of a report does not get."""

import re

# Unicode keeps these for a program's own use, so no text of the user's has them.
_START, _END = "\ufdd0", "\ufdd1"
_ADVICE = re.compile(f"{_START}[^{_END}]*{_END}")


def advice(text: str) -> str:
    """Marked, to be part of the text of a Note, a Reading or a Check."""
    return f"{_START}{text}{_END}"


def with_advice(text: str) -> str:
    return text.replace(_START, "").replace(_END, "")


def without_advice(text: str) -> str:
    return _ADVICE.sub("", text).strip()


def part_advice(record: object, name: str) -> None:
    """For a frozen record that is being made: that field loses its marks, and `published` the advice."""
    marked, published = getattr(record, name), vars(record)["published"]
    if _START in marked:
        object.__setattr__(record, name, with_advice(marked))
        published = marked if published is None else published
    object.__setattr__(record, "published", published and without_advice(published))
