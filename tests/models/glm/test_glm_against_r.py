"""Generalised linear models beside real R."""

import re

import numpy as np
import pytest

from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.models.r_code import fit_code
from regdesk.project.document import Document
from regdesk.results.result import Refusal
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.r_output import our_lines, r_texts
from tests.helpers.random_glms import SETTINGS, random_glm
from tests.helpers.scripts import faults, run_scripts

# R's own `glm`, started at our estimates: if they are not the peak, it moves away. For Firth's method,
# brglm2.
OWN_FITTERS = """
fit_fully <- function(..., start, control) glm.fit(..., start = if (NCOL(..1) == length(ours)) ours,
  control = list(epsilon = 1e-9, maxit = 100))
fit_firth <- function(x, ..., start, control) brglm2::brglmFit(x, ...,
  start = if (NCOL(x) == length(ours)) ours, control = list(epsilon = 1e-11, type = "AS_mean"))
glm_nb <- function(...) {
  call <- match.call()
  call[[1]] <- quote(glm)
  call[c("family", "method")] <- list(MASS::negative.binomial(theta), "fit_fully")
  eval(call, globalenv())
}
numbers <- function(m) {
  w <- m$prior.weights
  own <- !grepl("quasi|Gamma", m$family$family)
  found <- list(names = names(coef(m)), estimates = exact(coef(m)), fit = exact(c(m$deviance, m$df.residual)),
    errors = exact(coef(summary(m, dispersion = if (own) 1))[, 2]),
    null = exact(m$null.deviance), aic = exact(m$aic))
  if (is.finite(theta)) {
    best <- MASS::theta.ml(m$y, fitted(m), sum(w), w, limit = 100, eps = 1e-11)
    found$theta <- exact(c(best, attr(best, "SE")))
  }
  found
}
"""


def fitted_cases(seeds):
    """Less the few that are separated."""
    for table, spec in map(random_glm, seeds):
        try:
            yield table, fit_model(table, spec)
        except Refusal:
            continue


def used_part(model):
    return Table.of([model.table[name] for name in dict.fromkeys(model.spec.columns)], "d")


def test_random_models_agree_with_r_to_ten_digits():
    models = [model for _, model in fitted_cases(range(330))]
    assert len(models) >= 300
    script = [OWN_FITTERS, "found <- list()"]
    for model in models:
        ours = ", ".join(float(each).hex() for each in np.nan_to_num(model.coefficients))
        script += [
            f"d <- {r_data_frame(used_part(model))}; ours <- c({ours})",
            f"theta <- {model.theta.hex().replace('inf', 'Inf')}; {fit_code(model)}",
            "found[[length(found) + 1]] <- numbers(M1)",
        ]
    for model, r in zip(models, r_json("\n".join(script), "found"), strict=True):
        spec, errors = model.spec, model.std_errors[model.estimable]
        assert list(model.names) == r["names"], spec
        gaps = (model.coefficients - floats(r["estimates"]))[model.estimable]
        assert (np.abs(gaps) < 1e-10 * errors).all(), spec
        assert errors == pytest.approx(floats(r["errors"]), rel=1e-10, abs=0), spec
        assert [model.deviance, model.df] == pytest.approx(floats(r["fit"]), rel=1e-10), spec
        if not spec.firth:
            # R fits the null model with an offset only roughly.
            assert [model.null_deviance] == pytest.approx(floats(r["null"]), rel=1e-8), spec
        if "theta" in r:
            assert [model.theta, model.theta_error] == pytest.approx(floats(r["theta"]), rel=1e-9), spec
        # R rounds a yes/no outcome's weights, and here it does not know that θ was estimated.
        if not (model.is_binary and spec.weights):
            aic = floats(r["aic"]) + 2 * model.kind.has_theta
            assert [model.aic] == pytest.approx(aic, rel=1e-10, nan_ok=True), spec


def without_step_count(lines):
    """Our steps and R's are different ones."""
    return [re.sub(r"(?<=Scoring iterations: )\d+", "", line) for line in lines]


