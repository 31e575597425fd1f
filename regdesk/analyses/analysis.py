"""An analysis, declared once, and the catalogue of all of them."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import regdesk.analyses
from regdesk.analyses.options import ModelChoice, ModelChoices, Option
from regdesk.models.cache import Context
from regdesk.models.notes import exclusion_notes, frequency_notes
from regdesk.results.result import Result
from regdesk.support.errors import UserError
from regdesk.support.phrases import suggestion

Values = Mapping[str, Any]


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

    @property
    def needs_model(self) -> bool:
        return any(isinstance(option, ModelChoice | ModelChoices) for option in self.options)

    def initial_values(self, context: Context, model_id: int | None) -> dict[str, Any]:
        return {option.key: option.initial(context, model_id) for option in self.options}

    def given(self, values: Values) -> Iterator[tuple[Option, Any]]:
        return ((option, values[option.key]) for option in self.options if option.key in values)

    def run(self, context: Context, values: Values) -> Result:
        """Options that `values` lacks take their defaults, so an analysis can gain options later."""
        chosen = {**self.initial_values(context, values.get("model")), **values}
        arguments = {option.key: option.resolve(value, context) for option, value in self.given(chosen)}
        result = self.compute(context.table, **arguments)
        return Result(
            result.title, (*result.parts, *exclusion_notes(context.table), *frequency_notes(context.table))
        )


@cache
def catalogue() -> dict[str, Analysis]:
    """By name, in menu order."""
    modules = pkgutil.walk_packages(regdesk.analyses.__path__, "regdesk.analyses.")
    found = filter(None, (getattr(importlib.import_module(each.name), "ANALYSIS", None) for each in modules))
    return {analysis.name: analysis for analysis in sorted(found, key=lambda analysis: analysis.order)}


def find_analysis(name: str) -> Analysis:
    if name not in catalogue():
        raise UserError(f"There is no analysis called “{name}”.{suggestion(name, catalogue())}")
    return catalogue()[name]
