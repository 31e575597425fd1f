"""From a standard curve to its unknowns, in the window."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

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


@pytest.fixture
def counts(user, tmp_path):
    (path := tmp_path / "counts.csv").write_text(
        "dose,wide,signal\n50,0,110\n900,2.5,1790\n2000,9,4020\n5000,3000,9990\n"
    )
    user.open(path)


def last_options(user):
    return user.session.document.blocks[-1].options


def test_a_thousands_comma_in_predict_is_settled_by_the_data_or_asked_about(user, counts):
    user.build("signal ~ dose + wide")
    user.press("Predict")
    fields = user.dialog().editors["at"].widget.fields
    for field in fields.values():
        user.type(field, "1,500")
    user.press("OK")
    assert user.dialog().error.text().startswith("wide: In “1,500”, it is unclear whether a comma")
    user.type(fields["wide"], "1, 500")
    user.press("OK")
    assert last_options(user)["at"] == {"dose": ["1500"], "wide": ["1", "500"]}


def test_a_thousands_comma_in_a_response_is_not_two_samples(user, counts):
    user.build("signal ~ dose")
    user.choose("Analyse", "Predict", "Read off")
    QTest.keyClicks(user.dialog().focusWidget(), "1,500")
    user.press("OK")
    assert last_options(user)["response"] == "1500"


def test_a_model_with_two_amounts_is_refused_before_the_form_opens(user, counts):
    user.build("signal ~ dose + wide")
    user.choose("Analyse", "Predict", "Read off")
    assert "Nothing can be read off M1" in user.dialog(QMessageBox).text()
    user.press("OK")
    assert user.dialog() is None
