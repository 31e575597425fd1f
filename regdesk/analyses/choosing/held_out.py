"""Leave-one-out and k-fold prediction error."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regdesk.analyses.options import Number
from regdesk.engine import cross_validation
from regdesk.engine.arrays import Ints
from regdesk.engine.blocks import row_blocks
from regdesk.engine.cross_validation import held_out_squares
from regdesk.engine.influence import free_share
from regdesk.formula.deparse import r_value
from regdesk.formula.design import design_block
from regdesk.formula.frame import describe_rows
from regdesk.formula.grouping import Grouping
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.models.random_effects import HasGroups
from regdesk.results import heads
from regdesk.results.advice import advice
from regdesk.results.r_layout import r_vector, wrapped_call
from regdesk.results.result import Field, Note
from regdesk.support.errors import UserError
from regdesk.support.progress import portion
from regdesk.support.records import dataclass

_MOST_REFITTED_ROWS = 300
"""For leaving out one at a time. `refitted_errors` in the R functions has the same limit."""
_MOST_REFITTED_GROUPS = 30
FOLDS = Number(
    "folds",
    "Cross-validation folds",
    help="The rows are dealt at random into this many groups, and each is predicted from the others.",
    default=10,
    low=2,
    high=100,
)


@dataclass(frozen=True)
class HeldOut:
    """Root mean squared errors, for models fitted to the same rows and dealt into the same folds."""

    models: Sequence[Model]
    folds: int
    seed: int
    one_out: list[float]
    k_fold: list[float]
    grouping: Grouping | None = None
    """Where a model has groups, these are held out whole."""

    @staticmethod
    def of(models: Sequence[Model], folds: int, seed: int) -> "HeldOut":
        if mixed := [model.coarsest for model in models if isinstance(model, HasGroups)]:
            return HeldOut._of_groups(models, folds, seed, min(mixed, key=lambda grouping: grouping.count))
        dealt = cross_validation.folds(models[0].n, folds, seed)
        one_out = [_one_out_error(model) for model in models]
        return HeldOut(models, len(dealt), seed, one_out, [_k_fold_error(model, dealt) for model in models])

    @staticmethod
    def _of_groups(models: Sequence[Model], folds: int, seed: int, grouping: Grouping) -> "HeldOut":
        # In the order of their first rows, which R can repeat whatever its sorting of text.
        order = np.argsort(grouping.first_places)

        def errors(count: int) -> list[float]:
            dealt = cross_validation.folds(grouping.count, count, seed)
            places = [np.flatnonzero(np.isin(grouping.codes, order[fold])) for fold in dealt]
            return [_k_fold_error(model, places) for model in models]

        k_fold = one_out = errors(folds)
        if grouping.count > folds:
            one_out = (
                errors(grouping.count)
                if grouping.count <= _MOST_REFITTED_GROUPS
                else [math.nan] * len(models)
            )
        return HeldOut(models, min(folds, grouping.count), seed, one_out, k_fold, grouping)

    @property
    def unit(self) -> str:
        return self.grouping.title if self.grouping else "row"

    @property
    def fields(self) -> tuple[Field, Field]:
        return Field("rmse.loo", heads.head("LOO.RMSE", "Leave-one-out RMSE"), self.one_out), Field(
            "rmse.cv", heads.head("CV.RMSE", "Cross-validated RMSE"), self.k_fold
        )

    def code(self, models: str) -> str:
        """`models` is R code for a named list of them."""
        settings = f"folds = {self.folds}, seed = {self.seed}"
        if self.grouping:
            groups = r_vector(r_value(column.name) for column in self.grouping.columns)
            return wrapped_call("group_errors", [models, groups, settings])
        if all(isinstance(model, LinearModel) for model in self.models):
            return f"prediction_errors({models}, {settings})"
        return f"t(sapply({models}, {self.models[0].kind.r_function('refitted_errors')}, {settings}))"

    def notes(self, *about: str) -> Iterator[Note]:
        return (replace(note, about=about) for note in dict.fromkeys(self._notes()))

    def _notes(self) -> Iterator[Note]:
        if self.grouping:
            yield Note(
                f"Whole groups of {self.unit} are held out, and predicted as typical ones. So these errors "
                f"are for a new {self.unit}; those for one that the model has seen may be much smaller."
                + f" With over {_MOST_REFITTED_GROUPS} groups they are not left out one at a time (NA)."
                * (self.grouping.count > max(_MOST_REFITTED_GROUPS, self.folds))
            )
        for model, one_out, k_fold in zip(self.models, self.one_out, self.k_fold, strict=True):
            if self.grouping:
                if math.isnan(k_fold):
                    yield Note(
                        f"{model.name} has no held-out error (NA): without some groups it cannot be fitted, "
                        "or cannot predict them."
                    )
            elif not isinstance(model, LinearModel):
                yield from self._refit_notes(model, one_out, k_fold)
            elif math.isnan(one_out):
                alone = describe_rows(model.rows[model.leverage == 1])
                yield Note(
                    f"{model.name} has no prediction error (NA): {alone} cannot be predicted from the other "
                    "rows, as happens to the only row of a category."
                )
            elif math.isnan(k_fold):
                yield Note(
                    f"{model.name} has no {self.folds}-fold error (NA): one fold holds all the rows that "
                    "some coefficient rests on." + advice(" Use more folds or another seed.")
                )
        if not self.grouping and any(model.spec.cluster for model in self.models):
            yield Note("Rows are held out, not clusters, so the error for a new cluster may well be larger.")
        for model in self.models:
            if model.spec.chosen_by:
                yield Note(
                    f"The predictors of {model.name} were chosen with the held-out rows in view, so its "
                    "prediction error is too optimistic."
                )

    def _refit_notes(self, model: Model, one_out: float, k_fold: float) -> Iterator[Note]:
        if model.n > _MOST_REFITTED_ROWS:
            yield Note(
                f"Rows are not left out one at a time (NA): with over {_MOST_REFITTED_ROWS}, "
                "that is slow, and adds little to cross-validation."
            )
        if math.isnan(k_fold) or (math.isnan(one_out) and model.n <= _MOST_REFITTED_ROWS):
            yield Note(
                f"A held-out error of {model.name} is NA: without some of its rows it has no finite "
                "estimates, or cannot predict those rows. It rests on few rows, so it may well predict "
                "poorly."
            )


def own_error(model: Model) -> float:
    """On the rows that it was fitted to."""
    squares = model.deviance if isinstance(model, LinearModel) else _squares(model, model, np.arange(model.n))
    return _root_mean(model, squares)


def mean_error(model: Model) -> float:
    """Of predicting the mean for every row."""
    weights = model.frame.weights
    departures = (each - np.average(each, weights=weights) for each in model.responses.values())
    return math.sqrt(sum(float(np.average(each**2, weights=weights)) for each in departures))


def _root_mean(model: Model, weighted_squares: float) -> float:
    weights = model.frame.weights
    return math.sqrt(weighted_squares / (model.n if weights is None else float(weights.sum())))


def _squares(model: Model, fit: Model, places: Ints) -> float:
    """The weighted sum of `fit`'s squared errors for these cases of `model`."""
    design = replace(fit.design, rows=model.rows[places], whole=False)
    weights, defined, total = model.frame.weights, np.ones(len(places), dtype=bool), 0.0
    for rows in row_blocks(len(places), len(model.names)):
        for key, predicted in fit.predict(design_block(design, defined, rows)).items():
            squares = (model.responses[key][places[rows]] - predicted.values) ** 2
            total += float(squares.sum() if weights is None else squares @ weights[places[rows]])
    return total


def _held_out_squares(model: Model, fold: Ints) -> float:
    if isinstance(model, LinearModel):
        return held_out_squares(model.basis(fold), model.weighted_residuals[fold])
    try:
        return _squares(model, model.on_cases(np.delete(np.arange(model.n), fold)), fold)
    except UserError:
        return math.nan


def _one_out_error(model: Model) -> float:
    if isinstance(model, LinearModel):
        errors = model.weighted_residuals / free_share(model.leverage)
        return _root_mean(model, float(errors @ errors))
    return (
        math.nan if model.n > _MOST_REFITTED_ROWS else _k_fold_error(model, list(np.arange(model.n)[:, None]))
    )


def _k_fold_error(model: Model, folds: list[Ints]) -> float:
    squares = np.zeros(len(folds))
    for index, fold in enumerate(folds):
        with portion(index / len(folds), (index + 1) / len(folds)):
            squares[index] = _held_out_squares(model, fold)
    return _root_mean(model, float(squares.sum()))
