"""The residuals as R's summaries show them: their quartiles, or each one where they are few."""

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.engine.quantiles import quantiles
from regdesk.models.model import Model
from regdesk.results.result import Field, Layout, ResultTable, Role

_FEWEST_DF_FOR_QUARTILES = 6


def residual_table(model: Model, title: str, residuals: Floats) -> ResultTable:
    """A row of weight zero counts with a residual of zero."""
    weightless = model.frame.weightless_rows
    if len(weightless):
        residuals = np.concatenate([residuals, np.zeros(len(weightless))])
    if model.df >= _FEWEST_DF_FOR_QUARTILES:
        name, values = "residuals", quantiles(residuals, [0, 0.25, 0.5, 0.75, 1])
        labels = Field("statistic", "", ["Min", "1Q", "Median", "3Q", "Max"], Role.LABEL)
    else:
        rows = np.concatenate([model.rows, weightless])
        name, values = "residuals.by.row", residuals[np.argsort(rows)]
        labels = Field("row", "", (np.sort(rows) + 1).tolist(), Role.LABEL)
    layout = Layout.QUARTILES if name == "residuals" else Layout.VECTOR
    return ResultTable(name, title, (labels, Field("value", "Residual", values)), layout, digits=4)
