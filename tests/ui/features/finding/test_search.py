import re
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from regdesk.analyses.analysis import catalogue
from regdesk.models.pooling.limits import USUAL_IMPUTATIONS
from regdesk.ui.features.builder.dialog import ModelBuilder
from regdesk.ui.features.finding.entries import Finder, vocabulary
from regdesk.ui.features.finding.matching import words_of
from regdesk.ui.features.finding.search_box import SearchBox
from regdesk.ui.widgets.manual import Manual, searched_sections
from tests.ui.features.builder.test_builder import pick

_, *_PIECES = re.split(r"^\[(.+)\]$", (Path(__file__).parent / "queries.txt").read_text(), flags=re.MULTILINE)
LISTS = dict(zip(_PIECES[::2], _PIECES[1::2], strict=True))


def search(user, text):
    user.window.activateWindow()
    user.qtbot.waitUntil(user.window.isActiveWindow)
    user.keys(user.window.focusWidget() or user.window, "Ctrl+K")
    box = user.dialog(SearchBox)
    user.type(box.query, text)
    return box


def take(user, text):
    QTest.keyClick(search(user, text).query, Qt.Key.Key_Return)
    user.wait()
    return user.dialog()


def first(box):
    return box.found.item(0).data(Qt.ItemDataRole.UserRole)


@pytest.mark.parametrize("name", LISTS)
def test_people_s_words_find_the_right_thing(user, name):
    finder, places = Finder(user.bench), {}
    for line in LISTS[name].strip().splitlines():
        query, wanted = line.split(" = ")
        found = [re.sub(r"^(absent|help)-.*", r"\1", each.name) for each in finder.find(query)]
        found = found or (["absent"] if "absent" in wanted else [each.name for each in finder.nearest(query)])
        places[query] = next((i for i, each in enumerate(found) if each in wanted.split()), 99), found[:3]
    late = {query: found for query, found in places.items() if found[0]}
    missed = [query for query, (place, _) in late.items() if place > 2]
    print(
        f"{name}: of {len(places)}, {len(places) - len(late)} first, {len(places) - len(missed)} in three",
        late,
    )
    assert len(late) <= 0.05 * len(places)
    assert not missed


def test_every_key_of_the_vocabulary_names_something(user):
    keys = {*vocabulary()["words"], *" ".join(vocabulary()["needs"].values()).split()}
    interfaces = {analysis.needs.__name__ for analysis in catalogue().values()}
    assert keys - {entry.name for entry in Finder(user.bench).entries} <= interfaces
    assert vocabulary()["build"]["imputation"]["settings"]["imputations"] == USUAL_IMPUTATIONS


def test_everything_is_found_by_its_own_title_and_says_what_it_needs(user):
    user.press("swiss")
    user.build("Fertility ~ Education")
    finder = Finder(user.bench)
    assert sum(each.name.startswith("help-") for each in finder.entries) == len(searched_sections())
    for entry in finder.entries:
        assert not entry.run or entry.name in [each.name for each in finder.find(entry.title)]
        assert not entry.need or entry.need.text.startswith("Needs"), entry.title


@pytest.mark.parametrize(
    "pair",
    ["standardized standardised", "center centre", "color colour", "modeling modelling", "R² r2", "α alpha"],
)
def test_spellings_come_to_one_form(pair):
    american, british = pair.split()
    assert words_of(american) == words_of(british)


def test_what_cannot_run_says_what_it_needs_and_enter_takes_the_first_step(user):
    box = search(user, "outliers")
    assert (first(box).title, first(box).need.text[:10]) == ("Unusual rows", "Needs data")
    user.keys(box.query, "Return")
    user.dialog(QFileDialog).reject()
    user.press("swiss")
    builder = take(user, "outliers")
    assert isinstance(builder, ModelBuilder)
    builder.reject()
    user.build("Fertility ~ Education")
    box = take(user, "ROC")
    assert first(box).need.text == "Needs a model of a yes/no outcome."
    box.reject()
    take(user, "outliers")
    user.press("OK")
    assert user.session.document.blocks[-1].analysis == "influence"


def test_a_kind_that_was_asked_for_holds_once_the_outcome_is_chosen(user):
    user.press("mtcars")
    take(user, "poison regression")
    pick(user, "carb", "wt")
    user.wait()
    user.press("OK")
    assert (user.session.model.kind, user.session.model.formula) == ("poisson", "carb ~ wt")


@pytest.mark.parametrize(
    ("query", "field", "value"), [("Km", "curve", "michaelis-menten"), ("sandwich", "se", "HC3")]
)
def test_the_builder_opens_set_up(user, query, field, value):
    user.press("mtcars")
    take(user, query)
    pick(user, "hp", "disp")
    user.wait()
    user.press("OK")
    assert getattr(user.session.model, field) == value


def test_the_hint_for_a_paired_test_gives_r_s_t(user):
    user.press("mtcars")
    builder = take(user, "paired t-test")
    formula = re.search(r"I\(.*~ 1", builder.hint.text())[0]
    user.type(builder.formula, formula.replace("after", "mpg").replace("before", "qsec"))
    user.wait()
    user.press("OK")
    # t.test(mtcars$mpg, mtcars$qsec, paired = TRUE)
    assert "2.296" in user.output


def test_arrows_reach_a_section_of_the_manual(user):
    box = search(user, "bootstrap")
    assert box.found.item(1).data(Qt.ItemDataRole.UserRole).place.startswith("Manual")
    user.keys(box.query, "Down", "Return")
    assert "Bootstrap" in user.dialog(Manual).page.toPlainText()


@pytest.mark.parametrize(
    ("query", "said"),
    [("cox regression", "does not do survival"), ("pizza", "Nothing"), ("([\\*", "Nothing")],
)
def test_an_honest_empty_state(user, query, said):
    box = take(user, query)
    assert (box.found.count(), said in box.found.hint) == (0, True)


def test_words_for_figures_find_them_once_there_is_a_model(user):
    def best(*queries):
        finder = Finder(user.bench)
        return [finder.find(query)[0].name for query in queries]

    user.press("swiss")
    assert best("odds ratios") == ["kind-binomial"]
    user.build("Fertility ~ Education")
    assert best("forest plot", "coefficient plot", "odds ratios") == ["analysis-coefficient-plot"] * 3
    assert best("panels", "log axis") == ["combine-plots", "help-Changing a plot"]


@pytest.mark.parametrize(("query", "name"), [("elasticity", "build-log-log"), ("in words", "in-words")])
def test_users_find_their_own_things_and_not_the_programmers_page(user, query, name):
    box = search(user, query)
    found = [box.found.item(row).data(Qt.ItemDataRole.UserRole) for row in range(box.found.count())]
    assert found[0].name == name
    assert not [each for each in found if "Architecture" in each.place + each.title]


def test_typing_reaches_the_query_before_the_box_is_active_and_after_a_click_on_the_list(user):
    box = SearchBox(user.bench)
    assert box.focusWidget() is box.query
    box.open()
    QTest.mouseClick(box.found.viewport(), Qt.MouseButton.LeftButton)
    QTest.keyClicks(box.focusWidget(), "anova")
    assert box.query.text() == "anova"
