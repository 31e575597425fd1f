# A fitting method for glm(), whose own stops early and never checks that a
# step helped. This takes Newton's steps, halved where need be, to the peak.
# On its result, confint() finds the profile limits exactly.
fit_fully <- function(x, y, ..., family, start, control, firth = FALSE) {
  step_from <- function(start) suppressWarnings(
    glm.fit(x, y, ..., family = family, start = start, control = list(maxit = 1)))
  level <- function(...) c(family$linkfun(mean(y)), numeric(ncol(x) - 1))
  # With the inverse link, even a step from level means can make some negative.
  at_level <- function(e) {
    if (family$link != "inverse") return(step_from(level()))
    fit <- suppressWarnings(glm.fit(x, y, ..., family = Gamma("log"), control = list(maxit = 1)))
    replace(fit, c("family", "coefficients"), list(family, level() + 0 * fit$coefficients))
  }
  fit <- tryCatch(step_from(NULL), error = at_level)
  if (!fit$rank) return(fit)
  kept <- !is.na(fit$coefficients)
  X <- x[, kept, drop = FALSE]
  offset <- if (is.null(list(...)$offset)) 0 else list(...)$offset
  peak <- likelihood_peak(X, fit, offset, fit$coefficients[kept], firth)
  fit <- step_from(replace(numeric(ncol(x)), kept, peak$b))
  fit$coefficients[kept] <- peak$b
  fit$linear.predictors[] <- eta <- offset + X %*% peak$b
  fit$fitted.values[] <- mu <- family$linkinv(eta)
  fit$residuals[] <- (fit$y - mu) / family$mu.eta(eta)
  deviance <- sum(family$dev.resids(fit$y, mu, fit$prior.weights))
  if (firth) fit$aic <- fit$aic + deviance - fit$deviance
  # R would round weights that are not whole numbers.
  if (family$family == "binomial" && all(fit$y %in% 0:1)) fit$aic <- deviance + 2 * fit$rank
  modifyList(fit, list(deviance = deviance, iter = peak$steps, converged = TRUE, firth = firth,
    class = "fully_fitted"))
}
confint.fully_fitted <- function(object, parm = TRUE, level = 0.95, ...) {
  profile_limits(object, level)[parm, , drop = FALSE]
}
tidy.fully_fitted <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  tests <- unname(coef(summary(x))[match(names(coef(x)), rownames(coef(summary(x)))), , drop = FALSE])
  table <- tibble::tibble(term = names(coef(x)), estimate = tests[, 1], std.error = tests[, 2],
    statistic = tests[, 3], p.value = tests[, 4])
  if (conf.int) table[c("conf.low", "conf.high")] <- unname(confint(x, level = conf.level))
  table
}

# The same with Firth's penalty, for a logistic or Poisson model. The null
# model, to which glm() gives no start, is not penalised.
fit_firth <- function(..., start) fit_fully(..., firth = !missing(start))

# From b, the coefficients that minimise the deviance of a glm's outcome, less
# log|X'WX| for Firth's method. Only those that are free may move.
likelihood_peak <- function(X, fit, offset, b, firth, free = seq_along(b)) {
  family <- fit$family
  w <- fit$prior.weights
  slope <- function(eta) family$mu.eta(eta) / family$variance(family$linkinv(eta))
  score <- function(eta) w * (fit$y - family$linkinv(eta)) * slope(eta)
  at <- function(b) {
    eta <- drop(offset + X %*% b)
    mu <- family$linkinv(eta)
    if (!family$validmu(mu)) return(list(value = Inf))
    W <- w * family$mu.eta(eta) * slope(eta)
    found <- list(b = b, value = sum(family$dev.resids(fit$y, mu, w)), score = score(eta), W = W)
    if (firth) {
      QR <- qr(sqrt(W) * X, tol = 1e-14)
      h <- rowSums(qr.Q(QR)^2)
      found$value <- found$value - 2 * sum(log(abs(diag(QR$qr))))
      found$score <- found$score + h * (0.5 - mu * (family$link == "logit"))
      found$W <- W + h * if (family$link == "logit") mu * (1 - mu) else 0.5
    } else if (family$link != "inverse") {
      found$W <- pmax((score(eta - 1e-4) - score(eta + 1e-4)) / 2e-4, W / 1000)
    }
    found
  }
  now <- at(b)
  if (!length(free) || !is.finite(now$value)) return(c(now, steps = 0))
  for (steps in 1:2000) {
    Newton <- lm.wfit(X[, free, drop = FALSE], now$score / (now$W + (w == 0)), now$W, tol = 1e-14)
    move <- replace(0 * b, free, ifelse(is.na(Newton$coefficients), 0, Newton$coefficients))
    gain <- sum(now$score * X %*% move) / (abs(now$value) + 1)
    for (halvings in 0:60) {
      trial <- at(now$b + move / 2^halvings)
      if (isTRUE(trial$value <= now$value + 1e-9 * (abs(now$value) + 1))) break
    }
    now <- trial
    if (gain < 1e-22 || (gain < 1e-14 && steps > 200)) return(c(now, steps = steps))
  }
  stop("The fit did not converge.")
}

