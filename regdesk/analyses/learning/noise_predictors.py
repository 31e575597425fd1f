"""What columns of pure noise do to a model's R² and adjusted R²."""

import math

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import ModelChoice, Number, Seed
from regdesk.analyses.randomness import Resamples, resampling_note, seed_code
from regdesk.data.table import Table
from regdesk.engine.arrays import Floats
from regdesk.engine.misfit import sequential_gains
from regdesk.engine.simulation import UniformNoise
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_code import model_name
from regdesk.models.requirements import require_residuals
from regdesk.results import heads
from regdesk.results.charts import histogram
from regdesk.results.plots import Axis, Layer, Line, Plot, PlotGrid, Rule
from regdesk.results.result import Field, Note, Part, RCall, Reading, Result, ResultTable, Role
from regdesk.results.wording import short_of_one
from regdesk.support.phrases import counted
from regdesk.support.progress import portion

_MEASURES = ("R²", "Adjusted R²")


def compute(table: Table, model: LinearModel, noise_columns: int, reps: int, seed: int) -> Result:
    require_residuals(model, "add noise to", fewest_df=2)
    count = min(noise_columns, model.df - 1)
    added = np.arange(count + 1)
    unexplained = _unexplained(model, count, reps, seed)
    fits = np.array(
        [1 - unexplained, 1 - unexplained * (model.n - model.schema.intercept) / (model.df - added)]
    )
    means = fits.mean(axis=1)
    fields = (
        Field("noise.columns", "Noise columns", added, Role.COUNT),
        Field("r.squared", heads.head("Mean R²", "Mean *R*²"), means[0], Role.BOUNDED),
        Field("adj.r.squared", heads.head("Mean adjusted R²", "Mean adjusted *R*²"), means[1], Role.BOUNDED),
    )
    parts: list[Part] = [
        seed_code(seed),
        RCall(f"noise_r_squared({model_name(model)}, columns = {count}, times = {reps})"),
        ResultTable("fit", "Fit as noise is added", fields, decimals=4),
        resampling_note(f"Means over {counted(reps, 'repetition')}", seed),
    ]
    if count < noise_columns:
        parts.append(Note(f"{model.name} has rows enough for only {counted(count, 'noise column')}."))
    reading = (
        f"The new columns are random numbers, yet R² climbs from {short_of_one(means[0, 0], 3)} to "
        f"{short_of_one(means[0, -1], 3)}: it cannot fall when a predictor is added. Adjusted R² charges for "
        "each column, so it wanders in any one run but on average stays level "
        f"({short_of_one(means[1, 0], 3)}, then {short_of_one(means[1, -1], 3)})."
    )
    plots = (_paths(fits), *(_final(name, fit, count) for name, fit in zip(_MEASURES, fits, strict=True)))
    parts += [PlotGrid(f"Noise added to {model.name}", plots, len(plots)), Reading(reading)]
    return Result(f"Simulation: noise predictors added to {model.name}", parts)


def _unexplained(model: LinearModel, count: int, reps: int, seed: int) -> Floats:
    """1 - R² for each repetition, from no noise columns to all."""
    gains, basis = np.zeros((reps, count + 1)), model.basis()
    for repetition in range(reps):
        with portion(repetition / reps, (repetition + 1) / reps):
            noise = UniformNoise(model.n, count, seed, repetition)
            gains[repetition, 1:] = sequential_gains(basis, noise, model.schema.intercept)
    return (1 - np.nancumsum(gains, axis=1)) * (model.fit.rss / model.tss)


def _paths(fits: Floats) -> Plot:
    added = np.arange(fits.shape[2], dtype=np.float64)
    layers: list[Layer] = []
    for colour, runs in enumerate(fits):
        layers += [Line(added, runs.mean(axis=0), colour), Line(added, runs[0], colour, dashed=True)]
    return Plot("Mean, and one run (dashed)", Axis("Noise columns"), Axis(), tuple(layers), _MEASURES)


def _final(name: str, runs: Floats, count: int) -> Plot:
    layers = (histogram(runs[:, -1]), Rule(x=float(runs[0, 0]), slope=math.inf, label="No noise"))
    return Plot(f"{name} with {counted(count, 'column')}", Axis(name), Axis("Repetitions"), layers)


ANALYSIS = Analysis(
    "noise-predictors",
    "Adding noise predictors",
    "Add columns of random numbers to a model, one by one, and watch R² and adjusted R².",
    "",
    900,
    (
        ModelChoice(),
        Number("noise_columns", "Noise columns", default=30, low=1, high=30),
        Resamples(label="Repetitions", default=200, low=1, high=1000, for_many_rows=5),
        Seed(),
    ),
    compute,
    needs=LinearModel,
    place=Place.LESSONS,
)
