"""Belsley's condition indices and variance proportions, of the columns at unit length and not centred."""

from collections.abc import Iterator

import numpy as np

from regdesk.models.projection import ProjectionModel
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, ResultTable, Role
from regdesk.results.wording import number
from regdesk.support.phrases import listed

_MOST_COEFFICIENTS, _MOST_PROPORTIONS = 200, 12
_HIGH, _LARGEST = 30, 1e11
"""Beyond the largest, rounding decides the smallest dimension."""


def condition_parts(model: ProjectionModel) -> Iterator[Part]:
    """The model has no aliased column."""
    if model.rank > _MOST_COEFFICIENTS:
        yield Note(f"Condition indices are given for up to {_MOST_COEFFICIENTS} coefficients.")
        return
    root = model.root_covariance / np.abs(model.root_covariance).max(axis=1, keepdims=True)
    columns = np.linalg.inv(root)
    _, sizes, axes = np.linalg.svd(columns / np.linalg.norm(columns, axis=0))
    if sizes[-1] * _LARGEST < sizes[0]:
        yield Note(
            "The condition indices are too large to compute."
            + advice(" Centre the predictors that are far from zero.")
        )
        return
    indices, variances = sizes[0] / sizes, np.square(axes / sizes[:, None])
    shares, is_narrow = variances / variances.sum(axis=0), model.rank <= _MOST_PROPORTIONS
    fields = (
        Field("dimension", "", [str(place + 1) for place in range(model.rank)], Role.LABEL),
        Field("condition.index", heads.head("index", "Condition index"), indices, unit_free=True),
        *(
            Field(f"proportion.{name}", name if is_narrow else None, values, Role.BOUNDED)
            for name, values in zip(model.names, shares.T, strict=True)
        ),
    )
    yield RCall(
        f"round(condition_indices({model_name(model)}), 3){'' if is_narrow else '[, 1, drop = FALSE]'}"
    )
    title = "Condition indices" + " and variance proportions" * is_narrow
    yield ResultTable("condition", title, fields, Layout.MATRIX, decimals=3)
    text = f"The largest condition index is {number(indices[-1])}"
    involved = np.flatnonzero(shares[indices > _HIGH].sum(axis=0) > 0.5)
    if indices[-1] <= _HIGH:
        yield Reading(f"{text}, which is not above {_HIGH}.")
        return
    text += f". Those above {_HIGH} hold over half the variance of the coefficients of "
    text += f"{listed([model.names[k] for k in involved.tolist()]) or 'no predictor'}."
    if model.schema.intercept and 0 in involved:
        text += " Values far from zero overlap with the intercept, which by itself harms no slope."
    yield Reading(text)
