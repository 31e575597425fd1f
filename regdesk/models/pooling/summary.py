"""The summary of a pooled model, with its notes and words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.formula.syntax import Call, Constant, call
from regdesk.models.checks.groups import grouping_advice
from regdesk.models.coefficients import estimate_fields, term_field
from regdesk.models.parts import scale_note
from regdesk.models.pooling.limits import MOST_IMPUTATIONS, USUAL_IMPUTATIONS
from regdesk.models.pooling.model import PooledModel
from regdesk.models.r_blocks import intervals_code, level_argument
from regdesk.models.r_code import model_name
from regdesk.models.ratios import ratio_parts
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.facts import Topic
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.plots import Link
from regdesk.results.result import (
    ChangeModel,
    Field,
    Layout,
    Note,
    Offer,
    Part,
    RCall,
    Reading,
    ResultTable,
    Role,
    Words,
)
from regdesk.results.wording import apa_r_squared, apa_test, bounded, level_text, percent, sentence
from regdesk.support.phrases import counted, listed

_FEWEST_BEYOND, _MOST_BEYOND = 8, 0.02
_MUCH_MISSING = 0.5
_MOST_ERROR_IN_ERRORS = 0.05
"""The share by which another seed may typically move a standard error."""


def r_call(model: PooledModel) -> Call:
    fit = model.one_fit
    return call("fit_to_each", fit.kind.r_call(fit), imputations=Constant(model.lender or model.name))


def headline(model: PooledModel) -> str:
    return f"R² {bounded(model.r_squared()[0], 3)}" if model.has_r_squared else "pooled"


def summary_parts(model: PooledModel) -> Iterator[Part]:
    name = model_name(model)
    if model.link_scale:
        yield scale_note(model)
    yield RCall(f"printCoefmat(pooled_coefficients({name}))")
    fields = (term_field(model), *estimate_fields(model), Field("fmi", None, model.missing_information))
    yield ResultTable("coefficients", f"Regression of {model.outcome_caption}", fields, Layout.COEFFICIENTS)
    yield from ratio_parts(model, model.confidence_intervals(), intervals_code(model), False)
    if model.has_r_squared:
        yield from r_squared_parts(model)
    if model.model_df:
        yield RCall(f"pooled_test({name})")
        test = model.overall_test
        hidden = [Field("nobs", None, [model.n]), Field("m", None, [model.imputations.count])]
        if model.has_r_squared:
            hidden.append(Field("r.squared", None, [model.r_squared()[0]]))
            hidden.append(Field("adj.r.squared", None, [model.r_squared(adjusted=True)[0]]))
        yield d1_table("fit", "Test of all the slopes", ["All slopes"], [test], *hidden)
    if model.imputations.fillings:
        yield Offer("Show imputed beside observed values", Link("imputed", {"model": model.spec.id}))
    yield from _group_notes(model)
    if (needed := _imputations_needed(model)) > model.imputations.count:
        yield Offer(f"Use {needed:,} imputations", ChangeModel(replace(model.spec, imputations=needed)))


def _group_notes(model: PooledModel) -> Iterator[Note]:
    """Imputing must not silence the warning of grouped rows. Its remedies are for the plain model."""
    fit, table = model.one_fit, model.table
    for name in model.imputations.fillings:
        table = table.with_column(fit.table[name])
    if warnings := [part for part in grouping_advice(fit.rebound(fit.spec, table)) if isinstance(part, Note)]:
        yield from warnings
        yield Note("Imputation here cannot allow for groups, so do that in the model without it.")


def d1_table(
    name: str, title: str, labels: list[str], tests: Sequence[HypothesisTest | None], *more: Field
) -> ResultTable:
    fields = (
        Field("term", "", labels, Role.LABEL),
        *more,
        Field("statistic", heads.F, [test.statistic if test else np.nan for test in tests], Role.STATISTIC),
        Field("df", heads.DF1, [test.df1 if test else np.nan for test in tests], Role.COUNT),
        Field("df.denominator", heads.DF2, [test.df2 if test else np.nan for test in tests], Role.COUNT),
        Field("p.value", heads.PR_F, [test.p_value if test else np.nan for test in tests], Role.P_VALUE),
    )
    return ResultTable(name, f"{title} by D1", fields, Layout.ANOVA)


def r_squared_parts(model: PooledModel) -> Iterator[Part]:
    yield RCall(f"pooled_r_squared({model_name(model)}{level_argument(model)})")
    estimates, low, high = np.array([model.r_squared(), model.r_squared(adjusted=True)]).T
    fields = (
        Field("measure", "", ["R2", "Adjusted R2"], Role.LABEL, ["R²", "Adjusted R²"]),
        Field("estimate", heads.word("Estimate"), estimates, Role.BOUNDED),
        Field("conf.low", heads.end_head("lwr", "CI", "lower"), low, Role.BOUNDED),
        Field("conf.high", heads.end_head("upr", "CI", "upper"), high, Role.BOUNDED),
    )
    title = f"R² with {level_text(model.spec.level)} intervals"
    yield ResultTable("r.squared", title, fields, Layout.MATRIX, decimals=4)


def _imputations_needed(model: PooledModel) -> int:
    """Von Hippel's rule. A few imputations can understate what is missing, so they earn the usual number."""
    if not model.imputations.fillings:
        return 0
    share = float(model.covariance.share_between(model.root_covariance.T).max())
    if model.imputations.count < 20:
        return USUAL_IMPUTATIONS
    if 1 + (share / _MOST_ERROR_IN_ERRORS) ** 2 / 2 <= model.imputations.count:
        return 0
    return min(max(USUAL_IMPUTATIONS, 2 * model.imputations.count), MOST_IMPUTATIONS)


