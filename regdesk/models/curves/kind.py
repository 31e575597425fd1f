"""Curves, as a kind of model."""

from regdesk.data.table import Table
from regdesk.formula.frame import numeric_outcome
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.formula.terms import Formula
from regdesk.models.curves.checks import checks
from regdesk.models.curves.equation import equation_of
from regdesk.models.curves.model import CurveModel
from regdesk.models.curves.r_calls import nls_call
from regdesk.models.curves.summary import fit_notes, fit_words, headline, summary_parts
from regdesk.models.curves.words import parameter_words
from regdesk.models.model import ModelKind, Suitability
from regdesk.support.records import dataclass

_R_FUNCTIONS = {
    "confint": "curve_limits",
    "predict": "predict_curve",
    "fit_of_each": "fit_of_curves",
    "refitted_errors": "curve_errors",
    "plot": "plot_curve",
    "weighted.residuals": "curve_residuals",
}


@dataclass(frozen=True, eq=False)
class _CurveKind(ModelKind):
    def formula_for(self, table: Table, spec: ModelSpec) -> Formula:
        return equation_of(spec, table).formula

    def r_function(self, usual: str) -> str:
        return _R_FUNCTIONS.get(usual, usual)


_CURVE = _CurveKind(
    name="curve",
    title="curve",
    model=CurveModel,
    suits=lambda _: Suitability.IMPOSSIBLE,
    settings=("curve", "parameters"),
    code_outcome=lambda _, scope, node: numeric_outcome(scope, node),
    fit=CurveModel.of,
    r_call=nls_call,
    headline=headline,
    summary=summary_parts,
    notes=fit_notes,
    fit_words=fit_words,
    effect_words=parameter_words,
    checks=checks,
)


def wrapped(kind: ModelKind, spec: ModelSpec) -> ModelKind:
    """A curve is a least-squares model of another shape."""
    return _CURVE if spec.curve and spec.kind == LINEAR else kind
