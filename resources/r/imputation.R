# For each variable, its gaps, and the rows that lack nothing else.
count_gaps <- function(data) {
  gaps <- is.na(data)
  data.frame(missing = colSums(gaps), percent = round(100 * colMeans(gaps), 1),
             only.this = colSums(gaps & rowSums(gaps) == 1))
}

# The completed copies of a data frame, from the imputations of one model.
completed_data <- function(data, imputations) {
  own <- imputed_values[imputed_values$model %in% imputations, ]
  complete <- function(lines) {
    for (each in split(lines, lines$variable, drop = TRUE)) {
      values <- if (anyNA(each$level)) each$value else as.character(each$level)
      data[[as.character(each$variable[1])]][match(each$data_row, rownames(data))] <- values
    }
    data
  }
  if (nrow(own)) unname(lapply(split(own, own$imputation), complete)) else list(data, data)
}

# An expression in which scale(), poly(), mean() and the like have learnt from
# the observed values, so that every completed data set is coded alike.
learnt_from <- function(code, data) {
  if (!is.call(code)) return(code)
  name <- deparse(code[[1]])
  if (name %in% c("mean", "median", "sd", "min", "max", "sum")) return(eval(code, data))
  code[-1] <- lapply(as.list(code)[-1], learnt_from, data)
  if (name %in% c("scale", "poly")) makepredictcall(eval(code, data), code) else code
}

# A model fitted to each completed data set. The result is what mice's with()
# gives, so mice::pool() takes it. coef(), vcov(), confint() and predict() pool.
fit_to_each <- function(fit, imputations) {
  fit <- substitute(fit)
  data <- eval(fit$data, parent.frame())
  coding <- terms(as.formula(fit[[2]], globalenv()), data = data)
  attr(coding, "predvars") <- learnt_from(attr(coding, "variables"), data)
  fit[[2]] <- coding
  fit$data <- quote(.completed)
  fits <- lapply(completed_data(data, imputations), function(each) eval(fit, list(.completed = each), globalenv()))
  estimates <- do.call(rbind, lapply(fits, coef))
  within <- Reduce(`+`, lapply(fits, vcov)) / length(fits)
  pooled <- list(coefficients = colMeans(estimates), within = within, data = data, imputations = imputations,
                 total = within + (1 + 1 / length(fits)) * cov(estimates))
  shared <- fits[[1]][intersect(c("terms", "xlevels", "contrasts", "df.residual"), names(fits[[1]]))]
  structure(c(mice::as.mira(fits), shared, pooled), class = c("imputed_fits", "mira"))
}
vcov.imputed_fits <- function(object, ...) object$total
family.imputed_fits <- function(object, ...) family(object$analyses[[1]])
confint.imputed_fits <- function(object, parm = TRUE, level = 0.95, ...) {
  tests <- pooled_coefficients(object)
  tails <- interval_tails(level)
  ends <- tests[, 1] + tests[, 2] * cbind(qt(tails[1], tests[, "df"]), qt(tails[2], tests[, "df"]))
  dimnames(ends) <- list(rownames(tests), names(tails))
  ends[parm, , drop = FALSE]
}
tidy.imputed_fits <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  table <- tibble::as_tibble(summary(mice::pool(x)))
  table$term <- as.character(table$term)
  table[c("conf.low", "conf.high")] <- unname(confint(x, level = conf.level))
  table[c("term", "estimate", "std.error", "df", "statistic", "p.value", if (conf.int) c("conf.low", "conf.high"))]
}
predict.imputed_fits <- function(object, newdata, interval, level = 0.95, weights = 1, ...) {
  design <- design_for(object, newdata)
  X <- design$X
  variance <- rowSums(X %*% object$total * X)
  df <- barnard_rubin(object, rowSums(X %*% object$within * X), variance)
  if (interval == "prediction") variance <- variance + mean(sapply(object$analyses, sigma)^2) / weights
  fit <- c(X %*% coef(object)) + design$offset
  fit + (sqrt(variance) * qt((1 + level) / 2, df)) %o% c(fit = 0, lwr = -1, upr = 1)
}

