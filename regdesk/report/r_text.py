"""A Result as R's console would show it."""

import textwrap
from collections.abc import Callable

from regdesk.report.cells import first_rows, gap_texts, is_textual, labels_of, numbers_of
from regdesk.report.r_categories import multinom_fit_lines, multinom_lines, polr_fit_lines, polr_lines
from regdesk.report.r_coefficients import coefficient_lines, deviance_lines, model_fit_lines
from regdesk.report.r_grid import CONSOLE_WIDTH, table_grid, vector_lines
from regdesk.report.r_mixed import fixed_correlation_lines, mixed_fit_lines, random_effect_lines
from regdesk.report.r_numbers import format_numbers, format_p_values, rounded, zap_small
from regdesk.report.r_tibble import tibble_lines
from regdesk.results.result import (
    Field,
    Layout,
    Note,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
    Sentence,
    Verbatim,
)

_MOST_CODE_LINES = 14


def _cells(field: Field, table: ResultTable) -> list[str]:
    if is_textual(field):
        return ["<NA>" if value is None else str(value) for value in field.values]
    values = numbers_of(field)
    if field.role is Role.COUNT:
        return (
            format_numbers(values, table.digits or 15)
            if any(value % 1 > 0 for value in values)
            else _whole(values)
        )
    if field.role is Role.P_VALUE and table.layout is Layout.FRAME:
        return format_p_values(values, min(table.digits or 4, 4))
    if table.layout is Layout.MIXED_UNITS and field.role is Role.P_VALUE:
        return [format_p_values([value], table.digits or 4, na="")[0] for value in values]
    if table.layout is Layout.MIXED_UNITS:
        return [format_numbers([value], table.digits or 7, na="", scipen=4)[0] for value in values]
    cells = format_numbers(
        values if table.decimals is None else rounded(values, table.decimals), table.digits or 7
    )
    return [gap if cell == "NA" else cell for gap, cell in zip(gap_texts(table), cells, strict=True)]


def _whole(values: list[float]) -> list[str]:
    return [f"{value:.0f}".replace("nan", "NA") for value in values]


def _grid_lines(table: ResultTable) -> list[str]:
    fields = [field for field in table.shown if field.role is not Role.LABEL]
    return table_grid(labels_of(table), [[field.printed, *_cells(field, table)] for field in fields])


def _vector_lines(table: ResultTable) -> list[str]:
    return vector_lines(labels_of(table), _cells(table.shown[1], table))


def _quartile_lines(table: ResultTable) -> list[str]:
    digits = table.digits or 7
    return vector_lines(
        labels_of(table), format_numbers(zap_small(numbers_of(table.shown[1]), digits + 1), digits), table.gap
    )


_LAYOUTS: dict[Layout, Callable[[ResultTable], list[str]]] = {
    Layout.FRAME: _grid_lines,
    Layout.MATRIX: _grid_lines,
    Layout.MIXED_UNITS: _grid_lines,
    Layout.TIBBLE: tibble_lines,
    Layout.VECTOR: _vector_lines,
    Layout.QUARTILES: _quartile_lines,
    Layout.COEFFICIENTS: coefficient_lines,
    Layout.ANOVA: coefficient_lines,
    Layout.DEVIANCES: deviance_lines,
    Layout.MODEL_FIT: model_fit_lines,
    Layout.MIXED_FIT: mixed_fit_lines,
    Layout.RANDOM_EFFECTS: random_effect_lines,
    Layout.FIXED_CORRELATIONS: fixed_correlation_lines,
    Layout.POLR: polr_lines,
    Layout.POLR_FIT: polr_fit_lines,
    Layout.MULTINOM: multinom_lines,
    Layout.MULTINOM_FIT: multinom_fit_lines,
}


def table_lines(table: ResultTable) -> list[str]:
    if table.layout in (Layout.HIDDEN, Layout.PAPER):
        return []
    shown = first_rows(table)
    omitted = [f" [ {len(table) - len(shown):,} more rows are not shown ]"] if len(shown) < len(table) else []
    return _LAYOUTS[table.layout](shown) + omitted


def prompted(lines: list[str]) -> list[str]:
    return [f"{'+' if line[:1] in ' })' else '>'} {line}" for line in lines]


def _call_lines(code: str) -> list[str]:
    lines = code.split("\n")
    if len(lines) > _MOST_CODE_LINES + 1:
        lines[_MOST_CODE_LINES:] = [
            f"  # ... {len(lines) - _MOST_CODE_LINES:,} more lines in the exported R script"
        ]
    return prompted(lines)


def console_lines(part: Part) -> list[str]:
    """What R would show for this part; nothing for words and plots."""
    match part:
        case RCall(code):
            return _call_lines(code)
        case Verbatim(text):
            return text.split("\n")
        case ResultTable():
            return table_lines(part)
    return []


def words_of(part: Part) -> str:
    """The plain text of a note, reading or sentence; empty for other parts."""
    match part:
        case Note(text):
            return f"Note: {text}"
        case Reading(text):
            return text
        case Sentence(runs):
            return "".join(text for text, _ in runs)
    return ""


def result_text(result: Result, words: tuple[type, ...] = (Note, Reading, Sentence)) -> str:
    """R's text, with the chosen kinds of words set apart as comments."""
    lines: list[str] = []
    for part in result.parts:
        lines += console_lines(part)
        if isinstance(part, words):
            lines += textwrap.wrap(
                words_of(part), CONSOLE_WIDTH, initial_indent="# ", subsequent_indent="#   "
            )
    return "".join(f"{line}\n" for line in lines)
