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
