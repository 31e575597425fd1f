# The coefficients and sigma, refitted to resamples of the rows or of whole
# clusters (the name of a column of data). Resamples that lose rank are dropped.
bootstrap_refits <- function(model, times, clusters = NULL, data = NULL) {
  problem <- ordinary_problem(model)
  X <- problem$X
  y <- problem$y
  unit <- if (is.null(clusters)) seq_along(y) else paste(data[rownames(X), clusters])
  units <- split(seq_along(y), unit)
  refit <- function(rows) {
    fit <- lm.fit(X[rows, , drop = FALSE], y[rows], tol = model$qr$tol)
    c(coef(fit), sigma = sqrt(sum(fit$residuals^2) / fit$df.residual))
  }
  draws <- t(replicate(times, refit(unlist(sample(units, replace = TRUE)))))
  # Each unit's pull on each estimate, which BCa intervals need.
  whole <- lm.fit(X, y, tol = model$qr$tol)
  e <- whole$residuals
  pull <- cbind((X * e) %*% chol2inv(qr.R(whole$qr)), e^2 - mean(e^2))
  list(estimates = refit(seq_along(y)), draws = na.omit(draws), pull = rowsum(pull, unit))
}

# Clustered errors of a glm, from how far the estimates move, to first order,
# without each cluster (CR3). cluster names a column of the model's data.
vcov_jackknife <- function(model, cluster) {
  w <- sqrt(model$weights)
  X <- (w * model.matrix(model))[w > 0, !is.na(coef(model)), drop = FALSE]
  e <- (w * model$residuals)[w > 0]
  both <- qr(X, tol = 0)
  Q <- qr.Q(both)
  moves <- rbind(sapply(split(seq_along(e), paste(data_of(model)[rownames(X), cluster])), function(rows) {
    own <- eigen(crossprod(Q[rows, , drop = FALSE]), symmetric = TRUE)
    pull <- crossprod(Q[rows, , drop = FALSE] %*% own$vectors, e[rows])
    backsolve(qr.R(both), own$vectors %*% (pull / (1 - pmin(own$values, 0.9))))
  }))
  structure(tcrossprod(moves) * (1 - 1 / ncol(moves)), dimnames = list(colnames(X), colnames(X)))
}

# The data frame that a model was fitted to.
data_of <- function(model) eval(getCall(model)$data, environment(formula(model)))

# Where in its data frame are the rows that a model used.
rows_used <- function(model) {
  if (inherits(model, "nls")) return(curve_rows(model)$rows)
  rows <- match(rownames(model.frame(model)), rownames(data_of(model)))
  weights <- model.weights(model.frame(model))
  if (is.null(weights)) rows else rows[weights > 0]
}

# The offsets of a model's formula, as text.
offset_labels <- function(model) {
  whole <- terms(model)
  vapply(as.list(attr(whole, "variables"))[1 + attr(whole, "offset")], deparse1, "")
}

# A model fitted again to some rows of its data, which may repeat, and perhaps
# with only some of its terms.
refit_rows <- function(model, rows, labels = NULL) {
  call <- getCall(model)
  call$subset <- rows
  if (!is.null(labels) && isS4(model)) {
    call$formula <- with_fixed(model, c(attr(terms(model), "intercept"), labels))
  } else if (!is.null(labels)) {
    whole <- terms(model)
    call$formula <- reformulate(c(attr(whole, "intercept"), labels, offset_labels(model)), whole[[2]])
    call$start <- NULL
  }
  eval(call, environment(formula(model)))
}

# The estimable coefficients of any model as one vector, with polr's thresholds
# last and multinom's category by category.
all_coefficients <- function(model) {
  b <- coef(model)
  if (is.matrix(b)) b <- setNames(c(t(b)), t(outer(rownames(b), colnames(b), paste, sep = ":")))
  c(b[!is.na(b)], model$zeta)
}

# Resampled estimates, laid out as bootstrap_refits() has them. The jackknife, by
# refit(units), gives each unit's pull, which BCa intervals need.
with_pulls <- function(estimates, draws, units, refit) {
  groups <- sample(length(units)) %% 200
  without <- rbind(sapply(unique(groups), function(out) refit(units[groups != out])))
  list(estimates = c(estimates, sigma = 0), draws = na.omit(cbind(t(rbind(draws)), sigma = 0)),
       pull = cbind(t(rowMeans(without) - without), sigma = 0))
}