# The model of MASS::glm.nb(), with theta found as the root of its score.
glm_nb <- function(formula, data, weights, subset, contrasts) {
  call <- fitting <- match.call()
  caller <- parent.frame()
  fitting[[1]] <- quote(glm)
  fitting$method <- "fit_fully"
  fit_at <- function(theta) eval(`$<-`(fitting, "family", MASS::negative.binomial(theta)), caller)
  total <- function(fit, values) sum(fit$prior.weights * eval(substitute(values),
    list(y = fit$y, mu = fit$fitted.values), parent.frame()))
  score <- function(theta) total(fit_at(theta),
    digamma(theta + y) - digamma(theta) - log1p(mu / theta) + (mu - y) / (mu + theta))
  theta <- exp(uniroot(function(log) exp(log) * score(exp(log)), c(-1, 1), extendInt = "downX", tol = 1e-11)$root)
  fit <- fit_at(theta)
  information <- total(fit,
    trigamma(theta) - trigamma(theta + y) - 1 / theta + 2 / (mu + theta) - (y + theta) / (mu + theta)^2)
  twice <- 2 * total(fit, dnbinom(y, theta, mu = mu, log = TRUE))
  fit[c("call", "theta", "SE.theta", "twologlik", "aic")] <-
    list(call, theta, 1 / sqrt(information), twice, 2 * fit$rank + 2 - twice)
  structure(fit, class = c("fully_fitted", "negbin", "glm", "lm"))
}

# The profile intervals of a glm, found as roots where confint() interpolates.
profile_limits <- function(model, level = 0.95) {
  kept <- !is.na(coef(model))
  X <- model.matrix(model)[, kept, drop = FALSE]
  b <- coef(model)[kept]
  V <- vcov(model, complete = FALSE)
  offset <- if (is.null(model$offset)) 0 else model$offset
  least <- likelihood_peak(X, model, offset, b, isTRUE(model$firth), NULL)$value
  rise <- qchisq(level, 1) * summary(model)$dispersion
  limit <- function(j, side) {
    last <- b
    excess <- function(distance) {
      target <- b[j] + side * distance * sqrt(V[j, j])
      # A long jump could start where the model gives impossible means, so it is halved until it does not.
      for (share in 2^-rep(0:9, 20)) {
        start <- last + share * (target - last[j]) * V[, j] / V[j, j]
        peak <- likelihood_peak(X, model, offset, start, isTRUE(model$firth), seq_along(b)[-j])
        if (is.finite(peak$value)) last <<- peak$b
        if (is.finite(peak$value) && share == 1) return(sqrt(max(peak$value - least, 0)) - sqrt(rise))
      }
      1000
    }
    far <- sqrt(qchisq(level, 1))
    while ((at_far <- excess(far)) < 0) far <- 1.5 * far
    b[j] + side * sqrt(V[j, j]) * uniroot(excess, c(0, far), f.lower = -sqrt(rise), f.upper = at_far, tol = 1e-11)$root
  }
  limits <- matrix(NA_real_, length(kept), 2, dimnames = list(names(kept), names(interval_tails(level))))
  if (isTRUE(rise > 1e-20)) limits[kept, ] <- outer(seq_along(b), c(-1, 1), Vectorize(limit))
  limits
}

# The slopes beside the limits of their intervals.
slopes_beside <- function(model, limits) {
  if (isS4(model)) model <- typical_group(model)
  slopes <- grep("(Intercept)", names(na.omit(coef(model))), fixed = TRUE, value = TRUE, invert = TRUE)
  if (isTRUE(model$ordinal)) slopes <- head(slopes, 1 - length(model$lev))
  cbind(coef(model)[slopes], limits[slopes, , drop = FALSE])
}

# The same as ratios.
ratios <- function(model, heading, limits) {
  `colnames<-`(exp(slopes_beside(model, limits)), c(heading, colnames(limits)))
}

# A forest plot of the slopes, or of their ratios on a logarithmic axis.
plot_intervals <- function(model, limits, ratios = FALSE) {
  table <- slopes_beside(model, limits)
  table <- rbind(0, table[rev(seq_len(nrow(table))), , drop = FALSE])
  table[abs(table) > if (ratios) 700 else .Machine$double.xmax] <- NA
  if (ratios) table <- exp(table)
  dotchart(unname(table[-1, 1]), rownames(table)[-1], xlim = range(table, na.rm = TRUE), log = if (ratios) "x" else "")
  segments(table[-1, 2], seq_len(nrow(table) - 1), table[-1, 3])
  abline(v = table[1, 1], lty = 2)
}

# For a binomial glm, four measures on its single cases. For any other, the
# share of the null deviance that the model removes.
pseudo_r_squared <- function(model) {
  gain <- model$null.deviance - model$deviance
  if (model$family$family != "binomial") return(round(c(Deviance = gain / model$null.deviance), 4))
  w <- model$prior.weights
  y <- model$y
  null <- model$null.deviance - 2 * sum(w * (y * log(y + (y == 0)) + (1 - y) * log(1 - y + (y == 1))))
  cox_snell <- 1 - exp(-gain / sum(w))
  round(c(McFadden = gain / null, "Cox-Snell" = cox_snell, Nagelkerke = cox_snell / (1 - exp(-null / sum(w))),
    Tjur = weighted.mean(model$fitted.values, w * y) - weighted.mean(model$fitted.values, w * (1 - y))), 4)
}
