"""Does the outcome call for another kind of model?"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.engine.special import special
from regdesk.formula.spec import CLASSICAL
from regdesk.formula.syntax import Name
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.kinds import kinds
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import ModelKind, Suitability
from regdesk.models.parts import sampled
from regdesk.models.projection import ProjectionModel
from regdesk.models.proposal import kind_advice, outcome_column
from regdesk.results.checks import Check, Verdict, weigh
from regdesk.results.result import ChangeModel, Offer
from regdesk.results.wording import percent, plain_name
from regdesk.support.phrases import with_article

_NAME = "Kind of model"
_IMPOSSIBLE_SHARE_THAT_MATTERS = 0.05
_MOST_POINTS_OF_SCALE = 7


def outcome_kind(model: LinearModel) -> Check | None:
    """None where a linear model serves, as it does for large counts."""
    node, label = model.schema.formula.outcome, plain_name(model.outcome_label)
    column, plot = outcome_column(model.table, node), partial(DIAGNOSTICS["residuals"].plot, model)
    ranks = {kind: kind.suits(column) for kind in kinds().values()}
    if proposed := [kind for kind, rank in ranks.items() if rank is Suitability.PROPOSED]:
        explanation = (
            f"{label} has only two values. A straight line can predict chances below 0 or above 1, and its "
            "residuals cannot be normal or of equal spread."
        )
        return Check(_NAME, Verdict.ALARM, "only two values", explanation, plot, (), _offers(model, proposed))
    offered = [kind for kind, rank in ranks.items() if rank is Suitability.OFFERED]
    if not (offered and isinstance(node, Name)):
        return None
    share, where = _impossible_share(model)
    # No such value was seen, and the chance of that is the evidence.
    verdict = weigh(math.exp(-share * model.n), share >= _IMPOSSIBLE_SHARE_THAT_MATTERS)
    if verdict in (Verdict.ALARM, Verdict.UNSURE):
        size = f"expects {percent(share)} impossible values"
        explanation = (
            f"{label} is never {where}, yet the linear model expects {percent(share)} of its values there. A "
            "model made for such an outcome gives better predictions and intervals."
        )
    elif any(kind_advice(model)):
        verdict, size = Verdict.UNSURE, "a skewed outcome"
        explanation = (
            f"{label} is skewed, and so are the residuals. Another kind of model may suit it better."
        )
    else:
        return None
    return Check(_NAME, verdict, size, explanation, plot, (), _offers(model, offered))


def _impossible_share(model: LinearModel) -> tuple[float, str]:
    """Of the outcomes that the model would draw, and where they would lie."""
    some, observed = sampled(model), model.frame.observed
    fitted, weights = model.fitted[some], model.frame.weights
    spread = model.sigma / (1.0 if weights is None else np.sqrt(weights[some]))
    low, high, where = 0.0, math.inf, "below 0"
    if (observed[some] == np.round(observed[some])).all():
        low = -0.5
        if observed.min() and np.ptp(observed) < _MOST_POINTS_OF_SCALE:
            low, high = observed.min() - 0.5, observed.max() + 0.5
            where = f"below {observed.min():.0f} or above {observed.max():.0f}"
    if observed.min() < low:
        return 0.0, where
    return float(
        np.mean(special().ndtr((low - fitted) / spread) + special().ndtr((fitted - high) / spread))
    ), where


def _offers(model: LinearModel, others: list[ModelKind]) -> list[Offer]:
    def offer(kind: ModelKind) -> Offer:
        se = model.spec.se if issubclass(kind.model, ProjectionModel) else CLASSICAL
        return Offer(
            f"Use {with_article(kind.title)} model", ChangeModel(replace(model.spec, kind=kind.name, se=se))
        )

    # Where the values start at 0 and are skewed, counts are likelier than ratings.
    return [
        offer(kind) for kind in sorted(others, key=lambda kind: not issubclass(kind.model, ProjectionModel))
    ]
