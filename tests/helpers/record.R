# Runs exported scripts and records each value that they print, as grids of named rows and columns.

exact <- function(x) sprintf("%.17g", as.numeric(x))

# `context` names the value as a whole: its place in a list, or the variables that it was made from.
grid <- function(frame, rows, context) {
  is_number <- vapply(frame, is.numeric, TRUE)
  columns <- lapply(frame, function(column) if (is.numeric(column)) exact(column) else as.character(column))
  list(list(context = as.character(context), rows = as.character(rows), names = as.character(names(frame)),
            is_number = unname(is_number), columns = unname(columns)))
}

one_row <- function(values, context) grid(as.list(values), "", context)

grids <- function(x, context) {
  if (inherits(x, "summary.lm")) {
    f <- if (is.null(x$fstatistic)) rep(NA, 3) else unname(x$fstatistic)
    residuals <- if (x$df[2] > 5) setNames(quantile(x$residuals), c("Min", "1Q", "Median", "3Q", "Max")) else x$residuals
    fit <- c(r.squared = x$r.squared, adj.r.squared = x$adj.r.squared, sigma = x$sigma, statistic = f[1], df = f[2],
             df.residual = x$df[2], df.denominator = f[3], p.value = pf(f[1], f[2], f[3], lower.tail = FALSE))
    return(c(grids(x$coefficients, context), grids(cbind(Residual = residuals), context), one_row(fit, context)))
  }
  if (inherits(x, "summary.nls")) {
    return(c(grids(x$coefficients, context), one_row(c(sigma = x$sigma, df.residual = x$df[2]), context)))
  }
  if (inherits(x, "summary.glm")) {
    residuals <- x$deviance.resid
    if (x$df.residual > 5) residuals <- setNames(quantile(residuals), c("Min", "1Q", "Median", "3Q", "Max"))
    shown <- c("dispersion", "null.deviance", "deviance", "df.residual", "theta", "SE.theta")
    fit <- c(unlist(x[intersect(shown, names(x))]), AIC = x$aic, nobs = x$df.residual + x$df[1])
    return(c(grids(x$coefficients, context), grids(cbind(Residual = residuals), context), one_row(fit, context)))
  }
  if (inherits(x, "summary.merMod")) {
    residuals <- setNames(quantile(x$residuals), c("Min", "1Q", "Median", "3Q", "Max"))
    fit <- if (length(x$AICtab) == 1) c(REMLcrit = x$AICtab[[1]]) else setNames(x$AICtab[c(1, 2, 4)], c("AIC", "BIC", "deviance"))
    variances <- c(unlist(lapply(x$varcor, diag)), if (attr(x$varcor, "useSc")) x$sigma^2)
    random <- list(variance = variances, std.dev = sqrt(variances))
    for (k in seq_len(max(sapply(x$varcor, nrow)) - 1)) random[[paste0("correlation.", k)]] <-
      unlist(lapply(x$varcor, function(v) if (k < nrow(v)) attr(v, "correlation")[, k] else diag(v) * NA))[seq_along(variances)]
    correlations <- cov2cor(as.matrix(x$vcov))
    colnames(correlations) <- paste0("with.", seq_len(ncol(correlations)))
    return(c(grids(x$coefficients, context), grids(cbind(Residual = residuals), context), one_row(fit, context),
             grid(random, character(length(variances)), context), grids(correlations, context)))
  }
  if (inherits(x, "trellis")) return(list())
  if (inherits(x, "htest"))
    return(one_row(c(statistic = unname(x$statistic), x$parameter, p.value = unname(x$p.value),
                     estimate = unname(x$estimate[1]), conf.low = x$conf.int[1], conf.high = x$conf.int[2]), context))
  if (inherits(x, "outlierTest"))
    return(grids(cbind(rstudent = x$rstudent, p.value = x$p, adj.p.value = pmin(x$bonf.p, 1)), context))
  if (inherits(x, c("summary.polr", "summary.multinom"))) {
    b <- x$coefficients
    table <- if (is.null(x$standard.errors)) data.frame(term = rownames(b), estimate = b[, 1], std.error = b[, 2]) else
      data.frame(y.level = rownames(b)[row(b)], term = colnames(b)[col(b)], estimate = c(b), std.error = c(x$standard.errors))
    table$statistic <- table$estimate / table$std.error
    return(c(grids(table, context), one_row(c(deviance = x$deviance, AIC = x$deviance + 2 * x$edf), context)))
  }
  if (inherits(x, "boot"))
    return(grids(cbind(estimate = x$t0, std.error = apply(x$t, 2, sd, na.rm = TRUE)), context))
  if (inherits(x, "lm")) return(grids(cbind(estimate = coef(x)), context))
  if (inherits(x, "emmGrid")) return(grids(summary(x), context))
  if (is.data.frame(x)) {
    # Beside columns of labels, R's own 1, 2, 3 name nothing.
    is_counted <- is.integer(attr(x, "row.names")) && !all(vapply(x, is.numeric, TRUE))
    return(grid(as.list(x), if (is_counted) character(nrow(x)) else rownames(x), context))
  }
  if (is.list(x))
    return(do.call(c, lapply(seq_along(x), function(i) grids(x[[i]], c(context, names(x)[i])))))
  if (!is.atomic(x) || !length(x) || length(dim(x)) > 2) return(list())
  if (length(dim(x)) < 2) x <- matrix(x, dimnames = list(names(x), NULL))
  columns <- lapply(seq_len(ncol(x)), function(j) unname(unclass(x)[, j]))
  names(columns) <- if (is.null(colnames(x))) character(ncol(x)) else colnames(x)
  grid(columns, if (is.null(rownames(x))) character(nrow(x)) else rownames(x), context)
}

# For each statement that prints or fails: its first line, and its grids or its error.
record_script <- function(path, settings) {
  shown <- list()
  show <- function(x, ...) invisible(shown[[length(shown) + 1]] <<- x)
  attach(list(print = show, printCoefmat = show), name = "recorders", warn.conflicts = FALSE)
  rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
  setwd(dirname(path))
  statements <- parse(path, keep.source = TRUE, encoding = "UTF-8")
  before <- options(settings)
  records <- lapply(seq_along(statements), function(i) {
    shown <<- list()
    error <- tryCatch({
      outcome <- withVisible(eval(statements[[i]], globalenv()))
      if (outcome$visible) show(outcome$value)
      character()
    }, error = conditionMessage)
    context <- setdiff(all.names(statements[[i]]), c("::", "print", "round"))
    list(line = attr(statements, "srcref")[[i]][1], error = error,
         grids = as.list(do.call(c, lapply(shown, grids, context))))
  })
  stopifnot("The script must leave the user's options as they were" = identical(options(before), settings))
  detach("recorders")
  records
}
