"""What an analysis may ask of a fitted model, and what a kind of model must bring.

Undefined values are NaN. Arrays for coefficients have an entry for each name, estimable or not. Arrays for
rows have one for each case used. No cached property depends on the model's name or confidence level.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import IntEnum
from functools import partial
from typing import Any, Self, cast

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask, ratio
from regdesk.engine.distributions import t_critical, t_p_value
from regdesk.engine.imputation.outcome import NormalOutcome, Outcome
from regdesk.formula.captions import Captions
from regdesk.formula.design import Design
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import Frame, build_frame, expand_for
from regdesk.formula.restrictions import Restrictions, zero_restrictions
from regdesk.formula.schema import Coding, Schema
from regdesk.formula.shared_rows import gaps_of_other_steps
from regdesk.formula.spec import CLASSICAL, ModelSpec
from regdesk.formula.syntax import Call, Node, variable_names
from regdesk.formula.terms import Formula
from regdesk.formula.values import Matrix, Numbers
from regdesk.models.covariance import Covariance
from regdesk.models.estimates import Estimates, side_by_side
from regdesk.models.outcome_scale import OutcomeScale
from regdesk.results.checks import Check
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.result import Note, Part, Words
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_QUICK_PROFILE_WORK = 300_000
_PASS_OVERHEAD = 2000
"""The rows that one pass would take as long to read as it takes to begin."""


class Suitability(IntEnum):
    """Of a kind of model, for an outcome. The builder proposes the kind that suits best."""

    IMPOSSIBLE = 0
    POSSIBLE = 1
    OFFERED = 2
    USUAL = 3
    PROPOSED = 4


@dataclass(frozen=True, eq=False)
class ModelKind:
    """A folder of `regdesk.models` whose `kind.py` lists these as KINDS is found by itself.

    The functions that take a model are given only models of this kind.
    """

    name: str
    """For --family and for saved projects, so it never changes."""
    title: str
    """Completes 'a … model'."""
    model: type[Model]
    suits: Callable[[Column], Suitability]
    settings: tuple[str, ...]
    """The fields of ModelSpec that it uses, beyond those that every kind has."""
    code_outcome: Callable[[ModelSpec, Scope, Node], Numbers | Matrix]
    """For every row of the table, with NaN for a gap. It becomes `frame.observed`."""
    fit: Callable[[ModelKind, ModelSpec, Table, Frame], Model]
    r_call: Callable[[Any], Call]
    headline: Callable[[Any], str]
    """How well it fits, in a few characters, for the list of models."""
    summary: Callable[[Any], Iterable[Part]]
    """R's `summary`, with its call."""
    notes: Callable[[Any], Iterable[str | Note]]
    """On whatever is unusual about a fit of this kind."""
    fit_words: Callable[[Any], Iterable[Words]]
    effect_words: Callable[[Any], Iterable[Words]]
    checks: Callable[[Any], Sequence[Callable[[], Check]]]
    made_for: str = "a number"
    """The outcomes that call for it, to follow its title in a list."""
    caveat: Callable[[Any], str] | None = None
    """Gives `Model.error_caveat`, where that takes one of the checks. It does not name the model."""
    explains: str = "the average of {outcome}"
    """Completes 'It explains …'. Where the kind has an event, that follows."""
    events: Callable[[Column], Sequence[str]] = lambda _: ()
    """What `ModelSpec.event` may be for an outcome, the usual choice first."""
    links: tuple[str, ...] = ()
    """What `ModelSpec.link` may be, the usual choice first."""
    trials: Suitability = Suitability.IMPOSSIBLE
    """For successes out of trials."""
    takes_exposure: bool = False

    def r_function(self, usual: str) -> str:
        """The R function that does for this kind what `usual` does for others."""
        return usual

    def title_with(self, link: str | None) -> str:
        """The name by which users know it: 'logistic' or 'probit', more than 'binomial'."""
        return self.title

    def outcome_equation(self, spec: ModelSpec, observed: Floats, weights: Floats) -> Outcome:
        """What imputed values must agree with. It is asked only of a kind whose model is a projection."""
        return NormalOutcome(observed, weights)

    def fitted_to(self, table: Table, spec: ModelSpec, within: Mask | None = None) -> Model:
        return self.fit(self, spec, table, self.frame_for(table, spec, within))

    def formula_for(self, table: Table, spec: ModelSpec) -> Formula:
        return expand_for(spec.formula, table)

    def frame_for(self, table: Table, spec: ModelSpec, within: Mask | None = None) -> Frame:
        """`within` restricts the fit to some rows; `scale` and `poly` still learn from all, as in R."""
        gaps = [
            *gaps_of_other_steps(table, spec).values(),
            *([table[spec.cluster].missing()] if spec.cluster else []),
        ]
        for lacking in gaps:
            within = ~lacking if within is None else within & ~lacking
        settings = spec.weight_node, dict(spec.references), Coding(spec.coding), within
        return build_frame(table, self.formula_for(table, spec), partial(self.code_outcome, spec), *settings)


