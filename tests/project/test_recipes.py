"""Reading a computed variable's choices back, and scales as the data change."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.data.column import Kind
from regdesk.data.convention import Convention
from regdesk.data.ordinal import as_ordinal, scores_of, with_scores
from regdesk.formula.spreadsheet import from_spreadsheet
from regdesk.project.document import Document
from regdesk.project.edits.cells import with_cells_entered
from regdesk.project.edits.recipes import Binned, Combined, Recoded, Reversed, Scale, recognised
from regdesk.project.edits.several import SharedSettings, pooled, with_shared_settings
from regdesk.project.edits.variables import Level, Settings, with_scale, with_settings, with_variable_renamed
from regdesk.support.errors import UserError
from tests.helpers.models import table_of
from tests.helpers.oracle import floats, r_json
from tests.helpers.scripts import exported, faults, run_scripts

NAMES = ("a", "b c", "q")


def answers():
    table = table_of(a=[1, 2, 3, np.nan, 1, 3], **{"b c": [3, np.nan, 1, np.nan, 2, 2]}, q=list("xyzxyz"))
    return table.with_column(as_ordinal(table["q"]))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.sets(st.sampled_from(NAMES)), st.integers(-3, 1), st.integers(1, 3), st.booleans())
def test_any_scale_is_read_back(turned, lowest, fewest, is_sum):
    scale = Scale(NAMES, tuple(sorted(turned)), (lowest, 3) if turned else None, fewest, is_sum)
    assert recognised(scale.expression(answers()), answers()) == scale


@pytest.mark.parametrize(
    ("expression", "recipe"),
    [
        ("4 - a", Reversed("a", (1, 3))),
        ("rowMeans(cbind(a, `b c`), na.rm = TRUE)", Combined(NAMES[:2], "rowMeans", True)),
        ('cut(a, breaks = c(-Inf, -1, Inf), labels = c("up to -1", "over -1"))', Binned("a", (-1,))),
        ('factor(a, levels = c(1, 2), labels = c("lo", "hi"))', Recoded("a", {"1": "lo", "2": "hi"})),
        ("2024 - a", None),
        ("4 - a * 2", None),
        ("1 + 2", None),
        ("rowMeans(cbind(a, 2 * `b c`))", None),
        ("ifelse(a <= 2, 1, 0)", None),
        ('cut(a, breaks = c(-Inf, 2, Inf), labels = c("few", "many"))', None),
    ],
)
def test_older_expressions_are_recognised_only_if_a_form_computes_the_same(expression, recipe):
    assert recognised(expression, answers()) == recipe


def test_a_scale_follows_its_items_names_types_and_scores():
    document = with_scale(Document(answers()), "s", Scale(NAMES, ("q",), (1, 3), 2), "", False)
    first = document.table["s"].data
    document = with_variable_renamed(document, "b c", "b")
    document = with_settings(document, "a", Settings("a", "", Kind.ORDINAL), Convention())
    np.testing.assert_array_equal(document.table["s"].data, first)
    levels = tuple(Level(level, level, False, score) for level, score in zip("zyx", "012", strict=True))
    document = with_settings(document, "q", Settings("q", "", Kind.ORDINAL, levels), Convention())
    # x now scores 2, which reversed is 0.
    assert document.table["s"].data[0] == pytest.approx((1 + 3 + 0) / 3)
    assert recognised(document.table["s"].expression, document.table).items == ("a", "b", "q")


def test_an_answer_that_is_new_to_an_item_counts_in_its_scale():
    document = with_scale(Document(answers()), "s", Scale(("a", "q"), (), None, 2), "", False)
    document = with_cells_entered(document, np.array([0]), 2, [["zz"]], Convention())
    assert document.table["s"].data[0] == (1 + 4) / 2


def test_the_script_scores_a_scale_as_we_do(tmp_path):
    document = with_scale(Document(answers()), "s", Scale(NAMES, ("b c", "q"), (1, 3), 2, True), "", True)
    np.testing.assert_array_equal(document.table["s"].data, [5, 6, 7, np.nan, 5, 6])
    _, script = exported(document, tmp_path)
    in_r = r_json(f'source("{script}")', "exact(d$s)")
    np.testing.assert_array_equal(floats(in_r), document.table["s"].data)
    assert not faults(document, *run_scripts([document], tmp_path)[0])


def test_what_differs_between_variables_is_left_alone_unless_asked():
    table = table_of(p=list("xyz"), q=list("xyz"))
    table = table.with_column(replace(as_ordinal(table["p"]), missing_levels=("z",)))
    table = table.with_column(with_scores(as_ordinal(table["q"]), [3, 2, 1]))
    found = pooled(table.columns)
    assert found.disagree
    for same_order, scores in ((False, [3, 2, 1]), (True, [1, 2, 3])):
        shared = SharedSettings(Settings("", "", Kind.ORDINAL, found.levels), None, None, same_order)
        p, q = with_shared_settings(Document(table), ["p", "q"], shared, Convention()).table.columns
        assert (p.missing_levels, q.missing_levels, scores_of(q)) == (("z",), (), scores)


def test_a_spreadsheets_functions_are_understood_and_its_log_is_not_guessed():
    assert from_spreadsheet("=LN(a) + MAX(a, b) - Sqrt(A)") == "log(a) + pmax(a, b, na.rm = TRUE) - sqrt(A)"
    with pytest.raises(UserError, match="ln or log10"):
        from_spreadsheet("=LOG(a)")
