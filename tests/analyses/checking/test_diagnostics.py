import numpy as np
import pytest

from regdesk.models.diagnostics import DIAGNOSTICS
from tests.helpers.models import HAPPINESS, REFERENCE, analyse, case, fit, table_of, textbook
from tests.helpers.oracle import floats, r_data_frame, r_json


@pytest.mark.parametrize("rows", [10, 18])
def test_coordinates_are_rs(rows):
    table = case("weights.csv")
    table = type(table).of(column.take(np.arange(18 - rows, 18)) for column in table.columns)
    setup = (
        f"m <- lm({REFERENCE}, {r_data_frame(table)}, weights = w); r <- rstandard(m); q <- qqnorm(sort(r), "
        "plot.it = FALSE)"
    )
    values = (
        "list(fitted(m)[names(r)], weighted.residuals(m), r, hatvalues(m), cooks.distance(m), q$x, q$y, "
        "quantile(r)[c(2, 4)])"
    )
    fitted, residuals, standardised, hat, cooks, qx, qy, quartiles = map(
        floats, r_json(setup, f"lapply({values}, exact)")
    )
    model = fit(table, REFERENCE, weights="w")
    layers = {key: diagnostic.plot(model).layers for key, diagnostic in DIAGNOSTICS.items()}
    for points, x, y in (
        (layers["residuals"][1], fitted, residuals),
        (layers["qq"][0], qx, qy),
        (layers["scale-location"][0], fitted, np.sqrt(np.abs(standardised))),
        (layers["leverage"][3], hat, standardised),
    ):
        assert np.array([points.x, points.y]) == pytest.approx(np.array([x, y]), abs=1e-8)
    assert layers["leverage"][3].sizes == pytest.approx(cooks / cooks.max(), abs=1e-8)
    line = layers["qq"][1]
    assert line.y + line.slope * np.array([-0.67448975, 0.67448975]) == pytest.approx(quartiles)
    bars = layers["histogram"][0]
    assert bars.heights @ (bars.right - bars.left) == pytest.approx(1)


def test_the_leverage_plot_marks_its_limit_and_names_the_worst_rows():
    layers = DIAGNOSTICS["leverage"].plot(fit(textbook(), HAPPINESS)).layers
    assert layers[2].x == pytest.approx(0.107, abs=5e-4)
    assert next(iter(layers[3].names.values())) == "Botswana"


def test_an_exact_fit_says_why_there_is_nothing_to_draw():
    figures = analyse("diagnostics", table_of(y=[1, 2, 3], x=[2, 4, 6]), "y ~ x").figures
    assert sum("exactly" in figure.message for figure in figures) == 4
