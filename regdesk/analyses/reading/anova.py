"""A test for each term: R's `anova` for type I, and `car::Anova` for types II and III."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Choice, ModelChoice
from regdesk.data.table import Table
from regdesk.engine.arrays import ratio
from regdesk.formula.restrictions import zero_restrictions
from regdesk.formula.schema import INTERCEPT, Coding, Term
from regdesk.formula.spec import CLASSICAL
from regdesk.formula.syntax import variable_names
from regdesk.models.cache import Context
from regdesk.models.linear.model import LinearModel
from regdesk.models.notes import error_notes
from regdesk.models.parts import spans_constant
from regdesk.models.r_blocks import LEAST_RSS_FOR_CAR
from regdesk.models.r_code import df_argument, fit_code, model_name, vcov_code
from regdesk.models.redundancy import redundancies
from regdesk.models.refits import refit_code, usable_rows, with_intercept
from regdesk.models.requirements import require_no_aliases, require_predictors
from regdesk.results import heads
from regdesk.results.error_labels import with_error_labels
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.plots import Link
from regdesk.results.result import (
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
    Verbatim,
)
from regdesk.results.wording import Piece, apa_test, bounded, percent, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.progress import checkpoint

_NUMERALS = {"1": "I", "2": "II", "3": "III"}
_GIVEN = {
    "1": "Each term is tested after the terms above it, so their order matters.",
    "2": "Each term is tested after all the others, apart from interactions that contain it.",
    "3": "Each term is tested after all the others, interactions included.",
}
_MOST_IN_SENTENCE = 8


@dataclass(frozen=True)
class _Line:
    label: str
    squares: float
    test: HypothesisTest
    effect: float
    """Partial η²."""


@dataclass(frozen=True)
class _TypeChoice(Choice):
    """The command line starts at R's type I, unless the errors are robust, for which that has no form."""

    def initial_for_command(self, context: Context, model_id: int | None) -> Any:
        spec = None if model_id is None else context.spec(model_id)
        return "2" if spec and (spec.cluster or spec.se != CLASSICAL) else "1"


def compute(table: Table, model: LinearModel, type: str) -> Result:
    require_predictors(model, "Tests of terms")
    if model.is_perfect:
        raise UserError(
            f"{model.name} fits every row exactly, so there is no error to test its terms against."
        )
    if not _can_test(model, type):
        second = Link("anova", {"model": model.spec.id, "type": "2"})
        instead = None if model.is_robust else Offer("Use type II tests, which need no more rows", second)
        subject = f"Type {_NUMERALS[type]} tests{' with robust errors' * (type == '2')}"
        require_no_aliases(model, subject, instead)
    parts = _tested(model, type, "anova")
    if not model.schema.intercept:
        parts += _with_intercept(model, type)
    robust = model.is_robust and type != "1"
    title = f"Type {_NUMERALS[type]} analysis of variance of {model.name}"
    return Result(title, [*(with_error_labels(parts, model.spec) if robust else parts), *_notes(model, type)])


def _can_test(model: LinearModel, type: str) -> bool:
    return model.rank == model.design.width or type == "1" or (type == "2" and not model.is_robust)


def _tested(model: LinearModel, type: str, name: str) -> list[Part]:
    """Effect sizes and words need an intercept: without one, a term is also credited with the mean."""
    tested = _sum_coded(model) if type == "3" else model
    lines = list(_sequential(tested) if type == "1" else _marginal(tested, type))
    terms = [line for line in lines if line.label != INTERCEPT]
    call, effects_call = _code(tested, type, tested is not model)
    heading = f"{_heading(type, model.is_robust and type != '1')}\n\nResponse: {model.outcome_label}"
    parts: list[Part] = [call, Verbatim(heading), _table(tested, type, lines, name)]
    if not (model.schema.intercept and terms):
        return parts
    effects = (
        Field("term", "", [line.label for line in terms], Role.LABEL),
        Field(
            "partial.eta.squared",
            heads.head("Partial eta Sq", "Partial η²"),
            [line.effect for line in terms],
            Role.BOUNDED,
        ),
    )
    sizes = ResultTable("effects", "Effect sizes", effects, Layout.MATRIX, decimals=4)
    curves = {} if type == "1" else _curves(tested, type)
    for label, (line, members) in curves.items():
        terms = [each for each in terms if each.label not in members] + [line]
        together = "".join(apa_test(line.test))
        text = f"The terms of {label} are each tested after the others, so none tests {label} itself."
        parts.append(Note(f"{text} Together they give {together}."))
    return [*parts, effects_call, sizes, *_words(model, type, terms)]


