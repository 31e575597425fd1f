"""The coefficients with and without some rows."""

from collections.abc import Iterator

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.comparing.side_by_side import (
    FitSummary,
    fit_parts,
    interval_panels,
    side_by_side,
)
from regdesk.analyses.options import ModelChoice, RowChoices
from regdesk.data.table import Table
from regdesk.engine.arrays import Ints, ratio
from regdesk.formula.frame import describe_rows
from regdesk.formula.syntax import Name
from regdesk.models.model import Model
from regdesk.models.notes import error_notes
from regdesk.models.r_code import data_name
from regdesk.models.refits import as_refitted, refit_code, usable_rows, without_weightless_rows
from regdesk.results.error_labels import with_error_labels
from regdesk.results.r_layout import r_runs
from regdesk.results.result import Note, Offer, Part, RCall, Reading, Result, SelectRows
from regdesk.results.wording import Italic, apa_p, number, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed


def compute(table: Table, model: Model, rows: Ints) -> Result:
    if not len(rows):
        raise UserError("Select some points in a plot, or some rows in the data, and then ask again.")
    left_out = rows[np.isin(rows, model.rows)]
    if not 0 < len(left_out) < np.count_nonzero(np.bincount(model.rows)):
        which = "every one" if len(left_out) else "none"
        raise UserError(f"These are {which} of the rows that {model.name} uses. Select some of them.")
    within = np.ones(table.row_count, dtype=bool)
    within[left_out] = False
    try:
        rest = as_refitted(model.refit(within=within), f"{model.name}.without")
    except UserError as error:
        raise UserError(f"{model.name} cannot be fitted without {describe_rows(left_out)}. {error}") from None
    whole, refit = without_weightless_rows(model)
    fits = [FitSummary.of(model, "With", whole), FitSummary.of(rest, "Without", rest)]
    parts = [
        RCall(
            "\n".join(
                [
                    *_rows_code(table, left_out),
                    *refit,
                    refit_code(rest, [Name(".keep"), *usable_rows([model])], model),
                ]
            )
        ),
        *fit_parts(fits, "rows"),
        *side_by_side(fits, "rows"),
        *_notes(model, rest, left_out, len(rows) - len(left_out)),
        *_words(model, fits, left_out),
        interval_panels(fits, model.spec.level),
        Offer("Select these rows", SelectRows(left_out)),
    ]
    return Result(
        f"{model.name} with and without {counted(len(left_out), 'row')}", with_error_labels(parts, model.spec)
    )


def _rows_code(table: Table, rows: Ints) -> list[str]:
    """R's data frame lacks the excluded rows, so its rows are numbered among the rest."""
    numbers = np.flatnonzero(np.isin(table.cases(table.counted()), rows)) + 1
    return [
        f"# Fit again without {counted(len(rows), 'row')}",
        f".keep <- !seq_len(nrow({data_name(table)})) %in% {r_runs(numbers)}",
    ]


def _named(table: Table, rows: Ints) -> str:
    if table.label_column is None:
        return describe_rows(rows)
    return listed([f"{table.row_label(row)} (row {row + 1})" for row in rows[:8].tolist()], total=len(rows))


def _notes(model: Model, rest: Model, left_out: Ints, unused: int) -> Iterator[Note]:
    yield Note(f"Left out here: {_named(model.table, left_out)}. The data and {model.name} are unchanged.")
    if unused:
        yield Note(f"Also selected, but not used by {model.name} in any case: {counted(unused, 'row')}.")
    if rest.rank < model.rank:
        yield Note("Some coefficients rest wholly on these rows, and have no estimate without them.")
    if not rest.test_df:
        yield Note("Too few rows remain to estimate the error, so there are no standard errors without them.")
    yield from error_notes(model)


def _words(model: Model, fits: list[FitSummary], left_out: Ints) -> Iterator[Part]:
    terms = fits[0].terms
    before, after = (fit.aligned(terms) for fit in fits)
    shifts = np.abs(ratio(after["estimate"] - before["estimate"], before["std.error"]))
    if model.model_df:
        shifts[~np.isin(terms, fits[0].slopes)] = np.nan
    known = np.isfinite(shifts) & np.isfinite(after["p.value"])
    alike = (fits[0].baselines, fits[0].outcome_coding) == (fits[1].baselines, fits[1].outcome_coding)
    if not (known.any() and alike) or model.is_perfect:
        return
    top, alpha = int(np.where(known, shifts, -1).argmax()), 1 - model.spec.level
    signs, verdicts = (
        listed([terms[index] for index in np.flatnonzero(known & changed)])
        for changed in (
            before["estimate"] * after["estimate"] < 0,
            (before["p.value"] < alpha) != (after["p.value"] < alpha),
        )
    )
    turned = f"The sign changes for {signs}." if signs else "No slope changes sign."
    crossed = (
        f"The p-value crosses {alpha:.3g} for {verdicts}."
        if verdicts
        else f"No slope's p-value crosses {alpha:.3g}."
    )
    old_p, new_p = (apa_p(float(fit["p.value"][top])) for fit in (before, after))
    old, new = (number(fit["estimate"][top]) for fit in (before, after))
    yield Reading(
        f"Without {describe_rows(left_out)}, {terms[top]} moves most: from {old} to {new}, which is "
        f"{number(shifts[top], 2)} standard errors. {turned} {crossed} Influence alone is no reason to "
        "delete a row: check it for mistakes, and report both fits."
    )
    observations = counted(len(left_out), "observation")
    yield sentence(
        f"With {observations} excluded, the coefficient of {terms[top]} changed from ",
        *(Italic("b"), f" = {old}, ", old_p, ", to "),
        *(Italic("b"), f" = {new}, ", new_p, "."),
    )


ANALYSIS = Analysis(
    "without-rows",
    "Does it depend on these rows?",
    "Sets the coefficients with and without the selected rows side by side. The data stays as it is.",
    "Analyse/Check the model",
    590,
    (ModelChoice(), RowChoices("rows", "Rows to leave out")),
    compute,
    place=Place.APPENDIX,
)
