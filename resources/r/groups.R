# An optimiser for lme4 that has no bounds to stick at. A column of the
# covariance's factor may change its sign freely, and is turned back at the end.
unbounded <- function(par, fn, lower, upper, control) {
  found <- minqa::bobyqa(par, fn, control = list(rhobeg = 0.2, rhoend = 1e-11, maxfun = 1e6))
  theta <- seq_along(environment(fn)$pp$theta)
  signs <- ifelse(found$par[lower == 0] < 0, -1, 1)[cumsum(lower[theta] == 0)]
  list(par = replace(found$par, theta, found$par[theta] * signs), fval = found$fval, conv = 0)
}

# Settings under which lmer converges fully, and keeps its remarks to itself.
lmer_fully <- function() {
  lme4::lmerControl(optimizer = unbounded, calc.derivs = FALSE, restart_edge = FALSE,
    check.conv.singular = "ignore", check.scaleX = "ignore", check.rankX = "silent.drop.cols")
}

# unbounded() for glmer. Its deviance uses the weights of the last inner step
# but one, and so has tiny jumps, which can put standard errors out by several
# percent. Running the inner iteration twice removes them.
unbounded_smoothly <- function(par, fn, lower, upper, control) {
  inner <- environment(fn)
  once <- inner$pwrssUpdate
  if (length(par) > length(inner$pp$theta)) inner$pwrssUpdate <- function(...) { once(...); once(...) }
  unbounded(par, fn, lower, upper, control)
}

# Settings under which glmer converges fully, in its inner iteration too.
glmer_fully <- function() {
  lme4::glmerControl(optimizer = unbounded_smoothly, tolPwrss = 1e-13,
    check.conv.singular = "ignore", check.conv.grad = "ignore", check.conv.hess = "ignore",
    check.scaleX = "ignore", check.rankX = "silent.drop.cols")
}

# The tests of a mixed model's fixed effects, each with its own df.
fixed_tests <- function(model) if (lme4::isLMM(model)) coef(summary(model)) else few_group_tests(model)

# Intervals for the fixed effects of a mixed model, on each one's own df.
fixed_intervals <- function(model, level = 0.95) {
  tests <- fixed_tests(model)
  ends <- tests[, 1] + outer(tests[, 2] * qt((1 + level) / 2, tests[, "df"]), c(-1, 1))
  every <- names(lme4::fixef(model, add.dropped = TRUE))
  matrix(ends[match(every, rownames(tests)), ], ncol = 2, dimnames = list(every, names(interval_tails(level))))
}

# Nakagawa's marginal and conditional R-squared, and the groups' share of what
# the predictors leave.
variance_shares <- function(model) {
  fixed <- var(drop(lme4::getME(model, "X") %*% lme4::fixef(model)))
  random <- sum((lme4::getME(model, "Lambdat") %*% lme4::getME(model, "Zt"))^2) * sigma(model)^2 / nobs(model)
  residual <- switch(family(model)$family, gaussian = sigma(model)^2 * mean(1 / weights(model)),
    binomial = pi^2 / 3, poisson = log1p(1 / weighted.mean(lme4::getME(model, "y"), weights(model))))
  round(c(R2m = fixed, R2c = fixed + random, ICC = random) / (c(fixed, fixed, 0) + random + residual), 4)
}

# A mixed model's log-likelihood, with the constants that glmer leaves out
# under quadrature.
whole_log_likelihood <- function(model) {
  if (!inherits(model, "glmerMod") || model@devcomp$dims[["nAGQ"]] <= 1) return(logLik(model))
  logLik(model) - (model@resp$aic() - model@resp$resDev()) / 2
}

