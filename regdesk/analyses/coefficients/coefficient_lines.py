"""The lines and columns of a paper's table of coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from regdesk.analyses.coefficients.betas import betas, zero_notes
from regdesk.engine.arrays import Floats
from regdesk.formula.captions import Captions
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.results import heads
from regdesk.results.result import INDENT, Field, Role
from regdesk.results.wording import (
    level_text,
)
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_BETA = "β is in standard deviations of the outcome and of numeric predictors."
_NO_BETA = " It is left out where it would depend on the zero of an uncentred variable."


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The lines of a regression table. A line that heads others has NaN for every number."""

    labels: list[str]
    numbers: dict[str, Floats]
    """By broom's names, with `ratio` and its ends, or `beta`, where the model has them."""
    ratio_name: str
    level: float
    is_profiled: bool
    lacks_betas: bool = False
    conditions: tuple[str, ...] = ()
    """Where the coefficients hold that depend on the zero of another variable."""
    undetermined: tuple[str, ...] = ()

    @staticmethod
    def of(model: Model, labels: Sequence[str]) -> "Coefficients":
        is_profiled = model.has_profile_intervals and model.summary_has_profiles and not model.is_perfect
        low, high = (
            model.confidence_intervals()
            if is_profiled == model.has_profile_intervals
            else model.wald_intervals()
        )
        numbers = {
            "estimate": np.where(model.undetermined, np.nan, model.coefficients),
            "std.error": model.std_errors,
            "statistic": model.statistics,
            "df": model.coefficient_df,
            "p.value": model.p_values,
        }
        if model.ratio_name and model.model_df:
            is_slope = np.isin(np.arange(len(labels)), model.slopes)
            with np.errstate(over="ignore"):
                ratios = np.where(is_slope, np.exp([model.coefficients, low, high]), np.nan)
            numbers |= dict(zip(("ratio", "ratio.low", "ratio.high"), ratios, strict=True))
        else:
            numbers |= {"conf.low": low, "conf.high": high}
        if isinstance(model, LinearModel) and model.schema.intercept and model.model_df:
            numbers["beta"] = betas(model)
        lacks_betas = (
            "beta" in numbers and (np.isnan(numbers["beta"]) & np.isfinite(model.coefficients))[1:].any()
        )
        return Coefficients(
            list(labels),
            numbers,
            model.ratio_name,
            model.spec.level,
            is_profiled,
            bool(lacks_betas),
            undetermined=tuple(compress(labels, model.undetermined)),
        )

    def under(self, headings: Sequence[str]) -> "Coefficients":
        """In so many equal runs, each indented below its heading."""
        size = len(self.labels) // len(headings)
        starts = [place * size for place in range(len(headings))]
        labels = [
            line
            for heading, start in zip(headings, starts, strict=True)
            for line in (heading, *(INDENT + label for label in self.labels[start : start + size]))
        ]
        numbers = {key: np.insert(values, starts, np.nan) for key, values in self.numbers.items()}
        return replace(self, labels=labels, numbers=numbers)

    def fields(self, statistics: bool = True) -> Iterator[Field]:
        numbers, interval = self.numbers, f"{level_text(self.level)} CI"
        method = ", from the profile likelihood" * self.is_profiled
        yield Field("term", "Predictor", self.labels, Role.LABEL, self.labels)
        where = f"In a model with their interaction, the coefficient of {'; that of '.join(self.conditions)}."
        yield Field(
            "estimate",
            heads.COEFFICIENT,
            numbers["estimate"],
            Role.ESTIMATE,
            note=where * bool(self.conditions),
        )
        vague = f"The data cannot determine {listed(self.undetermined)}." if self.undetermined else ""
        yield Field("std.error", heads.SE, numbers["std.error"], Role.ESTIMATE, note=vague)
        if "conf.low" in numbers:
            yield Field(
                "interval",
                interval,
                numbers["conf.low"],
                Role.ESTIMATE,
                upper=numbers["conf.high"],
                note=f"CI = confidence interval{method}.",
            )
        if "beta" in numbers and np.isfinite(numbers["beta"]).any():
            yield Field(
                "beta", "β", numbers["beta"], Role.STATISTIC, note=_BETA + _NO_BETA * self.lacks_betas
            )
        if "ratio" in numbers:
            yield Field("ratio", self.ratio_name, numbers["ratio"], Role.RATIO)
            yield Field(
                "ratio.interval",
                interval,
                numbers["ratio.low"],
                Role.RATIO,
                upper=numbers["ratio.high"],
                note=f"CI = confidence interval of the {self.ratio_name.lower()}{method}.",
            )
        if statistics:
            letter = "t" if len(self.df) else "z"
            yield Field("statistic", heads.head(letter, f"*{letter}*"), numbers["statistic"], Role.STATISTIC)
        if statistics and len(self.df) and not self.share_df:
            yield Field("df", heads.DF, numbers["df"], Role.STATISTIC)
        yield Field("p.value", heads.P, numbers["p.value"], Role.P_VALUE)

    @property
    def df(self) -> Floats:
        """The distinct ones. Empty for z."""
        return np.unique(self.numbers["df"][np.isfinite(self.numbers["df"])])

    @property
    def share_df(self) -> bool:
        """Every line has a t test, and on the same df."""
        return len(self.df) == 1 and not np.isinf(self.numbers["df"]).any()


def coefficients_of(model: Model, captions: Captions) -> Coefficients:
    columns = captions.of_columns(model.schema)
    if model.equations:
        lines = Coefficients.of(model, columns * len(model.equations)).under(model.equations)
    else:
        lines = Coefficients.of(model, model.coefficient_captions(columns))
    return replace(lines, conditions=tuple(zero_notes(model, captions)))
