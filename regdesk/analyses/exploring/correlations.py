"""The correlation of every pair of variables, with tests and a heat map."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.analysis import Analysis
from regdesk.analyses.exploring.columns import (
    included_numbers,
    score_notes,
    scores_code,
    strongest_pair,
    tendency,
)
from regdesk.analyses.exploring.correlation_table import stars, triangle_table
from regdesk.analyses.options import NUMBERS, Choice, VariableChoices
from regdesk.data.column import Column, Kind
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats, ratio
from regdesk.engine.correlation import pearson, spearman
from regdesk.engine.distributions import t_p_value
from regdesk.formula.syntax import Name
from regdesk.results import heads
from regdesk.results.plots import Axis, Heat, Link, Plot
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
)
from regdesk.results.wording import Italic, apa_p, bounded, sentence, short_of_one
from regdesk.support.phrases import counted, listed
from regdesk.support.records import dataclass
from regdesk.support.sharing import cached_property

_MOST_VARIABLES = 500
_MOST_LABELLED = 30
_MOST_PRINTED = 100


@dataclass(frozen=True, eq=False)
class _Matrix:
    names: tuple[str, ...]
    method: str
    r: Floats
    n: Floats

    @cached_property
    def t(self) -> Floats:
        return ratio(self.r * np.sqrt(np.where(self.n > 2, self.n - 2, np.nan)), np.sqrt(1 - self.r**2))

    @cached_property
    def p(self) -> Floats:
        return t_p_value(self.t, self.n - 2)


def compute(table: Table, variables: Sequence[Column], method: str) -> Result:
    variables = list(dict.fromkeys(variables))
    numbers = included_numbers(table, variables, _MOST_VARIABLES, "correlations")
    names = tuple(column.name for column in variables)
    matrix = _Matrix(names, method, *(spearman if method == "spearman" else pearson)(numbers))
    ordinal = [column for column in variables if column.is_text]
    data = scores_code(table, variables, ordinal)
    if any(column.kind is Kind.DATE for column in variables):
        data = f"data.matrix({data})"
    pairwise = ', use = "pairwise"' if matrix.n.min() < len(numbers[0]) else ""
    ranked = ', method = "spearman"' if method == "spearman" else ""
    title = f"Means, standard deviations and {method.title()} correlations"
    is_short = 1 < len(names) <= _MOST_LABELLED
    triangle = [triangle_table(title, variables, numbers, matrix.r, matrix.p, matrix.n)] if is_short else []
    heat_map = _heat_map(matrix)
    parts = [
        RCall(f"round(cor({data}{pairwise}{ranked}), 3)")
        if len(names) <= _MOST_PRINTED
        else Note(f"With more than {_MOST_PRINTED} variables, the matrix is drawn but not printed."),
        *triangle,
        _matrix_table(matrix),
        heat_map,
        *score_notes(ordinal),
        *_notes(matrix),
        *_words(matrix),
        RCall(f"correlation_tests({data}{ranked})"),
        _pairs_table(matrix),
    ]
    return Result(f"{method.title()} correlations", parts).with_details([heat_map] * is_short)


def _matrix_table(matrix: _Matrix) -> ResultTable:
    label = "term"
    while label in matrix.names:
        label = f".{label}"
    columns = (Field(name, name, r, Role.BOUNDED) for name, r in zip(matrix.names, matrix.r, strict=True))
    fields = (Field(label, heads.head("", "Variable"), matrix.names, Role.LABEL), *columns)
    layout = Layout.MATRIX if len(matrix.names) <= _MOST_PRINTED else Layout.HIDDEN
    return ResultTable("matrix", f"{matrix.method.title()} correlations", fields, layout, decimals=3)


def _pairs_table(matrix: _Matrix) -> ResultTable:
    pairs = np.triu_indices(len(matrix.names), 1)
    first, second = ([matrix.names[index] for index in side.tolist()] for side in pairs)
    fields = (
        Field("pair", "", [f"{x}, {y}" for x, y in zip(first, second, strict=True)], Role.LABEL),
        Field("x", None, first, Role.TEXT),
        Field("y", None, second, Role.TEXT),
        Field("estimate", heads.R, matrix.r[pairs], Role.BOUNDED),
        Field("n", heads.N, matrix.n[pairs], Role.COUNT),
        Field("statistic", heads.T_VALUE, matrix.t[pairs], Role.STATISTIC),
        Field("p.value", heads.PR_T, matrix.p[pairs], Role.P_VALUE),
    )
    return ResultTable("pairs", "Tests of the correlations", fields, Layout.COEFFICIENTS, decimals=3)


def _heat_map(matrix: _Matrix) -> Plot:
    texts = {}
    if len(matrix.names) <= _MOST_LABELLED:
        for i, j in np.ndindex(matrix.r.shape):
            r = float(matrix.r[i, j])
            texts[i, j] = (
                "NA" if np.isnan(r) else "1" if i == j else bounded(r) + stars(float(matrix.p[i, j]))
            )
    axis = Axis(categories=matrix.names)
    key = " (* p < .05, ** p < .01, *** p < .001)" if texts else ""
    return Plot(
        f"{matrix.method.title()} correlations{key}",
        axis,
        axis,
        (Heat(matrix.r, texts, Link("scatter", {}), matrix.names),),
    )


def _notes(matrix: _Matrix) -> Iterator[Note]:
    counts = matrix.n[np.triu_indices(len(matrix.names), 1)]
    if counts.min() < counts.max():
        yield Note(
            f"Each pair uses its own complete rows: {counts.min():,.0f} to {counts.max():,.0f}.",
            published="Each pair uses its own complete rows.",
        )
    constant = np.isnan(matrix.r.diagonal())
    if constant.any():
        names = [matrix.names[index] for index in np.flatnonzero(constant)]
        yield Note(f"A variable that does not vary has no correlation (NA): {listed(names)}.")
    if np.isnan(matrix.r[np.ix_(~constant, ~constant)]).any():
        yield Note("A pair is NA where either variable does not vary in the rows that have both.")


def _words(matrix: _Matrix) -> Iterator[Part]:
    pair = strongest_pair(np.where(matrix.n > 2, matrix.r, np.nan))
    if pair is None:
        return
    (y, x), r = (matrix.names[index] for index in pair), matrix.r[pair]
    tested = matrix.p[np.triu_indices(len(matrix.names), 1)]
    several = len(tested) > 1
    text = (
        f"The {'strongest ' * several}correlation is {short_of_one(r, 3)}, between {y} and {x}: "
        f"{tendency(r, x, y)}."
    )
    if several:
        text += (
            f" Of {counted(len(tested), 'pair')}, {int((tested < 0.05).sum()):,} reached p < 0.05; "
            "with no true correlations, one in twenty would."
        )
    elif tested[0] >= 0.05:
        text += " The data are compatible with a correlation of zero."
    yield Reading(f"{text} A correlation holds no other variable constant, and does not show a cause.")
    yield _sentence(matrix.method, y, x, r, matrix.n[pair], matrix.p[pair])


def _sentence(method: str, y: str, x: str, r: float, n: float, p_value: float) -> Sentence:
    return sentence(
        f"The {'Spearman ' * (method == 'spearman')}correlation of {y} with {x} was ",
        Italic("r"),
        f"({n - 2:.0f}) = {bounded(r)}, ",
        apa_p(p_value),
        ".",
    )


def about_outcome(result: Result, method: str, outcomes: Sequence[str]) -> Result:
    """For a report, with the sentence on the strongest correlation of the first outcome that it has."""
    if (pairs := result.tables.get("pairs")) is None:
        return result
    rows = list(zip(*(pairs[key] for key in ("x", "y", "estimate", "n", "p.value")), strict=True))
    for outcome in outcomes:
        if own := [row for row in rows if outcome in row[:2] and np.isfinite(row[-1])]:
            x, y, *test = max(own, key=lambda row: abs(row[2]))
            first, second = (
                str(result.terms.variables.of(Name(each))) for each in (outcome, y if x == outcome else x)
            )
            said = _sentence(method, first, second, *test)
            return replace(
                result, parts=[said if isinstance(each, Sentence) else each for each in result.parts]
            )
    return result


ANALYSIS = Analysis(
    "correlations",
    "Correlations",
    "How closely each pair of variables rises and falls together. Click a cell of the heat map to plot it.",
    "Analyse/Explore the data",
    110,
    (
        VariableChoices("variables", "Variables", kinds=(*NUMBERS, Kind.ORDINAL), ticked=_MOST_LABELLED),
        Choice(
            "method",
            "Method",
            choices=(("pearson", "Pearson: straight-line association"), ("spearman", "Spearman: of ranks")),
        ),
    ),
    compute,
)
