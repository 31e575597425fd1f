"""The sentences in which a paper reports a model's terms, or one coefficient.

Their first run only says which model is meant, so that a report of several can put a model's name there.
"""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.coefficients.coefficient_lines import Coefficients
from regdesk.formula.captions import Captions
from regdesk.formula.schema import Coding, Term
from regdesk.formula.syntax import variable_names
from regdesk.models.coefficient_words import unlogged_words
from regdesk.models.increments import outside_remark
from regdesk.models.interfaces import HasTerms
from regdesk.models.model import Model
from regdesk.models.term_coefficients import coefficients_of, has_predictors, term_of
from regdesk.results.digits import decimals_for, fixed
from regdesk.results.result import Note, Part
from regdesk.results.wording import (
    Italic,
    Piece,
    apa_t,
    apa_test,
    decimals_short_of_one,
    level_text,
    sentence,
)
from regdesk.support.phrases import suggestion
from regdesk.support.records import dataclass

_MOST_REPORTED = 10
_MOST_LEVELS_READ = 4


def term_words(model: Model, lines: Coefficients, captions: Captions, term: str | None) -> Iterator[Part]:
    """Of every term, unless the user chooses one coefficient."""
    names = list(model.names)
    if term and term not in names:
        yield Note(f"There is no coefficient “{term}” to write a sentence about.{suggestion(term, names)}")
        return
    # With no intercept, a mean far from zero would pass for a finding.
    if not (term or (has_predictors(model) and model.model_df and model.schema.intercept)):
        return
    writer = _Writer(model, lines, captions)
    if model.is_perfect or model.error_caveat or (term and not writer.is_tested(names.index(term))):
        if term:
            yield Note(f"The test of {term} cannot be relied on, so there is no sentence about it.")
        return
    scale = model.outcome_scale
    outcome = f"the {scale.quantity()}" if scale.is_chance and not scale.categories else model.outcome_caption
    is_adjusted = len(model.schema.terms) > 1
    if term:
        clauses = [
            writer.coefficient(names.index(term), ", adjusted for the other predictors," * is_adjusted)
        ]
    elif any(map(writer.is_tested, model.slopes.tolist())):
        clauses = writer.clauses()
        if is_adjusted:
            clauses.insert(0, ["each term was adjusted for the others."])
    else:
        return
    pieces = clauses[0]
    for opening, *rest in clauses[1:]:
        pieces += [f" {opening[0].upper()}{opening[1:]}", *rest]
    yield sentence(f"In the model of {outcome}, ", *pieces, name="term")


