"""Whether two analyses have made the same table, plot or sentence."""

from dataclasses import fields, is_dataclass

import numpy as np

from regdesk.results.figure_names import name_of
from regdesk.results.plots import Plot
from regdesk.results.result import Part, ResultTable


def is_same(one: Part, other: Part) -> bool:
    if isinstance(one, Plot) and isinstance(other, Plot):
        return is_same_kind_of_plot(one, other) and _equal(one.layers, other.layers)
    if isinstance(one, ResultTable) and isinstance(other, ResultTable):
        return one.title == other.title and _equal(one.fields, other.fields)
    return one == other


def is_same_kind_of_plot(one: Part, other: Part) -> bool:
    """Whatever is marked on them."""
    if not (isinstance(one, Plot) and isinstance(other, Plot)):
        return False
    return name_of([one.as_made or one], 0) == name_of([other.as_made or other], 0)


def _equal(one: object, other: object) -> bool:
    """A gap equals a gap."""
    if type(one) is not type(other):
        return False
    if is_dataclass(one):
        names = (each.name for each in fields(one) if each.compare)
        return all(_equal(getattr(one, name), getattr(other, name)) for name in names)
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")
    if isinstance(one, tuple | list) and isinstance(other, tuple | list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return one == other or (one != one and other != other)
