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
  inside <- margins_of(model)
  each <- seq_len(ncol(inside))
  found <- sapply(each, function(j) added_by(model, j, switch(type, each[each > j], which(inside[j, ]), NULL), vcov))
  k <- found[2, ]
  chisq <- ifelse(k > 0, found[1, ], NA)
  table <- if (is.finite(df)) data.frame(F = chisq / k, Df = k, Res.Df = df) else data.frame(Chisq = chisq, Df = k)
  table[[sprintf("Pr(>%s)", names(table)[1])]] <- pf(chisq / k, k, df, lower.tail = FALSE)
  if (is.null(vcov) && df == Inf) names(table)[1] <- "LR Chisq"
  rownames(table) <- colnames(inside)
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
