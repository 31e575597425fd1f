"""Does a slope differ between groups where the model holds it to be the same? Its test is then too bold."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.blocks import read_block
from regdesk.engine.mixed.system import triangles
from regdesk.formula.grouping import Grouping
from regdesk.formula.schema import Term, Variable
from regdesk.formula.syntax import Name, joined, variable_names
from regdesk.formula.terms import RandomTerm
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.mixed.model import MixedModel
from regdesk.models.random_words import with_terms_offer
from regdesk.results.checks import ALARM_LEVEL, Check, Verdict, qualified, weigh
from regdesk.results.hypothesis_test import HypothesisTest
from regdesk.results.plots import Axis, Plot, Points, Rule
from regdesk.results.result import Offer
from regdesk.results.wording import apa_p, number, plain_name
from regdesk.support.errors import UserError
from regdesk.support.progress import checkpoint
from regdesk.support.records import dataclass

_NAME = "Slopes that differ"
_MOST_COLUMNS = 5
_GLARING_LEVEL, _GLARING_RATIO = 0.001, 1.5
_WIDENING_THAT_MATTERS = 1.1
_ONLY_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class HeldSlope:
    """A term that varies within groups, and has one coefficient for all of them."""

    model: MixedModel
    grouping: Grouping
    term: Term
    test: HypothesisTest
    """The F of a slope for each group, as in an analysis of covariance of the residuals. It needs no fit."""
    departures: Floats
    """Each group's own slope for the term's first column, less the common one, in standard errors."""

    @property
    def _variable(self) -> Variable:
        return self.model.schema.variables[self.term.variables[0]]

    @property
    def text(self) -> str:
        return f"{'effect' if self._variable.levels else 'slope'} of {plain_name(self.term.label)}"

    @property
    def freed(self) -> list[RandomTerm]:
        """The model's random terms, with this slope among them. A category gets a level in each group, as
        in the classical analysis of variance.
        """
        terms = list(self.model.schema.formula.random)
        own = [part.columns.term for part in self.model.parts if part.grouping is self.grouping]
        host = max(own, key=lambda term: term.intercept)
        if self._variable.levels and len(names := variable_names(self._variable.node)) == 1:
            return [*terms, RandomTerm(joined(":", [Name(name) for name in (*host.names, *names)]), (), True)]
        terms[terms.index(host)] = replace(host, terms=(*host.terms, self.term.variables))
        return terms

    @property
    def offer(self) -> Offer:
        return with_terms_offer(
            f"Let the {self.text} differ by {self.grouping.title}", self.model, self.freed
        )

    def plot(self) -> Plot:
        codes, title = self.grouping.codes, self.grouping.title
        points = Points(
            (np.argsort(np.argsort(self.departures))[codes] + 1).astype(np.float64),
            self.departures[codes],
            self.model.rows,
        )
        return Plot(
            f"Each {title}'s own {self.text} ({self.model.name})",
            Axis(f"{title}, in order"),
            Axis("Standard errors from the common one"),
            (Rule(y=2), Rule(y=-2), points),
        )


def held_slopes(model: MixedModel) -> list[HeldSlope]:
    """Those that can be tested, the likeliest to differ first."""
    found = (each for grouping in model.groupings for each in _held_in(model, grouping))
    return sorted(found, key=lambda each: each.test.p_value)


def _held_in(model: MixedModel, grouping: Grouping) -> Iterator[HeldSlope]:
    free = {slope for part in model.parts if part.grouping is grouping for slope in part.columns.term.terms}
    terms = [
        term
        for term in model.schema.terms
        if len(term.variables) == 1 and term.variables not in free and len(term.columns) <= _MOST_COLUMNS
    ]
    # A level for each category within each group also lets its effect differ.
    own_names = {column.name for column in grouping.columns}
    cells = [{column.name for column in each.columns} for each in model.groupings]
    nodes = (model.schema.variables[term.variables[0]].node for term in terms)
    terms = [
        term
        for term, node in zip(terms, nodes, strict=True)
        if own_names | {*variable_names(node)} not in cells
    ]
    if not terms:
        return
    own, roots, design = model.own_columns(grouping), np.sqrt(model.working_weights), read_block(model.design)
    for term in terms:
        checkpoint()
        columns = design[term.columns.start : term.columns.stop]
        width = len(own) + len(columns)
        if grouping.count * width >= model.n:
            continue
        lines = np.vstack([own * roots, columns * roots, model.scaled_residuals])
        rows = triangles(lines, grouping.codes, grouping.count, width)
        is_real = np.einsum("iig->ig", rows[:, :width]) > _ONLY_ROUNDING * np.linalg.norm(
            rows[:, :width], axis=0
        )
        shown = (
            (rows[len(own) :, len(own) :] * is_real[len(own) :, None])
            .swapaxes(1, 2)
            .reshape(-1, len(columns) + 1)
        )
        common, _, rank, _ = np.linalg.lstsq(shown[:, :-1], shown[:, -1])
        misses = shown[:, -1] - shown[:, :-1] @ common
        df, left = int(is_real[len(own) :].sum() - rank), model.n - int(is_real.sum())
        if df < 1 or left < 1 or not (noise := float(lines[-1] @ lines[-1]) / left):
            continue
        # Counts and chances vary at least as much as their family says.
        noise = max(noise, 1.0) if model.is_discrete else noise
        test = HypothesisTest(float(misses @ misses) / df / noise, df, left)
        yield HeldSlope(model, grouping, term, test, misses[: grouping.count] / np.sqrt(noise))


def glaring_slope(model: MixedModel) -> HeldSlope | None:
    found = held_slopes(model)
    glaring = (
        each
        for each in found
        if each.test.p_value * len(found) < _GLARING_LEVEL and each.test.statistic > _GLARING_RATIO
    )
    # A few rare events can pass for it, so a chance or a count is asked for more.
    return next(
        (each for each in glaring if not model.is_discrete or np.median(np.abs(each.departures)) > 0.8), None
    )


def _widening(model: MixedModel, freed: MixedModel, term: Term) -> float:
    """Of the term's effect, taken over the whole of any interaction that it is in."""
    wider = [each for each in model.schema.terms if set(term.variables) < set(each.variables)]
    held, loose = (each.wald_term_test([term], wider).chi_squared for each in (model, freed))
    return math.sqrt(held / loose) if loose > 0 else 1.0


