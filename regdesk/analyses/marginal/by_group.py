"""One model fitted separately to each level of a group."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.comparing.side_by_side import (
    FitSummary,
    apa_fit,
    fit_parts,
    interval_panels,
    side_by_side,
)
from regdesk.analyses.options import ModelChoice, VariableChoice
from regdesk.data.column import NO_LEVEL, Column, Kind
from regdesk.data.table import Table
from regdesk.formula.deparse import deparse, r_name
from regdesk.formula.evaluate import Scope
from regdesk.formula.spec import ModelSpec
from regdesk.formula.syntax import Chain, Constant, Name, Node, call, variable_names
from regdesk.formula.values import factor_of
from regdesk.models.cache import Context
from regdesk.models.linear_predictor import HasLinearPredictor
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.refits import as_refitted, formula_with, refit_code, usable_rows
from regdesk.results.error_labels import with_error_labels
from regdesk.results.result import AddModel, Note, Offer, Part, RCall, Reading, Result
from regdesk.results.wording import Piece, apa_test, number, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.progress import portion
from regdesk.support.records import dataclass

_MOST_GROUPS = 200
_MOST_IN_WORDS = 6


@dataclass(frozen=True)
class GroupChoice(VariableChoice):
    """Starts at a categorical variable, or else at one that looks like numeric codes."""

    kinds: tuple[Kind, ...] = (Kind.CATEGORICAL, Kind.NUMERIC)

    def initial(self, context: Context, model_id: int | None) -> Any:
        names = [*self._preferred(context, model_id)[1:], *self.offered(context)]
        columns = sorted((context.table[name] for name in names), key=lambda column: not column.is_text)
        return next((c.name for c in columns if c.is_text or 1 < len(np.unique(c.data[:200])) <= 6), None)


def compute(table: Table, model: Model, by: Column) -> Result:
    if by.name in variable_names(model.schema.formula.outcome):
        raise UserError(f"{by.name} is the outcome of {model.name}. Choose another variable for the groups.")
    grouping: Node = Name(by.name) if by.is_text else call("factor", Name(by.name))
    terms, intercept = _terms_within_groups(model, by.name)
    spec = replace(model.spec, formula=formula_with(model, terms, intercept))
    fits, codes, failures = _fit_groups(model, spec, grouping)
    if not fits:
        raise UserError(f"No group of {by.name} can be fitted. {failures[0]}")
    parts = [
        RCall("\n".join([f"# {r_name(model.name)} for each level of {r_name(by.name)}", *codes])),
        *fit_parts(fits, "group"),
        *side_by_side(fits, "group"),
        *_notes(model, by, fits, failures),
        *_words(model, by, fits),
        interval_panels(fits, spec.level),
    ]
    if terms:
        together = formula_with(model, [f"({' + '.join(terms)}) * {deparse(grouping)}"], intercept)
        parts.append(
            Offer("Add a model that tests the differences", AddModel(replace(spec, formula=together)))
        )
    return Result(f"{model.name} for each level of {by.name}", with_error_labels(parts, spec))


def _terms_within_groups(model: Model, group: str) -> tuple[list[str], bool]:
    """Within a group its own variable is constant: it leaves each term, and alone becomes the intercept."""
    variables = model.schema.variables
    terms = [
        ":".join(variables[i].label for i in term.variables if variable_names(variables[i].node) != [group])
        for term in model.schema.terms
    ]
    return list(dict.fromkeys(filter(None, terms))), model.schema.intercept or "" in terms


def _fit_groups(
    model: Model, spec: ModelSpec, grouping: Node
) -> tuple[list[FitSummary], list[str], list[str]]:
    """The fits, their R code, and why any group has none."""
    table, (name,) = model.table, variable_names(grouping)
    groups = factor_of(Scope(table).evaluate(grouping))
    present = np.flatnonzero(np.bincount(groups.codes[table.counted() & (groups.codes != NO_LEVEL)]))
    if not 2 <= len(present) <= _MOST_GROUPS:
        raise UserError(
            f"{name} has {counted(len(present), 'different value')} in the rows in use. Choose a variable "
            f"that makes from 2 to {_MOST_GROUPS} groups."
        )
    fits, codes, failures = [], [], []
    for index, code in enumerate(present):
        level = groups.levels[code]
        try:
            with portion(index / len(present), (index + 1) / len(present)):
                fit = model.refit(spec, groups.codes == code)
                in_r = as_refitted(fit, f"{model.name}.{name}{level}")
                fits.append(FitSummary.of(fit, level if table[name].is_text else f"{name}={level}", in_r))
        except UserError as error:
            failures.append(f"Where {name} is “{level}”: {error}")
        else:
            codes.append(
                refit_code(in_r, [Chain((grouping, Constant(level)), ("%in%",)), *usable_rows([fit])], model)
            )
    return fits, codes, failures


def _notes(model: Model, by: Column, fits: list[FitSummary], failures: list[str]) -> Iterator[Note]:
    if failures:
        yield Note(f"{counted(len(failures), 'group')} could not be fitted. {' '.join(failures[:3])}")
    if by.name in model.schema.predictor_columns:
        yield Note(f"{by.name} does not vary within a group, so it is left out of these fits.")
    if ungrouped := np.count_nonzero(by.missing()[model.rows]):
        yield Note(f"Left out for having no {by.name}: {counted(int(ungrouped), 'row')}.")
    if exact := [fit.label for fit in fits if not fit.test.df2]:
        yield Note(f"Too few rows to estimate the error, so no standard errors: {listed(exact)}.")
    yield from error_notes(model)


def _words(model: Model, by: Column, fits: list[FitSummary]) -> Iterator[Part]:
    shared = fits[0].slopes
    slopes = np.array([fit.aligned(shared)["estimate"] for fit in fits]).T
    comparable = len({fit.outcome_coding for fit in fits}) == 1
    ranges = [
        f"{term} from {number(line.min())} ({fits[line.argmin()].label}) to {number(line.max())} "
        f"({fits[line.argmax()].label})"
        for term, line in zip(shared, slopes, strict=True)
        if np.isfinite(line).all() and len(fits) > 1 and comparable
    ]
    spread = f" The slopes run: {'; '.join(ranges[:_MOST_IN_WORDS])}." if ranges else ""
    yield Reading(
        f"Each level of {by.name} has its own fit.{spread} A slope that is significant in one group and not "
        f"in another does not show that the groups differ: that takes an interaction with {by.name}."
    )
    pieces: list[Piece] = [
        piece
        for fit in fits
        if np.isfinite(fit.test.statistic)
        for piece in ("; ", f"for {fit.label}, ", *apa_fit(fit), apa_test(fit.test))
    ]
    if pieces and len(fits) <= _MOST_IN_WORDS:
        yield sentence(
            f"The regression of {model.outcome_label} was fitted separately by {by.name}: ", *pieces[1:], "."
        )


ANALYSIS = Analysis(
    "by-group",
    "Fit separately for each group",
    "Fits the model once for each level of a group, and sets the coefficients side by side.",
    "Analyse/Interactions and groups",
    790,
    (ModelChoice(), GroupChoice("by", "Groups")),
    compute,
    needs=HasLinearPredictor,
)