def notes(model: PooledModel) -> Iterator[str | Note]:
    fillings, spec = model.imputations.fillings, model.spec
    if not fillings:
        yield Note("The rows used lack nothing, so nothing was imputed.", fact=Topic.IMPUTED_VALUES.of(spec))
        return
    each = listed([f"{len(filling.rows):,} of {name}" for name, filling in fillings.items()])
    helpers = [name for name in spec.helpers if name not in model.imputations.table]
    helped = f", with the help of {listed(helpers)}" if helpers else ""
    yield Note(
        f"{counted(model.imputations.value_count, 'value')} imputed{helped}: {each}.",
        fact=Topic.IMPUTED_VALUES.of(spec),
    )
    if not helpers and {*fillings} <= {*model.outcome_columns}:
        yield (
            "Only the outcome has gaps, so imputation adds nothing to the complete rows, unless it is given "
            "helpers that predict the outcome."
        )
    yield from _extrapolation_notes(model)
    worst = int(model.missing_information.argmax())
    if (share := model.missing_information[worst]) > _MUCH_MISSING:
        yield (
            f"{percent(share)} of the information on {model.names[worst]} is missing, so its estimate leans "
            "heavily on the imputation being right."
        )
    if _imputations_needed(model) > model.imputations.count:
        yield f"With {spec.imputations:,} imputations, another seed could change the p-values noticeably."


def _extrapolation_notes(model: PooledModel) -> Iterator[Note]:
    """Where the outcome is never seen, as wages in old age, its imputed values only repeat the model."""
    fillings = model.imputations.fillings
    for outcome in (name for name in model.outcome_columns if name in fillings):
        gaps = fillings[outcome].rows
        seen = np.setdiff1d(model.rows, gaps)
        for column in (model.table[name] for name in model.schema.predictor_columns if name in model.table):
            known = column.data[seen][~column.missing()[seen]]
            if column.is_text or not len(known):
                continue
            for side, end, beyond in (("above", known.max(), np.greater), ("below", known.min(), np.less)):
                count = int(beyond(column.data[gaps], end).sum())
                if count >= _FEWEST_BEYOND and count > _MOST_BEYOND * model.n:
                    yield Note(
                        f"{outcome} is never observed where {column.name} is {side} {column.spell(end)}. Its "
                        f"{count:,} values imputed there only extend the model, and can inflate R² and "
                        "distort means." + advice(" Filter those rows out."),
                        warns=True,
                    )


def fit_words(model: PooledModel) -> Iterator[Words]:
    if not (model.model_df and model.schema.intercept):
        return
    test, outcome = model.overall_test, model.outcome_label
    verdict = (
        f"The predictors go with {outcome} more than chance alone would usually give."
        if test.p_value < 1 - model.spec.level
        else "The data are compatible with no association at all."
    )
    if not model.has_r_squared:
        yield Reading(verdict)
        yield sentence("The pooled test of all the predictors gave ", apa_test(test), ".")
        return
    share = model.r_squared()[0]
    outcome += " beyond the offset" * bool(model.schema.formula.offsets)
    yield Reading(f"The model accounts for {percent(share)} of the variation in {outcome}. {verdict}")
    opening = f"The model explained {percent(share)} of the variance in {outcome}, "
    yield sentence(opening, apa_test(test), ", ", apa_r_squared(share), ".")
