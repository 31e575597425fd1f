# For each row, the value that is named after its group.
by_level <- function(group, ...) unname(c(...)[as.character(group)])

# The curve of an nls fit for some rows, as a function of its parameters.
curve_for <- function(model, data) {
  code <- formula(model)[[3]]
  columns <- list2env(as.list(data)[intersect(all.vars(code), names(data))], parent = environment(formula(model)))
  function(b) c(eval(code, as.list(b), columns))
}

# The rows that an nls fit used, with their outcomes and the roots of their weights.
curve_rows <- function(model) {
  data <- data_of(model)
  of <- function(code, otherwise) if (is.null(code)) rep(otherwise, nrow(data)) else eval(code, data)
  y <- of(formula(model)[[2]])
  w <- of(model$call$weights, 1)
  inputs <- data[intersect(all.vars(formula(model)), names(data))]
  used <- which(complete.cases(inputs, y, curve_for(model, data)(coef(model))) & w > 0 & of(model$call$subset, TRUE))
  list(rows = used, data = data[used, , drop = FALSE], y = y[used], root = sqrt(w[used]))
}

# nls where its own search could stop with an error, so it stays at the start.
# If even that fails, or some parameters are lost, having no best value, the
# curve is kept without standard errors.
nls_at <- function(formula, data, start, ..., lost = NULL) {
  call <- staying <- match.call()
  staying[c("lost", "algorithm", "lower", "upper")] <- NULL
  staying$control <- list(maxiter = 0, warnOnly = TRUE)
  staying[[1]] <- quote(nls)
  environment(formula) <- caller <- parent.frame()
  kept <- structure(list(call = call, formula = formula, coefficients = start, lost = lost), class = "kept_curve")
  if (length(lost)) return(kept)
  tryCatch(error = function(e) kept, {
    model <- suppressWarnings(eval(staying, caller))
    suppressWarnings(vcov(model))
    model$call[c("lower", "upper")] <- list(call$lower, call$upper)
    model
  })
}
summary.kept_curve <- function(object, ...) cbind(Estimate = replace(coef(object), object$lost, NA))
predict.kept_curve <- function(object, newdata = curve_rows(object)$data, ...) curve_for(object, newdata)(coef(object))
fitted.kept_curve <- function(object, ...) predict(object)
residuals.kept_curve <- function(object, type = "response", ...) {
  if (type == "pearson") curve_residuals(object) else curve_rows(object)$y - fitted(object)
}
nobs.kept_curve <- function(object, ...) length(curve_rows(object)$y)
df.residual.kept_curve <- function(object, ...) nobs(object) - length(coef(object))
deviance.kept_curve <- function(object, ...) sum(curve_residuals(object)^2)
vcov.kept_curve <- function(object, ...) coef(object) %o% coef(object) * NA

# summary() with no standard error or test for what the data cannot determine.
curve_summary <- function(model, undetermined) {
  found <- summary(model)
  if (inherits(model, "nls")) found$coefficients[undetermined, -1] <- NaN
  found
}

# Least squares by Levenberg-Marquardt, for residuals(b), moving the free
# parameters. Once the sum of squares is below enough, a rough minimum will do.
curve_descent <- function(residuals, b, free, lower, upper, enough = 0) {
  r <- suppressWarnings(residuals(b))
  damping <- 1e-3
  for (step in seq_len(200 * (length(free) > 0 && all(is.finite(r))))) {
    if (step == 1 || isTRUE(gain > 0)) {
      slopes <- -suppressWarnings(curve_slopes(function(moving) residuals(replace(b, free, moving)), b[free]))
    }
    J <- slopes
    slope <- colSums(J * r)
    J[, which((b[free] <= lower[free] & slope < 0) | (b[free] >= upper[free] & slope > 0))] <- 0
    size <- sqrt(colSums(J^2)) + 1e-300
    if (!all(is.finite(size))) break
    move <- qr.solve(rbind(t(t(J) / size), diag(sqrt(damping), length(free))), c(r, 0 * free), tol = 0) / size
    tried <- pmin(pmax(replace(b, free, b[free] + move), lower), upper)
    new <- suppressWarnings(residuals(tried))
    gain <- sum(r^2) - sum(new^2)
    if (isTRUE(gain > 0)) { b <- tried; r <- new }
    damping <- if (isTRUE(gain > 0)) max(damping / 10, 1e-20) else damping * 10
    if (isTRUE(abs(gain) < sum(r^2) * if (sum(r^2) < enough) 1e-3 else 1e-12) || damping > 1e8) break
  }
  list(b = b, squares = if (all(is.finite(r))) sum(r^2) else Inf)
}

