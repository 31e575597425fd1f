"""What an analysis needs of its model. Each refusal says why, and what to do."""

import numpy as np

from regdesk.analyses.core.model import Model
from regdesk.errors import UserError
from regdesk.phrases import listed


def require_predictors(model: Model, subject: str) -> None:
    """`subject` is plural and begins the sentence, as in 'Partial correlations'."""
    if not model.model_df:
        raise UserError(f"{subject} need a predictor that varies, and {model.name} has none. Add one.")
    if not model.tss:
        raise UserError(f"{subject} are undefined: {model.outcome_label} is the same in every row used.")


def require_intercept(model: Model, subject: str) -> None:
    if not model.schema.intercept:
        raise UserError(f"{subject} need a model with an intercept. Edit {model.name} and turn it on.")


def require_no_aliases(model: Model, subject: str) -> None:
    aliased = [model.schema.names[column] for column in np.flatnonzero(np.isnan(model.fit.coefficients))]
    if aliased:
        raise UserError(
            f"{subject} are undefined while a coefficient has no estimate. In {model.name}, other predictors "
            f"completely determine {listed(aliased)}. Edit the model so that no predictor repeats the others."
        )
