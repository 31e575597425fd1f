"""Small pieces of English shared by notes and error messages."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[object], most: int = 8, total: int | None = None) -> str:
    """'a, b and c', or 'a, b and 40 more'. Give `total` where `items` holds only the first few."""
    words = [str(item) for item in (items if len(items) == most + 1 and total is None else items[:most])]
    hidden = (len(items) if total is None else total) - len(words)
    if hidden:
        words.append(f"{hidden:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def row_numbers(positions: Sequence[int], total: int | None = None) -> str:
    """'row 5' or 'rows 5 and 10', numbered as the grid numbers them."""
    total = len(positions) if total is None else total
    numbers = listed([position + 1 for position in positions[:8]], total=total)
    return f"row {numbers}" if total == 1 else f"rows {numbers}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """' Did you mean “x”?' for the nearest known name, or nothing where none is near."""
    import difflib  # The start screen loads this module, and has no use for that one.

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean “{by_folded[nearest[0]]}”?" if nearest else ""


def with_article(words: str) -> str:
    """'a linear', 'an ordinal'."""
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]
