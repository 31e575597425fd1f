"""Random designs with groups, through regdesk and through lmerTest and lme4 with tight tolerances."""

from collections import Counter

import numpy as np
import pytest

from regdesk.models.kinds import fit_model
from regdesk.models.r_code import fit_code
from regdesk.report.r_text import console_lines
from regdesk.results.result import RCall
from tests.helpers.models import analyse
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.random_mixed import random_grouped

REPORT = """
report <- function(m) {
  tests <- if (lme4::isLMM(m) && length(lme4::fixef(m)) > 1)
    list(anova(m, type = 1), type_2_tests(m), anova(m, type = 3))
  list(text = printed(summary(m)), logLik = exact(whole_log_likelihood(m)), table = exact(coef(summary(m))),
    covariances = exact(unlist(lme4::VarCorr(m))), fitted = exact(fitted(m)),
    F = exact(sapply(tests, `[[`, "F value")), DenDF = exact(sapply(tests, `[[`, "DenDF")))
}
reports <- list()
"""


def beside_r(seeds, kind="gaussian"):
    models = [fit_model(*random_grouped(seed, kind)) for seed in seeds]
    code = "".join(
        f"d <- {r_data_frame(model.table)}\n{fit_code(model)}\nreports <- c(reports, list(report(M1)))\n"
        for model in models
    )
    return zip(models, r_json(REPORT + code, "reports"), strict=True)


def summary_lines(model):
    parts = analyse("summary", model.table, model.spec).parts
    calls = [place for place, part in enumerate(parts) if isinstance(part, RCall)] + [len(parts)]
    return "\n".join(line for part in parts[calls[1] + 1 : calls[2]] for line in console_lines(part)).strip()


def compare(model, report, precision):
    """Says how the case came out; fails unless R agrees or has stopped at a worse fit."""
    gain = model.log_likelihood - floats(report["logLik"])[0]
    assert gain > -1e-6, model.spec
    if gain > 1e-6:
        return "R stopped short"
    theirs = floats(report["table"]).reshape(-1, model.rank)
    assert (model.coefficients - theirs[0]) / theirs[1] == pytest.approx(0, abs=precision)
    # glmer takes its Hessian from differences of a deviance that is not exact.
    errors = np.linalg.norm(model.root_covariance, axis=1) if model.link_scale else model.std_errors
    assert errors == pytest.approx(theirs[1], rel=0.01 if model.link_scale else 10 * precision), model.spec
    covariances = np.concatenate([part.covariance.ravel() for part in model.parts])
    assert covariances == pytest.approx(floats(report["covariances"]), rel=10 * precision, abs=10 * precision)
    assert model.fitted == pytest.approx(floats(report["fitted"]), rel=10 * precision, abs=precision)
    if report["F"]:
        assert model.coefficient_df == pytest.approx(theirs[2], rel=1e-3), model.spec
        tables = [analyse("anova", model.table, model.spec, type=each).tables["anova"] for each in "123"]
        for key, name in (("statistic", "F"), ("df.denominator", "DenDF")):
            ours = np.concatenate([table[key] for table in tables])
            assert ours == pytest.approx(floats(report[name]), rel=1e-3, abs=1e-6), (model.spec, name)
    if any(part.rank < len(part.factor) for part in model.parts):
        return "at the boundary"
    return "same text" if summary_lines(model) == "\n".join(report["text"]).strip() else "same numbers"


@pytest.mark.parametrize("batch", range(3))
def test_linear_models_are_lmer_tests(batch):
    outcomes = Counter(compare(*each, 1e-5) for each in beside_r(range(52 * batch, 52 * (batch + 1))))
    assert outcomes["at the boundary"] >= 10
    assert outcomes["same text"] >= 0.6 * (outcomes["same text"] + outcomes["same numbers"]) >= 10
    assert outcomes["R stopped short"] <= 1


@pytest.mark.parametrize("kind", ["binomial", "poisson"])
def test_generalised_models_are_lme4s(kind):
    outcomes = Counter(compare(*each, 1e-4) for each in beside_r([0, 1, 2, 3, 5, 6, 7, 12, 24], kind))
    assert outcomes["R stopped short"] <= 1
