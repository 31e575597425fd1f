"""The kinds of model, each found in its own folder."""

import importlib
import pkgutil
from functools import cache

import regdesk.models
from regdesk.data.table import Table
from regdesk.engine.arrays import Mask
from regdesk.formula.spec import ModelSpec
from regdesk.models.model import Model, ModelKind
from regdesk.support.errors import UserError


@cache
def kinds() -> dict[str, ModelKind]:
    """By name."""
    modules = pkgutil.walk_packages(regdesk.models.__path__, "regdesk.models.")
    found = (importlib.import_module(each.name).KINDS for each in modules if each.name.endswith(".kind"))
    return {kind.name: kind for listed in found for kind in listed}


def kind_of(spec: ModelSpec) -> ModelKind:
    """A project from a later release may hold a kind that this one lacks. It is kept, and says so."""
    if spec.kind not in kinds():
        raise UserError(f"{spec.name} is a “{spec.kind}” model, which this version of regdesk cannot fit.")
    return kinds()[spec.kind]


def fit_model(table: Table, spec: ModelSpec, within: Mask | None = None) -> Model:
    return kind_of(spec).fitted_to(table, spec, within)
