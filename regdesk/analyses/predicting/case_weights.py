"""The weight that a new case would have, on which its prediction interval depends."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from regdesk.data.column import Column
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.formula.evaluate import Scope
from regdesk.formula.parser import parse
from regdesk.formula.syntax import Call, Group, Name, Node, substitute, variable_names, walk
from regdesk.formula.values import numbers_of
from regdesk.models.group_predictions import group_variables, slope_variables
from regdesk.models.logged_outcome import logged_outcome
from regdesk.models.model import Model
from regdesk.models.predictors import Predictor, predictors_of, unbounded_predictor
from regdesk.models.random_effects import HasGroups
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


@dataclass(frozen=True, eq=False)
class CaseWeights:
    """The model's weights, with computed variables written out, in terms of what is known of a new case."""

    model: Model
    known: Collection[str]

    @cached_property
    def outcome(self) -> str | None:
        """The variable for which the prediction can stand, as in weights 1/y."""
        node, logged = self.model.schema.formula.outcome, logged_outcome(self.model)
        return node.name if isinstance(node, Name) else logged.label if logged else None

    @cached_property
    def inputs(self) -> list[str]:
        """Every other variable that the weight depends on, directly or through computed ones."""
        table, node = self.model.table, self.model.spec.weight_node
        names = [] if node is None else variable_names(node)
        for name in names:
            if name in table and table[name].expression and name not in self.known and name != self.outcome:
                names += [each for each in variable_names(parse(table[name].expression)) if each not in names]
        return [name for name in names if name in table and name != self.outcome]

    @cached_property
    def rule(self) -> Node | None:
        """None where the weight depends on something unknown."""
        table, node = self.model.table, self.model.spec.weight_node
        lacking = [name for name in self.inputs if name not in self.known]
        if node is None or not all(table[name].expression for name in lacking):
            return None

        def written_out(name: Name) -> Node:
            if name.name not in lacking:
                return name
            return Group(substitute(parse(table[name.name].expression), written_out))

        rule = substitute(node, written_out)
        return rule.inner if isinstance(rule, Group) else rule

    @property
    def uses_outcome(self) -> bool:
        return self.rule is not None and self.outcome in variable_names(self.rule)

    @property
    def has_calls(self) -> bool:
        return self.rule is not None and any(isinstance(node, Call) for node in walk(self.rule))

    @cached_property
    def _memory(self) -> dict[str, object]:
        """What `mean` and the like learn from the data."""
        scope = Scope(self.model.table)
        if self.rule and self.has_calls:
            scope.evaluate(self.rule)
        return scope.memory

    def of(self, cases: Table, fitted: Floats) -> Floats:
        """NaN where it is unknown. It may be zero, negative or infinite."""
        if self.rule is None:
            return np.full(len(fitted), np.nan)
        if self.uses_outcome:
            logged = logged_outcome(self.model)
            cases = cases.with_column(
                Column.numeric(str(self.outcome), logged.undone(fitted) if logged else fitted)
            )
        return np.broadcast_to(numbers_of(Scope(cases, self._memory).evaluate(self.rule)), len(fitted))


def has_new_case_intervals(model: Model) -> bool:
    return isinstance(model, HasGroups) or model.new_case_errors(np.zeros(0), np.zeros(0)) is not None


def predictors_and_weights(model: Model) -> dict[str, Predictor]:
    """With the variables of a new case's weight, and a mixed model's groups. They may take any value."""
    predictors = predictors_of(model)
    if not has_new_case_intervals(model):
        return predictors
    slopes, groups = (
        (slope_variables(model), group_variables(model)) if isinstance(model, HasGroups) else ([], [])
    )
    of_weights = CaseWeights(model, predictors).inputs if model.outcome_scale.is_linear else []
    others = [name for name in (*slopes, *groups, *of_weights) if name not in predictors]
    return predictors | {
        name: replace(unbounded_predictor(model, name), names_groups=name in groups) for name in others
    }
