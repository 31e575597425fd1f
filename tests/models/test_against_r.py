"""Random data and formulas through regdesk and through real R: designs, numbers and printed text."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.engine.blocks import read_block
from regdesk.models.kinds import fit_model
from regdesk.models.r_code import fit_code
from regdesk.report.r_text import console_lines
from regdesk.results.result import Layout, RCall, Result, ResultTable
from tests.helpers.exact import exact_fit
from tests.helpers.models import analyse
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.random_models import random_case

BATCHES, BATCH_SIZE = 4, 100

REPORT = """
report <- function(m, level) {
  s <- summary(m); used <- if (is.null(m$weights)) TRUE else m$weights > 0
  table <- matrix(NA, length(coef(m)), 4); table[!s$aliased, ] <- coef(s)
  f <- if (is.null(s$fstatistic)) c(NA, 1, 1) else s$fstatistic
  ci <- confint(m, level = level)
  list(names = names(coef(m)), design = exact(model.matrix(m)[used, ]),
       text = c(printed(s), printed(ci)),
       estimate = exact(table[, 1]), std.error = exact(table[, 2]), statistic = exact(table[, 3]),
       p.value = exact(table[, 4]), conf.low = exact(ci[, 1]), conf.high = exact(ci[, 2]),
       residuals = exact(if (m$df.residual > 5) quantile(s$residuals) else s$residuals),
       fit = exact(c(s$r.squared, s$adj.r.squared, s$sigma, f[1], pf(f[1], f[2], f[3], lower.tail = FALSE))))
}
reports <- list()
"""
FIT_KEYS = ("r.squared", "adj.r.squared", "sigma", "statistic", "p.value")


def r_numbers(table, report):
    """R's values for the table's columns, by key."""
    if table.name == "fit":
        return {key: [value] for key, value in zip(FIT_KEYS, floats(report["fit"]), strict=True)}
    if table.name.startswith("residuals"):
        return {"value": floats(report["residuals"])}
    return {field.key: floats(report[field.key]) for field in table.fields[1:]}


def with_r_numbers(part, report):
    if not isinstance(part, ResultTable) or part.layout is Layout.PAPER:
        return part
    theirs = r_numbers(part, report)
    return replace(part, fields=tuple(replace(f, values=theirs.get(f.key, f.values)) for f in part.fields))


def printed(parts):
    return [line for part in parts if not isinstance(part, RCall) for line in console_lines(part)]


def compare(model, report):
    """Says how the case came out; fails unless R agrees or is shown to be the less accurate."""
    # The columns as reported, not the centred powers with which the fit works.
    design = read_block(replace(model.design, centred={}))
    assert list(model.names) == report["names"]
    theirs = floats(report["design"]).reshape(design.shape)
    assert np.all(np.abs(design - theirs) <= 1e-10 * np.abs(theirs).max(axis=1, keepdims=True))

    estimates, kept = floats(report["estimate"]), model.estimable
    outcome = model.frame.observed - model.design.offset()
    if np.flatnonzero(~np.isnan(estimates)).tolist() != kept.tolist():
        # R's coarse tolerance dropped a column that exact arithmetic can estimate.
        truth, _ = exact_fit(design[kept], outcome, model.frame.weights)
        assert model.coefficients[kept] == pytest.approx(truth, rel=1e-6, abs=0)
        first = np.flatnonzero(np.isnan(estimates) != np.isnan(model.coefficients))[0]
        assert np.isnan(estimates[first])
        return "R lost a column"

    results = [analyse(name, model.table, model.spec) for name in ("summary", "confint")]
    both = Result("", [part for result in results for part in result.parts])
    assert printed(with_r_numbers(part, report) for part in both.parts) == report["text"]

    ours = np.array([model.coefficients[kept], model.std_errors[kept]])
    theirs = np.array([estimates[kept], floats(report["std.error"])[kept]])
    size = np.fmax(np.abs(ours), ours[1])
    if np.nanmax(np.abs(ours - theirs) / size) > 1e-9:
        truth = np.array(exact_fit(design[kept], outcome, model.frame.weights))
        assert np.nanmax(np.abs(ours - truth) / size) < min(1e-9, np.nanmax(np.abs(theirs - truth) / size))
        return "R is less accurate"
    for table in both.tables.values():
        for key, values in r_numbers(table, report).items():
            # R 4.2 counts an offset as explained, which inflates R² and F.
            if (
                table.name == "fit"
                and key != "sigma"
                and (model.schema.formula.offsets or not model.model_df)
            ):
                continue
            tolerance = 0 if key == "p.value" else 1e-9 * np.nanmax(np.abs([*values, 1e-300]))
            assert np.array(table[key]) == pytest.approx(
                np.array(values), rel=1e-6, abs=tolerance, nan_ok=True
            )
    return "same text" if printed(both.parts) == report["text"] else "same numbers"


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_models_match_r(batch):
    seeds = range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
    models = [fit_model(*random_case(seed)) for seed in seeds]
    script = REPORT + "\n".join(
        f"d <- {r_data_frame(model.table)}\n{fit_code(model)}\n"
        f"reports[[{number}]] <- report(M1, {model.spec.level})"
        for number, model in enumerate(models, start=1)
    )
    verdicts = []
    for seed, model, report in zip(seeds, models, r_json(script, "reports"), strict=True):
        try:
            verdicts.append(compare(model, report))
        except AssertionError as error:
            error.add_note(f"seed {seed}: {fit_code(model)}")
            raise
    assert verdicts.count("same text") >= 0.75 * BATCH_SIZE
