"""What each family takes as an outcome, and what it says of one that it cannot take."""

from dataclasses import fields, replace

import numpy as np

from regdesk.data.column import NO_LEVEL, number_text
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, Ints, Mask
from regdesk.formula.deparse import deparse
from regdesk.formula.evaluate import Scope
from regdesk.formula.frame import Frame, column_value, describe_rows
from regdesk.formula.spec import LINEAR, ModelSpec
from regdesk.formula.syntax import Call, Chain, Constant, FormulaError, Group, Name, Node, call
from regdesk.formula.values import Characters, Factor, Matrix, Numbers, SideBySide, Truths, Value, numbers_of
from regdesk.results.result import ChangeModel, Offer, Refusal, SelectRows
from regdesk.results.wording import plain_name
from regdesk.support.errors import UserError
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass

_MOST_EVENTS_OFFERED = 5


@dataclass(frozen=True)
class Event:
    """What a binomial model gives the chance of."""

    level: str | None
    """As `ModelSpec.event` names it. None for an outcome that is already a proportion."""
    others: tuple[str, ...]
    """What else could be the event."""
    text: str
    """'volunteer is yes'; for counts or a proportion, the name of what is counted."""
    r_outcome: Node
    """An outcome whose event, by R's rule, is this one."""


@dataclass(frozen=True, eq=False)
class BinomialFrame(Frame):
    """`observed` is the share of events, and `weights` include the trials, as R's prior weights do."""

    event: Event
    trials: Floats | None
    """None where each row is a yes or a no."""

    def taken(self, places: Ints) -> "BinomialFrame":
        frame = super().taken(places)
        assert isinstance(frame, BinomialFrame)
        return replace(frame, trials=None if self.trials is None else self.trials[places])


def as_kind(spec: ModelSpec, kind: str) -> ChangeModel:
    return ChangeModel(replace(spec, kind=kind, link=None, event=None, firth=False))


def _refuse_rows(frame: Frame, bad: Mask, problem: str, remedy: str, *offers: Offer) -> None:
    if bad.any():
        rows = frame.design.rows[bad]
        select = Offer("Select those rows", SelectRows(np.unique(rows)))
        raise Refusal(f"{problem} in {describe_rows(rows)}. {remedy}", [*offers, select])


def _is_fractional(values: Floats) -> Mask:
    return np.asarray(np.abs(values - np.round(values)) > 1e-7)


def _label(frame: Frame) -> str:
    return frame.design.schema.variables[0].label


def numbers_outcome(spec: ModelSpec, scope: Scope, node: Node) -> Numbers:
    value = column_value(scope, node)
    if not isinstance(value, Numbers):
        message = f"This kind of model explains a number, and {deparse(node)} is not one column of numbers."
        raise FormulaError(message, node.span)
    return value


def counts_frame(frame: Frame, spec: ModelSpec, table: Table, whole: bool) -> Frame:
    label, counts = _label(frame), frame.observed
    _refuse_rows(
        frame,
        counts < 0,
        f"A count cannot be negative, but {label} is below zero",
        "Correct those values, or declare them missing if they are codes.",
    )
    if not whole:
        return frame
    _refuse_rows(
        frame,
        _is_fractional(counts),
        f"A count is a whole number, but {label} is not",
        "If it is a rate, explain the count itself, and give the time or size as the exposure: "
        "offset(log(time)). A quasi-Poisson model takes any amount that is not negative.",
        Offer("Use a quasi-Poisson model", as_kind(spec, "quasipoisson")),
    )
    return replace(frame, observed=np.round(counts))


def amounts_frame(frame: Frame, spec: ModelSpec, table: Table) -> Frame:
    _refuse_rows(
        frame,
        frame.observed <= 0,
        f"A gamma model needs amounts above zero, but {_label(frame)} is zero or less",
        "A quasi-Poisson model allows zeros, and a linear model any number.",
        Offer("Use a quasi-Poisson model", as_kind(spec, "quasipoisson"))
        if frame.observed.min() >= 0
        else Offer("Use a linear model", as_kind(spec, LINEAR)),
    )
    return frame