def _curves(model: LinearModel, type: str) -> dict[str, tuple[_Line, list[str]]]:
    """For each variable with several terms of its own, as x and I(x^2), their joint test and their labels."""
    schema, by_name = model.schema, defaultdict[str, list[Term]](list)
    uses = {
        t: {name for i in t.variables for name in variable_names(schema.variables[i].node)}
        for t in schema.terms
    }
    for term, names in uses.items():
        if len(names) == 1:
            by_name[min(names)].append(term)
    found = {}
    for name, terms in by_name.items():
        if len(terms) > 1:
            ignored = [term for term, names in uses.items() if {name} < names and type == "2"]
            line = _line(model, name, model.term_test(terms, ignored))
            if math.isfinite(line.test.statistic):
                found[name] = line, [term.label for term in terms]
    return found


def _with_intercept(model: LinearModel, type: str) -> list[Part]:
    twin = with_intercept(model)
    claim = (
        "that all the groups' means are zero, not that they are equal"
        if spans_constant(model)
        else "a fit through zero against predicting zero"
    )
    text = f"With no intercept, the table above tests {claim}. That is no test of association."
    if not (twin.model_df and _can_test(twin, type)) or twin.is_perfect:
        return [Note(f"{text} For one, edit {model.name} and turn the intercept on.")]
    return [
        Note(f"{text} The next table has the intercept, and is."),
        RCall(refit_code(twin, usable_rows([model]))),
        *_tested(twin, type, "anova.with.intercept"),
    ]


def _sum_coded(model: LinearModel) -> LinearModel:
    if model.spec.coding == Coding.SUM or not any(variable.levels for variable in model.schema.variables):
        return model
    return model.refit(replace(model.spec, coding=Coding.SUM.value, references=()))


def _line(model: LinearModel, label: str, test: HypothesisTest) -> _Line:
    squares = test.gain if test.df1 else math.nan
    return _Line(
        label, squares, test, squares / (squares + model.deviance) if model.schema.intercept else math.nan
    )


def _sequential(model: LinearModel) -> Iterator[_Line]:
    for term, test in zip(model.schema.terms, model.sequential_tests(), strict=True):
        if test.df1:
            yield _line(model, term.label, test)


def _marginal(model: LinearModel, type: str) -> Iterator[_Line]:
    terms = model.schema.terms
    if type == "3" and model.schema.intercept:
        yield _line(model, INTERCEPT, model.wald_test(zero_restrictions(model.names, [0])))
    interactions = [term for term in terms if len(term.variables) > 1 and type == "2"]
    for index, term in enumerate(terms):
        checkpoint(index / len(terms))
        ignored = [other for other in interactions if set(term.variables) < set(other.variables)]
        yield _line(model, term.label, model.term_test([term], ignored))


def _heading(type: str, robust: bool) -> str:
    if type == "1":
        return "Analysis of Variance Table"
    return f"{'Analysis of Deviance' if robust else 'Anova'} Table (Type {_NUMERALS[type]} tests)"


def _table(model: LinearModel, type: str, lines: Sequence[_Line], name: str) -> ResultTable:
    robust = model.is_robust and type != "1"
    squares = np.array([*(line.squares for line in lines), model.fit.rss])
    counts = np.array(
        [*(line.test.df1 for line in lines), model.test_df if robust else model.df], dtype=float
    )
    df = Field("df", heads.DF_CAPITAL, counts, Role.COUNT)
    sums = Field("sumsq", None if robust else heads.head("Sum Sq", "*SS*"), squares)
    fields = (
        Field("term", "", [*(line.label for line in lines), "Residuals"], Role.LABEL),
        *((df, sums) if type == "1" else (sums, df)),
        Field("meansq", heads.head("Mean Sq", "*MS*") if type == "1" else None, ratio(squares, counts)),
        Field(
            "statistic",
            heads.F if robust else heads.F_VALUE,
            [*(line.test.statistic for line in lines), math.nan],
            Role.STATISTIC,
        ),
        Field("p.value", heads.PR_F, [*(line.test.p_value for line in lines), math.nan], Role.P_VALUE),
        Field("partial.eta.squared", None, [*(line.effect for line in lines), math.nan]),
    )
    title = f"Type {_NUMERALS[type]} tests for {model.outcome_label}"
    return ResultTable(
        name, title + ", with no intercept" * (not model.schema.intercept), fields, Layout.ANOVA
    )


