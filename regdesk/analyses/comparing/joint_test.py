"""A Wald test of linear restrictions, as `car::linearHypothesis`."""

import math
from collections.abc import Iterator

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.comparing.comparison_tables import heading_formula, nested_table, on_like_scales
from regdesk.analyses.comparing.hypotheses import RestrictionText, matrix_code, restrictions_on
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.formula.deparse import r_value
from regdesk.formula.restrictions import Restrictions
from regdesk.models.few_groups import has_few_groups
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.pooling.model import PooledModel
from regdesk.models.pooling.summary import d1_table
from regdesk.models.r_blocks import LEAST_RSS_FOR_CAR
from regdesk.models.r_code import df_argument, model_name, vcov_code
from regdesk.models.refits import without_weightless_rows
from regdesk.models.significance import own_df_fields, own_df_text, statistic_fields
from regdesk.results import heads
from regdesk.results.error_labels import with_error_labels
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.r_layout import r_vector
from regdesk.results.result import (
    Field,
    Layout,
    Note,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
    Verbatim,
)
from regdesk.results.wording import apa_p, apa_test, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import checkpoint


def compute(table: Table, model: Model, test: str) -> Result:
    restrictions = restrictions_on(model, test)
    if model.is_perfect:
        raise UserError(f"{model.name} fits every row exactly, so there is no error to test against.")
    found = model.combinations(restrictions.matrix)
    is_overall = isinstance(model, LinearModel) and not test.strip()
    errors, wald = found.errors, model.overall_test if is_overall else model.wald_test(restrictions)
    if math.isnan(wald.statistic):
        raise UserError(
            f"The robust standard errors of {model.name} cannot support this test: there are too few "
            "clusters, or part of it rests on a single row or cluster. Test fewer, or use classical errors."
        )
    each = (
        Field("restriction", None, restrictions.labels, Role.TEXT),
        Field("estimate", None, found.values),
        Field("null.value", None, restrictions.values),
        Field("std.error", None, errors),
    )
    parts = [
        RCall(_code(model, restrictions, errors, wald)),
        _heading(model, restrictions),
        _table(model, wald),
        ResultTable("restrictions", "Restrictions", each, Layout.HIDDEN),
        *_words(model, restrictions, wald),
        *_method_notes(model),
        *error_notes(model),
    ]
    return Result(f"Joint test in {model.name}", with_error_labels(parts, model.spec))


def _pooled(table: Table, model: PooledModel, test: str) -> Result:
    restrictions = restrictions_on(model, test)
    wald, values = model.wald_test(restrictions), r_vector(map(r_value, restrictions.values.tolist()))
    arguments = [
        model_name(model),
        matrix_code(model, restrictions),
        *[values] * bool(restrictions.values.any()),
    ]
    hypothesis = "\n".join(["Hypothesis:", *restrictions.labels])
    parts = [
        RCall("pooled_test(" + ",\n  ".join([*arguments, 'label = "Restrictions"']) + ")"),
        Verbatim(hypothesis + "\n", hypothesis),
        d1_table("anova", "Wald test", ["Restrictions"], [wald]),
        *_words(model, restrictions, wald),
        *error_notes(model),
    ]
    return Result(f"Joint test in {model.name}", with_error_labels(parts, model.spec))


def _table(model: Model, test: HypothesisTest) -> ResultTable:
    residual_df, names = [test.df2 + test.df1, test.df2], ["Restricted", model.name]
    if isinstance(model, LinearModel):
        rss = [model.deviance + test.gain, model.deviance]
        return nested_table(residual_df, rss, [test.gain], [test], model.is_robust, names)
    if model.covariance.has_own_df and test.is_f:
        own = (
            Field("model", "", [1], Role.LABEL, [model.name]),
            *own_df_fields([test]),
        )
        return ResultTable("anova", f"F test, {own_df_text(model)}", own, Layout.ANOVA)
    statistic, df, p_value = statistic_fields([None, test])
    denominators = [Field("df.residual", heads.RESIDUAL_DF, residual_df, Role.COUNT)] * test.is_f
    fields = (Field("model", "", [1, 2], Role.LABEL, names), *denominators, df, statistic, p_value)
    return ResultTable("anova", "Wald test", fields, Layout.ANOVA)


