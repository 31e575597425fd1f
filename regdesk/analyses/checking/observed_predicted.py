"""The outcome against what the model predicts for it."""

import numpy as np

from regdesk.analyses.analysis import Analysis, Place
from regdesk.analyses.options import ModelChoice
from regdesk.data.table import Table
from regdesk.models.interfaces import HasDiagnostics, HasResiduals
from regdesk.models.linear.model import LinearModel
from regdesk.models.r_blocks import given_groups_code
from regdesk.models.r_code import model_name
from regdesk.models.random_effects import HasGroups
from regdesk.results.plots import Axis, Ink, Layer, Line, Plot, Points, Rule
from regdesk.results.result import Part, RCall, Reading, Result
from regdesk.results.wording import number

_MOST_BINS, _FEWEST_IN_BIN = 10, 15


def compute(table: Table, model: HasDiagnostics) -> Result:
    is_amount = isinstance(model, LinearModel) or not all(
        np.isin(each, (0, 1)).all() for each in model.responses.values()
    )
    parts = _amounts(model) if is_amount and isinstance(model, HasResiduals) else _chances(model)
    return Result(f"Observed against predicted for {model.name}", parts)


def _chances(model: HasDiagnostics) -> list[Part]:
    """A single yes or no says little, so rows with like predictions are pooled."""
    weights = model.frame.weights_or_ones
    count = min(max(model.n // _FEWEST_IN_BIN, 2), _MOST_BINS)
    layers: list[Layer] = [Rule(slope=1.0)]
    for place, (name, fitted) in enumerate(model.fitted_responses.items()):
        # Rounded, so that rows with the same predictors share a bin.
        rounded = np.round(fitted, 10)
        bins = np.searchsorted(np.quantile(rounded, np.arange(1, count) / count), rounded)
        sizes = np.bincount(bins, weights)
        x, y = (
            np.bincount(bins, weights * each)[sizes > 0] / sizes[sizes > 0]
            for each in (fitted, model.responses[name])
        )
        if not name:
            layers.append(Points(fitted, model.responses[name], model.rows))
        colour = place if name else Ink.FIT
        layers += [Line(x, y, colour), Points(x, y, noun="Group", colour=colour)]
    legend = tuple(filter(None, model.responses))
    title = f"Observed against predicted ({model.name})"
    return [
        RCall(f"plot_shares({given_groups_code(model)}, groups = {count})"),
        Plot(title, Axis("Predicted chance"), Axis("Observed share"), tuple(layers), legend),
        Reading(
            f"Rows are pooled into up to {count} groups by their predicted chance. Each joined point sets "
            "the share observed in a group against its mean prediction. Points scatter around the diagonal "
            "if the model is right, and more widely where the groups are small."
        ),
    ]


def _amounts(model: HasResiduals) -> list[Part]:
    name, label = model_name(model), model.outcome_label
    middle = float(model.fitted.mean())
    plot = Plot(
        f"Observed against predicted ({model.name})",
        Axis(f"Predicted {model.title_of(label)}"),
        Axis(f"Observed {model.title_of(label)}"),
        (Points(model.fitted, model.frame.observed, model.rows), Rule(middle, middle, 1.0, Ink.FIT)),
    )
    observed = f"model.frame({name})[[1]]" if isinstance(model, LinearModel) else f"{name}$y"
    if isinstance(model, HasGroups):
        observed = f'lme4::getME({name}, "y")'
    return [RCall(f"plot(fitted({name}), {observed}); abline(0, 1)"), plot, _reading(model)]


def _reading(model: HasResiduals) -> Reading:
    if model.is_perfect:
        return Reading("Every point is on the line: the model fits these rows exactly.")
    misses = np.abs(model.residuals)
    worst = int(misses.argmax())
    row = int(model.rows[worst])
    named = model.table.row_label(row)
    return Reading(
        f"A point on the line is predicted exactly; above it, {model.outcome_label} is higher than "
        f"predicted. On average the predictions miss by {number(float(misses.mean()))}. The largest miss is "
        f"row {row + 1}{'' if named == str(row + 1) else f' ({named})'}, which is {number(misses[worst])} "
        f"{'above' if model.residuals[worst] > 0 else 'below'} its prediction."
    )


ANALYSIS = Analysis(
    "observed-predicted",
    "Observed against predicted",
    "Each row's outcome against the model's prediction. The better the fit, the closer to the line.",
    "Plots",
    220,
    (ModelChoice(),),
    compute,
    needs=HasDiagnostics,
    place=Place.APPENDIX,
)
