"""R's `predict`, with both kinds of interval, for typed values or whole new rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Flag, ModelChoice
from regdesk.analyses.predicting.case_weights import CaseWeights, has_new_case_intervals
from regdesk.analyses.predicting.given_values import Cells, NewRows, TypedValues
from regdesk.analyses.predicting.new_data_code import spare_name
from regdesk.analyses.predicting.prediction import Predictions, farthest_leverage, predictions_at
from regdesk.analyses.predicting.prediction_code import (
    chances_code,
    group_intervals_code,
    intervals_code,
    linked_interval_code,
    new_rows_code,
)
from regdesk.analyses.predicting.scenarios import Scenarios, rows_without_outcome, scenarios_for
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Mask
from regdesk.formula.deparse import r_value
from regdesk.models.group_predictions import UNKNOWN, Memberships, memberships, own_values
from regdesk.models.logged_outcome import logged_outcome
from regdesk.models.marginal_effects import exposure_name
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.predictors import place_text, table_at
from regdesk.models.random_effects import HasGroups
from regdesk.models.redundancy import inestimable_reason
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Link
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Note, Offer, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import level_text, number, plain_name
from regdesk.support.phrases import counted, listed

_ENDS = {
    "conf.low": heads.end_head("lwr", "CI", "lower"),
    "conf.high": heads.end_head("upr", "CI", "upper"),
    "pred.low": heads.end_head("pred.lwr", "PI", "lower"),
    "pred.high": heads.end_head("pred.upr", "PI", "upper"),
}
_KEYS = (*_ENDS, "row", "estimate", "median", "std.error", "extrapolation", "category")
_MOST_READ = 3
_MOST_CATEGORIES_READ = 5
_MOST_BESIDE = 2
"""More given predictors than this get a table of their own, so that each prediction stays on one line."""


def compute(table: Table, model: Model, at: Cells, new_rows: Cells, no_outcome: bool) -> Result:
    scenarios = scenarios_for(model, at, new_rows, no_outcome)
    values = scenarios.everything()
    weights = CaseWeights(model, values)
    by_category = predictions_at(model, scenarios.predictors, values, weights, farthest_leverage(model))
    predictions = next(iter(by_category.values()))
    labels = _row_labels(model, scenarios, new_rows)
    is_weighted = model.spec.weights and predictions.prediction and model.outcome_scale.is_linear
    remarks = [
        *_model_notes(model, scenarios, new_rows),
        *(_weight_notes(weights, predictions) if is_weighted else ()),
        *(_group_notes(model, scenarios, labels) if isinstance(model, HasGroups) else ()),
        *_row_notes(model, scenarios, predictions, labels),
    ]
    parts: list[Part] = [
        *_tables(model, scenarios, by_category, labels, weights),
        *_held_notes(scenarios),
        *(Note(text, under="predictions") for text in remarks),
        *_median_notes(model),
        *error_notes(model),
        *map(Reading, _readings(model, scenarios, by_category, labels)),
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
    model: Model,
    scenarios: Scenarios,
    by_category: Mapping[str, Predictions],
    labels: list[str],
    weights: CaseWeights,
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
        every = Field("row", "", ["1"], Role.LABEL, published=["All"])
        yield ResultTable("held", "Values held fixed", (every, *fields))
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
    scale, predictions = model.outcome_scale, next(iter(by_category.values()))
    level = (
        f"{level_text(model.spec.level)} confidence{' and prediction' * bool(predictions.prediction)} "
        "intervals"
    )
    title = f"Predicted {model.outcome_label if scale.is_linear else scale.quantity()}, with {level}"
    if scale.categories:
        yield from _category_table(model, by_category, title, (names, *inputs), beside)
        return

    code = (
        group_intervals_code(model, predictions, weights)
        if isinstance(model, HasGroups)
        else linked_interval_code(model, scale.link, predictions)
        if scale.link
        else intervals_code(model, predictions, weights)
    )
    flag_code, flag_fields = _flags(predictions, 1)
    ends = predictions.lines[1:]
    both = [conf, *[f"pred = {pred}[, -1, drop = FALSE]"] * bool(predictions.prediction)]
    yield RCall(
        "\n".join([*code, wrapped_call("cbind" if beside else "data.frame", [*beside, *both, *flag_code])])
    )
    estimates = (
        Field("estimate", heads.head("fit", "Predicted"), predictions.values),
        Field("std.error", None, predictions.errors),
    )
    fields = [names, *inputs, *estimates, *_end_fields(ends), *flag_fields]
    yield ResultTable("predictions", title, tuple(fields), rows=rows)

    if logged := logged_outcome(model):
        arguments = [
            f"median = {conf}[, 1]",
            f"{conf}[, -1, drop = FALSE]",
            both[1],
            f"row.names = rownames({new})",
        ]
        code_of_medians = logged.undoing_code(wrapped_call("data.frame", arguments))
        yield RCall(wrapped_call("cbind", [*beside, code_of_medians]) if beside else code_of_medians)
        medians = Field("median", heads.head("median", "*Mdn*"), logged.undone(predictions.values))
        title = f"Predicted median {logged.label}, in its own units, with {level}"
        fields = [names, *inputs, medians, *_end_fields(logged.undone(ends))]
        yield ResultTable("original.units", title, tuple(fields), rows=rows)


def _category_table(
    model: Model,
    by_category: Mapping[str, Predictions],
    title: str,
    inputs: Sequence[Field],
    beside: list[str],
) -> Iterator[Part]:
    """A line for each category of each prediction."""
    first, count = next(iter(by_category.values())), len(by_category)
    flag_code, flag_fields = _flags(first, count)
    new, conf = spare_name("new", model), spare_name("conf", model)
    given = [f"{each}[{conf}$row, , drop = FALSE]" for each in beside]
    labels, *values = (replace(field, values=np.repeat(np.asarray(field.values), count)) for field in inputs)
    row_code, row = f"row = rownames({new})[{conf}$row]", replace(labels, heading=heads.ROW, role=Role.TEXT)
    if inputs[0].values == _numbered(len(first.values)):
        row_code, row = f"{conf}[1]", Field("row", heads.ROW, np.asarray(labels.values, np.intp), Role.COUNT)
    arguments = [row_code, *given, f"{conf}[-1]", *flag_code]
    printing = wrapped_call("data.frame", [*arguments, "row.names = NULL"])
    yield RCall("\n".join([*chances_code(model, first), printing]))
    numbers = np.array([[*each.lines, each.errors] for each in by_category.values()])
    chances, *ends, errors = numbers.transpose(1, 2, 0).reshape(4, -1)
    fields = (
        row,
        *values,
        Field("category", heads.word("category"), [*by_category] * len(first.values), Role.TEXT),
        Field("estimate", heads.head("prob", "Probability"), chances),
        Field("std.error", None, errors),
        *_end_fields(np.array(ends)),
        *flag_fields,
    )
    yield ResultTable("predictions", title, fields, digits=4)


def _end_fields(ends: Floats) -> list[Field]:
    """Two or four."""
    return [Field(key, heading, end) for (key, heading), end in zip(_ENDS.items(), ends, strict=False)]


def _flags(predictions: Predictions, lines_each: int) -> tuple[list[str], list[Field]]:
    """The code and the fields of the column that marks extrapolation."""
    flagged = predictions.extrapolated
    marks = np.where(predictions.unusual, "hidden", np.where(flagged, "outside", "no"))
    kinds = marks.repeat(lines_each).tolist()
    if not flagged.any():
        return [], [Field("extrapolation", None, kinds, Role.TEXT)]
    code = "extrapolated = " + breakable_vector(map(r_value, kinds))
    return [code], [Field("extrapolation", heads.word("extrapolated"), kinds, Role.TEXT)]


def _held_notes(scenarios: Scenarios) -> Iterator[Note]:
    held = [scenarios.predictors[name] for name in scenarios.held]
    places = {
        "the mean of the rows used": [
            each.name for each in held if not (each.is_categorical or each.centred)
        ],
        "the mean at which it was centred": [predictor.name for predictor in held if predictor.centred],
        "the reference level": [predictor.name for predictor in held if predictor.is_categorical],
    }
    if held:
        texts = (f"Held at {place}: {listed(names)}." for place, names in places.items() if names)
        yield Note(" ".join(texts), under="held")


def _model_notes(model: Model, scenarios: Scenarios, new_rows: Cells) -> Iterator[str]:
    if strangers := [name for name in new_rows if name not in model.table]:
        yield f"Not variables of the data, and so not used from the new rows: {listed(strangers)}."
    if replaced := [name for name in scenarios.typed if name in new_rows]:
        yield f"The typed values replace those in the new rows: {listed(replaced)}."
    if name := exposure_name(model):
        yield f"{name} is the exposure: each prediction is for the {name} shown, and in proportion to it."
    if model.is_robust and has_new_case_intervals(model):
        yield "The prediction interval still takes the scatter of single rows to be the same everywhere."
    if not model.test_df:
        yield "The model has no residual degrees of freedom, so the intervals are undefined."


def _median_notes(model: Model) -> Iterator[Note]:
    if logged := logged_outcome(model):
        text = f"In its own units, the prediction is the median of {logged.label}; the mean is larger."
        yield Note(text, under="original.units")


def _memberships(model: HasGroups, scenarios: Scenarios) -> Memberships:
    return memberships(model, table_at(scenarios.predictors, scenarios.everything()))


def _group_notes(model: HasGroups, scenarios: Scenarios, labels: Sequence[str]) -> Iterator[str]:
    groups = _memberships(model, scenarios)
    single = "one new case" if model.outcome_scale.is_linear else f"the {model.outcome_scale.quantity()}"
    if scenarios.implied:
        yield f"A known group keeps its own {listed(list(scenarios.implied))}."
    for name, given in scenarios.given().items():
        own = own_values(model, groups, name) if name in model.schema.predictor_columns else None
        if own is not None and len(odd := np.flatnonzero(np.abs(own - given) > 0)):
            yield (
                f"In row{'s' * (len(odd) > 1)} {listed([labels[row] for row in odd[:8]], total=len(odd))} "
                f"the group is given a {name} that it never had. That is a guess at what might have been."
                + advice(f" Leave {name} empty to use the group's own.")
            )
    for grouping, codes in groups.items():
        title, unknown = grouping.title, np.flatnonzero(codes == UNKNOWN)
        if len(unknown) < len(codes):
            yield (
                f"A {title} that the model has seen gets its own effects, drawn towards the typical as far "
                "as its rows are few. The intervals allow for their uncertainty."
            )
        if len(unknown):
            rows = listed([labels[row] for row in unknown[:8]], total=len(unknown))
            which = f"In row{'s' * (len(unknown) > 1)} {rows} the" if len(unknown) < len(codes) else "The"
            yield (
                f"{which} {title} is not given, or is new to the model. The prediction and its confidence "
                f"interval are then for a typical {title}, and the prediction interval is for {single} in a "
                "new one."
            )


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
                (advice(f" Give {name} to change it."))
                for name in weights.inputs[:1]
                if name not in weights.known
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
            "the logarithm of zero is, or gives a value that is too large or impossible."
        )


def _readings(
    model: Model, scenarios: Scenarios, by_category: Mapping[str, Predictions], labels: Sequence[str]
) -> Iterator[str]:
    given, predictions = scenarios.given(), next(iter(by_category.values()))
    complete = np.isfinite(np.array([predictions.values, *given.values()])).all(axis=0)
    groups = _memberships(model, scenarios) if isinstance(model, HasGroups) else {}
    for row in np.flatnonzero(complete)[:_MOST_READ].tolist():
        if len(given) > _MOST_BESIDE:
            place = f"For row {labels[row]}"
        elif given:
            rest = ", and the rest are held as shown" * bool(scenarios.held)
            place = f"Where {place_text(scenarios.predictors, given, row)}{rest}"
        else:
            place = "With the predictors held as shown" if scenarios.held else "With no predictors"
        if unknown := [grouping.title for grouping, codes in groups.items() if codes[row] == UNKNOWN]:
            place += f", for a typical {listed(unknown)}"
        if model.outcome_scale.categories:
            finding = _chances_words(model, {name: each.values[row] for name, each in by_category.items()})
        else:
            name, per = exposure_name(model), ""
            if name:
                per = f" for {name} of {scenarios.predictors[name].text(scenarios.everything()[name][row])}"
            finding = _prediction_words(model, predictions.lines[:, row], per)
        yield f"{place}, {finding}" + " This is an extrapolation." * bool(predictions.extrapolated[row])


def _chances_words(model: Model, chances: Mapping[str, float]) -> str:
    scale = model.outcome_scale
    likeliest, *others = sorted(chances, key=chances.__getitem__, reverse=True)[:_MOST_CATEGORIES_READ]
    rest = listed([f"{scale.text(chances[name])} for {name}" for name in others])
    return f"the {scale.quantity(likeliest)} is {scale.text(chances[likeliest])}, against {rest}."


def _prediction_words(model: Model, numbers: Floats, per_exposure: str) -> str:
    logged, scale = logged_outcome(model), model.outcome_scale
    fit, *ends = (logged.undone(numbers) if logged else numbers).tolist()
    outcome, average = (f"median {logged.label}", "median") if logged else (model.outcome_label, "mean")
    subject = f"predicted {outcome}" if scale.is_linear else scale.quantity()
    text = f"the {subject} is {scale.text(fit)}{per_exposure}."
    if np.isfinite(ends[0]):
        single = ""
        if np.isfinite(ends[2:3]).any() and ends[2:] != ends[:2]:
            single = (
                f", and {'one new case' if scale.is_linear else 'that of a new group'} from "
                f"{scale.range_text(*ends[2:])}"
            )
        bounded = "that chance" if scale.is_chance else f"the {average} of all such cases"
        text += (
            f" With {level_text(model.spec.level)} confidence, {bounded} lies from "
            f"{scale.range_text(*ends[:2])}{single}."
        )
    return text


ANALYSIS = Analysis(
    "predict",
    "Predict",
    "What the model expects for values that you give, with a confidence interval, and for a linear model "
    "one for a new case.",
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
    pooled=compute,
)
