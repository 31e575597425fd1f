# The rows of data in a least-squares fit, with their outcomes, residuals and weights.
fitted_cases <- function(model) {
  w <- if (is.null(weights(model))) rep(1, length(resid(model))) else weights(model)
  data <- data_of(model)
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
  response <- sapply(responses, mean)
  sd <- sapply(responses, sd)
  data.frame(n = lengths(responses), response, sd, cv = ifelse(response > 0, 100 * sd / response, NA_real_), dilution,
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