# The bootstrap of any model, by fitting it to each resample of its rows or clusters.
bootstrap_updates <- function(model, times, clusters = NULL, data = NULL) {
  rows <- rows_used(model)
  units <- split(rows, if (is.null(clusters)) seq_along(rows) else paste(data[rows, clusters]))
  estimates <- all_coefficients(model)
  refit <- function(units) tryCatch(all_coefficients(refit_rows(model, unlist(units)))[names(estimates)],
                                    error = function(e) estimates * NA)
  draws <- replicate(times, refit(sample(units, replace = TRUE)))
  with_pulls(estimates, draws, units, refit)
}

# Standard errors, and percentile or BCa intervals, from bootstrap_refits().
bootstrap_intervals <- function(refits, level = 0.95, bca = FALSE, sigma = FALSE) {
  ends <- sapply(seq_along(refits$estimates), function(k) {
    draws <- refits$draws[, k]
    tails <- interval_tails(level[min(k, length(level))])
    if (bca && sd(draws) > 0) {
      skew <- sum(refits$pull[, k]^3) / (6 * sum(refits$pull[, k]^2)^1.5)
      bias <- qnorm(mean(draws < refits$estimates[k]))
      z <- bias + qnorm(tails)
      tails <- pnorm(bias + z / (1 - skew * z))
    }
    quantile(draws, tails, names = FALSE)
  })
  table <- cbind(Estimate = refits$estimates, Boot.SE = apply(refits$draws, 2, sd),
                 lwr = ends[1, ], upr = ends[2, ])
  if (sigma) table else head(table, -1)
}

# Bootstrap intervals for positive quantities that follow from a curve's
# parameters. Their reciprocals pass smoothly through zero where a rate does.
bootstrap_derived <- function(refits, ..., level = 0.95, bca = FALSE) {
  b <- refits$estimates
  t(sapply(eval(substitute(alist(...))), function(code) {
    at <- function(rows) 1 / eval(code, setNames(as.data.frame(rows), names(b)))
    without <- at(t(b - t(refits$pull)))
    own <- list(estimates = at(t(b)), draws = cbind(at(refits$draws)), pull = cbind(mean(without) - without))
    ends <- bootstrap_intervals(own, level, bca, sigma = TRUE)[1, c("Estimate", "upr", "lwr")]
    setNames(1 / pmax(ends, 0), c("Estimate", "lwr", "upr"))
  }))
}

# Tests L b = values, by how many resamples lie as far from the estimates as
# the hypothesis does, in Mahalanobis distance.
bootstrap_test <- function(refits, L, values) {
  L <- cbind(L, sigma = 0)
  steps <- sweep(refits$draws, 2, refits$estimates) %*% t(L)
  # In standard deviations, so that no variable's unit matters.
  unit <- apply(steps, 2, sd)
  distance <- mahalanobis(c(values - L %*% refits$estimates) / unit, FALSE, cor(steps))
  as_far <- sum(mahalanobis(sweep(steps, 2, unit, "/"), FALSE, cor(steps)) >= distance)
  data.frame(Distance = distance, As.far = as_far, p.value = (1 + as_far) / (1 + nrow(steps)))
}

# The slopes of each mediator on x (a), and of the outcome on the mediators (b)
# and on x, with the mediators (c') and without (c). Subtracting a variable from
# a formula still leaves out the rows that lack it, so all share their rows.
mediation_paths <- function(model, x, mediators, tests = function(fit) coef(summary(fit))) {
  labels <- attr(terms(model), "term.labels")
  outcome <- deparse1(terms(model)[[2]], backtick = TRUE)
  without_mediators <- function(to) {
    right <- paste(c(paste(setdiff(labels, mediators), collapse = " + "), setdiff(c(outcome, mediators), to)),
                   collapse = " - ")
    call <- model$call
    call$formula <- as.formula(paste(to, "~", right), environment(terms(model)))
    eval(call, environment(terms(model)))
  }
  path <- function(path, fit, from, to) {
    found <- unclass(tests(fit))[fit$assign %in% match(from, attr(terms(fit), "term.labels")), , drop = FALSE]
    data.frame(path, from = rownames(found), to, Estimate = found[, 1], SE = found[, 2], t = found[, 3], p = found[, 4])
  }
  lines <- c(lapply(mediators, function(m) path("a", without_mediators(m), x, m)),
             lapply(mediators, function(m) path("b", model, m, outcome)),
             list(path("c' (direct)", model, x, outcome),
                  path("c (total)", without_mediators(outcome), x, outcome)))
  print(do.call(rbind, lines), digits = 3, row.names = FALSE)
}

