"""What the analyses that check or resample a model have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from regdesk.analyses.core.context import Context
from regdesk.analyses.core.model import Model
from regdesk.analyses.core.options import Number
from regdesk.analyses.core.r_code import model_name
from regdesk.analyses.core.result import Note, RCall
from regdesk.engine.arrays import Ints
from regdesk.engine.basis import Basis
from regdesk.errors import UserError
from regdesk.phrases import counted, listed

_MANY_ROWS = 20_000


@dataclass(frozen=True)
class Resamples(Number):
    key: str = "reps"
    label: str = "Resamples"
    low: float = 20
    high: float = 1_000_000
    for_many_rows: int = 10_000
    """The first choice where the data are large."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        return self.for_many_rows if context.table.row_count > _MANY_ROWS else self.default or 10_000


def basis_of(model: Model, chosen: Ints | None = None) -> Basis:
    """Of all the model's rows, or those at the `chosen` places among them, in that order."""
    weights = model.frame.weights
    if chosen is None:
        return Basis(model.design, model.fit, weights)
    design = replace(model.design, rows=model.rows[chosen], whole=False)
    fit = replace(model.fit, residuals=model.fit.residuals[chosen])
    return Basis(design, fit, None if weights is None else weights[chosen])


def require_residuals(model: Model, purpose: str, fewest_df: int = 1) -> None:
    if not model.fit.rank:
        raise UserError(
            f"{model.name} has no coefficients, so there is nothing to {purpose}. Add a predictor."
        )
    if model.df < fewest_df:
        raise UserError(
            f"{model.name} has {counted(model.n, 'row')} for {counted(model.fit.rank, 'coefficient')}, which "
            f"leaves too little to {purpose}. Use fewer predictors or more rows."
        )
    if model.is_perfect:
        raise UserError(f"{model.name} fits every row exactly, so there are no residuals to {purpose}.")


def named_rows(model: Model, places: Ints) -> str:
    """'row 11 (Peru)' or 'rows 3, 8, 11 and 4 more', for places among the model's rows."""
    table, names = model.table, []
    for row in model.rows[places[:3]].tolist():
        label = "" if table.label_column is None else table.label_column.text(row)
        names.append(f"{row + 1} ({label})" if label else str(row + 1))
    return f"{'row' if len(places) == 1 else 'rows'} {listed(names, total=len(places))}"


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


def scoped_code(model: Model, lines: Sequence[str], **others: str) -> RCall:
    """The lines with the model as `m`, in a scope of their own, so that they overwrite nothing."""
    given = ", ".join(f"{name} = {code}" for name, code in {"m": model_name(model), **others}.items())
    return RCall("\n".join([f"with(list({given}), {{", *(f"  {line}" for line in lines), "})"]))


def seed_code(seed: int) -> RCall:
    return RCall(f"set.seed({seed})  # R draws other resamples: agrees within Monte Carlo error")


def resampling_note(what: str, seed: int) -> Note:
    return Note(f"{what}; seed {seed}.")


def spans_constant(model: Model) -> bool:
    """It has an intercept, or one for each group as `y ~ 0 + g + x` has, so origins do not matter to it."""
    variables = model.schema.variables
    return model.schema.intercept or any(
        all(term.every_level) and all(variables[index].levels for index in term.variables)
        for term in model.schema.terms
    )