# Likelihood-ratio tests of a mixed model against those with only these random
# terms. One variance at zero is at the end of its range, which halves the df.
random_term_tests <- function(model, smaller) {
  is_linear <- lme4::isLMM(model)
  test <- function(left) {
    call <- getCall(model)
    call$formula <- lme4::nobars(formula(model))
    call$subset <- match(rownames(model.frame(model)), rownames(data_of(model)))
    call[intersect(names(call), c("start", "nAGQ", if (left == "") c("REML", "control")))] <- NULL
    if (left == "") call[[1]] <- if (is_linear) quote(lm) else quote(glm)
    else call$formula[[3]] <- call("+", call$formula[[3]], str2lang(left))
    fit <- eval(call, environment(formula(model)))
    less <- if (left == "" && is_linear) logLik(fit, REML = lme4::isREML(model)) else logLik(fit)
    gain <- max(2 * (whole_log_likelihood(model) - less), 0)
    df <- attr(logLik(model), "df") - attr(less, "df")
    lost <- sum(lengths(model@cnms)) - if (left == "") 0 else sum(lengths(fit@cnms))
    p <- if (gain < 1e-8) 1 else mean(pchisq(gain, c(df, df - (lost == 1)), lower.tail = FALSE))
    c(logLik = less, LRT = gain * (gain >= 1e-8), Df = df, "Pr(>Chisq)" = p)
  }
  structure(data.frame(t(sapply(smaller, test)), check.names = FALSE), class = c("anova", "data.frame"))
}

# A mixed model's deviance, or REML criterion, as a function of its standard
# deviations and correlations, and then sigma or the fixed effects.
natural_deviance <- function(model) {
  widths <- lengths(model@cnms)
  owner <- rep(seq_along(widths), choose(widths + 1, 2))
  deviance <- update(model, devFunOnly = TRUE)
  factor_of <- function(values, width) {
    R <- diag(width)
    R[lower.tri(R)] <- values[-seq_len(width)]
    L <- values[seq_len(width)] * t(chol((R + t(R)) * (1 - 1e-12) - diag(1 - 2e-12, width)))
    L[lower.tri(L, diag = TRUE)]
  }
  function(values) tryCatch(error = function(e) Inf, {
    rest <- values[-seq_along(owner)]
    theta <- unlist(Map(factor_of, split(values[seq_along(owner)], owner), widths))
    if (!lme4::isLMM(model)) return(deviance(c(theta, rest)))
    # After one undefined value, lme4's function would give no other.
    if (!all(is.finite(theta / rest))) return(Inf)
    profiled <- deviance(theta / rest)
    df <- nobs(model) - lme4::isREML(model) * length(lme4::fixef(model))
    share <- with(environment(deviance), resp$wrss() + pp$sqrL(1)) / df / rest^2
    profiled + df * (share - 1 - log(share))
  })
}

# Intervals for a mixed model's standard deviations and correlations. They
# profile the criterion that it was fitted by, where confint always takes ML.
variance_intervals <- function(model, level = 0.95, profile = TRUE) {
  found <- as.data.frame(lme4::VarCorr(model))
  is_cor <- !is.na(found$var2)
  best <- c(ifelse(is.na(found$sdcor), 0, found$sdcor), if (!lme4::isLMM(model)) lme4::fixef(model))
  extra <- rep(1, length(best) - nrow(found))
  low <- c(ifelse(is_cor, -1, 0), -Inf * extra)
  high <- c(ifelse(is_cor, 1, Inf), Inf * extra)
  size <- c(ifelse(is_cor, 1, pmax(found$sdcor, sigma(model) * (found$sdcor == 0))), extra)
  deviance <- natural_deviance(model)
  most <- deviance(best) + qchisq(level, 1)
  limit <- function(j, side) {
    excess <- function(value) {
      held <- function(others) deviance(append(others, value, j - 1))
      start <- pmin(pmax(best, low + size / 100), high - size / 100)
      nlminb(start[-j], held, scale = 1 / size[-j], lower = low[-j], upper = high[-j])$objective - most
    }
    end <- if (side < 0) low[j] + 1e-3 * size[j] * (found$grp[j] == "Residual") else high[j]
    for (step in size[j] * 2^(-2:12)) {
      far <- if (side < 0) max(best[j] - step, end) else min(best[j] + step, end)
      if (excess(far) > 0) return(uniroot(excess, sort(c(best[j], far)), tol = 1e-7 * size[j])$root)
      if (far == end) break
    }
    end
  }
  if (!profile) {
    free <- c(found$sdcor != 0 & abs(found$sdcor * is_cor) < 1, extra > 0) %in% TRUE
    kinds <- c(ifelse(is_cor, "cor", "sd"), rep("fixed", length(extra)))
    back <- function(z) ifelse(kinds == "cor", tanh(z), ifelse(kinds == "sd", exp(z), z))
    z <- suppressWarnings(ifelse(kinds == "cor", atanh(best), ifelse(kinds == "sd", log(best), best)))
    hessian <- optimHess(z[free], function(moved) deviance(back(replace(z, free, moved))))
    margins <- replace(z * NA, free, sqrt(2 * qchisq(level, 1) * diag(solve(hessian))))
    limit <- function(j, side) back(z + side * margins)[j]
  }
  ends <- outer(seq_len(nrow(found)), c(-1, 1), Vectorize(limit))
  labels <- paste0(ifelse(is_cor, paste0("cor_", found$var2, "."), "sd_"), found$var1, "|", found$grp)
  print(matrix(c(found$sdcor, ends), ncol = 3, dimnames = list(
    ifelse(is.na(found$var1), "sigma", labels), c("estimate", names(interval_tails(level))))), digits = 4)
}

