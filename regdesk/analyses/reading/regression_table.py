"""A model's coefficients as a paper reports them: one table with its fit in the note, and a sentence."""

import math
from collections.abc import Iterator, Sequence

from regdesk.analyses.coefficients.coefficient_lines import Coefficients, coefficients_of
from regdesk.analyses.reading.term_sentence import term_words
from regdesk.formula.captions import Captions
from regdesk.models.few_groups import has_few_groups
from regdesk.models.model import Model
from regdesk.models.parts import scale_text
from regdesk.models.significance import method_name
from regdesk.models.term_coefficients import has_predictors
from regdesk.results import heads
from regdesk.results.audience import has_readers
from regdesk.results.digits import fixed
from regdesk.results.result import Field, Layout, Part, ResultTable, Role
from regdesk.results.wording import (
    Italic,
    Piece,
    apa_test,
    bounded,
    df_text,
    number,
    runs_of,
)

_IN_THE_TEST = {"statistic", "p.value", "df", "df.residual", "df.denominator"}
_NOT_IN_A_PAPER = {"nobs", "REMLcrit", "null.deviance", "deviance", "SE.theta"}


def with_regression_table(
    model: Model, summary: Sequence[Part], term: str | None
) -> tuple[list[Part], list[Part]]:
    """The parts of a summary with the table before that of R's coefficients, and the words on its terms."""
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
        note=runs_of(*_fit(model, fit, lines), *([f" {scale_text(model)}"] if model.link_scale else [])),
        replaces=(
            "coefficients",
            "few.groups",
            "ratios",
            "residuals",
            "pseudo.r.squared",
            "correlations",
            *["fit"] * bool(fit),
        ),
    )
    if not has_predictors(model):
        table = table.headed("term", "Parameter").headed("estimate", "Estimate")
    at = summary.index(tables["coefficients"])
    return [*summary[:at], table, *summary[at:]], list(term_words(model, lines, captions, term))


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
    if lines.share_df and not (test and test.df2 == lines.df[0]):
        yield "; each ", Italic("t"), f" has {df_text(lines.df[0])} ", Italic("df")
    yield "."
    if has_few_groups(model):
        yield " With few groups, standard errors are enlarged and tests use ", Italic("t"), ", so "
        yield Italic("p"), "-values are larger than glmer's."


def _measure(field: Field, value: float) -> str:
    if field.role is Role.BOUNDED:
        return bounded(value, 3)
    if field.role is Role.COUNT:
        return df_text(value)
    return fixed(value, 1) if abs(value) >= 10 else number(value)
