"""A variable that numbers the rows, as the level of each row in a mixed model."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import fit_model
from regdesk.models.mixed.dispersion import row_effect_offers
from regdesk.project.derived import refreshed
from regdesk.project.document import Document
from regdesk.project.edits.variables import with_computed
from regdesk.support.errors import UserError
from tests.analyses.marginal.test_other_kinds import table_of
from tests.helpers.scripts import faults, run_scripts


def plates():
    random, site = np.random.default_rng(2), np.repeat(np.arange(8), 8)
    grown = random.binomial(30, 1 / (1 + np.exp(random.normal(size=8)[site] + random.normal(size=64))))
    return table_of(grown=grown, dead=30 - grown, x=site % 2, site=site)


def test_the_offered_model_is_reproduced_in_r_with_rows_left_out(tmp_path):
    spec = ModelSpec("cbind(grown, dead) ~ x + (1 | site)", kind="binomial", name="M1")
    (offer,) = row_effect_offers(fit_model(plates(), spec))
    document = with_computed(Document(plates()), *offer.step.computed)
    document = refreshed(replace(document, excluded_ids=frozenset({3, 20})))
    document = document.with_new_model(offer.step.spec, ("marginal-effects",))
    (run,) = run_scripts([document], tmp_path)
    # With a level for each row, glmer's errors have only three good digits.
    assert run[1] and not faults(document, *run, precision=2e-3)
    (again,) = row_effect_offers(fit_model(document.table, spec))
    assert again.step.computed is None and again.step.spec.formula == offer.step.spec.formula


def test_a_formula_cannot_number_the_rows():
    with pytest.raises(UserError, match="computed variable"):
        fit_model(plates(), ModelSpec("grown ~ seq_along(x)"))
