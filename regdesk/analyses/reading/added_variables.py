"""Added-variable plots, and the partial correlations that they show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.options import coefficient_index
from regdesk.engine.added_columns import unexplained_parts
from regdesk.engine.arrays import Floats, ratio
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_blocks import tests_code
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.plots import Axis, Ink, Plot, Points, Rule
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Part, Reading, ResultTable, Role
from regdesk.results.wording import Italic, apa_p, bounded, number, percent, sentence, short_of_one
from regdesk.support.errors import UserError
from regdesk.support.records import dataclass


def chosen_column(model: LinearModel, name: str) -> int:
    column = coefficient_index(model.names, name)
    if column not in model.estimable[1:]:
        raise UserError(f"{name} has no slope in {model.name}. Choose another coefficient.")
    return column


def added_variable_plots(model: LinearModel, columns: Sequence[int], given: str = "the others") -> list[Plot]:
    """What the other predictors leave of the outcome, against what they leave of each column."""
    plots = []
    for column, x in zip(columns, unexplained_parts(model.design, model.fit, columns), strict=True):
        name, slope = model.names[column], float(model.coefficients[column])
        layers = (Points(x, model.fit.residuals + slope * x, model.rows), Rule(slope=slope, colour=Ink.FIT))
        axes = (Axis(f"{label}, given {given}") for label in (name, model.outcome_label))
        plots.append(Plot(f"{name}: slope {number(slope)}", next(axes), next(axes), layers))
    return plots


def residual_plot(model: LinearModel, column: int, given: str) -> Plot:
    (plot,) = added_variable_plots(model, [column], given)
    return replace(plot, title=f"Residuals of {model.outcome_label} and {model.names[column]}")


@dataclass(frozen=True, eq=False)
class Correlations:
    """Of the outcome with each column of the design. NaN for the intercept and where undefined."""

    zero_order: Floats
    partial: Floats
    semi_partial: Floats


def correlations_in(model: LinearModel) -> Correlations:
    """The model has an intercept."""
    fit = model.fit
    columns, outcome = fit.reported_factor[1:], fit.effects[1:]
    unique = np.full(model.design.width, np.nan)
    unique[fit.kept[1:]] = fit.coefficients[fit.kept[1:]] / np.linalg.norm(fit.root_covariance[1:], axis=1)
    left = np.sqrt(unique**2 + fit.rss)
    # Where the others already fit exactly, what they leave is only rounding.
    left[left <= 1e-12 * np.sqrt(model.tss)] = np.nan
    return Correlations(
        np.clip(ratio(outcome @ columns, np.linalg.norm(columns, axis=0) * np.sqrt(model.tss)), -1, 1),
        unique / left,
        unique / np.sqrt(model.tss),
    )


def partial_words(model: LinearModel, found: Correlations, column: int, given: str) -> list[Part]:
    name, partial, p_value = model.names[column], found.partial[column], model.p_values[column]
    if model.is_perfect or not np.isfinite(partial + p_value):
        return []
    text = (
        f"{name} and {model.outcome_label} have a correlation of {short_of_one(found.zero_order[column], 3)}."
    )
    if given:
        text += (
            f" Holding {given} constant, it is {short_of_one(partial, 3)} (the partial correlation). Adding "
            f"{name} accounts for a further {percent(found.semi_partial[column] ** 2)} of the variation in "
            f"{model.outcome_label} (the semi-partial correlation, squared)."
        )
    if p_value >= 1 - model.spec.level:
        text += f" The data are compatible with a {'partial ' * bool(given)}correlation of zero."
    lead = f"Controlling for {given}, the partial" if given else "The"
    return [
        Reading(text),
        sentence(
            f"{lead} correlation of {name} with {model.outcome_label} was ",
            Italic("r"),
            f"({model.test_df}) = {bounded(partial)}, ",
            apa_p(p_value),
            ".",
        ),
    ]


def correlations_table(model: LinearModel, found: Correlations, columns: slice) -> ResultTable:
    fields = (
        Field("term", "", model.names[columns], Role.LABEL),
        Field(
            "zero.order", heads.head("Zero-order", "Zero-order *r*"), found.zero_order[columns], Role.BOUNDED
        ),
        Field("estimate", heads.head("Partial", "Partial *r*"), found.partial[columns], Role.BOUNDED),
        Field(
            "semi.partial",
            heads.head("Semi-partial", "Semi-partial *r*"),
            found.semi_partial[columns],
            Role.BOUNDED,
        ),
        Field("n", heads.N, np.full(model.design.width, model.n)[columns], Role.COUNT),
        Field("df", None, np.full(model.design.width, model.test_df)[columns], Role.COUNT),
        Field("statistic", heads.T_VALUE, model.statistics[columns], Role.STATISTIC),
        Field("p.value", heads.PR_T, model.p_values[columns], Role.P_VALUE),
    )
    title = f"Correlations with {model.outcome_label}"
    return ResultTable("correlations", title, fields, Layout.COEFFICIENTS, decimals=3)


def correlations_code(model: LinearModel, row: int | None = None) -> str:
    """Prints `correlations_table`, or one row of it, counted from 1."""
    arguments = [model_name(model), *([f"tests = {tests_code(model)}"] if model.is_robust else [])]
    return wrapped_call("partial_correlations", arguments + ([] if row is None else [f"rows = {row}"]))
