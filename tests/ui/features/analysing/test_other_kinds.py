import pytest

from regdesk.support.bundled import RESOURCES
from regdesk.ui.features.profiler.pane import ProfilerPane


@pytest.mark.parametrize(("formula", "has_sigma"), [("breaks ~ wool", True), ("wool ~ breaks", False)])
def test_the_bootstrap_offers_sigma_only_where_there_is_one(user, formula, has_sigma):
    user.open(RESOURCES / "examples" / "warpbreaks.csv")
    user.build(formula)
    user.choose("Analyse", "Resample", "Bootstrap")
    user.wait()
    assert user.dialog().editors["sigma"].widget.isVisible() == has_sigma


def test_the_profilers_long_headline_is_shown_whole(user):
    user.open(RESOURCES / "examples" / "Titanic.csv")
    user.build("Survived ~ Class + Sex")
    user.choose("Analyse", "Predict", "What-if profiler")
    user.wait()
    line = user.window.findChild(ProfilerPane).headline
    assert line.wordWrap()
    assert line.height() >= line.heightForWidth(line.width())
