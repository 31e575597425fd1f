"""R's `predict`, with both kinds of interval, for typed values or whole new rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Flag, ModelChoice
from regdesk.analyses.predicting.case_weights import CaseWeights
from regdesk.analyses.predicting.given_values import Cells, NewRows, TypedValues
from regdesk.analyses.predicting.new_data_code import spare_name
from regdesk.analyses.predicting.prediction import Predictions, farthest_leverage, predictions_at
from regdesk.analyses.predicting.prediction_code import intervals_code, new_rows_code
from regdesk.analyses.predicting.scenarios import Scenarios, rows_without_outcome, scenarios_for
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Mask
from regdesk.formula.deparse import r_value
from regdesk.models.logged_outcome import logged_outcome
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.predictors import place_text
from regdesk.models.redundancy import inestimable_reason
from regdesk.results import heads
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Link
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Note, Offer, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import level_text, number, number_range, plain_name
from regdesk.support.phrases import counted, listed

_ENDS = {
    "conf.low": heads.head("lwr", "CI lower"),
    "conf.high": heads.head("upr", "CI upper"),
    "pred.low": heads.head("pred.lwr", "PI lower"),
    "pred.high": heads.head("pred.upr", "PI upper"),
}
_KEYS = (*_ENDS, "row", "estimate", "median", "std.error", "extrapolation")
_MOST_READ = 3
_MOST_BESIDE = 2
"""More given predictors than this get a table of their own, so that each prediction stays on one line."""


def compute(table: Table, model: Model, at: Cells, new_rows: Cells, no_outcome: bool) -> Result:
    scenarios = scenarios_for(model, at, new_rows, no_outcome)
    values = scenarios.everything()
    weights = CaseWeights(model, values)
    predictions = predictions_at(model, scenarios.predictors, values, weights, farthest_leverage(model))
    labels = _row_labels(model, scenarios, new_rows)
    parts: list[Part] = [
        *_tables(model, scenarios, predictions, labels, weights),
        *map(Note, _held_notes(model, scenarios, new_rows)),
        *map(Note, _weight_notes(weights, predictions) if model.spec.weights else ()),
        *map(Note, _row_notes(model, scenarios, predictions, labels)),
        *error_notes(model),
        *map(Reading, _readings(model, scenarios, predictions, labels)),
    ]
    if not (at or new_rows or no_outcome) and len(waiting := rows_without_outcome(model)):
        label = f"Predict the {counted(len(waiting), 'row')} with no outcome"
        parts.append(Offer(label, Link("predict", {"model": model.spec.id, "no_outcome": True})))
    return Result(f"Predictions from {model.name}", with_error_labels(parts, model.spec))


def _row_labels(model: Model, scenarios: Scenarios, new_rows: Cells) -> list[str]:
    """The rows' own numbers or names, where those tell the predictions apart."""
    labels: list[str] = []
    if scenarios.data_rows is not None:
        labels = [str(row + 1) for row in scenarios.data_rows.tolist()]
    elif (naming := model.table.label_column) is not None:
        labels = [cell for cell in new_rows.get(naming.name, ()) if isinstance(cell, str)]
    return labels if len(set(labels)) == scenarios.count else _numbered(scenarios.count)


def _numbered(count: int) -> list[str]:
    return [str(row + 1) for row in range(count)]


