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

# A model's design matrix and offset for new rows.
design_for <- function(model, newdata) {
  frame <- model.frame(delete.response(terms(model)), newdata, na.action = na.pass, xlev = model$xlevels)
  list(X = model.matrix(terms(frame), frame, model$contrasts),
       offset = if (is.null(model.offset(frame))) 0 else model.offset(frame))
}

# predict() with an interval from a robust vcov. Without one it is predict()'s own
# interval, which R refuses where columns are nearly collinear.
predict_with <- function(model, newdata, interval, vcov = NULL, level = 0.95, weights = 1,
                         df = df.residual(model)) {
  X <- design_for(model, newdata)$X[, !is.na(coef(model)), drop = FALSE]
  variance <- if (!is.null(vcov)) rowSums(X %*% vcov * X) else
    sigma(model)^2 * colSums(backsolve(model$qr$qr, t(X), model$rank, transpose = TRUE)^2)
  if (interval == "prediction") variance <- variance + sigma(model)^2 / weights
  predict(model, newdata) + sqrt(variance) %o% c(fit = 0, lwr = -1, upr = 1) * qt((1 + level) / 2, df)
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
  design <- design_for(model, data)
  function(b) cbind(family(model)$linkinv(c(design$X %*% replace(b, is.na(b), 0)) + design$offset))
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
  gradient <- if (!is.null(model$mixed)) root %*% solve(100 * steps[!is.na(b), , drop = FALSE], tol = 0)
  list(estimate = c(f(b)), SE = sqrt(rowSums(root^2)), root = root, gradient = gradient)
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
  if (!is.null(model$mixed)) {
    means@dfargs <- list(df = df_finder(model$mixed), gradient = found$gradient)
    means@dffun <- function(k, dfargs) dfargs$df(c(k %*% dfargs$gradient))
    means@misc$df <- NULL
  }
  update(emmeans::emmeans(means, shown[1], by = if (length(levels) > 1) names(levels)[-1]),
         estName = if (step) paste0(slope, ".trend") else "prob")
}

# The interval of an effect `size`, which is zero where `linked` is. It is
# Fieller's for linked / rate, with lognormal limits for the rate.
effect_interval <- function(size, linked, critical) {
  own <- linked$SE / abs(linked$estimate)
  rate <- sqrt(rowSums((linked$root / linked$estimate - size$root / size$estimate)^2))
  r <- ifelse(rate > 0, (own^2 + rate^2 - (size$SE / size$estimate)^2) / (2 * own * rate), 0)
  margin <- critical * own
  root <- function(reach) {
    half <- 1 - pmin(pmax(r, -1), 1) * margin * reach
    half + sqrt(pmax(half^2 - (1 - margin^2) * (1 - reach^2), 0))
  }
  below <- -expm1(-critical * rate)
  near <- size$estimate * (1 - margin^2) / root(ifelse(margin < 1, expm1(critical * rate), below))
  far <- size$estimate * root(below) / (1 - below^2)
  clear <- (own < 1000 & size$estimate != 0) %in% TRUE
  list(lwr = ifelse(clear, pmin(near, far), size$estimate - critical * size$SE),
       upr = ifelse(clear, pmax(near, far), size$estimate + critical * size$SE))
}

# Average marginal effects, over the rows that the model used: the derivative
# in each of `slopes`, and each of `changes` from its first value to the others.
# `positive` names what must stay above zero, as under a logarithm. Those in
# `own_test` are tested as the model tests them, and others on the log or the log
# odds of the average.
marginal_effects <- function(model, data, slopes = NULL, changes = NULL, vcov = NULL, df = Inf,
                             positive = NULL, own_test = NULL, predictions = FALSE, level = 0.95) {
  frame <- model.frame(model)
  w <- if (inherits(model, "glm")) model$prior.weights else model.weights(frame)
  if (is.null(w)) w <- rep(1, nrow(frame))
  data <- data[rownames(frame)[w > 0], , drop = FALSE]
  w <- w[w > 0] / sum(w)
  is_chance <- length(model$lev) || family(model)$family %in% c("binomial", "quasibinomial")
  is_linear <- !length(model$lev) && family(model)$link == "identity"
  effect <- function(term, change, from, to, per = 1) {
    before <- responses_for(model, replace(data, term, list(from)))
    after <- responses_for(model, replace(data, term, list(to)))
    found <- delta_method(model, function(b) colSums(w * (after(b) - before(b)) / per), vcov)
    link <- make.link(if (is_chance) "logit" else "log")
    linked <- if (is_linear) found else delta_method(model, vcov = vcov, if (term %in% own_test) {
      ends <- if (change == "slope") range(data[[term]]) else c(from, to)
      design <- design_for(model, replace(data[c(1, 1), , drop = FALSE], term, list(ends)))
      function(b) sum(diff(design$X) * b, na.rm = TRUE)
    } else if (change == "slope") function(b) {
      colSums(w * (after(b) - before(b)) / per) / link$mu.eta(link$linkfun(colSums(w * (after(b) + before(b)) / 2)))
    } else function(b) link$linkfun(colSums(w * after(b))) - link$linkfun(colSums(w * before(b))))
    if (!is.null(model$mixed)) df <- df_of(model$mixed, linked$gradient)
    with(found, data.frame(
      term, change, category = if (length(model$lev)) model$lev else "",
      from = colSums(w * before(coef(model))), to = colSums(w * after(coef(model))), estimate, SE,
      effect_interval(found, linked, qt((1 + level) / 2, df)),
      p.value = 2 * pt(-abs(linked$estimate / linked$SE), df)))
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
