import dataclasses
from dataclasses import field, replace

import pytest

from regdesk.support import records


def _behaviour(dataclass):
    @dataclass(frozen=True)
    class Point:
        x: float
        y: float = 0
        hint: str = field(default="", compare=False, repr=False, kw_only=True)

    @dataclass(frozen=True)
    class Other(Point):
        pass

    @dataclass(frozen=True, eq=False)
    class Unique:
        x: float

    @dataclass
    class Changing:
        x: float

    with pytest.raises(TypeError):
        hash(Changing(1))
    gap = float("nan")
    things = [Point(1), Point(1, hint="a"), replace(Point(1), y=2), Point(gap), Point(gap), Other(1), (1, 0)]
    things += [Unique(1), Unique(1)]
    return [[a == b for a in [*things, Changing(1)]] for b in things], len(set(things)), repr(things)


def test_records_compare_hash_and_print_as_the_standard_ones_do():
    assert _behaviour(records.dataclass) == _behaviour(dataclasses.dataclass)
