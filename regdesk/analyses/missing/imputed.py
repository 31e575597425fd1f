"""Imputed values beside observed ones."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import ModelChoice
from regdesk.data.column import Column, number_text
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import r_value
from regdesk.models.pooling.model import PooledModel
from regdesk.models.predictors import values_in
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.charts import column_axis
from regdesk.results.plots import Axis, Bars, Line, Plot, PlotGrid
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_MOST_PLOTS, _BINS = 12, 16
_LEGEND = ("Observed", "Imputed")
_READING = advice(
    "Imputed values should look plausible. They may differ from the observed ones, because the rows with "
    "gaps can differ in other ways; a difference that you cannot explain suggests that the model is wrong."
)


def compute(table: Table, model: PooledModel) -> Result:
    fillings = model.imputations.fillings
    if not fillings:
        raise UserError(f"The rows of {model.name} lack nothing, so nothing was imputed.")
    samples = {}
    for name, filling in fillings.items():
        observed = values_in(table[name], model.rows)
        samples[name] = observed[~np.isnan(observed)], filling.values.ravel()
    plots = tuple(
        (_category_plot if fillings[name].is_category else _number_plot)(table[name], *samples[name])
        for name in list(samples)[:_MOST_PLOTS]
    )
    numbers = {name: both for name, both in samples.items() if not table[name].is_text}
    parts: list[Part] = [*_numbers_parts(model, numbers)] if numbers else []
    parts.append(
        PlotGrid("Imputed beside observed values", plots, min(len(plots), 2 if len(plots) <= 4 else 3))
    )
    if len(samples) > _MOST_PLOTS:
        parts.append(Note(f"The first {_MOST_PLOTS} variables are plotted."))
    if beyond := [
        name
        for name, (seen, drawn) in numbers.items()
        if np.ptp([*seen, drawn.min(), drawn.max()]) > np.ptp(seen)
    ]:
        parts.append(
            Note(
                f"Some imputed values of {listed(beyond)} lie outside the observed range. They are neither "
                "rounded nor cut off, since that would bias the slopes."
            )
        )
    return Result(f"Imputed values in {model.name}", [*parts, *_information_parts(model), Reading(_READING)])


def _numbers_parts(model: PooledModel, samples: dict[str, tuple[Floats, Floats]]) -> Iterator[Part]:
    names = breakable_vector(map(r_value, samples))
    yield RCall(wrapped_call("imputed_beside_observed", [model_name(model), names]))
    fields = [Field("name", "", list(samples), Role.LABEL)]
    for side, word in enumerate(("observed", "imputed")):
        sides = [both[side] for both in samples.values()]
        means, spreads = [each.mean() for each in sides], [each.std(ddof=1) for each in sides]
        fields.append(Field(f"{word}.mean", heads.head(f"{word}.mean", f"{word.capitalize()} *M*"), means))
        fields.append(Field(f"{word}.sd", heads.head(f"{word}.sd", f"{word.capitalize()} *SD*"), spreads))
    yield ResultTable("imputed", "Observed and imputed values", tuple(fields), digits=4)


def _information_parts(model: PooledModel) -> Iterator[Part]:
    yield RCall(f"round(missing_information({model_name(model)}), 3)")
    fields = (
        Field("term", "", model.names, Role.LABEL),
        Field("fmi", heads.head("fmi", "Fraction"), model.missing_information, Role.BOUNDED),
    )
    yield ResultTable("information", "Fraction of missing information", fields, Layout.MATRIX, decimals=3)
    yield Reading("fmi is the fraction of the information on each coefficient that was lost with the gaps.")


def _number_plot(column: Column, observed: Floats, imputed: Floats) -> Plot:
    """The observed histogram, under the outline of the imputed one, whose extremes go in the end bars."""
    low, high = np.quantile(imputed, [0.005, 0.995])
    edges = np.linspace(min(observed.min(), low), max(observed.max(), high), _BINS + 1)
    seen, drawn = (
        100 * np.histogram(each.clip(edges[0], edges[-1]), edges)[0] / len(each)
        for each in (observed, imputed)
    )
    outline = Line(edges.repeat(2), np.pad(drawn.repeat(2), 1), colour=1)
    layers = Bars(edges[:-1], edges[1:], seen, colour=0), outline
    return Plot("", column_axis(column), Axis("% of values"), layers, _LEGEND)


def _category_plot(column: Column, observed: Floats, imputed: Floats) -> Plot:
    levels = np.unique(observed)
    names = tuple(column.levels[int(level)] if column.is_text else number_text(level) for level in levels)
    layers = []
    for side, values in enumerate((observed, imputed)):
        left = np.arange(len(levels), dtype=np.float64) + 0.4 * (side - 1)
        shares = np.array([100 * np.mean(values == level) for level in levels])
        layers.append(Bars(left, left + 0.4, shares, colour=side))
    return Plot("", Axis(column.title, names), Axis("% of values"), tuple(layers), _LEGEND)


ANALYSIS = Analysis(
    "imputed",
    "Imputed values",
    "The imputed values beside the observed ones, and how much information the gaps cost each coefficient.",
    "",
    595,
    (ModelChoice(),),
    compute,
    needs=PooledModel,
    pooled=compute,
    place=Place.APPENDIX,
)
