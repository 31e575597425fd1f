import numpy as np
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.data.cells import Convention, column_of
from regdesk.data.column import Kind
from regdesk.data.edits.entry import with_cells
from regdesk.data.edits.kinds import as_groups, with_kind
from regdesk.data.ordinal import scored, scores_of, with_scores
from regdesk.data.readers import read_text
from regdesk.data.table import Table
from regdesk.data.writers import write_table
from regdesk.support.errors import UserError
from tests.data.test_guesses import read
from tests.helpers.models import fit

AGREEMENT = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree")
SCALES = [
    AGREEMENT,
    ("Disagree strongly", "Disagree", "Agree", "Agree strongly"),
    ("Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Somewhat satisfied", "Very satisfied"),
    ("Not at all important", "Slightly important", "Moderately important", "Very important"),
    ("Never", "Rarely", "Sometimes", "Often", "Always"),
    ("poor", "fair", "good", "very good", "excellent"),
    ("Low", "Medium", "High"),
    ("small", "medium", "large"),
    ("None", "Mild", "Moderate", "Severe"),
    ("Poor", "Fair", "Good"),
    ("1 - Not at all", "2 - A bit", "3 - Lots"),
    ("1 = Nie", "2 = Mal", "3 = Stets"),
]


@given(st.sampled_from(SCALES), st.randoms())
def test_answers_take_their_order_from_their_words(scale, random):
    cells = random.sample(scale * 2, 2 * len(scale))
    column = column_of("q", cells)
    assert (column.kind, column.levels) == (Kind.ORDINAL, scale)
    assert scored(column).data.tolist() == [scale.index(cell) + 1 for cell in cells]
    assert as_groups(scored(column)).values.tolist() == column.values.tolist()


@pytest.mark.parametrize(
    "labels",
    [
        ("None", "Low", "High"),
        ("Agree", "Disagree", "Agre"),
        ("5-HT", "2-AG", "6-OHDA"),
        ("Good", "Poor"),
        ("Low", "High"),
        ("Low", "Medium", "High", "Placebo"),
        ("Low", "Medium", "High", "Unknown"),
    ],
)
def test_other_labels_are_given_no_order(labels):
    assert column_of("g", labels * 3).kind is Kind.CATEGORICAL


def test_grades_are_ordered_when_asked():
    assert column_of("g", ["High", "Low", "None"], Kind.ORDINAL).levels == ("None", "Low", "High")


def test_questions_share_a_scale_and_no_answer_is_off_it():
    first = [*AGREEMENT, "Don't know"]
    second = ["Agree", "Strongly agree"] * 3
    third = ["Disagree", "Agree", "strongly agree", "Strongly agree", "Strongly agree", "Agree"]
    rows = [",".join(row) for row in zip(first, second, third, "381947", strict=True)]
    table = read_text("\n".join(["a,b,c,y", *rows])).table
    np.testing.assert_array_equal(scored(table["a"]).data, [1, 2, 3, 4, 5, np.nan])
    assert (scores_of(table["b"]), scores_of(table["c"])) == ([4, 5], [2, 4, 5])


@pytest.mark.parametrize("types", [(), (("agree", "numeric"),)])
def test_worded_ends_keep_their_numbers(types):
    table = read("worded-ends.csv", types=types).table
    model = fit(table, "score ~ agree")
    assert (model.n, model.coefficients[1]) == (35, pytest.approx(1.895714))
    assert table["agree"].value_labels[7] == "7 - Very much"


def test_typing_an_answer_or_its_score():
    column = column_of("q", ["Strongly agree", "Agree", "Disagree", "Neutral", "Agree"])
    for use in (column, scored(column)):
        typed = with_cells(use, np.array([0, 1]), ["strongly disagree", "5"], Convention())
        assert scored(typed).data.tolist() == [1, 5, 2, 3, 4]
        assert as_groups(typed).levels[0] == "Strongly disagree"


def test_scores_follow_the_order():
    column = column_of("q", AGREEMENT)
    assert with_kind(with_scores(column, [-3, -1, 0, 1, 3]), Kind.NUMERIC, Convention()).data[0] == -3
    for scores in ([1, 3, 2, 4, 5], [1, 1, 2, 3, 4]):
        with pytest.raises(UserError):
            with_scores(column, scores)


@pytest.mark.parametrize("use", [as_groups, scored])
def test_spss_gets_scores_labels_and_the_measure(tmp_path, use):
    write_table(Table.of([use(column_of("q", [*AGREEMENT[::-1], "Don't know"]))]), tmp_path / "d.sav")
    frame, facts = pyreadstat.read_sav(tmp_path / "d.sav")
    np.testing.assert_array_equal(frame["q"], [5, 4, 3, 2, 1, np.nan])
    assert (facts.variable_measure["q"], facts.variable_value_labels["q"][4]) == ("ordinal", "Agree")


def test_one_number_is_one_answer_however_it_is_spelt():
    column = column_of("q", ["1 - Not at all", "1 – not at all", "1", "2", "3 - Very"])
    assert column.data.tolist() == [1, 1, 1, 2, 3]


def test_a_slip_among_answers_is_named_and_gets_no_score():
    cells = [*AGREEMENT, "Agre"] * 2
    imported = read_text("\n".join(["q,y", *(f"{cell},{at * at}" for at, cell in enumerate(cells))]))
    assert "“Agre”" in imported.notices[0]
    scores = scored(with_kind(imported.table["q"], Kind.ORDINAL, Convention()))
    np.testing.assert_array_equal(scores.data[:6], [1, 2, 3, 4, 5, np.nan])
