import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regdesk.data.column import Column, Kind
from regdesk.data.convention import Convention
from regdesk.data.readers.options import ImportOptions
from regdesk.data.reshaping.numbered_names import numbers_in
from regdesk.data.reshaping.recipes import STATISTICS, AddRows, AddVariables, Stack, Summarise, Unstack
from regdesk.data.table import Table
from regdesk.formula.spec import ModelSpec
from regdesk.project.document import Document, Filter
from regdesk.project.edits import rows, variables
from regdesk.project.edits.cells import with_cells_entered
from regdesk.project.edits.conforming import surprises
from regdesk.project.edits.reloading import reloaded
from regdesk.project.edits.reshaping import consequences, without_last_step
from regdesk.project.edits.variables import Level, Settings
from regdesk.project.file import open_project, save_project
from regdesk.project.history import History
from regdesk.project.recovery.store import Abandoned, Origin, Store
from regdesk.project.step_words import step_sentence
from regdesk.project.storage.contents import UnreadableProject, View
from regdesk.support.errors import UserError
from tests.helpers.models import table_of
from tests.helpers.oracle import floats, r_data_frame, r_json
from tests.helpers.projects import plain, rewrite
from tests.helpers.reshaping import (
    DAYS,
    assert_r_makes_the_tables,
    cells,
    mice,
    opened,
    random_reshaping,
    reshaped,
)
from tests.helpers.scripts import faults, run_scripts

STACK = Stack(DAYS, "day", "weight", numbered=True)
BY_ID = AddVariables((("id", "id"),))
seeds = st.integers(0, 10_000)


def warnings_of(document):
    return " ".join(document.steps[-1].warnings)


@given(seeds, st.integers(2, 12), st.sampled_from([Kind.NUMERIC, Kind.CATEGORICAL, Kind.ORDINAL, Kind.DATE]))
def test_unstacking_undoes_stacking(seed, count, kind):
    table = mice(seed, count)
    if kind.is_text:
        codes = np.random.default_rng(seed).integers(-1, 3, (3, count)).astype(np.int32)
        answers = replace(table["diet"], kind=kind, value_labels={1.0: "low", 2.0: "high", 9.0: "?"})
        days = [replace(answers, name=name, values=values) for name, values in zip(DAYS, codes, strict=True)]
    else:
        days = [replace(table[name], kind=kind) for name in DAYS]
    table = replace(table, columns=(*table.columns[:3], *days))
    long = reshaped(Document(table), replace(STACK, numbered=False))
    wide = reshaped(long, Unstack(("mouse",), "day", ("weight",))).table
    assert plain(wide.columns[1:]) == plain(table.columns[1:])
    assert cells(wide) == cells(table)


@given(seeds)
def test_steps_survive_saving_and_can_be_undone_or_taken_back(tmp_path_factory, seed):
    document, path = (
        replace(random_reshaping(seed), source=None),
        tmp_path_factory.getbasetemp() / "s.regdesk",
    )
    save_project(document, path)
    again = open_project(path).document
    assert plain(again) == plain(document)
    history, before = History(again), plain(again)
    history.record("Summarise", reshaped(again, Summarise((again.table.names[0],), ())))
    assert plain(without_last_step(history.document)) == before
    history.undo()
    assert plain(history.document) == before


def test_steps_are_recovered_after_a_crash(tmp_path):
    document, store = reshaped(reshaped(opened(mice(1)), AddRows(), mice(2, 3, 20)), STACK), Store(tmp_path)
    store.check_in()
    store.write(document, View(), Origin())
    assert plain(Abandoned(store.folder, Origin(), 0).read().document) == plain(document)


def test_with_a_damaged_step_the_data_is_rescued_and_not_reloaded(tmp_path):
    save_project(document := reshaped(opened(mice(1)), STACK), path := tmp_path / "s.regdesk")
    rewrite(path, "rows/1.parquet", lambda content: content[:20])
    with pytest.raises(UnreadableProject, match="but not the reshaping steps") as caught:
        open_project(path)
    rescued = caught.value.rescued.document
    assert (cells(rescued.table), rescued.source) == (cells(document.table), None)


def test_r_makes_the_same_tables_from_random_steps_and_edits(tmp_path):
    documents = [random_reshaping(seed) for seed in range(int(os.environ.get("REGDESK_RESHAPINGS", "60")))]
    assert len({step.recipe.kind for document in documents for step in document.steps}) == 5
    assert_r_makes_the_tables(documents, tmp_path)


def test_r_follows_units_computed_keys_renamed_levels_and_typed_columns(tmp_path):
    times = Table.of([Column.duration("a", [60, 90], "seconds"), Column.duration("b", [7200, 1800], "hours")])
    stacked = reshaped(Document(times), Stack(("a", "b")))
    assert stacked.table["value"].values.tolist() == [60, 7200, 90, 1800]
    keyed = variables.with_computed(opened(mice(3)), "room", "cage * 10")
    keyed = reshaped(keyed, AddVariables((("room", "number"),)), table_of(number=[10, 30], heat=[20.5, 22]))
    long = reshaped(opened(mice(4, 50)), STACK)
    levels = (Level("high", "fat"), Level("low", "fat"), Level("?", "?"))
    long = variables.with_settings(long, "diet", Settings("food", "", Kind.CATEGORICAL, levels), Convention())
    long = with_cells_entered(long, np.arange(150), 5, [list(map(str, range(150)))], Convention())
    assert_r_makes_the_tables([stacked, keyed, long], tmp_path)