# The profile interval of parameter j, for a curve_problem() whose best fit is b.
# It is found as roots, where confint() interpolates or fails. One that has no
# end reaches its bound, or infinity.
curve_interval <- function(problem, b, j, level, farthest = 1e4) with(problem, {
  df <- n - length(b)
  least <- sum(residuals(b)^2)
  if (df < 1 || !isTRUE(least > 1e-18 * sum((root * y)^2))) return(c(NA, NA))
  allowed <- least * (1 + qt((1 + level) / 2, df)^2 / df)
  slope <- sqrt(sum(suppressWarnings(curve_slopes(function(value) residuals(replace(b, j, value)), b[j]))^2))
  first <- abs(b[j]) / 8 + min(sqrt(least / df) / slope, abs(b[j]) + 1, na.rm = TRUE) / 100
  sapply(c(-1, 1), function(side) {
    inside <- before <- b
    excess <- function(value, enough = 0) {
      # Along a ridge, the others tend to change by a steady factor.
      ahead <- inside * abs(inside / before)^suppressWarnings(log(value / inside[j]) / log(inside[j] / before[j]))
      starts <- lapply(list(inside, ifelse(is.finite(ahead), pmin(pmax(ahead, lower), upper), inside)), replace, j, value)
      squares <- sapply(starts, function(start) sum(suppressWarnings(residuals(start))^2))
      found <- curve_descent(residuals, starts[[1 + isTRUE(squares[2] < squares[1])]], seq_along(b)[-j], lower, upper, enough)
      if (found$squares < allowed) { before <<- inside; inside <<- found$b }
      sqrt(max(min(found$squares, 1e6 * allowed) - least, 0)) - sqrt(allowed - least)
    }
    end <- if (side < 0) lower[j] else upper[j]
    for (step in first * 1.7^(0:log(8 * farthest, 1.7))) {
      near <- inside[[j]]
      far <- if (side * (near + side * step - end) > 0) end else near + side * step
      if ((beyond <- excess(far, allowed)) >= 0) {
        values <- c(min(excess(near), 0), beyond)[order(c(near, far))]
        return(uniroot(excess, sort(c(near, far)), f.lower = values[1], f.upper = values[2], tol = 1e-8 * step)$root)
      }
      if (far == end) break
    }
    end
  })
})

# What the data cannot determine keeps only an interval that is open on one side.
reportable_ends <- function(ends, undetermined) if (undetermined && all(is.finite(ends) & ends != 0)) c(NA, NA) else ends

# The profile intervals of an nls fit.
curve_limits <- function(model, level = 0.95, undetermined = NULL) {
  b <- coef(model)
  found <- sapply(seq_along(b), function(j) {
    if (names(b)[j] %in% model$lost) return(c(NA, NA))
    reportable_ends(curve_interval(curve_problem(model), b, j, level), names(b)[j] %in% undetermined)
  })
  `dimnames<-`(t(found), list(names(b), names(interval_tails(level))))
}