# Type II F tests of a mixed model that do not depend on where a number is zero.
# lmerTest's test a factor only there, if the two interact.
type_2_tests <- function(model) {
  X <- lme4::getME(model, "X")
  inside <- margins_of(model)
  test <- function(term) {
    place <- ifelse(attr(X, "assign") == term, 1, 2 * attr(X, "assign") %in% which(inside[term, ]))
    R <- qr.R(qr(X[, order(place)], tol = 0))
    L <- (R / diag(R))[sort(place) == 1, order(order(place)), drop = FALSE]
    lmerTest::contestMD(model, if (any(place == 2)) L else diag(ncol(X))[place == 1, , drop = FALSE])
  }
  found <- do.call(rbind, lapply(setNames(seq_len(ncol(inside)), colnames(inside)), test))
  structure(found, class = c("anova", "data.frame"),
    heading = "Type II Analysis of Variance Table with Satterthwaite's method")
}

# A mixed model's fixed part as an lm or glm, which predicts for a typical group.
# With `given`, the groups' effects are in its offset, and residuals are the model's.
typical_group <- function(model, given = FALSE) {
  call <- getCall(model)
  call$formula <- lme4::nobars(formula(model))
  call$subset <- rows_used(model)
  call[intersect(names(call), c("start", "nAGQ", "REML", "control"))] <- NULL
  call[[1]] <- if (lme4::isLMM(model)) quote(lm) else quote(glm)
  plain <- suppressWarnings(eval(call, environment(formula(model))))
  plain$coefficients[] <- lme4::fixef(model, add.dropped = TRUE)
  if (given) {
    plain$residuals[] <- residuals(model, "response")
    plain$fitted.values[] <- fitted(model)
    return(plain)
  }
  plain$mixed <- model
  structure(plain, class = c("typical_group", class(plain)))
}
vcov.typical_group <- function(object, ...) {
  if (lme4::isLMM(object$mixed)) as.matrix(vcov(object$mixed)) else few_groups(object$mixed)$vcov
}
emm_basis.typical_group <- function(object, ...) {
  basis <- emmeans::emm_basis(structure(object, class = class(object)[-1]), ...)
  basis$V <- vcov(object)
  basis$dfargs <- list(df = df_finder(object$mixed))
  basis$dffun <- function(k, dfargs) dfargs$df(k)
  basis
}

# A mixed model as an lm or glm in which the groups' effects are known.
given_groups <- function(model) typical_group(model, given = TRUE)

# A function that gives the df of one combination of a mixed model's coefficients.
df_finder <- function(model) {
  if (!lme4::isLMM(model)) return(few_groups(model)$df)
  function(l) if (anyNA(l) || all(l == 0)) Inf else lmerTest::contest1D(model, l)$df
}