def test_summaries_are_rs_own():
    table = reshaped(opened(mice(5, 30)), STACK).table
    ours = reshaped(Document(table), Summarise(("cage", "day"), ("weight",), tuple(STATISTICS))).table
    code = "c(mean(x), median(x), sd(x), sum(x), min(x), max(x), length(x))"
    setup = f"s <- aggregate(weight ~ cage + day, {r_data_frame(table)}, function(x) {code})"
    order = np.lexsort([ours["cage"].values, ours["day"].values])
    found = [ours[f"weight_{statistic}"].values[order] for statistic in STATISTICS]
    np.testing.assert_allclose(np.ravel(found), floats(r_json(setup, "exact(s$weight)")), 1e-12)


def test_each_summarised_variable_has_its_own_count():
    table = table_of(g=["a", "a", "b"], x=[1, 2, 3], y=[1, np.nan, np.nan])
    found = cells(reshaped(Document(table), Summarise(("g",), ("x", "y"))).table)
    assert (found["x_n"], found["y_n"], "n" in found) == (["2", "1"], ["1", "0"], False)


def test_a_summary_counts_values_and_carries_only_what_every_row_shares():
    notes = {"arm": ["x", "x", None], "note": [None, "died", None]}
    table = table_of(g=["a", "a", "b"], **notes, y=[1, 5, np.nan], k=[3, 1, 2]).counted_by("k")
    found = reshaped(Document(table), Summarise(("g",), ("y",), ("mean", "sum"))).table
    assert cells(found) == {
        "g": ["a", "b"],
        "arm": ["x", ""],
        "n": ["4", "0"],
        "y_mean": ["2", ""],
        "y_sum": ["8", ""],
    }
    assert found.frequency_column is None


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        (["Day 7", "day 14"], [7, 14]),
        (["Day -1", "Day 0"], [-1, 0]),
        (["Day-1", "Day-2"], [1, 2]),
        (["1 day", "2 days"], [1, 2]),
        (["OD600_t0,5", "OD600_t1.5"], [0.5, 1.5]),
        (["30 min", "2 h"], None),
        (["5 s", "5 ms"], None),
        (["Baseline", "Day 7"], None),
        (["Q1.1", "Q1.10"], None),
        (["1,000 mg", "500 mg"], None),
        (["a1 b1", "a2 b2"], None),
    ],
)
def test_a_number_is_taken_from_names_only_where_nothing_else_differs(names, numbers):
    assert numbers_in(names) == numbers


def test_stacked_values_keep_their_meaning():
    one = Column("a", Kind.NUMERIC, np.array([9, np.nan]), missing_codes=(9,), stray_text={1: "<LOD"})
    document = reshaped(Document(Table.of([one, Column.numeric("b", [9, 2])])), Stack(("a", "b")))
    assert cells(document.table)["value"] == ["", "9", "<LOD", "2"] and "emptied" in warnings_of(document)
    with pytest.raises(UserError, match="cage holds numbers, but diet holds categories"):
        reshaped(opened(mice(1)), Stack(("cage", "diet")))
    with pytest.raises(UserError, match="Two variables would be called “cage”"):
        reshaped(opened(mice(1)), replace(STACK, values_to="cage"))


def test_stacking_says_what_happens_to_earlier_work():
    before = variables.with_computed(opened(mice(1)), "z", "scale(cage)")
    before = rows.with_filters(before, [Filter('mouse != "m0"')]).with_new_model(ModelSpec("`Day 7` ~ cage"))
    after = reshaped(before, STACK)
    assert after.table["z"].values.tolist() == before.table["z"].values[1:].repeat(3).tolist()
    assert after.table["mouse"].kind is Kind.CATEGORICAL
    assert "Model M1 cannot be fitted" in consequences(before, after)[0]
    assert step_sentence(after.steps[0]) == (
        "The columns Day 1, Day 7 and Day 14 were stacked into weight, with a row for each day, after "
        "leaving "
        'out 1 row (not meeting mouse != "m0"), giving 21 rows.'
    )


def test_unstacking_never_chooses_between_rows():
    table = table_of(id=["a", "a", "b", "b"], t=[1, 1, 1, 2], y=[1, 2, 3, 4])
    with pytest.raises(UserError, match="same id and t: a / 1"):
        reshaped(Document(table), Unstack(("id",), "t", ("y",)))


def test_a_step_that_would_explode_is_refused():
    table = table_of(id=np.arange(20_000), t=np.arange(20_000), y=np.zeros(20_000))
    with pytest.raises(UserError, match=r"20,000 rows of 20,003 variables.*250,000,000 cells"):
        reshaped(Document(table), Unstack(("id",), "t", ("y",)))
    with pytest.raises(UserError, match="400,000,000 rows"):
        reshaped(Document(table), AddVariables((("y", "y"),), "all"), table)