@dataclass(frozen=True)
class _Writer:
    """Each clause opens with a word of ours, which can take a capital, and ends with a full stop."""

    model: Model
    lines: Coefficients
    captions: Captions

    def is_tested(self, place: int) -> bool:
        return math.isfinite(self.model.p_values[place])

    def clauses(self) -> list[list[Piece]]:
        model = self.model
        subjects: list[tuple[Term, int | None]] = []
        for term in model.schema.terms:
            places = coefficients_of(model, term)
            # One of several coefficients would not speak for its term, but Wald's test does not suit Firth's.
            is_whole = len(places) > 1 and isinstance(model, HasTerms) and not model.spec.firth
            subjects += [(term, None)] if is_whole else [(term, place) for place in places]
        clauses = [self._clause(*subject) for subject in subjects[:_MOST_REPORTED]]
        if len(subjects) > _MOST_REPORTED:
            clauses.insert(
                0, [f"the first {_MOST_REPORTED} are reported here, and the rest are in the table."]
            )
        return clauses

    def _clause(self, term: Term, place: int | None) -> list[Piece]:
        model = self.model
        caption = self.captions.of_term(model.schema, term) if place is None else self._caption(place)
        if _is_outside(model, term):
            return [
                f"because of the interaction, {caption} is not interpreted by itself: the table gives it "
                f"with {self._baselines(term)}."
            ]
        if place is None:
            return self._whole(term, caption)
        return self.coefficient(place) if self.is_tested(place) else [f"there was no test of {caption}."]

    def _whole(self, term: Term, caption: str) -> list[Piece]:
        """Wald's test needs no further fit."""
        model = self.model
        assert isinstance(model, HasTerms)
        test = HasTerms.term_test(model, [term]) if model.link_scale else model.term_test([term])
        if not math.isfinite(test.p_value):
            return [f"there was no test of {caption}."]
        return [
            f"taken as a whole, {caption}{self._condition(term, is_whole=True)} was ",
            f"{'not ' * (test.p_value >= 1 - model.spec.level)}significant, ",
            "Wald " * bool(model.link_scale),
            apa_test(test),
            ".",
            *self._unlogged(term),
        ]

    def coefficient(self, place: int, adjusted: str = "") -> list[Piece]:
        model, lines, term = self.model, self.lines, term_of(self.model, place)
        row = np.delete(np.arange(len(lines.labels)), _headings(model))[place]
        found = {key: float(values[row]) for key, values in lines.numbers.items()}
        is_ratio = math.isfinite(found.get("ratio", math.nan))
        subject = f"{model.ratio_name.lower()} for" if is_ratio else "coefficient of"
        condition = (self._condition(term) or adjusted) if term else ""
        return [
            f"the {subject} {self._caption(place)}{condition} was ",
            *_figures(found, _verdict(found, is_ratio, model.spec.level), level_text(lines.level), is_ratio),
            apa_t(found["statistic"], found["df"], found["p.value"]),
            ".",
            *(
                self._unlogged(term)
                if term and len(term.columns) == 1 and not _is_outside(model, term)
                else ()
            ),
        ]

    def _unlogged(self, term: Term) -> list[str]:
        texts = unlogged_words(self.model, term) if len(term.columns) <= _MOST_LEVELS_READ else []
        return [f" {text}" for text in texts]

    def _caption(self, place: int) -> str:
        return self.model.coefficient_captions(self.captions.of_columns(self.model.schema))[place]

    def _baselines(self, term: Term) -> str:
        return " and ".join(
            f"{self.captions.of(self.model.schema.variables[index].node)} {_baseline(self.model, index)}"
            for index in _partners(self.model, term)
        )

    def _condition(self, term: Term, is_whole: bool = False) -> str:
        """A coefficient within an interaction or a curve is not the whole of its variable's association."""
        schema = self.model.schema
        names = {name for index in term.variables for name in variable_names(schema.variables[index].node)}
        rest = (schema.variables[index] for index in schema.predictors if index not in term.variables)
        is_part = any(names.intersection(variable_names(variable.node)) for variable in rest) or (
            not is_whole and any(schema.variables[index].width > 1 for index in term.variables)
        )
        baselines = self._baselines(term)
        conditions = [f"with {baselines}"] * bool(baselines) + ["as one part of a curve"] * is_part
        return f", {' and '.join(conditions)}," if conditions else ""


def _headings(model: Model) -> list[int]:
    """The lines that head its equations."""
    return [place * (len(model.schema.names) + 1) for place in range(len(model.equations))]


def _verdict(found: dict[str, float], is_ratio: bool, level: float) -> str:
    if found["p.value"] >= 1 - level:
        return f"not significantly different from {'1' if is_ratio else 'zero'}"
    above, below = ("above 1", "below 1") if is_ratio else ("positive", "negative")
    return f"significantly {above if found['estimate'] > 0 else below}"


def _figures(found: dict[str, float], verdict: str, level: str, is_ratio: bool) -> Iterator[Piece]:
    decimals = max(2, decimals_for(found["std.error"], 2))
    stem = "ratio" if is_ratio else "conf"

    def text(key: str) -> str:
        value = found[key]
        if not math.isfinite(value):
            return "∞" if value > 0 else "−∞" if value < 0 else "—"
        return fixed(value, decimals_short_of_one(value, decimals) if is_ratio else decimals)

    interval = (
        f"{level} CI [{text(f'{stem}.low')}, {text(f'{stem}.high')}], " if f"{stem}.low" in found else ""
    )
    if is_ratio:
        yield f"{text('ratio')}, {interval}{verdict}, "
    else:
        yield f"{verdict}, ", Italic("b"), f" = {text('estimate')}, "
        yield Italic("SE"), f" = {text('std.error')}, {interval}"
    if math.isfinite(found.get("beta", math.nan)):
        yield f"β = {fixed(found['beta'])}, "


def _partners(model: Model, own: Term) -> list[int]:
    """The other variables of the interactions that contain it."""
    wider = [term for term in model.schema.terms if set(own.variables) < set(term.variables)]
    return [*dict.fromkeys(i for term in wider for i in term.variables if i not in own.variables)]


def _is_outside(model: Model, term: Term) -> bool:
    return any(outside_remark(model, index) for index in _partners(model, term))


def _baseline(model: Model, index: int) -> str:
    variable = model.schema.variables[index]
    if not variable.levels:
        return "at zero" + outside_remark(model, index)
    return "averaged over" if variable.coding is Coding.SUM else f"at {variable.levels[variable.reference]}"