@dataclass(frozen=True, eq=False)
class Model(ABC):
    kind: ModelKind
    spec: ModelSpec
    table: Table
    frame: Frame

    @property
    def names(self) -> Sequence[str]:
        """Of the coefficients, as R gives them."""
        return self.schema.names

    def coefficient_captions(self, columns: Sequence[str]) -> Sequence[str]:
        """`names` in a reader's words, given those for the columns of the design."""
        if self.names is self.schema.names:
            return columns
        captions = dict(zip(self.schema.names, columns, strict=True))
        return [captions.get(name, name) for name in self.names]

    @property
    def equations(self) -> Sequence[str]:
        """What each describes, where the design has a set of coefficients in each of several."""
        return ()

    @property
    def variables(self) -> list[Column]:
        """Those of the table that it uses."""
        nodes = [each.node for each in self.schema.variables] + list(filter(None, [self.spec.weight_node]))
        nodes += [term.groups for term in self.schema.formula.random]
        names = [*(name for node in nodes for name in variable_names(node)), self.spec.cluster]
        return [self.table[name] for name in dict.fromkeys(names) if name and name in self.table]

    @property
    @abstractmethod
    def coefficients(self) -> Floats: ...

    @property
    @abstractmethod
    def root_covariance(self) -> Floats:
        """T, with a line for each estimable coefficient: its gradient in the coordinates of `covariance`."""

    @property
    @abstractmethod
    def covariance(self) -> Covariance: ...

    @abstractmethod
    def predict(self, block: Floats, response: bool = True) -> dict[str, Estimates]:
        """On the outcome's own scale, or that of the link. `block` is as `design_block` gives it.

        There is one entry, under "", or one for each category of the outcome. On the scale of the link a
        block may also be an average or a difference of rows.
        """

    @property
    @abstractmethod
    def responses(self) -> dict[str, Floats]:
        """What was observed of each thing that `predict` predicts: for a category, 0 or 1."""

    @abstractmethod
    def determining_columns(self, column: int) -> Ints:
        """Of the design. Empty unless `column` is aliased, and then those of which it is a combination."""

    @property
    def aliased_columns(self) -> Ints:
        """Of the design."""
        return np.flatnonzero(np.isnan(self.coefficients))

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
    def outcome_caption(self) -> str:
        return str(Captions.from_columns(self.variables).of(self.schema.variables[0].node))

    @property
    def outcome_scale(self) -> OutcomeScale:
        return OutcomeScale(self.outcome_label)

    def total_prediction(self, block: Floats, multiples: Floats) -> Estimates:
        """Σ multiple × prediction over a design block, on the outcome's own scale, for each category."""
        found = self.predict(block).values()
        return side_by_side([each.combined(lambda values: values @ multiples[:, None]) for each in found])

    def predictor_column(self, name: str) -> Column:
        """With a value in every row used, even where the table has a gap."""
        return self.table[name]

    def title_of(self, label: str) -> str:
        """For an axis: a variable's label, with its unit where it is a duration."""
        return self.table[label].title if label in self.table else label

    @property
    def rows(self) -> Ints:
        return self.design.rows

    @property
    def n(self) -> int:
        return self.design.row_count

    @cached_property
    def estimable(self) -> Ints:
        """The coefficients that have estimates."""
        return np.flatnonzero(~np.isnan(self.coefficients))

    @property
    def slopes(self) -> Ints:
        """Those of them that are no intercept."""
        return self.estimable[int(self.schema.intercept) :]

    @property
    def rank(self) -> int:
        return len(self.estimable)

    @property
    def has_aliases(self) -> bool:
        return self.rank < len(self.names)

    @property
    def df(self) -> int:
        """Residual."""
        return self.n - self.rank

    @property
    def model_df(self) -> int:
        return len(self.slopes)

    @property
    def test_df(self) -> float:
        """Of t and F. Infinite for z and χ². `coefficient_df` and `Estimates.df` may each differ from it."""
        return self.covariance.df

    @property
    def link_scale(self) -> str:
        """Of the coefficients, as in 'the scale of log odds'. Empty where it is the outcome's own."""
        return ""

    @property
    def direction(self) -> str:
        """Follows `link_scale`, to say which event or category a positive slope favours."""
        return ""

    @property
    def ratio_name(self) -> str:
        """What exp(slope) is. Empty where it means nothing."""
        return ""

    @property
    def outcome_coding(self) -> tuple[str, ...]:
        """The event, or the categories. Two fits must share it for their coefficients to mean the same."""
        return ()

    @property
    def method(self) -> str:
        """Completes 'fitted by …'."""
        return "maximum likelihood"

    def form(self, captions: Captions) -> str:
        """Completes 'The model was …', where it is no regression on the terms of its formula."""
        return ""

    def method_details(self, captions: Captions) -> Iterable[str]:
        """What else a paper's methods must say of this kind: clauses that begin with a word of ours."""
        return ()

    @cached_property
    def error_caveat(self) -> str:
        """Why its estimates or their tests cannot be trusted. No sentence then calls anything significant."""
        return self.kind.caveat(self) if self.kind.caveat else ""

    @property
    def undetermined(self) -> Mask:
        """The coefficients of which very different values fit about as well."""
        return np.zeros(len(self.names), dtype=bool)

    @property
    def caveat_advice(self) -> str:
        """What the user can do about `error_caveat`."""
        return "The check-up offers remedies."

    @property
    def has_profile_intervals(self) -> bool:
        """`confidence_intervals` follow the likelihood, and are not estimate ± a margin."""
        return False

    @property
    def summary_has_profiles(self) -> bool:
        """A summary must come at once, so that of a very large model has Wald's intervals."""
        return self.rank * (self.n + _PASS_OVERHEAD) <= _MOST_QUICK_PROFILE_WORK

    @cached_property
    def pseudo_r_squared(self) -> dict[str, float]:
        """By name, the one to lead with first."""
        return {}

    @property
    def is_perfect(self) -> bool:
        """Nothing is left to estimate the error from."""
        return False

    @property
    def least_own_share(self) -> float:
        """The least share of a column's length that earlier ones leave. R loses digits as it falls."""
        return 1.0

    @cached_property
    def typical_weight(self) -> float:
        return 1.0 if self.frame.weights is None else float(np.median(self.frame.weights))

    def new_case_weights(self, weights: Floats) -> Floats:
        """With the typical weight for an unknown one, and NaN for an impossible one."""
        weights = np.where(np.isnan(weights), self.typical_weight, weights)
        return np.where((weights > 0) & (weights < np.inf), weights, np.nan)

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

    @property
    def unit_count(self) -> int:
        """Of what is independent: the clusters, or else the cases."""
        return self.n if self.clusters is None else int(self.clusters.max()) + 1

    @property
    def lone_units(self) -> Collection[int]:
        """The rows or clusters on which part of the fit rests alone, each by the place of one of its rows."""
        return ()

    @cached_property
    def std_errors(self) -> Floats:
        errors = np.full(len(self.names), np.nan)
        errors[self.estimable] = self.covariance.errors(self.root_covariance.T)
        return errors

    @cached_property
    def statistics(self) -> Floats:
        """t or z."""
        return ratio(self.coefficients, self.std_errors)

    @cached_property
    def coefficient_df(self) -> Floats:
        df = np.full(len(self.names), np.nan)
        df[self.estimable] = self.covariance.df_of(self.root_covariance.T)
        return df

    @cached_property
    def p_values(self) -> Floats:
        return t_p_value(self.statistics, self.coefficient_df)

    def interval(self, estimates: Floats, errors: Floats, df: Floats) -> tuple[Floats, Floats]:
        """Estimate ± t or z × error, at the model's confidence level."""
        margin = t_critical(self.spec.level, df) * errors
        return estimates - margin, estimates + margin

    def wald_intervals(self) -> tuple[Floats, Floats]:
        return self.interval(self.coefficients, self.std_errors, self.coefficient_df)

    def confidence_intervals(self) -> tuple[Floats, Floats]:
        """Of the coefficients."""
        return self.wald_intervals()

    def new_case_errors(self, errors: Floats, weights: Floats) -> Floats | None:
        """From those of predicted means, the errors for single cases. None where it has no such interval."""
        return None

    def combinations(self, matrix: Floats) -> Estimates:
        """`matrix` has a line for each, and a column for each coefficient: zero for an aliased one."""
        matrix, root = matrix[:, self.estimable], self.root_covariance
        lines, columns = np.nonzero(matrix)
        checkpoint()
        # Where each is of one coefficient, thousands of them need no matrix product.
        singles = len(lines) == len(matrix) and matrix.any(axis=1).all()
        coordinates = matrix[lines, columns][:, None] * root[columns] if singles else matrix @ root
        return Estimates(self.covariance, coordinates.T, matrix @ self.coefficients[self.estimable])

    def wald_test(self, restrictions: Restrictions) -> HypothesisTest:
        found = self.combinations(restrictions.matrix)
        return self.covariance.wald_test(found.coordinates, found.predictions - restrictions.values)

    @cached_property
    def overall_test(self) -> HypothesisTest:
        """That every slope is zero."""
        return self.wald_test(zero_restrictions(self.names, self.slopes.tolist()))

    def rebound(self, spec: ModelSpec, table: Table | None = None) -> Self:
        """The same fit under another name or level, or on a table that differs only in other variables."""
        twin = copy.copy(self)
        vars(twin).update(spec=spec, table=self.table if table is None else table)
        return twin

    def refit(self, spec: ModelSpec | None = None, within: Mask | None = None) -> Self:
        """Another model of this kind on the same table."""
        return cast(Self, self.kind.fitted_to(self.table, spec or self.spec, within))

    def on_cases(self, places: Ints) -> Self:
        """Fitted again to the cases at these places among its own, which may repeat. The coding stays."""
        return cast(Self, self.kind.fit(self.kind, self.spec, self.table, self.frame.taken(places)))
