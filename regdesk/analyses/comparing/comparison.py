"""Models of one outcome, put on their common rows and in order of size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from regdesk.analyses.comparing.group_steps import GroupStep
from regdesk.analyses.comparing.nesting import ModelStep, is_nested, offset_labels
from regdesk.engine.arrays import Floats, Mask, ratio
from regdesk.formula.deparse import deparse
from regdesk.models.interfaces import HasSubmodels
from regdesk.models.r_code import model_name
from regdesk.models.random_effects import HasGroups
from regdesk.models.refits import as_refitted, formula_with, refit_code, subset_call, usable_rows
from regdesk.models.terms import baseline_name
from regdesk.results.result import Note
from regdesk.support.errors import UserError
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property


@dataclass(frozen=True, eq=False)
class Comparison:
    own: Sequence[HasSubmodels]
    """As the user has them, each on its own rows."""
    models: Sequence[HasSubmodels]
    """On the common rows, smallest first. A lone model has the baseline put before it."""
    baseline: HasSubmodels
    """The model with no predictors, against which every R² here is measured."""

    @staticmethod
    def of(own: Sequence[HasSubmodels]) -> Comparison:
        common = np.ones(own[0].table.row_count, dtype=bool)
        for model in own:
            used = np.zeros_like(common)
            used[model.rows] = True
            common &= used
        if not common.any():
            raise UserError(
                "No row has a value for every variable of these models, so they cannot be compared."
            )
        models = sorted((_on_rows(model, common) for model in own), key=lambda model: model.parameter_count)
        baseline = _baseline(models, common)
        return Comparison(own, [baseline, *models] if len(own) == 1 else models, baseline)

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def has_groups(self) -> bool:
        return any(isinstance(model, HasGroups) for model in self.models)

    @cached_property
    def likelihoods(self) -> list[HasSubmodels]:
        """The models, each fitted again where its own likelihood could not be set beside the others'."""
        return [self._comparable(model) for model in self.models]

    def _comparable(self, model: HasSubmodels) -> HasSubmodels:
        mixed = [each for each in self.models if isinstance(each, HasGroups)]
        return model.comparable(mixed) if isinstance(model, HasGroups) else model

    def _step(self, small: HasSubmodels, large: HasSubmodels) -> ModelStep:
        if not isinstance(large, HasGroups):
            return ModelStep(small, large)
        likely = dict(zip(self.models, self.likelihoods, strict=True))
        return GroupStep(small, large, (likely.get(small) or self._comparable(small), likely[large]))

    @cached_property
    def steps(self) -> list[ModelStep]:
        """From each model to the next; none unless every one is nested in the next."""
        pairs = list(pairwise(self.models))
        return [self._step(*pair) for pair in pairs] if all(is_nested(*pair) for pair in pairs) else []

    @cached_property
    def first_step(self) -> ModelStep | None:
        """From no predictors to the first model, where that adds something."""
        step = self._step(self.baseline, self.models[0])
        return step if step.df > 0 and is_nested(step.small, step.large) else None

    @cached_property
    def rss(self) -> Floats:
        return np.array([model.deviance for model in self.models])

    @cached_property
    def r_squared(self) -> Floats:
        return self.share_of_total(self.baseline.deviance - self.rss)

    @cached_property
    def adjusted_r_squared(self) -> Floats:
        df = np.array([model.df or np.nan for model in self.models])
        return 1 - self.share_of_total(self.rss * self.baseline.df / df)

    def share_of_total(self, squares: Floats) -> Floats:
        return ratio(squares, np.array(self.baseline.deviance or np.nan))

    @cached_property
    def in_r(self) -> list[HasSubmodels]:
        """The models under the names that R's code knows them by."""
        same = [model for model in self.own if not len(model.frame.weightless_rows)]
        return [
            model if model in same or model is self.baseline else as_refitted(model, f"{model.name}.common")
            for model in self.models
        ]

    def refit_code(self) -> str:
        conditions = usable_rows(self.own)
        return "\n".join(refit_code(model, conditions) for model in self.in_r if model not in self.own)

    def baseline_code(self) -> str:
        if self.baseline in self.models:
            return model_name(self.baseline)
        return deparse(subset_call(self.baseline, usable_rows(self.own)), cutoff=50)

    def notes(self) -> Iterator[Note]:
        if refitted := [model for model in self.own if model not in self.models]:
            alone = listed([f"{model.name} uses {model.n:,}" for model in refitted])
            yield Note(
                f"The models are compared on the {counted(self.baseline.n, 'row')} that they have in common. "
                f"On its own, {alone}, so these figures differ from those of the summary.",
                under="models",
            )
        for model in self.models:
            if model.is_perfect:
                yield Note(f"{model.name} fits every row exactly, so its tests, AIC and BIC mean nothing.")

    def r_squared_notes(self) -> Iterator[Note]:
        if not all(model.schema.intercept for model in self.models):
            yield Note("Every R² here is measured against the mean, also for a model with no intercept.")
        if any(offset_labels(model) != offset_labels(self.baseline) for model in self.models):
            yield Note(
                "The offsets differ, so every R² here describes the outcome with no offset taken away."
            )


def _on_rows(model: HasSubmodels, common: Mask) -> HasSubmodels:
    if common[model.rows].all():
        return model
    try:
        return model.refit(model.spec, common)
    except UserError as error:
        raise UserError(f"{model.name} cannot be fitted to the rows that the models share. {error}") from None


def _baseline(models: Sequence[HasSubmodels], common: Mask) -> HasSubmodels:
    first = models[0]
    same_offsets = all(offset_labels(model) == offset_labels(first) for model in models)
    formula = formula_with(first, [], intercept=True, offsets=same_offsets)
    spec = replace(first.spec, formula=formula, name=baseline_name(first), chosen_by="")
    return first.refit(spec, common)
