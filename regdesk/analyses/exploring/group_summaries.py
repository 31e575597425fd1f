"""One variable within each group: its figures or its counts, and the test of a difference."""

import math
from collections.abc import Sequence

import numpy as np

from regdesk.analyses.exploring.columns import numbers_in
from regdesk.data.column import Column
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.correlation import mean_and_sd
from regdesk.engine.group_tests import GroupTest, independence_test, welch_test
from regdesk.engine.quantiles import quantiles
from regdesk.engine.shape import skewness_and_kurtosis
from regdesk.results.plots import Axis, Boxes, Plot, Points
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

FIGURES = ("n", "mean", "sd", "min", "q1", "median", "q3", "max", "skewness", "kurtosis")


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups to compare and then, as the last, all their rows together."""

    names: Sequence[str]
    rows: Sequence[Ints]
    variable: str = ""
    """The name of the one that makes the groups, if there are any."""


@dataclass(frozen=True, eq=False)
class Summary:
    column: Column
    missing: list[int]
    """For each of the `Groups`, as is every array here."""
    test: GroupTest | None


@dataclass(frozen=True, eq=False)
class Amounts(Summary):
    figures: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Counts(Summary):
    levels: list[str]
    counts: Ints
    """A line for each level."""

    @property
    def percents(self) -> Floats:
        totals = self.counts.sum(axis=0)
        return np.asarray(100 * self.counts / np.where(totals > 0, totals, np.nan))


def _figures(values: Floats) -> list[float]:
    """Skewness and excess kurtosis have the corrections for small samples that SPSS uses."""
    checkpoint()
    n = len(values)
    if not n:
        return [0, *[math.nan] * (len(FIGURES) - 1)]
    mean, sd = mean_and_sd(values)
    skewness, kurtosis = skewness_and_kurtosis((values - mean) / sd) if sd > 0 else (math.nan, math.nan)
    return [
        n,
        mean,
        sd,
        *quantiles(values, [0, 0.25, 0.5, 0.75, 1]),
        skewness * math.sqrt(n * (n - 1)) / (n - 2) if n > 2 else math.nan,
        ((n + 1) * (kurtosis - 3) + 6) * (n - 1) / ((n - 2) * (n - 3)) if n > 3 else math.nan,
    ]


def _answered(column: Column, groups: Groups) -> tuple[list[Ints], list[int]]:
    """Each group's rows that have a value, and how many have none."""
    gaps = column.missing()
    return [rows[~gaps[rows]] for rows in groups.rows], [int(gaps[rows].sum()) for rows in groups.rows]


def amounts_of(column: Column, groups: Groups) -> Amounts:
    answered, missing = _answered(column, groups)
    figures = np.array([_figures(numbers_in(column, rows)) for rows in answered]).T
    n, means, deviations = figures[:3, :-1][:, figures[0, :-1] > 0]
    return Amounts(
        column, missing, welch_test(n, means, deviations), dict(zip(FIGURES, figures, strict=True))
    )


def counts_of(column: Column, groups: Groups) -> Counts:
    answered, missing = _answered(column, groups)
    counts = np.array([np.bincount(column.data[rows], minlength=len(column.levels)) for rows in answered]).T
    present = np.flatnonzero(counts[:, -1])
    levels = [column.levels[code] for code in present]
    return Counts(column, missing, independence_test(counts[present, :-1]), levels, counts[present])


def box_plot(amounts: Amounts, groups: Groups) -> Plot:
    """Whiskers reach the farthest values within 1.5 interquartile ranges of the box."""
    names, column = groups.names[:-1] or groups.names, amounts.column
    places = np.flatnonzero(amounts.figures["n"][: len(names)])
    lower, medians, upper = (amounts.figures[key][places] for key in ("q1", "median", "q3"))
    answered, whiskers, beyond = _answered(column, groups)[0], [], []
    for place, bottom, top in zip(places, lower, upper, strict=True):
        values, reach = numbers_in(column, answered[place]), 1.5 * (top - bottom)
        inside = (values >= bottom - reach) & (values <= top + reach)
        whiskers.append([values[inside].min(initial=bottom), values[inside].max(initial=top)])
        beyond.append(answered[place][~inside])
    x, y = Axis(groups.variable, tuple(names)), Axis(column.title)
    if not len(places):
        return Plot("", x, y, (), message="No values.")
    rows, (low, high), across = np.concatenate(beyond), np.array(whiskers).T, places.astype(np.float64)
    outliers = Points(across.repeat(list(map(len, beyond))), numbers_in(column, rows), rows)
    return Plot("", x, y, (Boxes(across, low, lower, medians, upper, high), outliers))
