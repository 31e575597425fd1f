# [i, j] says that a model's term i is a margin of its term j.
margins_of <- function(model) {
  members <- attr(terms(model), "factors") > 0
  crossprod(members) == colSums(members) & !diag(ncol(members))
}

# A logical matrix with a row for each subset.
every_subset <- function(items) {
  as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(items))))
}

# A model's terms, for fitting subsets of them. fit() and rss() take a logical
# vector over the terms.
term_subsets <- function(model) {
  problem <- ordinary_problem(model)
  design <- model.matrix(model)
  X <- problem$w * design[rownames(problem$X), , drop = FALSE]
  term <- attr(design, "assign")
  fit <- function(chosen) lm.fit(X[, c(TRUE, chosen)[term + 1], drop = FALSE], problem$y, tol = model$qr$tol)
  list(labels = attr(terms(model), "term.labels"), X = X, y = problem$y, term = term,
       inside = margins_of(model), fit = fit, rss = function(chosen) sum(fit(chosen)$residuals^2))
}

# Each main effect's slopes when it is the only predictor, and in the whole model.
slopes_alone <- function(model) {
  space <- term_subsets(model)
  mains <- which(attr(terms(model), "order") == 1)
  Alone <- unlist(lapply(mains, function(j) coef(space$fit(seq_along(space$labels) == j))[-1]))
  Adjusted <- coef(model)[space$term %in% mains]
  print(cbind(Alone, Adjusted, Change = signif(Adjusted, 11) - signif(Alone, 11)), digits = 3)
}

# Each term's sum of squares, averaged over every order of entry in which an
# interaction comes after its margins.
lmg_exact <- function(space) {
  sets <- every_subset(space$labels)
  rss <- apply(sets, 1, space$rss)
  may_enter <- !sets & (!sets) %*% space$inside == 0
  # For each set: the orders that lead to it, and each term's gain summed over those.
  orders <- c(1, numeric(nrow(sets) - 1))
  gain <- matrix(0, nrow(sets), ncol(sets))
  for (from in seq_along(rss)) for (j in which(may_enter[from, ])) {
    to <- from + 2^(j - 1)
    orders[to] <- orders[to] + orders[from]
    gain[to, ] <- gain[to, ] + gain[from, ]
    gain[to, j] <- gain[to, j] + orders[from] * (rss[from] - rss[to])
  }
  gain[nrow(sets), ] / orders[nrow(sets)]
}

# The same, over random orders. Each term has a time of entry, drawn again and
# again between those of its margins and of the interactions that hold it.
lmg_sampled <- function(space, orders, sweeps) {
  inside <- space$inside
  terms <- seq_along(space$labels)
  rowMeans(replicate(orders, {
    time <- (colSums(inside) + runif(terms)) / (max(colSums(inside)) + 1)
    for (j in rep(terms, sweeps)) time[j] <- runif(1, max(0, time[inside[, j]]), min(1, time[inside[j, ]]))
    columns <- order(c(0, time)[space$term + 1])
    fit <- lm.fit(space$X[, columns], space$y)
    kept <- seq_len(fit$rank)
    sapply(terms, function(j) sum(fit$effects[kept][space$term[columns][fit$qr$pivot[kept]] == j]^2))
  }))
}

# What each term alone adds to R-squared, and its LMG share as found by method.
relative_importance <- function(model, method, ...) {
  space <- term_subsets(model)
  terms <- seq_along(space$labels)
  total <- space$rss(logical(length(terms)))
  unique <- sapply(terms, function(j)
    space$rss(!space$inside[j, ] & terms != j) - space$rss(!space$inside[j, ]))
  lmg <- if (is.null(method)) NA else method(space, ...)
  round(data.frame(row.names = space$labels, Unique.R2 = unique / total, LMG = lmg / total,
                   Share.of.R2 = lmg / sum(lmg)), 4)
}

# The subsets of a model's terms that keep their interactions' margins.
whole_subsets <- function(model) {
  sets <- every_subset(attr(terms(model), "term.labels"))
  sets[rowSums(sets & (!sets) %*% margins_of(model)) == 0, , drop = FALSE]
}

# The best subset of each size by a criterion, which is a column of scores,
# shown as a change from the size before.
best_of_each_size <- function(model, sets, scores, criterion) {
  labels <- attr(terms(model), "term.labels")
  best <- sapply(0:ncol(sets), function(size) which.min(ifelse(rowSums(sets) == size, scores$score, NA)))
  Change <- apply(rbind(0, diff(sets[best, , drop = FALSE] + 0)), 1, function(moved)
    paste(c(sprintf("+ %s", labels[moved > 0]), sprintf("- %s", labels[moved < 0])), collapse = " "))
  names(scores)[names(scores) == "score"] <- criterion
  data.frame(scores[best, , drop = FALSE], Change, row.names = 0:ncol(sets))
}

