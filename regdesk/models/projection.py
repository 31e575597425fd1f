"""What is shared by models whose last step is a weighted least-squares fit: linear and generalised ones."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.engine import influence, sandwich
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.basis import Basis
from regdesk.formula.schema import Term
from regdesk.models.covariance import Covariance
from regdesk.models.estimates import Estimates
from regdesk.models.factored import FactoredModel
from regdesk.models.interfaces import HasResiduals, HasSubmodels
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_SWAMPED = 0.9
"""A row or cluster with this much leverage leaves a residual that says almost nothing of its error."""
_MOST_JACKKNIFED = 500


def _members(clusters: Ints, chosen: Ints) -> Iterator[Ints]:
    """The places of each chosen cluster's rows."""
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    ends = np.cumsum(sizes)
    for cluster in chosen:
        checkpoint()
        yield order[ends[cluster] - sizes[cluster] : ends[cluster]]


@dataclass(frozen=True, eq=False)
class ProjectionModel(FactoredModel, HasSubmodels, HasResiduals):
    """It has a hat matrix, and so leverage, influence and sandwich errors.

    `fit` is of the working outcome, less any offset. Its residuals are the working residuals.
    """

    @property
    @abstractmethod
    def working_weights(self) -> Floats | None: ...

    @property
    def known_dispersion(self) -> float | None:
        """None where it is estimated, as Pearson's χ² over the residual df."""
        return None

    @property
    def canonical_link(self) -> str:
        """Its link, if that allows every linear predictor and makes reweighting Newton's method."""
        return "identity"

    @property
    def jackknifes_clusters(self) -> bool:
        """Unequal working weights give a few clusters much of the information, which `vcovCL` overlooks."""
        return self.clusters is not None and self.unit_count <= _MOST_JACKKNIFED

    @property
    def _cluster_correction(self) -> float:
        """Beside G/(G - 1). `vcovCL` has one only for `lm`."""
        return 1.0

    @property
    def dispersion(self) -> float:
        return self.known_dispersion or (self.fit.rss / self.df if self.df else math.nan)

    def weighted(self, values: Floats) -> Floats:
        """Times the root of the working weight."""
        return values if self.working_weights is None else values * np.sqrt(self.working_weights)

    def basis(self, chosen: Ints | None = None) -> Basis:
        """Of all the rows, or those at the `chosen` places among them, in that order."""
        weights = self.working_weights
        if chosen is None:
            return Basis(self.design, self.fit, weights)
        design = replace(self.design, rows=self.rows[chosen], whole=False)
        fit = replace(self.fit, residuals=self.fit.residuals[chosen])
        return Basis(design, fit, None if weights is None else weights[chosen])

    @cached_property
    def weighted_residuals(self) -> Floats:
        """Pearson's."""
        return self.weighted(self.fit.residuals)

    @cached_property
    def leverage(self) -> Floats:
        return influence.leverage(self.design, self.fit, self.working_weights)

    @cached_property
    def standardised_pearson(self) -> Floats:
        scale = math.nan if self.is_perfect else math.sqrt(self.dispersion)
        return influence.standardised(self.weighted_residuals, self.leverage, scale)

    @property
    @abstractmethod
    def studentised_residuals(self) -> Floats:
        """Each is the signed root of the test that its row is an outlier."""

    @property
    def deletion_residuals(self) -> Floats:
        """Pearson's, on the scale in which DFFITS and DFBETAS count standard errors."""
        return self.standardised_pearson

    @cached_property
    def cooks_distance(self) -> Floats:
        return influence.cooks_distance(self.standardised_pearson, self.leverage, self.rank)

    @cached_property
    def covariance(self) -> Covariance:
        df = math.inf if self.known_dispersion else self.df
        if not (self.is_robust and self.df):
            return Covariance(self.dispersion, df, None, self._unmeasured)
        if self.clusters is not None:
            robust = self._clustered(self.clusters)
            return Covariance(self.dispersion, self.unit_count - 1, robust, self._unmeasured)
        scores = self.weighted(self.weighted_residuals)
        if self.spec.se == "HC1":
            scores = scores * math.sqrt(self.n / self.df)
        elif self.spec.se != "HC0":
            free = np.where(self.leverage < 1, 1 - self.leverage, np.inf)
            scores = scores / free ** (0.5 if self.spec.se == "HC2" else 1)
        robust = sandwich.heteroskedastic(self.design, self.fit, scores)
        return Covariance(self.dispersion, df, robust, self._unmeasured)

    def _clustered(self, clusters: Ints) -> Floats:
        if not self.jackknifes_clusters:
            scores = self.weighted(self.weighted_residuals)
            return sandwich.clustered(self.design, self.fit, scores, clusters) * self._cluster_correction
        count = self.unit_count
        members = _members(clusters, np.arange(count))
        moves = np.array([sandwich.jackknife_move(self.basis(each), _SWAMPED) for each in members])
        return np.asarray(moves.T @ moves * (count - 1) / count)

    @cached_property
    def lone_units(self) -> dict[int, Floats]:
        """With the directions that each holds alone."""
        if self.clusters is None:
            # HC2, HC3 and the bootstrap make up for any leverage short of 1.
            places = np.flatnonzero(self.leverage >= (_SWAMPED if self.spec.se in ("HC0", "HC1") else 1))
            block = self.basis(places).block(slice(0, len(places))) if len(places) else np.zeros((0, 0))
            return dict(zip(places.tolist(), block.T[:, :, None], strict=True))
        found, heavy = {}, np.flatnonzero(np.bincount(self.clusters, self.leverage) >= _SWAMPED)
        for places in _members(self.clusters, heavy):
            if (directions := sandwich.unmeasured_directions(self.basis(places), _SWAMPED)).size:
                found[int(places[0])] = directions
        return found

    def _unmeasured(self) -> Floats:
        return np.hstack([np.zeros((self.rank, 0)), *self.lone_units.values()])

    def mean_from(self, eta: Estimates) -> Estimates:
        """From the scale of the link to the outcome's own."""
        return eta

    def term_test(self, terms: Sequence[Term], ignored: Sequence[Term] = ()) -> HypothesisTest:
        return self.wald_term_test(terms, ignored) if self.is_robust else super().term_test(terms, ignored)