# The df that mice::pool() gives an estimate with these variances.
barnard_rubin <- function(model, within, total) {
  share <- pmax(1 - within / total, 1e-4, na.rm = TRUE)
  complete <- model$df.residual
  1 / (share^2 / (length(model$analyses) - 1) + (complete + 3) / ((complete + 1) * complete * (1 - share)))
}

# summary(mice::pool(model)), laid out as a table of coefficients.
pooled_coefficients <- function(model) {
  table <- as.matrix(summary(mice::pool(model))[c("estimate", "std.error", "df", "statistic", "p.value")])
  `dimnames<-`(table, list(names(coef(model)), c("Estimate", "Std. Error", "df", "t value", "Pr(>|t|)")))
}

# For each coefficient, the fraction of missing information.
missing_information <- function(model) {
  cbind(fmi = setNames(mice::pool(model)$pooled$fmi, names(coef(model))))
}

# mice::pool.r.squared() at any level, with an interval that stops at zero.
pooled_r_squared <- function(model, level = 0.95, digits = 4) {
  of <- function(measure) {
    z <- atanh(sqrt(pmax(sapply(model$analyses, function(fit) r_squared(fit)[[measure]]), 0)))
    error <- sqrt(1 / (nobs(model$analyses[[1]]) - 3) + (1 + 1 / length(z)) * var(z))
    tanh(pmax(mean(z) + c(Estimate = 0, lwr = -1, upr = 1) * qnorm((1 + level) / 2) * error, 0))^2
  }
  round(rbind(R2 = of("R2"), `Adjusted R2` = of("adj.R2")), digits)
}

# The test of mice::D1(), that L %*% coefficients is rhs: by default, that every
# slope is zero. It is made where the coefficients `ignored` are held at zero.
pooled_test <- function(model, L = NULL, rhs = 0, ignored = NULL, label = "All slopes") {
  if (is.null(L)) L <- diag(length(coef(model)))[names(coef(model)) != "(Intercept)", , drop = FALSE]
  each <- lapply(model$analyses, function(fit) {
    b <- coef(fit)
    V <- vcov(fit)
    if (any(ignored)) {
      slopes <- V[, ignored, drop = FALSE] %*% chol2inv(chol(V[ignored, ignored]))
      b <- b - slopes %*% b[ignored]
      V <- V - slopes %*% V[ignored, , drop = FALSE]
    }
    list(b = c(L %*% b) - rhs, V = L %*% V %*% t(L))
  })
  k <- nrow(L)
  m <- length(each)
  estimates <- do.call(rbind, lapply(each, `[[`, "b"))
  precision <- chol2inv(chol(Reduce(`+`, lapply(each, `[[`, "V")) / m))
  increase <- (1 + 1 / m) * sum(cov(estimates) * precision) / k
  F <- c(colMeans(estimates) %*% precision %*% colMeans(estimates)) / (k * (1 + increase))
  # Reiter's df, or Barnard and Rubin's where there are too few rows or imputations for those.
  t <- k * (m - 1)
  a <- increase * t / (t - 2)
  c1 <- with(model, (df.residual + 1) / (df.residual + 3) * df.residual) - 2 * (1 + a)
  c2 <- c1 - 2 * (1 + a)
  rest <- c1 / ((1 + a)^2 * c2) + 8 * c1 / ((1 + a) * c2^2) + 4 / ((1 + a) * c2) + 4 / (c2 * c1) + 16 * c1 / c2^3 + 8 / c2^2
  df2 <- if (t > 4 && c2 > 0) 4 + 1 / (1 / c2 + a^2 * rest / (t - 4)) else barnard_rubin(model, 1, 1 + increase)
  table <- data.frame(F, df1 = k, df2, `Pr(>F)` = pf(F, k, df2, lower.tail = FALSE), row.names = label, check.names = FALSE)
  structure(table, class = c("anova", "data.frame"))
}

# D1 for some terms, given all the others but those `ignored`.
pooled_terms_test <- function(model, tested, ignored = NULL, label = tested) {
  of_column <- c("", labels(terms(model)))[attr(model.matrix(model$analyses[[1]]), "assign") + 1]
  L <- diag(length(of_column))[of_column %in% tested, , drop = FALSE]
  pooled_test(model, L, ignored = of_column %in% ignored, label = label)
}

