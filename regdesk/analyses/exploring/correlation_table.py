"""Correlations as a paper reports them: the lower triangle, with means, standard deviations and stars."""

from collections.abc import Sequence

import numpy as np

from regdesk.data.column import Column, Kind
from regdesk.engine.arrays import Floats
from regdesk.engine.correlation import mean_and_sd
from regdesk.formula.captions import Captions
from regdesk.results import heads
from regdesk.results.result import Field, Layout, ResultTable, Role
from regdesk.results.wording import Italic, runs_of

_STAR_LIMITS = (0.05, 0.01, 0.001)


def stars(p_value: float) -> str:
    return "*" * sum(p_value < limit for limit in _STAR_LIMITS)


def triangle_table(
    title: str, variables: Sequence[Column], numbers: Sequence[Floats], r: Floats, p: Floats, n: Floats
) -> ResultTable:
    captions, count = Captions.from_columns(variables), len(variables)
    labels = [f"{place}. {captions.of_variable(column)}" for place, column in enumerate(variables, 1)]
    known = [values[np.isfinite(values)] for values in numbers]
    means, deviations = np.array(
        [
            mean_and_sd(values) if len(values) > 1 and column.kind is not Kind.DATE else (np.nan, np.nan)
            for column, values in zip(variables, known, strict=True)
        ]
    ).T
    counts = n[np.tril_indices(count, -1)]
    fields = [Field("term", "Variable", labels, Role.LABEL, labels)]
    if counts.min() < counts.max():
        fields.append(Field("n", heads.N, list(map(len, known)), Role.COUNT))
    fields += [Field("mean", heads.head("", "*M*"), means), Field("sd", heads.head("", "*SD*"), deviations)]
    for place in range(count - 1):
        below = np.arange(count) > place
        marks = [stars(value) for value in np.where(below, p[:, place], 1.0).tolist()]
        values = np.where(below, r[:, place], np.nan)
        fields.append(Field(f"r{place + 1}", str(place + 1), values, Role.BOUNDED, marks=marks))
    sizes = f"{counts.min():,.0f}" + f" to {counts.max():,.0f}" * bool(counts.min() < counts.max())
    key = [
        (f" {'*' * place}", Italic("p"), f" < {str(limit)[1:]}.")
        for place, limit in enumerate(_STAR_LIMITS, 1)
    ]
    note = runs_of(Italic("N"), f" = {sizes}. Tests are two-tailed.", *key)
    return ResultTable(
        "triangle", title, tuple(fields), Layout.PAPER, decimals=2, note=note, replaces=("matrix", "pairs")
    )
