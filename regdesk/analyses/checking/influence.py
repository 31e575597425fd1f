"""Which rows are unusual, and how much each pulls on the fit."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import Flag, ModelChoice, Number
from regdesk.data.table import Table
from regdesk.engine import influence
from regdesk.engine.arrays import Floats, Ints
from regdesk.models.diagnostics import DIAGNOSTICS
from regdesk.models.linear.model import LinearModel
from regdesk.models.notes import named_rows
from regdesk.models.parts import estimable_names, first_cases
from regdesk.models.projection import ProjectionModel
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.r_layout import r_positions
from regdesk.results.result import (
    Field,
    Layout,
    Note,
    Offer,
    Part,
    RCall,
    Reading,
    Result,
    ResultTable,
    Role,
    SelectRows,
)
from regdesk.results.wording import number
from regdesk.support.phrases import counted

_MARKS = np.array(["", "R", "L", "R L", "C", "R C", "L C", "R L C"], dtype=object)
_DIGITS = 3


class _OnDemand(Sequence[Any]):
    """A column that only JSON reads, and that is costly for every row of a large table."""

    def __init__(self, make: Callable[[], Floats], line: int) -> None:
        self._make, self._line = make, line

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self._make()[self._line], dtype=dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        return self._make()[self._line][index]

    def __len__(self) -> int:
        return len(self._make()[self._line])


def compute(table: Table, model: ProjectionModel, most_rows: int, dfbetas: bool) -> Result:
    require_residuals(model, "judge rows by")
    studentised = model.studentised_residuals
    # What is undefined belongs to the most extreme rows, so it ranks first.
    extremes = (studentised if model.df > 1 else np.zeros(model.n), model.leverage, model.cooks_distance)
    sizes = [np.where(np.isnan(values), np.inf, np.abs(values)) for values in extremes]
    limits = (2, 2 * model.rank / model.n, 4 / model.n)
    marks = np.sum(
        [(size > limit) << bit for bit, (size, limit) in enumerate(zip(sizes, limits, strict=True))], 0
    )
    marks[model.leverage == 1] = 2
    unusual = np.flatnonzero(marks * first_cases(model))
    places = _most_unusual(unusual, sizes, most_rows)
    parts: list[Part] = [_every_row(model, studentised)]
    if len(places):
        moves = influence.dfbetas(
            model.basis(places), model.deletion_residuals[places], model.leverage[places]
        )
        parts += _listing(model, places, studentised, marks)
        parts += _dfbetas_listing(model, places, moves) if dfbetas else []
        parts += _notes(model, len(places), len(unusual), limits)
        parts.append(Reading(_reading(model, places, moves)))
        parts.append(
            Offer(f"Select the {counted(len(places), 'listed row')}", SelectRows(model.rows[places]))
        )
    else:
        parts.append(Note("No row is unusual in its residual, its leverage or its Cook's distance."))
    return Result(f"Unusual rows in {model.name}", [*parts, DIAGNOSTICS["leverage"].plot(model)])


def _most_unusual(unusual: Ints, sizes: list[Floats], most: int) -> Ints:
    """The worst by each measure in turn, so that none crowds out the others; by falling Cook's distance."""
    if len(unusual) > most:
        rankings = []
        for size in reversed(sizes):
            worst = unusual[np.argpartition(-size[unusual], most)[:most]]
            rankings.append(worst[np.argsort(-size[worst])])
        unusual = np.array(list(dict.fromkeys(np.column_stack(rankings).ravel().tolist()))[:most])
    return unusual[np.argsort(-sizes[-1][unusual], kind="stable")]


def _identity(model: ProjectionModel, places: Ints | slice) -> Iterator[Field]:
    rows, labels = model.rows[places], model.table.label_column
    yield Field("row", heads.ROW, rows + 1, Role.COUNT)
    if labels is not None:
        yield Field("label", labels.name, np.array([*labels.levels, None])[labels.data[rows]], Role.TEXT)


def _measures(model: ProjectionModel, places: Ints | slice, studentised: Floats) -> list[Field]:
    hat = model.leverage[places]
    return [
        *_identity(model, places),
        Field(".fitted", None, model.fitted[places]),
        Field(".resid", heads.word("residual"), model.residuals[places]),
        Field(".std.resid", None, model.standardised_pearson[places]),
        Field(".stud.resid", heads.RSTUDENT, studentised[places], unit_free=True),
        Field(".hat", heads.word("leverage"), hat, unit_free=True),
        Field(".cooksd", heads.head("cooks.d", "Cook's *D*"), model.cooks_distance[places], unit_free=True),
        Field(
            ".dffits",
            heads.head("dffits", "DFFITS"),
            influence.dffits(model.deletion_residuals[places], hat),
            unit_free=True,
        ),
    ]


