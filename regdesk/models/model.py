"""A fitted model, and the quantities that most analyses read from it. Undefined values are NaN."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regdesk.data.table import Table
from regdesk.engine import influence, sandwich
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.engine.basis import Basis
from regdesk.engine.cholesky import invert_triangle
from regdesk.engine.distributions import f_p_value, t_critical, t_p_value
from regdesk.engine.least_squares import Fit, OutOfRange, least_squares
from regdesk.formula.design import Design, recentred
from regdesk.formula.frame import Frame, build_frame, expand_for
from regdesk.formula.schema import Coding, Schema
from regdesk.formula.shared_rows import gaps_of_other_steps
from regdesk.formula.spec import CLASSICAL, ModelSpec
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint

_ONLY_ROUNDING = 1e-13
"""A robust variance this small beside the classical one is really zero, as with too few clusters."""
_SWAMPED = 0.9
"""A row or cluster with this much leverage leaves a residual that says almost nothing of its error."""
_MOST_UNMEASURED = 0.1
"""The share of an estimate's variance that may come from such rows, and so be missed by a robust error."""


def fit_model(table: Table, spec: ModelSpec, within: Mask | None = None) -> Model:
    """`within` restricts the fit to some rows; `scale` and `poly` still learn from all, as in R."""
    if spec.cluster:
        known = ~table[spec.cluster].missing()
        within = known if within is None else within & known
    for gaps in gaps_of_other_steps(table, spec).values():
        within = ~gaps if within is None else within & ~gaps
    formula = expand_for(spec.formula, table)
    frame = build_frame(table, formula, spec.weight_node, dict(spec.references), Coding(spec.coding), within)
    design = frame.design
    outcome = frame.observed - design.offset() if formula.offsets else frame.observed
    try:
        if centred := recentred(design, table):
            working = least_squares(centred[0], outcome, frame.weights, formula.intercept)
            if fit := working.recoded(centred[1], formula.intercept):
                return Model(spec, table, replace(frame, design=centred[0]), fit)
        fit = least_squares(design, outcome, frame.weights, formula.intercept)
    except OutOfRange as error:
        name = (*design.schema.names, design.schema.variables[0].label)[error.column]
        raise UserError(f"The values of {name} are too large or too small to fit. Change its unit.") from None
    return Model(spec, table, frame, fit)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """As in R, 0/0 is NaN and 1/0 is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(top, bottom)


@dataclass(frozen=True)
class FTest:
    statistic: float
    df1: int
    df2: int

    @property
    def p_value(self) -> float:
        return float(f_p_value(self.statistic, self.df1, self.df2))


@dataclass(frozen=True, eq=False)
class Model:
    """Arrays for coefficients have an entry for each name, aliased or not; for rows, one for each used."""

    spec: ModelSpec
    table: Table
    frame: Frame
    fit: Fit

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def design(self) -> Design:
        return self.frame.design

    @property
    def schema(self) -> Schema:
        return self.design.schema

    @property
    def outcome_label(self) -> str:
        return self.schema.variables[0].label

    @property
    def rows(self) -> Ints:
        return self.design.rows

    @property
    def n(self) -> int:
        return self.design.row_count

    @property
    def df(self) -> int:
        return self.n - self.fit.rank

    @property
    def test_df(self) -> int:
        """Of t and F. With clustered errors, the clusters less one."""
        return self.df if self.clusters is None or not self.df else int(self.clusters.max())

    @property
    def model_df(self) -> int:
        return self.fit.rank - self.schema.intercept

    @property
    def sigma(self) -> float:
        return math.sqrt(self.fit.rss / self.df) if self.df else math.nan

    @cached_property
    def ess(self) -> float:
        """About the mean where there is an intercept, else about zero. An offset explains nothing."""
        return float((self.fit.effects[int(self.schema.intercept) :] ** 2).sum())

    @property
    def tss(self) -> float:
        return self.ess + self.fit.rss

    @property
    def r_squared(self) -> float:
        return self.ess / self.tss if self.tss else math.nan

    @cached_property
    def centred_r_squared(self) -> float:
        """Against predicting the mean, also with no intercept, where it can be negative."""
        if self.schema.intercept:
            return self.r_squared
        outcome = self.frame.observed - self.design.offset()
        departures = self.weighted(outcome - np.average(outcome, weights=self.frame.weights))
        return 1 - self.fit.rss / float(departures @ departures) if np.ptp(outcome) else math.nan

    @property
    def adjusted_r_squared(self) -> float:
        if not (self.df and self.tss):
            return math.nan
        return 1 - self.fit.rss / self.tss * (self.n - self.schema.intercept) / self.df

    @property
    def log_likelihood(self) -> float:
        if not self.fit.rss:
            return math.inf
        of_weights = 0.0 if self.frame.weights is None else float(np.log(self.frame.weights).sum())
        return (of_weights - self.n * (math.log(2 * math.pi * self.fit.rss / self.n) + 1)) / 2

    @property
    def aic(self) -> float:
        return 2 * (self.fit.rank + 1) - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(self.n) * (self.fit.rank + 1) - 2 * self.log_likelihood

    @cached_property
    def fitted(self) -> Floats:
        return self.frame.observed - self.fit.residuals

    @cached_property
    def is_perfect(self) -> bool:
        """The residuals are no larger than the rounding of the outcome."""
        outcome = self.weighted(self.frame.observed)
        return self.fit.rss <= 1e-30 * float(outcome @ outcome)

    def weighted(self, values: Floats) -> Floats:
        """Times √weight."""
        return values if self.frame.weights is None else values * np.sqrt(self.frame.weights)

    @cached_property
    def typical_weight(self) -> float:
        return 1.0 if self.frame.weights is None else float(np.median(self.frame.weights))

    def basis(self, chosen: Ints | None = None) -> Basis:
        """Of all the rows, or those at the `chosen` places among them, in that order."""
        weights = self.frame.weights
        if chosen is None:
            return Basis(self.design, self.fit, weights)
        design = replace(self.design, rows=self.rows[chosen], whole=False)
        fit = replace(self.fit, residuals=self.fit.residuals[chosen])
        return Basis(design, fit, None if weights is None else weights[chosen])

    @cached_property
    def weighted_residuals(self) -> Floats:
        return self.weighted(self.fit.residuals)

    @cached_property
    def leverage(self) -> Floats:
        return influence.leverage(self.design, self.fit, self.frame.weights)

    @cached_property
    def standardised_residuals(self) -> Floats:
        sigma = math.nan if self.is_perfect else self.sigma
        return influence.standardised(self.weighted_residuals, self.leverage, sigma)

    @cached_property
    def cooks_distance(self) -> Floats:
        return influence.cooks_distance(self.standardised_residuals, self.leverage, self.fit.rank)

    @property
    def is_robust(self) -> bool:
        return bool(self.spec.cluster) or self.spec.se != CLASSICAL

    @cached_property
    def clusters(self) -> Ints | None:
        """Each row's cluster, numbered from 0."""
        if not self.spec.cluster:
            return None
        distinct, numbers = np.unique(self.table[self.spec.cluster].data[self.rows], return_inverse=True)
        if len(distinct) < 2:
            raise UserError(f"Clustered errors need at least two clusters, and {self.spec.cluster} has one.")
        return numbers

    @cached_property
    def spread(self) -> Floats:
        """The covariance of the estimates in the fit's orthonormal coordinates.

        Every standard error, interval and Wald test comes from this, so all follow the model's choice.
        """
        if not (self.is_robust and self.df):
            return np.eye(self.fit.rank) * self.sigma**2
        scores = self.weighted(self.weighted_residuals)
        if self.clusters is not None:
            return sandwich.clustered(self.design, self.fit, scores, self.clusters)
        if self.spec.se == "HC1":
            scores = scores * math.sqrt(self.n / self.df)
        elif self.spec.se != "HC0":
            free = np.where(self.leverage < 1, 1 - self.leverage, np.inf)
            scores = scores / free ** (0.5 if self.spec.se == "HC2" else 1)
        return sandwich.heteroskedastic(self.design, self.fit, scores)

    @cached_property
    def lone_units(self) -> dict[int, Floats]:
        """The rows or clusters on which part of the fit rests alone, by the place of a row, with its
        directions.
        """
        if self.clusters is None:
            # HC2, HC3 and the bootstrap make up for any leverage short of 1.
            places = np.flatnonzero(self.leverage >= (_SWAMPED if self.spec.se in ("HC0", "HC1") else 1))
            block = self.basis(places).block(slice(0, len(places))) if len(places) else np.zeros((0, 0))
            return dict(zip(places.tolist(), block.T[:, :, None], strict=True))
        found, sizes = {}, np.bincount(self.clusters)
        heavy = np.flatnonzero(np.bincount(self.clusters, self.leverage) >= _SWAMPED)
        order, ends = np.argsort(self.clusters, kind="stable"), np.cumsum(sizes)
        for cluster in heavy:
            checkpoint()
            places = order[ends[cluster] - sizes[cluster] : ends[cluster]]
            if (directions := sandwich.unmeasured_directions(self.basis(places), _SWAMPED)).size:
                found[int(places[0])] = directions
        return found

    @cached_property
    def unmeasured(self) -> Floats:
        """Columns for the directions in which neither robust errors nor resampling can see any variation."""
        return np.hstack([np.zeros((self.fit.rank, 0)), *self.lone_units.values()])

    def rests_on_one_unit(self, coordinates: Floats) -> Mask:
        """For each combination, as for `errors_of`."""
        unseen = np.square(self.unmeasured.T @ coordinates).sum(axis=0)
        return np.asarray(unseen > _MOST_UNMEASURED * np.square(coordinates).sum(axis=0))

    def any_rests_on_one_unit(self, space: Floats) -> bool:
        """For any combination of these orthonormal columns."""
        overlap = self.unmeasured.T @ space
        return bool(overlap.size and np.linalg.norm(overlap, 2) ** 2 > _MOST_UNMEASURED)

    def title_of(self, label: str) -> str:
        """For an axis: a variable's label, with its unit where it is a duration."""
        return self.table[label].title if label in self.table else label

    def errors_of(self, coordinates: Floats) -> Floats:
        """Standard errors of combinations of the coefficients, given as `fit.orthonormal` gives them."""
        classical: Floats = self.sigma**2 * np.einsum("ij,ij->j", coordinates, coordinates)
        if not self.is_robust:
            return np.sqrt(classical)
        robust: Floats = np.einsum("ij,ij->j", coordinates, self.spread @ coordinates)
        known = (robust >= _ONLY_ROUNDING * classical) & ~self.rests_on_one_unit(coordinates)
        return np.sqrt(np.where(known, robust, np.nan))

    @cached_property
    def std_errors(self) -> Floats:
        errors = np.full(self.design.width, np.nan)
        errors[self.fit.kept] = self.errors_of(self.fit.root_covariance.T)
        return errors

    @cached_property
    def t_values(self) -> Floats:
        return ratio(self.fit.coefficients, self.std_errors)

    @cached_property
    def p_values(self) -> Floats:
        return t_p_value(self.t_values, self.test_df)

    def interval(self, estimates: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """At the model's confidence level."""
        margin = t_critical(self.spec.level, self.test_df) * errors
        return estimates - margin, estimates + margin

    def wald_test(self, coordinates: Floats, departures: Floats) -> FTest:
        """That independent combinations (as for `errors_of`) take the values from which they depart."""
        count = len(departures)
        if not (count and self.df):
            return FTest(math.nan, count, self.test_df)
        if self.fit.rss == 0:
            return FTest(math.inf if departures.any() else math.nan, count, self.test_df)
        if not self.is_robust:
            distances = departures @ invert_triangle(
                np.asarray(np.linalg.qr(coordinates, mode="r"), np.float64)
            )
            return FTest(float(distances @ distances) / self.sigma**2 / count, count, self.df)
        basis, triangle = np.linalg.qr(coordinates)
        distances = departures @ invert_triangle(np.asarray(triangle, np.float64))
        checkpoint()
        return self._robust_test(np.asarray(basis, np.float64), distances)

    def _robust_test(self, space: Floats, distances: Floats) -> FTest:
        statistic, spread = math.nan, space.T @ self.spread @ space
        if len(distances) and np.isfinite(spread).all() and not self.any_rests_on_one_unit(space):
            sizes, directions = np.linalg.eigh(spread)
            if sizes[0] > _ONLY_ROUNDING * max(sizes[-1], self.sigma**2):
                statistic = float(np.mean((distances @ directions) ** 2 / sizes))
        return FTest(statistic, len(distances), self.test_df)

    @cached_property
    def overall_test(self) -> FTest:
        """That every coefficient but the intercept is zero."""
        first = int(self.schema.intercept)
        if self.is_robust:
            return self._robust_test(np.eye(self.fit.rank)[:, first:], self.fit.effects[first:])
        statistic = ratio(np.array(self.ess), np.array(self.model_df * self.sigma**2))
        return FTest(float(statistic), self.model_df, self.df)
