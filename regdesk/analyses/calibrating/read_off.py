"""Amounts read off a standard curve, and how well that curve recovers its own standards."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.calibrating.samples import (
    Dilution,
    Responses,
    measured_variable,
    row_samples,
    typed_samples,
)
from regdesk.analyses.calibrating.standard_curve import LIMITS, USUAL_RECOVERY, StandardCurve, standard_curves
from regdesk.analyses.calibrating.unknowns import Unknown, doubt_notes, read_unknowns
from regdesk.analyses.options import ANY_KIND, ModelChoice, Number, VariableChoice
from regdesk.analyses.plotting.fit_plot import usual_fit_plot
from regdesk.analyses.predicting.new_data_code import predicting_model, spare_name, with_constants
from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, ratio
from regdesk.formula.deparse import deparse, r_name, r_value
from regdesk.formula.syntax import Name
from regdesk.models.checks.groups import ignored_groups
from regdesk.models.checks.lack_of_fit import lack_of_fit
from regdesk.models.checks.weighting import relative_weights
from regdesk.models.notes import error_notes
from regdesk.models.predictors import Predictor, predictors_of
from regdesk.models.r_blocks import level_argument, robust_arguments
from regdesk.models.scatter import HasScatter
from regdesk.models.standards import calibrated_number, obstacle
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Ink, Intervals, Plot
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import Field, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import level_text, number, plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed

_MOST_STANDARDS = 500
_USUAL_RECOVERY = "{}% to {}%".format(*USUAL_RECOVERY)
_KEYS = (
    "sample",
    "n",
    "response",
    "sd",
    "cv",
    "dilution",
    "estimate",
    "conf.low",
    "conf.high",
    "flag",
    "nominal",
    "found",
    "recovery",
)


def compute(
    table: Table,
    model: HasScatter,
    response: list[list[str]],
    replicates: int,
    sample: Column | None,
    dilution: float | Column,
) -> Result:
    if (amount := calibrated_number(model)) is None:
        raise UserError(obstacle(model))
    curves = standard_curves(model, predictors_of(model), amount.name)
    if response and sample:
        raise UserError(
            f"Typed responses are in no row of {sample.name}. Say how many replicates each has instead."
        )
    if replicates > 1 and not response:
        raise UserError("To average rows of the data, choose the variable that names their samples.")
    samples = (
        typed_samples(model, len(curves), response, replicates, dilution)
        if response
        else row_samples(curves, sample, dilution)
    )
    unknowns = read_unknowns(curves, samples) if samples else []
    parts = [
        RCall(_curves_code(curves[0])),
        *with_error_labels(_unknown_parts(curves, unknowns), model.spec),
        _plot(model, amount, unknowns),
        *_standard_parts(curves),
        *_limit_parts(curves),
    ]
    if found := lack_of_fit(model):
        parts += [*found.shown.parts, (Note if found.check().is_concern else Reading)(found.explanation)]
    parts += [note for note in error_notes(model) if not note.warns]
    return Result(
        f"{amount.name} read off {model.name}", parts, method=_method(curves[0], unknowns, bool(response))
    )


def _cautions(curves: Sequence[StandardCurve]) -> Iterator[Part]:
    """They stand beside the readings, where they will be seen."""
    model, name = curves[0].model, curves[0].name
    yield from (note for note in error_notes(model) if note.warns)
    if model.has_rising_scatter:
        yield Note(
            f"The standards scatter more where {plain_name(model.outcome_label)} is high, and {model.name} "
            "takes the scatter to be the same everywhere. So the intervals are too wide for low samples and "
            "too narrow for high ones, and there are no limits of detection or quantification. Weights put "
            "that right.",
            warns=True,
        )
    if model.has_rising_scatter or model.pull_of_weights:
        yield from relative_weights(model)
    yield from ignored_groups(model)
    if _can_read_back(curves) and (poor := sorted({x for each in curves for x in each.poorly_recovered})):
        texts = [curves[0].predictors[name].text(each) for each in poor[:8]]
        yield Note(
            f"The standards do not read back within {_USUAL_RECOVERY} of their known amounts where {name} is "
            f"{listed(texts, total=len(poor))}, so readings near there are doubtful.",
            warns=True,
        )


def _can_read_back(curves: Sequence[StandardCurve]) -> bool:
    return sum(len(curve.amounts) for curve in curves) <= _MOST_STANDARDS


def _method(curve: StandardCurve, unknowns: Sequence[Unknown], are_typed: bool) -> str:
    if not unknowns:
        return ""
    model, samples = curve.model, [each.sample for each in unknowns]
    # A typed sample is read off every group's curve.
    count = len({each.label for each in samples}) if are_typed else len(samples)
    text = (
        f"Values of {curve.name} for {counted(count, 'sample')} were read off {model.name} as a standard "
        f"curve. Their {level_text(model.spec.level)} intervals invert its prediction intervals."
    )
    if count < len(samples):
        text += f" Each was read off the curve of every {listed(list(curve.group))}."
    if any(len(each.responses) > 1 for each in samples):
        text += " Replicates were averaged before they were read off."
    if any(each.dilution != 1 for each in samples):
        text += " Readings were multiplied by their dilution factors."
    return text


def _curves_code(curve: StandardCurve) -> str:
    model = curve.model
    lines, fitted = predicting_model(model)
    arguments = [fitted, r_value(curve.name) + level_argument(model), *robust_arguments(model)]
    if (function := model.kind.r_function("predict")) != "predict":
        arguments.append(f"predicting = {function}")
    if curve.ends_at_zero:
        arguments.append("least = 0")
    if curve.group:
        arguments.append(f"by = {breakable_vector(map(r_value, curve.group))}")
    return "\n".join([*lines, wrapped_call(f"{spare_name('curves', model)} <- standard_curves", arguments)])


def _group_fields(curves: Sequence[StandardCurve], places: Sequence[int | None]) -> Iterator[Field]:
    for name in curves[0].group:
        predictor = curves[0].predictors[name]
        texts = [None if place is None else predictor.text(curves[place].group[name]) for place in places]
        yield Field(f"{name}.value" if name in (*_KEYS, "lod", "loq") else name, name, texts, Role.TEXT)


def _vector(values: Floats) -> str:
    return r_value(float(values[0])) if len(values) == 1 else breakable_vector(map(r_value, values.tolist()))


def _unknowns_code(curves: Sequence[StandardCurve], unknowns: Sequence[Unknown]) -> str:
    model, samples = curves[0].model, [each.sample for each in unknowns]
    if all(len(each.responses) == 1 for each in samples):
        responses = _vector(np.concatenate([each.responses for each in samples]))
    else:
        responses = "list(" + ",\n".join(_vector(each.responses) for each in samples) + ")"
    arguments = [spare_name("curves", model), responses]
    if ((dilutions := np.array([each.dilution for each in samples])) != 1).any():
        arguments.append(f"dilution = {_vector(dilutions if np.ptp(dilutions) else dilutions[:1])}")
    if curves[0].group:
        places = ("NA" if each.curve is None else str(each.curve + 1) for each in samples)
        arguments.append(f"curve = {breakable_vector(places)}")
    outcome = model.schema.formula.outcome
    if (name := measured_variable(model)) and not isinstance(outcome, Name):
        arguments.append(f"through = function({r_name(name)}) {deparse(with_constants(outcome, model))}")
    return wrapped_call("read_off", arguments)


def _unknown_parts(curves: Sequence[StandardCurve], unknowns: Sequence[Unknown]) -> Iterator[Part]:
    model, name = curves[0].model, curves[0].name
    if not unknowns:
        yield Note(
            "There is nothing to read off yet."
            + advice(
                f" Type responses, or add rows that have {plain_name(model.outcome_label)} and no {name}."
            )
        )
        yield from _cautions(curves)
        return
    samples = [each.sample for each in unknowns]
    dilutions, counts = np.array([[each.dilution, len(each.responses)] for each in samples]).T
    x, low, high = np.array([[each.amount, each.low, each.high] for each in unknowns]).T * dilutions
    is_diluted, is_averaged = bool((dilutions != 1).any()), bool((counts > 1).any())
    means, deviations = np.array([[each.responses.mean(), each.deviation] for each in samples]).T
    variations = 100 * ratio(deviations, np.where(means > 0, means, np.nan))
    flags = [each.doubt.value for each in unknowns]
    fields = (
        Field("sample", heads.word("sample"), [each.label for each in samples], Role.TEXT),
        *_group_fields(curves, [each.curve for each in samples]),
        Field("n", heads.N if is_averaged else None, counts, Role.COUNT),
        Field("response", heads.word("response"), means.tolist()),
        Field("sd", heads.head("sd", "*SD*") if is_averaged else None, deviations),
        Field("cv", heads.head("cv", "CV (%)") if is_averaged else None, variations, Role.STATISTIC),
        Field("dilution", heads.word("dilution") if is_diluted else None, dilutions, Role.COUNT),
        Field("estimate", name, x),
        Field("conf.low", heads.end_head("lwr", "CI", "lower"), low),
        Field("conf.high", heads.end_head("upr", "CI", "upper"), high),
        Field("flag", heads.word("flag") if any(flags) else None, flags, Role.TEXT),
    )
    level = level_text(model.spec.level)
    yield RCall(_unknowns_code(curves, unknowns))
    yield ResultTable("unknowns", f"{name} of the samples, with {level} intervals", fields, digits=4)
    yield from map(Note, doubt_notes(curves, unknowns))
    if any(curve.turns for curve in curves):
        yield Note(
            "The curve turns among the standards. Near the turn, a response says little about the amount."
        )
    yield from _cautions(curves)
    words = [
        f"Each {level} interval allows for responses that scatter as the standards' do, and for the curve's "
        "own error."
    ]
    if is_averaged:
        words.append(f"Replicates are averaged as {plain_name(model.outcome_label)}, and then read off.")
        words.append("SD and CV are those of the responses.")
    if is_diluted:
        words.append(
            f"{name} is multiplied by the dilution. Flags and the plot are for the sample as measured."
        )
    yield Reading(" ".join(words))


def _plot(model: HasScatter, amount: Predictor, unknowns: Sequence[Unknown]) -> Plot:
    """What lies far beyond the standards would squeeze them into a corner, and is left to the table."""
    plot = usual_fit_plot(model)
    read = [[e.mean, e.amount, e.low, e.high] for e in unknowns if amount.low <= e.amount <= amount.high]
    if not read or plot.x.categories:
        return plot
    y, x, low, high = np.array(read).T
    marks = Intervals(y, x, np.maximum(low, amount.low), np.minimum(high, amount.high), colour=Ink.ALERT)
    cut = ", cut at its ends" * bool((low < amount.low).any() or (high > amount.high).any())
    caption = f"Dots with level bars: samples in range{cut}"
    return replace(plot, layers=(*plot.layers, marks), caption=(*plot.caption, caption))


def _standard_parts(curves: Sequence[StandardCurve]) -> Iterator[Part]:
    model, name = curves[0].model, curves[0].name
    places = [place for place, curve in enumerate(curves) for _ in curve.amounts]
    if not _can_read_back(curves):
        yield Note(f"The standards are not read back, as {name} has more than {_MOST_STANDARDS} values.")
        return
    nominal = np.concatenate([curve.amounts for curve in curves])
    found = np.concatenate([curve.read_back for curve in curves])
    recovery = np.concatenate([curve.recovery for curve in curves])
    fields = (
        *_group_fields(curves, places),
        Field("nominal", heads.word("nominal"), nominal),
        Field("n", heads.N, np.concatenate([curve.counts for curve in curves]), Role.COUNT),
        Field("found", heads.head("found", "Back-calculated"), found),
        Field("recovery", heads.head("recovery", "Recovery (%)"), recovery, Role.STATISTIC),
    )
    yield RCall(f"back_calculate({spare_name('curves', model)})")
    yield ResultTable("standards", f"Back-calculated standards of {name}", fields, digits=4)
    yield Reading(
        "Recovery is what the curve reads from a standard's mean response, as a percentage of its known "
        "amount."
        + f" Every standard is within {_USUAL_RECOVERY}."
        * (not any(each.poorly_recovered for each in curves))
    )


def _limit_parts(curves: Sequence[StandardCurve]) -> Iterator[Part]:
    model, name = curves[0].model, curves[0].name
    limits = np.array([curve.limits for curve in curves])
    if model.has_rising_scatter:
        return
    if np.isnan(limits).all():
        yield Note(
            "There are no limits of detection or quantification. They need a curve that has a value where "
            f"{name} is 0, standards that are not negative, and a response that rises clear of its scatter."
        )
        return
    fields = (
        *_group_fields(curves, range(len(curves))),
        *(Field(key.lower(), key, each) for key, each in zip(LIMITS, limits.T, strict=True)),
    )
    yield RCall(f"detection_limits({spare_name('curves', model)})")
    yield ResultTable(
        "limits", "Limits of detection and quantification (ICH Q2: 3.3σ and 10σ)", fields, digits=4
    )
    if (np.isnan(limits[:, 1]) & ~np.isnan(limits[:, 0])).any():
        yield Note(
            "There is no LOQ where the curve never gets 10σ from a blank. The standards then scatter too "
            "much for any amount to be read precisely.",
            warns=True,
        )
    sigma = (
        f"the residual SD, {number(model.sigma)}"
        if model.frame.weights is None
        else "the residual SD at the lowest standard"
    )
    yield Note(
        f"LOD and LOQ follow ICH Q2: the {name} at which the fit is 3.3σ and 10σ from its value at 0, which "
        f"for a line is 3.3σ/slope and 10σ/slope. σ is {sigma}."
    )


ANALYSIS = Analysis(
    "read-off",
    "Read off unknowns",
    "Amounts from responses, by a standard curve. Type or paste responses, or leave them empty to read the "
    "rows that have a response and no amount.",
    "Analyse/Predict",
    405,
    (
        ModelChoice(),
        Responses(
            "response",
            "Responses",
            help="Such as 0.42, 0.57, or pasted cells. Name the samples beside or above them.",
            multiline=True,
        ),
        Number(
            "replicates",
            "Typed replicates per sample",
            help="With 3, each three responses in turn are averaged.",
            default=1,
            low=1,
            high=1000,
        ),
        VariableChoice("sample", "Average rows with the same", kinds=ANY_KIND, rank=None),
        Dilution(
            "dilution",
            "Dilution factor",
            help="10 for a tenfold dilution, or a variable's name.",
            default="1",
        ),
    ),
    compute,
    needs=HasScatter,
)