# D1 for each term: after those before it (type 1), after the others but its own
# interactions (type 2), or after all the others (type 3).
pooled_term_tests <- function(model, type) {
  labels <- labels(terms(model))
  do.call(rbind, lapply(seq_along(labels), function(j) {
    pooled_terms_test(model, labels[j], labels[switch(type, -seq_len(j), margins_of(model)[j, ], 0)])
  }))
}

# Each of some nested models against the one before. They share their imputations.
pooled_steps <- function(models) {
  added <- function(small, large, name) {
    pooled_terms_test(large, setdiff(labels(terms(large)), labels(terms(small))), label = name)
  }
  table <- rbind(NA, do.call(rbind, unname(Map(added, head(models, -1), models[-1], names(models)[-1]))))
  if (!inherits(models[[1]]$analyses[[1]], "glm") && attr(terms(models[[1]]), "intercept")) {
    R2 <- sapply(models, function(model) if (length(coef(model)) > 1) pooled_r_squared(model, digits = 15)[1] else 0)
    table <- cbind(R2, Change = c(NA, diff(R2)), table)
  }
  structure(table, row.names = names(models), class = c("anova", "data.frame"))
}

# What emmeans() or, with a `slope`, emtrends() gives for the values `at`, pooled,
# with Barnard and Rubin's df for each mean and each contrast. A slope may be
# `per` unit of an expression, such as "log(x)".
pooled_means <- function(model, shown, at, slope = NULL, step = 0, response = FALSE, per = NULL) {
  grid <- expand.grid(at[union(shown, names(at))], stringsAsFactors = FALSE)
  cell <- rep_len(seq_len(prod(lengths(at[shown]))), nrow(grid))
  link <- if (response && step) family(model) else gaussian()
  rows <- function(by) replace(grid, slope, lapply(grid[slope], `+`, by))
  unit <- function(by) c(tapply(eval(str2lang(per), rows(by)), cell, mean))
  run <- if (is.null(per)) 2 * step else unit(step) - unit(-step)
  moved <- function(by) {
    design <- design_for(model, rows(by))
    eta <- c(design$X %*% coef(model)) + if (response || !step) design$offset else 0
    rowsum(cbind(link$linkinv(eta), design$X * link$mu.eta(eta)), cell) * max(cell) / nrow(grid)
  }
  found <- if (step) (moved(step) - moved(-step)) / run else moved(0)
  spread <- function(V) found[, -1, drop = FALSE] %*% V %*% t(found[, -1, drop = FALSE])
  df <- function(k, with) with$rule(with$model, c(k %*% with$within %*% k), c(k %*% with$total %*% k))
  given <- list(rule = barnard_rubin, model = model, within = spread(model$within), total = spread(model$total))
  means <- emmeans::emmobj(unname(found[, 1]), given$total, at[shown], dffun = df, dfargs = given)
  means <- emmeans::emmeans(means, shown[1], by = if (length(shown) > 1) shown[-1])
  if (!response || step) return(update(means, estName = if (step) paste0(c(per, slope)[1], ".trend") else "emmean"))
  update(means, tran = family(model)$link, predict.type = "response",
         inv.lbl = if (grepl("binomial$", family(model)$family)) "prob" else "response")
}

# Those means on the outcome's own scale. regrid() would lose their df.
pooled_responses <- function(means) {
  link <- family(means@dfargs$model)
  rises <- tcrossprod(link$mu.eta(means@bhat))
  means@bhat <- link$linkinv(means@bhat)
  means@V <- means@dfargs$total <- means@V * rises
  means@dfargs$within <- means@dfargs$within * rises
  means@misc$tran <- NULL
  means
}

# The mean and SD of the observed values of some variables, in the rows used,
# and those of all their imputed values.
imputed_beside_observed <- function(model, variables) {
  used <- model$data[names(residuals(model$analyses[[1]])), , drop = FALSE]
  describe <- function(name) {
    observed <- na.omit(used[[name]])
    imputed <- imputed_values$value[imputed_values$model == model$imputations & imputed_values$variable == name]
    c(observed.mean = mean(observed), observed.sd = sd(observed), imputed.mean = mean(imputed), imputed.sd = sd(imputed))
  }
  print(as.data.frame(t(sapply(variables, describe))), digits = 4)
}
