"""Text as the levels of a categorical column or an identifier."""

from itertools import compress

import numpy as np

from regdesk.data.cells.arrow import Texts, codes_of, pick, texts_of, values_of
from regdesk.data.cells.labels import label_of, marks_among_labels, na_is_a_code
from regdesk.data.cells.patterns import matching
from regdesk.data.column import NO_LEVEL, Column, Kind, level_order
from regdesk.data.convention import Convention
from regdesk.engine.arrays import Ints
from regdesk.support.progress import checkpoint

_MANY = 50_000


def column_of_labels(
    name: str, distinct: Texts, codes: Ints, kind: Kind | None, convention: Convention
) -> Column:
    """Categorical or, where nearly every row has its own label, an identifier."""
    marks = marks_among_labels(convention)
    labels, places = _few_labels(distinct, marks) if len(distinct) < _MANY else _many_labels(distinct)
    if "NA" not in convention.missing and na_is_a_code(labels):
        marks.discard("NA")
    kept = ~np.fromiter(map(marks.__contains__, labels), bool, len(labels))
    levels = tuple(compress(labels, kept.tolist()))
    recoded = np.where(kept, np.cumsum(kept) - 1, NO_LEVEL)[places]
    values = np.concatenate([recoded, [NO_LEVEL]]).astype(np.int32)[codes]
    unique = len(levels) > max(2, 0.9 * np.count_nonzero(values != NO_LEVEL))
    return Column(name, kind or (Kind.IDENTIFIER if unique else Kind.CATEGORICAL), values, levels)


def _few_labels(distinct: Texts, marks: set[str]) -> tuple[list[str], Ints]:
    """The labels in order, and the place of each text among them."""
    labels = [label_of(text) for text in distinct.to_pylist()]
    # A mark such as “n/a” must not keep numeric codes from sorting by number.
    gaps = marks.intersection(labels).difference(["NA"] if na_is_a_code(labels) else [])
    positions = {label: at for at, label in enumerate([*level_order(set(labels) - gaps), *gaps])}
    return list(positions), np.array([positions[label] for label in labels], dtype=np.int64)


def _many_labels(distinct: Texts) -> tuple[list[str], Ints]:
    """As `_few_labels`, but sorted by code point, which Arrow does ten times as fast."""
    import pyarrow.compute as pc

    merged = np.arange(len(distinct))
    if not matching(distinct, "(?:[!-~]+(?: [!-~]+)*)?").all():
        coded = texts_of([label_of(text) for text in _listed(distinct)]).dictionary_encode()
        distinct, merged = coded.dictionary, codes_of(coded)
    checkpoint()
    order = values_of(pc.sort_indices(distinct), np.int64, 0)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return _listed(pick(distinct, order)), places[merged]


def _listed(texts: Texts) -> list[str]:
    listed: list[str] = []
    for start in range(0, len(texts), _MANY):
        checkpoint()
        listed += texts[start : start + _MANY].to_pylist()
    return listed
