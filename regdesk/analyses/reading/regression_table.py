"""A model's coefficients as a paper reports them: one table with its fit in the note, and a sentence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdesk.analyses.reading.betas import betas, zero_notes
from regdesk.engine.arrays import Floats
from regdesk.formula.captions import Captions
from regdesk.formula.schema import Coding, Term, Variable
from regdesk.formula.syntax import variable_names
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import HasTerms, Model
from regdesk.models.parts import scale_text
from regdesk.models.significance import method_name
from regdesk.results import heads
from regdesk.results.audience import has_readers
from regdesk.results.digits import decimals_for, fixed
from regdesk.results.result import INDENT, Field, Layout, Note, Part, ResultTable, Role
from regdesk.results.wording import (
    Italic,
    Piece,
    apa_t,
    apa_test,
    bounded,
    decimals_short_of_one,
    df_text,
    level_text,
    number,
    runs_of,
    sentence,
)
from regdesk.support.phrases import suggestion

_BETA = "β is in standard deviations of the outcome and of numeric predictors."
_NO_BETA = " It is left out where it would depend on the zero of an uncentred variable."
_IN_THE_TEST = {"statistic", "p.value", "df", "df.residual", "df.denominator"}
_NOT_IN_A_PAPER = {"nobs", "REMLcrit", "null.deviance", "deviance", "SE.theta"}


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The lines of a regression table. A line that heads others has NaN for every number."""

    labels: list[str]
    numbers: dict[str, Floats]
    """By broom's names, with `ratio` and its ends, or `beta`, where the model has them."""
    ratio_name: str
    level: float
    is_profiled: bool
    lacks_betas: bool = False
    conditions: tuple[str, ...] = ()
    """Where the coefficients hold that depend on the zero of another variable."""

    @staticmethod
    def of(model: Model, labels: Sequence[str]) -> "Coefficients":
        is_profiled = model.has_profile_intervals and model.summary_has_profiles and not model.is_perfect
        low, high = (
            model.confidence_intervals()
            if is_profiled == model.has_profile_intervals
            else model.wald_intervals()
        )
        numbers = {
            "estimate": model.coefficients,
            "std.error": model.std_errors,
            "statistic": model.statistics,
            "df": model.coefficient_df,
            "p.value": model.p_values,
        }
        if model.ratio_name and model.model_df:
            is_slope = np.isin(np.arange(len(labels)), model.slopes)
            with np.errstate(over="ignore"):
                ratios = np.where(is_slope, np.exp([model.coefficients, low, high]), np.nan)
            numbers |= dict(zip(("ratio", "ratio.low", "ratio.high"), ratios, strict=True))
        else:
            numbers |= {"conf.low": low, "conf.high": high}
        if isinstance(model, LinearModel) and model.schema.intercept and model.model_df:
            numbers["beta"] = betas(model)
        lacks_betas = (
            "beta" in numbers and (np.isnan(numbers["beta"]) & np.isfinite(model.coefficients))[1:].any()
        )
        return Coefficients(
            list(labels), numbers, model.ratio_name, model.spec.level, is_profiled, bool(lacks_betas)
        )

    def under(self, headings: Sequence[str]) -> "Coefficients":
        """In so many equal runs, each indented below its heading."""
        size = len(self.labels) // len(headings)
        starts = [place * size for place in range(len(headings))]
        labels = [
            line
            for heading, start in zip(headings, starts, strict=True)
            for line in (heading, *(INDENT + label for label in self.labels[start : start + size]))
        ]
        numbers = {key: np.insert(values, starts, np.nan) for key, values in self.numbers.items()}
        return replace(self, labels=labels, numbers=numbers)

    def fields(self, statistics: bool = True) -> Iterator[Field]:
        numbers, interval = self.numbers, f"{level_text(self.level)} CI"
        method = ", from the profile likelihood" * self.is_profiled
        yield Field("term", "Predictor", self.labels, Role.LABEL, self.labels)
        where = f"In a model with their interaction, the coefficient of {'; that of '.join(self.conditions)}."
        yield Field(
            "estimate",
            heads.COEFFICIENT,
            numbers["estimate"],
            Role.ESTIMATE,
            note=where * bool(self.conditions),
        )
        yield Field("std.error", heads.SE, numbers["std.error"], Role.ESTIMATE)
        if "conf.low" in numbers:
            yield Field(
                "interval",
                interval,
                numbers["conf.low"],
                Role.ESTIMATE,
                upper=numbers["conf.high"],
                note=f"CI = confidence interval{method}.",
            )
        if "beta" in numbers and np.isfinite(numbers["beta"]).any():
            yield Field(
                "beta", "β", numbers["beta"], Role.STATISTIC, note=_BETA + _NO_BETA * self.lacks_betas
            )
        if "ratio" in numbers:
            yield Field("ratio", self.ratio_name, numbers["ratio"], Role.RATIO)
            yield Field(
                "ratio.interval",
                interval,
                numbers["ratio.low"],
                Role.RATIO,
                upper=numbers["ratio.high"],
                note=f"CI = confidence interval of the {self.ratio_name.lower()}{method}.",
            )
        if statistics:
            letter = "t" if len(self.df) else "z"
            yield Field("statistic", heads.head(letter, f"*{letter}*"), numbers["statistic"], Role.STATISTIC)
        if statistics and len(self.df) > 1:
            yield Field("df", heads.DF, numbers["df"], Role.STATISTIC)
        yield Field("p.value", heads.P, numbers["p.value"], Role.P_VALUE)

    @property
    def df(self) -> Floats:
        """The distinct ones. Empty for z."""
        return np.unique(self.numbers["df"][np.isfinite(self.numbers["df"])])


