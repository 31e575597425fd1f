"""What the user asked of a model: a plain record of JSON values."""

from __future__ import annotations

from dataclasses import replace

from regdesk.formula.deparse import rename_variable
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Chain, Node, variable_names
from regdesk.support.records import dataclass

LINEAR = "gaussian"
TYPED = "typed"
CLASSICAL = "classical"
STANDARD_ERRORS = (CLASSICAL, "HC0", "HC1", "HC2", "HC3")


@dataclass(frozen=True)
class ParameterSetting:
    """Of a curve."""

    name: str
    start: float | None = None
    fixed: float | None = None
    low: float | None = None
    high: float | None = None
    shared: bool = False
    """All groups have one value of it."""


@dataclass(frozen=True)
class ModelSpec:
    formula: str
    name: str = "M1"
    id: int = 1
    """Stays the same when the model is renamed or edited."""
    weights: str | None = None
    """An expression, such as w or 1/x^2."""
    level: float = 0.95
    references: tuple[tuple[str, str], ...] = ()
    """Pairs of a categorical variable, as the formula writes it, and its reference level."""
    coding: str = "treatment"
    se: str = CLASSICAL
    cluster: str | None = None
    """Clustered standard errors, in place of `se`."""
    chosen_by: str = ""
    """The search that picked the predictors, if one did."""
    hierarchy: int = 0
    """The steps of one hierarchical regression have the same number here. Other models have 0."""
    other_steps_use: tuple[str, ...] = ()
    """Rows that lack any of these expressions are left out too. The document keeps this up to date."""
    kind: str = LINEAR
    link: str | None = None
    """None is the kind's usual one."""
    event: str | None = None
    """The outcome's level that counts as the event, or against which its other levels are compared."""
    firth: bool = False
    curve: str = ""
    """Makes a linear model a curve: a name in the gallery, or TYPED where the formula is its equation."""
    parameters: tuple[ParameterSetting, ...] = ()
    imputations: int = 0
    """How many completed copies of the data it is pooled over. With 0, it uses the complete rows."""
    imputation_seed: int = 1
    helpers: tuple[str, ...] = ()
    """Variables outside the model that help to impute its gaps."""
    ml: bool = False
    """A linear mixed model by maximum likelihood, and not by REML."""
    laplace: bool = False
    """A logistic or Poisson mixed model by Laplace's approximation, even where quadrature is possible."""
    crossed: tuple[tuple[str, str], ...] = ()
    """Pairs of a grouping variable and another, under whose every value a label means the same group."""

    @property
    def columns(self) -> list[str]:
        """The variables that it names."""
        texts = filter(None, [self.formula, self.weights])
        return [
            *(name for text in texts for name in variable_names(parse(text))),
            *filter(None, [self.cluster]),
            *(self.helpers if self.imputations else ()),
        ]

    @property
    def weight_node(self) -> Node | None:
        return parse(self.weights) if self.weights else None

    @property
    def outcome(self) -> Node:
        tree = parse(self.formula)
        return tree.operands[0] if isinstance(tree, Chain) else tree

    def with_variable_renamed(self, old: str, new: str) -> ModelSpec:
        return replace(
            self,
            formula=rename_variable(self.formula, old, new),
            weights=self.weights and rename_variable(self.weights, old, new),
            cluster=new if self.cluster == old else self.cluster,
            helpers=tuple(new if name == old else name for name in self.helpers),
            crossed=tuple((new if a == old else a, new if b == old else b) for a, b in self.crossed),
            references=tuple((rename_variable(label, old, new), level) for label, level in self.references),
        )

    def as_edit_of(self, old: ModelSpec) -> ModelSpec:
        """A search's bias outlasts changes to terms, but not another outcome or wholly other predictors."""
        if not self.chosen_by:
            return self
        (outcome, predictors), (old_outcome, old_predictors) = self._sides(), old._sides()
        return self if outcome == old_outcome and predictors & old_predictors else replace(self, chosen_by="")

    def _sides(self) -> list[set[str]]:
        tree = parse(self.formula)
        assert isinstance(tree, Chain)
        return [set(variable_names(side)) for side in tree.operands]
