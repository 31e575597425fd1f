"""Leave-one-out and k-fold prediction error."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from regdesk.analyses.options import Number
from regdesk.engine import cross_validation
from regdesk.engine.arrays import Ints
from regdesk.engine.cross_validation import held_out_squares
from regdesk.engine.influence import free_share
from regdesk.formula.frame import describe_rows
from regdesk.models.linear.model import LinearModel
from regdesk.results import heads
from regdesk.results.result import Field, Note
from regdesk.support.progress import portion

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

    models: Sequence[LinearModel]
    folds: int
    seed: int
    one_out: list[float]
    k_fold: list[float]

    @staticmethod
    def of(models: Sequence[LinearModel], folds: int, seed: int) -> "HeldOut":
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
        return f"prediction_errors({models}, folds = {self.folds}, seed = {self.seed})"

    def notes(self) -> Iterator[Note]:
        for model, one_out, k_fold in zip(self.models, self.one_out, self.k_fold, strict=True):
            if math.isnan(one_out):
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


def root_mean(model: LinearModel, weighted_squares: float) -> float:
    weights = model.frame.weights
    return math.sqrt(weighted_squares / (model.n if weights is None else float(weights.sum())))


def _one_out_error(model: LinearModel) -> float:
    errors = model.weighted_residuals / free_share(model.leverage)
    return root_mean(model, float(errors @ errors))


def _k_fold_error(model: LinearModel, folds: list[Ints]) -> float:
    squares = np.zeros(len(folds))
    for index, fold in enumerate(folds):
        with portion(index / len(folds), (index + 1) / len(folds)):
            squares[index] = held_out_squares(model.basis(fold), model.weighted_residuals[fold])
    return root_mean(model, float(squares.sum()))