def differing_slopes(model: MixedModel) -> Check:
    if not (found := held_slopes(model)):
        explanation = "There is no slope left that could differ from group to group."
        return Check(
            _NAME, Verdict.FINE, "none to test", explanation, partial(DIAGNOSTICS["residuals"].plot, model)
        )
    worst, title = found[0], found[0].grouping.title
    try:
        freed = model.with_random(worst.freed)
    except UserError:
        explanation = (
            f"The model cannot be fitted with the {worst.text} differing by {title}, so that is not tested."
        )
        return Check(_NAME, Verdict.UNKNOWN, "too few rows", explanation, worst.plot)
    p_value = worst.test.p_value
    if model.is_discrete:
        test = freed.test_against(model)
        p_value = replace(test, at_boundary=test.df1 <= 2).p_value
    widening = _widening(model, freed, worst.term)
    verdict = weigh(p_value * len(found), widening >= _WIDENING_THAT_MATTERS, 2 * ALARM_LEVEL)
    size = f"standard error × {number(widening, 2)} if allowed"
    if verdict is Verdict.FINE:
        explanation = (
            "No slope clearly differs between the groups, though with few groups or rows a difference can be "
            "missed. Interactions are not tried."
        )
        return Check(_NAME, verdict, size, explanation, worst.plot)
    finding = (
        f"The {worst.text} differs from one {title} to another "
        f"({''.join(apa_p(min(p_value * len(found), 1)))}), and the model does not allow for that. If it "
        f"did, the standard error would be {number(widening, 2)} times as large."
    )
    consequence = "Its p-value is too small, and can show an effect that holds only for these very groups."
    return Check(
        _NAME, verdict, size, qualified(verdict, finding, consequence), worst.plot, offers=[worst.offer]
    )
