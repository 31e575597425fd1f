"""R's `printCoefmat`, which lays out both coefficient and ANOVA tables, and the lines that end `summary`."""

import math
from collections.abc import Sequence

from regdesk.report.cells import gap_texts, labels_of, numbers_of
from regdesk.report.r_grid import pad_left, table_grid, widest
from regdesk.report.r_numbers import format_number, format_numbers, format_p_values, rounded, stars, zap_small
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.support.phrases import counted

_LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def coefficient_lines(table: ResultTable) -> list[str]:
    is_anova = table.layout is Layout.ANOVA
    digits = table.digits or (5 if is_anova else 4)
    test_digits = max(1, min(5, digits - 1))
    fields = [field for field in table.shown if field.role is not Role.LABEL]
    # lmerTest rounds each coefficient's df together with the estimates.
    together = [f for f in fields if f.role is Role.ESTIMATE or (f.role is Role.COUNT and not is_anova)]
    estimates = iter(_estimate_cells(together, digits))
    gaps = [""] * len(table) if is_anova else gap_texts(table)
    columns, p_values = [], []
    for field in fields:
        if field.role is Role.TEXT:
            columns.append([field.printed, *map(str, field.values)])
            continue
        values = numbers_of(field)
        if field.role is Role.P_VALUE:
            cells, p_values = format_p_values(values, test_digits, na=""), values
        elif field in together:
            cells = next(estimates)
        elif field.role is Role.STATISTIC:
            cells = format_numbers(rounded(values, test_digits), digits)
        else:
            zapped = is_anova and field.role is not Role.COUNT
            values = values if table.decimals is None else rounded(values, table.decimals)
            cells = format_numbers(zap_small(values, digits) if zapped else values, digits)
        # R pads before it blanks the gaps, so an unseen "NA" can widen a column.
        width = widest(cells)
        shown = [
            gap if math.isnan(value) else cell.rjust(width)
            for gap, value, cell in zip(gaps, values, cells, strict=True)
        ]
        columns.append([field.printed, *shown])
    starred = any(p_value < 0.1 for p_value in p_values)
    if starred:
        marks = [stars(p_value) or " " for p_value in p_values]
        width = widest(marks)
        columns.append(["", *(mark.ljust(width) for mark in marks)])
    return table_grid(labels_of(table), columns) + (["---", _LEGEND] if starred else [])


def _estimate_cells(fields: Sequence[Field], digits: int) -> list[list[str]]:
    """Estimates and their errors share one number of decimals and one width."""
    values = [value for field in fields for value in numbers_of(field)]
    smallest = min((abs(value) for value in values if value and math.isfinite(value)), default=1.0)
    cells = format_numbers(rounded(values, max(1, digits - 1 - math.floor(math.log10(smallest)))), digits)
    width = widest(cells)
    cells = [cell.rjust(width) for cell in cells]
    rows = len(values) // max(len(fields), 1)
    return [cells[index * rows : (index + 1) * rows] for index in range(len(fields))]


def model_fit_lines(table: ResultTable) -> list[str]:
    fit = {field.key: field.values[0] for field in table.fields}

    def short(key: str) -> str:
        return f"{fit[key]:5.4g}" if math.isfinite(fit[key]) else f"{format_number(fit[key], na='NaN'):>5}"

    sigma = format_number(float(f"{fit['sigma']:.4g}"), na="NaN")
    lines = [f"Residual standard error: {sigma} on {fit['df.residual']} degrees of freedom"]
    lines += _deleted_lines(fit["n.missing"])
    if fit.get("df"):
        lines += [
            f"Multiple R-squared:  {short('r.squared')},\tAdjusted R-squared:  {short('adj.r.squared')} ",
            f"F-statistic: {short('statistic')} on {fit['df']} and {fit['df.denominator']} DF,  "
            f"p-value: {format_p_values([fit['p.value']], 4)[0]}",
        ]
    return [*lines, ""]


def _deleted_lines(count: int) -> list[str]:
    return [f"  ({counted(count, 'observation').replace(',', '')} deleted due to missingness)"] * bool(count)


def deviance_lines(table: ResultTable) -> list[str]:
    fit = {field.key: field.values[0] for field in table.fields}
    family = fit["family"] + (f"({format_number(round(fit['theta'], 4), 15)})" if "theta" in fit else "")
    deviances = format_numbers([fit["null.deviance"], fit["deviance"]], 5, na="NaN")
    counts = [str(fit["df.null"]), str(fit["df.residual"])]
    lines = [
        "",
        f"(Dispersion parameter for {family} family taken to be "
        f"{format_number(fit['dispersion'], na='NaN')})",
        "",
        *(
            f"{name:>8} deviance: {pad_left(deviance, widest(deviances))}  on "
            f"{pad_left(count, widest(counts))}  degrees of freedom"
            for name, deviance, count in zip(("Null", "Residual"), deviances, counts, strict=True)
        ),
        *_deleted_lines(fit["n.missing"]),
        f"AIC: {format_number(fit['AIC'], 5)}",
        "",
        f"Number of Fisher Scoring iterations: {fit['iterations']}",
        "",
    ]
    return lines + (_theta_lines(fit["theta"], fit["SE.theta"], fit["logLik"]) if "theta" in fit else [])


def _theta_lines(theta: float, error: float, log_likelihood: float) -> list[str]:
    decimals = max(2 - math.floor(math.log10(error)), 0) if math.isfinite(error) else 2

    def shown(value: float) -> str:
        """R's `format(value, nsmall = decimals)`."""
        text = format_number(value)
        return text if "e" in text or len(text.partition(".")[2]) >= decimals else f"{value:.{decimals}f}"

    return [
        "",
        f"              Theta:  {shown(round(theta, decimals))} ",
        f"          Std. Err.:  {shown(round(error, decimals))} ",
        "",
        f" 2 x log-likelihood:  {shown(round(2 * log_likelihood, 3))} ",
    ]
