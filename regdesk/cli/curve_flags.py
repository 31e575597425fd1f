"""The flags that make a model a curve."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from regdesk.formula.spec import LINEAR, TYPED, ModelSpec, ParameterSetting
from regdesk.models.curves.gallery import GALLERY
from regdesk.support.errors import UserError

_VALUE_FLAGS = {
    "start": ("start", "starting values, which are optional"),
    "fix": ("fixed", "parameters to hold at known values"),
    "lower": ("low", "lower bounds"),
    "upper": ("high", "upper bounds"),
}


def add_curve_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("curves").add_argument
    curves = f"{', '.join(GALLERY)}; or {TYPED}, where FORMULA is an equation"
    add("--curve", choices=[*GALLERY, TYPED], metavar="NAME", help=curves)
    for flag, (_, text) in _VALUE_FLAGS.items():
        add(f"--{flag}", action="append", default=[], metavar="A=1,B=2", help=text)
    add(
        "--share",
        action="append",
        default=[],
        metavar="A,B",
        help="parameters that all groups have in common",
    )


def _items(texts: list[str]) -> Iterator[str]:
    return filter(None, (item.strip() for text in texts for item in text.split(",")))


def with_curve(spec: ModelSpec, arguments: argparse.Namespace) -> ModelSpec:
    if not arguments.curve:
        if given := [flag for flag in (*_VALUE_FLAGS, "share") if getattr(arguments, flag)]:
            raise UserError(f"--{given[0]} applies only with --curve.")
        return spec
    if spec.kind != LINEAR:
        raise UserError("Give --curve or --family, not both: a curve is fitted by least squares.")
    settings: dict[str, dict[str, Any]] = {name: {"shared": True} for name in _items(arguments.share)}
    for flag, (field, _) in _VALUE_FLAGS.items():
        for item in _items(getattr(arguments, flag)):
            name, _, value = item.partition("=")
            try:
                settings.setdefault(name.strip(), {})[field] = float(value)
            except ValueError:
                raise UserError(f"--{flag}: write each as name=number, which “{item}” is not.") from None
    parameters = tuple(ParameterSetting(name, **fields) for name, fields in settings.items())
    return replace(spec, curve=arguments.curve, parameters=parameters)
