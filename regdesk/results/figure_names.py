"""Knowing a figure again after its result has been worked out afresh, perhaps with more figures or fewer."""

from collections.abc import Sequence

from regdesk.results.plots import Figure, plots_of
from regdesk.results.styling import axes_key
from regdesk.support.records import dataclass


@dataclass(frozen=True)
class FigureName:
    number: int
    among: int
    title: str
    axes: str


ONLY_FIGURE = FigureName(0, 1, "", "")


def name_of(figures: Sequence[Figure], number: int) -> FigureName:
    """The figures are as their analysis made them."""
    figure = figures[number]
    return FigureName(number, len(figures), figure.title, "".join(map(axes_key, plots_of(figure)[:1])))


def found_again(names: Sequence[FigureName], figures: Sequence[Figure]) -> dict[int, int]:
    """For each name that can be placed, by its position, its figure's number. No figure gets two."""
    present = [name_of(figures, number) for number in range(len(figures) if names else 0)]

    def doubt(old: FigureName, new: FigureName) -> int | None:
        if old.axes == new.axes and old.title == new.title:
            return 0
        if old.axes == new.axes and sum(each.axes == new.axes for each in present) == 1:
            return 1
        return 2 if (old.number, old.among) == (new.number, new.among) else None

    pairs = sorted(
        (rank, abs(old.number - new.number), place, new.number)
        for place, old in enumerate(names)
        for new in present
        if (rank := doubt(old, new)) is not None
    )
    found: dict[int, int] = {}
    for _, _, place, number in pairs:
        if place not in found and number not in found.values():
            found[place] = number
    return found
