"""Layers that several analyses draw."""

from collections.abc import Sequence

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.smooth import loess_curve
from regdesk.results.plots import Axis, Bars, Intervals, Line, Plot, Rule

_MOST_BARS = 80
_MOST_INTERVALS = 40


def histogram(values: Floats, rows: Ints | None = None, density: bool = False) -> Bars:
    """Of at least one value, none missing. Bars start at round numbers and include their left edge."""
    low, high = float(values.min()), float(values.max())
    wanted = min(max(5, np.ceil(2 * len(values) ** (1 / 3))), _MOST_BARS)
    rough = max(high - low, 1e-9 * abs(high)) / wanted or 1.0
    steps = 10.0 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    width = steps[np.abs(np.log(steps / rough)).argmin()]
    first = np.floor(low / width + 1e-9)
    counts = np.bincount((values / width + 1e-9 - first).astype(np.intp)).astype(np.float64)
    edges = (first + np.arange(len(counts) + 1)) * width
    heights = counts / (len(values) * width) if density else counts
    return Bars(edges[:-1], edges[1:], heights, None if rows is None else values, rows)


def bar_chart(codes: Ints, levels: int, rows: Ints) -> Bars:
    """A bar for each level, at its code."""
    places, counts = np.arange(levels, dtype=np.float64), np.bincount(codes, minlength=levels)
    return Bars(places - 0.4, places + 0.4, counts.astype(np.float64), codes.astype(np.float64), rows)


def smooth(x: Floats, y: Floats) -> Line:
    return Line(*loess_curve(x, y))


def are_spaced_by_ratios(doses: Floats) -> bool:
    """As in a dilution series. They are distinct, above zero and in order."""
    if len(doses) < 4 or (span := doses[-1] / doses[0]) < 30:
        return False
    return bool(abs(np.log(np.median(doses) / doses[0]) / np.log(span) - 0.5) < 0.2)


def places_along(values: Floats, count: int) -> Floats:
    """Where to work out a curve over these values, so that it is whole on a logarithmic axis too."""
    low, high = float(values.min()), float(values.max())
    even = np.linspace(low, high, count)
    least = float(values.min(initial=np.inf, where=values > 0))
    # Nearer to zero than this, even steps would be wide apart on such an axis.
    near = min(8 * (high - low) / count, high)
    return np.union1d(even, np.geomspace(least, near, count // 2)) if low >= 0 and least < near else even


def column_axis(column: Column) -> Axis:
    """For plotting the column's `data`: numbers, dates or level codes."""
    return Axis(column.title, column.levels, dates=column.kind is Kind.DATE)


def forest_plot(
    title: str, label: str, names: Sequence[str], values: Floats, as_ratios: bool = False
) -> Plot:
    """`values` has the estimates, their lower ends and their upper ends: for ratios, as logarithms."""
    shown = np.sort(np.argsort(-np.abs(values[0]))[:_MOST_INTERVALS])
    if len(shown) < len(names):
        title += f": the {len(shown)} largest of {len(names):,}"
    with np.errstate(over="ignore"):
        estimates, low, high = np.exp(values[:, shown]) if as_ratios else values[:, shown]
    return Plot(
        title,
        Axis(label, logarithmic=as_ratios),
        Axis(categories=tuple(names[index] for index in shown)),
        (Rule(float(as_ratios), slope=np.inf), Intervals(np.arange(float(len(shown))), estimates, low, high)),
    )
