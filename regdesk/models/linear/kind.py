"""Least squares, as a kind of model."""

from collections.abc import Callable
from functools import partial

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.formula.frame import numeric_outcome
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.models.checks.overlap import collinearity
from regdesk.models.checks.rows import influential_rows
from regdesk.models.coefficient_words import coefficient_readings
from regdesk.models.linear.error_checks import constant_variance, independence, normality
from regdesk.models.linear.linearity import linearity
from regdesk.models.linear.model import LinearModel
from regdesk.models.linear.residual_tests import FEWEST_DF, ResidualTests
from regdesk.models.linear.summary import lm_call, summary_parts
from regdesk.models.linear.words import fit_notes, fit_words, headline
from regdesk.models.model import ModelKind, Suitability
from regdesk.models.requirements import require_residuals
from regdesk.results.checks import Check


def _suits(outcome: Column) -> Suitability:
    return Suitability.IMPOSSIBLE if outcome.is_text else Suitability.USUAL


def _influential_rows(tests: ResidualTests) -> Check:
    model = tests.model
    error = "squared error", tests.squares / model.df
    return influential_rows(model, model.cooks_distance, tests.outliers, error, [tests.outlier])


def _checks(model: LinearModel) -> list[Callable[[], Check]]:
    require_residuals(model, "check", FEWEST_DF)
    tests = ResidualTests(model)
    of_residuals = (linearity, constant_variance, normality, independence, _influential_rows)
    return [*(partial(check, tests) for check in of_residuals), partial(collinearity, model)]


LEAST_SQUARES = ModelKind(
    name=LINEAR,
    title="linear",
    model=LinearModel,
    suits=_suits,
    settings=(),
    code_outcome=lambda _, scope, node: numeric_outcome(scope, node),
    fit=LinearModel.of,
    r_call=lm_call,
    headline=headline,
    summary=summary_parts,
    notes=fit_notes,
    fit_words=fit_words,
    effect_words=coefficient_readings,
    checks=_checks,
)
KINDS = (LEAST_SQUARES,)


def fit_linear(table: Table, spec: ModelSpec) -> LinearModel:
    return LinearModel.of(LEAST_SQUARES, spec, table, LEAST_SQUARES.frame_for(table, spec))
