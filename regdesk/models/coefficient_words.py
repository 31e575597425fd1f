"""What each coefficient means, in the variables' own names."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.data.table import Table
from regdesk.engine.blocks import read_block
from regdesk.engine.quantiles import quantiles
from regdesk.formula.deparse import deparse
from regdesk.formula.design import design_for
from regdesk.formula.schema import Coding, Term
from regdesk.formula.syntax import Call, Name, variable_names
from regdesk.models.increments import increment_of, outside_remark
from regdesk.models.logged_outcome import Logarithm, logarithm_of, logged_outcome
from regdesk.models.model import Model
from regdesk.models.parts import sampled, spans_constant
from regdesk.models.standards import looks_like_standards
from regdesk.results.result import Reading
from regdesk.results.wording import change, change_interval, level_text, number, number_range
from regdesk.support.phrases import listed
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_READINGS = 10
_MOST_BASELINES = 8
_LARGEST_AS_PERCENT = 11
"""As a ratio: 1,000% higher."""
_SMALLEST_AS_PERCENT = 0.001
"""As a ratio. Less would round to 100% lower."""


def coefficient_readings(model: Model) -> list[Reading]:
    if model.is_perfect or not model.schema.terms:
        return []
    texts = list(itertools.islice(_Reader(model).sentences(), _MOST_READINGS + 1))
    if len(texts) > _MOST_READINGS:
        texts[-1] = "The remaining coefficients are read in the same way."
    several = len(model.schema.predictor_columns) > 1
    held = ", holding the other predictors constant" if several else ""
    lead = f"What follows is association{held}. It does not show cause."
    if not spans_constant(model):
        lead = f"What follows is what a fit forced through zero predicts{held}. It does not show association."
    return [Reading(text) for text in (texts if looks_like_standards(model) else (lead, *texts))]


def unlogged_words(model: Model, term: Term) -> list[str]:
    """A lone term's coefficients in the variables' own units, where a logarithm hides those."""
    index, *partners = term.variables
    is_logged = logged_outcome(model) or logarithm_of(model.schema.variables[index].node)
    if partners or not (is_logged and model.outcome_scale.is_linear):
        return []
    return _Reader(model).plain_effects(term)


_Effect = tuple[float, float, float]
"""An estimate, its standard error and their df."""


@dataclass(frozen=True)
class _Reader:
    model: Model

    def sentences(self) -> Iterator[str]:
        curves_read: set[str] = set()
        for term in self.model.schema.terms:
            names = self._names(term)
            if not self._is_determined(term):
                yield (
                    f"Some coefficients have no estimate, so those of {term.label} cannot be read one at a "
                    "time."
                )
            elif len(term.variables) > 1:
                yield from self._interaction(term)
            elif not self._is_entangled(term.variables[0]):
                yield from self._main_effect(term)
            elif len(names) > 1:
                yield f"{term.label} shares a variable with other terms, so it cannot change by itself."
            elif names[0] not in curves_read:
                curves_read.add(names[0])
                yield self._curve(names[0])

    def plain_effects(self, term: Term) -> list[str]:
        is_plain = self._is_determined(term) and not self._is_entangled(term.variables[0])
        return list(self._main_effect(term)) if is_plain else []

    def _names(self, term: Term) -> list[str]:
        nodes = [self.model.schema.variables[index].node for index in term.variables]
        return [
            name
            for name in dict.fromkeys(n for node in nodes for n in variable_names(node))
            if name in self.model.table
        ]

    def _is_determined(self, term: Term) -> bool:
        """A lost level, or a dropped twin, changes what the remaining coefficients mean."""
        for aliased in self.model.aliased_columns.tolist():
            if (
                aliased in term.columns
                or np.isin(self.model.determining_columns(aliased), term.columns).any()
            ):
                return False
        return True

    def _is_entangled(self, index: int) -> bool:
        """It has several columns, or another expression uses the same variable, as `I(x^2)` beside `x`."""
        variable = self.model.schema.variables[index]
        return variable.width > 1 or any(self._uses[name] > 1 for name in variable_names(variable.node))

    @cached_property
    def _uses(self) -> Counter[str]:
        schema = self.model.schema
        used = (*schema.predictors, *schema.formula.offsets)
        return Counter(name for i in used for name in variable_names(schema.variables[i].node))

    def _only(self, column: int, size: float = 1) -> _Effect:
        """A multiple of one coefficient."""
        model = self.model
        error = abs(size) * model.std_errors[column]
        return size * model.coefficients[column], error, model.coefficient_df[column]

    def _amount(self, effect: _Effect, logged: Logarithm | None = None) -> tuple[str, str]:
        """'0.379 higher', or a percentage if `logged`, and its interval with what must be said about zero."""
        estimate = effect[0]
        low, high = (float(end[0]) for end in self.model.interval(*np.array(effect)[:, None]))
        if logged:
            estimate, low, high = (
                100 * math.expm1(min(x * math.log(logged.base), 700)) for x in (estimate, low, high)
            )
        unit = "%" if logged else ""
        doubt = " The data are also compatible with no difference." if low <= 0 <= high else ""
        return change(estimate, unit), f"{change_interval(self.model.spec.level, low, high, unit)}.{doubt}"

    def _ratios(self, effect: _Effect, logged: Logarithm) -> list[float]:
        """The estimate and the ends of its interval."""
        logs = np.append(effect[0], self.model.interval(*np.array(effect)[:, None]))
        return [math.exp(min(each * math.log(logged.base), 700)) for each in logs]

    def _multiple(self, times: float, low: float, high: float, than: str) -> str:
        """'1,132 times as high', where a percentage would be hard to take in."""
        interval = f"{level_text(self.model.spec.level)} CI {number_range(low, high)} times"
        doubt = " The data are also compatible with no difference." * (low <= 1 <= high)
        return (
            f"{number(times)} times as high{than and ' as'}{than.removeprefix(' than')} ({interval}).{doubt}"
        )

    def _difference(self, effect: _Effect, than: str = "") -> str:
        logged = logged_outcome(self.model)
        if logged:
            times, low, high = self._ratios(effect, logged)
            if times > _LARGEST_AS_PERCENT or low < _SMALLEST_AS_PERCENT:
                return f"the typical (median) {logged.argument} is {self._multiple(times, low, high, than)}"
        amount, interval = self._amount(effect, logged)
        if logged:
            return f"the typical (median) {logged.argument} is {amount}{than} {interval}"
        verb = "is on average" if spans_constant(self.model) else "is predicted to be"
        return f"{self._label(0)} {verb} {amount}{than} {interval}"

    def _label(self, index: int) -> str:
        variable = self.model.schema.variables[index]
        match variable.node:
            case Name(name) | Call("factor" | "as.factor", (Name(name),)):
                return name
        return variable.label

    def _baseline(self, index: int) -> str:
        """Where its columns add nothing to a prediction."""
        variable = self.model.schema.variables[index]
        if variable.levels and variable.coding is Coding.SUM:
            return f"{self._label(index)} is averaged over its levels"
        if variable.levels:
            return f"{self._label(index)} is {variable.levels[variable.reference]}"
        match variable.node:
            # Orthogonal polynomials have mean zero, and no single value makes them all zero.
            case Call("poly", (inner, *_), keywords) if "raw" not in keywords:
                return f"{deparse(inner)} is averaged over its values"
        if variable.width > 1:
            return f"{variable.label} is 0"
        return increment_of(self.model, index).origin + outside_remark(self.model, index)

    def _held(
        self, members: set[int], texts: Iterable[str], subject: str, whole: bool = True
    ) -> Iterable[str]:
        """In a model with an interaction, a lower-order term holds only at the others' baselines."""
        containing = [
            t
            for t in self.model.schema.terms
            if (members <= set(t.variables) if whole else members & set(t.variables))
        ]
        if not (baselines := self._baselines(containing, members)):
            return texts
        partners = {index for term in containing for index in term.variables} - members
        if any(outside_remark(self.model, index) for index in partners):
            # A figure for a case that cannot occur would only alarm.
            return [
                f"Because of the interaction, what the table gives for {subject} holds only where "
                f"{baselines}, so it says little by itself. Analyse ▸ Interactions and groups shows it "
                "within the data."
            ]
        lead = f"The interaction lets the next figure vary. It is for when {baselines}: "
        return (lead + text[:1].lower() + text[1:] for text in texts)

    def _baselines(self, terms: Sequence[Term], apart_from: set[int]) -> str:
        others = dict.fromkeys(i for term in terms for i in term.variables if i not in apart_from)
        return listed(
            [self._baseline(i) for i in itertools.islice(others, _MOST_BASELINES)], total=len(others)
        )

    def _contrasts(self, index: int) -> list[tuple[str, str]]:
        """For each of a factor's columns, the level and what it is compared with."""
        variable = self.model.schema.variables[index]
        if variable.coding is Coding.SUM:
            return [(level, "the average of the levels") for level in variable.levels[:-1]]
        return [
            (level, variable.levels[variable.reference]) for level in variable.suffixes(every_level=False)
        ]

    def _main_effect(self, term: Term) -> Iterator[str]:
        (index,) = term.variables
        variable = self.model.schema.variables[index]
        name = self._label(index)
        if not variable.levels:
            step = increment_of(self.model, index)
            text = f"Where {step.words}, {self._difference(self._only(term.columns[0], step.size))}"
            yield from self._held({index}, [text], name)
        elif term.every_level[0]:
            others = self._baselines(self.model.schema.terms, {index})
            beyond = " beyond the offset" * bool(self.model.schema.formula.offsets)
            yield (
                f"With no intercept, each coefficient of {name} is the predicted "
                f"{self._label(0)}{beyond} for that level{others and ', where '}{others}."
            )
        else:
            texts = (
                f"Where {name} is {level}, {self._difference(self._only(column), f' than for {other}')}"
                for column, (level, other) in zip(term.columns, self._contrasts(index), strict=True)
            )
            yield from self._held({index}, texts, name)

    def _curve(self, name: str) -> str:
        """Its coefficients move together, so the reading is of steps along the curve."""
        model, schema = self.model, self.model.schema
        rows = model.rows[sampled(model)]
        alone = f"The coefficients that use {name} cannot be read one at a time."
        terms = [term for term in schema.terms if self._names(term) == [name]]
        uses = {
            i: variable_names(schema.variables[i].node) for i in (*schema.predictors, *schema.formula.offsets)
        }
        members = {index for index, names in uses.items() if name in names}
        if not members.isdisjoint(schema.formula.offsets):
            return f"{name} is in the offset too, so its coefficient is only what it adds to the offset."
        mixed = any(len(uses[index]) > 1 for index in members)
        # An interaction with a column for every level vanishes at none of them.
        always = any(members & set(t.variables) and any(t.every_level) for t in schema.terms)
        if model.table[name].is_text or mixed or always or not all(map(self._is_determined, terms)):
            return alone
        # Values that the variable really takes, so that any function of it is defined.
        values = np.sort(model.predictor_column(name).data[rows])
        places = np.unique(
            values[np.round(quantiles(np.arange(len(values), dtype=float), [0.1, 0.5, 0.9])).astype(int)]
        )
        copies = [
            model.predictor_column(other).take(rows[:1].repeat(len(places)))
            for other in schema.predictor_columns
            if other in model.table
        ]
        stand_in = Table.of(
            replace(column, values=places) if column.name == name else column for column in copies
        )
        block = np.zeros((model.design.width + 1, len(places)))
        columns = [column for term in terms for column in term.columns]
        block[columns] = read_block(design_for(schema, stand_in))[columns]
        differences = model.predict(np.diff(block), response=False)[""]
        texts = stand_in[name]
        steps = [
            (
                f"From {_short(texts.text(i))} to {_short(texts.text(i + 1))}, "
                f"{self._difference((differences.values[i], differences.errors[i], differences.df[i]))}"
            )
            for i in range(len(differences.values))
        ]
        (text,) = self._held(members, [" ".join(steps)], name, whole=False)
        return f"{name} does not enter as one straight line, so read it in steps. {text}"

    def _interaction(self, term: Term) -> Iterator[str]:
        schema = self.model.schema
        # A numeric variable, if there is one, is the one whose slope is said to change.
        first, second, *more = sorted(term.variables, key=lambda index: bool(schema.variables[index].levels))
        present = {other.variables for other in schema.terms}
        plain = not more and not any(term.every_level) and {(first,), (second,)} <= present
        if not plain or self._is_entangled(first) or self._is_entangled(second):
            yield (
                f"{term.label} lets the association with each of these depend on the others. "
                "Analyse ▸ Interactions and groups shows how."
            )
            return
        yield from self._held(set(term.variables), self._differences(term, first, second), term.label)

    def _differences(self, term: Term, first: int, second: int) -> Iterator[str]:
        pairs = itertools.product(*(self._changes(index) for index in reversed(term.variables)))
        for column, pair in zip(term.columns, pairs, strict=True):
            changes = dict(zip(reversed(term.variables), pair, strict=True))
            amount, interval = self._amount(self._only(column, changes[first][0] * changes[second][0]))
            yield (
                f"Take the difference in {self._label(0)} where {changes[first][1]}. That difference is "
                f"{amount} where {changes[second][1]} {interval}"
            )

    def _changes(self, index: int) -> list[tuple[float, str]]:
        if self.model.schema.variables[index].levels:
            return [
                (1, f"{self._label(index)} is {level} rather than {other}")
                for level, other in self._contrasts(index)
            ]
        step = increment_of(self.model, index)
        return [(step.size, step.words)]


def _short(text: str) -> str:
    """A cell's text, rounded where it is a long decimal."""
    return number(float(text), 4) if "." in text and len(text) > 6 else text
