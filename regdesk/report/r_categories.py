"""The coefficients as `summary(polr)` and `summary(multinom)` lay them out. Neither prints p-values."""

from regdesk.report.cells import labels_of
from regdesk.report.r_grid import escaped, matrix_lines, pad_left, pad_right, table_grid, text_width, widest
from regdesk.report.r_numbers import format_number, format_numbers, rounded
from regdesk.results.result import ResultTable

_POLR_DIGITS = 4
_POLR_COLUMNS = {"estimate": "Value", "std.error": "Std. Error", "statistic": "t value"}


def polr_lines(table: ResultTable) -> list[str]:
    names, slopes = labels_of(table), list(table["coef.type"]).count("coefficient")
    columns = {heading: list(map(float, table[key])) for key, heading in _POLR_COLUMNS.items()}
    lines = ["", "No coefficients"]
    if slopes:
        cells = [[heading, *format_numbers(each[:slopes], _POLR_DIGITS)] for heading, each in columns.items()]
        lines = ["", "Coefficients:", *table_grid(names[:slopes], cells)]
    # The thresholds are text, formatted together with the slopes, under headings set to the left.
    texts = format_numbers(rounded([value for each in columns.values() for value in each], _POLR_DIGITS))
    width, cells = widest(texts), []
    for place, heading in enumerate(columns):
        own = [pad_left(text, width) for text in texts[place * len(names) :][slopes : len(names)]]
        cells.append([pad_right(text, max(width, text_width(heading))) for text in (heading, *own)])
    return [*lines, "", "Intercepts:", *matrix_lines(list(map(escaped, names[slopes:])), cells)]


def multinom_lines(table: ResultTable) -> list[str]:
    categories = list(dict.fromkeys(table["y.level"]))
    terms, lines = labels_of(table)[: len(table) // len(categories)], []
    for key, title in (("estimate", "Coefficients:"), ("std.error", "Std. Errors:")):
        values = list(map(float, table[key]))
        cells = [[term, *format_numbers(values[place :: len(terms)])] for place, term in enumerate(terms)]
        lines += ["", title, *table_grid(categories, cells)]
    return lines


def polr_fit_lines(table: ResultTable) -> list[str]:
    missing = table["n.missing"][0]
    deleted = f"({missing} observation{'s' * (missing != 1)} deleted due to missingness)"
    return _deviance_lines(table, fewest_decimals=2) + [deleted] * bool(missing)


def multinom_fit_lines(table: ResultTable) -> list[str]:
    return _deviance_lines(table, fewest_decimals=0)


def _deviance_lines(table: ResultTable, fewest_decimals: int) -> list[str]:
    def shown(key: str) -> str:
        text = format_number(value := table[key][0])
        is_short = "e" not in text and len(text.partition(".")[2]) < fewest_decimals
        return f"{value:.{fewest_decimals}f}" if is_short else text

    return ["", f"Residual Deviance: {shown('deviance')} ", f"AIC: {shown('AIC')} "]