def _method_notes(model: Model) -> Iterator[Note]:
    if model.link_scale:
        better = (
            " With few cases or very large effects it can be far off. For whole terms, the analysis of "
            "variance gives better tests."
        )
        yield Note(
            "This is a Wald test, of coefficients on the scale of "
            f"{model.link_scale}.{better * (not (model.is_robust or has_few_groups(model)))}"
        )


def _code(model: Model, restrictions: Restrictions, errors: Floats, test: HypothesisTest) -> str:
    fit, refit = without_weightless_rows(model)
    name, matrix = model_name(fit), matrix_code(model, restrictions)
    values = r_vector(map(r_value, restrictions.values.tolist()))
    if model.covariance.has_own_df and test.is_f:
        arguments = [f"{name}, {matrix}", *[f"rhs = {values}"] * bool(restrictions.values.any())]
        if has_few_groups(model):
            return "\n".join([*refit, "few_group_f(" + ",\n  ".join(arguments) + ")"])
        # By default lmerTest would drop a restriction whose variance is small beside another's.
        arguments += ["eps = 0"] * bool(model.least_own_share < 0.01 or errors.max() > 100 * errors.min())
        return "\n".join([*refit, "lmerTest::contestMD(" + ",\n  ".join(arguments) + ")[3:6]"])
    is_linear = isinstance(model, LinearModel)
    is_tiny = isinstance(model, LinearModel) and model.deviance < LEAST_RSS_FOR_CAR
    suits_car = on_like_scales(errors) and not is_tiny
    function = (
        "car::linearHypothesis" if suits_car else "linear_hypothesis" if is_linear else "wald_hypothesis"
    )
    arguments = [f"{name}, {matrix}"]
    if restrictions.values.any():
        arguments.append(f"rhs = {values}")
    if model.is_robust or has_few_groups(model):
        arguments.append(f"vcov. = {vcov_code(fit)}{df_argument(model, 'error.df') * is_linear}")
    if not is_linear and math.isfinite(model.test_df):
        arguments.append(f"error.df = {r_value(model.test_df)}" + ', test = "F"' * suits_car)
    if suits_car and model.has_aliases:
        arguments.append("singular.ok = TRUE")
    separator = ",\n  "
    return "\n".join([*refit, f"{function}({separator.join(arguments)})"])


def _heading(model: Model, restrictions: Restrictions) -> Verbatim:
    checkpoint()
    hypothesis = ["Hypothesis:", *restrictions.labels]
    models = ["Model 1: restricted model", f"Model 2: {heading_formula(model)}"]
    supplied = ["", "Note: Coefficient covariance matrix supplied."] if model.is_robust else []
    return Verbatim(
        "\n".join(["Linear hypothesis test", "", *hypothesis, "", *models, *supplied, ""]),
        f"Hypothesis: {'; '.join(restrictions.labels)}.",
    )


def _words(model: Model, restrictions: Restrictions, test: HypothesisTest) -> Iterator[Part]:
    if restrictions.implied:
        yield Note(f"Left out, as following from the others: {counted(restrictions.implied, 'restriction')}.")
    claim, rejected = _claim(restrictions), test.p_value < 1 - model.spec.level
    p_value = "".join(apa_p(test.p_value))
    if not rejected:
        text = f"The data are compatible with the claim that {claim} ({p_value}). That does not prove it."
    else:
        which = " The test does not say which part of it fails." if test.df1 > 1 else ""
        text = f"The data are hard to square with the claim that {claim} ({p_value}).{which}"
    yield Reading(text)
    verdict = f"was {'' if rejected else 'not '}rejected, "
    yield sentence(f"The hypothesis that {claim} {verdict}", apa_test(test), ".")


def _claim(restrictions: Restrictions) -> str:
    if (columns := restrictions.zeroed) is None:
        return f"the coefficients satisfy {listed(restrictions.labels)}"
    names = listed([restrictions.names[column] for column in columns])
    if len(columns) == 1:
        return f"the coefficient of {names} is zero"
    return f"the coefficients of {names} are {'both' if len(columns) == 2 else 'all'} zero"


ANALYSIS = Analysis(
    "joint-test",
    "Joint test of coefficients",
    "Could several coefficients all be zero, or equal to each other? With none chosen, all the slopes "
    "are tested.",
    "Analyse/Compare models",
    320,
    (ModelChoice(), RestrictionText()),
    compute,
    pooled=_pooled,
)