# Total, direct and indirect (a times b) effects of x, with percentile intervals
# from resamples of the rows or of whole clusters.
mediation_effects <- function(model, x, mediators, times, level = 0.95, clusters = NULL, data = NULL) {
  problem <- ordinary_problem(model)
  X <- problem$X
  labels <- attr(terms(model), "term.labels")
  m <- match(match(mediators, labels), model$assign)
  xs <- colnames(X)[model$assign == match(x, labels)]
  effects <- function(units) {
    rows <- unlist(units)
    b <- coef(lm.fit(X[rows, ], problem$y[rows], tol = model$qr$tol))
    a <- cbind(coef(lm.fit(X[rows, -m], X[rows, m], tol = model$qr$tol)))
    ab <- t(a[xs, , drop = FALSE]) * b[m]
    c(rbind(b[xs] + colSums(ab), b[xs], if (length(m) > 1) colSums(ab), ab)) + 0 * sum(b)
  }
  units <- split(seq_len(nrow(X)), if (is.null(clusters)) seq_len(nrow(X)) else paste(data[rownames(X), clusters]))
  draws <- na.omit(t(replicate(times, effects(sample(units, replace = TRUE)))))
  ends <- t(apply(draws, 2, quantile, interval_tails(level)))
  effect <- c("Total", "Direct", paste("Indirect,", c(if (length(m) > 1) "all", gsub("`", "", mediators))))
  print(data.frame(x = rep(xs, each = length(effect)), effect, Estimate = effects(units), Boot.SE = apply(draws, 2, sd),
                   lwr = ends[, 1], upr = ends[, 2]), digits = 3, row.names = FALSE)
}

# Skewness and kurtosis, with percentile intervals from resampling the values.
shape_intervals <- function(x, times, level = 0.95) {
  shape <- function(x) {
    z <- (x - mean(x)) / sqrt(mean((x - mean(x))^2))
    c(skewness = mean(z^3), kurtosis = mean(z^4))
  }
  draws <- replicate(times, shape(sample(x, replace = TRUE)))
  ends <- apply(draws, 1, quantile, interval_tails(level), na.rm = TRUE)
  round(cbind(Estimate = shape(x), lwr = ends[1, ], upr = ends[2, ], "If normal" = c(0, 3)), 3)
}

# The mean R-squared, plain and adjusted, as columns of uniform noise are added
# to a model one by one.
noise_r_squared <- function(model, columns, times) {
  problem <- ordinary_problem(model)
  n <- length(problem$y)
  intercept <- attr(terms(model), "intercept")
  total <- sum(qr.resid(qr(problem$X[, intercept]), problem$y)^2)
  k <- 0:columns
  unexplained <- rowMeans(replicate(times, {
    noise <- problem$w * matrix(runif(n * columns), n)
    effects <- qr.qty(qr(cbind(problem$X, noise), tol = model$qr$tol), problem$y)
    # What is left after j columns is the sum of the later squared effects.
    rev(cumsum(rev(effects^2)))[model$rank + k + 1] / total
  }))
  adjusted <- 1 - unexplained * (n - intercept) / (n - model$rank - k)
  round(data.frame(k, R2 = 1 - unexplained, adjusted), 4)
}

# Fits y ~ x1 + x2 to many samples in which the mean of y is truth(x1, x2), and
# sets the mean and spread of each estimate beside its target.
repeated_samples <- function(truth, target, noise, n, times, x1_range, x2_share) {
  estimates <- replicate(times, {
    x1 <- runif(n, 0, x1_range)
    x2 <- rbinom(n, 1, x2_share)
    y <- truth(x1, x2) + rnorm(n, 0, noise)
    coef(lm(y ~ x1 + x2))
  })
  estimates <- estimates[, !is.na(estimates["x2", ])]
  round(cbind(target, Mean = rowMeans(estimates), SD = apply(estimates, 1, sd)), 3)
}

# How often adjusted R-squared or F is as large as the model's when the outcome
# is shuffled, or drawn with replacement, so that no predictor can matter.
null_test <- function(model, times, statistic = "adj-r2", replace = FALSE) {
  problem <- ordinary_problem(model)
  full <- qr(problem$X, tol = model$qr$tol)
  null <- qr(problem$w)
  y <- qr.resid(null, problem$y)
  measure <- function(y) {
    rss <- sum(qr.resid(full, y)^2)
    tss <- sum(qr.resid(null, y)^2)
    df <- df.residual(model)
    if (statistic == "F") (tss - rss) / (model$rank - 1) / (rss / df) else 1 - rss / tss * (length(y) - 1) / df
  }
  draws <- replicate(times, measure(sample(y, replace = replace)))
  as_large <- sum(draws >= measure(y) - 1e-9, na.rm = TRUE)
  data.frame(Observed = measure(y), Null.mean = mean(draws, na.rm = TRUE),
             Null.95 = quantile(draws, 0.95, na.rm = TRUE, names = FALSE), As.large = as_large,
             Resamples = times, p.value = (1 + as_large) / (1 + times))
}