# Positive quantities that follow from a curve's parameters, with profile
# intervals. The curve is rewritten with each in place of its first parameter.
derived_quantities <- function(model, ..., level = 0.95, undetermined = NULL) {
  b <- coef(model)
  found <- sapply(eval(substitute(alist(...))), function(code) {
    at <- function(b) eval(code, as.list(b))
    used <- intersect(all.vars(code), names(b))
    j <- match(used[1], names(b))
    problem <- original <- curve_problem(model)
    powers <- log2(c(at(replace(b, j, 2 * b[j])), at(replace(b, j, 4 * b[j]))) / at(b)) / 1:2
    ends <- if (any(used %in% model$lost)) c(NA, NA) else if (length(used) == 1) {
      limits <- curve_interval(problem, b, j, level)
      sort(sapply(limits, function(end) at(replace(b, j, if (isTRUE(end * b[j] < 0)) 0 * b[j] else end))), na.last = TRUE)
    } else if (!isTRUE(all.equal(powers[1], powers[2]))) c(NA, NA) else {
      # The parameter is 8 more than the logarithm of the quantity over its estimate.
      problem$residuals <- function(new) {
        original$residuals(replace(new, j, (at(b) * exp(new[j] - 8) / at(replace(new, j, 1)))^(1 / powers[1])))
      }
      problem$lower[j] <- -Inf
      problem$upper[j] <- Inf
      at(b) * exp(curve_interval(problem, replace(b, j, 8), j, level, farthest = 1.5) - 8)
    }
    vague <- any(used %in% undetermined)
    c(if (vague) NA else at(b), reportable_ends(ends, vague))
  })
  print(`colnames<-`(t(found), c("Estimate", names(interval_tails(level)))), digits = 4)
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
  curve <- curve_for(model, used$data)
  list(residuals = function(b) used$root * (used$y - curve(b)), n = length(used$y), y = used$y,
       root = used$root, lower = bound(model$call$lower, -Inf), upper = bound(model$call$upper, Inf))
}

# The degrees of freedom, residual sum of squares and AICc of a curve with some number of parameters.
scored_squares <- function(rss, parameters, root, n = length(root), k = parameters + 1) {
  aic <- n * (log(2 * pi * rss / n) + 1) - 2 * sum(log(root)) + 2 * k
  c(Res.Df = n - parameters, RSS = rss, AICc = if (n > k + 1) aic + 2 * k * (k + 1) / (n - k - 1) else NA)
}

# Those of a fitted curve.
curve_squares <- function(model) scored_squares(sum(curve_residuals(model)^2), length(coef(model)), curve_rows(model)$root)

# The extra sum of squares test, from the scored_squares() of a simpler curve and a fuller.
extra_squares <- function(simple, full) {
  gain <- simple - full
  f <- max(gain[[2]], 0) / gain[[1]] / (full[[2]] / full[[1]])
  c(df1 = gain[[1]], df2 = full[[1]], `Sum Sq` = max(gain[[2]], 0), `AICc fall` = gain[[3]], `F value` = f,
    `Pr(>F)` = pf(f, gain[[1]], full[[1]], lower.tail = FALSE))
}

# For each free parameter of a curve, in their order, and then for all that are
# not shared, the test of one value for all groups against one for each.
parameter_tests <- function(model, groups, parameters, code = substitute(groups)) with(curve_problem(model), {
  b <- coef(model)
  data <- curve_rows(model)$data
  group <- as.integer(factor(eval(code, data)))
  shared <- parameters %in% names(b) | paste0(parameters, "_") %in% names(b)
  owner <- rep(parameters, ifelse(shared, 1, max(group)))
  refit <- function(starts, places, expand) {
    fits <- lapply(starts, curve_descent, residuals = function(new) residuals(expand(new)),
                   free = seq_along(places), lower = lower[places], upper = upper[places])
    scored_squares(min(sapply(fits, `[[`, "squares")), length(places), root)
  }
  joined <- function(chosen) {
    first <- ifelse(owner %in% chosen, match(owner, owner), seq_along(b))
    kept <- unique(first)
    own <- lapply(seq_len(min(max(group), 4)) - 1, function(k) b[kept + k * owner[kept] %in% chosen])
    starts <- c(list(c(tapply(b, first, median))), own)
    extra_squares(refit(starts, kept, function(new) setNames(new[match(first, kept)], names(b))), curve_squares(model))
  }
  parted <- function(j) {
    places <- c(seq_along(b)[-j], rep(j, max(group)))
    expand <- function(new) c(as.list(new[seq_along(b[-j])]), setNames(list(new[length(b) - 1 + group]), names(b)[j]))
    extra_squares(curve_squares(model), refit(list(b[places]), places, expand))
  }
  found <- Map(function(name, is_shared) if (is_shared) parted(match(name, owner)) else joined(name), parameters, shared)
  if (sum(!shared) > 1) found$`(whole curve)` <- joined(parameters[!shared])
  structure(as.data.frame(do.call(rbind, found)), class = c("anova", "data.frame"))
})

