"""A test for each term: R's `anova` for type I, and `car::Anova` for types II and III."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.options import Choice, ModelChoice
from regdesk.analyses.reading.anova_deviance import deviance_parts, method_notes
from regdesk.analyses.reading.anova_squares import partial_eta_squared, squares_parts
from regdesk.analyses.reading.term_tests import NUMERALS, TermLine, TermTests, ignored_for
from regdesk.data.table import Table
from regdesk.formula.schema import Coding, Term
from regdesk.formula.spec import CLASSICAL
from regdesk.formula.syntax import variable_names
from regdesk.models.cache import Context
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.parts import spans_constant
from regdesk.models.pooling.model import PooledModel
from regdesk.models.pooling.summary import d1_table
from regdesk.models.r_code import fit_code, model_name
from regdesk.models.redundancy import redundancies
from regdesk.models.refits import refit_code, usable_rows, with_intercept
from regdesk.models.requirements import require_no_aliases, require_predictors
from regdesk.models.significance import method_name
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Link
from regdesk.results.result import (
    Note,
    Offer,
    Part,
    RCall,
    Reading,
    Result,
)
from regdesk.results.wording import Piece, apa_test, bounded, percent, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_GIVEN = {
    "1": "Each term is tested after the terms above it, so their order matters.",
    "2": "Each term is tested after all the others, apart from interactions that contain it.",
    "3": "Each term is tested after all the others, interactions included.",
}
_MOST_IN_SENTENCE = 8
_Curves = dict[str, tuple[TermLine, list[str]]]
M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class _TypeChoice(Choice):
    """The command line starts at R's type I, unless the errors are robust, for which that has no form."""

    def initial_for_command(self, context: Context, model_id: int | None) -> Any:
        spec = None if model_id is None else context.spec(model_id)
        return "2" if spec and (spec.cluster or spec.se != CLASSICAL) else "1"


def compute(table: Table, model: HasSubmodels, type: str) -> Result:
    require_predictors(model, "Tests of terms")
    if model.is_perfect:
        raise UserError(
            f"{model.name} fits every row exactly, so there is no error to test its terms against."
        )
    if not _can_test(model, type):
        second = Link("anova", {"model": model.spec.id, "type": "2"})
        instead = None if model.is_robust else Offer("Use type II tests, which need no more rows", second)
        subject = f"Type {NUMERALS[type]} tests{' with robust errors' * (type != '3')}"
        require_no_aliases(model, subject, instead)
    parts = _tested(model, type, "anova")
    if not model.schema.intercept:
        parts += _with_intercept(model, type)
    of_squares = isinstance(model, LinearModel)
    robust = model.is_robust and not (type == "1" and of_squares)
    title = (
        f"Type {NUMERALS[type]} analysis of {'deviance' if model.link_scale else 'variance'} of {model.name}"
    )
    return Result(title, [*(with_error_labels(parts, model.spec) if robust else parts), *_notes(model, type)])


def _pooled(table: Table, model: PooledModel, type: str) -> Result:
    require_predictors(model, "Tests of terms")
    tested, terms = _sum_coded(model) if type == "3" else model, model.schema.terms
    lines = [
        TermLine(term.label, tested.term_test([term], ignored_for(term, tested.schema.terms, type)))
        for term in tested.schema.terms
    ]
    in_r = model if tested is model else tested.rebound(replace(tested.spec, name=f"{model.name}.sum"))
    code = (
        f"{fit_code(in_r)}\n" * (in_r is not model) + f"pooled_term_tests({model_name(in_r)}, type = {type})"
    )
    title = f"Type {NUMERALS[type]} tests for {model.outcome_label}"
    parts: list[Part] = [
        RCall(code),
        d1_table("anova", title, [term.label for term in terms], [line.test for line in lines]),
        *_coding_notes(model, type),
    ]
    if model.schema.intercept:
        curves = {} if type == "1" else _curves(tested, type)
        parts += [*_curve_notes(curves), *_words(model, type, _with_curves(lines, curves))]
    title = f"Type {NUMERALS[type]} tests of the terms of {model.name}"
    return Result(title, [*with_error_labels(parts, model.spec), *error_notes(model)])


def _can_test(model: HasSubmodels, type: str) -> bool:
    if type == "1" and isinstance(model, LinearModel):
        return True
    return not model.has_aliases or (type != "3" and not model.is_robust)


def _tested(model: HasSubmodels, type: str, name: str) -> list[Part]:
    """Effect sizes and words need an intercept: without one, a term is also credited with the mean."""
    try:
        tested = _sum_coded(model) if type == "3" else model
        tests = TermTests.of(tested, type, recoded=tested is not model)
        curves = {} if type == "1" or not model.schema.intercept else _curves(tested, type)
    except UserError as error:
        raise UserError(
            f"These tests fit {model.name} again without each term, and one of those fits failed. {error}"
        ) from None
    terms = tests.lines
    if isinstance(tested, LinearModel):
        parts, sizes = squares_parts(tested, tests, name)
    else:
        parts, sizes = deviance_parts(tests, name), []
    if not (model.schema.intercept and terms):
        return parts
    return [*parts, *_curve_notes(curves), *sizes, *_words(model, type, _with_curves(terms, curves))]