def test_r_prints_our_summaries_character_for_character():
    cases = list(fitted_cases(range(1000, 1000 + 3 * len(SETTINGS))))
    small = table_of(y=[2, 0, 7, 3, None, 9], x=[1, 2, 3, 4, 5, 7], site=list("aabbcc"))
    cases.append((small, fit(small, "y ~ x", kind="poisson")))
    for table, spec in map(random_glm, (0, 7, 8, 9)):
        cases.append((table, fit_model(table, ModelSpec(spec.formula, kind=spec.kind, se="HC3"))))
        cases.append((table, fit_model(table, ModelSpec(spec.formula, kind=spec.kind, cluster="tries"))))
    # An estimate that is truly zero prints as rounding noise.
    cases = [(table, model) for table, model in cases if np.nanmin(np.abs(model.statistics)) > 1e-9]
    runs = [(table, [], analyse("summary", table, model.spec)) for table, model in cases]
    for (_, _, result), text in zip(runs, r_texts(runs), strict=True):
        ours = our_lines(result)
        if "Deviance Residuals: " not in text:
            # R leaves them out from version 4.3 on.
            start = ours.index("Deviance Residuals: ")
            del ours[start : ours.index("", start) + 1]
        assert without_step_count(ours) == without_step_count(text.splitlines())


def test_exported_scripts_reproduce_summaries_and_intervals(tmp_path):
    documents = []
    for table, model in fitted_cases(range(2000, 2000 + len(SETTINGS))):
        document = Document(table).with_new_model(model.spec, results=())
        for name in ("summary", "confint", "tidy"):
            document = document.with_new_block(name, {"model": document.models[0].id})
        documents.append(document)
    for document, (errors, printed) in zip(documents, run_scripts(documents, tmp_path), strict=True):
        assert {"coefficients", "intervals"} <= {each.table.name for each in printed}
        assert not faults(document, errors, printed, precision=1e-7), document.models


def test_the_negative_binomial_summary_is_that_of_mass():
    table, _ = random_glm(8)
    spec = ModelSpec("count ~ x2 + g + offset(log(pos))", kind="negative-binomial")
    setup = f"m <- MASS::glm.nb({spec.formula}, {r_data_frame(table)}, control = glm.control(1e-13, 100))"
    theirs = without_step_count(r_json(setup + "; m$call <- NULL", "printed(summary(m))"))[4:]
    ours = without_step_count(our_lines(analyse("summary", table, spec)))
    assert ours[ours.index(theirs[0]) :][: len(theirs)] == theirs


@pytest.mark.parametrize(
    ("outcome", "kind", "fitting", "test"),
    [
        ("y", "binomial", "glm(f, binomial, d, control = tight)", "Chisq"),
        ("count", "quasipoisson", "glm(f, quasipoisson, d, control = tight)", "F"),
        ("count", "negative-binomial", "MASS::glm.nb(f, d, control = tight)", "Chisq"),
    ],
)
def test_tests_and_intervals_are_those_of_anova_and_confint(outcome, kind, fitting, test):
    table, _ = random_glm(3)
    model, smaller = (fit(table, f"{outcome} ~ {right}", kind=kind) for right in ("x2 + g + h", "x2"))
    r = r_json(
        f"d <- {r_data_frame(table)}; tight <- glm.control(1e-13, 100); f <- {outcome} ~ x2; m0 <- "
        f"{fitting}\n"
        f"f <- {outcome} ~ x2 + g + h; m <- {fitting}; last <- function(a) exact(a[-1, ncol(a)])",
        f'list(last(anova(m, test = "{test}")), last(anova(m0, m, test = "{test}")), exact(confint(m)))',
    )
    assert [each.p_value for each in model.sequential_tests()] == pytest.approx(floats(r[0]), rel=1e-6)
    assert [model.test_against(smaller).p_value] == pytest.approx(floats(r[1]), rel=1e-6)
    assert np.concatenate(model.confidence_intervals()) == pytest.approx(floats(r[2]), abs=5e-4)
