# poly() for a variable with gaps, at which R's own stops. The polynomials are
# orthogonal over the values that are there, and a row with a gap gets NA.
poly_with_gaps <- function(x, degree = 1, raw = FALSE, coefs = NULL) {
  if (is.null(coefs) && !raw)
    coefs <- attr(stats::poly(x[is.finite(x)], degree = degree), "coefs")
  stats::poly(x, degree = degree, raw = raw, coefs = coefs)
}

# A statistic such as mean() that passes over gaps without being asked.
skipping_gaps <- function(statistic) {
  force(statistic)
  function(..., na.rm = TRUE) statistic(..., na.rm = na.rm)
}

# The ordinary least-squares problem that a model solves: its estimable columns
# X and its outcome y less any offset, both times w, the roots of the weights.
# Rows of weight zero are left out.
ordinary_problem <- function(model) {
  frame <- model.frame(model)
  y <- c(model.response(frame)) - if (is.null(model$offset)) 0 else model$offset
  w <- if (is.null(model$weights)) rep(1, length(y)) else sqrt(model$weights)
  X <- model.matrix(model)[w > 0, !is.na(coef(model)), drop = FALSE]
  list(X = w[w > 0] * X, y = unname(w * y)[w > 0], w = w[w > 0])
}

# The probabilities at the two ends of an interval, named as confint() does.
interval_tails <- function(level) {
  tails <- c(1 - level, 1 + level) / 2
  setNames(tails, paste(format(100 * tails, digits = 3, trim = TRUE), "%"))
}

# The residual standard error, with its own standard error and its chi-squared
# interval. Both hold only for normal errors.
sigma_interval <- function(model, level = 0.95) {
  df <- df.residual(model)
  ends <- sqrt(df / qchisq(interval_tails(level), df, lower.tail = FALSE))
  rbind(sigma = sigma(model) * c(Estimate = 1, "Std. Error" = 1 / sqrt(2 * df), ends))
}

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

# Standard errors, and percentile or BCa intervals, from bootstrap_refits().
bootstrap_intervals <- function(refits, level = 0.95, bca = FALSE, sigma = FALSE) {
  ends <- sapply(seq_along(refits$estimates), function(k) {
    draws <- refits$draws[, k]
    tails <- interval_tails(level)
    if (bca) {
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