def scale_note(models: Sequence[Model]) -> list[str]:
    """Where they have one scale, and that is not the outcome's own."""
    scales = {scale_text(model) if model.link_scale else "" for model in models}
    return [f" {text}" for text in scales if text and len(scales) == 1]


def coefficients_of(model: Model, captions: Captions) -> Coefficients:
    columns = captions.of_columns(model.schema)
    if model.equations:
        lines = Coefficients.of(model, columns * len(model.equations)).under(model.equations)
    else:
        lines = Coefficients.of(model, model.coefficient_captions(columns))
    return replace(lines, conditions=tuple(zero_notes(model, captions)))


def with_regression_table(
    model: Model, summary: Sequence[Part], term: str | None
) -> tuple[list[Part], list[Part]]:
    """The parts of a summary with the table before that of R's coefficients, and the words on one term."""
    tables = {part.name: part for part in summary if isinstance(part, ResultTable)}
    # A term that was asked for may get a note, which everybody sees.
    if "coefficients" not in tables or not (has_readers() or term):
        return list(summary), []
    captions = Captions.from_columns(model.variables)
    lines = coefficients_of(model, captions)
    fit = tables["fit"] if "fit" in tables and len(tables["fit"]) == 1 else None
    table = ResultTable(
        "regression",
        tables["coefficients"].title,
        tuple(lines.fields()),
        Layout.PAPER,
        note=runs_of(*_fit(model, fit, lines), *scale_note([model])),
        replaces=(
            "coefficients",
            "ratios",
            "residuals",
            "pseudo.r.squared",
            "correlations",
            *["fit"] * bool(fit),
        ),
    )
    if not _has_predictors(model):
        table = table.headed("term", "Parameter").headed("estimate", "Estimate")
    at = summary.index(tables["coefficients"])
    return [*summary[:at], table, *summary[at:]], list(_term_words(model, lines, captions, term))


