# For each row, the value that is named after its group.
by_level <- function(group, ...) unname(c(...)[paste(group)])

# The curve of an nls fit for some rows, as a function of its parameters.
curve_for <- function(model, data) {
  function(b) c(eval(formula(model)[[3]], c(as.list(b), data), environment(formula(model))))
}

# The rows that an nls fit used, with their outcomes and the roots of their weights.
curve_rows <- function(model) {
  data <- eval(model$call$data, environment(formula(model)))
  of <- function(code, otherwise) if (is.null(code)) rep(otherwise, nrow(data)) else eval(code, data)
  y <- of(formula(model)[[2]])
  w <- of(model$call$weights, 1)
  inputs <- data[intersect(all.vars(formula(model)), names(data))]
  used <- which(complete.cases(inputs, y, curve_for(model, data)(coef(model))) & w > 0 & of(model$call$subset, TRUE))
  list(rows = used, data = data[used, , drop = FALSE], y = y[used], root = sqrt(w[used]))
}

# nls for a curve whose parameters the data cannot all determine. It would stop
# at a singular gradient, so this keeps the fit that it is given.
undetermined_nls <- function(formula, data, start, ...) {
  environment(formula) <- parent.frame()
  structure(list(call = match.call(), formula = formula, coefficients = start), class = "undetermined_nls")
}
summary.undetermined_nls <- function(object, ...) {
  cat("The data cannot determine every parameter. The search ended at:\n")
  coef(object)
}

# Least squares by Levenberg-Marquardt, for residuals(b), moving the free parameters.
curve_descent <- function(residuals, b, free, lower, upper) {
  r <- suppressWarnings(residuals(b))
  damping <- 1e-3
  for (step in seq_len(200 * (length(free) > 0 && all(is.finite(r))))) {
    J <- -curve_slopes(residuals, b)[, free, drop = FALSE]
    slope <- colSums(J * r)
    J[, (b[free] <= lower[free] & slope < 0) | (b[free] >= upper[free] & slope > 0)] <- 0
    if (!all(is.finite(J))) break
    size <- sqrt(colSums(J^2)) + 1e-300
    move <- qr.solve(rbind(t(t(J) / size), diag(sqrt(damping), length(free))), c(r, 0 * free), tol = 0) / size
    tried <- pmin(pmax(replace(b, free, b[free] + move), lower), upper)
    new <- suppressWarnings(residuals(tried))
    gain <- sum(r^2) - sum(new^2)
    if (isTRUE(gain > 0)) { b <- tried; r <- new }
    damping <- if (isTRUE(gain > 0)) damping / 10 else damping * 10
    if (isTRUE(abs(gain) < 1e-14 * sum(r^2)) || damping > 1e8) break
  }
  list(b = b, squares = if (all(is.finite(r))) sum(r^2) else Inf)
}

# The profile intervals of an nls fit, found as roots where confint()
# interpolates or fails. One that has no end reaches 0 or infinity.
curve_limits <- function(model, level = 0.95) {
  problem <- curve_problem(model)
  b <- coef(model)
  residuals <- problem$residuals
  bounds <- cbind(problem$lower, problem$upper)
  df <- problem$n - length(b)
  least <- sum(residuals(b)^2)
  critical <- qt((1 + level) / 2, df)
  errors <- if (inherits(model, "nls")) sqrt(diag(vcov(model))) else abs(b) / 10
  limit <- function(j, side) {
    if (!df || least < 1e-18 * with(curve_rows(model), sum((root * y)^2))) return(NA)
    inside <- b
    excess <- function(value) {
      found <- curve_descent(residuals, replace(inside, j, value), seq_along(b)[-j], bounds[, 1], bounds[, 2])
      over <- sqrt(max(min(found$squares / least, 1e6) - 1, 0) * df) - critical
      if (over < 0) inside <<- found$b
      over
    }
    end <- bounds[j, (side + 3) / 2]
    for (step in min(errors[j], abs(b[j]) / 4 + errors[j] / 100) * 1.5^(0:60)) {
      near <- inside[j]
      far <- if (side * (near + side * step - end) > 0) end else near + side * step
      if (excess(far) >= 0) return(uniroot(excess, sort(c(near, far)), tol = 1e-9 * step)$root)
      if (far == end) break
    }
    end
  }
  `dimnames<-`(outer(seq_along(b), c(-1, 1), Vectorize(limit)), list(names(b), names(interval_tails(level))))
}

