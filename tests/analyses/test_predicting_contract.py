"""Whatever the model, these analyses give a result that prints, or say why they cannot."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest

from regdesk.data.column import Column
from regdesk.models.kinds import fit_model
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text
from regdesk.support.errors import UserError
from tests.helpers.models import analyse
from tests.helpers.random_models import random_case


def assert_all_print(table, spec):
    for name in ("means", "slopes", "interaction-plot", "predict", "marginal-effects"):
        with contextlib.suppress(UserError):
            result = analyse(name, table, spec)
            assert "nan" not in result_text(result).split() and result_json(result) is not None


@pytest.mark.parametrize("seed", range(60))
def test_any_design_with_another_outcome(seed):
    table, spec = random_case(seed)
    kind, count = [("binomial", 2), ("poisson", 6), ("gamma", 9), ("ordinal", 3), ("multinomial", 3)][
        seed % 5
    ]
    outcome = Column.numeric("drawn", 1 + np.random.default_rng(seed).integers(0, count, table.row_count))
    table, spec = (
        table.with_column(outcome),
        replace(spec, formula=f"drawn ~{spec.formula.split('~', 1)[1]}", kind=kind),
    )
    try:
        model = fit_model(table, spec)
    except UserError:
        return
    assert_all_print(table, spec)
    if spec.weights is None and model.outcome_scale.categories:
        with contextlib.suppress(UserError):
            chances = analyse("predict", table, spec).tables["predictions"]["estimate"]
            assert np.isnan(chances).all() or chances.sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(60))
def test_any_model(seed):
    table, spec = random_case(seed)
    try:
        model = fit_model(table, spec)
    except UserError:
        return
    assert_all_print(table, spec)
    if columns := [table[name].take(model.rows) for name in model.schema.predictor_columns]:
        rows = {
            c.name: [c.text(row) for row in range(model.n)] if c.is_text else c.data.tolist() for c in columns
        }
        own = analyse("predict", table, spec, new_rows=rows).tables["predictions"]
        np.testing.assert_allclose(own["estimate"], model.fitted, atol=1e-6 * np.abs(model.fitted).max())
        assert set(own["extrapolation"]) == {"no"}
