"""R's `vcov`: the covariance of the coefficients, and their correlations."""

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.parts import estimable_names
from regdesk.models.projection import ProjectionModel
from regdesk.models.r_code import vcov_code
from regdesk.models.requirements import require_residuals
from regdesk.results.error_labels import error_label
from regdesk.results.result import Field, Layout, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.support.errors import UserError

_MOST_COEFFICIENTS = 200


def compute(table: Table, model: Model) -> Result:
    require_residuals(model, "measure")
    if model.rank > _MOST_COEFFICIENTS:
        raise UserError(
            f"The matrix is shown for up to {_MOST_COEFFICIENTS} coefficients, and {model.name} has "
            f"{model.rank:,}."
        )
    errors, names = model.std_errors[model.estimable], estimable_names(model)
    correlations = model.covariance.between(model.root_covariance.T / np.where(errors > 0, errors, np.nan))
    with np.errstate(over="ignore"):
        covariances = correlations * np.outer(errors, errors)
    code, kind = vcov_code(model), f" ({error_label(model.spec)})" * model.is_robust

    # lme4 has a class of matrix of its own.
    code = code if isinstance(model, ProjectionModel) else f"as.matrix({code})"

    def matrix(values: Floats, role: Role) -> tuple[Field, ...]:
        keys = ("term.value" if name == "term" else name for name in names)
        return Field("term", "", names, Role.LABEL), *map(Field, keys, names, values, [role] * len(names))

    parts: list[Part] = [
        RCall(f"print({code}, digits = 4)"),
        ResultTable(
            "covariance",
            f"Covariance of the coefficients{kind}",
            matrix(covariances, Role.NUMBER),
            Layout.MATRIX,
            digits=4,
        ),
        RCall(
            f"round(suppressWarnings(cov2cor({code})), 3)"
            if model.has_aliases
            else f"round(cov2cor({code}), 3)"
        ),
        ResultTable(
            "correlation",
            f"Correlations of the coefficients{kind}",
            matrix(correlations, Role.BOUNDED),
            Layout.MATRIX,
            decimals=3,
        ),
        *error_notes(model),
        Reading(
            "The diagonal holds the squared standard errors. The rest says how the estimates would vary "
            "together from sample to sample, which is not how the predictors are correlated: two predictors "
            "that rise together usually have slopes that err in opposite directions."
        ),
    ]
    return Result(f"Covariance of the coefficients of {model.name}", parts)


ANALYSIS = Analysis(
    "vcov",
    "Covariance of the coefficients",
    "How the estimates vary together from sample to sample.",
    "Analyse/Check the model",
    550,
    (ModelChoice(),),
    compute,
    place=Place.APPENDIX,
)
