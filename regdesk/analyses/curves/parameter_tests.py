"""Whether each parameter of a curve differs between groups, and by what ratio."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.curves.rivalry import aicc, extra_squares
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.formula.deparse import deparse
from regdesk.formula.spec import ModelSpec, ParameterSetting
from regdesk.formula.syntax import Name, joined
from regdesk.models.curves.derived import derived
from regdesk.models.curves.model import CurveModel
from regdesk.models.curves.offers import grouping_offers
from regdesk.models.curves.r_calls import derived_code
from regdesk.models.curves.summary import derived_table
from regdesk.models.curves.words import known_ends
from regdesk.models.notes import error_notes
from regdesk.models.r_blocks import r_names
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import (
    AddModel,
    Field,
    Layout,
    Note,
    Offer,
    Part,
    RCall,
    Reading,
    Refusal,
    Result,
    ResultTable,
    Role,
)
from regdesk.results.wording import apa_test, level_text, number, sentence
from regdesk.support.phrases import listed
from regdesk.support.progress import portion
from regdesk.support.records import dataclass

_ALL = "(whole curve)"


@dataclass(frozen=True, eq=False)
class _Question:
    name: str
    shared: CurveModel
    apart: CurveModel

    @property
    def test(self) -> HypothesisTest:
        return extra_squares(self.shared, self.apart)


def _sharing(spec: ModelSpec, names: Collection[str], shared: bool) -> ModelSpec:
    settings = {each.name: each for each in spec.parameters}
    settings |= {name: replace(settings.get(name, ParameterSetting(name)), shared=shared) for name in names}
    return replace(spec, parameters=tuple(settings.values()))


def _questions(model: CurveModel) -> list[_Question]:
    """Each parameter, with the others as the model has them, and then all that it keeps apart."""
    constraints, names = model.constraints, np.array(model.equation.parameters)
    apart = names[constraints.free & ~constraints.shared].tolist()
    changes = [(name, [name]) for name in names[constraints.free].tolist()] + [(_ALL, apart)] * (
        len(apart) > 1
    )
    questions = []
    for done, (label, changed) in enumerate(changes):
        is_apart = changed[0] in apart
        spec = replace(model.spec, name=f"{model.name}.{'one' if label == _ALL else label}")
        with portion(done / len(changes), (done + 1) / len(changes)):
            other = model.refit(_sharing(spec, changed, is_apart))
        questions.append(_Question(label, other, model) if is_apart else _Question(label, model, other))
    return questions


def compute(table: Table, model: CurveModel) -> Result:
    if not model.levels:
        raise Refusal(
            f"{model.name} is one curve for all rows. Add a categorical variable to it, for a curve for each "
            "group.",
            list(grouping_offers(model)),
        )
    require_residuals(model, "compare the groups by")
    questions = _questions(model)
    tests = [each.test for each in questions]
    fields = (
        Field("term", "", [each.name for each in questions], Role.LABEL),
        Field("df", heads.DF1, [test.df1 for test in tests], Role.COUNT),
        Field("df.residual", heads.DF2, [test.df2 for test in tests], Role.COUNT),
        Field("sumsq", heads.head("Sum Sq", "Extra *SS*"), [test.gain for test in tests]),
        Field(
            "AICc.fall",
            heads.head("AICc fall", "Fall in AICc"),
            [aicc(q.shared) - aicc(q.apart) for q in questions],
        ),
        Field("statistic", heads.F_VALUE, [test.statistic for test in tests], Role.STATISTIC),
        Field("p.value", heads.PR_F, [test.p_value for test in tests], Role.P_VALUE),
    )
    groups = model.equation.groups
    assert groups
    names = r_names([each.name for each in questions if each.name != _ALL])
    parts: list[Part] = [
        RCall(wrapped_call("parameter_tests", [model_name(model), deparse(groups), names])),
        ResultTable("tests", "One value for all groups, against one for each", fields, Layout.ANOVA),
        *_ratios(model),
        *error_notes(model),
        *_words(model, questions),
    ]
    return Result(f"Differences between the groups of {model.name}", parts)


def _ratios(model: CurveModel) -> Iterator[Part]:
    curve, levels = model.equation.curve, model.levels
    if not (curve and curve.key in curve.positive):
        return
    places = model.layout[:, model.equation.parameters.index(curve.key)]
    reference = model.schema.variables[-1].reference
    others = [group for group, place in enumerate(places) if place != places[reference]]
    ratios = [
        derived(
            model,
            f"{levels[group]}/{levels[reference]}",
            joined("/", [Name(model.names[places[each]]) for each in (group, reference)]),
        )
        for group in others
    ]
    if not ratios:
        return
    yield RCall(derived_code(model, ratios))
    yield derived_table(model, "ratios", f"Ratios of {curve.key}", ratios)
    texts = [
        f"{number(ratio.estimate)} times as large for {levels[group]} ({level_text(model.spec.level)} CI "
        f"{ends})"
        for group, ratio in zip(others, ratios, strict=True)
        if math.isfinite(ratio.estimate) and (ends := known_ends(ratio.low, ratio.high, is_positive=True))
    ]
    if texts:
        yield Reading(f"Against {levels[reference]}, {curve.key} is {listed(texts, most=4)}.")


def _words(model: CurveModel, questions: Sequence[_Question]) -> Iterator[Part]:
    single = [each for each in questions if each.name != _ALL and math.isfinite(each.test.p_value)]
    differing = [each for each in single if each.test.p_value < 1 - model.spec.level]
    alike = [each for each in single if each not in differing]
    if len(single) > 1:
        yield Note("Each p-value is for one question chosen beforehand. None allows for asking several.")
    texts = [f"The groups differ in {listed([each.name for each in differing])}."] * bool(differing)
    if alike:
        texts.append(
            f"The data are compatible with one {listed([each.name for each in alike])} for all groups, taken "
            "one at a time. That does not show that they are equal."
        )
    yield Reading(" ".join([*texts, "A fall in AICc above zero favours separate values."]))
    for each in single:
        verb = "differed" if each in differing else "did not differ significantly"
        yield sentence(f"{each.name} {verb} between the groups, ", apa_test(each.test), ".")
    for each in (each for each in alike if each.apart is model):
        yield Offer(f"Add a model that shares {each.name}", AddModel(each.shared.spec))


ANALYSIS = Analysis(
    "parameter-tests",
    "Does a parameter differ between groups?",
    "For each parameter of a curve, tests one value for all groups against a value for each.",
    "Analyse/Curves",
    430,
    (ModelChoice(),),
    compute,
    needs=CurveModel,
)
