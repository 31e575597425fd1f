"""Ordinal and multinomial models against `polr` and `multinom`, rescaled and tightened, in one R process."""

import numpy as np
import pytest

from regdesk.engine.blocks import read_block
from regdesk.engine.categorical.brant import slopes_by_cut
from regdesk.models.kinds import fit_model
from regdesk.models.r_code import fit_code
from regdesk.results.result import RCall
from tests.helpers.categories import random_case
from tests.helpers.models import analyse, fit, table_of
from tests.helpers.oracle import floats, r_json
from tests.helpers.r_output import our_lines, r_setup

SEEDS = range(80)
PROFILED = range(0, 80, 7)
BRANT = range(0, 18, 2)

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
    tight <- ordinal::clm(if (p) y ~ Z + offset(o) else y ~ offset(o), weights = w,
                          gradTol = 1e-11, relTol = 1e-12)
    order <- c(k + seq_len(p), seq_len(k))
    close <- list(b = coef(tight)[order], V = vcov(tight)[order, order])
    map <- diag(p + k)
    map[, seq_len(p)] <- rbind(back[-1, -1, drop = FALSE], -back[rep(1, k), -1, drop = FALSE])
  } else {
    fit <- nnet::multinom(y ~ 0 + Z, weights = w, Hess = TRUE, reltol = 1e-16, maxit = 1000, trace = FALSE)
    b <- c(t(coef(fit)))
    map <- diag(k) %x% back
    # One Newton step from where R stopped, and R's exact Hessian there.
    score <- crossprod(Z, w * (outer(as.integer(y), 1 + seq_len(k), "==") - fitted(fit)[, -1]))
    stepped <- matrix(b + vcov(fit) %*% c(score), ncol = k)
    tight <- nnet::multinom(y ~ 0 + Z, weights = w, Wts = c(rbind(0, cbind(0, stepped))), maxit = 0,
                            Hess = TRUE, trace = FALSE)
    close <- list(b = c(stepped), V = vcov(tight))
  }
  mapped <- function(b, V) list(b = exact(map %*% b), se = exact(sqrt(diag(map %*% V %*% t(map)))))
  list(plain = mapped(b, vcov(fit)), tight = mapped(close$b, close$V), aic = exact(AIC(fit)),
       fitted = exact(fitted(fit)[1, ]), names = names(coef(M)),
       script = list(b = exact(coef(M)), se = exact(sqrt(diag(vcov(M))))))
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
    return ", ".join(part.code for part in result.parts[1:] if isinstance(part, RCall))


@pytest.fixture(scope="module")
def runs():
    script, ours = [_ORACLE, _PUBLISHED], {}
    for seed in SEEDS:
        table, spec = random_case(seed)
        model, summary = fit_model(table, spec), analyse("summary", table, spec)
        ours[seed] = model, summary
        extras = f"text = capture.output({printing(summary)})"
        extras += ", limits = exact(confint(M1))" * (seed in PROFILED)
        extras += ", brant = exact(brant_test(M1, seq_along(M1$lev[-1])))" * (seed in BRANT)
        script += [r_setup(table), fit_code(model), f"found$`{seed}` <- c(by_r(M1), list({extras}))"]
    return ours, r_json("\n".join(script), "found")


def assert_agrees(model, found):
    """`polr` and `multinom` leave five digits or more. `clm`, a last step and the script must give ten."""
    for source, tolerance in {"plain": 1e-5, "tight": 1e-10, "script": 1e-10}.items():
        estimates, errors = floats(found[source]["b"]), floats(found[source]["se"])
        assert np.abs((model.coefficients - estimates) / errors).max() < tolerance, source
        assert model.std_errors == pytest.approx(errors, rel=tolerance, abs=0), source
    assert model.aic == pytest.approx(floats(found["aic"])[0], rel=1e-11)
    assert list(model.names) == found["names"]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models(runs, seed):
    (model, summary), found = runs[0][seed], runs[1][str(seed)]
    assert_agrees(model, found)
    assert our_lines(summary) == found["text"]
    block = np.vstack([read_block(model.design, slice(0, 1)), np.ravel(model.design.offset())[:1]])
    chances = [each.values[0] for each in model.predict(block).values()]
    assert chances == pytest.approx(floats(found["fitted"]), abs=1e-6)
    if seed in BRANT:
        assert slopes_by_cut(model.maximum).test() == pytest.approx(floats(found["brant"])[:2], rel=1e-7)
    if seed in PROFILED:
        limits = floats(found["limits"]).reshape(2, -1)
        assert np.abs((model.confidence_intervals() - limits) / model.std_errors).max() < 1e-8


@pytest.mark.parametrize(
    ("name", "formula", "kind"),
    [
        ("chile", "vote ~ income + age + statusquo", "multinomial"),
        ("prestige", "type ~ income + education", "ordinal"),
    ],
)
def test_incomes_in_their_own_units(runs, name, formula, kind):
    found = runs[1][name]
    assert_agrees(fit(table_of(**found["data"]), formula, kind=kind), found)
