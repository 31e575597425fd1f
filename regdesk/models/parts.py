"""What several analyses take from a fitted model."""

import numpy as np

from regdesk.engine.arrays import Mask
from regdesk.models.model import Model
from regdesk.results.result import Note

_SAMPLE = 2000


def spans_constant(model: Model) -> bool:
    """It has an intercept, or one for each group as `y ~ 0 + g + x` has, so origins do not matter to it."""
    variables = model.schema.variables
    return model.schema.intercept or any(
        all(term.every_level) and all(variables[index].levels for index in term.variables)
        for term in model.schema.terms
    )


def scale_text(model: Model) -> str:
    return (
        "The coefficients are on the scale of "
        f"{', '.join(filter(None, [model.link_scale, model.direction]))}."
    )


def scale_note(model: Model) -> Note:
    """For beside R's coefficients. A reader's table has it in its own note."""
    return Note(scale_text(model), about=("coefficients",))


def first_cases(model: Model) -> Mask:
    """Marks one case of each row, for lists that should name a row once."""
    return np.append(True, np.diff(model.rows) != 0)


def sampled(model: Model) -> slice:
    """Enough of the rows used to judge a variable's spread."""
    return slice(0, model.n, max(1, model.n // _SAMPLE))


def estimable_names(model: Model) -> list[str]:
    return [model.names[column] for column in model.estimable]
