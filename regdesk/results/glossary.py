"""What the terms in the output mean, for hovering."""

import re

_TERMS = {
    "Estimate|estimate": (
        "The coefficient: how much the outcome differs, on average, when this predictor is one unit higher "
        "and the other predictors are held constant. For a category, it is a difference between groups."
    ),
    "(Intercept)": "The predicted outcome where every numeric predictor is zero and every category is at its "
    "reference level (or, with sum-to-zero coding, averaged over its levels).",
    "Std. Error|std.error|SE": (
        "The standard error: how much the estimate would typically vary from one sample to another."
    ),
    "t value|t.ratio": (
        "The estimate divided by its standard error. Beyond about ±2, zero is a poor explanation."
    ),
    "statistic": "The test statistic, from which the p-value is worked out.",
    "Pr(>|t|)": (
        "The p-value: how often a result at least this far from zero would turn up if the true value were "
        "zero. A large one means that the data are compatible with zero, not that there is no effect."
    ),
    "p.value|p-value": "The p-value: how often a result at least this extreme would turn up if what is "
    "tested held exactly. A large one means that the data are compatible with that, not that it is true.",
    "Pr(>F)": "The p-value: how often an F at least this large would turn up if these terms added nothing.",
    "Signif. codes": "The stars beside a p-value: *** below 0.001, ** below 0.01, * below 0.05, and a dot "
    "below 0.1. They say nothing about how large or important a difference is.",
    "Residuals|residual": "A residual is a row's observed outcome minus what the model predicts for it.",
    "1Q": "The lower quartile: a quarter of the values lie below it.",
    "3Q": "The upper quartile: a quarter of the values lie above it.",
    "Residual standard error|sigma": "The typical size of a residual, in the outcome's own units.",
    "degrees of freedom|DF|Df|df": "Degrees of freedom. For a term, how many coefficients it has. For the "
    "residuals, the rows used minus the coefficients estimated.",
    "Res.Df": "Residual degrees of freedom: the rows used minus the coefficients estimated.",
    "Multiple R-squared|R-squared|r.squared|R²": (
        "The share of the outcome's variation that the model accounts for. A small R² does not make a "
        "coefficient useless."
    ),
    "Adjusted R-squared|adj.r.squared|Adjusted R²|adjusted R²": "R² with an allowance for the number of "
    "predictors. It is less biased than R², though not unbiased, and can be negative.",
    "F-statistic": "Tests whether the predictors together explain more than chance would.",
    "F value|F": "How much these terms explain, as a multiple of what chance alone would be expected to.",
    "RSS": "The residual sum of squares: the variation that the model leaves unexplained.",
    "ESS": "The explained sum of squares: the variation that the model accounts for.",
    "TSS": "The total sum of squares: all the variation in the outcome.",
    "Sum Sq|Sum of Sq": "The sum of squares: how much variation goes with this line of the table.",
    "Mean Sq": "The sum of squares divided by its degrees of freedom.",
    "AIC": "Akaike's criterion: misfit plus a charge for each coefficient. Lower is better, among models of "
    "the same outcome and rows.",
    "BIC": "Like AIC, with a higher charge for each coefficient, so it prefers smaller models.",
    "VIF": "The variance inflation factor: how many times larger this coefficient's variance is because the "
    "predictors overlap. The standard error grows by its square root.",
    "GVIF": "The variance inflation factor of a term that has several coefficients.",
    "tolerance|Tolerance": "1 / VIF: the share of this predictor's variation that the others do not share.",
    "conf.low|conf.high|lwr|upr|lower.CL|upper.CL|CI": "An end of the interval: the range of values that the "
    "data are compatible with.",
    "pred.lwr|pred.upr": "An end of the prediction interval: the range in which one new case should fall.",
    "leverage|Leverage|hat": (
        "How unusual the row's predictor values are, from 0 to 1. A row with high leverage can pull the "
        "fit towards itself."
    ),
    "Cook's distance|Cook's|cooksd|cooks.d": (
        "How far all the fitted values would move if this row were left out."
    ),
    "rstandard|std.resid": "The residual divided by its standard error. About 1 in 20 lie beyond ±2.",
    "rstudent": "The standardised residual, judged by a fit that leaves this row out.",
    "DFFITS|dffits": "How far the row's own fitted value moves if it is left out, in standard errors.",
    "DFBETAS|dfbetas": "How far a coefficient moves if the row is left out, in standard errors.",
    "emmean": "The estimated marginal mean: the model's prediction for this group, averaged evenly over the "
    "other categories, with numeric predictors at their means.",
    "LMG|lmg": "This term's share of R², averaged over every order in which the terms could be entered.",
    "RMSE": "The root mean squared error: the typical size of a prediction's miss.",
    "BCa": "A bootstrap interval that is corrected for bias and skew.",
    "HC0|HC1|HC2|HC3": "Standard errors that stay valid when the residuals' spread differs between rows.",
    "BP": "The Breusch-Pagan statistic: large when the residuals' spread changes with the predictors.",
    "RESET": "Large when the residuals bend with the fitted values.",
    "DW": "The Durbin-Watson statistic: near 2 for independent rows, lower when neighbours are alike.",
    "Bonferroni": "The p-value multiplied by the number of rows, since the worst of them was picked.",
    "Boot": "From refitting the model to many resamples of its rows.",
    "skewness": "0 for a symmetric shape; negative where the longer tail is on the left.",
    "kurtosis": "3 for a normal shape; higher where extreme values are more common.",
    "singularities": "Some predictors are exact combinations of earlier ones, so they have no estimate.",
    "NA|NaN": "Not available: the value is missing, or cannot be worked out from these data.",
}
_MEANINGS = {term: meaning for terms, meaning in _TERMS.items() for term in re.split(r"\|(?!t\||\))", terms)}
_ALTERNATIVES = "|".join(map(re.escape, sorted(_MEANINGS, key=len, reverse=True)))
_PATTERN = re.compile(rf"(?<![\w.])(?:{_ALTERNATIVES})(?!\w)|(?P<exponent>\d(\.\d+)?e(?P<power>[-+]\d+))")


def explanation_at(line: str, column: int) -> str:
    """The meaning of the term at this place in a line of output; empty where there is none."""
    for found in _PATTERN.finditer(line):
        if found.start() <= column <= found.end():
            if found["exponent"]:
                power = int(found["power"])
                return (
                    f"{found[0]}: move the point {abs(power)} places to the "
                    f"{'left' if power < 0 else 'right'}."
                )
            return _MEANINGS[found[0]]
    return ""
