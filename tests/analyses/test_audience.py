"""Leaving out what only readers see changes nothing that the others get."""

import subprocess
import sys

import numpy as np
import pytest

from regdesk.analyses.analysis import catalogue, find_analysis
from regdesk.formula.spec import ModelSpec
from regdesk.models.kinds import kinds
from regdesk.report.json_view import result_json
from regdesk.report.r_text import result_text
from regdesk.results.audience import audience
from regdesk.results.result import Note, Words
from tests.helpers.models import analyse, table_of
from tests.helpers.outcomes import drawn_outcome
from tests.helpers.paths import ROOT

SPECS = [
    *(ModelSpec("y ~ x * g + z + twice", kind=kind) for kind in kinds()),
    ModelSpec("y ~ x + (1 | site)"),
    ModelSpec("y ~ x + z", imputations=5),
    ModelSpec("y ~ a + b * exp(x)", curve="typed"),
]


@pytest.mark.parametrize("term", [None, "absent"])
@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: f"{spec.kind} {spec.formula}")
def test_a_summary_without_words_has_every_number_and_warning(spec, term):
    random = np.random.default_rng(1)
    x, z = random.normal(size=(2, 240))
    site = np.arange(240) // 12
    table = table_of(x=x, twice=2 * x, z=np.where(z > 1.5, np.nan, z), g=list("ab") * 120, site=site)
    # Grouped rows bring a warning, and are not imputed.
    of_sites = random.normal(size=20)[site] * (not spec.imputations)
    table = table.with_column(drawn_outcome(spec.kind, "y", x / 2 + of_sites, random))
    whole = analyse("summary", table, spec, term=term)
    with audience(readers=False):
        bare = analyse("summary", table, spec, term=term)
    assert result_text(bare, (Note,)) == result_text(whole, (Note,))
    assert result_json(bare) == result_json(whole)
    assert any(isinstance(part, Words) for part in whole.parts)
    assert not any(isinstance(part, Words) for part in bare.parts)


def test_each_analysis_is_found_by_its_name():
    assert {name: find_analysis(name) for name in catalogue()} == catalogue()


def test_a_plain_fit_loads_no_other_analysis(tmp_path):
    (path := tmp_path / "d.csv").write_text("y,x\n1,1\n3,2\n2,3\n5,4\n")
    code = "import sys; from regdesk.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    words = [sys.executable, "-c", code, "fit", path, "y ~ x"]
    printed = subprocess.run(words, capture_output=True, text=True, cwd=ROOT, check=True).stdout.split()
    assert "regdesk.analyses.reading.summary" in printed
    assert not {"regdesk.analyses.reading.anova", "numpy.f2py.rules", "unittest"}.intersection(printed)