def _tables(
    model: Model, scenarios: Scenarios, predictions: Predictions, labels: list[str], weights: CaseWeights
) -> Iterator[Part]:
    new, conf, pred = (spare_name(name, model) for name in ("new", "conf", "pred"))
    predictors, given = scenarios.predictors, scenarios.given()
    yield RCall(new_rows_code(model, scenarios))
    names = Field("row", "", labels, Role.LABEL)
    columns = "1" if len(given) == 1 else f"c(1:{len(given)})"
    shown = f"{new}[{columns}]"
    if scenarios.held:
        fields = [predictors[name].field(value, _KEYS) for name, value in scenarios.held.items()]
        yield RCall(f"head({new}[-{columns}], 1)" if given else f"head({new}, 1)")
        yield ResultTable("held", "Values held fixed", (Field("row", "", ["1"], Role.LABEL), *fields))
    if labels != _numbered(len(labels)):
        yield RCall(wrapped_call(f"rownames({new}) <- c", map(r_value, labels)))
    inputs = [predictors[name].field(each, _KEYS) for name, each in given.items()]
    beside = [shown] * bool(given)
    if len(given) > _MOST_BESIDE:
        yield RCall(shown)
        yield ResultTable("given", "Values given", (names, *inputs))
        inputs, beside = [replace(field, heading=None) for field in inputs], []
    inputs += [
        Field(field.key, None, np.broadcast_to(field.values, scenarios.count), field.role)
        for field in (predictors[name].field(value, _KEYS) for name, value in scenarios.held.items())
    ]
    rows = scenarios.data_rows if scenarios.row_count == scenarios.count else None
    level = f"{level_text(model.spec.level)} confidence and prediction intervals"

    code = intervals_code(model, predictions, weights)
    flag_code, flag_fields = _flags(predictions)
    ends = predictions.lines[1:]
    both = [conf, f"pred = {pred}[, -1, drop = FALSE]"]
    yield RCall(
        "\n".join([*code, wrapped_call("cbind" if beside else "data.frame", [*beside, *both, *flag_code])])
    )
    estimates = (
        Field("estimate", heads.head("fit", "Predicted"), predictions.values),
        Field("std.error", None, predictions.errors),
    )
    fields = [names, *inputs, *estimates, *_end_fields(ends), *flag_fields]
    yield ResultTable(
        "predictions", f"Predicted {model.outcome_label}, with {level}", tuple(fields), rows=rows
    )

    if logged := logged_outcome(model):
        arguments = [
            f"median = {conf}[, 1]",
            f"{conf}[, -1, drop = FALSE]",
            both[1],
            f"row.names = rownames({new})",
        ]
        yield RCall(logged.undoing_code(wrapped_call("data.frame", arguments)))
        medians = Field("median", heads.head("median", "*Mdn*"), logged.undone(predictions.values))
        title = f"Predicted median {logged.label}, in its own units, with {level}"
        yield ResultTable(
            "original.units", title, (names, medians, *_end_fields(logged.undone(ends))), rows=rows
        )


def _end_fields(ends: Floats) -> list[Field]:
    return [Field(key, heading, end) for (key, heading), end in zip(_ENDS.items(), ends, strict=True)]


def _flags(predictions: Predictions) -> tuple[list[str], list[Field]]:
    """The code and the fields of the column that marks extrapolation."""
    flagged = predictions.extrapolated
    kinds = np.where(predictions.unusual, "hidden", np.where(flagged, "outside", "no")).tolist()
    if not flagged.any():
        return [], [Field("extrapolation", None, kinds, Role.TEXT)]
    code = "extrapolated = " + breakable_vector(map(r_value, kinds))
    return [code], [Field("extrapolation", heads.word("extrapolated"), kinds, Role.TEXT)]


def _held_notes(model: Model, scenarios: Scenarios, new_rows: Cells) -> Iterator[str]:
    held = [scenarios.predictors[name] for name in scenarios.held]
    places = {
        "the mean of the rows used": [
            each.name for each in held if not (each.is_categorical or each.centred)
        ],
        "the mean at which it was centred": [predictor.name for predictor in held if predictor.centred],
        "the reference level": [predictor.name for predictor in held if predictor.is_categorical],
    }
    if held:
        yield " ".join(f"Held at {place}: {listed(names)}." for place, names in places.items() if names)
    if strangers := [name for name in new_rows if name not in model.table]:
        yield f"Not variables of the data, and so not used from the new rows: {listed(strangers)}."
    if replaced := [name for name in scenarios.typed if name in new_rows]:
        yield f"The typed values replace those in the new rows: {listed(replaced)}."
    if model.is_robust:
        yield "The prediction interval still takes the scatter of single rows to be the same everywhere."
    if not model.df:
        yield "The model has no residual degrees of freedom, so the intervals are undefined."
    if logged := logged_outcome(model):
        yield f"In its own units, the prediction is the median of {logged.label}; the mean is larger."


