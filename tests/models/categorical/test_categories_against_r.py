"""Ordinal and multinomial models against `polr` and `multinom`, rescaled and tightened, in one R process."""

import numpy as np
import pytest

from regdesk.engine.blocks import read_block
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.models.r_code import fit_code
from regdesk.results.result import RCall
from tests.helpers.categories import random_case
from tests.helpers.models import analyse, table_of
from tests.helpers.oracle import floats, r_json
from tests.helpers.r_output import our_lines, r_setup

SEEDS = range(80)
PROFILED = range(0, 80, 7)

# R's own fitters get orthonormal columns, and their answers are mapped back.
_ORACLE = """
by_r <- function(M) {
  X <- model.matrix(M); y <- M$y; w <- M$w; o <- M$offset; k <- nlevels(y) - 1
  back <- solve(qr.R(qr(X)), tol = 0) * sqrt(nrow(X))
  Z <- X %*% back
  if (M$ordinal) {
    Z <- Z[, -1, drop = FALSE]; p <- ncol(Z)
    fit <- MASS::polr(if (p) y ~ Z + offset(o) else y ~ offset(o), weights = w, Hess = TRUE,
                      control = list(reltol = 1e-16, maxit = 1000, ndeps = rep(1e-4, p + k)))
    b <- c(coef(fit), fit$zeta)
    map <- diag(p + k)
    map[, seq_len(p)] <- rbind(back[-1, -1, drop = FALSE], -back[rep(1, k), -1, drop = FALSE])
  } else {
    fit <- nnet::multinom(y ~ 0 + Z, weights = w, Hess = TRUE, reltol = 1e-16, maxit = 1000, trace = FALSE)
    b <- c(t(coef(fit)))
    map <- diag(k) %x% back
  }
  list(b = exact(map %*% b), se = exact(sqrt(diag(map %*% vcov(fit) %*% t(map)))), aic = exact(AIC(fit)),
       fitted = exact(fitted(fit)[1, ]),
       script = list(names = names(coef(M)), b = exact(coef(M)), se = exact(sqrt(diag(vcov(M))))))
}
found <- list()
"""
_PUBLISHED = """
chile <- na.omit(carData::Chile[c("vote", "income", "age", "statusquo")])
prestige <- na.omit(carData::Prestige[c("type", "income", "education")])
prestige$type <- factor(prestige$type, c("bc", "wc", "prof"), 1:3)
found$chile <- c(by_r(exact_multinom(vote ~ income + age + statusquo, chile)), list(data = as.list(chile)))
found$prestige <- c(by_r(exact_polr(type ~ income + education, prestige)), list(data = as.list(prestige)))
"""


def printing(result):
    return "; ".join(f"print({part.code})" for part in result.parts[1:] if isinstance(part, RCall))


@pytest.fixture(scope="module")
def runs():
    script, ours = [_ORACLE, _PUBLISHED], {}
    for seed in SEEDS:
        table, spec = random_case(seed)
        model, summary = fit_model(table, spec), analyse("summary", table, spec)
        ours[seed] = model, summary
        extras = f"text = capture.output({{{printing(summary)}}})"
        extras += ", limits = exact(confint(M1))" * (seed in PROFILED)
        script += [r_setup(table), fit_code(model), f"found$`{seed}` <- c(by_r(M1), list({extras}))"]
    return ours, r_json("\n".join(script), "found")


def assert_agrees(model, found):
    """R's optimisers leave about six digits. The script's own Newton steps must give ten."""
    errors = floats(found["se"])
    assert np.abs((model.coefficients - floats(found["b"])) / errors).max() < 1e-5
    assert model.std_errors == pytest.approx(errors, rel=1e-5, abs=0)
    assert model.aic == pytest.approx(floats(found["aic"])[0], rel=1e-11)
    script = found["script"]
    assert list(model.names) == script["names"]
    assert np.abs((model.coefficients - floats(script["b"])) / errors).max() < 1e-10
    assert model.std_errors == pytest.approx(floats(script["se"]), rel=1e-10, abs=0)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models(runs, seed):
    (model, summary), found = runs[0][seed], runs[1][str(seed)]
    assert_agrees(model, found)
    assert our_lines(summary) == found["text"]
    block = np.vstack([read_block(model.design, slice(0, 1)), np.ravel(model.design.offset())[:1]])
    chances = [each.values[0] for each in model.predict(block).values()]
    assert chances == pytest.approx(floats(found["fitted"]), abs=1e-6)
    if seed in PROFILED:
        limits = floats(found["limits"]).reshape(2, -1)
        assert np.abs((model.confidence_intervals() - limits) / model.std_errors).max() < 1e-8


@pytest.mark.parametrize(
    ("name", "spec", "coefficient", "error"),
    [
        ("chile", ModelSpec("vote ~ income + age + statusquo", kind="multinomial"), "N:statusquo", 0.132),
        ("prestige", ModelSpec("type ~ income + education", kind="ordinal"), "education", None),
    ],
)
def test_incomes_in_their_own_units(runs, name, spec, coefficient, error):
    found = runs[1][name]
    model = fit_model(table_of(**found["data"]), spec)
    assert_agrees(model, found)
    print(dict(zip(model.names, model.std_errors, strict=True)))
