# A yes/no model's rows: the predicted chance, the weighted counts of events
# and others, and the unit (cluster or row) where cases are not independent.
# Chances are rounded, so that rounding error cannot break a tie.
event_cases <- function(model, cluster = NULL, by_row = FALSE) {
  w <- model$prior.weights
  counts <- cbind(events = model$y * w, others = (1 - model$y) * w)
  if (all(abs(counts - round(counts)) < 1e-7)) counts <- round(counts)
  cases <- data.frame(row = seq_along(w), chance = round(model$fitted.values, 9), counts)[w > 0, ]
  unit <- if (by_row) cases$row else if (!is.null(cluster)) model$data[names(w)[w > 0], cluster]
  if (!is.null(unit)) cases$unit <- match(unit, unique(unit))
  cases
}

# Observed against predicted outcomes, with the event first.
classification_table <- function(model, cutoff, names = c("event", "other")) {
  cases <- event_cases(model)
  called <- cases$chance >= cutoff
  counts <- crossprod(cbind(cases$events, cases$others), cbind(called, !called))
  dimnames(counts) <- list(paste("Observed", names), paste("Predicted", names))
  counts
}

# The shares of a classification table that are right.
classification_rates <- function(model, cutoff) {
  counts <- classification_table(model, cutoff)
  right <- diag(counts)
  rates <- c(c(sum(right), max(rowSums(counts))) / sum(counts), right / rowSums(counts), right / colSums(counts))
  cbind(share = setNames(rates, c("Accuracy", "Always the commoner", "Sensitivity", "Specificity",
                                  "Positive predictive value", "Negative predictive value")))
}

# For each case, the share of the counts that has a lower chance, with half of
# what is tied with it.
share_below <- function(counts, chance) {
  place <- match(chance, sort(unique(chance)))
  totals <- c(rowsum(counts, place))
  ((cumsum(totals) - totals / 2) / sum(totals))[place]
}

# The cases, each with its chance from a fit to the other folds. Units stay
# whole; without them, a row's trials are dealt one by one.
held_out_cases <- function(model, cases, folds, seed) {
  if (is.null(cases$unit) && sum(cases$events, cases$others) <= 5e6) {
    run <- rep(seq_len(2 * nrow(cases)), rbind(cases$events, cases$others))
    cases <- data.frame(cases[(run + 1) %/% 2, c("row", "chance")], events = run %% 2, others = 1 - run %% 2)
  }
  cases$alike <- match(cases$chance, sort(unique(cases$chance)))
  unit <- if (is.null(cases$unit)) seq_len(nrow(cases)) else cases$unit
  mostly_events <- c(rowsum(cases$events, unit) > rowsum(cases$others, unit))
  fold <- (order(order(mostly_events, deal_folds(max(unit), Inf, seed))) %% folds)[unit]
  X <- model.matrix(model)[cases$row, !is.na(coef(model)), drop = FALSE]
  offset <- if (is.null(model$offset)) numeric(nrow(X)) else model$offset[cases$row]
  size <- cases$events + cases$others
  for (out in split(seq_along(fold), fold)) {
    fit <- match.fun(model$method)(X[-out, , drop = FALSE], (cases$events / size)[-out],
                                   weights = size[-out], offset = offset[-out], family = model$family)
    eta <- offset[out] + X[out, , drop = FALSE] %*% replace(fit$coefficients, is.na(fit$coefficients), 0)
    cases[out, "chance"] <- round(c(model$family$linkinv(eta)), 9)
  }
  cases
}

# The area under the ROC curve, with DeLong's standard error (Obuchowski's for
# clusters) and an interval on the logit scale. With folds, also cross-validated.
roc_area <- function(model, level = 0.95, ..., folds = NULL, seed = 1) {
  area_of <- function(cases) {
    counts <- cbind(cases$events, cases$others)
    n <- colSums(counts)
    placed <- function(by) cbind(share_below(cases$others, by), 1 - share_below(cases$events, by))
    right <- placed(cases$chance)
    # Cases that the whole fit gives one chance stay tied, whatever their folds.
    if (!is.null(cases$alike))
      right <- right + placed(cases$alike) - placed(cases$alike * (nrow(cases) + 1) + rank(cases$chance))
    auc <- sum(cases$events * right[, 1]) / n[1]
    if (is.null(cases$unit)) {
      variance <- sum(colSums(counts * (right - auc)^2) / (n * (n - 1)))
    } else {
      S <- crossprod(rowsum(counts * (right - auc), cases$unit)) / outer(n, n)
      k <- colSums(rowsum(counts, cases$unit) > 0)
      variance <- if (min(k) < 2) NA else sum(k / (k - 1) * diag(S)) + 2 * S[1, 2] / (1 - 1 / max(cases$unit))
    }
    se <- sqrt(max(variance, 0))
    tails <- (1 + c(-level, level)) / 2
    ends <- if (isTRUE(se > 1e-12)) plogis(qlogis(auc) + qnorm(tails) * se / (auc * (1 - auc))) else c(NA, NA)
    c(AUC = auc, SE = se, setNames(ends, paste(100 * tails, "%")))
  }
  cases <- event_cases(model, ...)
  rbind("Fitted rows" = area_of(cases),
        "Cross-validated" = if (!is.null(folds)) area_of(held_out_cases(model, cases, folds, seed)))
}

# The predicted and observed shares of events in groups of similar chances, with
# Wilson's interval. Where there are units, it rests on Kish's effective size.
calibration_table <- function(model, groups, level = 0.95, ...) {
  cases <- event_cases(model, ...)
  size <- cases$events + cases$others
  group <- cases$chance
  if (length(unique(group)) > groups) group <- floor(share_below(size, group) * groups + 1e-9)
  effective <- n <- c(rowsum(size, group))
  if (!is.null(cases$unit))
    effective <- n^2 / c(rowsum(size * ave(size, match(group, group), cases$unit, FUN = sum), group))
  observed <- c(rowsum(cases$events, group)) / n
  pull <- qnorm((1 + level) / 2)^2 / effective
  margin <- sqrt(pull * (observed * (1 - observed) + pull / 4))
  ends <- (observed + pull / 2 + cbind(-margin, margin)) / (1 + pull)
  colnames(ends) <- paste(50 * (1 + c(-level, level)), "%")
  data.frame(n, Predicted = c(rowsum(size * cases$chance, group)) / n, Observed = observed, ends,
             check.names = FALSE)
}

# The share observed against the mean predicted chance, in groups of rows with
# like predictions: one line for a glm, or one for each category.
plot_shares <- function(model, groups) {
  is_glm <- inherits(model, "glm")
  p <- if (is_glm) cbind(model$fitted.values) else predict(model)[names(model$y), ]
  y <- if (is_glm) cbind(model$y) else col(p) == as.integer(model$y)
  w <- if (is_glm) model$prior.weights else model$w
  plot(0:1, 0:1, type = "l", xlab = "Predicted chance", ylab = "Observed share")
  for (k in seq_len(ncol(p))) {
    rounded <- round(p[, k], 10)
    group <- findInterval(rounded, quantile(rounded[w > 0], seq_len(groups - 1) / groups), left.open = TRUE)
    lines(rowsum(w * cbind(p[, k], y[, k]), group) / c(rowsum(w, group)), type = "b", col = k + 1)
  }
}
