"""Changes to a formula's groups. A bar that a change leaves alone stays as it was written."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from regdesk.formula.bars import Bar, grouping_names
from regdesk.formula.deparse import deparse
from regdesk.formula.syntax import Constant, Name, Node, joined, variable_names
from regdesk.formula.terms import expand

Bars = tuple[Bar, ...]
Slope = tuple[Node, ...]
"""The expressions that it multiplies."""
_Change = Callable[[list[Slope]], Iterable[Slope]]


def names_of(groups: Node) -> list[str]:
    return [each.name for each in grouping_names(groups)]


def groupings_in(bars: Bars) -> list[Node]:
    """Of `a/b`, the outer comes first."""
    return list(dict.fromkeys(groups for bar in bars for groups in reversed(bar.groupings())))


def _effects(bar: Bar) -> tuple[bool, list[Slope]]:
    formula = expand(f"0 ~ {deparse(bar.effects)}")
    return formula.intercept, [tuple(formula.variables[index] for index in term) for term in formula.terms]


def slopes_of(bars: Bars, groups: Node) -> list[Slope]:
    return [slope for bar in bars if groups in bar.groupings() for slope in _effects(bar)[1]]


def with_slopes_changed(bars: Bars, change: _Change) -> Bars:
    """A bar with nothing left in it goes."""
    kept = []
    for bar in bars:
        has_level, old = _effects(bar)
        new = list({frozenset(slope): slope for slope in change(old)}.values())
        if set(map(frozenset, new)) == set(map(frozenset, old)):
            kept.append(bar)
        elif new or has_level:
            parts = [Constant(float(has_level)), *(joined(":", list(slope)) for slope in new)]
            kept.append(replace(bar, effects=joined("+", parts)))
    return tuple(kept)


def _with_each(bars: Bars, groups: Node, change: Callable[[Bar], Bars]) -> Bars:
    """`a/b` comes apart where one of its groupings changes."""
    changed: list[Bar] = []
    for bar in bars:
        if groups not in bar.groupings():
            changed.append(bar)
            continue
        for each in reversed(bar.groupings()):
            own = replace(bar, groups=each)
            changed += change(own) if each == groups else [own]
    return tuple(dict.fromkeys(changed))


def with_grouping(bars: Bars, name: str) -> Bars:
    is_there = any(names_of(groups) == [name] for groups in groupings_in(bars))
    return bars if is_there else (*bars, Bar(Constant(1.0), Name(name)))


def without_grouping(bars: Bars, groups: Node) -> Bars:
    return _with_each(bars, groups, lambda _: ())


def cells_of(groups: Node, slope: Slope) -> Node:
    """`B:V`: the rows of one group that share their values of some predictors."""
    names = [*names_of(groups), *(name for node in slope for name in variable_names(node))]
    return joined(":", [*map(Name, dict.fromkeys(names))])


def outer_count(names: Sequence[str], groupings: Iterable[Sequence[str]]) -> int:
    """How many of the first names make another grouping, as the B of `B:V` does."""
    starts = (len(each) for each in groupings if set(each) == set(names[: len(each)]))
    return min((count for count in starts if count < len(names)), default=0)


def with_cells(bars: Bars, groups: Node, slope: Slope) -> Bars:
    cells = cells_of(groups, slope)
    is_there = any(set(names_of(each)) == set(names_of(cells)) for each in groupings_in(bars))
    return bars if is_there else (*bars, Bar(Constant(1.0), cells))


def without_cells(bars: Bars, slopes: Collection[Slope]) -> Bars:
    """Those that `with_cells` adds for these slopes, in any grouping."""
    for groups in groupings_in(bars):
        for cells in {cells_of(groups, slope) for slope in slopes}:
            if len(names_of(cells)) > len(names_of(groups)):
                bars = without_grouping(bars, cells)
    return bars


def with_slopes(bars: Bars, groups: Node, slopes: Iterable[Slope]) -> Bars:
    """They join the grouping's first bar."""
    present = set(map(frozenset, slopes_of(bars, groups)))
    waiting = [slope for slope in slopes if frozenset(slope) not in present]

    def joined_by_them(old: list[Slope]) -> list[Slope]:
        new = [*old, *waiting]
        waiting.clear()
        return new

    if not waiting:
        return bars
    return _with_each(bars, groups, lambda bar: with_slopes_changed((bar,), joined_by_them))


def without_slope(bars: Bars, groups: Node, slope: Slope) -> Bars:
    """Interactions that hold it go too."""

    def others(old: list[Slope]) -> list[Slope]:
        return [each for each in old if not set(slope) <= set(each)]

    return _with_each(bars, groups, lambda bar: with_slopes_changed((bar,), others))


def with_nesting(bars: Bars, groups: Node, outer: Iterable[str], constant: Collection[Node]) -> Bars:
    """Each label is another group under each value of `outer`, in which the `constant` have no slope."""
    own, present = names_of(groups), groupings_in(bars)
    names = list(dict.fromkeys([*own, *outer]))

    def still_varying(old: list[Slope]) -> list[Slope]:
        return [each for each in old if not any(node in constant for node in each)]

    def nested(bar: Bar) -> Bars:
        return with_slopes_changed((replace(bar, groups=joined(":", [*map(Name, names)])),), still_varying)

    for cells in (each for each in present if outer_count(names_of(each), [own])):
        bars = without_grouping(bars, cells)
    return _with_each(bars, groups, nested)
