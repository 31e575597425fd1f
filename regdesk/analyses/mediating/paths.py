"""The regressions behind a mediation analysis, all on the rows of the model that has every variable."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.engine.arrays import Floats, Ints
from regdesk.formula.schema import Term
from regdesk.formula.syntax import variable_names
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_MEDIATORS = 10
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Paths:
    model: LinearModel
    x: Term
    mediators: tuple[Term, ...]

    @staticmethod
    def of(model: LinearModel, x: str | None, mediators: Sequence[str]) -> "Paths":
        """Unless it is given, x is the first predictor that is no mediator."""
        mediators = [*dict.fromkeys(mediators)]
        if not 0 < len(mediators) <= _MOST_MEDIATORS:
            raise UserError(
                f"Choose from 1 to {_MOST_MEDIATORS} of the predictors of {model.name} as mediators."
            )
        if x in mediators:
            raise UserError(f"{x} cannot be both the predictor (X) and a mediator.")
        through = tuple(_term_of(model, name) for name in mediators)
        for name, term in zip(mediators, through, strict=True):
            if model.schema.variables[term.variables[0]].levels:
                raise UserError(f"A mediator must be a number, and {name} is categorical in {model.name}.")
        others = [name for name in model.schema.predictor_columns if name not in mediators]
        if not (x or others):
            raise UserError(
                f"Every predictor of {model.name} is a mediator. Leave one to be the predictor (X)."
            )
        paths = Paths(model, _term_of(model, x or others[0]), through)
        if len(paths.x.columns) >= _MOST_LEVELS:
            raise UserError(
                f"The predictor (X) may have up to {_MOST_LEVELS} levels: {paths.x.label} has more."
            )
        return paths

    @cached_property
    def without_mediators(self) -> LinearModel:
        return self.model.with_terms([term for term in self.model.schema.terms if term not in self.mediators])

    @cached_property
    def of_mediators(self) -> list[Model]:
        model, frame = self.model, self.without_mediators.frame
        outcomes = (np.ravel(model.design.variable(term.variables[0])) for term in self.mediators)
        return [
            model.kind.fit(model.kind, model.spec, model.table, replace(frame, observed=each))
            for each in outcomes
        ]

    @property
    def x_columns(self) -> Ints:
        return np.array(self.x.columns)

    @property
    def mediator_columns(self) -> Ints:
        return np.array([term.columns[0] for term in self.mediators])

    @property
    def x_names(self) -> list[str]:
        return [self.model.names[column] for column in self.x.columns]

    @property
    def mediator_names(self) -> list[str]:
        return [plain_name(term.label) for term in self.mediators]

    @property
    def covariates(self) -> list[str]:
        return [plain_name(t.label) for t in self.model.schema.terms if t not in (self.x, *self.mediators)]

    @cached_property
    def _x_without_mediators(self) -> Ints:
        return np.array(
            next(t.columns for t in self.without_mediators.schema.terms if t.label == self.x.label)
        )

    # Each path has its estimate, error, t and p along the last axis.
    @cached_property
    def a(self) -> Floats:
        """For each column of x, and each mediator."""
        return np.stack([_tests(each, self._x_without_mediators) for each in self.of_mediators], axis=1)

    @property
    def b(self) -> Floats:
        return _tests(self.model, self.mediator_columns)

    @property
    def direct(self) -> Floats:
        return _tests(self.model, self.x_columns)

    @property
    def total(self) -> Floats:
        return _tests(self.without_mediators, self._x_without_mediators)

    @property
    def effects(self) -> Floats:
        """For each column of x: the direct effect, then each indirect one."""
        return np.hstack([self.direct[:, :1], self.a[..., 0] * self.b[:, 0]])


def _tests(model: Model, columns: Ints) -> Floats:
    return np.column_stack([model.coefficients, model.std_errors, model.statistics, model.p_values])[columns]


def _term_of(model: Model, name: str) -> Term:
    variables = model.schema.variables

    def names_in(term: Term) -> set[str]:
        return {each for index in term.variables for each in variable_names(variables[index].node)}

    terms = [term for term in model.schema.terms if name in names_in(term)]
    if not terms:
        raise UserError(
            f"{name} is not a predictor of {model.name}. Edit the model so that its predictors are X, the "
            "mediators and any covariates."
        )
    if len(terms) > 1 or len(names_in(terms[0])) > 1 or variables[terms[0].variables[0]].width > 1:
        raise UserError(
            f"Mediation needs one slope for {name}, and {model.name} has {listed([t.label for t in terms])}. "
            f"Use a model in which {name} has no interaction and no curve."
        )
    return terms[0]
