"""The sentence in which a paper reports one coefficient, or one whole term.

Its first run only says which model is meant, so that a report of several can put a model's name there.
"""

import math
from collections.abc import Iterator

import numpy as np

from regdesk.analyses.coefficients.coefficient_lines import Coefficients
from regdesk.formula.captions import Captions
from regdesk.formula.draft import power_of
from regdesk.formula.schema import Coding, Term, Variable
from regdesk.formula.syntax import variable_names
from regdesk.models.interfaces import HasTerms
from regdesk.models.model import Model
from regdesk.models.term_coefficients import has_predictors, term_of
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


def term_words(model: Model, lines: Coefficients, captions: Captions, term: str | None) -> Iterator[Part]:
    """Unless the user chooses, of the term that was entered last, which the others adjust."""
    names = list(model.names)
    if term and term not in names:
        yield Note(f"There is no coefficient “{term}” to write a sentence about.{suggestion(term, names)}")
        return
    # With no intercept, a mean far from zero would pass for a finding.
    if not (term or (has_predictors(model) and model.model_df and model.schema.intercept)):
        return
    place = names.index(term) if term else _usual_place(model)
    row = np.flatnonzero(np.isin(np.arange(len(lines.labels)), _headings(model), invert=True))[place]
    found = {key: float(values[row]) for key, values in lines.numbers.items()}
    if model.is_perfect or model.error_caveat or not math.isfinite(found["p.value"]):
        if term:
            yield Note(f"The test of {term} cannot be relied on, so there is no sentence about it.")
        return
    own = term_of(model, place)
    if (
        not (term or model.spec.firth)
        and own
        and isinstance(model, HasTerms)
        and len(model.coefficients_of(own)) > 1
    ):
        yield from _whole_term_words(model, own, captions)
        return
    caption = model.coefficient_captions(captions.of_columns(model.schema))[place]
    is_ratio = math.isfinite(found.get("ratio", math.nan))
    scale = model.outcome_scale
    outcome = f"the {scale.quantity()}" if scale.is_chance and not scale.categories else model.outcome_caption
    subject = f"{model.ratio_name.lower()} for" if is_ratio else "coefficient of"
    yield sentence(
        f"In the model of {outcome}, ",
        f"the {subject} {caption}{_condition(model, place, captions)} was ",
        *_figures(found, _verdict(found, is_ratio, model.spec.level), level_text(lines.level), is_ratio),
        apa_t(found["statistic"], found["df"], found["p.value"]),
        ".",
        name="term",
    )


def _whole_term_words(model: HasTerms, term: Term, captions: Captions) -> Iterator[Part]:
    """One of a term's several coefficients would not speak for it. Wald's test needs no further fit."""
    test = HasTerms.term_test(model, [term]) if model.link_scale else model.term_test([term])
    if math.isfinite(test.p_value):
        held = ", adjusted for the other predictors," * (len(model.schema.terms) > 1)
        yield sentence(
            f"In the model of {model.outcome_caption}, ",
            f"{captions.of_term(model.schema, term)} as a whole{held} was ",
            f"{'not ' * (test.p_value >= 1 - model.spec.level)}significant, ",
            "Wald " * bool(model.link_scale),
            apa_test(test),
            ".",
            name="term",
        )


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


def _usual_place(model: Model) -> int:
    """The last slope, passing over powers: one part of a curve says little by itself."""

    def is_power(place: int) -> bool:
        term = term_of(model, place)
        return bool(
            term
            and len(term.variables) == 1
            and power_of(model.schema.variables[term.variables[0]].node)[1] > 1
        )

    slopes: list[int] = model.slopes.tolist()
    return next((place for place in reversed(slopes) if not is_power(place)), slopes[-1])


def _baseline(variable: Variable) -> str:
    if not variable.levels:
        return "at zero"
    return "averaged over" if variable.coding is Coding.SUM else f"at {variable.levels[variable.reference]}"


def _condition(model: Model, place: int, captions: Captions) -> str:
    """A coefficient within an interaction or a curve is not the whole of its variable's association."""
    schema = model.schema
    own = term_of(model, place)
    if own is None:
        return ""
    wider = [term for term in schema.terms if set(own.variables) < set(term.variables)]
    if others := dict.fromkeys(i for term in wider for i in term.variables if i not in own.variables):
        places = (
            f"{captions.of(variable.node)} {_baseline(variable)}"
            for variable in map(schema.variables.__getitem__, others)
        )
        return f", with {' and '.join(places)},"
    names = {name for index in own.variables for name in variable_names(schema.variables[index].node)}
    rest = (schema.variables[index] for index in schema.predictors if index not in own.variables)
    if any(schema.variables[i].width > 1 for i in own.variables) or any(
        names.intersection(variable_names(variable.node)) for variable in rest
    ):
        return ", as one part of a curve,"
    return ", adjusted for the other predictors," * (len(schema.terms) > 1)
