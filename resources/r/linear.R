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

# scale() with weighted means and standard deviations. Equal weights give scale().
weighted_scale <- function(x, w) {
  centred <- scale(x, colSums(as.matrix(x) * w) / sum(w), FALSE)
  scale(centred, FALSE, sqrt(colSums(centred^2 * w) / sum(w) * NROW(x) / (NROW(x) - 1)))
}

# The outcome's sum of squares about its mean, or about zero with no intercept.
# An offset is taken off first; summary() in R 4.2 counts it as explained.
total_squares <- function(model, centred = attr(terms(model), "intercept")) {
  with(ordinary_problem(model), sum((if (centred) lm.fit(cbind(w), y)$residuals else y)^2))
}

# The Wald F that estimates b, with covariance V, are all zero. NaN where V is
# singular, as it is with fewer clusters than estimates.
wald_f <- function(b, V) {
  z <- b / sqrt(diag(V))
  tryCatch(sum(z * solve(cov2cor(V), z, tol = 1e-14)) / length(z), error = function(e) NaN)
}

# The F test of every coefficient but the intercept: Wald's, if given a vcov.
overall_f <- function(model, vcov = NULL, df = df.residual(model)) {
  k <- model$rank - attr(terms(model), "intercept")
  slopes <- tail(seq_len(model$rank), k)
  value <- if (is.null(vcov)) (total_squares(model) - deviance(model)) / k / sigma(model)^2 else
    wald_f(na.omit(coef(model))[slopes], vcov[slopes, slopes, drop = FALSE])
  c(value = value, numdf = k, dendf = df)
}

# R-squared, plain and adjusted.
r_squared <- function(model) {
  adjustment <- (nobs(model) - attr(terms(model), "intercept")) / df.residual(model)
  1 - deviance(model) / total_squares(model) * c(R2 = 1, adj.R2 = adjustment)
}

# summary() of a model with an offset, or with robust errors from vcov.
summary_with <- function(model, vcov = NULL, df = df.residual(model)) {
  result <- summary(model)
  if (!is.null(vcov)) result$coefficients <- lmtest::coeftest(model, vcov, df = df)[, , drop = FALSE]
  if (!is.null(result$fstatistic)) {
    result[c("r.squared", "adj.r.squared")] <- r_squared(model)
    result$fstatistic <- overall_f(model, vcov, df)
  }
  result
}

# Intervals for R-squared, from its exact distribution for normal predictors,
# which is a negative binomial mixture of beta distributions.
r_squared_intervals <- function(model, level = 0.95) {
  n <- nobs(model)
  k <- model$rank - 1
  chance_below <- function(r2, truth) {
    ends <- qnbinom(c(1e-12, 1 - 1e-12), (n - 1) / 2, 1 - truth)
    j <- seq(ends[1], ends[2], by = 1 + diff(ends) %/% 1e4)
    weighted.mean(pbeta(r2, k / 2 + j, (n - k - 1) / 2), dnbinom(j, (n - 1) / 2, 1 - truth))
  }
  end <- function(r2, chance) {
    if (chance_below(r2, 0) <= chance) return(0)
    uniroot(function(truth) chance_below(r2, truth) - chance, c(0, 1 - (1 - r2) / 1e6), tol = 1e-9)$root
  }
  r2 <- r_squared(model)
  round(cbind(Estimate = r2, lwr = sapply(r2, end, (1 + level) / 2), upr = sapply(r2, end, (1 - level) / 2)), 4)
}

# The residual, explained and total sums of squares, the overall test, AIC and BIC.
sums_of_squares <- function(model, ...) {
  RSS <- deviance(model)
  TSS <- total_squares(model)
  f <- unname(overall_f(model, ...))
  table <- data.frame(RSS, ESS = TSS - RSS, TSS, F = f[1], df1 = as.integer(f[2]), df2 = as.integer(f[3]),
                      p = pf(f[1], f[2], f[3], lower.tail = FALSE), AIC = AIC(model), BIC = BIC(model))
  print(table, digits = 5, row.names = FALSE)
}

# Each slope's correlation with the outcome: alone, with the other predictors
# taken out of both (partial), and out of the predictor only (semi-partial).
partial_correlations <- function(model, tests = coef(summary(model)), rows = TRUE) {
  X <- model.matrix(model)[, -1, drop = FALSE]
  y <- fitted(model) + residuals(model) - if (is.null(model$offset)) 0 else model$offset
  weights <- if (is.null(model$weights)) rep(1, length(y)) else model$weights
  t <- (coef(model) / sqrt(diag(vcov(model))))[-1]
  df <- df.residual(model)
  r <- cbind("Zero-order" = cov.wt(cbind(y, X), weights, cor = TRUE)$cor[1, -1], Partial = t / sqrt(t^2 + df),
             "Semi-partial" = t * sqrt(deviance(model) / total_squares(model) / df))
  tests <- tests[match(colnames(X), rownames(tests)), 3:4, drop = FALSE]
  printCoefmat(cbind(round(r, 3), n = nobs(model), tests)[rows, , drop = FALSE],
               digits = 4, cs.ind = NULL, tst.ind = 5)
}

# broom::tidy() of a table of tests, with these limits in place of its own.
tidy_with <- function(tests, limits) {
  table <- broom::tidy(tests)
  table[c("conf.low", "conf.high")] <- unname(limits[match(table$term, rownames(limits)), , drop = FALSE])
  table
}

# Each term's sum of squares as a share of itself plus the residuals', from a
# table that anova() or car::Anova() made.
partial_eta_squared <- function(table) {
  squares <- setNames(table$"Sum Sq", rownames(table))
  terms <- head(squares[names(squares) != "(Intercept)"], -1)
  cbind("Partial eta Sq" = round(terms / (terms + tail(squares, 1)), 4))
}

# The model refitted with z-scores in these columns of its model frame. An offset
# is put in the outcome's new unit.
standardize <- function(model, columns) {
  scores <- model.frame(model)
  if (!is.null(model$weights)) scores <- scores[model$weights > 0, ]
  weights <- model.weights(scores)
  z <- function(x) if (is.null(weights)) scale(x) else weighted_scale(x, weights)
  unit <- attr(z(scores[[1]]), "scaled:scale")
  for (offset in attr(terms(model), "offset")) scores[[offset]] <- scores[[offset]] / unit
  scores[columns] <- lapply(scores[columns], z)
  lm(scores, contrasts = model$contrasts)
}

# The F test of L b = rhs. car::linearHypothesis() stops where the sums of
# squares are tiny or the coefficients' sizes differ hugely, and this does not.
linear_hypothesis <- function(model, L, rhs = 0, vcov. = vcov(model, complete = FALSE),
                              error.df = df.residual(model)) {
  F <- wald_f(c(L %*% na.omit(coef(model)) - rhs), L %*% vcov. %*% t(L))
  df <- nrow(L)
  squares <- F * df * sigma(model)^2
  data.frame(Res.Df = error.df + c(df, 0), RSS = deviance(model) + c(squares, 0), Df = c(NA, df),
             Sum.of.Sq = c(NA, squares), F = c(NA, F), p.value = c(NA, pf(F, df, error.df, lower.tail = FALSE)))
}