# Positive quantities that follow from a curve's parameters. One that rests on a
# single parameter takes that one's profile interval; for another, the interval
# comes from the delta method for its logarithm.
derived_quantities <- function(model, ..., level = 0.95) {
  limits <- curve_limits(model, level)
  found <- sapply(eval(substitute(alist(...))), function(code) {
    at <- function(b) eval(code, as.list(b))
    ends <- if (length(all.vars(code)) == 1) sort(apply(limits * (limits * coef(model) > 0), 2, at)) else
      if (!inherits(model, "nls")) c(NA, NA) else with(delta_method(model, function(b) log(at(b))),
        exp(estimate + SE * qt(interval_tails(level), df.residual(model))))
    c(at(coef(model)), ends[1:2])
  })
  print(`colnames<-`(t(found), c("Estimate", colnames(limits))), digits = 4)
}

# predict() for an nls fit, which itself ignores a request for an interval.
predict_curve <- function(model, newdata, interval, level = 0.95, weights = 1) {
  curve <- curve_for(model, newdata)
  if (!inherits(model, "nls")) return(cbind(fit = curve(coef(model)), lwr = NA, upr = NA))
  b <- coef(model)
  slopes <- curve_slopes(curve, b, 1e-5 * pmin(abs(b) + (b == 0), sqrt(diag(vcov(model))) * 100))
  variance <- rowSums(slopes %*% vcov(model) * slopes) + (interval == "prediction") * sigma(model)^2 / weights
  curve(b) + sqrt(variance) %o% c(fit = 0, lwr = -1, upr = 1) * qt((1 + level) / 2, df.residual(model))
}

# A curve's weighted residuals, as a function of its parameters, and their bounds.
curve_problem <- function(model, used = curve_rows(model)) {
  bound <- function(given, otherwise) rep_len(if (is.null(given)) otherwise else eval(given), length(coef(model)))
  list(residuals = function(b) used$root * (used$y - curve_for(model, used$data)(b)), n = length(used$y),
       root = used$root, lower = bound(model$call$lower, -Inf), upper = bound(model$call$upper, Inf))
}

# A curve's residual sum of squares and degrees of freedom, and its AICc.
curve_squares <- function(model) with(curve_problem(model), {
  k <- length(coef(model)) + 1
  rss <- sum(residuals(coef(model))^2)
  aic <- n * (log(2 * pi * rss / n) + 1) - 2 * sum(log(root)) + 2 * k
  c(Res.Df = n - k + 1, RSS = rss, AICc = if (n > k + 1) aic + 2 * k * (k + 1) / (n - k - 1) else NA)
})

# The extra sum of squares test of each pair of curves: a simpler one, and a fuller.
extra_squares <- function(...) {
  found <- sapply(list(...), function(pair) {
    full <- curve_squares(pair[[2]])
    gain <- curve_squares(pair[[1]]) - full
    f <- max(gain[[2]], 0) / gain[[1]] / (full[[2]] / full[[1]])
    c(df1 = gain[[1]], df2 = full[[1]], `Sum Sq` = max(gain[[2]], 0), `AICc fall` = gain[[3]], `F value` = f,
      `Pr(>F)` = pf(f, gain[[1]], full[[1]], lower.tail = FALSE))
  })
  structure(as.data.frame(t(found)), class = c("anova", "data.frame"))
}

# Curves for the same data by AICc, with an F test against the first for those nested with it.
compare_curves <- function(..., nested) {
  models <- list(...)
  table <- data.frame(t(sapply(models, curve_squares)), row.names = sapply(substitute(list(...))[-1], deparse1))
  support <- exp((min(table$AICc, na.rm = TRUE) - table$AICc) / 2)
  table$Weight <- support / sum(support, na.rm = TRUE)
  table[c("F", "Pr(>F)")] <- NA_real_
  for (k in which(nested)) {
    table[k, 5:6] <- extra_squares(models[c(1, k)][order(-table$Res.Df[c(1, k)])])[5:6]
  }
  structure(table, class = c("anova", "data.frame"))
}

