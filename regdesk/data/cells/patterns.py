"""Regular expressions over whole arrays of text. pyarrow.compute loads slowly, so only when first needed."""

from regdesk.data.cells.arrow import Texts, codes_of, floats_of, mask_of
from regdesk.data.cells.labels import INVISIBLE, SPACES
from regdesk.engine.arrays import Floats, Mask


def matching(texts: Texts, pattern: str) -> Mask:
    """Which texts are wholly the pattern."""
    import pyarrow.compute as pc

    return mask_of(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def replacing(texts: Texts, pattern: str, replacement: str = "") -> Texts:
    import pyarrow.compute as pc

    return pc.replace_substring_regex(texts, pattern, replacement)


def trimmed(texts: Texts) -> Texts:
    """Without invisible characters, and with single plain spaces between words."""
    return replacing(replacing(texts, f"[{INVISIBLE}]|^[{SPACES}]+|[{SPACES}]+$"), f"[{SPACES}]+", " ")


def part_numbers(texts: Texts) -> Floats:
    """A matched group of digits, with either decimal mark, as numbers; NaN where it is empty."""
    coded = texts.dictionary_encode()
    return floats_of(replacing(replacing(coded.dictionary, "^$", "nan"), ",", "."))[codes_of(coded)]


def groups(texts: Texts, pattern: str) -> dict[str, Texts]:
    """The named groups, of texts that all match."""
    import pyarrow.compute as pc

    found = pc.extract_regex(texts, f"^(?:{pattern})$")
    return {field.name: found.field(field.name) for field in found.type}
