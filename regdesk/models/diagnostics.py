"""The five diagnostic plots. The plot docks show them, and each can be a block of the output."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from regdesk.engine import influence
from regdesk.engine.arrays import Floats, Ints
from regdesk.engine.distributions import normal_quantile
from regdesk.engine.quantiles import quantiles_of_sorted
from regdesk.models.interfaces import HasDiagnostics
from regdesk.models.projection import ProjectionModel
from regdesk.results.charts import histogram, smooth
from regdesk.results.plots import Axis, Ink, Layer, Line, Plot, Points, Rule
from regdesk.support.phrases import with_article
from regdesk.support.records import dataclass

_MOST_NAMED = 4
_STANDARDISED = "Standardised residual"


def _rows(model: HasDiagnostics) -> Ints:
    return model.rows[model.diagnostic_residuals.places]


def _standardised(model: HasDiagnostics) -> Floats:
    """A quantile residual may be mostly its draw, which the row's leverage does not shrink."""
    residuals = model.diagnostic_residuals
    if residuals.is_quantile or not isinstance(model, ProjectionModel):
        return residuals.values / residuals.scale
    return influence.standardised(residuals.values, model.leverage, residuals.scale)


def _histogram(model: HasDiagnostics) -> tuple[Layer, ...]:
    residuals, scale = model.diagnostic_residuals.values, model.diagnostic_residuals.scale
    bars = histogram(residuals, _rows(model), density=True)
    z = np.linspace(-3.5, 3.5, 141)
    return bars, Line(z * scale, np.exp(-(z**2) / 2) / (scale * math.sqrt(2 * math.pi)))


def _residuals(model: HasDiagnostics) -> tuple[Layer, ...]:
    x, y = model.diagnostic_residuals.fitted, model.diagnostic_residuals.values
    return Rule(), Points(x, y, _rows(model)), smooth(x, y)


@lru_cache(maxsize=1)
def normal_scores(count: int) -> Floats:
    """`qnorm(ppoints(count))`. They are symmetric, so only half are computed."""
    shift = 3 / 8 if count <= 10 else 1 / 2
    lower = normal_quantile((np.arange(1.0, count // 2 + 1) - shift) / (count + 1 - 2 * shift))
    return np.concatenate([lower, np.zeros(count % 2), -lower[::-1]])


def _qq(model: HasDiagnostics) -> tuple[Layer, ...]:
    residuals, rows = _standardised(model), _rows(model)
    if (undefined := np.isnan(residuals)).any():
        residuals, rows = residuals[~undefined], rows[~undefined]
    order = np.argsort(residuals)
    ordered = residuals[order]
    low, high = quantiles_of_sorted(ordered, [0.25, 0.75])
    line = Rule(y=(low + high) / 2, slope=(high - low) / (2 * normal_quantile(0.75)), colour=Ink.FIT)
    if model.diagnostic_residuals.is_quantile:
        # The model fixes their spread, so a line through their own quartiles would hide overdispersion.
        line = Rule(slope=1.0, colour=Ink.FIT)
    return Points(normal_scores(len(ordered)), ordered, rows[order]), line


def _scale_location(model: HasDiagnostics) -> tuple[Layer, ...]:
    x, y = model.diagnostic_residuals.fitted, np.sqrt(np.abs(_standardised(model)))
    return Points(x, y, _rows(model)), smooth(x, y)


def _leverage(model: HasDiagnostics) -> tuple[Layer, ...]:
    assert isinstance(model, ProjectionModel)
    places, rows = model.diagnostic_residuals.places, _rows(model)
    cooks = np.fmax(model.cooks_distance[places], 0)
    above = np.flatnonzero((cooks > 4 / model.n) & np.append(True, np.diff(rows) != 0))
    worst = above[np.argsort(-cooks[above])[:_MOST_NAMED]].tolist()
    names = {index: model.table.row_label(int(rows[index])) for index in worst}
    sizes = cooks / (cooks.max() or 1)
    return (
        Rule(y=2),
        Rule(y=-2),
        Rule(x=2 * model.rank / model.n, slope=math.inf, label="2p/n"),
        Points(model.leverage[places], _standardised(model), rows, sizes, names=names),
    )


@dataclass(frozen=True)
class Diagnostic:
    tab: str
    title: str
    x_label: str
    y_label: str
    """Either label may name the model's own {residual} or {fitted} values."""
    layers: Callable[[HasDiagnostics], tuple[Layer, ...]]
    r_code: str
    quantile_r_code: str
    """Of the model's quantile residuals, `r`."""

    def plot(self, model: HasDiagnostics) -> Plot:
        residuals = model.diagnostic_residuals
        names = {"residual": residuals.name, "fitted": residuals.fitted_name}
        x, y = (Axis(label.format(**names)) for label in (self.x_label, self.y_label))
        title = f"{self.title} ({model.name})"
        if not residuals.shape_is_telling and self.layers in (_histogram, _qq):
            title += ": looks normal for a wrong model too"
        if model.is_perfect:
            if self.layers is _residuals:
                return Plot(title, x, y, (Rule(), Points(residuals.fitted, np.zeros(model.n), model.rows)))
            return Plot(
                title, x, y, (), message="The model fits every row exactly: there are no residuals to check."
            )
        if self.layers is _leverage and not isinstance(model, ProjectionModel):
            message = (
                f"Leverage is not defined for {with_article(model.kind.title)} model. The check-up finds its "
                "influential rows in another way."
            )
            return Plot(title, x, y, (), message=message)
        return Plot(title, x, y, self.layers(model))


DIAGNOSTICS = {
    "residuals": Diagnostic(
        "Residuals",
        "Residuals against fitted",
        "{fitted}",
        "{residual}",
        _residuals,
        "{plot}({model}, which = 1)",
        "scatter.smooth(r$fitted, r$residual)",
    ),
    "histogram": Diagnostic(
        "Histogram",
        "Residual histogram",
        "{residual}",
        "Density",
        _histogram,
        "hist({residuals}({model}), freq = FALSE)",
        "hist(r$residual, freq = FALSE)",
    ),
    "qq": Diagnostic(
        "Q-Q",
        "Normal Q-Q",
        "Normal quantile",
        _STANDARDISED,
        _qq,
        "{plot}({model}, which = 2)",
        "qqnorm(r$residual); abline(0, 1)",
    ),
    "scale-location": Diagnostic(
        "Scale-location",
        "Scale-location",
        "{fitted}",
        "√|standardised residual|",
        _scale_location,
        "{plot}({model}, which = 3)",
        "scatter.smooth(r$fitted, sqrt(abs(r$residual)))",
    ),
    "leverage": Diagnostic(
        "Leverage",
        "Residuals against leverage",
        "Leverage",
        _STANDARDISED,
        _leverage,
        "{plot}({model}, which = 5)",
        "plot(r$leverage, r$residual)",
    ),
}
