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

# Contrasts for text that a formula computes. R sorts such text by the rules of
# your language, so the rows are put in that order.
for_sorted_text <- function(contrasts) {
  contrasts[sort(rownames(contrasts)), , drop = FALSE]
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
