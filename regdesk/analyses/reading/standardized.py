"""The model refitted on z-scores, so that predictors in different units can be set side by side."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.coefficients.betas import Standardised, has_every_beta, on_z_scores, standardised_design
from regdesk.analyses.options import CoefficientChoice, ModelChoice, coefficient_index
from regdesk.analyses.reading.tidy_table import tidy_code, tidy_table
from regdesk.data.table import Table
from regdesk.engine.least_squares import Fit
from regdesk.formula.deparse import deparse, r_value
from regdesk.formula.syntax import variable_names
from regdesk.models.linear.model import LinearModel
from regdesk.models.notes import error_notes
from regdesk.models.r_code import data_name, model_name, vcov_code
from regdesk.models.refits import as_refitted
from regdesk.models.requirements import require_predictors
from regdesk.results import heads
from regdesk.results.charts import forest_plot
from regdesk.results.digits import fixed
from regdesk.results.error_labels import with_error_labels
from regdesk.results.plots import Plot
from regdesk.results.r_layout import r_positions
from regdesk.results.result import Note, Part, RCall, Reading, Result, ResultTable
from regdesk.results.wording import apa_t, level_text, number, number_range, plain_name, sentence
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed


def compute(table: Table, model: LinearModel, term: str | None) -> Result:
    require_predictors(model, "Standardised coefficients")
    design = standardised_design(model)
    refitted = on_z_scores(model, design)
    if model.schema.origins and (refitted.rank < model.rank or _collinear(refitted.fit)):
        far = listed([plain_name(deparse(node)) for node in model.schema.origins])
        raise UserError(
            f"{far} is so far from zero that its standardised powers are all but the same. Edit "
            f"{model.name}, select {far} and click Centre."
        )
    title = f"Standardised regression of {model.outcome_label}"
    coefficients = tidy_table(refitted, title, int(model.schema.intercept))
    coefficients = coefficients.headed("estimate", heads.head("Estimate", "β"))
    unit_free = tuple(replace(each, unit_free=True) for each in coefficients.fields)
    coefficients = replace(coefficients, fields=unit_free)
    parts = [
        _code(model, design),
        coefficients,
        *_notes(model, refitted, design),
        *error_notes(refitted),
        *_words(refitted, design, coefficients, term),
        _plot(model, coefficients),
    ]
    return Result(f"Standardised coefficients of {model.name}", with_error_labels(parts, model.spec))


def _collinear(fit: Fit) -> bool:
    """So nearly that the rounding of the columns would show in the coefficients."""
    columns = fit.factor[:, fit.kept]
    return bool((np.abs(columns.diagonal()) < 1e-8 * np.linalg.norm(columns, axis=0)).any())


def _code(model: LinearModel, design: Standardised) -> RCall:
    scaled = r_positions(sorted(set(design.scales) - set(model.schema.formula.offsets)))
    refitted = as_refitted(model, f"{model.name}.z")
    name = model_name(refitted)
    vcov = vcov_code(refitted)
    if model.spec.cluster:
        # The refit has no data of its own in which to find the clusters.
        clusters = f"{data_name(model.table)}[names(resid({name})), {r_value(model.spec.cluster)}]"
        vcov = f"sandwich::vcovCL({name}, paste({clusters}))"
    tidy = tidy_code(refitted, vcov, int(model.schema.intercept))
    return RCall(f"{name} <- standardize({model_name(model)}, columns = {scaled})\n{tidy}")


def _notes(model: LinearModel, refitted: LinearModel, design: Standardised) -> Iterator[Note]:
    schema = model.schema
    if model.frame.weights is not None:
        yield Note("Means and standard deviations are weighted, as the model is.")
    if any(schema.variables[index].levels for index in schema.predictors):
        yield Note(
            "Categorical predictors are left as they are: their coefficients are differences between groups, "
            f"in standard deviations of {model.outcome_label}."
        )
    if any(
        len(term.variables) > 1 and not design.scales.keys().isdisjoint(term.variables)
        for term in schema.terms
    ):
        yield Note(
            "Variables are standardised before they are multiplied, so a main effect holds where the other "
            "variable of its interaction is at its mean, or at its reference level."
        )
    rss = refitted.fit.rss * design.scales[0][1][0] ** 2
    if not math.isclose(rss, model.fit.rss, rel_tol=1e-6, abs_tol=1e-12 * model.tss):
        yield Note(
            f"This is a different model from {model.name}. Standardising moves zero to the mean, "
            "which changes a model that lacks its intercept or a main effect of an interaction."
        )


def _words(
    model: LinearModel, design: Standardised, coefficients: ResultTable, chosen: str | None
) -> Iterator[Part]:
    """Of the chosen term, or else the steepest of the numeric ones that enter as a single straight line."""
    schema = model.schema
    names = [
        name
        for term in schema.terms
        for i in term.variables
        for name in variable_names(schema.variables[i].node)
    ]
    uses = Counter(names)
    plain = [
        term.columns[0]
        for term in schema.terms
        if len(term.columns) == len(term.variables) == 1
        and term.variables[0] in design.scales
        and all(uses[name] == 1 for name in variable_names(schema.variables[term.variables[0]].node))
        and np.isfinite(model.statistics[term.columns[0]])
    ]
    if chosen:
        if (column := coefficient_index(schema.names, chosen)) not in plain:
            raise UserError(
                f"{chosen} is not the one slope of a numeric predictor. Choose it in the model's summary "
                "instead."
            )
        plain = [column]
    if not plain or model.is_perfect:
        yield Reading(
            f"Each coefficient is a difference in {model.outcome_label}, in its standard deviations."
        )
        return
    column = max(plain, key=lambda column: abs(model.coefficients[column]))
    name, estimate = schema.names[column], model.coefficients[column]
    low, high = (coefficients[key][column - schema.intercept] for key in ("conf.low", "conf.high"))
    level = level_text(model.spec.level)
    lead = (
        f"Of the numeric predictors, {name} has the steepest standardised slope. " if len(plain) > 1 else ""
    )
    held = ", holding the other predictors constant" if len(schema.terms) > 1 else ""
    yield Reading(
        f"{lead}Where {name} is one standard deviation higher, {model.outcome_label} is on average "
        f"{number(abs(estimate))} standard deviations {'higher' if estimate > 0 else 'lower'}{held} "
        f"({level} interval for the slope: {number_range(low, high)})."
    )
    yield sentence(
        f"For {name}, β = {fixed(estimate)}, {level} CI [{fixed(low)}, {fixed(high)}], ",
        apa_t(model.statistics[column], model.test_df, model.p_values[column]),
        ".",
    )


def _plot(model: LinearModel, coefficients: ResultTable) -> Plot:
    return forest_plot(
        f"Standardised coefficients ({model.name})",
        f"Standard deviations of {model.outcome_label}, with {level_text(model.spec.level)} interval",
        list(coefficients["term"]),
        np.array([coefficients[key] for key in ("estimate", "conf.low", "conf.high")]),
    )


ANALYSIS = Analysis(
    "standardized",
    "Standardised coefficients",
    "The coefficients in standard deviations, so that predictors in different units can be compared.",
    "Analyse/Read the model",
    230,
    (
        ModelChoice(),
        CoefficientChoice("term", "Results sentence about", help="At first, the steepest slope."),
    ),
    compute,
    needs=LinearModel,
    repeats_summary=has_every_beta,
)
