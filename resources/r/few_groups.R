# The covariance of a glmer fit's coefficients, and the df of a test of L b = 0,
# allowing for few groups. Where G groups leave under 50 df, what is compared
# between them has its variance multiplied by G / df. Comparisons within groups
# keep glmer's errors, and infinite df.
few_groups <- function(model) {
  V <- as.matrix(vcov(model))
  groupings <- lme4::getME(model, "flist")
  columns <- sapply(lme4::getME(model, "Ztlist"), Matrix::colSums)
  owner <- rep(attr(groupings, "assign"), lengths(model@cnms))
  roots <- sqrt(weights(model) * family(model)$variance(lme4::getME(model, "mu")))
  X <- lme4::getME(model, "X") * roots
  # Directions that lose most of their information once each group has its own coefficients.
  parted <- function(directions, own, group) {
    if (!ncol(directions)) return(list(between = directions, within = directions))
    left <- X %*% directions
    for (rows in split(seq_along(group), group))
      left[rows, ] <- qr.resid(qr(own[rows, , drop = FALSE]), left[rows, , drop = FALSE])
    axes <- eigen(crossprod(left), symmetric = TRUE)
    turned <- directions %*% axes$vectors
    list(between = turned[, axes$values < 0.5, drop = FALSE], within = turned[, axes$values >= 0.5, drop = FALSE])
  }
  counts <- sapply(groupings, nlevels)
  rest <- t(chol(V))
  strata <- list()
  coarser <- integer()
  for (k in intersect(order(counts), which(counts < 200))) {
    group <- groupings[[k]]
    holds <- vapply(coarser, function(j) lme4::isNested(group, groupings[[j]]), TRUE)
    units <- counts[[k]] - max(counts[coarser[holds]], length(coarser) > 0)
    coarser <- c(coarser, k)
    found <- parted(rest, columns[, owner == k, drop = FALSE] * roots, group)
    rest <- found$within
    spent <- max(ncol(parted(found$between, cbind(roots), group)$between), ceiling(ncol(found$between) / sum(owner == k)))
    df <- max(units - spent, 1)
    if (!spent || df >= 50) next
    own <- tcrossprod(found$between)
    strata <- c(strata, list(list(V = own * max(units / df, 1), df = df)))
    V <- V + own * max(units / df - 1, 0)
  }
  list(vcov = V, df = function(L) {
    L <- rbind(L)
    if (anyNA(L) || all(L == 0)) return(Inf)
    L <- solve(t(chol(L %*% V %*% t(L))), L, tol = 0)
    spread <- sum(vapply(strata, function(each) sum((L %*% each$V %*% t(L))^2) / each$df, 0)) / nrow(L)
    if (spread > 1e-3) 1 / spread else Inf
  })
}

# The t tests of a glmer fit's coefficients, allowing for few groups: of all, or
# only of those whose errors that has `changed`.
few_group_tests <- function(model, changed = FALSE) {
  few <- few_groups(model)
  b <- lme4::fixef(model)
  errors <- sqrt(diag(few$vcov))
  df <- apply(diag(length(b)), 1, few$df)
  tests <- cbind(Estimate = b, "Std. Error" = errors, df, "t value" = b / errors, "Pr(>|t|)" = 2 * pt(-abs(b / errors), df))
  tests[!changed | errors > (1 + 1e-6) * sqrt(diag(as.matrix(vcov(model)))), , drop = FALSE]
}

# The Wald F test of L b = rhs in a glmer fit, allowing for few groups.
few_group_f <- function(model, L, rhs = 0) {
  few <- few_groups(model)
  F <- wald_f(c(L %*% lme4::fixef(model) - rhs), L %*% few$vcov %*% t(L))
  data.frame(NumDF = nrow(L), DenDF = few$df(L), "F value" = F,
    "Pr(>F)" = pf(F, nrow(L), few$df(L), lower.tail = FALSE), check.names = FALSE)
}

# term_tests() of a glmer fit, with that F for the terms that rest on few groups.
# Any other keeps its likelihood ratio, shown as an F with infinite df.
few_group_terms <- function(model, type) {
  ratios <- term_tests(model, type)
  members <- attr(terms(model), "factors") > 0
  assign <- attr(lme4::getME(model, "X"), "assign")
  root <- solve(t(chol(as.matrix(vcov(model)))), tol = 0)
  test <- function(label) {
    term <- match(label, colnames(members))
    ignored <- switch(type, assign > term, assign %in% which(colSums(members[, term] & !members) == 0), FALSE)
    place <- ifelse(assign == term, 1, 2 * ignored)
    L <- qr.R(qr(root[, order(place), drop = FALSE], tol = 0))[sort(place) == 1, order(order(place)), drop = FALSE]
    if (nrow(L) && is.finite((wald <- few_group_f(model, L))$DenDF)) return(wald)
    own <- unlist(ratios[label, ], use.names = FALSE)
    data.frame(NumDF = own[2], DenDF = Inf, "F value" = own[1] / own[2], "Pr(>F)" = own[3], check.names = FALSE)
  }
  structure(do.call(rbind, sapply(rownames(ratios), test, simplify = FALSE)), class = c("anova", "data.frame"),
    heading = sprintf("Type %s tests, allowing for few groups", strrep("I", type)))
}
