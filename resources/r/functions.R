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

# Clustered errors of a glm, from how far the estimates move, to first order,
# without each cluster (CR3). cluster names a column of the model's data.
vcov_jackknife <- function(model, cluster) {
  w <- sqrt(model$weights)
  X <- (w * model.matrix(model))[w > 0, !is.na(coef(model)), drop = FALSE]
  e <- (w * model$residuals)[w > 0]
  data <- eval(model$call$data, environment(terms(model)))
  both <- qr(X, tol = 0)
  Q <- qr.Q(both)
  moves <- rbind(sapply(split(seq_along(e), paste(data[rownames(X), cluster])), function(rows) {
    own <- eigen(crossprod(Q[rows, , drop = FALSE]), symmetric = TRUE)
    pull <- crossprod(Q[rows, , drop = FALSE] %*% own$vectors, e[rows])
    backsolve(qr.R(both), own$vectors %*% (pull / (1 - pmin(own$values, 0.9))))
  }))
  structure(tcrossprod(moves) * (1 - 1 / ncol(moves)), dimnames = list(colnames(X), colnames(X)))
}

# Where in its data frame are the rows that a model used.
rows_used <- function(model) {
  if (inherits(model, "nls")) return(curve_rows(model)$rows)
  rows <- match(rownames(model.frame(model)), rownames(eval(getCall(model)$data, environment(terms(model)))))
  weights <- model.weights(model.frame(model))
  if (is.null(weights)) rows else rows[weights > 0]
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
    offsets <- sapply(as.list(attr(whole, "variables"))[1 + attr(whole, "offset")], deparse1)
    call$formula <- reformulate(c(attr(whole, "intercept"), labels, unlist(offsets)), whole[[2]])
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

# The bootstrap of any model, by fitting it to each resample of its rows or
# clusters. The jackknife gives each unit's pull, which BCa intervals need.
bootstrap_updates <- function(model, times, clusters = NULL, data = NULL) {
  rows <- rows_used(model)
  units <- split(rows, if (is.null(clusters)) seq_along(rows) else paste(data[rows, clusters]))
  estimates <- all_coefficients(model)
  refit <- function(units) tryCatch(all_coefficients(refit_rows(model, unlist(units)))[names(estimates)],
                                    error = function(e) estimates * NA)
  draws <- rbind(replicate(times, refit(sample(units, replace = TRUE))))
  groups <- sample(length(units)) %% 200
  without <- rbind(sapply(unique(groups), function(out) refit(units[groups != out])))
  list(estimates = c(estimates, sigma = 0), draws = na.omit(cbind(t(draws), sigma = 0)),
       pull = cbind(t(rowMeans(without) - without), sigma = 0))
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

# The data with ordered answers as numbers: one score for each level, or a list
# with the scores of each variable.
with_scores <- function(data, scores, variables = sapply(data, is.factor)) {
  data[variables] <- Map(function(x, score) score[x], data[variables],
                         if (is.list(scores)) scores else list(scores))
  data
}

# A variable's values in each group, and then in all of them together.
split_with_all <- function(x, group) {
  if (is.null(group)) list(All = x)
  else c(split(x, group, drop = TRUE), list(All = x[!is.na(group)]))
}

# Quartiles, skewness and excess kurtosis, as psych::describe(type = 2) has them.
describe_shapes <- function(data, group = NULL) {
  shape <- function(x) {
    x <- x[!is.na(x)]
    n <- length(x)
    z <- (x - mean(x)) / sd(x)
    figures <- c(quantile(x), if (n > 2) sum(z^3) * n / (n - 1) / (n - 2) else NA,
      if (n > 3) (sum(z^4) * n * (n + 1) / (n - 1) - 3 * (n - 1)^2) / (n - 2) / (n - 3) else NA)
    setNames(ifelse(is.na(figures), "", sapply(figures, format, digits = 4, scientific = 4)),
             c("min", "q1", "median", "q3", "max", "skewness", "kurtosis"))
  }
  shapes <- lapply(data, function(x) t(sapply(split_with_all(x, group), shape)))
  figures <- do.call(rbind, unname(shapes))
  print(data.frame(variable = rep(names(data), each = nrow(shapes[[1]])),
                   group = rownames(figures), figures, row.names = NULL), row.names = FALSE)
}

# Welch's test of numbers, or a test of counts, with its effect size. NULL where
# there are too few rows or too little variation.
group_test <- function(x, group) {
  known <- !is.na(x) & !is.na(group)
  x <- x[known]
  group <- factor(group[known])
  found <- function(method, test, effect) {
    figures <- unname(c(test$statistic, test$parameter, NA, NA, NA))
    data.frame(method, statistic = figures[1], df1 = figures[2], df2 = figures[3],
               effect = unname(effect), p = test$p.value)
  }
  if (nlevels(group) < 2) return(NULL)
  if (is.factor(x)) {
    counts <- table(droplevels(x), group)
    if (nrow(counts) < 2) return(NULL)
    test <- suppressWarnings(chisq.test(counts, correct = FALSE))
    v <- sqrt(test$statistic / sum(counts) / (min(dim(counts)) - 1))
    if (length(counts) == 4 && min(test$expected) < 5) return(found("fisher", fisher.test(counts), v))
    return(if (min(test$expected) >= 1) found("chi.squared", test, v))
  }
  variances <- tapply(x, group, var)
  if (anyNA(variances) || all(variances == 0)) return(NULL)
  if (nlevels(group) == 2)
    found("welch.t", t.test(x ~ group), -diff(tapply(x, group, mean))[[1]] / sqrt(mean(variances)))
  else if (all(variances > 0)) found("welch.f", oneway.test(x ~ group), var(ave(x, group)) / var(x))
}

# Those tests, for each variable.
group_tests <- function(data, group) {
  tests <- do.call(rbind, unname(lapply(data, group_test, group)))
  data.frame(tests[1], round(tests[2:5] + 0, 3), p = format.pval(tests$p, digits = 4),
             row.names = names(data))
}

# A paper's first table: means and SDs, or counts and percentages, for each group.
table_one <- function(data, group = NULL, tests = FALSE, decimals = 2) {
  # The factor rounds a half up, though 21.025 is stored as 21.02499...
  fixed <- function(x, decimals) ifelse(is.na(x), "NA", sprintf("%.*f", decimals, x * (1 + 4e-15)))
  lines <- function(x, name) {
    parts <- split_with_all(x, group)
    all <- na.omit(parts[[length(parts)]])
    if (is.factor(x)) {
      used <- levels(droplevels(all))
      cells <- rbind("", do.call(cbind, lapply(parts, function(part) {
        counts <- table(factor(part, used))
        sprintf("%d (%s)", counts, fixed(100 * counts / sum(counts), 1))
      })))
      rownames(cells) <- c(paste0(name, ", n (%)"), sprintf("  %s", used))
    } else {
      size <- Find(function(size) isTRUE(size > 0), c(sd(all), abs(mean(all)), 10))
      decimals <- max(decimals, 1 - floor(log10(size)))
      cells <- t(sapply(parts, function(part) sprintf("%s (%s)",
        fixed(mean(part, na.rm = TRUE), decimals), fixed(sd(part, na.rm = TRUE), decimals))))
      rownames(cells) <- paste0(name, ", M (SD)")
    }
    gaps <- sapply(parts, function(part) sum(is.na(part)))
    if (any(gaps > 0)) cells <- rbind(cells, "  (missing)" = gaps)
    if (!tests) return(cells)
    cells <- cbind(cells, "", "")
    if (!is.null(test <- group_test(x, group))) cells[1, ncol(cells) - 1:0] <- c(
      if (test$p < 0.001) "< .001" else if (test$p > 0.999) "> .999" else substring(fixed(test$p, 3), 2),
      paste(switch(test$method, welch.t = "d", welch.f = "eta2", "V"), "=", fixed(test$effect, 2)))
    cells
  }
  n <- c(lengths(split_with_all(data[[1]], group)), if (tests) c(p = "", effect = ""))
  print(do.call(rbind, c(list(n = n), unname(Map(lines, data, names(data))))),
        quote = FALSE, right = TRUE)
}

# The rows that have every item, with the reversed items turned round.
keyed_items <- function(items, reversed) {
  items <- na.omit(items)
  items[reversed] <- lapply(items[reversed], `-`)
  items
}

# Cronbach's alpha, as psych::alpha() gives it for complete rows.
cronbach_alpha <- function(items) {
  k <- ncol(items)
  if (k < 2) NA else k / (k - 1) * (1 - sum(sapply(items, var)) / var(rowSums(items)))
}

# Alpha, and McDonald's omega from one factor. Alpha's 95% interval is Feldt's,
# widened where the delta method asks for more, as it does for skewed items.
scale_reliability <- function(items, reversed = NULL) {
  items <- keyed_items(items, reversed)
  k <- ncol(items)
  n <- nrow(items)
  alpha <- cronbach_alpha(items)
  ends <- 1 - (1 - alpha) * qf(c(0.975, 0.025), n - 1, (n - 1) * (k - 1))
  centred <- sweep(as.matrix(items), 2, colMeans(items))
  squares <- rowSums(centred^2)
  totals <- rowSums(centred)^2
  influence <- (squares - mean(squares) * totals / mean(totals)) / mean(totals) * k / (k - 1)
  error <- sd(influence) / sqrt(n) / (1 - alpha)
  if (isTRUE(alpha < 1 - 1e-10))
    ends <- range(ends, 1 - (1 - alpha) * exp(qt(c(0.025, 0.975), n - 1) * error))
  omega <- NA
  components <- eigen(cor(items))
  if (k > 2 && min(components$values) >= 1e-8) {
    starts <- 1 - 0.8 * t(t(components$vectors[, 1:3]^2) * components$values[1:3])
    fit <- factanal(items, 1, start = starts, control = list(opt = list(factr = 1e4)))
    common <- sum(fit$loadings * sapply(items, sd))^2
    if (min(fit$uniquenesses) > 0.00501)
      omega <- common / (common + sum(fit$uniquenesses * sapply(items, var)))
  }
  print(round(data.frame(items = k, n, alpha, lower = ends[1], upper = ends[2], omega), 3),
        row.names = FALSE)
}

# Each item's correlation with the sum of the others, and alpha without it.
item_reliability <- function(items, reversed = NULL) {
  given <- na.omit(items)
  items <- keyed_items(items, reversed)
  each <- function(figure) sapply(seq_along(items), figure)
  data.frame(reversed = ifelse(names(items) %in% reversed, "yes", "no"), round(cbind(
    mean = colMeans(given), sd = sapply(given, sd),
    item.rest = each(function(i) cor(items[[i]], rowSums(items[-i]))),
    alpha.without = each(function(i) cronbach_alpha(items[-i]))), 3))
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

# Belsley's condition indices, with the share of each coefficient's variance
# that goes with each. The columns are scaled to unit length, and not centred.
condition_indices <- function(model) {
  X <- qr.R(model$qr)
  found <- svd(sweep(X, 2, sqrt(colSums(X^2)), "/"))
  shares <- proportions((t(found$v) / found$d)^2, 2)
  dimnames(shares) <- list(seq_along(found$d), names(coef(model)))
  cbind(index = found$d[1] / found$d, shares)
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
# With a `ratio`, which names their column, differences of logs are made ratios.
estimable_pairs <- function(means, level = 0.95, ratio = NULL) {
  found <- summary(pairs(means), infer = TRUE, adjust = "none", type = "link")
  families <- do.call(paste, c("", data.frame(found, check.names = FALSE)[attr(found, "by.vars")]))
  pairs <- ave(+!is.na(found$estimate), rep_len(families, nrow(found)), FUN = sum)
  size <- pmax(ceiling((1 + sqrt(1 + 8 * pairs)) / 2), 2)
  margin <- found$SE * qtukey(level, size, found$df) / sqrt(2)
  p.value <- ptukey(sqrt(2) * abs(found$estimate / found$SE), size, found$df, lower.tail = FALSE)
  ends <- ncol(found) - 3:2
  table <- replace(data.frame(found, check.names = FALSE), c(ends, ncol(found)),
                   list(found$estimate - margin, found$estimate + margin, p.value))
  if (is.null(ratio)) return(table)
  table[c(ends[1] - 3, ends)] <- exp(table[c(ends[1] - 3, ends)])
  table$SE <- table$SE * table$estimate
  table$contrast <- sub(" - ", " / ", table$contrast)
  setNames(table, sub("^estimate$", ratio, names(table)))
}

# Contrasts of each level with the mean of the "later" or the "earlier" ones.
helmert_weights <- function(levels, against) {
  each <- diag(length(levels))
  others <- if (against == "later") lower.tri(each) else upper.tri(each)
  weights <- data.frame(each - sweep(others, 2, colSums(others), "/"))
  setNames(weights, paste(levels, "-", against))[colSums(others) > 0]
}

# Polynomial contrasts, up to the quartic, for levels that lie at these scores.
trend_weights <- function(scores) {
  degree <- min(length(scores) - 1, 4)
  setNames(data.frame(poly(scores, degree)[, , drop = FALSE]), c("linear", "quadratic", "cubic", "quartic")[1:degree])
}

# Levene's test, about medians, of a model's residuals in each combination of
# the levels of some of its factors.
levene_test <- function(model, factors) {
  residuals <- weighted.residuals(model)
  groups <- interaction(model.frame(model)[names(residuals), factors, drop = FALSE], drop = TRUE)
  test <- car::leveneTest(residuals, groups)
  data.frame(F = test[1, 2], df1 = test[1, 1], df2 = test[2, 1], p = test[1, 3])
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

# The Wald F for what a larger model adds to a smaller one nested in it, also
# where the smaller one's columns are not among its own.
nested_wald_f <- function(small, large, vcov) {
  X <- model.matrix(large)[, !is.na(coef(large)), drop = FALSE]
  basis <- qr.Q(qr(X, tol = large$qr$tol))
  within <- qr(crossprod(basis, model.matrix(small)))
  added <- basis %*% qr.Q(within, complete = TRUE)[, seq_len(ncol(X)) > within$rank, drop = FALSE]
  L <- crossprod(added, X)
  wald_f(c(crossprod(added, fitted(large) - fitted(small))), L %*% vcov %*% t(L))
}

# What each of a series of nested models adds to the one before, starting from
# the baseline. With robust errors, give each step's Wald F and its df.
r_squared_changes <- function(models, baseline, F = NULL, df2 = sapply(models, df.residual)) {
  rss <- c(deviance(baseline), sapply(models, deviance))
  df <- c(df.residual(baseline), sapply(models, df.residual))
  if (is.null(F)) F <- diff(rss) / diff(df) / (rss / df)[-1]
  data.frame(row.names = names(models), R2 = 1 - rss[-1] / rss[1], R2.change = -diff(rss) / rss[1],
             Error.increase = -diff(rss) / rss[-1], F.change = F, df1 = -diff(df), df2,
             p = pf(F, -diff(df), df2, lower.tail = FALSE))
}

# Adjusted R-squared of each model, all against one baseline.
adjusted_r_squared <- function(models, baseline) {
  cbind(Adj.R2 = 1 - sapply(models, sigma)^2 / sigma(baseline)^2)
}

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
  data <- eval(model$call$data, environment(terms(model)))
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

# How well each model fits its own rows, against predicting their mean.
fit_of_each <- function(models) {
  t(sapply(models, function(model) if (isS4(model)) c(n = nobs(model), R2 = NA, Residual.SE = NA) else
    c(n = nobs(model), R2 = 1 - deviance(model) / total_squares(model, TRUE), Residual.SE = sigma(model))))
}

# The same where some models are not linear. Each of those has its pseudo-R-squared.
pseudo_fit_of_each <- function(models) {
  fits <- lapply(models, function(model) {
    if (isS4(model)) return(c(n = nobs(model)))
    if (class(model)[1] == "lm") return(fit_of_each(list(model))[1, ])
    is_glm <- inherits(model, "glm")
    has_null <- attr(terms(model), "intercept") && length(labels(terms(model)))
    shares <- if (!has_null) NULL else if (is_glm) pseudo_r_squared(model) else category_r_squared(model)
    shares <- shares[names(shares) %in% c("McFadden", "Nagelkerke", "Deviance")]
    c(n = if (is_glm) nobs(model) else length(model$y), setNames(c(shares, numeric()), sprintf("%s.R2", names(shares))))
  })
  measures <- unique(unlist(lapply(fits, names)))
  do.call(rbind, lapply(fits, function(fit) setNames(fit[measures], measures)))
}

# The deviance and rank of a glm or a model of categories, fitted again with
# only some columns of its design. Firth's penalty is that of the columns `within`.
deviance_with <- function(model, columns, within = columns) {
  if (isS4(model)) return(mixed_deviance_with(model, columns))
  X <- model.matrix(model)
  is_glm <- inherits(model, "glm")
  if (!is_glm) X <- X[names(model$y), , drop = FALSE]
  used <- if (is_glm) model$prior.weights > 0 else TRUE
  # Orthonormal columns, of which the first `rank` span the chosen ones.
  basis <- qr(used * X[, c(which(columns), which(within & !columns)), drop = FALSE], tol = 1e-11)
  rank <- sum(basis$pivot[seq_len(basis$rank)] <= sum(columns))
  Z <- qr.Q(basis)[, seq_len(basis$rank), drop = FALSE] * sqrt(nrow(X))
  if (is_glm) {
    offset <- if (is.null(model$offset)) 0 else model$offset
    level <- model$family$linkfun(weighted.mean(model$y, model$prior.weights)) - mean(offset)
    start <- level * colMeans(Z) * (seq_len(ncol(Z)) <= rank)
    peak <- likelihood_peak(Z, model, offset, start, isTRUE(model$firth), seq_len(rank))
    return(c(peak$value / summary(model)$dispersion, rank))
  }
  Z <- Z[, seq_len(rank), drop = FALSE]
  cuts <- qlogis(head(cumsum(tapply(model$w, model$y, sum)), -1) / sum(model$w)) + mean(model$offset)
  start <- if (model$ordinal) c(numeric(rank - 1), cuts) else numeric(rank * length(cuts))
  likelihood <- if (model$ordinal) ordinal_likelihood(Z, model$y, model$w, model$offset) else
    multinomial_likelihood(Z, model$y, model$w)
  c(-2 * likelihood(newton_search(likelihood, unname(start)))$value, length(start))
}

# The chi-squared, and its df, for what the terms numbered `tested` add to all
# but those `ignored`: from the likelihoods, or Wald's if given a vcov.
added_by <- function(model, tested, ignored = NULL, vcov = NULL) {
  term <- attr(model.matrix(model), "assign")
  if (is.null(vcov)) {
    kept <- !term %in% ignored
    return(c(1, -1) * (deviance_with(model, kept & !term %in% tested, kept) - deviance_with(model, kept)))
  }
  b <- coef(model)
  term <- if (isTRUE(model$ordinal)) c(term[-1], 0 * seq_along(model$lev[-1])) else rep_len(term, length(b))
  wald <- function(terms) {
    k <- which(term[!is.na(b)] %in% terms)
    length(k) * c(if (length(k)) wald_f(na.omit(b)[k], vcov[k, k, drop = FALSE]) else 0, 1)
  }
  wald(c(tested, ignored)) - wald(ignored)
}

# The tests of anova() (type 1) or car::Anova() (2 and 3), for the fits that those
# do not take or may not refit fully. With a vcov they are Wald tests, and with
# a finite df, F tests.
term_tests <- function(model, type, vcov = NULL, df = Inf) {
  members <- attr(terms(model), "factors") > 0
  each <- seq_len(ncol(members))
  holds <- crossprod(members) == colSums(members) & !diag(ncol(members))
  found <- sapply(each, function(j) added_by(model, j, switch(type, each[each > j], which(holds[j, ]), NULL), vcov))
  k <- found[2, ]
  chisq <- ifelse(k > 0, found[1, ], NA)
  table <- if (is.finite(df)) data.frame(F = chisq / k, Df = k, Res.Df = df) else data.frame(Chisq = chisq, Df = k)
  table[[sprintf("Pr(>%s)", names(table)[1])]] <- pf(chisq / k, k, df, lower.tail = FALSE)
  if (is.null(vcov) && df == Inf) names(table)[1] <- "LR Chisq"
  rownames(table) <- colnames(members)
  structure(table[k > 0 | type > 1, ], class = c("anova", "data.frame"), heading = c(
    sprintf("Analysis of Deviance Table (Type %s tests)\n", strrep("I", type)),
    paste("Response:", deparse1(terms(model)[[2]]))))
}

# The test of a model against a larger one, as term_tests() makes it. Poisson lies
# on the edge of the negative binomial, so that p-value is the mean of two.
step_test <- function(small, large, vcov = NULL, df = Inf) {
  if (inherits(large, "negbin") && !inherits(small, "negbin")) {
    chisq <- 2 * c(logLik(large) - logLik(small))
    k <- large$rank + 1 - small$rank
    return(c(Statistic = chisq, Df = k, p = mean(pchisq(chisq, k - 0:1, lower.tail = FALSE))))
  }
  found <- if (is.null(vcov) && !isTRUE(large$firth)) {
    fall <- (deviance(small) - deviance(large)) / if (is.finite(df)) summary(large)$dispersion else 1
    c(if (is.finite(df)) fall else 2 * (logLik(large) - logLik(small)), sum(!is.na(coef(large))) - sum(!is.na(coef(small))))
  } else added_by(large, which(!labels(terms(large)) %in% labels(terms(small))), NULL, vcov)
  c(Statistic = found[1] / if (is.finite(df)) found[2] else 1, Df = found[2],
    p = pf(found[1] / found[2], found[2], df, lower.tail = FALSE))
}

# The Wald test of L b = rhs in any model, where car::linearHypothesis() stops
# because the coefficients' sizes differ hugely.
wald_hypothesis <- function(model, L, rhs = 0, vcov. = vcov(model, complete = FALSE), error.df = Inf) {
  if (isS4(model)) model <- typical_group(model)
  F <- wald_f(c(L %*% na.omit(coef(model)) - rhs), L %*% vcov. %*% t(L))
  k <- nrow(L)
  test <- if (is.finite(error.df)) list(Res.Df = error.df + c(k, 0), F = c(NA, F)) else list(Chisq = c(NA, F * k))
  data.frame(test, Df = c(NA, k), p.value = c(NA, pf(F, k, error.df, lower.tail = FALSE)))
}

# broom::tidy() of a table of tests, with these limits in place of its own.
tidy_with <- function(tests, limits) {
  table <- broom::tidy(tests)
  table[c("conf.low", "conf.high")] <- unname(limits[match(table$term, rownames(limits)), , drop = FALSE])
  table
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

# Several tables of coefficients side by side, with a row for every term.
side_by_side <- function(tables, p = TRUE) {
  terms <- unique(unlist(lapply(tables, rownames)))
  columns <- lapply(tables, function(table) {
    shown <- table[match(terms, rownames(table)), c(1, 2, ncol(table)), drop = FALSE]
    colnames(shown) <- c("Estimate", "Std.Error", "p.value")
    shown[, seq_len(2 + p), drop = FALSE]
  })
  data.frame(columns, row.names = terms, check.names = FALSE)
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

# predict() with an interval from a robust vcov. Without one it is predict()'s own
# interval, which R refuses where columns are nearly collinear.
predict_with <- function(model, newdata, interval, vcov = NULL, level = 0.95, weights = 1,
                         df = df.residual(model)) {
  frame <- model.frame(delete.response(terms(model)), newdata, na.action = na.pass, xlev = model$xlevels)
  X <- model.matrix(terms(frame), frame, model$contrasts)[, !is.na(coef(model)), drop = FALSE]
  variance <- if (!is.null(vcov)) rowSums(X %*% vcov * X) else
    sigma(model)^2 * colSums(backsolve(model$qr$qr, t(X), model$rank, transpose = TRUE)^2)
  if (interval == "prediction") variance <- variance + sigma(model)^2 / weights
  predict(model, newdata) + sqrt(variance) %o% c(fit = 0, lwr = -1, upr = 1) * qt((1 + level) / 2, df)
}

# The F test of a fit against the means of replicates: rows that agree in all the predictors.
lack_of_fit <- function(model, predictors) {
  cases <- fitted_cases(model)
  set <- do.call(paste, lapply(unname(cases$data[predictors]), function(x) match(x, x)))
  means <- with(cases, ave(w * residual, set, FUN = sum) / ave(w, set, FUN = sum))
  df2 <- length(set) - length(unique(set))
  df1 <- df.residual(model) - df2
  F <- with(cases, sum(w * means^2) / df1 / (sum(w * (residual - means)^2) / df2))
  data.frame(F, df1, df2, p = pf(F, df1, df2, lower.tail = FALSE))
}

# The rows of data in a least-squares fit, with their outcomes, residuals and weights.
fitted_cases <- function(model) {
  w <- if (is.null(weights(model))) rep(1, length(resid(model))) else weights(model)
  data <- eval(model$call$data, environment(formula(model)))
  if (length(model$call$subset)) data <- data[eval(model$call$subset, data), , drop = FALSE]
  if (length(model$na.action)) data <- data[-model$na.action, , drop = FALSE]
  list(data = data[w > 0, , drop = FALSE], y = c(fitted(model) + resid(model))[w > 0],
       residual = c(resid(model))[w > 0], w = w[w > 0])
}

# For each group, what it takes to read the variable x off a fit. The scatter of a
# response is interpolated between the weights of the standards.
standard_curves <- function(model, x, by = NULL, level = 0.95, vcov = NULL, df = df.residual(model),
                            predicting = function(...) predict_with(..., vcov = vcov, df = df), least = -Inf) {
  cases <- fitted_cases(model)
  key <- do.call(paste, c(list(character(length(cases$y))), unname(cases$data[by])))
  lapply(unname(split(seq_along(key), match(key, key))), function(rows) {
    group <- cases$data[rows[1], by, drop = FALSE]
    nominal <- sort(unique(cases$data[[x]][rows]))
    set <- match(cases$data[[x]][rows], nominal)
    low <- min(nominal)
    high <- max(nominal)
    band <- function(amounts) {
      new <- group[rep(1, length(amounts)), , drop = FALSE]
      new[[x]] <- amounts
      ends <- suppressWarnings(predicting(model, new, interval = "confidence", level = level))
      unname(replace(ends, !is.finite(ends) | amounts < least, NA))
    }
    scatter <- function(amounts) {
      spaced <- if (low > 0) log else identity
      variances <- log(tapply(1 / cases$w[rows], set, mean))
      sigma(model) * exp(approx(spaced(nominal), variances, spaced(pmax(amounts, low)), rule = 2)$y / 2)
    }
    beyond <- (high - low) * 10^seq(-3, 6, 0.1)
    small <- if (low >= 0) c(0, exp(seq(log(min(nominal[nominal > 0]) * 1e-12), log(high / 1.01), length.out = 201)))
    grid <- sort(unique(c(low + (high - low) * 0:199 / 200, high, high + beyond, low - beyond, small)))
    list(group = group, nominal = nominal, n = tabulate(set), means = c(tapply(cases$y[rows], set, mean)),
         band = band, scatter = scatter, grid = grid, fit = band(grid)[, 1], least = least,
         t = qt((1 + level) / 2, df))
  })
}

# Where a standard curve gives the response y: among the standards if it does there,
# and otherwise beyond them, for as far as it keeps its direction.
amounts_at <- function(curve, y) with(curve, {
  rises <- sign(diff(fit))
  among <- which(head(grid, -1) >= min(nominal) & grid[-1] <= max(nominal))
  onward <- function(steps) steps[cumprod((rises[steps] * rises[steps][rises[steps] != 0][1] >= 0) %in% TRUE) == 1]
  crossed <- which(diff(fit >= y) != 0)
  steps <- intersect(crossed, among)
  if (!length(steps)) steps <- intersect(crossed, c(onward(min(among):1), onward(max(among):length(rises))))
  vapply(steps, function(k) uniroot(function(x) band(x)[1] - y, grid[k + 0:1], tol = 1e-300)$root, 0)
})

# Each sample's amount, with the run of amounts whose prediction interval holds its
# mean response. A sample's replicates are one entry of a list.
read_off <- function(curves, responses, dilution = 1, curve = 1, through = identity) {
  read <- function(measured, own) {
    y <- suppressWarnings(mean(through(measured)))
    x <- if (!is.null(own) && is.finite(y)) amounts_at(own, y)
    if (length(x) != 1) return(rep(NA_real_, 3))
    excess <- function(at, ends = own$band(at))
      abs(ends[, 1] - y) - sqrt((ends[, 3] - ends[, 1])^2 + (own$t * own$scatter(at))^2 / length(measured))
    if (is.na(excess(x))) return(c(x, NA, NA))
    out <- own$grid[which(excess(own$grid) > 0)]
    end <- function(to, open) if (length(to)) uniroot(excess, sort(c(x, to)), tol = 1e-300)$root else open
    c(x, end(tail(out[out < x], 1), own$least), end(head(out[out > x], 1), Inf))
  }
  found <- t(mapply(read, responses, curves[as.integer(curve)])) * dilution
  data.frame(n = lengths(responses), response = sapply(responses, mean), dilution,
             estimate = found[, 1], lwr = found[, 2], upr = found[, 3])
}

# The amount that the curve reads from each standard's mean response, and that as a
# percentage of the known amount.
back_calculate <- function(curves) {
  do.call(rbind, lapply(curves, function(curve) with(curve, {
    found <- sapply(means, function(each) if (length(x <- amounts_at(curve, each)) == 1) x else NA_real_)
    recovery <- ifelse(nominal == 0, NA_real_, 100 * found / nominal)
    data.frame(group[rep(1, length(n)), , drop = FALSE], nominal, n, found, recovery, row.names = NULL)
  })))
}

# ICH Q2's limits: where the fit is 3.3 and 10 standard deviations from a blank.
detection_limits <- function(curves) {
  do.call(rbind, lapply(curves, function(curve) with(curve, {
    ends <- band(c(0, max(nominal)))[, 1]
    limit <- function(times) min(Inf, amounts_at(curve, ends[1] + sign(diff(ends)) * times * scatter(0)))
    limits <- sapply(c(3.3, 10), limit)
    limits[min(nominal) < 0 | limits <= 0 | limits == Inf] <- NA
    data.frame(group, LOD = limits[1], LOQ = limits[2], row.names = NULL)
  })))
}

# An estimate on the scale of 1 / mean and its interval, turned into the mean's.
# Where the interval reaches zero, the mean has no upper limit.
reciprocal_interval <- function(ends) {
  `colnames<-`(1 / pmax(ends[, c(1, 3, 2), drop = FALSE], 0), colnames(ends))
}

# The predictions for some rows, on the outcome's own scale, as a function of
# the coefficients. A model of categories gives a column for each.
responses_for <- function(model, data) {
  if (length(model$lev)) return(function(b) predict(model, data, b))
  frame <- model.frame(delete.response(terms(model)), data, na.action = na.pass, xlev = model$xlevels)
  X <- model.matrix(terms(frame), frame, model$contrasts)
  offset <- if (is.null(model.offset(frame))) 0 else model.offset(frame)
  function(b) cbind(family(model)$linkinv(c(X %*% replace(b, is.na(b), 0)) + offset))
}

# The delta method for f(coefficients). The covariance of the estimates is
# tcrossprod(root).
delta_method <- function(model, f, vcov = NULL) {
  b <- coef(model)
  if (is.null(vcov)) vcov <- stats::vcov(model, complete = FALSE)
  axes <- eigen(cov2cor(vcov), symmetric = TRUE)
  steps <- matrix(0, length(b), nrow(vcov))
  steps[!is.na(b), ] <- sqrt(diag(vcov)) * t(t(axes$vectors) * sqrt(pmax(axes$values, 0))) / 100
  chord <- function(step) f(b + step) - f(b - step)
  # Two chords together cancel most of the error of either.
  root <- matrix(apply(steps, 2, function(step) (8 * chord(step) - chord(2 * step)) / 0.12), ncol = nrow(vcov))
  list(estimate = c(f(b)), SE = sqrt(rowSums(root^2)), root = root)
}

# Each category's chance for each new row. Intervals are made in the log odds.
category_chances <- function(model, newdata, vcov = NULL, df = Inf, level = 0.95) {
  chances <- responses_for(model, newdata)
  found <- delta_method(model, function(b) t(chances(b)), vcov)
  prob <- found$estimate
  margin <- qt((1 + level) / 2, df) * found$SE / (prob * (1 - prob))
  data.frame(row = rep(seq_len(nrow(newdata)), each = length(model$lev)), category = model$lev, prob,
             lwr = plogis(qlogis(prob) - margin), upr = plogis(qlogis(prob) + margin))
}

# What emmeans() gives with mode = "prob", or with a `slope` what emtrends()
# gives with regrid = "response": averages, on the outcome's own scale, over
# every combination of the values `at` that is not `shown`.
response_means <- function(model, shown, at, slope = NULL, step = 0, vcov = NULL, df = Inf) {
  grid <- expand.grid(at[union(shown, names(at))], stringsAsFactors = FALSE)
  moved <- function(by) responses_for(model, replace(grid, slope, lapply(grid[slope], `+`, by)))
  above <- moved(step)
  below <- moved(-step)
  cell <- rep_len(seq_len(prod(lengths(at[shown]))), nrow(grid))
  found <- delta_method(model, vcov = vcov, function(b)
    rowsum(if (step) (above(b) - below(b)) / (2 * step) else above(b), cell) * max(cell) / nrow(grid))
  levels <- c(at[shown], if (length(model$lev)) list(category = model$lev))
  means <- emmeans::emmobj(found$estimate, tcrossprod(found$root), levels, df = df)
  update(emmeans::emmeans(means, shown[1], by = if (length(levels) > 1) names(levels)[-1]),
         estName = if (step) paste0(slope, ".trend") else "prob")
}

# Average marginal effects, over the rows that the model used: the derivative
# in each of `slopes`, and each of `changes` from its first value to the others.
# `positive` names what must stay above zero, as under a logarithm.
marginal_effects <- function(model, data, slopes = NULL, changes = NULL, vcov = NULL, df = Inf,
                             positive = NULL, predictions = FALSE, level = 0.95) {
  frame <- model.frame(model)
  w <- if (inherits(model, "glm")) model$prior.weights else model.weights(frame)
  if (is.null(w)) w <- rep(1, nrow(frame))
  data <- data[rownames(frame)[w > 0], , drop = FALSE]
  w <- w[w > 0] / sum(w)
  effect <- function(term, change, from, to, per = 1) {
    before <- responses_for(model, replace(data, term, list(from)))
    after <- responses_for(model, replace(data, term, list(to)))
    found <- delta_method(model, function(b) colSums(w * (after(b) - before(b)) / per), vcov)
    if (!is.null(model$mixed) && lme4::isLMM(model$mixed)) {
      gap <- function(b) sum(w * (after(b) - before(b)) / per)
      df <- df_of(model$mixed, rbind(apply(diag(length(coef(model))), 1, gap) - gap(0 * coef(model)))[, !is.na(coef(model)), drop = FALSE])
    }
    margin <- qt((1 + level) / 2, df) * found$SE
    with(found, data.frame(
      term, change, category = if (length(model$lev)) model$lev else "",
      from = colSums(w * before(coef(model))), to = colSums(w * after(coef(model))), estimate, SE,
      lwr = estimate - margin, upr = estimate + margin, p.value = 2 * pt(-abs(estimate / SE), df)))
  }
  slope <- function(term) {
    x <- data[[term]]
    step <- 1e-5 * ifelse(term %in% positive & x > 0, pmin(x, diff(range(x))), diff(range(x)))
    effect(term, "slope", x - step, x + step, (x + step) - (x - step))
  }
  change <- function(term, values) {
    lapply(values[-1], function(to) effect(term, paste(values[1], "to", to), values[1], to))
  }
  table <- do.call(rbind, c(lapply(slopes, slope), do.call(c, unname(Map(change, names(changes), changes)))))
  hidden <- c(if (predictions) c("SE", "p.value") else c("from", "to"), if (!length(model$lev)) "category")
  print(table[setdiff(names(table), hidden)], digits = 3, row.names = FALSE)
}

# A copy of the model whose data hold only the given values of some numbers.
# emmeans would average over every value of one that the formula makes a factor.
holding <- function(model, data, values) {
  rows <- data[names(model$residuals), , drop = FALSE]
  rows[names(values)] <- lapply(values, rep_len, nrow(rows))
  model$call$data <- rows
  model$call$subset <- model$na.action <- model$model <- NULL
  model
}

# A copy of the model in which emmeans does not take the formula's quoted words
# for variables. What is computed from the variables stays as it was.
hiding_quotes <- function(model) {
  model$terms[[3]] <- Reduce(function(a, b) call("+", a, b), lapply(all.vars(model$terms[[3]]), as.name))
  # Computed text must keep all its levels, also in a grid that has only one.
  classes <- attr(model$terms, "dataClasses")
  for (i in which(classes == "character")) {
    computed <- attr(model$terms, "predvars")[[i + 1]]
    attr(model$terms, "predvars")[[i + 1]] <- call("factor", computed, model$xlevels[[names(classes)[i]]])
  }
  model
}

# The values of a moderator at which an end of an effect's interval is zero: the
# lower end for side 1, the upper for -1. Each is sought between from and to.
johnson_neyman <- function(effect, from, to, side, range, level = 0.95, pairs = FALSE) {
  gap <- function(value, side) {
    test <- emmeans::test(if (pairs) graphics::pairs(effect(value), reverse = TRUE) else effect(value))
    c(test$t.ratio, test$z.ratio) - side * qt((1 + level) / 2, test$df)
  }
  bound <- mapply(function(from, to, side) uniroot(gap, c(from, to), side, tol = (to - from) / 1e9)$root,
                  from, to, side)
  in.data <- ifelse(bound > range[1] & bound < range[2], "yes", "no")
  print(data.frame(bound, in.data), row.names = FALSE)
}

# Contrasts for text that a formula computes. R sorts such text by the rules of
# your language, so the rows are put in that order.
for_sorted_text <- function(contrasts) {
  contrasts[sort(rownames(contrasts)), , drop = FALSE]
}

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

# The proportional-odds model of MASS::polr(), fully converged and with the
# exact Hessian. polr() itself stops early, and its standard errors can be far
# out when a predictor is in large units. `categories` gives their order.
exact_polr <- function(formula, data, subset, weights, contrasts = NULL, categories = NULL) {
  category_model(match.call(), parent.frame(), contrasts, categories, ordinal = TRUE)
}

# The same for nnet::multinom(). The first of `categories` is the reference.
exact_multinom <- function(formula, data, subset, weights, contrasts = NULL, categories = NULL) {
  category_model(match.call(), parent.frame(), contrasts, categories, ordinal = FALSE)
}

# The log-likelihood, each row's scores and the information of a
# proportional-odds model, as a function of c(slopes, thresholds).
ordinal_likelihood <- function(X, y, w, offset) {
  cuts <- diag(nlevels(y))[, -nlevels(y), drop = FALSE]
  upper <- cbind(-X[, -1, drop = FALSE], cuts[y, , drop = FALSE])
  lower <- cbind(-X[, -1, drop = FALSE], rbind(0, cuts)[y, , drop = FALSE])
  function(b) {
    high <- ifelse(as.integer(y) == nlevels(y), Inf, upper %*% b - offset)
    low <- ifelse(as.integer(y) == 1, -Inf, lower %*% b - offset)
    p <- pmax(plogis(high) * plogis(-low) * -expm1(low - high), 0)
    s <- (dlogis(high) * upper - dlogis(low) * lower) / p
    bend <- function(at, x) crossprod(x, w * dlogis(at) * tanh(at / 2) / p * x)
    list(value = sum(w * log(p)), scores = w * s,
         information = crossprod(s, w * s) + bend(high, upper) - bend(low, lower))
  }
}

# The same for a multinomial model, as a function of the coefficients of the
# second category, then the third, and so on.
multinomial_likelihood <- function(X, y, w) {
  others <- seq_len(nlevels(y))[-1]
  category <- rep(others, each = ncol(X))
  wide <- X[, rep(seq_len(ncol(X)), length(others)), drop = FALSE]
  function(b) {
    p <- logit_shares(X %*% matrix(b, ncol(X)))
    spread <- p[, category] * wide
    list(value = sum(w * log(p[cbind(seq_along(y), y)])),
         scores = w * (outer(as.integer(y), category, "==") * wide - spread),
         information = crossprod(spread, w * wide) * outer(category, category, "==") -
           crossprod(spread, w * spread))
  }
}

# Every category's probability, from the logits against the first.
logit_shares <- function(logits) {
  logits <- cbind(0, logits)
  odds <- exp(logits - logits[cbind(seq_len(nrow(logits)), max.col(logits, "first"))])
  odds / rowSums(odds)
}

# Newton's method on a concave log-likelihood. With a `line`, it finds instead
# the largest sum(line * b) at which the log-likelihood is still `floor`.
newton_search <- function(likelihood, b, line = 0 * b, floor = -Inf) {
  at <- likelihood(b)
  for (round in 1:500) {
    gradient <- colSums(at$scores)
    moves <- solve(at$information, cbind(gradient, line), tol = 0)
    spare <- max(0, 2 * (at$value - floor) + sum(gradient * moves[, 1]))
    pull <- if (is.finite(floor)) sqrt(spare / sum(line * moves[, 2])) else 0
    step <- moves[, 1] + pull * moves[, 2]
    if (max(abs(step)) < 1e-9 * (1 + max(abs(b)))) return(b + step)
    merit <- function(at, b) at$value + pull * sum(line * b)
    least <- merit(at, b) - 1e-11 * abs(at$value)
    repeat {
      at <- likelihood(b + step)
      if (isTRUE(merit(at, b + step) >= least && at$value > floor - 2)) break
      step <- step / 2
    }
    b <- b + step
  }
  stop("the fit did not converge")
}

# Fits either model on orthonormal columns, and maps the answer back. The usual
# generics work on the result; confint() gives profile-likelihood intervals.
category_model <- function(call, caller, contrasts, categories, ordinal) {
  wanted <- match(c("formula", "data", "subset", "weights"), names(call), 0)
  frame <- eval(as.call(c(quote(model.frame), as.list(call)[wanted], drop.unused.levels = TRUE)), caller)
  terms <- terms(frame)
  X <- model.matrix(terms, frame, contrasts)
  w <- if (is.null(model.weights(frame))) rep(1, nrow(X)) else model.weights(frame)
  offset <- rep_len(if (is.null(model.offset(frame))) 0 else model.offset(frame), nrow(X))[w > 0]
  y <- factor(model.response(frame)[w > 0])
  if (length(categories)) y <- factor(y, intersect(categories, levels(y)))
  shift <- diag(ncol(X))
  shift[1, -1] <- -X[w > 0, , drop = FALSE][1, -1]
  qr <- qr(X[w > 0, , drop = FALSE] %*% shift, tol = 1e-11)
  kept <- qr$pivot[seq_len(qr$rank)]
  Z <- qr.Q(qr)[, seq_along(kept), drop = FALSE] * sqrt(length(y))
  back <- shift[kept, kept] %*% backsolve(qr.R(qr), diag(qr$rank), qr$rank) * sqrt(length(y))
  w <- w[w > 0]
  count <- nlevels(y) - 1
  shares <- c(tapply(w, y, sum)) / sum(w)
  if (ordinal) {
    names <- c(colnames(X)[-1], paste(levels(y)[-nlevels(y)], levels(y)[-1], sep = "|"))
    columns <- c(seq_len(ncol(X))[-1], rep(1, count))
    back <- cbind(rbind(back[-1, -1, drop = FALSE], -back[rep(1, count), -1, drop = FALSE]),
                  rbind(matrix(0, qr$rank - 1, count), diag(count)))
    likelihood <- ordinal_likelihood(Z, y, w, offset)
    alone <- ordinal_likelihood(Z[, 1, drop = FALSE], y, w, offset)
    cuts <- newton_search(alone, unname(qlogis(cumsum(shares)[1:count]) + mean(offset)))
    start <- c(numeric(qr$rank - 1), cuts)
    null <- alone(cuts)$value
  } else {
    names <- paste(rep(levels(y)[-1], each = ncol(X)), colnames(X), sep = ":")
    columns <- rep(seq_len(ncol(X)), count)
    back <- diag(count) %x% back
    likelihood <- multinomial_likelihood(Z, y, w)
    start <- numeric(ncol(back))
    null <- sum(w * log(shares[y]))
  }
  known <- columns %in% kept
  rownames(back) <- names[known]
  b <- newton_search(likelihood, start)
  at <- likelihood(b)
  coefficients <- setNames(rep(NA_real_, length(names)), names)
  vcov <- back %*% solve(at$information, t(back), tol = 0)
  coefficients[known] <- back %*% b * (abs(back %*% b) > 1e-12 * sqrt(diag(vcov)))
  structure(list(coefficients = coefficients, vcov = vcov, slopes = names[known & columns > 1],
                 deviance = -2 * at$value, null.deviance = -2 * null, edf = length(b), nobs = sum(w),
                 ordinal = ordinal, lev = levels(y), y = y, w = w, offset = offset, Z = Z, b = b,
                 back = back, likelihood = likelihood, call = call, terms = terms, model = frame,
                 x = X, xlevels = .getXlevels(terms, frame), contrasts = attr(X, "contrasts"),
                 na.action = attr(frame, "na.action")), class = "category_model")
}
vcov.category_model <- function(object, complete = TRUE, ...) {
  .vcov.aliased(is.na(coef(object)), object$vcov, complete)
}
logLik.category_model <- function(object, ...) {
  structure(-object$deviance / 2, df = object$edf, nobs = object$nobs, class = "logLik")
}
extractAIC.category_model <- function(fit, scale, k = 2, ...) c(fit$edf, fit$deviance + k * fit$edf)
model.matrix.category_model <- function(object, ...) object$x
formula.category_model <- function(x, ...) formula(x$terms)
confint.category_model <- function(object, parm = TRUE, level = 0.95, ...) {
  floor <- -(object$deviance + qchisq(level, 1)) / 2
  highest <- function(line) sum(line * newton_search(object$likelihood, object$b, line, floor))
  ends <- outer(coef(object), interval_tails(level))
  ends[!is.na(coef(object)), ] <- cbind(-apply(-object$back, 1, highest), apply(object$back, 1, highest))
  ends[parm, , drop = FALSE]
}
predict.category_model <- function(object, newdata = NULL, b = coef(object), ...) {
  terms <- delete.response(terms(object))
  frame <- object$model
  if (length(newdata)) frame <- model.frame(terms, newdata, na.action = na.pass, xlev = object$xlevels)
  X <- model.matrix(terms, frame, object$contrasts)
  b[is.na(b)] <- 0
  if (object$ordinal) {
    slopes <- seq_along(b) < ncol(X)
    latent <- c(X %*% c(0, b[slopes])) + if (is.null(model.offset(frame))) 0 else model.offset(frame)
    below <- plogis(outer(-latent, b[!slopes], "+"))
    p <- cbind(below, 1) - cbind(0, below)
  } else p <- logit_shares(X %*% matrix(b, ncol(X)))
  structure(p, dimnames = list(rownames(X), object$lev))
}
summary.category_model <- function(object, vcov = object$vcov, ...) {
  loadNamespace(if (object$ordinal) "MASS" else "nnet")
  b <- coef(object)
  se <- replace(b, !is.na(b), sqrt(diag(vcov)))
  shown <- object[c("call", "deviance", "edf", "na.action")]
  if (object$ordinal) {
    shown$coefficients <- cbind(Value = b, "Std. Error" = se, "t value" = b / se)
    return(structure(c(shown, pc = ncol(object$x) - 1, digits = 4), class = "summary.polr"))
  }
  wide <- function(x) t(matrix(x, ncol(object$x), dimnames = list(colnames(object$x), object$lev[-1])))
  structure(c(shown, list(coefficients = wide(b), standard.errors = wide(se), AIC = AIC(object),
                          digits = 7, is.binomial = FALSE)), class = "summary.multinom")
}
print.category_model <- function(x, ...) print(summary(x))
tidy.category_model <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  table <- broom::tidy(lmtest::coeftest(x))
  if (conf.int) table[c("conf.low", "conf.high")] <- unname(confint(x, level = conf.level))
  table
}
estfun.category_model <- function(x, ...) x$likelihood(x$b)$scores %*% solve(x$back, tol = 0)
bread.category_model <- function(x, ...) x$vcov * length(x$y)
vcovHC.category_model <- function(x, type, ...) sandwich::sandwich(x, adjust = type == "HC1")
residuals.category_model <- function(object, ...) {
  fitted <- predict(object)[names(object$y), ]
  setNames(1 - fitted[cbind(seq_along(object$y), object$y)], names(object$y))
}
vif.category_model <- function(mod, ...) {
  X <- mod$x[names(mod$y), -1]
  slopes <- seq_len(ncol(X))
  V <- if (mod$ordinal) mod$vcov[slopes, slopes] else solve(cov.wt(X, mod$w, cor = TRUE)$cor)
  mod$coefficients <- c("(Intercept)" = 0, coef(mod)[slopes])
  mod$vcov <- diag(ncol(X) + 1)
  mod$vcov[-1, -1] <- V
  getS3method("vif", "default", envir = asNamespace("car"))(mod)
}

# Three pseudo-R-squareds of a model of categories, against its intercepts alone.
category_r_squared <- function(model) {
  null <- model$null.deviance
  gain <- max(null - deviance(model), 0)
  cox_snell <- -expm1(-gain / nobs(model))
  round(c(McFadden = gain / null, "Cox-Snell" = cox_snell,
          Nagelkerke = cox_snell / -expm1(-null / nobs(model))), 4)
}

# Brant's test: do separate logistic fits above each of `cuts` share their slopes?
brant_test <- function(model, cuts) {
  Z <- model$Z
  fits <- lapply(cuts, function(cut) {
    glm.fit(Z, as.integer(model$y) > cut, model$w, offset = model$offset,
            family = quasibinomial(), control = list(epsilon = 1e-14, maxit = 100))
  })
  spread <- function(j, k) {
    crossprod(Z, model$w * (1 - fitted(fits[[min(j, k)]])) * fitted(fits[[max(j, k)]]) * Z)
  }
  each <- seq_along(cuts)
  V <- do.call(rbind, lapply(each, function(j) do.call(cbind, lapply(each, function(k) {
    solve(spread(j, j), spread(j, k)) %*% solve(spread(k, k))
  }))))
  D <- diff(diag(length(cuts))) %x% diag(ncol(Z))[-1, , drop = FALSE]
  apart <- D %*% unlist(lapply(fits, coef))
  statistic <- sum(apart * solve(D %*% V %*% t(D), apart))
  data.frame(Chisq = statistic, df = nrow(D), p.value = pchisq(statistic, nrow(D), lower.tail = FALSE))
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

# For each row, the number of its combination of values, counted as they appear.
group_numbers <- function(keys) {
  key <- do.call(paste, lapply(unname(keys), function(x) match(x, x)))
  match(key, unique(key))
}

# A row for each group, holding its first known value of each variable.
first_known <- function(data, group) {
  result <- data[!duplicated(group), , drop = FALSE]
  result[] <- lapply(data, function(x) x[!is.na(x)][match(unique(group), group[!is.na(x)])])
  result
}

# From a column for each occasion to a row for each. `names` has a name or a
# number for each of the columns.
stack_columns <- function(data, columns, names, names_to, values_to) {
  rows <- rep(seq_len(nrow(data)), each = length(columns))
  result <- data[rows, setdiff(colnames(data), columns), drop = FALSE]
  result[[names_to]] <- rep(names, nrow(data))
  result[[values_to]] <- c(do.call(rbind, lapply(unname(data[columns]), as.vector)))
  result
}

# From a row for each occasion to a column for each, in the order of the levels
# or numbers of `names_from`. The variables in `keep` come along.
unstack_rows <- function(data, by, names_from, values, keep, new_names) {
  data <- data[complete.cases(data[c(by, names_from)]), , drop = FALSE]
  group <- group_numbers(data[by])
  occasion <- xtfrm(data[[names_from]])
  rows <- lapply(sort(unique(occasion)), function(each) {
    which(occasion == each)[match(unique(group), group[occasion == each])]
  })
  result <- first_known(data[keep], group)
  result[new_names] <- do.call(c, lapply(unname(data[values]), function(x) lapply(rows, function(i) x[i])))
  result
}

# A row for each group: the variables in `keep`, and each statistic of each
# variable's known values, or else the group's size.
summarise_groups <- function(data, by, variables, statistics, keep, new_names) {
  group <- group_numbers(data[by])
  found <- if (!length(variables)) list(tabulate(group))
  for (x in data[variables]) for (statistic in statistics) {
    of <- function(x) if (statistic == "n") length(x) else if (length(x)) match.fun(statistic)(x) else NA
    found <- c(found, list(unname(vapply(split(x, group), function(x) of(x[!is.na(x)]), 0))))
  }
  result <- first_known(data[keep], group)
  result[new_names] <- found
  result
}

# The rows of both, matched by the variables' names.
add_rows <- function(data, more) {
  cells <- function(from, name) if (name %in% names(from)) as.vector(from[[name]]) else rep(NA, nrow(from))
  list2DF(sapply(union(names(data), names(more)), function(name) {
    c(cells(data, name), cells(more, name))
  }, simplify = FALSE))
}

# The variables of `more`, from its first row with the same key, or from all of
# them. Every row of `data` stays, in its order, and a missing key matches none.
add_variables <- function(data, more, by, all_matches = FALSE) {
  more <- more[complete.cases(more[by]), , drop = FALSE]
  key <- group_numbers(add_rows(data[by], more[by]))
  ours <- seq_len(nrow(data))
  found <- split(seq_len(nrow(more)), factor(key[-ours], seq_len(max(key))))[key[ours]]
  found <- lapply(found, function(i) if (all_matches && length(i)) i else i[1])
  result <- data[rep(ours, lengths(found)), , drop = FALSE]
  added <- setdiff(names(more), by)
  result[added] <- lapply(more[added], function(x) x[unlist(found)])
  result
}

# An optimiser for lme4 that has no bounds to stick at. A column of the
# covariance's factor may change its sign freely, and is turned back at the end.
unbounded <- function(par, fn, lower, upper, control) {
  found <- minqa::bobyqa(par, fn, control = list(rhobeg = 0.2, rhoend = 1e-11, maxfun = 1e6))
  theta <- seq_along(environment(fn)$pp$theta)
  signs <- ifelse(found$par[lower == 0] < 0, -1, 1)[cumsum(lower[theta] == 0)]
  list(par = replace(found$par, theta, found$par[theta] * signs), fval = found$fval, conv = 0)
}

# Settings under which lmer converges fully, and keeps its remarks to itself.
lmer_fully <- function() {
  lme4::lmerControl(optimizer = unbounded, calc.derivs = FALSE, restart_edge = FALSE,
    check.conv.singular = "ignore", check.scaleX = "ignore", check.rankX = "silent.drop.cols")
}

# The same for glmer, whose inner iteration also stops early.
glmer_fully <- function() {
  lme4::glmerControl(optimizer = unbounded, tolPwrss = 1e-13,
    check.conv.singular = "ignore", check.conv.grad = "ignore", check.conv.hess = "ignore",
    check.scaleX = "ignore", check.rankX = "silent.drop.cols")
}

# Intervals for the fixed effects of a mixed model, on each one's own df.
fixed_intervals <- function(model, level = 0.95) {
  tests <- coef(summary(model))
  df <- if (lme4::isLMM(model)) tests[, "df"] else Inf
  ends <- tests[, 1] + outer(tests[, 2] * qt((1 + level) / 2, df), c(-1, 1))
  every <- names(lme4::fixef(model, add.dropped = TRUE))
  matrix(ends[match(every, rownames(tests)), ], ncol = 2, dimnames = list(every, names(interval_tails(level))))
}

# Nakagawa's marginal and conditional R-squared, and the groups' share of what
# the predictors leave.
variance_shares <- function(model) {
  fixed <- var(drop(lme4::getME(model, "X") %*% lme4::fixef(model)))
  random <- sum((lme4::getME(model, "Lambdat") %*% lme4::getME(model, "Zt"))^2) * sigma(model)^2 / nobs(model)
  residual <- switch(family(model)$family, gaussian = sigma(model)^2 * mean(1 / weights(model)),
    binomial = pi^2 / 3, poisson = log1p(1 / weighted.mean(lme4::getME(model, "y"), weights(model))))
  round(c(R2m = fixed, R2c = fixed + random, ICC = random) / (c(fixed, fixed, 0) + random + residual), 4)
}

# A mixed model's log-likelihood, with the constants that glmer leaves out
# under quadrature.
whole_log_likelihood <- function(model) {
  if (!inherits(model, "glmerMod") || model@devcomp$dims[["nAGQ"]] <= 1) return(logLik(model))
  logLik(model) - (model@resp$aic() - model@resp$resDev()) / 2
}

# Likelihood-ratio tests of a mixed model against those with only these random
# terms. One variance at zero is at the end of its range, which halves the df.
random_term_tests <- function(model, smaller) {
  is_linear <- lme4::isLMM(model)
  test <- function(left) {
    call <- getCall(model)
    call$formula <- lme4::nobars(formula(model))
    call$subset <- match(rownames(model.frame(model)), rownames(eval(call$data)))
    call[intersect(names(call), c("start", "nAGQ", if (left == "") c("REML", "control")))] <- NULL
    if (left == "") call[[1]] <- if (is_linear) quote(lm) else quote(glm)
    else call$formula[[3]] <- call("+", call$formula[[3]], str2lang(left))
    fit <- eval(call)
    less <- if (left == "" && is_linear) logLik(fit, REML = lme4::isREML(model)) else logLik(fit)
    gain <- max(2 * (whole_log_likelihood(model) - less), 0)
    df <- attr(logLik(model), "df") - attr(less, "df")
    lost <- sum(lengths(model@cnms)) - if (left == "") 0 else sum(lengths(fit@cnms))
    p <- if (gain < 1e-8) 1 else mean(pchisq(gain, c(df, df - (lost == 1)), lower.tail = FALSE))
    c(logLik = less, LRT = gain * (gain >= 1e-8), Df = df, "Pr(>Chisq)" = p)
  }
  structure(data.frame(t(sapply(smaller, test)), check.names = FALSE), class = c("anova", "data.frame"))
}

# A mixed model's deviance, or REML criterion, as a function of its standard
# deviations and correlations, and then sigma or the fixed effects.
natural_deviance <- function(model) {
  widths <- lengths(model@cnms)
  owner <- rep(seq_along(widths), choose(widths + 1, 2))
  deviance <- update(model, devFunOnly = TRUE)
  factor_of <- function(values, width) {
    R <- diag(width)
    R[lower.tri(R)] <- values[-seq_len(width)]
    L <- values[seq_len(width)] * t(chol((R + t(R)) * (1 - 1e-12) - diag(1 - 2e-12, width)))
    L[lower.tri(L, diag = TRUE)]
  }
  function(values) tryCatch(error = function(e) Inf, {
    rest <- values[-seq_along(owner)]
    theta <- unlist(Map(factor_of, split(values[seq_along(owner)], owner), widths))
    if (!lme4::isLMM(model)) return(deviance(c(theta, rest)))
    profiled <- deviance(theta / rest)
    df <- nobs(model) - lme4::isREML(model) * length(lme4::fixef(model))
    share <- with(environment(deviance), resp$wrss() + pp$sqrL(1)) / df / rest^2
    profiled + df * (share - 1 - log(share))
  })
}

# Intervals for a mixed model's standard deviations and correlations. They
# profile the criterion that it was fitted by, where confint always takes ML.
variance_intervals <- function(model, level = 0.95, profile = TRUE) {
  found <- as.data.frame(lme4::VarCorr(model))
  is_cor <- !is.na(found$var2)
  best <- c(ifelse(is.na(found$sdcor), 0, found$sdcor), if (!lme4::isLMM(model)) lme4::fixef(model))
  extra <- rep(1, length(best) - nrow(found))
  low <- c(ifelse(is_cor, -1, 0), -Inf * extra)
  high <- c(ifelse(is_cor, 1, Inf), Inf * extra)
  size <- c(ifelse(is_cor, 1, pmax(found$sdcor, sigma(model) * (found$sdcor == 0))), extra)
  deviance <- natural_deviance(model)
  most <- deviance(best) + qchisq(level, 1)
  limit <- function(j, side) {
    excess <- function(value) {
      held <- function(others) deviance(append(others, value, j - 1))
      start <- pmin(pmax(best, low + size / 100), high - size / 100)
      nlminb(start[-j], held, scale = 1 / size[-j], lower = low[-j], upper = high[-j])$objective - most
    }
    end <- if (side < 0) low[j] + 1e-3 * size[j] * (found$grp[j] == "Residual") else high[j]
    for (step in size[j] * 2^(-2:12)) {
      far <- if (side < 0) max(best[j] - step, end) else min(best[j] + step, end)
      if (excess(far) > 0) return(uniroot(excess, sort(c(best[j], far)), tol = 1e-7 * size[j])$root)
      if (far == end) break
    }
    end
  }
  if (!profile) {
    free <- c(found$sdcor != 0 & abs(found$sdcor * is_cor) < 1, extra > 0) %in% TRUE
    kinds <- c(ifelse(is_cor, "cor", "sd"), rep("fixed", length(extra)))
    back <- function(z) ifelse(kinds == "cor", tanh(z), ifelse(kinds == "sd", exp(z), z))
    z <- suppressWarnings(ifelse(kinds == "cor", atanh(best), ifelse(kinds == "sd", log(best), best)))
    hessian <- optimHess(z[free], function(moved) deviance(back(replace(z, free, moved))))
    margins <- replace(z * NA, free, sqrt(2 * qchisq(level, 1) * diag(solve(hessian))))
    limit <- function(j, side) back(z + side * margins)[j]
  }
  ends <- outer(seq_len(nrow(found)), c(-1, 1), Vectorize(limit))
  labels <- paste0(ifelse(is_cor, paste0("cor_", found$var2, "."), "sd_"), found$var1, "|", found$grp)
  print(matrix(c(found$sdcor, ends), ncol = 3, dimnames = list(
    ifelse(is.na(found$var1), "sigma", labels), c("estimate", names(interval_tails(level))))), digits = 4)
}

# Type II F tests of a mixed model that do not depend on where a number is zero.
# lmerTest's test a factor only there, if the two interact.
type_2_tests <- function(model) {
  X <- lme4::getME(model, "X")
  parts <- attr(terms(model), "factors") > 0
  test <- function(term) {
    place <- ifelse(attr(X, "assign") == term, 1, 2 * attr(X, "assign") %in% which(colSums(parts[, term] & !parts) == 0))
    R <- qr.R(qr(X[, order(place)], tol = 0))
    L <- (R / diag(R))[sort(place) == 1, order(order(place)), drop = FALSE]
    lmerTest::contestMD(model, if (any(place == 2)) L else diag(ncol(X))[place == 1, , drop = FALSE])
  }
  found <- do.call(rbind, lapply(setNames(seq_len(ncol(parts)), colnames(parts)), test))
  structure(found, class = c("anova", "data.frame"),
    heading = "Type II Analysis of Variance Table with Satterthwaite's method")
}
