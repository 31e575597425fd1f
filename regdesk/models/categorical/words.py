"""How well a model of categories fits, and what is unusual about it, in words."""

from collections.abc import Iterator

from regdesk.data.column import Kind
from regdesk.formula.syntax import variable_names
from regdesk.models.categorical.model import CategoryModel, OrdinalModel
from regdesk.results.result import Part, Reading
from regdesk.results.wording import apa_r_squared, apa_test, bounded, plain_name, sentence
from regdesk.support.phrases import listed

_MOST_SPELT = 9


def headline(model: CategoryModel) -> str:
    return f"McFadden R² {bounded(model.pseudo_r_squared['McFadden'], 3)}"


def fit_notes(model: CategoryModel) -> Iterator[str]:
    outcome, categories = plain_name(model.outcome_label), model.categories
    if isinstance(model, OrdinalModel):
        spelt = categories if len(categories) <= _MOST_SPELT else (*categories[:3], "…", categories[-1])
        names = [name for name in variable_names(model.schema.variables[0].node) if name in model.table]
        unordered = any(model.table[name].kind is Kind.CATEGORICAL for name in names)
        yield (
            f"The order of {outcome} is taken to be {' < '.join(spelt)}. A positive coefficient goes with "
            "higher "
            "categories."
            + " That is only the order in which its levels are listed: if it is wrong, reorder them."
            * unordered
        )
    else:
        yield f"Each category of {outcome} is compared with the reference category, “{categories[0]}”."
    if empty := model.outcome.empty:
        yield (
            f"No row used has {outcome} {listed([f'“{name}”' for name in empty])}, so the model has no such "
            "category."
        )
    if model.frame.weights is not None and not model.is_robust:
        yield (
            f"The weights count as numbers of cases, {model.counts.sum():,.6g} in all. If they are survey "
            "weights, choose robust standard errors."
        )


def fit_words(model: CategoryModel) -> Iterator[Part]:
    test = model.overall_test
    if not test.p_value >= 0:
        return
    outcome, share = plain_name(model.outcome_label), model.pseudo_r_squared["McFadden"]
    verdict = (
        f"The predictors tell the categories of {outcome} apart better than chance alone would usually give."
        if test.p_value < 1 - model.spec.level
        else f"The data are compatible with no association between {outcome} and the predictors."
    )
    yield Reading(
        f"{verdict} McFadden's pseudo-R² is {share:.3f}. It is no share of variation, and runs far lower "
        "than a "
        "linear model's R²."
    )
    yield sentence(
        f"The {model.kind.title} model of {outcome} was tested against one with no predictors, ",
        "Wald " if model.is_robust else "likelihood-ratio ",
        apa_test(test),
        ", McFadden's ",
        apa_r_squared(share),
        ".",
    )
