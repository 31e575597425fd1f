"""From a standard curve to its unknowns, in the window."""

import pytest
from PySide6.QtTest import QTest

from regdesk.results.plots import FormLink
from regdesk.results.result import Offer
from regdesk.ui.shell.steps import take_step


def test_the_summary_leads_to_the_form_and_typed_responses_are_read_off(user, tmp_path):
    (path := tmp_path / "assay.csv").write_text("conc,signal\n0,0.9\n0,1.1\n2,4.9\n2,5.1\n4,8.9\n4,9.1\n")
    user.open(path)
    user.build("signal ~ conc")
    user.wait()
    assert user.bench.docks["plot-fit"].widget().plot.caption[0] == "y = 1 + 2x"
    parts = user.session.results.latest(user.session.document.blocks[0].id).result.parts
    (step,) = (part.step for part in parts if isinstance(part, Offer) and isinstance(part.step, FormLink))
    take_step(user.bench, step)
    user.wait()
    QTest.keyClicks(user.dialog().focusWidget(), "3, 8")
    user.press("OK")
    user.wait()
    found = user.session.results.latest(user.session.document.blocks[-1].id).result.tables["unknowns"]
    assert found["estimate"] == pytest.approx([1, 3.5])