# The df of several, one in each row of L.
df_of <- function(model, L) apply(L, 1, df_finder(model))

# summary() of a glmer fit, with the likelihood's constants, which it leaves out
# under quadrature. Without them its AIC could not be set beside any other.
summary_in_full <- function(model) {
  found <- summary(model)
  whole <- whole_log_likelihood(model)
  found$AICtab[1:4] <- c(AIC(whole), BIC(whole), whole, -2 * whole)
  found
}

# The fixed effects of a mixed model, with broom's columns.
tidy_fixed <- function(model, level = 0.95) {
  tests <- fixed_tests(model)
  if (all(is.infinite(tests[, "df"]))) tests <- tests[, -3, drop = FALSE]
  limits <- fixed_intervals(model, level)
  tests <- tests[match(rownames(limits), rownames(tests)), , drop = FALSE]
  dimnames(tests) <- list(NULL, c("estimate", "std.error", if (ncol(tests) == 5) "df", "statistic", "p.value"))
  tibble::as_tibble(data.frame(term = rownames(limits), tests, conf.low = limits[, 1], conf.high = limits[, 2]))
}

# A mixed model's formula with other fixed terms, given as text.
with_fixed <- function(model, labels) {
  bars <- sprintf("(%s)", sapply(lme4::findbars(formula(model)), deparse1))
  reformulate(c(labels, offset_labels(model), bars), formula(model)[[2]], env = environment(formula(model)))
}

# The deviance and rank of a mixed model that has only some of its columns.
mixed_deviance_with <- function(model, columns) {
  call <- getCall(model)
  X <- lme4::getME(model, "X")[, columns, drop = FALSE]
  call$subset <- rows_used(model)
  call$data <- data_of(model)
  if (ncol(X)) call$data$.X <- (qr.Q(qr(X)) * sqrt(nrow(X)))[match(seq_len(nrow(call$data)), call$subset), ]
  call$formula <- with_fixed(model, c("0", if (ncol(X)) ".X"))
  call$contrasts <- NULL
  c(-2 * whole_log_likelihood(eval(call, environment(formula(model)))), ncol(X))
}

# AIC, BIC and likelihood-ratio tests of models that may have groups. Those are
# first fitted again with the settings in `...`. One variance at zero is at the
# end of its range, which mixes two chi-squared distributions.
likelihood_table <- function(models, ..., nested = TRUE) {
  likelihoods <- lapply(models, function(model) {
    if (!inherits(model, "merMod") || !...length()) return(whole_log_likelihood(model))
    whole_log_likelihood(eval(as.call(modifyList(as.list(getCall(model)), list(...))), environment(formula(model))))
  })
  table <- data.frame(npar = sapply(likelihoods, attr, "df"), AIC = sapply(likelihoods, AIC),
                      BIC = sapply(likelihoods, BIC), logLik = sapply(likelihoods, c))
  if (nested) {
    variances <- sapply(models, function(model) if (inherits(model, "merMod")) sum(lengths(model@cnms)) else 0)
    gain <- 2 * diff(table$logLik)
    gain[gain < 1e-8] <- 0
    df <- diff(table$npar)
    p <- (pchisq(gain, df, lower.tail = FALSE) + pchisq(gain, df - (diff(variances) == 1), lower.tail = FALSE)) / 2
    table[c("Chisq", "Df", "Pr(>Chisq)")] <- rbind(NA, cbind(gain, df, ifelse(gain > 0, p, 1)))
  }
  structure(table, class = c("anova", "data.frame"))
}

# F tests of the terms that some of a list of mixed models add to the one before.
added_term_tests <- function(models, places) {
  tests <- lapply(setNames(places, names(models)[places]), function(place) {
    large <- models[[place]]
    added <- which(!labels(terms(large)) %in% labels(terms(models[[place - 1]])))
    term <- attr(lme4::getME(large, "X"), "assign")
    L <- diag(length(term))[term %in% added, , drop = FALSE]
    if (lme4::isLMM(large)) lmerTest::contestMD(large, L, eps = 0)[3:6] else few_group_f(large, L)
  })
  structure(do.call(rbind, lapply(tests, as.data.frame)), class = c("anova", "data.frame"))
}

