"""An analysis, declared once, and the catalogue of all of them."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any

import regdesk.analyses
from regdesk.analyses.options import ModelChoice, ModelChoices, Option
from regdesk.formula.spec import ModelSpec
from regdesk.models.cache import Context
from regdesk.models.kinds import known_kind
from regdesk.models.model import Model
from regdesk.models.notes import exclusion_notes, frequency_notes
from regdesk.models.pooling.model import PooledModel
from regdesk.models.requirements import not_for, not_pooled
from regdesk.models.terms import terms_of
from regdesk.results.audience import has_readers
from regdesk.results.plots import Link
from regdesk.results.result import AddModel, Offer, Part, Refusal, Result
from regdesk.support.errors import UserError
from regdesk.support.phrases import suggestion
from regdesk.support.records import dataclass

Values = Mapping[str, Any]


class Place(Enum):
    """Of a result, in a report for readers."""

    RESULTS = auto()
    APPENDIX = auto()
    LESSONS = auto()
    """Left out, unless the user ticks it."""


@dataclass(frozen=True)
class Analysis:
    """A module of `regdesk.analyses` that sets ANALYSIS to one of these is found by itself."""

    name: str
    """For --show and for saved projects, so it never changes."""
    title: str
    description: str
    """One or two plain sentences for the top of its form."""
    menu: str
    """Such as 'Analyse/Read the model'. Empty for one that has no entry of its own."""
    order: int
    """Its place in the menu. Each hundred is a group."""
    options: tuple[Option, ...]
    compute: Callable[..., Result]
    """Takes the table, then each option by its key."""
    needs: type[Model] = Model
    """The interface that its models must have. Menus, offers and the command line all refuse from this."""
    pooled: Callable[..., Result] | None = None
    """Replaces `compute` for a model pooled over imputations. Without it, such models are refused."""
    place: Place = Place.RESULTS
    repeats_summary: Callable[[Model], bool] | None = None
    """Whether the model's regression table has all that a reader needs of it."""
    counterpart: str = ""
    """The name of an analysis that does the same job for some of the models that this one refuses."""

    def instead_for(self, spec: ModelSpec) -> "Analysis | None":
        kind = known_kind(spec)
        if not (self.counterpart and kind) or issubclass(kind.model, self.needs):
            return None
        other = find_analysis(self.counterpart)
        return None if other.refusal(spec) else other

    def refusal(self, spec: ModelSpec) -> str:
        """Why it cannot be run on this model. Empty if it can."""
        if self.needs is PooledModel and not spec.imputations:
            return f"{spec.name} has no imputations. Edit it, and tick multiple imputation."
        kind = known_kind(spec if self.needs is PooledModel else replace(spec, imputations=0))
        if kind and not issubclass(kind.model, self.needs):
            other = self.instead_for(spec)
            return not_for(self.title, spec.name, kind) + (f" Use “{other.title}” instead." if other else "")
        return not_pooled(self.title, spec.name) if spec.imputations and not self.pooled else ""

    def _specs(self, context: Context, values: Values) -> list[ModelSpec]:
        ids = [each for option, value in self.given(values) for each in option.model_ids(value)]
        return [spec for spec in context.specs if spec.id in ids]

    def refusals(self, context: Context, values: Values) -> list[str]:
        return [reason for spec in self._specs(context, values) if (reason := self.refusal(spec))]

    def _without_imputation(self, context: Context, values: Values) -> list[Offer]:
        """For a model that is refused only because it is imputed."""
        plain = (replace(spec, imputations=0) for spec in self._specs(context, values) if self.refusal(spec))
        return [
            Offer(f"Fit {spec.name} again to its complete rows", AddModel(spec))
            for spec in plain
            if not self.refusal(spec)
        ]

    @property
    def needs_model(self) -> bool:
        return any(isinstance(option, ModelChoice | ModelChoices) for option in self.options)

    def initial_values(self, context: Context, model_id: int | None) -> dict[str, Any]:
        return {option.key: option.initial(context, model_id) for option in self.options}

    def given(self, values: Values) -> Iterator[tuple[Option, Any]]:
        return ((option, values[option.key]) for option in self.options if option.key in values)

    def run(self, context: Context, values: Values) -> Result:
        """Options that `values` lacks take their defaults, so an analysis can gain options later."""
        lacking = [option for option in self.options if option.key not in values]
        chosen = {**{each.key: each.initial(context, values.get("model")) for each in lacking}, **values}
        if reasons := self.refusals(context, chosen):
            raise Refusal(reasons[0], self._without_imputation(context, chosen))
        arguments = {option.key: option.resolve(value, context) for option, value in self.given(chosen)}
        is_pooled = any(spec.imputations for spec in self._specs(context, chosen))
        result = (self.pooled if is_pooled and self.pooled else self.compute)(context.table, **arguments)
        parts = [part for part in result.parts if _can_be_taken(part, context)]
        parts += [*exclusion_notes(context.table), *frequency_notes(context.table)]
        terms = terms_of(arguments.values()) if has_readers() else result.terms
        return replace(result, parts=tuple(parts), terms=terms)


def _can_be_taken(part: Part, context: Context) -> bool:
    """False for an offer that nobody will see, or of an analysis that would refuse."""
    match part:
        case Offer() if not has_readers():
            return False
        case Offer(step=Link(name, options)):
            return not find_analysis(name).refusals(context, options)
    return True


def _declared_in(module: str) -> Analysis | None:
    return getattr(importlib.import_module(module), "ANALYSIS", None)


@cache
def catalogue() -> dict[str, Analysis]:
    """By name, in menu order."""
    modules = pkgutil.walk_packages(regdesk.analyses.__path__, "regdesk.analyses.")
    found = filter(None, (_declared_in(each.name) for each in modules))
    return {analysis.name: analysis for analysis in sorted(found, key=lambda analysis: analysis.order)}


@cache
def known_analysis(name: str) -> Analysis | None:
    """One in a file of its own name is found without loading all the others."""
    for path in Path(__file__).parent.glob("*/*.py"):
        if path.stem == name.replace("-", "_"):
            analysis = _declared_in(f"regdesk.analyses.{path.parent.name}.{path.stem}")
            if analysis and analysis.name == name:
                return analysis
    return catalogue().get(name)


def find_analysis(name: str) -> Analysis:
    if (analysis := known_analysis(name)) is None:
        raise UserError(f"There is no analysis called “{name}”.{suggestion(name, catalogue())}")
    return analysis