# A curve fitted to each group alone, from several starts, with the Wald interval
# of one parameter, which may be made on the scale of its logarithm.
each_curve <- function(model, by, key, level = 0.95, log = FALSE, curve = formula(model), start = coef(model)) {
  used <- curve_rows(model)
  own <- sapply(names(start), function(name) which(names(coef(model)) == name | startsWith(names(coef(model)), paste0(name, ".")))[1])
  bounds <- lapply(curve_problem(model, used)[c("lower", "upper")], `[`, own)
  fit <- function(rows) {
    w <- used$root[rows]^2
    residuals <- function(b) sqrt(w) * (used$y[rows] - curve_for(curve, used$data[rows, , drop = FALSE])(b))
    fits <- lapply(c(1, 0.1, 10), function(times) {
      from <- pmin(pmax(replace(start, key, start[key] * times), bounds$lower), bounds$upper)
      curve_descent(residuals, from, seq_along(start), bounds$lower, bounds$upper)
    })
    best <- fits[[which.min(sapply(fits, `[[`, "squares") * c(1, 1 + 1e-9, 1 + 1e-9))]]
    b <- if (length(rows) < length(start)) start * NA else best$b
    df <- max(length(rows) - length(b), 0)
    error <- tryCatch(sqrt(best$squares / df * chol2inv(qr.R(qr(curve_slopes(residuals, b), tol = 0)))[names(b) == key, names(b) == key]),
                      error = function(e) NA)
    margins <- error * if (df) qt(interval_tails(level), df) else interval_tails(level) * NA
    ends <- if (log) b[[key]] * exp(margins / b[[key]]) else b[[key]] + margins
    c(n = length(rows), append(b, ends, match(key, names(b))),
      R2 = 1 - sum(residuals(b)^2) / sum(w * (used$y[rows] - weighted.mean(used$y[rows], w))^2))
  }
  print(t(sapply(split(seq_along(used$y), used$data[[by]], drop = TRUE), fit)), digits = 3)
}

# A curve's residuals, each times the root of its weight.
curve_residuals <- function(model) with(curve_problem(model), residuals(coef(model)))

# The first three diagnostic plots that plot() gives for a linear model, for a curve.
plot_curve <- function(model, which) {
  residual <- curve_residuals(model)
  fitted <- curve_for(model, curve_rows(model)$data)(coef(model))
  scaled <- residual / sqrt(sum(residual^2) / (length(residual) - length(coef(model))))
  switch(which, plot(fitted, residual), qqnorm(scaled), plot(fitted, sqrt(abs(scaled))))
}

# The size, R-squared and residual standard error of each curve.
fit_of_curves <- function(models) t(sapply(models, function(model) with(curve_rows(model), {
  squares <- curve_squares(model)
  total <- sum(root^2 * (y - weighted.mean(y, root^2))^2)
  c(n = length(y), R2 = 1 - squares[["RSS"]] / total, Residual.SE = sqrt(squares[["RSS"]] / squares[["Res.Df"]]))
})))

# A curve's root mean squared error: on its own rows, leaving out one row at a
# time, and leaving out one fold at a time.
curve_errors <- function(model, folds, seed) with(curve_problem(model), {
  without <- function(out) curve_descent(function(b) residuals(b)[-out], coef(model), seq_along(lower), lower, upper)$b
  held_out <- function(fold) sum(sapply(split(1:n, fold), function(out) sum(residuals(without(out))[out]^2)))
  sqrt(c(RMSE = sum(residuals(coef(model))^2), LOO.RMSE = if (n > 300) NA else held_out(1:n),
         CV.RMSE = held_out(deal_folds(n, folds, seed))) / sum(root^2))
})

# The derivatives of f(b) in each parameter, by central differences.
curve_slopes <- function(f, b, h = 1e-6 * abs(b) + 1e-9 * (b == 0)) {
  moved <- function(j, side) f(replace(b, j, b[j] + side * h[j]))
  rbind(sapply(seq_along(b), function(j) (moved(j, 1) - moved(j, -1)) / (2 * h[j])))
}