# The root mean squared error of each model for a typical group: on its own rows,
# and on whole groups that are left out, one at a time and in folds.
group_errors <- function(models, groups, folds, seed) {
  t(sapply(models, function(model) {
    rows <- rows_used(model)
    data <- data_of(model)
    typical <- function(fit) if (inherits(fit, "merMod")) typical_group(fit) else fit
    whole <- typical(model)
    w <- if (inherits(whole, "glm")) whole$prior.weights else if (is.null(whole$weights)) 1 + 0 * rows else whole$weights
    y <- (if (inherits(whole, "glm")) whole$y else model.response(model.frame(whole)))[w > 0]
    w <- w[w > 0]
    squares <- function(fit, out) sum(w[out] * (y[out] - responses_for(fit, data)(coef(fit))[rows[out]])^2)
    group <- group_numbers(data[rows, groups, drop = FALSE])
    held_out <- function(fold) tryCatch(error = function(e) NA, sum(sapply(split(seq_along(rows), fold),
      function(out) squares(typical(refit_rows(model, rows[-out])), out))))
    CV.RMSE <- held_out(deal_folds(max(group), folds, seed)[group])
    LOO.RMSE <- if (max(group) <= folds) CV.RMSE else if (max(group) > 30) NA else held_out(group)
    sqrt(c(RMSE = squares(whole, seq_along(rows)), LOO.RMSE = LOO.RMSE, CV.RMSE = CV.RMSE) / sum(w))
  }))
}

# The bootstrap of a mixed model. Its largest groups are drawn whole, and each
# copy counts as a group of its own; or else outcomes are simulated from it.
bootstrap_groups <- function(model, times, simulated = FALSE) {
  factors <- lme4::getME(model, "flist")
  units <- split(rows_used(model), factors[[which.min(sapply(factors, nlevels))]])
  estimates <- lme4::fixef(model)
  attempt <- function(fit) tryCatch(lme4::fixef(fit)[names(estimates)], error = function(e) estimates * NA)
  outcome <- function() {
    if (!lme4::isLMM(model)) return(simulate(model)[[1]])
    effects <- lme4::getME(model, "Z") %*% (lme4::getME(model, "Lambda") %*% rnorm(lme4::getME(model, "q")))
    predict(model, re.form = NA) + sigma(model) * (as.vector(effects) + rnorm(nobs(model)) / sqrt(weights(model)))
  }
  on <- function(units, y = NULL) attempt({
    call <- getCall(model)
    call[[1]] <- if (lme4::isLMM(model)) quote(lme4::lFormula) else quote(lme4::glFormula)
    call$subset <- unlist(units)
    call$start <- call$nAGQ <- NULL
    parts <- eval(call, environment(formula(model)))
    if (!is.null(y)) parts$fr[[1]] <- y
    # The fixed columns stay as they are, and only the groups are told apart.
    frame <- parts$fr
    bars <- lme4::findbars(formula(model))
    for (name in unique(unlist(lapply(bars, function(bar) all.vars(bar[[3]])))))
      frame[[name]] <- factor(paste(frame[[name]], if (simulated) "" else rep(seq_along(units), lengths(units))))
    parts$reTrms <- lme4::mkReTrms(bars, frame)
    deviance <- do.call(if (lme4::isLMM(model)) lme4::mkLmerDevfun else lme4::mkGlmerDevfun, parts,
                        envir = asNamespace("lme4"))
    best <- if (lme4::isLMM(model)) lme4::optimizeLmer(deviance, calc.derivs = FALSE) else {
      lme4::optimizeGlmer(deviance, calc.derivs = FALSE)
      deviance <- lme4::updateGlmerDevfun(deviance, parts$reTrms, nAGQ = model@devcomp$dims[["nAGQ"]])
      lme4::optimizeGlmer(deviance, stage = 2, calc.derivs = FALSE)
    }
    lme4::mkMerMod(environment(deviance), best, parts$reTrms, parts$fr, getCall(model))
  })
  draw <- function() if (simulated) on(list(rows_used(model)), outcome()) else on(sample(units, replace = TRUE))
  draws <- suppressWarnings(replicate(times, draw()))
  suppressWarnings(with_pulls(estimates, draws, units, on))
}

