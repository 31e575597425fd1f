"""Leave-one-out and k-fold prediction error."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regdesk.analyses.options import Number
from regdesk.engine import cross_validation
from regdesk.engine.arrays import Ints
from regdesk.engine.blocks import row_blocks
from regdesk.engine.cross_validation import held_out_squares
from regdesk.engine.influence import free_share
from regdesk.formula.design import design_block
from regdesk.formula.frame import describe_rows
from regdesk.models.linear.model import LinearModel
from regdesk.models.model import Model
from regdesk.results import heads
from regdesk.results.result import Field, Note
from regdesk.support.errors import UserError
from regdesk.support.progress import portion

_MOST_REFITTED_ROWS = 300
"""For leaving out one at a time. `refitted_errors` in the R functions has the same limit."""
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

    @staticmethod
    def of(models: Sequence[Model], folds: int, seed: int) -> "HeldOut":
        dealt = cross_validation.folds(models[0].n, folds, seed)
        one_out = [_one_out_error(model) for model in models]
        return HeldOut(models, len(dealt), seed, one_out, [_k_fold_error(model, dealt) for model in models])

    @property
    def fields(self) -> tuple[Field, Field]:
        return Field("rmse.loo", heads.head("LOO.RMSE", "Leave-one-out RMSE"), self.one_out), Field(
            "rmse.cv", heads.head("CV.RMSE", "Cross-validated RMSE"), self.k_fold
        )

    def code(self, models: str) -> str:
        """`models` is R code for a named list of them."""
        settings = f"folds = {self.folds}, seed = {self.seed}"
        if all(isinstance(model, LinearModel) for model in self.models):
            return f"prediction_errors({models}, {settings})"
        return f"t(sapply({models}, refitted_errors, {settings}))"

    def notes(self) -> Iterator[Note]:
        for model, one_out, k_fold in zip(self.models, self.one_out, self.k_fold, strict=True):
            if not isinstance(model, LinearModel):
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
                    "some coefficient rests on. Use more folds or another seed."
                )
        if any(model.spec.cluster for model in self.models):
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
