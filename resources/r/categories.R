# The proportional-odds model of MASS::polr(), fully converged and with the
# exact Hessian. polr() itself stops early, and its standard errors can be far
# out when a predictor is in large units. `categories` gives their order.
exact_polr <- function(formula, data, subset, weights, contrasts = NULL, categories = NULL) {
  category_model(match.call(), parent.frame(), contrasts, categories, ordinal = TRUE)
}

# The same for nnet::multinom(). The first of `categories` is the reference.
exact_multinom <- function(formula, data, subset, weights, contrasts = NULL, categories = NULL) {
  category_model(match.call(), parent.frame(), contrasts, categories, ordinal = FALSE)
}

# The log-likelihood, each row's scores and the information of a
# proportional-odds model, as a function of c(slopes, thresholds).
ordinal_likelihood <- function(X, y, w, offset) {
  cuts <- diag(nlevels(y))[, -nlevels(y), drop = FALSE]
  upper <- cbind(-X[, -1, drop = FALSE], cuts[y, , drop = FALSE])
  lower <- cbind(-X[, -1, drop = FALSE], rbind(0, cuts)[y, , drop = FALSE])
  function(b) {
    high <- ifelse(as.integer(y) == nlevels(y), Inf, upper %*% b - offset)
    low <- ifelse(as.integer(y) == 1, -Inf, lower %*% b - offset)
    p <- pmax(plogis(high) * plogis(-low) * -expm1(low - high), 0)
    s <- (dlogis(high) * upper - dlogis(low) * lower) / p
    bend <- function(at, x) crossprod(x, w * dlogis(at) * tanh(at / 2) / p * x)
    list(value = sum(w * log(p)), scores = w * s,
         information = crossprod(s, w * s) + bend(high, upper) - bend(low, lower))
  }
}

# The same for a multinomial model, as a function of the coefficients of the
# second category, then the third, and so on.
multinomial_likelihood <- function(X, y, w) {
  others <- seq_len(nlevels(y))[-1]
  category <- rep(others, each = ncol(X))
  wide <- X[, rep(seq_len(ncol(X)), length(others)), drop = FALSE]
  function(b) {
    p <- logit_shares(X %*% matrix(b, ncol(X)))
    spread <- p[, category] * wide
    list(value = sum(w * log(p[cbind(seq_along(y), y)])),
         scores = w * (outer(as.integer(y), category, "==") * wide - spread),
         information = crossprod(spread, w * wide) * outer(category, category, "==") -
           crossprod(spread, w * spread))
  }
}

# Every category's probability, from the logits against the first.
logit_shares <- function(logits) {
  logits <- cbind(0, logits)
  odds <- exp(logits - logits[cbind(seq_len(nrow(logits)), max.col(logits, "first"))])
  odds / rowSums(odds)
}

# Newton's method on a concave log-likelihood. With a `line`, it finds instead
# the largest sum(line * b) at which the log-likelihood is still `floor`.
newton_search <- function(likelihood, b, line = 0 * b, floor = -Inf) {
  at <- likelihood(b)
  for (round in 1:500) {
    gradient <- colSums(at$scores)
    moves <- solve(at$information, cbind(gradient, line), tol = 0)
    spare <- max(0, 2 * (at$value - floor) + sum(gradient * moves[, 1]))
    pull <- if (is.finite(floor)) sqrt(spare / sum(line * moves[, 2])) else 0
    step <- moves[, 1] + pull * moves[, 2]
    if (max(abs(step)) < 1e-9 * (1 + max(abs(b)))) return(b + step)
    merit <- function(at, b) at$value + pull * sum(line * b)
    least <- merit(at, b) - 1e-11 * abs(at$value)
    repeat {
      at <- likelihood(b + step)
      if (isTRUE(merit(at, b + step) >= least && at$value > floor - 2)) break
      step <- step / 2
    }
    b <- b + step
  }
  stop("the fit did not converge")
}