# Curves for the same data by AICc, with an F test against the first for those nested with it.
compare_curves <- function(..., nested) {
  models <- list(...)
  table <- data.frame(t(sapply(models, curve_squares)), row.names = sapply(substitute(list(...))[-1], deparse1))
  support <- exp((min(table$AICc, na.rm = TRUE) - table$AICc) / 2)
  table$Weight <- support / sum(support, na.rm = TRUE)
  table[c("F", "Pr(>F)")] <- NA_real_
  for (k in which(nested)) {
    table[k, 5:6] <- do.call(extra_squares, lapply(models[c(1, k)][order(-table$Res.Df[c(1, k)])], curve_squares))[5:6]
  }
  structure(table, class = c("anova", "data.frame"))
}

# A curve fitted to each group alone, from several starts, with the profile
# interval of one parameter. undetermined lists the groups in which a parameter
# is left out, under its name, and those in which all are, under none.
each_curve <- function(model, by, key, level = 0.95, positive = NULL, curve = formula(model), start = coef(model),
                       undetermined = list()) {
  used <- curve_rows(model)
  own <- sapply(names(start), function(name) which(names(coef(model)) == name | startsWith(names(coef(model)), paste0(name, ".")))[1])
  bounds <- lapply(curve_problem(model, used)[c("lower", "upper")], `[`, own)
  bounds$lower <- ifelse(names(start) %in% positive, pmax(bounds$lower, 0), bounds$lower)
  owners <- if (is.null(names(undetermined))) rep("", length(undetermined)) else names(undetermined)
  fit <- function(rows, group) {
    w <- used$root[rows]^2
    heights <- curve_for(curve, used$data[rows, , drop = FALSE])
    residuals <- function(b) sqrt(w) * (used$y[rows] - heights(b))
    hidden <- owners[vapply(undetermined, function(groups) group %in% groups, NA)]
    fits <- lapply(c(1, 0.1, 10), function(times) {
      from <- pmin(pmax(replace(start, key, start[key] * times), bounds$lower), bounds$upper)
      curve_descent(residuals, from, seq_along(start), bounds$lower, bounds$upper)
    })
    best <- fits[[which.min(sapply(fits, `[[`, "squares") * c(1, 1 + 1e-9, 1 + 1e-9))]]
    b <- if (length(rows) < length(start)) start * NA else best$b
    problem <- c(bounds, list(residuals = residuals, n = length(rows), root = sqrt(w), y = used$y[rows]))
    ends <- if ("" %in% hidden) c(NA, NA) else curve_interval(problem, b, match(key, names(b)), level)
    ends <- reportable_ends(ends, key %in% hidden)
    shown <- replace(b, names(b) %in% hidden | "" %in% hidden, NA)
    c(n = length(rows), append(shown, setNames(ends, names(interval_tails(level))), match(key, names(b))),
      R2 = 1 - sum(residuals(b)^2) / sum(w * (used$y[rows] - weighted.mean(used$y[rows], w))^2))
  }
  groups <- split(seq_along(used$y), used$data[[by]], drop = TRUE)
  print(t(mapply(fit, groups, names(groups))), digits = 3)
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
