"""Blocks of R code, and the expressions for a model that several analyses use in them."""

import textwrap
from collections.abc import Iterable, Sequence

from regdesk.analyses.core.model import Model
from regdesk.analyses.core.r_code import data_name, df_argument, model_name, vcov_code
from regdesk.analyses.core.r_layout import r_vector
from regdesk.analyses.core.result import RCall
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value

LEAST_RSS_FOR_CAR = 1.5e-8
"""Below this, car takes a fit to be exact and stops."""


def _block(opening: str, lines: Iterable[str]) -> RCall:
    body = textwrap.indent("\n".join(filter(None, lines)), "  ")
    return RCall(f"{opening}{{\n{body}\n}})")


def local(*lines: str) -> RCall:
    """Statements whose variables must not replace the user's data or models. Empty ones are left out."""
    return _block("local(", lines)


def scoped_code(model: Model, lines: Sequence[str], **others: str) -> RCall:
    """As `local`, with the model as `m`. It and the `others` are found before any line can hide a name."""
    given = ", ".join(f"{name} = {code}" for name, code in {"m": model_name(model), **others}.items())
    return _block(f"with(list({given}), ", lines)


def columns_code(table: Table, columns: Sequence[Column]) -> str:
    """A data frame of these columns."""
    if tuple(columns) == table.columns:
        return data_name(table)
    return f"{data_name(table)}[{r_vector(r_value(column.name) for column in columns)}]"


def outcome_code(model: Model) -> str:
    """The outcome on the model's rows, less any offset."""
    name = model_name(model)
    return f"model.frame({name})[[1]]" + (f" - {name}$offset" if model.schema.formula.offsets else "")


def residuals_code(model: Model) -> str:
    return f"{'' if model.frame.weights is None else 'weighted.'}residuals({model_name(model)})"


def problem_code(model: Model) -> list[str]:
    """Lines that set X and y to the ordinary least-squares problem that the model `m` solves.

    With weights, `used` marks the rows that count and `w` holds the roots of their weights.
    """
    columns = "!is.na(coef(m))" if model.fit.rank < model.design.width else ""
    outcome = "model.response(model.frame(m))" + (" - m$offset" if model.schema.formula.offsets else "")
    if model.frame.weights is None:
        return [f"X <- model.matrix(m){f'[, {columns}, drop = FALSE]' if columns else ''}; y <- {outcome}"]
    return [
        "used <- weights(m) > 0; w <- sqrt(weights(m))[used]",
        f"X <- w * model.matrix(m)[used, {columns}, drop = FALSE]",
        f"y <- w * ({outcome})[used]",
    ]


def tests_code(model: Model) -> str:
    """The matrix of estimates, standard errors, t values and p-values."""
    name = model_name(model)
    return (
        f"lmtest::coeftest({name}, {vcov_code(model)}{df_argument(model)})"
        if model.is_robust
        else f"coef(summary({name}))"
    )


def intervals_code(model: Model) -> str:
    """The matrix of the coefficients' confidence intervals."""
    arguments = model_name(model) + level_argument(model)
    if model.is_robust:
        return f"lmtest::coefci({arguments}, vcov. = {vcov_code(model)}{df_argument(model)})"
    return f"confint({arguments})"


def level_argument(model: Model, keyword: str = "level") -> str:
    """Empty for R's own default."""
    return "" if model.spec.level == 0.95 else f", {keyword} = {r_value(model.spec.level)}"


def tails_code(model: Model) -> str:
    """The probabilities at the ends of an interval."""
    tail = (1 - model.spec.level) / 2
    return f"c({r_value(tail)}, {r_value(1 - tail)})"
