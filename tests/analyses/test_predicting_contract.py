"""Whatever the model, these analyses give a result that prints, or say why they cannot."""

import contextlib

import numpy as np
import pytest

from regdesk.models.kinds import fit_model
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text
from regdesk.support.errors import UserError
from tests.helpers.models import analyse
from tests.helpers.random_models import random_case


@pytest.mark.parametrize("seed", range(60))
def test_any_model(seed):
    table, spec = random_case(seed)
    try:
        model = fit_model(table, spec)
    except UserError:
        return
    for name in ("means", "slopes", "interaction-plot", "predict"):
        with contextlib.suppress(UserError):
            result = analyse(name, table, spec)
            assert "nan" not in result_text(result).split() and result_json(result) is not None
    if columns := [table[name].take(model.rows) for name in model.schema.predictor_columns]:
        rows = {
            c.name: [c.text(row) for row in range(model.n)] if c.is_text else c.data.tolist() for c in columns
        }
        own = analyse("predict", table, spec, new_rows=rows).tables["predictions"]
        np.testing.assert_allclose(own["estimate"], model.fitted, atol=1e-6 * np.abs(model.fitted).max())
        assert set(own["extrapolation"]) == {"no"}
