"""Regular expressions over whole arrays of text. pyarrow.compute loads slowly, so only when first needed."""

from regdesk.data.cells.arrow import Texts, mask_of
from regdesk.engine.arrays import Mask


def matching(texts: Texts, pattern: str) -> Mask:
    """Which texts are wholly the pattern."""
    import pyarrow.compute as pc

    return mask_of(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def replacing(texts: Texts, pattern: str, replacement: str = "") -> Texts:
    import pyarrow.compute as pc

    return pc.replace_substring_regex(texts, pattern, replacement)


def groups(texts: Texts, pattern: str) -> dict[str, Texts]:
    """The named groups, of texts that all match."""
    import pyarrow.compute as pc

    found = pc.extract_regex(texts, f"^(?:{pattern})$")
    return {field.name: found.field(field.name) for field in found.type}