# Fits either model on orthonormal columns, and maps the answer back. The usual
# generics work on the result; confint() gives profile-likelihood intervals.
category_model <- function(call, caller, contrasts, categories, ordinal) {
  wanted <- match(c("formula", "data", "subset", "weights"), names(call), 0)
  frame <- eval(as.call(c(quote(model.frame), as.list(call)[wanted], drop.unused.levels = TRUE)), caller)
  terms <- terms(frame)
  X <- model.matrix(terms, frame, contrasts)
  w <- if (is.null(model.weights(frame))) rep(1, nrow(X)) else model.weights(frame)
  offset <- rep_len(if (is.null(model.offset(frame))) 0 else model.offset(frame), nrow(X))[w > 0]
  y <- factor(model.response(frame)[w > 0])
  if (length(categories)) y <- factor(y, intersect(categories, levels(y)))
  shift <- diag(ncol(X))
  shift[1, -1] <- -X[w > 0, , drop = FALSE][1, -1]
  qr <- qr(X[w > 0, , drop = FALSE] %*% shift, tol = 1e-11)
  kept <- qr$pivot[seq_len(qr$rank)]
  Z <- qr.Q(qr)[, seq_along(kept), drop = FALSE] * sqrt(length(y))
  back <- shift[kept, kept] %*% backsolve(qr.R(qr), diag(qr$rank), qr$rank) * sqrt(length(y))
  w <- w[w > 0]
  count <- nlevels(y) - 1
  shares <- c(tapply(w, y, sum)) / sum(w)
  if (ordinal) {
    names <- c(colnames(X)[-1], paste(levels(y)[-nlevels(y)], levels(y)[-1], sep = "|"))
    columns <- c(seq_len(ncol(X))[-1], rep(1, count))
    back <- cbind(rbind(back[-1, -1, drop = FALSE], -back[rep(1, count), -1, drop = FALSE]),
                  rbind(matrix(0, qr$rank - 1, count), diag(count)))
    likelihood <- ordinal_likelihood(Z, y, w, offset)
    alone <- ordinal_likelihood(Z[, 1, drop = FALSE], y, w, offset)
    cuts <- newton_search(alone, unname(qlogis(cumsum(shares)[1:count]) + mean(offset)))
    start <- c(numeric(qr$rank - 1), cuts)
    null <- alone(cuts)$value
  } else {
    names <- paste(rep(levels(y)[-1], each = ncol(X)), colnames(X), sep = ":")
    columns <- rep(seq_len(ncol(X)), count)
    back <- diag(count) %x% back
    likelihood <- multinomial_likelihood(Z, y, w)
    start <- numeric(ncol(back))
    null <- sum(w * log(shares[y]))
  }
  known <- columns %in% kept
  rownames(back) <- names[known]
  b <- newton_search(likelihood, start)
  at <- likelihood(b)
  coefficients <- setNames(rep(NA_real_, length(names)), names)
  vcov <- back %*% solve(at$information, t(back), tol = 0)
  coefficients[known] <- back %*% b * (abs(back %*% b) > 1e-12 * sqrt(diag(vcov)))
  structure(list(coefficients = coefficients, vcov = vcov, slopes = names[known & columns > 1],
                 deviance = -2 * at$value, null.deviance = -2 * null, edf = length(b), nobs = sum(w),
                 ordinal = ordinal, lev = levels(y), y = y, w = w, offset = offset, Z = Z, b = b,
                 back = back, likelihood = likelihood, call = call, terms = terms, model = frame,
                 x = X, xlevels = .getXlevels(terms, frame), contrasts = attr(X, "contrasts"),
                 na.action = attr(frame, "na.action")), class = "category_model")
}
vcov.category_model <- function(object, complete = TRUE, ...) {
  .vcov.aliased(is.na(coef(object)), object$vcov, complete)
}
logLik.category_model <- function(object, ...) {
  structure(-object$deviance / 2, df = object$edf, nobs = object$nobs, class = "logLik")
}
extractAIC.category_model <- function(fit, scale, k = 2, ...) c(fit$edf, fit$deviance + k * fit$edf)
model.matrix.category_model <- function(object, ...) object$x
formula.category_model <- function(x, ...) formula(x$terms)
confint.category_model <- function(object, parm = TRUE, level = 0.95, ...) {
  floor <- -(object$deviance + qchisq(level, 1)) / 2
  highest <- function(line) sum(line * newton_search(object$likelihood, object$b, line, floor))
  ends <- outer(coef(object), interval_tails(level))
  ends[!is.na(coef(object)), ] <- cbind(-apply(-object$back, 1, highest), apply(object$back, 1, highest))
  ends[parm, , drop = FALSE]
}
predict.category_model <- function(object, newdata = NULL, b = coef(object), ...) {
  terms <- delete.response(terms(object))
  frame <- object$model
  if (length(newdata)) frame <- model.frame(terms, newdata, na.action = na.pass, xlev = object$xlevels)
  X <- model.matrix(terms, frame, object$contrasts)
  b[is.na(b)] <- 0
  if (object$ordinal) {
    slopes <- seq_along(b) < ncol(X)
    latent <- c(X %*% c(0, b[slopes])) + if (is.null(model.offset(frame))) 0 else model.offset(frame)
    below <- plogis(outer(-latent, b[!slopes], "+"))
    p <- cbind(below, 1) - cbind(0, below)
  } else p <- logit_shares(X %*% matrix(b, ncol(X)))
  structure(p, dimnames = list(rownames(X), object$lev))
}
summary.category_model <- function(object, vcov = object$vcov, ...) {
  loadNamespace(if (object$ordinal) "MASS" else "nnet")
  b <- coef(object)
  se <- replace(b, !is.na(b), sqrt(diag(vcov)))
  shown <- object[c("call", "deviance", "edf", "na.action")]
  if (object$ordinal) {
    shown$coefficients <- cbind(Value = b, "Std. Error" = se, "t value" = b / se)
    return(structure(c(shown, pc = ncol(object$x) - 1, digits = 4), class = "summary.polr"))
  }
  wide <- function(x) t(matrix(x, ncol(object$x), dimnames = list(colnames(object$x), object$lev[-1])))
  structure(c(shown, list(coefficients = wide(b), standard.errors = wide(se), AIC = AIC(object),
                          digits = 7, is.binomial = FALSE)), class = "summary.multinom")
}
print.category_model <- function(x, ...) print(summary(x))
tidy.category_model <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  table <- broom::tidy(lmtest::coeftest(x))
  if (conf.int) table[c("conf.low", "conf.high")] <- unname(confint(x, level = conf.level))
  table
}
estfun.category_model <- function(x, ...) x$likelihood(x$b)$scores %*% solve(x$back, tol = 0)
bread.category_model <- function(x, ...) x$vcov * length(x$y)
vcovHC.category_model <- function(x, type, ...) sandwich::sandwich(x, adjust = type == "HC1")
residuals.category_model <- function(object, ...) {
  fitted <- predict(object)[names(object$y), ]
  setNames(1 - fitted[cbind(seq_along(object$y), object$y)], names(object$y))
}
vif.category_model <- function(mod, ...) {
  X <- mod$x[names(mod$y), -1]
  slopes <- seq_len(ncol(X))
  V <- if (mod$ordinal) mod$vcov[slopes, slopes] else solve(cov.wt(X, mod$w, cor = TRUE)$cor)
  mod$coefficients <- c("(Intercept)" = 0, coef(mod)[slopes])
  mod$vcov <- diag(ncol(X) + 1)
  mod$vcov[-1, -1] <- V
  getS3method("vif", "default", envir = asNamespace("car"))(mod)
}