# Predictions of typical_group(model), plus the effects of any groups in `newdata`
# that the model has seen, with their uncertainty. The prediction interval takes
# other groups as new. For chances and counts it is for a new group's mean.
predict_groups <- function(typical, newdata, interval, level = 0.95, weights = 1) {
  model <- typical$mixed
  design <- design_for(typical, newdata)
  X <- design$X[, !is.na(coef(typical)), drop = FALSE]
  data <- data_of(model)[rows_used(model), , drop = FALSE]
  bars <- lme4::findbars(formula(model))
  key <- function(rows, names) do.call(paste, unname(rows[names]))
  given <- function(names) if (all(names %in% names(newdata))) match(key(newdata, names), key(data, names)) else rep(NA_integer_, nrow(X))
  namings <- lapply(bars, function(bar) all.vars(bar[[3]]))
  Zt <- matrix(0, lme4::getME(model, "q"), nrow(X))
  new <- 0
  free <- seq_along(bars)
  for (k in seq_along(model@cnms)) {
    effects <- function(bar) {
      seen <- model.frame(as.formula(call("~", bar[[2]])), data, drop.unused.levels = TRUE)
      rows <- model.frame(terms(seen), newdata, na.action = na.pass, xlev = .getXlevels(terms(seen), seen))
      model.matrix(terms(rows), rows)
    }
    own <- Find(function(j) deparse1(bars[[j]][[3]]) == names(model@cnms)[k] &&
                  identical(colnames(effects(bars[[j]])), model@cnms[[k]]), free)
    free <- setdiff(free, own)
    z <- effects(bars[[own]])
    group <- model@flist[[names(model@cnms)[k]]]
    code <- as.integer(group)[given(namings[[own]])]
    # A known group tells which groups it lies within.
    for (names in namings) if (!anyDuplicated(unique(data.frame(key(data, names), group))[[1]]))
      code <- ifelse(is.na(code), as.integer(group)[given(names)], code)
    for (row in which(!is.na(code))) Zt[model@Gp[k] + (code[row] - 1) * ncol(z) + seq_len(ncol(z)), row] <- z[row, ]
    new <- new + is.na(code) * rowSums(z %*% lme4::VarCorr(model)[[k]] * z)
  }
  L <- lme4::getME(model, "L")
  own <- as.matrix(Matrix::solve(L, Matrix::solve(L, lme4::getME(model, "Lambdat") %*% Zt, system = "P"), system = "L"))
  left <- X - crossprod(own, lme4::getME(model, "RZX"))
  variance <- rowSums(left %*% vcov(typical) * left) + sigma(model)^2 * colSums(own^2)
  if (interval == "prediction") variance <- variance + new + lme4::isLMM(model) * sigma(model)^2 / weights
  fit <- c(X %*% lme4::fixef(model) + crossprod(Zt, as.vector(lme4::getME(model, "b")))) + design$offset
  ends <- fit + (sqrt(variance) * qt((1 + level) / 2, df_of(model, X))) %o% c(fit = 0, lwr = -1, upr = 1)
  replace(ends, TRUE, family(model)$linkinv(ends))
}

# A panel for each group of a mixed model, with its rows and its fitted values.
plot_groups <- function(model, across, groups) {
  data <- data_of(model)[rows_used(model), , drop = FALSE]
  points <- data.frame(x = data[[across]], y = lme4::getME(model, "y"), fit = fitted(model),
                       group = interaction(data[groups], drop = TRUE))
  lattice::xyplot(y + fit ~ x | group, points[order(points$x), ], type = c("p", "l"), distribute.type = TRUE, xlab = across)
}
