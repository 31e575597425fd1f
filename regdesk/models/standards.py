"""Whether a model can serve as a standard curve, and whether it looks like one."""

import numpy as np

from regdesk.formula.syntax import variable_names
from regdesk.models.model import Model
from regdesk.models.parts import sampled
from regdesk.models.predictors import Predictor, predictors_of, values_in
from regdesk.models.scatter import HasScatter

_MOST_PREDICTORS = 4
_CLOSE_FIT = 0.95
_MOST_LEVELS = 24


def sole_number(model: Model) -> Predictor | None:
    """The one numeric predictor, where any others are groups. Beside it, a 0/1 variable is a group."""
    if len(model.schema.predictor_columns) > _MOST_PREDICTORS:
        return None
    numbers = [each for each in predictors_of(model).values() if not each.is_categorical]
    if len(numbers) > 1:
        numbers = [
            each
            for each in numbers
            if not np.isin(values_in(each.source, model.rows), (each.low, each.high)).all()
        ]
    return numbers[0] if len(numbers) == 1 and numbers[0].low < numbers[0].high else None


def calibrated_number(model: Model) -> Predictor | None:
    """What can be read off the model, if anything."""
    found = sole_number(model) if isinstance(model, HasScatter) else None
    return None if found is None or found.name in variable_names(model.schema.formula.outcome) else found


def obstacle(model: Model) -> str:
    """Why nothing can be read off it. Empty if something can."""
    if calibrated_number(model):
        return ""
    return (
        f"Nothing can be read off {model.name}. That takes one numeric predictor, the known amount, and "
        "otherwise only categories, as in absorbance ~ concentration."
    )


def looks_like_standards(model: Model) -> bool:
    """A close fit to a few amounts that somebody chose: replicated, from a blank, or in round multiples."""
    if not (isinstance(model, HasScatter) and model.centred_r_squared >= _CLOSE_FIT):
        return False
    if (amount := calibrated_number(model)) is None or amount.low < 0 or amount.high < 3 * amount.low:
        return False
    x = values_in(amount.source, model.rows[sampled(model)])
    levels = np.unique(x)
    if len(levels) > _MOST_LEVELS:
        return False
    if amount.low == 0 or len(x) >= 2 * len(levels):
        return True
    halves = 2 * levels / levels[0]
    return bool(np.allclose(halves, np.rint(halves), rtol=0.005))