# Three pseudo-R-squareds of a model of categories, against its intercepts alone.
category_r_squared <- function(model) {
  null <- model$null.deviance
  gain <- max(null - deviance(model), 0)
  cox_snell <- -expm1(-gain / nobs(model))
  round(c(McFadden = gain / null, "Cox-Snell" = cox_snell,
          Nagelkerke = cox_snell / -expm1(-null / nobs(model))), 4)
}

# Brant's test: do separate logistic fits above each of `cuts` share their slopes?
brant_test <- function(model, cuts) {
  Z <- model$Z
  fits <- lapply(cuts, function(cut) {
    glm.fit(Z, as.integer(model$y) > cut, model$w, offset = model$offset,
            family = quasibinomial(), control = list(epsilon = 1e-14, maxit = 100))
  })
  spread <- function(j, k) {
    crossprod(Z, model$w * (1 - fitted(fits[[min(j, k)]])) * fitted(fits[[max(j, k)]]) * Z)
  }
  each <- seq_along(cuts)
  V <- do.call(rbind, lapply(each, function(j) do.call(cbind, lapply(each, function(k) {
    solve(spread(j, j), spread(j, k)) %*% solve(spread(k, k))
  }))))
  D <- diff(diag(length(cuts))) %x% diag(ncol(Z))[-1, , drop = FALSE]
  apart <- D %*% unlist(lapply(fits, coef))
  statistic <- sum(apart * solve(D %*% V %*% t(D), apart))
  data.frame(Chisq = statistic, df = nrow(D), p.value = pchisq(statistic, nrow(D), lower.tail = FALSE))
}