def binomial_outcome(spec: ModelSpec, scope: Scope, node: Node) -> Numbers | Matrix:
    """As entered, or as level codes. Which value is the event depends on the rows that are used."""
    if isinstance(value := scope.evaluate(node), SideBySide):
        if not (isinstance(node, Call) and len(value.values) == 2):
            raise FormulaError("Give two columns of counts: cbind(successes, failures).", node.span)
        return Matrix(np.array([numbers_outcome(spec, scope, part).data for part in node.arguments]))
    if isinstance(value := column_value(scope, node), Factor):
        return Numbers(np.where(value.codes == NO_LEVEL, np.nan, value.codes))
    return Numbers(numbers_of(value))


def binomial_frame(frame: Frame, spec: ModelSpec, table: Table, whole: bool) -> BinomialFrame:
    """With `whole`, successes and failures must be whole numbers."""
    node = frame.design.schema.formula.outcome
    if frame.observed.ndim == 2:
        assert isinstance(node, Call)
        return _of_counts(frame, spec, node, whole)
    value = Scope(table, frame.design.schema.memory).evaluate(node)
    low, high = float(frame.observed.min()), float(frame.observed.max())
    if low >= 0 and high <= 1 and ((frame.observed > 0) & (frame.observed < 1)).any():
        return _of_proportions(frame, spec, node, whole)
    is_pair = ((frame.observed == low) | (frame.observed == high)).all()
    distinct = sorted({low, high}) if is_pair else np.unique(frame.observed).tolist()
    if len(distinct) > 2 and not isinstance(value, Factor) and spec.event is None:
        _refuse_third_values(frame)
    code, event = _event(spec, table, node, value, distinct)
    return _binomial(replace(frame, observed=(frame.observed == code).astype(np.float64)), event, None)


def _binomial(frame: Frame, event: Event, trials: Floats | None) -> BinomialFrame:
    return BinomialFrame(*(getattr(frame, field.name) for field in fields(Frame)), event, trials)  # type: ignore[call-arg]


def _refuse_third_values(frame: Frame) -> None:
    values, counts = np.unique(frame.observed, return_counts=True)
    if (
        np.sort(counts)[-2:].sum() < 0.8 * counts.sum()
        and values[0] >= 0
        and not _is_fractional(values).any()
    ):
        raise UserError(
            f"{_label(frame)} has {len(values):,} different values, and a yes/no outcome has two. If it "
            "counts successes, say out of how many trials: choose that variable under “Out of”, or in a "
            "formula write cbind(successes, failures)."
        )
    is_share = np.mean((frame.observed >= 0) & (frame.observed <= 1)) > 0.5
    usual = np.array([0.0, 1.0]) if is_share else np.sort(values[np.argsort(-counts, kind="stable")[:2]])
    others = (frame.observed < 0) | (frame.observed > 1) if is_share else ~np.isin(frame.observed, usual)
    _refuse_rows(
        frame,
        others,
        f"A yes/no outcome has two values, but {_label(frame)} is neither {number_text(usual[0])} nor "
        f"{number_text(usual[1])}",
        "Correct those values, or declare them missing if they are codes. For successes out of trials, "
        "choose the trials under “Out of”, or write cbind(successes, failures).",
    )


def _event(
    spec: ModelSpec, table: Table, node: Node, value: Value, distinct: list[float]
) -> tuple[float, Event]:
    """The last value in order, unless the spec names another."""
    label = plain_name(deparse(node))
    texts = value.levels if isinstance(value, Factor) else ("FALSE", "TRUE") * isinstance(value, Truths)
    levels = [texts[int(code)] if texts else number_text(code) for code in distinct]
    is_coded = isinstance(node, Name) and node.name in table and not texts
    meanings = table[node.name].value_labels if isinstance(node, Name) and is_coded else {}
    if len(levels) < 2:
        raise UserError(
            f"{label} is {levels[0]} in every row used, and a model needs both outcomes to compare."
        )
    if spec.event is None and len(levels) > 2:
        raise Refusal(
            f"{label} has {len(levels):,} categories ({listed(levels)}), and this model is for two. Name "
            "one as the event, to set it against all the rest, or use a multinomial or an ordinal model.",
            [
                Offer(f"Explain whether it is {level}", ChangeModel(replace(spec, event=level)))
                for level in levels[:_MOST_EVENTS_OFFERED]
            ],
        )
    places = {meanings[code]: place for place, code in enumerate(distinct) if code in meanings}
    places |= {level: place for place, level in enumerate(levels)}
    place = _place_of_event(spec, label, levels, places, len(levels) - 1)
    code, level = distinct[place], levels[place]
    if isinstance(value, Factor):
        suits_r = isinstance(node, Name) and not isinstance(value, Characters) and len(value.levels) == 2
    else:
        suits_r = bool(
            ((numbers_of(value) == 0) | (numbers_of(value) == 1) | np.isnan(numbers_of(value))).all()
        )
    constant = Constant(level if isinstance(value, Factor) else bool(code) if texts else code)
    compared = call("I", Chain((node if isinstance(node, Name | Call) else Group(node), constant), ("==",)))
    text = f"{label} is {level}" + (f" ({meanings[code]})" if code in meanings else "")
    others = tuple(each for each in levels if each != level)
    return code, Event(level, others, text, node if suits_r and code == 1 else compared)


