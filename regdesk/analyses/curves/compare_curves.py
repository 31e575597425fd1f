"""A curve beside its rivals, by AICc and, where one is a special case of the other, by F."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.curves.rivalry import aicc, extra_squares, have_same_data, is_special_case
from regdesk.analyses.options import Choice, ModelChoice, ModelChoices
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.models.curves.gallery import GALLERY
from regdesk.models.curves.model import CurveModel
from regdesk.models.r_code import fit_code, model_name
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import (
    AddModel,
    Field,
    Layout,
    Note,
    Offer,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
)
from regdesk.results.wording import apa_test, number, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_USUAL, _NONE = "usual", "none"
_CLOSE = 2.0
"""A difference in AICc that is too small to choose by."""


@dataclass(frozen=True)
class OtherCurves(ModelChoices):
    """Starts with the other curves that have the selected one's outcome."""

    def initial(self, context: Context, model_id: int | None) -> Any:
        outcomes = [spec.outcome for spec in context.specs if spec.id == model_id]
        return [each for each in self.offered(context, model_id) if context.spec(each).outcome in outcomes]

    def offered(self, context: Context, model_id: int | None) -> list[int]:
        return [spec.id for spec in context.specs if spec.curve and spec.id != model_id]


@dataclass(frozen=True, eq=False)
class _Entry:
    label: str
    model: CurveModel
    is_new: bool = False
    test: HypothesisTest | None = None
    """Against the model in question."""


def _rival_spec(model: CurveModel, name: str) -> ModelSpec:
    """What was fixed, bounded or shared stays so, where the rival has that parameter."""
    kept = tuple(replace(s, start=None) for s in model.spec.parameters if s.name in GALLERY[name].meanings)
    return replace(model.spec, curve=name, parameters=kept, name=f"{model.name}.{name.replace('-', '.')}")


def _entry(label: str, other: CurveModel, model: CurveModel, is_new: bool) -> _Entry:
    smaller, larger = sorted((other, model), key=lambda each: each.shape.size)
    return _Entry(
        label, other, is_new, extra_squares(smaller, larger) if is_special_case(smaller, larger) else None
    )


def compute(table: Table, model: CurveModel, rival: str, others: Sequence[CurveModel]) -> Result:
    require_residuals(model, "compare it by")
    curve, entries, notes = model.equation.curve, [_Entry(_label(model), model)], []
    if curve is None and rival in GALLERY:
        raise UserError(f"{model.name} is a typed equation. Build the other curve as a model, then compare.")
    for other in (each for each in others if each.spec.id != model.spec.id):
        if have_same_data(model, other):
            entries.append(_entry(_label(other), other, model, is_new=False))
        else:
            notes.append(
                f"{other.name} is left out: its rows, outcome or weights are not those of {model.name}."
            )
    names = (rival,) if rival in GALLERY else curve.rivals if curve and rival == _USUAL else ()
    for spec in (_rival_spec(model, name) for name in names):
        if any((spec.curve, spec.formula, spec.parameters) == _identity(each.model.spec) for each in entries):
            continue
        try:
            entries.append(_entry(GALLERY[spec.curve].title, model.refit(spec), model, is_new=True))
        except UserError as error:
            notes.append(f"“{GALLERY[spec.curve].title}” could not be fitted. {error}")
    if len(entries) < 2:
        raise UserError(" ".join([*notes, "Choose another curve to compare with, or build one as a model."]))
    if vague := [each.label for each in entries if each.model.undetermined.any()]:
        notes.append(
            f"The data cannot determine every parameter of {listed(vague)}, so its test is only a guide."
        )
    models = [model_name(each.model) for each in entries]
    nested = breakable_vector("TRUE" if each.test else "FALSE" for each in entries)
    parts: list[Part] = [
        *(RCall(fit_code(each.model)) for each in entries if each.is_new),
        RCall(wrapped_call("compare_curves", [*models, f"nested = {nested}"])),
        _table(entries),
        *map(Note, notes),
        *_words(entries),
    ]
    return Result(f"Curves beside {model.name}", parts)


def _identity(spec: ModelSpec) -> tuple[object, ...]:
    return spec.curve, spec.formula, spec.parameters


def _label(model: CurveModel) -> str:
    return f"{model.name}: {model.equation.title}"


def _table(entries: Sequence[_Entry]) -> ResultTable:
    scores = np.array([aicc(each.model) for each in entries])
    support = np.exp((np.fmin.reduce(scores) - scores) / 2)
    tests = [each.test or HypothesisTest(math.nan, 1, 1) for each in entries]
    fields = (
        Field("model", "", [each.label for each in entries], Role.LABEL),
        Field(
            "df.residual",
            heads.RESIDUAL_DF,
            [each.model.n - each.model.shape.size for each in entries],
            Role.COUNT,
        ),
        Field("rss", heads.RSS, [each.model.deviance for each in entries]),
        Field("AICc", "AICc", scores),
        Field(
            "weight", heads.head("Weight", "Akaike weight"), support / (np.nansum(support) or 1), Role.BOUNDED
        ),
        Field("statistic", heads.F, [test.statistic for test in tests], Role.STATISTIC),
        Field("p.value", heads.PR_F, [test.p_value for test in tests], Role.P_VALUE),
    )
    return ResultTable("curves", "Comparison of curves", fields, Layout.ANOVA, digits=4)


def _words(entries: Sequence[_Entry]) -> Iterator[Part]:
    own, scored = entries[0], [each for each in entries if math.isfinite(aicc(each.model))]
    if len(scored) < len(entries):
        yield Note("AICc needs at least three more rows than parameters, and a fit that is not exact.")
    if len(scored) > 1:
        best, second, *_ = ranked = sorted(scored, key=lambda each: aicc(each.model))
        close = [each for each in ranked if aicc(each.model) - aicc(best.model) < _CLOSE]
        chosen = min(close, key=lambda each: each.model.shape.size)
        if len(close) == 1:
            text = (
                f"“{best.label}” fits best: its AICc is lower by "
                f"{number(aicc(second.model) - aicc(best.model))}."
            )
        else:
            text = f"The data cannot choose between {listed([f'“{each.label}”' for each in close])}."
            text += f" “{chosen.label}” is the simplest." * (
                len({each.model.shape.size for each in close}) > 1
            )
        yield Reading(
            f"{text} F compares a curve with the first, where one is a special case of the other; a small "
            "p-value favours the one with more parameters."
        )
        if chosen.is_new:
            yield Offer(f"Add a model: {chosen.label}", AddModel(chosen.model.spec))
    for each in entries:
        if each.test and math.isfinite(each.test.p_value):
            smaller, larger = sorted((each, own), key=lambda entry: entry.model.shape.size)
            verb = "fitted" if each.test.p_value < 1 - own.model.spec.level else "did not fit significantly"
            yield sentence(
                f"“{larger.label}” {verb} better than “{smaller.label}”, ", apa_test(each.test), "."
            )


ANALYSIS = Analysis(
    "compare-curves",
    "Which curve fits better?",
    "Sets a curve beside others for the same data, by AICc and the extra sum of squares F test.",
    "Analyse/Curves",
    420,
    (
        ModelChoice(),
        Choice(
            "rival",
            "Also fit",
            choices=(
                (_USUAL, "The usual alternatives"),
                (_NONE, "No other curve"),
                *((curve.name, curve.title) for curve in GALLERY.values()),
            ),
        ),
        OtherCurves("others", "Other models"),
    ),
    compute,
    needs=CurveModel,
)