def _every_row(model: ProjectionModel, studentised: Floats) -> ResultTable:
    moves = cache(lambda: influence.dfbetas(model.basis(), model.deletion_residuals, model.leverage))
    names = estimable_names(model)
    fields = (
        *_measures(model, slice(None), studentised),
        *(Field(f"dfbetas.{name}", None, _OnDemand(moves, line)) for line, name in enumerate(names)),
    )
    return ResultTable("rows", "Influence of every row", fields, Layout.HIDDEN)


def _picked_code(places: Ints) -> str:
    return f"[{r_positions(places.tolist())}, , drop = FALSE]"


def _listing(model: ProjectionModel, places: Ints, studentised: Floats, marks: Ints) -> list[Part]:
    function = "influence_table" if isinstance(model, LinearModel) else "glm_influence_table"
    code = f"print({function}({model_name(model)}){_picked_code(places)}, digits = {_DIGITS})"
    fields = (
        *_measures(model, places, studentised),
        Field("why", heads.head("why", "Marked for"), _MARKS[marks[places]], Role.TEXT),
    )
    return [
        RCall(code),
        ResultTable("unusual", "Unusual rows", fields, digits=_DIGITS, rows=model.rows[places]),
    ]


def _dfbetas_listing(model: ProjectionModel, places: Ints, moves: Floats) -> list[Part]:
    columns = (
        Field(f"dfbetas.{name}", name, line, unit_free=True)
        for name, line in zip(estimable_names(model), moves, strict=True)
    )
    fields = (*_identity(model, places), *columns)
    title = "DFBETAS: standard errors by which each row moves each coefficient"
    function = "dfbetas" if isinstance(model, LinearModel) else "glm_dfbetas"
    return [
        RCall(f"round({function}({model_name(model)}){_picked_code(places)}, {_DIGITS})"),
        ResultTable("dfbetas", title, fields, decimals=_DIGITS, rows=model.rows[places]),
    ]


def _notes(model: ProjectionModel, shown: int, unusual: int, limits: tuple[float, ...]) -> Iterator[Note]:
    part = f" The {shown:,} most unusual are listed." if shown < unusual else ""
    yield Note(
        f"Marked: {unusual:,} of {counted(int(first_cases(model).sum()), 'row')}.{part} R: studentised "
        f"residual beyond ±2. L: leverage above 2p/n = {number(limits[1])}. C: Cook's distance above 4/n = "
        f"{number(limits[2])}."
    )
    if not isinstance(model, LinearModel):
        yield Note(
            "The residual is observed minus fitted. The other measures take one step towards the fit "
            "without the row, and can understate a strong pull."
            + advice(" To see it exactly, fit again without the row.")
        )
    if len(alone := np.flatnonzero(model.leverage == 1)):
        yield Note(
            f"Leverage is 1 in {named_rows(model, alone)}. The fit must pass through such a row, as when it "
            "is alone in its group, so its other measures are undefined (NA)."
        )
    if model.df == 1 and isinstance(model, LinearModel):
        yield Note("With one residual degree of freedom, studentised residuals are undefined (NA).")


def _reading(model: ProjectionModel, places: Ints, moves: Floats) -> str:
    usual = (
        "About one row in ten is"
        if isinstance(model, LinearModel)
        else "Some rows, and most rare events, are"
    )
    meaning = f"{usual} marked even when nothing is wrong." + advice(
        " Check the marked rows for slips, but do not drop one only because it is unusual."
    )
    known = np.flatnonzero(~np.isnan(model.cooks_distance[places]))
    if not len(known):
        return meaning
    first, move = places[known[:1]], moves[:, known[0]]
    cooks = float(model.cooks_distance[first[0]])
    size = (
        "large" if cooks >= 1 else "moderate" if cooks >= 0.5 else "below the 0.5 that counts as substantial"
    )
    text = f"The strongest pull on the fit comes from {named_rows(model, first)}: "
    text += f"its Cook's distance of {number(cooks, 2)} is {size}. "
    if not np.isnan(move).any():
        slopes = int(model.schema.intercept and model.model_df > 0)
        line = slopes + int(np.abs(move[slopes:]).argmax())
        text += (
            f"It {'raises' if move[line] > 0 else 'lowers'} the coefficient of "
            f"{estimable_names(model)[line]} by "
            f"{'' if isinstance(model, LinearModel) else 'about '}{number(abs(move[line]), 2)} standard "
            "errors. "
        )
    return text + meaning


ANALYSIS = Analysis(
    "influence",
    "Unusual rows",
    "The rows that the model predicts badly, that have unusual predictors, or that pull hard on the fit.",
    "Analyse/Check the model",
    520,
    (
        ModelChoice(),
        Number("most_rows", "Rows to list", default=20, low=1, high=5000),
        Flag("dfbetas", "Show each row's pull on each coefficient (DFBETAS)", default=False),
    ),
    compute,
    needs=ProjectionModel,
    place=Place.APPENDIX,
)