def _code(model: LinearModel, type: str, recoded: bool) -> tuple[RCall, RCall]:
    """For the table, and for partial η²."""
    if type != "1" and model.fit.rss < LEAST_RSS_FOR_CAR:
        remark = "# car::Anova refuses sums of squares this small. Change the outcome's unit."
        return RCall(remark), RCall("# Partial eta squared")
    if recoded:
        model = replace(model, spec=replace(model.spec, name=f"{model.name}.sum"))
    name = model_name(model)
    classical = f"anova({name})" if type == "1" else f"car::Anova({name}, type = {type})"
    robust = f"{classical[:-1]}, vcov. = {vcov_code(model)}{df_argument(model, 'error.df')})"
    code = robust if model.is_robust and type != "1" else classical
    return RCall(f"{fit_code(model)}\n{code}" if recoded else code), RCall(
        f"partial_eta_squared({classical})"
    )


def _notes(model: LinearModel, type: str) -> Iterator[Part]:
    if type == "1" and model.is_robust:
        yield Note(
            "Type I tests have no robust form, and assume independent errors of equal variance. "
            "Types II and III use this model's robust errors."
        )
        model = replace(model, spec=replace(model.spec, se=CLASSICAL, cluster=None))
    yield from error_notes(model)
    if type == "3" and any(variable.levels for variable in model.schema.variables):
        yield Note(
            "Type III tests use sum-to-zero coding. Within an interaction, a main effect is averaged "
            "over the levels of a categorical variable, and holds where a numeric one is zero."
        )
    if redundant := redundancies(model):
        causes = " ".join(each.text for each in redundant)
        yield Note(f"{causes} A term's Df counts only what it adds, and one that adds nothing has no test.")
        yield from (each.offer for each in redundant)


def _words(model: LinearModel, type: str, lines: Sequence[_Line]) -> Iterator[Part]:
    lines = [line for line in lines if math.isfinite(line.test.statistic + line.test.p_value)]
    if not lines:
        return
    alpha = 1 - model.spec.level
    clear = [line.label for line in lines if line.test.p_value < alpha]
    unclear = [line.label for line in lines if line.test.p_value >= alpha]
    largest = max(lines, key=lambda line: line.effect)
    texts = [_GIVEN[type]] if len(model.schema.terms) > 1 else []
    if clear:
        texts.append(
            f"There is evidence (p < {alpha:.3g}) of an association with "
            f"{model.outcome_label} for {listed(clear)}."
        )
    if unclear:
        texts.append(
            f"For {listed(unclear)}, the data are compatible with no association, "
            "which does not show that there is none."
        )
    texts.append(
        "Partial η² is a term's sum of squares as a share of that and the residual one together: "
        f"{'at most ' * (len(lines) > 1)}{percent(largest.effect)}, for {largest.label}."
    )
    yield Reading(" ".join(texts))
    if len(lines) <= _MOST_IN_SENTENCE:
        pieces: list[Piece] = [f"Type {_NUMERALS[type]} tests gave, "]
        for line in lines:
            pieces += [
                f"for {line.label}, ",
                apa_test(line.test),
                f", partial η² = {bounded(line.effect)}",
                "; ",
            ]
        yield sentence(*pieces[:-1], ".")


ANALYSIS = Analysis(
    "anova",
    "Analysis of variance",
    "One test for each term of the model, taking all the levels of a categorical predictor together.",
    "Analyse/Read the model",
    250,
    (
        ModelChoice(),
        _TypeChoice(
            "type",
            "Sums of squares",
            default="2",
            help="The types differ only where predictors overlap or interact. SPSS and SAS show type III.",
            choices=(
                ("1", "Type I: each term after those before it"),
                ("2", "Type II: after the others, but not its interactions"),
                ("3", "Type III: after all the others"),
            ),
        ),
    ),
    compute,
    needs=LinearModel,
)
