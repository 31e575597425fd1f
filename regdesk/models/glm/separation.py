"""Where an estimate is infinite: which variable and level are the cause, and what to do."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regdesk.data.column import number_text
from regdesk.engine.arrays import Mask
from regdesk.engine.glm.separation import Separated
from regdesk.formula.frame import Frame
from regdesk.formula.schema import Term
from regdesk.formula.spec import ModelSpec
from regdesk.models.glm.outcomes import BinomialFrame
from regdesk.results.result import ChangeModel, Offer, Refusal, SelectRows
from regdesk.results.wording import plain_name
from regdesk.support.phrases import counted, listed

_MOST_GROUPS_NAMED = 4


class Separation(Refusal):
    def __init__(self, message: str, firth: Offer | None, select: Offer) -> None:
        super().__init__(message, [firth, select] if firth else [select])
        self.firth = firth

    def for_console(self) -> str:
        return f"{self} For Firth's method, give --firth." if self.firth else str(self)


def separation(found: Separated, frame: Frame, spec: ModelSpec, has_firth: bool) -> Separation:
    terms = [term for term in frame.design.schema.terms if np.isin(found.columns, term.columns).any()]
    groups = dict(group for term in terms for group in _uniform_groups(frame, term, found.rows))
    facts = list(groups)[:_MOST_GROUPS_NAMED]
    if len(groups) > len(facts):
        facts.append(f"The like holds in {counted(len(groups) - len(facts), 'more group')}.")
    if sum(groups.values()) < found.rows.sum():
        facts.append(_threshold(frame, terms) or _together(frame, terms, found.rows))
    remedies = ["merge such a group with another, or leave its rows out"] * bool(groups)
    remedies.append(f"remove {'that predictor' if len(terms) == 1 else 'one of those predictors'}")
    firth = Offer("Use Firth's method", ChangeModel(replace(spec, firth=True, link=None)))
    advice = "Firth's method gives finite estimates and intervals. Or" if has_firth else "You can"
    return Separation(
        f"{' '.join(facts)} This is called separation: the best estimate is infinite, so any number, "
        f"standard error or p-value would be meaningless. {advice} {', or '.join(remedies)}.",
        firth if has_firth else None,
        Offer("Select the rows concerned", SelectRows(np.unique(frame.design.rows[found.rows]))),
    )


def _outcome_is(frame: Frame, value: float) -> str:
    if not isinstance(frame, BinomialFrame):
        return f"{plain_name(frame.design.schema.variables[0].label)} is 0"
    if frame.trials is not None:
        return f"the share of {frame.event.text} is {value:.0%}"
    label, event = plain_name(frame.design.schema.variables[0].label), frame.event
    return (
        event.text
        if value
        else f"{label} is {event.others[0] if len(event.others) == 1 else f'not {event.level}'}"
    )


def _uniform_groups(frame: Frame, term: Term, separated: Mask) -> Iterator[tuple[str, int]]:
    """The cells of a term's categories in which the outcome never varies: a sentence, and the rows' count."""
    design, cells, parts = frame.design, np.zeros(len(separated), dtype=np.int64), []
    for index in term.variables:
        variable, values = design.schema.variables[index], design.variable(index)
        distinct, codes = np.unique(values, return_inverse=True)
        if variable.levels or (values.ndim == 1 and len(distinct) == 2):
            cells = cells * len(distinct) + codes
            parts.append((variable, values))
    if not parts:
        return
    for cell in np.setdiff1d(cells[separated], cells[~separated]):
        rows = np.flatnonzero(cells == cell)
        if not np.ptp(frame.observed[rows]):
            where = " and ".join(
                f"{plain_name(variable.label)} is "
                f"{variable.levels[values[rows[0]]] if variable.levels else number_text(values[rows[0]])}"
                for variable, values in parts
            )
            every = "the only row" if len(rows) == 1 else f"all {len(rows):,} rows"
            yield f"Where {where}, {_outcome_is(frame, frame.observed[rows[0]])} in {every}.", len(rows)


def _threshold(frame: Frame, terms: list[Term]) -> str:
    """Where one number divides the outcomes."""
    if len(terms) != 1 or len(terms[0].variables) != 1 or not isinstance(frame, BinomialFrame):
        return ""
    variable = frame.design.schema.variables[terms[0].variables[0]]
    if variable.levels or variable.width > 1:
        return ""
    values, name = frame.design.variable(terms[0].variables[0]), plain_name(variable.label)
    for upper in (1.0, 0.0):
        top, bottom = values[frame.observed != upper].max(), values[frame.observed != 1 - upper].min()
        if top <= bottom:
            return (
                f"Wherever {name} is above {top:.6g}, {_outcome_is(frame, upper)}; wherever it is below "
                f"{bottom:.6g}, {_outcome_is(frame, 1 - upper)}."
            )
    return ""


def _together(frame: Frame, terms: list[Term], separated: Mask) -> str:
    names = listed([plain_name(term.label) for term in terms])
    rows = "every row" if separated.all() else counted(int(separated.sum()), "row")
    subject = f"{names} predicts" if len(terms) == 1 else f"Together, {names} predict"
    return f"{subject} {plain_name(frame.design.schema.variables[0].label)} without error in {rows}."
