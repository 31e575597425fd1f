"""The table of average marginal effects, and the average predictions behind the summary's words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.marginal.inferences import Inferences
from regdesk.analyses.options import ModelChoice
from regdesk.analyses.predicting.new_data_code import error_arguments, predicting_model, values_arguments
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value
from regdesk.models.effect_tests import Effect
from regdesk.models.effect_words import change_readings
from regdesk.models.estimates import Estimates, side_by_side
from regdesk.models.linear_predictor import HasLinearPredictor
from regdesk.models.marginal_effects import Change, Comparison, MarginalEffects, exposure_name
from regdesk.models.model import Model
from regdesk.models.notes import with_error_notes
from regdesk.models.predictors import Predictor
from regdesk.models.r_blocks import level_argument
from regdesk.models.r_code import data_name
from regdesk.models.redundancy import inestimable_reason
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.error_labels import with_error_labels
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Note, Part, RCall, Result, ResultTable, Role
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed

_DIGITS = 3


def compute(table: Table, model: Model) -> Result:
    effects = MarginalEffects(model, np.arange(model.n))
    if not effects.predictors:
        raise UserError(f"Marginal effects need a predictor that varies, and {model.name} has none. Add one.")
    sloped = [each for each in effects.predictors if effects.has_slope(each)]
    comparisons = [each for predictor in effects.predictors for each in effects.comparisons(predictor)]
    changes = effects.changes(comparisons)
    jumps = [change for change in changes if change.predictor not in sloped]
    labels = [*((each.name, "slope") for each in sloped), *map(_label, jumps)]
    found = [*effects.slopes(sloped), *(change.effect for change in jumps)]
    fields = (*_label_fields(model, labels), *_number_fields(model, found, ("df", "statistic")))
    title = f"Average marginal effects on the {model.outcome_scale.quantity()}"
    parts: list[Part] = [
        RCall(_code(effects, sloped, [each for each in comparisons if each.predictor not in sloped])),
        ResultTable("marginal.effects", title, fields, digits=_DIGITS),
        RCall(_code(effects, [], comparisons, "predictions = TRUE")),
        _predictions_table(model, changes),
        *map(Note, _notes(model, side_by_side([each.size for each in found]), bool(sloped))),
        *_test_notes(effects),
        *change_readings(effects, changes),
    ]
    return Result(
        f"Average marginal effects in {model.name}",
        with_error_notes(with_error_labels(parts, model.spec), model),
    )


def _label(change: Change) -> tuple[str, str]:
    predictor = change.predictor
    return predictor.name, f"{predictor.text(change.start)} to {predictor.text(change.end)}"


def _label_fields(model: Model, labels: Sequence[tuple[str, str]]) -> list[Field]:
    categories = model.outcome_scale.categories
    rows = [(*label, category) for label in labels for category in categories or [""]]
    keys = ("term", "change", "category")[: 2 + bool(categories)]
    return [
        Field(key, heads.word(key), [row[place] for row in rows], Role.TEXT) for place, key in enumerate(keys)
    ]


def _number_fields(model: Model, found: Sequence[Effect], hidden: Sequence[str]) -> list[Field]:
    sizes, level = side_by_side([each.size for each in found]), model.spec.level
    low, high = np.hstack([each.interval(level) for each in found])
    tested = Inferences(
        sizes.values,
        sizes.errors,
        np.concatenate([each.linked.df for each in found]),
        level,
        linked_ends=(low, high),
        linked_statistics=np.concatenate([each.statistics for each in found]),
    )
    fields = tested.fields(heads.word("estimate"), tests=True)
    headings = dict(
        zip(("conf.low", "conf.high"), heads.interval_heads(model.spec.level, "lwr", "upr"), strict=True)
    )
    return [
        replace(field, heading=None if field.key in hidden else headings.get(field.key, field.heading))
        for field in fields
    ]


def _predictions_table(model: Model, changes: Sequence[Change]) -> ResultTable:
    differences = [change.effect for change in changes]
    fields = (
        *_label_fields(model, [*map(_label, changes)]),
        Field("from", heads.word("from"), np.concatenate([change.before.values for change in changes])),
        Field("to", heads.word("to"), np.concatenate([change.after.values for change in changes])),
        *_number_fields(model, differences, ("std.error", "df", "statistic", "p.value")),
    )
    title = f"Average predicted {model.outcome_scale.quantity()}, and its change"
    return ResultTable("average.predictions", title, fields, digits=_DIGITS)


def _code(
    effects: MarginalEffects, sloped: Sequence[Predictor], comparisons: Sequence[Comparison], *more: str
) -> str:
    model = effects.model
    lines, fitted = predicting_model(model)
    arguments = [fitted, data_name(model.table)]
    if sloped:
        arguments.append("slopes = " + breakable_vector(r_value(each.name) for each in sloped))
    if positive := [r_value(each.name) for each in sloped if effects.must_be_positive(each)]:
        arguments.append("positive = " + breakable_vector(positive))
    named = {each.name: each for each in (*sloped, *(each.predictor for each in comparisons))}
    if own := [r_value(name) for name, each in named.items() if effects.has_models_test(each)]:
        arguments.append("own_test = " + breakable_vector(own))
    if comparisons:
        values = [
            values_arguments({each.predictor.name: each.predictor}, {each.predictor.name: each.values})[0]
            for each in comparisons
        ]
        arguments.append("changes = list(" + ",\n".join(values) + ")")
    arguments += [*error_arguments(model), *more]
    arguments[-1] += level_argument(model)
    return "\n".join([*lines, wrapped_call("marginal_effects", arguments)])


def _test_notes(effects: MarginalEffects) -> Iterator[Note]:
    scale = effects.model.outcome_scale
    if scale.is_linear:
        return
    text = "Intervals are lopsided, and tests are not of estimate / SE."
    others = [each.name for each in effects.predictors if not effects.has_models_test(each)]
    if len(others) < len(effects.predictors):
        text += " Each p-value is that of the model's coefficient" + (
            ", except as follows." if others else "."
        )
    if others:
        text += (
            f" For {listed(others)} the test is of the {'log odds' if scale.is_chance else 'logarithm'} of "
            f"the average {scale.measure.value}, which no one coefficient stands for."
        ) + advice(" To ask whether a predictor matters at all, go by the analysis of variance.")
    yield Note(text)


def _notes(model: Model, found: Estimates, has_slopes: bool) -> Iterator[str]:
    scale = model.outcome_scale
    text = f"Each effect is a change in the {scale.quantity()}, averaged over the rows used"
    text += " by their weights or trials." if model.frame.weights is not None else "."
    if not scale.is_linear and len(model.schema.predictor_columns) > 1:
        text += " Group means hold the other predictors fixed instead, and so can differ."
    text += " A slope is the change per unit of the predictor, for a small step." * has_slopes
    yield text + (advice(" 0.05 is 5 percentage points.")) * scale.is_chance
    if model.schema.formula.offsets:
        yield f"Each row keeps its own {exposure_name(model) or 'offset'}."
    if found.inestimable.any():
        yield f"An effect is NA where {inestimable_reason(model)}."
    if (np.isnan(found.values) & ~found.inestimable).any():
        yield "An effect is NA where the formula or its slope is undefined in some row."


ANALYSIS = Analysis(
    "marginal-effects",
    "Average marginal effects",
    "How much the predicted chance, count or mean changes with each predictor, on average over your rows.",
    "Analyse/Interactions and groups",
    730,
    (ModelChoice(),),
    compute,
    needs=HasLinearPredictor,
)
