"""Finding each number of a result in its own row and column of what R printed, whatever R's layout.

R's values are recorded as grids. A column of ours is looked for by name among their columns, their rows, and
like-named columns set end to end. Its rows are found by their labels, and by position only where R has none
of those. When a call is rewritten, at most `R_NAMES` needs to learn R's word for a column.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from regdesk.report.cells import is_textual, numbers_of
from regdesk.results.result import Layout, Role

# By a field's key, what R may call it, besides that key and the field's heading.
R_NAMES = {
    "estimate": ("Estimate", "fit", "cor", "rate"),
    "std.error": ("Std. Error",),
    "model.std.error": ("Std. Error",),
    "statistic": ("F", "t value"),
    "p.value": ("p", "Pr(>|t|)", "Pr(>F)"),
    "df": ("df1",),
    "df1": ("Df",),
    "df2": ("Res.Df",),
    "conf.low": ("lwr",),
    "conf.high": ("upr",),
    "r.squared": ("R2",),
    "adj.r.squared": ("adjusted",),
    "pseudo.r.squared": ("category_r_squared",),
    "value": ("variance_shares",),
    "noise.columns": ("k",),
    "null.q95": ("Null.95",),
}
# What only the publication table shows.
_NOT_IN_SUMMARY = {
    Layout.MODEL_FIT: ("nobs",),
    Layout.MIXED_FIT: ("nobs", "r.squared.marginal", "r.squared.conditional", "icc"),
    **dict.fromkeys((Layout.POLR, Layout.MULTINOM), ("p.value",)),
    **dict.fromkeys((Layout.POLR_FIT, Layout.MULTINOM_FIT), ("nobs", "BIC")),
}


@dataclass(frozen=True)
class RColumn:
    names: frozenset
    rows: tuple
    """For each row, the set of texts that name it."""
    values: tuple
    """Numbers, or the texts that the call made of them."""


def _plain(name):
    """R mangles the names of a data frame's columns."""
    return re.sub(r"[\W_]+", "", _label(name)).casefold()


def _label(text):
    """The script puts `model_` or `column_` before a name that R cannot use, and `.common` after a refit."""
    return re.sub(r"model_|column_|`|\.common`?$|\\n?|\n", "", str(text))


def columns_of(grids):
    columns, alike = [], defaultdict(list)
    for grid in grids:
        is_data = "rstudent" in grid["names"] or "dfbetas" in grid["context"]
        context, typed = grid["context"], list(zip(grid["columns"], grid["is_number"], strict=True))
        values = [list(map(_number, cells)) if is_number else cells for cells, is_number in typed]
        named = list(zip(grid["names"], values, strict=True))
        texts = [cells for cells, is_number in typed if not is_number]
        # With frequencies, R calls the copies of row 3 “3.1”, “3.2” and so on.
        row_names = [re.sub(r"^(\d+)\.\d+$", r"\1", name) if is_data else name for name in grid["rows"]]
        lines = zip(row_names, *texts, strict=True)
        rows = tuple(frozenset(map(_label, [name] * bool(name) + others)) for name, *others in lines)
        across = tuple(frozenset([_label(name)]) for name, _ in named)
        lines = [(name, rows, cells) for name, cells in named]
        lines += [
            (name, across, [cells[i] for _, cells in named]) for i, name in enumerate(grid["rows"]) if name
        ]
        for name, labels, cells in lines:
            names = frozenset(_plain(owner + name) for owner in ("", *context))
            columns.append(RColumn(names, labels, tuple(cells)))
            owners = frozenset(map(_label, context))
            alike[_plain(name)] += [(label | owners, cell) for label, cell in zip(labels, cells, strict=True)]
        if "Res.Df" in grid["names"] and len(rows) == 2:
            # A test of two models stands in the second row.
            columns += [RColumn(frozenset([_plain(n)]), rows[1:], (cells[1],)) for n, cells in named]
    return columns + [
        RColumn(frozenset([n]), *zip(*cells, strict=True)) for n, cells in alike.items() if cells
    ]


def _names(field):
    """A key such as `M1.std.error` is a model's name and then a key."""
    names = {field.key, field.printed}
    for key, others in R_NAMES.items():
        if field.key == key or field.key.endswith(f".{key}"):
            owner = field.key.removesuffix(key)
            names |= {start + owner + other for other in others for start in ("", "X")}
    return set(map(_plain, names))


def _row_labels(table):
    naming = [field.values for field in table.shown if is_textual(field)]
    if table.rows is not None:
        naming = [table.rows + 1]
    return [frozenset(_label(values[row]) for values in naming) for row in range(len(table))]


def _aligned(labels, column):
    """R's cell for each of our rows, or None. Rows that are labelled alike are paired in order."""
    known = frozenset().union(*column.rows)
    ours = defaultdict(list)
    for row, label in enumerate(labels):
        ours[label & known].append(row)
    cells = [None] * len(labels)
    for label, rows in ours.items():
        theirs = [cell for texts, cell in zip(column.rows, column.values, strict=True) if label <= texts]
        if len(theirs) == len(rows):
            for row, cell in zip(rows, theirs, strict=True):
                cells[row] = cell
    return cells


def _number(cell):
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def _rounding(table, cells, theirs):
    """Half a unit of the last place, where the call rounds this column at least as finely as we show it."""
    known = theirs[np.isfinite(theirs)]
    if any(isinstance(cell, str) for cell in cells):
        return 5.1e-4 * np.abs(theirs)
    for decimals in range(table.decimals or 3, 7):
        if all(round(x, decimals) == x for x in known.tolist()):
            return 0.51 * 10.0**-decimals
    return 0


def _wrong_rows(table, field, cells, margin, precision):
    ours, theirs = np.array(numbers_of(field)), np.array([_number(cell) for cell in cells])
    sizes = np.abs(ours[np.isfinite(ours)])
    # What is really zero comes out as rounding noise, small beside the rest of its column.
    noise = 1e-3 * precision * (1e-3 if field.role is Role.P_VALUE else max(sizes.max(initial=0), 1e-3))
    relative = precision * (100 if field.role is Role.P_VALUE else 1)
    with np.errstate(invalid="ignore"):
        allowed = relative * np.abs(ours) + noise + margin + _rounding(table, cells, theirs)
        agrees = (np.abs(ours - theirs) <= allowed) | (ours == theirs) | np.isnan(ours) | np.isinf(margin)
    return [(int(row), float(ours[row]), cells[row]) for row in np.flatnonzero(~agrees)]


def compared_fields(table):
    """R shows a row's number as its name."""
    return [
        field
        for field in ([] if table.layout in (Layout.HIDDEN, Layout.PAPER) else table.shown)
        if not (is_textual(field) or field.key in ("row", *_NOT_IN_SUMMARY.get(table.layout, ())))
    ]


def disagreements(table, columns, margins=None, precision=1e-6):
    """For each column that R does not match: its key, and (row, our number, R's) for its wrong rows.

    `margins` gives, by key, how much further apart resampled figures may be.
    """
    labels, found = _row_labels(table), {}
    for field in compared_fields(table):
        names, margin = _names(field), (margins or {}).get(field.key, 0)
        candidates = [_aligned(labels, column) for column in columns if column.names & names]
        attempts = [
            _wrong_rows(table, field, cells, margin, precision)
            for cells in [*candidates, [None] * len(table)]
        ]
        if wrong := min(attempts, key=len):
            found[field.key] = wrong
    return found
