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
  # One just below .05 does not read as .050.
  p_text <- function(p) if (p < 0.001) "< .001" else if (p > 0.999) "> .999" else
    substring(fixed(p, Find(function(k) p >= 0.05 || as.numeric(fixed(p, k)) < 0.05, 3:8, nomatch = 9)), 2)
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
      p_text(test$p),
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
