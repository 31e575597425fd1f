# A mixed model's fixed part as an lm or glm, which predicts for a typical group.
# With `given`, the groups' effects are in its offset, and residuals are the model's.
typical_group <- function(model, given = FALSE) {
  call <- getCall(model)
  call$formula <- lme4::nobars(formula(model))
  call$subset <- rows_used(model)
  call[intersect(names(call), c("start", "nAGQ", "REML", "control"))] <- NULL
  call[[1]] <- if (lme4::isLMM(model)) quote(lm) else quote(glm)
  plain <- suppressWarnings(eval(call, environment(formula(model))))
  plain$coefficients[] <- lme4::fixef(model, add.dropped = TRUE)
  if (given) {
    plain$residuals[] <- residuals(model, "response")
    plain$fitted.values[] <- fitted(model)
    return(plain)
  }
  plain$mixed <- model
  structure(plain, class = c("typical_group", class(plain)))
}
vcov.typical_group <- function(object, ...) as.matrix(vcov(object$mixed))
emm_basis.typical_group <- function(object, ...) {
  mixed <- object$mixed
  class(object) <- class(object)[-1]
  basis <- emmeans::emm_basis(object, ...)
  basis$V <- as.matrix(vcov(mixed))
  if (lme4::isLMM(mixed)) {
    basis$dfargs <- list(model = mixed)
    basis$dffun <- function(k, dfargs) lmerTest::contest1D(dfargs$model, k)$df
  }
  basis
}

# A mixed model as an lm or glm in which the groups' effects are known.
given_groups <- function(model) typical_group(model, given = TRUE)

# The df of combinations of a mixed model's coefficients, one in each row of L.
df_of <- function(model, L) {
  if (!lme4::isLMM(model)) return(Inf)
  apply(L, 1, function(l) if (anyNA(l) || all(l == 0)) Inf else lmerTest::contest1D(model, l)$df)
}

# summary() of a glmer fit, with the likelihood's constants, which it leaves out
# under quadrature. Without them its AIC could not be set beside any other.
summary_in_full <- function(model) {
  found <- summary(model)
  whole <- whole_log_likelihood(model)
  found$AICtab[1:4] <- c(AIC(whole), BIC(whole), whole, -2 * whole)
  found
}

# The fixed effects of a mixed model, with broom's columns.
tidy_fixed <- function(model, level = 0.95) {
  tests <- coef(summary(model))
  limits <- fixed_intervals(model, level)
  tests <- tests[match(rownames(limits), rownames(tests)), , drop = FALSE]
  dimnames(tests) <- list(NULL, c("estimate", "std.error", if (ncol(tests) == 5) "df", "statistic", "p.value"))
  tibble::as_tibble(data.frame(term = rownames(limits), tests, conf.low = limits[, 1], conf.high = limits[, 2]))
}

# A mixed model's formula with other fixed terms, given as text.
with_fixed <- function(model, labels) {
  whole <- terms(model)
  offsets <- sapply(as.list(attr(whole, "variables"))[1 + attr(whole, "offset")], deparse1)
  bars <- sprintf("(%s)", sapply(lme4::findbars(formula(model)), deparse1))
  reformulate(c(labels, unlist(offsets), bars), whole[[2]], env = environment(formula(model)))
}

# The deviance and rank of a mixed model that has only some of its columns.
mixed_deviance_with <- function(model, columns) {
  call <- getCall(model)
  X <- lme4::getME(model, "X")[, columns, drop = FALSE]
  call$subset <- rows_used(model)
  call$data <- eval(call$data, environment(formula(model)))
  if (ncol(X)) call$data$.X <- (qr.Q(qr(X)) * sqrt(nrow(X)))[match(seq_len(nrow(call$data)), call$subset), ]
  call$formula <- with_fixed(model, c("0", if (ncol(X)) ".X"))
  call$contrasts <- NULL
  c(-2 * whole_log_likelihood(eval(call, environment(formula(model)))), ncol(X))
}

# AIC, BIC and likelihood-ratio tests of models that may have groups. Those are
# first fitted again with the settings in `...`. One variance at zero is at the
# end of its range, which mixes two chi-squared distributions.
likelihood_table <- function(models, ..., nested = TRUE) {
  likelihoods <- lapply(models, function(model) {
    if (!inherits(model, "merMod") || !...length()) return(whole_log_likelihood(model))
    whole_log_likelihood(eval(as.call(modifyList(as.list(getCall(model)), list(...))), environment(formula(model))))
  })
  table <- data.frame(npar = sapply(likelihoods, attr, "df"), AIC = sapply(likelihoods, AIC),
                      BIC = sapply(likelihoods, BIC), logLik = sapply(likelihoods, c))
  if (nested) {
    variances <- sapply(models, function(model) if (inherits(model, "merMod")) sum(lengths(model@cnms)) else 0)
    gain <- 2 * diff(table$logLik)
    gain[gain < 1e-8] <- 0
    df <- diff(table$npar)
    p <- (pchisq(gain, df, lower.tail = FALSE) + pchisq(gain, df - (diff(variances) == 1), lower.tail = FALSE)) / 2
    table[c("Chisq", "Df", "Pr(>Chisq)")] <- rbind(NA, cbind(gain, df, ifelse(gain > 0, p, 1)))
  }
  structure(table, class = c("anova", "data.frame"))
}