def _curve_notes(curves: _Curves) -> Iterator[Note]:
    for label, (line, _) in curves.items():
        text = f"The terms of {label} are each tested after the others, so none tests {label} itself."
        yield Note(f"{text} Together they give {''.join(apa_test(line.test))}.")


def _with_curves(lines: list[TermLine], curves: _Curves) -> list[TermLine]:
    for line, members in curves.values():
        lines = [each for each in lines if each.label not in members] + [line]
    return lines


def _curves(model: HasSubmodels | PooledModel, type: str) -> _Curves:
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
            line = TermLine(name, model.term_test(terms, ignored))
            if math.isfinite(line.test.statistic):
                found[name] = line, [term.label for term in terms]
    return found


def _with_intercept(model: HasSubmodels, type: str) -> list[Part]:
    twin = with_intercept(model)
    if not isinstance(model, LinearModel):
        claim = "each term against a fit fixed at zero on the model's own scale"
    elif spans_constant(model):
        claim = "that all the groups' means are zero, not that they are equal"
    else:
        claim = "a fit through zero against predicting zero"
    text = f"With no intercept, the table above tests {claim}. That is no test of association."
    if not (twin.model_df and _can_test(twin, type)) or twin.is_perfect:
        return [Note(f"{text} For one, edit {model.name} and turn the intercept on.")]
    return [
        Note(f"{text} The next table has the intercept, and is."),
        RCall(refit_code(twin, usable_rows([model]))),
        *_tested(twin, type, "anova.with.intercept"),
    ]


def _sum_coded(model: M) -> M:
    if model.spec.coding == Coding.SUM or not any(variable.levels for variable in model.schema.variables):
        return model
    return model.refit(replace(model.spec, coding=Coding.SUM.value, references=()))


def _notes(model: HasSubmodels, type: str) -> Iterator[Part]:
    if not isinstance(model, LinearModel):
        yield from method_notes(model)
    elif type == "1" and model.is_robust:
        yield Note(
            "Type I tests have no robust form, and assume independent errors of equal variance. "
            "Types II and III use this model's robust errors."
        )
        model = replace(model, spec=replace(model.spec, se=CLASSICAL, cluster=None))
    yield from error_notes(model)
    yield from _coding_notes(model, type)
    if redundant := redundancies(model):
        causes = " ".join(each.text for each in redundant)
        yield Note(f"{causes} A term's Df counts only what it adds, and one that adds nothing has no test.")
        yield from (each.offer for each in redundant)


def _coding_notes(model: Model, type: str) -> Iterator[Note]:
    if type == "3" and any(variable.levels for variable in model.schema.variables):
        yield Note(
            "Type III tests use sum-to-zero coding. Within an interaction, a main effect is averaged "
            "over the levels of a categorical variable, and holds where a numeric one is zero."
        )


def _words(model: Model, type: str, lines: Sequence[TermLine]) -> Iterator[Part]:
    lines = [line for line in lines if math.isfinite(line.test.statistic + line.test.p_value)]
    if not lines:
        return
    alpha = 1 - model.spec.level
    clear = [line.label for line in lines if line.test.p_value < alpha]
    unclear = [line.label for line in lines if line.test.p_value >= alpha]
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
    sizes = (
        {line: partial_eta_squared(model, line) for line in lines} if isinstance(model, LinearModel) else {}
    )
    if sizes:
        largest = max(lines, key=sizes.__getitem__)
        share = percent(sizes[largest])
        texts.append(
            "Partial η² is a term's sum of squares as a share of that and the residual one together: "
            f"{'at most ' * (len(lines) > 1)}{share}, for {largest.label}."
        )
    yield Reading(" ".join(texts))
    if len(lines) <= _MOST_IN_SENTENCE:
        method = "" if sizes else f"{method_name(model)} "
        pieces: list[Piece] = [f"Type {NUMERALS[type]} {method}tests gave, "]
        for line in lines:
            size = f", partial η² = {bounded(sizes[line])}" if sizes else ""
            pieces += [f"for {line.label}, ", apa_test(line.test), size, "; "]
        yield sentence(*filter(None, pieces[:-1]), ".")


ANALYSIS = Analysis(
    "anova",
    "Analysis of variance",
    "One test for each term of the model, taking all the levels of a categorical predictor together. For a "
    "model that is not linear, this is the analysis of deviance.",
    "Analyse/Read the model",
    250,
    (
        ModelChoice(),
        _TypeChoice(
            "type",
            "Type of test",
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
    pooled=_pooled,
    needs=HasSubmodels,
)
