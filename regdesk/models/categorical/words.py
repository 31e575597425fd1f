"""How well a model of categories fits, and what is unusual about it, in words."""

from collections.abc import Iterator

from regdesk.data.column import Kind
from regdesk.formula.syntax import variable_names
from regdesk.models.categorical.model import CategoryModel, OrdinalModel
from regdesk.results.advice import advice
from regdesk.results.result import Note
from regdesk.results.wording import bounded, plain_name
from regdesk.support.phrases import listed

_MOST_SPELT = 9


def headline(model: CategoryModel) -> str:
    return f"McFadden R² {bounded(model.pseudo_r_squared['McFadden'], 3)}"


def fit_notes(model: CategoryModel) -> Iterator[str | Note]:
    outcome, categories = plain_name(model.outcome_label), model.categories
    if isinstance(model, OrdinalModel):
        spelt = categories if len(categories) <= _MOST_SPELT else (*categories[:3], "…", categories[-1])
        names = [name for name in variable_names(model.schema.variables[0].node) if name in model.table]
        unordered = any(model.table[name].kind is Kind.CATEGORICAL for name in names)
        order = f"The order of {outcome} is taken to be {' < '.join(spelt)}."
        remedy = (
            " That is only how its levels are listed. If it is wrong, reorder them in Variable settings, or "
            "in the formula with factor(…, levels = c(…))."
        )
        yield Note(
            f"{order} A positive coefficient goes with higher categories.{remedy * unordered}",
            published=order,
            flags="--column-type" * unordered,
        )
    else:
        yield Note(
            f"Each category of {outcome} is compared with the reference category, “{categories[0]}”.",
            about=("coefficients",),
        )
    if empty := model.outcome.empty:
        yield (
            f"No row used has {outcome} {listed([f'“{name}”' for name in empty])}, so the model has no such "
            "category."
        )
    if model.frame.weights is not None and not model.is_robust:
        yield (
            f"The weights count as numbers of cases, {model.counts.sum():,.6g} in all."
            + advice(" If they are survey weights, choose robust standard errors.")
        )