# F tests of the terms that some of a list of mixed models add to the one before.
added_term_tests <- function(models, places) {
  tests <- lapply(setNames(places, names(models)[places]), function(place) {
    large <- models[[place]]
    added <- which(!labels(terms(large)) %in% labels(terms(models[[place - 1]])))
    term <- attr(lme4::getME(large, "X"), "assign")
    lmerTest::contestMD(large, diag(length(term))[term %in% added, , drop = FALSE], eps = 0)[3:6]
  })
  structure(do.call(rbind, lapply(tests, as.data.frame)), class = c("anova", "data.frame"))
}

# The root mean squared error of each model for a typical group: on its own rows,
# and on whole groups that are left out, one at a time and in folds.
group_errors <- function(models, groups, folds, seed) {
  t(sapply(models, function(model) {
    rows <- rows_used(model)
    data <- eval(getCall(model)$data, environment(terms(model)))
    typical <- function(fit) if (inherits(fit, "merMod")) typical_group(fit) else fit
    whole <- typical(model)
    w <- if (inherits(whole, "glm")) whole$prior.weights else if (is.null(whole$weights)) 1 + 0 * rows else whole$weights
    y <- (if (inherits(whole, "glm")) whole$y else model.response(model.frame(whole)))[w > 0]
    w <- w[w > 0]
    squares <- function(fit, out) sum(w[out] * (y[out] - responses_for(fit, data)(coef(fit))[rows[out]])^2)
    group <- group_numbers(data[rows, groups, drop = FALSE])
    held_out <- function(fold) tryCatch(error = function(e) NA, sum(sapply(split(seq_along(rows), fold),
      function(out) squares(typical(refit_rows(model, rows[-out])), out))))
    CV.RMSE <- held_out(deal_folds(max(group), folds, seed)[group])
    LOO.RMSE <- if (max(group) <= folds) CV.RMSE else if (max(group) > 30) NA else held_out(group)
    sqrt(c(RMSE = squares(whole, seq_along(rows)), LOO.RMSE = LOO.RMSE, CV.RMSE = CV.RMSE) / sum(w))
  }))
}

# The bootstrap of a mixed model. Its largest groups are drawn whole, and each
# copy counts as a group of its own; or else outcomes are simulated from it.
bootstrap_groups <- function(model, times, simulated = FALSE) {
  data <- eval(getCall(model)$data, environment(formula(model)))
  factors <- lme4::getME(model, "flist")
  units <- split(rows_used(model), factors[[which.min(sapply(factors, nlevels))]])
  estimates <- lme4::fixef(model)
  attempt <- function(fit) tryCatch(lme4::fixef(fit)[names(estimates)], error = function(e) estimates * NA)
  outcome <- function() {
    if (!lme4::isLMM(model)) return(simulate(model)[[1]])
    effects <- lme4::getME(model, "Z") %*% (lme4::getME(model, "Lambda") %*% rnorm(lme4::getME(model, "q")))
    predict(model, re.form = NA) + sigma(model) * (as.vector(effects) + rnorm(nobs(model)) / sqrt(weights(model)))
  }
  on <- function(units, y = NULL) attempt({
    call <- getCall(model)
    call[[1]] <- if (lme4::isLMM(model)) quote(lme4::lFormula) else quote(lme4::glFormula)
    call$subset <- unlist(units)
    call$start <- call$nAGQ <- NULL
    parts <- eval(call, environment(formula(model)))
    if (!is.null(y)) parts$fr[[1]] <- y
    # The fixed columns stay as they are, and only the groups are told apart.
    frame <- parts$fr
    bars <- lme4::findbars(formula(model))
    for (name in unique(unlist(lapply(bars, function(bar) all.vars(bar[[3]])))))
      frame[[name]] <- factor(paste(frame[[name]], if (simulated) "" else rep(seq_along(units), lengths(units))))
    parts$reTrms <- lme4::mkReTrms(bars, frame)
    deviance <- do.call(if (lme4::isLMM(model)) lme4::mkLmerDevfun else lme4::mkGlmerDevfun, parts,
                        envir = asNamespace("lme4"))
    best <- if (lme4::isLMM(model)) lme4::optimizeLmer(deviance, calc.derivs = FALSE) else {
      lme4::optimizeGlmer(deviance, calc.derivs = FALSE)
      deviance <- lme4::updateGlmerDevfun(deviance, parts$reTrms, nAGQ = model@devcomp$dims[["nAGQ"]])
      lme4::optimizeGlmer(deviance, stage = 2, calc.derivs = FALSE)
    }
    lme4::mkMerMod(environment(deviance), best, parts$reTrms, parts$fr, getCall(model))
  })
  draw <- function() if (simulated) on(list(rows_used(model)), outcome()) else on(sample(units, replace = TRUE))
  draws <- rbind(suppressWarnings(replicate(times, draw())))
  dealt <- sample(length(units)) %% 200
  without <- rbind(suppressWarnings(sapply(unique(dealt), function(out) on(units[dealt != out]))))
  list(estimates = c(estimates, sigma = 0), draws = na.omit(cbind(t(draws), sigma = 0)),
       pull = cbind(t(rowMeans(without) - without), sigma = 0))
}

