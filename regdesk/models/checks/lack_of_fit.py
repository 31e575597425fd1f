"""Does the fit miss the means of replicates by more than the replicates differ among themselves?"""

from functools import partial

import numpy as np

from regdesk.engine.arrays import Ints, sums_by
from regdesk.formula.deparse import r_value
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.r_code import model_name
from regdesk.models.scatter import HasScatter
from regdesk.results import heads
from regdesk.results.checks import Check, Tested, Verdict, qualified, tested, weigh
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.r_layout import breakable_vector, wrapped_call
from regdesk.results.result import RCall
from regdesk.results.wording import percent
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_SHARE_THAT_MATTERS = 0.05
_FEWEST_DF = 3


@dataclass(frozen=True, eq=False)
class LackOfFit:
    model: HasScatter
    test: HypothesisTest
    share: float
    """Of the squared error, beyond what the scatter of replicates accounts for."""

    @property
    def shown(self) -> Tested:
        names = breakable_vector(map(r_value, _predictors(self.model)))
        code, test = RCall(wrapped_call("lack_of_fit", [model_name(self.model), names])), self.test
        return tested(
            "lack.of.fit",
            "Lack-of-fit test",
            code,
            heads.F,
            test.statistic,
            test.p_value,
            df1=test.df1,
            df2=test.df2,
        )

    @property
    def verdict(self) -> Verdict:
        verdict = weigh(self.test.p_value, self.share >= _SHARE_THAT_MATTERS)
        return Verdict.UNKNOWN if verdict is Verdict.FINE and self.test.df2 < _FEWEST_DF else verdict

    @property
    def explanation(self) -> str:
        if self.verdict is Verdict.UNKNOWN:
            return "There are too few replicates to tell whether the fit misses their means."
        if self.verdict is Verdict.FINE:
            return (
                "The fit passes as near the means of the replicates as their scatter would lead one to "
                "expect."
            )
        return qualified(
            self.verdict,
            "The fit misses the means of the replicates by more than their scatter explains.",
            "The model has the wrong shape, or replicates share an error, as repeated readings of one "
            "preparation do.",
        )

    def check(self) -> Check:
        size, plot = f"{percent(self.share)} of the error", partial(DIAGNOSTICS["residuals"].plot, self.model)
        return Check("Lack of fit", self.verdict, size, self.explanation, plot, [self.shown])


def lack_of_fit(model: HasScatter, fewest_df: float = 1) -> LackOfFit | None:
    """None unless replicates that differ give `fewest_df`, and there are more settings than coefficients."""
    cells = _replicate_sets(model, model.n - fewest_df)
    if cells is None or model.is_perfect or (df1 := int(cells.max()) + 1 - model.rank) < 1:
        return None
    weights = model.frame.weights_or_ones
    means = (sums_by(cells, weights * model.residuals) / sums_by(cells, weights))[cells]
    missed, pure = float(weights @ means**2), float(weights @ (model.residuals - means) ** 2)
    if pure <= 1e-20 * missed:
        return None
    df2 = model.n - model.rank - df1
    share = max(missed - df1 * pure / df2, 0) / (missed + pure)
    return LackOfFit(model, HypothesisTest(missed / df1 / (pure / df2), df1, df2, missed), share)


def _predictors(model: HasScatter) -> list[str]:
    return [name for name in model.schema.predictor_columns if name in model.table]


def _replicate_sets(model: HasScatter, most: float) -> Ints | None:
    """Cases that agree in every predictor have one number. None once there are more than `most` sets."""
    cells = np.zeros(model.n, dtype=np.intp)
    for name in _predictors(model):
        checkpoint()
        values, codes = np.unique(model.table[name].on_rows(model.rows), return_inverse=True)
        if len(values) > most:
            return None
        sets, cells = np.unique(cells * len(values) + codes, return_inverse=True)
        if len(sets) > most:
            return None
    return cells
