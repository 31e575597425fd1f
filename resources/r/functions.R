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

# A line for each variable: how many values it has and lacks and, for numbers,
# their centre and spread. Each figure is rounded by itself, as units differ.
describe_variables <- function(data) {
  describe <- function(x) {
    known <- x[!is.na(x)]
    figures <- c(mean = NA, sd = NA, min = NA, median = NA, max = NA)
    if (is.numeric(x) && length(known))
      figures[] <- sapply(c(mean(known), sd(known), quantile(known, c(0, 0.5, 1))),
                          format, digits = 4, scientific = 4)
    c(n = length(known), missing = sum(is.na(x)), figures)
  }
  print(t(sapply(data, describe)), quote = FALSE, right = TRUE, na.print = "")
}

# How many rows hold each level of each categorical variable.
count_levels <- function(data) {
  counts <- lapply(data, function(x) table(factor(x)))
  data.frame(variable = rep(names(counts), lengths(counts)),
             level = unlist(lapply(counts, names)), n = unlist(counts),
             percent = round(100 * unlist(lapply(counts, prop.table)), 1), row.names = NULL)
}

# cor.test()'s t test for every pair of variables, each on its own complete rows.
correlation_tests <- function(data, method = "pearson") {
  matrix <- cor(data, use = "pairwise", method = method)
  pair <- lower.tri(matrix)
  r <- matrix[pair]
  names(r) <- paste(colnames(matrix)[col(matrix)], colnames(matrix)[row(matrix)], sep = ", ")[pair]
  n <- crossprod(!is.na(data))[pair]
  t <- r * sqrt((n - 2) / (1 - r^2))
  printCoefmat(cbind(r = round(r, 3), n, "t value" = t, "Pr(>|t|)" = 2 * pt(-abs(t), n - 2)),
               digits = 4, cs.ind = NULL, tst.ind = 3)
}

# The straight line of y on x, and their correlation, within each group.
straight_lines <- function(x, y, group = "All rows") {
  points <- na.omit(data.frame(x, y, group))
  line <- function(rows) {
    b <- unname(coef(lm(y ~ x, rows, tol = 1e-12)))
    c(n = nrow(rows), intercept = b[1], slope = b[2], r = cor(rows$x, rows$y))
  }
  print(t(sapply(split(points, points$group, drop = TRUE), line)), digits = 4)
}

# The count, mean and standard deviation of x for each combination of the groups.
cell_means <- function(x, ...) {
  cells <- lapply(split(x, list(...), sep = ", "), na.omit)
  cells <- cells[lengths(cells) > 0]
  print(cbind(n = lengths(cells), mean = sapply(cells, mean), sd = sapply(cells, sd)), digits = 4)
}

# From car::vif(): the share of each predictor that the others leave unexplained,
# and the factor by which they widen its standard error.
vif_tolerance <- function(vif) {
  if (is.matrix(vif)) vif <- vif[, "GVIF^(1/(2*Df))"]^2
  mark <- cut(vif, c(0, 5, 10, Inf), c("", "above 5", "above 10"))
  print(data.frame(tolerance = 1 / vif, SE.factor = sqrt(vif), VIF = mark), digits = 3)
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

# How far out each row lies, and how much it moves the fit.
influence_table <- function(model) {
  leverage <- hatvalues(model)
  cbind(residual = residuals(model)[names(leverage)], rstudent = rstudent(model), leverage,
        cooks.d = cooks.distance(model), dffits = dffits(model))
}

# The Breusch-Pagan test of a model with weights, an offset, redundant columns
# or no intercept, which lmtest mistreats.
general_bptest <- function(model) {
  with(ordinary_problem(model), lmtest::bptest(y ~ 0 + X, ~ I(X / w)))
}

# The Durbin-Watson test of a model with weights, an offset or redundant columns.
general_dwtest <- function(model, ...) {
  problem <- ordinary_problem(model)
  # Orthonormal columns span the same space, and lmtest can always invert them.
  Q <- qr.Q(qr(problem$X, tol = model$qr$tol))
  lmtest::dwtest(problem$y ~ 0 + Q, ...)
}

# The RESET test of any model: do the square and cube of the fitted values add
# anything? They are centred first where the model can fit a constant.
general_resettest <- function(model, centre = TRUE) {
  with(ordinary_problem(model), {
    Q <- qr.Q(qr(X, tol = model$qr$tol))
    fitted <- scale(lm.fit(Q, y)$fitted.values / w, centre)
    anova(lm(y ~ 0 + Q), lm(y ~ 0 + Q + I(w * fitted^2) + I(w * fitted^3)))
  })
}

# scale() with weighted means and standard deviations. Equal weights give scale().
weighted_scale <- function(x, w) {
  centred <- scale(x, colSums(as.matrix(x) * w) / sum(w), FALSE)
  scale(centred, FALSE, sqrt(colSums(centred^2 * w) / sum(w) * NROW(x) / (NROW(x) - 1)))
}

# Tukey's comparisons among only the means that can be estimated, which is what
# pairs() gives from emmeans 1.8.8. Earlier versions count the others too.
estimable_pairs <- function(means, level = 0.95) {
  found <- summary(pairs(means), infer = TRUE, adjust = "none")
  families <- do.call(paste, c("", data.frame(found, check.names = FALSE)[attr(found, "by.vars")]))
  pairs <- ave(+!is.na(found$estimate), rep_len(families, nrow(found)), FUN = sum)
  size <- pmax(ceiling((1 + sqrt(1 + 8 * pairs)) / 2), 2)
  margin <- found$SE * qtukey(level, size, found$df) / sqrt(2)
  p.value <- ptukey(sqrt(2) * abs(found$t.ratio), size, found$df, lower.tail = FALSE)
  replace(data.frame(found, check.names = FALSE), c("lower.CL", "upper.CL", "p.value"),
          list(found$estimate - margin, found$estimate + margin, p.value))
}