def _fit(model: Model, fit: ResultTable | None, lines: Coefficients) -> Iterator[Piece]:
    """From whatever the kind shows in its own table of fit."""
    yield Italic("N"), f" = {model.n:,}"
    for name, share in list(model.pseudo_r_squared.items())[:1] if model.model_df else ():
        yield f"; {name} pseudo-", Italic("R"), f"² = {bounded(share, 3)}"
    for field in fit.shown if fit else ():
        value = field.values[0]
        if field.role is Role.TEXT:
            yield f"; {field.printed.lower()}: {value}"
            continue
        if (
            field.key in _IN_THE_TEST | _NOT_IN_A_PAPER
            or field.role is Role.LABEL
            or not math.isfinite(value)
        ):
            continue
        heading = (
            field.heading.published if isinstance(field.heading, heads.Head) else ((field.printed, False),)
        )
        yield "; ", *(Italic(text) if italic else text for text, italic in heading)
        yield f" = {_measure(field, value)}"
    is_tested = model.pseudo_r_squared or (fit and any(field.key == "statistic" for field in fit.shown))
    test = model.overall_test if is_tested and model.model_df and not model.is_perfect else None
    if test and not model.error_caveat and math.isfinite(test.statistic):
        yield "; " + f"{method_name(model)} " * (not test.is_f)
        yield apa_test(test)
    if len(lines.df) == 1 and not (test and test.df2 == lines.df[0]):
        yield "; each ", Italic("t"), f" has {df_text(lines.df[0])} ", Italic("df")
    yield "."


def _measure(field: Field, value: float) -> str:
    if field.role is Role.BOUNDED:
        return bounded(value, 3)
    if field.role is Role.COUNT:
        return df_text(value)
    return fixed(value, 1) if abs(value) >= 10 else number(value)


def _term_words(model: Model, lines: Coefficients, captions: Captions, term: str | None) -> Iterator[Part]:
    """Unless the user chooses, of the term that was entered last, which the others adjust."""
    names = list(model.names)
    if term and term not in names:
        yield Note(f"There is no coefficient “{term}” to write a sentence about.{suggestion(term, names)}")
        return
    # With no intercept, a mean far from zero would pass for a finding.
    if not (term or (_has_predictors(model) and model.model_df and model.schema.intercept)):
        return
    place = names.index(term) if term else int(model.slopes[-1])
    row = np.flatnonzero(np.isin(np.arange(len(lines.labels)), _headings(model), invert=True))[place]
    found = {key: float(values[row]) for key, values in lines.numbers.items()}
    if model.is_perfect or model.error_caveat or not math.isfinite(found["p.value"]):
        if term:
            yield Note(f"The test of {term} cannot be relied on, so there is no sentence about it.")
        return
    own = _term_of(model, place)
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
        f"In the model of {outcome}, the {subject} {caption}{_condition(model, place, captions)} was ",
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
            f"In the model of {model.outcome_caption}, {captions.of_term(model.schema, term)} as a "
            f"whole{held} was {'not ' * (test.p_value >= 1 - model.spec.level)}significant, "
            f"{'Wald ' * bool(model.link_scale)}",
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


def _has_predictors(model: Model) -> bool:
    """Its coefficients are those of a design, and not the parameters of a curve."""
    return isinstance(model, HasTerms) or list(model.names) == list(model.schema.names)


def _term_of(model: Model, place: int) -> Term | None:
    """None for an intercept, a threshold or a curve's parameter."""
    schema = model.schema
    if not _has_predictors(model):
        return None
    if isinstance(model, HasTerms):
        return next((term for term in schema.terms if place in model.coefficients_of(term)), None)
    return next((term for term in schema.terms if place in term.columns), None)


def _baseline(variable: Variable) -> str:
    if not variable.levels:
        return "at zero"
    return "averaged over" if variable.coding is Coding.SUM else f"at {variable.levels[variable.reference]}"


def _condition(model: Model, place: int, captions: Captions) -> str:
    """A coefficient within an interaction or a curve is not the whole of its variable's association."""
    schema = model.schema
    own = _term_of(model, place)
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