# Predictions of typical_group(model), plus the effects of any groups in `newdata`
# that the model has seen, with their uncertainty. The prediction interval takes
# other groups as new. For chances and counts it is for a new group's mean.
predict_groups <- function(typical, newdata, interval, level = 0.95, weights = 1) {
  model <- typical$mixed
  frame <- model.frame(delete.response(terms(typical)), newdata, na.action = na.pass, xlev = typical$xlevels)
  X <- model.matrix(terms(frame), frame, typical$contrasts)[, !is.na(coef(typical)), drop = FALSE]
  data <- eval(getCall(model)$data, environment(formula(model)))[rows_used(model), , drop = FALSE]
  bars <- lme4::findbars(formula(model))
  key <- function(rows, names) do.call(paste, unname(rows[names]))
  given <- function(names) if (all(names %in% names(newdata))) match(key(newdata, names), key(data, names)) else rep(NA_integer_, nrow(X))
  namings <- lapply(bars, function(bar) all.vars(bar[[3]]))
  Zt <- matrix(0, lme4::getME(model, "q"), nrow(X))
  new <- 0
  free <- seq_along(bars)
  for (k in seq_along(model@cnms)) {
    effects <- function(bar) {
      seen <- model.frame(as.formula(call("~", bar[[2]])), data, drop.unused.levels = TRUE)
      rows <- model.frame(terms(seen), newdata, na.action = na.pass, xlev = .getXlevels(terms(seen), seen))
      model.matrix(terms(rows), rows)
    }
    own <- Find(function(j) deparse1(bars[[j]][[3]]) == names(model@cnms)[k] &&
                  identical(colnames(effects(bars[[j]])), model@cnms[[k]]), free)
    free <- setdiff(free, own)
    z <- effects(bars[[own]])
    group <- model@flist[[names(model@cnms)[k]]]
    code <- as.integer(group)[given(namings[[own]])]
    # A known group tells which groups it lies within.
    for (names in namings) if (!anyDuplicated(unique(data.frame(key(data, names), group))[[1]]))
      code <- ifelse(is.na(code), as.integer(group)[given(names)], code)
    for (row in which(!is.na(code))) Zt[model@Gp[k] + (code[row] - 1) * ncol(z) + seq_len(ncol(z)), row] <- z[row, ]
    new <- new + is.na(code) * rowSums(z %*% lme4::VarCorr(model)[[k]] * z)
  }
  L <- lme4::getME(model, "L")
  own <- as.matrix(Matrix::solve(L, Matrix::solve(L, lme4::getME(model, "Lambdat") %*% Zt, system = "P"), system = "L"))
  left <- X - crossprod(own, lme4::getME(model, "RZX"))
  variance <- rowSums(left %*% vcov(typical) * left) + sigma(model)^2 * colSums(own^2)
  if (interval == "prediction") variance <- variance + new + lme4::isLMM(model) * sigma(model)^2 / weights
  fit <- c(X %*% lme4::fixef(model) + crossprod(Zt, as.vector(lme4::getME(model, "b"))))
  if (!is.null(model.offset(frame))) fit <- fit + model.offset(frame)
  ends <- fit + (sqrt(variance) * qt((1 + level) / 2, df_of(model, X))) %o% c(fit = 0, lwr = -1, upr = 1)
  replace(ends, TRUE, family(model)$linkinv(ends))
}

# A panel for each group of a mixed model, with its rows and its fitted values.
plot_groups <- function(model, across, groups) {
  data <- eval(getCall(model)$data, environment(formula(model)))[rows_used(model), , drop = FALSE]
  points <- data.frame(x = data[[across]], y = lme4::getME(model, "y"), fit = fitted(model),
                       group = interaction(data[groups], drop = TRUE))
  lattice::xyplot(y + fit ~ x | group, points[order(points$x), ], type = c("p", "l"), distribute.type = TRUE, xlab = across)
}
