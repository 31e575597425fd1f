"""Reloading, and using another file, in projects that were reshaped."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.data.column import Column, Kind
from regdesk.data.convention import Convention
from regdesk.data.readers import read_table, stamp_of
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.recipes import AddVariables, Stack, Summarise, Unstack
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Filter, Source
from regdesk.project.edits import rows, variables
from regdesk.project.edits.cells import with_cells_entered
from regdesk.project.edits.reloading import reloaded
from regdesk.project.edits.variables import Level, Settings
from regdesk.support.errors import UserError
from tests.helpers.models import table_of
from tests.helpers.reshaping import (
    DAYS,
    assert_r_makes_the_tables,
    cells,
    mice,
    opened,
    random_reshaping,
    reshaped,
)

OPTIONS, USUAL = ImportOptions(), Convention()
STACK = Stack(DAYS, "day", "weight", numbered=True)


def on_another(document, table):
    return reloaded(document, table, OPTIONS, other_path=Path("week2.csv"))


def prepared(table):
    """Every kind of lasting work, before, between and after two steps."""
    levels = (Level("high", "Fat"), Level("low", "Lean"), Level("?", "?", True))
    document = variables.with_settings(
        opened(table), "diet", Settings("food", "", Kind.CATEGORICAL, levels), USUAL
    )
    document = variables.with_computed(document, "start", "`Day 1` - mean(`Day 1`)")
    document = reshaped(rows.with_filters(document, [Filter("cage < 3")]), STACK)
    document = variables.with_settings(document, "day", Settings("visit", "", Kind.CATEGORICAL), USUAL)
    document = variables.with_computed(document, "gain", "weight - start")
    document = rows.with_filters(document, [Filter("weight > 17")])
    document = reshaped(document, Summarise(("food", "visit"), ("gain",)))
    document = variables.with_variable_renamed(document, "gain_mean", "gain")
    return rows.with_filters(variables.with_computed(document, "half", "gain / 2"), [Filter("n > 1")])


@given(st.integers(1, 10_000))
def test_another_file_gives_what_doing_it_all_again_would(seed):
    found, wanted = on_another(prepared(mice(0, 30)), mice(seed, 40)).document, prepared(mice(seed, 40))
    assert cells(found.table) == cells(wanted.table)
    assert found.table.included().tolist() == wanted.table.included().tolist()
    assert [(c.kind, c.levels) for c in found.table.columns] == [
        (c.kind, c.levels) for c in wanted.table.columns
    ]
    assert (found.source.path, found.steps[1].rows_made) == ("week2.csv", wanted.table.row_count)


@given(st.integers(0, 10_000))
def test_reloading_the_same_file_changes_nothing_that_it_does_not_warn_of(seed):
    document = random_reshaping(seed, ["exclude", "filter", "rename", "compute", "settings", "type"])
    try:
        plan = reloaded(document, mice(seed), OPTIONS)
    except UserError:
        assert any(column.edited for column in document.stored_columns)
        return
    if not plan.losses and not any("missing codes" in notice for notice in plan.notices):
        assert cells(plan.document.table) == cells(document.table)
        assert plan.document.table.included().tolist() == document.table.included().tolist()


def test_an_unchanged_file_leaves_the_same_document():
    document = prepared(mice(0, 30))
    assert reloaded(document, mice(0, 30), OPTIONS).document is document


def test_r_follows_a_project_that_was_run_again(tmp_path):
    assert_r_makes_the_tables([on_another(prepared(mice(0, 30)), mice(1, 40)).document], tmp_path)


def test_edits_and_exclusions_never_pass_to_other_cases():
    document = reshaped(rows.with_rows_excluded(opened(mice(1)), np.array([0])), STACK)
    document = rows.with_rows_excluded(document, document.table.row_ids[:1])
    document = with_cells_entered(document, np.array([2]), 4, [["55"]], USUAL)
    document = with_cells_entered(document, np.array([2]), 5, [["7"]], USUAL)
    # The mice have the same names as before.
    plan = on_another(document, mice(2))
    table, losses = plan.document.table, " ".join(plan.losses)
    assert (table.row_count, table.excluded_count, table["var6"].missing_count) == (24, 0, 24)
    assert 55 not in table["weight"].values
    for words in ("lose their exclusion", "values of var6 and exclusion", "of weight give way"):
        assert words in losses


def test_exclusions_stay_where_the_new_file_continues_the_old():
    document = reshaped(opened(table_of(a=[1, 2], b=[3, 4])), Stack(("a", "b")))
    document = rows.with_rows_excluded(document, document.table.row_ids[1:2])
    plan = on_another(document, table_of(a=[1, 2, 5], b=[3, 4, 6]))
    assert (np.flatnonzero(plan.document.table.excluded).tolist(), plan.losses) == ([1], ())


def test_a_new_day_is_stacked_too_and_a_missing_variable_stops_everything():
    document, table = reshaped(opened(mice(1)), STACK), mice(2)
    plan = on_another(document, table.with_column(Column.numeric("Day 21", np.arange(8))))
    assert plan.document.table["day"].values[:4].tolist() == [1, 7, 14, 21]
    assert "stacked with the others: Day 21" in plan.losses[0]
    with pytest.raises(
        UserError, match=r"Step 1 \(Stack columns\) cannot be run.*no variable called “Day 7”"
    ):
        on_another(document, replace(table, columns=table.columns[:4]))


def test_new_levels_text_and_values_that_a_recoding_lacks_are_said_first():
    document = opened(table_of(g=["a", "b"], y=[1, 2], z=[1, 2]))
    document = variables.with_computed(
        document, "code", 'factor(g, levels = c("a", "b"), labels = c("A", "B"))'
    )
    document = reshaped(document, Stack(("y", "z")))
    losses = " ".join(on_another(document, table_of(g=["a", "c"], y=["3", "lost"], z=[1, 2])).losses)
    for words in ("g gains the level c", "code is undefined, so missing, in 1 row", "y has new text"):
        assert words in losses


def test_keys_that_have_become_repeated_stop_a_rerun():
    document = reshaped(opened(table_of(id=["a", "a"], t=[1, 2], y=[1, 2])), Unstack(("id",), "t", ("y",)))
    with pytest.raises(UserError, match="Several rows have the same id and t"):
        on_another(document, table_of(id=["a", "a"], t=[1, 1], y=[1, 2]))


def test_a_type_chosen_in_the_import_settings_comes_through_the_steps():
    table, options = mice(1), ImportOptions(types=(("cage", "categorical"),))
    fresh = table.with_column(Column.of_text("cage", cells(table)["cage"]))
    found = reloaded(reshaped(opened(table), STACK), fresh, options).document
    assert found.table["cage"].kind is Kind.CATEGORICAL


def test_a_joined_file_is_read_again_or_else_its_copy_is_used(tmp_path):
    (path := tmp_path / "ages.csv").write_text("id,age\na,3\nb,4\n")
    table, source = table_of(id=["a", "b"], y=[1, 2]), Source(str(path), OPTIONS, stamp_of(path))
    document = reshaped(opened(table), AddVariables((("id", "id"),)), read_table(path).table, source)
    path.write_text("id,age\na,5\nc,6\n")
    plan = reloaded(document, table, OPTIONS)
    assert cells(plan.document.table)["age"] == ["5", ""] and "1 row: b" in plan.losses[0]
    path.unlink()
    plan = reloaded(document, table, OPTIONS)
    assert cells(plan.document.table)["age"] == ["3", "4"] and "project's copy" in plan.notices[1]


def test_a_filter_on_a_level_that_has_gone_is_said_first_and_new_mice_are_no_news():
    document = rows.with_filters(reshaped(opened(mice(1)), STACK), [Filter('mouse != "m2"')])
    (loss,) = on_another(document, mice(1, first=10)).losses
    assert "names m2, which mouse no longer has" in loss


def test_deleted_variables_stay_out_and_new_ones_join_no_model():
    document = reshaped(
        variables.without_variables(opened(mice(1)), ["Day 14"]), replace(STACK, columns=DAYS[:2])
    )
    document = variables.without_variables(document, ["mouse", "diet"]).with_new_model(
        ModelSpec("weight ~ .")
    )
    found = on_another(document, mice(2).with_column(Column.numeric("age", np.arange(8)))).document
    assert (found.table.names, found.table.row_count) == (["cage", "day", "weight", "age"], 16)
    assert found.models[0].formula == "weight ~ cage + day"
