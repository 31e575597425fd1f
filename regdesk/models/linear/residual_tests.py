"""Tests of a model's assumptions. A weighted model is tested as the ordinary one that it amounts to."""

import math

import numpy as np

from regdesk.engine import influence, misfit
from regdesk.engine.arrays import Floats
from regdesk.engine.least_squares import Fit
from regdesk.engine.serial_correlation import FEWEST_FOR_NORMAL, durbin_watson
from regdesk.engine.shape import SHAPIRO_WILK_SIZES, shapiro_wilk
from regdesk.models.checks.rows import Outliers
from regdesk.models.linear.model import LinearModel
from regdesk.models.parts import spans_constant
from regdesk.models.r_blocks import residuals_code
from regdesk.models.r_code import model_name
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.checks import Tested, shapiro_wilk_test, tested, untested
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Field, RCall, ResultTable, Role, Verbatim
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

FEWEST_DF = 2
_MOST_OUTLIERS_LISTED = 10


def gain_test(share: float, df1: int, df2: int) -> HypothesisTest:
    """That new columns, which explain this share of the residual sum of squares, are not needed."""
    return HypothesisTest(share / (1 - share) * df2 / df1 if share < 1 else math.inf, df1, df2)


@dataclass(frozen=True, eq=False)
class ResidualTests:
    """For a model with at least `FEWEST_DF` residual df and residuals that are not just rounding."""

    model: LinearModel

    @property
    def _is_plain(self) -> bool:
        """lmtest mistreats weights, offsets and aliased columns."""
        model = self.model
        whole = model.rank == model.design.width
        return whole and model.frame.weights is None and not model.schema.formula.offsets

    @cached_property
    def linear_part(self) -> Floats:
        """The fitted values without any offset."""
        return self.model.fitted - self.model.design.offset()

    def varies(self, fitted: Floats) -> bool:
        """By more than rounding."""
        return bool(np.ptp(fitted) > 1e-13 * np.abs(self.model.frame.observed).max())

    @cached_property
    def squares(self) -> Floats:
        return (self.model.weighted_residuals / self.model.sigma) ** 2

    @cached_property
    def variance_fit(self) -> Fit:
        return misfit.variance_fit(self.model.basis(), self.squares, self.model.schema.intercept)

    @cached_property
    def breusch_pagan(self) -> Tested:
        from scipy.special import chdtrc

        model, fit, title = self.model, self.variance_fit, "Breusch-Pagan test (Koenker)"
        explained = float(fit.effects[1:] @ fit.effects[1:])
        if fit.rank < 2:
            return untested(title, "there are no predictors for the variance to change with")
        if explained + fit.rss < 1e-20 * model.n:
            return untested(title, "the residuals are all of one size")
        statistic, df = model.n * explained / (explained + fit.rss), fit.rank - 1
        code = RCall(f"lmtest::bptest({model_name(model)})")
        if not (self._is_plain and model.schema.intercept):
            code = RCall(f"general_bptest({model_name(model)})")
        return tested(
            "breusch.pagan",
            title,
            code,
            heads.head("BP", "χ²"),
            statistic,
            float(chdtrc(df, statistic)),
            df=df,
        )

    @cached_property
    def powers_gain(self) -> tuple[float, int]:
        model = self.model
        if not self.varies(self.linear_part):
            return 0.0, 0
        centre = self.linear_part.mean() if spans_constant(model) else 0.0
        return misfit.powers_gain(model.basis(), self.linear_part - centre, model.schema.intercept)

    @cached_property
    def reset(self) -> Tested:
        model, title = self.model, "RESET test"
        share, added = self.powers_gain
        if not added:
            return untested(title, "the model already gives each group its own mean, so nothing can bend")
        if model.df <= added:
            return untested(title, "there are too few rows to add its two terms")
        test = gain_test(share, added, model.df - added)
        code = RCall(f"lmtest::resettest({model_name(model)})")
        if not (self._is_plain and model.schema.intercept and added == 2):
            uncentred = "" if spans_constant(model) else ", centre = FALSE"
            code = RCall(f"general_resettest({model_name(model)}{uncentred})")
        return tested(
            "reset",
            title,
            code,
            heads.head("RESET", "RESET *F*"),
            test.statistic,
            test.p_value,
            df1=test.df1,
            df2=test.df2,
        )

    @cached_property
    def durbin_watson(self) -> Tested:
        model = self.model
        # With its default of 15, lmtest's exact p-value can be wrong in the second digit.
        exact = ", iterations = 100" * (model.n < FEWEST_FOR_NORMAL)
        function = "lmtest::dwtest" if self._is_plain else "general_dwtest"
        code = RCall(f"{function}({model_name(model)}{exact})")
        outcome = durbin_watson(model.basis(), model.weighted_residuals)
        return tested("durbin.watson", "Durbin-Watson test", code, heads.head("DW", "*d*"), *outcome)

    @cached_property
    def normality(self) -> tuple[float, float]:
        """Shapiro and Wilk's W, at any size, and its p-value where that is known."""
        return shapiro_wilk(self.model.weighted_residuals)

    @cached_property
    def shapiro_wilk(self) -> Tested:
        title = "Shapiro-Wilk test"
        if self.model.n not in SHAPIRO_WILK_SIZES:
            return untested(
                title, (f"it takes up to {SHAPIRO_WILK_SIZES[-1]:,} rows" + advice(". Judge by the Q-Q plot"))
            )
        return shapiro_wilk_test(residuals_code(self.model), *self.normality)

    @cached_property
    def outliers(self) -> Outliers:
        """The residual is infinite for a row without which the fit is perfect."""
        model = self.model
        values = influence.studentised(model.standardised_residuals, model.df)
        alone = np.flatnonzero(np.isnan(values) & (model.leverage < 1))
        values[alone] = np.copysign(np.inf, model.fit.residuals[alone])
        return Outliers(values, model.df - 1)

    @cached_property
    def outlier(self) -> Tested:
        model, title = self.model, "Bonferroni outlier test"
        places = self.outliers.below(0.05)[:_MOST_OUTLIERS_LISTED]
        heading = f"{title}:" if len(places) else f"{title} (no row below 0.05; the largest):"
        places = places if len(places) else np.array([np.nanargmax(np.abs(self.outliers.studentised))])
        p_values, adjusted = self.outliers.p_values(places), self.outliers.adjusted(places)
        fields = (
            Field("row", heads.ROW, model.rows[places] + 1, Role.COUNT),
            Field("statistic", heads.RSTUDENT, self.outliers.studentised[places], Role.STATISTIC),
            Field("p.value", heads.head("unadjusted p-value", "Unadjusted *p*"), p_values, Role.P_VALUE),
            Field("adj.p.value", heads.head("Bonferroni p", "Bonferroni *p*"), adjusted, Role.P_VALUE),
        )
        table = ResultTable("outliers", title, fields, digits=5, rows=model.rows[places])
        parts = (RCall(f"car::outlierTest({model_name(model)})"), Verbatim(heading), table, Verbatim(""))
        return Tested(title, parts, float(self.outliers.studentised[places[0]]), float(adjusted[0]))
