"""Why the likelihoods of some models cannot be compared."""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from regdesk.models.interfaces import HasSubmodels
from regdesk.results.advice import advice
from regdesk.results.result import Note
from regdesk.support.phrases import listed, with_article


def obstacle(models: Sequence[HasSubmodels], of_squares: bool) -> Note | None:
    """Why no test or criterion can rank the models. `of_squares` says that all are linear."""

    def differ(feature: Callable[[HasSubmodels], Hashable]) -> bool:
        return len(set(map(feature, models))) > 1

    def each(words: Callable[[HasSubmodels], str]) -> str:
        return listed([f"{model.name} {words(model)}" for model in models])

    kinds = each(lambda model: f"is {with_article(model.kind.title)} model")
    if differ(lambda model: model.outcome_label):
        cause = f"have different outcomes ({each(lambda model: f'has {model.outcome_label}')})"
        same = "outcomes"
    elif differ(lambda model: model.spec.weight_node):
        own = each(lambda model: f"has {model.spec.weights or 'none'}")
        cause, same = f"have different weights ({own})", "weights"
    elif of_squares:
        return None
    elif differ(lambda model: model.is_discrete):
        cause, same = f"set the chances of whole values against a density ({kinds})", "kind"
    elif differ(lambda model: model.kind) and any(math.isnan(model.log_likelihood) for model in models):
        cause, same = f"do not all have a likelihood ({kinds})", "kind"
    elif differ(lambda model: model.kind.name) and models[0].spec.weights and not models[0].is_discrete:
        cause, same = f"count their weights differently ({kinds})", "kind"
    elif differ(lambda model: model.spec.firth):
        cause, same = f"are not all penalised ({each(_penalty)})", "method"
    elif not all(_coded_alike(models[0], model) for model in models[1:]):
        cause, same = f"code {models[0].outcome_label} differently, as with another event", "coding"
    else:
        return None
    test, share = ("F test", "R²") if of_squares else ("test", "R² or pseudo-R²")
    return Note(
        f"The models {cause}, so no {test}, AIC or prediction error can compare them, and a higher {share} "
        "does not mark the better one. Each is shown on its own rows."
        + advice(f" To test them, choose models with the same {same}.")
    )


def _penalty(model: HasSubmodels) -> str:
    return "uses Firth's method" if model.spec.firth else "does not"


def _coded_alike(first: HasSubmodels, second: HasSubmodels) -> bool:
    one, other = np.isin(first.rows, second.rows), np.isin(second.rows, first.rows)
    return np.array_equal(first.frame.observed[one], second.frame.observed[other])
