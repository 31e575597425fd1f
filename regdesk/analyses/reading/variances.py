"""How much a mixed model's groups differ: standard deviations with intervals, their tests, the ICC and R²."""

from collections.abc import Iterator, Sequence

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.formula.deparse import r_value
from regdesk.models.coefficients import interval_fields
from regdesk.models.notes import error_notes
from regdesk.models.r_blocks import level_argument, list_code
from regdesk.models.r_code import model_name
from regdesk.models.random_effects import Component, HasGroups, RandomTest
from regdesk.models.random_words import effect_name, share_reading, simpler_models, with_terms_offer
from regdesk.models.significance import statistic_fields
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.r_layout import wrapped_call
from regdesk.results.result import Field, Layout, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import Piece, apa_test, level_text, number, number_range, sentence
from regdesk.support.progress import portion


def compute(table: Table, model: HasGroups) -> Result:
    with portion(0, 0.8):
        components = model.components()
    with portion(0.8, 1):
        tests = model.random_tests()
    parts = [
        *_component_parts(model, components),
        *_test_parts(model, tests),
        *_share_parts(model),
        *error_notes(model),
        *simpler_models(model),
        *_readings(model, components, tests),
        share_reading(model),
        sentence(*_apa(tests)),
    ]
    return Result(f"Variance components of {model.name}", parts)


def _r_label(component: Component) -> str:
    """As lme4's `confint` names them."""
    if not (part := component.part):
        return "sigma"
    names = ".".join(part.columns.names[place] for place in reversed(component.places))
    return f"{'sd' if len(component.places) == 1 else 'cor'}_{names}|{part.columns.label}"


def _label(component: Component) -> str:
    if not (part := component.part):
        return "Residual SD"
    names = " and ".join(effect_name(part, place) for place in component.places)
    return f"{part.grouping.title}: {'SD' if len(component.places) == 1 else 'correlation'} of {names}"


def _component_parts(model: HasGroups, components: Sequence[Component]) -> Iterator[Part]:
    profiled = model.has_profiled_components
    arguments = model_name(model) + level_argument(model) + ", profile = FALSE" * (not profiled)
    yield RCall(f"variance_intervals({arguments})")
    estimates, low, high = np.array([(each.estimate, each.low, each.high) for each in components]).T
    fields = (
        Field("term", "", list(map(_r_label, components)), Role.LABEL, list(map(_label, components))),
        Field("estimate", heads.word("estimate"), estimates),
        *interval_fields(model.spec.level, low, high),
    )
    title = (
        f"Standard deviations with {level_text(model.spec.level)} {'profile' if profiled else 'Wald'} "
        "intervals"
    )
    yield ResultTable("components", title, fields, Layout.MATRIX, digits=4)
    if not profiled:
        yield Note(
            "With so large a model the intervals are Wald's, on a logarithmic scale. They are rough for a "
            "grouping that has few groups, and a variance of zero has none."
        )


def _test_label(test: RandomTest) -> str:
    title = test.part.grouping.title
    return f"slope of {test.slope} by {title}" if test.slope else f"level by {title}"


def _test_parts(model: HasGroups, tests: Sequence[RandomTest]) -> Iterator[Part]:
    variables = model.schema.formula.variables
    left = (
        (_test_label(each), r_value(" + ".join(term.text(variables) for term in each.remaining)))
        for each in tests
    )
    yield RCall(wrapped_call("random_term_tests", [model_name(model), list_code(left)]))
    fields = (
        Field("term", "", list(map(_test_label, tests)), Role.LABEL),
        Field(
            "logLik",
            heads.head("logLik", "Log-likelihood without it"),
            [each.log_likelihood for each in tests],
        ),
        *statistic_fields([each.test for each in tests], "LRT"),
    )
    yield ResultTable("tests", "Likelihood-ratio tests of the variances", fields, Layout.ANOVA)
    if any(each.test.at_boundary for each in tests):
        yield Note(
            "A variance cannot be negative, so each p-value averages those on Df and on one fewer."
            + advice(" lmerTest's ranova does not, and gives up to twice as much.")
        )


def _share_parts(model: HasGroups) -> Iterator[Part]:
    yield RCall(f"variance_shares({model_name(model)})")
    labels = Field("measure", "", ["R2m", "R2c", "ICC"], Role.LABEL, ["Marginal R²", "Conditional R²", "ICC"])
    shares = [model.marginal_r_squared, model.conditional_r_squared, model.icc]
    fields = (labels, Field("value", "Share", shares, Role.BOUNDED))
    yield ResultTable("shares", "Shares of the variation", fields, Layout.VECTOR, decimals=4)


def _readings(
    model: HasGroups, components: Sequence[Component], tests: Sequence[RandomTest]
) -> Iterator[Part]:
    level, scale = model.spec.level, f" on the scale of {model.link_scale}" * bool(model.link_scale)
    for each in components:
        if each.part and len(each.places) == 1:
            interval = f" ({level_text(level)} CI {number_range(each.low, each.high)})" * bool(
                each.high >= each.low
            )
            yield Reading(
                f"From one {each.part.grouping.title} to another, the "
                f"{effect_name(each.part, each.places[0])} has a "
                f"standard deviation of {number(each.estimate)}{scale}{interval}."
            )
    for test in tests:
        title, what = test.part.grouping.title, f"slopes of {test.slope}" if test.slope else "levels"
        if test.test.p_value < 1 - level:
            yield Reading(f"The {what} differ by {title} more than chance would usually make them.")
            continue
        yield Reading(
            f"The data are compatible with the same {what} for every {title}. That does not show that they "
            "are the same, and the tests of the predictors are safer with the difference left in."
        )
        if test.slope:
            yield with_terms_offer(f"Use one slope of {test.slope} for every {title}", model, test.remaining)


def _apa(tests: Sequence[RandomTest]) -> Iterator[Piece]:
    yield "Likelihood-ratio tests of the random effects gave"
    for place, test in enumerate(tests):
        yield f"{';' if place else ','} for the {_test_label(test)}, "
        yield apa_test(test.test)
    yield "."


ANALYSIS = Analysis(
    "variances",
    "Variance components and ICC",
    "How much the groups' levels and slopes differ, with intervals and tests; the ICC; and R².",
    "Analyse/Read the model",
    245,
    (ModelChoice(),),
    compute,
    needs=HasGroups,
)