def _weight_notes(weights: CaseWeights, predictions: Predictions) -> Iterator[str]:
    model, own = weights.model, predictions.weights[~np.isnan(predictions.values)]
    if weights.rule is not None:
        predicted = f", at the predicted {weights.outcome}" * weights.uses_outcome
        yield (
            "Prediction intervals use the new case's own weight, "
            f"{plain_name(model.spec.weights or '')}{predicted}."
        )
    if np.isnan(own).any():
        yield (
            f"Where the new case's weight is not known, the interval is for a typical (median) weight, "
            f"{number(model.typical_weight)}."
            + "".join(
                f" Give {name} to change it." for name in weights.inputs[:1] if name not in weights.known
            )
        )
    if ((own <= 0) | np.isinf(own)).any():
        yield "There is no prediction interval (NA) where the weight would be zero, negative or infinite."


def _row_notes(
    model: Model, scenarios: Scenarios, predictions: Predictions, labels: Sequence[str]
) -> Iterator[str]:
    def rows(mask: Mask) -> str:
        found = np.flatnonzero(mask)
        names = listed([labels[row] for row in found[:8]], total=len(found))
        return f"{'row' if len(found) == 1 else 'rows'} {names}"

    for name, beyond in list(predictions.outside.items())[:8]:
        seen = scenarios.predictors[name].range_text
        yield (
            f"Extrapolation in {rows(beyond)}: {name} is outside the range of the data ({seen}), where the "
            "model may not hold."
        )
    if predictions.unusual.any():
        yield (
            f"Hidden extrapolation in {rows(predictions.unusual)}: each value is within its range, but the "
            "combination is farther from the centre of the data than any row (its leverage is higher)."
        )
    if predictions.inestimable.any():
        yield f"No prediction (NA) for {rows(predictions.inestimable)}: {inestimable_reason(model)}."
    undefined = np.isnan(predictions.values) & ~predictions.inestimable
    gaps = {name: np.isnan(scenarios.repeated(each)) for name, each in scenarios.rows.items()}
    if (lacking := undefined & np.any([np.zeros_like(undefined), *gaps.values()], axis=0)).any():
        names = [name for name, gap in gaps.items() if gap.any()]
        yield f"No prediction (NA) for {rows(lacking)}: a value is missing ({listed(names)})."
    if (undefined := undefined & ~lacking).any():
        yield (
            f"No prediction (NA) for {rows(undefined)}: a calculation in the formula is undefined there, as "
            "the logarithm of zero is, or too large."
        )


def _readings(
    model: Model, scenarios: Scenarios, predictions: Predictions, labels: Sequence[str]
) -> Iterator[str]:
    logged, given = logged_outcome(model), scenarios.given()
    numbers = predictions.lines
    outcome, average = (f"median {logged.label}", "median") if logged else (model.outcome_label, "mean")
    complete = np.isfinite(np.array([numbers[0], *given.values()])).all(axis=0)
    for row in np.flatnonzero(complete)[:_MOST_READ].tolist():
        fit, *ends = (logged.undone(numbers[:, row]) if logged else numbers[:, row]).tolist()
        if len(given) > _MOST_BESIDE:
            place = f"For row {labels[row]}"
        elif given:
            rest = ", and the rest are held as shown" * bool(scenarios.held)
            place = f"Where {place_text(scenarios.predictors, given, row)}{rest}"
        else:
            place = "With the predictors held as shown" if scenarios.held else "With no predictors"
        text = f"{place}, the predicted {outcome} is {number(fit)}."
        if np.isfinite(ends[0]):
            single = f", and one new case from {number_range(*ends[2:])}" * bool(np.isfinite(ends[2]))
            text += (
                f" With {level_text(model.spec.level)} confidence, the {average} of all such cases lies from "
                f"{number_range(*ends[:2])}{single}."
            )
        yield text + " This is an extrapolation." * bool(predictions.extrapolated[row])


ANALYSIS = Analysis(
    "predict",
    "Predict",
    "What the model expects for values that you give, with intervals for the average and for one new case.",
    "Analyse/Predict",
    400,
    (
        ModelChoice(),
        TypedValues(
            help="Type one or several, such as 1, 2, 5. Every combination is predicted.", averaged=False
        ),
        NewRows("new_rows", "Or whole rows", help="A table whose first row names the predictors."),
        Flag("no_outcome", "Predict the rows of the data that have no outcome", default=False),
    ),
    compute,
)
