"""Naming robust errors on whatever can be copied away from its note: tables, plots and APA sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from regdesk.formula.spec import CLASSICAL, ModelSpec
from regdesk.results.facts import Topic
from regdesk.results.plots import Plot, PlotGrid
from regdesk.results.result import Part, ResultTable, Sentence
from regdesk.support.phrases import listed

_INFERENCE = ("std.error", "conf.low", "p.value", "bound")


def error_label(spec: ModelSpec) -> str:
    """'HC3', 'clustered', 'pooled', or nothing for classical errors."""
    if spec.imputations:
        return "pooled"
    return "clustered" if spec.cluster else "" if spec.se == CLASSICAL else spec.se


def with_error_labels(parts: Iterable[Part], spec: ModelSpec) -> list[Part]:
    """For parts whose every standard error, interval and test follows the model's choice."""
    return [_labelled(part, spec) if error_label(spec) else part for part in parts]


def with_error_captions(parts: Iterable[Part], specs: Sequence[ModelSpec]) -> list[Part]:
    """Only the tables are labelled. They are of several models, whose errors may differ."""
    users: dict[str, list[str]] = {}
    for spec in specs:
        users.setdefault(_errors(spec) if error_label(spec) else "", []).append(spec.name)
    kinds = [
        f"{kind} for {listed(names)}" if len(users) > 1 else kind for kind, names in users.items() if kind
    ]
    return [_captioned(part, "; ".join(kinds)) if kinds else part for part in parts]


def _errors(spec: ModelSpec) -> str:
    if spec.imputations:
        return f"{spec.imputations:,} imputations"
    return (
        f"standard errors clustered by {spec.cluster}"
        if spec.cluster
        else f"{spec.se} robust standard errors"
    )


def _captioned(part: Part, errors: str) -> Part:
    if isinstance(part, ResultTable) and any(field.key.endswith(_INFERENCE) for field in part.fields):
        return replace(part, title=f"{part.title} ({errors})")
    return part


def _labelled(part: Part, spec: ModelSpec) -> Part:
    match part:
        case Plot() | PlotGrid():
            return replace(part, title=f"{part.title}, {error_label(spec)} errors")
        case Sentence(runs):
            *opening, (ending, italic) = runs
            runs = (*opening, (ending.removesuffix("."), italic), (f", using {_errors(spec)}.", False))
            return replace(part, runs=runs, coda=Topic.FITTING.of(spec))
    return _captioned(part, _errors(spec))
