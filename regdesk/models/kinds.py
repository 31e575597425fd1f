"""The kinds of model, each found in its own folder."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

import regdesk.models
from regdesk.data.table import Table
from regdesk.engine.arrays import Mask
from regdesk.formula.spec import ModelSpec
from regdesk.models.model import Model, ModelKind
from regdesk.support.errors import UserError


@cache
def _modules() -> list[ModuleType]:
    modules = pkgutil.walk_packages(regdesk.models.__path__, "regdesk.models.")
    return [importlib.import_module(each.name) for each in modules if each.name.endswith(".kind")]


@cache
def kinds() -> dict[str, ModelKind]:
    """By name: those that the user chooses among."""
    return {kind.name: kind for module in _modules() for kind in getattr(module, "KINDS", ())}


def known_kind(spec: ModelSpec) -> ModelKind | None:
    """None for a kind from a later release.

    A `kind.py` may define `wrapped(kind, spec)`, to turn the kind named into another where the spec calls for
    it, as groups call for a mixed model. These apply in the order of their folders' names.
    """
    kind = kinds().get(spec.kind)
    for module in _modules():
        if kind and hasattr(module, "wrapped"):
            kind = module.wrapped(kind, spec)
    return kind


def kind_of(spec: ModelSpec) -> ModelKind:
    """A project from a later release may hold a kind that this one lacks. It is kept, and says so."""
    if (kind := known_kind(spec)) is None:
        raise UserError(f"{spec.name} is a “{spec.kind}” model, which this version of regdesk cannot fit.")
    return kind


def fit_model(table: Table, spec: ModelSpec, within: Mask | None = None) -> Model:
    return kind_of(spec).fitted_to(table, spec, within)