def test_unmatched_and_repeated_keys_are_named():
    document = Document(table_of(id=["a", "b", "c", None], y=[1, 2, 3, 4]))
    other = table_of(id=["b", "a", "z", None, "b"], y=[5, 6, 7, 8, 9])
    with pytest.raises(
        UserError, match=r"several rows for b. For b, its rows 1 and 5 disagree on y_2 \(5 or 9\)"
    ):
        reshaped(document, BY_ID, other)
    first = reshaped(document, replace(BY_ID, repeats="first"), other)
    assert cells(first.table)["y_2"] == ["6", "5", "", ""]
    for words in (
        "2 rows: c and (empty)",
        "2 rows of the other file: z and (empty)",
        "Only the first",
        "y as y_2",
    ):
        assert words in warnings_of(first)
    every = reshaped(document, replace(BY_ID, repeats="all"), other).table
    assert (cells(every)["y"], cells(every)["y_2"]) == (["1", "2", "2", "3", "4"], ["6", "5", "9", "", ""])
    with pytest.raises(UserError, match=r"No row has a match.*only in letter case: a and A"):
        reshaped(document, BY_ID, table_of(id=["A"], x=[1]))


def test_added_rows_get_the_names_types_and_levels_that_the_user_chose():
    document = opened(table_of(q=["lo", "hi"], dose=[1, 2], x=[1, -99]))
    levels = (Level("lo", "Low"), Level("hi", "High"))
    for name, settings in (
        ("q", Settings("arm", "", Kind.CATEGORICAL, levels)),
        ("dose", Settings("dose", "", Kind.CATEGORICAL)),
        ("x", Settings("x", "", Kind.NUMERIC, (), "-99")),
    ):
        document = variables.with_settings(document, name, settings, Convention())
    document = rows.with_filters(variables.with_computed(document, "twice", "2 * x"), [Filter("twice < 9")])
    document = reshaped(document, AddRows("file"), replace(table_of(X=[-99], dose=[2], q=["hi"]), name="b"))
    document = reshaped(
        document, AddRows("file"), replace(table_of(x=[3], dose=[5], q=["lo"], z=[1]), name="c")
    )
    assert cells(document.table) == {
        "arm": ["Low", "High", "High", "Low"],
        "dose": ["1", "2", "2", "5"],
        "x": ["1", "-99", "-99", "3"],
        "twice": ["2", "", "", "6"],
        "file": ["week1.csv", "week1.csv", "b", "c"],
        "z": ["", "", "", "1"],
    }
    assert document.table.included().tolist() == [True, False, False, True]
    assert "dose gains the level 5" in warnings_of(document) and "present rows: z" in warnings_of(document)


def test_a_total_in_the_other_file_is_no_case():
    other = table_of(id=["b", "Total"], y=[2, 2]).with_rows_set_aside({1: "Total"})
    table = reshaped(Document(table_of(id=["a"], y=[1])), AddRows(), other).table
    assert (table.included().tolist(), table.reason_excluded(2)) == ([True, True, False], "Total")


def test_the_script_prints_the_numbers_of_a_model_of_reshaped_data(tmp_path):
    document = reshaped(reshaped(opened(mice(1, 12)), AddRows("file"), mice(2, 6, 20)), STACK)
    document = rows.with_rows_excluded(document, document.table.row_ids[4:6])
    document = document.with_new_model(ModelSpec("weight ~ day * diet + file"))
    ((errors, printed),) = run_scripts([document], tmp_path)
    assert printed and not faults(document, errors, printed)


def test_another_file_keeps_the_exclusions_of_unchanged_rows_and_names_the_rest_first():
    week1, diets = mice(1, 12), table_of(mouse=[f"m{n}" for n in range(1, 14)], food=range(13))
    document = reshaped(reshaped(opened(week1), STACK), AddVariables((("mouse", "mouse"),)), diets)
    document = rows.with_rows_excluded(document, document.table.row_ids[[4, 7]])
    corrected = replace(week1["Day 7"], values=np.where(np.arange(12) == 2, 50, week1["Day 7"].values))
    week2 = week1.with_column(corrected).with_column(Column.numeric("Day 21", np.arange(12)))
    plan = reloaded(document, week2, ImportOptions(), other_path=Path("week2.csv"))
    assert np.flatnonzero(plan.document.table.excluded).tolist() == [5]
    lost, stacked = plan.losses
    assert lost.endswith("lose their exclusion: row 8 (m2).") and "Day 21" in stacked
    others = reloaded(document, mice(2, 12), ImportOptions(), other_path=Path("others.csv"))
    assert not others.document.excluded_ids and "too unlike" in others.losses[0]


def test_only_new_text_among_numbers_is_counted():
    old = Column("y", Kind.NUMERIC, np.array([1, np.nan, np.nan]), stray_text={1: "dead"})
    (text,) = surprises(replace(old, stray_text={1: "dead", 2: "n.d."}), old)
    assert "in 1 cell, where “n.d.” will" in text
