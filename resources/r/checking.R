# From car::vif(): the share of each predictor that the others leave unexplained,
# and the factor by which they widen its standard error.
vif_tolerance <- function(vif) {
  if (is.matrix(vif)) vif <- vif[, "GVIF^(1/(2*Df))"]^2
  mark <- cut(vif, c(0, 5, 10, Inf), c("up to 5", "above 5", "above 10"))
  print(data.frame(tolerance = 1 / vif, SE.factor = sqrt(vif), VIF = mark), digits = 3)
}

# Belsley's condition indices, with the share of each coefficient's variance
# that goes with each. The columns are scaled to unit length, and not centred.
condition_indices <- function(model) {
  X <- qr.R(model$qr)
  found <- svd(sweep(X, 2, sqrt(colSums(X^2)), "/"))
  shares <- proportions((t(found$v) / found$d)^2, 2)
  dimnames(shares) <- list(seq_along(found$d), names(coef(model)))
  cbind(index = found$d[1] / found$d, shares)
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

# Levene's test, about medians, of a model's residuals in each combination of
# the levels of some of its factors.
levene_test <- function(model, factors) {
  residuals <- weighted.residuals(model)
  groups <- interaction(model.frame(model)[names(residuals), factors, drop = FALSE], drop = TRUE)
  test <- car::leveneTest(residuals, groups)
  data.frame(F = test[1, 2], df1 = test[1, 1], df2 = test[2, 1], p = test[1, 3])
}

# influence_table() for a glm. R's dffits() and dfbetas() scale by the deviance,
# even where the dispersion is 1. These count the standard errors of summary().
glm_influence_table <- function(model) {
  h <- hatvalues(model)
  scaled <- function(type) residuals(model, type)[names(h)] / sqrt(summary(model)$dispersion)
  pearson <- scaled("pearson") / sqrt(1 - h)
  cbind(residual = residuals(model, "response")[names(h)],
        rstudent = sign(pearson) * sqrt(scaled("deviance")^2 + h * pearson^2), leverage = h,
        cooks.d = pearson^2 * h / (1 - h) / model$rank, dffits = pearson * sqrt(h / (1 - h)))
}

# By how many standard errors each row moves each coefficient of a glm, in one step.
glm_dfbetas <- function(model) {
  h <- hatvalues(model)
  V <- vcov(model, complete = FALSE)
  scores <- (model.matrix(model) * model$weights * model$residuals)[names(h), !is.na(coef(model)), drop = FALSE]
  sweep((scores / (1 - h)) %*% V / summary(model)$dispersion, 2, sqrt(diag(V)), "/")
}

# The F test of a fit against the means of replicates: rows that agree in all the predictors.
lack_of_fit <- function(model, predictors) {
  cases <- fitted_cases(model)
  set <- group_numbers(cases$data[predictors])
  means <- with(cases, ave(w * residual, set, FUN = sum) / ave(w, set, FUN = sum))
  df2 <- length(set) - max(set)
  df1 <- df.residual(model) - df2
  F <- with(cases, sum(w * means^2) / df1 / (sum(w * (residual - means)^2) / df2))
  data.frame(F, df1, df2, p = pf(F, df1, df2, lower.tail = FALSE))
}

# A glm's rows of positive weight, each with its trials and the cases that it
# stands for. Weights that are not counts are scaled to their effective number.
glm_rows <- function(model) {
  response <- model.response(model.frame(model))
  used <- model$prior.weights > 0
  rows <- data.frame(y = model$y, mu = model$fitted.values, w = model$prior.weights,
                     trials = if (is.matrix(response)) rowSums(response) else 1)[used, ]
  if (grepl("binomial", model$family$family) && !is.matrix(response) && !all(rows$y %in% 0:1)) rows$trials <- rows$w
  cases <- rows$w / rows$trials
  if (any(abs(cases - round(cases)) > 1e-7)) cases <- cases * sum(cases) / sum(cases^2)
  Q <- qr.Q(model$qr)[, seq_len(model$rank), drop = FALSE]
  c(rows, list(cases = cases, Q = Q, hat = rowSums(Q^2)))
}

# Pearson's test of a Poisson or binomial glm's dispersion, with Farrington's
# correction and less say for rows with tiny means.
dispersion_test <- function(model) with(glm_rows(model), {
  counts <- model$family$family == "poisson"
  variance <- trials * model$family$variance(mu)
  miss <- trials * (y - mu)
  pairs <- if (counts) 1 else 1 - 1 / trials
  say <- (pairs > 0) / (1 + variance)
  free <- pmax(cases - hat, 0) * say * variance
  dispersion <- max(sum(cases * say * miss * (miss - if (counts) 1 else 1 - 2 * mu)) / sum(free), 0)
  df <- sum(free)^2 / sum(free * say * variance * pairs)
  above <- pchisq(dispersion * df, df, lower.tail = FALSE)
  data.frame(dispersion, p.value = 2 * min(above, 1 - above))
})

# The zeros seen less those that a count model expects, against a Poisson tail
# with the variance that the fit leaves to that difference.
zeros_test <- function(model) with(glm_rows(model), {
  theta <- if (is.null(model$theta)) Inf else model$theta
  spread <- 1 + mu / theta
  zero <- dnbinom(0, theta, mu = mu)
  followed <- sum(crossprod(Q, zero * sqrt(cases * mu / spread))^2) +
    sum((sum(cases * zero * (1 - 1 / spread - log(spread))) * model$SE.theta)^2, na.rm = TRUE)
  whole <- sum(cases * zero * (1 - zero))
  variance <- max(whole - followed, whole / 20)
  excess <- sum(cases * ((y == 0) - zero))
  data.frame(excess, p.value = min(2 * pgamma(variance, variance + abs(excess)), 1))
})

# Welch's test of the logarithm of the mean squared Pearson residual, above the
# mean of the linear predictor against below it.
spread_test <- function(model) {
  used <- model$prior.weights > 0
  eta <- model$linear.predictors[used]
  halves <- split(residuals(model, "pearson")[used]^2, eta > mean(eta) + 1e-9 * (1 + abs(mean(eta))))
  errors <- sapply(halves, function(half) var(half) / length(half) / mean(half)^2)
  t <- unname(diff(log(sapply(halves, mean)))) / sqrt(sum(errors))
  data.frame(t, p.value = 2 * pt(-abs(t), sum(errors)^2 / sum(errors^2 / (lengths(halves) - 1))))
}

# A glm's largest studentised deviance residual, set against the spread of the
# other rows where that exceeds the family's, and its Bonferroni p-value.
deviance_outlier_test <- function(model, binary = FALSE) {
  used <- model$prior.weights > 0
  deviance <- residuals(model)[used]
  pearson <- residuals(model, "pearson")[used]^2
  free <- 1 - glm_rows(model)$hat
  free[free < 1e-10] <- NA
  falls <- deviance^2 + (1 - free) * pearson / free
  df <- if (binary) Inf else model$df.residual - 1
  least <- if (grepl("quasi|Gamma", model$family$family) && !binary) 0 else 1
  scale <- pmax((sum(deviance^2) - falls) / df, (sum(pearson) - pearson / free) / df, least)
  t <- sign(deviance) * sqrt(falls / scale)
  rstudent <- unname(t[which.max(abs(t))])
  data.frame(rstudent, p.value = min(2 * pt(-abs(rstudent), df) * sum(!is.na(t)), 1))
}

# Randomised quantile residuals (Dunn and Smyth), which are normal if the model
# is right. A row with a whole weight is repeated that often.
quantile_residuals <- function(model) {
  if (inherits(model, "glm")) {
    rows <- glm_rows(model)
    up_to <- with(rows, if (grepl("binomial", model$family$family)) {
      function(less) pbinom(round(y * trials) - less, round(trials), mu)
    } else if (model$family$family == "Gamma") {
      function(less) pgamma(y / mu, w / summary(model)$dispersion, w / summary(model)$dispersion)
    } else {
      extra <- if (model$family$family == "quasipoisson") max(summary(model)$dispersion - 1, 0) else 0
      function(less) pnbinom(y - less, if (is.null(model$theta)) mu / extra else model$theta, mu = mu)
    })
    found <- data.frame(fitted = model$family$linkfun(rows$mu), leverage = rows$hat)
    cases <- if (model$family$family == "Gamma") rep(1, length(rows$y)) else rows$cases
  } else {
    p <- predict(model)[names(model$y), ]
    up_to <- function(less) rowSums(p * (col(p) <= as.integer(model$y) - less))
    found <- data.frame(fitted = rowSums(p * col(p)))
    cases <- model$w
  }
  each <- rep(seq_along(cases), pmin(ceiling(cases - 1e-7), 1000))
  chances <- runif(length(each), up_to(1)[each], up_to(0)[each])
  cbind(found[each, , drop = FALSE], residual = qnorm(pmin(pmax(chances, 1e-15), 1 - 1e-15)))
}
