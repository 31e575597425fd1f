"""Sample quantiles, by R's default definition (type 7), of at least one value, none missing."""

from collections.abc import Callable, Sequence

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import for_each

_SAMPLE = 8192
_SLACK = 200
"""Places in the sorted sample, either side: over four standard errors."""


def quantiles(values: Floats, probabilities: Sequence[float]) -> Floats:
    if len(values) < 8 * _SAMPLE:
        return quantiles_of_sorted(np.sort(values), probabilities)
    sample = np.sort(values[:: len(values) // _SAMPLE])

    def at(probability: float) -> Floats:
        if probability in (0, 1):
            return np.array([values.max() if probability else values.min()])
        return _interpolated(len(values), [probability], lambda place: _neighbours(values, sample, place))

    return np.ravel(for_each(at, probabilities, len(values)))


def quantiles_of_sorted(ordered: Floats, probabilities: Sequence[float]) -> Floats:
    return _interpolated(len(ordered), probabilities, lambda place: ordered[place : place + 2])


def _interpolated(count: int, probabilities: Sequence[float], pair_from: Callable[[int], Floats]) -> Floats:
    found = []
    for probability in probabilities:
        place, share = divmod(probability * (count - 1), 1)
        pair = pair_from(int(place)).tolist()
        found.append(pair[0] if not share or pair[0] == pair[-1] else (1 - share) * pair[0] + share * pair[1])
    return np.array(found)


def _neighbours(values: Floats, sample: Floats, place: int) -> Floats:
    """The sorted values at `place` and just after, from sorting only the band where the sample puts them."""
    centre = place * len(sample) // len(values)
    low = sample[centre - _SLACK] if centre >= _SLACK else -np.inf
    high = sample[centre + _SLACK] if centre + _SLACK < len(sample) else np.inf
    from_low = values >= low
    start = place - (len(values) - int(np.count_nonzero(from_low)))
    band = values[np.flatnonzero(from_low & (values <= high))]
    if start < 0 or start + min(2, len(values) - place) > len(band):
        band, start = values, place
    return np.sort(band)[start : start + 2]
