"""The five diagnostic plots. The plot docks show them, and each can be a block of the output."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.quantiles import quantiles_of_sorted
from regdesk.models.model import HasResiduals
from regdesk.models.parts import first_cases
from regdesk.models.projection import ProjectionModel
from regdesk.results.charts import histogram, smooth
from regdesk.results.plots import Axis, Ink, Layer, Line, Plot, Points, Rule

_MOST_NAMED = 4
_STANDARDISED = "Standardised residual"


def _histogram(model: HasResiduals) -> tuple[Layer, ...]:
    _, residuals, scale = model.diagnostic_residuals
    bars = histogram(residuals, model.rows, density=True)
    z = np.linspace(-3.5, 3.5, 141)
    return bars, Line(z * scale, np.exp(-(z**2) / 2) / (scale * math.sqrt(2 * math.pi)))


def _residuals(model: HasResiduals) -> tuple[Layer, ...]:
    x, y = model.fitted, model.diagnostic_residuals[1]
    return Rule(), Points(x, y, model.rows), smooth(x, y)


@lru_cache(maxsize=1)
def normal_scores(count: int) -> Floats:
    """`qnorm(ppoints(count))`. They are symmetric, so only half are computed."""
    shift = 3 / 8 if count <= 10 else 1 / 2
    lower = normal_quantile((np.arange(1.0, count // 2 + 1) - shift) / (count + 1 - 2 * shift))
    return np.concatenate([lower, np.zeros(count % 2), -lower[::-1]])


def _qq(model: HasResiduals) -> tuple[Layer, ...]:
    residuals, rows = model.standardised_residuals, model.rows
    if (undefined := np.isnan(residuals)).any():
        residuals, rows = residuals[~undefined], rows[~undefined]
    order = np.argsort(residuals)
    ordered = residuals[order]
    low, high = quantiles_of_sorted(ordered, [0.25, 0.75])
    line = Rule(y=(low + high) / 2, slope=(high - low) / (2 * normal_quantile(0.75)), colour=Ink.FIT)
    return Points(normal_scores(len(ordered)), ordered, rows[order]), line


def _scale_location(model: HasResiduals) -> tuple[Layer, ...]:
    x, y = model.fitted, np.sqrt(np.abs(model.standardised_residuals))
    return Points(x, y, model.rows), smooth(x, y)


def _leverage(model: HasResiduals) -> tuple[Layer, ...]:
    assert isinstance(model, ProjectionModel)
    cooks = np.fmax(model.cooks_distance, 0)
    above = np.flatnonzero((cooks > 4 / model.n) & first_cases(model))
    worst = above[np.argsort(-cooks[above])[:_MOST_NAMED]].tolist()
    names = {index: model.table.row_label(int(model.rows[index])) for index in worst}
    sizes = cooks / (cooks.max() or 1)
    return (
        Rule(y=2),
        Rule(y=-2),
        Rule(x=2 * model.rank / model.n, slope=math.inf, label="2p/n"),
        Points(model.leverage, model.standardised_residuals, model.rows, sizes, names=names),
    )


@dataclass(frozen=True)
class Diagnostic:
    tab: str
    title: str
    x_label: str
    y_label: str
    """Either label is empty for the model's own residuals."""
    layers: Callable[[HasResiduals], tuple[Layer, ...]]
    r_code: str

    def plot(self, model: HasResiduals) -> Plot:
        x, y = (Axis(label or model.diagnostic_residuals[0]) for label in (self.x_label, self.y_label))
        title = f"{self.title} ({model.name})"
        if model.is_perfect:
            if self.layers is _residuals:
                return Plot(title, x, y, (Rule(), Points(model.fitted, np.zeros(model.n), model.rows)))
            return Plot(
                title, x, y, (), message="The model fits every row exactly: there are no residuals to check."
            )
        if self.layers is _leverage and not isinstance(model, ProjectionModel):
            return Plot(title, x, y, (), message=f"Leverage is not defined for a {model.kind.title} model.")
        return Plot(title, x, y, self.layers(model))


DIAGNOSTICS = {
    "residuals": Diagnostic(
        "Residuals", "Residuals against fitted", "Fitted value", "", _residuals, "plot({}, which = 1)"
    ),
    "histogram": Diagnostic(
        "Histogram",
        "Residual histogram",
        "",
        "Density",
        _histogram,
        "hist(weighted.residuals({}), freq = FALSE)",
    ),
    "qq": Diagnostic("Q-Q", "Normal Q-Q", "Normal quantile", _STANDARDISED, _qq, "plot({}, which = 2)"),
    "scale-location": Diagnostic(
        "Scale-location",
        "Scale-location",
        "Fitted value",
        "√|standardised residual|",
        _scale_location,
        "plot({}, which = 3)",
    ),
    "leverage": Diagnostic(
        "Leverage", "Residuals against leverage", "Leverage", _STANDARDISED, _leverage, "plot({}, which = 5)"
    ),
}
