import numpy as np
import pytest

from regdesk.ui.features.builder.imputation_row import ImputationForm
from tests.helpers import mouse


@pytest.fixture
def builder(user, tmp_path):
    random, path = np.random.default_rng(1), tmp_path / "gaps.csv"
    x, noise, other = random.normal(size=(3, 40)).round(2)
    lines = [f"{x[i] + noise[i]:.2f},{'' if i % 5 == 0 else x[i]},{other[i]}" for i in range(40)]
    path.write_text("\n".join(["y,x,other", *lines]))
    user.open(path)
    user.choose("Model", "New model")
    return user.dialog()


def test_one_switch_keeps_the_incomplete_rows(user, builder, qtbot):
    qtbot.keyClicks(builder.formula, "y ~ x")
    user.wait()
    row = builder.options.imputation
    assert "32 of 40 rows" in builder.preview.toPlainText()
    assert not row.more.isVisible()
    mouse.click_check_box(row.switch)
    user.wait()
    assert "40 of 40 rows" in builder.preview.toPlainText()

    mouse.click(row.more)
    form = builder.findChild(ImputationForm)
    for box, text in ((form.count, "25"), (form.seed, "7")):
        box.selectAll()
        qtbot.keyClicks(box, text)
    assert form.helpers.list.count() == 1
    mouse.click_item(form.helpers.list, 0)
    mouse.click(form.ok)
    user.wait()
    assert "with the help of other" in builder.preview.toPlainText()
    mouse.click(builder.ok)
    user.wait()
    (spec,) = user.session.document.models
    assert (spec.imputations, spec.imputation_seed, spec.helpers) == (25, 7, ("other",))