def _place_of_event(
    spec: ModelSpec, label: str, levels: list[str], places: dict[str, int], usual: int
) -> int:
    if spec.event is None:
        return usual
    if spec.event not in places:
        raise Refusal(
            f"The event “{spec.event}” does not occur in {label} in the rows used. It has {listed(levels)}.",
            [
                Offer(f"Make {level} the event", ChangeModel(replace(spec, event=level)))
                for level in levels[:_MOST_EVENTS_OFFERED]
            ],
        )
    return places[spec.event]


def _of_counts(frame: Frame, spec: ModelSpec, node: Call, whole: bool) -> BinomialFrame:
    labels = [plain_name(deparse(part)) for part in node.arguments]
    remedies = ("Correct those values.", "There cannot be more successes than trials. Correct those values.")
    for label, counts, remedy in zip(labels, frame.observed, remedies, strict=True):
        _refuse_rows(frame, counts < 0, f"A count cannot be negative, but {label} is below zero", remedy)
        if whole:
            _refuse_rows(
                frame,
                _is_fractional(counts),
                f"A count is a whole number, but {label} is not",
                "Give the numbers of successes and failures themselves, not percentages.",
            )
    first = _place_of_event(spec, deparse(node), labels, {labels[1]: 1, labels[0]: 0}, 0)
    counts = np.round(frame.observed) if whole else frame.observed
    trials = counts.sum(axis=0)
    if not trials.any():
        raise UserError(f"{listed(labels)} are 0 in every row used, so there is nothing to fit.")
    weightless = np.sort(np.concatenate([frame.weightless_rows, frame.design.rows[trials == 0]]))
    shares = counts[first] / np.where(trials > 0, trials, 1)
    weights = trials if frame.weights is None else trials * frame.weights
    r_outcome = call("cbind", *reversed(node.arguments)) if first else node
    event = Event(labels[first], (labels[1 - first],), labels[first], r_outcome)
    whole_frame = _binomial(
        replace(frame, observed=shares, weights=weights, weightless_rows=weightless), event, trials
    )
    return whole_frame if trials.all() else whole_frame.taken(np.flatnonzero(trials))


def _of_proportions(frame: Frame, spec: ModelSpec, node: Node, whole: bool) -> BinomialFrame:
    """The weights are the numbers of trials, as in R."""
    label, trials = _label(frame), frame.weights_or_ones
    if spec.event is not None:
        message = (
            f"{label} is a proportion, so it has no event to choose. For the reverse, explain I(1 - {label})."
        )
        raise Refusal(message, [Offer("Explain the proportion", ChangeModel(replace(spec, event=None)))])
    if whole:
        _refuse_rows(
            frame,
            _is_fractional(frame.observed * trials) | _is_fractional(trials),
            f"{label} is a proportion that gives no whole number of successes",
            "Give the number of trials as the weights, or explain cbind(successes, failures). A "
            "quasi-binomial model takes proportions that were not counted.",
            Offer(
                "Use a quasi-binomial model", ChangeModel(replace(spec, kind="quasibinomial", firth=False))
            ),
        )
    return _binomial(frame, Event(None, (), plain_name(label), node), trials)