# Best-subset search of a linear model, by AIC or BIC as step() counts them.
best_subsets <- function(model, criterion) {
  space <- term_subsets(model)
  sets <- whole_subsets(model)
  n <- nobs(model)
  rss <- apply(sets, 1, space$rss)
  rank <- apply(sets, 1, function(chosen) space$fit(chosen)$rank)
  score <- n * log(rss / n) + rank * if (criterion == "AIC") 2 else log(n)
  best_of_each_size(model, sets, data.frame(R2 = 1 - rss / rss[1], score), criterion)
}

# Best-subset search of any model, by fitting it to each subset.
refitting_subsets <- function(model, criterion) {
  sets <- whole_subsets(model)
  score <- apply(sets, 1, function(chosen)
    get(criterion)(whole_log_likelihood(refit_rows(model, rows_used(model), labels(terms(model))[chosen]))))
  best_of_each_size(model, sets, data.frame(score), criterion)
}

# Like step(), but each candidate is fitted in full: step() judges them with the
# dispersion of the larger model, and cannot keep to the same rows.
refitting_step <- function(model, direction, criterion) {
  labels <- attr(terms(model), "term.labels")
  forward <- direction == "forward"
  blocks <- if (forward) margins_of(model) else t(margins_of(model))
  waiting <- rep(TRUE, length(labels))
  line <- function(waiting, Step = "") {
    fit <- whole_log_likelihood(refit_rows(model, rows_used(model), labels[xor(forward, waiting)]))
    data.frame(Step, Df = attr(fit, "df"), logLik = c(fit), score = get(criterion)(fit))
  }
  path <- line(waiting)
  while (length(free <- which(waiting & waiting %*% blocks == 0))) {
    tried <- do.call(rbind, lapply(free, function(term)
      line(replace(waiting, term, FALSE), paste(if (forward) "+" else "-", labels[term]))))
    idle <- which(!forward & tried$Df == tail(path$Df, 1))
    best <- if (length(idle)) max(idle) else which.min(tried$score)
    if (!length(idle) && tried$score[best] >= tail(path$score, 1)) break
    waiting[free[best]] <- FALSE
    path <- rbind(path, tried[best, ], make.row.names = FALSE)
  }
  setNames(transform(path, Df = c(NA, -diff(Df))), c(names(path)[-4], criterion))
}

# Deals n rows into folds as regdesk does, by scrambling their numbers.
deal_folds <- function(n, folds, seed) {
  prime <- 67108859
  u <- (seq_len(n) * 41475557 + seed) %% prime
  rank((u^2 %% prime * u) %% prime) %% folds
}

# The root mean squared error of any model, on its own rows and on rows left out
# of it. For categories it is the root of the Brier score.
refitted_errors <- function(model, folds, seed) {
  rows <- rows_used(model)
  data <- data_of(model)
  categories <- inherits(model, "category_model")
  weights <- if (inherits(model, "glm")) model$prior.weights else model.weights(model.frame(model))
  used <- if (is.null(weights)) TRUE else weights > 0
  weights <- if (is.null(weights)) rep(1, length(rows)) else weights[used]
  y <- if (inherits(model, "glm")) model$y else model.response(model.frame(model))
  y <- if (categories) outer(y, model$lev, "==") else cbind(y)
  squares <- function(fit, out) {
    # From all rows, since a formula's mean(x) would change with them.
    predicted <- cbind(predict(fit, data, type = if (categories) "probs" else "response"))[rows[out], ]
    sum(weights[out] * (y[used, , drop = FALSE][out, ] - predicted)^2)
  }
  held_out <- function(fold) tryCatch(error = function(e) NA,
    sum(sapply(split(seq_along(rows), fold), function(out) squares(refit_rows(model, rows[-out]), out))))
  too_long <- length(rows) > 300 && class(model)[1] != "lm"
  sqrt(c(RMSE = squares(model, seq_along(rows)), LOO.RMSE = if (too_long) NA else held_out(rows),
         CV.RMSE = held_out(deal_folds(length(rows), folds, seed))) / sum(weights))
}

# Each linear model's root mean squared error: on its own rows, leaving out one row at
# a time, and leaving out one fold at a time.
prediction_errors <- function(models, folds, seed) {
  errors <- function(model) {
    problem <- ordinary_problem(model)
    # Orthonormal columns give the same predictions, with less rounding.
    Q <- qr.Q(qr(problem$X, tol = model$qr$tol))
    own <- held_out <- lm.fit(Q, problem$y)$residuals
    fold <- deal_folds(length(own), folds, seed)
    for (out in split(seq_along(own), fold))
      held_out[out] <- own[out] - Q[out, , drop = FALSE] %*% coef(lm.fit(Q[-out, , drop = FALSE], own[-out]))
    residuals <- cbind(RMSE = own, LOO.RMSE = own / (1 - rowSums(Q^2)), CV.RMSE = held_out)
    sqrt(colSums(residuals^2) / sum(problem$w^2))
  }
  t(sapply(models, errors))
}
